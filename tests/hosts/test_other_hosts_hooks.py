"""Payloads written from each host's documentation, sent through the hook command that its adapter installs."""

import json
import os
import shutil
import subprocess

import pytest
from support import PYTHON, SIA

from sia.hosts import dialects

RULE = "Never leave a debugger call"
BAD, GOOD = "breakpoint()\n", "total = 1\n"
REDIRECT = "echo x > vendor/lib.py"
PATCH = f"*** Begin Patch\n*** Add File: a.py\n+{BAD}*** End Patch"


def named(event):
    return lambda root, tool, given: {
        "hook_event_name": event,
        "session_id": "s",
        "cwd": root,
        "tool_name": tool,
        "tool_input": given,
    }


BEFORE = {
    "antigravity": lambda root, tool, given: {
        "conversationId": "s",
        "workspacePaths": [root],
        "stepIdx": 3,
        "toolCall": {"name": tool, "args": given},
    },
    "cline": lambda root, tool, given: {
        "taskId": "s",
        "workspaceRoots": [root],
        "preToolUse": {"toolName": tool, "parameters": given},
    },
    "copilot": named("PreToolUse"),
    "cursor": named("preToolUse"),
    "kiro": named("PreToolUse"),
    "opencode": named("PreToolUse"),
    "qwen": named("PreToolUse"),
    "windsurf": lambda root, tool, given: {
        "agent_action_name": tool,
        "trajectory_id": "s",
        "tool_info": given,
    },
}
# Each host's tool for a whole file, the names of its path and text, then its shell and the name of the command.
TOOLS = {
    "antigravity": ("write_to_file", "TargetFile", "CodeContent", "run_command", "CommandLine"),
    "cline": ("write_to_file", "path", "content", "execute_command", "command"),
    "copilot": ("Write", "path", "file_text", "Bash", "command"),
    "cursor": ("Write", "file_path", "content", "Shell", "command"),
    "kiro": ("fs_write", "path", "text", "execute_bash", "command"),
    "qwen": ("write_file", "file_path", "content", "run_shell_command", "command"),
    "windsurf": ("pre_write_code", "file_path", "edits", "pre_run_command", "command_line"),
}
INSTALLED = {
    "antigravity": (".agents/hooks.json", "sia.PreToolUse.0.hooks.0.command"),
    "copilot": (".github/hooks/sia.json", "hooks.PreToolUse.0.bash"),
    "cursor": (".cursor/hooks.json", "hooks.preToolUse.0.command"),
    "kiro": (".kiro/hooks/sia.json", "hooks.2.action.command"),
    "qwen": (".qwen/settings.json", "hooks.PreToolUse.0.hooks.0.command"),
    "windsurf": (".windsurf/hooks.json", "hooks.pre_write_code.0.command"),
}
NO_OBJECTION = {"cursor": (1, ""), "cline": (0, '{"cancel": false}\n')}


@pytest.fixture
def project(solo):
    solo.learn(RULE, "--forbid", r"breakpoint\(", "--scope", "**/*.py")
    solo.learn("Leave vendored code alone", "--never-touch", "--scope", "vendor/**")
    return solo


def machine(tmp_path, script):
    """The environment of a machine whose `sia` is this script, or that has none."""
    programs = tmp_path / "bin"
    shutil.rmtree(programs, ignore_errors=True)
    programs.mkdir()
    for name in ("grep", "git"):
        (programs / name).symlink_to(shutil.which(name))
    if script:
        (programs / "sia").write_text(f"#!/bin/sh\n{script}\n")
        (programs / "sia").chmod(0o755)
    return {**os.environ, "PATH": str(programs), "HOME": str(tmp_path)}


@pytest.fixture
def with_sia(tmp_path):
    return machine(tmp_path, f'exec {PYTHON} -m sia "$@"')


def installed_hook(project, host):
    project.sia("adapter", "install", "--host", host)
    if host == "cline":
        return [project / ".clinerules/hooks/PreToolUse"]
    name, keys = INSTALLED[host]
    value = json.loads(project.read(name))
    for key in keys.split("."):
        value = value[int(key) if key.isdigit() else key]
    return ["/bin/sh", "-c", value]


def send(project, command, payload, environment=None):
    return subprocess.run(
        command, input=json.dumps(payload), cwd=project.root, env=environment, capture_output=True, text=True
    )


