"""OpenCode 1 and 2, through SIA's own plugin."""

from __future__ import annotations

import re

from sia.base import system
from sia.hosts import plugin_events, tool_calls
from sia.hosts.dialects import claude
from sia.hosts.hook_events import mapping_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event
    from sia.rules.shell.effects import Shell

_ROLES: dict[str, tool_calls.Role] = {
    **dict.fromkeys(("write", "edit", "experimental_image_generate"), "write"),
    **dict.fromkeys(("apply_patch", "patch"), "patch"),
    **dict.fromkeys(("bash", "shell"), "shell"),
}
_SHELLS: dict[str, Shell] = {"pwsh": "powershell", "powershell": "powershell", "cmd": "cmd"}

write = claude.write


def read(payload: Json) -> Event | None:
    tool = text_of(payload, "tool_name")
    schedules = tool.endswith("schedule_create")
    event = plugin_events.read(payload, _ROLES, [tool] * schedules)
    if event is None:
        return None
    # `opencode run` puts quotes round an argument that has spaces.
    if event.kind == "prompt" and (quoted := re.fullmatch(r'"((?:[^"]|(?<=\\)")*+)"', event.text.strip())):
        event.text = quoted[1].replace('\\"', '"')
    elif schedules or _ROLES.get(tool) == "shell":
        if schedules and not event.command:
            checks = (mapping_of(mapping_of(payload, "tool_input"), key) for key in ("if", "until"))
            event.command = "\n".join(text_of(check, "run") for check in checks).strip()
        shell = text_of(payload, "shell").lower()
        event.command_shell = _SHELLS.get(shell, "posix") if shell else system.TERMINAL_SHELL
    return event
