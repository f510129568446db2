"""The tutorial and the README's lines of Python, run as they are printed."""
import os
import re
import subprocess
from pathlib import Path

import matplotlib.pyplot as pyplot
import pytest

ROOT = Path(__file__).resolve().parents[3]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_tutorial(programs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    subprocess.run("".join(blocks("docs/python-tutorial.md", "sh")), shell=True, timeout=300,
                   stdout=subprocess.DEVNULL)
    names = {}
    exec("".join(blocks("docs/python-tutorial.md", "python")), names)
    pyplot.close("all")

    shot, margins = names["shot"], names["margins"]
    assert shot.verdict[-1] == "unstable" and (shot.verdict == "stable").sum() > 20
    assert margins == sorted(margins, reverse=True) and margins[0] > 0 > margins[-1]
    assert abs(names["mode"].displacement).max() == pytest.approx(1)
    assert min(os.path.getsize(f"{name}.png") for name in ("margin", "mode")) > 20000


def test_the_readme(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(blocks("README.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("stable")
