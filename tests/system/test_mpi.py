"""--backend mpi under a real mpiexec, with every rank on this host."""
import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

import conftest
import wire

LAUNCH = conftest.ROOT / "tests/solver/backends/mpi/launch"
FILES = [wire.DATA / f"dshape_{name}.geqdsk" for name in ("P1.10", "P1.35")]

MODULE = conftest.BIN.parent / "lib/margind/mpi.so"

needs_mpi = pytest.mark.skipif(not MODULE.exists(), reason="this build has no mpi back end")


def analyze(ranks, *words, wrapper=()):
    command = [LAUNCH, ranks, *wrapper, conftest.BIN / "marginctl", "analyze", "--backend", "mpi",
               *words]
    return subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=300, check=False)


def process_status(pid):
    """The fields of /proc/PID/stat from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def children(parent):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(process_status(entry.name)[1]) == parent:
                found.append(int(entry.name))
    return found


def is_running(pid):
    with contextlib.suppress(OSError):
        return process_status(pid)[0] != "Z"
    return False


@pytest.fixture
def start_ranks(margind, monkeypatch):
    """Starts the daemon on three ranks, and returns the process ids: rank 0's first."""
    plain, started = margind.command, []
    monkeypatch.setattr(margind, "command", lambda *options, rigged=False: [
        str(LAUNCH), "3", *plain(*options, "--backend", "mpi", "--threads", "1")])

    def start(*options):
        margind.start(*options, stdin=subprocess.DEVNULL)
        first = margind.status()["pid"]
        others = set(children(int(process_status(first)[1]))) - {first}
        assert len(others) == 2
        started.extend([first, *sorted(others)])
        return started

    yield start
    if margind.process and margind.process.poll() is None:
        for pid in filter(is_running, started):
            os.kill(pid, signal.SIGKILL)
        margind.process.wait(wire.PATIENCE_S)


@needs_mpi
@pytest.mark.parametrize("ranks, options", [
    (2, "--n 1,2"),
    (3, "--n 1,2"),
    (3, "--n 1 --elements 256 --order 1 --harmonics 64"),
    (2, "--n 1 --elements 40 --order 2 --preconditioner local-lu")])
def test_ranks_give_the_eigenvalue_of_one_process(marginctl, ranks, options):
    alone = marginctl("analyze", "--json", *options.split(), *FILES)
    together = analyze(ranks, "--json", *options.split(), *FILES)
    assert together.returncode == alone.returncode == 1, together.stderr
    expected, actual = ([json.loads(line) for line in result.stdout.splitlines()]
                        for result in (alone, together))
    assert [verdict["verdict"] for verdict in actual] == ["stable", "unstable"]
    for one, several in zip(expected, actual):
        for figure in "lambda", "margin":
            assert [mode[figure] for mode in several["modes"]] == pytest.approx(
                [mode[figure] for mode in one["modes"]], rel=1e-6)


@needs_mpi
def test_a_refusal_is_printed_once():
    result = analyze(2, "no-such-file")
    assert result.returncode == 2
    assert (result.stdout + result.stderr).count("No such file") == 1


@needs_mpi
def test_a_rank_that_was_started_alone_says_so():
    is_mpich = b"libmpich" in MODULE.read_bytes()
    other_launcher = "OMPI_COMM_WORLD_SIZE=2" if is_mpich else "PMI_SIZE=2"
    result = analyze(1, FILES[0], wrapper=["env", other_launcher])
    assert result.returncode != 0 and "MPI sees each one alone" in result.stderr
    assert "stable" not in result.stdout


def test_a_build_without_the_module_says_so(tmp_path, monkeypatch, margind, marginctl):
    (tmp_path / "bin").mkdir()
    for program in "margind", "marginctl":
        shutil.copy(conftest.BIN / program, tmp_path / "bin")
    monkeypatch.setattr(conftest, "BIN", tmp_path / "bin")
    result = marginctl("analyze", FILES[0], "--backend", "mpi")
    assert result.returncode == 2 and "this build has no mpi back end" in result.stderr
    assert "this build has no mpi back end" in margind.refusal("--backend", "mpi")


def test_the_cpu_back_end_loads_nothing_of_mpi(marginctl):
    result = marginctl("analyze", FILES[0], "--n", "1", env={**os.environ, "LD_DEBUG": "files"})
    assert result.returncode == 0 and "libc.so" in result.stderr
    assert "libmpi" not in result.stderr and "mpi.so" not in result.stderr


@needs_mpi
def test_the_daemon_solves_idles_and_stops(margind, start_ranks):
    ranks = start_ranks("--n", "1,2")
    producer = margind.producer()
    assert producer.ask(wire.snapshot(id=1))["verdict"] == "stable"
    for pid in margind.process.pid, *children(margind.process.pid), *ranks:
        assert conftest.open_to_the_network(pid) == []
    assert margind.ctl("reload").returncode == 0
    assert producer.ask(wire.snapshot("dshape_P1.35.geqdsk", id=2))["verdict"] == "unstable"

    def busy_s():
        return sum(map(int, process_status(ranks[1])[11:13])) / os.sysconf("SC_CLK_TCK")
    before = busy_s()
    time.sleep(0.5)
    assert busy_s() - before < 0.1

    margind.stop()
    wire.wait_until(lambda: not any(map(is_running, ranks)))
    assert margind.stderr().count("ready:") == 1
    assert margind.query("SELECT count(*) FROM events WHERE event = 'stop'") == [(1,)]
    assert margind.query("SELECT count(*) FROM verdicts") == [(2,)]


@needs_mpi
def test_a_stopped_rank_means_unknown_until_it_goes_on(margind, start_ranks):
    ranks = start_ranks("--n", "1", "--deadline-ms", "500")
    producer, ids = margind.producer(), iter(range(1, 10000))

    def solves_again():
        return producer.ask(wire.snapshot(id=next(ids)))["verdict"] == "stable"
    wire.wait_until(solves_again)
    os.kill(ranks[-1], signal.SIGSTOP)
    wire.wait_until(lambda: process_status(ranks[-1])[0] == "T")
    for _ in range(2):
        verdict = producer.ask(wire.snapshot(id=next(ids)))
        assert (verdict["verdict"], verdict["reason"]) == ("unknown", "late")
    os.kill(ranks[-1], signal.SIGCONT)
    wire.wait_until(solves_again)


@needs_mpi
def test_a_killed_rank_ends_the_daemon_without_a_stable(margind, start_ranks):
    ranks = start_ranks("--n", "1")
    producer = margind.producer()
    assert producer.ask(wire.snapshot(id=1))["verdict"] == "stable"
    os.kill(ranks[1], signal.SIGKILL)
    wire.wait_until(lambda: not is_running(ranks[1]))
    producer.send(wire.snapshot(id=2))
    assert margind.process.wait(wire.PATIENCE_S) != 0
    wire.wait_until(lambda: not any(map(is_running, ranks)))
    assert not producer.poll(0.1) or producer.receive()["verdict"] != "stable"
