"""This checkout's steps: for each task, conversation and undo, its edits as pairs of images. On the hot path."""

from __future__ import annotations

import json
import os
import re
import time

from sia.base import files, system
from sia.base.hashes import digest
from sia.store import images, lasting
from sia.store.lasting import STEPS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Literal

    from sia.store.store import Store

    Kind = Literal["task", "conversation", "undo"]
    # The kind, the change's id (empty unless it is a task), and the step's own id.
    Key = tuple[Kind, str, str]
    # A path, with its image before and after.
    Edit = tuple[str, str | None, str | None]
    # What an undo took off the account of an earlier step.
    Credit = tuple[Key, Edit]

_DAY = 86_400
KEPT_DAYS = images.KEPT_SECONDS // _DAY
_COLLECTED = "collected"


class Step:
    def __init__(self, key: Key) -> None:
        self.key = key
        self.kind, self.change, self.id = key
        self.at = 0.0
        # Whether it was made in a worktree that has been removed.
        self.is_left = False
        self.credits: list[Credit] = []
        # A file has several edits when somebody else changed it in between.
        self.files: dict[str, list[Edit]] = {}

    def take(self, edits: Iterable[Edit], at: float = 0.0) -> None:
        self.at = max(self.at, at)
        for path, before, after in edits:
            held = self.files.pop(path, [])
            start = held.pop()[1] if held and held[-1][2] == before else before
            if held := held + [(path, start, after)] * (start != after):
                self.files[path] = held


def _name(key: Key) -> str:
    return digest(json.dumps(key), 16) + ".jsonl"


def add(
    store: Store, key: Key, edits: Sequence[Edit], credits: Sequence[Credit] = (), *, at: float | None = None
) -> None:
    """Appended with no lock, since a host runs hooks side by side. A step is as recent as its latest `at`."""
    folder = store.lasting.to_write(STEPS)
    line = json.dumps([key, time.time() if at is None else at, edits, credits]).encode()
    with system.appending(os.path.join(folder, _name(key)), 0o600) as file:
        file.write(b"\n" + line)
    _collect(store, folder)


def _bytes(place: str) -> bytes:
    try:
        with open(place, "rb") as file:
            return file.read()
    except OSError:
        return b""


def _edit(value: Sequence[str]) -> Edit:
    path, before, after = value
    if not path.strip() or not all(
        each is None or re.fullmatch("[fxl][0-9a-f]{64}", each) for each in (before, after)
    ):
        raise ValueError(path)
    return path, before, after


def _read(places: Iterable[str]) -> Step | None:
    """A line that a killed process left half written is passed over."""
    step = None
    for line in b"".join(map(_bytes, places)).split(b"\n"):
        try:
            (kind, change, name), at, edits, credits = json.loads(line)
            step = step or Step((kind, change, name))
            step.take([_edit(each) for each in edits], float(at))
            step.credits += [((key[0], key[1], key[2]), _edit(edit)) for key, edit in credits]
        except (ValueError, TypeError, LookupError, AttributeError):
            continue
    return step


def load(store: Store, key: Key) -> Step | None:
    return _read(os.path.join(folder, _name(key)) for folder in store.lasting.to_read(STEPS))


def _by_name(folders: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for place in lasting.within(*folders):
        if place.endswith(".jsonl"):
            found.setdefault(os.path.basename(place), []).append(place)
    return found


def everything(store: Store) -> list[Step]:
    """This checkout's, and those that removed worktrees left behind."""
    left, own = _by_name(store.lasting.of_removed_worktrees(STEPS)), _by_name(store.lasting.to_read(STEPS))
    found = []
    for name in {**left, **own}:
        if step := _read([*left.get(name, ()), *own.get(name, ())]):
            step.is_left = name not in own
            found.append(step)
    return found


def names(store: Store) -> list[str]:
    """Of the steps of every checkout."""
    held = _by_name(store.lasting.of_every_checkout(STEPS)).values()
    return [step.id for places in held if (step := _read(places))]


def _collect(store: Store, folder: str) -> None:
    """Once a day: forget old steps, and then the old images that nothing names."""
    mark, kept = os.path.join(folder, _COLLECTED), store.lasting
    if os.path.exists(mark) and images.age(mark) < _DAY:
        return
    files.write(mark, "", folder, durable=False)
    steps = (place for place in lasting.within(*kept.of_every_checkout(STEPS)) if place.endswith(".jsonl"))
    left = lasting.within(*kept.of_removed_worktrees(STEPS), *kept.of_removed_worktrees(lasting.WORK))
    for place in (*steps, *left):
        if images.age(place) > images.KEPT_SECONDS and os.access(os.path.dirname(place), os.W_OK):
            files.remove(place)
    images.prune(store)
