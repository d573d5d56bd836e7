"""Headless Chromium, driven by plain WebDriver over loopback."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import urllib.request

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    *["--no-sandbox"] * (os.geteuid() == 0),
]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def is_installed():
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


class Browser:
    def __init__(self, address):
        self.address = address

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.address + path, data, method=method)
        with DIRECT.open(request, timeout=120) as response:
            return json.load(response)["value"]

    def open(self, path, width, height=900):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.call(
            "/goog/cdp/execute", {"cmd": "Emulation.setDeviceMetricsOverride", "params": size}
        )
        self.call("/url", {"url": path.as_uri()})

    def click(self, xpath):
        [element] = self.call("/element", {"using": "xpath", "value": xpath}).values()
        self.call(f"/element/{element}/click", {})

    def evaluate(self, expression):
        return self.call("/execute/sync", {"script": f"return {expression}", "args": []})

    def console(self):
        return self.call("/se/log", {"type": "browser"})


@contextlib.contextmanager
def chromium(profile):
    options = {"binary": shutil.which("chromium"), "args": [*FLAGS, f"--user-data-dir={profile}"]}
    wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
    with subprocess.Popen(
        ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as driver:
        try:
            ports = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            browser = Browser(f"http://127.0.0.1:{next(filter(None, ports))[1]}/session")
            session = browser.call("", {"capabilities": {"alwaysMatch": wanted}})
            browser.address += f"/{session['sessionId']}"
            try:
                yield browser
            finally:
                browser.call("", method="DELETE")
        finally:
            driver.terminate()
