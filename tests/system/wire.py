"""The daemon's protocol for tests, sharing no code with the product."""
import functools
import re
import time
from pathlib import Path

import msgpack
import numpy
import zmq

DATA = Path(__file__).resolve().parent.parent / "data"
PATIENCE_S = 60


@functools.lru_cache(maxsize=None)
def _read_geqdsk(path):
    title, _, body = path.read_text().partition("\n")
    r_count, z_count = map(int, title.split()[-2:])
    values = numpy.array(re.findall(r"[-+]?\d\.\d+[eE][-+]\d\d", body), dtype="<f8")
    width, height, _, r_min, z_middle, _, _, psi_axis, psi_boundary = values[:9].tolist()
    f_tm, pressure = values[20:20 + 2 * r_count].reshape(2, r_count)
    psi = values[20 + 4 * r_count:][:r_count * z_count]
    return {"version": 1, "r_count": r_count, "z_count": z_count,
            "r_min_m": r_min, "r_max_m": r_min + width,
            "z_min_m": z_middle - height / 2, "z_max_m": z_middle + height / 2,
            "psi_axis": psi_axis, "psi_boundary": psi_boundary, "psi": psi.tobytes(),
            "f_tm": f_tm.tobytes(), "pressure_pa": pressure.tobytes()}


def snapshot(name="dshape_P0.80.geqdsk", **changes):
    """A tidy G-EQDSK file of tests/data as a message."""
    return {**_read_geqdsk(DATA / name), **changes}


def scripted(margin=0.5, seconds=0, hangs=False, early=False, **changes):
    """A snapshot that tells margind-rigged's solver what to find; a NaN margin is bad input."""
    script = numpy.zeros(17)
    script[:5] = -12345, margin, seconds, hangs, early
    return {"version": 1, "r_count": 17, "z_count": 17, "r_min_m": 1, "r_max_m": 2,
            "z_min_m": -1, "z_max_m": 1, "psi": bytes(8 * 17 * 17), "f_tm": bytes(8 * 17),
            "pressure_pa": bytes(8 * 17), "q": script.tobytes(), **changes}


def wait_until(condition, seconds=PATIENCE_S):
    """Returns the condition's first true value."""
    until = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < until, "waited in vain"
        time.sleep(0.005)
    return value


class Link:
    """One connection. Received messages are maps, with their topic under "topic"."""

    def __init__(self, context, kind, endpoint, **options):
        self.socket = context.socket(kind)
        self.socket.linger = 0
        for name, value in options.items():
            setattr(self.socket, name, value)
        self.socket.connect(endpoint)

    def send(self, message):
        self.socket.send(message if isinstance(message, bytes) else msgpack.packb(message))

    def poll(self, seconds):
        return bool(self.socket.poll(1000 * seconds, zmq.POLLIN))

    def receive(self):
        assert self.poll(PATIENCE_S), "no message came"
        frame = self.socket.recv()
        if frame[0] >= 0x80:
            return msgpack.unpackb(frame)
        topic, _, body = frame.partition(b" ")
        return {"topic": topic.decode(), **msgpack.unpackb(body)}

    def ask(self, message):
        self.send(message)
        return self.receive()

    def next(self, **wanted):
        """The next message that has these values."""
        return wait_until(lambda: wanted.items() <= (got := self.receive()).items() and got)
