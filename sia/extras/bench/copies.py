"""The files of one commit in a folder outside the project, with no way back to its history."""

import contextlib
import glob
import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sia.base import git, paths
from sia.extras.bench.history import Past, is_test, run_git
from sia.proof.trials.copying import installed
from sia.proof.trials.copying.route import Route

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
        if os.path.islink(top) or os.path.isfile(top):
            os.remove(top)
        os.makedirs(top, exist_ok=True)
    path = os.path.join(top, last)
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.remove(path)
    return path


def _unpack(past: Past, commit: str, top: str, is_wanted: Callable[[str], bool]) -> None:
    with tarfile.open(past.archive(commit)) as archive:
        for member in archive:
            name = member.name
            if member.isdir() or paths.keeper(name) or ".." in name.split("/") or not is_wanted(name):
                continue
            path = _make_way(top, name)
            if member.issym():
                os.symlink(member.linkname, path)
            elif content := archive.extractfile(member):
                with open(path, "xb") as file:
                    shutil.copyfileobj(content, file)
                os.chmod(path, member.mode & 0o755)


def _borrow(project: str, copy: Copy) -> None:
    """The commit may be older than the rule that ignores the packages."""
    installed.borrow(Route(project, copy.root))
    added = git.paths(copy.top, "ls-files", "--others", "--directory") or ()
    os.makedirs(info := os.path.join(copy.top, ".git", "info"), exist_ok=True)
    with open(os.path.join(info, "exclude"), "wb") as file:
        file.write(os.fsencode("".join(f"/{glob.escape(name)}\n" for name in added)))


@contextlib.contextmanager
def of(past: Past, commit: str) -> Iterator[Copy]:
    """A new repository with one commit, and with no `.sia`."""
    with tempfile.TemporaryDirectory(prefix="sia-bench-", ignore_cleanup_errors=True) as made:
        top = os.path.join(folder := os.path.realpath(made), "project")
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
            each for each in inner if each != ".git" and not installed.is_installed(f"{folder}/{each}")
        ]
        for path in (os.path.join(folder, name) for name in names):
            if (name := paths.relative(copy.root, path)) and is_test(name):
                os.remove(path)
    lead = past.prefix
    _unpack(past, commit, copy.top, lambda name: name.startswith(lead) and is_test(name[len(lead) :]))
