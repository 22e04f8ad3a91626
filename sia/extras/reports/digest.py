"""What happened in a period, or in one conversation."""

from collections.abc import Iterator, Sequence

from sia.base.findings import count
from sia.changes import lookup
from sia.changes.change import Change, fold
from sia.commands.history import WORDING
from sia.extras.reports import conversations, decisions, history, knowledge
from sia.extras.reports.history import Commit
from sia.extras.reports.shapes import Cell, Question, Report, ReportSection, report, section
from sia.memory.notebook import Notebook
from sia.rules import book as rules
from sia.rules import firings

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
        (each["recorded_at"], knowledge.title(each), each["id"])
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
        for each in conversations.every(question.store)
        if each.began() <= question.until and each.entries[-1]["at"] >= question.since
    )
    text = "In this checkout. `sia report digest --conversation ID` replays one."
    return section("conversations", "Conversations", "at id prompts commands edited", rows, text=text)


def _period(question: Question) -> Report:
    root = question.store.root
    commits = history.read(root, question.since, question.until)
    with knowledge.notebook(question.store) as book:
        decided, fixes = decisions.made(book, question.since, question.until), _fixes(question, book, commits)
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
    return report("digest", title, summary + history.caveat(root, commits), sections)


def _replay(question: Question, name: str) -> Report:
    store = question.store
    found = conversations.find(store, name)
    steps = found.steps()
    first, last = steps[0][0], steps[-1][0]
    texts = {rule["id"]: rule["text"] for rule in rules.recorded(store)}
    stopped = [
        (at, "SIA", f"stopped a step by the rule: {texts.get(rule, rule)}")
        for rule, times in firings.times(store).items()
        for at in times
    ]
    logged = [
        (each["at"], "log", WORDING[record["type"]](record))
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


def build(question: Question) -> Report:
    if question.conversation:
        return _replay(question, question.conversation)
    return decisions.log(question) if question.decisions else _period(question)
