import json
import subprocess
import sys
import time
from unittest import mock

import pytest
from hooking import HOSTS, Conversation
from support import CODE, HOT_IMPORTS

FAILED = "E   KeyError: 'tax'\nFAILED tests/test_a.py::test_a - KeyError: 'tax'\n1 failed in 0.1s"


@pytest.fixture
def shop(solo):
    solo.write("shop.py", CODE)
    return solo


def note(project, title="Prices are whole cents", about="shop.py"):
    return project.sia("note", "add", "--kind", "decision", "--title", title, "--about", about)["id"]


def waiting(project):
    return project.sia("note", "candidates")["candidates"]


def edited(agent, old, new, path="shop.py"):
    given = {"file_path": str(agent.project / path), "old_string": old, "new_string": new}
    return agent.send("PostToolUse", tool_name="Edit", tool_input=given, tool_response={})


def touch(agent, path="shop.py"):
    return agent.write(path).context + agent.wrote(path).context


@pytest.mark.parametrize("host", HOSTS)
def test_a_fix_becomes_a_lesson_that_is_recalled_once_until_it_expires(shop, host):
    agent = Conversation(shop, host)
    agent.ran("pytest -q", FAILED, failed=True)
    agent.wrote("shop.py")
    agent.ran("python -m pytest tests/test_a.py 2>&1 | tail", "1 passed")
    lesson = shop.sia("note", "keep", waiting(shop)[0]["id"], "--text", "Load the tax table first")["id"]
    assert "Load the tax table first" in agent.ran("python app.py", "KeyError: 'tax'", failed=True).context
    assert lesson not in agent.ran("pytest", FAILED, failed=True).context
    assert lesson in shop.read(".sia/local/note-uses.json")
    agent.send("SessionStart", source="startup")
    with mock.patch("time.gmtime", return_value=time.gmtime(time.time() + 181 * 86_400)):
        assert lesson not in agent.ran("pytest", FAILED, failed=True).context


def test_only_an_edit_and_a_pass_of_the_same_tests_is_a_fix(shop):
    agent = Conversation(shop)
    agent.ran("pytest", FAILED, failed=True)
    agent.ran("pytest", "1 passed")
    agent.ran("pytest | tail", FAILED)
    secret = "ghp_" + "a1B2" * 9
    edited(agent, "rates = {}", f"rates = load('{secret}')")
    agent.ran("pytest tests/test_b.py", "1 passed")
    assert waiting(shop) == []
    agent.ran("pytest", "2 passed")
    assert "`rates = {}` became `rates = load('[REDACTED]')`" in waiting(shop)[0]["text"]
    assert all(secret not in each.read_text() for each in (shop / ".sia/local").rglob("*.json*"))


@pytest.mark.parametrize(
    ("command", "is_revert"),
    [
        ("git checkout -- shop.py", True),
        ("git restore .", True),
        ("git reset --hard", True),
        ("git revert --no-edit HEAD", True),
        ("git restore --staged shop.py", False),
        ("git checkout -b tax", False),
        ("git restore other.py", False),
    ],
)
def test_taking_work_back(shop, command, is_revert):
    agent = Conversation(shop)
    edited(agent, "0.9", "0.8")
    agent.ran(command)
    assert [each["source"] for each in waiting(shop)] == ["revert"] * is_revert


def test_an_edit_that_undoes_another(shop):
    agent = Conversation(shop)
    edited(agent, "0.9", "0.8")
    edited(agent, "0.8", "0.9")
    assert "`0.9` became `0.8`" in waiting(shop)[0]["text"]


@pytest.mark.parametrize("host", HOSTS)
def test_notes_on_a_file_come_once_and_again_after_compaction(shop, host):
    name, agent = note(shop), Conversation(shop, host)
    assert not touch(agent, "other.py")
    assert touch(agent).count(name) == 1 and not touch(agent)
    shop.replace("shop.py", "0.9", "0.8")
    agent.send("PreCompress" if host == "gemini" else "PreCompact", trigger="manual")
    agent.prompt("Go on") if host == "gemini" else agent.send("SessionStart", source="compact")
    assert "stale" in touch(agent)


def test_notes_follow_a_move_and_reach_each_agent(shop):
    name, agent = note(shop), Conversation(shop)
    (shop / "shop.py").rename(shop / "till.py")
    agent.ran("mv shop.py till.py")
    assert name in agent.write("till.py").context and name in agent.write("till.py", agent_id="sub").context


def test_damaged_memory_never_stops_an_edit(shop):
    shop.write(".sia/local/notes/00000000000001-0123456789ab.json", "{")
    assert Conversation(shop).write("shop.py").output == {}


@pytest.mark.parametrize("is_warned", [True, False])
def test_the_working_state_comes_back(solo, is_warned):
    solo.to_execution()
    solo.write("shop.py", CODE)
    agent = Conversation(solo)
    agent.wrote("shop.py")
    agent.ran("pytest -q", FAILED, failed=True)
    note(solo)
    assert not is_warned or agent.send("PreCompact", trigger="auto").output == {}
    state = agent.send("SessionStart", source="compact").context.partition("working state")[2]
    assert all(each in state for each in ("T001", "shop.py", "KeyError: 'tax'", "whole cents"))
    assert not agent.prompt("Go on").context


def test_geminis_constant_warning_repeats_nothing(shop):
    agent = Conversation(shop, "gemini")
    agent.wrote("shop.py")
    for is_news in (True, False):
        agent.send("PreCompress", trigger="auto")
        assert ("shop.py" in agent.prompt("Go on").context) == is_news


def test_with_notes_the_hook_still_imports_almost_nothing(shop):
    note(shop)
    agent = Conversation(shop)
    agent.write("shop.py")
    script = (
        "import json, os, sys; before = set(sys.modules); from sia.cli.entry import main;"
        "main(['hook', 'claude']); print(*set(sys.modules) - before)"
    )
    data = json.dumps(agent.payload("PreToolUse", **agent.writing("shop.py")))
    other = json.dumps(agent.payload("PreToolUse", **agent.writing("other.py")))
    again, first = (
        subprocess.run(
            [sys.executable, "-c", script], input=each, capture_output=True, text=True
        ).stdout.split()
        for each in (data, other)
    )
    assert "sia.notes.notebook" in first and "sia.notes.notebook" not in again
    assert {name for name in first if name.partition(".")[0] != "sia"} <= HOT_IMPORTS | {"select"}
