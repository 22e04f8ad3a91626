"""Which repositories a workspace links, and asking each. One that cannot answer becomes a warning.

The list is kept with the user's settings, so that no clone can set it.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

from sia.base import files, git, paths
from sia.base.errors import Refusal, SiaError
from sia.base.findings import some, warning
from sia.base.json_types import Finding
from sia.extras.workspaces import contracts, outlines, repository_links
from sia.extras.workspaces.outlines import Outline
from sia.extras.workspaces.repository_links import Link
from sia.project import open_index
from sia.project.caller import Context
from sia.search.index import Index
from sia.store import json_files, layout, side_logs
from sia.store.lock import Lock
from sia.store.records.fields import require_name


class Workspace(NamedTuple):
    name: str
    # Each repository's root, by the repository's name.
    roots: dict[str, str]


def _folder() -> str:
    return layout.user_folder("workspaces")


def _file(name: str) -> str:
    return os.path.join(_folder(), f"{require_name(name, 'the name of a workspace')}.json")


def names() -> list[str]:
    return [each.removesuffix(".json") for each in side_logs.names(_folder())]


def exists(name: str) -> bool:
    return os.path.lexists(_file(name))


def load(name: str) -> Workspace:
    path = _file(name)
    if not exists(name):
        fix = f"Name one of {some(names(), 8)}." if names() else f"sia workspace create {name} PATH..."
        raise Refusal.of("unknown-workspace", f"There is no workspace {name!r}.", fix)
    try:
        kept = json_files.parse(json_files.content(path))
        json_files.refuse_newer(kept, path)
        roots = kept.get("repositories") if isinstance(kept, dict) else None
        if not isinstance(roots, dict) or not all(
            isinstance(each, str) and os.path.isabs(each) and "\0" not in each for each in roots.values()
        ):
            raise json_files.Unreadable('"repositories" must map names to absolute paths')
    except json_files.Unreadable as damage:
        fix = "Correct the file, or delete it and run `sia workspace create` again."
        message = f"{path} cannot be read: {damage.reason}."
        raise Refusal.of("workspace-damaged", message, fix, path, damage.line) from None
    return Workspace(name, roots)


@contextmanager
def locked() -> Iterator[None]:
    os.makedirs(_folder(), exist_ok=True)
    with Lock(os.path.join(_folder(), "lock")):
        yield


def save(workspace: Workspace) -> None:
    kept = {"schema_version": json_files.FORMAT, "repositories": workspace.roots}
    files.write(_file(workspace.name), files.pretty(kept), _folder())


def delete(workspace: Workspace) -> None:
    files.remove(_file(workspace.name))


def _identity(root: str) -> tuple[str, str]:
    """The worktrees of a clone are one repository."""
    clone = git.common_directory(root) if os.path.isdir(root) else None
    return (paths.real(clone), git.prefix(root)) if clone else (paths.real(root), "")


def name_of(workspace: Workspace, root: str) -> str | None:
    own = _identity(root)
    return next((name for name, each in workspace.roots.items() if _identity(each) == own), None)


def _root_at(folder: str) -> str:
    if not os.path.isdir(folder):
        raise Refusal.of("bad-input", f"{folder} is not a folder.", "Give the folder of a repository.")
    top = paths.real(folder)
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
        has_store, logged = (
            layout.holds_store(root),
            side_logs.names(os.path.join(root, layout.FOLDER, "log")),
        )
    except OSError as cause:
        return left_out(name, str(cause.strerror), f"Check the permissions of {cause.filename}.")
    if not has_store:
        return left_out(name, f"{root} has no SIA store", f"sia init --mode solo --root {paths.quoted(root)}")
    if not any(map(layout.is_transaction, logged)):
        reason = "its store has no log, and may be that of an earlier SIA"
        return left_out(name, reason, f"sia status --root {paths.quoted(root)}")
    return None


T = TypeVar("T")


class Visit:
    """`home` is the repository that the question was asked in, if it is one of them. That worktree stands for it."""

    def __init__(self, context: Context, name: str) -> None:
        self._context = context
        self.workspace = load(name)
        self._root = layout.find_root(layout.require_folder(context.start))
        self.home = name_of(self.workspace, self._root) if self._root else None
        if self.home and self._root:
            self.workspace.roots[self.home] = self._root
        self.findings: list[Finding] = []
        self.errors: list[SiaError] = []
        self.present: list[str] = []
        for each in self.workspace.roots:
            if each != self.home and (warned := absence(self.workspace, each)):
                self.findings.append(warned)
            else:
                self.present.append(each)

    def require_home(self) -> str:
        if self.home is None:
            root, name = layout.require_root(self._context.start), self.workspace.name
            fix = f"sia workspace add {name} {paths.quoted(root)}"
            raise Refusal.of("not-in-workspace", f"{root} is not in the workspace {name}.", fix)
        return self.home

    def context_of(self, name: str) -> Context:
        root = self.workspace.roots[name]
        return Context(root, root, self._context.tell, self._context.meter)

    def ask(self, name: str, work: Callable[[Context], T]) -> T | None:
        if name not in self.present:
            return None
        root = self.workspace.roots[name]
        try:
            return work(self.context_of(name))
        except SiaError as cause:
            self.errors.append(cause)
            reason, fix = cause.findings[0]["message"], f"In {root}: {cause.findings[0]['fix']}"
        except OSError as cause:
            reason, fix = str(cause.strerror or cause), f"Check the permissions of {cause.filename or root}."
        self.present.remove(name)
        self.findings.append(left_out(name, reason, fix))
        return None

    def each(self, work: Callable[[str, Context], T]) -> dict[str, T]:
        answers = {name: self.ask(name, partial(work, name)) for name in [*self.present]}
        return {name: answer for name, answer in answers.items() if answer is not None}

    def with_index(self, name: str, work: Callable[[Index], T]) -> T | None:
        return self.ask(name, lambda context: open_index.ask(context, lambda _, index: work(index)))

    @cached_property
    def outlines(self) -> dict[str, Outline]:
        found = self.each(
            lambda _, context: open_index.ask(context, lambda _, index: outlines.outline_of(index))
        )
        self.findings += [
            warning(
                "contract-unreadable",
                f"{path} of {name} gives no edges: {reason}.",
                "Correct the file's YAML or JSON.",
            )
            for name, outline in found.items()
            for path, reason in outline.damaged.items()
        ]
        return found

    @cached_property
    def links(self) -> list[Link]:
        needs = [*repository_links.needs(self.outlines)]

        def imports(name: str) -> list[Link] | None:
            wanted = [each for each in needs if each.link.used.repository == name]
            return self.with_index(
                name, lambda index: [*repository_links.imports(index.graph, wanted, self.outlines)]
            )

        found = [each.link for each in needs]
        found += [link for name in {each.used.repository for each in found} for link in imports(name) or ()]
        return sorted({*found, *contracts.links(contracts.survey(self.outlines))})
