"""analyze --mode-out, and what it shares with --report."""
import json
import shutil

import numpy
import pytest

import wire

KINK = wire.DATA / "dshape_P1.35.geqdsk"


def test_the_mode_file_holds_the_eigenfunction_in_both_forms(marginctl, tmp_path):
    for name in ("mode.json", "mode.csv"):
        assert marginctl("analyze", "--n", 1, "--mode-out", tmp_path / name, KINK).returncode == 1
    [mode] = json.loads((tmp_path / "mode.json").read_text())["modes"]
    shape = {key: numpy.array(value) for key, value in mode["shape"].items()}
    y = shape["y_real"] + 1j * shape["y_imaginary"]
    assert abs(y).max() == pytest.approx(1, abs=1e-6)
    assert shape["psi_n"][-1] == pytest.approx(mode["edge_psi_n"], abs=1e-6)
    assert shape["r_m"].shape == shape["z_m"].shape == shape["nu"].shape == (64, 128)
    for m in (2, 3):  # ideal MHD allows no normal field on a rational surface
        harmonic = y[m - shape["m"][0]]
        assert abs(numpy.interp(m, shape["q"][20:], harmonic[20:])) < 0.1 * abs(harmonic).max()
    table = numpy.genfromtxt(tmp_path / "mode.csv", delimiter=",", names=True)
    assert table["y_real"] + 1j * table["y_imaginary"] == pytest.approx(y.ravel(), abs=1e-5)
    assert list(table["m"][::64]) == list(shape["m"])


def test_a_batch_keeps_its_order_and_a_refused_file_has_no_mode(marginctl, tmp_path):
    files = [KINK, tmp_path / "absent", wire.DATA / "dshape_P0.80.geqdsk", tmp_path] * 4
    marginctl("analyze", "--n", 1, "--mode-out", tmp_path / "modes", *files)
    lines = [json.loads(line) for line in (tmp_path / "modes").read_text().splitlines()]
    assert [line["file"] for line in lines] == [str(file) for file in files]
    assert [len(line["modes"]) for line in lines] == [1, 0] * 8
    for mode in (line["modes"][0] for line in lines[::2]):
        assert mode["shape"]["q"][-1] == pytest.approx(mode["q_edge"], abs=1e-4)


@pytest.mark.parametrize("option", ["--report", "--mode-out"])
def test_no_input_is_overwritten_and_a_failed_write_is_an_error(marginctl, tmp_path, option):
    first, damaged = tmp_path / "g1", tmp_path / "g2"
    shutil.copy(KINK, first)
    damaged.write_text("half a file")
    for words in ((first, KINK), (damaged, damaged)):
        result = marginctl("analyze", option, *words)
        assert result.returncode == 2 and "will not write over" in result.stderr
    assert first.read_bytes() == KINK.read_bytes() and damaged.read_text() == "half a file"
    for path, cause in ((tmp_path / "no/folder", "No such file"), ("/dev/full", "No space left")):
        result = marginctl("analyze", "--n", 1, option, path, KINK)
        assert result.returncode == 2 and cause in result.stderr
