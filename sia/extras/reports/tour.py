"""A newcomer's guide: how the code is laid out, what is expected, and what is known to be wrong."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from sia.base.findings import count, some
from sia.changes import lookup
from sia.code import packages, roles
from sia.extras.reports import areas, knowledge, prose, survey
from sia.extras.reports.areas import Part
from sia.extras.reports.shapes import Cell, Question, Report, ReportSection, report, section
from sia.extras.reports.survey import Survey
from sia.proof import flakes
from sia.rules import book
from sia.store import config
from sia.workflow.skills.pages import committed_rules

_GUIDES = ("readme", "architecture", "design", "contributing", "develop(?:ment|ing)", "hacking", "agents")


def _start(found: Survey) -> ReportSection:
    near = [
        path for path, file in found.graph.files.items() if file.role == roles.DOC and path.count("/") < 2
    ]
    pages = [
        path
        for name in _GUIDES
        for path in near
        if re.fullmatch(rf"(?i)(?:docs?/|\.github/)?{name}(?:\.\w+)?", path)
    ]
    rows: list[Sequence[Cell]] = [("Read", pages)] if pages else []
    rows += [("Run", check["command"]) for check in config.checks(found.store.config).values()]
    under_way = (lookup.find(found.store, each["id"]) for each in lookup.still_open(found.store))
    rows += [("Under way", f"{each.name}, at {each.stage}") for each in under_way if not each.is_untouched]
    return section("start", "Start here", "step what", rows, empty="There is no README, and no check is set.")


def _packages(found: Survey) -> ReportSection:
    graph = found.graph
    own = [path for path, file in graph.files.items() if file.role in (roles.SOURCE, roles.CONFIG)]
    every = packages.packages(own, graph.read)
    uses = packages.internal(every)
    rows = [
        (each.name, each.folder or ".", each.ecosystem, [used.name for user, used in uses if user == each])
        for each in every
    ]
    return section("packages", "Packages", "package folder ecosystem uses", rows if len(rows) > 1 else ())


def _architecture(parts: list[Part]) -> ReportSection:
    return section(
        "architecture",
        "Architecture",
        "area files what read_first",
        ((each.name, len(each.files), each.what, each.central) for each in parts),
        text="`sia code outline PATH` shows what is in each.",
        empty="Too little data: there is no source code yet.",
    )


def _dependencies(found: Survey, parts: list[Part]) -> ReportSection:
    home = {path: each.name for each in parts for path in each.files}
    inner = (
        each for each in found.graph.edges() if each.line and each.source in home and each.target in home
    )
    pairs = Counter((home[each.source], home[each.target]) for each in inner)
    rows = ((*pair, number) for pair, number in pairs.most_common() if pair[0] != pair[1])
    return section("dependencies", "What leans on what", "from to imports", rows)


def _conventions(found: Survey) -> ReportSection:
    rows: list[Sequence[Cell]] = [
        (rule["text"], [rule["scope"]], rule["enforced"])
        for rule in book.hard_first(committed_rules(found.store))
    ]
    rows += [
        (knowledge.title(note), knowledge.subjects(note), False)
        for note in found.notes
        if note["kind"] in ("convention", "preference")
    ]
    empty = "None is recorded. `sia rule import` takes them from instruction files."
    return section("conventions", "Conventions", "convention where enforced", rows, empty=empty)


def _decisions(found: Survey) -> ReportSection:
    notes = [note for note in reversed(found.notes) if note["kind"] in ("decision", "concept")]
    rows = (
        (knowledge.title(note), knowledge.grounds(note), knowledge.subjects(note), note["freshness"])
        for note in sorted(notes, key=lambda note: -note["importance"])
    )
    return section(
        "decisions", "Decisions and concepts", "what why about state", rows, empty="None is recorded."
    )


def _issues(found: Survey) -> ReportSection:
    solved = knowledge.solutions(found.book)
    rows: list[Sequence[Cell]] = [
        (kind, knowledge.title(note), knowledge.subjects(note))
        for kind in ("bug", "question", "lesson")
        for note in reversed(found.notes)
        if note["kind"] == kind and note["id"] not in solved
    ]
    repeats = flakes.repeats(found.store, found.question.since)
    flaky = dict.fromkeys(test or each.check for each in repeats for test in each.flipped)
    rows += [("flaky", name, []) for name in flaky]
    empty = "None is recorded, which does not mean that there are none."
    return section("issues", "Known issues", "kind issue about", rows, empty=empty)


def _report(found: Survey) -> Report:
    languages = Counter(each.language for each in found.sources.values())
    lines = sum(each.lines for each in found.sources.values())
    summary = (
        f"{count(len(found.sources), 'source file')} in {some([name for name, _ in languages.most_common()], 3)}, "
        f"with {count(lines, 'line')} and {count(len(found.tests), 'test file')}."
    )
    parts = areas.of(found)
    layout = [_start(found), _packages(found), _architecture(parts), _dependencies(found, parts)]
    purpose = prose.opening(found.graph.read("README.md"))
    layout.insert(0, section("purpose", "What it is", "purpose", [[purpose]] if purpose else ()))
    return report(
        "tour",
        f"A tour of {os.path.basename(found.store.root)}",
        summary if found.sources else "There is no source code yet.",
        [*layout, _conventions(found), _decisions(found), _issues(found)],
    )


def build(question: Question) -> Report:
    return survey.run(question, _report)
