"""analyze, scan, limit and the eigenfunction, against marginctl and against physics."""
import json
import math
import multiprocessing
import pickle
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest
import xarray

import margind


def leaves(value, path=""):
    """Every value but the timings, by its path."""
    if not isinstance(value, (dict, list)):
        return {} if path.endswith("_ms") else {path: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, each in members
            for name, leaf in leaves(each, f"{path}.{key}").items()}


def assert_same(record, printed):
    assert leaves(record.to_dict()) == {
        path: pytest.approx(leaf, rel=1e-6, abs=1e-9) if isinstance(leaf, float) else leaf
        for path, leaf in leaves(printed).items()}


def test_a_verdict_has_the_keys_and_figures_of_marginctl(stable, marginctl):
    printed = marginctl("analyze", "--json", "--n", "1,2", "--wall", "conformal:0.3",
                        "--threads", 1, stable)
    verdict = margind.analyze(stable, n=[1, 2], wall="conformal:0.3", threads=1)
    assert_same(verdict, json.loads(printed.stdout))
    assert verdict.verdict == "stable" and verdict.mode(2).lambda_ == verdict.modes[1]["lambda"]
    assert pickle.loads(pickle.dumps(verdict)) == verdict


def test_the_limit_is_that_of_marginctl(stable, marginctl):
    printed = json.loads(marginctl("limit", "--json", "--n", 1, "--threads", 1, stable).stdout)
    del printed["file"]
    assert_same(margind.limit(stable, n=1, threads=1), printed)


def test_no_option_outlives_its_call(unstable):
    walls = [None, "conformal:0.3", "none", "conformal:0.3", None]
    verdicts = [margind.analyze(unstable, n=1, wall=wall, checks=[]).verdict for wall in walls]
    assert verdicts == ["unstable", "stable", "unstable", "stable", "unstable"]
    assert [mode.n for mode in margind.analyze(unstable, n=np.arange(2, 4)).modes] == [2, 3]


def test_a_wall_is_an_array_or_a_file_as_it_is_now(unstable, tmp_path):
    def outline(scale):
        angle = np.linspace(0, 2 * np.pi, 60, endpoint=False)
        return np.c_[3 + scale * np.cos(angle + 0.3 * np.sin(angle)), 1.6 * scale * np.sin(angle)]

    margins = []
    for scale in (1.2, 2.5):
        np.savetxt(tmp_path / "wall", outline(scale))
        margins.append(margind.analyze(unstable, n=1, wall=tmp_path / "wall").margin)
        points = outline(scale)
        for wall in (points.T, zip(*points.T), pandas.DataFrame(points, columns=["R", "Z"])):
            verdict = margind.analyze(unstable, n=1, wall=wall)
            assert (verdict.wall, verdict.margin) == ("outline", pytest.approx(margins[-1], 1e-6))
    assert margins[0] > 0 > margins[1]
    assert margind.limit(unstable, n=1, wall=points).beta_n_limit == \
        pytest.approx(margind.limit(unstable, n=1, wall=tmp_path / "wall").beta_n_limit)


def test_a_wall_scan_needs_one_solver(unstable, monkeypatch):
    first = margind.analyze(unstable, n=1, wall="conformal:0.1").margin
    monkeypatch.delattr(margind.solvers.Options, "create_solver")
    assert first > margind.analyze(unstable, n=1, wall="conformal:0.3").margin > 0


@pytest.mark.parametrize("options, kind, words", [
    ({"n": [99]}, margind.InputError, "n: expected numbers from 1 to 30"),
    ({"n": []}, margind.InputError, "n: expected"),
    ({"n": 1.5}, margind.InputError, "n: expected"),
    ({"wall": 0.3}, margind.InputError, "conformal:0.3"),
    ({"wall": "nowhere.txt"}, margind.InputError, "nowhere.txt"),
    ({"wall": [1, 2, 3]}, margind.InputError, "rows of R and Z"),
    ({"wall": ([1, 2, 3], [1, 2])}, margind.InputError, "rows of R and Z"),
    ({"wall": np.full((5, 2), np.nan)}, margind.InputError, "wall outline: line 1"),
    ({"wall": "none\0"}, margind.InputError, "null character"),
    ({"sawtooth": True}, margind.InputError, "sawtooth: expected"),
    ({"deadline_ms": 5}, TypeError, "deadline_ms is not an option"),
])
def test_a_bad_option_is_named(stable, options, kind, words):
    with pytest.raises(kind, match=words):
        margind.analyze(stable, **options)


