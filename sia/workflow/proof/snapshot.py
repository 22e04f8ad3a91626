"""The content of the working tree: tracked and untracked files alike, but nothing that is ignored."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterator

from sia.base import git, text
from sia.base.hashes import digest
from sia.store.store import Store
from sia.workflow.documents.fingerprint import without_managed

Snapshot = dict[str, str]

_CACHES = frozenset(
    {".git", ".sia", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store"}
)
# Without git nothing says what is installed and what is written, so the usual places are left out.
_INSTALLED = frozenset({"node_modules", ".venv", "venv", ".tox", ".nox"})
_HASHES = "hashes.json"
# A file changed twice within one tick of a coarse clock looks unchanged, so young files are always read.
_SETTLED_NS = 2_000_000_000


def _walk(root: str, folder: str, ignored: Callable[[str], bool]) -> Iterator[str]:
    from pathspec import GitIgnoreSpec

    try:
        entries = list(os.scandir(os.path.join(root, folder)))
        spec = GitIgnoreSpec.from_lines(
            (text.try_read(os.path.join(root, folder, ".gitignore")) or "").split("\n")
        )
    except OSError:
        return
    except ValueError:
        spec = GitIgnoreSpec.from_lines([])

    def is_ignored(path: str) -> bool:
        verdict = spec.check_file(path[len(folder) :]).include
        return ignored(path) if verdict is None else verdict

    for entry in entries:
        path = folder + entry.name
        if not entry.is_dir(follow_symlinks=False):
            yield from () if is_ignored(path) else (path,)
        elif entry.name not in _CACHES and entry.name not in _INSTALLED and not is_ignored(path + "/"):
            yield from _walk(root, path + "/", is_ignored)


def listing(root: str) -> list[str]:
    """The project's files, including those in submodules."""
    listed = git.paths(root, "ls-files", "--cached", "--others", "--exclude-standard")
    # A project inside a folder that its repository ignores lists nothing.
    names = dict.fromkeys(listed or _walk(root, "", lambda _: False))
    found = []
    for name in names:
        if not _CACHES.isdisjoint(name.split("/")):
            continue
        try:
            is_folder = stat.S_ISDIR(os.lstat(os.path.join(root, name)).st_mode)
        except OSError:
            continue
        if not is_folder:
            found.append(name)
        elif name.rstrip("/") != "." and git.own_directory(os.path.join(root, name)):
            found += [f"{name.rstrip('/')}/{inner}" for inner in listing(os.path.join(root, name))]
    return sorted(found)


def _hash(path: str, status: os.stat_result) -> str:
    """Empty for a file that holds nothing but SIA's managed regions."""
    if not stat.S_ISREG(status.st_mode):
        return digest(os.path.realpath(path), 16)
    if path.endswith((".md", ".mdc")) and (content := text.try_read(path)) is not None:
        own = without_managed(content).strip()
        return digest(own, 16) if own or not content.strip() else ""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return "unreadable"


def take(store: Store) -> Snapshot:
    known, kept, snapshot = store.read_local(_HASHES), {}, {}
    settled = time.time_ns() - _SETTLED_NS
    for name in listing(store.root):
        path = os.path.join(store.root, name)
        try:
            status = os.stat(path)
        except OSError:
            continue
        signature = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
        seen, _, content = str(known.get(name, "")).partition(" ")
        if seen != signature:
            content = _hash(path, status)
        if status.st_ctime_ns < settled:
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
