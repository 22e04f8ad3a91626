"""The working state: saved before a conversation is compacted, and given back after."""

from __future__ import annotations

from sia.base.findings import some
from sia.base.hashes import digest
from sia.base.text import shorten
from sia.hooks import decision_capture, note_reminders
from sia.hosts.hook_events import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sia.hooks.call import Call
    from sia.notes.notebook import Notebook

_BYTES = 2_400


def _task(call: Call) -> Iterator[str]:
    from sia.context.next_step import advise
    from sia.project import position

    at = position.current(call.store)
    if at and (task := advise(call.store, at).task):
        yield f"Current task: {task['id']}, {shorten(task['text'], 200)}"


def _failures(call: Call) -> Iterator[str]:
    from sia.hooks import lesson_capture
    from sia.proof import recent_runs

    runs = lesson_capture.unsettled(call.journal.since(None, "tried"))
    latest = {" ".join(each["words"]): each for each in runs if each["errors"] or each["is_test"]}
    for each in list(latest.values())[-3:]:
        error = f": {shorten(each['errors'][0]['error'], 160)}" if each["errors"] else ""
        yield f"Still failing: `{shorten(each['command'], 80)}`{error}"
    for receipt in [each for each in recent_runs.latest(call.store).values() if not recent_runs.holds(each)][
        :2
    ]:
        yield shorten(f"Still failing: check {receipt['check']} {some(receipt['failed'], 3)}", 200)


def _notes(call: Call, book: Notebook) -> str:
    """Decisions first, and the newest first."""
    from sia.notes import note_summaries
    from sia.notes.note_summaries import for_packet

    newest = "number IN (SELECT number FROM note WHERE since >= ? ORDER BY born DESC LIMIT 40)"
    made = sorted(book.holding(newest, call.journal.began()), key=lambda each: each["kind"] == "decision")
    lines = [note_summaries.as_line(for_packet(book.shown(each), 0)) for each in made[::-1][:6]]
    return "\n".join(["Noted in this conversation:", *lines]) if lines else ""


def _state(call: Call) -> str:
    edited = call.journal.edited()
    lines = [
        *_task(call),
        *([shorten(f"Files touched, the latest first: {some(edited, 12)}", 500)] if edited else []),
        *_failures(call),
        *note_reminders.with_notes(call, lambda book: _notes(call, book)).splitlines(),
    ]
    while len("\n".join(lines).encode("utf-8", "replace")) > _BYTES:
        lines.pop()
    return "\n".join(["SIA kept the working state of this conversation:", *lines]) if lines else ""


def answer(call: Call) -> Answer:
    """A host that only warns of a possible compaction does so all the time, so then a mark has to do."""
    if call.event.agent:
        return Answer()
    if call.event.is_compaction:
        call.journal.add("compact", state=note_reminders.safely(call, lambda: _state(call)))
        note_reminders.safely(call, lambda: decision_capture.extract_in_background(call))
    elif not call.journal.since("restored", "compact"):
        call.journal.add("compact")
    return Answer()


def restored(call: Call) -> str:
    """At a start or a prompt. After a compaction that may not have happened, the same state is not said twice."""
    marks = call.journal.since("restored", "compact")
    is_sure = call.event.is_compaction or any("state" in each for each in marks)
    if not (marks or is_sure):
        return ""
    is_current = marks and not call.journal.since("compact", "edit", "run")
    state = (is_current and marks[-1].get("state")) or note_reminders.safely(call, lambda: _state(call))
    last, said = call.journal.since(None, "restored")[-1:], digest(state, 8)
    call.journal.add("restored", said=said)
    if is_sure and call.event.kind == "prompt":
        call.journal.add("start")
    if is_sure:
        return "\n".join(
            filter(
                None, [state, note_reminders.safely(call, lambda: decision_capture.after_compaction(call))]
            )
        )
    return state if not last or last[0]["said"] != said else ""
