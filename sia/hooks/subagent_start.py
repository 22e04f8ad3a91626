"""Around a subagent that runs an operation: hold it to its routed model, and note who it was."""

from __future__ import annotations

import os

from sia.changes import lookup
from sia.dispatch import sightings
from sia.dispatch.board import Board
from sia.hosts.hook_events import Answer, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.dispatch.schedule import Attempt, Schedule
    from sia.hooks.call import Call

_HEAD_BYTES = 500_000
_ASK = "Take its name, model and prompt from `spawn` in `sia orchestrate status --json`."


def _schedule(call: Call) -> Schedule | None:
    """That of a plan which the host is to run."""
    change = lookup.current(call.store)
    board = Board(change) if change and change.stage == "execution" else None
    owner = call.store.config["stage_owners"].get("execution", "sia")
    if not (board and board.plan and board.plan["backend"] == "native-host" and owner == "sia"):
        return None
    from sia.dispatch.schedule import Schedule

    return Schedule(board, board.plan)


def _attempt(schedule: Schedule, name: str) -> Attempt | None:
    plan_id = schedule.plan["plan_id"]
    return next(
        (each for each in schedule.attempts.values() if sightings.ticket(plan_id, each) == name), None
    )


def _objection(call: Call, schedule: Schedule, name: str | None, model: str) -> str:
    from sia.hosts import subagents

    if name is None:
        return f"It has no ticket of {schedule.plan['plan_id']}. {_ASK}" if schedule.startable else ""
    attempt = _attempt(schedule, name)
    if attempt is None or not attempt["startable"]:
        return f"{name} is not an attempt that can start now. {schedule.progress()['action']}"
    wanted = subagents.model_argument(call.host, attempt)
    if model == wanted or (model and schedule.plan["allow_model_fallback"]):
        return ""
    return f"{attempt['operation_id']} is routed to the {attempt['tier']} tier. Start it again with model {wanted!r}."


def _rerouted(call: Call) -> Answer:
    """Gemini CLI starts a subagent with no choice of model, and gives it no id, so its ticket serves as one."""
    name = sightings.ticket_in(call.event.text)
    schedule = _schedule(call) if name else None
    if not (name and schedule and (attempt := _attempt(schedule, name))):
        return Answer()
    sightings.note(call.store, name, {"host": call.host, "agent": name, "model": "", "transcript": ""})
    return Answer(model=attempt["requested_model_id"])


def answer(call: Call) -> Answer:
    if call.event.kind == "request":
        return _rerouted(call)
    given = call.event.spawn
    name = sightings.ticket_in(text_of(given, "task_name")) or sightings.ticket_in(
        text_of(given, "prompt", "message")
    )
    is_ours = text_of(given, "subagent_type", "agent_type").endswith(("sia-implementer", "sia-reviewer"))
    schedule = _schedule(call) if name or is_ours else None
    reason = _objection(call, schedule, name, text_of(given, "model")) if schedule else ""
    return Answer(refusal=f"SIA stopped this subagent. {reason}" if reason else "")


def _ticket_of(transcript: str) -> str | None:
    """The first line has the task in Claude Code, and the name in Codex, where the task is a later message."""
    with open(transcript, "rb") as file:
        first, *rest = file.read(_HEAD_BYTES).decode("utf-8", "replace").split("\n")
    task = next((line for line in rest if '"type":"agent_message"' in line), "")
    return sightings.ticket_in(first) or sightings.ticket_in(task)


def note_end(call: Call) -> None:
    """Usage is added up later, with the receipt: the host may not have written the last request yet."""
    payload = call.event.payload
    transcript = text_of(payload, "agent_transcript_path")
    if not call.event.agent or not os.path.isfile(transcript):
        return
    try:
        if name := _ticket_of(transcript):
            agent, model = call.event.agent, text_of(payload, "model")
            sightings.note(
                call.store,
                name,
                {"host": call.host, "agent": agent, "model": model, "transcript": transcript},
            )
    except OSError:
        return
