"""What analyze reads: folders, pipes, recordings, EFIT's names, and OMAS JSON."""
import csv
import io
import json
import shutil

import numpy
import pytest

import wire
from conftest import run_marginctl

STABLE, UNSTABLE = wire.DATA / "dshape_P0.80.geqdsk", wire.DATA / "dshape_P1.35.geqdsk"


def analyze(*words, **options):
    result = run_marginctl("analyze", "--json", "--n", 1, "--threads", 1, "--checks", "none",
                           *words, **options)
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module", name="margins")
def margins_of_the_files():
    return [result["margin"] for result in analyze(STABLE, UNSTABLE)]


def with_title(title):
    first, rest = STABLE.read_text().split("\n", 1)
    return f"{title:48}{first[48:]}\n{rest}"


def test_a_folder_gives_its_equilibria_in_order_and_names_the_rest(marginctl, tmp_path):
    shutil.copy(UNSTABLE, tmp_path / "case10")
    shutil.copy(STABLE, tmp_path / "case9")
    (tmp_path / "case11").write_text(STABLE.read_text()[:5000])
    (tmp_path / "README").write_text("notes\n")
    (tmp_path / "old").mkdir()
    assert [(each["file"], each["verdict"]) for each in analyze(tmp_path)] == [
        (f"{tmp_path}/case9", "stable"), (f"{tmp_path}/case10", "unstable"),
        (f"{tmp_path}/case11", "unknown")]
    assert f"passing over {tmp_path}/README" in marginctl("analyze", "--n", 1, tmp_path).stderr


def test_a_folder_with_no_equilibrium_is_not_stable(marginctl, tmp_path):
    assert marginctl("analyze", tmp_path).returncode == 2
    (tmp_path / "README").write_text("notes\n")
    assert marginctl("analyze", tmp_path).returncode == 2


def test_standard_input_and_a_cut_outline(margins):
    result, = analyze("-", input=STABLE.read_text()[:-1000])
    assert result["margin"] == pytest.approx(margins[0], abs=1e-6) and result["margin_error"] > 0


@pytest.mark.parametrize("joint", ["\n", ""])
def test_joined_files_are_not_judged_by_the_first(joint):
    result, = analyze("-", input=STABLE.read_text().rstrip() + joint + UNSTABLE.read_text())
    assert result["verdict"] == "unknown" and "another equilibrium begins" in result["detail"]


def test_a_recording_gives_each_snapshot_with_its_label(margind, margins):
    producer = margind.start("--record", "all", "--n", 1).producer()
    for step, path in enumerate((STABLE, UNSTABLE)):
        producer.ask(wire.snapshot(path.name, shot=7, time_s=step + 1))
    margind.stop()
    results = analyze(margind.state_dir / "recordings")
    assert [(each["shot"], each["time_s"]) for each in results] == [(7, 1), (7, 2)]
    assert [each["margin"] for each in results] == pytest.approx(margins, abs=1e-3)


@pytest.mark.parametrize("titles, labels", [
    (["", ""], [(145419, 2.1), (145419, 2.2005)]),
    (["#77 500ms", "#77 500ms"], [(145419, 2.1), (145419, 2.2005)]),
    (["#77 500ms", "#77 600ms"], [(77, 0.5), (77, 0.6)]),
    (["#77 500ms"], [(77, 0.5)])])
def test_the_name_gives_what_the_title_lacks_or_repeats(tmp_path, titles, labels):
    for name, title in zip(("g145419.02100", "g145419.02200_500"), titles):
        (tmp_path / name).write_text(with_title(title))
    assert [(each["shot"], each["time_s"]) for each in analyze(tmp_path)] == labels


