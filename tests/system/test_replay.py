"""marginctl replay against the real daemon."""
import json
import shutil
import signal
import subprocess
import time

import pytest

from conftest import BIN
from wire import DATA, scripted, wait_until

LOW, HIGH = DATA / "dshape_P1.10.geqdsk", DATA / "dshape_P1.35.geqdsk"
OUTCOMES = "stable", "unstable", "unknown", "skipped", "lost"


def replay(margind, *words):
    result = margind.ctl("replay", *words, "--json")
    report = json.loads(result.stdout)
    assert report["sent"] == sum(report[key] for key in OUTCOMES)
    return result.returncode, report


def record(margind, snapshots, pause_s=0):
    """Leaves a rigged daemon running, and returns the folder of its predecessor's recording."""
    producer = margind.start("--record", "all", rigged=True).producer()
    for snapshot in snapshots:
        time.sleep(pause_s)
        producer.ask(snapshot)
    margind.stop()
    margind.start("--record", "off", rigged=True)
    return margind.state_dir / "recordings"


def test_a_folder_is_played_in_order_and_cycles(margind, tmp_path):
    shutil.copy(LOW, tmp_path / "g9")
    shutil.copy(HIGH, tmp_path / "g10")
    (tmp_path / "notes.txt").write_text("a scan\n")
    status, report = replay(margind.start("--n", "1"), tmp_path, "--rate", "50", "--count", "5")
    assert (status, report["sent"], report["lost"]) == (0, 5, 0)
    assert 0 < report["latency_ms"]["p50"] <= report["latency_ms"]["max"]
    assert sum(bin_["count"] for bin_ in report["histogram"]) == 5 - report["skipped"]
    margind.wait_for_log()
    assert margind.query("SELECT source FROM verdicts ORDER BY id") == [
        ("g9",), ("g10",), ("g9",), ("g10",), ("g9",)]


def test_interpolation_moves_between_the_slices(margind, marginctl):
    folder = record(margind, [scripted(0.5, shot=3, time_s=1), scripted(0.1, shot=3, time_s=2)])
    assert replay(margind, folder, "--interpolate", "4", "--rate", "20")[1]["sent"] == 5
    margind.wait_for_log()
    rows = margind.query("SELECT time_s, margin FROM verdicts WHERE id NOTNULL ORDER BY id")
    assert [time_s for time_s, _ in rows] == [1, 1.25, 1.5, 1.75, 2]
    for time_s, margin in rows:
        assert margin is None or margin == pytest.approx(0.9 - 0.4 * time_s)

    result = margind.ctl("replay", LOW, folder, "--interpolate", "2")
    assert result.returncode == 2 and "grids differ" in result.stderr


def test_a_recording_keeps_its_pace(margind):
    status, report = replay(margind, record(margind, [scripted(0.5), scripted(-0.1)], 0.3))
    assert (status, report["sent"], report["differing"]) == (0, 2, 0)
    assert report["seconds"] >= 0.3


def test_a_verdict_that_differs_from_the_recording_is_named(margind):
    margind.start("--n", "1", "--record", "all").ctl("submit", HIGH)
    margind.stop()
    margind.start("--n", "1", "--wall", "conformal:0.3", "--record", "off")
    status, report = replay(margind, margind.state_dir / "recordings")
    [difference] = report["differences"]
    assert (status, difference["recorded"], difference["verdict"]) == (1, "unstable", "stable")


def test_bursts_are_skipped_and_misses_fail(margind):
    folder = record(margind, [scripted(seconds=0.1)])
    status, report = replay(margind, folder, "--rate", "1", "--burst", "20", "--count", "20")
    assert (status, report["lost"]) == (0, 0) and report["skipped"] > 0 and report["seconds"] < 19
    margind.stop()
    status, report = replay(margind.start("--deadline-ms", "20", rigged=True), folder)
    assert (status, report["late"]) == (1, 1)


def test_a_stall_of_the_sender_is_charged_to_every_snapshot_it_held_up(margind):
    folder = record(margind, [scripted()])
    command = [BIN / "marginctl", *margind.directories, "replay", folder, "--json",
               "--rate", "100", "--count", "40"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as sender:
        wait_until(lambda: margind.status()["counters"]["received"] > 1)
        sender.send_signal(signal.SIGSTOP)
        time.sleep(0.8)
        sent_before = margind.status()["counters"]["received"]
        sender.send_signal(signal.SIGCONT)
        report = json.loads(sender.stdout.read())
    if sent_before == 40:
        pytest.skip("the machine was too busy to stop the sender in time")
    assert report["latency_ms"]["max"] > 400 and report["sent"] == 40


def test_find_rate_stays_under_what_the_solver_can_do(margind):
    folder = record(margind, [scripted(seconds=0.01)])
    status, report = replay(margind, folder, "--find-rate", "--rate", "80", "--count", "12")
    # Of 12 snapshots, one is skipped by the time the solver is two behind.
    assert status == 0 and 0 < report["rate_hz"] < 125 and report["skipped"] == 0


def test_a_bad_source_stops_it_before_anything_is_sent(margind):
    result = margind.start(rigged=True).ctl("replay", LOW, __file__)
    assert result.returncode == 2 and __file__ in result.stderr
    assert margind.status()["counters"]["received"] == 0
