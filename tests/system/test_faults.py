"""The deadline and the log through overload and faults. See rig/faults.c."""
import contextlib
import math
import random
import resource
import signal
import socket
import sqlite3
import time

import pytest

from wire import scripted, snapshot, wait_until


def wait_for_faults(margind, *faults):
    return wait_until(lambda: (now := margind.status())["faults"] == list(faults) and now)


def test_real_solver_short_of_time_is_late(margind):
    margind.start("--deadline-ms", "2", "--elements", "512", "--harmonics", "64")
    verdict = margind.producer().ask(snapshot())
    assert (verdict["verdict"], verdict["reason"]) == ("unknown", "late")


def test_time_on_the_way_comes_off_the_life_of_a_verdict(margind):
    producer = margind.start("--stale-ms", "600000", rigged=True).producer()
    sent = time.time_ns() - 200 * 10**9
    verdict = producer.ask(scripted(sent_unix_ns=sent))
    assert verdict["verdict"] == "stable" and verdict["valid_for_ms"] < 400000
    assert verdict["valid_until_unix_ns"] == pytest.approx(sent + 600 * 10**9, rel=0, abs=10**9)
    from_the_future = producer.ask(scripted(sent_unix_ns=2 * sent))
    assert 500000 < from_the_future["valid_for_ms"] <= 600000
    nearly_spent = scripted(seconds=0.4, sent_unix_ns=time.time_ns() - 599800 * 10**6)
    assert producer.ask(nearly_spent)["reason"] == "late"


