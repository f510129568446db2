"""The status page and the report, in headless Chromium."""
import json
import signal

import numpy
import pytest
from selenium.webdriver import Keys

import wire
from browser import chromium

HOSTILE = "</script><img src=x onerror=window.broken=1><!--"


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def open_page(margind, browser, free_port):
    port = free_port()

    def start(*options):
        margind.start("--http", port, *options, rigged=True)
        browser.open(f"http://127.0.0.1:{port}/")
        return port
    yield start
    browser.driver.get("about:blank")


def send_ramp(producer, shot):
    return [producer.ask(wire.snapshot(f"dshape_P{name}.geqdsk", shot=shot, time_s=time_s))
            for time_s, name in enumerate(("0.80", "1.10", "1.35"))]


def send_scripted(producer, shot, margins, **changes):
    for step, margin in enumerate(margins):
        producer.ask(wire.scripted(margin, shot=shot, time_s=step, **changes))


def test_the_live_shot_with_its_bands_and_limits(margind, browser, open_page):
    port = open_page("--wall", "conformal:0.3")
    browser.wait_for("#sentence", "No snapshot has arrived yet")
    verdicts = send_ramp(margind.producer(), 42)
    browser.wait_for("#verdict", "UNSTABLE")
    browser.wait_for("#harmonics-note", "n = 3, shot 42, 2.000 s")
    wire.wait_until(lambda: len(browser.plotted("margins")) == 3)
    for i, verdict in enumerate(verdicts):
        plasma = verdict["equilibrium"]
        time_s, *bands = browser.plotted("margins")[i]
        assert time_s == verdict["time_s"]
        for band, mode in zip(bands, verdict["modes"], strict=True):
            if mode["margin"] is not None:
                wanted = mode["margin"] + mode["margin_error"] * numpy.array([-1, 0, 1])
                assert band == pytest.approx(wanted, abs=2e-4)
        assert [browser.lines(chart)[i][1] for chart in ("beta", "current", "q95")] == (
            pytest.approx([plasma["beta_n"], abs(plasma["ip_a"]) / 1e6, plasma["q95"]], abs=1e-4))
        assert browser.plotted("latency")[i][1] == pytest.approx(verdict["latency_ms"], abs=1e-2)
    assert browser.texts("#section-note") == ["n = 3, with wall"]
    assert browser.section_colours() > 200
    assert browser.texts("#symbol, #alarm, #cause") == [
        "\u2715", "\u203c ALARM", verdicts[-1]["alarm_detail"]]
    assert browser.texts(".limit.alarm > b") == ["Ideal kink"]
    assert browser.value("document.documentElement.scrollHeight") <= 1080
    assert all(name.startswith(f"http://127.0.0.1:{port}/") for name in
               browser.value("performance.getEntriesByType('resource').map(e => e.name)"))
    assert browser.complaints() == []


def test_a_long_live_shot_is_thinned_and_keeps_its_worst(margind, browser, open_page):
    open_page()
    send_scripted(margind.producer(), 9, [0.5] * 500 + [0.375] + [0.5] * 400 + [-0.25])
    wire.wait_until(lambda: browser.lines("margins")[-1:] == [[901, -0.25]])
    drawn = browser.lines("margins")
    assert len(drawn) == 451 and [500, 0.375] in drawn


