"""Tests and their classes, as they are written."""

from typing import NotRequired

from typing_extensions import TypedDict


class SourceTest(TypedDict):
    """`label` is all the text that may cite a requirement. A part of a name built at run time is `${...}`.

    An inherited test has the file and the class where it is written as `origin`. If that is another file, it has no
    lines here: its span is empty, at the class that inherits it.
    """

    name: str
    suite: list[str]
    line: int
    end_line: int
    label: str
    skipped: bool
    fingerprint: str
    words: list[str]
    assertions: int
    origin: NotRequired[list[str]]


class SourceClass(TypedDict):
    """`members` are all the methods that it defines, and `bases` are dotted names."""

    suite: list[str]
    line: int
    label: str
    skipped: bool
    is_base: bool
    bases: list[str]
    members: list[str]


class Reading(TypedDict):
    """`imports` has the dotted path of each imported name."""

    header: str
    tests: list[SourceTest]
    classes: list[SourceClass]
    imports: dict[str, str]
