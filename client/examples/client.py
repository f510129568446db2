#!/usr/bin/env python3
"""A margind client that needs only pyzmq, msgpack and docs/protocol.md.

    client.py RUNTIME_DIR FILE.geqdsk

Submits one equilibrium, and prints the verdict as a subscriber sees it.
"""
import json
import re
import struct
import sys
import time
from itertools import islice
from typing import Any, Iterator

import msgpack
import zmq

Message = dict[str, Any]
SOURCE = "client.py"


def read_geqdsk(path: str) -> Message:
    """Only tidy files; marginctl reads the rest."""
    with open(path, encoding="ascii") as file:
        r_count, z_count = map(int, file.readline().split()[-2:])
        values = map(float, re.findall(r"[-+]?\d*\.\d+[eE][-+]?\d+", file.read()))
    width, height, _, r_min, z_middle, _, _, psi_axis, psi_boundary, *_ = islice(values, 20)
    f_tm, pressure_pa, ff_prime, p_prime = (float64s(values, r_count) for _ in range(4))
    return {
        "version": 1, "kind": "equilibrium", "source": SOURCE, "id": 1,
        "sent_unix_ns": time.time_ns(),
        "r_count": r_count, "r_min_m": r_min, "r_max_m": r_min + width,
        "z_count": z_count, "z_min_m": z_middle - height / 2, "z_max_m": z_middle + height / 2,
        "psi": float64s(values, r_count * z_count),
        "psi_axis": psi_axis, "psi_boundary": psi_boundary,
        "f_tm": f_tm, "pressure_pa": pressure_pa, "ff_prime": ff_prime, "p_prime": p_prime,
    }


def float64s(values: Iterator[float], count: int) -> bytes:
    return struct.pack(f"<{count}d", *islice(values, count))


def receive(socket: "zmq.Socket[bytes]") -> tuple[bytes, Message]:
    topic, _, body = socket.recv().partition(b" ")
    return topic, msgpack.unpackb(body)


def connect(kind: int, endpoint: str) -> "zmq.Socket[bytes]":
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
    socket.setsockopt(zmq.LINGER, 0)
    socket.setsockopt(zmq.RCVTIMEO, 10_000)
    socket.connect(endpoint)
    return socket


def main(runtime_dir: str, path: str) -> int:
    subscriber = connect(zmq.SUB, f"ipc://{runtime_dir}/publish.sock")
    subscriber.setsockopt(zmq.SUBSCRIBE, b"verdict ")
    subscriber.setsockopt(zmq.SUBSCRIBE, b"heartbeat ")
    receive(subscriber)  # a heartbeat answers the subscription: from here on nothing is missed

    submitter = connect(zmq.DEALER, f"ipc://{runtime_dir}/submit.sock")
    submitter.send(msgpack.packb(read_geqdsk(path)))
    topic, answer = receive(submitter)
    if topic == b"skipped":
        sys.exit("a newer snapshot overtook this one")

    verdict: Message = {}
    while (verdict.get("run"), verdict.get("sequence")) != (answer["run"], answer["sequence"]):
        _, verdict = receive(subscriber)
    print(json.dumps(verdict))
    in_force = time.time_ns() < verdict["valid_until_unix_ns"]
    return 0 if in_force and verdict["verdict"] == "stable" else 1


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        sys.exit(main(*sys.argv[1:]))
    except zmq.Again:
        sys.exit("the daemon does not answer")
