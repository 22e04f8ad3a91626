"""The hooks of Cursor."""

from __future__ import annotations

from sia.hosts import tool_calls
from sia.hosts.hook_events import Event, Reply, flattened, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Answer, Kind

_KINDS: dict[str, Kind] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "before",
    "postToolUse": "after",
}
_ROLES: dict[str, tool_calls.Role] = {"Write": "write", "Delete": "delete", "Shell": "shell"}


def read(payload: Json) -> Event | None:
    kind = _KINDS.get(text_of(payload, "hook_event_name"))
    if kind is None:
        return None
    event = Event(kind, payload)
    event.session = text_of(payload, "conversation_id", "session_id")
    event.cwd = event.cwd or tool_calls.first_of(payload, "workspace_roots")
    event.takes_context = False
    tool_calls.read(event, _ROLES, text_of(payload, "tool_name"), payload.get("tool_input"))
    output = tool_calls.decoded(payload.get("tool_output"))
    event.text = text_of(payload, "prompt") or flattened(output)
    if isinstance(output, dict) and "exitCode" in output:
        event.failed = bool(output["exitCode"])
    return event


def write(event: Event, answer: Answer) -> Reply:
    if answer.refusal:
        return Reply({"permission": "deny", "agent_message": answer.refusal, "user_message": answer.refusal})
    # Before a tool, an object with no permission blocks the call. A prompt's answer has no place for context.
    if event.kind in ("start", "after") and (said := answer.context or answer.notice):
        return Reply({"additional_context": said})
    return Reply(error=answer.notice)
