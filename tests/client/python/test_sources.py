"""Arrays, FreeQDSK and FreeGS as sources, each against the real package."""
import random

import freegs
import numpy as np
import pytest
from freeqdsk import geqdsk

import margind

QUICK = {"n": 1, "checks": "none", "threads": 1}


def margin_of(source):
    return margind.analyze(source, **QUICK).margin


def test_arrays_of_any_layout_give_the_verdict_of_the_file(stable):
    keys = margind.read_equilibrium(stable)
    psi, expected = keys["psi"], margin_of(stable)
    uncounted = {key: value for key, value in keys.items() if not key.endswith("_count")}
    for form in (psi.ravel(), psi.astype(">f8"), np.asfortranarray(psi), psi.tobytes()):
        assert margin_of(keys | {"psi": form}) == expected
    for form in (psi, psi.tolist(), tuple(map(tuple, psi)), psi.view(np.matrix)):
        assert margin_of(uncounted | {"psi": form}) == expected
    labelled = margind.analyze(keys | {"shot": np.int32(7), "time_s": np.array(0.5)}, **QUICK)
    assert (labelled.shot, labelled.time_s) == (7, 0.5)


@pytest.mark.parametrize("change, words", [
    (lambda keys: {"pressure_pa": None}, '"pressure_pa" is missing'),
    (lambda keys: {"q": keys["q"][:-1]}, '"q" has'),
    (lambda keys: {"psi": keys["psi"][:-1]}, "z_count x r_count"),
    (lambda keys: {"psi": keys["psi"] * 1j}, "real numbers"),
    (lambda keys: {"psi": np.ma.masked_all_like(keys["psi"])}, "psi|flux"),
    (lambda keys: {"f_tm": ["a", "b"]}, '"f_tm" should be an array'),
    (lambda keys: {"r_min_m": "left"}, "r_min_m"),
    (lambda keys: {"ip_a": object()}, "not a number, text or array"),
])
def test_bad_arrays_are_named(stable, change, words):
    keys = margind.read_equilibrium(stable)
    with pytest.raises(margind.InputError, match=words):
        margind.analyze(keys | change(keys))


def test_bad_arrays_in_a_scan_lose_no_other_slice(stable):
    keys = margind.read_equilibrium(stable)
    slices = [keys | {"time_s": 1, "psi": keys["psi"][:5]}, keys | {"time_s": 2}]
    with pytest.warns(UserWarning, match="1 of 2 slices.*z_count x r_count"):
        shot = margind.scan(slices, **QUICK)
    assert shot.verdict.to_series().to_dict() == {1: "unknown", 2: "stable"}


def test_any_junk_under_a_key_is_named_and_never_makes_a_plasma_stable(unstable):
    keys, chance = margind.read_equilibrium(unstable), random.Random(1)
    junk = [None, [], [[]], {}, "x", b"x", -1, 2**70, np.nan, np.inf, np.zeros((2, 2, 2)),
            [[1], []]]
    for _ in range(150):
        spoiled = keys | {chance.choice(list(keys)): chance.choice(junk)}
        try:
            verdict = margind.analyze(spoiled, **QUICK)
        except margind.InputError as error:
            assert len(str(error)) > 10
        else:
            assert verdict.verdict != "stable"


def test_what_is_no_source_is_named(stable, tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(FileNotFoundError, match="absent"):
        margind.analyze(tmp_path / "absent")
    with pytest.raises(margind.InputError, match="empty: "):
        margind.limit(tmp_path / "empty")
    with pytest.raises(margind.InputError, match="scan"):
        margind.analyze(stable.parent / "dshape*")
    with pytest.raises(TypeError, match="int is not a source"):
        margind.analyze(7)


def test_freeqdsk(stable):
    with stable.open() as file:
        read = geqdsk.read(file)
    assert margin_of(read) == margin_of(vars(read)) == pytest.approx(margin_of(stable), abs=1e-6)


@pytest.mark.filterwarnings("ignore")
def test_freegs():
    plasma = freegs.Equilibrium(freegs.machine.TestTokamak(), Rmin=0.1, Rmax=2, Zmin=-1, Zmax=1,
                                nx=33, ny=65, boundary=freegs.boundary.freeBoundaryHagenow)
    with pytest.raises(margind.InputError, match="solve it first"):
        margind.analyze(plasma)
    shape = freegs.control.constrain(xpoints=[(1.1, -0.6), (1.1, 0.8)],
                                     isoflux=[(1.1, -0.6, 1.1, 0.6)])
    freegs.solve(plasma, freegs.jtor.ConstrainPaxisIp(plasma, 1e3, 2e5, 2.0), shape)
    found = margind.analyze(plasma, **QUICK).equilibrium
    assert found.force_balance_error < 0.02
    assert abs(found.ip_a) == pytest.approx(2e5, rel=0.02)
    assert found.q95 == pytest.approx(plasma.q(np.array([0.95])), rel=0.02)
