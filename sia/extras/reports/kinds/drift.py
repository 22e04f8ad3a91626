"""Where what was decided and what is done have come apart."""

from collections import Counter

from sia.base import paths
from sia.base.findings import count
from sia.extras.reports import excerpts, periods, survey
from sia.extras.reports.sections import Kind, Report, ReportSection, report, section
from sia.extras.reports.survey import Survey
from sia.notes.note_types import Note
from sia.rules import convergence

_KINDS = ("decision", "convention")
_STATES = {"stale": "code changed", "rotten": "code gone"}


def _commits_since(found: Survey, note: Note) -> int:
    """Since it was written or last confirmed."""
    since, about = found.book.require(note["id"])["touched_at"], [each["path"] for each in note["about"]]
    later = (each for each in found.history if each.at > since)
    return sum(any(paths.contains(own, path) for own in about for path in each.paths) for each in later)


def _stale(found: Survey) -> ReportSection:
    book = found.book
    anchored = [note for note in found.notes if note["kind"] in _KINDS and note["about"]]
    lapsed = [each for each in book.where() if each["kind"] in _KINDS and book.status(each) == "expired"]
    stale = [(note, _STATES[note["freshness"]]) for note in anchored if note["freshness"] != "fresh"]
    rows = [
        (excerpts.title(note), state, excerpts.subjects(note), _commits_since(found, note), note["id"])
        for note, state in (*stale, *((book.shown(each), "expired") for each in lapsed))
    ]
    return section(
        "stale-decisions",
        "Stale decisions",
        "decision state about commits_since id",
        sorted(rows, key=lambda row: -row[3]),
        text="Settle each with `sia note confirm ID` or `sia note retract ID`.",
        empty=f"None, of {len(anchored)} tied to code."
        if anchored
        else "Too little data: no decision or convention is tied to code. Give `sia note add` an `--about PATH`.",
    )


def _rules(found: Survey) -> ReportSection:
    store = found.store
    outcomes = convergence.report(store)["by_rule"]
    lifted = (each for each in store.log.of_type("rule.overridden") if each["at"] >= found.question.since)
    overrides = Counter(each["id"] for each in lifted)
    rows = [
        (
            rule["text"],
            len(judged) if survey.shows_in_commits(rule) else None,
            [sha[:8] for sha in broken],
            outcomes[rule["id"]]["recurrences"] if rule["id"] in outcomes else 0,
            overrides[rule["id"]],
            rule["id"],
        )
        for rule, judged, broken in survey.compliance(store, found.commits)
    ]
    return section(
        "rules",
        "Rule compliance",
        "rule commits_judged broken_by corrected_again overrides id",
        sorted(rows, key=lambda row: (-len(row[2]), -row[3] - row[4])),
        text=f"Each rule is tried on those of the last {survey.MOST_COMMITS} commits that came after it. "
        "One with no check on files cannot be judged from commits.",
        empty="Too little data: the project has no rules of its own.",
    )


def _gaps(found: Survey) -> ReportSection:
    return section(
        "knowledge-gaps",
        "Knowledge gaps",
        "file commits fan_in",
        ((path, found.churn[path], found.fan_in[path]) for path in found.unexplained),
        text=f"Of {count(len(found.key_files), 'file')} that change often or are widely imported, "
        f"no note explains {len(found.unexplained)}.",
        empty="Each file that changes often or is widely imported has a note."
        if found.key_files
        else f"Too little data: no file has {survey.BUSY} commits or {survey.BUSY} importers.",
    )


def _authors(found: Survey) -> ReportSection:
    is_alone = len({each.author for each in found.history}) == 1
    scant = "one author made every commit" if is_alone else f"no folder has {survey.BUSY} commits to compare"
    caveat = periods.caveat(found.store.root, found.history)
    return section(
        "single-author",
        "Single-author areas",
        "folder files commits author percent",
        (each for each in found.areas if each.has_one_author),
        text="One person made 90% or more of the commits to each." + caveat,
        empty=("None." if found.areas else f"Too little data: {scant}.") + caveat,
    )


def _report(found: Survey) -> Report:
    summary = (
        f"From {count(len(found.notes), 'note')} and {count(len(found.commits), 'commit')} "
        f"since {found.question.since[:10]}."
    )
    return report("drift", "Drift", summary, [each(found) for each in (_stale, _rules, _gaps, _authors)])


KIND = Kind(survey.builder(_report), ("since",))
