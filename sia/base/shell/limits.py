"""The bounds that keep analysis short whatever the text."""

from __future__ import annotations

MAX_TEXT = 1_000_000
MAX_DEPTH = 50
_STEPS = 100_000
_CHARACTERS_PER_STEP = 200


class Unreadable(Exception):
    """The text cannot be trusted. The message says why."""


class BadSyntax(Unreadable):
    """A shell would not accept the text either."""


class Budget:
    """One allowance of work and depth, shared by a text and every script nested in it."""

    def __init__(self) -> None:
        self.spent = 0
        self.depth = 0

    def spend(self, steps: int = 1, characters: int = 0) -> None:
        self.spent += steps + characters // _CHARACTERS_PER_STEP
        if self.spent > _STEPS:
            raise Unreadable("it is too long, or expands to too much, to be analysed")

    @property
    def is_low(self) -> bool:
        return self.spent > _STEPS // 3

    def allow_depth(self, more: int) -> None:
        if self.depth + more > MAX_DEPTH:
            raise Unreadable(f"it is nested more than {MAX_DEPTH} levels deep")

    def __enter__(self) -> None:
        self.allow_depth(1)
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1
