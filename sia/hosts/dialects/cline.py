"""Cline: the hook files that its extension runs, and SIA's own plugin, which its CLI loads."""

from __future__ import annotations

import os
import re

from sia.base import system
from sia.hosts import tool_calls
from sia.hosts.dialects import claude
from sia.hosts.hook_events import Event, Reply, mapping_of, text_of
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sia.base.json_types import Json
    from sia.hosts.hook_events import Answer, Kind

_KINDS: dict[str, Kind] = {
    "taskStart": "start",
    "taskResume": "start",
    "userPromptSubmit": "prompt",
    "preToolUse": "before",
    "postToolUse": "after",
}
_ROLES: dict[str, tool_calls.Role] = {
    "write_to_file": "write",
    "replace_in_file": "write",
    "editor": "write",
    "apply_patch": "patch",
    "execute_command": "shell",
}


def _edits(diff: str) -> list[Json]:
    blocks = re.split(r"(?m)^[-<]{3,} SEARCH>?\r?\n", diff)[1:]
    halves = (re.split(r"(?m)^={3,}\r?\n", block, maxsplit=1) for block in blocks)
    return [
        {"old_text": each[0], "new_text": re.split(r"(?m)^[+>]{3,} REPLACE", each[-1])[0]} for each in halves
    ] or [{"new_text": diff}]


def _commands(given: Any) -> list[str]:
    """Cline takes a line, a program with its arguments, or a list of either, bare or under a key."""
    if isinstance(given, dict) and "commands" in given:
        given = tool_calls.decoded(given["commands"])
    lines = []
    for each in given if isinstance(given, list) else [given]:
        line = each if isinstance(each, str) else text_of(each, "command", "cmd")
        if isinstance(each, dict) and isinstance(each.get("args"), list):
            import shlex

            line = shlex.join([line, *map(str, each["args"])])
        lines += [line] if line.strip() else []
    return lines


def _files(given: Any) -> list[str]:
    """As with commands, Cline takes one or a list, bare or under one of several keys."""
    key = next(
        (key for key in ("files", "file_paths", "paths") if isinstance(given, dict) and key in given), ""
    )
    given = tool_calls.decoded(given[key]) if key else given
    named = (
        each if isinstance(each, str) else text_of(each, "path", "file_path", "filePath")
        for each in (given if isinstance(given, list) else [given])
    )
    return list(filter(None, named))


def _search(given: Any) -> str:
    import shlex

    given = tool_calls.decoded(given.get("queries")) if isinstance(given, dict) else given
    queries = [each for each in (given if isinstance(given, list) else [given]) if isinstance(each, str)]
    return "\n".join(shlex.join(["rg", "--ignore-case", "--regexp", each, "."]) for each in queries)


def _read_tool(event: Event, tool: str, given: Any, output: Any) -> None:
    if tool == "run_commands":
        lines, event.command_shell = _commands(given), system.TERMINAL_SHELL
        # Each has a shell of its own, so a `cd` in one must not move the next.
        apart = "(\n{}\n)" if event.command_shell == "posix" else "Push-Location .\n{}\nPop-Location"
        event.command = "\n".join(map(apart.format, lines)) if len(lines) > 1 else "".join(lines)
    elif tool == "read_files":
        tool_calls.read(event, {}, tool, {"paths": _files(given)})
    elif tool == "search_codebase":
        event.command, event.is_inferred = _search(given) if event.kind == "before" else None, True
    elif tool == "use_mcp_tool" and isinstance(given, dict):
        tool_calls.read(event, {}, text_of(given, "tool_name"), given.get("arguments"))
    elif diff := text_of(given, "diff"):
        tool_calls.read(event, _ROLES, tool, {"path": text_of(given, "path"), "edits": _edits(diff)})
    else:
        tool_calls.read(event, _ROLES, tool, given)
        event.command_shell = system.TERMINAL_SHELL if tool == "execute_command" else "posix"
    # A tool that ran and failed is a success to Cline, with the failure in its results.
    output = tool_calls.decoded(output)
    results = [
        each for each in tool_calls.objects(output) or tool_calls.objects([output]) if "success" in each
    ]
    if results:
        event.text = "\n".join(text_of(each, "result") or text_of(each, "error") for each in results)
        event.failed = not all(each["success"] for each in results)


def _typed(prompt: str) -> str:
    """Cline wraps the person's words, and may put notices before them and attachments after."""
    found = re.match(
        r"(?s)\s*(?:<mode_notice>.*?</mode_notice>\s*)?<user_input\b[^>]*>(.*)</user_input>", prompt
    )
    return found[1] if found else "" if prompt.startswith("[SYSTEM]") else prompt


def _has_plugin(event: Event) -> bool:
    """SIA's plugin leaves this mark while it judges a conversation itself."""
    mark = os.path.join(event.cwd, layout.FOLDER, "local", "cline-plugin", event.session)
    return event.session.isidentifier() and os.path.isfile(mark)


def _of_hook_file(payload: Json) -> Event | None:
    key = next((key for key in _KINDS if isinstance(payload.get(key), dict)), None)
    if key is None:
        return None
    event, details = Event(_KINDS[key], payload), payload[key]
    event.session, event.cwd = text_of(payload, "taskId"), tool_calls.first_of(payload, "workspaceRoots")
    if _has_plugin(event):
        return None
    # The CLI gives its main agent an id too.
    event.agent = event.agent if payload.get("parent_agent_id") else ""
    event.text = text_of(details, "prompt", "result")
    if event.kind in ("before", "after"):
        event.brings_briefing = True
        event.failed = True if details.get("success") is False else None
        given = mapping_of(payload, "tool_call").get("input", details.get("parameters"))
        _read_tool(event, text_of(details, "toolName"), given, details.get("result"))
    return event


def _of_plugin(payload: Json) -> Event | None:
    event = claude.read(payload)
    if event and event.kind in ("before", "after"):
        output = mapping_of(payload, "tool_response").get("output")
        _read_tool(event, text_of(payload, "tool_name"), payload.get("tool_input"), output)
    return event


def read(payload: Json) -> Event | None:
    event = _of_plugin(payload) if "hook_event_name" in payload else _of_hook_file(payload)
    if event and event.kind == "prompt":
        event.text = _typed(event.text)
    return event


def write(event: Event, answer: Answer) -> Reply:
    if "hook_event_name" in event.payload:
        return claude.write(event, answer)
    if answer.refusal:
        return Reply({"cancel": True, "errorMessage": answer.refusal})
    said = answer.context or answer.notice
    return Reply({"cancel": False, "contextModification": said} if said else None)
