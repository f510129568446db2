"""margind-epics: the daemon's verdicts as process variables, over Channel Access and PVAccess."""
import argparse
import ipaddress
import itertools
import math
import os
import re
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .client import Subscriber, status
from .extras import require
from .library import DESCRIPTION, InputError
from .records import Verdict
from .tables import MODE_COLUMNS, VERDICT_COLUMNS, Column
from .units import unit_of

# EPICS' severities, and the statuses that say why.
NO_ALARM, MINOR, MAJOR, INVALID = range(4)
NO_STATUS, STATE_STATUS, TIMEOUT_STATUS, UNDEFINED_STATUS = 0, 7, 10, 17

ENUMERATED = ("verdict", "alarm")
SEVERITIES = {"stable": NO_ALARM, "unknown": MINOR, "unstable": MAJOR,
              "ok": NO_ALARM, "warning": MINOR, "alarm": MAJOR}
MODE_KEYS = ("verdict", "kind", "margin", "margin_error", "margin_no_wall",
             "wall_growth_rate_per_s")
HEALTH_COLUMNS = (Column("healthy", (), "healthy", "bool"),
                  Column("faults", (), "faults", "texts"))
TEXT_BYTES_MAX = 1023

# What is shown in place of a verdict that is not about the machine.
REPLAYED = {"verdict": "unknown", "reason": "stale", "detail": "the daemon is replaying old data",
            "alarm": "alarm", "alarm_cause": "no_verdict", "replayed": True, "modes": []}

# EPICS drops updates when its queue of records is full. So they are paced, and also repeated.
SHORTEST_UPDATE_S = 0.01
REPEAT_EVERY_S = 1.0
HEALTH_EVERY_S = 0.5
HEALTH_TIMEOUT_S = 1.0
LOOPBACK = "127.0.0.1"


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="margind-epics", description="Serve margind's verdicts to EPICS clients.",
        epilog="Example: margind-epics --prefix TOK:MHD: --listen 10.0.0.5")
    parser.add_argument("--prefix", default="MARGIND:", help="of every name (default: %(default)s)")
    parser.add_argument("--listen", type=ipaddress.IPv4Address, default=LOOPBACK, metavar="ADDRESS",
                        help="the interface to serve on; 0.0.0.0 is all (default: %(default)s)")
    parser.add_argument("--n-max", type=int, choices=range(1, 31), default=3, metavar="N",
                        help="serve the modes from n = 1 to this (default: %(default)s)")
    parser.add_argument("--runtime-dir", type=Path, metavar="DIR",
                        help="the daemon's sockets (default: as for marginctl)")
    parser.add_argument("--replayed", action="store_true",
                        help="take replayed verdicts as valid, to try out screens")
    parser.add_argument("--version", action="version", version=f"%(prog)s {DESCRIPTION['release']}")
    arguments = parser.parse_args()
    if not re.fullmatch(r"[\w:+\-\[\]<>;]{0,24}", arguments.prefix, re.ASCII):
        parser.error("--prefix: expected up to 24 letters, digits and _ : + - [ ] < > ;")
    return arguments


def network_environment(listen: ipaddress.IPv4Address) -> dict[str, str]:
    """EPICS takes its interfaces from the environment, and by default broadcasts on all of them."""
    settings = {"EPICS_CAS_INTF_ADDR_LIST": str(listen), "EPICS_PVAS_INTF_ADDR_LIST": str(listen)}
    for client in ("EPICS_CA", "EPICS_PVA"):  # an IOC is a client too
        settings |= {f"{client}_AUTO_ADDR_LIST": "NO", f"{client}_ADDR_LIST": LOOPBACK,
                     f"{client}_NAME_SERVERS": ""}
    for server in ("EPICS_CAS", "EPICS_PVAS"):
        automatic, listed = f"{server}_AUTO_BEACON_ADDR_LIST", f"{server}_BEACON_ADDR_LIST"
        if listen.is_loopback:
            settings |= {automatic: "NO", listed: LOOPBACK}
        else:
            settings[automatic] = os.environ.get(automatic, "YES")
    return settings


def keep_udp_on_loopback() -> None:
    """PVXS binds its UDP sockets to every interface, whatever it is told. Once they are tied to
    one device, the kernel gives them nothing from another."""
    for descriptor in Path("/proc/self/fd").iterdir():
        if descriptor.is_socket():
            with socket.socket(fileno=os.dup(int(descriptor.name))) as each:
                if each.type == socket.SOCK_DGRAM and each.family != socket.AF_UNIX:
                    each.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")


