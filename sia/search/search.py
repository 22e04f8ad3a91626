"""One ranked query over code, docs and commits."""

from __future__ import annotations

import math
import time
from collections import Counter
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

from sia.base import globs
from sia.base.text import shorten
from sia.code import roles
from sia.search import meaning, query
from sia.search.ranking import COMMIT, Ranking

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from sia.search.index import Index
    from sia.search.passages import Passage
    from sia.search.search_results import Kind, Result


LIMIT = 10
MOST_RESULTS = 200
# For each role: its kind, and how much it is wanted as a file to change and as a passage to read.
_ROLES: dict[str, tuple[Kind, float, float]] = {
    roles.SOURCE: ("code", 1.0, 1.0),
    roles.EXAMPLE: ("code", 0.8, 0.8),
    roles.GENERATED: ("code", 0.45, 0.5),
    roles.TEST: ("test", 0.45, 0.65),
    roles.DOC: ("doc", 0.4, 0.85),
    roles.CONFIG: ("config", 0.55, 0.7),
    COMMIT: ("commit", 0.0, 0.75),
}
KINDS = tuple(dict.fromkeys(kind for kind, _, _ in _ROLES.values()))
_ROLE_OF_TASK = {"docs": roles.DOC, "test": roles.TEST, "chore": roles.CONFIG}


class Request(NamedTuple):
    text: str
    limit: int = LIMIT
    paths: Sequence[str] = ()
    languages: Sequence[str] = ()
    kinds: Sequence[str] = ()
    # One result for each file, and no commits.
    by_file: bool = False
    diverse: bool = False
    explain: bool = False
    # None uses them where there are any.
    vectors: bool | None = None
    # Files that may not be results.
    excluded: Collection[str] = ()


class _Hit(NamedTuple):
    score: float
    key: int
    passage: Passage


def _priors(request: Request) -> dict[str, float]:
    wanted = _ROLE_OF_TASK.get(query.task_kind(request.text))
    return {
        role: 1.1 if role == wanted else prior
        for role, (kind, to_change, to_read) in _ROLES.items()
        if (prior := to_change if request.by_file else to_read) and kind in (request.kinds or KINDS)
    }


def _entries(index: Index, request: Request, wanted: Sequence[str]) -> dict[str, dict[int, str]]:
    def is_within(path: str) -> bool:
        return any(not scope or globs.covers(scope, path) for scope in request.paths)

    found: dict[str, dict[int, str]] = {}
    for role in wanted:
        if role != COMMIT:
            files = index.graph.of_role(role, request.languages)
            if request.excluded:
                files = {key: path for key, path in files.items() if path not in request.excluded}
            found[role] = (
                {key: path for key, path in files.items() if is_within(path)} if request.paths else files
            )
        elif not request.languages:
            found[role] = {
                -number: sha
                for sha, number in index.commits.ids().items()
                if not request.paths or any(map(is_within, index.commits.get(number).paths))
            }
    return {role: each for role, each in found.items() if each}


def _hits(ranking: Ranking, request: Request) -> list[_Hit]:
    """A file's further passages follow when they are nearly as good as its best."""
    hits = []
    for key, score in ranking.ranked[: request.limit * (4 if request.diverse else 1)]:
        (_, best), *others = ranking.passages(key)
        hits.append(_Hit(score, key, best))
        near = [] if request.by_file else [(share, each) for share, each in others[:2] if share >= 0.7]
        hits += [_Hit(score * share * 0.85, key, each) for share, each in near]
    return sorted(hits, key=lambda hit: -hit.score)


def _diverse(ranking: Ranking, hits: Sequence[_Hit], request: Request) -> list[_Hit]:
    """Two results are alike by the cosine of their words."""

    def words(hit: _Hit) -> Counter[str]:
        candidate = ranking.candidates[hit.key]
        line = candidate.terms.split("\n")[candidate.passages.index(hit.passage)]
        return Counter((candidate.terms if request.by_file else line).split())

    def unit(bag: Counter[str]) -> dict[str, float]:
        weighted = {term: math.sqrt(times) for term, times in bag.most_common(200)}
        length = math.hypot(*weighted.values())
        return {term: weight / length for term, weight in weighted.items()}

    vectors = [unit(words(hit)) for hit in hits]

    def similarity(first: int, second: int) -> float:
        return sum(weight * vectors[second].get(term, 0.0) for term, weight in vectors[first].items())

    return [hits[place] for place in select_diverse([hit.score for hit in hits], similarity, request.limit)]


