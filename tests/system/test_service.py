"""The daemon among things that change around it: its folders, its clock and its limits."""
import os
import re
import shutil
import stat
from pathlib import Path

import pytest
import zmq

from conftest import ROOT
from wire import scripted, wait_until


def events(margind, name):
    rows = margind.query(f"SELECT detail FROM events WHERE event = '{name}'")
    return [detail for detail, in rows]


def test_a_clock_far_ahead_costs_no_rows_however_often_the_daemon_starts(margind):
    margind.start(rigged=True).producer().ask(scripted())
    margind.stop()
    (margind.folder / "year-ahead").touch()
    for _ in range(2):
        margind.start("--retention-days", "30", rigged=True).stop()
    (margind.folder / "year-ahead").unlink()
    margind.start("--retention-days", "30", rigged=True).stop()
    assert margind.query("SELECT count(*) FROM verdicts") == [(1,)]
    [told] = events(margind, "clock")
    assert "365.00 days" in told


def test_between_shots_a_copy_of_the_one_file_has_every_row(margind):
    margind.start(rigged=True).producer().ask(scripted(source="to be copied"))
    wait_until(lambda: b"to be copied" in margind.log_path.read_bytes())


def test_a_removed_runtime_directory_is_made_again(margind):
    margind.runtime_dir.mkdir(mode=0o750)
    producer = margind.start(rigged=True).producer()
    producer.ask(scripted())
    margind.runtime_dir.rename(margind.folder / "removed")
    assert margind.status()["healthy"]
    assert stat.S_IMODE(margind.runtime_dir.stat().st_mode) == 0o750
    assert [each.ask(scripted())["verdict"] for each in (producer, margind.producer())] == [
        "stable"] * 2
    assert "already running" in margind.refusal("--state-dir", margind.folder / "other")
    wait_until(lambda: events(margind, "sockets"))


def test_a_runtime_directory_that_cannot_be_made_again_is_a_fault(margind):
    real = margind.folder / "real"
    real.mkdir()
    margind.runtime_dir.symlink_to(real)
    subscriber = margind.start(rigged=True).subscriber()
    shutil.rmtree(real)
    subscriber.next(topic="heartbeat", faults=["unreachable"])
    real.mkdir()
    subscriber.next(topic="heartbeat", faults=[])
    assert margind.status()["healthy"]


def test_a_huge_frame_leaves_a_trace(margind, free_port):
    address = f"127.0.0.1:{free_port()}"
    margind.start("--submit-tcp", address, rigged=True)
    huge = scripted(id=7, padding=bytes(21 << 20))
    verdict = margind.producer().ask(huge)
    assert (verdict["reason"], verdict["id"]) == ("bad_input", 7) and "limit" in verdict["detail"]
    margind.connect(zmq.DEALER, f"tcp://{address}").send(huge)
    assert "20 MiB" in wait_until(lambda: events(margind, "sockets"))[0]
    assert margind.query("SELECT id FROM verdicts") == [(7,)]


def test_cpus_holds_for_every_thread(margind):
    usable = os.sched_getaffinity(0)
    if len(usable) < 2:
        pytest.skip("there is only one processor")
    margind.start("--cpus", min(usable), env={"OPENBLAS_NUM_THREADS": "2"})
    threads = [int(path.name) for path in Path(f"/proc/{margind.process.pid}/task").iterdir()]
    assert len(threads) > 4
    assert all(os.sched_getaffinity(thread) == {min(usable)} for thread in threads)


def test_the_unit_allows_every_priority_that_the_daemon_takes(margind):
    [highest] = re.findall(r"from 1 to (\d+)", margind.refusal("--priority", "1000"))
    [limit] = re.findall(r"LimitRTPRIO=(\d+)", (ROOT / "deploy/margind.service").read_text())
    assert int(limit) >= int(highest) + 1


def test_a_clock_that_steps_ahead_in_a_run_costs_no_rows(margind):
    margind.start("--retention-days", "30", rigged=True).producer().ask(scripted())
    margind.wait_for_log()
    (margind.folder / "year-ahead").touch()
    margind.stop()
    margind.start("--retention-days", "30", rigged=True).stop()
    assert margind.query("SELECT count(*) FROM verdicts") == [(1,)]


def test_a_wrong_clock_from_before_retention_was_set_costs_no_rows(margind):
    margind.start(rigged=True).producer().ask(scripted())
    margind.stop()
    (margind.folder / "year-ahead").touch()
    margind.start(rigged=True).stop()
    margind.start("--retention-days", "30", rigged=True).stop()
    assert margind.query("SELECT count(*) FROM verdicts") == [(1,)]
