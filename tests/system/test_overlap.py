"""In a fast stream two snapshots are solved at once, and are still answered in their order."""
import json
import math
import time

import pytest

from wire import scripted, snapshot, wait_until


def start_stream(margind, *options):
    """Only a stream whose last solve was quick has its snapshots overlap."""
    producer = margind.start("--n", "1", "--threads", "2", *options, rigged=True).producer()
    producer.ask(scripted(id=1))
    return producer


def test_solves_that_end_out_of_turn_are_answered_in_turn(margind):
    producer = start_stream(margind)
    margind.send_each(producer, scripted(hangs=True, id=2),
                      scripted(-0.1, early=True, hangs=True, id=3), scripted(-0.2, id=4))
    assert not producer.poll(0.05)
    (margind.folder / "release").touch()
    answers = [producer.receive() for _ in range(3)]
    assert [(each["id"], each["margin"]) for each in answers] == [(2, 0.5), (3, -0.1), (4, -0.2)]
    assert margind.status()["last"]["margin"] == -0.2


def test_a_hang_in_the_first_does_not_cost_the_second_its_verdict(margind):
    producer = start_stream(margind, "--deadline-ms", "600")
    margind.send_each(producer, scripted(hangs=True, id=2), scripted(-0.1, id=3))
    assert [producer.receive()[key] for key in ("reason", "verdict")] == ["late", "unstable"]
    (margind.folder / "release").touch()


def test_a_hang_in_the_second_is_a_fault_until_it_ends(margind):
    producer = start_stream(margind, "--deadline-ms", "900")
    margind.send_each(producer, scripted(seconds=0.3, id=2), scripted(hangs=True, id=3))
    assert [producer.receive()[key] for key in ("verdict", "reason")] == ["stable", "late"]
    wait_until(lambda: margind.status()["faults"] == ["solver_hung"])
    (margind.folder / "release").touch()
    wait_until(lambda: margind.status()["faults"] == [])
    assert producer.ask(scripted(id=4))["verdict"] == "stable"


def test_word_of_a_hang_does_not_overtake_the_other_solve(margind):
    producer = start_stream(margind, "--deadline-ms", "2000", "--stale-ms", "10000")
    margind.send_each(producer, scripted(hangs=True, id=2))
    time.sleep(1.5)
    margind.send_each(producer, scripted(seconds=1.7, id=3))
    wait_until(lambda: margind.status()["faults"] == ["solver_hung"])
    producer.send(scripted(id=4))
    assert [producer.receive()["id"] for _ in range(3)] == [2, 3, 4]
    (margind.folder / "release").touch()


def test_a_refusal_is_no_sign_that_solves_are_quick(margind):
    producer = start_stream(margind)
    producer.ask(scripted(math.nan))
    margind.send_each(producer, scripted(hangs=True), scripted(), scripted())
    assert producer.receive()["verdict"] == "skipped"
    (margind.folder / "release").touch()


def test_while_two_are_solved_the_newest_three_wait(margind):
    producer = start_stream(margind, "--deadline-ms", "10000", "--stale-ms", "20000")
    margind.send_each(producer, scripted(hangs=True, id=2), scripted(hangs=True, id=3),
                      scripted(id=4), scripted(id=5), scripted(id=6), scripted(id=7))
    first = producer.receive()
    assert (first["id"], first["verdict"]) == (4, "skipped")
    (margind.folder / "release").touch()
    answers = [producer.receive() for _ in range(5)]
    assert [(each["id"], each["verdict"]) for each in answers] == [
        (number, "stable") for number in (2, 3, 5, 6, 7)]


def test_the_older_of_two_waits_for_only_a_part_of_its_deadline(margind):
    producer = start_stream(margind, "--deadline-ms", "3000", "--stale-ms", "10000")
    margind.send_each(producer, scripted(hangs=True, id=2), scripted(hangs=True, id=3),
                      scripted(id=4), scripted(id=5))
    first = producer.receive()
    assert (first["id"], first["verdict"]) == (4, "skipped")
    (margind.folder / "release").touch()
    assert [producer.receive()["verdict"] for _ in range(3)] == ["stable"] * 3


def test_a_live_snapshot_ends_every_replay_that_is_solved_or_waits(margind):
    margind.start("--n", "1", "--threads", "2", "--deadline-ms", "10000", "--stale-ms", "20000",
                  rigged=True)
    replay, live = margind.producer(), margind.producer()
    replay.ask(scripted(id=1, replayed=True))
    margind.send_each(replay, *(scripted(hangs=True, id=k, replayed=True) for k in range(2, 7)))
    assert not replay.poll(0.05)
    live.send(scripted(-0.1))
    answers = [replay.receive() for _ in range(5)]
    assert sorted((each["id"], each["verdict"]) for each in answers) == [
        (number, "skipped") for number in range(2, 7)]
    (margind.folder / "release").touch()
    assert live.receive()["verdict"] == "unstable"
    assert margind.status()["last"]["margin"] == -0.1


def test_sensors_wait_their_turn_among_maps_that_overlap(margind, marginctl):
    folder = margind.folder / "shot"
    assert marginctl("simulate", "--out-dir", folder, "--rate", "1").returncode == 0
    flat_top = json.loads((folder / "measurements.jsonl").read_text().splitlines()[2])
    sensors = {"version": 1, "kind": "magnetics", "measurements": flat_top}
    producer = start_stream(margind, "--machine", folder / "machine.json",
                            "--deadline-ms", "20000", "--stale-ms", "40000")
    margind.send_each(producer, scripted(hangs=True, id=2), scripted(-0.1, hangs=True, id=3),
                      sensors | {"id": 4}, scripted(-0.2, id=5))
    (margind.folder / "release").touch()
    answers = [producer.receive() for _ in range(4)]
    assert [(each["id"], each["verdict"]) for each in answers] == [
        (2, "stable"), (3, "unstable"), (4, "stable"), (5, "unstable")]


def test_stopping_answers_both(margind):
    producer = start_stream(margind)
    margind.send_each(producer, scripted(seconds=0.2, id=2), scripted(-0.1, seconds=0.3, id=3))
    assert margind.stop() == 0
    assert margind.query("SELECT verdict FROM verdicts") == [
        ("stable",), ("stable",), ("unstable",)]


def test_real_solves_that_overlap_through_reloads_each_get_their_own_verdict(margind):
    producer = start_stream(margind)
    plasmas = snapshot("dshape_P0.80.geqdsk"), snapshot("dshape_P1.35.geqdsk")
    alone = [producer.ask(plasma) for plasma in plasmas]
    assert [each["verdict"] for each in alone] == ["stable", "unstable"]
    for turn in range(12):
        producer.ask(scripted())
        margind.send_each(producer, scripted(seconds=0.02), *plasmas)
        if turn % 4 == 0:
            assert margind.control("reload")["faults"] == []
        assert producer.receive()["margin"] == 0.5
        for expected in alone:
            answer = producer.receive()
            assert answer["verdict"] == expected["verdict"]
            assert answer["margin"] == pytest.approx(expected["margin"],
                                                     abs=answer["margin_error"] / 3)
