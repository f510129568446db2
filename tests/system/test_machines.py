"""Machines and slices as the IMAS data dictionary has them, and their mistakes."""
import copy
import json
import math

import pytest

from test_reconstruct import Shot, reconstruct


@pytest.fixture(scope="module", name="shot")
def simulated_shot(tmp_path_factory):
    return Shot(tmp_path_factory.mktemp("shot"))


@pytest.fixture(name="machine")
def machine_to_change(shot):
    return copy.deepcopy(shot.machine)


def fit(shot, machine=None, **changes):
    """The result for the simulated slice. A change to None removes its key."""
    (shot.folder / "changed.json").write_text(json.dumps(machine or shot.machine))
    data = {key: value for key, value in {**shot.slice, **changes}.items() if value is not None}
    (shot.folder / "changed.jsonl").write_text(json.dumps(data))
    result, = reconstruct(shot.folder / "changed.json", shot.folder / "changed.jsonl")
    return result


def assert_same_plasma(result, shot, share=1e-6):
    assert result["verdict"] == shot.result["verdict"], result["detail"]
    for key in "q95", "li", "beta_p":
        assert result["equilibrium"][key] == pytest.approx(shot.result["equilibrium"][key], share)


def negated(values):
    return [-value for value in values]


def test_both_versions_of_the_dictionary_give_the_same_plasma(shot):
    assert_same_plasma(fit(shot, data_dictionary="3.41.0",
                           flux_loop=negated(shot.slice["flux_loop"])), shot)
    assert_same_plasma(fit(shot, data_dictionary=4, b_field_tor_vacuum_r=None,
                           b_field_phi_vacuum_r=shot.slice["b_field_tor_vacuum_r"]), shot)
    assert "should be 3 or 4" in fit(shot, data_dictionary=5)["detail"]


@pytest.mark.parametrize("key, words", [("flux_loop", "flux loops"),
                                        ("b_field_pol_probe", "probes")])
def test_a_reversed_sign_is_named(shot, key, words):
    result = fit(shot, **{key: negated(shot.slice[key])})
    assert result["reason"] == "bad_input"
    assert f"the {words} fit only with their sign reversed" in result["detail"]


def test_a_wrong_toroidal_field_is_bad_input(shot, machine):
    true = shot.slice["b_field_tor_vacuum_r"]
    result = fit(shot, b_field_tor_vacuum_r=100 * true)
    assert result["reason"] == "bad_input" and "not T cm" in result["detail"]
    machine["tf"] = {"r_bt_min": 0.9 * true, "r_bt_max": 1.1 * true}
    assert_same_plasma(fit(shot, machine), shot)
    for factor, bound in (1.5, "r_bt_max"), (0.5, "r_bt_min"):
        result = fit(shot, machine, b_field_tor_vacuum_r=factor * true)
        assert result["reason"] == "bad_input" and bound in result["detail"]


def test_a_time_that_cannot_be_read_is_null(shot):
    result = fit(shot, time="noon")
    assert (result["reason"], result["time_s"]) == ("bad_input", None)


def test_what_exports_leave_in_a_machine_is_ignored(shot, machine):
    machine["tf"] = {"r0": math.nan}
    for probe in machine["magnetics"]["b_field_pol_probe"]:
        probe.update(identifier=probe.pop("name"), area=math.nan, toroidal_angle=-9e40)
    machine["wall"]["description_2d"].insert(0, {"vessel": {}})
    assert_same_plasma(fit(shot, machine), shot)


def test_a_negative_length_lies_across_the_probe(shot, machine):
    def misfit(**keys):
        for probe in machine["magnetics"]["b_field_pol_probe"]:
            probe.update(keys)
        return fit(shot, machine)["fit"]["chi_squared"]
    along = misfit(length=0.1)
    assert misfit(length=-0.1) == misfit(length=0.1, length_is_across_axis=True) != along


