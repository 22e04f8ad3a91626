"""OpenCode, through SIA's own plugin, which wraps OpenCode's tool calls in Claude Code's protocol."""

from __future__ import annotations

from sia.hosts import tool_calls
from sia.hosts.dialects import claude
from sia.hosts.hook_events import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event

_ROLES: dict[str, tool_calls.Role] = {
    "write": "write",
    "edit": "write",
    "apply_patch": "patch",
    "bash": "shell",
}

write = claude.write


def read(payload: Json) -> Event | None:
    event = claude.read(payload)
    if event and event.kind in ("before", "after"):
        event.takes_context = False
        tool_calls.read(event, _ROLES, text_of(payload, "tool_name"), payload.get("tool_input"))
    return event
