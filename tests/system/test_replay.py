"""marginctl replay against the real daemon."""
import json
import shutil
import signal
import subprocess
import time

import pytest

from conftest import BIN
from wire import DATA, scripted, snapshot, wait_until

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
    for message in snapshots:
        time.sleep(pause_s)
        producer.ask(message)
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


def test_a_replay_into_a_live_daemon_is_marked_and_changes_nothing_unless_forced(margind):
    folder = record(margind, [scripted(0.5, shot=3, time_s=1)])
    margind.producer().ask(scripted(-0.1, shot=3, time_s=2))
    margind.wait_for_log()
    summary = margind.ctl_json("shots")
    status, report = replay(margind, folder)
    assert (status, report["gave_way"], report["stable"]) == (2, 1, 0)
    assert margind.ctl_json("submit", *folder.iterdir())[0]["verdict"] == "skipped"
    assert margind.status()["last"]["verdict"] == "unstable"
    assert replay(margind, "--shot", "3", "--force")[1]["stable"] == 1
    assert margind.subscriber().next(topic="verdict")["replayed"]
    margind.wait_for_log()
    assert margind.ctl_json("shots") == summary
    assert [row["replayed"] for row in margind.ctl_json("history", "--shot", "3")] == [False] * 2


def test_other_settings_are_tried_on_a_recorded_shot_in_a_private_daemon(margind):
    margind.start("--n", "1", "--record", "all", "--warning-margin", "0.05",
                  "--limit-every-s", "off", "--checks", "none")
    producer = margind.producer()
    sent = [producer.ask(snapshot(f"dshape_P{pressure}.geqdsk", shot=5, time_s=10 * step))
            for step, pressure in enumerate(["0.80", "1.10", "1.35"])]
    assert [each["alarm"] for each in sent] == ["ok", "ok", "alarm"]
    wait_until(lambda: margind.status()["counters"]["recorded"] == 3)

    def trial(*words):
        result = margind.ctl("replay", "--shot", "5", "--json", *words)
        return result.returncode, json.loads(result.stdout)
    status, same = trial("--private")
    assert (status, same["differing"], same["settings"], same["base"]) == (0, 0, {}, "daemon")

    between = (sent[0]["margin"] + sent[1]["margin"]) / 2
    status, wary = trial("--warning-margin", f"{between:.3f}")
    [shot] = wary["shots"]
    assert (status, wary["settings"]["warning-margin"]["before"]) == (1, "0.05")
    assert [shot[run]["first_warning_time_s"] for run in ("before", "after")] == [20, 10]
    [stretch] = shot["differences"]
    assert (stretch["from_time_s"], stretch["count"]) == (10, 1)
    assert stretch["after"] == {"alarm": "warning", "alarm_cause": "margin"}
    _, doubtful = trial("--warning-margin", sent[1]["margin"] - sent[1]["margin_error"] / 2)
    [shot] = doubtful["shots"]
    assert shot["differences"][0]["after"]["alarm_cause"] == "doubt"
    assert shot["after"]["first_warning_time_s"] == 10
    assert margind.status()["counters"]["received"] == 3

    margind.stop()
    config = margind.folder / "tried.conf"
    config.write_text(f"n = 1\nwall = conformal:0.3\nruntime-dir = {margind.runtime_dir}\n")
    told = margind.ctl("replay", "--shot", "5", "--config", config).stdout
    assert "wall = conformal:0.3, in place of none" in told and "instead of alarm" in told
    assert "no snapshots of that shot" in margind.ctl("replay", "--shot", "6", "--private").stderr


def test_files_with_no_recorded_level_are_run_with_and_without_the_change(margind):
    [result] = margind.ctl_json("replay", HIGH, "--wall", "conformal:0.1")
    [shot] = result["shots"]
    assert (result["before"], result["base"]) == ("solved", "defaults")
    assert (shot["before"]["alarm"], shot["after"]["alarm"]) == (1, 0)
