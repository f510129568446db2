"""What release 0.1.0 wrote opens whole. tests/data/release-0.1.0 is the state directory of its
daemon after two shots, with what its own marginctl printed from that log."""
import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import time

import pytest

from conftest import BIN
from wire import DATA, scripted, wait_until

OLD = DATA / "release-0.1.0"


@pytest.fixture
def old(margind):
    shutil.copytree(OLD, margind.state_dir)
    return margind


def holds(now, then):
    """Later releases add keys, and change none."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def printed(command):
    return [json.loads(line) for line in (OLD / f"{command}.jsonl").read_text().splitlines()]


def assert_whole(daemon):
    for command in "history", "events":
        then = printed(command)
        assert holds(daemon.ctl_json(command, "--limit", "0")[:len(then)], then), command
    counts = [[shot[key] for key in ("shot", "stable", "unstable", "unknown", "least_margin")]
              for shots in (daemon.ctl_json("shots")[:2], printed("shots")) for shot in shots]
    assert counts[:2] == counts[2:]


def test_the_log_is_read_before_and_after_a_daemon_has_touched_it(old):
    assert_whole(old)
    assert old.log_path.read_bytes() == (OLD / "margind.sqlite").read_bytes()
    old.start(rigged=True).producer().ask(scripted(shot=3))
    assert old.stop() == 0
    assert_whole(old)
    assert old.query("SELECT wall, replayed FROM verdicts ORDER BY row_id")[-2:] == [
        (None, 0), ("none", 0)]
    assert old.query("PRAGMA user_version") == [(2,)]


def test_a_kill_in_mid_migration_loses_nothing_and_verdicts_do_not_wait_for_it(old):
    (old.folder / "stall").touch()
    old.process = subprocess.Popen(old.command(rigged=True), env={"MARGIND_RIG": old.folder})
    verdict = old.producer().ask(scripted(sent_unix_ns=time.time_ns()))
    assert (verdict["verdict"], verdict["faults"]) == ("stable", [])
    wait_until(lambda: [path for path in old.state_dir.glob("*-wal") if path.stat().st_size])
    old.stop(signal.SIGKILL)
    (old.folder / "stall").unlink()
    assert old.query("PRAGMA user_version") == [(1,)]
    assert_whole(old)
    assert old.start().stop() == 0
    assert old.query("PRAGMA integrity_check") == [("ok",)]
    assert_whole(old)


def test_a_wrong_clock_that_the_old_release_logged_costs_no_rows(old):
    with contextlib.closing(sqlite3.connect(old.log_path)) as log, log:
        log.executemany("INSERT INTO events VALUES (?, 'ahead', ?, '')", [
            (time.time_ns() + 365 * 86400 * 10**9, event) for event in ("start", "stop")])
    (old.folder / "year-ahead").touch()
    old.start("--retention-days", "30", rigged=True).stop()
    assert_whole(old)


def test_the_recording_is_replayed_whole(old):
    """Both shots are in one file, which is named after the first."""
    for number in 1, 2:
        then = [row for row in printed("history") if row["shot"] == number and row["modes"]]
        [result] = old.ctl_json("replay", "--shot", number, "--private")
        [shot] = result["shots"]
        assert (result["sent"], result["bad_input"], result["before"]) == (len(then), 0, "recorded")
        assert shot["before"]["alarm"] == sum(row["alarm"] == "alarm" for row in then)
        assert shot["after"]["ok"] > 0


def test_the_group_can_read_a_log_from_which_the_shell_has_removed_the_wal_file(margind):
    margind.start(rigged=True).producer().ask(scripted())
    margind.stop()
    with contextlib.closing(sqlite3.connect(margind.log_path)) as shell:
        shell.execute("SELECT count(*) FROM verdicts").fetchall()
    assert not list(margind.state_dir.glob("*-wal"))
    program = shutil.copy(BIN / "marginctl", margind.folder)
    member = {"user": 65534, "group": os.getgid()} if os.getuid() == 0 else {}
    margind.folder.chmod(0o750)
    margind.state_dir.chmod(0o550)
    try:
        rows = subprocess.check_output([program, *margind.directories, "history", "--json"],
                                       **member)
    finally:
        margind.state_dir.chmod(0o700)
    assert json.loads(rows)["verdict"] == "stable"
