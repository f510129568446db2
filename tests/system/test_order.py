"""An older snapshot, or a replayed one, never replaces a newer verdict."""
import math
import time

import pytest

from wire import scripted, snapshot, wait_until


def standing(margind):
    return margind.status()["last"]["verdict"]


@pytest.mark.parametrize("timed, stamped", [(True, True), (True, False), (False, True)])
def test_an_older_snapshot_from_another_connection_is_skipped(margind, timed, stamped):
    def at(seconds, margin):
        return scripted(margin, shot=1, time_s=seconds if timed else None,
                        sent_unix_ns=start_ns + seconds * 10**9 if stamped else None)
    margind.start(rigged=True)
    start_ns = time.time_ns() - 3 * 10**9
    margind.producer().ask(at(2, -0.1))
    other = margind.producer()
    answer = other.ask(at(1, 0.5))
    assert answer["verdict"] == "skipped" and "another producer" in answer["detail"]
    assert standing(margind) == "unstable"
    assert other.ask(at(3, 0.5))["verdict"] == "stable"


def test_a_slower_producer_is_skipped_but_a_shot_may_be_run_again(margind):
    def fresh(seconds, margin):
        return scripted(margin, shot=1, time_s=seconds, sent_unix_ns=time.time_ns())
    margind.start(rigged=True)
    fast, slow = margind.producer(), margind.producer()
    fast.ask(fresh(2, -0.1))
    assert slow.ask(fresh(1, 0.5))["verdict"] == "skipped"
    fast.socket.close()
    wait_until(lambda: slow.ask(fresh(1, 0.5))["verdict"] == "stable")


def test_a_snapshot_sent_before_an_unstamped_producer_left_is_no_second_run(margind):
    first = margind.start(rigged=True).producer()
    older = scripted(shot=1, time_s=1, sent_unix_ns=time.time_ns())
    first.ask(scripted(-0.1, shot=1, time_s=2))
    first.socket.close()
    for _ in range(10):
        time.sleep(0.01)
        assert margind.producer().ask(older)["verdict"] == "skipped"


def test_a_straggler_from_the_start_of_a_discharge_begins_no_other(margind):
    producer = margind.start(rigged=True).producer()
    straggler = scripted(time_s=0.05, sent_unix_ns=time.time_ns())
    for step in range(10):
        producer.ask(scripted(-0.1, time_s=step / 10, sent_unix_ns=time.time_ns()))
    assert producer.ask(straggler)["verdict"] == "skipped"


def test_an_older_snapshot_does_not_overtake_a_newer_one_in_hand(margind):
    first = margind.start(rigged=True).producer()
    margind.send_each(first, scripted(hangs=True, shot=1, time_s=1),
                      scripted(-0.1, shot=1, time_s=3))
    assert margind.producer().ask(scripted(shot=1, time_s=2))["verdict"] == "skipped"
    (margind.folder / "release").touch()
    assert [first.receive()["verdict"] for _ in range(2)] == ["stable", "unstable"]


def test_nonsense_from_the_future_holds_up_no_good_producer(margind):
    margind.start(rigged=True).producer().ask(scripted(math.nan, shot=1, time_s=99))
    assert margind.producer().ask(scripted(shot=1, time_s=1))["verdict"] == "stable"


def test_the_next_discharge_of_a_producer_that_names_none_is_solved(margind):
    producer = margind.start(rigged=True).producer()
    for _ in range(2):
        assert {producer.ask(scripted(time_s=step / 10))["verdict"] for step in range(10)} == {
            "stable"}
    assert [producer.ask(scripted(time_s=again))["verdict"] for again in (0.9, 0.7)] == [
        "skipped"] * 2
    assert margind.status()["healthy"]


def test_after_a_silence_time_may_go_back_but_not_stand_still(margind):
    margind.start("--deadline-ms", "200", "--stale-ms", "250", rigged=True)
    producer = margind.producer()
    producer.ask(scripted(time_s=5))
    time.sleep(0.3)
    assert producer.ask(scripted(time_s=5))["verdict"] == "skipped"
    assert producer.ask(scripted(time_s=4))["verdict"] != "skipped"


