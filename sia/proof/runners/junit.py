"""JUnit XML, in the dialects of pytest, Jest, Vitest, Surefire, Gradle, nextest, PHPUnit and RSpec."""

from __future__ import annotations

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import decode
from sia.proof.runners.failure_causes import of_test, rust_cause
from sia.proof.runners.reported import (
    UNFINISHED,
    Cause,
    Files,
    Outcome,
    TestResult,
    held_to,
    plain,
    result,
    worst,
)

_ILLEGAL = lazy_pattern(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:27|x1[bB]|0|x0);")
_SCRIPT = lazy_pattern(r"\.(?:[cm]?[jt]sx?|bats)$")
_DOTTED = lazy_pattern(r"[\w$-]++(?:[.\\+][\w$-]++)*+")
_FRAME = lazy_pattern(r"\s*(?:at |❯ |\d+: |stack backtrace:|note: .*RUST_BACKTRACE)")
_LIBRARY = lazy_pattern(r"node_modules|node:|org\.junit|java\.base|<anonymous>\)|org\.opentest4j|/rustc/")
_RISKY = lazy_pattern(r"PHPUnit\\Framework\\(?:RiskyTest|Output|UnintentionallyCoveredCode)Error")
_CLASS_FILES = (".java", ".kt", ".scala", ".groovy")


def read(data: bytes, files: Files, source: str = "report") -> list[TestResult]:
    """A report that cannot be read is one failed result, since it may have held a failure."""
    text = plain(
        data.decode("utf-8", "replace")
        if data.startswith(b"<") and data[1:2] != b"\0"
        else decode(data) or ""
    )
    if not text.strip():
        return [
            result(
                source, source, [], None, "failed", "The report is empty: the run ended before its tests did."
            )
        ]
    try:
        tree = fromstring(_ILLEGAL.sub("", text).strip())
    except (ParseError, ValueError) as cause:
        return [result(source, source, [], None, "failed", f"The report is not readable XML: {cause}")]
    return worst(_held(tree, list(_results(tree, files))))


def _held(tree: Element, tests: list[TestResult]) -> list[TestResult]:
    """A report that counts failures and names none has still failed."""
    counted = [suite for suite in tree.iter() if _number(suite, "failures") + _number(suite, "errors")]
    excused = any(_tag(each) in ("failure", "error", "flakyFailure", "flakyError") for each in tree.iter())
    if not counted or excused or any(test["outcome"] == "failed" for test in tests):
        return tests
    name = counted[-1].get("name") or "suite"
    return [
        *held_to(tests, 0),
        result(name, name, [], None, "failed", "It counts failures that it does not name."),
    ]


def _number(element: Element, name: str) -> int:
    value = element.get(name, "")
    return int(value) if re.fullmatch("[0-9]{1,9}", value) else 0


def _uncounted(suite: Element) -> list[Element]:
    """Jest writes a todo as a test that passed in no time, and leaves it out of the suite's count."""
    cases = [child for child in suite if _tag(child) == "testcase"]
    excess = len(cases) - _number(suite, "tests")
    if excess <= 0 or "tests" not in suite.attrib or not all(_is_jest(case) for case in cases):
        return []
    return [case for case in cases if case.get("time") == "0" and not len(case)]


def _is_jest(case: Element) -> bool:
    return case.get("classname") == case.get("name") or " " in case.get("name", "")


def _results(tree: Element, files: Files) -> Iterator[TestResult]:
    pending: list[tuple[Element, tuple[Element, ...]]] = [(tree, ())]
    doubtful: set[Element] = set()
    while pending:
        element, suites = pending.pop()
        tag = _tag(element)
        if tag == "testcase":
            id, name, suite, file = _identity(element, suites, files)
            outcome, message = _outcome(element)
            if outcome == "passed" and element in doubtful:
                outcome, message = (
                    "skipped",
                    "The report counts fewer tests than it names, so this may be a todo.",
                )
            elif outcome == "passed" and file and _is_xfail(name, files.text(file)):
                outcome, message = "skipped", "It passed, but is marked as an expected failure."
            cause = _cause(element, files, file) if outcome == "failed" else "error"
            flaky = any(_tag(child).startswith("flaky") for child in element)
            yield result(id, name, suite, file, outcome, message, cause, flaky=flaky)
        elif tag in ("error", "failure") and suites:
            name = suites[-1].get("name") or "suite"
            yield result(name, name, [], None, "failed", _message(element))
        else:
            doubtful.update(_uncounted(element))
            inner = (*suites[-32:], element) if tag == "testsuite" else suites
            pending += [(child, inner) for child in reversed(element)]


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _outcome(case: Element) -> tuple[Outcome, str]:
    children = {_tag(child): child for child in reversed(case)}
    if "skipped" in children and children["skipped"].get("type") == "todo":
        return "skipped", "todo"
    for tag in ("failure", "error", "rerunFailure", "rerunError"):
        # PHPUnit 9 writes a risky test as an error, even where its settings let it pass.
        if tag in children and not _RISKY.fullmatch(children[tag].get("type", "")):
            return "failed", _message(children[tag])
    printed = _printed(case)
    if printed.startswith("\nrunning 1 test\n") and "test result: " not in printed:
        return "failed", UNFINISHED
    if "skipped" in children:
        return "skipped", children["skipped"].get("message") or children["skipped"].text or ""
    status = case.get("status", "").lower()
    if status in ("failed", "failure", "fail", "error"):
        return "failed", ""
    return ("skipped" if status in ("skipped", "notrun", "disabled", "ignored", "pending") else "passed"), ""


