"""Checkpoints: hashes over stretches of the log that were checked once, so that a new clone need not check each file.

One is only a file's name. It holds nothing of the log, so a wrong one can add or hide nothing: its hash does not
match, and the files are checked as usual. Gates check every file themselves.
"""

from __future__ import annotations

import os
import stat
from binascii import crc32

from sia.base import system
from sia.base.errors import SiaError
from sia.base.version import __version__
from sia.store import json_files, layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.store.store import Store

    # A transaction's name, the file's signature and its bytes.
    File = tuple[str, str, bytes]

# How many transactions one covers.
SPAN = 250
# The newest are left out, because a merge is likeliest to add files among them.
MARGIN = 50
_READING = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:3] if part.isascii() and part.isdigit()]


def _listed(log: str) -> list[tuple[str, str, int, str]]:
    """Each one's name, first transaction, count and hash. A newer SIA's may vouch for what this one cannot read."""
    folder = os.path.join(os.path.dirname(log), layout.CHECKPOINTS)
    try:
        names = [] if os.path.islink(folder) else sorted(os.listdir(folder))
    except OSError:
        return []
    found = []
    for name in names:
        first, parts = name[:31] + ".json", name[32:].split("-", 3)
        if layout.is_transaction(first) and len(parts) == 4 and _release(parts[3]) <= _release(__version__):
            count = int(parts[0]) if parts[0].isascii() and parts[0].isdigit() else 0
            found.append((name, first, count if count <= 2 * SPAN else 0, parts[1]))
    return found


def _read(log: str, names: Sequence[str]) -> list[File]:
    """Nothing, unless all are plain files."""
    found = []
    try:
        for name in names:
            handle = os.open(f"{log}{os.sep}{name}", _READING)
            try:
                status = os.fstat(handle)
                if not stat.S_ISREG(status.st_mode) or status.st_size > json_files.MAX_FILE_BYTES:
                    return []
                data = os.read(handle, status.st_size)
            finally:
                os.close(handle)
            # Git may check the same file out with either line ending.
            data = data.replace(b"\r\n", b"\n") if ord("\r") in data else data
            found.append((name, system.file_signature(status), data))
    except OSError:
        return []
    return found


def _hash(stretch: Sequence[File]) -> str:
    from hashlib import sha256

    total = sha256(" ".join([f"{name} {len(data)}" for name, _, data in stretch]).encode())
    total.update(b"".join([data for _, _, data in stretch]))
    return total.hexdigest()[:32]


def matching(log: str, names: Sequence[str]) -> Iterator[tuple[str, list[File]]]:
    """The checkpoints that are true of the sorted `names`, each with its files. No two overlap."""
    places, covered = {name: place for place, name in enumerate(names)}, 0
    for own, first, count, wanted in _listed(log):
        if (start := places.get(first, -1)) >= covered:
            stretch = _read(log, names[start : start + count])
            if stretch and _hash(stretch) == wanted:
                covered = start + len(stretch)
                yield own, stretch


def _uncovered(names: Sequence[str], covered: set[str]) -> Iterator[list[str]]:
    """A gap between two checkpoints is taken whole, and the end of the log in full spans."""
    stretch: list[str] = []
    for place, name in enumerate(names):
        if name not in covered:
            stretch.append(name)
        if stretch and (name in covered or (len(stretch) == SPAN and place + MARGIN < len(names))):
            yield stretch
            stretch = []


def _is_sound(file: File) -> bool:
    from sia.base import text
    from sia.store import log

    try:
        log.verify(text.decode(file[2]) or "", file[0])
    except (json_files.Unreadable, SiaError):
        return False
    return True


def _transactions(log: str) -> list[str]:
    return sorted(filter(layout.is_transaction, os.listdir(log)))


def _renew(store: Store) -> None:
    """Cover what none covers, and remove those that are doubled or no longer true.

    Each has a random mark in its name and as its content. Without it git would refuse to pull a teammate's over one
    that is not yet committed, and would take a replacement for a rename, two of which conflict.
    """
    log = store.path("log")
    names = _transactions(log)
    kept, covered = set(), set[str]()
    for own, stretch in matching(log, names):
        kept.add(own)
        covered.update(name for name, _, _ in stretch)
    for wanted in _uncovered(names, covered):
        if (stretch := _read(log, wanted)) and all(map(_is_sound, stretch)):
            mark = os.urandom(4).hex()
            kept.add(own := f"{wanted[0][:31]}-{len(wanted)}-{_hash(stretch)}-{mark}-{__version__}")
            store.write(f"{layout.CHECKPOINTS}/{own}", mark + "\n", durable=False)
    for own, _, _, _ in _listed(log):
        if own not in kept:
            store.remove(f"{layout.CHECKPOINTS}/{own}")


def renew(store: Store) -> bool:
    """Whether any was written or removed. The log is whole without them, so a failure is no reason to refuse."""
    before = _listed(store.path("log"))
    try:  # noqa: SIM105 - contextlib is slow to load
        _renew(store)
    except (OSError, SiaError):
        pass
    return _listed(store.path("log")) != before


def _covered(store: Store) -> int:
    """How many transactions the true ones cover. Files are hashed again only when those that are listed change."""
    log = store.path("log")
    listed = _listed(log)
    # Those that a merge doubled count once.
    claimed = sum({first: count for _, first, count, _ in listed}.values())
    stamp = f"{crc32(ascii(listed).encode())} {store.log.stamp_of_oldest(claimed)}"
    return store.log.memo(
        "checkpoints", stamp, lambda: sum(len(stretch) for _, stretch in matching(log, _transactions(log)))
    )


def renew_if_due(store: Store) -> None:
    """After a write, when a whole span has none that is true. Any other write leaves them alone."""
    spare = store.log.size() - SPAN - MARGIN
    if spare >= 0 and spare >= _covered(store):
        renew(store)
