"""The editor extension, built, installed in code-server and driven in a browser.

SIA_CODE_SERVER names a code-server that is not on the PATH, and SIA_SCREENSHOTS a folder for pictures.
"""

import contextlib
import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import time
import zipfile
from pathlib import Path
from urllib.parse import urlencode

import psutil
import pytest
from support import INSTRUCTIONS, INTAKE, PLAN, REPOSITORY, SIA, SPEC, UNITTEST, Scratch

from sia.base import version
from sia.hosts import host_table

EXTENSION = REPOSITORY / "adapters/vscode"
CODE_SERVER = shutil.which(os.environ.get("SIA_CODE_SERVER") or "code-server")
CHROMIUM = shutil.which("chromium")
MARKUP = "[click](command:sia.run) $(zap) <b>bold</b>"
PATIENCE_SECONDS = 120
SETTINGS = {
    "telemetry.telemetryLevel": "off",
    "update.mode": "none",
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "workbench.enableExperiments": False,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.reduceMotion": "on",
    "json.schemaDownload.enable": False,
    "chat.disableAIFeatures": True,
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
}


def test_a_project_cannot_choose_the_program_or_run_it_untrusted():
    manifest = json.loads((EXTENSION / "package.json").read_text())
    assert manifest["contributes"]["configuration"]["properties"]["sia.path"]["scope"] == "machine"
    assert manifest["capabilities"]["untrustedWorkspaces"]["supported"] is False
    assert "dependencies" not in manifest
    assert manifest["version"] == version.__version__


def test_the_folder_holds_only_source_and_is_no_host():
    assert not [*EXTENSION.glob("node_modules"), *EXTENSION.glob("*.vsix")], "build with `make vsix`"
    assert '"resolved"' not in (EXTENSION / "package-lock.json").read_text()
    assert "vscode" not in host_table.names()


