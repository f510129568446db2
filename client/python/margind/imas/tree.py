"""One way into the trees of OMAS, of IMAS-Python, and of plain dictionaries and lists.

Neither package is imported: their objects are known by their modules, and are never changed.
"""
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_IDS_NAMES = ("equilibrium", "pf_active", "pf_passive", "magnetics", "tf", "mse", "wall",
              "dataset_description", "summary")

# Time traces and field maps, which can be large and say nothing of the hardware.
_NOT_HARDWARE = ("data", "time", "validity_timed", "current", "field_map", "description_ggd",
                 "code")


def _is_ods(node: Any) -> bool:
    return hasattr(type(node), "getraw")


def _is_ids(node: Any) -> bool:
    return type(node).__module__.startswith("imas.ids_")


def _is_entry(node: Any) -> bool:
    return type(node).__module__ == "imas.db_entry"


def _is_one_of_several(node: Any) -> bool:
    return _is_ids(node) and node.metadata.path_string == ""


def is_imas(source: Any) -> bool:
    if _is_ods(source) or _is_ids(source) or _is_entry(source):
        return True
    if isinstance(source, Mapping):
        return any(isinstance(source.get(name), Mapping) or _is_ids(source.get(name))
                   for name in ("equilibrium", "magnetics"))
    return isinstance(source, (list, tuple)) and any(
        _is_one_of_several(each) and each.metadata.name != "equilibrium" for each in source)


class _Entry(dict[str, Any]):
    """A DBEntry's IDSs, each read when it is first needed, in the version that it was stored in."""

    def __init__(self, entry: Any) -> None:
        self._entry = entry

    def get(self, name: str, default: Any = None) -> Any:
        if name not in self and name in _IDS_NAMES:
            from imas.exception import DataEntryException, IDSNameError
            try:
                self[name] = self._entry.get(name, autoconvert=False)
            except (DataEntryException, IDSNameError):
                self[name] = None
        return super().get(name, default)


def root_of(source: Any) -> Any:
    """A tree whose branches are IDSs. One IDS, or one of its time slices, is given such a root."""
    if _is_entry(source):
        return _Entry(source)
    if isinstance(source, (list, tuple)):
        return {ids.metadata.name: ids for ids in source if _is_one_of_several(ids)}
    if _is_ods(source):
        place = source.location
    elif _is_ids(source):
        place = source.metadata.name if _is_one_of_several(source) else "equilibrium.time_slice"
    elif isinstance(source, Mapping):
        return source
    else:
        raise TypeError(f"expected an ODS, IDSs or a map of them, not a {type(source).__name__}")
    if place.startswith("equilibrium.time_slice"):
        slices = elements(source, "") or [source]
        return {"equilibrium": {"time_slice": slices}}
    return {place: source} if place else source


def _child(node: Any, key: str) -> Any:
    if _is_ods(node):
        step = int(key) if key.isdigit() else key
        if node.active_dynamic:  # opened, not loaded: only indexing fetches
            return node[step] if step in node.keys() else None
        node = node.omas_data  # raw, because indexing creates what is not there
    if key.isdigit():
        return node[int(key)] if _is_list(node) and int(key) < len(node) else None
    if _is_ids(node):
        return _value_of(getattr(node, key, None))
    return node.get(key) if isinstance(node, Mapping) else None


def _value_of(node: Any) -> Any:
    """IMAS-Python wraps each value, and has a marker for one that was never set."""
    if type(node).__module__ != "imas.ids_primitive":
        return node
    return node.value if node.has_value else None


def _is_list(node: Any) -> bool:
    return isinstance(node, (list, tuple)) or type(node).__name__ == "IDSStructArray"


def find(node: Any, *paths: str) -> Any:
    """What is at the first of the dotted paths that leads anywhere, or None."""
    for path in paths:
        found = node
        for key in path.split(".") if path else ():
            found = None if found is None else _child(found, key)
        if found is not None:
            return found
    return None


def elements(node: Any, *paths: str) -> Sequence[Any]:
    """Those of an array of structures."""
    found = find(node, *paths)
    if _is_ods(found):
        return [_child(found, str(key)) for key in found.keys() if not isinstance(key, str)]
    return list(found) if _is_list(found) else []


def numbers(node: Any, *paths: str) -> NDArray[np.float64] | None:
    """None where there are none."""
    value = find(node, *paths)
    if value is None or isinstance(value, (str, Mapping)) or _is_ids(value):
        return None
    array = np.asarray(value)
    if array.dtype == object:  # OMAS can keep each number with its error
        array = np.vectorize(lambda number: getattr(number, "nominal_value", number),
                             otypes=[float])(array)
    return array.astype(float, copy=False) if array.size else None


def errors(node: Any, path: str) -> NDArray[np.float64] | None:
    """The standard deviations of the numbers at a path."""
    value = find(node, path)
    if getattr(value, "dtype", None) == object:
        return np.array([getattr(number, "std_dev", np.nan) for number in value])
    return numbers(node, f"{path}_error_upper")


def major_version(ids: Any) -> int | None:
    """Of the dictionary that an IDS follows, where it says."""
    if _is_ids(ids):
        from imas.util import get_data_dictionary_version
        version = get_data_dictionary_version(ids)
    else:
        stated = find(ids, "ids_properties.version_put.data_dictionary")
        version = stated or getattr(ids, "imas_version", "")
    return next((int(digit) for digit in str(version) if digit.isdigit()), None)


def hardware(node: Any) -> Any:
    """An IDS without its time traces, as json.dumps() takes it."""
    if _is_ods(node) or _is_list(node):
        if members := elements(node, ""):
            return [hardware(member) for member in members]
        if _is_list(node):
            return []
    if _is_ids(node):
        keys = [child.metadata.name for child in node.iter_nonempty_(accept_lazy=True)]
    elif isinstance(node, Mapping):
        keys = list(node.keys())
    elif isinstance(node, (np.ndarray, np.generic)):
        return hardware(node.tolist())
    else:
        return getattr(node, "nominal_value", node)
    return {key: hardware(_child(node, key)) for key in keys
            if key.partition("_error_")[0] not in _NOT_HARDWARE}
