"""One score, from the parts that can be measured."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sia.changes import lookup
from sia.extras.reports import survey
from sia.extras.reports.sections import Cell, Kind, Report, report, section
from sia.extras.reports.survey import Survey
from sia.project import execution_gate, traceability
from sia.project.position import Position
from sia.proof import flakes, runs
from sia.proof.working_tree import Tree

# With less of the weight than this measured, one good part would pass for a healthy project.
LEAST_WEIGHT = 40
Share = tuple[int, int]


class Part(NamedTuple):
    name: str
    weight: int
    formula: str
    lacking: str
    measure: Callable[[Survey], Share]


def _proof(found: Survey) -> Share:
    store, tree = found.store, Tree(found.store)
    standings, current = runs.standings(tree), lookup.current(store)
    rows = []
    for change in lookup.everything(store):
        if (
            change.state == "finished"
            and change.proven_by
            and change.records[-1]["at"] >= found.question.since
        ):
            rows += change.proven_by["proof"]
        elif current and change.id == current.id and change.is_executing:
            rows += traceability.trace_at(Position(store, change), tree, standings)["requirements"]
    return sum(each["status"] == "proven" for each in rows), len(rows)


def _checks(found: Survey) -> Share:
    tree = Tree(found.store)
    standings = runs.standings(tree)
    fresh = [
        each for each in standings if each.present and not (each.passed and each.present["executed"] == 0)
    ]
    if not any(each.present for each in standings):
        gated = (
            each
            for each in lookup.everything(found.store)
            if execution_gate.logged_runs_hold(each, tree, standings)
        )
        ran = [
            run for each in gated if each.proven_by for run in each.proven_by["runs"] if run["executed"] != 0
        ]
        return (len({run["check"] for run in ran}),) * 2
    return sum(each.passed for each in fresh), len(fresh)


def _tests(found: Survey) -> Share:
    return len(found.testable) - len(found.untested), len(found.testable)


def _steadiness(found: Survey) -> Share:
    repeats = flakes.repeats(found.store, found.question.since)
    return sum(not each.flipped for each in repeats), len(repeats)


def _rules(found: Survey) -> Share:
    measured = survey.compliance(found.store, found.commits)
    judged = {sha for each in measured for sha in each.judged}
    return len(judged.difference(*(each.broken for each in measured))), len(judged)


def _freshness(found: Survey) -> Share:
    anchored = [note for note in found.notes if note["about"]]
    return sum(note["freshness"] == "fresh" for note in anchored), len(anchored)


def _knowledge(found: Survey) -> Share:
    return len(found.key_files) - len(found.unexplained), len(found.key_files)


def _sharing(found: Survey) -> Share:
    return sum(not each.has_one_author for each in found.areas), len(found.areas)


PARTS = (
    Part(
        "proof",
        25,
        "proven requirements / those of finished changes and the current one",
        "no change with requirements has reached execution",
        _proof,
    ),
    Part(
        "checks",
        15,
        "passing checks / checks with a fresh result",
        "no check has run a test on the files as they are; run `sia run`",
        _checks,
    ),
    Part(
        "tests",
        20,
        "source files that a test reaches / source files",
        "no source file defines anything",
        _tests,
    ),
    Part(
        "steadiness",
        10,
        "repeated runs with no flaky test / repeated runs",
        "no check has run twice on the same content",
        _steadiness,
    ),
    Part(
        "rules",
        15,
        "commits that kept every rule / commits under a rule",
        "no commit has come under a rule with a check on files",
        _rules,
    ),
    Part("freshness", 5, "fresh notes / notes tied to code", "no note is tied to code", _freshness),
    Part(
        "knowledge",
        5,
        "busy files with a note / busy files",
        "no file changes often or is widely imported",
        _knowledge,
    ),
    Part(
        "sharing",
        5,
        "folders with no single author / folders",
        "there are too few authors or commits",
        _sharing,
    ),
)


def _report(found: Survey) -> Report:
    shares = {part: part.measure(found) for part in PARTS}
    measured = {part: good / total for part, (good, total) in shares.items() if total}
    weight = sum(part.weight for part in measured)
    rows: list[Sequence[Cell]] = [
        (part.name, round(100 * share), part.weight, *shares[part], part.formula)
        for part, share in measured.items()
    ]
    score = None
    summary = (
        f"Too little data for a score: the parts measured weigh {weight} of 100, and it takes {LEAST_WEIGHT}."
    )
    if weight >= LEAST_WEIGHT and all(part.measure is not _checks for part in measured):
        # The other parts can all look well in a project whose tests fail.
        summary = "No score, since no check has run a test on the files as they are. Run `sia run`."
    elif weight >= LEAST_WEIGHT:
        score = round(100 * sum(part.weight * share for part, share in measured.items()) / weight)
        summary = f"{score} of 100, from {len(measured)} of {len(PARTS)} parts."
    overall = ("overall", score, weight, None, None, "sum of score x weight / sum of the weights measured")
    lacking = ((part.name, part.weight, part.lacking) for part in PARTS if part not in measured)
    sections = [
        section("score", "Score", "part score weight count of formula", [overall, *rows]),
        section(
            "unmeasured",
            "Not measured",
            "part weight why",
            lacking,
            text="These count neither for nor against.",
        ),
    ]
    return report("health", "Health", summary, sections)


KIND = Kind(survey.builder(_report), ("since",))
