"""Intervals and exact two-sided tests for paired results."""

import math
from collections.abc import Sequence

import numpy as np
from typing_extensions import TypedDict

ALPHA = 0.05
_RESAMPLES = 10_000
_SEED = 0
# Resampling fewer values than this says more about the sample than about the world.
_LEAST_FOR_INTERVAL = 5


class Estimate(TypedDict):
    """A mean with its 95% bootstrap interval, which is null for fewer than five values."""

    mean: float
    low: float | None
    high: float | None


def estimate(values: Sequence[float]) -> Estimate:
    """The percentile bootstrap. The same values give the same interval, in any order."""
    sample = np.sort(np.asarray(values, dtype=float))
    mean = round(float(sample.mean()), 6)
    if len(sample) < _LEAST_FOR_INTERVAL:
        return {"mean": mean, "low": None, "high": None}
    drawn = np.random.default_rng(_SEED).integers(0, len(sample), (_RESAMPLES, len(sample)))
    low, high = np.quantile(sample[drawn].mean(axis=1), [ALPHA / 2, 1 - ALPHA / 2])
    return {"mean": mean, "low": round(float(low), 6), "high": round(float(high), 6)}


def mcnemar(wins: int, losses: int) -> float:
    """From the pairs in which only the one, and only the other, succeeded."""
    tail = sum(math.comb(wins + losses, each) for each in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << wins + losses))


def signed_ranks(differences: Sequence[float]) -> list[int]:
    """Zeros are dropped and ties share their mean rank. Ranks are doubled, which keeps them whole."""
    # Without rounding, 0.3 - 0.2 and 0.2 - 0.1 would not tie.
    rounded = np.round(np.asarray(differences, dtype=float), 10)
    kept = rounded[rounded != 0]
    _, group, sizes = np.unique(np.abs(kept), return_inverse=True, return_counts=True)
    return [int(each) for each in (2 * np.cumsum(sizes) - sizes + 1)[group] * np.sign(kept)]


def wilcoxon(differences: Sequence[float]) -> float:
    """The signed-rank test, counted over every assignment of signs, so it is exact with ties too."""
    ranks = signed_ranks(differences)
    smaller = min(sum(each for each in ranks if each > 0), -sum(each for each in ranks if each < 0))
    chances = np.zeros(smaller + 1)
    chances[0] = 1.0
    for rank in map(abs, ranks):
        chances[rank:] += chances[:-rank]
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))
