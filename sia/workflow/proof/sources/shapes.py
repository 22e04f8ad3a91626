"""A test as it is written."""

from typing_extensions import TypedDict


class SourceTest(TypedDict):
    """`label` is all the text that may cite a requirement. A part of a name built at run time is `${...}`."""

    name: str
    suite: list[str]
    line: int
    label: str
    skipped: bool
