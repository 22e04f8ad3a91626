"""Other hosts that run Claude Code's hooks, each with events and answers of its own. On the hot path."""

from __future__ import annotations

import os

from sia.base import text
from sia.hosts.hook_events import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json

# The host table has these too, but takes too long to load for a hook.
OWN_HOOKS = {
    "copilot": ".github/hooks/sia.json",
    "cursor": ".cursor/hooks.json",
    "windsurf": ".devin/hooks.v1.json",
}


def _guest(payload: Json) -> str | None:
    """A variable alone proves nothing, since one host may have been started from another's shell."""
    if "cursor_version" in payload:
        return "cursor"
    if "DEVIN_PROJECT_DIR" in os.environ and "transcript_path" not in payload:
        return "windsurf"
    # VS Code sets neither variable, and Claude Code always sets its own.
    is_foreign = "COPILOT_PROJECT_DIR" in os.environ or "CLAUDE_PROJECT_DIR" not in os.environ
    return "copilot" if is_foreign and "timestamp" in payload else None


def caller(host: str, payload: Json) -> str | None:
    """The host that really sent this event. None when its own adapter answers too, which would say it twice."""
    if host != "claude" or not (guest := _guest(payload)):
        return host
    opened = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
    own = (text.try_read(os.path.join(opened, OWN_HOOKS[guest])) or "").lower()
    # Only Copilot's event for a subagent has no name in it.
    event = text_of(payload, "hook_event_name", "hookEventName").lower() or "subagentstart"
    answers = f"sia hook {guest}" in own and f'"{event}"' in own and "disableallhooks" not in own
    return None if answers else guest
