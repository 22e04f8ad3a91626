"""Why a test failed: its assertion, a crash of the project's code, something missing, or anything else."""

from __future__ import annotations

import ast
import functools
import os
import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from sia.base.lazy_pattern import lazy_pattern
from sia.proof.runners.reported import Cause, Files

_TAIL = 200_000
_NOT_BUILT = lazy_pattern(
    r"error(?:\[E\d+\]|:? TS\d+| CS\d+)|could not compile|COMPILATION ERROR|Compilation (?:failed|error)"
    r"|\[(?:build|setup) failed\]|^\S+\.go:\d+:\d+: |^\S+:\d+(?::\d+)?: (?:fatal )?error: |undefined reference to"
    r"|No module named|can't open file|Cannot find (?:module|package)|does not provide an export"
    r"|^SyntaxError: |while loading conftest|cannot load such file|: (?:command )?not found$",
    re.MULTILINE,
)


def of_test(text: str, files: Files, test_file: str | None, otherwise: Cause) -> Cause:
    text = text[:_TAIL]
    if "panicked at " in text:
        return rust_cause(text, files)
    if re.search(r"\.(?:java|kt|scala|groovy):\d+\)", text):
        return java_cause(text, files, test_file)
    if re.search(r'File ".+", line \d|^E  ', text, re.MULTILINE) and (chain := python_exceptions(text)):
        return python_cause(chain, files, test_file)
    if re.search(r"\.[cm]?[jt]sx?:\d+:\d", text) or re.search(r"\.[cm]?[jt]sx?$", test_file or ""):
        return javascript_cause(text, files, test_file)
    if re.search(r"^goroutine \d+ \[", text, re.MULTILINE):
        return go_cause(text, files)
    if frames := _PHP_FRAME.findall(text):
        return _php_cause(text, frames, files, otherwise)
    if (inner := _BATS_FRAME.search(text)) and not _NOT_BUILT.search(text):
        file = files.own(os.path.normpath(inner[1]))
        return "crash" if file and not files.is_test(file) else otherwise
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
_LACKS = lazy_pattern(
    rf"{_SIGNATURE}|No module named|cannot import name|can't open file|does not have the attribute"
    rf"|(?<!'NoneType' object )has no attribute"
)
_ASKS_FOR_NAME = lazy_pattern(
    r"\b(?:hasattr|callable|find_spec|assertHasAttr|is(?:function|class|method)|signature|getfullargspec)\("
    r"|\b(?:in |assertIn\(.*)(?:dir|vars)\(|__all__|\bin [\w.]+\.__dict__"
    r"|(?:assert |assertTrue\(|assertIsNotNone\()getattr\([^()]*, *None\)(?: is not None|\)|,|$)"
)
_FRAME = lazy_pattern(r' *(?:\| +)?File "(.+)", line (\d{1,9})(?:, in (.+))?$')
_PYTEST_FRAME = lazy_pattern(r"(\S.*\.py):(\d{1,9}):(?: in (\S+)| ([\w.]*))?$")
_RAISED = lazy_pattern(r"([A-Za-z_][\w.<>]*)(?::|$)")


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


def python_cause(chain: Sequence[Raised], files: Files, test_file: str | None = None) -> Cause:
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


def python_exceptions(text: str) -> list[Raised]:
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


