"""Python's unittest, which is run with `-v`.

A test's own output lands between its name and its verdict, so every verdict up to the next test is weighed,
and the list of failures at the end overrules them.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from sia.base import system
from sia.base.lazy_pattern import lazy_pattern
from sia.code.imports.file_tree import stem
from sia.proof.runners import failure_causes
from sia.proof.runners.narrowing import Command, Narrowed, Narrowing, Wanted, refuse
from sia.proof.runners.reported import (
    UNFINISHED,
    Cause,
    Files,
    Outcome,
    Reading,
    TestResult,
    held_to,
    result,
    worst,
)
from sia.proof.runners.runner import (
    Asked,
    Runner,
    closing,
    from_total,
    without_words,
)

_TITLE = r"([^\s()]++) \(([^\s()]*+)\)"
_START = lazy_pattern(rf"{_TITLE}(?: \.\.\.(?: |$)|$)")
# The name of a test that follows output with no line end.
_GLUED = lazy_pattern(r"test\w{0,200}+ \([\w.]{1,500}+\) \.\.\. ")
_PROBLEM = lazy_pattern(rf"(FAIL|ERROR|UNEXPECTED SUCCESS): {_TITLE}(.*)")
_VERDICT = lazy_pattern(r"(ok|FAIL|ERROR|expected failure|unexpected success|skipped ['\"](.{0,2000})['\"])$")
_RAN = lazy_pattern(r"Ran \d+ tests? in [\d.]+s$")
_CLOSING = lazy_pattern(r"(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$")
_DOUBLE_RULE, _RULE = "=" * 70, "-" * 70
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


class _Started(NamedTuple):
    name: str
    owner: str
    lines: list[str]


def read(lines: list[str], files: Files) -> Reading:
    tests: list[TestResult] = []
    rest: list[str] = []
    position = 0
    while position < len(lines):
        if not _opens_test(lines, position):
            rest.append(lines[position])
            position += 1
            continue
        end = _end_of_run(lines, position)
        tests += _run(lines[position:end], files)
        position = end
    return Reading(worst(tests), rest)


def _opens_test(lines: list[str], position: int) -> bool:
    """A test with a docstring has its name on one line and the dots on the next."""
    start = _START.match(lines[position])
    if not start or not ("." in start[2] or start[1] in _FIXTURES or _documented(lines, position)):
        return False
    return " ..." in start[0] or (position + 1 < len(lines) and " ..." in lines[position + 1])


def _documented(lines: list[str], position: int) -> bool:
    return position + 1 < len(lines) and lines[position + 1].startswith("Doctest: ")


def _end_of_run(lines: list[str], position: int) -> int:
    for index in range(position + 1, len(lines) - 2):
        if lines[index - 1] == _RULE and _RAN.match(lines[index]) and _CLOSING.match(lines[index + 2]):
            return index + 3
    return len(lines)


def _run(lines: list[str], files: Files) -> list[TestResult]:
    closing = _CLOSING.match(lines[-1]) if len(lines) > 3 and _RAN.match(lines[-3]) else None
    body = lines[:-4] if closing else lines
    problems = [i for i in range(1, len(body)) if body[i - 1] == _DOUBLE_RULE and _PROBLEM.match(body[i])]
    tests = []
    listed = closing is not None and (bool(problems) or closing[1] != "FAILED")
    for test in _started([part for line in body for part in _unglued(line)]):
        tests.append(_result(test.name, test.owner, files, *_verdict(test, closing is not None, listed)))
    for begin, end in zip(problems, [*problems[1:], len(body) + 1], strict=False):
        tests.append(_problem(body[begin : end - 1], files))
    if closing and closing[1] == "FAILED" and all(test["outcome"] != "failed" for test in tests):
        tests.append(result("unittest", "unittest", [], None, "failed", lines[-1]))
    if not closing:
        return tests
    expected = re.search(r"expected failures=(\d{1,9})", lines[-1])
    return held_to(worst(tests), int(lines[-3].split()[1][:9]) - int(expected[1] if expected else 0))


def _unglued(line: str) -> list[str]:
    """Before 3.11, a test whose subtests failed has no verdict, so the next name follows on its line too."""
    first = _START.match(line)
    cuts = [found.start() for found in _GLUED.finditer(line, first.end() if first else 0)]
    return [line[start:end] for start, end in zip([0, *cuts], [*cuts, len(line)], strict=True)]


def _started(lines: list[str]) -> list[_Started]:
    started: list[_Started] = []
    in_problem = False
    for index, line in enumerate(lines):
        if line == _DOUBLE_RULE and index + 1 < len(lines) and _PROBLEM.match(lines[index + 1]):
            in_problem = True
        elif _opens_test(lines, index):
            in_problem = False
            position = 0
            while start := _START.match(line, position):
                started.append(_Started(start[1], start[2], []))
                position = start.end()
            started[-1].lines.append(line[position:])
        elif started and not in_problem:
            started[-1].lines.append(line)
    return started


def _verdict(test: _Started, closed: bool, listed: bool) -> tuple[Outcome, str]:
    """`listed` means that the failures are named at the end, so a stray ERROR here is someone else's."""
    verdicts = [found for line in test.lines if (found := _VERDICT.search(line[-2100:]))]
    words = {found[1] for found in verdicts}
    if "unexpected success" in words:
        return "failed", "unexpected success"
    if words & {"FAIL", "ERROR"} and not listed:
        return "failed", ""
    for found in verdicts:
        if found[1] == "expected failure" or found[2] is not None:
            return "skipped", found[1] if found[2] is None else found[2]
    if "ok" in words:
        return "passed", ""
    return ("skipped", "unittest gave no verdict.") if closed else ("failed", UNFINISHED)


