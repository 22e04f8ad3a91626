"""This checkout's steps: for each task, conversation and undo, its edits as pairs of images. On the hot path."""

from __future__ import annotations

import json
import os
import re
import time

from sia.base import files, system
from sia.base.hashes import digest
from sia.store import images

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

FOLDER = "steps"
_DAY = 86_400
KEPT_DAYS = images.KEPT_SECONDS // _DAY
_COLLECTED = "collected"


class Step:
    def __init__(self, key: Key) -> None:
        self.key = key
        self.kind, self.change, self.id = key
        self.at = 0.0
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


def _names(store: Store, folder: str) -> list[str]:
    place = store.path("local", folder)
    is_own = os.path.isdir(place) and not os.path.islink(place)
    return [os.path.join(place, name) for name in os.listdir(place)] if is_own else []


def _place(store: Store, key: Key) -> str:
    return store.path("local", FOLDER, digest(json.dumps(key), 16) + ".jsonl")


def add(
    store: Store, key: Key, edits: Sequence[Edit], credits: Sequence[Credit] = (), *, at: float | None = None
) -> None:
    """Appended with no lock, since a host runs hooks side by side. A step is as recent as its latest `at`."""
    place = _place(store, key)
    os.makedirs(os.path.dirname(place), mode=0o700, exist_ok=True)
    if os.path.islink(os.path.dirname(place)):
        raise OSError(f".sia/local/{FOLDER} is a symbolic link")
    line = json.dumps([key, time.time() if at is None else at, edits, credits]).encode()
    with system.appending(place, 0o600) as file:
        file.write(b"\n" + line)
    _collect(store)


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


def _read(place: str) -> Step | None:
    """A line that a killed process left half written is passed over."""
    step = None
    for line in _bytes(place).split(b"\n"):
        try:
            (kind, change, name), at, edits, credits = json.loads(line)
            step = step or Step((kind, change, name))
            step.take([_edit(each) for each in edits], float(at))
            step.credits += [((key[0], key[1], key[2]), _edit(edit)) for key, edit in credits]
        except (ValueError, TypeError, LookupError, AttributeError):
            continue
    return step


def load(store: Store, key: Key) -> Step | None:
    return _read(_place(store, key))


def everything(store: Store) -> list[Step]:
    return [step for place in _names(store, FOLDER) if place.endswith(".jsonl") and (step := _read(place))]


def _collect(store: Store) -> None:
    """Once a day: forget old steps, and then the old images that nothing names."""
    mark = store.path("local", FOLDER, _COLLECTED)
    if os.path.exists(mark) and images.age(mark) < _DAY:
        return
    files.write(mark, "", store.path("local", "tmp"), durable=False)
    for place in _names(store, FOLDER):
        if place.endswith(".jsonl") and images.age(place) > images.KEPT_SECONDS:
            files.remove(place)
    images.prune(store)
