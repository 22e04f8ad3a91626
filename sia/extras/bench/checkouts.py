"""The project's past commits, laid out in copies with no way back to the history. No worker sees the clone."""

import contextlib
import glob
import os
import re
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sia.base import files, git, paths, process, system
from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.code import commits, roles
from sia.proof.copying import borrowed
from sia.proof.copying.mirror import Route
from sia.search.index import Index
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
            each.paths,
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


_AUTHOR = ("-c", "user.name=sia", "-c", "user.email=sia@example.invalid", "-c", "commit.gpgsign=false")


class Copy(NamedTuple):
    # For the prompt and the output. It holds `top`, which is or holds the project's `root`.
    folder: str
    top: str
    root: str


def _make_way(top: str, name: str) -> str:
    """No link, whether a commit's or a worker's, may lead a write out of the copy."""
    *folders, last = name.split("/")
    for each in folders:
        top = os.path.join(top, each)
        if files.is_link(top) or os.path.isfile(top):
            files.remove(top)
        os.makedirs(top, exist_ok=True)
    path = os.path.join(top, last)
    files.remove_tree(path)
    return path


def _unpack(past: Past, commit: str, top: str, is_wanted: Callable[[str], bool]) -> None:
    with tarfile.open(past.archive(commit)) as archive:
        for member in archive:
            name = member.name
            if member.isdir() or paths.keeper(name) or ".." in name.split("/") or not is_wanted(name):
                continue
            path = _make_way(top, name)
            if member.issym():
                system.link(member.linkname, path)
            elif content := archive.extractfile(member):
                with open(path, "xb") as file:
                    shutil.copyfileobj(content, file)
                os.chmod(path, member.mode & 0o755)


def _borrow(project: str, copy: Copy) -> None:
    """The commit may be older than the rule that ignores the packages."""
    borrowed.borrow(Route(project, copy.root))
    added = git.paths(copy.top, "ls-files", "--others", "--directory") or ()
    os.makedirs(info := os.path.join(copy.top, ".git", "info"), exist_ok=True)
    with open(os.path.join(info, "exclude"), "wb") as file:
        file.write(os.fsencode("".join(f"/{glob.escape(name)}\n" for name in added)))


@contextlib.contextmanager
def copy_of(past: Past, commit: str) -> Iterator[Copy]:
    """A new repository with one commit, and with no `.sia`."""
    with tempfile.TemporaryDirectory(prefix="sia-bench-", ignore_cleanup_errors=True) as made:
        top = os.path.join(folder := paths.real(made), "project")
        copy = Copy(folder, top, os.path.normpath(os.path.join(top, past.prefix)))
        os.makedirs(copy.root)
        _unpack(past, commit, top, lambda _: True)
        run_git(top, "init", "--quiet", "--template=")
        run_git(top, "add", "--all", "--force")
        run_git(top, *_AUTHOR, "commit", "--quiet", "--allow-empty", "--message", "Start")
        _borrow(past.project, copy)
        yield copy


def is_untouched(copy: Copy) -> bool:
    commits = git.line(copy.top, "rev-list", "--count", "HEAD")
    return commits == "1" and git.output(copy.top, "-c", "core.fsmonitor=false", "status", "--short") == b""


def put_tests(past: Past, commit: str, copy: Copy) -> None:
    """Leave exactly the tests of `commit`, so that an edited or added one decides nothing."""
    for folder, inner, names in os.walk(copy.top):
        inner[:] = [
            each for each in inner if each != ".git" and not borrowed.is_installed(f"{folder}/{each}")
        ]
        for path in (os.path.join(folder, name) for name in names):
            if (name := paths.relative(copy.root, path)) and is_test(name):
                os.remove(path)
    lead = past.prefix
    _unpack(past, commit, copy.top, lambda name: name.startswith(lead) and is_test(name[len(lead) :]))
