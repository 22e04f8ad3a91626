"""What happened in a period or in one conversation, or the log of decisions."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from sia.base.errors import Refusal
from sia.base.findings import count, some
from sia.base.hashes import digest
from sia.base.json_types import Json
from sia.base.text import shorten
from sia.changes import lookup
from sia.changes.change import Change, fold
from sia.extras.reports import excerpts, periods
from sia.extras.reports.periods import Commit
from sia.extras.reports.sections import Cell, Kind, Question, Report, ReportSection, report, section
from sia.notes.journal import Journal
from sia.notes.notebook import Notebook
from sia.project.audit_trail import change_names, in_words
from sia.rules import book as rules
from sia.rules import outcomes
from sia.store.store import Store

_SOURCES = {"user": "the user", "analysis": "the project", "inference": "an agent", "outside": "outside"}


def _decisions_made(book: Notebook, since: str, until: str) -> ReportSection:
    """The newest first. One that ended in the period is there too, whenever it was made."""
    heirs = {each["target"]: each["source"] for each in book.edges() if each["kind"] == "supersedes"}
    rows = []
    for note in map(book.shown, reversed(book.where("kind = 'decision' AND NOT staged"))):
        if not any(
            at and since <= at <= until for at in (note["recorded_at"], note["valid_from"], note["valid_to"])
        ):
            continue
        state = "holds" if note["status"] in ("active", "archived") else str(note["status"])
        if state == "superseded" and note["id"] in heirs:
            state += f" by: {excerpts.title(book.require(heirs[note['id']]))}"
        elif state == "holds" and note["freshness"] != "fresh":
            state += f", but is {note['freshness']}"
        elif note.get("reason"):
            state += f": {note['reason']}"
        words = (excerpts.title(note), excerpts.grounds(note))
        rows.append((note["valid_from"], *words, _SOURCES[note["trust"]], state, note["id"]))
    return section("decisions", "Decisions", "at decision why source state id", rows)


def _decision_log(question: Question) -> Report:
    with excerpts.notebook(question.store) as book:
        found = _decisions_made(book, question.since, question.until)
    scant = "Too little data: no decision is recorded for this period. `sia note add` records one."
    summary = f"{count(len(found['rows']), 'decision')}, the newest first." if found["rows"] else scant
    return report("digest", "Decision log", summary, [found])


LATEST = "latest"
_STEP_WORDING: dict[str, Callable[[Any], str]] = {
    "start": lambda _: "was briefed",
    "prompt": lambda _: "wrote a prompt",
    "granted": lambda each: f"allowed the agent to {some(each['subjects'])}",
    "edit": lambda each: f"edited {some(each['paths'])}",
    "run": lambda each: f"ran {each['command']}" + " (failed)" * bool(each["failure"]),
    "requested": lambda each: f"asked whether the agent may {some(each['subjects'])}",
    "recalled": lambda each: f"recalled {count(len(each['notes']), 'lesson')} for that failure",
    "compact": lambda _: "had its context compacted",
    "reply": lambda _: "replied",
    "sent back": lambda _: "sent the reply back, as no check had run since the last edit",
}
_SPEAKERS = {"prompt": "user", "granted": "user", "requested": "SIA", "recalled": "SIA", "sent back": "SIA"}


class Conversation(Journal):
    """A journal that is found by its file, since the host's id for it is not kept."""

    def __init__(self, store: Store, path: str) -> None:
        super().__init__(store, "")
        self._path = path
        self.id = os.path.basename(path).removesuffix(".jsonl")

    @cached_property
    def entries(self) -> list[Json]:
        return self.since(None, *_STEP_WORDING)

    def steps(self) -> list[tuple[str, str, str]]:
        """When, who and what."""
        return [
            (
                each["at"],
                _SPEAKERS.get(each["kind"], "subagent" if each.get("agent") else "agent"),
                _STEP_WORDING[each["kind"]](each),
            )
            for each in self.entries
        ]

    def count_of(self, kind: str) -> int:
        return sum(each["kind"] == kind for each in self.entries)


def _recorded_conversations(store: Store) -> list[Conversation]:
    """The newest first."""
    try:
        found = [Conversation(store, path) for path in reversed(Journal(store, "")._oldest_first())]
    except OSError:
        return []
    return [each for each in found if each.entries]


def _find_conversation(store: Store, given: str) -> Conversation:
    """By the start of its id here, by the host's whole id, or as the latest."""
    known = _recorded_conversations(store)
    named = [each for each in known if each.id.startswith(given) or each.id == digest(given, 16)]
    if len(matches := known[:1] if given == LATEST else named) == 1:
        return matches[0]
    if not known:
        message = "The hooks have recorded no conversation in this checkout."
        raise Refusal.of("unknown-conversation", message, "sia adapter install --host auto")
    newest = some([each.id[:8] for each in known])
    message = f"{shorten(given, 60)!r} fits {count(len(matches), 'conversation')}. The newest: {newest}."
    raise Refusal.of("unknown-conversation", message, f"Give one of those, or `--conversation {LATEST}`.")


_RULE_EVENTS = {
    "rule.added": "learned",
    "rule.reinforced": "had to be repeated",
    "rule.retired": "retired",
    "rule.overridden": "overridden",
}


