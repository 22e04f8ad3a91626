"""The packet that `next` prints. The same state always gives the same bytes."""

from __future__ import annotations

from sia.base import clock, files, globs
from sia.base.errors import Refusal
from sia.base.findings import errors
from sia.base.hashes import digest
from sia.context.next_step import TO_OFFER, advise
from sia.notes import candidates, places
from sia.project import position as positions
from sia.project.session import Session
from sia.rules import book
from sia.rules.book import shown_rule
from sia.search.packets import fit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from sia.base.json_types import Finding, Json
    from sia.changes.change_types import Drift
    from sia.context.next_step import Advice
    from sia.context.packet_types import Packet
    from sia.project.caller import Context
    from sia.project.position import Position
    from sia.project.status_types import Status
    from sia.rules.rule_types import ShownRule
    from sia.search.index import Index
    from sia.store.store import Store


BUDGET = 4096
_STAGE_CONTEXT, _NOTES = "bearings.json", "packet-notes.json"
_UNBRIEFED = 'This task has no brief here. `sia brief "TASK"` names its likely files and their tests.'
_REENTRY = [
    "This packet, not the conversation, says where the work stands.",
    "Only files and runs are evidence. Never edit .sia/ to pass a gate.",
    "Leave other tools' files alone, and respect stage_owners.",
]


def _brief(drift: Drift) -> Drift:
    """`status` has the whole lists."""
    short: Any = {key: value[:8] if isinstance(value, list) else value for key, value in drift.items()}
    short["expires"] = {"proof": drift["expires"]["proof"][:8], "tasks": drift["expires"]["tasks"][:8]}
    return short  # type: ignore[no-any-return]


def _rules(store: Store, advice: Advice) -> tuple[list[ShownRule], list[Finding]]:
    """Rules about the next task's files come first. The starter's blocked commands speak when they are met."""
    try:
        compiled = book.compiled(store)
    except Refusal as unreadable:
        return [], unreadable.findings
    named = advice.task["files"] if advice.task else []
    rules = book.hard_first(rule for rule in compiled["rules"] if rule["origin"] != "starter")
    rules.sort(key=lambda rule: not any(globs.covers(compiled["scopes"][rule["id"]], file) for file in named))
    return [*map(shown_rule, rules)], []


def _place(position: Position) -> str:
    return f"{position.change.id} {position.change.stage}"


def _keep(store: Store, name: str, content: Json) -> None:
    try:  # noqa: SIM105 - a read-only checkout can still be read
        store.write_local(name, content)
    except OSError:
        pass


def refresh_stage_context(store: Store, opened: Index | None = None) -> None:
    position = positions.current(store)
    if position and position.change.stage not in (None, "feedback"):
        from sia.context import stage_context

        tasks, is_behind = stage_context.gather(store, position, opened)
        if tasks and places.has_notes(store):
            from sia.context import recalled_notes

            # Indexing asks again, since it may have brought a better model.
            earlier = {} if opened else store.read_local(_STAGE_CONTEXT).get("tasks", {})
            recalled_notes.add_meaning(store, str(position.change.stage), tasks.values(), earlier.values())
        _keep(store, _STAGE_CONTEXT, {"at": _place(position), "tasks": tasks, "behind": is_behind})


def lacks_stage_context(store: Store) -> bool:
    kept, position = store.read_local(_STAGE_CONTEXT), positions.current(store)
    return bool(position and (kept.get("at") != _place(position) or kept.get("behind")))


def _stage_context(store: Store, position: Position | None, advice: Advice) -> list[tuple[str, object]]:
    kept = store.read_local(_STAGE_CONTEXT)
    if position is None or kept.get("at") != _place(position):
        return []
    found = kept["tasks"].get(advice.task["id"] if advice.task else "")
    if found is None:
        return [("cautions", _UNBRIEFED)] if advice.task else []
    notes = [("notes", each) for each in _notes(store, position, found)]
    return [
        *found["items"][:1],
        *notes[:2],
        *found["items"][1:3],
        *notes[2:4],
        *found["items"][3:],
        *notes[4:],
    ]


def _notes(store: Store, position: Position, task: Json) -> list[object]:
    """Recalled again when the notes or the question change, and checked again when a file that they are about does."""
    unkept = candidates.stamp(store)
    if not (unkept or places.has_notes(store)):
        return []
    change = position.change
    asked = (str(change.stage), change.id, task["words"], task["near"], task.get("meant", {}))
    # Notes expire and fade with no write, so the answer lasts a day at most.
    question = digest(f"{places.stamps(store)} {unkept} {clock.stamp()[:10]} {asked}", 16)
    kept = store.read_local(_NOTES)
    is_same = kept.get("question") == question
    if not is_same or any(
        files.signature(f"{store.root}/{path}") != seen for path, seen in kept["about"].items()
    ):
        from sia.context import recalled_notes

        found = kept["notes"] if is_same else recalled_notes.for_stage(store, *asked)
        kept = {"question": question, **recalled_notes.rechecked(store, found)}
        _keep(store, _NOTES, kept)
    return list(kept["notes"])


