"""What a runner said about one test."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

Outcome = Literal["passed", "failed", "skipped"]
Cause = Literal["assertion", "crash", "missing", "error"]


class TestResult(TypedDict):
    """One reported test. `file` is relative to the project, when it can be known."""

    id: str
    name: str
    suite: list[str]
    file: str | None
    outcome: Outcome
    message: str
    # Every failed result has one.
    cause: NotRequired[Cause]
    # It failed, and then passed on the runner's own retry.
    flaky: NotRequired[bool]
