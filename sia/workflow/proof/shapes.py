"""Shapes of runs and their receipts."""

from typing import Literal

from typing_extensions import TypedDict

from sia.store.records import RunStatus


class Receipt(TypedDict):
    """What one run of a check did. `executed` is null when the output does not say how many tests ran."""

    id: str
    check: str
    command: str
    at: str
    branch: str | None
    status: RunStatus
    exit_code: int | None
    seconds: float
    format: str
    executed: int | None
    failed: list[str]
    skipped: int
    output: str
    outputs: list[str]


class CheckState(TypedDict):
    """Where a configured check stands against the working tree as it is now."""

    name: str
    command: str
    status: Literal["passed", "failed", "timeout", "stale", "not-run"]
    reason: str
