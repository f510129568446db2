"""Results whose attributes are the keys that C wrote."""
from collections.abc import Iterator, Mapping
from typing import Any

from .library import unpack


class Record(Mapping[str, Any]):
    """A map whose keys are attributes too. A null is None, and `lambda` is also `lambda_`."""

    __slots__ = ("_keys",)

    def __init__(self, keys: dict[str, Any]) -> None:
        self._keys = keys

    def __getitem__(self, key: str) -> Any:
        return self._keys[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __getattr__(self, name: str) -> Any:
        key = name.removesuffix("_")
        if name.startswith("_") or key not in self._keys:
            raise AttributeError(f"{type(self).__name__} has no key {name!r}")
        return self._keys[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._keys]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._keys})"

    def to_dict(self) -> dict[str, Any]:
        """Plain dictionaries and lists throughout."""
        return {key: _plain(value) for key, value in self.items()}


class Verdict(Record):
    """The answer for one snapshot, with the keys of `marginctl analyze --json`."""

    __slots__ = ()
    verdict: str
    reason: str | None
    detail: str | None
    margin: float | None
    margin_error: float | None
    shot: int | None
    time_s: float | None
    modes: list[Record]
    equilibrium: Record

    def mode(self, n: int) -> Record:
        """The result for one toroidal mode number."""
        for mode in self.modes:
            if mode.n == n:
                return mode
        raise KeyError(f"the verdict has no n = {n}")

    def __repr__(self) -> str:
        words = self.verdict + (f" ({self.reason})" if self.reason else "")
        if self.margin is not None:
            words += f", margin {self.margin:.3f} +- {self.margin_error or 0:.3f}"
        return f"<Verdict {words}{f': {self.detail}' if self.detail else ''}>"


def unpack_verdict(reply: Any, **more: Any) -> Verdict:
    return Verdict(unpack(reply, Record)._keys | more)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(element) for element in value]
    return value.to_dict() if isinstance(value, Record) else value
