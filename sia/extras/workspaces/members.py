"""Which repositories a workspace links. It is kept with the user's settings, so that no clone can set it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sia.base import files, git, paths
from sia.base.errors import Refusal
from sia.base.findings import some, warning
from sia.base.shapes import Finding
from sia.store import layout, parsing, shelves
from sia.store.names import require_name
from sia.store.store import Lock


class Workspace(NamedTuple):
    name: str
    # Each repository's root, by the repository's name.
    roots: dict[str, str]


def _shelf() -> str:
    return shelves.of_user("workspaces")


def _file(name: str) -> str:
    return os.path.join(_shelf(), f"{require_name(name, 'the name of a workspace')}.json")


def names() -> list[str]:
    return [each.removesuffix(".json") for each in shelves.names(_shelf())]


def exists(name: str) -> bool:
    return os.path.lexists(_file(name))


def load(name: str) -> Workspace:
    path = _file(name)
    if not exists(name):
        fix = f"Name one of {some(names(), 8)}." if names() else f"sia workspace create {name} PATH..."
        raise Refusal.of("unknown-workspace", f"There is no workspace {name!r}.", fix)
    try:
        kept = parsing.parse(parsing.content(path))
        parsing.refuse_newer(kept, path)
        roots = kept.get("repositories") if isinstance(kept, dict) else None
        if not isinstance(roots, dict) or not all(
            isinstance(each, str) and os.path.isabs(each) and "\0" not in each for each in roots.values()
        ):
            raise parsing.Unreadable('"repositories" must map names to absolute paths')
    except parsing.Unreadable as damage:
        fix = "Correct the file, or delete it and run `sia workspace create` again."
        message = f"{path} cannot be read: {damage.reason}."
        raise Refusal.of("workspace-damaged", message, fix, path, damage.line) from None
    return Workspace(name, roots)


@contextmanager
def locked() -> Iterator[None]:
    os.makedirs(_shelf(), exist_ok=True)
    with Lock(os.path.join(_shelf(), "lock")):
        yield


def save(workspace: Workspace) -> None:
    kept = {"schema_version": parsing.FORMAT, "repositories": workspace.roots}
    files.write(_file(workspace.name), files.pretty(kept), _shelf())


def delete(workspace: Workspace) -> None:
    files.remove(_file(workspace.name))


def _identity(root: str) -> tuple[str, str]:
    """The worktrees of a clone are one repository."""
    clone = git.common_directory(root) if os.path.isdir(root) else None
    return (os.path.realpath(clone), git.prefix(root)) if clone else (os.path.realpath(root), "")


def name_of(workspace: Workspace, root: str) -> str | None:
    own = _identity(root)
    return next((name for name, each in workspace.roots.items() if _identity(each) == own), None)


def _root_at(folder: str) -> str:
    if not os.path.isdir(folder):
        raise Refusal.of("bad-input", f"{folder} is not a folder.", "Give the folder of a repository.")
    top = os.path.realpath(folder)
    return layout.find_root(top) or os.path.normpath(top + "/.." * git.prefix(top).count("/"))


def _free_name(root: str, taken: dict[str, str]) -> str:
    """Its folder's name, with as many folders above as tell it from the others."""
    parts = root.strip(os.sep).split(os.sep)
    ends = ("/".join(parts[-number:]) for number in range(1, len(parts) + 1))
    return next((each for each in ends if each and each not in taken), root)


def with_folders(workspace: Workspace, folders: Sequence[str]) -> Workspace:
    grown = Workspace(workspace.name, dict(workspace.roots))
    for root in map(_root_at, folders):
        if name_of(grown, root) is None:
            grown.roots[_free_name(root, grown.roots)] = root
    return grown


def without(workspace: Workspace, given: Sequence[str], cwd: str) -> Workspace:
    """Each is a repository's name or its folder, which need not exist any more."""
    gone = set()
    for each in given:
        name = each if each in workspace.roots else name_of(workspace, os.path.join(cwd, each))
        if name is None:
            fix = f"It links {some([*workspace.roots], 12) or 'none'}."
            raise Refusal.of("not-in-workspace", f"{workspace.name} has no repository {each!r}.", fix)
        gone.add(name)
    return Workspace(
        workspace.name, {name: root for name, root in workspace.roots.items() if name not in gone}
    )


def left_out(name: str, reason: str, fix: str) -> Finding:
    return warning("repository-unavailable", f"{name} is left out: {reason.rstrip('.')}.", fix)


def absence(workspace: Workspace, name: str) -> Finding | None:
    """Why a repository cannot be opened. An old store is not migrated for a question asked elsewhere."""
    root = workspace.roots[name]
    if not os.path.isdir(root):
        fix = f"Restore it, or run `sia workspace remove {workspace.name} {paths.quoted(name)}`."
        return left_out(name, f"{root} is missing", fix)
    try:
        has_store, logged = layout.holds_store(root), shelves.names(os.path.join(root, layout.FOLDER, "log"))
    except OSError as cause:
        return left_out(name, str(cause.strerror), f"Check the permissions of {cause.filename}.")
    if not has_store:
        return left_out(name, f"{root} has no SIA store", f"sia init --mode solo --root {paths.quoted(root)}")
    if not any(map(layout.is_transaction, logged)):
        reason = "its store has no log, and may be that of an earlier SIA"
        return left_out(name, reason, f"sia status --root {paths.quoted(root)}")
    return None
