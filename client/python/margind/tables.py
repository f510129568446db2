"""Many verdicts as one table. The columns follow from C's table of keys."""
import array
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .extras import require
from .library import DESCRIPTION
from .units import unit_of

if TYPE_CHECKING:
    import pandas
    import xarray


class Column(NamedTuple):
    name: str
    groups: tuple[str, ...]  # the maps within the verdict that lead to the key
    key: str
    type: str
    words: tuple[str | None, ...] = ()  # all that a text can be, if they are fixed

    def value(self, record: Mapping[str, Any] | None) -> Any:
        """A list of words is joined, and a null is NaN in a real column."""
        for group in self.groups:
            record = record and record.get(group)
        value = record.get(self.key) if record else None
        if self.type == "real":
            return math.nan if value is None else value
        return "; ".join(value) or None if isinstance(value, list) else value


def columns_of(keys: Mapping[str, Any]) -> Iterator[Column]:
    """A group's keys follow its name, but for those of `equilibrium`. Lists of maps stay out."""
    for key, about in keys.items():
        if about["type"] == "group":
            prefix = "" if key == "equilibrium" else f"{key}_"
            for inner in columns_of(about["keys"]):
                yield inner._replace(name=prefix + inner.name, groups=(key, *inner.groups))
        elif about["type"] != "list":
            yield Column(key, (), key, about["type"], tuple(about["words"]))


VERDICT_COLUMNS = list(columns_of(DESCRIPTION["keys"]))
MODE_COLUMNS = [column for column in columns_of(DESCRIPTION["keys"]["modes"]["keys"])
                if column.key != "n"]
_FILE_COLUMN = Column("file", (), "file", "text")


def to_dataset(verdicts: Iterable[Mapping[str, Any]]) -> "xarray.Dataset":
    """Over `time`, in the verdicts' order, and `n`. A mode's key that the verdict has too, such as
    `margin`, becomes `mode_margin`. `time` has a coordinate when every verdict has a time."""
    rows = list(verdicts)
    modes = [{mode["n"]: mode for mode in row["modes"]} for row in rows]
    ns = sorted({n for by_n in modes for n in by_n})
    variables = {}
    for column in [*VERDICT_COLUMNS, _FILE_COLUMN]:
        solved = (*column.groups, column.key)[0] in DESCRIPTION["solver_keys"]
        if solved or any(_says_something(row.get(column.key)) for row in rows):
            variables[column.name] = _variable(("time",), column, rows)
    for column in MODE_COLUMNS:
        name = f"mode_{column.name}" if column.name in DESCRIPTION["keys"] else column.name
        _, values, units = _variable((), column, [by_n.get(n) for by_n in modes for n in ns])
        variables[name] = (("time", "n"), values.reshape(len(rows), len(ns)), units)

    coordinates: dict[str, Any] = {"n": ns}
    if rows and all(row["time_s"] is not None for row in rows):
        coordinates["time"] = variables.pop("time_s")
    dataset: xarray.Dataset = require("xarray", "xarray").Dataset(variables, coordinates)
    return dataset


def _says_something(value: Any) -> bool:
    return value is not False and value not in (None, [])  # 0 equals False


def _variable(dimensions: tuple[str, ...], column: Column, records: list[Any]) -> Any:
    """In types that netCDF can store: a null is NaN or an empty text."""
    values = [column.value(record) for record in records]
    if column.type in ("text", "texts"):
        return dimensions, np.array([value or "" for value in values], dtype=object), {}
    exact = column.type != "real" and None not in values
    return dimensions, np.array(values, None if exact else float), {"units": unit_of(column.key)}


class Table:
    """Takes verdicts one at a time, and keeps only their columns."""

    def __init__(self) -> None:
        self._rows = 0
        self._verdicts = self._new_columns(VERDICT_COLUMNS)
        self._modes: dict[int, dict[Column, Any]] = {}
        self._words: dict[str, str] = {}

    def add(self, verdict: Mapping[str, Any]) -> None:
        modes = {mode["n"]: mode for mode in verdict["modes"]}
        for n in modes.keys() - self._modes.keys():
            self._modes[n] = self._new_columns(MODE_COLUMNS)
        self._append(self._verdicts, verdict)
        for n, columns in self._modes.items():
            self._append(columns, modes.get(n))
        self._rows += 1

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        named = {column.name: (column, values) for column, values in self._verdicts.items()}
        for n, columns in sorted(self._modes.items()):
            named |= {f"{each.name}_n{n}": (each, values) for each, values in columns.items()}
        # Nanoseconds since 1970 do not fit a float, so a null must not make one of them.
        types = {"real": "float64", "integer": "Int64", "bool": "boolean"}
        table = pandas.DataFrame({
            name: pandas.Series(values, dtype=types.get(column.type, "object"))
            for name, (column, values) in named.items()})
        table.attrs["units"] = {name: unit_of(column.key) for name, (column, _) in named.items()
                                if column.type in ("real", "integer")}
        return table

    def _new_columns(self, columns: list[Column]) -> dict[Column, Any]:
        return {column: (array.array("d", [math.nan]) if column.type == "real" else [None])
                * self._rows for column in columns}

    def _append(self, columns: dict[Column, Any], record: Mapping[str, Any] | None) -> None:
        for column, values in columns.items():
            value = column.value(record)
            values.append(self._words.setdefault(value, value) if type(value) is str else value)


def to_dataframe(verdicts: Iterable[Mapping[str, Any]]) -> "pandas.DataFrame":
    """One row a verdict. A mode's keys end in its n, as `margin_n1`. attrs["units"] has units."""
    table = Table()
    for verdict in verdicts:
        table.add(verdict)
    return table.to_pandas()
