"""The hooks of Antigravity. A payload need not name its event, so only two that look different are wired."""

from __future__ import annotations

from sia.hosts import tool_calls
from sia.hosts.hook_events import Event, Reply, mapping_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Answer

_ROLES: dict[str, tool_calls.Role] = {
    "write_to_file": "write",
    "replace_file_content": "write",
    "multi_replace_file_content": "write",
    "run_command": "terminal",
    "send_command_input": "typing",
    "manage_task": "typing",
}
_OF_OTHER_EVENTS = ("invocationNum", "initialNumSteps", "executionNum", "terminationReason", "error")


def read(payload: Json) -> Event | None:
    if "conversationId" not in payload or any(key in payload for key in _OF_OTHER_EVENTS):
        return None
    event = Event("before" if "toolCall" in payload else "start", payload)
    event.session, event.cwd = (
        text_of(payload, "conversationId"),
        tool_calls.first_of(payload, "workspacePaths"),
    )
    event.takes_context = False
    call = mapping_of(payload, "toolCall")
    tool, arguments = text_of(call, "name"), call.get("args")
    if tool == "call_mcp_tool" and isinstance(arguments, dict):
        tool_calls.read(event, {}, text_of(arguments, "ToolName"), arguments.get("Arguments"))
    else:
        tool_calls.read(event, _ROLES, tool, arguments)
    return event


def write(event: Event, answer: Answer) -> Reply:
    """Silence is the only neutral answer before a tool: an object with no decision denies the call."""
    if answer.refusal:
        return Reply({"decision": "deny", "reason": answer.refusal})
    if event.kind == "start" and (said := answer.context or answer.notice):
        return Reply({"injectSteps": [{"systemMessage": {"systemMessage": said}}]})
    return Reply(error=answer.notice)
