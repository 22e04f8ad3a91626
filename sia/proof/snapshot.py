"""The content of the working tree: tracked and untracked files alike, but nothing that is ignored."""

import hashlib
import os
import stat
import time

from sia.base import paths, system, text, tree
from sia.base.hashes import digest
from sia.changes.documents.fingerprint import without_managed
from sia.store.store import Store

Snapshot = dict[str, str]

_HASHES = "hashes.json"
_MANAGED = (".md", ".mdc")
# A file changed twice within one tick of a coarse clock looks unchanged, so young files are always read.
_SETTLED_NS = 2_000_000_000


def _of_prose(content: str) -> str:
    own = without_managed(content).strip()
    return digest(own, 16) if own or not content.strip() else ""


def of_bytes(name: str, data: bytes) -> str:
    """What a snapshot would hold for a file of this name and content."""
    is_prose = name.endswith(_MANAGED) and len(data) <= text.MAX_TEXT_BYTES
    content = text.decode(data) if is_prose else None
    return hashlib.sha256(data).hexdigest()[:16] if content is None else _of_prose(content)


def _hash(path: str, status: os.stat_result) -> str:
    """Empty for a file that holds nothing but SIA's managed regions."""
    if not stat.S_ISREG(status.st_mode):
        return digest(paths.real(path), 16)
    if path.endswith(_MANAGED) and (content := text.try_read(path)) is not None:
        return _of_prose(content)
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return "unreadable"


def of_file(path: str) -> str:
    """What a snapshot would hold for it now. Empty when it would hold nothing."""
    try:
        return _hash(path, os.stat(path))
    except OSError:
        return ""


def take(store: Store, listed: list[str] | None = None) -> Snapshot:
    known, kept, snapshot = store.read_local(_HASHES), {}, {}
    settled = time.time_ns() - _SETTLED_NS
    for name in listed or tree.listing(store.root):
        path = os.path.join(store.root, name)
        try:
            status = os.stat(path)
        except OSError:
            continue
        signature = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
        seen, _, content = str(known.get(name, "")).partition(" ")
        if seen != signature:
            content = _hash(path, status)
        if system.changed_at(status) < settled:
            kept[name] = f"{signature} {content}"
        if content:
            snapshot[name] = content
    if kept != known:
        try:  # noqa: SIM105 - a read-only checkout can still be checked
            store.write_local(_HASHES, kept)
        except OSError:
            pass
    return snapshot


def differing(before: Snapshot, after: Snapshot) -> list[str]:
    return sorted({path for path, _ in before.items() ^ after.items()})
