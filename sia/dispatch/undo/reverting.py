"""Finding the step to undo, working out what that does, and doing it."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sia.base import clock, paths
from sia.base.errors import Refusal
from sia.base.findings import error, some
from sia.changes import lookup
from sia.changes.change import Change
from sia.changes.plan import Plan
from sia.dispatch import tasks
from sia.dispatch.board import Board
from sia.dispatch.undo import merging, step_log, steps, symbol_diffs
from sia.dispatch.undo.merging import Conflict
from sia.dispatch.undo.step_log import Step
from sia.dispatch.undo.symbol_diffs import Edit
from sia.store import images
from sia.store.records import Record
from sia.store.store import Store

_REASON = "Its work was undone."


class Undo(NamedTuple):
    step: Step
    # What is done to the files as they are now.
    edits: list[Edit]
    # The same in terms of the step's own images, which takes it off the step's account.
    inverse: list[Edit]
    is_of_whole_files: bool
    # What reopens the step's task.
    record: Record | None


@contextlib.contextmanager
def refusing_file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        fix = "Check the permissions and the free space there, then try again."
        raise Refusal.of("undo-failed", f"A file cannot be read or written: {cause}.", fix) from None


def chosen_change(store: Store, name: str | None) -> Change | None:
    return lookup.find(store, name) if name else lookup.current(store)


def find_steps(store: Store, change: str | None, name: str | None) -> list[Step]:
    """The change's steps or, given a name, the one step. With no current change, those of every change."""
    chosen = chosen_change(store, change)
    found = [step for step in steps.everything(store) if not chosen or step.change in ("", chosen.id)]
    merging.exclude_theirs(store, found)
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


def _symbols_named(store: Store, edits: Sequence[Edit], wanted: str) -> set[tuple[str, str]]:
    found = set()
    for edit in edits:
        before, after = symbol_diffs.versions(store, edit)
        names = (name for name in {*before.named, *after.named} if f".{name}".endswith(f".{wanted}"))
        found |= {(edit[0], name) for name in names if before.text(name) != after.text(name)}
    return {each for each in found if each[1] == wanted} or found


def inverse(store: Store, step: Step, within: str | None, symbol: str | None) -> list[Edit]:
    """The edits that take back this part of the step, newest first. None of them when it changed no such thing."""
    chosen = (path for path in sorted(step.files) if not within or paths.contains(within, path))
    edits = [edit for path in chosen for edit in reversed(step.files[path])]
    if symbol is None:
        return [(path, after, before) for path, before, after in edits]
    named = sorted(_symbols_named(store, edits, symbol))
    if len(named) > 1:
        message = f"{symbol} may mean {some([f'{name} in {path}' for path, name in named])}."
        raise Refusal.of("undo-ambiguous", message, "Give its full name, and its file with --file.")
    found: list[Edit] = []
    for path, name in named:
        for edit in reversed(step.files[path]):
            before, after = symbol_diffs.versions(store, edit)
            if before.text(name) != after.text(name):
                kind = (edit[2] or edit[1] or images.PLAIN)[0]
                found.append(
                    (path, edit[2], images.put(store, kind, symbol_diffs.put_back(before, after, name)))
                )
    return found


def require_room(root: str, path: str, leaving: set[str]) -> None:
    """`leaving` are the files that are deleted at the same time."""
    folder, place = os.path.dirname(path), os.path.join(root, path)
    while folder and folder not in leaving and not os.path.lexists(os.path.join(root, folder)):
        folder = os.path.dirname(folder)
    if folder in leaving:
        return
    if paths.keeper(path) or paths.resolve(root, folder) != folder:
        raise Conflict("now lies behind a link, or outside the project's own files")
    if not os.path.isdir(os.path.join(root, folder)):
        raise Conflict(f"cannot come back, since {folder} is now a file")
    if os.path.isdir(place) and not os.path.islink(place):
        inner = {
            paths.relative(root, os.path.join(top, each))
            for top, _, names in os.walk(place)
            for each in names
        }
        if not inner or not inner <= leaving:
            raise Conflict("is now a folder")


