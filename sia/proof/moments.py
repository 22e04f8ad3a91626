"""The project as it was when a change started or ended: a commit, and exact copies of what was not in it."""

import os
from typing import NamedTuple

from sia.base import git
from sia.base.tree import own_statuses
from sia.changes import lookup
from sia.code import roles
from sia.proof import snapshot
from sia.proof.snapshot import Snapshot
from sia.proof.tree import is_source
from sia.store import images
from sia.store.layout import FOLDER
from sia.store.store import Store

BUDGET_BYTES = 100_000_000
_FOLDER = "bases"


class Moment(NamedTuple):
    commit: str | None
    content: Snapshot
    # Each path that differed from the commit. One that is not in `content` had been deleted.
    uncommitted: list[str]
    images: dict[str, str]
    # Redacted text of files that have no image. Earlier releases kept only this.
    copies: dict[str, str]
    # The branches whose tip was the commit.
    branches: list[str] | None


def is_secret(path: str) -> bool:
    return roles.reason_to_skip(path) == "secret"


def _uncommitted(root: str, commit: str | None, content: Snapshot) -> list[str]:
    dirty = git.changed_since(root, commit) if commit else None
    if dirty is None:
        return list(content)
    # Git names a submodule or a nested repository as a whole.
    inner = tuple(f"{path.rstrip('/')}/" for path in dirty if git.own_directory(os.path.join(root, path)))
    own = (path for path in dirty if not path.startswith(f"{FOLDER}/"))
    gone = (path for path in own if not os.path.lexists(os.path.join(root, path)))
    return sorted({*content.keys() & dirty, *gone, *(path for path in content if path.startswith(inner))})


def _images(store: Store, paths: list[str]) -> dict[str, str]:
    """Source and tests first, then the smallest, as far as the budget goes."""
    sizes = {path: status.st_size for path, status in own_statuses(store.root, paths).items()}
    found, room = {}, BUDGET_BYTES
    for path in sorted(sizes, key=lambda path: (not is_source(path), sizes[path])):
        try:
            if sizes[path] <= room and not is_secret(path) and (image := images.keep(store, path)):
                found[path], room = image, room - sizes[path]
        except OSError:
            continue  # it is missed only if the change goes on to alter it
    return found


def take(store: Store) -> Moment:
    content, commit = snapshot.take(store), git.commit(store.root)
    uncommitted = _uncommitted(store.root, commit, content)
    tips = commit and git.line(store.root, "for-each-ref", "--format=%(refname)", f"--points-at={commit}")
    return Moment(commit, content, uncommitted, _images(store, uncommitted), {}, (tips or "").split())


def read(store: Store, change_id: str, when: str, commit: str | None = None) -> Moment | None:
    """`commit` is for a record of an earlier release, which did not name its own."""
    kept = store.read_local(f"{_FOLDER}/{change_id}-{when}.json")
    if "content" not in kept:
        return None
    deleted = (path for path in kept.get("in_progress", ()) if path not in kept["content"])
    return Moment(
        kept.get("commit", commit),
        kept["content"],
        sorted({*kept.get("uncommitted", ()), *deleted}),
        kept.get("images", {}),
        kept.get("copies", {}),
        kept.get("branches"),
    )


def release(store: Store) -> None:
    """Let go of old copies that no open change can need, nor the next one to start."""
    folder = store.path("local", _FOLDER)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    ages = {name: images.age(os.path.join(folder, name)) for name in names}
    still_open = {each["id"] for each in lookup.still_open(store)}
    oldest = max((age for name, age in ages.items() if name.rpartition("-")[0] in still_open), default=0.0)
    ends = [age for name, age in ages.items() if name.endswith("-end.json") and age > oldest]
    needed = max(min(ends, default=float("inf")), images.KEPT_SECONDS)
    for name in (name for name, age in ages.items() if age > needed):
        if (kept := store.read_local(f"{_FOLDER}/{name}")).get("images"):
            status = os.stat(place := os.path.join(folder, name))
            store.write_local(f"{_FOLDER}/{name}", {**kept, "images": {}})
            os.utime(place, ns=(status.st_atime_ns, status.st_mtime_ns))
    images.prune(store)
