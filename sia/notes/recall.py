"""Finding the notes that bear on some words or some files."""

from __future__ import annotations

import json
from heapq import nlargest
from typing import TYPE_CHECKING, NamedTuple

from sia.notes import note_index
from sia.search import meaning, query, terms
from sia.search.lexicon import Corpus
from sia.search.scoring import Fusion, WordScorer

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from sqlite3 import Connection

    from sia.notes.note_types import Kept, Note
    from sia.notes.notebook import Notebook
    from sia.search.index import Progress
    from sia.search.search_results import Signal

WEIGHTS = {"text": 1.0, "passage": 1.0, "about": 1.5}
# Meaning finds twice as many paraphrases as words do. Words keep enough to bring up a name that is quoted exactly.
HYBRID_WEIGHTS = {"text": 0.75, "passage": 0.75, "vectors": 3.0, "about": 1.5}
_TRUST = {"user": 1.0, "analysis": 0.94, "inference": 0.88, "outside": 0.7}
_FRESHNESS = {"fresh": 1.0, "stale": 0.8, "rotten": 0.5}
# The kinds of note that each kind of task has most use for.
_WANTED = {
    "bug": ("bug", "solution", "lesson"),
    "feature": ("decision", "convention", "preference"),
    "refactor": ("decision", "convention", "concept"),
    "performance": ("decision", "lesson", "research"),
    "test": ("convention", "lesson", "bug"),
    "docs": ("convention", "concept", "preference"),
    "chore": ("decision", "lesson"),
    "question": ("concept", "decision", "research"),
}
_CANDIDATES = 40
_EMBEDDED_AT_ONCE = 96


class Ask(NamedTuple):
    text: str
    limit: int = 10
    kinds: Sequence[str] = ()
    # Files that the task is likely to touch, each with how likely, from 0 to 1.
    near: Mapping[str, float] = {}
    # Only notes about these files or folders.
    within: Sequence[str] = ()
    # Leave outside content out.
    paranoid: bool = False
    archived: bool = False
    vectors: bool = False


class Recalled(NamedTuple):
    note: Note
    score: float
    # How surely it bears on the question at all, from 0 to 1. A score says only how it compares with the rest.
    fit: float
    explain: list[Signal]


def embed(book: Notebook, progress: Progress = lambda *_: None, most: int = -1) -> None:
    """Give a vector to the notes that have none, the newest first."""
    model, vectors = meaning.opened(book.store.path("cache"), "note")
    with vectors:
        if vectors.model != model.identity:
            vectors.remove(vectors.keys())
            book.rows("UPDATE note SET embedded = 0 WHERE embedded")
        waiting = "SELECT number, vector FROM note WHERE embedded = 0 ORDER BY number DESC"
        if not (keys := dict(book.rows(waiting))):
            return
        # Vectors outlive the index of notes, which an upgrade of SIA or a change of branch fills again.
        missing = {*vectors.missing(keys.values())}
        among = "number IN (SELECT value FROM json_each(?))"
        done = f"UPDATE note SET embedded = 1 WHERE {among}"
        book.rows(done, json.dumps([number for number, key in keys.items() if key not in missing]))
        due = [number for number, key in keys.items() if key in missing][: most if most >= 0 else None]
        for start in range(0, len(due), 256):
            batch = json.dumps(due[start : start + 256])
            notes = book.rows(f"SELECT vector, body FROM note WHERE {among}", batch)
            meaning.store(model, vectors, {key: note_index.gist(json.loads(body)) for key, body in notes})
            book.rows(done, batch)
            progress("Embedding notes", min(start + 256, len(due)), len(due))


def _by_meaning(book: Notebook, text: str) -> dict[int, float]:
    embed(book, most=_EMBEDDED_AT_ONCE)
    model, vectors = meaning.opened(book.store.path("cache"), "note")
    with vectors:
        near = vectors.nearest(model.embed([text], 256)[0], 3 * _CANDIDATES)
    return {
        number: alike
        for key, alike in near
        for (number,) in book.rows("SELECT number FROM note WHERE vector = ?", key)
    }


