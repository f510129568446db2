"""Fixtures that run the built programs on private directories."""
import contextlib
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest
import zmq

import wire

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / os.environ.get("MARGIND_BUILD", "build") / "bin"
SANITIZED = b"san_init" in (BIN / "margind").read_bytes()
os.environ.setdefault("TSAN_OPTIONS", f"suppressions={ROOT}/tests/system/tsan.suppressions")


def run_marginctl(*words, **options):
    return subprocess.run([BIN / "marginctl", *map(str, words)], capture_output=True, text=True,
                          timeout=300, check=False, **options)


def open_to_the_network(pid):
    """The TCP addresses beyond loopback on which a process listens, as /proc writes them."""
    listening, loopback = "0A", ("7F", "0" * 24 + "01000000")  # 127.x.x.x and ::1, little-endian
    sockets = set()
    for fd in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # closed since it was listed
            sockets.add(os.readlink(fd).rpartition(":")[2])
    rows = [line.split() for table in Path(f"/proc/{pid}/net").glob("tcp*")
            for line in table.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == listening and f"[{row[9]}]" in sockets
            and not row[1].partition(":")[0].endswith(loopback)]


class Daemon:
    """margind and ways to reach it. Unless told otherwise it has all the time that it needs."""

    def __init__(self, folder, context):
        self.folder, self.context = folder, context
        self.runtime_dir, self.state_dir = folder / "run", folder / "state"
        self.log_path = self.state_dir / "margind.sqlite"
        self.directories = ["--runtime-dir", self.runtime_dir, "--state-dir", self.state_dir]
        self.process, self.links = None, []

    def command(self, *options, rigged=False):
        patient = [] if "--config" in options else ["--deadline-ms", "60000"]
        program = BIN / ("margind-rigged" if rigged else "margind")
        return [str(word) for word in (program, *self.directories, *patient, *options)]

    def start(self, *options, rigged=False, env=None, **popen):
        environment = {**os.environ, "MARGIND_RIG": str(self.folder), **(env or {})}
        with open(self.folder / "stderr", "w", encoding="utf-8") as stderr:
            self.process = subprocess.Popen(self.command(*options, rigged=rigged), stderr=stderr,
                                            env=environment, **popen)
        wire.wait_until(lambda: "ready:" in self.stderr() or self.process.poll() is not None)
        assert self.process.poll() is None, self.stderr()
        return self

    def refusal(self, *options):
        """What a daemon that will not start has to say."""
        result = subprocess.run(self.command(*options), capture_output=True, text=True,
                                timeout=60, check=False)
        assert result.returncode in (1, 2), result.stderr
        return result.stderr

    def stop(self, number=signal.SIGTERM):
        """Returns the exit status."""
        self.process.send_signal(number)
        return self.process.wait(wire.PATIENCE_S)

    def stderr(self):
        return (self.folder / "stderr").read_text(errors="replace")

    def endpoint(self, name):
        return f"ipc://{self.runtime_dir}/{name}.sock"

    def connect(self, kind, endpoint, **options):
        self.links.append(wire.Link(self.context, kind, endpoint, **options))
        return self.links[-1]

    def producer(self, **options):
        return self.connect(zmq.DEALER, self.endpoint("submit"), **options)

    def subscriber(self, **options):
        """To every topic. Its first message, which is left unread, shows that it has joined."""
        link = self.connect(zmq.SUB, self.endpoint("publish"), **options)
        link.socket.subscribe(b"")
        assert link.poll(wire.PATIENCE_S)
        return link

    def control(self, command):
        link = wire.Link(self.context, zmq.REQ, self.endpoint("control"))
        with link.socket:
            return link.ask({"version": 1, "command": command})

    def status(self):
        return self.control("status")

    def send_each(self, producer, *messages):
        """Waits after each until the daemon has read it."""
        for message in messages:
            received = self.status()["counters"]["received"]
            producer.send(message)
            wire.wait_until(lambda n=received + 1: self.status()["counters"]["received"] == n)

    def ctl(self, *words, **options):
        return run_marginctl(*self.directories, *words, **options)

    def ctl_json(self, *words):
        return [json.loads(line) for line in self.ctl(*words, "--json").stdout.splitlines()]

    def wait_for_log(self):
        wire.wait_until(lambda: self.status()["counters"]["log_waiting"] == 0)

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(f"file:{self.log_path}?mode=ro", uri=True)) as log:
            return log.execute(sql).fetchall()

    def memory_mb(self):
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / 1e6


@pytest.fixture
def margind():
    """A daemon that has not been started. If it is still running at the end it must stop cleanly,
    which is also where the sanitizers speak."""
    folder = Path(tempfile.mkdtemp(prefix="margind-"))  # short enough for a socket's path
    daemon = Daemon(folder, zmq.Context())
    try:
        yield daemon
        if daemon.process and daemon.process.returncode is None:
            assert open_to_the_network(daemon.process.pid) == []
            assert daemon.stop() == 0, daemon.stderr()
        if daemon.process:
            assert "Sanitizer" not in daemon.stderr(), daemon.stderr()
    finally:
        if daemon.process:
            daemon.stop(signal.SIGKILL)
        daemon.context.destroy(linger=0)
        shutil.rmtree(folder)


@pytest.fixture
def marginctl():
    """Runs marginctl with no daemon in mind."""
    return run_marginctl


@pytest.fixture
def shared():
    if not (ROOT.parent / "shared").is_dir():
        pytest.skip("../shared is not there")
    return ROOT.parent / "shared"


@pytest.fixture
def free_port():
    """Call it for a loopback port that nothing uses."""
    def find():
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]
    return find
