"""The short form of a run's output: little when it passed, and every failure when it did not."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sia.base.findings import count
from sia.base.lazy_pattern import lazy_pattern

if TYPE_CHECKING:
    from sia.proof.runners.reported import TestResult

_DETAILED_FAILURES = 10
_LINES_WITH_CONTEXT = 40
_BEFORE, _AFTER, _TAIL = 2, 5, 12
_WIDTH = 300
_DIGITS = bytes.maketrans(b"23456789", b"11111111")

_ERROR = lazy_pattern(
    r"(?i:\b(?:errors?|fail(?:s|ed|ure|ures|ing)?|fatal|panic(?:ked)?|traceback|exception|abort(?:ed)?|killed"
    r"|segmentation fault|timed out|not found|no such file|denied|cannot|undefined reference|not ok)\b)"
    r"|[a-z](?:Error|Exception)\b|ERR!|^E  |^\s*+(?:[●✕✗✖×]|\d++\) )|^\S+:\d++:(?:\d++:)? (?!warning|note)"
)
_HARMLESS = lazy_pattern(r"(?i)\b(?:0|no) (?:errors?|fail\w*)|\b(?:errors?|fail\w*)[:=]? ++0\b")
_PASSING = lazy_pattern(r"^\s*+(?:[✓✔√]|ok \d|--- PASS|=== RUN|PASS )|(?:\.\.\. ok|PASSED(?: +\[ *\d+%\])?)$")
_PROGRESS = lazy_pattern(
    r"^[\s.sxFE]*+(?:\[ *\d+%\])?$|^(?:\[INFO\])?[\s=_*#─⎯-]*+$|\d%\s*+[|\[]|[█━⠋⠙⠹]{2}"
    r"|^\s*+(?:\[INFO\] )?(?:Download(?:ing|ed)|Compiling|Progress|Collecting)\b"
)
_LIBRARY_FRAME = lazy_pattern(
    r"\s++(?:at .*(?:node_modules|node:|<anonymous>\)|/rustc/|org\.junit|java\.base/)|\d++: .*\b(?:core|std|__rustc)::)"
)


def summarise(headline: str, tests: Sequence[TestResult], output: str, rest: str, passed: bool) -> str:
    """`output` is all that the command printed, and `rest` the part of it that gave no results."""
    failed = [test for test in tests if test["outcome"] == "failed"]
    if passed:
        body = [] if tests else [_clip(line) for line in _meaningful(rest)[-3:]]
    elif failed:
        told = {line for test in failed for line in test["message"].split("\n")}
        news = (line for line in rest.split("\n") if " ".join(line.split()) not in told)
        body = [*failures(failed), *excerpt("\n".join(news), tail=0)]
    else:
        body = excerpt(rest if tests and _error_lines(rest.split("\n")) else output)
    return "\n".join([headline, *body])


def tally(tests: Sequence[TestResult]) -> str:
    outcomes = Counter(test["outcome"] for test in tests)
    return ", ".join(f"{outcomes[name]} {name}" for name in ("failed", "passed", "skipped") if outcomes[name])


def failures(failed: Sequence[TestResult]) -> list[str]:
    """Every failed test. Those with one message are listed together, and later messages get one line."""
    by_message: dict[str, list[str]] = {}
    for test in failed:
        by_message.setdefault(test["message"], []).append(test["id"])
    lines = []
    for index, (message, ids) in enumerate(by_message.items()):
        lines += [f"FAILED {id}" for id in ids]
        shown = message.splitlines()[: None if index < _DETAILED_FAILURES else 1]
        if shown and len(ids) > 1:
            shown[0] = f"(all {len(ids)}) {shown[0]}"
        lines += [f"    {line}" for line in shown]
    return lines


def excerpt(output: str, tail: int = _TAIL) -> list[str]:
    """Every line that looks like an error, once, with context for the first ones, and the end."""
    lines = [line for line in output.split("\n") if line.strip()]
    errors = _error_lines(lines)
    repeats = Counter(lines[index] for index in errors)
    first = sorted({lines[index]: index for index in reversed(errors)}.values())
    near = {
        index
        for error in first[:_LINES_WITH_CONTEXT]
        for index in range(max(0, error - _BEFORE), min(len(lines), error + _AFTER + 1))
    }
    context = {index for index in near if not _is_noise(lines[index]) and lines[index] not in repeats}
    kept = sorted({*first, *context, *_ending(lines, tail, repeats)})
    shown, previous = [], -1
    for index in kept:
        if index > previous + 1:
            shown.append("...")
        times = repeats[lines[index]]
        shown.append(_clip(lines[index]) + (f"  ({times} times)" if times > 1 else ""))
        previous = index
    left_out = len(lines) - len(kept)
    return [*shown, f"({count(left_out, 'line')} left out)"] if left_out and kept else shown


def _ending(lines: list[str], length: int, errors: Counter[str]) -> list[int]:
    last: dict[str, int] = {}
    for index in range(len(lines) - 1, max(-1, len(lines) - 2000), -1):
        if len(last) < length and lines[index] not in errors and not _is_noise(lines[index]):
            # Lines that differ only in their numbers are a counter ticking.
            last.setdefault(re.sub(r"\d+", "", lines[index]), index)
    return list(last.values())


def _error_lines(lines: list[str]) -> list[int]:
    # Most lines of a long log differ only in their numbers, so each shape is judged once.
    shapes = "\n".join(lines).encode("utf-8", "replace").translate(_DIGITS).split(b"\n")
    verdicts = {shape: _is_error(shape.decode()) for shape in set(shapes)}
    return [index for index, shape in enumerate(shapes) if verdicts[shape]]


def _is_error(line: str) -> bool:
    looks_bad = _ERROR.search(line) and _ERROR.search(_HARMLESS.sub("", line))
    return bool(looks_bad and not _PASSING.search(line) and not _LIBRARY_FRAME.match(line))


def _is_noise(line: str) -> bool:
    return bool(_PROGRESS.search(line[:_WIDTH]) or _PASSING.search(line) or _LIBRARY_FRAME.match(line))


def _meaningful(output: str) -> list[str]:
    return [line for line in output[-20_000:].split("\n") if not _PROGRESS.search(line[:_WIDTH])]


def _clip(line: str) -> str:
    if len(line) <= _WIDTH:
        return line.rstrip()
    found = _ERROR.search(line)
    start = found.start() - 40 if found and found.end() > _WIDTH else 0
    return ("..." if start else "") + line[start : start + _WIDTH] + "..."
