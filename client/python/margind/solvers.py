"""Solvers for given options, kept between calls because making one costs as much as a solve."""
import contextlib
import os
import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from .library import DESCRIPTION, InputError, c_text, ffi, lib, new_why, owned, text
from .machine import Machine

# Each keeps its threads, asleep, and the memory that its largest solve touched.
IDLE_SOLVERS_MAX = 4

_idle: list[tuple[Hashable, Any]] = []  # the last used is last
_idle_lock = threading.Lock()


def _forget_solvers() -> None:
    global _idle_lock
    _idle.clear()
    _idle_lock = threading.Lock()


os.register_at_fork(after_in_child=_forget_solvers)


def _as_typed(value: Any) -> str:
    """An option's value as marginctl would be given it."""
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, (bool, np.bool_)):
        return "yes" if value else "no"
    if isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0:
        return ",".join(map(_as_typed, value)) or "none"
    return str(value.item() if hasattr(value, "item") else value)


def _outline_rows(wall: Any) -> str:
    """An outline as the text of a wall file."""
    expected = 'wall: expected rows of R and Z, a file, or a text such as "conformal:0.3"'
    try:
        points = np.asarray(list(wall) if isinstance(wall, Iterator) else wall, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected}: {error}") from None
    if points.ndim != 2 or 2 not in points.shape:
        raise InputError(f"{expected}, not {f'shape {points.shape}' if points.ndim else wall}")
    rows = points if points.shape[1] == 2 else points.T
    return "".join(f"{r} {z}\n" for r, z in rows.tolist())


def _file_version(path: Any) -> Hashable:
    """Changes when the file is edited. None if it is no file."""
    if not isinstance(path, (str, os.PathLike)):
        return None
    file = os.stat(os.path.expanduser(path))
    return file.st_dev, file.st_ino, file.st_ctime_ns, file.st_size


class Options:
    """The solver's settings, by marginctl's names with "_" for "-", and `machine`."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.settings: dict[str, str] = {}  # all but the wall, which a solver can change
        self._machine = given.get("machine")
        self._wall: str = DESCRIPTION["options"]["wall"]["default"]
        self._wall_rows: str | None = None
        for name, value in given.items():
            if name != "machine":
                self._set(name, value)

    def _set(self, name: str, value: Any) -> None:
        setting = name.replace("_", "-")
        if setting not in DESCRIPTION["options"]:
            known = ", ".join(DESCRIPTION["options"]).replace("-", "_")
            raise TypeError(f"{name} is not an option; they are {known} and machine")
        if value is None:
            return
        if name != "wall":
            self.settings[setting] = _as_typed(value)
        elif isinstance(value, (str, os.PathLike)):
            self._wall = os.path.expanduser(value)
        else:
            self._wall, self._wall_rows = "outline", _outline_rows(value)

    def is_large(self) -> bool:
        """Whether one such solver may fill the memory, or the GPU."""
        usual = {"elements": "auto", "harmonics": "auto", "backend": "cpu"}
        return any(self.settings.get(name, word) != word for name, word in usual.items())

    def identity(self) -> Hashable:
        """Differs whenever the solver would, but for its wall."""
        machine = _file_version(self._machine) or self._ready_machine()
        return frozenset(self.settings.items()), machine

    def create_solver(self, **settings: str) -> Any:
        """With these settings in place of its own."""
        words = [c_text(word) for pair in (self.settings | settings).items() for word in pair]
        machine, why = self._ready_machine(), new_why()
        made = lib.binding_solver_create(ffi.new("char *[]", words), len(words),
                                         machine.pointer if machine else ffi.NULL, why)

        # The default argument keeps the machine for as long as the solver that borrows it.
        def destroy(solver: Any, borrowed: Machine | None = machine) -> None:
            lib.binding_solver_destroy(solver)

        return self.with_wall(owned(made, destroy, why))

    def with_wall(self, solver: Any) -> Any:
        why = new_why()
        if not lib.binding_solver_set_wall(solver, c_text(self._wall), c_text(self._wall_rows),
                                           why):
            raise InputError(text(why))
        return solver

    def _ready_machine(self) -> Machine | None:
        if self._machine is not None and not isinstance(self._machine, Machine):
            self._machine = Machine(self._machine)
        return self._machine


def _take_idle(identity: Hashable) -> Any:
    with _idle_lock:
        for index, (other, _) in enumerate(_idle):
            if other == identity:
                return _idle.pop(index)[1]
    return None


@contextlib.contextmanager
def borrowed_solver(options: Options) -> Iterator[Any]:
    """A solver that no other thread is using."""
    identity = options.identity()
    idle = _take_idle(identity)
    solver = options.with_wall(idle) if idle else options.create_solver()
    yield solver
    if not options.is_large():
        with _idle_lock:
            _idle.append((identity, solver))
            del _idle[:-IDLE_SOLVERS_MAX]
