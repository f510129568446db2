"""Who may reach the daemon, and what their text can do."""
import contextlib
import os
from pathlib import Path

import pytest
import zmq

from wire import scripted, wait_until

ROLES = {"submit": zmq.DEALER, "subscribe": zmq.SUB, "control": zmq.DEALER}


def is_served(margind, role, port, seconds, **keys):
    link = margind.connect(ROLES[role], f"tcp://127.0.0.1:{port}", **keys)
    if role == "subscribe":
        link.socket.subscribe(b"")
    else:
        with contextlib.suppress(zmq.Again):
            link.socket.sndtimeo = 0
            link.send(scripted(command="status"))
    return link.poll(seconds)


def test_nothing_listens_on_the_network_by_default(margind):
    process = Path(f"/proc/{margind.start().process.pid}")
    links = [os.readlink(each) for each in (process / "fd").iterdir() if int(each.name) > 2]
    sockets = {link[8:-1] for link in links if link.startswith("socket:")}
    local = {line.split()[6] for line in (process / "net/unix").read_text().splitlines()}
    assert sockets and sockets <= local


@pytest.mark.parametrize("role", ROLES)
def test_tcp_beyond_loopback_needs_curve(margind, role):
    assert "needs CURVE" in margind.refusal(f"--{role}-tcp", "192.0.2.1:5701")


def test_loopback_works_without_keys(margind, free_port):
    port = free_port()
    margind.start("--submit-tcp", f"127.0.0.1:{port}", rigged=True)
    assert is_served(margind, "submit", port, 60)


def test_each_socket_admits_only_its_own_list(margind, free_port):
    server_public, server_secret = zmq.curve_keypair()
    secret = margind.folder / "daemon.key"
    secret.write_bytes(server_secret)
    options, ports, keys = ["--secret-key", secret], {}, {}
    for role in *ROLES, "stranger":
        public, private = zmq.curve_keypair()
        keys[role] = {"curve_serverkey": server_public, "curve_publickey": public,
                      "curve_secretkey": private}
        (margind.folder / role).write_bytes(b"# a comment\r\n" + public + b"  a note\r\n")
    for role in ROLES:
        ports[role] = wait_until(lambda: (port := free_port()) not in ports.values() and port)
        options += [f"--{role}-tcp", f"127.0.0.1:{ports[role]}",
                    f"--{role}-keys", margind.folder / role]
    secret.chmod(0o644)
    assert "open to every user" in margind.refusal(*options)
    secret.chmod(0o600)
    margind.start(*options, rigged=True)

    for role, port in ports.items():
        for holder in keys.keys() - {role}:
            is_served(margind, role, port, 0, **keys[holder])
        is_served(margind, role, port, 0)
    strangers = list(margind.links)
    wait_until(lambda: margind.status()["counters"]["peers_refused"] >= 9)
    assert all(is_served(margind, role, port, 60, **keys[role]) for role, port in ports.items())
    assert not any(link.poll(0) for link in strangers)
    assert margind.status()["counters"]["received"] == 1

    revoked = margind.links[len(strangers)]
    revoked.receive()
    (margind.folder / "stranger").replace(margind.folder / "submit")
    assert margind.control("reload")["error"] is None
    assert is_served(margind, "submit", ports["submit"], 60, **keys["stranger"])
    assert not is_served(margind, "submit", ports["submit"], 0.2, **keys["submit"])
    with contextlib.suppress(zmq.Again):
        revoked.send(scripted())
    assert not revoked.poll(0.2), "a connection that was already made must end too"

    margind.runtime_dir.rename(margind.folder / "removed")
    assert margind.status()["healthy"], "the local sockets come back, and without CURVE"
    assert not is_served(margind, "submit", ports["submit"], 0.2)


def test_text_stays_text(margind):
    source = "'); DROP TABLE verdicts; --\x1b[2J\n\x9b %n ψ"
    cleaned = "'); DROP TABLE verdicts; --?[2J??? %n ψ"
    assert margind.start(rigged=True).producer().ask(scripted(source=source))["source"] == cleaned
    margind.stop()
    assert margind.query("SELECT source FROM verdicts") == [(cleaned,)]


def test_bad_control_request_gets_an_answer(margind):
    assert "status or reload" in margind.start().control("halt")["error"]
