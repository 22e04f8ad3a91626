"""Each tool that writes, reads or runs, with the arguments that its host's schema or documents give."""

import json
import re

import pytest

from sia.base import system
from sia.hooks import responder
from sia.hosts import dialects, host_table, tool_calls

RULE, VENDOR = "Never leave a debugger call", "Leave vendored code alone"
BAD, REDIRECT = "breakpoint()\n", "echo x > vendor/lib.py"
PATCH = f"*** Begin Patch\n*** Add File: a.py\n+{BAD}*** End Patch"
POWERSHELL = r"Set-Content -Path vendor\lib.py -Value x"
WRITE = {"path": "vendor/lib.py", "content": "x"}
SECRET = "--scope .env"
LISTING = {"mode": "Directory", "path": "~/.ssh"}


@pytest.fixture
def project(solo, monkeypatch):
    solo.learn(RULE, "--forbid", r"breakpoint\(")
    solo.learn(VENDOR, "--never-touch", "--scope", "vendor/**")
    solo.write("vendor/lib.py", "total = 1\n")
    solo.write(".env", "TOKEN=1\n")
    monkeypatch.chdir(solo.root)
    monkeypatch.setattr("sia.base.actor._host", None)
    for name in ("CLAUDE_PROJECT_DIR", "COPILOT_PROJECT_DIR", "DEVIN_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    return solo


def before(host, tool, given):
    if host == "antigravity":
        return {"conversationId": "s", "toolCall": {"name": tool, "args": given}}
    name = {"cursor": "preToolUse", "gemini": "BeforeTool"}.get(host, "PreToolUse")
    return {"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": given}


def said(host, payload):
    reply = responder.respond(host, payload)
    return json.dumps(reply.output) + reply.error if reply.output or reply.error else ""


def is_matched(host, tool):
    entries = host_table.hook_entries(host_table.load(host))
    event = lambda entry: entry["value"].get("trigger", entry["keys"][-1]).lower()  # noqa: E731
    (guard,) = (entry["value"] for entry in entries if event(entry) in ("pretooluse", "beforetool"))
    return re.fullmatch(guard.get("matcher", ".*"), tool)


def task(command, *args, **more):
    return {
        "workspaceFolder": ".",
        "task": {"label": "x", "type": "shell", "command": command, "args": [*args], **more},
    }


def cell(code):
    return {"filePath": "a.ipynb", "editType": "insert", "cellId": "TOP", "newCode": code}


REFUSED = [
    ("claude", "PowerShell", {"command": POWERSHELL}, VENDOR),
    ("claude", "Monitor", {"command": REDIRECT, "description": "x"}, VENDOR),
    ("copilot", "edit_notebook_file", cell(BAD), RULE),
    ("copilot", "edit_notebook_file", cell(["x = 1", BAD]), RULE),
    ("copilot", "create_and_run_task", task("touch", "my file", "vendor/lib.py"), VENDOR),
    ("copilot", "create_and_run_task", task(REDIRECT), VENDOR),
    ("copilot", "create_and_run_task", task(REDIRECT, options={"cwd": "docs"}), VENDOR),
    ("copilot", "send_to_terminal", {"id": "1", "command": REDIRECT}, VENDOR),
    ("copilot", "write_bash", {"shellId": "1", "input": REDIRECT}, VENDOR),
    ("copilot", "powershell", {"command": POWERSHELL}, VENDOR),
    ("copilot", "create_directory", {"dirPath": "vendor/new"}, VENDOR),
    ("copilot", "read_file", {"filePath": ".env", "startLine": 1, "endLine": 9}, SECRET),
    ("copilot", "Edit", {"command": "view", "path": ".env"}, SECRET),
    ("copilot", "Grep", {"pattern": "TOKEN", "paths": ["vendor", ".env"], "output_mode": "content"}, SECRET),
    ("copilot", "grep_search", {"query": "TOKEN=", "isRegexp": False, "includePattern": ".env"}, SECRET),
    ("cursor", "StrReplace", {"path": "a.py", "old_string": "x", "new_string": BAD}, RULE),
    ("cursor", "EditNotebook", {"target_notebook": "a.ipynb", "old_string": "", "new_string": BAD}, RULE),
    ("cursor", "ApplyPatch", PATCH, RULE),
    ("cursor", "Read", {"file_path": ".env"}, SECRET),
    ("kiro", "execute_pwsh", {"command": POWERSHELL}, VENDOR),
    ("kiro", "control_pwsh_process", {"action": "start", "command": POWERSHELL}, VENDOR),
    ("kiro", "control_bash_process", {"action": "start", "command": REDIRECT}, VENDOR),
    ("kiro", "smart_relocate", {"sourcePath": "vendor/lib.py", "destinationPath": "lib.py"}, VENDOR),
    ("kiro", "semantic_rename", {"path": "vendor/lib.py", "oldName": "total", "newName": "sum"}, VENDOR),
    ("kiro", "grep_search", {"query": "TOKEN", "includePattern": ".env"}, SECRET),
    ("kiro", "write", {"command": "str_replace", "path": "a.py", "old_str": "x", "new_str": BAD}, RULE),
    ("kiro", "write", {"command": "append", "path": "a.py", "new_str": BAD}, RULE),
    ("kiro", "execute_bash", {"command": "touch lib.py", "working_dir": "vendor"}, VENDOR),
    ("kiro", "read", {"operations": [LISTING, {"mode": "Line", "path": ".env"}]}, SECRET),
    ("kiro", "fs_read", {"operations": [{"mode": "Search", "path": ".env", "pattern": "TOKEN"}]}, SECRET),
    ("kiro", "fs_read", {"operations": [{"mode": "Image", "image_paths": ["a.png", ".env"]}]}, SECRET),
    ("antigravity", "send_command_input", {"CommandId": "1", "Input": REDIRECT}, VENDOR),
    ("antigravity", "manage_task", {"Action": "send_input", "TaskId": "1", "Input": REDIRECT}, VENDOR),
    (
        "antigravity",
        "call_mcp_tool",
        {"ServerName": "fs", "ToolName": "write_file", "Arguments": WRITE},
        VENDOR,
    ),
    ("antigravity", "view_file", {"AbsolutePath": ".env"}, SECRET),
    ("antigravity", "grep_search", {"SearchPath": ".env", "Query": "TOKEN", "MatchPerLine": True}, SECRET),
    ("windsurf", "exec", {"command": REDIRECT, "shell_id": "main"}, VENDOR),
    ("windsurf", "write", {"file_path": "a.py", "content": BAD}, RULE),
    ("windsurf", "edit", {"file_path": "a.py", "old_string": "x", "new_string": BAD}, RULE),
    ("windsurf", "notebook_edit", {"notebook_path": "a.ipynb", "new_source": BAD}, RULE),
    ("windsurf", "apply_patch", {"patch": PATCH}, RULE),
    ("windsurf", "write_to_process", {"shell_id": "main", "text_input": REDIRECT}, VENDOR),
    (
        "windsurf",
        "mcp_call_tool",
        {"server_name": "fs", "tool_name": "write_file", "arguments": WRITE},
        VENDOR,
    ),
    ("windsurf", "read", {"file_path": ".env"}, SECRET),
]
ALLOWED = [
    ("claude", "Monitor", {"ws": {"url": "ws://localhost"}}),
    ("copilot", "edit_notebook_file", cell("x = 1")),
    ("copilot", "create_and_run_task", task("npm", "test")),
    ("copilot", "write_bash", {"shellId": "1", "input": "it's fine{enter}"}),
    ("copilot", "Edit", {"command": "view", "path": "vendor/lib.py"}),
    ("copilot", "grep_search", {"query": "total(", "isRegexp": False}),
    ("copilot", "run_notebook_cell", {"filePath": "vendor/a.ipynb", "cellId": "1"}),
    ("kiro", "control_bash_process", {"action": "stop", "terminalId": "3"}),
    ("kiro", "read", {"operations": [LISTING, {"mode": "Line", "path": "vendor/lib.py"}]}),
    ("kiro", "list_directory", {"path": "vendor"}),
    ("kiro", "read_code", {"path": "vendor/lib.py"}),
    ("antigravity", "manage_task", {"Action": "list"}),
    ("antigravity", "find_by_name", {"SearchDirectory": "vendor", "Pattern": "*.py"}),
    ("antigravity", "grep_search", {"SearchPath": ".", "Query": "TOKEN", "MatchPerLine": False}),
    ("windsurf", "write", {"file_path": "a.py", "content": "x = 1\n"}),
]


def test_each_tool_reaches_sia_and_is_judged(project):
    missed = [
        (host, tool, answer)
        for host, tool, given, expected in REFUSED
        if expected not in (answer := said(host, before(host, tool, given))) or not is_matched(host, tool)
    ]
    assert missed == []
    assert [each for each in ALLOWED if said(each[0], before(*each))] == []


def test_a_file_may_be_named_by_its_uri(project):
    given = {"filePath": (project / "vendor/é b.py").as_uri(), "content": "x"}
    assert VENDOR in said("copilot", before("copilot", "create_file", given))
    assert tool_calls.local_path("file://server/share/a%20b") == "//server/share/a b"


@pytest.mark.parametrize(
    ("host", "tool"),
    [
        ("antigravity", "run_command"),
        ("codex", "Bash"),
        ("copilot", "Bash"),
        ("copilot", "run_in_terminal"),
        ("cursor", "Shell"),
        ("gemini", "run_shell_command"),
        ("windsurf", "exec"),
    ],
)
def test_on_windows_a_terminal_runs_powershell(project, monkeypatch, host, tool):
    monkeypatch.setattr(system, "TERMINAL_SHELL", "powershell")
    assert VENDOR in said(host, before(host, tool, {"command": POWERSHELL}))
    # Only Gemini CLI never runs Git Bash.
    in_bash = said(host, before(host, tool, {"command": "for each in a b; do cat <<END\n$each\nEND\ndone"}))
    assert ("cannot judge" in in_bash) == (host == "gemini")
    assert dialects.load("claude").read(before("claude", "Bash", {"command": "ls"})).command_shell == "posix"


def test_cursor_is_told_of_a_loop_and_sent_back_once(project, tmp_path):
    def send(name, **fields):
        return responder.respond("cursor", {"hook_event_name": name, "conversation_id": "s", **fields}).output

    failure = {"tool_name": "Shell", "tool_input": {"command": "make"}, "error_message": "No rule"}
    assert not any(send("postToolUseFailure", **failure, failure_type="permission_denied") for _ in range(3))
    answers = [send("postToolUseFailure", **failure, failure_type="error") for _ in range(3)]
    assert answers[:2] == [None, None] and "3 times" in answers[2]["additional_context"]
    send(
        "postToolUse", tool_name="Write", tool_input={"file_path": project.write("a.py", "x"), "content": "x"}
    )
    transcript = tmp_path / "transcript.jsonl"
    transcript.write_text(
        json.dumps({"role": "assistant", "message": {"content": [{"type": "text", "text": BAD}]}})
    )
    stop = {"status": "completed", "loop_count": 0, "transcript_path": str(transcript)}
    assert send("stop", **{**stop, "status": "aborted"}) is None
    follow_up = send("stop", **stop)["followup_message"]
    assert RULE in follow_up and "You edited a.py" in follow_up
    assert send("stop", **{**stop, "loop_count": 1}) is None


def test_devin_is_briefed_refused_and_sent_back_in_its_own_words(project, monkeypatch, tmp_path):
    monkeypatch.setenv("DEVIN_PROJECT_DIR", str(project.root))
    monkeypatch.chdir(tmp_path)

    def send(name, **fields):
        return responder.respond("windsurf", {"hook_event_name": name, "session_id": "s", **fields}).output

    assert RULE in send("SessionStart", source="startup")["hookSpecificOutput"]["additionalContext"]
    assert send("PreToolUse", tool_name="exec", tool_input={"command": REDIRECT})["decision"] == "block"
    wrote = {"tool_name": "write", "tool_input": {"file_path": project.write("a.py", "x"), "content": "x"}}
    send("PostToolUse", **wrote, tool_response={"success": True, "output": "", "error": None})
    assert "You edited a.py" in send("Stop", stop_hook_active=False)["reason"]


@pytest.mark.parametrize(
    ("host", "tool", "marks", "variable", "key"),
    [
        ("copilot", "run_in_terminal", {"timestamp": "now"}, None, "permissionDecision"),
        ("cursor", "Shell", {"cursor_version": "3.0"}, "CLAUDE_PROJECT_DIR", "permission"),
        ("windsurf", "exec", {}, "DEVIN_PROJECT_DIR", "decision"),
    ],
)
def test_claude_codes_hook_answers_another_host_until_that_has_its_own(
    project, monkeypatch, host, tool, marks, variable, key
):
    if variable:
        monkeypatch.setenv(variable, str(project.root))
    payload = {**before(host, tool, {"command": REDIRECT}), **marks}
    assert key in responder.respond("claude", payload).output
    project.sia("adapter", "install", "--host", host)
    assert said("claude", payload) == ""
    own = {**before("claude", "Bash", {"command": REDIRECT}), "transcript_path": "s.jsonl"}
    assert VENDOR in said("claude", own)


def test_an_agent_may_not_switch_any_hosts_hooks_off(project):
    def asks(path, content):
        return "switch them off" in said(
            "claude", before("claude", "Write", {"file_path": path, "content": content})
        )

    assert asks(".gemini/settings.json", '{"hooksConfig": {"enabled": false}}')
    assert asks(".codex/config.toml", "[features]\nhooks = false\n")
    assert asks(".vscode/settings.json", '{"chat.useHooks": false}')
    assert asks(".agents/hooks.json", '{"sia": {"enabled": false}}')
    assert asks(".github/hooks/sia.json", '{"PreToolUse": "sia hook copilot"}')
    assert not asks(".gemini/settings.json", '{"hooksConfig": {}, "telemetry": {"enabled": false}}')
    assert not asks(".cursor/hooks.json", '{"hooks": {"stop": [{"command": "./ours"}]}}')
