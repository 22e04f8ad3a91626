"""Telling that the project has the same files as last time, without asking git to list them again.

A file can come or go only if its folder changes, or git's rules for ignoring do. Looking at those takes a third as long.

Git is asked for the files only when a folder has changed, since listing them is most of a quiet refresh.
"""

from __future__ import annotations

import os
import zlib
from operator import attrgetter
from typing import TYPE_CHECKING

from sia.base import git, system, tree

if TYPE_CHECKING:
    from collections.abc import Iterable

# For each folder or file that is watched: its signature, and for a folder a checksum of the names in it.
Watchlist = dict[str, list[int]]

UNSETTLED = 0
_ABSENT = 1
_MARKS = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
# Past this many folders with no file of the project in them, asking git is quicker.
_MOST_BARE_FOLDERS = 2_000


def signature(status: os.stat_result) -> int:
    return hash(_MARKS(status))


def settled(status: os.stat_result, now: int) -> int:
    """Two changes within one tick of the clock look like one, so what is young gets a signature that never matches."""
    changed = system.changed_at(status)
    is_young = changed > now - (20_000_000 if changed % 1_000_000_000 else 2_000_000_000)
    return UNSETTLED if is_young and changed < now + 60_000_000_000 else signature(status)


def _entries(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(each.name + "/" * each.is_dir(follow_symlinks=False) for each in entries)
    except OSError:
        return []


def _checksum(entries: Iterable[str]) -> int:
    return zlib.crc32(os.fsencode("\0".join(entries)))


def moved(root: str, watched: Watchlist) -> dict[str, os.stat_result | None]:
    """What has another signature now. None for what is gone."""
    present = tree.own_statuses(root, watched)
    found: dict[str, os.stat_result | None] = {
        path: status for path, status in present.items() if hash(_MARKS(status)) != watched[path][0]
    }
    return found | {path: None for path in watched.keys() - present.keys() if watched[path][0] != _ABSENT}


def confirmed(
    root: str, watched: Watchlist, changes: dict[str, os.stat_result | None], now: int
) -> Watchlist | None:
    """The list with `changes` taken in, if they are all folders with the same names in them, as after a save."""
    for path, status in changes.items():
        if status is None or watched[path][1:] != [_checksum(_entries(os.path.join(root, path)))]:
            return None
    return watched | {
        path: [settled(status, now), watched[path][1]] for path, status in changes.items() if status
    }


def _git_files(root: str) -> list[str]:
    own, common = git.directory(root), git.common_directory(root)
    if own is None or common is None:
        return []
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    above = git.prefix(root).count("/")
    return [
        os.path.join(own, "index"),
        os.path.join(common, "config"),
        os.path.join(common, "info", "exclude"),
        os.path.join(home, "git", "ignore"),
        *(
            os.path.normpath(os.path.join(root, *[os.pardir] * up, ".gitignore"))
            for up in range(1, above + 1)
        ),
    ]


def _unignored(root: str, folders: list[str]) -> list[str]:
    feed = os.fsencode("".join(f"{folder}\0" for folder in folders))
    ignored = git.output(root, "check-ignore", "-z", "--stdin", feed=feed) if folders else None
    return sorted({*folders} - {*os.fsdecode(ignored or b"").split("\0")})


def take(root: str, listed: Iterable[str], unchanged: Watchlist, now: int) -> Watchlist:
    """Empty where it cannot help. `now` is from before the files were listed; `unchanged` need no new look.

    `listed` may also have folders, ending in `/`.
    """
    outside, folders = _git_files(root), {""}
    for folder in {path[: path.rfind("/") + 1] for path in listed}:
        while folder not in folders:
            folders.add(folder)
            folder = folder[: folder.rfind("/", 0, -1) + 1]
    watched = {path: each for path, each in unchanged.items() if path not in outside}
    waiting, rules, most = sorted(folders - watched.keys()), [*outside], len(folders) + _MOST_BARE_FOLDERS
    while waiting and outside and len(watched) < most:
        bare = []
        for folder in waiting:
            entries = _entries(os.path.join(root, folder))
            for status in tree.own_statuses(root, [folder]).values():
                mark = settled(status, now)
                watched[folder] = [mark, _checksum(entries) if mark != UNSETTLED else -1]
            rules += [f"{folder}.gitignore"] * (".gitignore" in entries)
            bare += [folder + name for name in entries if name[-1] == "/" and not tree.is_left_out(name[:-1])]
        new = [each for each in bare if each not in folders and each not in watched]
        waiting = _unignored(root, git.outside_worktrees(root, new))
    present = tree.own_statuses(root, rules)
    watched |= {path: [settled(present[path], now) if path in present else _ABSENT] for path in rules}
    return {} if waiting or not outside else watched
