"""Talking to the daemon. What may be trusted, and for how long, is decided by libmargin-client."""
import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from .library import FilePath, c_text, ffi, lib, new_why, owned, text, unpack
from .records import Record, Verdict, unpack_verdict
from .sources import Source, one_snapshot

# C does not return for a signal, so a long wait is made of short ones, between which Ctrl-C works.
WAIT_MS = 100
_LONGEST_MS = 2**31 - 1

_Self = TypeVar("_Self", bound="_Connection")


def _milliseconds(timeout_s: float) -> int:
    return math.ceil(min(max(1e3 * timeout_s, 0), _LONGEST_MS))


def _short_waits_ms(timeout_s: float | None) -> Iterator[int]:
    end = time.monotonic() + (math.inf if timeout_s is None else timeout_s)
    while (left_ms := _milliseconds(end - time.monotonic())) > WAIT_MS:
        yield WAIT_MS
    yield left_ms


class _Address:
    def __init__(self, runtime_dir: FilePath | None = None, endpoint: str | None = None,
                 server_key: FilePath | None = None, secret_key: FilePath | None = None) -> None:
        self._texts = {"runtime_dir": c_text(runtime_dir), "endpoint": c_text(endpoint),
                       "server_key_file": c_text(server_key), "secret_key_file": c_text(secret_key)}
        self.pointer = ffi.new("struct binding_address *", self._texts)


class _Connection:
    """With no address: this user's daemon, or else the system's. It need not be running yet."""

    _open: Callable[..., Any]
    _close: Callable[..., None]
    _descriptor: Callable[..., int]

    def __init__(self, runtime_dir: FilePath | None = None, *, endpoint: str | None = None,
                 server_key: FilePath | None = None, secret_key: FilePath | None = None) -> None:
        address, why = _Address(runtime_dir, endpoint, server_key, secret_key), new_why()
        self._link = owned(self._open(address.pointer, why), self._close, why)
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def _held(self) -> Iterator[Any]:
        with self._lock:
            if self._link is None:
                raise ValueError(f"the {type(self).__name__} is closed")
            yield self._link

    def fileno(self) -> int:
        """For select() and asyncio: readable whenever there may be news."""
        with self._held() as link:
            return self._descriptor(link)

    def close(self) -> None:
        with self._lock:
            if self._link is not None:
                ffi.release(self._link)
                self._link = None

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Subscriber(_Connection):
    """Follows the daemon. A verdict that no daemon vouches for at this moment is `unknown`."""

    _open = lib.binding_subscriber_open
    _close = lib.binding_subscriber_close
    _descriptor = lib.binding_subscriber_fd

    def next(self, timeout_s: float | None = None) -> Verdict:
        """Each verdict in turn. Silence, expiry, a gap and a restart come as `unknown`, `stale`.
        When the time is up it gives the one still in force, with `news` false."""
        news = ffi.new("bool *")
        for wait_ms in _short_waits_ms(timeout_s):
            with self._held() as link:
                verdict = unpack_verdict(lib.binding_next(link, wait_ms, news), news=news[0])
            if verdict.news:
                break
        return verdict

    def latest(self) -> Verdict:
        """The verdict in force. It passes over what has queued up, and never blocks."""
        with self._held() as link:
            return unpack_verdict(lib.binding_latest(link))

    def __iter__(self) -> Iterator[Verdict]:
        while True:
            yield self.next()


class Submitter(_Connection):
    """Sends snapshots: any one source, or {"measurements": a slice} for a daemon with a machine."""

    _open = lib.binding_submitter_open
    _close = lib.binding_submitter_close
    _descriptor = lib.binding_submitter_fd

    def ask(self, source: Source, timeout_s: float = 5, *, shot: int | None = None,
            time_s: float | None = None) -> Verdict:
        """Sends a snapshot and waits for its verdict, which is `unknown` if none comes in time."""
        snapshot = one_snapshot(source, shot=shot, time_s=time_s)
        with self._held() as link:
            return unpack_verdict(lib.binding_ask(link, snapshot, _milliseconds(timeout_s)))

    def submit(self, source: Source, timeout_s: float = 5, *, shot: int | None = None,
               time_s: float | None = None) -> int:
        """Sends a snapshot and returns its id. Raises ConnectionError if no daemon takes it."""
        snapshot, why = one_snapshot(source, shot=shot, time_s=time_s), new_why()
        with self._held() as link:
            number: int = lib.binding_submit(link, snapshot, _milliseconds(timeout_s), why)
        if number == 0:
            raise ConnectionError(text(why))
        return number

    def answer(self, timeout_s: float = 5) -> Verdict:
        """The next answer; `id` says to what. If none comes in time it is `unknown`, with no id."""
        for wait_ms in _short_waits_ms(timeout_s):
            with self._held() as link:
                verdict = unpack_verdict(lib.binding_answer(link, wait_ms))
            if verdict.id is not None:
                break
        return verdict


def status(runtime_dir: FilePath | None = None, timeout_s: float = 5, **address: Any) -> Record:
    """The keys of `marginctl status --json`. Raises ConnectionError if no daemon answers."""
    where, why = _Address(runtime_dir, **address), new_why()
    reply: Record | None = unpack(
        lib.binding_status(where.pointer, _milliseconds(timeout_s), why), Record)
    if reply is None:
        raise ConnectionError(text(why))
    return reply
