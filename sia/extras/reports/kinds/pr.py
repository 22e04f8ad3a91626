"""The body of a pull request: the verdict of `sia check` and its reasons, then the story of each change."""

from collections.abc import Iterator, Sequence

from sia.base import git
from sia.base.findings import count, describe, some
from sia.changes import lookup
from sia.changes.change import Change
from sia.extras.reports import change_sections
from sia.extras.reports.sections import Kind, Question, Report, ReportSection, report, section
from sia.project import ci_check, for_reviewers
from sia.project.ci_check import Verdict
from sia.proof import checks_due, runs
from sia.proof.runs import Standing
from sia.proof.working_tree import Tree
from sia.store.store import Store


def _findings(store: Store, verdict: Verdict, severity: str) -> ReportSection:
    rows = (
        (each["code"], describe(each).removesuffix(f" [{each['code']}]"), _as_code(each["fix"]))
        for each in for_reviewers.findings(store, verdict["findings"])
        if each["severity"] == severity
    )
    return section(f"{severity}s", f"{severity.capitalize()}s", "code finding fix", rows)


def _failures(standings: Sequence[Standing]) -> ReportSection:
    failed = (
        test for each in standings if not each.changed for test in each.tests if test["outcome"] == "failed"
    )
    rows = ((each["id"], each["message"].partition("\n")[0]) for each in failed)
    return section("failures", "Tests that fail", "test message", rows)


def _as_code(fix: str) -> str:
    return f"`{fix}`" if fix.startswith("sia ") and "`" not in fix else fix


def _described(question: Question, verdict: Verdict) -> list[Change]:
    """With no base to say what is on the branch, the current change, even if it is over."""
    store = question.store
    if not (question.base or question.change) and (current := lookup.current(store)):
        return [current]
    return [lookup.load(store, each["id"]) or lookup.find(store, each["name"]) for each in verdict["changes"]]


def _merged(stories: Sequence[Report], outside: Sequence[ReportSection]) -> Iterator[ReportSection]:
    """One section of each kind. With several changes, each row names its own."""
    parts = [(story["title"], each) for story in stories for each in story["sections"]]
    told = [row for _, each in parts for row in each["rows"]]
    parts += [("", {**each, "rows": [row for row in each["rows"] if row not in told]}) for each in outside]
    for name in dict.fromkeys(each["id"] for _, each in parts):
        same = [(change, each) for change, each in parts if each["id"] == name]
        first, rows = same[0][1], [(change, row) for change, each in same for row in each["rows"]]
        found: ReportSection = {**first, "text": "" if rows else first["text"]}
        if name == "checks":  # they are the project's, and the newest gate knows the most about them
            yield same[-1][1]
        elif len(stories) > 1:
            named = [{"change": change, **row} for change, row in rows]
            yield {**found, "columns": ["change", *first["columns"]], "rows": named}
        else:
            yield {**found, "rows": [row for _, row in rows]}


def _summary(stories: Sequence[Report], verdict: Verdict) -> str:
    if len(stories) == 1:
        said = stories[0]["summary"]
    elif stories:
        rows = [row for each in verdict["changes"] for row in each["requirements"]]
        proven = sum(row["status"] == "proven" for row in rows)
        unfinished = [each["name"] for each in verdict["changes"] if each["stage"]]
        said = f"{count(len(stories), 'change')}, with {proven} of {count(len(rows), 'requirement')} proven."
        said += f" Not finished: {some(unfinished, 3)}." * bool(unfinished)
    else:
        said = "There is no change to describe, so this rests on the checks, the old tests and the rules."
    living = ", ".join(f"{number} {status}" for status, number in verdict["living"].items())
    return said + f" Living requirements: {living}." * bool(living)


def _build(question: Question) -> Report:
    store, verdict = question.store, question.verdict()
    changes, tree = _described(question, verdict), Tree(store)
    fork = git.fork_point(store.root, question.base) if question.base else None
    tree.checks = checks_due.of(tree, [each for each in changes if not each.is_untouched], fork)
    standings = runs.standings(tree)
    stories = [change_sections.story(tree, standings, each, verdict) for each in changes]
    outside = change_sections.outside_changes(store, fork) if fork else []
    parts = [
        _findings(store, verdict, "error"),
        _failures(standings),
        *_merged(
            stories, outside if stories else [*outside, change_sections.checks_of(None, tree, standings)]
        ),
        _findings(store, verdict, "warning"),
    ]
    if len(stories) > 1:
        rows = ((each["title"], each["summary"]) for each in stories)
        parts.insert(1, section("changes", "Changes", "change state", rows))
    title = some([each.name for each in changes], 3) or "No change"
    found = report("pr", title, _summary(stories, verdict), parts)
    headline = for_reviewers.headline(store, verdict, question.base)
    return {
        **found,
        "verdict": {"ok": verdict["ok"], "words": ci_check.in_words(verdict), "headline": headline},
    }


KIND = Kind(_build, ("change", "base", "strict"), limit=100)
