"""Where a query points outright: the paths, traceback frames and symbols that it names, and what those lean on."""

from __future__ import annotations

import json
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from sia.code import roles
from sia.code.graph import key
from sia.code.reach import FRONTS
from sia.search import terms

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from sia.code.commits import Commit
    from sia.code.graph import Graph
    from sia.search.query import Query

_MOST_NAMES = 300
_MOST_PATHS = 200
_VALUES = ("variable", "field", "constant")
_DEFINED = """
SELECT key, file, line, qualified, kind, role FROM symbol CROSS JOIN file ON id = file
WHERE key IN (SELECT value FROM json_each(?)) ORDER BY path, line"""
_JOINED = "SELECT source, target FROM edge WHERE (source = ?1 OR target = ?1) AND line ORDER BY source != ?1"


class Pointer(NamedTuple):
    # From 0 to about 1.
    strength: float
    why: str
    line: int = 0
    # Whether the query spells out, as code, a name that the file defines.
    is_spelled: bool = False


Pointers = dict[int, Pointer]


def _keep(pointers: Pointers, file: int, pointer: Pointer) -> None:
    if file not in pointers or pointer.strength > pointers[file].strength:
        pointers[file] = pointer


class Places:
    """Finds the project's file behind a path from another machine, which may be longer or shorter."""

    def __init__(self, paths: Mapping[int, str]) -> None:
        self._paths = paths
        self._named: dict[str, list[int]] = {}
        for file, path in paths.items():
            self._named.setdefault(path.rpartition("/")[2].partition(".")[0], []).append(file)

    def of(self, given: str) -> list[int]:
        """Those that share the longest ending with it. A compiled file's path leads to its source's."""
        parts = [part for part in given.split("/") if part not in ("", ".", "..")]
        shared = {}
        for file in self._named.get(parts[-1].partition(".")[0], ()) if parts else ():
            own, length = self._paths[file].split("/"), 1
            while length < min(len(parts), len(own)) and parts[-1 - length] == own[-1 - length]:
                length += 1
            is_same = own[-1] == parts[-1]
            if (length > 1 and (is_same or own[-1][0] != ".")) or (is_same and 1 in (len(parts), len(own))):
                shared[file] = (length, is_same)
        return [file for file, each in shared.items() if each == max(shared.values())]


def paths(query: Query, places: Places) -> Pointers:
    """A query that lists many files says little about each."""
    found: Pointers = {}
    for given in list(dict.fromkeys(query.paths))[:_MOST_PATHS]:
        for file in (files := places.of(given)):
            _keep(found, file, Pointer(1 / len(files), f"the query names {given}"))
    spread = max(sum(each.strength for each in found.values()), 1) ** 0.5
    return {file: each._replace(strength=each.strength / spread) for file, each in found.items()}


def namesakes(query: Query, paths: Mapping[int, str], rarity: Mapping[str, float]) -> Pointers:
    """Files that the query calls by their name alone. `rarity` is that of the first line's terms, from 0 to 1."""
    sureness = {term: rare**3 for term, rare in rarity.items()}
    for word, is_in_title in query.hyphenated.items():
        sureness[terms.whole(word)] = 1.0 if is_in_title else 0.4
    initials = {term[:2] for term in sureness}
    called: dict[str, list[int]] = {}
    for file, path in paths.items():
        folder, _, name = path.rpartition("/")
        stem = name.partition(".")[0]
        stem = folder.rpartition("/")[2] if stem in FRONTS else stem
        if stem.lstrip("_")[:2].lower() in initials and (term := terms.whole(stem)) in sureness:
            called.setdefault(term, []).append(file)
    return {
        file: Pointer(sureness[term] / len(files), "the query has its name")
        for term, files in called.items()
        for file in files
    }


def frames(query: Query, places: Places) -> Pointers:
    found: Pointers = {}
    known = {
        path: places.of(path)
        for path in list(dict.fromkeys(each.path for each in query.frames))[:_MOST_PATHS]
    }
    passed: list[list[int]] = []
    for frame in query.frames:
        passed = passed if frame.depth else []
        if (files := known.get(frame.path)) and files not in passed:
            passed.append(files)
            for file in files:
                why = f"file {len(passed)} from the inner end of a traceback"
                _keep(found, file, Pointer(1 / len(passed) / len(files), why))
    return found


def definitions(query: Query, graph: Graph) -> Pointers:
    """The files that define what the query names."""
    names = sorted(query.names.items(), key=lambda each: -each[1])[:_MOST_NAMES]
    asked = {key(part) for parts, _ in names for part in parts if len(part) > 1 or part.isupper()}
    defined: dict[str, list[tuple[int, int, str, str, str]]] = {}
    for name, *symbol in graph.db.execute(_DEFINED, (json.dumps(sorted(asked)),)):
        defined.setdefault(name, []).append(tuple(symbol))
    found: Pointers = {}
    for parts, sureness in names:
        for place, part in enumerate(parts):
            alike = defined.get(key(part), [])
            alike = [each for each in alike if each[4] != roles.TEST] or alike
            exact = [each for each in alike if each[2].rpartition(".")[2] == part]
            rivals = len(
                {each[0] for each in exact or alike if each[4] == roles.SOURCE} or {*(exact or alike)}
            )
            for file, line, qualified, kind, _ in exact or alike:
                strength = sureness * (1 if exact else 0.5) * (0.4 if kind in _VALUES else 1) / rivals
                is_qualified = place and f".{qualified}".lower().endswith(
                    f".{parts[place - 1]}.{part}".lower()
                )
                strength += sureness * bool(is_qualified)
                is_spelled = bool(exact) and sureness >= 0.6
                _keep(found, file, Pointer(strength, f"it defines {qualified}", line, is_spelled))
    return found


def modules(query: Query, paths: Mapping[int, str]) -> Pointers:
    """Files that a dotted name goes through, as `shop.cart.total` does through shop/cart.py."""
    written = {pair for parts in query.names for pair in pairwise(parts)}
    ends = {file: tuple(path.rpartition(".")[0].split("/")[-2:]) for file, path in paths.items()}
    return {
        file: Pointer(1, f"the query names {'.'.join(end)}") for file, end in ends.items() if end in written
    }


def neighbours(graph: Graph, best: Mapping[int, str]) -> Pointers:
    """The files that the best files import and, at half the strength, those that import them."""
    found: Pointers = {}
    for place, (file, path) in enumerate(best.items(), 1):
        for source, target in graph.db.execute(_JOINED, (file,)):
            other, share, why = (
                (target, 1, f"{path} imports it") if source == file else (source, 0.5, f"it imports {path}")
            )
            earlier = found.get(other, Pointer(0, why))
            found[other] = Pointer(earlier.strength + share / place, earlier.why)
    return found


def history(commits: Sequence[Commit], paths: Mapping[int, str]) -> Pointers:
    """The files that these commits changed. The first commit counts most, and so does a small one."""
    files = {path: file for file, path in paths.items()}
    found: Pointers = {}
    for place, commit in enumerate(commits):
        for file in (files[path] for path in commit.paths if path in files):
            earlier = found.get(
                file, Pointer(0, f"commit {commit.sha[:8]} changed it and has the query's words")
            )
            found[file] = Pointer(earlier.strength + 1 / (place + 3) / len(commit.paths) ** 0.5, earlier.why)
    return found
