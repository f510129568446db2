"""The time traces of IMAS as slices of measurements."""
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..library import InputError
from ..mse import Sightline
from . import tree

# A slice's key, then the IDS, its array of channels, and the signal within a channel.
_LISTS = {
    "pf_active_current": ("pf_active", ("coil",), "current"),
    "flux_loop": ("magnetics", ("flux_loop",), "flux"),
    "b_field_pol_probe": ("magnetics", ("b_field_pol_probe", "bpol_probe"), "field"),
}
_PLASMA_CURRENT = ("magnetics.ip.0", "magnetics.method.0.ip")
_TOROIDAL_FIELD = ("tf.b_field_phi_vacuum_r", "tf.b_field_tor_vacuum_r")


def _first_filled(root: Any, paths: Sequence[str]) -> str | None:
    return next((path for path in paths if tree.numbers(root, f"{path}.data") is not None), None)


def _time_base(ids: Any, signal: Any) -> NDArray[np.float64] | None:
    own, common = tree.numbers(signal, "time"), tree.numbers(ids, "time")
    homogeneous = tree.find(ids, "ids_properties.homogeneous_time") == 1
    return common if own is None or (homogeneous and common is not None) else own


class _Trace:
    """One signal at the times asked for. Where it has no valid samples it is off."""

    def __init__(self, ids: Any, signal: Any, times: NDArray[np.float64], name: str,
                 key: str = "data") -> None:
        self.values = self.errors = np.full(len(times), np.nan)
        data, base = tree.numbers(signal, key), _time_base(ids, signal)
        self.present = data is not None
        if data is None or (tree.find(signal, "validity") or 0) < 0:
            return
        if base is None or base.shape != data.shape or data.ndim != 1 or any(np.diff(base) < 0):
            raise InputError(f"{name}: its {data.size} samples need as many times, rising")
        validity = tree.numbers(signal, "validity_timed")
        if validity is not None and validity.shape == data.shape:
            data = np.where(validity < 0, np.nan, data)
        self.values = np.interp(times, base, data, np.nan, np.nan)
        errors = tree.errors(signal, key)
        if errors is not None and errors.size in (1, data.size):
            self.errors = np.interp(times, base, np.broadcast_to(np.abs(errors), data.shape))

    def value(self, index: int) -> float | None:
        return None if math.isnan(self.values[index]) else float(self.values[index])

    def sigma(self, index: int) -> float | str | None:
        """An error of 0 is one that nobody filled in. Passed on, it would hold the value fixed."""
        if self.value(index) is None:
            return None
        return float(self.errors[index]) if self.errors[index] > 0 else "default"


def _list_traces(root: Any, times: NDArray[np.float64]) -> dict[str, list[_Trace]]:
    traces = {}
    for key, (name, arrays, signal) in _LISTS.items():
        ids = tree.find(root, name)
        channels = next(filter(None, (tree.elements(ids, array) for array in arrays)), [])
        traces[key] = [_Trace(ids, tree.find(channel, signal), times, f"{name}.{arrays[0]}[{i}]")
                       for i, channel in enumerate(channels)]
    ids = tree.find(root, "pf_passive")
    passives = [_Trace(ids, loop, times, f"pf_passive.loop[{i}]", "current")
                for i, loop in enumerate(tree.elements(ids, "loop"))]
    if any(trace.present for trace in passives):
        traces["pf_passive_current"] = passives
    return traces


def _single_traces(root: Any, times: NDArray[np.float64]) -> dict[str, _Trace]:
    traces = {}
    for key, paths, required in (("ip", _PLASMA_CURRENT, True),
                                 ("b_field_tor_vacuum_r", _TOROIDAL_FIELD, True),
                                 ("diamagnetic_flux", ("magnetics.diamagnetic_flux.0",), False)):
        if path := _first_filled(root, paths):
            ids = tree.find(root, path.partition(".")[0])
            traces[key] = _Trace(ids, tree.find(root, path), times, path)
        elif required:
            raise InputError(f"there are no data in {' or '.join(paths)}")
    return traces


