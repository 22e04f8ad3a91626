"""One spelling for a file on a disk that finds it under many, as a Mac's does. On the hot path.

An absolute path is spelled as the disk holds it, which is how other programs print it. A path within a project also has
its accents composed, which is how git commits it. The disk is asked, not the system, since Linux can mount such a disk.
"""

from __future__ import annotations

import os
import unicodedata

# A folder's names by their folded form, with the time of the folder's last change.
_listings: dict[str, tuple[int, dict[str, str]]] = {}


def is_same(first: str, second: str) -> bool:
    try:
        return os.path.samestat(os.lstat(second), os.lstat(first))
    except (OSError, ValueError):
        return False


def _composed(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", name)


def composed(folder: str, name: str) -> str:
    """A path in `folder` with its accents composed, if the disk takes that for the same file."""
    if (other := _composed(name)) == name:
        return name
    above, _, last = name.rpartition("/")
    if above and not os.path.lexists(f"{folder}/{name}"):
        return f"{composed(folder, above)}/{last}"
    return other if is_same(f"{folder}/{name}", f"{folder}/{other}") else name


def _held(folder: str, name: str) -> str:
    try:
        changed = os.stat(folder).st_mtime_ns
        if _listings.get(folder, (None,))[0] != changed:
            _listings[folder] = changed, {_composed(each).casefold(): each for each in os.listdir(folder)}
    except OSError:
        return name
    return _listings[folder][1].get(_composed(name).casefold(), name)


def on_disk(path: str) -> str:
    """`path` is absolute and has no links. Windows has already given it the disk's spelling."""
    if not path.startswith("/"):
        return path
    found, is_loose = "", False
    for name in path[1:].split("/"):
        others = {name.swapcase(), _composed(name), unicodedata.normalize("NFD", name)} - {name}
        if any(is_same(f"{found}/{name}", f"{found}/{other}") for other in others):
            name, is_loose = _held(found or "/", name), True
        elif is_loose and not os.path.lexists(f"{found}/{name}"):
            name = _composed(name)
        found += "/" + name
    return found


def is_held_otherwise(root: str, name: str) -> bool:
    """Whether the disk finds the file `name` under a spelling that it does not list."""
    path = f"{root}/{name}"
    is_loose = not name.isascii() or is_same(path, f"{root}/{name.swapcase()}")
    return is_loose and not on_disk(path).endswith(f"/{name}")