def test_a_scan_keeps_order_and_takes_times_from_names(stable, unstable, tmp_path):
    for index in range(20):
        shutil.copy(unstable if index % 7 == 3 else stable, tmp_path / f"g000007.{100 + index:05d}")
    (tmp_path / "notes.txt").write_text("not an equilibrium")
    shot = margind.scan(tmp_path, n=[1, 2], checks="none")
    assert dict(shot.sizes) == {"time": 20, "n": 2}
    assert shot.time.values == pytest.approx(0.1 + 1e-3 * np.arange(20))
    assert np.flatnonzero(shot.verdict == "unstable").tolist() == [3, 10, 17]
    assert shot.mode_margin.sel(n=1)[0] == pytest.approx(margind.analyze(stable, n=1).margin)
    assert (shot.time.units, shot.ip_a.units, shot.dominant_m.units) == ("s", "A", "1")
    assert set(shot.shot.values) == {7} and set(shot.checks_ballooning_state.values) == {"off"}

    shot.to_netcdf(tmp_path / "shot.nc")
    assert xarray.load_dataset(tmp_path / "shot.nc").margin.equals(shot.margin)


def test_a_time_of_zero_is_a_time(stable):
    shot = margind.scan(margind.read_equilibrium(stable) | {"time_s": 0}, n=1, checks="none")
    assert shot.coords["time"].values.tolist() == [0]


def test_a_bad_slice_is_unknown_and_loses_no_other(stable, tmp_path, capsys):
    (tmp_path / "cut").write_bytes(stable.read_bytes()[:9000])
    with pytest.warns(UserWarning, match="1 of 3 slices.*cut"):
        shot = margind.scan(iter([stable, tmp_path / "cut", stable]), n=1, progress=True)
    assert shot.verdict.values.tolist() == ["stable", "unknown", "stable"]
    assert math.isnan(shot.margin[1]) and "time" not in shot.coords
    assert "slice" in capsys.readouterr().err
    for nothing in ([tmp_path / "cut"], []):
        with pytest.raises(margind.InputError):
            margind.scan(nothing)


def test_python_runs_while_c_solves(stable):
    """With the GIL held, and no switch forced, this thread would get no turn during the solve."""
    source = margind.read_equilibrium(stable)
    solving = threading.Thread(target=margind.analyze, args=[source],
                               kwargs={"n": 1, "elements": 400, "threads": 1})
    usual, turns_inside = sys.getswitchinterval(), 0
    sys.setswitchinterval(1000)
    try:
        solving.start()
        while solving.is_alive():
            frame = sys._current_frames().get(solving.ident)
            turns_inside += frame is not None and frame.f_code.co_name == "_solve"
            solving.join(0.001)
    finally:
        sys.setswitchinterval(usual)
    assert turns_inside > 0


def verdict_of(path):
    return margind.analyze(path, n=1, threads=2, checks="none").verdict


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_children_get_their_own_solvers(stable, unstable):
    paths, expected = [stable, unstable] * 4, ["stable", "unstable"] * 4
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(verdict_of, paths)) == expected
    with multiprocessing.get_context("fork").Pool(2) as children:
        assert children.map_async(verdict_of, paths).get(60) == expected


def test_the_eigenfunction_is_a_kink_that_balloons_outwards(unstable):
    verdict = margind.analyze(unstable, n=1, shapes=True)
    shape = verdict.mode(1).shape
    assert shape.y == pytest.approx((shape.m[:, None] - shape.q) * shape.xi, abs=1e-4)
    assert np.array_equal(margind.eigenfunction(unstable, n=[1]).m, shape.m)

    midway = np.searchsorted(shape.psi_n, 0.6)
    size, r = np.abs(shape.displacement[midway]), shape.r_m[midway]
    assert size[r.argmax()] > 1.5 * size[r.argmin()]

    # The gradient's product with the spacing of the surfaces is the step in psi_N.
    across = np.gradient(shape.r_m[:, 0], shape.psi_n) * shape["grad_psi_n_per_m"][:, 0]
    assert across[8:-1] == pytest.approx(1, abs=0.01)
    assert shape.to_xarray().displacement.r_m.units == "m"


def test_the_profiles_meet_the_rational_surfaces(stable):
    table, rationals = margind.profiles(stable), margind.analyze(stable, n=1).rationals
    assert len(rationals) == 2
    for surface in rationals:
        assert np.interp(surface.psi_n, table.index, table.q) == pytest.approx(surface.m, abs=0.01)
        assert np.interp(surface.psi_n, table.index, table.mercier) == \
            pytest.approx(surface.mercier, abs=0.005)


def test_the_extras_are_needed_only_by_the_calls_that_use_them(stable):
    program = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["xarray", "matplotlib", "omas", "imas", "softioc"]))
        import margind
        print(margind.analyze(sys.argv[1]).verdict, margind.eigenfunction(sys.argv[1], n=1).n)
        margind.scan(sys.argv[1])"""
    result = subprocess.run([sys.executable, "-c", program, stable], capture_output=True, text=True)
    assert result.stdout == "stable 1\n" and "its [xarray] extra" in result.stderr
