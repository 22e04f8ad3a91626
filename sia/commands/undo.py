"""Take back one step's edits."""

import os
from typing import Annotated

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.commands.common.declare import ChangeName, Input, command
from sia.commands.common.file_edits import StepName, show_files
from sia.commands.common.terminal import Lines, styled
from sia.dispatch import claims
from sia.dispatch.undo import reverting, symbol_diffs
from sia.dispatch.undo.reverting import chosen_change, find_steps, refusing_file_errors
from sia.dispatch.undo.symbol_diffs import FileEdit
from sia.project.caller import Context
from sia.project.session import Session
from sia.workflow import gates

PANEL = "Agents and models"


class Undone(TypedDict):
    """`files` is what the undo does. `undo` is the step that it became, and null in a preview."""

    step: str
    files: list[FileEdit]
    reopens_task: bool
    undo: str | None


def show_undone(done: Undone) -> Lines:
    step, made = done["step"], done["undo"]
    yield styled(f"Took back this work of {step}:" if made else f"Undoing {step} would do this:", "bold")
    yield from show_files(done["files"], with_patch=not made)
    if done["reopens_task"]:
        yield styled(f"Task {step} {'is' if made else 'would be'} open again.")
    way_on = (
        f"To undo this: sia undo {made} --apply" if made else "Nothing was changed. Add --apply to do it."
    )
    yield styled(way_on, "dim")


def _place(context: Context, root: str, given: str) -> str:
    """A link is meant itself, and not what it leads to."""
    folder, name = os.path.split(given)
    if not os.path.islink(os.path.join(context.cwd, given)):
        return paths.within(root, given, context.cwd)
    return f"{paths.within(root, folder or '.', context.cwd)}/{name}".lstrip("/")


@command("undo", prints=show_undone)
def undo(
    context: Context,
    step: StepName = None,
    file: Annotated[str | None, Input("Only this file or folder.", "PATH")] = None,
    symbol: Annotated[str | None, Input("Only this function, class or other symbol.", "NAME")] = None,
    change: ChangeName = None,
    apply: Annotated[bool, Input("Change the files. Without it, this is a preview.")] = False,
) -> Undone:
    """Take back one step's edits, or one file or symbol of them, and keep the edits made since.

    With no STEP it is the latest that fits. A conflict refuses the whole. An undo is a step that can be undone.
    """
    with Session(context, thorough=True) as store, store.lock, refusing_file_errors():
        within = file and _place(context, store.root, file)
        for each in reversed(find_steps(store, change, step)):
            if wanted := reverting.inverse(store, each, within, symbol):
                break
        else:
            what = " in ".join(filter(None, (symbol, file))) or "any file"
            message = (
                f"No edit to {what} is on record{f' for {step}' if step else ''}, or it is undone already."
            )
            raise Refusal.of("nothing-to-undo", message, "sia change diff")
        planned = reverting.work_out(store, each, wanted, is_of_whole_files=symbol is None)
        files = [symbol_diffs.file_edit(store, [edit], with_patch=True) for edit in planned.edits]
        written = [each["path"] for each in files]
        # An undo or a conversation has no change of its own, and the current one's tasks must not bar it.
        chosen = chosen_change(store, change)
        held = claims.against(store, each.change or (chosen.id if chosen else ""), each.id, written)
        gates.decide(held, store.config, "Nothing was undone.")
        made = reverting.apply(store, planned) if apply else None
        return {"step": each.id, "files": files, "reopens_task": bool(planned.record), "undo": made}
