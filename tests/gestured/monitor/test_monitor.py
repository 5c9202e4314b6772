"""The monitor in a real browser."""

import json
import os
import shutil
import subprocess
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from selenium import webdriver

from gestured.sensors.recordings.writer import write_recording
from gestured.sensors.simulation.performer import Performer
from gestured.sensors.simulation.rendering import rendered
from tests.processes import COMMAND, need, wait_for

NAME = '<img src=x onerror="document.title=1">&amp;'


def chromium():
    need(shutil.which("chromium") and shutil.which("chromedriver"), "Chromium and its driver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync"
    for flag in [*flags.split(), *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


@pytest.fixture
def monitor(start, tmp_path):
    write_recording(tmp_path / "cam.mkv", rendered(Performer().rest(2).perform("swipe").rest(1).track(15)))
    daemon = start("--source", tmp_path / "cam.mkv", "--loop")
    with subprocess.Popen(
        [COMMAND, "monitor", "--json", "--control", daemon.control], stdout=subprocess.PIPE
    ) as process:
        try:
            yield daemon, json.loads(process.stdout.readline())["url"]
        finally:
            process.kill()


def test_from_teaching_to_an_event_and_its_rejection(monitor):
    daemon, url = monitor
    with chromium() as browser:

        def find(selector):
            return wait_for(
                lambda: [e for e in browser.find_elements("css selector", selector) if e.is_displayed()], 40
            )[0]

        def stored():
            return daemon.ask(op="list")["gestures"]

        browser.get(url)
        find("#state.ok")
        assert "fps" in find("#health").text
        wait_for(lambda: browser.execute_script("return picture.getContext('2d').getImageData(5, 5, 1, 1).data[3]"))
        find("#name").send_keys(NAME)
        find("#record").click()
        keep = find("#keep")
        assert "A motion of" in find("#prompt").text
        assert stored() == [], "not before it is kept"
        keep.click()
        find(".meter.match")
        assert find("#log b").text == NAME
        assert (browser.title, browser.find_elements("css selector", "img")) == ("gestured", [])

        find("#log button").click()
        wait_for(lambda: stored()[0]["counterexamples"] == 1)
        find(".sensitivity").send_keys(webdriver.Keys.ARROW_LEFT)
        wait_for(lambda: stored()[0]["sensitivity"] == 0.95)
        find(".name").send_keys(webdriver.Keys.CONTROL, "a", webdriver.Keys.NULL, "__proto__", webdriver.Keys.ENTER)
        wait_for(lambda: stored()[0]["name"] == "__proto__")
        wait_for(lambda: browser.execute_script("return document.activeElement === document.body"))
        find(".remove").click()
        browser.switch_to.alert.accept()
        find("#none")
        loaded = browser.execute_script("return performance.getEntriesByType('resource').map(entry => entry.name)")
        assert all(name.startswith(url.partition("#")[0]) for name in loaded)
    daemon.drain()
    assert not any({"track", "jpeg"} & message.keys() for _, message in daemon.heard), "no picture on the events socket"


def test_nothing_is_told_or_done_without_the_token(monitor):
    address, _, token = monitor[1].partition("#")

    def post(body, **headers):
        try:
            with urlopen(Request(address, body, headers)) as response:
                return json.load(response)["ok"]
        except HTTPError as error:
            return error.code

    assert [post(b'{"op": "view"}', **headers) for headers in ({}, {"Authorization": "Bearer x"})] == [403, 403]
    allowed = {"Authorization": f"Bearer {token}"}
    assert [post(body, **allowed) for body in (b'{"op": "view"}', b'{"op": "export"}', b"[", b"{}")] == [
        True,
        False,
        400,
        400,
    ]
    with urlopen(address) as page:
        assert token.encode() not in page.read()
        assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