def test_ids_may_start_again_with_a_later_shot_and_are_otherwise_a_fault(margind):
    producer = margind.start(rigged=True).producer()
    producer.ask(scripted(shot=1, id=50))
    assert producer.ask(scripted(shot=2, id=10))["verdict"] == "stable"
    answers = [producer.ask(scripted(shot=2, id=number, source="efit")) for number in (1, 2, 3)]
    assert [each["faults"] for each in answers] == [[], [], ["out_of_order"]]
    assert "3 snapshots in a row from efit" in margind.status()["fault_details"]["out_of_order"]


def test_a_producer_with_a_routing_id_may_restart(margind):
    margind.start("--deadline-ms", "200", "--stale-ms", "250", rigged=True)
    margind.producer(routing_id=b"efit").ask(scripted(id=50))
    time.sleep(0.3)
    assert margind.producer(routing_id=b"efit").ask(scripted(id=1))["verdict"] != "skipped"


def test_interleaved_shots_keep_their_trends_and_are_a_fault(margind):
    margind.start(rigged=True)
    ramp, quiet = margind.producer(), margind.producer()
    for step in range(8):
        falling = ramp.ask(scripted(0.9 - step / 10, shot=1, time_s=step / 100))
        level = quiet.ask(scripted(0.5, shot=2, time_s=step / 100))
    assert falling["margin_rate_per_s"] == pytest.approx(-10)
    assert (falling["alarm"], level["alarm"]) == ("alarm", "ok")
    assert level["faults"] == ["shots_interleaved"]


def test_a_replay_gives_way_unless_forced_and_never_touches_the_live_shot(margind):
    margind.start(rigged=True)
    live, replay = margind.producer(), margind.producer()
    for step in range(6):
        live.ask(scripted(0.9 - step / 10, shot=1, time_s=step / 100))
    margind.wait_for_log()
    summary = margind.query("SELECT * FROM shots WHERE shot = 1")
    for message in scripted(shot=1, time_s=0, replayed=True), {"version": 1, "replayed": True}:
        answer = replay.ask(message)
        assert (answer["verdict"], answer["replayed"]) == ("skipped", True)
    forced = replay.ask(scripted(-0.5, shot=1, time_s=9, replayed=True, force=True))
    assert (forced["verdict"], forced["replayed"]) == ("unstable", True)
    margind.wait_for_log()
    assert margind.query("SELECT * FROM shots WHERE shot = 1") == summary
    assert margind.query("SELECT count(*) FROM verdicts WHERE replayed") == [(3,)]

    resumed = live.ask(scripted(0.3, shot=1, time_s=0.06))
    assert resumed["margin_rate_per_s"] == pytest.approx(-10)
    assert (resumed["replayed"], resumed["faults"]) == (False, [])


def test_a_live_snapshot_ends_a_replay_in_hand_and_takes_over_its_shot(margind):
    replay = margind.start(rigged=True).producer()
    assert replay.ask(scripted(shot=1, id=1, replayed=True))["verdict"] == "stable"
    margind.wait_for_log()
    assert margind.query("SELECT shot, replayed, stable FROM shots") == [(1, 1, 1)]
    margind.send_each(replay, scripted(hangs=True, shot=1, id=2, replayed=True))
    live = margind.producer()
    live.send(scripted(-0.1, shot=1))
    assert replay.receive()["verdict"] == "skipped"
    (margind.folder / "release").touch()
    assert live.receive()["verdict"] == "unstable"
    margind.wait_for_log()
    assert margind.query("SELECT replayed, stable, unstable FROM shots") == [(0, 0, 1)]


def test_a_verdict_names_its_settings_and_those_that_were_sent_in_vain(margind):
    margind.start("--n", "1", "--wall", "conformal:0.3", "--sawtooth", "report")
    producer = margind.producer()
    plain = producer.ask(snapshot())
    assert (plain["wall"], plain["sawtooth"]) == ("conformal:0.3", "report")
    wishful = producer.ask(snapshot(n=[2], wall="none", edge=None, colour="red"))
    assert wishful["equilibrium"]["assumed"][:-1] == plain["equilibrium"]["assumed"]
    assert wishful["equilibrium"]["assumed"][-1].endswith("sent and not used: n, wall")
    assert (wishful["wall"], wishful["margin"]) == ("conformal:0.3", plain["margin"])
