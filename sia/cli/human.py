"""A command's result in words, for a terminal."""

from typing import Any

from rich.console import Console
from rich.text import Text

from sia.commands.printing.workflow import show_fields
from sia.commands.registry import commands


def words(name: str, result: Any, width: int | None) -> str:
    console = Console(highlight=False, markup=False, emoji=False, width=width)
    with console.capture() as captured:
        for line in (commands(name.split()[0])[name].prints or show_fields)(result):
            console.print(line, soft_wrap=isinstance(line, Text))
    return "\n".join(line.rstrip() for line in captured.get().split("\n"))
