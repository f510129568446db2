"""The whole path, with the real solver: a snapshot in, a verdict published and logged."""
import json
import math
import os
import socket
import stat
import struct

import msgpack
import pytest
import zmq

from wire import DATA, scripted, snapshot, wait_until


def test_verdict_reaches_producer_subscriber_and_log(margind):
    margind.start("--n", "1")
    subscriber, producer = margind.subscriber(), margind.producer()
    verdicts = []
    for number, name in enumerate(["dshape_P0.80.geqdsk", "dshape_P1.35.geqdsk"], 1):
        verdicts.append(producer.ask(snapshot(name, id=number, shot=7, time_s=number / 10)))
        assert subscriber.next(sequence=verdicts[-1]["sequence"]) == verdicts[-1]
    stable, unstable = verdicts
    assert (stable["verdict"], stable["alarm"], stable["id"]) == ("stable", "ok", 1)
    assert (unstable["verdict"], unstable["alarm"]) == ("unstable", "alarm")
    assert stable["margin"] == stable["modes"][0]["margin"] > 0 > unstable["margin"]
    assert unstable["previous"] == stable["sequence"]
    assert stable["received_unix_ns"] < stable["published_unix_ns"] < stable["valid_until_unix_ns"]
    assert margind.stop() == 0
    assert margind.query("SELECT v.verdict, v.shot, time_s, lambda FROM verdicts v"
                         " JOIN modes USING (row_id)") == [
        (each["verdict"], 7, each["time_s"], each["modes"][0]["lambda"]) for each in verdicts]
    assert margind.query("PRAGMA journal_mode") == [("wal",)]


def test_history_gives_back_what_was_published(margind):
    margind.start("--n", "2,1")
    sent = margind.producer().ask(snapshot(shot=9, source="efit"))
    margind.stop()
    del sent["topic"], sent["version"]

    def rounded(text):
        return json.loads(text, parse_float=lambda digits: float(f"{float(digits):.15g}"))
    assert rounded(margind.ctl("history", "--json").stdout) == rounded(json.dumps(sent))


def test_measured_diii_d_equilibrium(margind, shared):
    """At the cut for which DCON gave the margin."""
    margind.start("--n", "1", "--edge", "0.98786", "--sawtooth", "report")
    subscriber = margind.subscriber()
    result = margind.ctl("submit", shared / "equilibria/public/diiid-145419-efit.geqdsk")
    assert result.returncode == 0, result.stdout
    verdict = subscriber.next(topic="verdict", verdict="stable", shot=145419)
    assert verdict["modes"][0]["margin"] == pytest.approx(0.20, abs=0.03)
    margind.wait_for_log()
    assert margind.query("SELECT shot, verdict FROM verdicts") == [(145419, "stable")]


def test_raw_magnetics_take_the_same_path(margind, marginctl):
    folder = margind.folder / "shot"
    assert marginctl("simulate", "--out-dir", folder, "--rate", "1").returncode == 0
    slices = [json.loads(line) for line in (folder / "measurements.jsonl").read_text().splitlines()]
    margind.start("--n", "1", "--machine", folder / "machine.json", "--record", "all")
    producer = margind.producer()
    sent = [slices[0], slices[2], {**slices[3], "flux_loop": [1.0]}, {"ip": b"binary"}]
    answers = [producer.ask({"version": 1, "kind": "magnetics", "measurements": each})
               for each in sent]
    assert [each["reason"] for each in answers] == ["no_plasma", None, "bad_input", "bad_input"]
    assert answers[1]["verdict"] == "stable" and "flux_loop" in answers[2]["detail"]
    assert producer.ask(snapshot())["verdict"] == "stable"
    wait_until(lambda: margind.status()["counters"]["recorded"] == 5)
    margind.stop()
    assert margind.query("SELECT shot, time_s FROM verdicts WHERE verdict = 'stable' LIMIT 1") == [
        (slices[2]["pulse"], slices[2]["time"])]


def test_late_joiners_get_the_last_verdict_as_it_was(margind):
    margind.start(rigged=True)
    sent = margind.producer().ask(scripted())
    for _ in range(2):
        repeated = margind.subscriber().next(topic="verdict")
        assert repeated["valid_for_ms"] < sent["valid_for_ms"]
        assert repeated == {**sent, "valid_for_ms": repeated["valid_for_ms"]}


def test_req_socket_and_whole_numbers_as_floats(margind):
    margind.start(rigged=True)
    link = margind.connect(zmq.REQ, margind.endpoint("submit"))
    verdict = link.ask(scripted(version=1.0, r_count=17.0, shot=5.0, from_the_future={"a": [1]}))
    assert (verdict["verdict"], verdict["shot"]) == ("stable", 5)


