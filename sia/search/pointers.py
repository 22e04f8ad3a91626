"""Where a query points outright: the paths, traceback frames and symbols that it names, and what those lean on."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, NamedTuple

from sia.code import roles
from sia.code.graph import key
from sia.code.reach import FRONTS
from sia.search import terms

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from sia.code.graph import Graph
    from sia.search.passages import Passage
    from sia.search.query import Query

_MOST_NAMES = 300
_MOST_PATHS = 200
_VALUES = ("variable", "field", "constant")
_DEFINED = """
SELECT key, file, line, qualified, kind, role FROM symbol CROSS JOIN file ON id = file
WHERE key IN (SELECT value FROM json_each(?)) ORDER BY path, line"""


class Pointer(NamedTuple):
    # From 0 to about 1.
    strength: float
    why: str
    line: int = 0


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
                _keep(
                    found,
                    file,
                    Pointer(strength + sureness * bool(is_qualified), f"it defines {qualified}", line),
                )
    return found


def _definers(graph: Graph, name: str, user: int) -> list[tuple[int, int]]:
    """Files that `user` imports are taken first. Failing those, only a rare name leads anywhere."""
    query = """SELECT file, min(symbol.line), source IS NOT NULL FROM symbol CROSS JOIN file ON id = file
        LEFT JOIN edge ON source = ? AND target = file WHERE key = ? AND role != 'test' GROUP BY file LIMIT 40"""
    found = graph.db.execute(query, (user, key(name))).fetchall()
    imported = [each[:2] for each in found if each[2]]
    is_own = any(each[0] == user for each in found)
    return [] if is_own else imported or [each[:2] for each in found if len(found) < 3]


def callees(
    graph: Graph, paths: Mapping[int, str], best: Sequence[tuple[int, Sequence[Passage]]]
) -> Pointers:
    """The files that the best passages of the best files call into."""
    found: Pointers = {}
    for place, (file, passages) in enumerate(best, 1):
        own: Pointers = {}
        references = graph.facts(paths[file]).references
        names = {
            each.name for each in references for span in passages if span.line <= each.line <= span.end_line
        }
        for name in sorted(names):
            for other, _ in (definers := _definers(graph, name, file)):
                # What half the project calls says little about this task.
                strength = 1 / place / len(definers) / (1 + graph.fan_in(other) / 20)
                _keep(own, other, Pointer(strength * 0.7, f"{paths[file]} calls its {name}"))
        for other, pointer in own.items():
            earlier = found.get(other, pointer._replace(strength=0))
            found[other] = earlier._replace(strength=earlier.strength + pointer.strength)
    return found