def work_out(store: Store, step: Step, wanted: list[Edit], *, is_of_whole_files: bool) -> Undo:
    """No file of the project is touched. One conflict refuses the whole."""
    edits: list[Edit] = []
    conflicts, leaving = [], {path for path, _, after in wanted if after is None}
    theirs = merging.their_edits(store, step.change, {edit[0] for edit in wanted})
    for path in dict.fromkeys(edit[0] for edit in wanted):
        try:
            require_room(store.root, path, leaving)
            made = now = images.keep(store, path)
            for _, base, target in (edit for edit in wanted if edit[0] == path):
                made = merging.move(store, made, base, target)
            for before, after in theirs.get(path, ()):
                made = merging.keep_theirs(store, now, made, before, after)
        except Conflict as conflict:
            fix = (
                "Undo the later edit first: with `sia undo` if `sia change diff` lists it, and otherwise by hand. "
                "Or undo less with --file or --symbol."
            )
            conflicts.append(error("undo-conflict", f"{path} {conflict}.", fix, path))
        else:
            edits += [(path, now, made)] * (now != made)
    if conflicts:
        raise Refusal(conflicts, f"{step.id} cannot be undone. Nothing was changed.")
    # With no edit left to make, the task must still be reopened: an undo may have been cut off before that.
    record = _sending_back(store, step)
    if not edits and not record:
        message = f"The files no longer hold that work of {step.id}."
        raise Refusal.of("nothing-to-undo", message, "sia change diff")
    return Undo(step, edits, wanted, is_of_whole_files, record)


def _sending_back(store: Store, step: Step) -> Record | None:
    """The record that reopens the step's task, when it was said to be under way or done."""
    change = lookup.load(store, step.change) if step.kind == "task" else None
    if change is None or not change.is_executing:
        return None
    if change.is_dispatched:
        task = (board := Board(change)).tasks.get(step.id)
        is_begun = task and task["status"] in ("dispatched", "implemented", "reviewed")
        return tasks.retry(store, board, step.id, _REASON) if is_begun else None
    plan = Plan(store, change)
    for each in plan.tasks:
        if each["id"] == step.id and plan.is_claimed(each):
            return {
                "type": "plan-task.marked",
                "change": change.id,
                "task": step.id,
                "hash": each["hash"],
                "state": "expired",
                "reason": _REASON,
            }
    return None


def _write(store: Store, edits: Sequence[Edit]) -> None:
    """All or nothing. What is deleted goes first, since a file may stand where a folder is wanted."""
    done: list[Edit] = []
    try:
        for edit in sorted(edits, key=lambda edit: edit[2] is not None):
            images.restore(store, edit[0], edit[2])
            done.append(edit)
    except BaseException:
        for path, before, _ in reversed(done):
            images.restore(store, path, before)
        raise


def _credits(undo: Undo) -> "list[step_log.Credit]":
    """Undoing an undo gives the work back to the step that it was taken from."""
    touched = {edit[0] for edit in undo.inverse if undo.is_of_whole_files}
    earlier = reversed(undo.step.credits)
    returned = [(key, (path, after, before)) for key, (path, before, after) in earlier if path in touched]
    return [*((undo.step.key, edit) for edit in undo.inverse), *returned]


def _free_name(store: Store) -> str:
    taken = (name.removeprefix("undo-") for name in step_log.names(store))
    return f"undo-{max((int(each) for each in taken if each.isdecimal() and len(each) < 8), default=0) + 1}"


def apply(store: Store, undo: Undo) -> str:
    """Under the lock. A killed process leaves what it did undoable, and what it did not still on the step's account."""
    name, credits, began, record = _free_name(store), _credits(undo), time.time(), undo.record
    step_log.add(store, ("undo", "", name), undo.edits, credits)
    try:
        _write(store, undo.edits)
    except BaseException:
        step_log.add(store, ("undo", "", name), [(path, after, before) for path, before, after in undo.edits])
        raise
    for watched in steps.all_watches(store):
        watched.make_way(undo.edits, began)
    if record and record["type"] == "task.retried":
        tasks.commit(store, Board(lookup.find(store, undo.step.change)), record)
    elif record:
        store.append(record)
        steps.follow_plan(store, undo.step.change)
    for key, edit in credits:
        step_log.add(store, key, [edit], at=0)
    return name