def test_csv_has_the_deciding_margin_and_keeps_a_name_as_text(marginctl, tmp_path):
    shutil.copy(UNSTABLE, tmp_path / '=1+"2')
    words = ("analyze", "--n", "1,2", '=1+"2', STABLE)
    rows = list(csv.DictReader(io.StringIO(marginctl(*words, "--csv", cwd=tmp_path).stdout)))
    assert [row["file"] for row in rows] == ['\'=1+"2', str(STABLE)]
    for row, line in zip(rows, marginctl(*words, "--json", cwd=tmp_path).stdout.splitlines()):
        result = json.loads(line)
        assert None not in row and None not in row.values()
        for key in "margin", "margin_error":
            assert float(row[key]) == pytest.approx(result[key], rel=1e-6)
        assert float(row["margin_n2"]) == pytest.approx(result["modes"][1]["margin"], rel=1e-6)


def time_slice(path, sign=1, grid=None):
    """In COCOS 11, or with a sign of -1 in COCOS 17. `grid` has the profiles' psi_N."""
    sent = wire.snapshot(path.name)
    even = numpy.linspace(0, 1, len(sent["f_tm"]) // 8)
    grid = even if grid is None else grid
    axis, boundary = (sign * 2 * numpy.pi * sent[key] for key in ("psi_axis", "psi_boundary"))

    def profile(key):
        smooth = numpy.polynomial.Chebyshev.fit(even, numpy.frombuffer(sent[key]), 24)
        return smooth(grid).tolist()
    psi = numpy.frombuffer(sent["psi"]).reshape(sent["z_count"], sent["r_count"]).T
    return {
        "global_quantities": {"psi_axis": axis, "psi_boundary": boundary, "ip": numpy.nan},
        "profiles_1d": {"psi": (axis + grid * (boundary - axis)).tolist(), "f": profile("f_tm"),
                        "pressure": {"__ndarray_tolist__": profile("pressure_pa")}},
        "profiles_2d": [{"grid_type": {"index": 2}, "psi": [[0]]}, {
            "grid_type": {"index": 1}, "psi": (sign * 2 * numpy.pi * psi).tolist(),
            "grid": {"dim1": numpy.linspace(sent["r_min_m"], sent["r_max_m"], len(psi)).tolist(),
                     "dim2": numpy.linspace(sent["z_min_m"], sent["z_max_m"],
                                            len(psi.T)).tolist()}}]}


def as_omas(*slices):
    return json.dumps({"dataset_description": {"data_entry": {"pulse": 42}},
                       "equilibrium": {"time": list(range(1, len(slices) + 1)),
                                       "time_slice": slices}}, indent=0)


@pytest.mark.parametrize("sign, grid", [
    (1, None), (-1, None), (1, numpy.linspace(0, 1, 101) ** 2),
    (-1, numpy.linspace(1, 0.01, 70) ** 1.5)], ids=["11", "17", "rho", "inwards"])
def test_omas_json_gives_the_margins_of_the_same_equilibria(margins, sign, grid):
    text = as_omas(time_slice(STABLE, sign, grid), time_slice(UNSTABLE, sign, grid))
    results = analyze("-", input=text)
    assert [(each["shot"], each["time_s"]) for each in results] == [(42, 1), (42, 2)]
    assert [each["margin"] for each in results] == pytest.approx(margins, abs=0.003)


def test_a_bad_time_slice_is_named_and_stops_no_other():
    short, uneven, empty = time_slice(STABLE, grid=numpy.linspace(0, 0.9, 50)), \
        time_slice(STABLE), time_slice(STABLE)
    uneven["profiles_2d"][1]["grid"]["dim1"][5] += 0.005
    del empty["profiles_1d"]["pressure"]
    *refused, good = analyze("-", input=as_omas(short, uneven, empty, {}, time_slice(STABLE)))
    assert [each["detail"][:55] for each in refused] == [
        "time_slice[0]: profiles_1d.psi runs from 0 to 0.9 of th",
        "time_slice[1]: profiles_2d.grid.dim1 should have equal ",
        "time_slice[2]: profiles_1d.pressure has 0 points, and p",
        "time_slice[3]: no entry of profiles_2d has psi on a rec"]
    assert (good["verdict"], good["time_s"]) == ("stable", 5)
