"""OMAS and IMAS-Python, in dictionaries 3 and 4, each against the real package."""
import json
import math
from pathlib import Path
from xml.etree import ElementTree

import imas
import numpy as np
import omas
import pytest
from uncertainties import unumpy

import margind

QUICK = {"n": 1, "checks": "none", "threads": 1}
VERSION_3, VERSION_4 = "3.41.0", "4.0.0"
SAMPLES = Path(omas.__file__).parent / "samples"


def fill(node, content):
    """Nested maps and lists into an ODS or an IDS."""
    for key, value in content.items():
        if isinstance(value, dict):
            fill(node[key], value)
        elif isinstance(value, list) and isinstance(value[0], dict):
            if not isinstance(node, omas.ODS):
                node[key].resize(len(value))
            for index, element in enumerate(value):
                fill(node[key][index], element)
        else:
            node[key] = np.array(value) if isinstance(value, list) else value
    return node


def as_ids(content, version):
    """Written in version 3, and taken to 4 by IMAS-Python's own rules for names and signs."""
    made = [fill(imas.IDSFactory(VERSION_3).new(name), part | {"ids_properties": {
        "homogeneous_time": 1 if "time" in part else 2}}) for name, part in content.items()]
    return made if version == VERSION_3 else [imas.convert_ids(ids, version) for ids in made]


def equilibrium_of(*paths):
    """With the profiles on equal steps of the square root of psi."""
    slices = []
    for path in paths:
        keys = margind.read_equilibrium(path)
        even = np.linspace(0, 1, len(keys["f_tm"]))
        uneven = np.linspace(0, 1, 201)**2
        span = keys["psi_boundary"] - keys["psi_axis"]
        slices.append({
            "profiles_1d": {"psi": 2 * np.pi * (keys["psi_axis"] + span * uneven),
                            "f": np.interp(uneven, even, keys["f_tm"]),
                            "pressure": np.interp(uneven, even, keys["pressure_pa"])},
            "profiles_2d": [{"grid_type": {"index": 1}, "psi": 2 * np.pi * keys["psi"].T, "grid": {
                "dim1": np.linspace(keys["r_min_m"], keys["r_max_m"], keys["r_count"]),
                "dim2": np.linspace(keys["z_min_m"], keys["z_max_m"], keys["z_count"])}}]})
    return {"equilibrium": {"time": 1.0 + np.arange(len(paths)), "time_slice": slices}}


def test_a_measured_ods_gives_the_verdict_of_its_file_and_is_not_changed():
    path = SAMPLES / "D3D_standard_Lmode.json"
    ods = omas.load_omas_json(str(path), consistency_check=False)
    before, expected = ods.paths(), margind.analyze(path, **QUICK)
    stated_q95 = abs(ods["equilibrium.time_slice.0.global_quantities.q_95"])
    for source in (ods, ods["equilibrium"], ods["equilibrium.time_slice.0"]):
        verdict = margind.analyze(source, **QUICK)
        assert verdict.margin == pytest.approx(expected.margin)
        assert verdict.equilibrium.q95 == pytest.approx(stated_q95, rel=0.02)
    assert ods.paths() == before


@pytest.mark.parametrize("container", ["omas", "plain", VERSION_3, VERSION_4])
def test_a_scan_over_time_slices(container, stable, unstable):
    content = equilibrium_of(stable, unstable)
    source = (fill(omas.ODS(), content) if container == "omas" else
              content if container == "plain" else as_ids(content, container)[0])
    shot = margind.scan(source, **QUICK)
    assert shot.time.values.tolist() == [1, 2]
    expected = margind.scan([stable, unstable], **QUICK)
    assert shot.margin.values == pytest.approx(expected.margin.values, abs=0.01)
    with pytest.raises(margind.InputError, match="several time slices"):
        margind.analyze(source)
    if container[0].isdigit():
        assert margind.analyze(source.time_slice[1], **QUICK).verdict == "unstable"


def test_stores_that_are_opened_and_not_loaded(unstable, tmp_path):
    content = equilibrium_of(unstable)
    fill(omas.ODS(), content).save(str(tmp_path / "omas.nc"))
    ods = omas.ODS()
    with ods.open(str(tmp_path / "omas.nc")):
        assert margind.analyze(ods, **QUICK).verdict == "unstable"
    with imas.DBEntry(tmp_path / "imas.nc", "w", dd_version=VERSION_4) as entry:
        entry.put(as_ids(content, VERSION_4)[0])
        for source in (entry, entry.get("equilibrium", lazy=True)):
            assert margind.analyze(source, **QUICK).verdict == "unstable"