_JS_FRAME = lazy_pattern(
    r"^\s*+(?:at |❯ )?(?:async )?(?:[^()\n]{0,300} \(|(?<=❯ )\S+ )?(?:file://)?([^\n]{1,500}?\.\w+)(?:\?\S*)?:(\d{1,9}):\d+\)?$",
    re.MULTILINE,
)
_JS_NOT_LOADED = lazy_pattern(
    r"Cannot find (?:module|package)|ERR_MODULE_NOT_FOUND|ERR_PACKAGE_PATH_NOT_EXPORTED|does not provide an export"
    r"|Failed to (?:load url|resolve import|resolve entry)|Transform failed|error:? TS\d+|Could not locate module"
)
_JS_ABSENT = lazy_pattern(
    r"is not a (?:function|constructor)|Class extends value undefined|Right-hand side of 'instanceof'"
    r"|does not exist in the provided object|Cannot spy (?:on )?the|[Pp]roperty .{1,80} (?:does not exist|is not defined on)"
    r"|Error: \S+ does not exist|argument 'methodName' must be a method|Cannot stub non-existent"
)
_JS_ASSERTION = lazy_pattern(
    r"Assertion\w*Error|ERR_ASSERTION|\bexpect(?:\(.*\))?\.\w|Snapshot .*mismatched|snapshot|Received promise"
    r"|^(?:Error: )?(?:expected |promise (?:resolved|rejected))|^assert[.(]|TestingLibraryElementError"
)
_JS_ASKS_FOR_NAME = lazy_pattern(
    r"""typeof .*["'](?:function|undefined)["']|toBeTypeOf\(["']function|(?:toBeInstanceOf\(|instanceof )Function\b"""
    r"""|\.an?\(["']function|\bisFunction\("""
)
_JS_DEFINED = lazy_pattern(
    r"expect\((\w+)[\w.]*\)\.(?:toBeDefined|toBeTruthy|toHaveProperty)\(|assert(?:\.ok)?\((\w+)[\w.]*\)"
)
_TIMED_OUT = lazy_pattern(
    r"Exceeded timeout of|(?:Test|Hook|test) timed out|Timeout of \d+ms|TimeoutException"
)

_JAVA_FRAME = lazy_pattern(
    r"^\s*+at (?:\S*/)?((?:[\w$]+\.)*)[\w$]+\.[^.(\n]+\((\w+\.\w+):\d+\)", re.MULTILINE
)
_JAVA_ABSENT = lazy_pattern(r"NoSuch(?:Method|Field)|NoClassDefFound|ClassNotFound|Unresolved compilation")
_JAVA_ASSERTION = lazy_pattern(
    r"[\w.$]*(?:Assert\w*|ComparisonFailure|MultipleFailuresError|\.verification\.[\w.]+)\b"
    r"|\s*(?:Wanted but not invoked|Argument\(s\) are different)"
)
_PHP_FRAME = lazy_pattern(r"^(\S.*\.php):\d+$", re.MULTILINE)
_PHP_ABSENT = lazy_pattern(
    r"Call to undefined (?:function|method)|(?:Class|Interface|Trait) .{1,200} (?:not found|does not exist)"
    r"|Undefined (?:class )?constant|Unknown named parameter|Too few arguments|Failed opening required"
)
_BATS_FRAME = lazy_pattern(r"^\(from function `.+' in file (.+), line \d+,$", re.MULTILINE)
_GO_FRAME = lazy_pattern(r"^\t(.+\.go):\d+(?: \+0x\w+)?$", re.MULTILINE)
_RUST_PANIC = lazy_pattern(r"panicked at (?:'.*', )?(.+?):(\d{1,9}):\d+:?\n?(.*)")


def javascript_frames(text: str, files: Files) -> list[tuple[str, int]]:
    """The project's own files and lines in a stack, innermost first."""
    return [
        (file, int(line))
        for path, line in _JS_FRAME.findall(text)
        if (file := files.own(path) or files.own(unquote(path)))
    ]


def javascript_cause(text: str, files: Files, test_file: str | None = None) -> Cause:
    frames = javascript_frames(text, files)
    in_test = [file == test_file or files.is_test(file) for file, _ in frames]
    said = re.split(r"\n\s*+(?:at |❯ )", text.strip(), maxsplit=1)[0]
    headline = said.partition("\n")[0]
    if _TIMED_OUT.search(headline) or re.search(r"snapshot was not written", said):
        return "error"
    if _JS_NOT_LOADED.search(said):
        return "missing"
    # `toThrow` prints the frames of the error that it caught before its own.
    if in_test[:1] == [False] and not re.match(r"(?:\w*Error: )?expect\(", headline):
        return "crash"
    if _JS_ABSENT.search(said):
        return "missing"
    source, line = (files.text(frames[0][0]), frames[0][1]) if frames else ("", 0)
    statement = "".join(source.split("\n")[line - 1 : line])
    if _JS_ASSERTION.search(headline):
        defined = _JS_DEFINED.search(statement)
        asks = _JS_ASKS_FOR_NAME.search(statement) or (
            defined and _is_imported(defined[1] or defined[2], source)
        )
        return "missing" if asks else "assertion"
    read = re.search(r"properties of undefined \(reading '(\w+)'", headline)
    owner = read and re.search(rf"(\w+)(?:\.\w+)*\.{read[1]}\b", statement)
    if owner and _is_imported(owner[1], source):
        return "missing"
    return "error" if all(in_test) else "crash"