def test_sensors_that_cannot_be_modelled_are_named_and_not_used(shot, machine):
    loops, probes = machine["magnetics"]["flux_loop"], machine["magnetics"]["b_field_pol_probe"]
    loops[0]["type"] = {"index": 2}
    loops[1]["position"].append({"r": 2, "z": 0.3})
    probes[0].update(poloidal_angle=0, toroidal_angle=math.pi / 2)
    probes[9].update(poloidal_angle=math.pi - probes[9]["poloidal_angle"], toroidal_angle=math.pi)
    result = fit(shot, machine)
    assert_same_plasma(result, shot, 0.03)
    assert ("3 sensors cannot be modelled and are not used, such as LOOP01 (a saddle loop)"
            in result["equilibrium"]["assumed"])
    assert {each["name"]: each["fault"] for each in result["fit"]["channels"] if each["fault"]} == {
        "LOOP01": "a saddle loop", "LOOP02": "not a full circle",
        "PROBE01": "it sees the toroidal field"}


def test_a_differential_loop_reads_the_second_less_the_first(shot, machine):
    machine["magnetics"]["flux_loop"].append(
        {"name": "DIFF", "type": {"index": 6}, "indices_differential": [1, 19]})
    flux = [value + 0.01 for value in shot.slice["flux_loop"]]
    result = fit(shot, machine, flux_loop=flux + [flux[18] - flux[0]],
                 flux_loop_sigma=shot.slice["flux_loop_sigma"] + [0.01])
    fitted = {each["name"]: each for each in result["fit"]["channels"]}
    assert fitted["DIFF"]["state"] == "used"
    assert fitted["DIFF"]["fitted"] == pytest.approx(
        fitted["LOOP19"]["fitted"] - fitted["LOOP01"]["fitted"], abs=1e-4)


def test_more_than_512_probes(shot, machine):
    machine["magnetics"]["b_field_pol_probe"] *= 13
    result = fit(shot, machine, b_field_pol_probe=13 * shot.slice["b_field_pol_probe"],
                 b_field_pol_probe_sigma=13 * [13 ** 0.5 * sigma for sigma
                                               in shot.slice["b_field_pol_probe_sigma"]])
    assert result["fit"]["channels_used"] > 780
    assert_same_plasma(result, shot, 0.02)


def test_a_limiter_in_units_is_the_same_limiter(shot, machine):
    limiter = machine["wall"]["description_2d"][0]["limiter"]
    r, z = (limiter["unit"][0]["outline"][key] for key in "rz")
    r, z, half = r + r[:1], z + z[:1], len(r) // 2
    behind = {"closed": 1, "outline": {"r": [max(r) + 0.1] * 2 + [max(r) + 0.2], "z": [0, 1, 0]}}
    limiter["unit"] = [{"outline": {"r": r[:half - 1:-1], "z": z[:half - 1:-1]}}, behind,
                       {"outline": {"r": r[:half + 1], "z": z[:half + 1]}}]
    assert_same_plasma(fit(shot, machine), shot, 1e-3)


def test_without_a_limiter_only_a_diverted_plasma_is_judged(shot, machine):
    del machine["wall"]
    diverted = fit(shot, machine)
    assert_same_plasma(diverted, shot, 0.01)
    assert any("the machine file has none" in line for line in diverted["equilibrium"]["assumed"])
    # Its X-point has just come inside the sensors, but not yet inside the tiles.
    ramp = (shot.folder / "measurements.jsonl").read_text().splitlines()[1]
    limited = fit(shot, machine, **json.loads(ramp))
    assert limited["reason"] == "bad_input" and "rest on a limiter" in limited["detail"]


@pytest.mark.parametrize("name", ["diii-d", "nstx-u", "known-truth/hmode"])
def test_reversed_loops_are_not_taken_for_reversed_probes(shared, tmp_path, name):
    folder = shared / "magnetics" / name
    data = json.loads((folder / "measurements.jsonl").read_text().splitlines()[0])
    (tmp_path / "slice").write_text(json.dumps({**data, "data_dictionary": 3}))
    result, = reconstruct(folder / "machine.json", tmp_path / "slice")
    assert result["detail"].startswith("the flux loops fit only with their sign reversed")


def test_a_recording_of_measurements_is_reconstructed(shot, margind):
    (shot.folder / "sent.jsonl").write_text(json.dumps(shot.slice))
    margind.start("--machine", shot.machine_path, "--n", 1, "--record", "all")
    margind.ctl("submit", "--shot", 9, shot.folder / "sent.jsonl")
    margind.stop()
    recording, = (margind.state_dir / "recordings").iterdir()
    result, = reconstruct(shot.machine_path, recording)
    assert (result["shot"], result["time_s"]) == (9, 2)
    assert_same_plasma(result, shot)
