"""The source in the parts that a newcomer should learn: its folders or, where it is flat, its communities."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sia.code import communities
from sia.code.reach import FRONTS
from sia.extras.reports import prose
from sia.extras.reports.survey import Survey

# A folder with no more files than this is taken in at a glance.
_FEW = 12
_OPENING = r'\A\s*(?:"""|//[!/]?|/\*\*?[\s*]*)\s*(?!.*(?i:copyright|licen[cs]e|spdx|lint|@ts-|go:build))([\w`][^"\n*]+)'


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
    said = next((each[1] for each in comments if each), "") or prose.opening(
        found.graph.read(f"{folder}README.md")
    )
    return re.split(r"(?<=\.) ", said)[0]


def _defined(found: Survey, central: list[str]) -> str:
    symbols = (each for path in central for each in found.graph.facts(path).symbols)
    public = [each for each in symbols if each.name == each.qualified and not each.name.startswith("_")]
    names = dict.fromkeys(each.name for each in sorted(public, key=lambda each: each.line - each.end_line))
    return f"Defines {', '.join(list(names)[:3])}." if names else ""


def of(found: Survey) -> list[Part]:
    """The largest first."""
    if not found.sources:
        return []
    folders = _folders(list(found.sources))
    if len(folders) == 1 and len(found.sources) > _FEW:
        areas = communities.communities(found.graph, 1)
        return [Part(each.name, [*each.files], each.summary, [*each.central[:2]]) for each in areas]
    parts = []
    for folder, files in sorted(folders.items(), key=lambda each: -len(each[1])):
        central = sorted(files, key=lambda path: -(1 + found.fan_in[path]) * found.sources[path].lines)[:2]
        what = _own_words(found, folder, files) or _defined(found, central)
        parts.append(Part(folder.rstrip("/") or ".", files, what, central))
    return parts
