"""marginctl reconstruct and simulate: real machines, and files as people save them."""
import copy
import json
import math
import re

import numpy
import pytest

from conftest import run_marginctl

GROUPS = {"pf_active_current": ("pf_active", "coil"), "pf_passive_current": ("pf_passive", "loop"),
          "flux_loop": ("magnetics", "flux_loop"),
          "b_field_pol_probe": ("magnetics", "b_field_pol_probe")}


def reconstruct(machine, measurements, *options):
    result = run_marginctl("reconstruct", "--machine", machine, measurements, "--json", "--n", 1,
                           "--threads", 1, *options)
    return [json.loads(line) for line in result.stdout.splitlines()]


class Shot:
    """The simulated machine, one of its slices, and that slice's result."""

    def __init__(self, folder):
        assert run_marginctl("simulate", "--out-dir", folder, "--rate", 1).returncode == 0
        self.folder, self.machine_path = folder, folder / "machine.json"
        self.machine = json.loads(self.machine_path.read_text())
        self.slice = json.loads((folder / "measurements.jsonl").read_text().splitlines()[2])
        self.result, = self.run(json.dumps(self.slice))

    def run(self, text, *options):
        (self.folder / "input").write_bytes(text.encode())
        return reconstruct(self.machine_path, self.folder / "input", *options)

    def columns(self):
        table = {key: value for key, value in self.slice.items() if not isinstance(value, list)}
        for key, (section, entries) in GROUPS.items():
            for i, entry in enumerate(self.machine[section][entries]):
                table[entry["name"]] = self.slice[key][i]
                table[entry["name"] + "_sigma"] = self.slice[key + "_sigma"][i]
        for point in self.slice["mse"]:
            table[f"mse@{point['r']}:0"] = point["pitch"]
            table[f"mse@{point['r']}:0_sigma"] = point["pitch_sigma"]
        return table


@pytest.fixture(scope="module", name="shot")
def simulated_shot(tmp_path_factory):
    return Shot(tmp_path_factory.mktemp("shot"))


def as_csv(table, delimiter=",", cell=str):
    return delimiter.join(table) + "\n" + delimiter.join(map(cell, table.values())) + "\n"


def read_geqdsk(path):
    """By fixed columns, as Fortran does. Returns the scalars, q and the boundary."""
    title, *lines = path.read_text().splitlines()
    width, height = int(title[52:56]), int(title[56:60])
    end = next(i for i, line in enumerate(lines) if re.fullmatch(r"\s*\d+\s+\d+\s*", line))

    def numbers(part):
        return [float(line[i:i + 16]) for line in part for i in range(0, len(line.rstrip()), 16)]
    body = numbers(lines[:end])
    assert len(body) == 20 + 5 * width + width * height
    boundary = numbers(lines[end + 1:])[:2 * int(lines[end].split()[0])]
    return body[:20], body[-width:], numpy.reshape(boundary, (-1, 2))


def mean_distance(points, outline):
    start, step = outline[:-1], numpy.diff(outline, axis=0)
    offset = points[:, None] - start
    along = numpy.clip((offset * step).sum(2) / ((step ** 2).sum(1) + 1e-30), 0, 1)
    return numpy.linalg.norm(offset - along[..., None] * step, axis=2).min(1).mean()


@pytest.mark.parametrize("name, slices, axis_m, boundary_m, q95_share",
                         [("diii-d", 8, 0.010, 0.010, 0.02), ("nstx-u", 4, 0.025, 0.015, 0.05)])
def test_agrees_with_efit(shared, tmp_path, name, slices, axis_m, boundary_m, q95_share):
    folder = shared / "magnetics" / name
    results = reconstruct(folder / "machine.json", folder / "measurements.jsonl",
                          "--out-dir", tmp_path / "new" / "folder")
    references = [json.loads(line)
                  for line in (folder / "reference.jsonl").read_text().splitlines()]
    references = [each for each in references if each["kind"] == "magnetics_only"]
    assert len(results) == len(references) == slices
    for result, efit in zip(results, references):
        found, axis = result["equilibrium"], efit["magnetic_axis"]
        assert math.hypot(found["axis_r_m"] - axis["r"], found["axis_z_m"] - axis["z"]) < axis_m
        assert found["q95"] == pytest.approx(efit["q_95"], rel=q95_share)
        ours = read_geqdsk(tmp_path / result["geqdsk"])[2]
        assert mean_distance(read_geqdsk(folder / efit["geqdsk"])[2], ours) < boundary_m
        assert not [line for line in found["assumed"] if line.startswith("left out")]
        assert result["verdict"] == "stable"
        if name == "diii-d":
            assert found["li"] == pytest.approx(efit["li"], abs=0.05)
            assert found["beta_p"] == pytest.approx(efit["beta_pol"], abs=0.05)


