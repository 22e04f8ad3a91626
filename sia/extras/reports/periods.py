"""The period that a report covers, and its commits with their authors."""

import os
import re
from datetime import datetime
from typing import NamedTuple

from sia.base import clock, git
from sia.base.errors import Refusal
from sia.base.findings import count
from sia.code import commits
from sia.notes import timeline

# Fewer commits than this rank files by chance.
ENOUGH = 5
_FIX = re.compile(
    r"(?i)(?<![\w-])(?:(?:bug|hot)?fix(?:ed)?|regression)\b(?!-)|\bfixes #|^\W*(?:fixes|bug|revert|repair|mend)\b"
)
_COSMETIC = re.compile(r"(?i)\b(?:typos?|spelling|lint|formatting|whitespace)\b|^docs?\b")


class Commit(NamedTuple):
    sha: str
    at: str
    author: str
    subject: str
    # Empty for a sweep over many files.
    paths: list[str]

    @property
    def is_fix(self) -> bool:
        return bool(_FIX.search(self.subject)) and not _COSMETIC.search(self.subject)


def commits_in(root: str, since: str | None = None, until: str | None = None) -> list[Commit]:
    """The newest first, without merges."""
    bounds = [
        f"--{bound}={max(0, int(datetime.fromisoformat(stamp).timestamp()))}"
        for bound, stamp in (("max-age", since), ("min-age", until))
        if stamp
    ]
    options = ("--no-merges", "--no-show-signature", "--encoding=UTF-8", f"--max-count={commits.MOST}")
    within = ("--", ".") if git.prefix(root) else ("--",)
    printed = git.output(root, "log", *options, *bounds, "--format=%H %aN", "HEAD", *within) or b""
    authors = dict(line.partition(" ")[::2] for line in printed.decode(errors="replace").split("\n") if line)
    return [
        Commit(each.sha, clock.stamp(each.at), authors[each.sha], each.subject, each.paths)
        for each in commits.read(root, list(authors))
    ]


def caveat(root: str, found: list[Commit]) -> str:
    """Why these may not be all the commits, as a sentence to append."""
    common = git.common_directory(root)
    if common is None:
        return " This project is not in git, so it has no history."
    if os.path.exists(os.path.join(common, "shallow")):
        return " This clone is shallow; `git fetch --unshallow` gets the rest of its history."
    return f" Only the newest {count(commits.MOST, 'commit')} were read." * (len(found) >= commits.MOST)


_ALWAYS = "1970-01-01T00:00:00+00:00"


def _start(root: str, since: str, end: str) -> str:
    """A day counts from its beginning, and a commit from just after it."""
    moment = timeline.moment_of(root, since)
    when = datetime.fromisoformat(moment.time)
    if moment.commit:
        return min(clock.stamp(when.timestamp() + 1), max(moment.time, end))
    is_day = since.strip().lower() in ("today", "yesterday")
    return timeline.time_of(when.astimezone().date().isoformat() if is_day else since)


def period_of(root: str, since: str | None, until: str | None, usual: int | None) -> tuple[str, str]:
    """A bare date is the whole of that day, at either end. The usual length counts back from `until`."""
    now = clock.stamp()
    end = timeline.moment_of(root, until).time if until else now
    if since is None:
        days = clock.day(now) - clock.day(min(end, now))
        start = timeline.time_of(f"{days + usual} days ago") if usual else _ALWAYS
        return min(start, end), end
    start = _start(root, since, end)
    if start > end:
        message = f"The period would start at {start}, after it ends at {end}."
        raise Refusal.of("bad-time", message, "Give an earlier --since, or a later --until.")
    return start, end
