"""Fit sia/search/weights.json on the tasks of mine_commits.py and mine_issues.py.

The weights make the right file likeliest under a softmax of the scores, and none is below zero. Each figure that it
prints is from repositories that were left out of that fit. Never give it the tasks that search_quality.py scores.
"""

import argparse
import json
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from search_quality import Task, read_tasks, scored, shown

from sia.search import ranker
from sia.search.ranking import WEAK, Ranking

Numbers = NDArray[np.float64]
# The tasks have no vectors and are not look-ups, so those two weights stay as they are.
SIGNALS = [each for each in ranker.WEIGHTS if each not in ("lookup", "vectors")]
FOLDS, CANDIDATES, DECAY = 4, 60, 1e-3
# An issue is more like a real task than a commit message is, and there are fewer of them.
ISSUE_WORTH = 2.0
# One task in so many is also asked of another repository, where no file is right.
STRAYS = 8


class Sample(NamedTuple):
    package: str
    is_issue: bool
    is_stray: bool
    # A row for each candidate, with its role's prior multiplied in.
    shares: Numbers
    # The right file's row, or -1.
    gold: int
    # For each candidate, the signs that there would be if it came first.
    signs: list[dict[str, float]]
    may_abstain: bool


def sample(task: Task, ranking: Ranking) -> Sample:
    ranked, shares = ranking.ranked[:CANDIDATES], ranking.ranker.shares
    rows = np.zeros((CANDIDATES, len(SIGNALS)))
    for row, (key, _) in enumerate(ranked):
        prior = ranking.priors[ranking.role(key)]
        rows[row] = [prior * shares.get(signal, {}).get(key, 0) for signal in SIGNALS]
    paths = [ranking.paths[key] for key, _ in ranked]
    gold = paths.index(task["gold"][0]) if task["gold"] and task["gold"][0] in paths else -1
    signs = [ranking.signs([each]) for each in ranked]
    return Sample(
        task["package"], task["is_issue"], not task["gold"], rows, gold, signs, ranking.is_judged_by_chance()
    )


def descend(loss: Callable[[Numbers], tuple[float, Numbers, Numbers]], size: int, least: float) -> Numbers:
    """Newton's method, on a loss that also gives its gradient and its Hessian."""
    weights = np.zeros(size)
    for _ in range(15):
        value, slope, curve = loss(weights)
        free, step = (weights > least) | (slope < 0), np.zeros(size)
        step[free] = np.linalg.solve(curve[np.ix_(free, free)], slope[free])
        tried = (np.maximum(weights - step / 2**halved, least) for halved in range(6))
        if (better := next((each for each in tried if loss(each)[0] < value - 1e-6), None)) is None:
            break
        weights = better
    return weights


def fit_signals(samples: Sequence[Sample]) -> Numbers:
    usable = [each for each in samples if each.gold >= 0]
    rows = np.stack([each.shares for each in usable])
    # A project may have no history to speak of.
    rows[::2, :, SIGNALS.index("history")] = 0
    worth = np.array([ISSUE_WORTH if each.is_issue else 1.0 for each in usable])
    worth /= worth.sum()
    right, flat = (
        worth @ rows[np.arange(len(rows)), [each.gold for each in usable]],
        rows.reshape(-1, len(SIGNALS)),
    )
    is_there = rows.any(axis=2)

    def loss(weights: Numbers) -> tuple[float, Numbers, Numbers]:
        odds = np.exp(rows @ weights) * is_there
        chances = odds / odds.sum(axis=1, keepdims=True)
        mean = np.einsum("tc,tcs->ts", chances, rows)
        curve = (flat.T * (chances * worth[:, None]).ravel()) @ flat - (mean.T * worth) @ mean
        value = worth @ np.log(odds.sum(axis=1)) - right @ weights + DECAY * weights @ weights / 2
        return value, worth @ mean - right + DECAY * weights, curve + DECAY * np.eye(len(weights))

    return descend(loss, len(SIGNALS), 0)


def fit_chance(signs: Numbers, is_right: NDArray[np.bool_]) -> Numbers:
    def loss(weights: Numbers) -> tuple[float, Numbers, Numbers]:
        odds = signs @ weights
        chances = 1 / (1 + np.exp(-odds))
        value = np.logaddexp(0, odds).sum() - odds @ is_right
        return value, signs.T @ (chances - is_right), (signs.T * chances * (1 - chances)) @ signs

    return descend(loss, signs.shape[1], -np.inf)


def outcome(each: Sample, weights: Numbers) -> tuple[int, dict[str, float]]:
    """The right file's rank under these weights, and the signs of the first."""
    scores = each.shares[: len(each.signs)] @ weights
    first, *others = order = np.argsort(-scores, kind="stable").tolist()
    lead = ranker.lead([scores[first], *scores[others]])
    return order.index(each.gold) + 1 if each.gold >= 0 else 1_000, {**each.signs[first], "lead": lead}


def with_strays(tasks: Sequence[Task]) -> list[Task]:
    chooser = random.Random(0)
    pairs = ((each, chooser.choice(tasks)) for each in tasks[::STRAYS])
    strays = [
        {**own, "query": other["query"], "gold": []}
        for own, other in pairs
        if own["package"] != other["package"]
    ]
    return [*tasks, *strays]


def fit(samples: Sequence[Sample]) -> dict[str, dict[str, float]]:
    packages = sorted({each.package for each in samples})
    folds = np.array([packages.index(each.package) % FOLDS for each in samples])
    unseen = [
        fit_signals([each for each, own in zip(samples, folds, strict=True) if own != fold])
        for fold in range(FOLDS)
    ]
    outcomes = [outcome(each, unseen[fold]) for each, fold in zip(samples, folds, strict=True)]
    ranks, names = np.array([rank for rank, _ in outcomes]), list(outcomes[0][1])
    signs = np.array([[*each.values()] for _, each in outcomes])
    may_abstain = np.array([each.may_abstain for each in samples])
    chance = fit_chance(signs[may_abstain], ranks[may_abstain] == 1)
    is_weak = may_abstain & (signs @ chance < np.log(WEAK / (1 - WEAK)))
    kinds = np.array(
        ["strays" if each.is_stray else "issues" if each.is_issue else "commits" for each in samples]
    )
    for kind in ("issues", "commits", "strays"):
        own = kinds == kind
        print(
            f"{kind}: {shown(ranks[own])}; weak {shown(ranks[own & is_weak])}; others {shown(ranks[own & ~is_weak])}"
        )
    signals = dict(zip(SIGNALS, fit_signals(samples).round(2).tolist(), strict=True))
    return {
        "signals": ranker.WEIGHTS | signals,
        "chance": dict(zip(names, chance.round(2).tolist(), strict=True)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commits", type=Path, help="what mine_commits.py wrote")
    parser.add_argument("issues", type=Path, help="what mine_issues.py wrote")
    parser.add_argument("--repos", type=Path, required=True, help="where they checked the corpora out")
    parser.add_argument("--indexes", type=Path, required=True, help="where the indexes are kept")
    given = parser.parse_args()
    files = ((given.commits, False), (given.issues, True))
    tasks = [{**task, "is_issue": is_issue} for file, is_issue in files for task in read_tasks(file)]
    samples = list(scored(with_strays(tasks), given.repos.resolve(), given.indexes.resolve(), sample))
    Path(ranker.FILE).write_text(json.dumps(fit(samples), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
