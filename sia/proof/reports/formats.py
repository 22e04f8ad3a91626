"""The table of formats that are read from a command's output. A new one is a module and a row."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from sia.proof.reports import cargo, go, tap, unittest
from sia.proof.reports.results import Reading, plain

if TYPE_CHECKING:
    from sia.proof.reports.files import Files
    from sia.proof.reports.shapes import TestResult

# Each reader gets what the ones before it left, so what a test prints is not taken for another runner.
FORMATS: dict[str, Callable[[list[str], Files], Reading]] = {
    "go": go.read,
    "cargo": cargo.read,
    "unittest": unittest.read,
    "tap": tap.read,
}


class Printed(NamedTuple):
    by_format: dict[str, list[TestResult]]
    rest: str


def read(output: str, files: Files) -> Printed:
    lines = plain(output).split("\n")
    by_format = {}
    for name, reader in FORMATS.items():
        tests, lines = reader(lines, files)
        if tests:
            by_format[name] = tests
    return Printed(by_format, "\n".join(lines))
