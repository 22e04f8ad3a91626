"""Failures and their lessons: from one that was fixed to a candidate, and from one that is back to its lesson.

A failure is known by its signature: what stays the same when it recurs in another file, command or day.
"""

from __future__ import annotations

import os
import re

from sia.base import text
from sia.base.findings import some
from sia.base.hashes import digest
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.notes import candidates, places, repairs, unkept

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence

    from sia.base.json_types import Json
    from sia.notes.note_types import Failure, Kept, PacketNote
    from sia.notes.notebook import Notebook
    from sia.store.store import Store


_MOST_FAILURES, _MOST_LINE, _END_CHARACTERS = 5, 500, 60_000
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
# How pytest, unittest, Jest, Node, Go, Rust, Maven and JUnit head a failed test.
_TEST = (
    r"_+ (?:ERROR at \w+ of )?([\w.]+)(?:\[.*\])? _+$|(?:FAIL|ERROR): (\w+) \(|FAILED \S+::(\w+)"
    r"|(?:●|✖|not ok \d+ -) (.+?)(?: \([\d.]+m?s\))?$|(?:--- FAIL:|=== RUN) +(\S+)|---- (\S+) stdout"
    r"|thread '(?!main')([^']+)'|(?:\[ERROR\] )?(\S+) +(?:-- )?Time elapsed|\d+\) (\w+)\("
)
_PLACE = r"\S+\.\w+(?::\d+(?::\d+)?:?|\(\d+,\d+\):|:\[\d+,\d+\])"
_LEAD = (
    r'^(?:E +|(?:FAILED|ERROR) \S+ - |Caused by: |Uncaught |Exception in thread "[^"]*" |\[ERROR\] '
    r"|\[?\d{4}-\d\d-\d\d[T ][\d:.,+Z-]+\]? +)"
)
_EXCEPTION = r"(?:[\w$]+\.)*((?:[A-Z]\w*)?(?:Error|Exception|Failure))((?: \[\w+\])?(?::.*)?)$"
_OWN_EXCEPTION = r"(?:\w+\.)*([A-Z]\w+)((?:: .*)?)$"
_ASSERTION = r"assert(?:ion)?\b|expect\(|Assertion\w*Error|ComparisonFailure"
_COMPILER = (
    rf"(?:{_PLACE} (?:- )?)?((?:fatal )?error(?:\[\w+\]| TS\d+)?: .+|panic: .+)"
    r"|\S+\.(?:go|java):\[?\d+[:,]\d+[:\]] (.+)"
)
_PLAIN = (
    r"(?i)\b(?:error|fatal|not found|no such|denied|refused|cannot|can't|could not|unable to|invalid|unknown"
    r"|missing|segmentation fault|timed out|already (?:in use|exists)|no rule to|unbound)\b"
)
# These say that something failed, and not what.
_VAGUE = (
    r"(?i)error: (?:could not compile|aborting due|test failed|command failed|exit code|\(none\))"
    r"|(?:npm (?:error|ERR!) (?:code|path|a complete log|lifecycle)|make.*\*\*\* \[|exit code|[=!_-]{3}|warning\b)"
    r"|ImportError: Failed to import test module|.*\b\d+ (?:errors?|failed)\b"
)
_UNSTEADY = (
    (r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.,+Z-]*)?|\b\d\d:\d\d:\d\d(?:\.\d+)?", "TIME"),
    (r"\b\d+(?:\.\d+)? ?(?:[mnµ]?s|seconds?)\b", "TIME"),
    (
        r"\b0x[0-9a-fA-F]+\b|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|\blocalhost:\d+|(?<=@)[0-9a-f]{6,8}\b",
        "ADDRESS",
    ),
    (r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b", "ID"),
    (r"(?<![\w.~@+:/\\-])(?:[A-Za-z]:)?(?:[\w.~@+-]*[/\\])+(?=[\w.])", ""),
    (r"\btmp\w{6,}", "TMP"),
    (r"(\.[A-Za-z]+)(?::\d+)+", r"\1"),
    (r"(?i)\b(line|column|col|char|position|pid|port|process|id|goroutine)([ =:#]+)\d+", r"\1\2N"),
    (r"\b\d{5,}\b", "N"),
)
_MISSING = (
    r"(?:name|attribute|named|find module|find (?:function|value|type)|symbol:? \w+|undefined:|import) ['\"`]?([\w./:]+)"
    r"|([\w.]+)\)? is not (?:defined|a function|a constructor)"
)


def _steady(line: str) -> str:
    line = redact(line)
    # A folder's name may hold spaces, which only quotes or brackets tell from the end of the path.
    line = re.sub(r"""(?<=['"(])(?:/|[A-Z]:\\)[^'"()]*[/\\]""", "", line)
    for pattern, mark in _UNSTEADY:
        line = re.sub(pattern, mark, line)
    return shorten(line, 240)