def hook(project, host, payload):
    return send(project, [*SIA, "hook", host], payload)


def refusal(host, done):
    """The reason, from where this host looks for one."""
    if host in ("kiro", "windsurf"):
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    if host == "copilot":
        assert answer["permissionDecision"] == answer["hookSpecificOutput"]["permissionDecision"]
    key, denial, reason = {
        "antigravity": ("decision", "deny", "reason"),
        "cline": ("cancel", True, "errorMessage"),
        "cursor": ("permission", "deny", "agent_message"),
    }.get(host, ("permissionDecision", "deny", "permissionDecisionReason"))
    answer = answer.get("hookSpecificOutput", answer)
    assert answer[key] == denial
    return answer[reason]


def writing(project, host, text):
    tool, path, content, _, _ = TOOLS[host]
    body = [{"old_string": "", "new_string": text}] if host == "windsurf" else text
    return BEFORE[host](str(project.root), tool, {path: str(project / "a.py"), content: body})


@pytest.mark.parametrize("host", TOOLS)
def test_the_installed_hook_stops_a_write_and_a_redirect_and_approves_nothing(project, with_sia, host):
    command, (*_, shell, line) = installed_hook(project, host), TOOLS[host]
    assert RULE in refusal(host, send(project, command, writing(project, host, BAD), with_sia))
    redirect = BEFORE[host](str(project.root), shell, {line: REDIRECT})
    assert "vendor" in refusal(host, send(project, command, redirect, with_sia))
    done = send(project, command, writing(project, host, GOOD), with_sia)
    assert (done.returncode, done.stdout) == NO_OBJECTION.get(host, (0, ""))


@pytest.mark.parametrize("host", TOOLS)
def test_a_teammate_with_no_sia_or_an_older_one_is_not_stopped(folder, tmp_path, host):
    command = installed_hook(folder, host)
    for script in (None, "echo 'usage: sia' >&2; exit 2"):
        done = send(folder, command, writing(folder, host, BAD), machine(tmp_path, script))
        assert (done.returncode, done.stdout, done.stderr) == (*NO_OBJECTION.get(host, (0, "")), "")


def test_the_other_tools_are_judged_too(project):
    project.write("a.py", GOOD)
    project.write("vendor/lib.py", GOOD)
    chunk = {"TargetContent": GOOD, "ReplacementContent": BAD}
    change = {"filePath": "a.py", "oldString": GOOD, "newString": BAD}
    diff = f"------- SEARCH\n{GOOD}=======\n{BAD}+++++++ REPLACE"
    listed = json.dumps(["cd /", {"command": "touch", "args": ["vendor/lib.py"]}])
    for host, tool, given, expected in [
        (
            "antigravity",
            "multi_replace_file_content",
            {"TargetFile": "a.py", "ReplacementChunks": [chunk]},
            RULE,
        ),
        ("cline", "replace_in_file", {"path": "a.py", "diff": diff}, RULE),
        ("cline", "editor", {"path": "a.py", "old_text": GOOD, "new_text": BAD}, RULE),
        ("cline", "run_commands", {"commands": listed}, "vendor"),
        ("copilot", "Edit", PATCH, RULE),
        ("copilot", "multi_replace_string_in_file", {"replacements": [change]}, RULE),
        ("cursor", "Delete", {"file_path": "vendor/lib.py"}, "vendor"),
        ("cursor", "MCP:sia_init", {"force": True}, "sia allow"),
        ("kiro", "str_replace", {"path": "a.py", "oldStr": GOOD, "newStr": BAD}, RULE),
        ("kiro", "fs_append", {"path": "a.py", "text": BAD}, RULE),
        ("opencode", "apply_patch", {"patchText": PATCH}, RULE),
        ("opencode", "bash", {"command": "touch lib.py", "workdir": "vendor"}, "vendor"),
        ("qwen", "edit", {"file_path": "a.py", "old_string": GOOD, "new_string": BAD}, RULE),
    ]:
        done = hook(project, host, BEFORE[host](str(project.root), tool, given))
        assert expected in refusal(host, done), (host, tool)