def test_the_limiter_may_follow_a_description_of_the_vessel(stable):
    outline = {"r": [1.5, 4.5, 4.5, 1.5], "z": [-2, -2, 2, 2]}
    wall = {"description_2d": [{"vessel": {}}, {"limiter": {"unit": [{"outline": outline}]}}]}
    keys = margind.read_equilibrium(equilibrium_of(stable) | {"wall": wall})
    assert keys["limiter_r_m"].tolist() == outline["r"]


def test_a_missing_profile_is_named(stable):
    content = equilibrium_of(stable)
    del content["equilibrium"]["time_slice"][0]["profiles_1d"]["pressure"]
    for source in (fill(omas.ODS(), content), as_ids(content, VERSION_4)[0]):
        with pytest.raises(margind.InputError, match="profiles_1d.pressure"):
            margind.analyze(source)
    with pytest.raises(margind.InputError, match="no equilibrium.time_slice"):
        margind.analyze(omas.ODS())


def pulse_of(machine, slices):
    """In version 3, whose flux loops have the sign opposite to ours."""
    def signal(key, index=None, sign=1, name="data"):
        values, sigmas = (np.array([each[k] for each in slices]).T for k in (key, f"{key}_sigma"))
        if index is not None:
            values, sigmas = values[index].copy(), sigmas[index].copy()
        return {name: sign * values, f"{name}_error_upper": sigmas}

    content = json.loads(json.dumps({key: machine[key] for key in machine if key != "name"}))
    for index, coil in enumerate(content["pf_active"]["coil"]):
        coil["current"] = signal("pf_active_current", index)
    for index, loop in enumerate(content["pf_passive"]["loop"]):
        loop.update(signal("pf_passive_current", index, name="current"))
    for index, loop in enumerate(content["magnetics"]["flux_loop"]):
        loop["flux"] = signal("flux_loop", index, sign=-1)
    for index, probe in enumerate(content["magnetics"]["b_field_pol_probe"]):
        probe["field"] = signal("b_field_pol_probe", index)
    content["magnetics"]["ip"] = [signal("ip")]
    content["tf"] = {"b_field_tor_vacuum_r": signal("b_field_tor_vacuum_r")}
    for name in ("pf_active", "pf_passive", "magnetics", "tf"):
        content[name]["time"] = [each["time"] for each in slices]
    return content


def magnetics_only(slices):
    return [{key: value for key, value in each.items() if key not in ("mse", "pressure_points")}
            for each in slices]


@pytest.mark.parametrize("container", ["omas", VERSION_3, VERSION_4, "netcdf"])
def test_a_pulse_is_fitted_as_its_files_are(container, simulated, tmp_path):
    machine, slices = simulated
    content = pulse_of(machine, slices)
    if container == "omas":
        pulse = fill(omas.ODS(), content)
    elif container == "netcdf":
        with imas.DBEntry(tmp_path / "pulse.nc", "w", dd_version=VERSION_3) as entry:
            for ids in as_ids(content, VERSION_3):
                entry.put(ids)
        pulse = imas.DBEntry(tmp_path / "pulse.nc", "r")
    else:
        pulse = as_ids(content, container)
    expected = margind.reconstruct(machine, magnetics_only(slices), **QUICK)
    for got, wanted in zip(margind.reconstruct(pulse, pulse, **QUICK), expected, strict=True):
        assert got.time_s == wanted.time_s and got.equilibrium.assumed == wanted.equilibrium.assumed
        assert got.fit.chi_squared == pytest.approx(wanted.fit.chi_squared, rel=1e-4)
        assert got.margin == pytest.approx(wanted.margin, abs=1e-4)


