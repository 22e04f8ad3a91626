"""Reading git's history: the commits that a change may have made, their branches, and the files that they hold."""

import os
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from sia.base import clock, git
from sia.base.lazy_pattern import lazy_pattern
from sia.store.layout import FOLDER

LINK, SUBMODULE = "120000", "160000"
# No setting of the user's may change what a listing holds.
RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=none")


class UnknownBase(Exception):
    """Its text is a clause that says why there is no base."""


class Blob(NamedTuple):
    mode: str
    id: str


def diff_sides(header: str) -> tuple[Blob | None, Blob | None]:
    """Before and after, from one entry of a raw diff. For a merge, before is the first parent."""
    *fields, _ = header.lstrip(":").split()
    half = len(fields) // 2
    old, new = Blob(fields[0], fields[half]), Blob(fields[half - 1], fields[-1])
    return (old if old.mode.strip("0") else None), (new if new.mode.strip("0") else None)


def lacking(commit: str) -> UnknownBase:
    return UnknownBase(f"this clone lacks commit {commit[:7]}")


def altered_blobs(root: str, *commits: str) -> dict[str, Blob | None]:
    """What the first commit holds for each path that differs in the second, or else in the working tree."""
    printed = git.output(root, "diff", *RAW, "--end-of-options", *commits, "--")
    if printed is None:
        raise lacking(commits[0])
    fields = os.fsdecode(printed).split("\0")
    return {path: diff_sides(header)[0] for header, path in zip(fields[:-1:2], fields[1::2], strict=True)}


def listed_blobs(root: str, commit: str) -> dict[str, Blob]:
    entries = git.paths(root, "ls-tree", "-r", "--end-of-options", commit)
    if entries is None:
        raise lacking(commit)
    rows = (entry.split("\t", 1) for entry in entries)
    return {path: Blob(header.split()[0], header.split()[2]) for header, path in rows}


def _batch(root: str, lines: list[str], *options: str) -> list[bytes]:
    # With filters, git gives each size as it was before them, so a mark has to part the files.
    mark, feed = os.urandom(16).hex(), os.fsencode("".join(f"{line}\n" for line in lines))
    printed = git.output(root, "cat-file", f"--batch={mark}", *options, feed=feed) if lines else b""
    found = (printed or b"").split(f"{mark}\n".encode())[1:]
    if len(found) != len(lines):
        raise UnknownBase("git cannot give the old files here, as in a partial clone or where a filter fails")
    return [data[:-1] for data in found]


def read_blobs(root: str, wanted: Iterable[tuple[str, Blob]]) -> dict[tuple[str, Blob], bytes]:
    """The bytes of each, after line-ending and smudge filters. A link's are the path that it points to."""
    asked, way = dict.fromkeys(wanted), git.prefix(root)
    # A batch cannot name a path that holds a line break.
    raw = {each: None for each in asked if each[1].mode == LINK or "\n" in each[0]}
    plain = [each for each in asked if each not in raw]
    found = [
        *_batch(root, [f"{blob.id} {way}{path}" for path, blob in plain], "--filters"),
        *_batch(root, [blob.id for _, blob in raw]),
    ]
    return dict(zip([*plain, *raw], found, strict=True))


def _hunks(before: list[bytes], after: list[bytes]) -> set[tuple[int, int, bytes]]:
    codes = SequenceMatcher(None, before, after, autojunk=len(before) > 2_000).get_opcodes()
    return {(i, j, b"".join(after[k:m])) for kind, i, j, k, m in codes if kind != "equal"}


def patched(now: bytes, before: bytes, after: bytes) -> bytes | None:
    """`now`, with the edit that leads from `before` to `after`. None when both altered the same lines."""
    if now in (before, after):
        return after
    if any(b"\0" in each for each in (now, before, after)):
        return None
    lines = before.splitlines(keepends=True)
    ours, theirs = (_hunks(lines, each.splitlines(keepends=True)) for each in (now, after))
    parts, at, last = [], 0, -1
    for start, end, new in sorted(ours | theirs):
        if start < at or start == last:
            return None
        parts += [*lines[at:start], new]
        at, last = end, start
    return b"".join([*parts, *lines[at:]])


_LOG = f"{FOLDER}/log/"
_LONG_LIVED = lazy_pattern(
    r"main|master|trunk|dev(?:el(?:op(?:ment)?)?)?|next|staging|production|stable(?:[/-]v?\d.*)?"
    r"|releases?(?:/.*|-v?\d.*)?|v?\d+(?:\.\d+)*\.x"
)
_QUIET = ("-c", "log.showSignature=false", "-c", "log.showRoot=true", "-c", "log.follow=false", "log")


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    at: str
    # When a rebase made it anew. Commits that were rebased together share this.
    rebased: str | None
    # Before and after, for each of the project's files. A merge has those that differ from every parent.
    edits: dict[str, tuple[Blob | None, Blob | None]]
    # The names of the log's files that it added.
    transactions: set[str]


class Ref(NamedTuple):
    full: str
    branch: str
    tip: str


class Branches(NamedTuple):
    long_lived: list[Ref]
    others: list[Ref]