def test_an_address_opens_a_moment_and_draws_its_mode_from_the_recording(margind, browser,
                                                                         open_page):
    port = open_page("--wall", "conformal:0.3", "--n", "1,2")
    producer = margind.producer()
    verdicts = send_ramp(producer, 42) + [
        producer.ask(wire.scripted(-1, shot=42, time_s=3))]  # an alarm, so it is recorded
    margind.wait_for_log()
    assert margind.stop() == 0

    # A daemon with other settings still draws the mode that the verdict was about.
    margind.start("--http", port, "--record", "off", "--n", 3, rigged=True)
    margind.producer().ask(wire.snapshot(shot=43, time_s=0))
    margind.wait_for_log()
    browser.open(f"http://127.0.0.1:{port}/#shot=42&t=1.1")
    browser.wait_for("#harmonics-note", "solved again")
    assert browser.texts("#moment-title, #shot") == ["shot 43", "Shot 42 at 1.000 s"]
    assert verdicts[1]["alarm_detail"] in browser.texts("#moment-cause")[0]
    margin = float(browser.texts("#harmonics-note")[0].split()[-1])
    assert margin == pytest.approx(verdicts[1]["margin"], abs=0.01)
    assert "with wall" in browser.texts("#section-note")[0] and browser.section_colours() > 200

    browser.wait_for("#list tr:first-child", "43")
    browser.click("#list tr:first-child")
    browser.wait_for("#section-absent", "There is no recording")
    assert browser.section_colours() == 1
    browser.driver.back()
    browser.wait_for("#moment-title", "Shot 42 at 1.000 s")
    browser.driver.get(f"http://127.0.0.1:{port}/#shot=99")
    browser.wait_for("#margins", "no verdict of shot 99")
    assert browser.complaints() == []


def test_between_shots_the_last_one_is_told_and_the_keyboard_reaches_it(margind, browser,
                                                                        open_page):
    port = open_page()
    producer = margind.producer()
    send_scripted(producer, 41, [0.75, 0.5])
    send_scripted(producer, 42, [0.9] * 12 + [0.05, 0.05, -0.2], source=HOSTILE)
    assert producer.ask({"version": 1})["reason"] == "bad_input"
    assert margind.stop() == 0
    margind.start("--http", port, rigged=True)
    browser.wait_for("#timeline-title", "Last shot, 42")
    browser.wait_for("#moment-title", "Shot 42 at 14.000 s")
    assert browser.texts("#verdict") == ["NO DATA"]
    told = margind.ctl("explain").stdout
    assert all(remark in told for remark in browser.texts("#remarks li"))
    assert browser.texts("#changes a") == ["0.000 s", "12.000 s", "14.000 s"]

    browser.tab_to("#compare-box")
    browser.press("41", Keys.ENTER)
    browser.wait_for("#timeline-note", "shot 41 dotted")
    assert [row for row in browser.lines("margins") if row[2]] == [[0, None, 0.75], [1, None, 0.5]]
    browser.tab_to("#slider")
    browser.press(Keys.LEFT)
    browser.wait_for("#moment-title", "13.000 s")
    assert browser.value("location.hash") == "#shot=42&t=13&compare=41"
    browser.tab_to("#changes li:nth-child(2) a")
    browser.press(Keys.ENTER)
    browser.wait_for("#moment-title", "12.000 s")
    assert browser.texts("#moment-cause")[0].startswith("margin: ")
    browser.tab_to("#zoom-in")
    browser.press(Keys.ENTER)
    wire.wait_until(lambda: browser.value("byId('q95').graph.xAxisRange()") == [10.25, 13.75])
    browser.tab_to("#list tr:nth-child(3)")
    browser.press(Keys.ENTER)
    browser.wait_for("#timeline-title", "Shot 41")
    browser.tab_to("#go-live")
    browser.press(Keys.ENTER)
    margind.producer().ask(wire.scripted(shot=43, time_s=0))
    browser.wait_for("#timeline-note", "shot 43")
    assert browser.texts("#timeline-title, img") == ["Live"]


