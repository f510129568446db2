"""The installed package is tested against the built programs. `make test-python` installs it."""
import importlib.util
import json
import os
import sys
from pathlib import Path

import pytest

os.environ["MPLBACKEND"] = "agg"
os.environ["IMAS_LOGLEVEL"] = "ERROR"

# The system tests' fixtures. Their `margind` is a daemon, and here that name is the package's.
TESTS = Path(__file__).resolve().parents[2]
sys.path.append(str(TESTS / "system"))
_spec = importlib.util.spec_from_file_location("system_fixtures", TESTS / "system" / "conftest.py")
system = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(system)
daemon = pytest.fixture(name="daemon")(system.margind.__wrapped__)
marginctl, shared, free_port = system.marginctl, system.shared, system.free_port


@pytest.fixture
def stable():
    return TESTS / "data" / "dshape_P1.10.geqdsk"


@pytest.fixture
def unstable():
    return TESTS / "data" / "dshape_P1.35.geqdsk"


@pytest.fixture
def programs():
    """The folder of margind and marginctl."""
    return system.BIN


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A machine description, and three slices from the flat top of its discharge."""
    folder = tmp_path_factory.mktemp("simulated")
    assert system.run_marginctl("simulate", "--out-dir", folder).returncode == 0
    slices = (folder / "measurements.jsonl").read_text().splitlines()[20:23]
    return json.loads((folder / "machine.json").read_text()), [json.loads(line) for line in slices]