def test_traces_are_interpolated_and_doubtful_ones_are_off(simulated):
    machine, slices = simulated
    pulse = fill(omas.ODS(), pulse_of(machine, slices))
    probes = pulse["magnetics.b_field_pol_probe"]
    probes["0.field.validity"] = -2
    probes["1.field.validity_timed"] = np.array([0, -1, 0])
    probes["2.field.data_error_upper"] = np.zeros(3)
    del probes["3.field.data"], probes["4.field.data_error_upper"]
    probes["4.field.data"] = unumpy.uarray([1, 3, 5], [0.5] * 3)
    between, after = margind.imas_slices(pulse, [(slices[0]["time"] + slices[1]["time"]) / 2, 99])
    assert between["b_field_pol_probe_sigma"][:5] == [None, None, "default", None, 0.5]
    assert between["b_field_pol_probe"][4] == pytest.approx(2)
    assert after["ip"] is None and set(after["flux_loop_sigma"]) == {None}

    probes["5.field.data"] = np.zeros(2)
    with pytest.raises(margind.InputError, match=r"b_field_pol_probe\[5\]: its 2 samples"):
        margind.imas_slices(pulse)


@pytest.mark.parametrize("version", [VERSION_3, VERSION_4])
def test_an_mse_angle_becomes_the_pitch_of_the_field_that_made_it(version, simulated):
    b_r, b_z, b_phi, (a1, a2, a3, a4) = 0.03, -0.3, 1.6, (-0.7, 0.8, 0.6, -0.04)
    angle = math.atan(a1 * b_z / (a2 * b_phi + a3 * b_r + a4 * b_z))
    content = pulse_of(*simulated)
    content["mse"] = {"time": content["tf"]["time"], "channel": [{
        "polarisation_angle": {"data": [angle] * 3, "data_error_upper": [0.002] * 3},
        "active_spatial_resolution": [{
            "centre": {"r": 1.9, "z": 0.01},
            "geometric_coefficients": [a1, 0, 0, 0, a4, a3, a2, 0, 0]}]}]}
    point, = margind.imas_slices(as_ids(content, version))[0]["mse"]
    assert (point["r"], point["z"]) == (1.9, 0.01)
    assert point["pitch"] == pytest.approx(b_z / (b_phi + point["b_r_share"] * b_r))
    assert point["pitch_sigma"] == pytest.approx(0.002 * a2 / abs(a1), rel=0.05)


def test_a_machine_of_omas_loads_as_an_ods():
    path = next(SAMPLES.parent.glob("machine_mappings/support_files/d3d/181292/mhdin_ods.json"))
    ods = omas.load_omas_json(str(path), consistency_check=False)
    ods["wall"] = omas.ODS()
    machine = margind.Machine(ods)
    with pytest.raises(margind.InputError, match="pf_active_current.*24"):
        margind.reconstruct(machine, {"ip": 1e6, "b_field_tor_vacuum_r": 3,
                                      "pf_active_current": [1]})


@pytest.mark.parametrize("container", ["omas", VERSION_3, VERSION_4])
def test_mhd_linear_survives_being_stored(container, stable, unstable, tmp_path):
    verdicts = margind.analyze_all(equilibrium_of(stable, unstable), shapes=True, **QUICK)
    if container == "omas":
        margind.write_mhd_linear(omas.ODS(), verdicts).save(str(tmp_path / "out.json"))
        whole = omas.ODS().load(str(tmp_path / "out.json"))
        ids = whole["mhd_linear"]
        stored = json.loads((tmp_path / "out.json").read_text())
        parameters = stored["mhd_linear"]["code"]["parameters"]
    else:
        written = margind.write_mhd_linear(imas.IDSFactory(container).mhd_linear(), verdicts)
        written.validate()
        with imas.DBEntry(tmp_path / "out.nc", "w", dd_version=container) as entry:
            entry.put(written)
            whole = ids = entry.get("mhd_linear")
        parameters = ids.code.parameters.value
    mode = ids["time_slice"][1]["toroidal_mode"][0]
    assert list(ids["time"]) == [1, 2] and mode["n_phi" if container == VERSION_4 else "n_tor"] == 1
    assert mode["perturbation_type"]["name"] == "eKINK"
    assert np.allclose(mode["plasma"]["displacement_perpendicular"]["real"],
                       verdicts[1].mode(1).shape.displacement.real)
    margins = ElementTree.fromstring(parameters).findall("time_slice/margin")
    assert [float(each.text) for each in margins] == [each.margin for each in verdicts]
    with pytest.raises(margind.InputError, match="already holds"):
        margind.write_mhd_linear(whole, verdicts)
