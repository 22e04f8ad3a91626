"""The hooks of Gemini CLI."""

from __future__ import annotations

import re

from sia.hosts import tool_calls
from sia.hosts.hook_events import Event, Reply, mapping_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Answer, Kind
    from sia.hosts.tool_calls import Role

_KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "AfterAgent": "stop",
    "PreCompress": "compact",
    "BeforeModel": "request",
}
_ROLES: dict[str, Role] = {"write_file": "write", "replace": "write", "run_shell_command": "terminal"}


def _read_tool(event: Event) -> None:
    tool, arguments = text_of(event.payload, "tool_name"), mapping_of(event.payload, "tool_input")
    response = mapping_of(event.payload, "tool_response")
    event.takes_context = False
    # Its name for a server's tool does not show where the server's own name ends.
    served = mapping_of(event.payload, "mcp_context")
    named = f"mcp__{text_of(served, 'server_name')}__{text_of(served, 'tool_name')}" if served else tool
    tool_calls.read(event, _ROLES, named, arguments)
    if tool == "invoke_agent" and event.kind == "before":
        event.kind = "subagent"
    if response:
        event.text = text_of(response, "llmContent")
        event.failed = bool(response.get("error") or re.search(r"(?m)^Exit Code: -?[1-9]", event.text))


def _task(request: Json) -> str:
    """A subagent's task is the first thing that it is told."""
    messages = request.get("messages")
    return text_of(messages[0], "content") if isinstance(messages, list) and messages else ""


def read(payload: Json) -> Event | None:
    kind = _KINDS.get(text_of(payload, "hook_event_name"))
    if kind is None:
        return None
    event = Event(kind, payload)
    if kind in ("before", "after"):
        _read_tool(event)
    elif kind == "request":
        event.text = _task(mapping_of(payload, "llm_request"))
    elif kind == "compact":
        # With the trigger `auto` it comes before every request to the model.
        event.is_compaction = payload.get("trigger") == "manual"
    elif kind == "prompt":
        # What hooks injected at the start comes first, and is not the person speaking.
        event.text = text_of(payload, "prompt").rpartition("</hook_context>")[2]
    elif kind == "stop":
        event.text, event.is_retry = (
            text_of(payload, "prompt_response"),
            bool(payload.get("stop_hook_active")),
        )
    return event


def write(event: Event, answer: Answer) -> Reply:
    output: Json = {"systemMessage": answer.notice} if answer.notice else {}
    if answer.refusal:
        return Reply(
            {**output, "decision": "deny" if event.kind == "before" else "block", "reason": answer.refusal}
        )
    if answer.model:
        output["hookSpecificOutput"] = {
            "hookEventName": "BeforeModel",
            "llm_request": {"model": answer.model},
        }
    elif answer.context:
        given: Json = {"additionalContext": answer.context}
        if event.kind == "subagent":
            # A subagent has no event of its own, so its task carries the rules. A partial input would fail the call.
            arguments = mapping_of(event.payload, "tool_input")
            given = {
                "tool_input": {**arguments, "prompt": f"{text_of(arguments, 'prompt')}\n\n{answer.context}"}
            }
        output["hookSpecificOutput"] = {"hookEventName": event.payload["hook_event_name"], **given}
    return Reply(output)
