"""The hooks of GitHub Copilot, whose CLI and VS Code extension read one file but differ in tools and answers."""

from __future__ import annotations

from sia.hosts import tool_calls
from sia.hosts.dialects import claude
from sia.hosts.hook_events import Event, Reply, flattened, mapping_of, text_of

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
    "apply_patch": "patch",
    "Bash": "shell",
    "bash": "shell",
    "run_in_terminal": "shell",
}


def read(payload: Json) -> Event | None:
    # The CLI's event for a subagent is the one that has no name in it.
    unnamed = "SubagentStart" if "agentName" in payload and "stopReason" not in payload else ""
    name = text_of(payload, "hook_event_name", "hookEventName") or unnamed
    if name not in _KINDS:
        return None
    event = Event(_KINDS[name], {**payload, "hook_event_name": name})
    event.session = text_of(payload, "session_id", "sessionId")
    event.agent = text_of(payload, "agent_id", "agentName")
    event.takes_context = False
    tool_calls.read(event, _ROLES, text_of(payload, "tool_name"), payload.get("tool_input"))
    event.text = (
        text_of(payload, "prompt")
        or text_of(mapping_of(payload, "tool_result"), "text_result_for_llm")
        or flattened(payload.get("tool_response"))
    )
    return event


def write(event: Event, answer: Answer) -> Reply:
    """VS Code takes Claude Code's answer, and the CLI takes the same keys at the top level."""
    output = claude.write(event, answer).output or {}
    specific = mapping_of(output, "hookSpecificOutput")
    return Reply({**output, **{key: value for key, value in specific.items() if key != "hookEventName"}})
