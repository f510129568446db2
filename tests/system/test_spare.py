"""The processes that work in spare time never cost a verdict, and never outlive the daemon."""
import math
import os
import signal
from pathlib import Path

from test_limit import with_limit
from wire import scripted, snapshot, wait_until


def spares(margind):
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            stats[int(path.parent.name)] = path.read_text()
        except OSError:
            continue
    return {stat[stat.index("(") + 1:stat.rindex(")")]: pid for pid, stat in stats.items()
            if int(stat.rpartition(")")[2].split()[1]) == margind.process.pid}


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return "Z"


def named_spares(margind):
    names = {"margind-limit", "margind-checks"}
    return wait_until(lambda: set(found := spares(margind)) == names and found)


def test_a_search_is_stopped_during_a_solve_and_goes_on_after_it(margind):
    slow_search = "--n", "1-6", "--wall", "conformal:0.05"
    producer = margind.start(*slow_search, "--checks", "none", rigged=True).producer()
    limit = named_spares(margind)["margind-limit"]
    assert wait_until(lambda: os.sched_getscheduler(limit) == os.SCHED_IDLE)
    producer.ask(snapshot())
    producer.send(scripted(hangs=True))
    wait_until(lambda: state(limit) == "T")
    (margind.folder / "release").touch()
    assert producer.receive()["verdict"] == "stable"
    wait_until(lambda: state(limit) != "T")


def test_verdicts_go_on_when_a_spare_process_is_killed(margind):
    producer = margind.start("--n", "1").producer()
    for pid in named_spares(margind).values():
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: margind.status()["faults"] == ["spare_lost"])
    for _ in range(3):
        verdict = producer.ask(snapshot())
        assert (verdict["verdict"], verdict["beta_n_limit"]) == ("stable", None)


def test_they_end_with_a_daemon_that_is_killed(margind):
    pids = named_spares(margind.start()).values()
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    margind.stop(signal.SIGKILL)
    wait_until(lambda: all(state(pid) == "Z" for pid in pids))


def test_a_reload_reaches_the_search_with_its_wall(margind):
    settings, wall = margind.folder / "margind.conf", margind.folder / "wall.txt"
    common = "n = 1\nchecks = none\ndeadline-ms = 60000\n"
    settings.write_text(common)
    producer = margind.start("--config", settings).producer()
    free = with_limit(producer, snapshot())["beta_n_limit"]
    angles = [math.tau * k / 64 for k in range(64)]
    wall.write_text("".join(f"{3 + 1.35 * math.cos(t + 0.3 * math.sin(t))} {2.2 * math.sin(t)}\n"
                            for t in angles))
    settings.write_text(f"{common}wall = {wall}\n")
    assert margind.ctl("reload").returncode == 0
    assert producer.ask(snapshot())["beta_n_limit"] is None
    assert with_limit(producer, snapshot())["beta_n_limit"] > 1.03 * free


def test_a_fast_stream_repeats_ballooning_only_for_a_like_plasma(margind):
    producer = margind.start("--n", "1", "--checks", "ballooning").producer()
    factors = {}
    for step in range(40):
        name = "dshape_P1.10.geqdsk" if step // 4 % 2 else "dshape_P0.80.geqdsk"
        verdict = producer.ask(snapshot(name, time_s=step / 1000))
        assert 0 <= verdict["time_s"] - verdict["checks"]["ballooning"]["time_s"] < 0.008
        factor = verdict["ballooning"]["pressure_factor"]
        assert factor == factors.setdefault(name, factor)
    assert len(set(factors.values())) == 2
