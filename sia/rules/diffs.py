"""A diff as edits, from git's index, the working tree or one commit, and when each edit was made."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sia.base import clock, git, text
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.rules.scopes import Edit, Target, distinct_lines, most_bytes

# What a file held: its text, or None when that is binary, huge or unknown. An absent file has no entry.
Side = Mapping[str, str | None]
_MOST_COMPARED = 200
_HEAD_BYTES = 4096
_NAMES = ("-r", "--root", "--no-commit-id", "--name-only", "--no-renames", "--relative")


class Diff(NamedTuple):
    edits: list[Edit]
    made_at: Callable[[str], str]
    # For a diff that leaves the log out: the rules that held when it began.
    rules_before: Sequence[str] = ()
    # Edits that were lying uncommitted when it began.
    earlier: Sequence[Edit] = ()


class _Files(dict[str, str | None]):
    """A side that knows which of its files are text that was too large to read."""

    def __init__(self) -> None:
        self.too_large: set[str] = set()

    def skip(self, path: str, head: bytes) -> None:
        self[path] = None
        if text.decode(head[:_HEAD_BYTES]) is not None:
            self.too_large.add(path)


def between(paths: Iterable[str], before: Side, after: Side) -> list[Edit]:
    """A new file that shares most of its lines with a deleted one has moved from there."""
    removed = {
        path: distinct_lines(content) for path, content in before.items() if path not in after and content
    }
    by_name: dict[str, list[str]] = {}
    for path in removed:
        by_name.setdefault(os.path.basename(path), []).append(path)

    def origin(path: str) -> tuple[str, str] | None:
        lines = distinct_lines(after.get(path)) if removed and path not in before else set()
        candidates = removed if len(removed) <= _MOST_COMPARED else by_name.get(os.path.basename(path), [])
        best = max(candidates, key=lambda old: len(lines & removed[old]), default=None) if lines else None
        return (best, before[best] or "") if best and 2 * len(lines & removed[best]) > len(lines) else None

    too_large = {path for side in (before, after) if isinstance(side, _Files) for path in side.too_large}
    return [
        Edit(
            Target(path),
            before.get(path, ""),
            after.get(path, ""),
            is_deletion=path in before and path not in after,
            origin=origin(path),
            is_too_large=path in too_large and path in after,
        )
        for path in paths
    ]


def in_git(root: str, revision: str, paths: list[str]) -> Side:
    found = _Files()
    for path, data in git.contents(root, revision, paths).items():
        if len(data) > most_bytes(path):
            found.skip(path, data)
        else:
            found[path] = text.decode(data)
    return found


def on_disk(root: str, paths: Iterable[str]) -> Side:
    found = _Files()
    for path in paths:
        if not os.path.lexists(place := os.path.join(root, path)):
            continue
        found[path] = None
        with contextlib.suppress(OSError):
            if (status := os.lstat(place)).st_size > most_bytes(path):
                with open(place, "rb") as file:
                    found.skip(path, file.read(_HEAD_BYTES))
            elif stat.S_ISREG(status.st_mode):
                found[path] = text.try_read(place, most_bytes(path))
    return found


def _changed(root: str, *arguments: str) -> list[str]:
    found = git.paths(root, "diff", "--name-only", "--no-renames", "--relative", *arguments)
    if found is None:
        message = f"Git could not give the diff ({some(arguments)}) in {root}."
        raise Refusal.of("unknown-ref", message, "Run this in a git checkout, with git installed.")
    return found


def staged(root: str) -> Diff:
    """In a merge, only what differs from both parents is this commit's doing."""
    paths = _changed(root, "--cached")
    if merged := git.commit(root, "MERGE_HEAD"):
        paths = sorted(set(paths) & set(_changed(root, "--cached", merged)))
    edits = between(paths, in_git(root, "HEAD", paths), in_git(root, "", paths))
    return Diff(edits, edit_times(root, staged=True))


def since(root: str, commit: str) -> Diff:
    """Everything from `commit` to the working tree, untracked files included."""
    paths = git.changed_since(root, commit) or _changed(root, commit)
    return Diff(between(paths, in_git(root, commit, paths), on_disk(root, paths)), edit_times(root, commit))


