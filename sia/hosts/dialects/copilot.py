"""The hooks of GitHub Copilot, whose CLI and VS Code extension read one file but differ in tools and answers."""

from __future__ import annotations

import os
import re

from sia.base.text import encodable
from sia.hosts import tool_calls, transcripts
from sia.hosts.dialects import claude
from sia.hosts.hook_events import Event, FileWrite, Reply, flattened, mapping_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Answer, Kind

_KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "PreCompact": "compact",
    "Stop": "stop",
    "SubagentStop": "subagent-stop",
}
_ROLES: dict[str, tool_calls.Role] = {
    "Write": "write",
    "Edit": "write",
    "create": "write",
    "edit": "write",
    "create_file": "write",
    "replace_string_in_file": "write",
    "multi_replace_string_in_file": "write",
    "insert_edit_into_file": "write",
    "edit_notebook_file": "cell",
    "run_notebook_cell": "run-cell",
    "apply_patch": "patch",
    # The CLI gives its PowerShell this name too.
    "Bash": "terminal",
    "bash": "shell",
    "powershell": "powershell",
    "run_in_terminal": "terminal",
    "create_and_run_task": "terminal",
    "write_bash": "typing",
    "write_powershell": "typing",
    "send_to_terminal": "typing",
}


def _lines(given: object) -> list[str]:
    return [
        encodable(each) for each in (given if isinstance(given, list) else [given]) if isinstance(each, str)
    ]


def _read_task(event: Event, arguments: Json) -> None:
    """VS Code saves the task, and then runs it with quotes around only those arguments that have spaces.

    It drops any `options`, so the task runs in the workspace's folder whatever `cwd` they name.
    """
    task, folder = mapping_of(arguments, "task"), text_of(arguments, "workspaceFolder")
    words = [f'"{each}"' if " " in each else each for each in _lines(task.get("args"))]
    event.command, event.command_folder = " ".join([text_of(task, "command"), *words]), folder
    saved = os.path.join(tool_calls.local_path(folder), ".vscode", "tasks.json")
    event.writes = [FileWrite(saved, replacements=[("", event.command, False)])]


def _read_tool(event: Event) -> None:
    payload = event.payload
    tool, given = text_of(payload, "tool_name"), tool_calls.decoded(payload.get("tool_input"))
    if tool == "Edit" and text_of(given, "command") == "view":
        tool = "Read"
    elif tool == "edit_notebook_file" and isinstance(given, dict):
        given = {**given, "new_source": "\n".join(_lines(given.get("newCode")))}
    tool_calls.read(event, _ROLES, tool, given)
    if tool == "create_and_run_task" and isinstance(given, dict):
        _read_task(event, given)
    result = text_of(mapping_of(payload, "tool_result"), "text_result_for_llm")
    event.text = text_of(payload, "error") or result or flattened(payload.get("tool_response"))
    if payload["hook_event_name"] == "PostToolUseFailure":
        event.failed = True
    # To the CLI, a command that failed is a tool that succeeded.
    elif event.command and (end := re.search(r"<[^<>]* with exit code (-?\d+)>\s*\Z", result[-200:])):
        event.failed, event.text = end[1] != "0", result[: -len(end[0])]


def read(payload: Json) -> Event | None:
    # The CLI's event for a subagent is the one that has no name in it.
    unnamed = "SubagentStart" if "agentName" in payload and "stopReason" not in payload else ""
    name = text_of(payload, "hook_event_name", "hookEventName") or unnamed
    parent = text_of(payload, "parent_agent_id", "parentAgentId")
    # A subagent of the CLI ends with both stop events.
    if name not in _KINDS or (name == "Stop" and parent):
        return None
    event = Event(_KINDS[name], {**payload, "hook_event_name": name})
    # It also has a session of its own, but what it does belongs to the person's conversation.
    event.session = parent or text_of(payload, "session_id", "sessionId")
    event.agent = text_of(payload, "agent_id", "agentId", "agentName")
    event.takes_context = False
    if event.kind in ("before", "after"):
        _read_tool(event)
    elif event.kind == "stop":
        if "stop_reason" in payload:
            transcripts.wait_for(text_of(payload, "transcript_path"), text_of(payload, "timestamp"))
        event.text = claude.reply_of(payload)
    else:
        event.text = text_of(payload, "prompt", "last_assistant_message")
    event.is_compaction |= event.kind == "compact"
    event.is_retry = bool(payload.get("stop_hook_active"))
    return event


def write(event: Event, answer: Answer) -> Reply:
    """VS Code takes Claude Code's answer, and the CLI takes the same keys at the top level."""
    output = claude.write(event, answer).output or {}
    if answer.refusal and event.kind == "stop":
        # Claude Code's keys are at the top level here, and VS Code wants them a level down.
        output["hookSpecificOutput"] = {
            "hookEventName": "Stop",
            "decision": "block",
            "reason": answer.refusal,
        }
    specific = mapping_of(output, "hookSpecificOutput")
    return Reply({**output, **{key: value for key, value in specific.items() if key != "hookEventName"}})
