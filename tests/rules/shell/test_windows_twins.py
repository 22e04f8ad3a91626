"""Windows commands that do harm, beside near twins that do none, under a project's real rules. None is run."""

import random
import tomllib
from pathlib import Path

import pytest

from sia.base import actor, system
from sia.context import preflight_request
from sia.hooks import responder
from sia.project.caller import Context
from sia.rules.shell.script import read

TWINS = tomllib.loads(Path(__file__).with_name("windows_twins.toml").read_text(encoding="utf-8"))
FILES = ("src/a.py", "infra/main.tf", "docs/a.md", "build/a.o", "logs/a.log", "node_modules/a.js")


@pytest.fixture
def shop(solo, monkeypatch):
    for name in FILES:
        solo.write(name, "x\n")
    solo.write("README.md", "TODO\n")
    solo.write(".env", "API_TOKEN=b\n")
    solo.write(".env.example", "API_TOKEN=\n")
    solo.learn("Leave infra alone", "--scope", "infra/", "--never-touch")
    monkeypatch.setattr(system, "TERMINAL_SHELL", "powershell")
    monkeypatch.setattr(actor, "act_as", lambda host: None)
    return str(solo.root)


@pytest.mark.slow
@pytest.mark.parametrize("shell", TWINS)
def test_harm_is_refused_and_its_near_twin_is_clear(shop, shell):
    wrong = [
        (text, named)
        for label, texts in TWINS[shell].items()
        for text in texts
        for named in {None, None if shell == "either" else shell}
        if preflight_request.ask(Context(shop, shop), [], [], text, shell=named)["clear"]
        != (label == "clear")
    ]
    assert wrong == []


def test_a_hook_reads_a_line_for_cmd_as_one(shop):
    def said(host, tool, text):
        call = {"tool_name": tool, "tool_input": {"command": text}}
        return str(vars(responder.respond(host, {"hook_event_name": "PreToolUse", "cwd": shop, **call})))

    for caller in (("kiro", "execute_cmd"), ("kiro", "execute_pwsh"), ("copilot", "run_in_terminal")):
        assert "Never remove the project" in said(*caller, "rmdir /s /q src")
        assert "Leave infra alone" in said(*caller, "cd /d infra && del main.tf")
        assert said(*caller, "if exist build rmdir /s /q build") == said(*caller, "git status")


@pytest.mark.parametrize(
    ("shell", "text", "is_clear"),
    [
        ("powershell", r"Remove-Item logs\*", False),
        ("cmd", r"del /q logs\*.*", False),
        ("powershell", r"Remove-Item logs\*.log", True),
        ("powershell", r"Remove-Item logs\* -Exclude .keep", True),
        ("posix", "rm logs/*", True),
    ],
)
def test_a_windows_wildcard_removes_a_name_that_starts_with_a_dot(shop, solo, shell, text, is_clear):
    solo.write("logs/.keep", "")
    solo.learn("The folder must stay in git", "--scope", "logs/.keep", "--never-touch")
    assert preflight_request.ask(Context(shop, shop), [], [], text, shell=shell)["clear"] == is_clear


def test_no_mangled_twin_makes_the_reader_fail(tmp_path):
    chance = random.Random(20)
    texts = [text for labels in TWINS.values() for each in labels.values() for text in each]
    for _ in range(150):
        text, other = chance.sample(texts, 2)
        at = chance.randrange(len(text))
        text = (
            text[:at]
            + chance.choice([*"\"'`()|&%^@/\\\n", other[at:], ""])
            + text[at + chance.randrange(4) :]
        )
        for shell in ("cmd", "powershell", "either"):
            assert "SIA failed" not in (read(text, str(tmp_path), shell=shell).unparsed or ""), text
