"""Small faults to put into changed code, to see whether a test notices."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sia.code import grammars
from sia.code.languages import Languages
from sia.proof.trials.mutants.faults import FAULTS, Fault
from sia.proof.trials.mutants.grammar_table import DIALECTS
from sia.proof.trials.mutants.sites import places


class Mutant(NamedTuple):
    path: str
    line: int
    what: str
    # The enclosing function, else the assigned name or the class, else "".
    owner: str
    # The span of the source that `text` replaces.
    start: int
    end: int
    text: bytes


def of(path: str, source: bytes, lines: Collection[int] | None) -> list[Mutant]:
    """The mutants on `lines`, or on every line. Owners come in file order, each with its best first."""
    language = Languages("").of(path, source[:200].partition(b"\n")[0].decode("latin-1"))
    if language is None or language.name not in DIALECTS or path.endswith((".pyi", ".d.ts")):
        return []
    try:
        tree, _ = grammars.parse(language, source)
    except grammars.Unusable:
        return []
    starts = [0, *(found.end() for found in re.finditer(b"\n", source))]
    wanted = set(range(1, len(starts) + 1) if lines is None else lines)

    def changed(start: int, end: int) -> tuple[list[int], int]:
        span = range(bisect_right(starts, start), bisect_right(starts, max(start, end - 1)) + 1)
        return [line for line in span if line in wanted], len(span)

    owners: dict[str, list[tuple[Fault, Mutant]]] = {}
    for place in places(tree.root_node, source, DIALECTS[language.name], lambda a, b: bool(changed(a, b)[0])):
        for fault in (each for find in FAULTS for each in find(place)):
            hit, length = changed(*(fault.reach or (fault.start, fault.end)))
            text = fault.text.encode("utf-8", "surrogateescape")
            # A fault in mostly old code would be noticed by a test that never ran the new.
            if 2 * len(hit) > length and text != source[fault.start : fault.end]:
                mutant = Mutant(
                    path, hit[0], _plain(fault.what), _plain(place.owner), fault.start, fault.end, text
                )
                owners.setdefault(mutant.owner, []).append((fault, mutant))
    return [mutant for found in owners.values() for mutant in _best_first(found)]


def applied(source: bytes, mutants: Iterable[Mutant]) -> bytes:
    """The source with the mutants in it, less any that overlaps an earlier one."""
    taken: list[Mutant] = []
    for mutant in mutants:
        if all(mutant.end <= other.start or other.end <= mutant.start for other in taken):
            taken.append(mutant)
    for mutant in sorted(taken, key=lambda each: -each.start):
        source = source[: mutant.start] + mutant.text + source[mutant.end :]
    return source


def _best_first(found: list[tuple[Fault, Mutant]]) -> list[Mutant]:
    """Each repeat of a rank counts for less, so that the first few mutants are of several kinds."""
    seen: Counter[int] = Counter()
    ranked = []
    # The last `return` of a function is the one that most calls reach.
    for fault, mutant in sorted(found, key=lambda each: each[1].start * (1 if each[0].rank else -1)):
        ranked.append((fault.rank + seen[fault.rank], fault.rank, mutant))
        seen[fault.rank] += 1
    return [mutant for *_, mutant in sorted(ranked)]


def _plain(words: str) -> str:
    return words.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
