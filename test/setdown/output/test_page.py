"""report.html in a real browser."""

import os
import shutil
from dataclasses import replace

import pytest
from support.bags import START, table_frame

from clutter_perception.messages.basics import SECOND
from clutter_perception.segmenter import Segmenter, SegmenterSettings
from placement_planner.plan import Plan
from placement_planner.planner import PlannerSettings, plan_placement
from placement_planner.request import Footprint, PlacementRequest
from setdown.output.report.page import MOST_FRAMES, Report
from setdown.output.results import describe

webdriver = pytest.importorskip("selenium.webdriver")

MARKUP = "</script><img src=x onerror='document.title=1'> & {{ 7 * 7 }} é"
QUIET = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"


@pytest.fixture
def browser(tmp_path):
    driver = shutil.which("chromedriver")
    if driver is None:
        pytest.skip("needs Chromium and chromedriver, which 'make test' installs")
    options = webdriver.ChromeOptions()
    for flag in [*QUIET.split(), "--disable-component-update", "--window-size=1200,1600"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def test_a_long_run_is_sampled_shown_and_turned(browser, tmp_path):
    frame = replace(table_frame(), frame_id=MARKUP)
    segmentation = Segmenter(SegmenterSettings()).segment(frame)
    found = plan_placement(
        frame, segmentation, PlacementRequest(Footprint(0.06)), PlannerSettings()
    )
    report = Report(MARKUP)
    report.outcome = MARKUP
    report.notes.append(MARKUP)
    report.add_section("Motion", '<p id="extra">moves</p>')
    for index in range(100):
        plan = Plan((), "edge: all is too near it") if index == 8 else found
        result = describe(segmentation, plan, {"total": 12.0})
        result["objects"] = [{"name": MARKUP, "score": 0.9, "position": [0, 0, 1]}]
        report.add(replace(frame, stamp_ns=START + index * SECOND), segmentation, plan, result)
    report.write(tmp_path / "report.html")
    browser.get((tmp_path / "report.html").as_uri())

    def find(selector):
        return browser.find_element("css selector", selector)

    def drawing():
        return browser.execute_script("return document.getElementById('cloud').toDataURL()")

    assert (
        find("#summary").text
        == "A safe spot was found in 99 of 100 frames. All is too near it (1 frame). "
        "The median frame took 12 ms."
    )
    assert find("h1").text == find("header p").text == find("header li").text == MARKUP
    assert find("article:not([hidden])").text.count(MARKUP) == 2
    assert (browser.title, find("#extra").text) == (f"Setdown: {MARKUP}", "moves")
    assert MOST_FRAMES / 2 < len(browser.find_elements("tag name", "article")) <= MOST_FRAMES
    assert browser.execute_script(
        "return [...document.images].every(image => image.naturalWidth > 100)"
    )

    drawings = [drawing()]
    webdriver.ActionChains(browser).drag_and_drop_by_offset(find("#cloud"), 120, 30).perform()
    drawings.append(drawing())
    find("#cloud").send_keys("+")
    drawings.append(drawing())
    find("#tint").click()
    assert len({*drawings, drawing()}) == 4

    find("#frame").send_keys(webdriver.Keys.ARROW_RIGHT)
    assert (
        "Frame 9, at 8.00 s. No safe spot. All is too near it."
        in find("article:not([hidden])").text
    )
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []
