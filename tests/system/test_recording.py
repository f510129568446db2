"""What the daemon keeps of the snapshots themselves."""
import random
import subprocess

import msgpack

from wire import scripted, wait_until


def recordings(margind):
    return sorted((margind.state_dir / "recordings").glob("*.mrec"))


def entries(path):
    unpacker = msgpack.Unpacker()
    unpacker.feed(subprocess.run(["zstd", "-dcq", path], capture_output=True, check=True).stdout)
    return list(unpacker)


def test_snapshots_around_each_change_to_unstable_are_kept(margind):
    margind.start("--record-before", "3", "--record-after", "2", rigged=True)
    producer = margind.producer()
    unstable = [*range(10, 20), 30, 32]
    sent = [scripted(-1 if i in unstable else 1, id=i, shot=8) for i in range(1, 41)]
    answers = [producer.ask(message) for message in sent]
    margind.stop()
    files = [entries(path) for path in recordings(margind)]
    assert [[msgpack.unpackb(entry["snapshot"]) for entry in file] for file in files] == [
        sent[6:12], sent[26:34]]
    assert {"topic": "verdict", **msgpack.unpackb(files[0][3]["verdict"][8:])} == answers[9]
    assert all("shot8" in path.name for path in recordings(margind))


def test_oldest_recordings_make_room(margind):
    producer = margind.start("--record", "all", "--record-max-mb", "1", rigged=True).producer()
    noise = random.Random(1).randbytes(50000)
    for number in range(1, 61):
        producer.ask(scripted(id=number, padding=noise))
    margind.stop()
    assert 700000 < sum(path.stat().st_size for path in recordings(margind)) <= 1000000
    assert msgpack.unpackb(entries(recordings(margind)[-1])[-1]["snapshot"])["id"] == 60


def test_a_stop_waits_for_a_slow_disk_to_take_every_recording(margind):
    margind.start("--record-before", "0", "--record-after", "0", rigged=True)
    producer = margind.producer()
    (margind.folder / "slow-disk").touch()
    for _ in range(8):
        producer.ask(scripted(-1))
        producer.ask(scripted(1))
    assert margind.stop() == 0
    assert [len(entries(path)) for path in recordings(margind)] == [1] * 8


def test_failure_to_record_is_a_fault(margind):
    producer = margind.start("--record", "all", rigged=True).producer()
    (margind.state_dir / "recordings").touch()
    producer.ask(scripted())
    wait_until(lambda: margind.status()["faults"] == ["recording_failing"])
    (margind.state_dir / "recordings").unlink()
    assert producer.ask(scripted())["verdict"] == "stable"
    wait_until(lambda: margind.status()["healthy"])


def test_an_alarm_is_recorded_though_nothing_turns_unstable(margind):
    margind.start("--record-before", "1", "--record-after", "1", rigged=True)
    producer = margind.producer()
    answers = [producer.ask(scripted(0.01 if i == 5 else 1, id=i, time_s=i)) for i in range(1, 10)]
    margind.stop()
    assert [each["alarm"] for each in answers] == ["ok"] * 4 + ["alarm"] + ["ok"] * 4
    assert (answers[4]["verdict"], answers[4]["alarm_cause"]) == ("stable", "margin")
    [path] = recordings(margind)
    assert [msgpack.unpackb(entry["snapshot"])["id"] for entry in entries(path)] == [4, 5, 6]
