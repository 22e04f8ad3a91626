"""Start, list, diff, switch, take back or abandon changes."""

from typing import Annotated, Literal

from typing_extensions import TypedDict

from sia.base import clock
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.changes import lookup
from sia.changes.change_types import ChangeSummary
from sia.commands.common.declare import ChangeName, Input, Tool, command
from sia.commands.common.file_edits import StepName, show_files
from sia.commands.common.terminal import Lines, styled, table_of
from sia.context import packet
from sia.context.packet_types import Packet
from sia.dispatch.following import follow
from sia.dispatch.undo import symbol_diffs
from sia.dispatch.undo.reverting import find_steps, refusing_file_errors
from sia.dispatch.undo.symbol_diffs import FileEdit
from sia.project import reopening, starting
from sia.project.caller import Context
from sia.project.session import Session
from sia.store.records import Stage

PANEL = "Every day"

OtherChange = Annotated[
    str | None, Input("The change, when it is not the current one.", "NAME", positional=True)
]
Reason = Annotated[str | None, Input("Why, for the log.", "TEXT")]


class ListedChange(ChangeSummary):
    current: bool


class ChangeList(TypedDict):
    changes: list[ListedChange]


def show_changes(found: ChangeList) -> Lines:
    yield from table_of(
        [
            (
                "*" if each["current"] else "",
                each["name"],
                each["stage"] or each["state"],
                each["branch"] or "",
                each["id"],
            )
            for each in found["changes"]
        ]
    )


@command("change start", tool=Tool(is_listed=True, withheld=("from_issue",), rare=("existing",)))
def start(
    context: Context,
    name: Annotated[str | None, Input("A short name, such as csv-export.", "NAME", positional=True)] = None,
    intent: Annotated[
        str | None, Input("One sentence on what the change is for.", "INTENT", positional=True)
    ] = None,
    quick: Annotated[bool, Input("For a small fix: the intent, then only the checks.")] = False,
    source: Annotated[
        str | None, Input("Adopt a feature folder written with another tool.", "DIR", flag="--from")
    ] = None,
    existing: Annotated[
        str | None,
        Input("Draft requirements from the code or tests that are already there.", "PATH", once=True),
    ] = None,
    from_issue: Annotated[
        str | None,
        Input(
            "Take the name, intent and intake from an issue: a file, `-`, a number or a URL.",
            "REF",
            once=True,
        ),
    ] = None,
) -> Packet:
    """Start a change and make it the current one."""
    asked = starting.Request(name, intent, quick, source, existing, from_issue)
    with Session(context, thorough=True) as store:
        warnings = starting.start(store, asked, context.cwd)
        return packet.after_moving(store, warnings)


@command("change list", prints=show_changes, tool=Tool(only_reads=True))
def list_changes(context: Context) -> ChangeList:
    """List the project's changes, oldest first."""
    with Session(context) as store:
        current = lookup.current(store)
        return {
            "changes": [
                {**each, "current": bool(current and current.id == each["id"])}
                for each in lookup.summaries(store)
            ]
        }


@command("change switch")
def switch(
    context: Context, name: Annotated[str, Input("The change, by name or id.", "NAME", positional=True)]
) -> Packet:
    """Make another change the current one, for this branch of this worktree."""
    with Session(context) as store:
        with store.lock:
            lookup.choose(store, lookup.find(store, name).id)
        return packet.after_moving(store)


@command("change back")
def back(
    context: Context,
    to: Annotated[Stage, Input("The stage to do again.", "STAGE")],
    reason: Reason = None,
) -> Packet:
    """Return to an earlier stage. It and the later ones must pass again; documents and done tasks stay."""
    with Session(context, thorough=True) as store, store.lock:
        change = lookup.require_current(store)
        lookup.require_open(change)
        if to not in change.accepted:
            message = (
                f"The {to} stage is not behind this change. These are: {some(change.completed, 7) or 'none'}."
            )
            raise Refusal.of("wrong-stage", message, "Name a completed stage with --to.")
        store.append({"type": "stage.reopened", "change": change.id, "stage": to, "reason": reason or ""})
        follow(store, change)
        return packet.after_moving(store)


@command("change reopen")
def reopen(
    context: Context,
    name: OtherChange = None,
    reason: Reason = None,
) -> Packet:
    """Return a finished change to execution, as a review asks. Every proof that still holds is kept."""
    with Session(context, thorough=True) as store:
        reopening.reopen(store, name, reason or "")
        return packet.after_moving(store)


@command("change abandon")
def abandon(
    context: Context,
    name: OtherChange = None,
    reason: Reason = None,
) -> Packet:
    """Give a change up. Its history and its files stay."""
    with Session(context) as store, store.lock:
        change = lookup.find(store, name) if name else lookup.require_current(store)
        lookup.require_open(change)
        store.append({"type": "change.abandoned", "change": change.id, "reason": reason or ""})
        follow(store, change)
        return packet.after_moving(store)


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
