"""The hooks of Kiro, which takes a refusal from the exit code and gives stdout to the model as it is."""

from __future__ import annotations

from sia.hosts.dialects import tools
from sia.hosts.dialects.events import Event, Reply, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.shapes import Json
    from sia.hosts.dialects.events import Answer, Kind

_KINDS: dict[str, Kind] = {"SessionStart": "start", "UserPromptSubmit": "prompt", "PreToolUse": "before"}
_ROLES: dict[str, tools.Role] = {
    "fs_write": "write",
    "str_replace": "write",
    "fs_append": "append",
    "delete_file": "delete",
    "execute_bash": "shell",
    "shell": "shell",
}


def read(payload: Json) -> Event | None:
    kind = _KINDS.get(text_of(payload, "hook_event_name"))
    if kind is None:
        return None
    event = Event(kind, payload)
    event.text, event.takes_context = text_of(payload, "prompt"), False
    tools.read(event, _ROLES, text_of(payload, "tool_name"), payload.get("tool_input"))
    return event


def write(event: Event, answer: Answer) -> Reply:
    if event.kind == "before":
        return Reply(error=answer.refusal or answer.notice, exit_code=2 if answer.refusal else 0)
    said = answer.context or answer.notice
    return Reply({"context": said} if said else None)
