"""Keeping other people's commits off a task's account, and in the files through its undo."""

from collections.abc import Collection

from sia.changes import lookup
from sia.dispatch.undo import merging
from sia.dispatch.undo.ledger import Step
from sia.dispatch.undo.merging import Conflict
from sia.dispatch.undo.showing import Edit
from sia.proof.others import Others
from sia.proof.trials import blobs
from sia.proof.trials.blobs import Blob, Unknown
from sia.store import images
from sia.store.store import Store

_KINDS = {"100644": images.PLAIN, "100755": images.EXECUTABLE, blobs.LINK: images.LINK}
# For each file, its image before and after each commit of theirs, the oldest first.
Theirs = dict[str, list[tuple[str | None, str | None]]]


def theirs(store: Store, change_id: str, paths: Collection[str]) -> Theirs:
    change = lookup.load(store, change_id) if change_id and paths else None
    edits = [
        (path, sides)
        for commit in (Others(store, change).commits if change else ())
        for path, sides in commit.edits.items()
        if path in paths and all(side is None or side.mode in _KINDS for side in sides)
    ]
    try:
        data = blobs.read(store.root, ((path, side) for path, sides in edits for side in sides if side))
    except Unknown:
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
        return (merging.move(store, image, before, after),)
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


def take_off(store: Store, steps: Collection[Step]) -> None:
    """Leave each task with its own work alone."""
    for change_id in {step.change for step in steps}:
        own = [step for step in steps if step.change == change_id]
        commits = theirs(store, change_id, {path for step in own for path in step.files})
        for step in own:
            for path in commits.keys() & step.files.keys():
                step.take([_own_part(store, edit, commits) for edit in step.files.pop(path)])


def _lines(store: Store, image: str | None) -> set[bytes]:
    return set(images.content(store, image).splitlines()) if image else set()


def keep(
    store: Store, now: str | None, undone: str | None, before: str | None, after: str | None
) -> str | None:
    """`undone`, with their edit. One that no longer applies is a conflict only if some of it would go."""
    try:
        return merging.move(store, undone, before, after)
    except Conflict:
        if (_lines(store, after) & _lines(store, now)) - _lines(store, before) - _lines(store, undone):
            raise Conflict("would lose lines that someone else has committed") from None
        return undone
