"""Tests as they are written in source files, and which reported result belongs to which."""

from sia.proof.sources.grafting import graft
from sia.proof.sources.inheritance import collected
from sia.proof.sources.pairing import pair
from sia.proof.sources.reading import can_inherit, read
from sia.proof.sources.shapes import SourceTest

__all__ = ["can_inherit", "collected", "file_label", "graft", "pair", "read", "scan"]


def scan(path: str, text: str) -> list[SourceTest]:
    """The tests that one file shows by itself. `collected` also finds those inherited from other files."""
    return collected({path: read(path, text)})[path]


def file_label(path: str, text: str) -> str:
    """The docstring and comments that open the file, but not a comment that belongs to its first test."""
    return read(path, text)["header"]