def test_the_rules_reach_the_model_at_the_start(project):
    root = str(project.root)
    start = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": root}
    for host, payload, key in [
        ("antigravity", {"conversationId": "s", "workspacePaths": [root]}, "injectSteps"),
        ("cline", {"taskId": "s", "workspaceRoots": [root], "taskStart": {}}, "contextModification"),
        ("copilot", start, "additionalContext"),
        ("copilot", {"sessionId": "s", "cwd": root, "agentName": "explore"}, "additionalContext"),
        ("cursor", {"hook_event_name": "sessionStart", "workspace_roots": [root]}, "additional_context"),
        ("kiro", start, "context"),
        ("qwen", start, "hookSpecificOutput"),
    ]:
        assert RULE in str(json.loads(hook(project, host, payload).stdout)[key]), host


def test_windsurf_hears_of_a_rule_after_an_edit_and_never_loses_a_prompt(project):
    project.learn("Name things in full", "--scope", "a.py")
    edited = {**writing(project, "windsurf", GOOD), "agent_action_name": "post_write_code"}
    assert "Name things in full" in refusal("windsurf", hook(project, "windsurf", edited))
    correction = BEFORE["windsurf"]("", "pre_user_prompt", {"user_prompt": "No, never use tabs here."})
    assert hook(project, "windsurf", correction).returncode == 0


def test_qwen_sends_unchecked_code_back_once_and_heeds_only_the_persons_own_words(project):
    base = {"session_id": "s", "cwd": str(project.root)}
    project.configure(checks={"test": "true"})
    wrote = {
        "tool_name": "write_file",
        "tool_input": {"file_path": project.write("a.py", "x"), "content": "x"},
    }
    hook(project, "qwen", {**base, "hook_event_name": "PostToolUse", **wrote})
    stop = {**base, "hook_event_name": "Stop", "last_assistant_message": "All tests pass."}
    assert json.loads(hook(project, "qwen", stop).stdout)["decision"] == "block"
    assert "decision" not in hook(project, "qwen", {**stop, "stop_hook_active": True}).stdout
    prompt = {**base, "hook_event_name": "UserPromptSubmit", "prompt": "No, never use tabs here."}
    assert hook(project, "qwen", prompt).stdout == ""
    assert "rule learn" in hook(project, "qwen", {**prompt, "submitted_prompt": prompt["prompt"]}).stdout


@pytest.mark.parametrize("host", BEFORE)
def test_a_payload_of_the_wrong_shape_is_read_without_failing(host):
    tools = ["editor", "run_commands", "use_mcp_tool", "apply_patch", "write", *TOOLS.get(host, ())]
    keys = ("path", "edits", "replacements", "commands", "command", "diff")
    for odd in (None, 7, "{", [], [None, {"args": 1}], {"x": 1}):
        for tool in (odd, *tools):
            for given in (odd, dict.fromkeys(keys, odd)):
                dialects.load(host).read(BEFORE[host](odd, tool, given))


DRIVER = """
import { Sia } from "./plugin.mjs"
const client = { session: { get: async ({ path }) => ({ data: { parentID: path.id === "child" && "s" } }) } }
const hooks = await Sia({ client, directory: process.cwd() })
const told = async (sessionID) => {
  const system = [], parts = [{ type: "text", text: "No, never use tabs here." }]
  await hooks["chat.message"]({ sessionID }, { parts })
  await hooks["experimental.chat.system.transform"]({ sessionID }, { system })
  return system.join()
}
const write = (content) =>
  hooks["tool.execute.before"]({ tool: "write", sessionID: "s" }, { args: { filePath: "a.py", content } })
    .then(() => "", (failure) => failure.message)
console.log(JSON.stringify([await told("s"), await told("child"), await write("breakpoint()"), await write("x")]))
"""


@pytest.mark.skipif(not shutil.which("node"), reason="Node is absent")
def test_the_opencode_plugin_relays_rules_and_verdicts(project, tmp_path, with_sia):
    project.sia("adapter", "install", "--host", "opencode")
    shutil.copy(project / ".opencode/plugins/sia.js", tmp_path / "plugin.mjs")
    (tmp_path / "driver.mjs").write_text(DRIVER)
    command = [shutil.which("node"), tmp_path / "driver.mjs"]
    main, child, bad, good = json.loads(send(project, command, {}, with_sia).stdout)
    assert RULE in main
    assert "rule learn" in main
    assert RULE in child
    assert "reads as a correction" not in child
    assert (RULE in bad, good) == (True, "")
    assert json.loads(send(project, command, {}, machine(tmp_path, None)).stdout) == [""] * 4
