"""A command such as `pytest && ruff check`, as steps. A test that failed before the change must hide none of them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from sia.base import text
from sia.base.lazy_pattern import lazy_pattern
from sia.base.redaction import redact
from sia.base.system.check_shell import SHELL

if TYPE_CHECKING:
    from sia.proof.check_process import Execution
    from sia.proof.run_records import Receipt

_RUNNER_THEN_MORE = lazy_pattern(
    r"(?:\b(?:pytest|unittest|jest|vitest|mocha|ava|rspec|phpunit|(?:go|cargo) test)|--test)\b(?![\w./-])[^&]*&&\s*(\S.*)"
)
_MARK = "sia-step-failed"
_MARKED = lazy_pattern(rf"\n?{_MARK} (\d+)\n")


class Stop(NamedTuple):
    """The step at which a command ended in failure."""

    number: int
    is_last: bool
    # Whether tests failed in it.
    by_tests: bool


def marking(command: str, past: Collection[int]) -> str:
    """The same command, which says which step failed, and goes on after those in `past`."""
    steps = SHELL.steps(command)
    return SHELL.marking(steps, past, _MARK) if len(steps) > 1 else command


def marked(command: str, output: str, exit_code: int | None) -> tuple[str, int | None]:
    """The output and the exit code of a command that `marking` changed, in the same form from any shell."""
    return SHELL.marked(output, exit_code, len(SHELL.steps(command)), _MARK)


def read(output: str, past: Collection[int]) -> tuple[str, int | None, str]:
    """The output without the marks, the step that ended it, and what was printed since the failure before that."""
    pieces = _MARKED.split(output)
    clean = "\n".join(piece for piece in pieces[::2] if piece) if len(pieces) > 1 else output
    if len(pieces) == 1 or int(pieces[-2]) in past:
        return clean, None, ""
    return clean, int(pieces[-2]), pieces[-3]


def _out_of_reach(step: str, folder: str) -> str | None:
    """What follows the tests where SIA cannot go on to it: in a package script, or in a command that it cannot split."""
    texts = [step]
    if named := re.search(r"\b(?:npm|pnpm|yarn|bun)(?: run)? ([\w:-]+)", step):
        try:
            scripts = json.loads(text.try_read(os.path.join(folder, "package.json")) or "")["scripts"]
            texts = [
                " && ".join(scripts[name] for name in (named[1], f"post{named[1]}") if name in scripts),
                step,
            ]
        except (ValueError, LookupError, TypeError):
            pass
    return next((found[1] for each in texts if (found := _RUNNER_THEN_MORE.search(each))), None)


def _is_by_tests(done: Execution, past: Collection[int]) -> bool:
    """Until a step is gone past, every failed test is of the step that ended the command."""
    is_first = not past and any(test["outcome"] == "failed" for test in done.tests)
    return is_first or bool(done.stop and done.stop.by_tests)


def to_the_end(execute: Callable[..., Execution]) -> tuple[Execution, list[int]]:
    """Go on after each step whose tests fail, and after no other: what follows a failed build may do harm."""
    past: list[int] = []
    while (done := execute(past=past)).stop and not done.stop.is_last and _is_by_tests(done, past):
        past.append(done.stop.number)
    return done, past


def note(receipt: Receipt, command: str, done: Execution, past: list[int], folder: str) -> None:
    if not receipt["failed"]:
        return
    steps, stop = SHELL.steps(command), done.stop
    if past:
        receipt["went_past"] = past
    if stop and not _is_by_tests(done, past):
        receipt["failed_step"] = redact(steps[stop.number])
    elif stop and not stop.is_last:
        receipt["unrun_step"] = redact(steps[stop.number + 1])
    else:
        failed = [steps[index] for index in (*past, *([stop.number] if stop else ()))] or steps
        if hidden := next(filter(None, (_out_of_reach(step, folder) for step in failed)), None):
            receipt["unrun_step"] = redact(hidden)


def why_failed(receipt: Receipt) -> str:
    """Of a run in which no test failed that had not failed before."""
    if step := receipt.get("failed_step"):
        return f"its step `{text.shorten(step, 100)}` failed"
    if step := receipt.get("unrun_step"):
        return f"`{text.shorten(step, 100)}` did not run after the old failures, and needs a check of its own"
    return f"it exited with {receipt['exit_code']}"
