"""Writes to files that someone else has claimed. Where it is not known who writes, the write goes through."""

from __future__ import annotations

import os
import re

from sia.base import globs, paths
from sia.base.findings import describe
from sia.dispatch import leases, sightings
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.dispatch.task_types import Lease
    from sia.hooks.call import Call
    from sia.rules.scopes import Edit, Target

_MOST_REASONS = 5


def _is_generated(name: str) -> bool:
    return re.search(r"[0-9a-f]{12}", name) is not None


def _reaches(target: Target, held: str) -> bool:
    if target.is_glob and globs.covers(target.path, held):
        return True
    path, held = paths.folded(target.path), paths.folded(held)
    return paths.contains(held, path) or (target.is_folder and (not path or paths.contains(path, held)))


class _Writer:
    def __init__(self, call: Call, held: Sequence[Lease]) -> None:
        self.agent, self.session = call.event.agent, call.event.session
        self.task = os.environ.get("SIA_TASK", "")
        self.checkout = leases.checkout(layout.find_root(call.event.cwd) or call.store.root)
        self.has_task = any(lease["task"] and self.holds(lease) for lease in held)

    def holds(self, lease: Lease) -> bool:
        if self.task and lease["task"]:
            return self.task == f"{lease['change']}/{lease['task']}"
        if lease["agent"]:
            return lease["agent"] in (self.agent, self.session)
        return not lease["task"] and lease["checkout"] == self.checkout

    def is_stranger_to(self, lease: Lease) -> bool:
        """For a lease that the writer is not known to hold: whether it surely is someone else's."""
        if self.task:
            return True
        if not lease["agent"]:
            return not lease["task"]
        if self.has_task or (lease["checkout"] != self.checkout and not (lease["task"] and self.agent)):
            return True
        # Some hosts do not say that a subagent is writing, so a session alone may be a task's implementer.
        name = self.agent if lease["task"] else self.agent or self.session
        # Codex tells a parent its subagent's task name, and hooks an id: the two cannot be compared.
        return bool(name) and _is_generated(name) == _is_generated(lease["agent"])


def reasons(call: Call, edits: Sequence[Edit]) -> Iterator[str]:
    held = leases.live(call.store) if edits else []
    if not held:
        return
    writer = _Writer(call, held)
    found: dict[str, str] = {}
    for edit in edits:
        met = [lease for lease in held if any(_reaches(edit.target, path) for path in lease["paths"])]
        # Tasks that wait for each other may share a file.
        if edit.target.is_folder or not any(map(writer.holds, met)):
            for lease in (each for each in met if not writer.holds(each) and writer.is_stranger_to(each)):
                finding = leases.objection(lease, str(edit.target), writer.checkout)
                found.setdefault(edit.path, f"{describe(finding)} Leave it, and report what you need there.")
        if len(found) == _MOST_REASONS:
            break
    yield from found.values()


def _requests(call: Call) -> Iterator[tuple[str, list[str]]]:
    """The calls of `sia task`, each with its arguments that are neither options nor their values."""
    if call.event.call and call.event.call[0].startswith("task_"):
        given = call.event.call[1].get("paths")
        yield (
            call.event.call[0].removeprefix("task_"),
            list(map(str, given)) if isinstance(given, list) else [],
        )
    for command in call.script.commands if call.script else ():
        if command.program == "sia":
            pairs = zip(command.argv, command.argv[1:], strict=False)
            valued = ("--for", "--agent-id", "--root")
            words = [word for before, word in pairs if not word.startswith("-") and before not in valued]
            if len(words) > 1 and words[0] == "task":
                yield words[1], words[2:]


def note_claimer(call: Call) -> None:
    if name := call.event.agent or call.event.session:
        for verb, given in _requests(call):
            if verb in ("claim", "release"):
                sightings.note_claimer(call.store, verb, given, name)
