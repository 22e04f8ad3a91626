"""Scoring documents for a query: how well their words answer it, and making one order out of several signals."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from heapq import nlargest
from itertools import chain
from math import sqrt
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from sia.search import terms
from sia.search.lexicon import rarity

if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable, Mapping, Sequence

    from sia.search.lexicon import Corpus
    from sia.search.query import Query
    from sia.search.search_results import Signal


_MOST_TERMS = 400
_MOST_PHRASES = 60
_PHRASE = 4
_CLOSELY_READ = 8
# A passage of the usual length, in characters of terms.
_PASSAGE = 1_000


class Match(NamedTuple):
    """One document's scores. Each means something only beside the same score of another document."""

    text: float
    passages: list[float]
    # The passages' titles, such as the names of definitions.
    names: list[float]
    # The share of the query's first line that the document has, from 0 to 1.
    title: float
    held: Counter[str]


def best_few(scores: Iterable[float]) -> float:
    return sum(score / 2**place for place, score in enumerate(nlargest(3, scores)))


def _saturated(times: float) -> float:
    return 4 * times / (times + 3)


def _rarities(
    corpora: Sequence[Corpus], sizes: Mapping[str, tuple[int, int]], asked: set[str], joins: set[str]
) -> dict[str, float]:
    """In the first corpus, or else in all the others. A term that is in none is left out."""
    first, *others = corpora
    found = {term: rarity(held, sizes[first.name][0]) for term, held in first.holders(asked | joins).items()}
    elsewhere = sum((Counter(corpus.holders(asked - found.keys())) for corpus in others), Counter[str]())
    documents = sum(each for each, _ in sizes.values())
    return dict(
        sorted([*found.items(), *((term, rarity(held, documents)) for term, held in elsewhere.items())])
    )


class WordScorer:
    """A query's terms, weighted by how rare they are in `corpora`."""

    def __init__(self, query: Query, corpora: Sequence[Corpus]) -> None:
        self.query = query
        said = query.prose + query.code
        asked = {*query.title, *(term for term, _ in said.most_common(_MOST_TERMS))}
        joins = query.joins.keys() - asked
        self.sizes = {corpus.name: corpus.size() for corpus in corpora}
        self.rarity = _rarities(corpora, self.sizes, asked, joins)
        in_title = {*query.title, *(term for term in joins if query.joins[term])}
        self.title = {term: rare for term, rare in self.rarity.items() if term in in_title}
        self.stress: dict[str, float] = {}
        # A snippet's words fit many passages by chance, so passages are matched mainly by the prose.
        self._in_prose: dict[str, float] = {}
        for term, rare in self.rarity.items():
            prose, code, is_title = query.prose[term] + (term in joins), query.code[term], term in in_title
            self.stress[term] = _saturated(prose + code / 2) + 2 * is_title
            self._in_prose[term] = rare * (_saturated(prose + code / 8) + 1.5 * is_title)
        self.worth = {term: rare * self.stress[term] for term, rare in self.rarity.items()}

    def phrases(self, documents: Mapping[int, tuple[str, Match]]) -> dict[int, float]:
        """Those that hold runs of the query's words, such as an error message, by how few others hold them."""
        lines, rare = self.query.lines, self.rarity
        size = max(2, min(_PHRASE, len(lines[0]))) if len(lines) == 1 else _PHRASE
        runs = {tuple(line[at : at + size]) for line in lines for at in range(len(line) - size + 1)}
        runs |= {run for word in self.query.hyphenated if len(run := tuple(terms.of(word))) > 1}
        possible = sorted(run for run in runs if all(term in rare for term in run))
        found: dict[int, float] = {}
        for run in nlargest(_MOST_PHRASES, possible, key=lambda run: sum(rare[term] for term in run)):
            needed, written = set(run), " ".join(run)
            holders = [
                key
                for key, (text, match) in documents.items()
                if match.held.keys() >= needed and written in text
            ]
            for key in holders:
                found[key] = found.get(key, 0) + rarity(len(holders), max(60, len(documents)))
        return found

    def _passage(self, held: list[str], length: int, title: Sequence[str], place: Sequence[str]) -> float:
        """BM25F, with the passage's title and its file's path as two more fields."""
        weight, times = 1 / (1.2 * (0.4 + 0.6 * length / _PASSAGE)), {}
        for term in place:
            times[term] = 2.0
        for term in title:
            times[term] = times.get(term, 0.0) + 3.0
        for term in held:
            times[term] = times.get(term, 0.0) + weight
        return sum([self._in_prose[term] * each / (each + 1.5) for term, each in times.items()])

    def _name(self, title: str, shared: Sequence[str]) -> float:
        return sum([self.worth[term] for term in shared]) * sqrt(len(shared) / len(set(title.split())))

    def match(self, corpus: Corpus, document: str, titles: Sequence[str]) -> Match:
        """`document` has a line of terms for each passage and a last one for its place. `titles` are terms too."""
        is_asked, worth, in_prose = self.worth.__contains__, self.worth, self._in_prose.__getitem__
        lines = document.split("\n")
        found = [list(filter(is_asked, line.split())) for line in lines]
        place = list(dict.fromkeys(found[-1]))
        named = {title: list(filter(is_asked, dict.fromkeys(title.split()))) for title in set(titles)}
        passages = [0.0] * len(titles)
        # Only a file's best few passages count, and the words that each has tell well enough which those may be.
        rough = [
            sum(map(in_prose, {*held, *named[title]})) for held, title in zip(found, titles, strict=False)
        ]
        for at in nlargest(_CLOSELY_READ, range(len(titles)), key=lambda at: round(rough[at], 6)):
            passages[at] = rough[at] and self._passage(found[at], len(lines[at]), named[titles[at]], place)
        # A definition that fills several passages counts once.
        names = [self._name(title, shared) if (shared := named.pop(title, None)) else 0.0 for title in titles]
        times = Counter(chain.from_iterable(found))
        documents, length = self.sizes[corpus.name]
        usual = 1 + len(document) * documents / max(length, 1)
        text = sum([worth[term] * each / (each + usual) for term, each in times.items()])
        covered = sum(rare for term, rare in self.title.items() if term in times)
        return Match(text, passages, names, covered / (sum(self.title.values()) or 1), times)

    def best_line(self, lines: Sequence[str]) -> int:
        """Which of a passage's lines has most of the query. The first wins a tie."""
        held = ({*terms.of(line[:400])} & self.worth.keys() for line in lines)
        scores = [sum(self.worth[term] for term in sorted(each)) for each in held]
        return scores.index(max(scores))


