"""What a test runner declares, and what is done with all that are declared.

Any module of this package that has a list called `RUNNERS` is found by itself.
`tests/proof/test_runners.py` has a small one, and `go.py` is a full one.
A reader must say why each test failed: see `Cause` in `reported.py`.
"""

from __future__ import annotations

import pkgutil
import posixpath
import re
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import NamedTuple

import sia.proof.runners
from sia.base import spelling
from sia.base.lazy_pattern import lazy_pattern
from sia.base.system.check_shell import SHELL
from sia.proof.runners.narrowing import CannotNarrow, Command, Narrowed, Narrowing, Wanted, as_paths, parse
from sia.proof.runners.reported import Files, Reading, TestResult, plain

# Such a program, like go-junit-report, expects the output as it is.
_READ_BY_ANOTHER = lazy_pattern(r"(?: *2>&1)? *\|&? *+(?!\||tee\b|cat\b|tail\b)")
_NONE_RAN = r"(?:\[\w+\] )?No tests? (?:files )?(?:were )?(?:found|executed|to run|is available|matches)"
# How many tests ran, and how many of them failed.
Count = tuple[int, int]


class Asked(NamedTuple):
    trial: bool = False
    only: Sequence[TestResult] = ()
    # To note what each test file executes: the project's real `root`, and the `folder` for the notes.
    record: dict[str, str] | None = None

    def names(self, ending: str) -> list[str]:
        """The outermost name of each wanted test in files of one kind. Empty when all have to run."""
        tests = [test for test in self.only if (test["file"] or ending).endswith(ending)]
        names = sorted({[*test["suite"], test["name"]][0] for test in tests})
        is_plain = all(test["file"] for test in tests) and all(re.fullmatch(r"\w+", name) for name in names)
        return names if is_plain and len("".join(names)) < SHELL.LONGEST_FILTER else []


class Runner(NamedTuple):
    """All but the name is optional. One that writes JUnit XML needs no reader: a check names its report."""

    name: str
    # From a project's root, the command for its tests. It is asked when no manifest there gives one.
    detect: Callable[[str], str | None] | None = None
    # The pattern of the words that start it, and what becomes of those that follow: it has to name each
    # test, and in a trial to go on past failures.
    launch: tuple[str, Callable[[list[str], Asked], list[str]]] | None = None
    # Each test's result, from the lines that it printed.
    read: Callable[[list[str], Files], Reading] | None = None
    # A reader gets what those of lower rank left, so what a test prints is not taken for another runner.
    rank: int = 50
    # From the whole output, a count for each run of it there. `closing` makes one of a pattern.
    totals: Sequence[Callable[[str], list[Count]]] = ()
    # The patterns of a line which says that no test ran, and of one which says that some could not be built.
    none_ran: str = ""
    broken: str = ""
    narrowing: Narrowing | None = None


@cache
def runners() -> list[Runner]:
    found = pkgutil.iter_modules(sia.proof.runners.__path__, "sia.proof.runners.")
    declared = (runner for each in found for runner in getattr(import_module(each.name), "RUNNERS", ()))
    return sorted(declared, key=lambda runner: runner.rank)


def without_words(words: list[str], pattern: str) -> list[str]:
    return [word for word in words if not re.fullmatch(pattern, word)]


def adapt(command: str, asked: Asked) -> str:
    for runner in runners():
        command = _changed(command, *runner.launch, asked) if runner.launch else command
    return command


def _changed(command: str, start: str, change: Callable[[list[str], Asked], list[str]], asked: Asked) -> str:
    def replace(found: re.Match[str]) -> str:
        if found[1] is None or _READ_BY_ANOTHER.match(command, found.end()):
            return found[0]
        head = without_words(found[1].split(), "-q|--quiet")
        return " ".join([*head, *change(re.findall(SHELL.WORD, found[2]), asked)])

    # Any other word is matched too, so that quoted text is passed over.
    return re.sub(rf"({start})(?![^\s;&|)])((?: +(?!\d*[<>]|#){SHELL.WORD})*)|{SHELL.WORD}", replace, command)


class Printed(NamedTuple):
    by_format: dict[str, list[TestResult]]
    rest: str


