"""The page of `sia view` in real browsers.

A test module imports the fixtures `browser` and `way`. A test that takes both runs four times: in Chromium and in
Firefox, on the served page and on the saved one.

    with address(project, way) as url, browser.open(url + "#rules") as page:
        expect(page.locator("h1")).to_have_text("Rules")
"""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import SIA

_playwright = pytest.importorskip("playwright.sync_api")
expect = _playwright.expect
_PATIENCE_MS = 60_000
expect.set_options(timeout=_PATIENCE_MS)

# Playwright's own profile turns updates and telemetry off. With no name lookups, nothing else can call home.
_QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


def reaches(page, place):
    """Waits for the address to match. It follows a keystroke, a click or an opened row a moment later."""
    expect(page).to_have_url(re.compile(place))


class Browser:
    def __init__(self, name, running):
        self.name, self._running = name, running

    @contextlib.contextmanager
    def open(self, url, width=1280, height=800, **options):
        """A Playwright page whose first view is shown. It must log no error, and ask for nothing but its own address.

        `options` are those of `new_context`, such as `timezone_id`. For the dark theme, press `t`.
        """
        home, faults = url.partition("#")[0], []
        with self._running.new_context(viewport={"width": width, "height": height}, **options) as context:
            context.set_default_timeout(_PATIENCE_MS)
            page = context.new_page()
            page.on("console", lambda said: said.type == "error" and faults.append(said.text))
            page.on("pageerror", lambda error: faults.append(f"{error.message} {error.stack}"))
            page.on(
                "request", lambda asked: asked.url.startswith((home, "data:")) or faults.append(asked.url)
            )
            page.goto(url)
            try:
                expect(page.locator("main[data-view]")).to_be_attached()
                yield page
            finally:
                assert faults == []


@contextlib.contextmanager
def started(name):
    program = shutil.which(name) or shutil.which(f"{name}-esr") or pytest.skip(f"{name} is not installed")
    with _playwright.sync_playwright() as playwright:
        if name == "chromium":
            running = playwright.chromium.launch(executable_path=program)
        else:
            # This channel drives a stock Firefox, over WebDriver BiDi.
            running = playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=program,
                firefox_user_prefs=_QUIET_FIREFOX,
                env={**os.environ, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"},
            )
        with running:
            yield Browser(name, running)


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with started(request.param) as running:
        yield running


@pytest.fixture(params=["served", "saved"])
def way(request):
    return request.param


@contextlib.contextmanager
def address(project, way, *flags):
    """Where the project's page is. A module's fixture can hold it for all of its tests."""
    if way == "saved":
        with tempfile.TemporaryDirectory() as folder:
            project.sia("view", "--output", str(file := Path(folder, "page.html")), *flags)
            yield file.as_uri()
        return
    command = [*SIA, "view", "--no-open", *flags]
    with subprocess.Popen(
        command, cwd=project.root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stderr.readline().split()[1]
        finally:
            server.terminate()