def _in_test(error: str, test: str) -> str:
    """A comparison that failed says little without its test, where a message in words stands alone."""
    said = error.removeprefix("AssertionError: ")
    is_worded = re.fullmatch(r"[A-Za-z][\w ,.'-]+", said) and said.count(" ") > 1
    if is_worded and not re.search(r"(?i)^(?:assert|expected)|\bnot (?:true|false|none|raised)\b", said):
        return error
    return f"{said if said.startswith('assert ') else error}{f' (in {test})' if test else ''}"


def _core(line: str, before: str, after: list[str], test: str) -> str | None:
    bare = re.sub(_LEAD, "", line)
    ends_traceback = line.startswith(("E ", "FAILED ")) or before == "traceback"
    if raised := re.match(_EXCEPTION, bare) or (ends_traceback and re.match(_OWN_EXCEPTION, bare)):
        bare = raised[1] + raised[2].rstrip(":")
        needs_test = re.match(_ASSERTION, bare) or not raised[2]
        return _in_test(bare, test) if needs_test else bare
    if (ends_traceback and bare.startswith("assert ")) or line.startswith("expect("):
        return _in_test(bare, test)
    if before == "panic":
        return _in_test(line, test) if re.match(_ASSERTION, line) else f"panic: {line}"
    if compiled := re.match(_COMPILER, bare):
        said = (compiled[1] or compiled[2]).removesuffix(" [recovered]")
        # javac and rustc say what they could not find or match a few lines down.
        detail = re.search(r"symbol: +(.+)|\^ (expected .+, found .+)", "\n".join(after))
        is_general = said.endswith(("cannot find symbol", "mismatched types"))
        return f"{said}: {detail[1] or detail[2]}" if detail and is_general else said
    if test and (logged := re.match(r"\S+_test\.go:\d+: (.+)", line)):
        return f"{logged[1]} (in {test})"
    return None


def _cores(lines: list[str]) -> Iterator[str]:

    test, before, is_detailed = "", "", False
    for at, whole in enumerate(lines):
        line = whole.strip()
        if heading := re.match(_TEST, line):
            test = next(filter(None, heading.groups()))
            test = test if " " in test else test.rpartition(".")[2]
        elif not test and (frame := re.match(r'File ".*", line \d+, in (test\w*)', line)):
            test = frame[1]
        is_summary = line.startswith(("FAILED ", "ERROR ")) and " - " in line
        is_indented = whole.startswith(" ")
        # pytest's summary repeats each error, cut to the width of the terminal.
        if not (is_summary and is_detailed) and not (before == "traceback" and is_indented):
            if (core := _core(line, before, lines[at + 1 : at + 6], test)) and not re.match(_VAGUE, core):
                is_detailed = is_detailed or line.startswith("E ")
                yield core
            before = ""
        if line.startswith("Traceback ("):
            before = "traceback"
        elif re.match(r"thread '.* panicked at .*:$", line):
            before = "panic"


def _plain_errors(lines: list[str]) -> list[str]:
    shell = rf"^(?:(?:\S*/)?(?:\w*sh|\S+\.sh): (?:line \d+: |\d+: )?|{_PLACE} )"
    said = (re.sub(shell, "", re.sub(_LEAD, "", line.strip())) for line in lines)
    found = [line for line in said if re.search(_PLAIN, line) and not re.match(_VAGUE, line)]
    return [line.replace(": command not found", ": not found") for line in found[:1]]


def failures_in(output: str) -> list[Failure]:
    """The different errors in a failed command's output, in order. Output that names no error has none."""
    if len(output) > 2 * _END_CHARACTERS:
        output = f"{output[:_END_CHARACTERS]}\n{output[-_END_CHARACTERS:]}"
    lines = [line[:_MOST_LINE].rstrip() for line in re.sub(_COLOUR, "", output).splitlines()]
    lines = [line.removeprefix("Output: ") for line in lines]
    cores = list(dict.fromkeys(_cores(lines)))[: 4 * _MOST_FAILURES] or _plain_errors(lines)
    errors = list(dict.fromkeys(map(_steady, cores)))[:_MOST_FAILURES]
    return [{"signature": digest(error, 16), "error": error} for error in errors]


def missing_name(error: str) -> str | None:
    """The function, class or module that an error says is not there."""
    is_lookup = re.match(
        r"NameError|ImportError|ModuleNotFound|AttributeError|Reference|Type|[Ee]rror|undefined", error
    )
    if (
        not is_lookup
        or "circular" in error
        or "NoneType" in error
        or not (found := re.search(_MISSING, error))
    ):
        return None
    return re.split(r"[./:]", re.sub(r"\.[cm]?[jt]sx?$", "", found[1] or found[2]))[-1] or None


