"""Files as git holds them, and as a checkout would write them."""

import os
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from sia.base import git

LINK, SUBMODULE = "120000", "160000"
# No setting of the user's may change what a listing holds.
RAW = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules=none")


class Unknown(Exception):
    """Its text is a clause that says why there is no base."""


class Blob(NamedTuple):
    mode: str
    id: str


def sides(header: str) -> tuple[Blob | None, Blob | None]:
    """Before and after, from one entry of a raw diff. For a merge, before is the first parent."""
    *fields, _ = header.lstrip(":").split()
    half = len(fields) // 2
    old, new = Blob(fields[0], fields[half]), Blob(fields[half - 1], fields[-1])
    return (old if old.mode.strip("0") else None), (new if new.mode.strip("0") else None)


def lacking(commit: str) -> Unknown:
    return Unknown(f"this clone lacks commit {commit[:7]}")


def altered(root: str, *commits: str) -> dict[str, Blob | None]:
    """What the first commit holds for each path that differs in the second, or else in the working tree."""
    printed = git.output(root, "diff", *RAW, "--end-of-options", *commits, "--")
    if printed is None:
        raise lacking(commits[0])
    fields = os.fsdecode(printed).split("\0")
    return {path: sides(header)[0] for header, path in zip(fields[:-1:2], fields[1::2], strict=True)}


def listed(root: str, commit: str) -> dict[str, Blob]:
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
        raise Unknown("git cannot give the old files here, as in a partial clone or where a filter fails")
    return [data[:-1] for data in found]


def read(root: str, wanted: Iterable[tuple[str, Blob]]) -> dict[tuple[str, Blob], bytes]:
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