def _outcome(change: Change) -> str:
    if change.abandoned is not None:
        return f"abandoned: {change.abandoned}"
    if change.stage:
        return f"under way, at {change.stage}"
    proof = change.proven_by["proof"] if change.proven_by else []
    proven = sum(each["status"] == "proven" for each in proof)
    return f"finished, with {proven} of {count(len(proof), 'requirement')} proven" if proof else "finished"


def _changes(question: Question) -> ReportSection:
    """Each as it stood when the period ended."""
    then = (
        fold([record for record in each.records if record["at"] <= question.until])
        for each in lookup.everything(question.store)
    )
    rows = [
        (each.records[-1]["at"], each.name, _outcome(each), each.start.get("intent"))
        for each in then
        if each and not each.is_untouched and each.records[-1]["at"] >= question.since
    ]
    return section(
        "changes", "Changes", "at change outcome intent", sorted(rows, key=lambda row: row[0])[::-1]
    )


def _fixes(question: Question, book: Notebook, commits: list[Commit]) -> ReportSection:
    notes = book.holding("kind IN ('solution', 'lesson')")
    rows = [
        (each["recorded_at"], excerpts.title(each), each["id"])
        for each in notes
        if question.since <= each["recorded_at"] <= question.until
    ]
    rows += [(each.at, each.subject, each.sha[:8]) for each in commits if each.is_fix]
    return section("fixes", "Fixes", "at fix id", sorted(rows, key=lambda row: row[0], reverse=True))


def _rules(question: Question) -> Iterator[Sequence[Cell]]:
    texts = {rule["id"]: rule["text"] for rule in rules.recorded(question.store)}
    for each in reversed(question.store.log.of_type(*_RULE_EVENTS)):
        if question.since <= each["at"] <= question.until:
            name = each.get("rule", each)["id"]
            yield each["at"], texts.get(name, name), _RULE_EVENTS[each["type"]], each.get("reason")


def _conversations(question: Question) -> ReportSection:
    rows = (
        (each.began(), each.id[:8], each.count_of("prompt"), each.count_of("run"), each.edited())
        for each in _recorded_conversations(question.store)
        if each.began() <= question.until and each.entries[-1]["at"] >= question.since
    )
    text = "In this checkout. `sia report digest --conversation ID` replays one."
    return section("conversations", "Conversations", "at id prompts commands edited", rows, text=text)


def _period(question: Question) -> Report:
    root = question.store.root
    commits = periods.commits_in(root, question.since, question.until)
    with excerpts.notebook(question.store) as book:
        decided, fixes = (
            _decisions_made(book, question.since, question.until),
            _fixes(question, book, commits),
        )
    changed, others = _changes(question), [each for each in commits if not each.is_fix]
    sections = [
        changed,
        decided,
        fixes,
        section("rules", "Rules", "at rule event why", _rules(question)),
        section(
            "commits",
            "Other commits",
            "at subject author",
            ((each.at, each.subject, each.author) for each in others),
        ),
        _conversations(question),
    ]
    fixed = len(fixes["rows"])
    summary = (
        f"{count(len(changed['rows']), 'change')}, {count(len(decided['rows']), 'decision')} and "
        f"{fixed} {'fix' if fixed == 1 else 'fixes'}, with {count(len(commits), 'commit')}"
        + (f" by {count(len({each.author for each in commits}), 'author')}." if commits else ".")
    )
    if not any(each["rows"] for each in sections):
        summary = (
            "Too little data: nothing was recorded or committed in this period. Try an earlier `--since`."
        )
    title = f"Digest, {question.since[:10]} to {question.until[:10]}"
    return report("digest", title, summary + periods.caveat(root, commits), sections)


def _replay(question: Question, name: str) -> Report:
    store = question.store
    found = _find_conversation(store, name)
    steps = found.steps()
    first, last = steps[0][0], steps[-1][0]
    texts = {rule["id"]: rule["text"] for rule in rules.recorded(store)}
    stopped = [
        (at, "SIA", f"stopped a step by the rule: {texts.get(rule, rule)}")
        for rule, times in outcomes.firing_times(store).items()
        for at in times
    ]
    names = change_names(store)
    logged = [
        (each["at"], "log", in_words(record, names))
        for each in reversed(store.log.transactions())
        for record in each["records"]
        if first <= each["at"] <= last
    ]
    steps += [each for each in (*stopped, *logged) if first <= each[0] <= last]
    summary = (
        f"{count(found.count_of('prompt'), 'prompt')}, {count(found.count_of('run'), 'command')} and "
        f"{count(len(found.edited()), 'edited file')}. The words of prompts and replies are not kept."
    )
    text = (
        "Records and stopped steps are placed by their time, so some may be those of a parallel conversation."
    )
    timeline = section(
        "replay",
        "Replay",
        "at who what",
        sorted(steps, key=lambda step: step[0]),
        text=text * (len(steps) > len(found.entries)),
    )
    return report("digest", f"Conversation {found.id[:8]}", summary, [timeline])


def _build(question: Question) -> Report:
    if question.conversation:
        return _replay(question, question.conversation)
    return _decision_log(question) if question.decisions else _period(question)


KIND = Kind(_build, ("since", "until", "decisions", "conversation"), days=7)