_DEFINES = (
    r"\b(?:def|class|func|fn|function|struct|enum|type|interface|const|let|var|public [\w<>\[\] ]{{1,60}})"
    r" +(?:\([^)]*\) )?{0}\b|(?m:^(?:exports\.)?{0} *=)"
)


def _was_written_first(store: Store, error: str, paths: Sequence[str], changes: Sequence[str]) -> bool:
    """Whether the failure was a test waiting for code that the edits then supplied."""
    if error.startswith(("NotImplementedError", "panic: not yet implemented", "panic: not implemented")):
        return True
    if (name := missing_name(error)) is None:
        return False
    if any(name in re.split("[/.]", path) for path in paths):
        return True
    contents = (text.try_read(os.path.join(store.root, path)) or "" for path in paths[:20])
    return any(re.search(_DEFINES.format(re.escape(name)), each) for each in (*changes, *contents))


def _holding(book: Notebook, failures: Sequence[Failure]) -> list[Kept]:
    marks = ",".join("?" * len(failures))
    condition = f"signature IN ({marks}) AND +kind IN ('lesson', 'solution')"
    return book.holding(condition, *(each["signature"] for each in failures))[::-1]


def _is_known(store: Store, failure: Failure) -> bool:
    if not places.has_notes(store):
        return False
    from sia.notes.notebook import Notebook

    with Notebook(store) as book:
        return bool(_holding(book, [failure]))


def changes_in(edits: Sequence[Json], paths: Collection[str]) -> list[str]:
    """The last few excerpts that a journal's edits hold for these files."""
    found = (
        f"{change['path']}: {change['excerpt']}"
        for each in edits
        for change in each.get("changes", ())
        if change["path"] in paths and change["excerpt"]
    )
    return list(dict.fromkeys(found))[-3:]


def _test_of(error: str, tests: Sequence[str]) -> str:
    own = re.search(r" \(in (.+)\)$", error)
    return next((each for each in tests if not own or own[1] in each), own[1] if own else "")


def _title(error: str, test: str, places: Sequence[str]) -> str:
    """A comparison of two values says nothing away from its test, so there the test leads."""
    file, _, symbol = places[0].partition("::")
    where = f"{symbol} in {os.path.basename(file)}" if symbol else file
    where += f" and {len(places) - 1} more" * (len(places) > 1)
    if test and re.search(rf"^(?:{_ASSERTION})| \(in .+\)$", error):
        name = re.sub(r"\[.*| \(.*", "", test).rpartition("::")[2] or test
        return f"{shorten(name, 90)} failed until {where} changed"
    return f"{shorten(error, 110)}, fixed by a change to {where}"


def fixed(
    store: Store,
    failure: Failure,
    what: str,
    tests: Sequence[str],
    paths: Sequence[str],
    edits: Sequence[Json],
) -> None:
    """`what` failed in `tests`, `paths` were edited, and then it passed."""
    from sia.code.roles import is_test_file

    paths = [path for path in paths if not path.startswith(".sia/") and not path.endswith((".log", ".out"))]
    paths.sort(key=is_test_file)
    error, changes = failure["error"], changes_in(edits, paths)
    if not paths or _was_written_first(store, error, paths, changes) or _is_known(store, failure):
        return
    changed, lines = repairs.made(store, failure["signature"], paths)
    about = [*changed, *(path for path in paths if all(each.partition("::")[0] != path for each in changed))]
    test = _test_of(error, tests)
    wrong = f"{test} failed with: {error.partition(' (in ')[0]}" if test else f"{what} failed with: {error}"
    lines = [wrong, *(lines or [f"Fixed in {some(paths, 5)}.", *changes])]
    title = _title(error, test, about)
    candidates.offer(store, candidates.Offer("fix", title, lines, about, signature=failure["signature"]))


def recalled(store: Store, failures: Sequence[Failure], told: Collection[str]) -> list[PacketNote]:
    """The newest lessons and solutions for these failures, less those already `told`. That counts as a use.

    One fix that nobody has kept yet follows them.
    """
    notes = []
    if places.has_notes(store):
        from sia.notes.note_summaries import for_packet
        from sia.notes.notebook import Notebook

        with Notebook(store, patience=1) as book:
            found = [each for each in _holding(book, failures)[:3] if each["id"] not in told]
            book.use(each["id"] for each in found)
            notes = [for_packet(book.shown(each), 600) for each in found]
    signatures = {each["signature"] for each in failures}
    fixes = [each for each in unkept.recallable(store, moments=True) if each.get("signature") in signatures]
    return [*notes, *unkept.packets(store, [each for each in fixes[:1] if each["id"] not in told], 600)]
