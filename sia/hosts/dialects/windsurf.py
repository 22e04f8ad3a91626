"""The hooks of Windsurf's two agents.

Devin Local, like Devin's CLI, has Claude Code's events. Cascade, before it, hears only exit 2 and stderr.
"""

from __future__ import annotations

import os

from sia.hosts import tool_calls
from sia.hosts.dialects import claude
from sia.hosts.hook_events import Event, Reply, mapping_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Answer, Kind

_KINDS: dict[str, Kind] = {
    "pre_user_prompt": "prompt",
    "pre_read_code": "before",
    "pre_write_code": "before",
    "pre_run_command": "before",
    "pre_mcp_tool_use": "before",
    "post_write_code": "after",
    "post_run_command": "after",
}
_ROLES: dict[str, tool_calls.Role] = {"write_code": "write", "run_command": "terminal"}
_DEVIN_ROLES: dict[str, tool_calls.Role] = {
    "write": "write",
    "edit": "write",
    "notebook_edit": "cell",
    "apply_patch": "patch",
    "exec": "terminal",
    "write_to_process": "typing",
}


def _of_devin(payload: Json) -> Event | None:
    if payload.get("hook_event_name") == "PostCompaction":
        payload = {**payload, "hook_event_name": "PreCompact"}
    event = claude.read(payload)
    if event is None:
        return None
    event.cwd = event.cwd or os.environ.get("DEVIN_PROJECT_DIR", "")
    if event.kind in ("before", "after"):
        tool, given = text_of(payload, "tool_name"), mapping_of(payload, "tool_input")
        event.takes_context = event.can_ask = False
        if tool == "mcp_call_tool":
            tool_calls.read(event, {}, text_of(given, "tool_name"), given.get("arguments"))
        else:
            tool_calls.read(event, _DEVIN_ROLES, tool, payload.get("tool_input"))
        if text_of(given, "shell_flavor") == "bash":
            event.command_shell = "posix"
        # A command can fail in a call that succeeded.
        event.failed = True if mapping_of(payload, "tool_response").get("success") is False else None
    return event


def read(payload: Json) -> Event | None:
    if "agent_action_name" not in payload:
        return _of_devin(payload)
    action, details = text_of(payload, "agent_action_name"), mapping_of(payload, "tool_info")
    if action not in _KINDS:
        return None
    event = Event(_KINDS[action], payload)
    event.session, event.text = text_of(payload, "trajectory_id"), text_of(details, "user_prompt")
    event.takes_context = False
    if action == "pre_mcp_tool_use":
        tool_calls.read(event, {}, text_of(details, "mcp_tool_name"), details.get("mcp_tool_arguments"))
    else:
        tool_calls.read(event, _ROLES, action.partition("_")[2], details)
    return event


def write(event: Event, answer: Answer) -> Reply:
    if "agent_action_name" not in event.payload:
        refusal = {"decision": "block", "reason": answer.refusal}
        return Reply(refusal) if answer.refusal else claude.write(event, answer)
    # After a tool, exit 2 blocks nothing and so can carry context. On a prompt it would drop the prompt.
    said = answer.refusal or (answer.context if event.kind == "after" else "")
    return Reply(error=said, exit_code=2) if said else Reply(error=answer.notice)
