"""Amp, through SIA's own plugin."""

from __future__ import annotations

from sia.hosts import plugin_events, tool_calls
from sia.hosts.dialects import claude
from sia.hosts.hook_events import FileWrite, mapping_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event

_ROLES: dict[str, tool_calls.Role] = {
    **dict.fromkeys(("create_file", "write_file", "edit_file"), "write"),
    **dict.fromkeys(("Bash", "shell_command", "async_shell_command", "run_terminal_command"), "shell"),
    "delete_file": "delete",
    "apply_patch": "patch",
}
_PROMPTERS = ("send_thread_message", "set_schedule", "update_schedule")

write = claude.write


def read(payload: Json) -> Event | None:
    event = plugin_events.read(payload, _ROLES, _PROMPTERS)
    if event is None or event.kind not in ("before", "after"):
        return event
    tool, given = text_of(payload, "tool_name"), mapping_of(payload, "tool_input")
    if _ROLES.get(tool) == "shell":
        event.command = text_of(given, "cmd") or event.command
    elif tool == "Grep":
        # Claude Code's tool of this name shows only the names of files, and Amp's their lines.
        tool_calls.read(event, {}, "grep", given)
    elif tool == "download_thread_file" and (path := text_of(given, "destination", "path")):
        event.writes = [FileWrite(path)]
    return event
