"""Walls, as `marginctl analyze` sees them."""
import json
import math
import os
import subprocess
from pathlib import Path

import pytest

MARGINCTL = Path(os.environ.get("MARGIND_BUILD", "build"), "bin", "marginctl")
BETWEEN_THE_LIMITS = "tests/data/dshape_P1.35.geqdsk"


def analyze(wall, n="1"):
    command = [MARGINCTL, "analyze", BETWEEN_THE_LIMITS, "--n", n, "--wall", wall, "--json"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def boundary():
    """The file's own plasma boundary, which follows its profiles and flux map."""
    title, body = Path(BETWEEN_THE_LIMITS).read_text().split("\n", 1)
    columns, rows = map(int, title.split()[-2:])
    words = body.replace("E-", "e_").replace("-", " -").replace("e_", "e-").split()
    start = 20 + 5 * columns + columns * rows
    values = [float(word) for word in words[start + 2:][:2 * int(words[start])]]
    return list(zip(values[::2], values[1::2]))


def scaled_boundary(scale):
    points = boundary()
    centre = (max(r for r, _ in points) + min(r for r, _ in points)) / 2
    return [(centre + scale * (r - centre), scale * z) for r, z in points]


def save(path, points):
    path.write_text("".join(f"{r:.6f} {z:.6f}\n" for r, z in points))
    return path


def first_mode(result):
    return json.loads(result.stdout)["modes"][0]


def test_a_close_outline_stabilises_and_a_far_one_does_not(tmp_path):
    close = analyze(save(tmp_path / "close.txt", scaled_boundary(1.2)))
    far = analyze(save(tmp_path / "far.txt", [(0, -40), (40, -40), (40, 40), (0, 40)]))
    assert (close.returncode, far.returncode) == (0, 1)
    no_wall = first_mode(analyze("none"))["margin"]
    assert first_mode(close)["margin"] > 0.3
    assert first_mode(close)["margin_no_wall"] == pytest.approx(no_wall, abs=0.005)
    assert first_mode(far)["margin"] == pytest.approx(no_wall, abs=0.005)


def test_a_spreadsheets_file_gives_the_same_margin(tmp_path):
    points = scaled_boundary(1.2)
    rows = "".join(f"{1e3 * z:.3f};{1e3 * r:.3f}\r\n" for r, z in reversed(points))
    sheet = tmp_path / "wall.csv"
    sheet.write_bytes(("Z (mm);R (mm)\r\n" + rows.replace(".", ",")).encode("utf-8-sig"))
    plain = first_mode(analyze(save(tmp_path / "wall.txt", points)))["margin"]
    assert math.isclose(first_mode(analyze(sheet))["margin"], plain, abs_tol=2e-4)


def test_a_wall_through_the_plasma_is_refused_with_the_place(tmp_path):
    result = analyze(save(tmp_path / "cut.txt", [(0.1, -9), (9, -9), (9, 0.25), (0.1, 0.25)]))
    verdict = json.loads(result.stdout)
    assert (result.returncode, verdict["reason"]) == (2, "bad_input")
    assert "cuts the plasma at R = " in verdict["detail"] and "Z = 0.250 m" in verdict["detail"]


def test_a_bad_line_is_named(tmp_path):
    path = tmp_path / "typo.txt"
    path.write_text("1 -2\n3 -2\n3 two\n1 2\n")
    result = analyze(path)
    assert result.returncode == 2
    assert 'typo.txt: line 3: Z is "two"' in result.stderr
