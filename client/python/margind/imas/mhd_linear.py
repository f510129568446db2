"""Verdicts as the IDS `mhd_linear`."""
from collections.abc import Iterable
from typing import Any, TypeVar
from xml.etree import ElementTree

import numpy as np

from ..library import DESCRIPTION, InputError
from ..records import Record, Verdict
from ..shapes import Eigenfunction
from . import tree

Target = TypeVar("Target")

# The dictionary's identifiers. An index below 0 is one of our own.
_GLOBAL_MODEL = {"name": "global", "index": 1}
_FULL_EQUATIONS = {"name": "full", "index": 2}
_PERTURBATIONS = {"external": ("eKINK", 12), "edge": ("eKINK", 12), "internal": ("iKINK", 11),
                  "sawtooth": ("iKINK", 11)}
_GRID_TYPE = {"name": "psi_norm_hamada", "index": -1,
              "description": "dim1 is normalised poloidal flux, and dim2 the Hamada angle"}


def write_mhd_linear(target: Target, verdicts: Verdict | Iterable[Verdict]) -> Target:
    """Fills an ODS's `mhd_linear`, or an IMAS-Python one, which must be empty, and returns it.

    Verdicts made with shapes=True bring their displacement. The dictionary has no place for a
    margin, so each slice's figures are also in code.parameters.
    """
    rows = [verdicts] if isinstance(verdicts, Verdict) else list(verdicts)
    root = tree.root_of(target)
    if tree.elements(root, "mhd_linear.time_slice"):
        raise InputError("mhd_linear already holds time slices: give an empty one")
    times = [row.time_s for row in rows] if len(rows) != 1 else [rows[0].time_s or 0.0]
    if not rows or None in times or any(np.diff(np.array(times, float)) <= 0):
        raise InputError("mhd_linear needs verdicts whose time_s are given and rise")

    ids = root["mhd_linear"]
    n_key = "n_tor" if tree.major_version(ids) == 3 else "n_phi"
    _fill(ids, {
        "ids_properties": {"homogeneous_time": 1},
        "time": np.array(times),
        "model_type": _GLOBAL_MODEL, "equations": _FULL_EQUATIONS, "fluids_n": 1, "ideal_flag": 1,
        "code": {"name": "margind", "version": DESCRIPTION["release"],
                 "parameters": _parameters(rows),
                 "output_flag": np.array([-(row.verdict == "unknown") for row in rows], np.int32)},
        "time_slice": [{"time": time, "toroidal_mode": [_mode(mode, n_key) for mode in row.modes]}
                       for time, row in zip(times, rows)],
    })
    return target


def _mode(mode: Record, n_key: str) -> dict[str, Any]:
    name, index = _PERTURBATIONS.get(mode.kind, ("none", 0))
    words = mode.verdict + ("" if mode.margin is None else f", margin {mode.margin:.4f}")
    return {
        n_key: mode.n,
        "m_pol_dominant": None if mode.dominant_m is None else float(mode.dominant_m),
        "growthrate": mode.get("wall_growth_rate_per_s"),
        "perturbation_type": {"name": name, "index": index, "description": words},
        "plasma": _plasma(mode["shape"]) if mode.get("shape") else None,
    }


def _plasma(shape: Eigenfunction) -> dict[str, Any]:
    grid = {"grid_type": _GRID_TYPE, "grid": {"dim1": shape.psi_n, "dim2": shape.theta_rad}}
    return grid | {
        "coordinate_system": grid | {"r": shape.r_m, "z": shape.z_m},
        "displacement_perpendicular": {"real": shape.displacement.real.copy(),
                                       "imaginary": shape.displacement.imag.copy()},
    }


def _parameters(verdicts: list[Verdict]) -> str:
    """XML, as the dictionary asks: a verdict's single keys, and those of each of its modes."""
    def add(parent: ElementTree.Element, tag: str, record: Record) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag)
        for key, value in record.items():
            if isinstance(value, (str, int, float)) and key != "file":
                ElementTree.SubElement(element, key).text = str(value)
        return element

    parameters = ElementTree.Element("parameters")
    for verdict in verdicts:
        time_slice = add(parameters, "time_slice", verdict)
        for mode in verdict.modes:
            add(time_slice, "toroidal_mode", mode)
    return ElementTree.tostring(parameters, encoding="unicode")


def _fill(node: Any, content: dict[str, Any]) -> None:
    """Both packages index by name. IMAS-Python's arrays must be sized; those of OMAS grow."""
    for key, value in content.items():
        if isinstance(value, dict):
            _fill(node[key], value)
        elif isinstance(value, list) and value:
            if hasattr(node[key], "resize"):
                node[key].resize(len(value))
            for index, element in enumerate(value):
                _fill(node[key][index], element)
        elif value is not None and not isinstance(value, list):
            node[key] = value