def test_bad_input_is_named_and_the_daemon_carries_on(margind):
    good = snapshot()
    middle = 8 * (129 * 64 + 64)
    with_nan = good["psi"][:middle] + struct.pack("<d", math.nan) + good["psi"][middle + 8:]
    slope = b"".join(struct.pack("<d", i % 129) for i in range(129 * 129))
    cases = [
        (b"", "empty"),
        (b"hello", "not one MessagePack value"),
        (msgpack.packb(good)[:5000], "cut short"),
        (msgpack.packb([1]), "not a MessagePack map"),
        (b"\x91" * 100 + b"\x00", "nested"),
        (b"\xdd\xff\xff\xff\xff", "items"),
        (snapshot(version=2), "version 2"),
        (snapshot(version=None), "version"),
        (snapshot(kind="tarot"), '"kind"'),
        (snapshot(shot="seven"), '"shot"'),
        (snapshot(r_count=100000), "1025"),
        (snapshot(r_min_m=None), "r_min_m"),
        (snapshot(psi=good["psi"][:-8]), '"psi" has'),
        (snapshot(psi=[1.0, 2.0]), '"psi" must be binary'),
        (snapshot(pressure_pa=None), '"pressure_pa" is missing'),
        (snapshot(limiter_r_m=bytes(80)), "limiter_z_m"),
        (snapshot(padding=bytes(11 << 20)), "limit"),
        ({"version": 1, "kind": "magnetics", "measurements": {"ip": 1}}, "--machine"),
        (snapshot(psi=with_nan), ""),
        (snapshot(psi=slope), ""),
    ]
    margind.start("--n", "1")
    producer = margind.producer()
    for message, cause in cases:
        verdict = producer.ask(message)
        assert verdict["verdict"] == "unknown" and verdict["alarm"] != "ok"
        assert verdict["reason"] in (["bad_input"] if cause else ["bad_input", "no_plasma"])
        assert cause in verdict["detail"]
    producer.socket.send_multipart([msgpack.packb(good), b"more"])
    assert "2 frames" in producer.receive()["detail"]
    assert producer.ask(good)["verdict"] == "stable"
    margind.stop()
    assert margind.query("SELECT count(*) FROM verdicts") == [(len(cases) + 2,)]


def test_unstable_is_told_early_and_counted_once(margind):
    margind.start(rigged=True)
    subscriber, producer = margind.subscriber(), margind.producer()
    before = producer.ask(scripted(id=1))
    producer.send(scripted(-0.1, early=True, hangs=True, id=2))
    early = subscriber.next(topic="early")
    assert (early["verdict"], early["alarm"], early["id"]) == ("unstable", "alarm", 2)
    assert (early["sequence"], early["previous"]) == (None, before["sequence"])
    assert margind.subscriber().next(run=before["run"], version=1)["topic"] != "verdict"
    (margind.folder / "release").touch()
    final = producer.receive()
    assert (final["topic"], final["id"], final["previous"]) == ("verdict", 2, before["sequence"])
    counters = margind.status()["counters"]
    assert (counters["unstable"], counters["early"], counters["received"]) == (1, 1, 2)
    margind.stop()
    assert margind.query("SELECT verdict FROM verdicts") == [("stable",), ("unstable",)]


def test_falling_margin_warns_before_the_limit(margind):
    margind.start(rigged=True)
    producer = margind.producer()
    verdicts = [producer.ask(scripted(0.81 - i / 20, shot=3, time_s=i / 20)) for i in range(18)]
    assert verdicts[5]["margin_rate_per_s"] == pytest.approx(-1)
    assert verdicts[5]["time_to_zero_s"] == pytest.approx(0.56)
    assert [each["alarm"] for each in verdicts] == ["ok"] * 7 + ["warning"] * 8 + ["alarm"] * 3
    margind.stop()
    assert margind.query("SELECT shot, stable, unstable, first_warning_time_s, first_alarm_time_s,"
                         " least_margin_time_s FROM shots") == [(3, 17, 1, 0.35, 0.75, 0.85)]


def test_systemd_is_told_each_step(margind):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(margind.folder / "notify"))
        systemd.settimeout(60)
        (margind.folder / "stderr").touch()
        journal = (margind.folder / "stderr").stat()
        margind.start(env={"NOTIFY_SOCKET": systemd.getsockname(),
                           "JOURNAL_STREAM": f"{journal.st_dev}:{journal.st_ino}"})
        margind.control("reload")
        assert margind.stop() == 0
        assert [systemd.recv(99) for _ in range(4)] == [
            b"READY=1", b"RELOADING=1", b"READY=1", b"STOPPING=1"]
    assert "<6>ready" in margind.stderr()


