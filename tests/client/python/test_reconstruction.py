"""reconstruct, against marginctl."""
import json
import pickle

import pandas
import pytest

import margind

QUICK = {"n": 1, "threads": 1}


def test_files_and_maps_give_the_fits_of_marginctl(simulated, marginctl, tmp_path):
    machine, slices = simulated
    (tmp_path / "machine.json").write_text(json.dumps(machine))
    (tmp_path / "shot.jsonl").write_text("\n".join(map(json.dumps, slices)))
    printed = marginctl("reconstruct", "--json", "--n", 1, "--threads", 1, "--machine",
                        tmp_path / "machine.json", tmp_path / "shot.jsonl").stdout.splitlines()
    assert json.loads(printed[-1])["modes"][0]["order"] == 3  # so it rests on the shot's history
    sent = pickle.loads(pickle.dumps(margind.Machine(machine)))
    for sources in ((tmp_path / "machine.json", tmp_path / "shot.jsonl"), (machine, slices),
                    (sent, pandas.DataFrame(slices))):
        for verdict, line in zip(margind.reconstruct(*sources, **QUICK), printed, strict=True):
            expected = json.loads(line)
            assert (verdict.verdict, verdict.time_s) == (expected["verdict"], expected["time_s"])
            assert verdict.margin == pytest.approx(expected["margin"], abs=1e-6)
            assert verdict.fit.chi_squared == pytest.approx(expected["fit"]["chi_squared"])
            assert verdict.checks.vertical.state == expected["checks"]["vertical"]["state"]


def test_a_fit_is_a_source_and_a_bad_slice_has_none(simulated):
    machine, slices = margind.Machine(simulated[0]), simulated[1]
    with pytest.warns(UserWarning, match="flux_loop"):
        good, bad = margind.reconstruct(machine, [slices[0], slices[1] | {"flux_loop": [1]}],
                                        equilibria=True, shapes=True, **QUICK)
    assert (bad.verdict, bad.fit, bad.snapshot) == ("unknown", None, None)
    again = margind.analyze(good.snapshot, machine=machine, **QUICK)
    assert again.time_s == good.time_s and again.margin == pytest.approx(good.margin, abs=0.02)
    assert good.mode(1).shape.q == pytest.approx(margind.profiles(good.snapshot).q.values, rel=0.01)
    assert again.checks.vertical.state == good.checks.vertical.state != "inapplicable"


def test_each_kind_of_input_is_sent_to_its_own_call(simulated, stable):
    machine, slices = simulated
    with pytest.raises(margind.InputError, match="use margind.analyze"):
        margind.reconstruct(machine, stable)
    with pytest.raises(margind.InputError, match="use margind.reconstruct"):
        margind.analyze({"measurements": slices[0]})
    with pytest.raises(margind.InputError, match="the machine: magnetics"):
        margind.Machine(machine | {"magnetics": {"flux_loop": [{}]}})
