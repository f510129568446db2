"""The checks beside the kink, as a user of marginctl and of the daemon meets them."""
import contextlib
import itertools
import json
import math
import sqlite3
import time

import pytest

import wire

BALLOONS = "dshape_P1.10.geqdsk"


def states(verdict):
    return {name: check["state"] for name, check in verdict["checks"].items()}


def test_one_submit_with_a_ballooning_core_is_not_plainly_ok(margind):
    verdict, = margind.start().ctl_json("submit", wire.DATA / BALLOONS)
    assert (verdict["verdict"], verdict["alarm"]) == ("stable", "warning")
    assert verdict["alarm_cause"] == "ballooning"
    assert verdict["ballooning"]["unstable"] == [pytest.approx([0.306, 0.583], abs=0.005)]
    assert [mode["n"] for mode in verdict["modes"]] == [1, 2, 3] and verdict["margin"] > 0
    higher = [(mode["n"], mode["verdict"]) for mode in verdict["higher_modes"] or []]
    assert higher == [(4, "unstable")] or states(verdict)["higher_n"] == "late"
    assert verdict["vertical"] is None and "no machine" in verdict["checks"]["vertical"]["why"]

    margind.wait_for_log()
    logged, = margind.ctl_json("history")
    for key in "ballooning", "higher_modes", "tearing", "checks":
        assert logged[key] == verdict[key]


def test_a_stream_repeats_the_slow_checks_with_their_own_time(margind):
    producer = margind.start("--n", "3").producer()
    producer.ask(wire.snapshot(BALLOONS, shot=7, time_s=0))
    times = itertools.count(1)

    def from_spare_time():
        time.sleep(0.1)  # spare time even where a solve is slow, but too little to come alone
        verdict = producer.ask(wire.snapshot(BALLOONS, shot=7, time_s=next(times) / 100))
        assert verdict["checks"]["ballooning"]["time_s"] == verdict["time_s"]
        status = verdict["checks"]["higher_n"]
        return status["state"] == "done" and 0 < status["time_s"] < verdict["time_s"] and verdict

    assert wire.wait_until(from_spare_time)["higher_modes"][0]["verdict"] == "unstable"

    other_shot = producer.ask(wire.snapshot(BALLOONS, shot=8, time_s=1000))
    status = other_shot["checks"]["higher_n"]
    assert status["time_s"] == 1000 or status["why"] and not other_shot["higher_modes"]


def test_the_log_keeps_a_repeated_tearing_list_once_and_gives_it_back(margind):
    producer = margind.start("--n", "1").producer()
    sent = []

    def has_repeated():
        sent.append(producer.ask(wire.snapshot(BALLOONS, shot=7, time_s=len(sent) / 100)))
        return sum(bool(verdict["tearing"]) and verdict["checks"]["tearing"]["time_s"]
                   < verdict["time_s"] for verdict in sent) > 3

    wire.wait_until(has_repeated)
    margind.stop()
    lists = [verdict["tearing"] and [pytest.approx(surface) for surface in verdict["tearing"]]
             for verdict in sent]
    assert [row["tearing"] for row in margind.ctl_json("history", "--limit", len(sent))] == lists

    # The row that holds a list expires before one that repeats it.
    [(first,)] = margind.query("SELECT min(row_id) FROM verdicts WHERE tearing_row_id NOTNULL")
    with contextlib.closing(sqlite3.connect(margind.log_path)) as log, log:
        log.execute("UPDATE verdicts SET received_unix_ns = 1 WHERE row_id < ?", (first,))
    margind.start("--retention-days", "30").stop()
    kept = margind.ctl_json("history", "--limit", len(sent))
    assert [row["tearing"] for row in kept] == lists[first - 1:]


def test_a_check_that_hangs_does_not_cost_the_verdict(margind):
    producer = margind.start("--n", "1", "--deadline-ms", "3000", rigged=True).producer()
    (margind.folder / "checks-hang").touch()
    verdict = producer.ask(wire.snapshot("dshape_P1.35.geqdsk"))
    (margind.folder / "checks-hang").unlink()
    assert verdict["verdict"] == "unstable" and verdict["margin"] < 0
    assert verdict["ballooning"] is None and states(verdict)["ballooning"] == "late"


def test_checks_that_are_off_say_so_and_density_needs_none(margind):
    producer = margind.start("--n", "1", "--checks", "none").producer()
    verdict = producer.ask(wire.snapshot(BALLOONS, line_density_m3=5e19))
    assert set(states(verdict).values()) == {"off"}
    assert verdict["ballooning"] is None and verdict["tearing"] is None
    plasma = verdict["equilibrium"]
    limit_m3 = 1e14 * abs(plasma["ip_a"]) / (math.pi * plasma["minor_radius_m"] ** 2)
    assert verdict["greenwald_fraction"] == pytest.approx(5e19 / limit_m3)
    assert producer.ask(wire.snapshot(BALLOONS))["greenwald_fraction"] is None


def test_vertical_from_sensors_and_from_their_flux_map(marginctl, tmp_path):
    assert marginctl("simulate", "--out-dir", tmp_path).returncode == 0
    machine = tmp_path / "machine.json"
    one = json.loads((tmp_path / "measurements.jsonl").read_text().splitlines()[20])
    (tmp_path / "one.jsonl").write_text(json.dumps({**one, "line_density_m3": 4e19}))
    common = "--json", "--n", 1, "--machine", machine
    fitted = json.loads(marginctl("reconstruct", *common, "--out-dir", tmp_path / "fit",
                                  tmp_path / "one.jsonl").stdout)
    assert 100 < fitted["vertical"]["growth_rate_per_s"] < 1000
    assert 0.1 < fitted["greenwald_fraction"] < 1
    heading, row = marginctl("reconstruct", *common[1:],
                             tmp_path / "one.jsonl").stdout.splitlines()[:2]
    shown = dict(zip(heading.split(), row.split()))
    assert [float(shown[key]) for key in ("VERT_PER_S", "BALLOON", "F_GW")] == pytest.approx(
        [fitted["vertical"]["growth_rate_per_s"], fitted["ballooning"]["pressure_factor"],
         fitted["greenwald_fraction"]], rel=0.03)
    from_map = json.loads(marginctl("analyze", *common, fitted["geqdsk"]).stdout)
    assert from_map["vertical"] == pytest.approx(fitted["vertical"], rel=0.01)

    stranger = json.loads(marginctl("analyze", *common, wire.DATA / BALLOONS).stdout)
    assert stranger["verdict"] == "stable" and stranger["vertical"] is None
    assert "limiter" in stranger["checks"]["vertical"]["why"]

    machine.write_text(machine.read_text().replace('"resistance"', '"note"'))
    bare = json.loads(marginctl("analyze", *common, fitted["geqdsk"]).stdout)
    assert "VESSEL01 has no resistance" in bare["checks"]["vertical"]["why"]