def _problem(lines: list[str], files: Files) -> TestResult:
    title = _PROBLEM.match(lines[0])
    assert title
    trace = lines[lines.index(_RULE) + 1 :] if _RULE in lines else []
    frames = [index for index, line in enumerate(trace) if line.startswith('  File "')]
    after = trace[frames[-1] + 1 :] if frames else trace
    said = next((after[index:] for index, line in enumerate(after) if line[:1].strip()), [title[1].lower()])
    places = (re.match(r'  File "(.*)", line (\d+)', trace[index]) for index in reversed(frames))
    place = next((f"at {file}:{at[2]}" for at in places if at and (file := files.find(at[1]))), "")
    message = "\n".join([*said, title[4], place])
    return _result(title[2], title[3], files, "failed", message, _cause(title, "\n".join(trace), files))


def _cause(title: re.Match[str], trace: str, files: Files) -> Cause:
    if title[3].startswith("unittest.loader."):
        return "missing"
    if "Failed doctest test" in trace and "Exception raised:" not in trace:
        return "assertion"
    chain = failure_causes.python_exceptions(trace)
    cause = failure_causes.python_cause(chain, files, files.module(title[3].split("."))[0])
    in_set_up = any(function.startswith("setUp") for raised in chain[:1] for _, _, function in raised.frames)
    # FAIL is unittest's word for any subclass of AssertionError.
    if cause == "assertion" or (cause == "error" and title[1] == "FAIL"):
        return "error" if in_set_up else "assertion"
    return cause


def _unescaped(name: str) -> str:
    """Python escapes the letters that the encoding of its stderr lacks, as cp1252 lacks most."""
    return re.sub(
        r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})", lambda found: chr(int(found[0][2:], 16)), name
    )


def _result(
    name: str, owner: str, files: Files, outcome: Outcome, message: str, cause: Cause = "error"
) -> TestResult:
    name, owner = _unescaped(name), _unescaped(owner)
    if owner.startswith("unittest.loader."):
        # A module that could not be imported, or skipped itself. Some versions print only its last part.
        dotted = owner.split(".", 3)[3] if owner.count(".") > 2 else name
        file, inner = files.module(dotted.split("."))
        return result("::".join([file, *inner]) if file else dotted, name, [], file, outcome, message, cause)
    method = owner.rpartition(".")[2]
    if method.startswith("test") and name.endswith(method):
        name = method
    parts = owner.removesuffix(f".{name}").split(".")
    file, suite = files.module(parts)
    id = "::".join([file, *suite, name]) if file else ".".join([*parts, name])
    return result(id, name, suite, file, outcome, message, cause)


def _narrow(command: Command, wanted: Wanted) -> Narrowed:
    refuse(command, "-k.*")
    files = wanted.ending(".py")
    modules = sorted({stem(path.removesuffix("/__init__.py") if "/" in path else path) for path in files})
    return Narrowed(command.spelled(last=[word for each in modules for word in ("-k", f"*{each}.*")]), files)


_MOST_NAMED = 20


def _adapt(words: list[str], asked: Asked) -> list[str]:
    cut = int(words[:1] == ["discover"])
    dropped = "-q|--quiet|-f|--failfast" if asked.trial else "-q|--quiet"
    rest = without_words(words[cut:], dropped)
    own = (test for test in asked.only if (test["file"] or ".py").endswith(".py"))
    names = sorted({".".join([*test["suite"], test["name"]]) for test in own})
    if 0 < len(names) < _MOST_NAMED and all(re.fullmatch(r"[\w.]+\.test\w*", name) for name in names):
        rest = [word for before, word in zip(["", *rest], rest, strict=False) if "-k" not in (before, word)]
        rest += [word for name in names for word in ("-k", system.quote(f"*.{name}"))]
    return [*words[:cut], "-v", *rest]


RUNNERS = [
    Runner(
        "unittest",
        launch=(r"-m +unittest", _adapt),
        read=read,
        rank=30,
        totals=[
            closing(
                r"Ran \d+ tests? in [\d.]+s$(?:\n\n(?:OK|FAILED).*)?",
                from_total(
                    "tests?", ("skipped=", "expected failures="), (r"\(failures=", "errors=", "successes=")
                ),
            )
        ],
        narrowing=Narrowing("unittest", _narrow),
    )
]
