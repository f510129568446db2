"""marginctl's commands, as a user or a script would call them."""
import json
import os
import pty
import re
import signal
import subprocess

import pytest

from conftest import BIN
from wire import DATA, scripted, wait_until

STABLE, UNSTABLE = DATA / "dshape_P0.80.geqdsk", DATA / "dshape_P1.35.geqdsk"


def lines_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_every_command_has_help(marginctl):
    commands = re.findall(r"^  ([a-z]+)  ", marginctl("--help").stdout, re.MULTILINE)
    assert {"analyze", "submit", "watch", "status", "history", "replay"} <= set(commands)
    for command in commands:
        result = marginctl(command, "--help")
        assert result.returncode == 0 and f"Usage: marginctl {command}" in result.stdout


@pytest.mark.parametrize("words, cause", [
    ([], "Commands:"), (["analyse"], "no command 'analyse'"), (["analyze"], "file or folder"),
    (["analyze", "--n", "0", STABLE], "--n"), (["submit", STABLE, STABLE], "Too many"),
    (["replay", STABLE, "--rate", "nan"], "--rate"), (["replay", STABLE, "--burst", "5"], "--rate"),
    (["history", "--since", "2027-02-30"], "not a time"), (["history", "--verdict", "ok"], "list"),
    (["watch", "--key", "only.key"], "both"), (["watch", "--endpoint", "here"], "here"),
])
def test_usage_errors_exit_with_2(marginctl, words, cause):
    result = marginctl(*words)
    assert result.returncode == 2 and cause in result.stderr


def test_analyze_exits_with_the_highest_and_keeps_the_order(marginctl, tmp_path):
    assert marginctl("analyze", "--n", "1", STABLE).returncode == 0
    result = marginctl("analyze", "--n", "1", UNSTABLE)
    assert result.returncode == 1 and "n = 1 is unstable to an external mode" in result.stdout
    result = marginctl("--json", "analyze", UNSTABLE, tmp_path / "absent", "--n", "1", STABLE)
    assert result.returncode == 2
    assert [(line["verdict"], line["reason"]) for line in lines_of(result)] == [
        ("unstable", None), ("unknown", "bad_input"), ("stable", None)]


def test_tables_show_no_figure_that_was_not_found(margind, tmp_path):
    refused = margind.ctl("analyze", tmp_path / "a", tmp_path / "b").stdout.splitlines()[1]
    assert refused.split()[1:7] == ["-", "unknown", "-", "-", "-", "bad_input:"]
    late = margind.start("--n", "1", "--deadline-ms", "0.01").ctl("submit", STABLE)
    assert late.returncode == 3 and re.search(r"^ +1 +unknown +late( +-){7}$", late.stdout, re.M)
    assert re.search(r"Sequence 1 of run \w+\.$", late.stdout, re.M)


def test_a_long_batch_matches_single_files(marginctl):
    files = [STABLE, UNSTABLE, DATA / "dshape_P1.10.geqdsk"]
    alone = lines_of(marginctl("analyze", "--json", "--n", "1", *files))
    batch = lines_of(marginctl("analyze", "--json", "--n", "1", *files * 6))
    assert [line["file"] for line in batch] == [str(file) for file in files * 6]
    assert [line["margin"] for line in batch] == pytest.approx(
        [line["margin"] for line in alone * 6], abs=1e-4)


def test_a_files_name_stays_text(marginctl, tmp_path):
    name = tmp_path / os.fsdecode(b"a\x1b[2J\xffb")
    for words in ["analyze"], ["analyze", "--json"], ["analyze", name], ["replay"]:
        result = marginctl(*words, name)
        assert "a?[2J?b" in result.stdout + result.stderr


def test_output_that_cannot_be_written_is_not_stable():
    with open("/dev/full", "w", encoding="utf-8") as full:
        assert subprocess.call([BIN / "marginctl", "analyze", "--n", "1", STABLE], stdout=full) == 2


def test_submit_and_status(margind):
    margind.start("--n", "1")
    [answer] = margind.ctl_json("submit", STABLE, "--shot", "7", "--time", "1.5")
    assert (answer["verdict"], answer["shot"], answer["time_s"]) == ("stable", 7, 1.5)
    assert answer["margin"] == pytest.approx(0.65, abs=0.01)
    assert margind.ctl("submit", UNSTABLE).returncode == 1
    refused = margind.ctl("submit", __file__, "--json")
    assert refused.returncode == 2 and lines_of(refused)[0]["reason"] == "bad_input"

    status = margind.ctl("status")
    assert status.returncode == 0 and "2 received: 1 stable, 1 unstable" in status.stdout
    assert margind.ctl_json("status")[0]["settings"]["n"] == "1"


