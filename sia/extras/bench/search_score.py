"""Scoring search on the project's own commits: the message is the query, and the changed source is the answer."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from typing_extensions import TypedDict

from sia.base import git
from sia.base.errors import Refusal
from sia.base.findings import count, warning
from sia.base.json_types import Finding
from sia.code import roles
from sia.extras.bench import checkouts, significance
from sia.extras.bench.arm_comparison import ENOUGH_PAIRS
from sia.extras.bench.checkouts import Step
from sia.extras.bench.significance import Estimate
from sia.search import search
from sia.search.index import Index
from sia.store.store import Store

_DEPTH = 10
_RECENT_COMMITS = 200


class RankScore(TypedDict):
    """How often a changed file is first or in the first five, the share in the first ten, and the reciprocal rank."""

    hit_at_1: Estimate
    hit_at_5: Estimate
    recall_at_10: Estimate
    mrr: Estimate


class Query(TypedDict):
    """`rank` is that of the first changed file, and null when none is in the first ten."""

    commit: str
    subject: str
    rank: int | None


class SearchScore(TypedDict):
    """`recent` guesses the source files that changed last. `p` is Wilcoxon's, on the two reciprocal ranks."""

    commits: int
    search: RankScore
    recent: RankScore
    p: float
    queries: list[Query]
    findings: list[Finding]


class _Ranked(NamedTuple):
    # The places of the wanted files that were found, from 1.
    places: list[int]
    wanted: int

    @property
    def reciprocal(self) -> float:
        return 1 / self.places[0] if self.places else 0.0


def _ranked(found: Sequence[str | None], wanted: set[str]) -> _Ranked:
    return _Ranked([place for place, path in enumerate(found[:_DEPTH], 1) if path in wanted], len(wanted))


def _ask(step: Step, index: Index) -> tuple[_Ranked, _Ranked] | None:
    """None when the commit changed no source that was there to be found."""
    source = set(index.graph.of_role(roles.SOURCE, ()).values())
    wanted = source.intersection(step.paths)
    if not 0 < len(wanted) <= _DEPTH:
        return None
    found = search.find(index, search.Request(step.text, _DEPTH, by_file=True, vectors=False))
    options = ("--name-only", "--no-renames", "--relative", "--format=", f"--max-count={_RECENT_COMMITS}")
    recent = [path for path in dict.fromkeys(git.paths(index.root, "log", *options) or ()) if path in source]
    return _ranked([each["path"] for each in found], wanted), _ranked(recent, wanted)


def _score(ranked: Sequence[_Ranked]) -> RankScore:
    return {
        "hit_at_1": significance.estimate([each.reciprocal == 1 for each in ranked]),
        "hit_at_5": significance.estimate([each.reciprocal >= 1 / 5 for each in ranked]),
        "recall_at_10": significance.estimate([len(each.places) / each.wanted for each in ranked]),
        "mrr": significance.estimate([each.reciprocal for each in ranked]),
    }


def score(store: Store, steps: Sequence[Step], progress: Callable[[str, int, int], None]) -> SearchScore:
    """Each query meets the index of its commit's parent."""
    asked: list[tuple[Step, _Ranked, _Ranked]] = []
    with checkouts.opened(store) as past:
        for number, step in enumerate(reversed(steps)):
            progress("Searching", number, len(steps))
            if step.text and step.paths and (ranks := past.index(step.parent).use(partial(_ask, step))):
                asked.insert(0, (step, *ranks))
    if not asked:
        message = (
            f"No source file that was already there is changed in the last {count(len(steps), 'commit')}."
        )
        raise Refusal.of("bench-no-tasks", message, "Raise --limit, or come back with more history.")
    thin = f"There is too little data for a firm score: {count(len(asked), 'commit')}."
    return {
        "commits": len(asked),
        "search": _score([found for _, found, _ in asked]),
        "recent": _score([recent for _, _, recent in asked]),
        "p": significance.wilcoxon([found.reciprocal - recent.reciprocal for _, found, recent in asked]),
        "queries": [
            {
                "commit": step.commit,
                "subject": step.text.splitlines()[0],
                "rank": min(found.places, default=None),
            }
            for step, found, _ in asked
        ],
        "findings": [warning("bench-thin", thin, "Raise --limit.")] * (len(asked) < ENOUGH_PAIRS),
    }
