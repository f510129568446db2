"""The demonstration and the example programs, against the real daemon."""
import json
import signal
import subprocess
import sys
import time

import pytest

from conftest import BIN, ROOT, SANITIZED
from wire import DATA, scripted, wait_until

EXAMPLES = BIN.parent / "examples"
whole_discharge = pytest.mark.skipif(SANITIZED, reason="it takes minutes under sanitizers")


@pytest.fixture
def discharge(margind, marginctl):
    """A daemon for the simulated machine, and a slice a second of its measurements."""
    assert marginctl("simulate", "--out-dir", margind.folder, "--rate", "1").returncode == 0
    return margind.start("--n", "1", "--machine", margind.folder / "machine.json")


@whole_discharge
def test_the_demo_shows_the_margin_falling_through_zero(marginctl):
    result = marginctl("demo", "--fast", cwd="/")
    assert result.returncode == 0, result.stderr
    rows = [line.split() for line in result.stdout.splitlines() if "|" in line]
    assert all(row[3:5] == ["stable", "ok"] for row in rows if 0.5 < float(row[0]) < 2.5)
    assert float(rows[0][0]) < 0.3 and rows[0][4] != "alarm" and float(rows[0][6]) > 1
    assert "warning" in [row[4] for row in rows if float(row[0]) > 2.5 and row[3] == "stable"]
    assert rows[-1][4] == "alarm" and float(rows[-1][6]) < 0
    assert "LEAST MARGIN" in result.stdout and "n = 1 is unstable" in result.stdout


def test_the_python_client_needs_none_of_our_code(margind):
    margind.start("--n", "1")
    for name, status, margin in ("dshape_P0.80", 0, 0.65), ("dshape_P1.35", 1, -0.17):
        result = subprocess.run([sys.executable, "-I", ROOT / "client/examples/client.py",
                                 margind.runtime_dir, DATA / f"{name}.geqdsk"],
                                capture_output=True, timeout=60, check=False)
        assert result.returncode == status, result.stderr
        assert json.loads(result.stdout)["margin"] == pytest.approx(margin, abs=0.01)


def test_the_descriptor_wakes_a_poll_loop_for_verdicts_and_for_silence(margind):
    producer = margind.start("--stale-ms", "600000", rigged=True).producer()
    producer.ask(scripted(0.5))
    with subprocess.Popen([EXAMPLES / "follow", margind.runtime_dir],
                          stdout=subprocess.PIPE) as follower:
        try:
            wait_until(lambda: follower.stdout.readline().startswith(b"stable +0.500"))
            follower.send_signal(signal.SIGSTOP)  # so that several wait behind one edge
            for margin in 0.4, 0.3, 0.2:
                producer.ask(scripted(margin))
            follower.send_signal(signal.SIGCONT)
            wait_until(lambda: follower.stdout.readline().startswith(b"stable +0.200"))
            margind.stop(signal.SIGKILL)
            assert follower.stdout.readline().startswith(b"unknown")
        finally:
            follower.kill()


def test_a_paced_loop_passes_over_old_verdicts_but_not_over_silence(margind):
    producer = margind.start("--stale-ms", "600000", rigged=True).producer()
    with subprocess.Popen([BIN.parent / "tests/paced_reader", margind.runtime_dir], bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        cycles = []

        def latest():
            time.sleep(0.05)
            reader.stdin.write(b"\n")
            cycles.append(reader.stdout.readline().decode().strip())
            return cycles[-1]

        assert latest().startswith("unknown")
        producer.ask(scripted(0.9))
        wait_until(lambda: latest() == "stable 0.90")
        cycles.clear()
        for hundredths in range(89, 29, -1):
            producer.ask(scripted(hundredths / 100))
        wait_until(lambda: latest() == "stable 0.30")
        assert len(cycles) < 30
        margind.stop(signal.SIGKILL)
        wait_until(lambda: latest().startswith("unknown"))
    assert reader.returncode == 0


@whole_discharge
@pytest.mark.parametrize("source", [[], ["--maps"]], ids=["sensors", "maps"])
def test_the_controller_holds_a_discharge_that_would_go_unstable(margind, marginctl, source):
    def run(*options):
        output = subprocess.check_output(
            [EXAMPLES / "controller", margind.runtime_dir, *source, *options], text=True,
            timeout=600)
        heading, *rows = (line.split() for line in output.splitlines())
        return [{key: word if word.isalpha() or "_" in word else float(word)
                 for key, word in zip(heading, row)} for row in rows]

    assert marginctl("simulate", "--out-dir", margind.folder, "--rate", "1").returncode == 0
    margind.start("--machine", margind.folder / "machine.json", "--n", "1", "--threads", "1")
    left_alone, held = run("--open-loop"), run()
    limit = next(row for row in left_alone if row["TRUE_MARGIN"] < 0)
    assert all(row["ALARM"] != "alarm" for row in left_alone
               if row["TRUE_BETA_N"] < 0.85 * limit["TRUE_BETA_N"])
    assert all(row["ALARM"] != "ok" for row in left_alone if row["TIME_S"] > limit["TIME_S"] - 0.25)
    assert all(row["ALARM"] == "alarm" for row in left_alone if row["TRUE_MARGIN"] < -0.2)
    assert all(row["ALARM"] == "ok" for row in left_alone if 1.3 < row["TIME_S"] < 2)

    assert all(row["VERDICT"] != "unstable" and row["TRUE_MARGIN"] > 0 for row in held)
    assert all(row["TRUE_BETA_N"] > 0.85 * limit["TRUE_BETA_N"]
               for row in held if row["TIME_S"] >= limit["TIME_S"])


def test_submit_and_replay_take_measurements(discharge):
    lines = (discharge.folder / "measurements.jsonl").read_text().splitlines()
    path = discharge.folder / "two.jsonl"
    path.write_text("\n".join(line for line in lines if 1.5 < json.loads(line)["time"] < 3.5))
    first, last = discharge.ctl_json("submit", path)
    assert (first["time_s"], last["time_s"], first["verdict"]) == (2, 3, "stable")
    [report] = discharge.ctl_json("replay", path, "--interpolate", "2", "--rate", "2")
    assert (report["sent"], report["lost"], report["bad_input"]) == (3, 0, 0)
    discharge.wait_for_log()
    [(middle,)] = discharge.query("SELECT margin FROM verdicts WHERE time_s = 2.5")
    assert middle is None or last["margin"] < middle < first["margin"]  # None: it was overtaken
