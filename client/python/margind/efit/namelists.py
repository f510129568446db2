"""Fortran namelists, read by f90nml, with errors that name the file and the variable."""
import contextlib
import io
import math
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import f90nml

from ..library import InputError

FILE_BYTES_MAX = 4 << 20
# "1000*0.0" and "X(1000)" take a few bytes to write, and as much memory as they say.
VALUES_MAX = 1_000_000


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(FILE_BYTES_MAX + 1)
    if len(content) > FILE_BYTES_MAX:
        raise InputError(f"{path}: it is over {FILE_BYTES_MAX >> 20} MB")
    return "\n".join(content.decode("utf-8-sig", errors="replace").splitlines()) + "\n"


def opening(name: str, text: str) -> re.Match[str] | None:
    return re.search(rf"^[ \t]*[&$]{name}\b", text, re.IGNORECASE | re.MULTILINE)


class Namelist:
    """The first of that name in a file, as Fortran would read it. Empty if there is none."""

    def __init__(self, path: Path, text: str, name: str) -> None:
        self.where = f"{path}: &{name.upper()}"
        self._values: Mapping[str, Any] = {}
        if start := opening(name, text):
            # Up to the next one, so that nothing in the others can get in the way.
            rest = text[start.end():]
            following = opening(r"(?!end\b)[a-z]\w*", rest)
            self._values = self._parse(start[0] + rest[:following and following.start()])[name]

    def _parse(self, text: str) -> Any:
        uncommented = re.sub(r"!.*", "", text)
        counts = re.findall(r"\b\d+(?=\*)", uncommented)
        shapes = [re.findall(r"\d+", index) for index in re.findall(r"\([-\d\s:,]+\)", uncommented)]
        sizes = [math.prod(map(float, numbers)) for numbers in shapes]
        if sum(map(float, counts)) + max(sizes, default=0) > VALUES_MAX:
            raise InputError(f"{self.where} has over {VALUES_MAX:,} values")
        parser = f90nml.Parser()
        parser.global_start_index = 1
        try:
            with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
                warnings.simplefilter("error")  # f90nml only warns when it drops a value
                return parser.reads(text)
        except Exception as error:  # f90nml's own are of many types, and many have no words
            raise self.error(f"cannot be read: {error or 'is it cut short?'}") from None

    def error(self, words: str) -> InputError:
        return InputError(f"{self.where}: {words}")

    def has(self, key: str) -> bool:
        return bool(self.values(key))

    def values(self, key: str) -> list[Any]:
        value = self._values.get(key)
        return value if isinstance(value, list) else [] if value is None else [value]

    def numbers(self, key: str, count: int | None = None,
                default: float | None = None) -> list[float]:
        """The first `count`, or all. With no default, each must be there."""
        values = self.values(key)
        count = len(values) if count is None else count
        numbers = []
        for index, value in enumerate((values + [None] * count)[:count], start=1):
            value = default if value is None else value
            if not isinstance(value, (int, float)) or not math.isfinite(value):
                name = f"{key.upper()}({index})" if count > 1 else key.upper()
                raise self.error(f"{name} is " + ("missing" if value is None else
                                                  f"{value!r}, and should be a number"))
            numbers.append(float(value))
        return numbers

    def number(self, key: str, default: float | None = None) -> float:
        return self.numbers(key, 1, default)[0]

    def names(self, key: str, count: int, prefix: str) -> list[str]:
        """A blank one is made from the prefix and its number."""
        given = (self.values(key) + [None] * count)[:count]
        return [str(name or "").strip() or f"{prefix}{number:02d}"
                for number, name in enumerate(given, start=1)]
