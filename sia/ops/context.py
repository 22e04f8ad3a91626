"""Where an operation was asked for, and how it speaks while it works."""

from __future__ import annotations

import os

from sia.base.findings import describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from sia.base.shapes import Finding


class Context:
    def __init__(
        self, root: str | None = None, cwd: str | None = None, tell: Callable[[str], None] = lambda _: None
    ) -> None:
        self.cwd = cwd or os.getcwd()
        self.start = os.path.join(self.cwd, root or ".")
        self.root_was_given = root is not None
        self.tell = tell

    def notify(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.tell(f"sia: note: {describe(finding)}")
