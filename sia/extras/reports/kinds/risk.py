"""Where a mistake is likeliest and would cost most."""

import math
from collections import Counter

from sia.base.findings import count
from sia.extras.reports import periods, survey
from sia.extras.reports.sections import Kind, Report, ReportSection, report, section
from sia.extras.reports.survey import Survey
from sia.proof import flakes


def _bugs(found: Survey) -> Counter[str]:
    fixes = Counter(path for each in found.commits if each.is_fix for path in each.paths)
    noted = (note for note in found.notes if note["kind"] in ("bug", "lesson"))
    return fixes + Counter(path for note in noted for path in {each["path"] for each in note["about"]})


def _hot_spots(found: Survey) -> ReportSection:
    bugs, churn, fan_in = _bugs(found), found.churn, found.fan_in
    has_enough = len(found.commits) >= periods.ENOUGH
    scores = {
        path: round((churn[path] + 3 * bugs[path]) * math.log2(2 + fan_in[path]), 1)
        for path in found.sources
        if bugs[path] or (has_enough and churn[path] > 1)
    }
    caveat = periods.caveat(found.store.root, found.history)
    seen = count(len(found.commits), "commit")
    scant = f"Too little data to rank by churn: {seen} in the period, and it takes {periods.ENOUGH}."
    untested = set(found.untested)
    return section(
        "hot-spots",
        "Hot spots",
        "file score commits bugs fan_in tested",
        (
            (path, scores[path], churn[path], bugs[path], fan_in[path], path not in untested)
            for path in sorted(scores, key=lambda path: -scores[path])
        ),
        text="Score = (commits + 3 x bugs) x log2(2 + fan-in). Bugs are fix commits, and bug and lesson notes."
        + f" {scant}" * (not has_enough)
        + caveat,
        empty=("No source file changed twice or had a bug." if has_enough else scant) + caveat,
    )


def _untested(found: Survey) -> ReportSection:
    rows = [
        (path, found.sources[path].lines, found.churn[path], found.fan_in[path]) for path in found.untested
    ]
    return section(
        "untested",
        "Code with no tests",
        "file lines commits fan_in",
        sorted(rows, key=lambda row: -row[1] * (1 + row[2] + row[3])),
        text="No test imports these or loads them by name, even indirectly, or is named after them. "
        "One that is run as a program may still be tested."
        if found.tests
        else "The project has no test files.",
        empty="A test reaches every source file. This is not line coverage."
        if found.testable
        else "Too little data: no source file defines anything.",
    )


def _flaky(found: Survey) -> ReportSection:
    repeats = flakes.repeats(found.store, found.question.since)
    flips = [((each.check, test), each.at) for each in repeats for test in each.flipped]
    last, runs = dict(flips), count(len(repeats), "repeated run")
    return section(
        "flaky",
        "Flaky tests",
        "test check flips last_at",
        (
            (test or None, check, number, last[check, test])
            for (check, test), number in Counter(key for key, _ in flips).most_common()
        ),
        text=f"These both passed and failed on the same content, in {runs} in this checkout.",
        empty=f"None in {runs} in this checkout."
        if repeats
        else "Too little data: no check has run twice on the same content in this checkout. Repeat `sia run`.",
    )


def _report(found: Survey) -> Report:
    summary = (
        f"From {count(len(found.sources), 'source file')} and {count(len(found.commits), 'commit')} "
        f"since {found.question.since[:10]}."
    )
    return report("risk", "Risk", summary, [_hot_spots(found), _untested(found), _flaky(found)])


KIND = Kind(survey.builder(_report), ("since",))