def test_the_mouse_chooses_and_zooms_and_a_shot_needs_no_times(margind, browser, open_page):
    port = open_page()
    producer = margind.producer()
    for margin in 0.5, 0.25, 0.75:
        producer.ask(wire.scripted(margin, shot=4))
    send_scripted(producer, 5, [0.5, 0.6, 0.7, 0.8, 0.9])
    margind.wait_for_log()
    wire.wait_until(lambda: browser.value("held.next") == 8)  # before that, the chart is the log's
    browser.wait_for("#timeline-title", "Live")
    wire.wait_until(lambda: browser.lines("margins")[-1:] == [[4, 0.9]])
    browser.point_at("margins", 3.1)
    browser.wait_for("#moment-title", "Shot 5 at 3.000 s")
    browser.point_at("q95", 0.5, drag_to=2.5)
    wire.wait_until(lambda: browser.value("byId('margins').graph.xAxisRange()")
                    == pytest.approx([0.5, 2.5], abs=0.02))
    assert browser.value("location.hash").startswith("#shot=5&t=3&from=0.")

    browser.driver.get(f"http://127.0.0.1:{port}/#shot=4&compare=5")
    browser.wait_for("#timeline-note", "cannot be laid over")
    browser.wait_for("#moment-title", "Shot 4 at no. 2")
    assert browser.lines("margins") == [[1, 0.5], [2, 0.25], [3, 0.75]]
    browser.point_at("margins", 2.9)
    browser.wait_for("#figures dd", "+0.750")
    assert browser.value("location.hash") == "#shot=4&row=3&compare=5"
    assert browser.complaints() == []


@pytest.mark.parametrize("width, height", [(1280, 720), (360, 740)])
def test_no_reason_is_cut_off(margind, browser, open_page, width, height):
    port = open_page()
    producer = margind.producer()
    send_scripted(producer, 1234567, [0.5, 0.05, -0.1])
    refusal = producer.ask(wire.snapshot(shot=1234567, time_s=3, psi=b"", source="W" * 60))
    margind.wait_for_log()
    for address, selector in ("", "#sentence"), ("#shot=1234567&t=3", "#moment-sentence"):
        browser.open(f"http://127.0.0.1:{port}/{address}", width, height)
        browser.wait_for(selector, refusal["detail"])
        assert browser.cut_off() == []
        assert browser.value("document.documentElement.scrollWidth") <= width


def test_no_data_when_the_daemon_freezes_or_dies_or_snapshots_stop(margind, browser, open_page):
    def shows_no_data(why):
        browser.wait_for("#sentence", why)
        assert browser.texts("#verdict") == ["NO DATA"]
        assert set(browser.texts("#figures dd")) == {"\u2013"}

    port = open_page()
    margind.producer().ask(wire.scripted(source=HOSTILE))
    browser.wait_for("#symbol", "\u2713")
    assert browser.texts("#verdict, #shot") == ["STABLE", HOSTILE]
    assert browser.texts("img") == []

    margind.process.send_signal(signal.SIGSTOP)
    shows_no_data("does not answer")
    margind.process.send_signal(signal.SIGCONT)
    browser.wait_for("#symbol", "\u2713")
    margind.stop(signal.SIGKILL)
    shows_no_data("does not answer")

    margind.start("--http", port, "--deadline-ms", 300, "--stale-ms", 400, rigged=True)
    margind.producer().ask(wire.scripted(0.125))
    shows_no_data("The snapshots have stopped")
    wire.wait_until(lambda: browser.lines("margins") == [[0, 0.125]])


def test_the_report_stands_alone_and_names_stay_text(marginctl, browser, tmp_path):
    odd = tmp_path / HOSTILE
    odd.parent.mkdir()
    odd.write_text("not an equilibrium")
    scan = [wire.DATA / f"dshape_P{name}.geqdsk" for name in ("0.80", "1.10", "1.35")]
    report = tmp_path / "scan.html"
    assert marginctl("analyze", "--report", report, *scan, odd).returncode == 2
    browser.open(report.as_uri())
    assert browser.texts("#verdict") == ["UNSTABLE"]
    assert browser.texts("#timeline-note") == ["2 stable, 1 unstable, 1 unknown"]
    assert [round(row[0], 1) for row in browser.plotted("margins")] == [2.2, 2.9, 3.6]
    browser.click("#modes tr:nth-child(2)")
    assert browser.texts("#section-note") == ["n = 2, no wall"]
    assert browser.section_colours() > 200
    browser.click("#list tr:last-child")
    assert browser.texts("#verdict, #shot") == ["UNKNOWN", str(odd)]
    assert browser.section_colours() == 1 and browser.texts("img") == []
    assert browser.value("performance.getEntriesByType('resource').length") == 0
    assert browser.complaints() == []


