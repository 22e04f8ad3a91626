"""Before a write, a patch or a shell command: the rule engine's verdict. This is the hot path."""

from __future__ import annotations

import os

from sia.base.findings import describe
from sia.dispatch import leases
from sia.hooks import note_reminders, requirement_reminders, self_protection, undo_images
from sia.hooks.call import edits_of
from sia.hosts.hook_events import Answer
from sia.project import permission
from sia.rules import book, preflight
from sia.rules.engine import for_edits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.hooks.call import Call
    from sia.hooks.self_protection import Step
    from sia.rules.engine import Engine
    from sia.rules.rule_types import Violation
    from sia.rules.scopes import Edit

STOPPED = "SIA stopped this. Do not look for another way to do the same thing."


def reminders(call: Call, engine: Engine, edits: Sequence[Edit]) -> str:
    """Rules with no check, each said once to each agent. An edit cannot acknowledge one, so none blocks."""
    entries = call.journal.since("start", "shown")
    shown = {name for each in entries if each["agent"] == call.event.agent for name in each["rules"]}
    unsaid = (rule for rule in engine.rules if not rule["enforced"] and rule["id"] not in shown)
    reached = (rule for rule in unsaid if any(engine.reaches(rule, edit.target) for edit in edits))
    if not (fresh := book.hard_first(reached)[:15]):
        return ""
    from sia.context.briefing import line

    call.journal.add("shown", agent=call.event.agent, rules=[rule["id"] for rule in fresh])
    return "\n".join(["SIA: the user's rules for these files:", *map(line, fresh)])


def _to_review(found: Violation) -> str:
    return f"{permission.EDIT}{found['path']}"


def _from_home(call: Call, subject: str) -> str:
    """Permission to edit a package's config is none to edit the root's."""
    if not call.home or not subject.startswith(permission.EDIT):
        return subject
    from sia.rules import nesting

    return permission.EDIT + nesting.seen_from(
        call.home, call.store.root, subject.removeprefix(permission.EDIT)
    )


def _still_due(call: Call, found: Sequence[Violation]) -> list[Violation]:
    due = [
        each
        for each in found
        if each["severity"] == "error"
        and (each["code"] != "review-needed" or not permission.is_granted(call.permissions, _to_review(each)))
    ]
    if due:
        from sia.rules import outcomes

        outcomes.note_firings(call.store, (each["rule"] for each in due))
    return due


def _request(call: Call, reviews: Sequence[Violation], steps: Sequence[Step]) -> Answer:
    """The host asks the person if it can. Either way, one line from them allows just this."""
    from sia.base.findings import some
    from sia.base.redaction import redact

    subjects = list(dict.fromkeys([*map(_to_review, reviews), *(subject for subject, _, _ in steps)]))
    line = permission.ask(call.permissions, subjects, call.event.call_id if call.event.can_ask else "")
    reasons = [
        *map(describe, preflight.first_of_each(reviews)),
        *dict.fromkeys(f"Without the user's permission an agent may not {what}." for _, what, _ in steps),
    ]
    wanted = redact(some(subjects, 10))
    if call.event.can_ask:
        asking = f"SIA asks whether the agent may {wanted}."
        otherwise = f"Where no prompt is shown, the user allows it by sending `{line}` and nothing else."
        return Answer(question="\n".join([asking, *reasons, otherwise]))
    way = (
        f"If it is needed, say why and end your turn. The user allows it by sending `{line}` as a prompt of its "
        "own, or by running that in a terminal. No other words allow it."
    )
    notice = f"SIA stopped the agent, which wants to {wanted}. To allow that, send this line alone: {line}"
    return Answer(refusal="\n".join([STOPPED, *reasons, way]), notice=notice)


def _claimed(call: Call, edits: Sequence[Edit]) -> Iterator[str]:
    if edits and leases.live(call.store):
        from sia.hooks import claimed_files

        yield from claimed_files.reasons(call, edits)


def answer(call: Call) -> Answer:
    engine = for_edits(call.store, book.compiled(call.store))
    if call.script and call.script.unparsed and not call.event.is_inferred:
        fix = "Correct its syntax, or split it into smaller commands."
        return Answer(refusal=f"SIA cannot judge this command: {call.script.unparsed.rstrip('.')}. {fix}")
    if self_protection.poses_as_the_person(call):
        only = "Only the host may run `sia hook`, and only the user `sia allow`. For a verdict, use `sia preflight`."
        return Answer(refusal=f"SIA stopped this. {only}")
    edits = edits_of(call)
    found = preflight.violations(engine, edits, call.event.command, call.script)
    if call.event.reads:
        found += preflight.on_reads(engine, [os.path.join(call.event.cwd, path) for path in call.event.reads])
    if call.home:
        from sia.rules import nesting

        found = nesting.retold(call.home, call.store.root, found)
    due = _still_due(call, found)
    broken = preflight.first_of_each([each for each in due if each["code"] != "review-needed"])
    if reasons := [*(f"{describe(each)} {each['fix']}" for each in broken), *_claimed(call, edits)]:
        return Answer(refusal="\n".join([STOPPED, *reasons]))
    steps = [
        (_from_home(call, subject), what, step) for subject, what, step in self_protection.steps(call, edits)
    ]
    waiting = [each for each in steps if not permission.is_granted(call.permissions, each[0])]
    request = _request(call, due, waiting) if due or waiting else None
    if request and request.refusal:
        return request
    permission.permit(call.store, [step for _, _, step in steps if step], is_answered=not request)
    if call.event.call or call.script:
        from sia.hooks import claimed_files

        claimed_files.note_claimer(call)
    undo_images.before(call)
    if request:
        return request
    if not call.event.takes_context:
        return Answer()
    doubts = preflight.first_of_each([each for each in found if each["severity"] == "warning"])
    notes = [*(f"SIA: {describe(each)} {each['fix']}" for each in doubts), reminders(call, engine, edits)]
    paths = [edit.target.path for edit in edits]
    notes += [requirement_reminders.on_files(call, paths), note_reminders.on_files(call, paths)]
    return Answer(context="\n".join(filter(None, notes)))
