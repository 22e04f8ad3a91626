"""Shapes of what the rules package reports."""

from typing_extensions import TypedDict


class ClassRate(TypedDict):
    deviations: int
    rate_per_proposal: float


class Convergence(TypedDict):
    """How often proposals deviated. Every rate divides by all events."""

    total_proposals: int
    passes: int
    deviations: int
    overall_deviation_rate: float
    by_error_class: dict[str, ClassRate]
