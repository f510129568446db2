"""The beta limit, from marginctl and in the daemon's verdicts."""
import json
import os
import time

import pytest

from wire import DATA, snapshot


def test_json_gives_each_limit_with_and_without_the_wall(marginctl):
    result = marginctl("limit", DATA / "dshape_P1.35.geqdsk", "--n", "1,2", "--wall",
                       "conformal:0.3", "--json")
    assert result.returncode == 0, result.stderr
    limits = json.loads(result.stdout)
    first, second = limits["modes"]
    assert first["beta_n_limit_no_wall"] == pytest.approx(3.35, rel=0.03)
    assert second["beta_n_limit_no_wall"] == pytest.approx(3.57, rel=0.03)
    assert second["beta_n_limit"] == pytest.approx(3.89, rel=0.03)
    assert limits["beta_n_limit"] == second["beta_n_limit"] < first["beta_n_limit"]
    assert limits["beta_n_limit_no_wall"] == first["beta_n_limit_no_wall"] < limits["beta_n"]


def test_a_plasma_with_no_stable_pressure_is_told_in_words(marginctl):
    result = marginctl("limit", DATA / "solovev_A3_E1_q0.900.geqdsk", "--n", "1")
    assert result.returncode == 0
    assert "not stable at any pressure" in result.stdout


def test_a_refused_file_gets_its_line_and_the_rest_go_on(marginctl, tmp_path):
    whole = DATA / "dshape_P1.10.geqdsk"
    cut = tmp_path / "cut.geqdsk"
    cut.write_bytes(whole.read_bytes()[:50000])
    result = marginctl("limit", cut, whole, "--n", "1", "--json")
    refused, answered = map(json.loads, result.stdout.splitlines())
    assert result.returncode == 2
    assert (refused["reason"], refused["beta_n_limit"]) == ("bad_input", None)
    assert "flux map" in refused["detail"]
    assert answered["beta_n_limit"] == pytest.approx(3.35, rel=0.05)


def with_limit(producer, message):
    """The first verdict on the message that has a beta limit, which comes from spare time."""
    until = time.monotonic() + 10
    while (verdict := producer.ask(message))["beta_n_limit"] is None:
        if time.monotonic() > until and os.getloadavg()[0] > os.cpu_count():
            pytest.skip("this machine has no spare time")
        assert time.monotonic() < until + 100
        time.sleep(0.1)
    return verdict


def test_the_daemon_warns_from_nine_tenths_of_the_limit(margind):
    producer = margind.start("--n", "1,3", "--checks", "none").producer()
    near = with_limit(producer, snapshot("dshape_P1.10.geqdsk", shot=4))
    assert near["beta_n_limit"] == pytest.approx(3.2, abs=near["beta_n_limit_error"])
    assert near["beta_n_limit_error"] < 0.15 and near["beta_n_limit_age_ms"] > 0
    assert (near["alarm"], near["alarm_cause"]) == ("warning", "beta_limit")
    far = with_limit(producer, snapshot("dshape_P0.80.geqdsk", shot=5))
    assert far["beta_n_limit"] == pytest.approx(3.2, abs=far["beta_n_limit_error"])
    assert far["beta_n_limit_error"] > 2 * near["beta_n_limit_error"] and far["alarm"] == "ok"


def test_a_limit_is_not_lent_to_another_shot_or_plasma(margind):
    producer = margind.start("--n", "1").producer()
    for other in snapshot(shot=5), snapshot("solovev_A3_E2_q1.200.geqdsk"):
        with_limit(producer, snapshot())
        assert producer.ask(other)["beta_n_limit"] is None