def test_hung_solver_keeps_the_deadline_and_starves_the_watchdog(margind):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(margind.folder / "notify"))
        systemd.settimeout(60)
        margind.start("--deadline-ms", "300", rigged=True,
                      env={"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "100000"})
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        producer = margind.producer()
        for message in scripted(hangs=True), scripted():
            verdict = producer.ask(message)
            assert verdict["reason"] == "late" and 280 < verdict["latency_ms"] < 1000
        wait_for_faults(margind, "solver_hung")
        verdict = producer.ask(scripted())
        assert (verdict["detail"], verdict["faults"]) == ("the solver is hung", ["solver_hung"])

        systemd.settimeout(0.3)
        with pytest.raises(TimeoutError):
            for _ in range(1000):
                systemd.recv(99)
        (margind.folder / "release").touch()
        systemd.settimeout(60)
        assert systemd.recv(99) == b"WATCHDOG=1"
        assert not producer.poll(0), "the hung solve's own `stable` must never come"
        assert producer.ask(scripted())["verdict"] == "stable"


def test_proved_instability_survives_a_hang_and_so_does_stopping(margind):
    margind.start("--deadline-ms", "300", rigged=True)
    assert margind.producer().ask(scripted(-1, early=True, hangs=True))["verdict"] == "unstable"
    assert margind.stop() == 1
    assert margind.query("SELECT verdict FROM verdicts") == [("unstable",)]


def test_silence_becomes_stale_once_while_heartbeats_go_on(margind):
    margind.start("--deadline-ms", "200", "--stale-ms", "250", "--heartbeat-ms", "20", rigged=True)
    subscriber = margind.subscriber()
    verdict = margind.producer().ask(scripted())
    stale = subscriber.next(reason="stale")
    assert (stale["verdict"], stale["alarm"]) == ("unknown", "warning")
    assert stale["previous"] == verdict["sequence"]
    assert stale["published_unix_ns"] >= verdict["valid_until_unix_ns"] - 1000000
    for _ in range(20):
        beat = subscriber.receive()
        assert (beat["topic"], beat["previous"]) == ("heartbeat", stale["sequence"])
    assert margind.query("SELECT count(*) FROM verdicts") == [(1,)]


def test_overload_answers_each_once_and_the_newest_wins(margind):
    margind.start(rigged=True)
    subscriber, producer = margind.subscriber(), margind.producer()
    count = 1000
    for number in range(1, count + 1):
        producer.send(scripted(seconds=0.005, id=number))
        time.sleep(0.0002)
    answers = [producer.receive() for _ in range(count)]
    assert sorted(each["id"] for each in answers) == list(range(1, count + 1))
    solved = [each["id"] for each in answers if each["verdict"] == "stable"]
    assert solved == sorted(solved) and solved[-1] == count and len(solved) < count
    assert all(subscriber.next(sequence=each["sequence"]) == each for each in answers)
    assert margind.stop() == 0
    assert margind.query("SELECT id, verdict FROM verdicts") == [
        (each["id"], each["verdict"]) for each in answers]


def test_nonsense_does_not_starve_a_good_producer(margind):
    margind.start(rigged=True)
    good, bad = margind.producer(), margind.producer()
    nonsense = scripted(math.nan, seconds=0.002)
    bad.ask(nonsense)
    for _ in range(20):
        bad.send(nonsense)
        good.send(scripted())
        for _ in range(20):
            bad.send(nonsense)
            bad.send(b"\xc1")
        assert good.receive()["verdict"] == "stable"


@pytest.mark.parametrize("key", ["id", "time_s"])
def test_duplicate_and_older_snapshots_never_replace_a_verdict(margind, key):
    margind.start(rigged=True)
    producer = margind.producer()
    newest = producer.ask(scripted(-0.1, shot=1, **{key: 5}))
    for value, cause in (5, "duplicate"), (4, "out of order"):
        answer = producer.ask(scripted(shot=1, **{key: value}))
        assert answer["topic"] == answer["verdict"] == "skipped" and cause in answer["detail"]
    assert margind.subscriber().next(topic="verdict")["sequence"] == newest["sequence"]
    assert producer.ask(scripted(shot=1, **{key: 6}))["previous"] == newest["sequence"]


def test_sigterm_answers_and_logs_what_is_in_hand(margind):
    margind.start(rigged=True)
    subscriber, producer = margind.subscriber(), margind.producer()
    for number in range(1, 51):
        producer.send(scripted(seconds=0.1, id=number))
    wait_until(lambda: margind.status()["counters"]["received"] == 50)
    assert margind.stop() == 0
    assert [producer.receive() for _ in range(50)][-1]["verdict"] == "stable"
    assert "stopped" in subscriber.next(reason="stale")["detail"]
    assert margind.query("SELECT count(*) FROM verdicts") == [(50,)]
    assert not list(margind.runtime_dir.glob("*.sock"))


def test_kill_9_leaves_a_sound_log_with_the_gap_marked(margind):
    """A kill loses the commit in hand and what came since. So in every round the log holds an
    unbroken run of answers, with all that were given before the last commit but one ended."""
    chance = random.Random(5)
    runs = []
    for _ in range(5):
        producer = margind.start(rigged=True).producer()
        answers = [producer.ask(scripted())]
        margind.wait_for_log()
        until = time.monotonic() + chance.uniform(0.1, 0.3)
        while time.monotonic() < until:
            answers.append(producer.ask(scripted(seconds=0.001)))
        assured = len(answers)
        counts = set()
        while len(counts) < 3:  # until two more commits have ended, with no pause in the stream
            answers.append(producer.ask(scripted(seconds=0.001)))
            counts.add(margind.status()["counters"]["logged"])
            assert len(answers) < assured + 5000
        margind.stop(signal.SIGKILL)
        runs.append(answers[0]["run"])
        kept = margind.query(f"SELECT sequence FROM verdicts WHERE run = '{runs[-1]}'")
        assert kept == [(each["sequence"],) for each in answers[:len(kept)]]
        assert len(kept) >= max(assured, *counts)
    margind.start().stop()
    margind.start().stop()
    assert margind.query("PRAGMA integrity_check") == [("ok",)]
    assert margind.query("SELECT run FROM events WHERE event = 'gap'") == [(run,) for run in runs]


@contextlib.contextmanager
def full(margind):
    before = resource.prlimit(margind.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(margind.process.pid, resource.RLIMIT_FSIZE, (4096, before[1]))
    yield
    resource.prlimit(margind.process.pid, resource.RLIMIT_FSIZE, before)


@contextlib.contextmanager
def locked(margind):
    with contextlib.closing(sqlite3.connect(margind.log_path)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def stalled(margind):
    (margind.folder / "stall").touch()
    yield
    (margind.folder / "stall").unlink()


@pytest.mark.parametrize("trouble", [full, locked, stalled])
def test_disk_trouble_raises_a_fault_and_loses_nothing(margind, trouble):
    margind.start(rigged=True)
    subscriber, producer = margind.subscriber(), margind.producer()
    with trouble(margind):
        assert all(producer.ask(scripted())["verdict"] == "stable" for _ in range(20))
        status = wait_for_faults(margind, "log_failing")
        assert str(margind.log_path) in status["fault_details"]["log_failing"]
        assert status["counters"]["log_waiting"] == 20 and not status["healthy"]
        subscriber.next(topic="heartbeat", faults=["log_failing"])
        assert producer.ask(scripted())["faults"] == ["log_failing"]
    wait_for_faults(margind)
    margind.wait_for_log()
    assert margind.query("SELECT sequence FROM verdicts") == [(i,) for i in range(1, 22)]


def make_newer(path):
    with contextlib.closing(sqlite3.connect(path)) as log:
        log.execute("PRAGMA user_version = 99")


def make_foreign(path):
    with contextlib.closing(sqlite3.connect(path)) as log:
        log.execute("PRAGMA application_id = 1")


def damage_a_page(path):
    with open(path, "r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize("spoil, word", [
    (make_newer, "newer"), (make_foreign, "not margind's"), (damage_a_page, "damaged"),
    (lambda path: path.write_text("notes\n" * 999), "damaged")])
def test_unusable_log_is_named_and_left_untouched(margind, spoil, word):
    margind.start(rigged=True).stop()
    spoil(margind.log_path)
    before = margind.log_path.read_bytes()
    verdict = margind.start(rigged=True).producer().ask(scripted())
    assert (verdict["verdict"], verdict["faults"]) == ("stable", ["log_unusable"])
    detail = margind.status()["fault_details"]["log_unusable"]
    assert word in detail and str(margind.log_path) in detail
    moved = margind.log_path.rename(margind.folder / "spoilt")
    wait_for_faults(margind)
    assert margind.stop() == 0
    assert moved.read_bytes() == before and detail in margind.stderr()
    assert margind.query("SELECT verdict FROM verdicts") == [("stable",)]


def test_log_that_is_moved_away_keeps_its_rows_and_a_new_one_starts(margind):
    producer = margind.start(rigged=True).producer()
    producer.ask(scripted(id=1))
    margind.wait_for_log()
    moved = margind.log_path.rename(margind.folder / "archive")
    producer.ask(scripted(id=2))
    assert margind.stop() == 0
    assert margind.query("SELECT id FROM verdicts") == [(2,)]
    margind.log_path = moved
    assert margind.query("SELECT id FROM verdicts") == [(1,)]


def test_clock_steps_move_no_deadline_and_rows_stay_unless_a_retention_is_set(margind):
    producer = margind.start(rigged=True).producer()
    for number, step in enumerate(["year-back", "year-ahead", "none"], 1):
        (margind.folder / step).touch()
        margind.send_each(producer, scripted(seconds=0.05, id=number, shot=number))
        (margind.folder / step).unlink()
        verdict = producer.receive()
        assert verdict["verdict"] == "stable" and 50 <= verdict["latency_ms"] < 60000
        assert verdict["valid_until_unix_ns"] - time.time_ns() == pytest.approx(240e9, abs=60e9)
    margind.stop()
    with contextlib.closing(sqlite3.connect(margind.log_path)) as log, log:
        log.execute("DELETE FROM unseen_times")  # as if a daemon had seen that year pass
    margind.start().stop()
    assert margind.query("SELECT id FROM verdicts") == [(1,), (2,), (3,)]
    margind.start("--retention-days", "30").stop()
    assert margind.query("SELECT id FROM verdicts") == [(2,), (3,)]
    assert margind.query("SELECT shot FROM shots") == margind.query("SELECT shot FROM modes")


def test_stuck_subscriber_and_deaf_producer_hold_up_nobody(margind):
    margind.start(rigged=True)
    margind.subscriber(rcvhwm=1)
    deaf = margind.producer(rcvhwm=1)
    for _ in range(10000):
        deaf.send(b"")
    wait_until(lambda: margind.status()["counters"]["received"] == 10000)
    subscriber = margind.subscriber()
    verdict = margind.producer().ask(scripted())
    assert subscriber.next(verdict="stable") == verdict
    assert margind.stop() == 0
    assert margind.query("SELECT count(*) FROM verdicts") == [(10001,)]
