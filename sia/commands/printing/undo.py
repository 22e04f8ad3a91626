"""Steps and undoing them, in words for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sia.commands.terminal import Lines, styled

if TYPE_CHECKING:
    from sia.commands.undoing import ChangeDiff, Undone
    from sia.dispatch.undo.showing import FileEdit

_SIGNS = {"added": "+", "changed": "~", "removed": "-"}
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _files(files: Sequence[FileEdit], *, with_patch: bool = True) -> Lines:
    for each in files:
        symbols = " ".join(_SIGNS[symbol["status"]] + symbol["name"] for symbol in each["symbols"])
        yield styled(f"  {each['status']:<8} {each['path']}  {symbols}".rstrip())
        for line in each.get("patch", "").split("\n")[:-1] if with_patch else ():
            yield styled(f"    {line}", _COLOURS.get(line[:1], "dim"))


def show_diff(report: ChangeDiff) -> Lines:
    for step in report["steps"]:
        yield styled(f"{step['id']}  {step['kind']}  {step['at'][:16].replace('T', ' ')} UTC", "bold")
        yield from _files(step["files"]) if step["files"] else [styled("  No edits, or all are undone.")]
    way_on = "`sia change diff STEP` shows a patch, and `sia undo STEP` previews taking it back."
    nothing = (
        "No edits are on record. They are kept for tasks, and for conversations in a host with SIA's hooks."
    )
    yield styled(way_on if report["steps"] else nothing, "dim")


def show_undone(done: Undone) -> Lines:
    step, made = done["step"], done["undo"]
    yield styled(f"Took back this work of {step}:" if made else f"Undoing {step} would do this:", "bold")
    yield from _files(done["files"], with_patch=not made)
    if done["reopens_task"]:
        yield styled(f"Task {step} {'is' if made else 'would be'} open again.")
    way_on = (
        f"To undo this: sia undo {made} --apply" if made else "Nothing was changed. Add --apply to do it."
    )
    yield styled(way_on, "dim")
