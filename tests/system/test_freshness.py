"""A snapshot that waited on its way never gets a fresh verdict, whether or not it has a stamp."""
import contextlib
import shutil
import signal
import time

import pytest

from wire import scripted, wait_until

BRIEF = "--deadline-ms", "400", "--stale-ms", "500"
TAI_NS = 37 * 10**9


@contextlib.contextmanager
def held_up(margind, seconds):
    margind.process.send_signal(signal.SIGSTOP)
    try:
        yield
        time.sleep(seconds)
    finally:
        margind.process.send_signal(signal.SIGCONT)


def assert_recovers(producer):
    wait_until(lambda: producer.ask(scripted())["verdict"] == "stable")


@pytest.mark.parametrize("lead_ns", [None, 0, 10**9, TAI_NS])
def test_a_backlog_behind_a_stopped_daemon_is_late(margind, lead_ns):
    def message():
        return scripted() if lead_ns is None else scripted(sent_unix_ns=time.time_ns() + lead_ns)
    producer = margind.start(*BRIEF, rigged=True).producer()
    producer.ask(message())
    with held_up(margind, 1):
        for _ in range(200):
            producer.send(message())
    answers = [producer.receive() for _ in range(200)]
    assert {(each["verdict"], each["reason"]) for each in answers} == {("unknown", "late")}
    assert_recovers(producer)


def test_a_short_hold_up_comes_off_the_life_of_a_verdict(margind):
    producer = margind.start("--stale-ms", "100000", rigged=True).producer()
    producer.ask(scripted())
    with held_up(margind, 0.5):
        producer.send(scripted())
    verdict = producer.receive()
    assert verdict["verdict"] == "stable" and verdict["valid_for_ms"] <= 99500


@pytest.mark.parametrize("ending, new_log", [
    (signal.SIGTERM, False), (signal.SIGKILL, False), (signal.SIGTERM, True)])
def test_a_snapshot_queued_across_a_restart_is_late(margind, ending, new_log):
    producer = margind.start(*BRIEF, rigged=True).producer(reconnect_ivl=20)
    producer.ask(scripted())
    margind.stop(ending)
    if new_log:
        shutil.rmtree(margind.state_dir)
    time.sleep(0.2)  # for ZeroMQ to see that the daemon has gone, and queue what follows
    producer.send(scripted())
    time.sleep(0.6)
    margind.start(*BRIEF, rigged=True)
    verdict = producer.receive()
    assert (verdict["verdict"], verdict["reason"]) == ("unknown", "late")
    assert "sent_unix_ns" in verdict["detail"]
    assert_recovers(producer)


def test_a_clock_that_is_ahead_is_a_fault_until_it_is_put_right(margind):
    producer = margind.start(rigged=True).producer()
    verdict = producer.ask(scripted(source="pcs", sent_unix_ns=time.time_ns() + TAI_NS))
    assert (verdict["verdict"], verdict["faults"]) == ("stable", ["clock_ahead"])
    assert "the clock of pcs is 3" in margind.status()["fault_details"]["clock_ahead"]
    wait_until(lambda: margind.query("SELECT 1 FROM events WHERE detail LIKE 'clock_ahead: %'"))
    wait_until(lambda: not producer.ask(scripted(sent_unix_ns=time.time_ns()))["faults"])
