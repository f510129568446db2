"""The commands that read the log, with the daemon stopped."""
import csv
import datetime
import io
import os
import signal

import pytest

from wire import scripted

HOSTILE = '=cmd|"x",\x1b[2J\n'


@pytest.fixture
def logged(margind):
    """Shot 1 stays stable; shot 2 goes unstable at 0.3 s, and ends in bad input."""
    producer = margind.start("--n", "1", rigged=True).producer()
    for shot, margins in (1, [0.5] * 60), (2, [0.5, 0.5, 0.5, -0.2, float("nan")]):
        for step, margin in enumerate(margins):
            producer.ask(scripted(margin, shot=shot, time_s=step / 10, source=HOSTILE))
    assert margind.stop() == 0
    return margind


def test_history_filters(logged):
    def sequences(*words):
        return [row["sequence"] for row in logged.ctl_json("history", *words)]
    assert sequences() == list(range(1, 66))
    assert sequences("--shot", "2") == [61, 62, 63, 64, 65]
    assert sequences("--verdict", "unstable,unknown") == [64, 65]
    assert sequences("--n", "1", "--verdict", "stable", "--limit", "2") == [62, 63]
    assert sequences("--n", "2") == sequences("--until", "1h") == []
    assert len(sequences("--since", "10m")) == 65

    table = logged.ctl("history")
    assert len(table.stdout.splitlines()) == 51 and "--limit 0" in table.stderr


def test_dates_are_local_unless_they_say_otherwise(logged):
    [last] = logged.ctl_json("history", "--limit", "1")
    when = datetime.datetime.fromtimestamp(last["received_unix_ns"] // 10**9, datetime.timezone.utc)
    east = when.astimezone(datetime.timezone(datetime.timedelta(hours=9)))
    for text, found in [
        (f"{when:%Y-%m-%dT%H:%M:%SZ}", True), (east.isoformat(), True), (f"{east:%F}", True),
        (f"{east:%F %H:%M}", True), (f"{when:%FT%T}", False), (f"{east:%FT%T}Z", False),
        (f"{east - datetime.timedelta(days=1):%F}", False),
    ]:
        result = logged.ctl("show", "65", "--since", text, "--until", text,
                            env={**os.environ, "TZ": "EAST-9"})
        assert (result.returncode == 0) == found, text


def test_text_from_a_snapshot_stays_text(logged):
    rows = list(csv.DictReader(io.StringIO(logged.ctl("history", "--csv", "--shot", "2").stdout)))
    assert [row["margin"] for row in rows] == ["0.5", "0.5", "0.5", "-0.2", ""]
    assert {row["source"] for row in rows} == {'\'=cmd|"x",?[2J?'}
    assert all(None not in row and None not in row.values() for row in rows)
    assert 'from =cmd|"x",?[2J?,' in logged.ctl("show").stdout


def test_shots_show_and_events(logged):
    calm, lost = logged.ctl_json("shots")
    assert (calm["shot"], calm["least_margin"], calm["first_alarm_time_s"]) == (1, 0.5, None)
    assert (lost["shot"], lost["least_margin"], lost["first_alarm_time_s"]) == (2, -0.2, 0.3)
    assert logged.ctl("shots").stdout.splitlines()[2].split()[-7:] == [
        "-0.200", "0.300", "s", "0.300", "s", "0.300", "s"]
    assert logged.ctl_json("shots", "--limit", "1") == [lost]
    assert "n = 1 is unstable" in logged.ctl("show", "64").stdout
    assert logged.ctl("show", "66").returncode == 2
    events = [row["event"] for row in logged.ctl_json("events", "--limit", "9")]
    assert (events[0], events[-1]) == ("start", "stop")


def test_history_points_out_a_gap_among_its_rows(margind):
    for ending in signal.SIGKILL, signal.SIGTERM:
        margind.start(rigged=True).producer().ask(scripted())
        margind.wait_for_log()
        margind.stop(ending)
    assert "has a gap" in margind.ctl("history").stderr
    assert "has a gap" not in margind.ctl("history", "--limit", "1").stderr


def test_an_absent_log_is_named(margind):
    result = margind.ctl("history")
    assert result.returncode == 2 and str(margind.state_dir) in result.stderr
