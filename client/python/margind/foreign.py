"""The objects of FreeQDSK and FreeGS under the wire's keys. Signs and units are settled in C."""
from collections.abc import Mapping
from typing import Any

import numpy as np

from .library import InputError

_FREEQDSK_NAMES = {
    "psi_axis": "simagx", "psi_boundary": "sibdry", "axis_r_m": "rmagx", "axis_z_m": "zmagx",
    "ip_a": "cpasma", "f_tm": "fpol", "pressure_pa": "pres", "ff_prime": "ffprime",
    "p_prime": "pprime", "q": "qpsi", "boundary_r_m": "rbdry", "boundary_z_m": "zbdry",
    "limiter_r_m": "rlim", "limiter_z_m": "zlim",
}


def is_foreign(source: Any) -> bool:
    return _is_freeqdsk(source) or _is_freegs(source)


def wire_keys(source: Any) -> Mapping[str, Any]:
    if _is_freeqdsk(source):
        return _from_freeqdsk(source if isinstance(source, Mapping) else vars(source))
    if _is_freegs(source):
        return _from_freegs(source)
    if isinstance(source, Mapping):
        return source
    raise TypeError(f"a {type(source).__name__} is not a source: expected a path, a map with the "
                    "wire's keys, or an object of FreeQDSK, FreeGS, OMAS or IMAS-Python")


def _is_freeqdsk(source: Any) -> bool:
    """FreeQDSK reads into a dataclass, and writes from a dictionary with the same names."""
    return "rleft" in source if isinstance(source, Mapping) else hasattr(source, "rleft")


def _is_freegs(source: Any) -> bool:
    return hasattr(source, "plasmaCurrent") and hasattr(source, "tokamak")


def _from_freeqdsk(file: Mapping[str, Any]) -> dict[str, Any]:
    if missing := [name for name in ("rdim", "zmid", "zdim", "psi") if name not in file]:
        raise InputError(f"the G-EQDSK data lack {', '.join(missing)}")
    return {key: file.get(name) for key, name in _FREEQDSK_NAMES.items()} | {
        "r_min_m": file["rleft"],
        "r_max_m": file["rleft"] + file["rdim"],
        "z_min_m": file["zmid"] - file["zdim"] / 2,
        "z_max_m": file["zmid"] + file["zdim"] / 2,
        "psi": np.transpose(file["psi"]),
    }


def _from_freegs(equilibrium: Any) -> dict[str, Any]:
    if getattr(equilibrium, "_profiles", None) is None:
        raise InputError("the FreeGS equilibrium has no profiles: solve it first")
    # Not through freegs.geqdsk.write(), whose profiles stop one step short of the boundary.
    psi_n = np.linspace(0, 1, equilibrium.nx)
    wall = equilibrium.tokamak.wall
    return {
        "r_min_m": equilibrium.Rmin, "r_max_m": equilibrium.Rmax,
        "z_min_m": equilibrium.Zmin, "z_max_m": equilibrium.Zmax,
        "psi": equilibrium.psi().T,
        "psi_axis": equilibrium.psi_axis, "psi_boundary": equilibrium.psi_bndry,
        "ip_a": equilibrium.plasmaCurrent(),
        "f_tm": equilibrium.fpol(psi_n), "pressure_pa": equilibrium.pressure(psi_n),
        "ff_prime": equilibrium.ffprime(psi_n), "p_prime": equilibrium.pprime(psi_n),
        "limiter_r_m": wall.R if wall else None, "limiter_z_m": wall.Z if wall else None,
    }
