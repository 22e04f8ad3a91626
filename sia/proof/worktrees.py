"""A scratch worktree: the project as it stands, uncommitted work included, in a folder of its own.

It is detached, so no branch, index or stash of the user's is touched. With no commit it is a plain copy.
"""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sia.base import files, git, paths, tree
from sia.proof.copying import borrowed
from sia.proof.copying.mirror import Route
from sia.store import layout

_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


def _copy(root: str, to: str, path: str) -> None:
    source, target = os.path.join(root, path), os.path.join(to, path)
    if os.path.islink(target) or os.path.isfile(target):
        files.remove(target)
    if os.path.islink(source) or os.path.isfile(source):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            shutil.copy2(source, target, follow_symlinks=False)


def _store_files(root: str) -> list[str]:
    """What a clone would have of the store, whether or not git ignores it here."""
    found = [*layout.SETTINGS, f"{layout.FOLDER}/.gitignore"]
    for name in ("log", "runs"):
        for folder, _, names in os.walk(os.path.join(root, layout.FOLDER, name)):
            found += [os.path.relpath(os.path.join(folder, each), root) for each in names]
    return found


def _submodule_files(root: str) -> list[str]:
    if not os.path.isfile(os.path.join(root, ".gitmodules")):
        return []
    own = set(git.project_files(root))
    return [path for path in tree.listing(root) if path not in own]


def create(root: str, folder: str) -> str:
    """Make one in `folder`, which must not exist, and give the project's root within it."""
    commit = git.commit(root)
    add = ("worktree", "add", "--quiet", "--detach", "--force", folder, commit or "")
    is_tracked = commit and git.paths(root, "ls-files", "--cached")
    if is_tracked and git.output(root, *_NO_HOOKS, *add) is not None:
        to = paths.real(os.path.join(folder, git.prefix(root)))
        wanted = [*(git.changed_since(root, commit or "") or ()), *_submodule_files(root)]
    else:
        to, wanted = paths.real(folder), tree.listing(root)
        os.makedirs(to, exist_ok=True)
        git.output(to, "init", "--quiet")  # hosts refuse to work outside a repository
    absent = [path for path in _store_files(root) if not os.path.lexists(os.path.join(to, path))]
    # What is gone goes first, since a folder may stand where a file was.
    for path in sorted({*wanted, *absent}, key=lambda path: os.path.lexists(os.path.join(root, path))):
        if os.path.isdir(os.path.join(to, path)) and os.path.isfile(os.path.join(root, path)):
            files.discard_tree(os.path.join(to, path))
        _copy(root, to, path)
    borrowed.borrow(Route(root, to))
    return to


def remove(root: str, folder: str) -> None:
    """Also one that is half made or half gone. `git worktree prune` would forget the user's own too."""
    files.discard_tree(folder)
    listed = os.path.join(git.common_directory(root) or folder, "worktrees")
    marker = os.path.join(paths.real(folder), ".git")
    for name in os.listdir(listed) if os.path.isdir(listed) else ():
        with contextlib.suppress(OSError):
            # Closed again before its folder goes, or Windows would keep it.
            pointed = os.path.join(
                listed, name, os.fsdecode(Path(listed, name, "gitdir").read_bytes()).strip()
            )
            if paths.real(pointed) == marker:
                files.remove_tree(os.path.join(listed, name))


@contextlib.contextmanager
def scratch(root: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="sia-scratch-", ignore_cleanup_errors=True) as parent:
        folder = os.path.join(parent, os.path.basename(root) or "project")
        try:
            yield create(root, folder)
        finally:
            remove(root, folder)
