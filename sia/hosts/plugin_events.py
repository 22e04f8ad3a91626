"""Events from SIA's own plugins, which wrap a host's tool calls in Claude Code's protocol. On the hot path."""

from __future__ import annotations

import re

from sia.hosts import tool_calls
from sia.hosts.dialects import claude
from sia.hosts.hook_events import flattened, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event


def read(payload: Json, roles: Mapping[str, tool_calls.Role], prompters: Collection[str]) -> Event | None:
    """`prompters` are the tools whose text comes back as a prompt, where it could pass for the person's."""
    event = claude.read(payload)
    if event and event.kind in ("before", "after"):
        event.takes_context = False
        tool, given = text_of(payload, "tool_name"), payload.get("tool_input")
        tool_calls.read(event, roles, tool, given)
        if tool in prompters and re.search(r"(?im)^[\W_]{0,9}sia\s+allow\b", flattened(given)):
            event.command, event.is_inferred = "sia allow", False
    return event
