"""The hooks of Cline. Its extension and its CLI name events and tools differently, but share a payload's keys."""

from __future__ import annotations

import re

from sia.hosts import tool_calls
from sia.hosts.hook_events import Event, Reply, mapping_of, text_of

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


def _read_tool(event: Event, details: Json) -> None:
    tool = text_of(details, "toolName")
    given = mapping_of(event.payload, "tool_call").get("input", details.get("parameters"))
    if tool == "run_commands":
        # Each has a shell of its own, so a `cd` in one must not move the next.
        lines = _commands(given)
        event.command = "\n".join(f"(\n{line}\n)" for line in lines) if len(lines) > 1 else "".join(lines)
    elif tool == "use_mcp_tool" and isinstance(given, dict):
        tool_calls.read(event, {}, text_of(given, "tool_name"), given.get("arguments"))
    elif diff := text_of(given, "diff"):
        tool_calls.read(event, _ROLES, tool, {"path": text_of(given, "path"), "edits": _edits(diff)})
    else:
        tool_calls.read(event, _ROLES, tool, given)
    event.failed = True if details.get("success") is False else None


def read(payload: Json) -> Event | None:
    key = next((key for key in _KINDS if isinstance(payload.get(key), dict)), None)
    if key is None:
        return None
    event = Event(_KINDS[key], payload)
    event.session, event.cwd = text_of(payload, "taskId"), tool_calls.first_of(payload, "workspaceRoots")
    # The CLI gives its main agent an id too.
    event.agent = event.agent if payload.get("parent_agent_id") else ""
    event.text = text_of(payload[key], "prompt", "result")
    if event.kind in ("before", "after"):
        _read_tool(event, payload[key])
    return event


def write(event: Event, answer: Answer) -> Reply:
    if answer.refusal:
        return Reply({"cancel": True, "errorMessage": answer.refusal})
    said = answer.context or answer.notice
    return Reply({"cancel": False, "contextModification": said} if said else None)
