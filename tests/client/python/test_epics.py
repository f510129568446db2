"""margind-epics, read by libca (pyepics) and PVXS (p4p), on private loopback ports."""
import ipaddress
import math
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import system
from wire import PATIENCE_S, wait_until

import margind
from margind.epics import keep_udp_on_loopback, network_environment

NO_ALARM, MINOR, MAJOR, INVALID = range(4)


def udp_beyond_loopback(pid):
    """The addresses of a process's UDP sockets that another computer could reach."""
    rows = subprocess.check_output(["ss", "-Hnuap"], text=True).splitlines()
    addresses = [row.split()[3] for row in rows if f"pid={pid}," in row]
    assert addresses
    return [each for each in addresses if "%lo:" not in each]


@pytest.fixture(scope="module")
def clients():
    """Holding the repeater's port keeps libca from starting one, which would outlive the tests."""
    with socket.socket(type=socket.SOCK_DGRAM) as repeater, pytest.MonkeyPatch.context() as patch:
        repeater.bind(("127.0.0.1", 0))
        free_port = system.free_port.__wrapped__()
        ports = {"CA_REPEATER": repeater.getsockname()[1], "CA_SERVER": free_port(),
                 "PVA_SERVER": free_port(), "PVA_BROADCAST": free_port()}
        for name in [name for name in os.environ if name.startswith("EPICS_")]:
            patch.delenv(name)
        for name, port in ports.items():
            patch.setenv(f"EPICS_{name}_PORT", str(port))
        for protocol in ("CA", "PVA"):
            patch.setenv(f"EPICS_{protocol}_AUTO_ADDR_LIST", "NO")
            patch.setenv(f"EPICS_{protocol}_ADDR_LIST", "127.0.0.1")
        import epicscorelibs.path.pyepics  # noqa: F401  It shows pyepics where libca is.
        import epics
        from p4p.client.thread import Context
        epics.ca.create_channel("NOTHING")  # libca opens its socket for the first search
        with Context("pva") as context:
            keep_udp_on_loopback()
            yield epics, context


@pytest.fixture
def gateway(clients, daemon, request):
    """Gives a function from a name to its value and severity, on which both protocols agree."""
    channel_access, pv_access = clients
    prefix = f"T{abs(hash(request.node.name)) % 1000}:"
    program = Path(sys.executable).with_name("margind-epics")
    process = subprocess.Popen([program, "--runtime-dir", daemon.runtime_dir, "--prefix", prefix],
                               stdout=subprocess.PIPE, text=True)

    def read(name):
        variable = channel_access.get_pv(prefix + name, connect=True, timeout=PATIENCE_S)
        is_text = not variable.type.endswith("double")
        old = variable.get_with_metadata(use_monitor=False, as_string=is_text, timeout=PATIENCE_S)
        new = pv_access.get(prefix + name, timeout=PATIENCE_S)
        return (old["value"], old["severity"]) if new.severity == old["severity"] else (None, None)

    try:
        assert any(line.startswith("ready:") for line in process.stdout)
        assert system.open_to_the_network(process.pid) == []
        read.prefix = prefix
        yield read
        assert udp_beyond_loopback(process.pid) == udp_beyond_loopback(os.getpid()) == []
        process.terminate()
        assert process.wait(PATIENCE_S) == 0
    finally:
        process.kill()
        process.communicate()


def test_verdicts_are_served_and_go_invalid_with_the_daemon(gateway, clients, daemon, stable,
                                                            unstable):
    assert gateway("VERDICT") == ("unknown", INVALID) and gateway("HEALTHY")[1] == INVALID
    daemon.start("--n", "1,2")
    wait_until(lambda: gateway("HEALTHY") == ("yes", NO_ALARM))
    assert gateway("VERDICT") == ("unknown", INVALID)

    with margind.Submitter(daemon.runtime_dir) as submitter:
        verdict = submitter.ask(stable, PATIENCE_S)
        wait_until(lambda: gateway("VERDICT") == ("stable", NO_ALARM))
        wait_until(lambda: gateway("N2:MARGIN") == (verdict.mode(2).margin, NO_ALARM))
        assert clients[1].get(gateway.prefix + "MARGIN") == gateway("MARGIN")[0] == verdict.margin
        assert gateway("N3:MARGIN")[1] == INVALID

        verdict = submitter.ask(unstable, PATIENCE_S)
        wait_until(lambda: gateway("N2:MARGIN")[0] == verdict.mode(2).margin)
        assert (gateway("VERDICT"), gateway("ALARM")) == (("unstable", MAJOR), ("alarm", MAJOR))
        assert gateway("ALARM_CAUSE")[0] == "unstable"
        assert gateway("ALARM_DETAIL")[0] == verdict.alarm_detail

        submitter.ask(stable, PATIENCE_S)
        wait_until(lambda: gateway("VERDICT") == ("stable", NO_ALARM))
    daemon.stop(9)
    wait_until(lambda: gateway("N1:MARGIN")[1] == gateway("HEALTHY")[1] == INVALID)
    assert (gateway("VERDICT"), gateway("ALARM")) == (("unknown", INVALID), ("alarm", INVALID))
    assert math.isnan(gateway("MARGIN")[0]) and math.isnan(gateway("N1:MARGIN")[0])


def test_expired_and_replayed_verdicts_are_invalid_and_no_client_may_write(gateway, clients, daemon,
                                                                           stable):
    daemon.start("--n", 1, "--deadline-ms", 2000, "--stale-ms", 3000)
    keys = margind.read_equilibrium(stable)
    with margind.Submitter(daemon.runtime_dir) as submitter:
        wait_until(lambda: submitter.ask(keys, PATIENCE_S) and gateway("VERDICT")[0] == "stable")
        wait_until(lambda: gateway("VERDICT") == ("unknown", INVALID))
        wait_until(lambda: submitter.ask(keys | {"replayed": True}, PATIENCE_S).verdict == "stable"
                   and "replaying" in (gateway("DETAIL")[0] or ""))
    assert gateway("VERDICT") == ("unknown", INVALID) and gateway("HEALTHY") == ("yes", NO_ALARM)

    for field in ("VERDICT", "VERDICT.DISP", "VERDICT.SCAN"):
        variable = clients[0].get_pv(gateway.prefix + field, connect=True, timeout=PATIENCE_S)
        assert variable.read_access and not variable.write_access
        with pytest.raises(Exception, match="Disabled|not permitted"):
            clients[1].put(gateway.prefix + field, 1)


def test_a_sites_environment_cannot_widen_the_default(monkeypatch):
    monkeypatch.setenv("EPICS_CAS_AUTO_BEACON_ADDR_LIST", "YES")
    settings = network_environment(ipaddress.IPv4Address("127.0.0.1"))
    assert set(settings.values()) == {"127.0.0.1", "NO", ""}
    for server in ("EPICS_CAS", "EPICS_PVAS"):
        for name in ("INTF", "BEACON", "AUTO_BEACON"):
            assert f"{server}_{name}_ADDR_LIST" in settings
