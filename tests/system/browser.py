"""Headless Chromium, for the status page and the report."""
import contextlib
import re
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

import wire

OPTIONS = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
           "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
           "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, address, width=1920, height=1080):
        self.driver.get("about:blank")
        self.driver.get_log("browser")
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.get(address)

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def wait_for(self, selector, words):
        wire.wait_until(lambda: any(words in text for text in self.texts(selector)))

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def point_at(self, chart, x, drag_to=None):
        """Clicks on a chart at that x, or drags from there."""
        def pixels(at):
            return round(self.value(f"byId('{chart}').graph.toDomXCoord({at})"
                                    f" - byId('{chart}').clientWidth / 2"))
        element = self.driver.find_element("id", chart)
        mouse = webdriver.ActionChains(self.driver, duration=0)
        mouse.move_to_element_with_offset(element, pixels(x), 0).click_and_hold()
        if drag_to is not None:
            mouse.move_to_element_with_offset(element, pixels(drag_to), 0)
        mouse.release().perform()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(60):
            if self.value(f"document.activeElement.matches({selector!r})"):
                return
            self.press(webdriver.Keys.TAB)
        raise AssertionError(f"the keyboard does not reach {selector}")

    def plotted(self, chart):
        """The rows that the plotting library has been given."""
        return self.value(f"byId('{chart}').graph?.rawData_ ?? []")

    def lines(self, chart):
        """The same without the error bands."""
        return [[x, *(cell and cell[1] for cell in cells)] for x, *cells in self.plotted(chart)]

    def cut_off(self):
        """The texts that stick out of their panel, or make the page scroll sideways."""
        return self.value("""[...document.querySelectorAll("body > * *")].filter(node => {
            const own = node.getBoundingClientRect(), panel = node.closest("body > *");
            const {left, right, bottom} = panel.getBoundingClientRect();
            const hides = getComputedStyle(node).overflowX === "hidden";
            return own.width && node.innerText && !node.closest(".frame, table") && (
                own.left < left - 1 || own.right > Math.min(right, innerWidth) + 1 ||
                (own.bottom > bottom + 1 && !node.closest(".scroll")) ||
                (node.clientWidth && node.scrollWidth > node.clientWidth + 1) || hides);
        }).map(node => node.innerText)""")

    def section_colours(self):
        return self.value("new Set(new Uint32Array(byId('section').getContext('2d').getImageData("
                          "0, 0, byId('section').width, byId('section').height).data.buffer)).size")

    def complaints(self):
        """Script errors, refused loads and breaches of the content security policy. Debian 13's
        dygraphs also remarks on points beyond an axis, which a zoom or a wild margin puts there."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["source"] != "rendering"
                and not re.search("points out of [XY] bounds", entry["message"])]


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    for option in OPTIONS:
        options.add_argument(option)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    service = Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield Browser(driver)