def test_the_report_of_a_shot_tells_it_and_draws_what_was_recorded(margind, browser, tmp_path):
    producer = margind.start("--record", "all").producer()
    verdicts = send_ramp(producer, 42)
    producer.ask(wire.snapshot(shot=42, time_s=3, psi=b"", source=HOSTILE))
    assert margind.stop() == 0
    report = tmp_path / "shot.html"
    told = margind.ctl("explain", "--shot", 42, "--report", report).stdout
    browser.open(report.as_uri(), 1280, 720)
    assert browser.texts("#remarks li") == told.split("\n\n")[-1].splitlines()
    assert browser.texts("#verdict, #cause, #time") == [
        "UNSTABLE", verdicts[2]["alarm_detail"], "2.000 s"]
    assert browser.section_colours() > 200
    assert [row[0] for row in browser.lines("margins")] == [0, 1, 2, 3]
    browser.click("#changes a")
    browser.wait_for("#time", "0.000 s")
    assert browser.value("performance.getEntriesByType('resource').length") == 0
    assert browser.texts("img") == browser.cut_off() == browser.complaints() == []


def test_the_report_of_measurements_has_each_slice_and_each_limit(marginctl, browser, tmp_path):
    marginctl("simulate", "--out-dir", tmp_path, "--rate", 1)
    report = tmp_path / "fits.html"
    printed = marginctl("reconstruct", "--machine", tmp_path / "machine.json", "--n", 1, "--json",
                        "--report", report, tmp_path / "measurements.jsonl").stdout
    results = [json.loads(line) for line in printed.splitlines()]
    browser.open(report.as_uri(), 1280, 720)
    assert [row[0] for row in browser.lines("margins")] == [row["time_s"] for row in results]
    browser.click("#list tr:nth-child(4)")
    shown = results[3]
    assert browser.texts("#time") == [f"{shown['time_s']:.3f} s"]
    limits = dict(zip(browser.texts(".limit > b"), browser.texts(".limit .figures")))
    assert f"{abs(shown['margin']):.2f}" in limits["Ideal kink"]
    assert f"{shown['ballooning']['pressure_factor']:.2f}" in limits["Ballooning"]
    assert limits["Density"] == "no density sent"
    assert browser.section_colours() > 200
    assert browser.cut_off() == browser.complaints() == []


def test_the_drawn_field_is_the_sum_of_the_harmonics(marginctl, browser, tmp_path):
    report, modes = tmp_path / "one.html", tmp_path / "one.json"
    marginctl("analyze", "--n", 3, "--report", report, "--mode-out", modes,
              wire.DATA / "dshape_P1.35.geqdsk")
    shape = {key: numpy.array(value)
             for key, value in json.loads(modes.read_text())["modes"][0]["shape"].items()}
    waves = numpy.exp(1j * numpy.outer(shape["m"], numpy.arange(128) * 2 * numpy.pi / 128))
    field = ((shape["y_real"] + 1j * shape["y_imaginary"]).T @ waves
             * numpy.exp(3j * shape["nu"])).real
    browser.open(report.as_uri())
    drawn = numpy.array(browser.value("""normalField(chosen.mode.shape,
        refineOutlines(chosen.mode.shape.nu, 64)).map(ring => [...ring])"""))
    assert drawn[:, ::2] == pytest.approx(field / abs(field).max(), abs=0.02)
    assert browser.value("byId('timeline-panel').hidden") and browser.complaints() == []