def test_written_equilibria_read_back(shot, marginctl, tmp_path):
    first, again = shot.run(2 * (json.dumps(shot.slice) + "\n"), "--out-dir", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"g000001.02000", "g000001.02000-2"}
    assert again["verdict"] == first["verdict"] == "stable"
    read = json.loads(marginctl("analyze", "--json", "--n", 1, first["geqdsk"]).stdout)
    assert (read["shot"], read["time_s"], read["equilibrium"]["assumed"]) == (1, 2, [])
    assert read["modes"][0]["margin"] == pytest.approx(first["modes"][0]["margin"], abs=1e-3)
    scalars, q, _ = read_geqdsk(tmp_path / first["geqdsk"])
    assert scalars[10] == pytest.approx(first["equilibrium"]["ip_a"], rel=0.005)
    assert numpy.interp(0.95, numpy.linspace(0, 1, len(q)), q) == pytest.approx(
        first["equilibrium"]["q95"], rel=0.005)
    assert q[0] == pytest.approx(first["equilibrium"]["q0"], rel=0.01)


def test_every_channel_has_its_chi_squared(shot):
    fit = shot.result["fit"]
    assert len(fit["channels"]) == fit["channels_used"] == 136
    for channel in fit["channels"]:
        misfit = (channel["measured"] - channel["fitted"]) / channel["sigma"]
        assert channel["chi_squared"] == pytest.approx(misfit ** 2, rel=1e-6, abs=1e-9)
    assert sum(each["chi_squared"] for each in fit["channels"]) == pytest.approx(
        fit["chi_squared"], rel=1e-3)


def with_units(table):
    scales = {"time": ("Time (ms)", 1e3), "ip": ("Ip [kA]", 1e-3), "PROBE01": ("probe01 (mT)", 1e3)}
    renamed = ((*scales.get(key, (key, 1)), value) for key, value in table.items())
    return as_csv({key: scale * value for key, scale, value in renamed})


def with_a_row_of_units(table):
    units = ",".join("kA" if key == "ip" else "" for key in table)
    return as_csv({**table, "ip": table["ip"] / 1e3}).replace("\n", f"\n{units}\n", 1)


SPREADSHEETS = {
    "plain": as_csv,
    "german": lambda table: as_csv(table, ";", lambda value: str(value).replace(".", ",")),
    "windows": lambda table: "\ufeff" + as_csv(table, "\t").replace("\n", "\r\n") + "\t\t\r\n",
    "thousands": lambda table: as_csv(table, ",", lambda value: f'"{value:,}"'),
    "titled": lambda table: "Shot 1" + "," * len(table) + "\n\n" + as_csv(
        {"note": '"two\nlines, here"', **dict(reversed(table.items()))}),
    "words": lambda table: as_csv(table).replace("b_field_tor_vacuum_r", "B Field Tor Vacuum R"),
    "units": with_units,
    "row of units": with_a_row_of_units,
}


@pytest.mark.parametrize("form", SPREADSHEETS)
def test_spreadsheets_give_the_same_fit(shot, form):
    result, = shot.run(SPREADSHEETS[form](shot.columns()))
    assert result["time_s"] == 2, result["detail"]
    assert result["fit"]["chi_squared"] == pytest.approx(shot.result["fit"]["chi_squared"], 1e-4)


def test_failed_and_missing_readings_are_named(shot):
    table = {**shot.columns(), "LOOP03": "", "PROBE07": "#N/A", "pressure@0.5": 1e4,
             "pressure@0.5_sigma": 1e5}
    del table["PF02"]
    from_csv, = shot.run(as_csv(table))
    assert from_csv["equilibrium"]["assumed"][:2] == [
        "left out: PF02 (not a number), LOOP03 (not a number), PROBE07 (not a number)",
        "reconstructed from magnetics, MSE, pressure points"]
    from_json, = shot.run(json.dumps({**shot.slice, "ip": math.nan}))
    assert from_json["equilibrium"]["assumed"][0] == "left out: ip (not a number)"
    assert from_csv["verdict"] == from_json["verdict"] == "stable"


