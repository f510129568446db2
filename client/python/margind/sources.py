"""Whatever holds an equilibrium or a slice of measurements, as snapshots in C."""
import errno
import glob
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import msgpack
import numpy as np

from . import foreign
from .imas import tree
from .library import (DESCRIPTION, FilePath, InputError, c_text, callback, ffi, lib, owned, text,
                      unpack)

# A path, a map with the wire's keys, or an object of FreeQDSK, FreeGS, OMAS or IMAS-Python.
Source: TypeAlias = Any

_LABEL = ("shot", "time_s")


class Snapshots:
    """The snapshots of one source or of many, each read when it is asked for."""

    def __init__(self, sources: Source | Iterable[Source], measurements: bool = False) -> None:
        self._measurements = measurements  # which of a folder's files are wanted
        self._sources: Iterable[Source] = [sources] if _is_one_source(sources) else sources
        self.expected: int | None = None  # how many in all, as far as is known yet

    def __iter__(self) -> Iterator[Any]:
        # Neighbouring files go to the loader together, which tells by them a title that was copied.
        for are_paths, group in itertools.groupby(self._sources, _is_path):
            if are_paths:
                yield from self._load(group)
            else:
                for source in group:
                    yield from self._convert(source)

    def _expect(self, sources_in_hand: int, snapshots: int) -> None:
        """The count is known when the sources in hand are all that there are, or give one each."""
        count = len(self._sources) if isinstance(self._sources, (list, tuple)) else None
        self.expected = count and count - sources_in_hand + snapshots

    def _load(self, paths: Iterable[FilePath]) -> Iterator[Any]:
        patterns = list(paths)
        names = [c_text(path) for pattern in patterns for path in _expand(pattern)]
        files = owned(lib.binding_files_open(ffi.new("char *[]", names), len(names)),
                      lib.binding_files_close)
        snapshot = ffi.new("struct binding_snapshot **")
        while lib.binding_files_next(files, self._measurements, snapshot):
            self._expect(len(patterns), lib.binding_files_expected(files))
            yield owned(snapshot[0], lib.binding_snapshot_destroy)

    def _convert(self, source: Source) -> Iterator[Any]:
        if tree.is_imas(source):
            root = tree.root_of(source)
            count = len(tree.elements(root, "equilibrium.time_slice"))
            if count == 0:
                raise InputError("the source has no equilibrium.time_slice")
            self._expect(1, count)
            yield from (_from_imas(root, index) for index in range(count))
        else:
            self._expect(1, 1)
            yield _from_object(source)


def one_snapshot(source: Source, **label: Any) -> Any:
    """The source's only snapshot, which has been read without fault."""
    if not _is_one_source(source):
        raise TypeError("expected one source; margind.scan() takes many")
    snapshots = iter(Snapshots(source))
    snapshot = next(snapshots, None)
    if snapshot is None:
        raise InputError(f"{source}: it holds no snapshots")
    if (refusal := lib.binding_snapshot_refusal(snapshot)) != ffi.NULL:
        raise InputError(about(path_of(snapshot), text(refusal)))
    if next(snapshots, None) is not None:
        raise InputError("the source holds several time slices: give one, or use margind.scan()")
    label = {key: value for key, value in label.items() if value is not None}
    if label:
        return from_wire_keys(unpack(lib.binding_snapshot_encode(snapshot)) | label)
    return snapshot


def read_equilibrium(source: Source) -> dict[str, Any]:
    """The source as a map of numbers and NumPy arrays, with the wire's keys. psi is [Z, R]."""
    keys = unpack(lib.binding_snapshot_encode(one_snapshot(source)))
    if "psi" not in keys:
        raise InputError("these are measurements, not an equilibrium")
    return with_arrays(keys)


