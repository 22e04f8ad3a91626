"""The project's commits, and a private clone in which to look at them. No worker ever sees that clone."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from sia.base import files, git, paths, process
from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.code import commits, roles
from sia.retrieval.index import Index
from sia.store import layout
from sia.store.store import Store

# An archive often leaves the tests out, and a filter may fetch from a server.
_AS_COMMITTED = "* -export-ignore -export-subst -filter\n"
_TRAILER = re.compile(r"(?im)^(?:[\w-]+-by|change-id):.*$|^\(cherry picked from commit \w+\)$")
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


class Step(NamedTuple):
    """A commit with one parent. `paths` is empty for one that changed very many files."""

    commit: str
    parent: str
    text: str
    paths: list[str]


def is_test(path: str) -> bool:
    return roles.role(path, True) == roles.TEST


def steps(root: str, limit: int) -> list[Step]:
    """The newest first."""
    if not git.commit(root):
        raise Refusal.of("no-history", "This project has no commit to learn from.", "Commit some work first.")
    within = ("--", ".") if git.prefix(root) else ("--",)
    options = ("--topo-order", "--min-parents=1", "--max-parents=1", f"--max-count={limit}")
    shas = (git.line(root, "rev-list", *options, "HEAD", *within) or "").split()
    parents = (git.line(root, "rev-parse", *(f"{sha}^" for sha in shas)) or "").split()
    parent_of = dict(zip(shas, parents, strict=True))
    return [
        Step(
            each.sha,
            parent_of[each.sha],
            redact(f"{each.subject}\n\n{_TRAILER.sub('', each.body)}".strip()),
            [path for path in each.paths if not paths.keeper(path)],
        )
        for each in commits.read(root, shas)
    ]


def run_git(folder: str, *arguments: str) -> None:
    if git.output(folder, *NO_HOOKS, *arguments) is None:
        fix = "Check the free space. In a partial clone, fetch the old files first."
        raise Refusal.of("bench-copy-failed", f"`git {' '.join(arguments)}` failed.", fix)


class Past:
    def __init__(self, store: Store, folder: str) -> None:
        self.project, self.prefix = store.root, git.prefix(store.root)
        self._languages = store.config.get("languages")
        self._folder, self._top = folder, os.path.join(folder, "clone")
        source = git.common_directory(store.root) or store.root
        run_git(folder, "clone", "--quiet", "--shared", "--no-checkout", "--template=", source, self._top)
        files.write(os.path.join(self._top, ".git", "info", "attributes"), _AS_COMMITTED, folder)

    def archive(self, commit: str) -> str:
        """The path of a tar file, which is good until the next is asked for."""
        run_git(self._top, "archive", "--output", path := os.path.join(self._folder, "tree.tar"), commit)
        return path

    def index(self, commit: str) -> Index:
        """The files of `commit` and the commits that lead to it. Each use catches up from the last."""
        run_git(self._top, "checkout", "--quiet", "--force", "--detach", commit)
        os.makedirs(root := os.path.normpath(os.path.join(self._top, self.prefix)), exist_ok=True)
        return Index(root, os.path.join(self._folder, "cache"), self._languages)


@contextlib.contextmanager
def opened(store: Store) -> Iterator[Past]:
    """It lies inside the project, so whatever hides the project hides it too."""
    layout.make_ignored(store.path("local"))
    os.makedirs(parent := store.path("local", "tmp"), exist_ok=True)
    with (
        process.exit_on_signals(),
        tempfile.TemporaryDirectory(prefix="bench-", dir=parent, ignore_cleanup_errors=True) as folder,
    ):
        yield Past(store, folder)
