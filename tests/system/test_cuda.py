"""--backend cuda as users meet it where there is no GPU, or one that fails."""
import json
import os
import shutil
import subprocess

import pytest

import conftest
import wire

FILE = wire.DATA / "dshape_P0.80.geqdsk"
EMULATED = conftest.BIN.parent / "tests/solver/backends/cuda/emulated.so"
REAL = conftest.BIN.parent / "lib" / "margind" / "cuda.so"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes the tests use a copy of the programs, with the given module or with none."""
    def copy(module):
        if module and not module.exists():
            pytest.skip(f"{module.name} is not built")
        for folder in "bin", "lib/margind":
            (tmp_path / folder).mkdir(parents=True)
        for program in "margind", "marginctl":
            shutil.copy(conftest.BIN / program, tmp_path / "bin")
        if module:
            shutil.copy(module, tmp_path / "lib" / "margind" / "cuda.so")
        monkeypatch.setattr(conftest, "BIN", tmp_path / "bin")
    return copy


def test_a_build_without_the_module_says_so(install, margind, marginctl):
    install(None)
    result = marginctl("analyze", FILE, "--backend", "cuda")
    assert result.returncode == 2 and "this build has no cuda back end" in result.stderr
    assert "this build has no cuda back end" in margind.refusal("--backend", "cuda")


def test_a_host_without_a_gpu_says_so(install, marginctl):
    install(REAL)
    result = marginctl("analyze", FILE, "--backend", "cuda",
                       env={**os.environ, "CUDA_VISIBLE_DEVICES": ""})
    assert result.returncode == 2 and "no usable GPU" in result.stderr


def test_other_back_ends_load_nothing_of_cuda(install):
    install(EMULATED)
    for backend in "cpu", "cuda":
        result = subprocess.run(
            [conftest.BIN / "marginctl", "analyze", FILE, "--n", "1", "--json", "--backend",
             backend], env={**os.environ, "LD_DEBUG": "files"}, capture_output=True, text=True,
            timeout=300, check=True)
        assert json.loads(result.stdout)["verdict"] == "stable"
        assert ("margind/cuda.so" in result.stderr) == (backend == "cuda")


def test_the_daemon_goes_on_with_the_cpu_after_a_device_error(install, margind):
    install(EMULATED)
    # With so many threads only the given resolution is large enough for the device.
    margind.start("--backend", "cuda", "--threads", "64", "--n", "1", "--elements", "100",
                  "--order", "1", "--harmonics", "64", env={"EMULATED_GPU_FAILS_AT": "1"})
    producer = margind.producer()
    failed, later, last = (producer.ask(wire.snapshot(id=i)) for i in (1, 2, 3))
    assert failed["verdict"] == "unknown" and "the GPU failed" in failed["detail"]
    for verdict in later, last:
        assert verdict["verdict"] == "stable" and "solved on the CPU" in verdict["detail"]


def test_the_daemon_starts_on_the_cpu_when_the_device_fails_its_first_test(install, margind):
    install(EMULATED)
    margind.start("--backend", "cuda", "--threads", "1", env={"EMULATED_GPU_FAILS_AT": "1"})
    verdict = margind.producer().ask(wire.snapshot(id=1))
    assert verdict["verdict"] == "stable" and "solved on the CPU" in verdict["detail"]