def _result(ranking: Ranking, hit: _Hit, request: Request) -> Result:
    from sia.base.redaction import redact

    index, path, role, passage = ranking.index, ranking.paths[hit.key], ranking.role(hit.key), hit.passage
    result: Result = {
        "kind": _ROLES[role][0],
        "path": None,
        "title": passage.title,
        "score": round(hit.score, 3),
    }
    if role == COMMIT:
        commit = index.commits.get(-hit.key)
        day = time.strftime("%Y-%m-%d", time.gmtime(commit.at))
        result.update({"commit": commit.sha, "date": day, "files": commit.paths[:8]})
    else:
        file = index.graph.file(path)
        result.update({"path": path, "line": passage.line, "end_line": passage.end_line})
        result["language"] = file.language if file and file.language else "text"
        whole = "" if request.by_file else index.graph.read(path) or ""
        if lines := whole.split("\n")[passage.line - 1 : passage.end_line] if whole else []:
            # A key spans lines, and only the whole of it can be told from other text.
            lines = redact("\n".join(lines)).split("\n")
            result["snippet"] = shorten(lines[ranking.wording.best_line(lines)], 200)
    if request.explain:
        result["explain"] = ranking.ranker.explain(hit.key)
        fused = sum(each["score"] for each in result["explain"])
        of_file = fused * ranking.priors[role]
        changes = (
            ("role", of_file - fused, role),
            ("further", hit.score - of_file, "the file has a better passage"),
        )
        for signal, change, why in (each for each in changes if abs(each[1]) > 0.01):
            result["explain"].append({"signal": signal, "rank": 1, "score": round(change, 3), "why": why})
    return result


def rank(index: Index, request: Request) -> Ranking | None:
    priors = _priors(request)
    entries = _entries(index, request, list(priors))
    if not entries:
        return None
    by_meaning = meaning.is_ready(index.cache) if request.vectors is None else request.vectors
    nearest = meaning.nearest(index, request.text) if by_meaning else {}
    return Ranking(index, query.parse_query(request.text), entries, priors, request.limit, nearest)


def _results(ranking: Ranking, request: Request) -> list[Result]:
    hits = _hits(ranking, request)
    chosen = _diverse(ranking, hits, request) if request.diverse else hits[: request.limit]
    return [_result(ranking, hit, request) for hit in chosen]


def find(index: Index, request: Request) -> list[Result]:
    ranking = rank(index, request)
    return _results(ranking, request) if ranking else []


def likely(index: Index, request: Request) -> list[Result] | None:
    """As `find`, but None when the best result is too weak to put before someone who did not ask for a search."""
    ranking = rank(index, request)
    return [] if ranking is None else None if ranking.is_weak() else _results(ranking, request)


# Less novelty than this is the rounding error of single-precision vectors.
NOTHING_NEW = 1e-5


def select_diverse(
    relevance: Sequence[float], similarity: Callable[[int, int], float], limit: int
) -> list[int]:
    """Up to `limit` indexes in the order chosen. Copies have a similarity of 1, and ties go to the earlier item.

    This is greedy log-determinant, with the kernel `relevance[i] * similarity(i, j) * relevance[j]`. Adding an item
    multiplies the determinant by its relevance squared times its novelty: the part of it that the items already
    chosen do not span. One more column of a Cholesky factor at each step keeps every novelty up to date.
    """
    waiting = sorted(range(len(relevance)), key=lambda item: -relevance[item])
    novelty = dict.fromkeys(waiting, 1.0)
    factor: dict[int, list[float]] = {item: [] for item in waiting}
    copies: set[int] = set()
    chosen: list[int] = []
    while waiting and len(chosen) < limit:
        fresh = [item for item in waiting if novelty[item] > NOTHING_NEW]
        if fresh:
            best = max(fresh, key=lambda item: relevance[item] * math.sqrt(novelty[item]))
        else:
            best = min(waiting, key=copies.__contains__)
        waiting.remove(best)
        chosen.append(best)
        for item in waiting:
            alike = similarity(best, item)
            if alike >= 1 - NOTHING_NEW / 2:
                copies.add(item)
                novelty[item] = 0.0
            elif novelty[item] > NOTHING_NEW:
                entry = (alike - sum(map(mul, factor[best], factor[item]))) / math.sqrt(novelty[best])
                factor[item].append(entry)
                novelty[item] -= entry * entry
    return chosen