def _is_imported(name: str, source: str) -> bool:
    pattern = rf"\bimport\b[^;'\"]*\b{name}\b|\b(?:const|let|var)\b[^;=]*\b{name}\b[^;=]*= *(?:require|await import)\("
    return re.search(pattern, source) is not None


def java_cause(text: str, files: Files, test_file: str | None = None) -> Cause:
    said = re.split(r"\n\s*+at ", text.strip(), maxsplit=1)[0]
    found = (files.find(package.replace(".", "/") + name) for package, name in _JAVA_FRAME.findall(text))
    in_test = [file == test_file or files.is_test(file) for file in found if file]
    if _JAVA_ABSENT.search(said):
        return "missing"
    if _JAVA_ASSERTION.match(said) and in_test[:1] != [False]:
        return "assertion"
    return "error" if all(in_test) or _TIMED_OUT.search(said) else "crash"


def _php_cause(text: str, frames: list[str], files: Files, otherwise: Cause) -> Cause:
    """PHPUnit itself tells a failed assertion from an error."""
    in_test = [files.is_test(file) for path in frames if (file := files.own(path))]
    if _PHP_ABSENT.search(text) and (in_test[:1] != [False] or "Too few arguments" in text):
        return "missing"
    return otherwise if otherwise == "assertion" or all(in_test) else "crash"


def go_cause(text: str, files: Files) -> Cause:
    panic = re.search(r"^(?:panic: |fatal error: |WARNING: DATA RACE).*", text, re.MULTILINE)
    if panic is None:
        return "assertion"
    if "test timed out" in panic[0]:
        return "error"
    # With `-trimpath` a path starts with the module's name.
    found = (
        files.own(path) or ("." in path.partition("/")[0] and files.find(path.rpartition("/")[2]))
        for path in _GO_FRAME.findall(text, panic.end())
    )
    return "crash" if any(file and not files.is_test(file) for file in found) else "error"


def rust_cause(text: str, files: Files) -> Cause:
    if re.search(r"Couldn't compile the test|^error\[E\d+\]", text, re.MULTILINE):
        return "missing"
    if re.search(r"did not panic as expected|did not contain expected string|but it's marked", text):
        return "assertion"
    panic = _RUST_PANIC.search(text)
    if panic is None:
        # A test that returns the project's `Err` is what an exception is in other languages.
        return "crash" if re.search(r"^Error: |overflowed its stack", text, re.MULTILINE) else "error"
    file, line = files.own(panic[1]), int(panic[2])
    lines = files.text(file).split("\n") if file else []
    statement = "".join(lines[line - 1 : line])
    is_doc = "Test executable failed" in text and (
        re.search("rustdoctest|doctest_bundle", panic[1]) or not file or _in_comment(lines, line, panic[3])
    )
    if not is_doc and not (file and (files.is_test(file) or _in_rust_test(lines[:line]))):
        return "crash"
    if panic[3].startswith("assertion") or re.search(r"assert\w*!|panic!|unreachable!|_err\(", statement):
        return "assertion"
    return "crash" if re.search(r"\.(?:unwrap|expect)\(", statement) or "unwrap()" in panic[3] else "error"


def _in_comment(lines: list[str], line: int, message: str) -> bool:
    """A doc test's panic names the file that holds it, with a line that may count from the example's start."""
    statement = "".join(lines[line - 1 : line]).strip()
    return statement.startswith("//") or (message.startswith("assertion") and "assert" not in statement)


def _in_rust_test(lines: list[str]) -> bool:
    """Whether the last line is in an item marked as test code, going by indentation."""
    depth = len(lines[-1]) - len(lines[-1].lstrip()) + 1 if lines else 0
    for line in reversed(lines):
        text = line.lstrip()
        indent = len(line) - len(text)
        if indent <= depth and re.match(r"#!?\[(?:cfg\((?:all\()?test\b|(?:\w+::)*(?:rs)?test\b)", text):
            return True
        if text and indent <= depth and re.fullmatch(r"\}|.*;", text.rstrip()):
            depth = indent - 1
        elif text:
            depth = min(depth, indent)
    return False