def test_without_a_daemon_submit_is_unknown(margind):
    result = margind.ctl("submit", STABLE, "--json", "--timeout-ms", "50")
    [answer] = lines_of(result)
    assert result.returncode == 3 and answer["verdict"] == "unknown"
    assert "is margind running" in answer["detail"]


def test_reload_reports_a_bad_file(margind):
    config = margind.folder / "margind.conf"
    config.write_text("deadline-ms = 900\n")
    margind.start("--config", config, rigged=True)
    config.write_text("deadline-ms = soon\n")
    result = margind.ctl("reload")
    assert result.returncode == 2 and "deadline-ms" in result.stderr
    assert margind.ctl("status").returncode == 1
    config.write_text("deadline-ms = 800\n")
    assert margind.ctl("reload").returncode == 0 and margind.status()["deadline_ms"] == 800


def test_watch_reports_a_dead_daemon_and_its_successor(margind):
    options = "--stale-ms", "600000", "--heartbeat-ms", "100"
    margind.start(*options, rigged=True).producer().ask(scripted())
    command = [BIN / "marginctl", *margind.directories, "watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        def wait_for(text):
            return wait_until(lambda: text in (line := watch.stdout.readline())
                              and json.loads(line))
        try:
            wait_for(b'"verdict": "stable"')
            margind.stop(signal.SIGKILL)
            assert wait_for(b"nothing is heard")["verdict"] == "unknown"
            margind.start(*options, rigged=True)
            assert wait_for(b"restarted")["verdict"] == "unknown"
            margind.producer().ask(scripted(margin=-0.1))
            assert wait_for(b'"verdict": "unstable"')["sequence"] == 1
        finally:
            watch.terminate()
    assert watch.returncode == 0


def test_watch_on_a_terminal_is_live(margind):
    producer = margind.start(rigged=True).producer()
    producer.ask(scripted(margin=0.25))
    assert "stable" in margind.ctl("watch", "--count", "1").stdout.split()
    screen, terminal = pty.openpty()
    seen = bytearray()

    def wait_for(text):
        wait_until(lambda: seen.extend(os.read(screen, 1 << 16)) or text.encode() in seen)

    with subprocess.Popen([BIN / "marginctl", *margind.directories, "watch"],
                          stdout=terminal) as watch:
        try:
            for text in " STABLE ", "+0.250", "█", "latency":
                wait_for(text)
            producer.ask(scripted(margin=-0.5))
            wait_for("UNSTABLE")
        finally:
            watch.send_signal(signal.SIGINT)
        wait_for("\033[?25h")
    os.close(screen)
    os.close(terminal)


def test_keys_from_keygen_admit_their_owner_only(margind, marginctl, free_port):
    folder, port = margind.folder, free_port()
    for name in "daemon", "friend", "stranger":
        assert marginctl("keygen", folder / name).returncode == 0
    assert (folder / "friend.key").stat().st_mode & 0o077 == 0
    assert marginctl("keygen", folder / "friend").returncode == 2
    margind.start("--n", "1", "--secret-key", folder / "daemon.key",
                  "--submit-tcp", f"127.0.0.1:{port}", "--submit-keys", folder / "friend.pub")
    submit = ("submit", STABLE, "--endpoint", f"tcp://127.0.0.1:{port}",
              "--server-key", folder / "daemon.pub", "--key")
    assert marginctl(*submit, folder / "friend.key").returncode == 0
    assert marginctl(*submit, folder / "stranger.key", "--timeout-ms", "300").returncode == 3
    assert margind.status()["counters"]["received"] == 1


def test_the_log_is_that_of_the_daemon_named(margind, marginctl):
    margind.start("--n", "1", rigged=True).producer().ask(scripted(shot=31))
    words = ("history", "--json", "--runtime-dir", margind.runtime_dir)
    wait_until(lambda: marginctl(*words).stdout)
    assert [row["shot"] for row in lines_of(marginctl(*words))] == [31]
