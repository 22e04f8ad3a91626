"""What cannot be driven of Amp, Cline and OpenCode, on events built from their own types and code."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from host_driving import Host, User
from support import CODE

from sia.base import system
from sia.hooks import responder
from sia.hosts import dialects

RULE, HABIT = "Leave vendored code alone", "Name things in full"
PATCH = "*** Begin Patch\n*** Add File: vendor/a.py\n+x\n*** End Patch"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is absent")


@pytest.fixture
def project(solo, monkeypatch):
    solo.learn(RULE, "--never-touch", "--scope", "vendor/**")
    solo.learn(HABIT)
    solo.write(".sia/policy.yml", "require_review: [db/]\nnever_read: [keys.txt]\n")
    solo.write("keys.txt", "KEY=pelican\n")
    solo.write("vendor/lib.py", "x = 1\n")
    monkeypatch.setattr("sia.base.actor._host", None)
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    return solo


def relayed(project, host, tool, given, event="PreToolUse", **more):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(project.root)}
    reply = responder.respond(host, {**payload, "tool_name": tool, "tool_input": given, **more})
    return json.dumps(reply.output or "")


def extension(project, kind, **details):
    return {"taskId": "conv_1", "workspaceRoots": [str(project.root)], kind: details}


def node(project, tmp_path, plugin, driver, **environment):
    shutil.copy(project / plugin, tmp_path / "plugin.mjs")
    (tmp_path / "driver.mjs").write_text('import plugin from "./plugin.mjs"\n' + driver)
    command = [shutil.which("node"), tmp_path / "driver.mjs"]
    done = subprocess.run(command, cwd=project.root, env={**os.environ, **environment}, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_each_tool_that_writes_runs_or_reads_is_judged(project):
    line = "sia allow 0a1b2c"
    for host, tool, given in [
        ("amp", "create_file", {"path": "vendor/a.py", "content": "x"}),
        ("amp", "edit_file", {"path": "vendor/lib.py", "old_str": "1", "new_str": "2"}),
        ("amp", "delete_file", {"path": "vendor/lib.py"}),
        ("amp", "apply_patch", {"patchText": PATCH}),
        ("amp", "Bash", {"cmd": "touch a.py", "cwd": "vendor"}),
        ("amp", "shell_command", {"command": "touch a.py", "workdir": "vendor"}),
        ("amp", "download_thread_file", {"path": "a.py", "destination": "vendor/a.py"}),
        ("amp", "Read", {"path": "keys.txt"}),
        ("amp", "Grep", {"pattern": "KEY"}),
        ("amp", "mcp__sia__sia_init", {"force": True}),
        ("amp", "send_thread_message", {"thread": "T-1", "message": line}),
        ("cline", "apply_patch", PATCH),
        ("cline", "read_files", "keys.txt"),
        ("cline", "read_files", {"file_paths": ["keys.txt"]}),
        ("cline", "read_files", {"files": {"filePath": "keys.txt"}}),
        ("cline", "search_codebase", {"queries": "KEY"}),
        ("cline", "sia__sia_init", {"force": True}),
        ("opencode", "experimental_image_generate", {"prompt": "A bird", "path": "vendor/a.png"}),
        ("opencode", "opencode_schedule_create", {"prompt": "Go on", "until": {"run": "touch vendor/a"}}),
        ("opencode", "opencode_schedule_create", {"prompt": line}),
    ]:
        assert "SIA stopped this" in relayed(project, host, tool, given), (host, tool)
    for host, tool, given in [
        ("amp", "Grep", {"pattern": "total"}),
        ("amp", "send_thread_message", {"message": f"The user must send `{line}` first."}),
        ("amp", "read_github", {"repository": "a/b", "path": "keys.txt"}),
        ("cline", "search_codebase", {"queries": ["total"]}),
        ("opencode", "opencode_schedule_create", {"prompt": "Go on"}),
    ]:
        assert "deny" not in relayed(project, host, tool, given), (host, tool)


@pytest.mark.parametrize(
    ("host", "path"),
    [
        ("amp", ".amp/plugins/sia.ts"),
        ("cline", ".cline/plugins/sia.js"),
        ("opencode", ".opencode/plugins/sia.js"),
    ],
)
def test_an_agent_may_not_change_any_line_of_a_plugin(project, host, path):
    project.sia("adapter", "install", "--host", host)
    edit = {"path": path, "old_str": "timeout: 30000", "new_str": "timeout: 1"}
    assert "sia allow" in relayed(project, "amp", "edit_file", edit)


def test_on_windows_a_command_is_read_as_its_own_shell_reads_it(monkeypatch):
    def shell(host, tool, given, **more):
        payload = {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given, **more}
        return dialects.load(host).read(payload).command_shell

    monkeypatch.setattr(system, "TERMINAL_SHELL", "powershell")
    monkeypatch.setenv("TERM", "")
    line = {"command": "dir"}
    named = [shell("opencode", "shell", line, shell=name) for name in ("bash", "pwsh", "cmd", None)]
    assert named == ["posix", "powershell", "cmd", "powershell"]
    assert shell("cline", "run_commands", line) == "powershell"
    assert shell("cline", "search_codebase", {"queries": "x"}) == "posix"
    assert shell("qwen", "run_shell_command", line) == "cmd"
    monkeypatch.setenv("MSYSTEM", "MINGW64")
    assert shell("qwen", "run_shell_command", line) == "posix"


def test_clines_commands_on_windows_do_not_move_each_other(project, monkeypatch):
    monkeypatch.setattr(system, "TERMINAL_SHELL", "powershell")
    assert RULE in relayed(project, "cline", "run_commands", ["cd /", "Remove-Item vendor/lib.py"])
    assert RULE not in relayed(project, "cline", "run_commands", ["cd vendor", "Set-Content lib.py x"])


def test_clines_extension_is_briefed_at_its_first_tool_and_hears_a_wrapped_permission(project):
    def send(kind, **details):
        return responder.respond("cline", extension(project, kind, **details)).output or {}

    def write(path):
        return send("preToolUse", toolName="editor", parameters={"path": path, "new_text": "x"})

    send("taskStart")
    assert HABIT in write("a.py")["contextModification"]
    assert write("b.py") == {}
    line = write("db/1.sql")["errorMessage"].split("by sending `")[1].split("`")[0]
    send("userPromptSubmit", prompt=f'<user_input mode="act">Should I send {line}?</user_input>')
    assert write("db/1.sql")["cancel"]
    notice = "<mode_notice>The user switched from plan mode to act mode.</mode_notice>\n"
    send("userPromptSubmit", prompt=f'{notice}<user_input mode="act">{line}</user_input>')
    assert not write("db/1.sql").get("cancel")


def test_a_command_that_failed_in_cline_is_a_failure():
    results = json.dumps([{"query": "make", "result": "No rule", "success": False}])
    details = {"toolName": "run_commands", "parameters": {"commands": '["make"]'}, "result": results}
    event = dialects.load("cline").read({"postToolUse": {**details, "success": True}})
    assert (event.failed, event.text) == (True, "No rule")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is absent")
def test_clines_hook_file_for_windows_stops_a_write(project, monkeypatch):
    project.sia("adapter", "install", "--host", "cline")
    command = [
        shutil.which("pwsh"),
        "-NoProfile",
        "-NonInteractive",
        "-File",
        ".clinerules/hooks/PreToolUse.ps1",
    ]
    event = extension(project, "preToolUse", toolName="editor", parameters={"path": "vendor/é.py"})
    options = {
        "input": json.dumps(event, ensure_ascii=False).encode(),
        "cwd": project.root,
        "capture_output": True,
    }
    answer = json.loads(subprocess.run(command, check=True, **options).stdout)
    assert answer["cancel"]
    assert "vendor/é.py" in answer["errorMessage"]
    monkeypatch.setenv("PATH", os.defpath)
    assert subprocess.run(command, check=True, **options).stdout == b""


SLOW_CLINE = """
plugin.setup({ registerRule() {} }, { cwd: process.cwd(), session: { sessionId: "s" } })
const call = { snapshot: {}, toolCall: { toolName: "editor" }, input: { path: "a.py", new_text: "x" } }
const answers = [await plugin.hooks.beforeTool(call)]
while (answers.at(-1).skip && answers.length < 9) answers.push(await plugin.hooks.beforeTool(call))
console.log(JSON.stringify(answers))
"""


@pytest.mark.slow
@needs_node
def test_a_verdict_that_outlasts_clines_patience_lets_nothing_through_unjudged(project, tmp_path):
    project.sia("adapter", "install", "--host", "cline")
    (tmp_path / "sia").write_text(f'#!/bin/sh\nsleep 3\nexec "{shutil.which("sia")}" "$@"\n')
    (tmp_path / "sia").chmod(0o755)
    path = os.pathsep.join([str(tmp_path), os.environ["PATH"]])
    first, *_, last = node(project, tmp_path, ".cline/plugins/sia.js", SLOW_CLINE, PATH=path)
    assert (first["skip"], last["skip"]) == (True, False)
    assert "Make the same call again" in first["reason"]


AMP = """
const on = {}, thread = { id: "T-1" }, notices = []
plugin({
  on: (name, handler) => (on[name] = handler),
  ui: { notify: async (message) => notices.push(message) },
  system: { workspaceRoot: {} },
  helpers: { filePathFromURI: () => process.cwd() },
})
const file = (path) => ({ thread, toolUseID: "toolu_1", tool: "create_file", input: { path, content: "x = 1" } })
const messages = [{ role: "assistant", content: [{ type: "text", text: "Done." }] }]
const end = (status) => on["agent.end"]({ thread, status, messages })
const seen = { start: await on["agent.start"]({ thread, message: "Add the totals." }) }
seen.refused = await on["tool.call"](file("db/1.sql"))
await on["agent.start"]({ thread, message: /sia allow \\w+/.exec(seen.refused.message)?.[0] ?? "" })
seen.allowed = await on["tool.call"](file("db/1.sql"))
await on["tool.result"]({ ...file("shop.py"), status: "done", output: "Created" })
seen.ends = [await end("cancelled"), await end("done")]
await on["agent.start"]({ thread, message: seen.ends[1]?.userMessage ?? "" })
seen.ends.push(await end("done"))
console.log(JSON.stringify({ ...seen, notices }))
"""


@needs_node
def test_amps_plugin_briefs_refuses_hears_permission_and_sends_back_once(project, tmp_path):
    project.sia("adapter", "install", "--host", "amp")
    project.write("shop.py", CODE)
    seen = node(project, tmp_path, ".amp/plugins/sia.ts", AMP)
    assert RULE in seen["start"]["message"]["content"]
    assert (seen["refused"]["action"], seen["allowed"]) == ("reject-and-continue", {"action": "allow"})
    assert "sia allow" in seen["notices"][0]
    assert [each and each["action"] for each in seen["ends"]] == [None, "continue", None]

    alone = node(project, tmp_path, ".amp/plugins/sia.ts", AMP, PATH=str(tmp_path), HOME=str(tmp_path))
    allow = {"action": "allow"}
    assert alone == {"start": {}, "refused": allow, "allowed": allow, "ends": [None] * 3, "notices": []}


@pytest.mark.slow
def test_the_real_amp_loads_the_plugin_and_finds_the_server(project, tmp_path):
    user = User(Host("amp", "@ampcode/cli@0.0.1790142911-g7618fb"), tmp_path / "a user")
    project.sia("adapter", "install", "--host", "amp")
    event = ["session.start", "--data", json.dumps({"thread": {"id": "T-1"}})]
    turn = user.run(project.root, ["amp", "plugins", "exec", ".amp/plugins/sia.ts", *event])
    assert [(each["hook_event_name"], Path(each["cwd"])) for each in user.events()] == [
        ("SessionStart", project.root)
    ], turn.output
    assert "sia mcp" in user.run(project.root, ["amp", "mcp", "list"], seconds=30).output