class _Recall:
    def __init__(self, book: Notebook, ask: Ask, db: Connection, alike: Mapping[int, float]) -> None:
        self._book, self._ask, self._db, self._alike = book, ask, db, alike
        self._corpus = Corpus(db, note_index.COLLECTION)
        self._wording = WordScorer(query.parse_query(ask.text), [self._corpus])
        self._within = {each["id"] for path in ask.within for each in book.about(path)}
        self._near: dict[str, tuple[float, str]] = {}
        for path, likelihood in sorted(ask.near.items(), key=lambda each: each[1]):
            self._near |= {each["id"]: (likelihood, path) for each in book.about(path)}

    def _is_wanted(self, kept: Kept) -> bool:
        ask = self._ask
        return (
            self._book.status(kept) in ("active", *["archived"] * ask.archived)
            and (not ask.kinds or kept["kind"] in ask.kinds)
            and (not ask.within or kept["id"] in self._within)
            and not (ask.paranoid and kept["trust"] == "outside")
        )

    def _best(self, scores: Mapping[int, float], most: int) -> dict[int, Kept]:
        """Those that are wanted. They are read in growing batches, as most of the best usually are."""
        found: dict[int, Kept] = {}
        taken, size = 0, 2 * most
        while len(found) < most and taken < len(scores):
            batch = nlargest(taken + size, scores, key=scores.__getitem__)[taken:]
            rows = self._db.execute(
                f"SELECT number, body FROM note WHERE number IN ({','.join(map(str, batch))})"
            )
            read = ((number, json.loads(body)) for number, body in rows)
            found |= {number: kept for number, kept in read if self._is_wanted(kept)}
            taken, size = taken + size, size * 4
        return {
            number: found[number]
            for number in sorted(found, key=lambda each: (-scores[each], found[each]["id"]))[:most]
        }

    def _candidates(self) -> dict[int, Kept]:
        wording, most = self._wording, _CANDIDATES + self._ask.limit
        # A word that is in a large share of many notes costs much to look up, and tells little.
        is_many = wording.sizes[note_index.COLLECTION][0] > 2_000
        telling = {
            term: each for term, each in wording.worth.items() if not is_many or wording.rarity[term] > 2.5
        }
        by_words = self._corpus.scores(telling or wording.worth, 16 if telling else 3)
        numbered = "SELECT number, id FROM note WHERE id IN (SELECT value FROM json_each(?))"
        near = {
            number: self._near[name][0] + by_words.get(number, 0)
            for number, name in self._db.execute(numbered, (json.dumps(list(self._near)),))
        }
        return self._best(by_words, most) | self._best(self._alike, most) | self._best(near, most)

    def _weights(self, note: Note) -> dict[str, tuple[float, str]]:
        task = query.task_kind(self._ask.text)
        return {
            "trust": (_TRUST[note["trust"]], note["trust"]),
            "freshness": (_FRESHNESS[note["freshness"]], note["freshness"]),
            "task": (
                1.08 if note["kind"] in _WANTED.get(task, ()) else 1.0,
                f"a {note['kind']} suits a task of the kind {task}",
            ),
            "importance": (0.8 + 0.2 * note["importance"], f"its importance is {note['importance']:.2f}"),
        }

    def _weighted(self, kept: Kept, fit: float, explain: list[Signal]) -> Recalled:
        note, score = self._book.shown(kept), sum(each["score"] for each in explain)
        for signal, (weight, why) in self._weights(note).items():
            if weight != 1:
                explain.append(
                    {"signal": signal, "rank": 1, "score": round(score * (weight - 1), 3), "why": why}
                )
            score *= weight
        return Recalled(note, score, fit, explain)

    def results(self) -> list[Recalled]:
        notes, wording = self._candidates(), self._wording
        titles = {number: terms.joined(kept["title"]) for number, kept in notes.items()}
        matches = {
            number: wording.match(self._corpus, self._corpus.get(number) or "\n", [titles[number]])
            for number in notes
        }
        near = {number: self._near[kept["id"]] for number, kept in notes.items() if kept["id"] in self._near}
        alike = {number: each for number, each in self._alike.items() if number in notes and each > 0.15}
        fusion = Fusion(HYBRID_WEIGHTS if alike else WEIGHTS, notes)
        fusion.ranking(
            "text",
            {key: each.text for key, each in matches.items()},
            lambda key: f"it has {', '.join(sorted(matches[key].held)[:4])}",
        )
        fusion.ranking(
            "passage",
            {key: each.passages[0] for key, each in matches.items()},
            lambda key: "its title, text and tags together",
        )
        fusion.ranking("vectors", alike, lambda key: f"its similarity is {alike[key]:.2f}")
        fusion.evidence(
            "about", {key: each[0] for key, each in near.items()}, lambda key: f"it is about {near[key][1]}"
        )

        def fit(number: int) -> float:
            own, held = {*titles[number].split()}, matches[number].held
            by_words = max(matches[number].title, len(own & wording.worth.keys()) / (len(own) or 1))
            # One word in common is chance, unless it is all that was asked.
            by_words *= min(len(held) / min(2, len({*wording.query.prose, *wording.query.code}) or 1), 1) ** 2
            return min(1, max(by_words, near.get(number, (0,))[0], 2 * alike.get(number, 0) - 0.4))

        scores = fusion.scores()
        best = sorted(scores, key=lambda number: (-scores[number], notes[number]["id"]))[
            : 2 * self._ask.limit + 10
        ]
        found = [self._weighted(notes[number], fit(number), fusion.explain(number)) for number in best]
        return sorted(found, key=lambda each: -each.score)[: self._ask.limit]


def find(book: Notebook, ask: Ask) -> list[Recalled]:
    """The best first. Only notes that hold are found, and never a staged one."""
    if ask.near or ask.within:
        book.anchors.sweep()
    alike = _by_meaning(book, ask.text) if ask.vectors else {}
    return book.using(lambda db: _Recall(book, ask, db, alike).results())
