"""When an edit was made, which tells whether an override was used in time. Rewriting history does not move it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sia.base import clock, git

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
