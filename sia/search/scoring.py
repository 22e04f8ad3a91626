"""Scoring documents for a query: how well their words answer it."""

from __future__ import annotations

from collections import Counter
from heapq import nlargest
from itertools import chain, pairwise
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

from sia.search import terms
from sia.search.lexicon import rarity

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from sia.search.lexicon import Corpus
    from sia.search.query import Query


_MOST_TERMS = 400
_MOST_PHRASES = 60
_MOST_PAIRS = 20
_PHRASE = 4
_CLOSELY_READ = 8
# A passage of the usual length, in characters of terms.
_PASSAGE = 1_000


class Match(NamedTuple):
    """One document's scores. Each means something only beside the same score of another document."""

    passages: list[float]
    # The passages' titles, such as the names of definitions.
    names: list[float]
    held: Counter[str]
    # Its length, as a multiple of the usual one in its corpus.
    length: float

    def bm25(self, worth: Mapping[str, float], by_length: float = 1.0) -> float:
        usual, held = 1 + by_length * self.length, self.held
        return sum(
            [each * times / (times + usual) for term, each in worth.items() if (times := held.get(term))]
        )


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
        self.in_prose: dict[str, float] = {}
        for term, rare in self.rarity.items():
            prose, code, is_title = query.prose[term] + (term in joins), query.code[term], term in in_title
            self.stress[term] = _saturated(prose + code / 2) + 2 * is_title
            self.in_prose[term] = rare * (_saturated(prose + code / 8) + 1.5 * is_title)
        self.worth = {term: rare * self.stress[term] for term, rare in self.rarity.items()}
        self.rarest = rarity(1, self.sizes[corpora[0].name][0])

    def identifiers(self) -> dict[str, float]:
        """The worth of what the query writes as code, where the rarest counts far more than the rest."""
        found: dict[str, float] = {}
        for parts, sureness in self.query.names.items():
            for part in parts if sureness > 0.2 else ():
                term = terms.whole(part)
                if term in self.rarity and (sureness >= 0.6 or " " in terms.joined(part)):
                    found[term] = max(found.get(term, 0.0), sureness * self.rarity[term] ** 2)
        return found

    def covered(self, match: Match) -> float:
        """The share of the first line that a document has. A word that the project lacks counts as a rare one."""
        rare = {term: self.rarity.get(term, self.rarest) for term in self.query.title}
        return sum(each for term, each in rare.items() if term in match.held) / (sum(rare.values()) or 1)

    def pairs(self, documents: Mapping[int, tuple[str, Match]]) -> dict[int, float]:
        """Those that have neighbouring words of the first line side by side."""
        found: dict[int, float] = {}
        for first, second in dict.fromkeys(pairwise(self.query.lines[0][:_MOST_PAIRS])):
            holders = {
                key: times
                for key, (text, match) in documents.items()
                if first in match.held and second in match.held and (times := text.count(f"{first} {second}"))
            }
            rare = rarity(len(holders), max(60, len(documents)))
            for key, times in holders.items():
                found[key] = found.get(key, 0) + rare * times / (times + 1)
        return found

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
        return sum([self.in_prose[term] * each / (each + 1.5) for term, each in times.items()])

    def _name(self, title: str, shared: Sequence[str]) -> float:
        return sum([self.worth[term] for term in shared]) * sqrt(len(shared) / len(set(title.split())))

    def match(self, corpus: Corpus, document: str, titles: Sequence[str]) -> Match:
        """`document` has a line of terms for each passage and a last one for its place. `titles` are terms too."""
        is_asked, in_prose = self.worth.__contains__, self.in_prose.__getitem__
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
        documents, length = self.sizes[corpus.name]
        times = Counter(chain.from_iterable(found))
        return Match(passages, names, times, len(document) * documents / max(length, 1))

    def best_line(self, lines: Sequence[str]) -> int:
        """Which of a passage's lines has most of the query. The first wins a tie."""
        held = ({*terms.of(line[:400])} & self.worth.keys() for line in lines)
        scores = [sum(self.worth[term] for term in sorted(each)) for each in held]
        return scores.index(max(scores))
