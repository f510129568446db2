"""The status page and the report, in headless Chromium."""
import json
import signal

import numpy
import pytest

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


def test_the_page_shows_a_shot_and_an_earlier_one(margind, browser, open_page):
    port = open_page("--wall", "conformal:0.3")
    browser.wait_for("#sentence", "No snapshot has arrived yet")
    producer = margind.producer()
    for time_s, margin in enumerate((0.75, 0.5)):
        producer.ask(wire.scripted(margin, shot=41, time_s=time_s))
    verdicts = [producer.ask(wire.snapshot(f"dshape_P{name}.geqdsk", shot=42, time_s=time_s))
                for time_s, name in enumerate(("0.80", "1.10", "1.35"))]
    browser.wait_for("#verdict", "UNSTABLE")
    browser.wait_for("#harmonics-note", "n = 3, shot 42, 2.000 s")
    wire.wait_until(lambda: len(browser.plotted("margins")) == 3)
    for row, latency, verdict in zip(browser.plotted("margins"), browser.plotted("latency"),
                                     verdicts, strict=True):
        margins = [mode["margin"] for mode in verdict["modes"]]
        assert row == pytest.approx([verdict["time_s"], *margins], abs=1e-4)
        assert latency[1] == pytest.approx(verdict["latency_ms"], abs=1e-3)
    assert browser.plotted("harmonics")[-1][-1] == pytest.approx(
        verdicts[-1]["modes"][2]["q_edge"], abs=0.01)
    assert browser.texts("#section-note") == ["n = 3, with wall"]
    assert browser.section_colours() > 200
    assert browser.texts("#symbol, #alarm") == ["\u2715", "\u203c ALARM"]
    assert browser.value("byId('verdict').offsetHeight") >= 100
    assert browser.value("document.documentElement.scrollHeight") <= 1080

    browser.wait_for("#shots tr:first-child", "unstable")
    browser.click("#shots tr:nth-child(2)")
    browser.wait_for("#margins-note", "earlier shot 41")
    assert browser.plotted("margins") == [[0, 0.75], [1, 0.5]]
    browser.click("#back")
    browser.wait_for("#margins-note", "shot 42")
    assert all(name.startswith(f"http://127.0.0.1:{port}/") for name in
               browser.value("performance.getEntriesByType('resource').map(e => e.name)"))
    assert browser.complaints() == []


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
    wire.wait_until(lambda: browser.plotted("margins") == [[0, 0.125]])


def test_the_report_stands_alone_and_names_stay_text(marginctl, browser, tmp_path):
    odd = tmp_path / HOSTILE
    odd.parent.mkdir()
    odd.write_text("not an equilibrium")
    scan = [wire.DATA / f"dshape_P{name}.geqdsk" for name in ("0.80", "1.10", "1.35")]
    report = tmp_path / "scan.html"
    assert marginctl("analyze", "--report", report, *scan, odd).returncode == 2
    browser.open(report.as_uri())
    assert browser.texts("#verdict") == ["UNSTABLE"]
    assert browser.texts("#margins-note") == ["2 stable, 1 unstable, 1 unknown"]
    assert [round(row[0], 1) for row in browser.plotted("margins")] == [2.2, 2.9, 3.6]
    browser.click("#modes tr:nth-child(2)")
    assert browser.texts("#section-note") == ["n = 2, no wall"]
    assert browser.section_colours() > 200
    browser.click("#files tr:last-child")
    assert browser.texts("#verdict, #file") == ["UNKNOWN", str(odd)]
    assert browser.section_colours() == 1 and browser.texts("img") == []
    assert browser.value("performance.getEntriesByType('resource').length") == 0
    assert browser.complaints() == []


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
    assert browser.value("byId('scan').hidden") and browser.complaints() == []
