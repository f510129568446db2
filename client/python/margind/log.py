"""The daemon's log."""
from typing import TYPE_CHECKING, Any

import msgpack

from .library import FilePath, c_text, callback, ffi, lib, new_why, text
from .tables import Table

if TYPE_CHECKING:
    import pandas


def read_log(shot: int | None = None, *, state_dir: FilePath | None = None,
             limit: int | None = None, replayed: bool = False) -> "pandas.DataFrame":
    """The logged verdicts, oldest first, as in to_dataframe(). The daemon need not be running.

    `limit` keeps the newest so many. A shot means its live rows, or its replayed ones if it has no
    others or with `replayed`. The log is found as marginctl finds it.
    """
    table = Table()

    def visit(packed: Any, size: int) -> bool:
        table.add(msgpack.unpackb(ffi.buffer(packed, size)))
        return True

    why = new_why()
    with callback("bool(const char *, size_t)", visit) as visitor:
        read = lib.binding_read_log(c_text(state_dir), shot or 0, replayed, limit or 0, visitor,
                                    why)
    if not read:
        raise OSError(text(why))
    return table.to_pandas()
