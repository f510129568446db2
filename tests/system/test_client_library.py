"""The client library among signals, dead connections and IPv6."""
import contextlib
import json
import select
import socket
import subprocess
import threading

import pytest

from conftest import BIN
from wire import DATA, PATIENCE_S, scripted

SMALL = DATA / "small/family_33x33.geqdsk"


def test_a_timer_signal_is_no_timeout(margind):
    margind.start("--n", "1", "--checks", "none")
    command = [BIN.parent / "tests/ticking_client", margind.endpoint("submit"),
               margind.endpoint("publish"), SMALL]
    answered, waited_ms = map(int, subprocess.check_output(command, timeout=PATIENCE_S).split())
    assert answered == 20 and waited_ms >= 200


def test_ipv6(margind, marginctl):
    try:
        with socket.create_server(("::1", 0), family=socket.AF_INET6) as probe:
            address = f"[::1]:{probe.getsockname()[1]}"
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    margind.start("--n", "1", "--submit-tcp", address)
    result = marginctl("--endpoint", f"tcp://{address}", "submit", SMALL, "--json")
    assert json.loads(result.stdout)["sequence"] == 1


class Relay(contextlib.ExitStack):
    """Passes TCP on to a port, until told to drop all that its present connections carry."""

    def __init__(self, port):
        super().__init__()
        self.target, self.partners, self.running = ("127.0.0.1", port), {}, True
        self.listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.port = self.listener.getsockname()[1]
        thread = threading.Thread(target=self.run)
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, self, "running", False)

    def vanish(self):
        self.partners = {}

    def run(self):
        with contextlib.ExitStack() as kept:
            while self.running:
                partners = self.partners
                for ready in select.select([self.listener, *partners], [], [], 0.02)[0]:
                    if ready is self.listener:
                        near = kept.enter_context(ready.accept()[0])
                        far = kept.enter_context(socket.create_connection(self.target))
                        partners.update({near: far, far: near})
                    elif ready in self.partners:
                        self.forward(ready, partners)

    @staticmethod
    def forward(source, partners):
        with contextlib.suppress(OSError):
            if data := source.recv(65536):
                partners[source].sendall(data)
                return
        del partners[source]


def test_a_subscriber_recovers_when_its_connection_dies_in_silence(margind, free_port):
    port = free_port()
    producer = margind.start("--subscribe-tcp", f"127.0.0.1:{port}", rigged=True).producer()
    with Relay(port) as relay:
        command = ["timeout", str(PATIENCE_S), BIN / "marginctl", "watch", "--json",
                   "--endpoint", f"tcp://127.0.0.1:{relay.port}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
            verdicts = (json.loads(line)["verdict"] for line in watcher.stdout)
            producer.ask(scripted())
            assert "stable" in verdicts
            relay.vanish()
            producer.ask(scripted(-0.1))
            assert "unstable" in verdicts
            watcher.terminate()
