"""Shapes of runs and their receipts."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.store.records import RunStatus


class Receipt(TypedDict):
    """What one run of a check did. `executed` is null when the output does not say how many tests ran.

    A run of only some tests has their files as `selected`, and the check's own command as `narrowed_from`.
    `failed_before` are the failed tests that fail without the change too. A run `went_on` past failures at which its
    command would stop. `flaky` tests have both passed and failed on these files.
    """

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
    selected: NotRequired[list[str]]
    narrowed_from: NotRequired[str]
    failed_before: NotRequired[list[str]]
    only_old_failures: NotRequired[bool]
    went_on: NotRequired[bool]
    flaky: NotRequired[list[str]]


Scope = Literal["all", "some", "none"]


class SelectedFile(TypedDict):
    path: str
    reason: str


class Selection(TypedDict):
    """What `run --changed` chose for one check. `tests` is empty unless the scope is `some`."""

    check: str
    scope: Scope
    reason: str
    since: str | None
    changed: list[str]
    tests: list[SelectedFile]


class CheckState(TypedDict):
    """Where a configured check stands against the working tree as it is now."""

    name: str
    command: str
    status: Literal["passed", "failed", "timeout", "stale", "not-run"]
    reason: str
