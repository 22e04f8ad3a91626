"""Finding the notes that bear on some words or some files."""

from __future__ import annotations

import json
import os
from heapq import nlargest
from math import log
from typing import TYPE_CHECKING, NamedTuple

from sia.notes import matching, periods
from sia.search import query, unspaced

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from sqlite3 import Connection

    from sia.notes.note_meaning import Sense
    from sia.notes.note_types import Kept, Note
    from sia.notes.notebook import Notebook
    from sia.search.search_results import Signal

# Fitted on the tuning halves of `benchmarks/recall_quality.py` and `benchmarks/locomo.py`.
WEIGHTS = {
    "text": 0.2,
    "passage": 1.25,
    "vectors": 2.25,
    "model": 2.75,
    "date": 1.5,
    "about": 1.5,
    "meant": 1.5,
}
TRUST = {"user": 1.0, "analysis": 0.94, "inference": 0.88, "outside": 0.7}
FRESHNESS = {"fresh": 1.0, "stale": 0.8, "rotten": 0.5}
# The kinds of note that each kind of task has most use for.
WANTED = {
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
_BY_MODEL = 200
_SPIN = "OPENBLAS_THREAD_TIMEOUT"
# How well a word must stand for one of the query's to make a note a result, if the note is not near as a whole.
_PLAINLY_ALIKE = 0.5
# By the ONNX model, the cosine that unrelated texts seldom pass.
_CHANCE_BY_MODEL = 0.25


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
    # By meaning too, which loads numpy.
    vectors: bool = False
    # What an earlier search by meaning found: the fit of each note, by its id.
    meant: Mapping[str, float] = {}
    # With `vectors`, by the ONNX model too, whose store is for the project's own notebook.
    by_model: bool = True


class Recalled(NamedTuple):
    note: Note
    score: float
    # How surely it bears on the question at all, from 0 to 1. A score says only how it compares with the rest.
    fit: float
    explain: list[Signal]


class _Evidence(NamedTuple):
    """A note's scores by words and by word vectors: alone, and together with its neighbours."""

    passage: matching.Passage
    alone: float
    together: float
    cosine: float
    cosine_together: float


def _chance(notes: int) -> float:
    """By word vectors, the cosine that the nearest of so many notes may have with an unrelated query."""
    return min(max(0.13 + 0.018 * log(notes or 1), 0.18), 0.3)


def _fullness(passage: matching.Passage) -> float:
    """The model finds a note of a few words near any query that has one of them, so a short one gains less."""
    return min(log(1 + len(passage.terms)) / 4, 1)


class _Recall:
    def __init__(self, book: Notebook, ask: Ask, db: Connection, by_model: Mapping[int, float]) -> None:
        self._book, self._ask, self._db, self._by_model = book, ask, db, by_model
        self._query = query.parse_query(ask.text)
        stress = matching.stresses(self._query)
        self._sense: Sense | None = None
        if ask.vectors:
            from sia.notes import note_meaning

            self._sense = note_meaning.Sense(db, ask.text, stress)
            stress = {term: each * self._sense.substance.get(term, 1) for term, each in stress.items()}
        # "log in" may be written `login`.
        joins = {term: 1.0 + 2 * is_title for term, is_title in self._query.joins.items()}
        self._matcher = matching.Matcher(db, joins | stress, self._sense.alike() if self._sense else {})
        self._chance = _chance(self._matcher.notes)
        self._period = periods.named(ask.text)
        self._dated = periods.notes_of(db, self._period)
        self._words_asked = unspaced.count_words(self._query.prose + self._query.code) or 1
        self._task = query.task_kind(ask.text)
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

    def _numbered(self, scores: Mapping[str, float]) -> dict[int, float]:
        query = "SELECT number, id FROM note WHERE id IN (SELECT value FROM json_each(?))"
        return {number: scores[name] for number, name in self._db.execute(query, (json.dumps([*scores]),))}

    def _candidates(self) -> dict[int, Kept]:
        most, by_words, by_likeness = (
            _CANDIDATES + self._ask.limit,
            self._matcher.by_words(),
            self._matcher.by_likeness(),
        )
        near = self._numbered({name: each[0] for name, each in self._near.items()})
        rough = by_likeness or by_words
        lists = [
            self._best(scores, most)
            for scores in (
                by_words,
                by_likeness,
                self._by_model,
                self._numbered(self._ask.meant),
                {number: each + by_words.get(number, 0) for number, each in near.items()},
                {number: each * (1 + rough.get(number, 0)) for number, each in self._dated.items()},
            )
        ]
        leading = {number for each in lists for number in [*each][: most // 2] if "source" in each[number]}
        found = {number: kept for each in lists for number, kept in each.items()}
        beside = {other for number in leading for other in self._around(number)} - found.keys()
        return found | self._best(dict.fromkeys(beside, 1), len(beside))

    def _around(self, number: int) -> dict[int, float]:
        return matching.neighbours(self._db, number, self._book.now)

    def _weights(self, note: Note) -> dict[str, tuple[float, str]]:
        task = self._task
        return {
            "trust": (TRUST[note["trust"]], note["trust"]),
            "freshness": (FRESHNESS[note["freshness"]], note["freshness"]),
            "task": (
                1.08 if note["kind"] in WANTED.get(task, ()) else 1.0,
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

    def _evidence(self, notes: Mapping[int, Kept]) -> dict[int, _Evidence]:
        matcher = self._matcher
        around = {number: self._around(number) if "source" in kept else {} for number, kept in notes.items()}
        read = matching.passages(self._db, {*notes}.union(*around.values()))
        mentions = {number: matcher.mentions(each) for number, each in read.items()}
        cosines = self._sense.cosines(matcher.worth, read, around) if self._sense else {}

        def score(shares: Mapping[int, float]) -> float:
            return matcher.score((share, read[each], mentions[each]) for each, share in shares.items())

        return {
            number: _Evidence(
                read[number],
                score({number: 1}),
                score({number: 1, **shares}),
                *cosines.get(number, (0.0, 0.0)),
            )
            for number, shares in around.items()
        }

    def _signals(
        self, notes: Mapping[int, Kept], evidence: Mapping[int, _Evidence]
    ) -> dict[str, dict[int, float]]:
        """Each from 0 to 1. A score by words has no scale of its own, so it is a share of the best."""
        best_alone = max(each.alone for each in evidence.values()) or 1
        best_together = max(each.together for each in evidence.values()) or 1
        # The model names only its nearest, and the others are no nearer than the last of those.
        floor = min(self._by_model.values(), default=0) if len(self._by_model) >= _BY_MODEL else 0
        return {
            "text": {number: each.alone / best_alone for number, each in evidence.items()},
            "passage": {number: each.together / best_together for number, each in evidence.items()},
            "vectors": {number: each.cosine_together for number, each in evidence.items()},
            "model": {
                number: (self._by_model.get(number, 0) - floor) * _fullness(each.passage)
                for number, each in evidence.items()
            },
            "date": {
                number: self._lift(number, each.together / best_together) for number, each in evidence.items()
            },
            "about": {number: self._near.get(kept["id"], (0,))[0] for number, kept in notes.items()},
            "meant": {number: self._ask.meant.get(kept["id"], 0) for number, kept in notes.items()},
        }

    def _lift(self, number: int, match: float) -> float:
        """A date tells apart the notes that match, and does little for one that hardly does."""
        return self._dated.get(number, 0) * (1 if self._period.is_all_that_is_asked else min(2 * match, 1))

    def _held(self, passage: matching.Passage, least: float = 1) -> dict[str, str]:
        """A part of the query's date, such as `12`, is no word in common."""
        held, date = self._matcher.held(passage, least), self._period.terms
        is_quoted = date <= passage.times.keys()
        return {term: other for term, other in held.items() if is_quoted or term not in date}

    def _bears(self, number: int, name: str, evidence: _Evidence) -> bool:
        """Something is always nearest to a query. That alone does not make it a result."""
        return (
            (number in self._dated and self._period.is_all_that_is_asked)
            or name in self._near
            or name in self._ask.meant
            or evidence.cosine > self._chance
            or self._by_model.get(number, 0) > _CHANCE_BY_MODEL
            or unspaced.count_words(self._held(evidence.passage, _PLAINLY_ALIKE)) >= min(self._words_asked, 1)
        )

    def _fit_by_words(self, passage: matching.Passage) -> float:
        """The share of the query's first line that the note has, or of the note's title that the query has."""
        held = self._held(passage)
        first_line = {term: rare for term, rare in self._matcher.rarity.items() if term in self._query.title}
        covered = sum(rare for term, rare in first_line.items() if term in held) / (
            sum(first_line.values()) or 1
        )
        of_title = unspaced.count_words(passage.title & held.keys()) / (
            unspaced.count_words(passage.title) or 1
        )
        # One word in common is chance, unless it is all that was asked.
        return max(covered, of_title) * min(unspaced.count_words(held) / min(2, self._words_asked), 1) ** 2

    def _fit(self, number: int, name: str, evidence: _Evidence) -> float:
        beyond_chance = evidence.cosine - self._chance
        fits = (
            self._fit_by_words(evidence.passage),
            0.15 + 1.7 * beyond_chance if beyond_chance > 0 else 0,
            2 * self._by_model.get(number, 0) - 0.4,
            self._dated.get(number, 0) * self._period.is_all_that_is_asked,
            self._near.get(name, (0,))[0],
            self._ask.meant.get(name, 0),
        )
        return min(max(fits), 1)

    def _why(self, signal: str, number: int, kept: Kept, evidence: _Evidence) -> str:
        match signal:
            case "passage" if not evidence.alone:
                return "notes beside it in its source have words of the query"
            case "text" | "passage":
                held = sorted({*self._matcher.held(evidence.passage, _PLAINLY_ALIKE).values()})
                return f"it has {', '.join(held[:4]) or 'words of like meaning'}"
            case "vectors":
                return f"its similarity is {evidence.cosine_together:.2f}"
            case "model":
                return f"its similarity by the model is {self._by_model[number]:.2f}"
            case "date":
                return f"it dates from {(kept['spans'][0][0] or '')[:10]}"
            case "about":
                return f"it is about {self._near[kept['id']][1]}"
        return "it is near in meaning"

    def results(self) -> list[Recalled]:
        if not (notes := self._candidates()):
            return []
        evidence = self._evidence(notes)
        signals = self._signals(notes, evidence)
        parts = {
            number: {name: WEIGHTS[name] * own[number] for name, own in signals.items() if own[number] > 0}
            for number, kept in notes.items()
            if self._bears(number, kept["id"], evidence[number])
        }

        def recalled(number: int) -> Recalled:
            kept, own = notes[number], parts[number]
            explain: list[Signal] = [
                {
                    "signal": name,
                    "rank": 1 + sum(each > signals[name][number] for each in signals[name].values()),
                    "score": round(own[name], 3),
                    "why": self._why(name, number, kept, evidence[number]),
                }
                for name in sorted(own, key=lambda name: -own[name])
            ]
            return self._weighted(kept, self._fit(number, kept["id"], evidence[number]), explain)

        best = sorted(
            filter(parts.get, parts), key=lambda each: (-sum(parts[each].values()), notes[each]["id"])
        )
        found = map(recalled, best[: 2 * self._ask.limit + 10])
        return sorted(found, key=lambda each: -each.score)[: self._ask.limit]


def _load_numpy() -> None:
    """OpenBLAS's threads spin for a tenth of a second as it loads, which is a third of a search. This lets them sleep."""
    is_set = _SPIN in os.environ
    os.environ.setdefault(_SPIN, "16")
    try:
        import numpy  # noqa: F401
    finally:
        if not is_set:
            os.environ.pop(_SPIN, None)


def find(book: Notebook, ask: Ask) -> list[Recalled]:
    """The best first. Only notes that hold are found, and never a staged one."""
    ask = ask._replace(text=periods.without_time_stamps(ask.text))
    if ask.near or ask.within:
        book.anchors.sweep()
    by_model: Mapping[int, float] = {}
    if ask.vectors:
        _load_numpy()
        from sia.notes import note_meaning

        by_model = note_meaning.nearest_by_model(book, ask.text, _BY_MODEL) if ask.by_model else {}
    return book.using(lambda db: _Recall(book, ask, db, by_model).results())
