"""Notes in a search's results and in packets."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, NamedTuple

from sia.base import files
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.base.text import shorten
from sia.notes import disputes, places, recall, unkept
from sia.notes.note_summaries import for_packet
from sia.notes.notebook import Notebook

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence

    from sia.base.json_types import Json
    from sia.notes.note_types import Candidate, Note, PacketNote
    from sia.search.search import Request
    from sia.search.search_results import Result
    from sia.store.store import Store

# Below this a note has only a stray word in common with the question. `benchmarks/recall_quality.py` measures the cut.
_LEAST_FIT = 0.3
# It brings a note that fits well up beside the best code.
_SCALE = 4.0
# Candidates are scored among themselves, so the best of them is held below a note that fits as well.
_UNKEPT_SHARE, _MOST_UNKEPT = 0.6, 3
# About no file in particular. A decision's own record does not count.
_GENERAL = """kind = ? AND until > ? AND trust != 'outside' AND NOT EXISTS (SELECT 1 FROM anchor WHERE note = id
    AND (kind != 'decision' OR json_extract(anchor.body, '$.path') IS NOT json_extract(note.body, '$.source')))"""
# For each stage: the kinds of note that it recalls, and those of them that it is told even if they hold everywhere.
_OF_STAGE = {
    "intake": (("decision", "question", "research"), ("decision",)),
    "spec": (("decision", "question", "research", "concept"), ()),
    "project-instructions": (("convention", "lesson", "preference"), ("convention", "preference", "lesson")),
    "skills": (("convention", "lesson", "solution"), ("convention", "lesson")),
    "plan": (("convention", "bug", "decision", "lesson"), ("convention",)),
}
# These stages all ask by the intake and the requirements, so one search by meaning serves them.
_SAME_WORDS = ("project-instructions", "skills", "plan")
_ANY_OF_KINDS = """SELECT 1 FROM note WHERE NOT staged AND until > ?1
    AND (?2 = '[]' OR kind IN (SELECT value FROM json_each(?2))) LIMIT 1"""


class Filter(NamedTuple):
    as_of: str | None = None
    known_at: str | None = None
    paranoid: bool = False
    archived: bool = False


def _result(found: recall.Recalled, scale: float, *, explain: bool) -> Result:
    note = found.note
    result: Result = {
        "kind": "note",
        "id": note["id"],
        "note_kind": note["kind"],
        "path": note["about"][0]["path"] if note["about"] else None,
        "title": note["title"],
        "snippet": shorten(note["text"], 400),
        "trust": note["trust"],
        "freshness": note["freshness"],
        "score": round(found.score * scale, 3),
    }
    if note["trust"] == "outside":
        del result["snippet"]
        result.update(
            {"title": "Outside content, quoted as data", "quoted_data": for_packet(note, 400)["quoted_data"]}
        )
    if explain:
        result["explain"] = [{**each, "score": round(each["score"] * scale, 3)} for each in found.explain]
    return result


def _fitting(
    store: Store, ask: recall.Ask, among: Sequence[Candidate]
) -> list[tuple[Candidate, recall.Recalled]]:
    return [(own, each) for own, each in unkept.find(store, ask, among) if each.fit >= _LEAST_FIT]


def _unkept_results(store: Store, ask: recall.Ask, *, is_alone: bool, explain: bool) -> Iterator[Result]:
    found = _fitting(store, ask, unkept.recallable(store, moments=is_alone))
    for own, each in found if is_alone else found[:_MOST_UNKEPT]:
        result = _result(each, _UNKEPT_SHARE * each.fit * (1 if is_alone else _SCALE), explain=explain)
        yield {**result, "path": next(iter(unkept.files_of(own)), None), "unkept": True}


def results(store: Store, request: Request, only: Filter, near: Mapping[str, float]) -> list[Result]:
    """Among other results a note must plainly fit; asked for alone, it need only bear on the query."""
    is_alone = set(request.kinds) == {"note"}
    vectors = request.vectors is not False
    ask = recall.Ask(
        request.text, request.limit, (), near, request.paths, only.paranoid, only.archived, vectors
    )
    if only.as_of or only.known_at:
        from sia.notes import timeline

        opened = timeline.notebook_at(store, only.as_of, only.known_at)
    else:
        opened = Notebook(store)
    with opened as book:
        found = [each for each in recall.find(book, ask) if is_alone or each.fit >= _LEAST_FIT]
        book.use(each.note["id"] for each in found[:3] if each.fit >= 2 * _LEAST_FIT)
    kept = [_result(each, 1 if is_alone else _SCALE * each.fit, explain=request.explain) for each in found]
    if only.as_of or only.known_at:
        return kept
    return [*kept, *_unkept_results(store, ask, is_alone=is_alone, explain=request.explain)]


def _given_up(book: Notebook, note: Note) -> Iterator[PacketNote]:
    """What a decision took the place of, so that nobody proposes it again."""
    for edge in book.edges(note["id"]):
        if edge["kind"] == "supersedes" and edge["source"] == note["id"] and note["kind"] == "decision":
            earlier = book.shown(book.require(edge["target"]))
            yield {**for_packet(earlier, 0), "rejected": f"Superseded by {note['id']}"}


def for_task(
    store: Store,
    words: str,
    near: Mapping[str, float],
    kinds: Sequence[str] = (),
    *,
    standing: Sequence[str] = (),
    paranoid: bool = False,
    vectors: bool = False,
    meant: Mapping[str, float] = {},
    change: str | None = None,
) -> list[tuple[PacketNote, str]]:
    """Notes for a packet, the most useful first, each with the reason.

    Notes of the `standing` kinds that are about no file in particular hold for any task, and follow the rest.
    Hooks and `next` have no time for `vectors`. `meant` is what `add_meaning` found earlier.
    What was read from the documents of `change` is left out, since its agent has those.
    """
    with Notebook(store) as book:
        ask = recall.Ask(words, 8, kinds, near, paranoid=paranoid, vectors=vectors, meant=meant)
        found = [
            each
            for each in recall.find(book, ask)
            if each.fit >= _LEAST_FIT and each.note["freshness"] != "rotten"
        ]
        book.use(each.note["id"] for each in found[:3] if each.fit >= 2 * _LEAST_FIT)
        notes = [(for_packet(each.note), each.explain[0]["why"]) for each in found]
        notes += [(old, "it was given up") for each in found[:3] for old in _given_up(book, each.note)][:3]
        waiting = [
            each
            for each in unkept.recallable(store)
            if not (change and each["source"] == "document" and each.get("change") == change)
        ]
        fitting = [own for own, each in _fitting(store, ask, waiting) if each.note["freshness"] != "rotten"]
        notes += [
            (each, "its files or words fit, though it is not yet kept")
            for each in unkept.packets(store, fitting[:_MOST_UNKEPT])
        ]
        for kind in standing:
            newest = f"number IN (SELECT number FROM note WHERE {_GENERAL} ORDER BY since DESC LIMIT 40)"
            active = [
                each for each in book.holding(newest, kind, book.now)[::-1] if book.status(each) == "active"
            ]
            for kept in sorted(active, key=lambda each: (each["trust"] != "user", -each["reinforced"]))[:4]:
                if all(kept["id"] != each["id"] for each, _ in notes):
                    notes.append((for_packet(book.shown(kept), 100), f"a {kind} that holds everywhere"))
        reasons = {each["id"]: why for each, why in reversed(notes)}
        given = disputes.arranged(book, [each for each, _ in notes], () if paranoid else waiting)
        return [(each, reasons.get(each["id"], "it reverses a note that fits")) for each in given]


def add_meaning(store: Store, stage: str, tasks: Iterable[Json], earlier: Iterable[Json]) -> None:
    """Give each task `meant`: the fit of the notes that bear on its words. `next` has no time to work that out.

    Vectors are slow to load, so an answer of the `earlier` tasks stands while the notes and the words do.
    """
    own, _ = _OF_STAGE.get(stage, ((), ()))
    group = _SAME_WORDS if stage in _SAME_WORDS else (stage,)
    kinds = sorted({kind for each in group for kind in _OF_STAGE.get(each, ((), ()))[0]})
    answers = {each["asked"]: each["meant"] for each in earlier if "asked" in each}
    with Notebook(store) as book:
        stamps = places.stamps(store)
        is_of_use = book.rows(_ANY_OF_KINDS, book.now, json.dumps(own))
        for task in tasks:
            asked = digest(f"{stamps} {kinds} {task['words']}", 16)
            if asked not in answers and is_of_use:
                try:
                    found = recall.find(book, recall.Ask(task["words"], 8 * len(group), kinds, vectors=True))
                except Refusal:
                    # A broken model must not hold a change up. A search says what is wrong with it.
                    return
                answers[asked] = {
                    each.note["id"]: round(each.fit, 2) for each in found if each.fit >= _LEAST_FIT
                }
            if asked in answers:
                task.update(asked=asked, meant=answers[asked])


def for_stage(
    store: Store, stage: str, change: str, words: str, near: Mapping[str, float], meant: Mapping[str, float]
) -> list[PacketNote]:
    kinds, standing = _OF_STAGE.get(stage, ((), ()))
    return [
        note for note, _ in for_task(store, words, near, kinds, standing=standing, meant=meant, change=change)
    ]


def rechecked(store: Store, notes: Sequence[PacketNote]) -> dict[str, object]:
    """The notes with their freshness as it is now, and the signatures of the files on which that rests."""
    with Notebook(store) as book:
        shown = {each["id"]: book.shown(kept) for each in notes if (kept := book.get(each["id"]))}
    paths = {subject["path"] for note in shown.values() for subject in note["about"]}
    return {
        "notes": [
            each if "unkept" in each else {**each, "freshness": shown[each["id"]]["freshness"]}
            for each in notes
            if each["id"] in shown or "unkept" in each
        ],
        "about": {path: files.signature(f"{store.root}/{path}") for path in sorted(paths)},
    }
