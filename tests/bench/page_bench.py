"""Whether the status page, or a crowd of browsers on it, delays a verdict."""
import contextlib
import multiprocessing
import os
import selectors
import socket
import tempfile
import time
from pathlib import Path

import numpy
import zmq

import wire
from conftest import Daemon

ROUNDS, SNAPSHOTS = 2, 60
PATHS = ["/state", "/samples/0", "/picture", "/shots", "/shot?shot=1", "/mode?shot=1&row=1",
         "/metrics"]
CASES = {"no --http": None, "no browser": (0, 0), "120 stalled": (120, 0), "120 busy": (0, 120)}


def request(path):
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def crowd(port, stalled, busy, replies):
    """Stalled browsers ask and never read; busy ones ask again as soon as they are answered. They
    stand for other machines, so they take only idle time on this one."""
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    peers = [socket.create_connection(("127.0.0.1", port)) for _ in range(stalled + busy)]
    waiting = selectors.DefaultSelector()
    for peer in peers[:stalled]:
        peer.sendall(request("/drawing.js") * 100)
    for i, peer in enumerate(peers[stalled:]):
        waiting.register(peer, selectors.EVENT_READ, request(PATHS[i % len(PATHS)]))
        peer.sendall(waiting.get_key(peer).data)
    while True:
        for key, _ in waiting.select():
            if key.fileobj.recv(1 << 20).startswith(b"HTTP/1.1"):
                replies.value += 1
                key.fileobj.sendall(key.data)


def measure(case, replies):
    """Each verdict's time from sending to receipt, in ms, with random pauses between them."""
    with contextlib.ExitStack() as stack:
        daemon = Daemon(Path(stack.enter_context(tempfile.TemporaryDirectory())), zmq.Context())
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        daemon.start("--n", 1, "--record", "all", *(["--http", port] if case else []))
        stack.callback(daemon.stop)
        if case:
            browsers = multiprocessing.Process(target=crowd, args=(port, *case, replies))
            browsers.start()
            stack.callback(browsers.kill)
        producer, times = daemon.producer(), []
        stack.callback(daemon.context.destroy, linger=0)
        for pause_s in numpy.random.default_rng(1).uniform(0.005, 0.025, SNAPSHOTS + 10):
            time.sleep(pause_s)
            start = time.perf_counter()
            assert producer.ask(wire.snapshot(shot=1))["verdict"] == "stable"
            times.append(1000 * (time.perf_counter() - start))
        return times[10:]


def main():
    times = {name: [] for name in CASES}
    replies = {name: multiprocessing.RawValue("q") for name in CASES}
    for _ in range(ROUNDS):
        for name, case in CASES.items():
            times[name] += measure(case, replies[name])
    print(f"{'':12} {'p50 ms':>8} {'p99 ms':>8} {'max ms':>8} {'p50 ratio':>10} {'replies':>8}")
    for name, taken in times.items():
        p50, p99, most = numpy.percentile(taken, [50, 99, 100])
        print(f"{name:12} {p50:8.2f} {p99:8.2f} {most:8.2f} "
              f"{p50 / numpy.median(times['no --http']):10.2f} {replies[name].value:8}")


if __name__ == "__main__":
    main()
