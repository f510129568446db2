"""marginctl limit, as a user runs it."""
import json

import pytest

from conftest import ROOT

DATA = ROOT / "tests" / "data"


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