def each_commit(root: str, base: str) -> Iterator[tuple[str, Diff]]:
    """Every commit since `base`, the oldest first. In a merge, only what no parent had is its doing."""
    form = ("log", "--no-show-signature", "--reverse", "--format=%H %at %P")
    for row in (git.line(root, *form, f"{base}..HEAD") or "").splitlines():
        commit, written, *parents = row.split()
        paths = git.paths(root, "diff-tree", "-c", *_NAMES, commit) or []
        before: dict[str, str | None] = {}
        for path, held in (each for parent in parents for each in in_git(root, parent, paths).items()):
            before[path] = (before.get(path) or "") + (held or "") + "\n"
        made = clock.stamp(int(written))
        yield commit, Diff(between(paths, before, in_git(root, commit, paths)), lambda _, at=made: at)  # type: ignore[misc]


def of_commit(root: str, commit: str) -> list[Edit]:
    paths = git.paths(root, "diff-tree", *_NAMES, commit) or []
    return between(paths, in_git(root, commit + "^", paths), in_git(root, commit, paths))


_LOG = ("-c", "log.showSignature=false", "-c", "log.follow=false", "log", "--no-color", "--no-renames")
_PATCH = ("--cc", "-U0", "--full-index", "--no-ext-diff", "--no-textconv")
_FORM = "--format=%x01%at %ct %ae"
_ABSENT = "absent"
# Commits that this clone remembers and this branch does not hold, as it was before a rebase or a squash.
_REWRITTEN = ("--reflog", "--all", "--not", "HEAD")


class _Commit(NamedTuple):
    """What one commit did to one file."""

    written: int
    committed: int
    author: str
    lines: list[str]
    blob: str


def _commits(root: str, *arguments: str) -> list[_Commit]:
    printed = (git.output(root, *_LOG, _FORM, *arguments) or b"").decode("utf-8", "replace")
    found = []
    for entry in f"\n{printed}".split("\n\1")[1:]:
        head, *body = entry.split("\n")
        written, committed, author = head.split(" ", 2)
        blob = next((line.split("..")[1].split()[0] for line in body if line.startswith("index ")), "")
        hunks = next((body[at:] for at, line in enumerate(body) if line.startswith("@@")), None)
        lines = [line for line in hunks if line.startswith(("+", "-"))] if hunks else [blob] * bool(blob)
        blob = blob if blob.strip("0") or not blob else _ABSENT
        found.append(_Commit(int(written or 0), int(committed or 0), author, lines, blob))
    return found


def edit_times(root: str, since: str | None = None, *, staged: bool = False) -> Callable[[str], str]:
    """The time of each path's latest edit after commit `since`, in the working tree or else in git's index.

    A rebase keeps a commit's author date, so that is the time. But an amended commit keeps it too. Where the
    clone still has the commit as it was first made, the date holds only for what that one changed.
    """

    @cache
    def originals() -> set[tuple[int, str]]:
        found = _commits(root, "-s", *_REWRITTEN)
        return {(each.written, each.author) for each in found if each.written == each.committed}

    def first_made(commit: _Commit, rewritten: list[_Commit]) -> int:
        if commit.written == commit.committed or (commit.written, commit.author) not in originals():
            return min(commit.written, commit.committed)
        alike = (each for each in rewritten if each.written == commit.written and each.lines == commit.lines)
        return min(each.committed for each in (commit, *alike))

    @cache
    def made_at(path: str) -> str:
        only = ("--", f":(literal){path}")
        rewritten = _commits(root, *_PATCH, *_REWRITTEN, *only)
        named = ("rev-parse", "--verify", "--quiet", f":./{path}") if staged else ("hash-object", "--", path)
        blob = git.line(root, *named) or _ABSENT
        times = [each.committed for each in rewritten if each.blob == blob]
        if not staged and git.changed_since(root, "HEAD", only[1]) == []:
            own = _commits(root, *_PATCH, *([f"{since}..HEAD"] if since else ["-1"]), *only)
            # A merge with no conflict shows no lines, and is nobody's edit.
            made = [first_made(each, rewritten) for each in [each for each in own if each.lines] or own]
            times += [max(made)] if made else []
        return clock.stamp(min(times, default=None))

    return made_at
