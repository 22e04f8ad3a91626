"""The learned part of the ranking: what each signal weighs, and the chance that the first file is the right one.

`benchmarks/fit_ranker.py` writes the weights. A score is a plain sum, so each signal's part in it can be shown.
"""

from __future__ import annotations

import json
import math
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Container, Mapping, Sequence

    from sia.search.search_results import Signal

FILE = os.path.join(os.path.dirname(__file__), "weights.json")
with open(FILE, encoding="utf-8") as _file:
    _FITTED: dict[str, dict[str, float]] = json.load(_file)
WEIGHTS = _FITTED["signals"]


def lead(scores: Sequence[float]) -> float:
    """How far the first score stands above all the others together, as log odds."""
    return -math.log(0.02 + sum(math.exp(each - scores[0]) for each in scores[1:]))


def chance(signs: Mapping[str, float]) -> float:
    """That the first file is the one to change, from `Ranking.signs`."""
    return 1 / (1 + math.exp(-sum(weight * signs[name] for name, weight in _FITTED["chance"].items())))


class Ranker:
    """`leaders` are measured against the best of themselves, and the others against the best of all.

    A test that repeats a bug report word for word then takes little from the source files.
    """

    def __init__(self, leaders: Container[int]) -> None:
        self._leaders = leaders
        # By signal, then by candidate: what the signal's weight is multiplied by.
        self.shares: dict[str, dict[int, float]] = {}
        self._why: dict[str, Callable[[int], str]] = {}

    def evidence(self, signal: str, strengths: Mapping[int, float], why: Callable[[int], str]) -> None:
        """For strengths that mean the same in every query."""
        self.shares[signal] = {key: each for key, each in strengths.items() if each > 0}
        self._why[signal] = why

    def relative(self, signal: str, scores: Mapping[int, float], why: Callable[[int], str]) -> None:
        """A leader that scores far below the best of all is first only for want of rivals, and gains less."""
        best = max(scores.values(), default=0) or 1
        leading = max([best / 2, *(each for key, each in scores.items() if key in self._leaders)])
        shares = {key: each / (leading if key in self._leaders else best) for key, each in scores.items()}
        self.evidence(signal, shares, why)

    def scores(self) -> dict[int, float]:
        found: dict[int, float] = {}
        for signal, shares in self.shares.items():
            for key, share in shares.items():
                found[key] = found.get(key, 0.0) + WEIGHTS[signal] * share
        return found

    def _rank(self, signal: str, key: int) -> int:
        shares, leads = self.shares[signal], key in self._leaders
        rivals = (each for other, each in shares.items() if not leads or other in self._leaders)
        return 1 + sum(each > shares[key] for each in rivals)

    def explain(self, key: int) -> list[Signal]:
        parts = {signal: WEIGHTS[signal] * each[key] for signal, each in self.shares.items() if key in each}
        return [
            {
                "signal": signal,
                "rank": self._rank(signal, key),
                "score": round(score, 3),
                "why": self._why[signal](key),
            }
            for signal, score in sorted(parts.items(), key=lambda part: -part[1])
            if score
        ]
