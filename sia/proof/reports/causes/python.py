"""Why a Python test failed, from the exception and its frames."""

from __future__ import annotations

import ast
import functools
import re
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sia.proof.reports.files import Files
    from sia.proof.reports.shapes import Cause

_ASSERTIONS = {"AssertionError", "Failed", "DocTestFailure"}
_NOT_LOADED = {"ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError"}
_SIGNATURE = (
    r"unexpected keyword|invalid keyword|multiple values for|positional(?:-only)? arguments?"
    r"|required keyword-only|takes (?:no|exactly|at most|at least) .{0,30}arguments?|missing a required argument"
)
_PROTOCOL = (
    r"object (?:is not|does not support|doesn't support)|has no len|unsupported operand|not supported between"
)
_BUILT_IN = r"'(?:NoneType|bool|int|float|str|bytes|list|tuple|dict|set|frozenset|generator|coroutine)'"
_LACKS = re.compile(
    rf"{_SIGNATURE}|No module named|cannot import name|can't open file|does not have the attribute"
    rf"|(?<!'NoneType' object )has no attribute"
)
_ASKS_FOR_NAME = re.compile(
    r"\b(?:hasattr|callable|find_spec|assertHasAttr|is(?:function|class|method)|signature|getfullargspec)\("
    r"|\b(?:in |assertIn\(.*)(?:dir|vars)\(|__all__|\bin [\w.]+\.__dict__"
    r"|(?:assert |assertTrue\(|assertIsNotNone\()getattr\([^()]*, *None\)(?: is not None|\)|,|$)"
)
_FRAME = re.compile(r' *(?:\| +)?File "(.+)", line (\d{1,9})(?:, in (.+))?$')
_PYTEST_FRAME = re.compile(r"(\S.*\.py):(\d{1,9}):(?: in (\S+)| ([\w.]*))?$")
_RAISED = re.compile(r"([A-Za-z_][\w.<>]*)(?::|$)")


class Raised(NamedTuple):
    """`kinds` names the exception's class and its bases. Frames are (path, line, function), outermost first."""

    kinds: Sequence[str]
    message: str
    frames: Sequence[tuple[str, int, str]]


class _Frame(NamedTuple):
    is_test: bool
    function: str
    statement: str
    file: str


def cause(chain: Sequence[Raised], files: Files, test_file: str | None = None) -> Cause:
    """`chain` has the exception that ended the test, and then those that were being handled at the time."""
    if not chain:
        return "error"
    first, *earlier = (_judge(raised, files, test_file) for raised in chain)
    return "missing" if first != "crash" and earlier[:1] == ["missing"] else first


def _judge(raised: Raised, files: Files, test_file: str | None) -> Cause:
    kinds = set(raised.kinds)
    frames = [
        _Frame(file == test_file or files.is_test(file), function, _statement(files.text(file), line), file)
        for path, line, function in raised.frames
        if (file := files.own(path))
    ]
    last_test = max((at for at, frame in enumerate(frames) if frame.is_test), default=-1)
    below = frames[last_test + 1 :]
    test = frames[last_test] if last_test >= 0 else _Frame(True, "", "", "")
    if kinds & _NOT_LOADED and not (below and below[-1].statement.startswith("raise")):
        return "missing"
    if any(frame.function == "<module>" for frame in frames[1:]) and "import" in test.statement:
        return "missing"
    if "Failed" in kinds and raised.message.startswith("Timeout"):
        return "error"
    if kinds & _ASSERTIONS and not below:
        lacks = _ASKS_FOR_NAME.search(test.statement) or _LACKS.search(raised.message)
        return "missing" if lacks else "assertion"
    if _lacks_name(raised, test, below, files.text(test.file) if test.file else ""):
        return "missing"
    return "error" if all(frame.is_test for frame in frames) else "crash"


def _lacks_name(raised: Raised, test: _Frame, below: list[_Frame], source: str) -> bool:
    message = raised.message
    if "AttributeError" in raised.kinds:
        looks_up = not below or re.fullmatch(r"__(?:get|set|del)attr(?:ibute)?__", below[0].function)
        return bool(looks_up) and not re.match(_BUILT_IN, message)
    if "NameError" in raised.kinds:
        return not below and "import *" in source
    if "TypeError" not in raised.kinds:
        return False
    if re.search(_SIGNATURE, message):
        passes_on = all(re.search(r"[(,]\s*\*", frame.statement) for frame in below)
        keywords = re.findall(r"'(\w+)'", message) if "keyword" in message else []
        return passes_on or any(re.search(rf"\b{word}=", test.statement) for word in keywords[:1])
    names = re.findall(r"'[\w.]+'", message)
    return (
        not below and bool(re.search(_PROTOCOL, message)) and not all(re.match(_BUILT_IN, n) for n in names)
    )


@functools.lru_cache(maxsize=32)
def _statements(source: str) -> list[tuple[int, int]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    simple = (node for node in nodes if isinstance(node, ast.stmt) and not hasattr(node, "body"))
    return [(node.lineno, node.end_lineno or node.lineno) for node in simple]


def _statement(source: str, line: int) -> str:
    first, last = next((span for span in _statements(source) if span[0] <= line <= span[1]), (line, line))
    return " ".join(text.strip() for text in source.split("\n")[first - 1 : last])


def printed(text: str) -> list[Raised]:
    """The exceptions in tracebacks as Python or pytest prints them, the last one first."""
    chain = []
    for part in re.split(r"\n(?:During handling of the above|The above exception was the direct).*", text):
        lines = part.split("\n")
        raised = _from_pytest(lines) if any(line.startswith("E  ") for line in lines) else _from_python(lines)
        chain += [raised] if raised else []
    return chain[::-1]


def _from_python(lines: list[str]) -> Raised | None:
    frames: list[tuple[str, int, str]] = []
    for index, line in enumerate(lines):
        if found := _FRAME.match(line):
            frames.append((found[1], int(found[2]), found[3] or ""))
        elif (kind := _RAISED.match(line)) and (frames or kind[1].endswith("Error")):
            message = "\n".join([line[kind.end() :].strip(), *lines[index + 1 :]])
            return Raised([kind[1].rpartition(".")[2]], message, frames)
    return None


def _from_pytest(lines: list[str]) -> Raised:
    places = [found for line in lines if (found := _PYTEST_FRAME.match(line))]
    said = [line[1:].strip() for line in lines if line.startswith("E  ")]
    named = next((found for line in said if (found := _RAISED.match(line))), None)
    kind = (places[-1][4] if places else "") or (named[1] if named else "")
    kind = "AssertionError" if said[0].startswith("assert ") else kind
    message = "\n".join(said).removeprefix(f"{kind}: ")
    return Raised([kind.rpartition(".")[2]], message, [(at[1], int(at[2]), at[3] or "") for at in places])
