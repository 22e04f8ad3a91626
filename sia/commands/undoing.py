"""What each task and conversation changed, and taking it back."""

from typing import Literal

from typing_extensions import TypedDict

from sia.base import clock
from sia.commands.declare import ChangeName, Tool, command
from sia.commands.file_edits import StepName, show_files
from sia.commands.terminal import Lines, styled
from sia.dispatch.undo import symbol_diffs
from sia.dispatch.undo.reverting import find_steps, refusing_file_errors
from sia.dispatch.undo.symbol_diffs import FileEdit
from sia.project.context import Context
from sia.project.session import Session


class ChangedByStep(TypedDict):
    id: str
    kind: Literal["task", "conversation", "undo"]
    at: str
    files: list[FileEdit]


class ChangeDiff(TypedDict):
    """Oldest first."""

    steps: list[ChangedByStep]


def show_diff(report: ChangeDiff) -> Lines:
    for step in report["steps"]:
        yield styled(f"{step['id']}  {step['kind']}  {step['at'][:16].replace('T', ' ')} UTC", "bold")
        yield from show_files(step["files"]) if step["files"] else [styled("  No edits, or all are undone.")]
    way_on = "`sia change diff STEP` shows a patch, and `sia undo STEP` previews taking it back."
    nothing = (
        "No edits are on record. They are kept for tasks, and for conversations in a host with SIA's hooks."
    )
    yield styled(way_on if report["steps"] else nothing, "dim")


@command("change diff", prints=show_diff, tool=Tool(only_reads=True))
def diff(context: Context, step: StepName = None, change: ChangeName = None) -> ChangeDiff:
    """Show what each task, conversation and undo changed, by file and symbol. Name one to see its patch."""
    with Session(context) as store, refusing_file_errors():
        return {
            "steps": [
                {
                    "id": each.id,
                    "kind": each.kind,
                    "at": clock.stamp(each.at),
                    "files": symbol_diffs.file_edits(store, each, with_patch=step is not None),
                }
                for each in find_steps(store, change, step)
            ]
        }