class Variable:
    """One key as a record. A null number is NaN, and INVALID."""

    def __init__(self, name: str, column: Column) -> None:
        builder = require("softioc.builder", "epics")
        self._column = column
        self._states = [word or "none" for word in column.words] if column.key in ENUMERATED else []
        self._shown: tuple[Any, int, int] | None = None
        if self._states:
            self._record = builder.mbbIn(name, *self._states)
        elif column.type == "text" and column.words:
            self._record = builder.stringIn(name)
        elif column.type in ("text", "texts"):
            self._record = builder.longStringIn(name, length=TEXT_BYTES_MAX + 1)
        elif column.type == "bool":
            self._record = builder.boolIn(name, "no", "yes")
        else:
            unit = unit_of(column.key)
            self._record = builder.aIn(name, EGU="" if unit == "1" else unit,
                                       PREC=4 if column.type == "real" else 0)
        self.show(None, valid=False)

    def show(self, record: Mapping[str, Any] | None, valid: bool) -> None:
        value, severity = self._value_and_severity(self._column.value(record))
        if not valid:
            shown = (value, INVALID, TIMEOUT_STATUS)
        elif record is None or severity == INVALID:
            shown = (value, INVALID, UNDEFINED_STATUS)
        else:
            shown = (value, severity, STATE_STATUS if severity else NO_STATUS)
        if shown != self._shown:  # math.nan, being one object, equals itself in a tuple
            self._shown = shown
            self.repeat()

    def repeat(self) -> None:
        assert self._shown is not None
        self._record.set(*self._shown)

    def _value_and_severity(self, value: Any) -> tuple[Any, int]:
        if self._states:
            return self._states.index(value) if value else 0, SEVERITIES.get(value, INVALID)
        if self._column.type in ("text", "texts"):
            return (value or "").encode()[:TEXT_BYTES_MAX].decode(errors="ignore"), NO_ALARM
        if self._column.type == "bool":
            unhealthy = self._column.key == "healthy" and not value
            return int(bool(value)), MAJOR if unhealthy else NO_ALARM
        return (math.nan, INVALID) if value is None or math.isnan(value) else (value, NO_ALARM)


class Board:
    """All the records. Their names are the keys in capitals, a mode's after N1:, N2: and so on."""

    def __init__(self, prefix: str, n_max: int) -> None:
        def variables(start: str, columns: Iterable[Column]) -> list[Variable]:
            return [Variable(f"{prefix}{start}{each.name.upper()}", each) for each in columns]

        # An EPICS number cannot hold nanoseconds since 1970, and health has its own source.
        self._verdict = variables("", (each for each in VERDICT_COLUMNS
                                       if not each.key.endswith("_ns") and each.key != "faults"))
        self._modes = {n: variables(f"N{n}:", (c for c in MODE_COLUMNS if c.key in MODE_KEYS))
                       for n in range(1, n_max + 1)}
        self._health = variables("", HEALTH_COLUMNS)

    def show_verdict(self, verdict: Mapping[str, Any]) -> None:
        valid = verdict["reason"] != "stale"
        modes = {mode["n"]: mode for mode in verdict["modes"]}
        for variable in self._verdict:
            variable.show(verdict, valid)
        for n, variables in self._modes.items():
            for variable in variables:
                variable.show(modes.get(n), valid)

    def show_health(self, health: Mapping[str, Any] | None) -> None:
        for variable in self._health:
            variable.show(health, valid=health is not None)

    def repeat_verdict(self) -> None:
        for variable in itertools.chain(self._verdict, *self._modes.values()):
            variable.repeat()


def _watch_health(board: Board, runtime_dir: Path | None, stop: threading.Event) -> None:
    """The status, unlike a verdict, is there between shots too."""
    try:
        while not stop.is_set():
            try:
                board.show_health(status(runtime_dir, HEALTH_TIMEOUT_S))
            except ConnectionError:
                board.show_health(None)
            stop.wait(HEALTH_EVERY_S)
    finally:
        stop.set()  # nothing may be left showing that no one keeps up to date


def _news(subscriber: Subscriber) -> Iterator[Verdict]:
    """Of the verdicts that have queued up: the last, and each after which the state changes."""
    verdict = subscriber.next(REPEAT_EVERY_S / 2)
    while verdict.news and (following := subscriber.next(0)).news:
        if any(verdict[key] != following[key] for key in ENUMERATED):
            yield verdict
        verdict = following
    yield verdict


def _follow(board: Board, subscriber: Subscriber, take_replayed: bool,
            stop: threading.Event) -> None:
    repeated = time.monotonic()
    while not stop.is_set():
        for verdict in _news(subscriber):
            board.show_verdict(REPLAYED if verdict.replayed and not take_replayed else verdict)
        if time.monotonic() - repeated > REPEAT_EVERY_S:
            repeated = time.monotonic()
            board.repeat_verdict()
        time.sleep(SHORTEST_UPDATE_S)


def _start_ioc() -> None:
    require("softioc.builder", "epics").LoadDatabase()
    access_rules = os.fsencode(Path(__file__).with_name("read_only.acf"))
    require("epicscorelibs.ioc", "epics").dbCore.asSetFilename(access_rules)
    dispatcher = require("softioc.asyncio_dispatcher", "epics").AsyncioDispatcher()
    require("softioc.softioc", "epics").iocInit(dispatcher)


def _serve(arguments: argparse.Namespace) -> None:
    """Until it is interrupted, or something has gone wrong."""
    with socket.socket() as probe:  # EPICS would hang on an address that is not this computer's
        probe.bind((str(arguments.listen), 0))
    os.environ.update(network_environment(arguments.listen))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    stop = threading.Event()
    board = Board(arguments.prefix, arguments.n_max)
    _start_ioc()
    if arguments.listen.is_loopback:
        keep_udp_on_loopback()
    with Subscriber(arguments.runtime_dir) as subscriber:
        print(f"ready: serving {arguments.prefix}VERDICT and the rest on {arguments.listen}",
              flush=True)
        health = threading.Thread(target=_watch_health, args=(board, arguments.runtime_dir, stop))
        health.start()
        try:
            _follow(board, subscriber, arguments.replayed, stop)
        finally:
            stop.set()
            health.join()


def main() -> int:
    arguments = _parse_arguments()
    try:
        _serve(arguments)
    except KeyboardInterrupt:
        return 0
    except (InputError, ModuleNotFoundError) as error:
        print(f"margind-epics: {error}", file=sys.stderr)
    except OSError as error:
        print(f"margind-epics: cannot serve on {arguments.listen}: {error}", file=sys.stderr)
    return 2
