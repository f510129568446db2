"""A machine's coils, conductors and sensors."""
import json
import os
import threading
from typing import Any

from .imas import tree
from .library import InputError, c_text, lib, new_why, owned

_PARTS = ("pf_active", "pf_passive", "magnetics", "wall", "tf", "dataset_description")


class Machine:
    """Made from a machine file, the same as a map, an ODS, a list of IDSs or a DBEntry.

    Keep one to fit slices that come one at a time: it holds the Green's tables, and each fit
    starts from the one before.
    """

    def __init__(self, description: Any) -> None:
        path, words = None, None
        if isinstance(description, (str, os.PathLike)):
            path = os.path.expanduser(description)
            os.stat(path)  # for Python's own FileNotFoundError
            self._description: Any = os.path.abspath(path)
        else:
            root = tree.root_of(description)
            # To look at a part of an ODS is to make an empty one.
            self._description = {name: tree.hardware(tree.find(root, name)) or None
                                 for name in _PARTS}
            words = json.dumps(self._description)
        why = new_why()
        made = lib.binding_machine_create(c_text(path), c_text(words), why)
        try:
            self.pointer = owned(made, lib.binding_machine_destroy, why)
        except InputError as error:
            raise InputError(f"{path or 'the machine'}: {error}") from None
        self.fitting = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process makes its own."""
        return Machine, (self._description,)
