"""A newcomer's guide: how the code is laid out, what is expected, and what is known to be wrong."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sia.base.findings import count, some
from sia.changes import lookup
from sia.code import communities, packages, roles
from sia.code.reach import FRONTS
from sia.extras.reports import excerpts, survey
from sia.extras.reports.sections import Cell, Kind, Report, ReportSection, report, section
from sia.extras.reports.survey import Survey
from sia.notes.note_types import Note
from sia.proof import flakes
from sia.rules import book
from sia.store import config
from sia.workflow.skills.skill_text import committed_rules

# A folder with no more files than this needs no dividing.
_FEW = 12
_OPENING = (
    r'\A\s*(?:"""|//[!/]?|/\*\*?[\s*]*)\s*(?!.*(?i:copyright|licen[cs]e|spdx|lint|@ts-|go:build))'
    r'([\w`](?:[^"\n*]|\n(?=[a-z]))+)'
)


class Part(NamedTuple):
    name: str
    files: list[str]
    what: str
    # The most imported first.
    central: list[str]


def _below(folder: str, files: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in files:
        inner, is_deeper, _ = path.removeprefix(folder).partition("/")
        found[f"{folder}{inner}/" if is_deeper else folder].append(path)
    return found


def _folders(files: list[str]) -> dict[str, list[str]]:
    """A folder that holds most of the source says little, so it is opened."""
    found = _below("", files)
    while True:
        largest = max(found, key=lambda folder: len(found[folder]))
        inner = _below(largest, found[largest])
        if 2 * len(found[largest]) <= len(files) or list(inner) == [largest]:
            return found
        del found[largest]
        found |= inner


def _own_words(found: Survey, folder: str, files: list[str]) -> str:
    """The opening comment of the file that stands for the folder, or else the first sentence of its README."""
    fronts = (path for path in files if path.removeprefix(folder).rpartition(".")[0] in (*FRONTS, "doc"))
    comments = (re.search(_OPENING, found.graph.read(path) or "") for path in fronts)
    said = next((each[1] for each in comments if each), "") or excerpts.opening(
        found.graph.read(f"{folder}README.md")
    )
    return re.split(r"(?<=\.) ", said.replace("\n", " "))[0]


def _defined(found: Survey, central: list[str]) -> str:
    symbols = (each for path in central for each in found.graph.facts(path).symbols)
    public = [each for each in symbols if each.name == each.qualified and not each.name.startswith("_")]
    names = dict.fromkeys(each.name for each in sorted(public, key=lambda each: each.line - each.end_line))
    return f"Defines {', '.join(list(names)[:3])}." if names else ""


def _parts_of(found: Survey) -> list[Part]:
    """The largest first."""
    if not found.sources:
        return []
    own = [path for path in found.sources if not roles.is_tooling(path)] or [*found.sources]
    folders = _folders(own)
    if max(map(len, folders.values())) > max(_FEW, len(own) / 2):
        areas = communities.communities(found.graph, 1)
        return [Part(each.name, [*each.files], each.summary, [*each.central[:2]]) for each in areas]
    parts = []
    for folder, files in sorted(folders.items(), key=lambda each: -len(each[1])):
        central = sorted(files, key=lambda path: -(1 + found.fan_in[path]) * found.sources[path].lines)[:2]
        what = _own_words(found, folder, files) or _defined(found, central)
        parts.append(Part(folder.rstrip("/") or ".", files, what, central))
    return parts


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
        (excerpts.title(note), excerpts.subjects(note), False)
        for note in found.notes
        if note["kind"] in ("convention", "preference")
    ]
    empty = "None is recorded. `sia rule import` takes them from instruction files."
    return section("conventions", "Conventions", "convention where enforced", rows, empty=empty)


def _explains(note: Note) -> bool:
    """A section of the docs that is only markup or code says nothing here."""
    return note["kind"] == "concept" and (
        not note["text"] or bool(excerpts.grounds(note)) or "source" not in note
    )


def _decisions(found: Survey) -> ReportSection:
    notes = [note for note in reversed(found.notes) if note["kind"] == "decision" or _explains(note)]
    rows = (
        (excerpts.title(note), excerpts.grounds(note), excerpts.subjects(note), note["freshness"])
        for note in sorted(notes, key=lambda note: (note["kind"] != "decision", -note["importance"]))
    )
    return section(
        "decisions", "Decisions and concepts", "what why about state", rows, empty="None is recorded."
    )


def _issues(found: Survey) -> ReportSection:
    solved = excerpts.solutions(found.book)
    rows: list[Sequence[Cell]] = [
        (kind, excerpts.title(note), excerpts.subjects(note))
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
    parts = _parts_of(found)
    layout = [_start(found), _packages(found), _architecture(parts), _dependencies(found, parts)]
    purpose = excerpts.opening(found.graph.read("README.md"))
    layout.insert(0, section("purpose", "What it is", "purpose", [[purpose]] if purpose else ()))
    return report(
        "tour",
        f"A tour of {os.path.basename(found.store.root)}",
        summary if found.sources else "There is no source code yet.",
        [*layout, _conventions(found), _decisions(found), _issues(found)],
    )


KIND = Kind(survey.builder(_report), limit=15)
