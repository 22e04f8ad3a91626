"""Pairs of notes that both hold and should not: those marked as contradicting, and those that a merge left."""

from __future__ import annotations

import json
from collections import Counter
from itertools import combinations
from typing import TYPE_CHECKING, Literal, NamedTuple

from sia.memory import consolidation, folding, walking, writing
from sia.retrieval import terms

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from sia.memory.notebook import Notebook
    from sia.memory.shapes import Kept
    from sia.memory.writing import Placed

Cause = Literal["contradicts", "rivals", "unmerged", "duplicates"]

_TRANSACTIONS = 5_000
_NOTES = 1_000
_COMPARED = 4


class Conflict(NamedTuple):
    cause: Cause
    first: Kept
    second: Kept


def _marked(book: Notebook) -> Iterator[Conflict]:
    query = "SELECT source, target, spans FROM edge WHERE kind = 'contradicts' ORDER BY at, 1, 2"
    for source, target, spans in book.rows(query):
        if folding.span_at(json.loads(spans), book.now):
            both = book.holding("id IN (?, ?)", source, target)
            yield from [Conflict("contradicts", *both)] if len(both) == 2 else []


def _rivals(book: Notebook) -> Iterator[Conflict]:
    query = "SELECT target FROM edge WHERE kind = 'supersedes' GROUP BY target HAVING count(*) > 1"
    for (target,) in book.rows(query):
        yield from (Conflict("rivals", *pair) for pair in combinations(walking.heirs(book, target), 2))


def _strangers(lineage: Mapping[str, Sequence[str]]) -> tuple[dict[str, int], dict[str, int]]:
    """A bit for each transaction and, for each, the bits of those that neither came before it nor knew of it."""
    bits = {name: 1 << at for at, name in enumerate(lineage)}
    before, after = dict(bits), dict(bits)
    for name, parents in lineage.items():
        for parent in parents:
            before[name] |= before[parent]
    for name in reversed(list(lineage)):
        for parent in lineage[name]:
            after[parent] |= after[name]
    every = (1 << len(bits)) - 1
    return bits, {name: apart for name in bits if (apart := every & ~(before[name] | after[name]))}


def _unmerged(book: Notebook) -> Iterator[Conflict]:
    """Notes from two branches were never consolidated with each other, so the likeliest pairs are now."""
    bits, strangers = _strangers(book.store.log.lineage(_TRANSACTIONS))
    if not strangers:
        return
    query = """SELECT id, born FROM note WHERE born IN (SELECT value FROM json_each(?)) AND trust != 'outside'
        ORDER BY born DESC, id LIMIT ?"""
    born = dict(book.rows(query, json.dumps(list(strangers)), _NOTES))
    notes = book.holding("id IN (SELECT value FROM json_each(?))", json.dumps(list(born)))
    titles = [set(terms.of(each["title"])) or {each["title"]} for each in notes]
    holders: dict[str, list[int]] = {}
    for at, title in enumerate(titles):
        for term in title:
            holders.setdefault(term, []).append(at)
    own_bits = [bits[born[each["id"]]] for each in notes]
    for at, new in enumerate(notes):
        words, apart = sorted(titles[at].union(terms.of(new["text"]))), strangers[born[new["id"]]]
        shared = Counter(other for term in words for other in holders.get(term, ()))
        shares = {other: held / len(titles[other]) for other, held in shared.items()}
        alike = [other for other, share in shares.items() if share >= 0.4 and apart & own_bits[other]]
        for other in sorted(alike, key=lambda each: -shares[each])[:_COMPARED]:
            if how := consolidation.relation(new, notes[other]):
                first, second = notes[min(at, other)], notes[max(at, other)]
                yield Conflict("unmerged" if how == "contradicts" else "duplicates", first, second)


def _are_joined(book: Notebook, conflict: Conflict) -> bool:
    """Whoever joined two notes had both before them."""
    other = conflict.second["id"]
    return any(other in (each["source"], each["target"]) for each in book.edges(conflict.first["id"]))


def find(book: Notebook) -> list[Conflict]:
    """Each pair once."""
    left = (each for each in (*_rivals(book), *_unmerged(book)) if not _are_joined(book, each))
    found: dict[frozenset[str], Conflict] = {}
    for each in (*_marked(book), *left):
        found.setdefault(frozenset((each.first["id"], each.second["id"])), each)
    return list(found.values())


def reconciling(book: Notebook, first: str, second: str) -> list[Placed]:
    """Both hold: what says that they contradict ends, and an edge says that they belong together."""
    joins = [each for each in book.edges(first) if second in (each["source"], each["target"])]
    records = [
        writing.unlinking(book, each["source"], "contradicts", each["target"])
        for each in joins
        if each["kind"] == "contradicts"
    ]
    if len(records) == len(joins):
        place = book.place_of(first, second)
        records.append(
            (place, {"type": "note.linked", "source": first, "kind": "pertains_to", "target": second})
        )
    return records
