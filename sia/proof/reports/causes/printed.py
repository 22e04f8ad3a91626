"""Why something failed, when only its printed text is known and not its language."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sia.proof.reports.causes import python, stacks

if TYPE_CHECKING:
    from sia.proof.reports.files import Files
    from sia.proof.reports.shapes import Cause

_TAIL = 200_000
_NOT_BUILT = re.compile(
    r"error(?:\[E\d+\]|:? TS\d+| CS\d+)|could not compile|COMPILATION ERROR|Compilation (?:failed|error)"
    r"|\[(?:build|setup) failed\]|^\S+\.go:\d+:\d+: |^\S+:\d+(?::\d+)?: (?:fatal )?error: |undefined reference to"
    r"|No module named|can't open file|Cannot find (?:module|package)|does not provide an export"
    r"|^SyntaxError: |while loading conftest|cannot load such file|: (?:command )?not found$",
    re.MULTILINE,
)


def of_test(text: str, files: Files, test_file: str | None, otherwise: Cause) -> Cause:
    text = text[:_TAIL]
    if "panicked at " in text:
        return stacks.rust(text, files)
    if re.search(r"\.(?:java|kt|scala|groovy):\d+\)", text):
        return stacks.java(text, files, test_file)
    if re.search(r'File ".+", line \d|^E  ', text, re.MULTILINE) and (chain := python.printed(text)):
        return python.cause(chain, files, test_file)
    if re.search(r"\.[cm]?[jt]sx?:\d+:\d", text) or re.search(r"\.[cm]?[jt]sx?$", test_file or ""):
        return stacks.javascript(text, files, test_file)
    if re.search(r"^goroutine \d+ \[", text, re.MULTILINE):
        return stacks.go(text, files)
    return "missing" if _NOT_BUILT.search(text) else otherwise


def of_command(output: str, exit_code: int | None, files: Files) -> Cause:
    if exit_code is None or exit_code < 0 or exit_code in (126, 127):
        return "error"
    text = "\n".join(line[:1000] for line in output[-_TAIL:].split("\n"))
    if _NOT_BUILT.search(text):
        return "missing"
    # What comes before the error is the command's other output.
    start = re.search(r"^(?:Traceback \(most|\w*Error\b.*\n(?:.*\n){0,40}?\s+at )", text, re.MULTILINE)
    text = text[start.start() if start else 0 :]
    # A script that the check names and that asserts is a test, whatever it is called.
    named = (files.own(word) for word in files.words if re.search(r"\.(?:py|[cm]?[jt]s)$", word))
    script = next(filter(None, named), None) if "AssertionError" in text else None
    return of_test(text, files, script, "assertion")
