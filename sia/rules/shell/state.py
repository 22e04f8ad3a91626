"""What a shell remembers between commands."""

from __future__ import annotations

from sia.rules.shell import marks

MAX_STATES = 6


class State:
    """One way that the run may have gone. A variable is a list, so that arrays and `$@` are no special case."""

    def __init__(self, folder: str, variables: dict[str, list[str]]) -> None:
        self.folder = folder
        self.variables = variables
        self.pushed: tuple[str, ...] = ()
        self.options = ""
        self.printed = ""
        self.succeeded: bool | None = None
        # `exit`, `return`, `break` or `continue`, once one has been met.
        self.leaves_by = ""

    def fork(self) -> State:
        twin = State(self.folder, dict(self.variables))
        twin.pushed, twin.options, twin.printed = self.pushed, self.options, self.printed
        twin.succeeded = self.succeeded
        return twin

    def value(self, name: str) -> str:
        return next(iter(self.variables.get(name, [marks.UNKNOWN])), "")

    def is_like(self, other: State) -> bool:
        mine = (self.folder, self.succeeded, self.leaves_by, self.variables)
        return mine == (other.folder, other.succeeded, other.leaves_by, other.variables)


def merged(states: list[State], most: int = MAX_STATES) -> list[State]:
    """The distinct states that go on. If all have exited, the rest of the text is still judged."""
    kept: list[State] = []
    for state in [state for state in states if not state.leaves_by] or states:
        if len(kept) < most and not any(state.is_like(other) for other in kept):
            kept.append(state)
    return kept


def joined(folder: str, word: str) -> str:
    """The path that a word names. It starts with a mark, and not with `/`, if its beginning is unknown."""
    head = word.partition("/")[0]
    is_anchored = word.startswith(("/", marks.FRESH)) or marks.is_wholly_unknown(head)
    path = word if is_anchored else f"{folder}/{word}"
    parts = [part for part in path.split("/") if part not in ("", ".")]
    return "/" * path.startswith("/") + "/".join(parts)
