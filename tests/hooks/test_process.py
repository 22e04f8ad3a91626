"""The hook as the process that a host starts."""

import json
import subprocess
import sys
import time

import pytest
from hooking import HOSTS, Conversation, Heard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import HOT_IMPORTS, SHARED, SIA, needs_shared

from sia.hooks import responder


def hook(project, data, host="claude"):
    return subprocess.run([*SIA, "hook", host], cwd=project.root, input=data, capture_output=True)


def forbidden(project):
    agent = Conversation(project)
    return json.dumps(agent.payload("PreToolUse", **agent.running("git push --force"))).encode()


@pytest.mark.parametrize(
    "data", [b"", b"{", b"[1]", b"\xff\x00", b'{"hook_event_name": "New"}', b"[" * 100_000]
)
def test_a_payload_that_makes_no_sense_gets_silence(solo, data):
    done = hook(solo, data)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_misspelt_host_never_exits_2(solo):
    assert hook(solo, forbidden(solo), "clod").returncode == 1


def test_ten_megabytes_are_judged_to_the_end(solo):
    solo.learn("No prints", "--forbid", r"print\(")
    agent = Conversation(solo)
    payload = agent.payload("PreToolUse", **agent.writing("a.py", "x = {'a': 1}\n" * 800_000 + "print(x)\n"))
    assert b"a.py:800001" in hook(solo, json.dumps(payload).encode()).stdout


def test_a_slow_stdin_that_stays_open_is_answered(solo):
    with subprocess.Popen(
        [*SIA, "hook", "claude"], cwd=solo.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        data = forbidden(solo)
        for part in (data[:-1], data[-1:]):
            process.stdin.write(part)
            process.stdin.flush()
            time.sleep(0.4)
        assert b"deny" in process.stdout.read()


@pytest.mark.slow
def test_a_stdin_that_never_speaks_is_given_up_on(solo):
    with subprocess.Popen([*SIA, "hook", "claude"], cwd=solo.root, stdin=subprocess.PIPE) as process:
        assert process.wait(timeout=60) == 0


@pytest.mark.parametrize("fault", [lambda *_: 1 / 0, lambda *_: time.sleep(30)])
def test_when_sia_itself_breaks_the_user_is_told_and_can_go_on(solo, monkeypatch, fault):
    monkeypatch.delenv("SIA_DEBUG")
    monkeypatch.setattr(responder, "ANSWER_SECONDS", 1)
    monkeypatch.setattr("sia.rules.book.compiled", fault)
    heard = Conversation(solo).write("a.py")
    assert not heard.refusal and "sia doctor" in heard.notice


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8), lambda inner: st.lists(inner, max_size=2)
)
arguments = st.dictionaries(
    st.sampled_from(["file_path", "command", "content", "edits", "old_string", "prompt", "id"]), values
)
events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
tools = [
    "Write",
    "MultiEdit",
    "Bash",
    "apply_patch",
    "replace",
    "run_shell_command",
    "invoke_agent",
    "mcp__sia__sia_rule_retire",
]
others = st.dictionaries(
    st.sampled_from(
        ["prompt", "session_id", "agent_id", "tool_response", "background_tasks", "transcript_path"]
    ),
    values,
)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.sampled_from(HOSTS), st.sampled_from(events), st.sampled_from(tools), arguments | values, others)
def test_a_payload_of_the_wrong_shape_breaks_nothing(solo, host, event, tool, given_input, fields):
    assert not Conversation(solo, host).send(event, tool_name=tool, tool_input=given_input, **fields).notice


@needs_shared
@pytest.mark.parametrize("host", HOSTS)
def test_recorded_payloads_are_refused_exactly_when_they_write(solo, host):
    solo.write(".sia/policy.yml", 'never_touch: ["*.txt"]\n')
    writing = ("Write", "Edit", "Bash", "apply_patch", "write_file", "replace", "run_shell_command")
    for file in sorted((SHARED / "hosts/payloads" / host).glob("*.json")):
        payload = json.loads(file.read_text().replace("/home/user/project", str(solo.root)))
        heard = Heard(host, Conversation(solo, host).send("", **payload).output)
        writes = (
            payload["hook_event_name"] in ("PreToolUse", "BeforeTool") and payload["tool_name"] in writing
        )
        assert (bool(heard.refusal), heard.notice) == (writes, ""), file.name


@pytest.mark.parametrize("tool", ["writing", "running"])
def test_the_hook_imports_almost_nothing(solo, tool):
    solo.learn("No prints", "--forbid", r"print\(")
    solo.write("ls", "A file that exists is copied, for undo.\n")
    agent = Conversation(solo)
    data = json.dumps(agent.payload("PreToolUse", **getattr(agent, tool)("ls")))
    agent.shell("ls")
    script = (
        "import json, os, sys; before = set(sys.modules); from sia.cli.entry import main;"
        "main(['hook', 'claude']); print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], input=data, capture_output=True, text=True
    ).stdout.split()
    assert "sia.hooks.before_tool" in loaded
    assert {"_hashlib", "sia.dispatch.undo.step_log", "sia.rules.outcomes"}.isdisjoint(loaded)
    assert {"sia.search", "sia.notes.quotes", "sia.context.briefing"}.isdisjoint(loaded)
    assert tool == "running" or "sia.hooks.claimed_files" not in loaded
    assert {name for name in loaded if name.partition(".")[0] != "sia"} <= HOT_IMPORTS | {"select"}
