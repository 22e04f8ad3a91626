"""The hooks of Cursor."""

from __future__ import annotations

import json

from sia.base import system
from sia.hosts import tool_calls
from sia.hosts.dialects import claude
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
    "postToolUseFailure": "after",
    "preCompact": "compact",
    "stop": "stop",
}
_ROLES: dict[str, tool_calls.Role] = {
    "Write": "write",
    "StrReplace": "write",
    "EditNotebook": "cell",
    "ApplyPatch": "patch",
    "Delete": "delete",
    "Shell": "terminal",
}


def _reread_as_utf8(payload: Json) -> Json:
    """Cursor hands the event over in a UTF-8 file, which PowerShell 5.1 reads in Windows's own code page."""
    if not system.CODE_PAGE:
        return payload
    try:
        reread: Json = json.loads(json.dumps(payload, ensure_ascii=False).encode(system.CODE_PAGE).decode())
    except (ValueError, RecursionError):  # it was read rightly
        return payload
    return reread


def read(payload: Json) -> Event | None:
    kind = _KINDS.get(text_of(payload, "hook_event_name"))
    # A call that was denied never ran, and a turn that was cut short is not to be sent back.
    if kind is None or payload.get("failure_type") == "permission_denied":
        return None
    if kind == "stop" and payload.get("status") != "completed":
        return None
    payload = _reread_as_utf8(payload)
    event = Event(kind, payload)
    event.session = text_of(payload, "conversation_id", "session_id")
    event.cwd = event.cwd or tool_calls.first_of(payload, "workspace_roots")
    event.takes_context, event.is_compaction = False, kind == "compact"
    tool_calls.read(event, _ROLES, text_of(payload, "tool_name"), payload.get("tool_input"))
    output = tool_calls.decoded(payload.get("tool_output"))
    event.text = text_of(payload, "prompt", "error_message") or flattened(output)
    if kind == "stop":
        event.text, event.is_retry = claude.reply_of(payload), bool(payload.get("loop_count"))
    elif "failure_type" in payload:
        event.failed = not payload.get("is_interrupt")
    elif isinstance(output, dict) and "exitCode" in output:
        event.failed = bool(output["exitCode"])
    return event


def write(event: Event, answer: Answer) -> Reply:
    if answer.refusal and event.kind == "stop":
        return Reply({"followup_message": answer.refusal})
    if answer.refusal:
        return Reply({"permission": "deny", "agent_message": answer.refusal, "user_message": answer.refusal})
    # Before a tool, an object with no permission blocks the call. A prompt's answer has no place for context.
    if event.kind in ("start", "after") and (said := answer.context or answer.notice):
        return Reply({"additional_context": said})
    return Reply(error=answer.notice)
