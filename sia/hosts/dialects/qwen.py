"""The hooks of Qwen Code: Claude Code's protocol, with tools of its own."""

from __future__ import annotations

import os
import re

from sia.base import system
from sia.hosts import tool_calls
from sia.hosts.dialects import claude
from sia.hosts.hook_events import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event
    from sia.rules.shell.effects import Shell

_ROLES: dict[str, tool_calls.Role] = {
    "write_file": "write",
    "edit": "write",
    "notebook_edit": "cell",
    "run_shell_command": "shell",
    "monitor": "shell",
}

write = claude.write


def _shell() -> Shell:
    """As Qwen Code chooses it, from the environment that its hooks inherit."""
    kind, terminal = os.environ.get("MSYSTEM", ""), os.environ.get("TERM", "")
    if (
        system.TERMINAL_SHELL == "posix"
        or kind.startswith(("MINGW", "MSYS"))
        or re.search("msys|cygwin", terminal)
    ):
        return "posix"
    return (
        "powershell"
        if os.environ.get("COMSPEC", "").lower().endswith(("powershell.exe", "pwsh.exe"))
        else "cmd"
    )


def read(payload: Json) -> Event | None:
    event = claude.read(payload)
    if event is None:
        return None
    if event.kind in ("before", "after"):
        # An answer before a tool must hold a decision, and "allow" would skip the person's approval.
        event.takes_context = False
        tool_calls.read(event, _ROLES, text_of(payload, "tool_name"), payload.get("tool_input"))
        # What is said as a subagent starts is dropped.
        event.brings_briefing = event.kind == "after" and bool(event.agent)
        if _ROLES.get(text_of(payload, "tool_name")) == "shell":
            event.command_shell = _shell()
        if event.command and re.search(r"(?m)^Exit Code: -?[1-9]", event.text):
            event.failed = True
    elif event.kind == "prompt":
        # `prompt` is whatever goes to the model next, which need not be the person's words.
        event.text = text_of(payload, "submitted_prompt")
    elif isinstance(running := payload.get("background_tasks"), list):
        event.has_background_work = any(text_of(each, "status") == "running" for each in running)
    return event