def _sightlines(channel: Any, times: NDArray[np.float64]) -> list[Sightline | None]:
    """For each time, the last one stated by then, or else the first."""
    volumes = tree.elements(channel, "active_spatial_resolution") or [None]
    stated = [_sightline(volume) for volume in volumes]
    changes = [tree.find(volume, "time") or 0 for volume in volumes[1:]]
    return [stated[index] for index in np.searchsorted(changes, times, side="right")]


def _sightline(volume: Any) -> Sightline | None:
    r, z = tree.numbers(volume, "centre.r"), tree.numbers(volume, "centre.z")
    factors = tree.numbers(volume, "geometric_coefficients")
    if r is None or factors is None or factors.size < 7:
        return None
    # Above the line B_Z, B_R, B_phi, E_R; below it B_Z, B_R, B_phi, E_R, E_Z.
    a1, above_r, above_phi, _, a4, a3, a2 = factors[:7].tolist()
    if above_r != 0 or above_phi != 0:
        return None
    return Sightline(float(r), 0.0 if z is None else float(z), a1, a2, a3, a4)


def _mse_points(root: Any, times: NDArray[np.float64]) -> list[list[dict[str, float]]]:
    ids = tree.find(root, "mse")
    points: list[list[dict[str, float]]] = [[] for _ in times]
    for number, channel in enumerate(tree.elements(ids, "channel")):
        signal = tree.find(channel, "polarization_angle", "polarisation_angle")
        trace = _Trace(ids, signal, times, f"mse.channel[{number}]")
        sightlines = _sightlines(channel, times)
        for index in np.flatnonzero(np.isfinite(trace.values)):
            if (sightline := sightlines[index]) is None:
                raise InputError(f"mse.channel[{number}]: it needs a centre, and geometric "
                                 "coefficients with only B_Z above the line; or a validity of -2")
            tangent, error = math.tan(trace.values[index]), float(trace.errors[index])
            if point := sightline.point(tangent, error * (1 + tangent**2) if error > 0 else None):
                points[index].append(point)
    return points


def _dictionary(root: Any) -> int:
    """Its version fixes the flux loops' sign. Where none is stated, tf's key tells."""
    renamed = tree.find(root, _TOROIDAL_FIELD[0]) is not None
    return tree.major_version(tree.find(root, "magnetics")) or (4 if renamed else 3)


def _own_times(root: Any) -> NDArray[np.float64]:
    path = _first_filled(root, _PLASMA_CURRENT)
    times = _time_base(tree.find(root, "magnetics"), tree.find(root, path)) if path else None
    if times is None:
        raise InputError(f"there are no data with times in {' or '.join(_PLASMA_CURRENT)}")
    return times


def imas_slices(data: Any, times_s: ArrayLike | None = None) -> list[dict[str, Any]]:
    """Slices for reconstruct(), from magnetics, pf_active, tf and any pf_passive and mse.

    `data` is an ODS, a list or map of IDSs, or a DBEntry. Signals are interpolated linearly to the
    times, which by default are those of the plasma current. A channel is off where it is marked
    invalid or has no samples.
    """
    root = tree.root_of(data)
    times = _own_times(root) if times_s is None else np.ravel(times_s).astype(float)
    singles, lists = _single_traces(root, times), _list_traces(root, times)
    mse = _mse_points(root, times)
    pulse = tree.numbers(root, "dataset_description.data_entry.pulse", "dataset_description.pulse")
    common = {"pulse": None if pulse is None else int(pulse), "data_dictionary": _dictionary(root)}
    slices = []
    for index, time in enumerate(times.tolist()):
        keys: dict[str, Any] = common | {"time": time, "mse": mse[index]}
        for key, trace in singles.items():
            keys |= {key: trace.value(index), f"{key}_sigma": trace.sigma(index)}
        for key, traces in lists.items():
            keys[key] = [trace.value(index) for trace in traces]
            keys[f"{key}_sigma"] = [trace.sigma(index) for trace in traces]
        slices.append(keys)
    return slices
