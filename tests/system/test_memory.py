"""A limit on address space refuses only what really does not fit."""

import json
import resource

import pytest
from conftest import SANITIZED, run_marginctl
from wire import DATA


def under_limit(*words):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))

    path = DATA / "dshape_P0.80.geqdsk"
    return run_marginctl("analyze", path, "--json", *words, preexec_fn=limit)


@pytest.mark.skipif(SANITIZED, reason="sanitizers reserve terabytes")
def test_a_high_n_runs_under_a_limit_on_address_space():
    for n in "15", "30":
        assert json.loads(under_limit("--n", n).stdout)["modes"][0]["lambda"] is not None
    too_large = under_limit("--elements", "16000", "--order", "2", "--harmonics", "200")
    assert "which the machine cannot give" in too_large.stdout + too_large.stderr