def with_arrays(packed: dict[str, Any]) -> dict[str, Any]:
    """An equilibrium as it is on the wire, with arrays in place of its bytes."""
    keys = {key: np.frombuffer(value, "<f8").copy() if isinstance(value, bytes) else value
            for key, value in packed.items() if key not in ("version", "kind")}
    return keys | {"psi": keys["psi"].reshape(keys["z_count"], keys["r_count"])}


def path_of(snapshot: Any) -> str | None:
    return text(lib.binding_snapshot_path(snapshot)) or None


def about(path: str | None, cause: str | None) -> str:
    return f"{path}: {cause}" if path else str(cause)


def _from_object(source: Source) -> Any:
    """One that cannot be used is kept with the cause, as a file is, so that it stops no other."""
    try:
        return from_wire_keys(foreign.wire_keys(source))
    except InputError as error:
        label = {key: source.get(key) for key in _LABEL} if isinstance(source, Mapping) else {}
        snapshot = from_wire_keys(label)
        lib.binding_snapshot_refuse(snapshot, c_text(str(error)))
        return snapshot


def from_wire_keys(keys: Mapping[str, Any]) -> Any:
    arrays = {key: _as_array(key, value) for key, value in keys.items()}
    message = {"version": DESCRIPTION["wire_version"], **_grid_of(arrays)}
    for key, value in arrays.items():
        message[key] = value.tobytes() if getattr(value, "ndim", 0) else value
    if "measurements" in message:
        message.setdefault("kind", "magnetics")
    try:
        frame = msgpack.packb(message, default=_without_numpy)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the source holds what is not a number, text or array: {error}") from None
    return owned(lib.binding_snapshot_decode(frame, len(frame)), lib.binding_snapshot_destroy)


def _grid_of(keys: Mapping[str, Any]) -> dict[str, int]:
    """The counts that a two-dimensional psi implies."""
    psi: Any = keys.get("psi")
    if getattr(psi, "ndim", 0) != 2:
        return {}
    grid = {"z_count": psi.shape[0], "r_count": psi.shape[1]}
    if not all(np.array_equal(keys.get(key, count), count) for key, count in grid.items()):
        raise InputError(f"psi is {grid['z_count']} x {grid['r_count']}, and should be z_count x "
                         "r_count, with R varying fastest")
    return grid


def _as_array(key: str, value: Any) -> Any:
    """In the wire's type. Anything but a sequence stays as it is."""
    if not isinstance(value, (list, tuple)) and getattr(value, "ndim", 0) == 0:
        return value
    try:
        array = value.filled(np.nan) if hasattr(value, "filled") else value  # as netCDF gives them
        return np.asarray(array).astype("<f8", casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f'"{key}" should be an array of real numbers: {error}') from None


def _without_numpy(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if not hasattr(value, "__array__"):
        raise TypeError(f"a {type(value).__name__}")
    return np.asanyarray(value).tolist()


def _from_imas(root: Any, index: int) -> Any:
    lent = []

    def find(path: Any, rows: Any, columns: Any) -> Any:
        array = tree.numbers(root, text(path))
        if array is None or array.ndim > 2:
            return ffi.NULL
        rows[0], columns[0] = (*array.shape, 1, 1)[:2]
        lent.append(ffi.from_buffer("double[]", np.ascontiguousarray(array)))
        return lent[-1]

    with callback("const double *(const char *, int *, int *)", find) as finder:
        return owned(lib.binding_snapshot_from_imas(finder, index), lib.binding_snapshot_destroy)


def _expand(pattern: FilePath) -> list[str]:
    """Python has no shell to expand a pattern."""
    path = os.path.expanduser(pattern)
    paths = [path] if os.path.exists(path) else sorted(glob.glob(path))
    if not paths:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    return paths


def _is_path(source: Source) -> bool:
    return isinstance(source, (str, os.PathLike))


def _is_one_source(source: Source) -> bool:
    if _is_path(source) or isinstance(source, (Mapping, bytes)) or foreign.is_foreign(source):
        return True
    return tree.is_imas(source) or not isinstance(source, Iterable)
