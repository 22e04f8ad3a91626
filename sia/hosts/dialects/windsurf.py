"""The hooks of Windsurf, whose agent hears a hook only through exit 2 and stderr."""

from __future__ import annotations

from sia.hosts import tool_calls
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
_ROLES: dict[str, tool_calls.Role] = {"write_code": "write", "run_command": "shell"}


def read(payload: Json) -> Event | None:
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
    """After a tool, exit 2 blocks nothing and so can carry context. On a prompt it would drop the prompt."""
    said = answer.refusal or (answer.context if event.kind == "after" else "")
    return Reply(error=said, exit_code=2) if said else Reply(error=answer.notice)
