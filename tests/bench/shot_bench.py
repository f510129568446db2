"""How long a shot of 100,000 verdicts takes to open, from a log of ten million."""
import contextlib
import socket
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

import numpy
import zmq

import wire
from browser import chromium
from conftest import Daemon, run_marginctl

SHOT, SHOT_ROWS, OTHER_SHOT_ROWS = 2, 100_000, 5000
NUMBERS = "WITH RECURSIVE i(k) AS (SELECT ? UNION ALL SELECT k + 1 FROM i WHERE k + 1 < ?) "


def log_a_discharge(daemon):
    run_marginctl("simulate", "--out-dir", daemon.folder, "--rate", 4)
    daemon.start("--machine", daemon.folder / "machine.json", "--record", "off")
    daemon.ctl("submit", daemon.folder / "measurements.jsonl")
    assert daemon.stop() == 0


def stretch(log, table, changes):
    """Repeats each row of the discharge, whole, until the long shot is full."""
    [(count,)] = log.execute("SELECT count(*) FROM verdicts WHERE shot = 1")
    [(first,)] = log.execute("SELECT 1 + ifnull(max(row_id), 0) FROM modes")
    changes = {"row_id": f"{first} + k + {SHOT_ROWS}", "shot": SHOT, **changes}
    columns = [row[1] for row in log.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(str(changes.get(column, f'"{column}"')) for column in columns)
    log.execute(f"{NUMBERS} INSERT INTO {table} SELECT {values} FROM i CROSS JOIN {table}"
                f" WHERE row_id = 1 + k * {count} / {SHOT_ROWS}", (0, SHOT_ROWS))


def enlarge(path, rows):
    """The other shots' rows are bare and skip the summary: they only deepen the indexes."""
    with contextlib.closing(sqlite3.connect(path)) as log, log:
        log.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        # Every row gets the widest column, which a busy computer leaves out of some.
        stretch(log, "verdicts", {"time_s": "k / 1000.0", "sequence": "k + 1000",
                                  "tearing": "(SELECT max(tearing) FROM verdicts WHERE shot = 1)"})
        stretch(log, "modes", {})
        log.execute("DROP TRIGGER summarise")  # the daemon makes it again
        log.execute(f"{NUMBERS} INSERT INTO verdicts (shot, sequence, verdict)"
                    f" SELECT 3 + k / {OTHER_SHOT_ROWS}, k, 'stable' FROM i", (SHOT_ROWS, rows))
        log.execute("INSERT INTO modes (row_id, position, shot, n, verdict)"
                    f" SELECT row_id, 0, shot, 1, verdict FROM verdicts WHERE shot > {SHOT}")


def time_thrice(name, work):
    taken = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    print(f"{name:28}", *(f"{seconds:.2f} s" for seconds in taken), flush=True)


def time_verdicts(daemon, port):
    """Turn about with nobody looking and with the long shot being read, so that both meet the same
    stalls of the computer."""
    producer, taken = daemon.producer(), {False: [], True: []}
    for looking in [False, True] * 10:
        with socket.create_connection(("127.0.0.1", port)) as browser:
            if looking:
                browser.sendall(f"GET /shot?shot={SHOT} HTTP/1.1\r\nHost: localhost\r\n\r\n"
                                .encode())
            for _ in range(15):
                taken[looking].append(producer.ask(wire.snapshot())["latency_ms"])
                time.sleep(0.005)
            assert not looking or browser.recv(64).startswith(b"HTTP/1.1 200")
    for looking, name in (False, "a verdict"), (True, "a verdict, while it is read"):
        median, p99 = numpy.percentile(taken[looking][15:], [50, 99])
        print(f"{name:28} median {median:.2f} ms, 99th percentile {p99:.2f} ms")


def measure(daemon):
    time_thrice("marginctl explain",
                lambda: daemon.ctl("explain", "--shot", SHOT).check_returncode())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    daemon.start("--http", port, "--n", 1)
    try:
        with chromium() as browser:
            def open_shot(shot=SHOT):
                browser.open(f"http://127.0.0.1:{port}/#shot={shot}")
                wire.wait_until(lambda: browser.value("byId('moment-title').textContent"))
            open_shot(1)  # the browser itself is slow at first
            time_thrice("the page, from its address", open_shot)
            assert f"{SHOT_ROWS} verdicts" in browser.texts("#story-note")[0]
        time_verdicts(daemon, port)
    finally:
        daemon.stop()
        daemon.context.destroy(linger=0)


def main():
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder), zmq.Context())
        log_a_discharge(daemon)
        enlarge(daemon.log_path, int(sys.argv[1]) if sys.argv[1:] else 10_000_000)
        print(f"the log has {daemon.log_path.stat().st_size / 1e9:.1f} GB")
        measure(daemon)


if __name__ == "__main__":
    main()