def read_printed(output: str, files: Files) -> Printed:
    lines = plain(output).split("\n")
    by_format = {}
    for runner in runners():
        tests, lines = runner.read(lines, files) if runner.read else Reading([], lines)
        if tests:
            by_format[runner.name] = tests
    return Printed(by_format, "\n".join(lines))


class Totals(NamedTuple):
    """`executed` is None when the output does not say."""

    executed: int | None
    failed: bool


def number_of(text: str, *labels: str) -> int:
    """The sum of the numbers that stand before a label, or after one that ends in `:` or `=`."""
    patterns = (
        rf"{label} *(\d{{1,9}})" if label[-1] in ":=" else rf"\b(\d{{1,9}}) {label}" for label in labels
    )
    return sum(int(found[1]) for pattern in patterns if (found := re.search(pattern, text, re.IGNORECASE)))


def adding(passed: tuple[str, ...], failed: tuple[str, ...]) -> Callable[[str], Count]:
    return lambda text: (number_of(text, *passed, *failed), number_of(text, *failed))


def from_total(total: str, skipped: tuple[str, ...], failed: tuple[str, ...]) -> Callable[[str], Count]:
    return lambda text: (max(0, number_of(text, total) - number_of(text, *skipped)), number_of(text, *failed))


PASSED_FAILED = adding(("passed",), ("failed", "errors?"))


def closing(pattern: str, count: Callable[[str], Count] = PASSED_FAILED) -> Callable[[str], list[Count]]:
    """`pattern` matches a runner's closing lines, and `count` reads them."""
    return lambda text: [count(found[0]) for found in re.finditer(f"\\n(?:{pattern})", text, re.MULTILINE)]


def read_totals(text: str) -> Totals:
    """A failure in any binary, package or session counts."""
    # Patterns that start with a line break are searched far faster than those that start with `^`.
    text = "".join(f"\n{line}" for line in text.split("\n") if len(line) < 500)

    def says(*patterns: str) -> bool:
        return re.search(f"\\n(?:{'|'.join(filter(None, patterns))})", text) is not None

    counts = [count for runner in runners() for find in runner.totals for count in find(text)]
    broken = says(*(runner.broken for runner in runners()))
    if not counts:
        return Totals(0 if says(_NONE_RAN, *(runner.none_ran for runner in runners())) else None, broken)
    return Totals(sum(ran for ran, _ in counts), broken or any(failed for _, failed in counts))


def _narrowings() -> dict[str, Narrowing]:
    return {each.narrowing.program: each.narrowing for each in runners() if each.narrowing}


def is_alone(root: str, command: str) -> bool:
    """Whether the command starts a known test runner and nothing else."""
    try:
        return not parse(root, command, _narrowings()).has_earlier_steps
    except CannotNarrow:
        return False


def narrow(command: str, own_form: str | None, wanted: Wanted, folder: str = "") -> Narrowed:
    """The command that runs only some test files, and none that the whole command would not."""
    if folder:
        inner = wanted.seen_from(folder)
        if not own_form and any(path.startswith("../") for path in inner.files):
            raise CannotNarrow("it runs tests outside its folder")
        found = narrow(command, own_form, inner)
        return found._replace(files=[posixpath.normpath(f"{folder}/{path}") for path in found.files])
    if any(spelling.is_held_otherwise(wanted.root, path) for path in (*wanted.files, *wanted.spared)):
        raise CannotNarrow(
            "the disk spells a test file's name otherwise than git, and runners compare names as text"
        )
    if own_form:
        listed = Command("", [], [], []).spelled(as_paths(wanted.files))
        found = Narrowed(own_form.replace("{files}", listed), list(wanted.files))
    else:
        known = _narrowings()
        parsed = parse(wanted.root, command, known)
        found = known[parsed.runner].narrow(parsed, wanted)
        if parsed.has_earlier_steps and wanted.files and not found.files:
            raise CannotNarrow("an earlier step of its package script may run the tests")
    if found.files and len(found.command) > SHELL.LONGEST_COMMAND:
        raise CannotNarrow("there are too many files to name")
    return found
