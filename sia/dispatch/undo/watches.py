"""The files of a change's open tasks, as each task found them. What differs from that is the task's work."""

from __future__ import annotations

import os

from sia.base import paths
from sia.dispatch.undo import ledger
from sia.store import images, lasting
from sia.store.lasting import STEPS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from sia.base.shapes import Json
    from sia.dispatch.undo.ledger import Edit
    from sia.store.store import Store

_ENDING = ".open.json"


def _owns(watch: Json, path: str) -> bool:
    return any(paths.contains(own, path) for own in watch["owned"])


class Watches:
    def __init__(self, store: Store, change_id: str) -> None:
        self._store = store
        self.change = change_id
        self._name = change_id + _ENDING
        self.open: dict[str, Json] = store.lasting.load(STEPS, self._name).get("tasks", {})

    def _save(self) -> None:
        self._store.lasting.save(STEPS, self._name, {"tasks": self.open} if self.open else {})

    def pending(self, task: str) -> list[Edit]:
        """What the task has changed since it was opened."""
        store, watch = self._store, self.open[task]
        found = sorted({*watch["images"], *images.under(store.root, watch["owned"])})
        edits = ((path, watch["images"].get(path), images.keep(store, path)) for path in found)
        return [edit for edit in edits if edit[1] != edit[2]]

    def _pass_over(self, edits: Iterable[Edit]) -> None:
        for path, _, after in edits:
            for watch in self.open.values():
                if _owns(watch, path):
                    watch["images"][path] = after

    def follow(self, wanted: Mapping[str, Sequence[str]]) -> None:
        """`wanted` gives the paths of each task that is open now. Only a difference from before costs anything."""
        closed = [task for task in self.open if task not in wanted]
        for task in closed:
            edits = self.pending(task)
            ledger.add(self._store, ("task", self.change, task), edits)
            del self.open[task]
            self._pass_over(edits)
        widened = [
            task for task in wanted if not {*wanted[task]} <= {*self.open.get(task, {}).get("owned", ())}
        ]
        for task in widened:
            watch = self.open.setdefault(task, {"owned": [], "images": {}})
            for path in images.under(self._store.root, wanted[task]):
                if not _owns(watch, path):
                    watch["images"][path] = images.keep(self._store, path)
            watch["owned"] = sorted({*watch["owned"], *wanted[task]})
        if closed or widened:
            self._save()

    def make_way(self, edits: Sequence[Edit], at: float) -> None:
        """For edits that are no task's: what an open task had done to those files until then is booked first."""
        for edit in edits:
            path, before, _ = edit
            task = next((task for task, watch in self.open.items() if _owns(watch, path)), None)
            if task is not None and (found := self.open[task]["images"].get(path)) != before:
                ledger.add(self._store, ("task", self.change, task), [(path, found, before)], at=at)
            self._pass_over([edit])
        self._save()


def everywhere(store: Store) -> list[Watches]:
    names = sorted({*map(os.path.basename, lasting.within(*store.lasting.to_read(STEPS)))})
    return [Watches(store, name.removesuffix(_ENDING)) for name in names if name.endswith(_ENDING)]
