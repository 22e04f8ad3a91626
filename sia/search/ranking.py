"""Ranking files and commits for a query. FTS5 picks some dozens, and each signal then looks at those closely.

FTS5 only picks candidates. Its BM25 cannot weight a query's terms, and its time grows with the square of their number.
"""

from __future__ import annotations

import math
from collections import Counter
from functools import cached_property
from heapq import nlargest
from typing import TYPE_CHECKING, NamedTuple

from sia.base.findings import count, some
from sia.code import roles
from sia.search import pointers, ranker, terms, unspaced
from sia.search.index import CORPUS_OF_ROLE
from sia.search.lexicon import rarity
from sia.search.passages import Passage
from sia.search.scoring import Match, WordScorer, best_few

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping, Sequence

    from sia.search.index import Index
    from sia.search.lexicon import Corpus
    from sia.search.query import Query

COMMIT = "commit"
_BEYOND_THE_LIMIT = 26
_LIKE_COMMITS = 20
# Below this chance that the first file is right, even the first five miss half of the time.
WEAK = 0.15
# Among so few files one always leads the rest, so the fitted chance says little, and a wrong guess costs little.
_FEW_FILES = 20
# There a match is weak when it has only so many of the query's words, and less than this share of the first line.
_STRAY_WORDS, _LITTLE = 2, 0.3


class Candidate(NamedTuple):
    passages: list[Passage]
    # The terms of its path.
    place: set[str]
    match: Match
    terms: str


