"""What `sia change diff` and `sia undo` share: how a step is named, and how its edits print."""

from collections.abc import Sequence
from typing import Annotated

from sia.commands.common.declare import Input
from sia.commands.common.terminal import Lines, styled
from sia.dispatch.undo.symbol_diffs import FileEdit

StepName = Annotated[
    str | None, Input("A task, conversation or undo, as `sia change diff` lists it.", "STEP", positional=True)
]


_SIGNS = {"added": "+", "changed": "~", "removed": "-"}
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_files(files: Sequence[FileEdit], *, with_patch: bool = True) -> Lines:
    for each in files:
        symbols = " ".join(_SIGNS[symbol["status"]] + symbol["name"] for symbol in each["symbols"])
        yield styled(f"  {each['status']:<8} {each['path']}  {symbols}".rstrip())
        for line in each.get("patch", "").split("\n")[:-1] if with_patch else ():
            yield styled(f"    {line}", _COLOURS.get(line[:1], "dim"))
