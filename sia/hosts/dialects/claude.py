"""The hooks of Claude Code, and of Codex, which speaks the same protocol with another edit tool."""

from __future__ import annotations

from sia.hosts import tool_calls
from sia.hosts.hook_events import Event, Reply, flattened, mapping_of, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Answer, Kind
    from sia.hosts.tool_calls import Role

_KINDS: dict[str, Kind] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "PreCompact": "compact",
    "Stop": "stop",
    "SubagentStop": "subagent-stop",
}
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("Write", "Edit", "MultiEdit"), "write"),
    "NotebookEdit": "cell",
    "mcp__ide__executeCode": "kernel",
    "apply_patch": "patch",
    "Bash": "shell",
    "Monitor": "shell",
    "PowerShell": "powershell",
}
_SPAWNERS = ("Agent", "collaborationspawn_agent")


def _can_ask(event: Event) -> bool:
    """Other hosts speak this protocol, and let a call through on "ask". Only Claude Code names its transcript so."""
    transcript = text_of(event.payload, "transcript_path").replace("\\", "/")
    is_claude = transcript.endswith(f"/{event.session}.jsonl") and "prompt_id" in event.payload
    return is_claude and event.payload.get("permission_mode") in ("default", "acceptEdits", "plan")


def _read_tool(event: Event) -> None:
    payload = event.payload
    event.can_ask = _can_ask(event)
    tool_calls.read(event, _ROLES, text_of(payload, "tool_name"), payload.get("tool_input"))
    if event.kind == "before" and payload.get("tool_name") in _SPAWNERS:
        event.spawn = mapping_of(payload, "tool_input")
    event.text = text_of(payload, "error") or flattened(payload.get("tool_response"))
    if payload["hook_event_name"] == "PostToolUseFailure":
        event.failed = not payload.get("is_interrupt")
    elif isinstance(payload.get("tool_response"), dict):  # Codex gives bare text, with no exit code
        event.failed = False


def reply_of(payload: Json) -> str:
    if "last_assistant_message" in payload:
        return text_of(payload, "last_assistant_message")
    from sia.hosts import transcripts

    return transcripts.last_reply(text_of(payload, "transcript_path"))


def read(payload: Json) -> Event | None:
    kind = _KINDS.get(text_of(payload, "hook_event_name"))
    # Compaction ends a subagent of its own, which has no type.
    if kind is None or (kind == "subagent-stop" and payload.get("agent_type") == ""):
        return None
    event = Event(kind, payload)
    if kind in ("before", "after"):
        _read_tool(event)
    elif kind == "compact":
        event.is_compaction = True
    elif kind == "prompt":
        event.text = text_of(payload, "prompt")
    elif kind in ("stop", "subagent-stop"):
        event.text = reply_of(payload) if kind == "stop" else text_of(payload, "last_assistant_message")
        event.is_retry = bool(payload.get("stop_hook_active"))
        running = payload.get("background_tasks")
        event.has_background_work = isinstance(running, list) and any(
            text_of(each, "type") == "subagent" for each in running
        )
    return event


def write(event: Event, answer: Answer) -> Reply:
    """Only documented keys, since Codex ignores a whole answer that has any other."""
    name, output = event.payload["hook_event_name"], {"systemMessage": answer.notice} if answer.notice else {}
    if (reason := answer.refusal or answer.question) and event.kind == "before":
        decision = {
            "permissionDecision": "deny" if answer.refusal else "ask",
            "permissionDecisionReason": reason,
        }
        return Reply({**output, "hookSpecificOutput": {"hookEventName": name, **decision}})
    if answer.refusal:
        return Reply({**output, "decision": "block", "reason": answer.refusal})
    if answer.context:
        return Reply(
            {**output, "hookSpecificOutput": {"hookEventName": name, "additionalContext": answer.context}}
        )
    return Reply(output)