def test_second_daemon_is_refused_and_does_no_harm(margind):
    margind.start(rigged=True)
    assert "already running" in margind.refusal()
    assert "state directory" in margind.refusal("--runtime-dir", margind.folder / "other")
    assert margind.producer().ask(scripted())["verdict"] == "stable"


def test_bad_settings_are_refused_in_words(margind):
    assert "n = 0 is not supported" in margind.refusal("--n", "0,1")
    assert "--deadline-ms" in margind.refusal("--deadline-ms", "soon")
    assert "nowhere.txt" in margind.refusal("--wall", "nowhere.txt")
    assert "nowhere.json" in margind.refusal("--machine", "nowhere.json")
    assert "too long" in margind.refusal("--runtime-dir", margind.folder / ("x" * 120))


def test_reload_takes_all_of_a_good_file_and_none_of_a_bad_one(margind):
    config = margind.folder / "margind.conf"
    config.write_text("n = 1\ndeadline-ms = 50000\n")
    margind.start("--config", config, "--heartbeat-ms", "100")
    producer = margind.producer()
    for text, cause in [("n = 2\n\ndeadline-ms = soon\n", f"{config}:3: deadline-ms"),
                        ("n = 2\nwall = nowhere.txt\n", "nowhere.txt"),
                        ("n = 2\npriority = 5\n", "priority: a change needs a restart")]:
        config.write_text(text)
        status = margind.control("reload")
        assert cause in status["error"] and status["faults"] == ["reload_failed"]
        assert (status["settings"]["n"], status["deadline_ms"]) == ("1", 50000)
    assert [mode["n"] for mode in producer.ask(snapshot())["modes"]] == [1]

    config.write_text("n = 2\ndeadline-ms = 40000\nheartbeat-ms = 900\n")
    status = margind.control("reload")
    assert status["healthy"] and status["error"] is None and status["deadline_ms"] == 40000
    assert status["settings"]["heartbeat-ms"] == "100"
    assert [mode["n"] for mode in producer.ask(snapshot())["modes"]] == [2]
    assert f"{config}:3: deadline-ms" in margind.stderr()


def test_reload_sees_a_changed_wall_file(margind):
    def write_wall(radius):
        angles = [math.tau * i / 64 for i in range(64)]
        points = [(centre + radius * math.cos(at), 2 * radius * math.sin(at)) for at in angles]
        wall.write_text("".join(f"{r} {z}\n" for r, z in points))
    wall, message = margind.folder / "wall.txt", snapshot()
    centre = (message["r_max_m"] + message["r_min_m"]) / 2
    half_width = message["r_max_m"] - centre
    write_wall(1.5 * half_width)
    producer = margind.start("--n", "1", "--wall", wall).producer()
    far = producer.ask(message)["margin"]
    write_wall(1.1 * half_width)
    assert margind.control("reload")["error"] is None
    assert producer.ask(message)["margin"] > far + 0.01


def test_shipped_configuration_states_the_defaults(margind):
    lines = (DATA.parents[1] / "deploy/margind.conf").read_text().splitlines()
    examples = {line[1:].split()[0]: line[1:] for line in lines if line[1:2].isalpha()}
    config = margind.folder / "margind.conf"
    config.write_text("")
    defaults = margind.start("--config", config).status()["settings"]
    assert examples.keys() == defaults.keys() - {"config"}
    config.write_text("\n".join(examples.values()))
    status = margind.control("reload")
    assert status["error"] is None and status["settings"] == defaults


def test_status_says_what_was_granted(margind):
    usable = min(os.sched_getaffinity(0))
    status = margind.start("--cpus", usable, "--priority", "1").status()
    assert status["realtime"]["pinning"] == "granted" and status["threads"] == 1
    assert status["realtime"]["locked_memory"] == "not_asked"
    real_time = os.sched_getscheduler(margind.process.pid) == os.SCHED_FIFO
    assert status["realtime"]["priority"] == ("granted" if real_time else "refused")
    margind.stop()
    status = margind.start("--cpus", "1023").status()
    assert status["realtime"]["pinning"] == "refused" and status["faults"] == ["realtime_refused"]


def test_files_are_closed_to_other_users(margind):
    margind.start("--record", "all", rigged=True, umask=0).producer().ask(scripted())
    margind.wait_for_log()
    for folder in margind.runtime_dir, margind.state_dir:
        for path in folder, *folder.rglob("*"):
            assert not path.stat().st_mode & stat.S_IRWXO, path
