"""What a terminal shows: a result in words, and the progress of a long job."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from sia.commands.common.registry import commands
from sia.commands.common.status_printers import show_fields
from sia.project.caller import Meter

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from rich.live import Live
    from rich.progress import Progress, TaskID


def words(name: str, result: Any, width: int | None) -> str:
    console = Console(highlight=False, markup=False, emoji=False, width=width)
    if console.legacy_windows:  # it would show the escapes as they are
        console = Console(highlight=False, markup=False, emoji=False, width=width, color_system=None)
    with console.capture() as captured:
        for line in (commands(name.split()[0])[name].prints or show_fields)(result):
            console.print(line, soft_wrap=isinstance(line, Text))
    return "\n".join(line.rstrip() for line in captured.get().split("\n"))


_PATIENCE_SECONDS = 0.4


class Bar(Meter):
    is_seen = True

    def __enter__(self) -> Callable[[str, int, int], None]:
        self._due = time.monotonic() + _PATIENCE_SECONDS
        self._bar: Progress | None = None
        self._live: Live | None = None
        self._steps: dict[str, TaskID] = {}
        return self._show

    def _show(self, step: str, done: int, total: int) -> None:
        if self._bar is None:
            if time.monotonic() < self._due or done == total:
                return
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5)
            self._bar.start()
        if step not in self._steps:
            self._steps[step] = self._bar.add_task(step)
        self._bar.update(self._steps[step], completed=done, total=total)

    def table(self, rows: Sequence[Sequence[str]], caption: str) -> None:
        from rich.console import Console, Group
        from rich.live import Live

        from sia.commands.common.terminal import styled, table_of

        if self._live is None:
            self._live = Live(console=Console(stderr=True), transient=True, auto_refresh=False)
            self._live.start()
        self._live.update(Group(*table_of(rows), styled(caption, "bold")), refresh=True)

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
        if self._bar:
            self._bar.stop()
