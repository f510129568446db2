"""The page's server and /metrics, without a browser."""
import contextlib
import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

import wire
from conftest import BIN, ROOT


def fetch(port, path, method="GET", **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as link:
        link.request(method, path, headers=headers)
        reply = link.getresponse()
        return reply.status, reply.read().decode()


def data(port, path):
    return json.loads(fetch(port, path)[1])


def metrics(port):
    lines = fetch(port, "/metrics")[1].splitlines()
    return {name.removeprefix("margind_"): float(value)
            for name, value in (line.split() for line in lines if not line.startswith("#"))}


@pytest.fixture
def port(margind, free_port):
    number = free_port()
    margind.start("--http", number, rigged=True)
    return number


@pytest.fixture
def promtool():
    program = shutil.which("promtool") or shutil.which(BIN.parent / "tools/usr/bin/promtool")
    if not program:
        pytest.skip("promtool is not there")

    def run(*words, text=None):
        result = subprocess.run([program, *words], input=text, capture_output=True, text=True,
                                check=False)
        assert result.returncode == 0, result.stdout + result.stderr
    return run


def test_it_listens_on_loopback_only_and_a_port_in_use_is_refused(margind, port):
    table = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [row[1] for row in table if row[1].endswith(f":{port:04X}") and row[3] == "0A"] == [
        f"0100007F:{port:04X}"]
    assert margind.stop() == 0
    with socket.create_server(("127.0.0.1", port)):
        assert f"127.0.0.1:{port}: Address already in use" in margind.refusal("--http", port)


def test_it_only_reads_and_only_under_its_own_name(port):
    for host in ("localhost", "LOCALHOST:9", f"127.0.0.1:{port}", "[::1]:8"):
        assert fetch(port, "/state", Host=host)[0] == 200
    for host in ("rebound.invalid", "localhost.invalid", f"127.0.0.1.invalid:{port}", ""):
        assert fetch(port, "/state", Host=host)[0] == 403
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert fetch(port, "/state", method)[0] == 501
    for path in ("/../Makefile", "/samples/", "/shot?shot=1%20OR%201", "/shot", "/state/",
                 "/moment?shot=1&t=nan"):
        assert fetch(port, path)[0] == 404
    assert fetch(port, "/", "HEAD") == (200, "")
    assert fetch(port, "/", Cookie="x" * 17000)[0] in (400, 413)
    for number in (-5, 10**30):
        assert data(port, f"/samples/{number}")["rows"] == []
    assert "state-dir" not in fetch(port, "/state")[1]


def test_stalled_browsers_cost_few_descriptors_and_lock_nobody_out(margind, port):
    def descriptors():
        return len(os.listdir(f"/proc/{margind.process.pid}/fd"))
    producer = margind.producer()
    producer.ask(wire.scripted())
    before = descriptors()
    with contextlib.ExitStack() as stack:
        for i in range(400):
            peer = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            peer.sendall(b"GET /drawing.js HTTP/1.1\r\nHost: localhost\r\n" + b"\r\n" * (i % 2))
            if i % 100 == 99:
                assert producer.ask(wire.scripted(i))["margin"] == i
                wire.wait_until(lambda: data(port, "/state")["verdict"]["margin"] == i)
        assert 64 < descriptors() - before <= 128 + 4
    wire.wait_until(lambda: descriptors() - before <= 4)


def test_the_page_takes_only_a_tenth_of_an_idle_core(margind, port):
    fetch(port, "/shots")
    tasks = {(task / "comm").read_text().strip(): task
             for task in Path(f"/proc/{margind.process.pid}/task").iterdir()}
    for name in "margind-page", "margind-review":
        assert os.sched_getscheduler(int(tasks[name].name)) == os.SCHED_IDLE

    def used_s():
        ticks = (tasks["margind-page"] / "stat").read_text().split()[13:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    start_s, before_s = time.monotonic(), used_s()
    while time.monotonic() < start_s + 1.5:
        fetch(port, "/metrics")
    burst_s = 0.15
    assert used_s() - before_s < 0.1 * (time.monotonic() - start_s) + burst_s


def test_a_long_shot_comes_whole_when_live_and_keeps_its_worst_when_thinned(margind, port):
    producer, margins = margind.producer(), [-0.25 if i == 1001 else 0.5 for i in range(2100)]
    for i, margin in enumerate(margins):
        producer.ask(wire.scripted(margin, shot=7, time_s=i / 100))
    wire.wait_until(lambda: data(port, "/state")["samples"] == len(margins))
    rows = []
    while len(rows) < len(margins):
        rows += data(port, f"/samples/{len(rows)}")["rows"]
    assert [row["modes"][0]["margin"] for row in rows] == margins
    margind.wait_for_log()
    thinned = data(port, "/shot?shot=7")["trace"]["points"]
    assert len(thinned) == 1050
    assert [row["x"] for row in thinned if row["verdict"] == "unstable"] == [10.01]
    zoomed = data(port, "/shot?shot=7&from=10&to=10.02")["trace"]["points"]
    assert [row["margin"] for row in zoomed] == [0.5, -0.25, 0.5]
    assert data(port, "/moment?shot=7&t=10.012")["margin"] == -0.25
    assert "no verdict of shot 8" in data(port, "/shot?shot=8")["error"]
    assert "another shot" in data(port, "/mode?shot=8&row=1")["error"]


def test_browsers_that_leave_before_their_answer_do_no_harm(margind, port):
    margind.producer().ask(wire.snapshot(shot=7))
    margind.wait_for_log()
    for last in False, True:
        for _ in range(40):
            with socket.create_connection(("127.0.0.1", port)) as peer:
                peer.sendall(b"GET /shot?shot=7 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        if not last:
            wire.wait_until(lambda: fetch(port, "/shots")[0] == 200)
    assert margind.stop() == 0


def test_metrics_follow_the_verdict_and_drop_it_when_stale(margind, free_port):
    port = free_port()
    margind.start("--http", port, rigged=True)
    assert metrics(port)['verdict{verdict="unknown"}'] == 1
    producer = margind.producer()
    producer.ask(wire.scripted(-0.5))
    latency_s = producer.ask(wire.scripted(0.25))["latency_ms"] / 1000
    wire.wait_until(lambda: metrics(port)['snapshots_total{verdict="stable"}'] == 1)
    now = metrics(port)
    assert now['verdict{verdict="stable"}'] == now['snapshots_total{verdict="unstable"}'] == 1
    assert now['margin{n="1"}'] == 0.25 and now["deadline_seconds"] == 60
    assert now["latency_seconds_count"] == 2 and now["latency_seconds_sum"] > latency_s

    assert margind.stop() == 0
    margind.start("--http", port, "--deadline-ms", 300, "--stale-ms", 400, rigged=True)
    margind.producer().ask(wire.scripted())
    wire.wait_until(lambda: metrics(port)["stale_total"] == 1)
    now = metrics(port)
    assert now['unknown_reason{reason="stale"}'] == 1 and 'margin{n="1"}' not in now
    assert now['verdict{verdict="stable"}'] == now['alarm{level="ok"}'] == 0


def test_promtool_accepts_the_metrics_and_the_rules(margind, port, promtool):
    promtool("check", "metrics", text=fetch(port, "/metrics")[1])
    margind.producer().ask(wire.snapshot())
    wire.wait_until(lambda: "beta_n" in metrics(port))
    promtool("check", "metrics", text=fetch(port, "/metrics")[1])
    rules = ROOT / "deploy/margind.rules.yml"
    promtool("check", "rules", rules)
    served = {name.partition("{")[0] for name in metrics(port)}
    assert set(re.findall(r"margind_(\w+)", rules.read_text())) <= served


def test_metrics_carry_the_checks_of_the_verdict(margind, port):
    producer = margind.producer()

    def checked():
        verdict = producer.ask(wire.snapshot("dshape_P1.10.geqdsk"))
        return verdict["ballooning"] and verdict["tearing"] and verdict
    verdict = wire.wait_until(checked)
    wire.wait_until(lambda: data(port, "/state")["verdict"]["sequence"] == verdict["sequence"])
    now = metrics(port)
    assert now[f'alarm_cause{{cause="{verdict["alarm_cause"]}"}}'] == 1
    assert now["deciding_margin"] == pytest.approx(verdict["margin"])
    assert now["ballooning_pressure_factor"] == pytest.approx(
        verdict["ballooning"]["pressure_factor"])
    surfaces = {f'tearing_delta_prime{{m="{row["m"]}",n="{row["n"]}",crossing="1"}}':
                row["delta_prime"] for row in verdict["tearing"] if row["delta_prime"] is not None}
    assert surfaces and {name: now[name] for name in surfaces} == pytest.approx(surfaces)
    assert now['check_done{check="vertical"}'] == 0 and "vertical_margin" not in now


def test_metrics_carry_the_vertical_and_wall_modes_and_the_density(margind, marginctl, free_port):
    folder, number = margind.folder / "shot", free_port()
    assert marginctl("simulate", "--out-dir", folder, "--rate", "1").returncode == 0
    one = json.loads((folder / "measurements.jsonl").read_text().splitlines()[2])
    margind.start("--http", number, "--n", "1", "--machine", folder / "machine.json",
                  "--wall", "conformal:0.3", "--wall-resistance", "1e-4")
    producer = margind.producer()

    def with_metrics(message, has_figures):
        verdict = wire.wait_until(lambda: has_figures(got := producer.ask(message)) and got)
        wire.wait_until(
            lambda: data(number, "/state")["verdict"]["sequence"] == verdict["sequence"])
        return verdict, metrics(number)

    sensors = {"version": 1, "kind": "magnetics", "measurements": {**one, "line_density_m3": 4e19}}
    verdict, now = with_metrics(sensors, lambda got: got["vertical"])
    rates = [now[f'vertical_growth_rate_per_second{{coils="{how}"}}']
             for how in ("held", "shorted")]
    assert [*rates, now["vertical_margin"]] == pytest.approx([verdict["vertical"][key] for key in (
        "growth_rate_per_s", "growth_rate_shorted_per_s", "margin")])
    assert rates[0] > rates[1] > 0
    assert 0 < now["greenwald_fraction"] == pytest.approx(verdict["greenwald_fraction"])

    verdict, now = with_metrics(wire.snapshot("dshape_P1.35.geqdsk"),
                                lambda got: got["modes"][0]["wall_growth_rate_per_s"])
    assert now['wall_growth_rate_per_second{n="1"}'] == pytest.approx(
        verdict["modes"][0]["wall_growth_rate_per_s"])
    assert "greenwald_fraction" not in now
