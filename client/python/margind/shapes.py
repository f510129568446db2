"""A mode's eigenfunction as arrays."""
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .extras import require
from .library import lib, unpack
from .records import Record, Verdict
from .units import unit_of

if TYPE_CHECKING:
    import xarray

_DIMENSIONS = {
    "xi": ("m", "psi_n"), "y": ("m", "psi_n"),
    "displacement": ("psi_n", "theta_rad"), "field": ("psi_n", "theta_rad"),
    "q": ("psi_n",), "mercier": ("psi_n",),
    "wall_r_m": ("wall_point",), "wall_z_m": ("wall_point",),
}
_COORDINATES = {
    "m": ("m",), "psi_n": ("psi_n",), "theta_rad": ("theta_rad",),
    "r_m": ("psi_n", "theta_rad"), "z_m": ("psi_n", "theta_rad"),
}


class Eigenfunction(Record):
    """One n's least stable mode. A linear mode has no size or phase of its own."""

    __slots__ = ()
    n: int
    m: NDArray[np.int64]
    psi_n: NDArray[np.float64]
    theta_rad: NDArray[np.float64]  # the Hamada angle
    q: NDArray[np.float64]
    mercier: NDArray[np.float64]

    # Harmonics, [m, psi_n]: the displacement xi . grad psi, and the field (m - n q) xi.
    xi: NDArray[np.complex128]
    y: NDArray[np.complex128]

    # In the plane phi = 0, [psi_n, theta]: the normal displacement and the field, each up to 1.
    r_m: NDArray[np.float64]
    z_m: NDArray[np.float64]
    displacement: NDArray[np.complex128]
    field: NDArray[np.complex128]

    def to_xarray(self) -> "xarray.Dataset":
        def described(dimensions: dict[str, Any]) -> dict[str, Any]:
            return {key: (over, self[key], {"units": unit_of(key)})
                    for key, over in dimensions.items()}

        dataset: xarray.Dataset = require("xarray", "xarray").Dataset(
            described(_DIMENSIONS), described(_COORDINATES), {"n": self.n})
        return dataset

    def __repr__(self) -> str:
        return f"<Eigenfunction n = {self.n}, m = {self.m[0]} to {self.m[-1]}>"


def last_shape(solver: Any, n: int) -> Eigenfunction | None:
    """Of the solver's last solve. n = 0 chooses the least stable."""
    picture = unpack(lib.binding_picture(solver, n))
    if picture is None:
        return None
    keys: dict[str, Any] = {key: np.array(value, dtype=float) for key, value in picture.items()}
    keys.update(n=picture["n"], m=np.array(picture["m"]))
    for name in ("xi", "y"):
        keys[name] = keys.pop(f"{name}_real") + 1j * keys.pop(f"{name}_imaginary")
    keys["theta_rad"] = np.linspace(0, 2 * np.pi, keys["nu"].shape[1], endpoint=False)

    # Harmonic m varies as exp(i (m theta + n nu)): see solver/picture.h.
    waves = np.exp(1j * np.outer(keys["m"], keys["theta_rad"]))
    shift = np.exp(1j * keys["n"] * keys["nu"])
    keys["field"] = _up_to_one(keys["y"].T @ waves * shift)
    keys["displacement"] = _up_to_one(keys["xi"].T @ waves * shift / keys["grad_psi_n_per_m"])
    return Eigenfunction(keys)


def with_shapes(verdict: Verdict, solver: Any) -> Verdict:
    """The solver's last verdict, with a `shape` in each mode."""
    modes = [Record({**mode, "shape": last_shape(solver, mode.n)}) for mode in verdict.modes]
    return Verdict({**verdict, "modes": modes})


def _up_to_one(values: NDArray[np.complex128]) -> Any:
    return values / np.abs(values).max()
