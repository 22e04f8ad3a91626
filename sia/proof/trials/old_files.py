"""What files once held, and which of them differ now."""

import os
import posixpath
from typing import NamedTuple

from sia.base.errors import Refusal
from sia.base.tree import is_left_out
from sia.proof import moments, snapshot
from sia.proof.moments import Moment
from sia.proof.tree import Tree
from sia.proof.trials.blobs import Unknown
from sia.store import images
from sia.store.layout import FOLDER

_MOST_LINKS = 20


class Link(NamedTuple):
    target: str


# What a path held. None when there was no such file.
Old = bytes | Link | None


def on_disk(tree: Tree, path: str) -> Old:
    place = os.path.join(tree.store.root, path)
    try:
        if os.path.islink(place):
            return Link(os.readlink(place))
        if not os.path.isfile(place):
            return None
        with open(place, "rb") as file:
            return file.read()
    except OSError:
        return None


def _through(tree: Tree, path: str, old: dict[str, Old]) -> bytes | None:
    held, place = old[path], path
    for _ in range(_MOST_LINKS):
        if not isinstance(held, Link):
            break
        place = posixpath.normpath(posixpath.join(posixpath.dirname(place), held.target))
        held = old[place] if place in old else on_disk(tree, place)
    if isinstance(held, Link) or (
        held is None and os.path.isdir(os.path.join(tree.store.root, place)) and place != path
    ):
        raise Unknown(f"{path} was a link to a folder, which a trial cannot put back")
    return held


def _is_same(tree: Tree, path: str, held: Old) -> bool:
    """Documents are the same when only the regions that SIA manages differ."""
    if isinstance(held, bytes) and not os.path.islink(os.path.join(tree.store.root, path)):
        if path in tree.content:
            return snapshot.of_bytes(path, held) == tree.content[path]
        if not snapshot.of_bytes(path, held):
            return True
    return held == on_disk(tree, path) or (held is None and path not in tree.content)


def differing(tree: Tree, old: dict[str, Old]) -> dict[str, bytes | None]:
    counted = tree.counted(path for path in sorted(old) if path in tree.content or not _is_cache(path))
    return {path: _through(tree, path, old) for path in counted if not _is_same(tree, path, old[path])}


def _is_cache(path: str) -> bool:
    return FOLDER in path.split("/") or any(map(is_left_out, path.split("/")[:-1]))


def kept(tree: Tree, moment: Moment, path: str) -> Old:
    """A file that was not committed at that moment."""
    held, image = moment.content.get(path), moment.images.get(path)
    if held is None:
        return None
    if image:
        try:
            data = images.content(tree.store, image)
            return Link(os.fsdecode(data)) if image[0] == images.LINK else data
        except (Refusal, OSError):
            pass
    if held == tree.content.get(path) or moments.is_secret(path):
        return on_disk(tree, path)
    if (copy := moment.copies.get(path)) is not None:
        for form in (copy, copy.replace("\n", "\r\n"), f"\ufeff{copy}"):
            if snapshot.of_bytes(path, data := form.encode(errors="replace")) == held:
                return data
    raise Unknown(f"{path} was not committed before the change, and no copy of it is kept")
