"""The project's files: tracked and untracked alike, but nothing that is ignored."""

from __future__ import annotations

import os
import stat

from sia.base import git, spelling, system, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator


_CACHES = frozenset(
    {".git", ".sia", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store"}
)
# Without git nothing says what is installed and what is written, so the usual places are left out.
_INSTALLED = frozenset({"node_modules", ".venv", "venv", ".tox", ".nox"})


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
        path = spelling.composed(root, folder + entry.name)
        if not entry.is_dir(follow_symlinks=False) or system.is_junction(entry):
            yield from () if is_ignored(path) else (path,)
        elif not is_left_out(entry.name) and not is_ignored(path + "/") and not git.is_worktree(entry.path):
            yield from _walk(root, path + "/", is_ignored)


def is_in_a_cache(path: str) -> bool:
    return not _CACHES.isdisjoint(path.split("/"))


def is_left_out(folder_name: str) -> bool:
    return folder_name in _CACHES or folder_name in _INSTALLED


def own_statuses(root: str, names: Iterable[str]) -> dict[str, os.stat_result]:
    """Of those that exist, with no link followed. A name may be absolute."""
    found, base, lstat = {}, os.path.join(root, ""), os.lstat
    for name in names:
        try:  # noqa: SIM105 - this loop is most of what a search of a large project waits for
            found[name] = lstat(name if name[:1] == "/" or name[1:3] == ":\\" else base + name)
        except OSError:
            pass
    return found


def statuses(root: str) -> dict[str, os.stat_result]:
    """Each file's own status. Files in submodules are included, and those in nested worktrees are not."""
    # A project inside a folder that its repository ignores lists nothing.
    names = git.project_files(root) or _walk(root, "", lambda _: False)
    found = own_statuses(root, (name for name in names if _CACHES.isdisjoint(name.split("/"))))
    for name in [name for name, status in found.items() if stat.S_ISDIR(status.st_mode)]:
        del found[name]
        inner = os.path.join(root, folder := name.rstrip("/"))
        if folder != "." and git.own_directory(inner) and not git.is_worktree(inner):
            found |= {f"{folder}/{path}": status for path, status in statuses(inner).items()}
    return found


def listing(root: str) -> list[str]:
    return sorted(statuses(root))


_NOT_SOURCE = {"node_modules", "__pycache__", "site-packages"}


def source_folders(root: str) -> Iterator[tuple[str, list[str]]]:
    """Each folder of the project with its file names, without hidden folders and installed packages."""
    for folder, inner, names in os.walk(root):
        if folder != root and ("pyvenv.cfg" in names or "CACHEDIR.TAG" in names or "conda-meta" in inner):
            inner.clear()
            continue
        inner[:] = sorted(name for name in inner if name[0] != "." and name not in _NOT_SOURCE)
        inner[:] = [name for name in inner if not git.is_worktree(os.path.join(folder, name))]
        yield folder, names
