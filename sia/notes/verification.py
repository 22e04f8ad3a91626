"""Checking the notes as a whole: pairs that conflict, anchors that no longer fit the code, and counts."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.notes import consolidation, note_graph, note_index, notebook, ontology, writing
from sia.notes.editing import Permit, require_permission_to_end
from sia.notes.note_summaries import named
from sia.notes.note_types import Kept, NamedNote, Subject
from sia.notes.notebook import Notebook
from sia.notes.writing import Placed
from sia.search import terms
from sia.store.records import NoteAnchor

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
        if note_index.span_at(json.loads(spans), book.now):
            both = book.holding("id IN (?, ?)", source, target)
            yield from [Conflict("contradicts", *both)] if len(both) == 2 else []


def _rivals(book: Notebook) -> Iterator[Conflict]:
    query = "SELECT target FROM edge WHERE kind = 'supersedes' GROUP BY target HAVING count(*) > 1"
    for (target,) in book.rows(query):
        yield from (Conflict("rivals", *pair) for pair in combinations(note_graph.heirs(book, target), 2))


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


def find_conflicts(book: Notebook) -> list[Conflict]:
    """Each pair once."""
    left = (each for each in (*_rivals(book), *_unmerged(book)) if not _are_joined(book, each))
    found: dict[frozenset[str], Conflict] = {}
    for each in (*_marked(book), *left):
        found.setdefault(frozenset((each.first["id"], each.second["id"])), each)
    return list(found.values())


def _reconciling(book: Notebook, first: str, second: str) -> list[Placed]:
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


_DISTURBED = """id IN (SELECT note FROM anchor WHERE freshness != 'fresh'
    OR path != json_extract(body, '$.path') OR symbol IS NOT json_extract(body, '$.symbol'))"""


class NoteConflict(TypedDict):
    """The older note first. `fix` keeps the more trusted one or, between equals, the newer."""

    cause: Cause
    notes: list[NamedNote]
    fix: str


class NoteConflicts(TypedDict):
    conflicts: list[NoteConflict]
    total: int


class Resolution(TypedDict):
    """`outcome` is what became of the other note."""

    kept: NamedNote
    other: NamedNote
    outcome: Literal["superseded", "retracted", "holds"]


class UnsettledNote(NamedNote):
    about: list[Subject]
    fix: str


class Verification(TypedDict):
    """`checked` counts the anchored notes that hold, and `fixed` those whose moves were just recorded."""

    ok: bool
    checked: int
    fixed: int
    stale: list[UnsettledNote]
    rotten: list[UnsettledNote]
    moved: list[UnsettledNote]
    expired: list[UnsettledNote]
    omitted: dict[str, int]


class MemoryStats(TypedDict):
    """`status` counts every note. The other counts are of those that hold."""

    notes: int
    holding: int
    kind: dict[str, int]
    trust: dict[str, int]
    place: dict[str, int]
    status: dict[str, int]
    freshness: dict[str, int]
    edges: dict[str, int]
    conflicts: int


def shown_conflict(conflict: Conflict) -> NoteConflict:
    cause, first, second = conflict
    keep, other = (first, second) if ontology.outranks(first["trust"], second["trust"]) else (second, first)
    fix = f"sia memory resolve {keep['id']} {other['id']}"
    return {"cause": cause, "notes": [named(first), named(second)], "fix": fix}


def _in_force(book: Notebook, given: str) -> Kept:
    kept = writing.require_holding(book, book.require(given))
    if not book.holds(kept):
        message = f"{kept['id']} does not hold: its status is {book.status(kept)}."
        raise Refusal.of("bad-input", message, "Name a pair from `sia memory conflicts`.")
    return kept


def resolve_conflict(book: Notebook, keep: str, other: str, permit: Permit, *, both: bool) -> Resolution:
    kept, old = _in_force(book, keep), _in_force(book, other)
    found: Resolution = {"kept": named(kept), "other": named(old), "outcome": "holds"}
    if kept["id"] == old["id"]:
        raise Refusal.of("bad-input", f"Both are {kept['id']}.", "Name two notes.")
    if both:
        book.commit(_reconciling(book, kept["id"], old["id"]))
        return found
    if kept["trust"] == "outside" != old["trust"]:
        fix = "Write a note of your own that says what you take from it."
        raise Refusal.of("untrusted", f"Outside content cannot end {old['id']}.", fix)
    require_permission_to_end(book, old, permit)
    if ontology.allows("supersedes", kept["kind"], old["kind"]):
        book.commit(writing.replacing(kept["id"], kept["place"], old))
        return {**found, "outcome": "superseded"}
    place = book.place_of(kept["id"], old["id"])
    book.commit([writing.ending(old, f"In conflict with {kept['id']}", place=place)])
    return {**found, "outcome": "retracted"}


def _followed(anchor: NoteAnchor, now: Subject) -> NoteAnchor:
    """What has changed as well as moved waits for someone to confirm the note."""
    if now["freshness"] != "fresh":
        return anchor
    return (
        {**anchor, "path": now["path"], "symbol": now["symbol"]}
        if now["symbol"]
        else {**anchor, "path": now["path"]}
    )


def _record_moves(book: Notebook) -> int:
    records = []
    for kept in book.holding(_DISTURBED):
        about = [_followed(*pair) for pair in zip(kept["about"], book.anchors.of(kept), strict=True)]
        records += [writing.anchoring_to(kept, about)] if about != kept["about"] else []
    book.commit(records)
    return len(records)


def _disturbed(book: Notebook) -> dict[str, list[UnsettledNote]]:
    found: dict[str, list[UnsettledNote]] = {"stale": [], "rotten": [], "moved": []}
    for kept in book.holding(_DISTURBED):
        subjects = book.anchors.of(kept)
        state, fix = {
            "stale": ("stale", f"sia note confirm {kept['id']}"),
            "rotten": ("rotten", f"sia note retract {kept['id']}"),
            "fresh": ("moved", "sia memory verify --fix"),
        }[notebook.overall_freshness(subjects)]
        if about := [each for each in subjects if each["freshness"] != "fresh" or "was" in each]:
            found[state].append({**named(kept), "about": about, "fix": fix})
    return found


def verify_notes(book: Notebook, limit: int, *, strict: bool, fix: bool) -> Verification:
    book.anchors.sweep()
    fixed, found = _record_moves(book) if fix else 0, _disturbed(book)
    found["expired"] = [
        {**named(kept), "about": [], "fix": f"sia note confirm {kept['id']}"}
        for kept in book.where("until <= ?", book.now)
        if book.status(kept) == "expired"
    ]
    anchored = "SELECT count(*) FROM note WHERE id IN (SELECT note FROM anchor) AND NOT staged"
    return {
        "ok": not (strict and (found["stale"] or found["rotten"])),
        "checked": book.rows(f"{anchored} AND since <= ?1 AND until > ?1", book.now)[0][0],
        "fixed": fixed,
        "stale": found["stale"][:limit],
        "rotten": found["rotten"][:limit],
        "moved": found["moved"][:limit],
        "expired": found["expired"][:limit],
        "omitted": {key: len(each) - limit for key, each in found.items() if each[limit:]},
    }


def _tally(values: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(values).items()))


def count_notes(book: Notebook) -> MemoryStats:
    book.anchors.sweep()
    every = [(kept, book.status(kept)) for kept in book.where()]
    holding = [kept for kept, status in every if status in ("active", "archived")]
    found = _disturbed(book)
    stale, rotten = len(found["stale"]), len(found["rotten"])
    return {
        "notes": len(every),
        "holding": len(holding),
        "kind": _tally(kept["kind"] for kept in holding),
        "trust": _tally(kept["trust"] for kept in holding),
        "place": _tally(kept["place"] for kept in holding),
        "status": _tally(status for _, status in every),
        "freshness": {"fresh": len(holding) - stale - rotten, "stale": stale, "rotten": rotten},
        "edges": _tally(edge["kind"] for edge in book.edges()),
        "conflicts": len(find_conflicts(book)),
    }