class Editor:
    """A browser tab on code-server, with a `sia` that notes each call."""

    def __init__(self, home):
        self.home, self.page = home, None
        self.program = home.write(
            "my tools/sia",
            f'#!/bin/sh\necho "$1" >> {shlex.quote(str(home / "calls"))}\nexec {shlex.join(SIA)} "$@"\n',
        )
        (home / self.program).chmod(0o755)
        home.write("calls", "")
        self.use(self.program)

    def use(self, program):
        self.home.write("data/Machine/settings.json", json.dumps({"sia.path": str(self.home / program)}))

    def calls(self):
        return self.home.read("calls").split()

    def shows(self, selector, text):
        found = self.page.locator(selector).filter(has_text=text).first
        found.wait_for()
        return found

    def bar(self, text):
        return self.shows('[id="sia.sia.stage"]', text)

    def row(self, text):
        return self.shows('.pane:has([aria-label^="SIA Proof"]) .monaco-list-row', text)

    def problem(self, text):
        return self.shows(".markers-panel .monaco-list-row", text)

    def notice(self, text):
        return self.shows(".notification-list-item", text)

    def pick(self, text):
        self.shows(".quick-input-list .monaco-list-row:visible", text).click()

    def answer(self, question, text):
        self.page.get_by_placeholder(question).fill(text)
        self.page.keyboard.press("Enter")

    def command(self, title):
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(f">{title}")
        self.pick(title)

    def open(self, name):
        self.page.keyboard.press("F1")
        self.page.locator(".quick-input-box input").fill(name)
        self.pick(Path(name).name)
        # The tab comes first. The text takes the focus later, which would close a palette.
        self.page.locator(f'.monaco-editor.focused[data-uri$="{name}"]').wait_for()

    def photograph(self, name):
        if folder := os.environ.get("SIA_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"editor-{name}.png")

    def comes_to_rest(self):
        """Whether three seconds ever pass with no call, which a refresh that causes another would prevent."""
        for _ in range(8):
            before = self.calls()
            self.page.wait_for_timeout(3000)
            if self.calls() == before:
                return True
        return False


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def home(tmp_path):
    return Scratch(tmp_path / "home", git=False)


@pytest.fixture
def vsix(tmp_path):
    succeed("make", "vsix", f"DIST={tmp_path / 'dist'}", cwd=REPOSITORY)
    shutil.rmtree(tmp_path / "dist/vscode")
    return tmp_path / "dist/sia.vsix"


@pytest.fixture
def server(home, vsix):
    """The address and password of a code-server with the extension, its own folders and no gallery."""
    password = secrets.token_hex()
    home.write("config.yaml", f"bind-addr: 127.0.0.1:0\nauth: password\npassword: '{password}'\n")
    home.write("data/User/settings.json", json.dumps(SETTINGS))
    environment = {
        **os.environ,
        **dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(home.root)),
        "EXTENSIONS_GALLERY": "{}",
        # conda-forge keeps the Node.js that code-server needs beside it.
        "PATH": os.pathsep.join([os.path.dirname(CODE_SERVER), os.environ["PATH"]]),
    }
    # In an editor's terminal, these would hand the command to that editor.
    environment = {name: value for name, value in environment.items() if not name.startswith("VSCODE_")}
    command = [CODE_SERVER, "--config", home / "config.yaml", "--user-data-dir", home / "data"]
    command += ["--extensions-dir", home / "extensions", "--disable-telemetry", "--disable-update-check"]
    succeed(*command, "--install-extension", vsix, env=environment)
    with open(home / "server.log", "w") as log:
        process = psutil.Popen([*command, "--disable-proxy"], env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (address := re.search(r"http://127\.0\.0\.1:\d+", home.read("server.log"))):
            assert process.poll() is None and time.monotonic() < deadline, home.read("server.log")
            time.sleep(0.1)
        yield address[0], password
    finally:
        started = [process, *process.children(recursive=True)] if process.poll() is None else []
        for each in started:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


@pytest.fixture
def editor(home, folder, server):
    from playwright.sync_api import sync_playwright

    address, password = server
    editor = Editor(home)
    # The folder is opened through a link, which SIA resolves and the editor does not.
    (home / "shop").symlink_to(folder.root)
    flags = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        editor.page = browser.new_page(viewport={"width": 1280, "height": 800})
        editor.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        editor.page.goto(f"{address}/login?{urlencode({'folder': home / 'shop'})}")
        editor.page.locator("input[type=password]").fill(password)
        editor.page.keyboard.press("Enter")
        yield editor
        editor.photograph("last")
        browser.close()


def trust_and_set_up(editor, folder):
    editor.shows(".statusbar-item", "Restricted Mode").click()
    trust = editor.shows(".workspace-trust-editor .monaco-button", "Trust")
    assert editor.comes_to_rest() and editor.calls() == []
    trust.click()
    header = editor.shows(".pane-header", "SIA Proof")
    for close in editor.page.locator(".monaco-modal-editor-block .codicon-close:visible").all()[:1]:
        close.click()
    header.click()
    editor.shows(".pane-header", "shop").press("Enter")  # The files make room for the tree.
    editor.shows(".welcome-view .monaco-button", "Initialize Project").click()
    editor.pick("solo")
    editor.answer("The test command", UNITTEST)
    editor.bar("SIA: intake")
    assert folder.sia("check")["checks"][0]["command"] == UNITTEST


def advance_to_execution(editor, folder):
    folder.advance("docs/intake.md", INTAKE)
    editor.bar("SIA: spec")
    editor.open("docs/spec.md")
    editor.command("SIA: Advance Stage")
    editor.pick("Offer the open file")
    editor.bar("SIA: project-instructions")
    folder.advance("AGENTS.md", INSTRUCTIONS)
    editor.bar("SIA: skills")
    editor.command("SIA: Advance Stage")
    editor.pick("Skip this stage")
    editor.answer("Why is this stage not needed?", "--help; no $(skill) is needed")
    editor.bar("SIA: plan")
    assert any("--help; no $(skill) is needed" in file.read_text() for file in folder.log_files())
    editor.command("SIA: Advance Stage")
    editor.pick("Choose files")
    editor.pick("docs")
    editor.pick("plan.md")
    editor.bar("SIA: execution, 0/2 proven")


def prove(editor, folder):
    folder.build()
    editor.command("SIA: Run Checks")
    editor.notice("2 passed")
    editor.bar("2/2 proven")
    assert MARKUP in editor.row("FR-002").inner_text()


def break_it(editor, folder):
    asked = len(editor.calls())
    folder.replace("shop.py", "0.9", "0.8")
    editor.row(re.compile("FR-002.*stale"))
    editor.command("Problems: Focus on Problems View")
    # Each refresh draws the rows anew, and a click that falls across one is lost.
    assert editor.comes_to_rest()
    editor.problem("FR-002 is stale").dblclick(position={"x": 100, "y": 10})
    editor.shows(".statusbar-item", "Ln 8,")
    assert editor.page.locator(".tab", has_text="spec.md").count() == 1
    assert set(editor.calls()[asked:]) == {"status", "check"}

    folder.write("tests/test_markup.py", f"raise ImportError({MARKUP!r})\n".encode())
    editor.command("SIA: Run Checks")
    assert editor.notice("[click]").locator(".notification-list-item-message a").count() == 0
    (folder / "tests/test_markup.py").unlink()
    editor.command("SIA: Advance Stage")
    editor.pick("Advance with no document")
    editor.notice("The execution gate refused")
    editor.problem("FR-002 is failing")
    editor.bar("SIA: execution, 1/2 proven")
    assert editor.comes_to_rest()
    editor.row(re.compile("FR-002.*failing")).click()
    editor.row(re.compile(r"^\s*test_discount")).click()
    editor.shows(".tab.active", "test_discount.py")
    editor.photograph("failing")


def mend_it(editor, folder):
    folder.replace("shop.py", "0.8", "0.9")
    editor.command("SIA: Advance Stage")
    editor.pick("Advance with no document")
    editor.bar("SIA: feedback, 2/2 proven")
    editor.page.locator(".markers-panel .monaco-list-row:visible", has_text="FR-002").wait_for(state="hidden")


def lose_the_store_and_the_program(editor, folder):
    settings = folder.read(".sia/config.json")
    folder.write(".sia/config.json", "{")
    editor.bar("SIA: cannot read")
    editor.shows(".pane .message", "config.json")
    folder.write(".sia/config.json", settings)
    editor.bar("SIA: feedback")
    (editor.home / editor.program).unlink()
    editor.command("SIA: Refresh")
    editor.bar("SIA: not found")
    editor.command("SIA: Run Checks")
    editor.notice("give its full path in the setting sia.path")


@pytest.mark.slow
@pytest.mark.skipif(
    not (CODE_SERVER and CHROMIUM and shutil.which("npm")), reason="needs code-server, chromium and npm"
)
def test_a_change_goes_from_init_to_proof_in_the_editor(folder, vsix, request):
    assert not [name for name in zipfile.ZipFile(vsix).namelist() if "node_modules" in name]
    folder.write(".vscode/settings.json", json.dumps({"sia.path": "/chosen/by/the/project"}))
    folder.write("docs/spec.md", SPEC.replace("100 or more.", f"100 or more. {MARKUP}"))
    folder.write("docs/plan.md", PLAN)
    editor = request.getfixturevalue("editor")
    trust_and_set_up(editor, folder)
    advance_to_execution(editor, folder)
    prove(editor, folder)
    break_it(editor, folder)
    mend_it(editor, folder)
    lose_the_store_and_the_program(editor, folder)
