"""What a runner said about one test."""

from typing import Literal

from typing_extensions import TypedDict

Outcome = Literal["passed", "failed", "skipped"]


class TestResult(TypedDict):
    """One reported test. `file` is relative to the project, when it can be known."""

    id: str
    name: str
    suite: list[str]
    file: str | None
    outcome: Outcome
    message: str
