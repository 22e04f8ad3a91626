"""Taking one edit out of a file that was edited since, and keeping other people's commits out of a task's undo."""

import os
import tempfile
from collections.abc import Collection

from sia.base import git
from sia.changes import lookup
from sia.dispatch.undo.step_log import Step
from sia.dispatch.undo.symbol_diffs import Edit, is_text
from sia.proof.trials import git_history
from sia.proof.trials.git_history import Blob, UnknownBase
from sia.proof.trials.own_commits import Others
from sia.store import images
from sia.store.store import Store

_KINDS = {"100644": images.PLAIN, "100755": images.EXECUTABLE, git_history.LINK: images.LINK}
# For each file, its image before and after each commit of theirs, the oldest first.
Theirs = dict[str, list[tuple[str | None, str | None]]]


class Conflict(Exception):
    """Its text says what has happened to the file since."""


def _is_crlf(data: bytes) -> bool:
    return 0 < data.count(b"\n") == data.count(b"\r\n")


def _merged(now: bytes, base: bytes, wanted: bytes) -> bytes:
    if not all(map(is_text, (now, base, wanted))):
        raise Conflict("is a binary file that has changed since")
    if _is_crlf(now) != _is_crlf(base):  # a checkout or an editor has converted it
        newline = b"\r\n" if _is_crlf(now) else b"\n"
        base, wanted = (side.replace(b"\r\n", b"\n").replace(b"\n", newline) for side in (base, wanted))
    with tempfile.TemporaryDirectory(prefix="sia-undo-") as folder:
        for name, data in (("now", now), ("base", base), ("wanted", wanted)):
            with open(os.path.join(folder, name), "wb") as file:
                file.write(data)
        if (merged := git.output(folder, "merge-file", "--stdout", "now", "base", "wanted")) is not None:
            return merged
        has_git = git.output(folder, "--version") is not None
    raise Conflict(
        "has been edited since, in or beside the same lines"
        if has_git
        else "has changed since, and merging needs git"
    )


def move(store: Store, now: str | None, base: str | None, wanted: str | None) -> str | None:
    """The image of `now` after the edit that leads from `base` to `wanted`."""
    if now in (base, wanted):
        return wanted
    if now is None or base is None:
        raise Conflict("has been deleted since" if now is None else "has been created again since")
    if wanted is None:
        raise Conflict("would be deleted, and has been edited since")
    if images.LINK in (now[0], base[0], wanted[0]):
        raise Conflict("is or was a link, and has changed since")
    kind = wanted[0] if now[0] == base[0] else now[0]
    if base[1:] in (now[1:], wanted[1:]):
        return kind + (wanted if base[1:] == now[1:] else now)[1:]
    return images.put(store, kind, _merged(*(images.content(store, each) for each in (now, base, wanted))))


def their_edits(store: Store, change_id: str, paths: Collection[str]) -> Theirs:
    change = lookup.load(store, change_id) if change_id and paths else None
    edits = [
        (path, sides)
        for commit in (Others(store, change).commits if change else ())
        for path, sides in commit.edits.items()
        if path in paths and all(side is None or side.mode in _KINDS for side in sides)
    ]
    try:
        data = git_history.read_blobs(
            store.root, ((path, side) for path, sides in edits for side in sides if side)
        )
    except UnknownBase:
        return {}

    def image(path: str, blob: Blob | None) -> str | None:
        return images.put(store, _KINDS[blob.mode], data[path, blob]) if blob else None

    found: Theirs = {}
    for path, (before, after) in edits:
        found.setdefault(path, []).append((image(path, before), image(path, after)))
    return found


def _moved(
    store: Store, image: str | None, before: str | None, after: str | None
) -> tuple[str | None] | None:
    try:
        return (move(store, image, before, after),)
    except Conflict:
        return None


def _own_part(store: Store, edit: Edit, commits: Theirs) -> Edit:
    """It starts from the last of their edits that its end still holds."""
    path, start, end = edit
    moved = start
    for before, after in commits.get(path, ()):
        (moved,) = _moved(store, moved, before, after) or (moved,)
        if _moved(store, end, before, after) == (end,):
            start = moved
    return path, start, end


def exclude_theirs(store: Store, steps: Collection[Step]) -> None:
    """Leave each task with its own work alone."""
    for change_id in {step.change for step in steps}:
        own = [step for step in steps if step.change == change_id]
        commits = their_edits(store, change_id, {path for step in own for path in step.files})
        for step in own:
            for path in commits.keys() & step.files.keys():
                step.take([_own_part(store, edit, commits) for edit in step.files.pop(path)])


def _lines(store: Store, image: str | None) -> set[bytes]:
    return set(images.content(store, image).splitlines()) if image else set()


def keep_theirs(
    store: Store, now: str | None, undone: str | None, before: str | None, after: str | None
) -> str | None:
    """`undone`, with their edit. One that no longer applies is a conflict only if some of it would go."""
    try:
        return move(store, undone, before, after)
    except Conflict:
        if (_lines(store, after) & _lines(store, now)) - _lines(store, before) - _lines(store, undone):
            raise Conflict("would lose lines that someone else has committed") from None
        return undone
