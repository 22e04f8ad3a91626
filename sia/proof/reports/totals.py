"""How many tests ran, from the closing lines of runners that give no result for each test."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple


class Totals(NamedTuple):
    """`executed` is None when the output does not say."""

    executed: int | None
    failed: bool


_Count = tuple[int, int]


def _number(text: str, *labels: str) -> int:
    """The sum of the numbers that stand before a label, or after one that ends in `:` or `=`."""
    patterns = (
        rf"{label} *(\d{{1,9}})" if label[-1] in ":=" else rf"\b(\d{{1,9}}) {label}" for label in labels
    )
    return sum(int(found[1]) for pattern in patterns if (found := re.search(pattern, text, re.IGNORECASE)))


def _added(passed: tuple[str, ...], failed: tuple[str, ...]) -> Callable[[str], _Count]:
    return lambda text: (_number(text, *passed, *failed), _number(text, *failed))


def _total(total: str, skipped: tuple[str, ...], failed: tuple[str, ...]) -> Callable[[str], _Count]:
    return lambda text: (max(0, _number(text, total) - _number(text, *skipped)), _number(text, *failed))


_PASSED_FAILED = _added(("passed",), ("failed", "errors?"))
PYTEST_CLOSING = (
    r"=* ?(?:no tests ran|\d+ [a-z ]+(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \([\d:]+\))? ?=*$"
)

# The pattern of a runner's closing lines, and how to get (executed, failed) out of them.
_RUNNERS: dict[str, tuple[str, Callable[[str], _Count]]] = {
    "unittest": (
        r"Ran \d+ tests? in [\d.]+s$(?:\n\n(?:OK|FAILED).*)?",
        _total("tests?", ("skipped=", "expected failures="), (r"\(failures=", "errors=", "successes=")),
    ),
    "pytest": (PYTEST_CLOSING, _PASSED_FAILED),
    "jest": (r"Tests: +(?:\d+ \w+, )*\d+ total$", _PASSED_FAILED),
    "vitest": (r" +Tests  (?:\d+ [\w ]+\| )*\d+ [\w ]+\(\d+\)$", _PASSED_FAILED),
    "mocha": (r"  \d+ passing \(\w+\)(?:\n  \d+ (?:pending|failing))*", _added(("passing",), ("failing",))),
    "node": (
        r"[ℹ#] pass \d+\n[ℹ#] fail \d+",
        lambda text: _PASSED_FAILED(re.sub(r"(pass|fail) (\d+)", r"\2 \1ed", text)),
    ),
    "bun": (r" *\d+ pass\n(?: *\d+ (?:skip|todo)\n)* *\d+ fail$", _added(("pass",), ("fail",))),
    "deno": (r"(?:ok|FAILED) \| \d+ passed.*", _PASSED_FAILED),
    "cargo": (r"test result: \w+\. \d+ passed; \d+ failed;", _PASSED_FAILED),
    "nextest": (r" +Summary \[.{1,20}\] [\d/]+ tests? run: .*", _PASSED_FAILED),
    "rspec": (r"\d+ examples?, \d+ failures?.*", _total("examples?", ("pending",), ("failures?", "errors?"))),
    "minitest": (r"\d+ runs, \d+ assertions, .*", _total("runs", ("skips",), ("failures", "errors"))),
    "mix": (
        r"(?:\d+ (?:doctests?|propert(?:y|ies)), )*\d+ tests?, \d+ failures?.*",
        _total("tests?", ("skipped", "excluded"), ("failures?",)),
    ),
    "phpunit-ok": (r"OK \(\d+ tests?, \d+ assertions?\)", _total("tests?", (), ())),
    "phpunit": (
        r"Tests: \d+, Assertions: .*",
        _total("Tests:", ("Skipped:", "Incomplete:"), ("Failures:", "Errors:")),
    ),
    "maven": (
        r"(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$",
        _total("run:", ("Skipped:",), ("Failures:", "Errors:")),
    ),
    "gradle": (r"\d+ tests? completed, .*", _total("tests?", ("skipped",), ("failed",))),
    "dotnet": (r"(?:Passed|Failed|Skipped)! +- Failed: .*", _added(("Passed:",), ("Failed:",))),
    "dotnet-9": (r"Test summary: total: .*", _added(("succeeded:",), ("failed:",))),
    "ctest": (
        r"\d+% tests passed, \d+ tests failed out of \d+",
        lambda text: (int(text.rpartition(" ")[2][:9]), _number(text, "tests failed")),
    ),
}
_NONE_RAN = re.compile(
    r"\n(?:(?:\[\w+\] )?(?:No tests? (?:files )?(?:were )?(?:found|executed|to run|is available|matches)"
    r"|Tests are skipped|There are no tests to run|1\.\.0\b|> Task \S*:test NO-SOURCE)"
    r"|\?\s+\S+\s+\[no test files\]|ok\s.{1,500}\[no tests to run\])"
)
# Tests that could not be built or loaded are in no count of tests.
_BROKEN = re.compile(
    r"\n(?:error: (?:could not compile `|(?:doc)?test failed, to rerun)|FAIL\t\S+ \[(?:build|setup) failed\]"
    r"|Test Suites: [1-9]\d* failed| Test Files  [1-9]\d* failed|\[INFO\] BUILD FAILURE|[ℹ#] cancelled [1-9])"
)
_GO_TEST = re.compile(r"\n--- (PASS|FAIL|SKIP): ")
_GO_PACKAGE = re.compile(r"\n(ok  |FAIL)\t\S+\t(?:[\d.]+s|\(cached\))(?!.*no tests to run)")


def read(text: str) -> Totals:
    """A failure in any binary, package or session counts."""
    # Patterns that start with a line break are searched far faster than those that start with `^`.
    text = "".join(f"\n{line}" for line in text.split("\n") if len(line) < 500)
    runs = [
        [count(found[0]) for found in re.finditer(f"\\n(?:{pattern})", text, re.MULTILINE)]
        for pattern, count in _RUNNERS.values()
    ]
    runs = [counts for counts in (*runs, _go(text)) if counts]
    broken = _BROKEN.search(text) is not None
    if not runs:
        return Totals(0 if _NONE_RAN.search(text) else None, broken)
    every = [each for counts in runs for each in counts]
    return Totals(sum(ran for ran, _ in every), broken or any(failed for _, failed in every))


def _go(text: str) -> list[_Count]:
    """Without `-v`, Go names only packages, so each counts as the one test it must at least have run."""
    packages, tests = _GO_PACKAGE.findall(text), _GO_TEST.findall(text)
    if not packages:
        return []
    ran = len(tests) - tests.count("SKIP")
    return [(ran if "=== RUN" in text else max(ran, len(packages)), packages.count("FAIL"))]
