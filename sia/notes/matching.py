"""How well the words of notes answer a query: BM25, in which a word of like meaning is part of a mention."""

from __future__ import annotations

import json
from collections import Counter
from heapq import nlargest
from typing import TYPE_CHECKING, NamedTuple

from sia.notes import note_index
from sia.search.lexicon import Corpus, rarity

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from sqlite3 import Connection

    from sia.search.query import Query

_WORDS = f"words_{note_index.COLLECTION}"
_MOST_TERMS = 200
# The terms of a query, and the words like each, by which notes are looked up. All count once a note is found.
_LEADING, _LEADING_ALIKE = 16, 8
# Among this many notes, a word that a large share of them have costs much to look up, and tells little.
_MANY = 2_000
# What a note takes from those before it in its source, the nearest first, and from those after it.
_BEFORE, _AFTER = (0.45, 0.3), (0.3, 0.2)
_BESIDE = """SELECT other.number FROM note own CROSS JOIN note other ON other.origin = own.origin
    WHERE own.number = ?1 AND other.turn {} own.turn AND NOT other.staged AND other.since <= ?2 AND other.until > ?2
    AND (other.trust = 'outside') = (own.trust = 'outside') ORDER BY other.turn {} LIMIT 2"""


class Passage(NamedTuple):
    # Of its title, its text and what it is filed under, in that order.
    terms: list[str]
    times: Counter[str]
    title: set[str]
    length: int


def neighbours(db: Connection, number: int, now: str) -> dict[int, float]:
    """The notes that hold on each side of it in its source, such as a document, each with its share."""
    return {
        other: share
        for shares, side in ((_BEFORE, ("<", "DESC")), (_AFTER, (">", "ASC")))
        for (other,), share in zip(db.execute(_BESIDE.format(*side), (number, now)), shares, strict=False)
    }


def passages(db: Connection, numbers: Iterable[int]) -> dict[int, Passage]:
    query, found = f"SELECT rowid, terms FROM {_WORDS} WHERE rowid IN (SELECT value FROM json_each(?))", {}
    for number, document in db.execute(query, (json.dumps(sorted(numbers)),)):
        said, title = document.split(), document.partition("\n")[0].split()
        found[number] = Passage(said, Counter(said + title), {*title}, len(document))
    return found


def stresses(query: Query) -> dict[str, float]:
    """How much the query leans on each of its terms."""
    said = {*query.title, *(term for term, _ in (query.prose + query.code).most_common(_MOST_TERMS))}
    times = {term: query.prose[term] + query.code[term] / 2 for term in sorted(said)}
    return {term: 4 * each / (each + 3) + 2 * (term in query.title) for term, each in times.items()}


class Matcher:
    """`alike` has, for terms of the query, the terms that may stand for each and how well."""

    def __init__(
        self, db: Connection, stress: Mapping[str, float], alike: Mapping[str, Mapping[str, float]]
    ) -> None:
        self._db, self._corpus = db, Corpus(db, note_index.COLLECTION)
        self.notes, length = self._corpus.size()
        self._usual_length = length / max(self.notes, 1) or 1
        self._alike = {term: {**alike.get(term, {}), term: 1.0} for term in stress}
        self._stands_for: dict[str, list[tuple[str, float]]] = {}
        for term, own in self._alike.items():
            for other, strength in own.items():
                self._stands_for.setdefault(other, []).append((term, strength))
        self._holders = self._corpus.holders({each for term in stress for each in self._nearest(term)})
        # A term that no note has counts as one that a single note has.
        self.rarity = {term: rarity(self._holders.get(term, 1), max(self.notes, 1)) for term in stress}
        self.worth = {term: each * rarity(self._mentions(term), self.notes) for term, each in stress.items()}

    def _nearest(self, term: str) -> list[str]:
        own = self._alike[term]
        ranked = sorted(own, key=lambda each: (-own[each], each))
        return [each for at, each in enumerate(ranked) if at < _LEADING_ALIKE or own[each] == 1]

    def _mentions(self, term: str) -> int:
        held = sum(self._alike[term][each] * self._holders.get(each, 0) for each in self._nearest(term))
        return min(round(held), self.notes)

    def _is_telling(self, term: str) -> bool:
        return term in self._holders and (self.notes <= _MANY or self._holders[term] < self.notes / 12)

    def by_words(self) -> dict[int, float]:
        """A rough score for each note that has the query's own words."""
        present = {term: each for term, each in self.worth.items() if term in self._holders}
        telling = {term: each for term, each in present.items() if self._is_telling(term)}
        return self._corpus.scores(telling or present, _LEADING if telling else 3)

    def by_likeness(self) -> dict[int, float]:
        """The same with the words like them. It does not ask how often a note has a word."""
        query, scores = (
            f"SELECT json_group_array(rowid) FROM {_WORDS} WHERE {_WORDS} MATCH ?",
            dict[int, float](),
        )
        if all(len(own) == 1 for own in self._alike.values()):
            return scores
        for term in nlargest(_LEADING, self.worth, key=self.worth.__getitem__):
            best: dict[int, float] = {}
            for other in filter(self._is_telling, reversed(self._nearest(term))):
                (holders,) = self._db.execute(query, (f'"{other}"',)).fetchone()
                best |= dict.fromkeys(json.loads(holders), self.worth[term] * self._alike[term][other] ** 0.5)
            for number, each in best.items():
                scores[number] = scores.get(number, 0) + each
        return scores

    def mentions(self, passage: Passage) -> dict[str, float]:
        """How often it has each of the query's terms, or something like it."""
        found: dict[str, float] = {}
        for other in sorted(passage.times.keys() & self._stands_for.keys()):
            for term, strength in self._stands_for[other]:
                found[term] = found.get(term, 0) + strength * passage.times[other] ** 0.5
        return found

    def held(self, passage: Passage, least: float = 1) -> dict[str, str]:
        """The query's terms for which it has something at least so alike, each with the best that it has."""
        pairs = (
            (strength, term, other)
            for other in passage.times.keys() & self._stands_for.keys()
            for term, strength in self._stands_for[other]
        )
        return {term: other for strength, term, other in sorted(pairs) if strength >= least}

    def score(self, parts: Iterable[tuple[float, Passage, Mapping[str, float]]]) -> float:
        """Of several passages as one, each with its share and its mentions."""
        times, length, shares = dict[str, float](), 0.0, 0.0
        for share, passage, mentions in parts:
            length, shares = length + share * passage.length, shares + share
            for term, each in mentions.items():
                times[term] = times.get(term, 0) + share * each
        usual = 0.4 + 0.6 * length / shares / self._usual_length
        return sum([self.worth[term] * each / (each + usual) for term, each in times.items()])
