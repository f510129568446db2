"""No command loses a file of the user's, and no bad line loses the others."""
import json
import os
import resource
import signal
import subprocess

import pytest

import wire
from conftest import BIN
from test_reconstruct import Shot, as_csv

STABLE = wire.DATA / "dshape_P0.80.geqdsk"


@pytest.fixture(scope="module", name="shot")
def simulated_shot(tmp_path_factory):
    shot = Shot(tmp_path_factory.mktemp("shot"))
    (shot.folder / "slice.jsonl").write_text(json.dumps(shot.slice))
    return shot


def writers(shot):
    """Each command that writes into the current folder, its file, and whether it may repeat."""
    analyze = ["analyze", "--n", 1, STABLE]
    return {
        "equilibrium": (["reconstruct", "--n", 1, "--machine", shot.machine_path, "--out-dir", ".",
                         shot.folder / "slice.jsonl"], "g000001.02000", True),
        "report": ([*analyze, "--report", "a.html"], "a.html", True),
        "modes": ([*analyze, "--mode-out", "a.json"], "a.json", True),
        "table": ([*analyze, "--mode-out", "a.csv"], "a.csv", True),
        "simulation": (["simulate", "--out-dir", ".", "--rate", 1], "measurements.jsonl", False),
        "key": (["keygen", "me"], "me.pub", False),
    }


def allow_only_small_files():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


@pytest.mark.parametrize("writer", ["equilibrium", "report", "modes", "table", "simulation", "key"])
def test_a_file_is_replaced_only_whole_and_only_if_ours(shot, marginctl, tmp_path, writer):
    words, name, repeats = writers(shot)[writer]
    theirs = tmp_path / name
    theirs.write_text("a day's work")
    refused = marginctl(*words, cwd=tmp_path)
    assert refused.returncode == 2 and "will not write over" in refused.stderr
    failed = marginctl(*words, "--force", cwd=tmp_path, preexec_fn=allow_only_small_files)
    assert failed.returncode == 2 and "too large" in failed.stderr
    assert os.listdir(tmp_path) == [name] and theirs.read_text() == "a day's work"
    assert marginctl(*words, "--force", cwd=tmp_path).returncode == 0
    assert theirs.read_text() != "a day's work"
    assert marginctl(*words, cwd=tmp_path).returncode == (0 if repeats else 2)


def test_tune_keeps_a_file_that_is_not_a_timing_model(marginctl, tmp_path):
    (tmp_path / "host.json").write_text('{"host": "mine"}')
    result = marginctl("tune", "--state-dir", tmp_path)
    assert result.returncode == 2 and (tmp_path / "host.json").read_text() == '{"host": "mine"}'


def test_an_interrupted_run_leaves_no_part_of_a_file(tmp_path):
    with subprocess.Popen([BIN / "marginctl", "analyze", "--report", "a.html", STABLE, "-"],
                          cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert len(os.listdir(tmp_path)) == 1
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("form, damage, words", [
    ("json", lambda row: row[:50] + "\0" + row[50:], "NUL byte"),
    ("json", lambda row: " " * (1 << 20) + row, "longer than 1 MB"),
    ("csv", lambda row: "\0" * 99, "NUL byte"),
    ("csv", lambda row: '"' + row, "never closed"),
    ("csv", lambda row: row.replace(",", ',"', 1), "never closed")])
def test_each_damaged_line_is_named_and_stops_no_other(shot, form, damage, words):
    header, row = ("", json.dumps(shot.slice))
    if form == "csv":
        header, row = as_csv(shot.columns()).splitlines()
    results = shot.run("\n".join([header, damage(row), row, damage(row), damage(row), row]))
    assert [(each["line"], each["verdict"]) for each in results] == [
        (2, "unknown"), (3, "stable"), (4, "unknown"), (5, "unknown"), (6, "stable")]
    assert results[0]["detail"].startswith("line 2") and words in results[0]["detail"]


def test_submit_goes_on_after_a_bad_line(shot, margind):
    (shot.folder / "bad.jsonl").write_text(f'{{"ip": 1\n{json.dumps(shot.slice)}\n')
    margind.start("--machine", shot.machine_path, "--n", 1)
    answers = margind.ctl("submit", "--json", shot.folder / "bad.jsonl").stdout.splitlines()
    assert [json.loads(line)["reason"] for line in answers] == ["bad_input", None]


def renamed(table, key, heading, scale=1):
    return {heading if name == key else name: scale * value if name == key else value
            for name, value in table.items()}


@pytest.mark.parametrize("key, heading, words", [
    ("ip", "ip (mT)", "ip has a unit like T, and should have one like A"),
    ("ip", "ip (mA)", "ip has the unknown unit (mA)"),
    ("b_field_tor_vacuum_r", "b_field_tor_vacuum_r [T]", "should have one like T m"),
    ("PROBE01", "PROBE01 (A)", "probe01: should be a unit like T"),
    ("LOOP01_sigma", "LOOP01_sigma (T)", "loop01_sigma: should be a unit like Wb")])
def test_a_unit_of_the_wrong_dimension_is_refused(shot, key, heading, words):
    result, = shot.run(as_csv(renamed(shot.columns(), key, heading)))
    assert result["reason"] == "bad_input" and words in result["detail"]


@pytest.mark.parametrize("key, unit, scale", [("PROBE01", "mT", 1e3), ("ip", "kA", 1e-3)])
def test_a_sigma_in_the_unit_of_its_value_must_say_so(shot, key, unit, scale):
    table = renamed(shot.columns(), key, f"{key} ({unit})", scale)
    sigma = f"{key}_sigma"
    bare, = shot.run(as_csv(renamed(table, sigma, sigma, scale)))
    assert bare["reason"] == "bad_input" and f"{sigma.lower()} has no unit" in bare["detail"]
    told, = shot.run(as_csv(renamed(table, sigma, f"{sigma} ({unit})", scale)))
    assert told["fit"]["chi_squared"] == pytest.approx(shot.result["fit"]["chi_squared"], 1e-4)


def test_a_channel_that_an_empty_sigma_switches_off_is_named(shot):
    result, = shot.run(as_csv({**shot.columns(), "LOOP03_sigma": "", "PROBE07_sigma": ""}))
    assert "2 readings are switched off, such as LOOP03" in result["equilibrium"]["assumed"]


def test_units_are_applied_beside_one_that_is_not_ours(shot):
    table = renamed(shot.columns(), "b_field_tor_vacuum_r", "b_field_tor_vacuum_r (T cm)", 100)
    table = {"Te": 2.0, **table, "time": 2000}
    units = ",".join({"Te": "keV", "time": "ms", "pulse": "1"}.get(key, "") for key in table)
    result, = shot.run(as_csv(table).replace("\n", f"\n{units}\n", 1))
    assert result["time_s"] == 2
    assert result["equilibrium"]["q95"] == pytest.approx(shot.result["equilibrium"]["q95"], 0.02)
