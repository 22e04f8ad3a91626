"""Making results, and settling a test that was reported more than once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from sia.base.redaction import redact
from sia.base.text import shorten

if TYPE_CHECKING:
    from sia.proof.reports.shapes import Cause, Outcome, TestResult

UNFINISHED = "The test started and did not finish."

_RANK = {"passed": 0, "skipped": 1, "failed": 2}
_CAUSES = ("assertion", "crash", "missing", "error")
_MESSAGE_LINES = 10
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([A-Z])")


class Reading(NamedTuple):
    """The results in some output, and the lines that belong to something else."""

    tests: list[TestResult]
    rest: list[str]


def plain(text: str) -> str:
    """`text` with no terminal escapes and with `\\n` line ends."""
    return _ESCAPE.sub("", text).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def result(
    id: str,
    name: str,
    suite: Sequence[str],
    file: str | None,
    outcome: Outcome,
    message: str = "",
    cause: Cause = "error",
    *,
    flaky: bool = False,
) -> TestResult:
    test: TestResult = {
        "id": _safe(id),
        "name": _safe(name),
        "suite": [_safe(part) for part in suite],
        "file": file,
        "outcome": outcome,
        "message": "" if outcome == "passed" else _brief(message),
    }
    if outcome == "failed":
        test["cause"] = cause
    if flaky and outcome == "passed":
        test["flaky"] = True
    return test


def strongest(causes: Iterable[Cause]) -> Cause:
    """The cause that says most about the code."""
    return min(causes, key=_CAUSES.index, default="error")


def held_to(tests: list[TestResult], passes: int) -> list[TestResult]:
    """With more passes than the runner counted, there is no telling which are real, so none is."""
    read = sum(test["outcome"] == "passed" for test in tests)
    if read <= passes:
        return tests
    return [
        not_passed(test, f"The runner counted {max(0, passes)} passed, and its report names {read}.")
        for test in tests
    ]


def not_passed(test: TestResult, why: str) -> TestResult:
    if test["outcome"] != "passed":
        return test
    return result(test["id"], test["name"], test["suite"], test["file"], "skipped", why)


def _safe(text: str) -> str:
    # A parametrised name can hold a secret, or a lone surrogate that no file would accept.
    return redact(text).encode("utf-8", "replace").decode()


def _brief(message: str) -> str:
    # Redacting comes first: a token that was cut short would no longer be recognised.
    lines = [line for line in _safe(plain(message[:50_000])).split("\n") if line.strip()]
    if len(lines) > _MESSAGE_LINES:
        lines = [*lines[: _MESSAGE_LINES - 3], "...", *lines[-2:]]
    return "\n".join(shorten(line, 200) for line in lines)


def worst(results: Iterable[TestResult]) -> list[TestResult]:
    """One result for each id, in the order first seen: failed beats skipped, and skipped beats passed."""
    kept: dict[str, TestResult] = {}
    for test in results:
        known = kept.setdefault(test["id"], test)
        if _weight(test) > _weight(known):
            kept[test["id"]] = test
    return list(kept.values())


def _weight(test: TestResult) -> tuple[int, int, bool, bool]:
    telling = -_CAUSES.index(test.get("cause", "error"))
    return _RANK[test["outcome"]], telling, bool(test["message"]), test.get("flaky", False)
