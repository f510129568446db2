"""Submitter, Subscriber, status and read_log, against the daemon."""
import contextlib
import json
import math
import sqlite3

import pytest

import margind

PATIENCE_S = 60


def next_where(subscriber, wanted):
    for _ in range(100):
        if wanted(verdict := subscriber.next(PATIENCE_S)):
            return verdict
    raise AssertionError(f"the last was {verdict}")


def test_verdicts_come_back_are_published_and_logged(daemon, stable, unstable):
    daemon.start("--n", "1,2")
    with margind.Submitter(daemon.runtime_dir) as submitter, \
            margind.Subscriber(daemon.runtime_dir) as subscriber:
        assert subscriber.latest().verdict == "unknown"
        first = submitter.ask(margind.read_equilibrium(stable), PATIENCE_S, shot=7, time_s=0.1)
        assert (first.verdict, first.shot, first.time_s) == ("stable", 7, 0.1)
        assert next_where(subscriber, lambda verdict: verdict.sequence).margin == first.margin
        assert not subscriber.next(0).news

        number = submitter.submit(unstable, shot=7, time_s=0.2)
        assert submitter.answer(PATIENCE_S).id == number
        submitter.ask(stable, PATIENCE_S, shot=8)
    assert margind.status(daemon.runtime_dir).counters.received == 3
    daemon.stop()

    log = margind.read_log(shot=7, state_dir=daemon.state_dir)
    assert log.verdict.tolist() == ["stable", "unstable"] and log.time_s.tolist() == [0.1, 0.2]
    assert log.received_unix_ns[0] == first.received_unix_ns
    assert log.margin_n2[0] == first.mode(2).margin and log.q95[0] == first.equilibrium.q95
    assert math.isnan(log.margin_no_wall_n1[0]) and log.attrs["units"]["latency_ms"] == "ms"
    assert margind.read_log(state_dir=daemon.state_dir, limit=1).shot.tolist() == [8]
    assert margind.read_log(shot=9, state_dir=daemon.state_dir).verdict.empty


def test_the_log_of_the_first_release_opens(stable, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "margind.sqlite")) as old:
        old.executescript((stable.parent / "golden" / "log-version-1.sql").read_text())
        stored = [word for word, in old.execute("SELECT verdict FROM verdicts ORDER BY rowid")]
    assert stored and margind.read_log(state_dir=tmp_path).verdict.tolist() == stored


def test_measurements_go_to_a_daemon_with_a_machine(daemon, simulated, tmp_path):
    (tmp_path / "machine.json").write_text(json.dumps(simulated[0]))
    daemon.start("--n", 1, "--machine", tmp_path / "machine.json")
    with margind.Submitter(daemon.runtime_dir) as submitter:
        verdict = submitter.ask({"measurements": simulated[1][0]}, PATIENCE_S)
    assert verdict.time_s == simulated[1][0]["time"] and verdict.margin > 0


def test_without_a_daemon_nothing_is_stable(daemon, stable):
    daemon.start("--n", 1)
    with margind.Submitter(daemon.runtime_dir) as submitter, \
            margind.Subscriber(daemon.runtime_dir) as subscriber:
        submitter.ask(stable, PATIENCE_S)
        next_where(subscriber, lambda verdict: verdict.verdict == "stable")
        daemon.stop()
        assert next_where(subscriber, lambda verdict: verdict.verdict != "stable").reason == "stale"
        assert submitter.ask(stable, 0.05).verdict == "unknown"
        with pytest.raises(ConnectionError):
            submitter.submit(stable, 0.05)
    with pytest.raises(ValueError, match="closed"):
        subscriber.latest()
    with pytest.raises(ConnectionError):
        margind.status(daemon.runtime_dir, 0.05)
    with pytest.raises(OSError, match="margind.sqlite"):
        margind.read_log(state_dir=daemon.runtime_dir)