def test_a_bad_line_is_named_and_the_rest_are_read(shot):
    def line(**changes):
        return json.dumps({**shot.slice, **changes})
    lines = [line()[:-9], line(flux_loop=[1, 2]), line(ip="lots"), "", line(ip_sigma=-1),
             line(pressure_points=[{"psi_n": 0.5}]), line()]
    *refused, good = shot.run("\n".join(lines))
    assert [each["detail"][:60] for each in refused[1:]] == [
        "line 2: flux_loop: has 2 entries and the machine has 36",
        'line 3: ip: should be a number, not the text "lots"',
        "line 5: ip_sigma: is -1 and should be at least 0",
        "line 6: pressure_points[0].pressure: is missing; it should b"]
    assert refused[0]["detail"].startswith("line 1: not a JSON object")
    assert {each["reason"] for each in refused} == {"bad_input"} and good["verdict"] == "stable"


@pytest.mark.parametrize("spoil, words", [
    (lambda text: "", "holds no measurements"),
    (lambda text: text.split("\n")[0], "a header and no measurements"),
    (lambda text: text.replace("LOOP02,", "LOOP01,"), "both named loop01"),
    (lambda text: text.replace("LOOP", "FL"), "such as LOOP01"),
    (lambda text: text[:-200], "line 2: the row has"),
    (lambda text: text.replace("\n", '\n"', 1), "never closed"),
    (lambda text: "\0".join(text), "not UTF-8"),
    (lambda text: "x" * (2 << 20), "longer than 1 MB"),
    (lambda text: "[\n{}\n]", "one whole object a line")])
def test_unreadable_measurements_say_why(shot, spoil, words):
    result, = shot.run(spoil(as_csv(shot.columns())))
    assert result["reason"] == "bad_input" and words in result["detail"]


@pytest.mark.parametrize("path, value, words", [
    ("pf_active.coil[3].element[0].turns_with_sign", "40", "should be a number"),
    ("pf_active.coil[0].element[0].geometry.geometry_type", 7, "at most 6"),
    ("pf_passive.loop[1].element[0].geometry.outline.z", [0, 1, 2], "should have 4"),
    ("pf_passive.loop[1].element[0].geometry.outline", {"r": [1, 2, 1, 2], "z": [0, 0, 1, 1]},
     "in order"),
    ("magnetics.flux_loop[5].position[0].r", 1500, "at most 50"),
    ("magnetics.b_field_pol_probe[59].poloidal_angle", 270, "radians"),
    ("magnetics.b_field_pol_probe[2].position", None, "is missing"),
    ("wall.description_2d[0].limiter.unit[0].outline.r[4]", -1, "at least"),
    ("wall.description_2d", None, "is missing")])
def test_a_mistake_in_the_machine_is_named_by_its_path(shot, marginctl, path, value, words):
    machine = owner = copy.deepcopy(shot.machine)
    *steps, last = [int(step) if step.isdigit() else step for step in re.findall(r"\w+", path)]
    for step in steps:
        owner = owner[step]
    owner[last] = value
    if value is None:
        del owner[last]
    (shot.folder / "wrong.json").write_text(json.dumps(machine))
    result = marginctl("reconstruct", "--machine", shot.folder / "wrong.json", "unread.jsonl")
    assert result.returncode == 2 and f"wrong.json: {path}: " in result.stderr
    assert words in result.stderr


def test_simulate_is_repeatable_and_replaces_nothing(shot, marginctl, tmp_path):
    assert marginctl("simulate", "--out-dir", tmp_path, "--rate", 1, "--truth").returncode == 0
    assert ((tmp_path / "measurements.jsonl").read_text()
            == (shot.folder / "measurements.jsonl").read_text())
    verdicts = marginctl("analyze", "--json", tmp_path / "truth-02000.geqdsk",
                         tmp_path / "truth-04000.geqdsk").stdout.splitlines()
    assert [json.loads(line)["verdict"] for line in verdicts] == ["stable", "unstable"]
    again = marginctl("simulate", "--out-dir", tmp_path)
    assert again.returncode == 2 and "machine.json, which exists" in again.stderr


def test_the_daemon_takes_csv_and_agrees(shot, margind):
    (shot.folder / "slice.csv").write_text(as_csv({**shot.columns(), "PROBE30": 0}))
    margind.start("--machine", shot.machine_path, "--n", 1)
    answer, = margind.ctl_json("submit", shot.folder / "slice.csv")
    offline, = reconstruct(shot.machine_path, shot.folder / "slice.csv")
    assert "left out: PROBE30 (dead)" in answer["equilibrium"]["assumed"]
    for key in ("margin", "margin_error"):
        assert answer["modes"][0][key] == pytest.approx(offline["modes"][0][key], abs=1e-3)
