"""At the end of a turn: reply rules, edits that no hook saw, and code that no check has run on."""

from __future__ import annotations

from sia.base.findings import describe, some
from sia.hosts.hook_events import Answer
from sia.rules import book, outcomes
from sia.rules.engine import Engine, for_edits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sia.hooks.call import Call


def _unseen_edits(call: Call, engine: Engine) -> Iterator[str]:
    """A script can write what no hook sees. Only this turn's edits count: older ones may be the person's."""
    if not call.journal.since("prompt", "run"):
        return
    from sia.base import git
    from sia.hooks.turn import touched_at, turn_began
    from sia.rules import diffs, preflight

    if (began := turn_began(call)) and (head := git.commit(call.store.root)):
        diff = diffs.since(call.store.root, head)
        recent = [edit for edit in diff.edits[:500] if not edit.path.startswith(".sia/")]
        found = [each for each in engine.on_edits(recent) if each["code"] == "rule-broken"]
        told = {each["message"] for each in call.journal.since(None, "told")}
        for each in preflight.first_of_each(found):
            if each["message"] not in told and touched_at(call.store.root, each["path"] or "") > began:
                call.journal.add("told", message=each["message"])
                yield f"{describe(each)} If a command of yours did that, undo it; either way, tell the user."


def _broken_rules(call: Call, is_over: bool) -> list[str]:
    engine = for_edits(call.store, book.compiled(call.store))
    broken = engine.on_reply(call.event.text)
    outcomes.note_firings(call.store, (each["rule"] for each in broken))
    said = [f"{describe(each)} {each['fix']}" for each in broken]
    return [*said, *(_unseen_edits(call, engine) if is_over else ())]


def answer(call: Call) -> Answer:
    event, notice = call.event, ""
    if event.kind == "stop":
        call.journal.add("reply")
    else:
        from sia.hooks import subagent_start

        subagent_start.note_end(call)
    is_over = event.kind == "stop" and not event.has_background_work
    # Sending it back twice could loop for ever.
    reasons = [] if event.is_retry else _broken_rules(call, is_over)
    if is_over and call.journal.since("prompt", "edit", "run", "test"):
        from sia.hooks.turn import Turn

        turn = Turn(call)
        if (
            not event.is_retry
            and not call.journal.since("prompt", "sent back")
            and (edited := turn.unchecked())
        ):
            call.journal.add("sent back")
            reasons.append(
                f"You edited {some(edited, 3)}, and no check has run since. Run `sia run`, or `sia run --changed` "
                "for only the tests that the edits reach. Then report what it shows, even if that is a failure."
            )
        notice = "" if reasons else turn.summary()
    if is_over and not reasons and call.store.config.get("model"):
        from sia.hooks import decision_capture, note_reminders

        note_reminders.safely(call, lambda: decision_capture.extract_in_background(call))
    return Answer(
        refusal="\n".join(["SIA sent this reply back.", *reasons]) if reasons else "", notice=notice
    )
