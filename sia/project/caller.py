"""Where a command was asked for, and how it speaks while it works."""

from __future__ import annotations

import os

from sia.base.findings import describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from sia.base.json_types import Finding


class Meter:
    """Shows how a long job is going while it is entered. This one shows nothing."""

    is_seen = False

    def __enter__(self) -> Callable[[str, int, int], None]:
        """Gives a function that takes what is being done, how much is done, and how much there is."""
        return lambda *_: None

    def table(self, rows: Sequence[Sequence[str]], caption: str) -> None:
        """For several jobs at once: a row for each, in place of the last table."""

    def __exit__(self, *_: object) -> None:
        pass


class Context:
    def __init__(
        self,
        root: str | None = None,
        cwd: str | None = None,
        tell: Callable[[str], None] = lambda _: None,
        meter: Callable[[], Meter] = Meter,
    ) -> None:
        self.cwd = cwd or os.getcwd()
        self.start = os.path.join(self.cwd, root or ".")
        self.root_was_given = root is not None
        self.tell = tell
        self.meter = meter
        # Puts a yes-or-no question to a person, where one is there. It gives None when no answer came.
        self.ask: Callable[[str], bool | None] | None = None

    def notify(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.tell(f"sia: note: {describe(finding)}")
