"""Exact copies of files, kept by content, so that work can be moved and undone with no commit.

An image is a letter for the kind of file, then the SHA-256 of its bytes. None stands for a file that is absent.
They are not redacted, since a restored file must be the same file.
"""

from __future__ import annotations

import os
import re
import stat
import time

from sia.base import files, git, paths
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.store import lasting, layout
from sia.store.lasting import IMAGES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from sia.store.store import Store

KEPT_SECONDS = 30 * 86_400
# The folders whose files name images: the steps to undo, work that awaits its review, and the bases of changes.
_USERS = (lasting.STEPS, lasting.WORK, "bases")
PLAIN, EXECUTABLE, LINK = "f", "x", "l"
# Below this, loading OpenSSL takes longer than its faster hashing saves.
_BYTES_FOR_OPENSSL = 500_000


def _read(path: str) -> tuple[str, bytes] | None:
    try:
        mode = os.lstat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(mode):
        return LINK, os.fsencode(os.readlink(path))
    if not stat.S_ISREG(mode):
        return None
    with open(path, "rb") as file:
        return EXECUTABLE if mode & stat.S_IXUSR else PLAIN, file.read()


def _name(kind: str, data: bytes) -> str:
    if len(data) < _BYTES_FOR_OPENSSL:
        return kind + digest(data)
    import hashlib

    return kind + hashlib.sha256(data).hexdigest()


def look(root: str, path: str) -> str | None:
    """The image that the file would have. Nothing is copied."""
    found = _read(os.path.join(root, path))
    return _name(*found) if found else None


def put(store: Store, kind: str, data: bytes) -> str:
    """The copy's time says when it was last wanted."""
    image = _name(kind, data)
    try:
        os.utime(store.lasting.find(IMAGES, image[1:]))
    except OSError:
        _replace(os.path.join(store.lasting.to_write(IMAGES), image[1:]), PLAIN, data)
    return image


def keep(store: Store, path: str, root: str | None = None) -> str | None:
    """`root` is the project's, unless the file is in another worktree."""
    found = _read(os.path.join(root or store.root, path))
    return put(store, *found) if found else None


def under(root: str, owned: Iterable[str]) -> list[str]:
    """The files at or below these paths. One that is named counts even when git ignores it."""
    owned = list(owned)
    folders = [path for path in owned if os.path.isdir(os.path.join(root, path))]
    found = {path for path in owned if os.path.isfile(os.path.join(root, path))}
    if folders:
        from sia.base.tree import listing

        found.update(path for path in listing(root) if any(paths.overlap(own, path) for own in folders))
    return sorted(found)


def content(store: Store, image: str) -> bytes:
    found = _read(store.lasting.find(IMAGES, image[1:]))
    if found is None or _name(image[0], found[1]) != image:
        message = "A copy that SIA kept of a file is gone or damaged."
        raise Refusal.of("image-lost", message, "Restore the file from git, or do that work again.")
    return found[1]


def _replace(path: str, kind: str, data: bytes) -> None:
    def set_mode(temporary: str) -> None:
        # A file that was private stays so.
        is_file = os.path.isfile(path) and not os.path.islink(path)
        mode = stat.S_IMODE(os.stat(path if is_file else temporary).st_mode) & ~0o111
        os.chmod(temporary, mode | (mode & 0o444) >> 2 if kind == EXECUTABLE else mode)

    if kind == LINK:
        files.replace(path, lambda temporary: os.symlink(os.fsdecode(data), temporary))
    else:
        files.write(path, data, durable=False, finish=set_mode)


def restore(store: Store, path: str, image: str | None, root: str | None = None) -> None:
    """Make the file what the image says. It never writes through a link to a folder outside `root`."""
    root = root or store.root
    folder = paths.within(root, os.path.dirname(path) or ".")
    target = os.path.join(root, folder, os.path.basename(path))
    if image is not None:
        _replace(target, image[0], content(store, image))
    elif os.path.islink(target) or os.path.isfile(target):
        files.remove(target)
        while folder and not os.listdir(os.path.join(root, folder)):
            os.rmdir(os.path.join(root, folder))
            folder = os.path.dirname(folder)


def age(place: str) -> float:
    try:
        return time.time() - os.lstat(place).st_mtime
    except OSError:
        return 0.0


def _users(store: Store) -> list[str]:
    """The worktrees of a clone share their images."""
    stores = [os.path.join(root, layout.FOLDER, "local") for root in git.twins(store.root)]
    own = (folder for user in _USERS for folder in store.lasting.of_every_checkout(user))
    return lasting.within(*own, *(os.path.join(each, user) for each in stores for user in _USERS))


def prune(store: Store) -> None:
    """Remove the old images that nothing names."""
    held = lasting.within(*(each for each in store.lasting.to_read(IMAGES) if os.access(each, os.W_OK)))
    old = [place for place in held if age(place) > KEPT_SECONDS]
    named: set[bytes] = set()
    for place in _users(store) if old else ():
        if found := _read(place):
            named.update(re.findall(rb'"[fxl]([0-9a-f]{64})"', found[1]))
    for place in old:
        if os.fsencode(os.path.basename(place)) not in named:
            files.remove(place)
