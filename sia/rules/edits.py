"""An edit to one file, as much of it as is known: a path before the write, or both sides from a diff."""

from __future__ import annotations

from sia.base.hashes import digest
from sia.base.redaction import REDACTED, redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sia.rules.scopes import Target


class Edit:
    """`before` and `after` are None when unknown or binary. With `is_fragment`, `after` is only the added text."""

    def __init__(
        self,
        target: Target,
        before: str | None = None,
        after: str | None = None,
        *,
        is_fragment: bool = False,
        is_deletion: bool = False,
        origin: tuple[str, str] | None = None,
    ) -> None:
        self.target = target
        self.path = target.path
        self.before = before
        self.after = after
        self.is_fragment = is_fragment
        self.is_deletion = is_deletion
        self.origin = origin  # the path and the text of the file that this one was moved from

    @property
    def token(self) -> str | None:
        """A hash of what the edit leaves, when all of that is known."""
        return (
            None if self.is_fragment or self.after is None else digest(f"{self.is_deletion} {self.after}", 16)
        )

    def _is_new(self) -> Iterator[bool]:
        """A line that only moved or was re-indented is not new."""
        spare: dict[str, int] = {}
        for line in (self.before or "").split("\n"):
            spare[line.strip()] = spare.get(line.strip(), 0) + 1
        has_redactions = REDACTED in (self.before or "")  # a base's stored copy has lost its secrets
        for line in (self.after or "").split("\n"):
            key = line.strip()
            if has_redactions and not spare.get(key):
                key = redact(key)
            spare[key] = spare.get(key, 0) - 1
            yield spare[key] < 0

    def new_lines(self) -> set[int]:
        """The numbers of the lines of `after` that this edit adds."""
        if self.after is None or (self.before is None and not self.is_fragment):
            return set()
        return {number for number, is_new in enumerate(self._is_new(), 1) if is_new}
