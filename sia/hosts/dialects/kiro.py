"""The hooks of Kiro, which takes a refusal from the exit code and gives stdout to the model as it is."""

from __future__ import annotations

from sia.hosts import tool_calls
from sia.hosts.hook_events import Event, Reply, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Answer, Kind

_KINDS: dict[str, Kind] = {"SessionStart": "start", "UserPromptSubmit": "prompt", "PreToolUse": "before"}
_ROLES: dict[str, tool_calls.Role] = {
    "fs_write": "write",
    "str_replace": "write",
    "fs_append": "append",
    "delete_file": "delete",
    "execute_bash": "shell",
    "control_bash_process": "shell",
    "execute_pwsh": "powershell",
    "control_pwsh_process": "powershell",
    "execute_cmd": "terminal",
    "shell": "terminal",
}


def read(payload: Json) -> Event | None:
    kind = _KINDS.get(text_of(payload, "hook_event_name"))
    if kind is None:
        return None
    event = Event(kind, payload)
    event.text, event.takes_context = text_of(payload, "prompt"), False
    tool_calls.read(event, _ROLES, text_of(payload, "tool_name"), payload.get("tool_input"))
    # Whatever its name, a tool may run PowerShell or cmd.exe, by Kiro's version and the user's terminal.
    if event.command_shell == "powershell":
        event.command_shell = "either"
    return event


def write(event: Event, answer: Answer) -> Reply:
    if event.kind == "before":
        return Reply(error=answer.refusal or answer.notice, exit_code=2 if answer.refusal else 0)
    said = answer.context or answer.notice
    return Reply({"context": said} if said else None)
