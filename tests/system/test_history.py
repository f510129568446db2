"""The commands that read the log, with the daemon stopped."""
import csv
import datetime
import io
import os
import shutil
import signal

import pytest

from wire import DATA, scripted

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
    assert sequences("--level", "alarm", "--to", "0.3") == sequences("--cause", "unstable",
                                                                     "--to", "300ms") == [64]
    assert sequences("--shot", "1", "--from", "0.7", "--to", "0.9s", "--level", "ok") == [8, 9, 10]
    assert sequences("--n", "1", "--level", "ok, alarm", "--shot", "2", "--limit", "2") == [63, 64]
    for option, value in ("--level", "red"), ("--cause", ""), ("--from", "1,5"), ("--to", "nan"):
        result = logged.ctl("history", option, value)
        assert result.returncode == 2 and f"{option} should" in result.stderr
    assert sequences("--n", "2") == sequences("--until", "1h") == []
    assert len(sequences("--since", "10m")) == 65

    table = logged.ctl("history")
    assert table.stdout.splitlines()[-2].split()[5:8] == ["unstable", "alarm", "unstable"]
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


def test_show_takes_a_time_and_finds_the_moment_of_a_shot(logged):
    def shown(*words):
        return logged.ctl_json("show", *words)[0]["sequence"]
    assert shown("--shot", "1", "--at", "0.74") == shown("--shot", "1", "--at", "660ms") == 8
    assert shown("--at", "0.1") == 62 and shown("--at", "99") == 65
    assert shown("--shot", "2") == 64 and shown("--shot", "2", "--verdict", "stable") == 63


def test_explain_lists_each_change_of_level(margind):
    producer = margind.start(rigged=True).producer()
    verdicts = [producer.ask(scripted(margin, shot=5, time_s=step))
                for step, margin in enumerate([0.9] * 12 + [0.05] * 3 + [-0.2, -0.3, 0.9])]
    producer.ask(scripted(-5, shot=5, time_s=0, replayed=True))
    assert margind.stop() == 0
    keys = "time_s", "alarm", "alarm_cause", "alarm_detail", "sequence"
    changes = [{key: now[key] for key in keys} for before, now in zip([{}] + verdicts, verdicts)
               if before.get("alarm") != now["alarm"]]
    assert [change["alarm"] for change in changes][:3] == ["ok", "warning", "alarm"]
    assert margind.ctl_json("explain", "--shot", 5) == changes
    told = margind.ctl("explain").stdout
    assert all(change["alarm_detail"] in told for change in changes)
    assert "First alarm at 15.000 s. The warning came 3.000 s before it." in told
    assert "Least margin at 16.000 s: -0.300 for n = 1" in told
    absent = margind.ctl("explain", "--shot", 6)
    assert absent.returncode == 2 and "no verdict of shot 6" in absent.stderr


def test_a_log_of_the_first_release_is_explained_by_its_figures(margind, tmp_path):
    shutil.copytree(DATA / "release-0.1.0", margind.state_dir)
    report = tmp_path / "shot.html"
    changes = margind.ctl_json("explain", "--shot", 1, "--report", report)
    assert [(change["time_s"], change["alarm"], change["alarm_cause"]) for change in changes] == [
        (1, "ok", "stable"), (1.2, "alarm", None)]
    assert "falling to zero" in changes[1]["alarm_detail"]
    assert '"shape"' in report.read_text()
    assert margind.ctl_json("history", "--cause", "unstable") == []
    assert len(margind.ctl_json("history", "--level", "alarm")) == 2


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
