"""What each task and conversation changed, and taking it back."""

import contextlib
import os
from collections.abc import Iterator
from typing import Annotated, Literal

from typing_extensions import TypedDict

from sia.base import clock, paths
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.changes import lookup
from sia.changes.change import Change
from sia.commands.declare import ChangeName, Input, Tool, command
from sia.commands.printing.undo import show_diff, show_undone
from sia.dispatch import claims
from sia.dispatch.undo import mainline, reverting, showing, steps
from sia.dispatch.undo.ledger import Step
from sia.dispatch.undo.showing import FileEdit
from sia.project.context import Context
from sia.project.session import Session
from sia.store.store import Store
from sia.workflow import gates

StepName = Annotated[
    str | None, Input("A task, conversation or undo, as `sia change diff` lists it.", "STEP", positional=True)
]


class ChangedByStep(TypedDict):
    id: str
    kind: Literal["task", "conversation", "undo"]
    at: str
    files: list[FileEdit]


class ChangeDiff(TypedDict):
    """Oldest first."""

    steps: list[ChangedByStep]


class Undone(TypedDict):
    """`files` is what the undo does. `undo` is the step that it became, and null in a preview."""

    step: str
    files: list[FileEdit]
    reopens_task: bool
    undo: str | None


@contextlib.contextmanager
def _files_in_reach() -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        fix = "Check the permissions and the free space there, then try again."
        raise Refusal.of("undo-failed", f"A file cannot be read or written: {cause}.", fix) from None


def _change(store: Store, name: str | None) -> Change | None:
    return lookup.find(store, name) if name else lookup.current(store)


def _steps(store: Store, change: str | None, name: str | None) -> list[Step]:
    """The change's steps or, given a name, the one step. With no current change, those of every change."""
    chosen = _change(store, change)
    found = [step for step in steps.everything(store) if not chosen or step.change in ("", chosen.id)]
    mainline.take_off(store, found)
    if name is None:
        began = chosen.start["at"] if chosen else ""
        # What a removed worktree did outside a task may never have been merged, so it has to be named.
        recent = (
            each for each in found if each.change or (clock.stamp(each.at) >= began and not each.is_left)
        )
        return [step for step in recent if step.files]
    if exact := [step for step in found if step.id == name]:
        return exact[-1:]
    begun = [step for step in found if step.kind == "conversation" and step.id.startswith(name)]
    if len(begun) > 1:
        message = f"{name} may mean {some([step.id for step in begun])}."
        raise Refusal.of("undo-ambiguous", message, "Give more of the id.")
    if not begun:
        known = some([step.id for step in reversed(found) if step.files]) or "none"
        message = f"This checkout has no edits on record for {name!r}. Steps that have some: {known}."
        raise Refusal.of(
            "unknown-step", message, "Run `sia change diff`; add --change NAME for another change."
        )
    return begun


@command("change diff", prints=show_diff, tool=Tool(only_reads=True))
def diff(context: Context, step: StepName = None, change: ChangeName = None) -> ChangeDiff:
    """Show what each task, conversation and undo changed, by file and symbol. Name one to see its patch."""
    with Session(context) as store, _files_in_reach():
        return {
            "steps": [
                {
                    "id": each.id,
                    "kind": each.kind,
                    "at": clock.stamp(each.at),
                    "files": showing.file_edits(store, each, with_patch=step is not None),
                }
                for each in _steps(store, change, step)
            ]
        }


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
    with Session(context, thorough=True) as store, store.lock, _files_in_reach():
        within = file and _place(context, store.root, file)
        for each in reversed(_steps(store, change, step)):
            if wanted := reverting.inverse(store, each, within, symbol):
                break
        else:
            what = " in ".join(filter(None, (symbol, file))) or "any file"
            message = (
                f"No edit to {what} is on record{f' for {step}' if step else ''}, or it is undone already."
            )
            raise Refusal.of("nothing-to-undo", message, "sia change diff")
        planned = reverting.work_out(store, each, wanted, is_of_whole_files=symbol is None)
        files = [showing.file_edit(store, [edit], with_patch=True) for edit in planned.edits]
        written = [each["path"] for each in files]
        # An undo or a conversation has no change of its own, and the current one's tasks must not bar it.
        chosen = _change(store, change)
        held = claims.against(store, each.change or (chosen.id if chosen else ""), each.id, written)
        gates.decide(held, store.config, "Nothing was undone.")
        made = reverting.apply(store, planned) if apply else None
        return {"step": each.id, "files": files, "reopens_task": bool(planned.record), "undo": made}
