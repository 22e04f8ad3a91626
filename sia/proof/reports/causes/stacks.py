"""Why a JavaScript, Java, Go or Rust test failed, from the message and the stack that its runner printed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:
    from sia.proof.reports.files import Files
    from sia.proof.reports.shapes import Cause

_JS_FRAME = re.compile(
    r"^\s*+(?:at |❯ )?(?:async )?(?:[^()\n]{0,300} \(|(?<=❯ )\S+ )?(?:file://)?([^\n]{1,500}?\.\w+)(?:\?\S*)?:(\d{1,9}):\d+\)?$",
    re.MULTILINE,
)
_JS_NOT_LOADED = re.compile(
    r"Cannot find (?:module|package)|ERR_MODULE_NOT_FOUND|ERR_PACKAGE_PATH_NOT_EXPORTED|does not provide an export"
    r"|Failed to (?:load url|resolve import|resolve entry)|Transform failed|error:? TS\d+|Could not locate module"
)
_JS_ABSENT = re.compile(
    r"is not a (?:function|constructor)|Class extends value undefined|Right-hand side of 'instanceof'"
    r"|does not exist in the provided object|Cannot spy (?:on )?the|[Pp]roperty .{1,80} (?:does not exist|is not defined on)"
    r"|Error: \S+ does not exist|argument 'methodName' must be a method|Cannot stub non-existent"
)
_JS_ASSERTION = re.compile(
    r"Assertion\w*Error|ERR_ASSERTION|\bexpect(?:\(.*\))?\.\w|Snapshot .*mismatched|snapshot|Received promise"
    r"|^(?:Error: )?(?:expected |promise (?:resolved|rejected))|^assert[.(]|TestingLibraryElementError"
)
_JS_ASKS_FOR_NAME = re.compile(
    r"""typeof .*["'](?:function|undefined)["']|toBeTypeOf\(["']function|(?:toBeInstanceOf\(|instanceof )Function\b"""
    r"""|\.an?\(["']function|\bisFunction\("""
)
_JS_DEFINED = re.compile(
    r"expect\((\w+)[\w.]*\)\.(?:toBeDefined|toBeTruthy|toHaveProperty)\(|assert(?:\.ok)?\((\w+)[\w.]*\)"
)
_TIMED_OUT = re.compile(r"Exceeded timeout of|(?:Test|Hook|test) timed out|Timeout of \d+ms|TimeoutException")

_JAVA_FRAME = re.compile(r"^\s*+at (?:\S*/)?((?:[\w$]+\.)*)[\w$]+\.[^.(\n]+\((\w+\.\w+):\d+\)", re.MULTILINE)
_JAVA_ABSENT = re.compile(r"NoSuch(?:Method|Field)|NoClassDefFound|ClassNotFound|Unresolved compilation")
_JAVA_ASSERTION = re.compile(
    r"[\w.$]*(?:Assert\w*|ComparisonFailure|MultipleFailuresError|\.verification\.[\w.]+)\b"
    r"|\s*(?:Wanted but not invoked|Argument\(s\) are different)"
)
_GO_FRAME = re.compile(r"^\t(.+\.go):\d+(?: \+0x\w+)?$", re.MULTILINE)
_RUST_PANIC = re.compile(r"panicked at (?:'.*', )?(.+?):(\d{1,9}):\d+:?\n?(.*)")


def javascript_frames(text: str, files: Files) -> list[tuple[str, int]]:
    """The project's own files and lines in a stack, innermost first."""
    return [
        (file, int(line))
        for path, line in _JS_FRAME.findall(text)
        if (file := files.own(path) or files.own(unquote(path)))
    ]


def javascript(text: str, files: Files, test_file: str | None = None) -> Cause:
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


def java(text: str, files: Files, test_file: str | None = None) -> Cause:
    said = re.split(r"\n\s*+at ", text.strip(), maxsplit=1)[0]
    found = (files.find(package.replace(".", "/") + name) for package, name in _JAVA_FRAME.findall(text))
    in_test = [file == test_file or files.is_test(file) for file in found if file]
    if _JAVA_ABSENT.search(said):
        return "missing"
    if _JAVA_ASSERTION.match(said) and in_test[:1] != [False]:
        return "assertion"
    return "error" if all(in_test) or _TIMED_OUT.search(said) else "crash"


def go(text: str, files: Files) -> Cause:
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


def rust(text: str, files: Files) -> Cause:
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