class Ranking:
    """`entries` are all that may be results: for each role, paths by id. A commit has its sha, under an id below zero.

    `priors` says how much each role is wanted, and `nearest` has the files nearest in meaning, if vectors are in use.
    """

    def __init__(
        self,
        index: Index,
        query: Query,
        entries: Mapping[str, Mapping[int, str]],
        priors: Mapping[str, float],
        limit: int,
        nearest: Mapping[int, tuple[float, int]],
    ) -> None:
        self.index, self.query, self.priors, self._entries = index, query, priors, entries
        self.paths: dict[int, str] = {}
        self.roles: dict[int, str] = {}
        wanted: dict[str, float] = {}
        for role, paths in entries.items():
            self.paths |= paths
            self.roles |= dict.fromkeys(paths, role)
            wanted.setdefault(CORPUS_OF_ROLE.get(role, role), priors[role])
        self.corpora = [index.corpus(name) for name in wanted]
        self.wording = WordScorer(query, self.corpora)
        self.candidates: dict[int, Candidate] = {}
        # Where to start in a file, when the query names one of its definitions.
        self.starts: dict[int, pointers.Pointer] = {}
        self._leaders: set[int] = set()
        self._nearest = nearest
        # The files whose path or symbol the query gives outright.
        self._named: set[int] = set()
        self.ranker = ranker.Ranker(self._leaders)
        self._gather(wanted, limit)
        self.ranked = self._rank()

    def _rough(self, corpus: Corpus, worth: Mapping[str, float], terms: int) -> dict[int, float]:
        sign = -1 if corpus.name == COMMIT else 1
        return {
            sign * each: score
            for each, score in corpus.scores(worth, terms).items()
            if sign * each in self.paths
        }

    def _best(self, scores: Mapping[int, float], most: int) -> list[int]:
        """A tie goes by path, since ids depend on the order in which files came to be indexed."""
        least = nlargest(most, scores.values())[-1:]
        tied = (each for each, score in scores.items() if score >= least[0] and each in self.paths)
        return sorted(tied, key=lambda each: (-scores[each], self.paths[each]))[:most]

    def _gather(self, wanted: Mapping[str, float], limit: int) -> None:
        (first, *others), wording = self.corpora, self.wording
        self._admit(self._best(self._rough(first, wording.worth, 32), _BEYOND_THE_LIMIT + limit))
        if len(wording.title) < len(wording.worth):
            self._admit(self._best(self._rough(first, wording.title, 32), 10))
        # The other corpora must fill the places that the first cannot.
        room = max(limit - len(self.candidates), 0)
        for corpus in others:
            share = max(3, room, round(limit * wanted[corpus.name] ** 2 / 2))
            self._admit(self._best(self._rough(corpus, wording.worth, 16), share))

    def _admit(self, keys: Collection[int]) -> None:
        for key in (each for each in keys if each not in self.candidates):
            role = self.roles[key]
            corpus = self.index.corpus(CORPUS_OF_ROLE.get(role, role))
            document = corpus.get(abs(key)) or ""
            if role == COMMIT:
                subject = self.index.commits.get(-key).subject
                passages = [Passage(0, 0, subject, terms.joined(subject))]
            else:
                passages = self.index.passages(key)
            match = self.wording.match(corpus, document, [each.terms for each in passages])
            self.candidates[key] = Candidate(
                passages, set(document.rpartition("\n")[2].split()), match, document
            )
            if corpus.name == self.corpora[0].name:
                self._leaders.add(key)

    def _point(self, signal: str, found: pointers.Pointers, most: int) -> None:
        """The `most` strongest become candidates, if they are not yet."""
        self._admit(self._best({file: each.strength for file, each in found.items()}, most) if most else ())
        strengths = {file: each.strength for file, each in found.items() if file in self.candidates}
        self.ranker.evidence(signal, strengths, lambda file: found[file].why)

    def _by_pointers(self) -> None:
        graph, query = self.index.graph, self.query
        if query.paths or query.frames:
            places = pointers.Places(self.paths)
            self._point("mention", pointers.paths(query, places), 10)
            self._point("traceback", pointers.frames(query, places), 10)
            self._named.update(self.ranker.shares["mention"], self.ranker.shares["traceback"])
        sources = self._entries.get(roles.SOURCE, {})
        rare = {term: min(each / self.wording.rarest, 1) for term, each in self.wording.title.items()}
        self._point("namesake", pointers.namesakes(query, sources, rare), 4)
        defined = pointers.definitions(query, graph)
        self._point("definition", defined, 6)
        self.starts = {file: each for file, each in defined.items() if each.strength >= 0.5}
        self._point("module", pointers.modules(query, self._files()), 0)
        self._named.update(
            self.ranker.shares["module"], (file for file in defined if defined[file].is_spelled)
        )

    def _by_lookup(self) -> None:
        """A report names much that is not at fault, but one line with a path, or a bare name, means that file."""
        query, shares = self.query, self.ranker.shares
        if len(query.lines) == 1:
            defined = shares["definition"] if len(query.names) == 1 else {}
            surest = max(defined.values(), default=0)
            found = {file: each / surest for file, each in defined.items()} | shares.get("mention", {})
            self.ranker.evidence("lookup", found, lambda _: "the query asks for it by name")

    def _files(self) -> dict[int, str]:
        return {key: self.paths[key] for key in self.candidates if key > 0}

    def _by_text(self, signal: str, worth: Mapping[str, float], by_length: float = 1.0) -> None:
        def why(key: int) -> str:
            held = self.candidates[key].match.held.keys() & worth.keys()
            return f"it has {', '.join(sorted(held, key=lambda term: (-worth[term], term))[:4])}"

        scores = {key: each.match.bm25(worth, by_length) for key, each in self.candidates.items()}
        self.ranker.relative(signal, scores, why)

    def _titled(self, key: int, scores: list[float]) -> str:
        passage = self.candidates[key].passages[scores.index(max(scores))]
        return passage.title or f"lines {passage.line} to {passage.end_line}"

    def _by_words(self) -> None:
        wording, matches = self.wording, {key: each.match for key, each in self.candidates.items()}
        self._by_text("text", wording.worth)
        self._by_text("prose", wording.in_prose)
        self._by_text("identifiers", wording.identifiers(), 0.3)
        for signal, of_all in (("passage", max), ("passages", best_few)):
            scores = {key: of_all(each.passages or [0.0]) for key, each in matches.items()}
            self.ranker.relative(signal, scores, lambda key: self._titled(key, matches[key].passages))
        names = {key: best_few(each.names) for key, each in matches.items()}
        self.ranker.relative("names", names, lambda key: self._titled(key, matches[key].names))
        documents = {key: (each.terms, each.match) for key, each in self.candidates.items()}
        runs = {key: math.log(1 + rare) / 3 for key, rare in wording.phrases(documents).items()}
        self.ranker.evidence("phrase", runs, lambda _: "it has words of the query in a row")
        pairs = wording.pairs(documents)
        self.ranker.relative("pairs", pairs, lambda _: "it has words of the first line side by side")

    def _by_place(self, signal: str, stress: Mapping[str, float], why: str) -> None:
        paths = next(iter(self._entries.values())).values()
        listing = "\n".join(paths).lower().replace("_", "")
        shared = {key: sorted(each.place & stress.keys()) for key, each in self.candidates.items() if key > 0}
        rare = {
            term: rarity(min(listing.count(term), len(paths)), len(paths))
            for term in {term for each in shared.values() for term in each}
        }
        scores = {key: sum(stress[term] * rare[term] for term in each) for key, each in shared.items()}
        self.ranker.relative(signal, scores, lambda key: f"{why} {some(shared[key], 3)}")

    def _by_tests(self) -> None:
        """Tests use the words of a bug report more than the code does, and their paths echo the code's."""
        tests = [key for key in self.candidates if self.roles[key] == roles.TEST]
        found = [(score, key) for key in tests for score in nlargest(3, self.candidates[key].match.passages)]
        stress: Counter[str] = Counter()
        for place, (_, key) in enumerate(sorted(found, key=lambda each: -each[0])[:6]):
            stress.update(dict.fromkeys(self.candidates[key].place - {"test", "spec"}, 1 / (place + 2)))
        self._by_place("tests", stress, "the tests that match best have in their paths")

    def _by_history(self) -> None:
        alike = self.index.corpus(COMMIT).scores(self.wording.worth, 12)
        least = min(nlargest(_LIKE_COMMITS, alike.values()), default=0)
        # Ids depend on the order of indexing, so a tie goes by the commit itself.
        commits = sorted(
            (-score, self.index.commits.get(each)) for each, score in alike.items() if score >= least
        )
        found = pointers.history([commit for _, commit in commits[:_LIKE_COMMITS]], self._files())
        strengths = {file: each.strength for file, each in found.items()}
        self.ranker.relative("history", strengths, lambda file: found[file].why)

    def _by_count(self, signal: str, of_file: Callable[[int], int], words: str) -> None:
        counts = {key: of_file(key) for key in self._files()}
        strengths = {key: math.log(1 + each) / 4 for key, each in counts.items()}
        self.ranker.evidence(signal, strengths, lambda key: f"{words} {count(counts[key], 'file')}")

    def _by_graph(self) -> None:
        graph = self.index.graph
        self._by_count("imported", graph.fan_in, "imported by")
        self._by_count("imports", graph.fan_out, "it imports")
        sources = {key: score for key, score in self.scores().items() if self.roles[key] == roles.SOURCE}
        best = {key: self.paths[key] for key in self._best(sources, 3)}
        self._point("neighbour", pointers.neighbours(graph, best), 0)

    def _rank(self) -> list[tuple[int, float]]:
        near = {file: similarity for file, (similarity, _) in self._nearest.items() if file in self.paths}
        self._admit(self._best(near, 10))
        self._by_pointers()
        self._by_lookup()
        self._by_words()
        self._by_place("path", self.wording.stress, "its path has")
        self._by_tests()
        self._by_history()
        # Similarities lie close together, so it is their order that counts.
        order = self._best({file: each for file, each in near.items() if file in self.candidates}, len(near))
        shares = {file: 6 / (6 + place) for place, file in enumerate(order)}
        self.ranker.evidence(
            "vectors", shares, lambda file: f"a passage has a similarity of {near[file]:.2f}"
        )
        self._by_graph()
        scores = self.scores()
        return [(key, scores[key]) for key in self._best(scores, len(scores))]

    def signs(self, ranked: Sequence[tuple[int, float]]) -> dict[str, float]:
        """What tells whether the first of these is right."""
        match = self.candidates[ranked[0][0]].match
        return {
            "bias": 1.0,
            "lead": ranker.lead([score for _, score in ranked]),
            "covered": self.wording.covered(match),
            "passage": math.log(1 + max(match.passages, default=0) / self.wording.rarest),
            "length": math.log(1 + len(self.wording.worth)),
        }

    def _is_open(self) -> bool:
        """Not a query that names a file or a symbol, or is a mere word or two."""
        is_named = any(key in self._named for key, _ in self.ranked[:10])
        return not is_named and sum(map(len, self.query.lines)) > 2

    def is_judged_by_chance(self) -> bool:
        return self._is_open() and len(self._sources) >= _FEW_FILES

    def _is_stray(self, key: int) -> bool:
        """It has very little of the query, and none of that in its path or in the name of a definition."""
        _, place, match, _ = self.candidates[key]
        is_little = unspaced.count_words(match.held) <= _STRAY_WORDS and self.wording.covered(match) < _LITTLE
        return is_little and not any(match.names) and place.isdisjoint(match.held)

    def is_weak(self) -> bool:
        if not self.ranked:
            return False
        if self.is_judged_by_chance():
            return ranker.chance(self.signs(self.ranked)) < WEAK
        return self._is_open() and all(self._is_stray(key) for key, _ in self.ranked[:3])

    @cached_property
    def _sources(self) -> set[str]:
        return {*self._entries.get(roles.SOURCE, {}).values()}

    def role(self, key: int) -> str:
        """A source file with a twin under `src/` counts as built, which its own path and text could not show."""
        origins = roles.origins(self.paths[key]) if self.roles[key] == roles.SOURCE else ()
        return roles.GENERATED if origins and not self._sources.isdisjoint(origins) else self.roles[key]

    def scores(self) -> dict[int, float]:
        return {key: score * self.priors[self.role(key)] for key, score in self.ranker.scores().items()}

    def passages(self, key: int) -> list[tuple[float, Passage]]:
        """The best first, each with its score as a share of the best's."""
        candidate, start = self.candidates[key], self.starts.get(key)
        scores = [
            text + name / 4
            for text, name in zip(candidate.match.passages, candidate.match.names, strict=True)
        ]
        top = max(scores) or 1
        for place, passage in enumerate(candidate.passages):
            scores[place] += (
                top * 0.6 * start.strength if start and passage.line <= start.line <= passage.end_line else 0
            )
        if key in self._nearest:
            scores[self._nearest[key][1]] += top * 0.3
        top = max(scores) or 1
        return sorted(
            ((score / top, each) for score, each in zip(scores, candidate.passages, strict=True)),
            key=lambda each: -each[0],
        )
