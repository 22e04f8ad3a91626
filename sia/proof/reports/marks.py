"""Tests that a report gives as passed although they are only planned, or are meant to fail."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sia.proof.reports.results import not_passed

if TYPE_CHECKING:
    from sia.proof.reports.files import Files
    from sia.proof.reports.shapes import TestResult

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_TITLE = r"""\(\s*+(["'`])((?:\\.|(?!\1).){1,500})\1"""
_TABLE = r"\.(?:each|for)(?:`[^`]*+`|\((?:[^()]|\([^()]*+\))*+\))"
_MARKED = re.compile(rf"\b(?:test|it)(?:\.\w+)*?\.(?:todo|fails|failing)(?:\.\w+)*?(?:{_TABLE})?{_TITLE}")
_WITH_OPTION = re.compile(rf"\b(?:test|it){_TITLE}\s*+,\s*+\{{[^{{}}]*\b(?:fails|todo): *true")
_PLAIN = re.compile(rf"\b(?:test|it){_TITLE}")
_PLACEHOLDER = re.compile(r"%[a-z#$]|\$\{[^}]*\}|\$[\w.]+")


def unmarked(tests: list[TestResult], files: Files) -> list[TestResult]:
    """Their reports do not show the mark, so it is looked up in the source."""
    titles = {file: _titles(file, files) for file in {test["file"] for test in tests}}
    return [
        not_passed(test, "It is marked as a todo or an expected failure.")
        if _is_marked(test, *titles[test["file"]])
        else test
        for test in tests
    ]


def is_xfail(name: str, source: str) -> bool:
    """Whether pytest is told, with no condition, that each test of this name fails."""
    decorators = (
        r"(?m)((?:^[ \t]*+@.*\n)*+)^[ \t]*+(?:async )?def " + re.escape(name.partition("[")[0]) + r"\("
    )
    found = re.findall(decorators, source) if "xfail" in source else []
    return bool(found) and all(
        re.search(r"mark\.xfail(?:\n|\(\)|\((?:reason|raises|strict)=)", each) for each in found
    )


def _titles(file: str | None, files: Files) -> tuple[list[str], list[str]]:
    """Patterns for the marked titles, and the plain titles, in one file or else in all."""
    paths = (
        [file] if file else (path for path in files.every() if _SCRIPT.search(path) and files.is_test(path))
    )
    marked: list[str] = []
    plain: list[str] = []
    for text in (files.text(path) for path in paths if _SCRIPT.search(path)):
        text = re.sub(r"(?m)^[ \t]*//.*", "", text)
        found = [_text(title) for _, title in [*_MARKED.findall(text), *_WITH_OPTION.findall(text)]]
        marked += [".*".join(map(re.escape, _PLACEHOLDER.split(title, maxsplit=3))) for title in found]
        plain += [title for _, raw in _PLAIN.findall(text) if (title := _text(raw)) not in found]
    return marked, plain


def _text(literal: str) -> str:
    return re.sub(r"\\(.)", r"\1", literal)


def _is_marked(test: TestResult, marked: list[str], plain: list[str]) -> bool:
    # Jest's JUnit puts the titles of the `describe` blocks first, so the longest title that fits is the test's.
    name = test["name"]
    fitting = [title for title in marked if re.search(f"(?:^| ){title}$", name)]
    if not fitting:
        return False
    longest = max(len(title.replace("\\", "").replace(".*", "")) for title in fitting)
    return not any(len(title) > longest and f" {name}".endswith(f" {title}") for title in plain)