def _words(root: str, *arguments: str, revisions: Iterable[str]) -> str:
    feed = "".join(f"{each}\n" for each in revisions).encode()
    printed = git.output(root, *arguments, "--stdin", "--", feed=feed)
    if printed is None:
        raise UnknownBase("git cannot read the history here")
    return os.fsdecode(printed)


def walk(root: str, tips: Iterable[str], without: Iterable[str], *options: str) -> dict[str, list[str]]:
    """The parents of each commit that the tips reach and the others do not, the newest first."""
    revisions = [*tips, *(f"^{each}" for each in without)]
    rows = _words(root, "rev-list", "--parents", *options, revisions=revisions).splitlines()
    return {commit: parents for commit, *parents in map(str.split, rows)}


def holds(root: str, commit: str) -> bool:
    return git.output(root, "merge-base", "--is-ancestor", commit, "HEAD") is not None


def has_author(root: str, names: Iterable[str]) -> bool:
    return bool(
        git.line(root, "rev-list", "-1", "-F", *(f"--author={name} <" for name in names), "HEAD", "--")
    )


def _is_copy_of_a_checkout(root: str) -> bool:
    """Its `origin/HEAD` is then only the branch that happened to be checked out."""
    origin = (git.line(root, "config", "remote.origin.url") or "").removeprefix("file://")
    return bool(origin and git.own_directory(os.path.join(root, origin.removesuffix("/.git"))))


def _branch(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def branches(root: str, *filters: str) -> Branches:
    form = "--format=%(refname) %(objectname) %(symref)"
    printed = git.line(root, "for-each-ref", form, *filters, "refs/heads", "refs/remotes")
    rows = [row.split() for row in (printed or "").split("\n") if row]
    # CI keeps a pull request's own commits under `refs/remotes/pull`.
    refs = [
        Ref(row[0], _branch(row[0]), row[1])
        for row in rows
        if len(row) == 2 and not row[0].startswith("refs/remotes/pull/") and _branch(row[0]) != "HEAD"
    ]
    names = {ref.branch for ref in refs if _LONG_LIVED.fullmatch(ref.branch)}
    defaults = {_branch(row[2]) for row in rows if len(row) == 3} - names
    if defaults and not (names and _is_copy_of_a_checkout(root)):
        names |= defaults
    return Branches(
        [ref for ref in refs if ref.branch in names], [ref for ref in refs if ref.branch not in names]
    )


def before_adding(root: str, transactions: Iterable[str]) -> str | None:
    """The commit before the log first held one of these, and before any that were rebased with that one."""
    options = ("--format=%at %ct %P", "--topo-order", "--no-renames", "--diff-filter=A", "-s")
    printed = git.line(root, *_QUIET, *options, "HEAD", "--", *(_LOG + name for name in transactions))
    if printed is None:
        return git.commit(root)
    written, made, *parents = printed.split("\n")[-1].split()
    if not parents or written == made:
        return next(iter(parents), None)
    return (
        git.line(root, "rev-list", "-1", "--first-parent", f"--min-age={int(made) - 1}", parents[0])
        or parents[0]
    )


def commits(root: str, without: Iterable[str]) -> list[Commit]:
    """Those of HEAD that the others do not reach, each after its parents."""
    options = (
        "--topo-order",
        "--reverse",
        "-c",
        "--no-color",
        "--format=%x01%H%n%P%n%at%n%ct%n%an",
        *RAW,
    )
    printed = _words(root, *_QUIET, *options, revisions=["HEAD", *(f"^{each}" for each in without)])
    found: list[Commit] = []
    fields = (field.lstrip("\n") for field in printed.split("\0"))
    for field in fields:
        if field.startswith("\1"):
            name, parents, seconds, made, author = field[1:].split("\n")[:5]
            at = clock.stamp(min(int(seconds), 2**35) if seconds.isdigit() else 0)
            found.append(
                Commit(name, parents.split(), author, at, None if made == seconds else made, {}, set())
            )
        elif field.startswith(":"):
            path = next(fields)
            if path.startswith(_LOG) and field.lstrip(":").startswith("000000"):
                found[-1].transactions.add(path.removeprefix(_LOG))
            elif not path.startswith(f"{FOLDER}/"):
                found[-1].edits[path] = diff_sides(field)
    return found


class Graph:
    """A stretch of history."""

    def __init__(self, stretch: list[Commit]) -> None:
        self.commits = stretch
        self.by_id = {commit.id: commit for commit in stretch}
        self._bits = {commit.id: 1 << place for place, commit in enumerate(stretch)}
        self._reach: dict[str, int] = {}
        for commit in stretch:
            self._reach[commit.id] = self._bits[commit.id] | self._reached(commit.parents)

    def _reached(self, tips: Iterable[str]) -> int:
        found = 0
        for tip in tips:
            found |= self._reach.get(tip, 0)
        return found

    def reaches(self, tip: str, commit: str) -> bool:
        return bool(self._reach.get(tip, 0) & self._bits.get(commit, 0))

    def up_to(self, tips: Iterable[str]) -> set[str]:
        """The tips and their ancestors."""
        reached = self._reached(tips)
        return {commit for commit, bit in self._bits.items() if reached & bit}

    def since(self, commits: Iterable[str]) -> set[str]:
        """The commits and their descendants."""
        bits = sum(self._bits[commit] for commit in set(commits))
        return {commit for commit, reached in self._reach.items() if reached & bits}