Key = TypeVar("Key")

# The usual 60 is for lists of hundreds. Here the first few places are what matters.
_K = 6


class Fusion(Generic[Key]):
    """Rankings add by reciprocal rank, so their scores need no common scale. Evidence adds by its strength.

    Those among `leaders` are ranked among themselves, and the others among all: a test that repeats a bug report
    word for word then takes nothing from the order of the source files.
    """

    def __init__(self, weights: Mapping[str, float], leaders: Container[Key]) -> None:
        self._weights = weights
        self._leaders = leaders
        self._parts: dict[Key, list[tuple[str, int, float, Callable[[Key], str]]]] = {}

    def _ranks(self, scores: Mapping[Key, float]) -> dict[Key, int]:
        among_all = sorted(scores.values())
        among_leaders = sorted(score for key, score in scores.items() if key in self._leaders)
        pools = (
            (key, among_leaders if key in self._leaders else among_all) for key in scores if scores[key] > 0
        )
        return {key: len(pool) - bisect_right(pool, scores[key]) + 1 for key, pool in pools}

    def ranking(self, signal: str, scores: Mapping[Key, float], why: Callable[[Key], str]) -> None:
        """A leader that scores far below the best of all is first only for want of rivals, and gains less."""
        half = max(scores.values(), default=0) / 2
        for key, rank in self._ranks(scores).items():
            self._add(key, signal, rank, _K / (_K + rank - 1) * min(1, scores[key] / half), why)

    def evidence(self, signal: str, strengths: Mapping[Key, float], why: Callable[[Key], str]) -> None:
        for key, rank in self._ranks(strengths).items():
            self._add(key, signal, rank, strengths[key], why)

    def _add(self, key: Key, signal: str, rank: int, share: float, why: Callable[[Key], str]) -> None:
        if weight := self._weights.get(signal):
            self._parts.setdefault(key, []).append((signal, rank, weight * share, why))

    def scores(self) -> dict[Key, float]:
        return {key: sum(part[2] for part in parts) for key, parts in self._parts.items()}

    def explain(self, key: Key) -> list[Signal]:
        return [
            {"signal": signal, "rank": rank, "score": round(score, 3), "why": why(key)}
            for signal, rank, score, why in sorted(self._parts[key], key=lambda part: -part[2])
        ]