def _printed(case: Element) -> str:
    """For nextest, this is the output of a test binary that ran this test alone."""
    return "".join(child.text or "" for child in case if _tag(child) == "system-out")


def _cause(case: Element, files: Files, file: str | None) -> Cause:
    fault = next((child for child in case if _tag(child).lower().endswith(("failure", "error"))), case)
    if fault.get("message") == "collection failure":
        return "missing"
    text = fault.text or fault.get("message", "")
    if fault is not case and (printed := _printed(case)).startswith("\nrunning 1 test\n"):
        return rust_cause(f"{text}\n{printed}", files)
    return of_test(text, files, file, "assertion" if _tag(fault) == "failure" else "error")


def _message(element: Element) -> str:
    lines = (element.text or "").split("\n")
    explained = [line[2:] for line in lines if line.startswith("E  ")]
    frames = [line for line in lines if line.lstrip().startswith(("at ", "❯ ")) and not _LIBRARY.search(line)]
    said = [line for line in lines if line.strip() and not _FRAME.match(line)]
    # PHPUnit starts with the test's own name.
    said = (
        said[1:] if len(said) > 1 and re.fullmatch(r"[\w\\]+::\w+(?: with data set .*)?", said[0]) else said
    )
    return "\n".join([*(explained or said or [element.get("message", "")]), *frames[:1]])


def _identity(
    case: Element, suites: tuple[Element, ...], files: Files
) -> tuple[str, str, list[str], str | None]:
    name, owner = case.get("name", "").strip(), case.get("classname", "").strip()
    parent = suites[-1].get("name", "") if suites else ""
    paths = [case.get("file"), *(suite.get("file") or suite.get("filepath") for suite in reversed(suites))]
    path = next((path for path in [*paths, *filter(_SCRIPT.search, (owner, parent))] if path), "")
    file = files.find(path) if path else None
    if owner and (parent == "pytest" or (owner == name and name.startswith("test_"))):
        return _in_class(owner, name, parent, file, files)
    if _SCRIPT.search(owner):
        *suite, title = name.split(" > ")
        return (file or owner) + ("" if name == owner else f"::{name}"), title, suite, file
    if owner == name or path.endswith(".rb") or (owner and not _DOTTED.fullmatch(owner.replace("::", "."))):
        # Jest and RSpec put the whole title in the name; other reporters put its first part in the class.
        suite = [] if name.startswith(owner) or path.endswith(".rb") else [owner]
        return "::".join([*filter(None, [file]), *suite, name]), name, suite, file
    if owner == "test" and not files.find("test.py"):
        suite = [element.get("name", "") for element in suites]
        return " > ".join([*suite, name]), name, suite, file
    if not owner and parent == "pytest":
        file, _ = files.module(name.split("."))
        return file or name, name, [], file
    if "::" in owner or "::" in name.partition("[")[0]:
        *suite, title = name.split("::")
        return f"{owner}::{name}", title, suite, file
    return _in_class(owner, name, parent, file, files)


def _in_class(
    owner: str, name: str, parent: str, file: str | None, files: Files
) -> tuple[str, str, list[str], str | None]:
    parts = re.split(r"[.\\]", owner)
    suite = [part for part in re.split(r"[$+]", parts[-1]) if part]
    stem = "/".join([*parts[:-1], *suite[:1]])
    file = file or next(filter(None, (files.find(stem + ending) for ending in _CLASS_FILES)), None)
    if owner and (not file or file.endswith(".py")):
        module, classes = files.module(parts)
        if module and (parent == "pytest" or name.startswith("test")):
            return "::".join([module, *classes, name]), name, classes, module
    # The .NET logger repeats the class in the name.
    name = name.removeprefix(f"{owner}.")
    is_class = bool(suite) and not suite[0].islower()
    return "::".join(filter(None, [owner, name])), name, suite if is_class else [], file


def _is_xfail(name: str, source: str) -> bool:
    """Whether pytest is told, with no condition, that each test of this name fails."""
    decorators = (
        r"(?m)((?:^[ \t]*+@.*\n)*+)^[ \t]*+(?:async )?def " + re.escape(name.partition("[")[0]) + r"\("
    )
    found = re.findall(decorators, source) if "xfail" in source else []
    return bool(found) and all(
        re.search(r"mark\.xfail(?:\n|\(\)|\((?:reason|raises|strict)=)", each) for each in found
    )
