"""The recent commits of the current branch, and the files that each changed."""

from __future__ import annotations

import json
import os
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from sia.base import files, git
from sia.base.paths import keeper

if TYPE_CHECKING:
    from sqlite3 import Connection

SCHEMA = """
CREATE TABLE revision (id INTEGER PRIMARY KEY, sha TEXT UNIQUE, at INTEGER, subject TEXT, body TEXT, paths TEXT);
"""
MOST = 2_000
# A commit that changes more files than this is a sweep, and says nothing of which belong together. SIA's own do not count.
_SWEEP = 40
_LONGEST_BODY = 4_000


class Commit(NamedTuple):
    sha: str
    at: int
    subject: str
    body: str
    paths: list[str]


def head_stamp(root: str) -> str:
    """A value that changes whenever HEAD leads to another commit, found without starting git."""
    own, common = git.directory(root), git.common_directory(root)
    if own is None or common is None:
        return ""
    shared = (f"refs/heads/{git.branch(root)}", "packed-refs", "reftable/tables.list", "shallow")
    watched = [os.path.join(own, "HEAD"), *(os.path.join(common, name) for name in shared)]
    return " ".join(str(files.signature(path)) for path in watched)


def recent(root: str) -> list[str]:
    within = ("--", ".") if git.prefix(root) else ("--",)
    return (git.line(root, "rev-list", "--no-merges", f"--max-count={MOST}", "HEAD", *within) or "").split()


def read(root: str, shas: list[str]) -> list[Commit]:
    # With renames off git needs no file's content, so a partial clone fetches nothing.
    options = (
        "--no-walk=unsorted",
        "--stdin",
        "--root",
        "--name-only",
        "--no-renames",
        "--relative",
        "--no-show-signature",
    )
    shape = ("-z", "--encoding=UTF-8", "--format=%x00%x00%x01%H%x00%ct%x00%s%x00%b")
    printed = git.output(root, "log", *options, *shape, feed="\n".join(shas).encode()) if shas else None
    found = []
    for entry in (printed or b"").decode("utf-8", "replace").split("\0\0\x01")[1:]:
        sha, at, subject, body, *names = [*entry.split("\0"), "", "", ""]
        paths = [name.lstrip("\n") for name in names if name.strip() and not keeper(name.lstrip("\n"))]
        if at.isdigit():
            found.append(Commit(sha, int(at), subject, body[:_LONGEST_BODY], paths * (len(paths) <= _SWEEP)))
    return found


class Commits:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def ids(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT sha, id FROM revision"))

    def put(self, commit: Commit) -> int:
        row = (*commit[:4], json.dumps(commit.paths))
        return self._db.execute("INSERT INTO revision VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def drop(self, number: int) -> None:
        self._db.execute("DELETE FROM revision WHERE id = ?", (number,))

    def _where(self, condition: str, value: object) -> list[Commit]:
        query = f"SELECT sha, at, subject, body, paths FROM revision WHERE {condition} ORDER BY at DESC, sha"
        return [Commit._make((*row[:4], json.loads(row[4]))) for row in self._db.execute(query, (value,))]

    def get(self, number: int) -> Commit:
        return self._where("id = ?", number)[0]

    def touching(self, path: str) -> list[Commit]:
        """The newest first. Sweeps are left out."""
        return self._where("instr(paths, ?)", json.dumps(path))

    def changed_with(self, path: str) -> Counter[str]:
        """How many of the commits that changed `path` changed each other file."""
        return Counter(other for commit in self.touching(path) for other in commit.paths if other != path)