def _items(
    status: Status,
    advice: Advice,
    findings: Sequence[Finding],
    rules: Sequence[ShownRule],
    from_index: Sequence[tuple[str, object]],
) -> Iterator[tuple[str, object]]:
    """Everything of unbounded size, most useful first."""
    ranked = [*errors(findings), *(each for each in findings if each["severity"] != "error")]
    yield from (("commands", command) for command in advice.commands)
    yield from (("findings", each) for each in ranked[:2])
    if advice.task:
        yield "next_task", advice.task
    yield from (("drift", _brief(each)) for each in status["drift"])
    yield from (("last_runs", {name: result}) for name, result in status["last_runs"].items())
    yield from (
        ("detected_frameworks", {name: found}) for name, found in status["detected_frameworks"].items()
    )
    yield from (("rules", rule) for rule in rules[:3])
    yield from advice.texts().items()
    yield from (("findings", each) for each in ranked[2:5])
    yield from (("candidates", each) for each in advice.candidates)
    yield from from_index[:5]
    yield from (("rules", rule) for rule in rules[3:12])
    yield from from_index[5:]
    settled = ("done", "reviewed", "skipped", "optional")
    yield from (
        ("tasks", dict([task]))
        for task in sorted(status["tasks"].items(), key=lambda task: task[1] in settled)
    )
    yield from (("rules", rule) for rule in rules[12:])
    yield from (("findings", each) for each in ranked[5:])
    if status["orchestration"]:
        yield "orchestration", status["orchestration"]


def _for_one_who_is_here(frame: Json, position: Position | None) -> Json:
    """What a command that has just moved the change need not say again. Every key stays."""
    own = position.change.stages if position else []
    owners = {
        stage: owner for stage, owner in frame["stage_owners"].items() if stage in own or owner != "sia"
    }
    return {
        **frame,
        "reentry_contract": ["sia next"],
        "workflow_contract": "sia guide",
        "stage_owners": owners,
    }


def _without_survey(from_index: Sequence[tuple[str, Any]]) -> list[tuple[str, object]]:
    """The layout of the project is left to `next`, and so is all but the place of the two likeliest files."""
    files = [each for key, each in from_index if key == "files"][:2]
    places = [{key: each[key] for key in ("path", "line", "requirements") if key in each} for each in files]
    rest = (each for each in from_index if each[0] not in ("files", "map"))
    return [*(("files", each) for each in places), *rest]


def _is_unasked(position: Position | None, passed: Sequence[object]) -> bool:
    """Whether the change has just finished, with no stop at feedback, where the agent would have been asked."""
    if not (passed and position and position.change.state == "finished"):
        return False
    return passed != ["feedback"] or len(position.change.stages) == 1


def build(
    store: Store, warnings: Sequence[Finding] = (), moved: Json | None = None, passed: Sequence[object] = ()
) -> Packet:
    """`moved` holds the keys that a command which has just moved the change adds, and `passed` its stages."""
    position = positions.current(store)
    status, advice = positions.status(store, position), advise(store, position)
    if _is_unasked(position, (moved or {}).get("passed", passed)):
        advice.action += f" {TO_OFFER}"
    if status["current_stage"] == "execution":
        advice.missing += [
            f"a passing run of check {name}"
            for name, last in status["last_runs"].items()
            if last not in ("passed", "unchecked") and moved is None
        ][:3]
        advice.missing += (
            [] if status["last_runs"] else ["a check to prove the work: sia init --check COMMAND"]
        )
    frame = {
        **status,
        "action": advice.action,
        "reentry_contract": _REENTRY,
        "workflow_contract": "`sia guide` prints the whole workflow; `sia explain CODE` explains a finding.",
        "missing": advice.missing,
        "template_name": advice.template,
        **{
            key: []
            for key in (
                "commands",
                "findings",
                "drift",
                "rules",
                "map",
                "files",
                "skills",
                "cautions",
                "notes",
                "candidates",
            )
        },
        **{key: {} for key in ("tasks", "last_runs", "detected_frameworks", "stack")},
        **dict.fromkeys(("next_task", "guide", "template", "orchestration")),
    }
    rules, unreadable = _rules(store, advice)
    told = [*unreadable, *warnings, *advice.findings, *status["findings"]]
    findings = list({(each["code"], each["message"]): each for each in told}.values())
    from_index = _stage_context(store, position, advice)
    if moved is not None:
        frame, from_index = {**_for_one_who_is_here(frame, position), **moved}, _without_survey(from_index)
        if not status["current_stage"]:
            rules, advice.commands = [], advice.commands[:1]
        elif advice.guide == "execution-quick":  # the action says it all
            advice.guide = None
    return fit(frame, _items(status, advice, findings, rules, from_index), BUDGET)  # type: ignore[return-value]


def after_moving(store: Store, warnings: Sequence[Finding] = (), **added: object) -> Packet:
    """The short packet. `warnings` are those of the gates that have just passed."""
    refresh_stage_context(store)
    return build(store, warnings, added)


def after_one_gate(store: Store, warnings: Sequence[Finding]) -> Packet:
    refresh_stage_context(store)
    position = positions.current(store)
    last = position.change.stages[-1:] if position else []
    return build(store, warnings, passed=[each for each in last if each != "feedback"])


def ask(context: Context) -> Packet:
    with Session(context) as store:
        return build(store)
