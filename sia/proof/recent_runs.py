"""This checkout's recent receipts for each check, and whether the last is still fresh. On the hot path.

A full look asks git for the files and hashes them. It leaves the status of every file and folder, and while none
has moved its answer stands.
"""

from __future__ import annotations

import os
import time
from binascii import crc32

from sia.base import files, git, system
from sia.changes import lookup
from sia.proof import check_scope
from sia.store import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any

    from sia.proof.run_records import Receipt
    from sia.store.store import Store


_FILE = "runs.json"
# Several are kept so that undoing an edit, or returning to a branch, finds its proof again.
_KEPT = 5


def read(store: Store) -> dict[str, list[Receipt]]:
    def is_whole(receipt: object) -> bool:
        return (
            isinstance(receipt, dict) and {"id", "command", "status", "failed", "outputs"} <= receipt.keys()
        )

    found = store.read_local(_FILE)
    return {
        check: kept
        for check, kept in found.items()
        if isinstance(kept, list) and kept and all(map(is_whole, kept))
    }


def holds(receipt: Receipt) -> bool:
    """Whether it passed, or failed only where it failed before the change."""
    return receipt["status"] == "passed" or receipt.get("only_old_failures", False)


def latest(store: Store) -> dict[str, Receipt]:
    """Each configured check's last receipt on this branch, fresh or not. Part of a check can fail it, but not pass it.

    The failure of a check that the change does not reach is left out.
    """
    branch, checks = git.branch(store.root), config.checks(store.config)
    found: dict[str, Receipt] = {}
    for name, kept in read(store).items():
        folder = config.folder(checks[name]) if name in checks else None
        for each in (
            each for each in kept if (each.get("folder", ""), each.get("branch")) == (folder, branch)
        ):
            if "selected" not in each or each["status"] != "passed":
                found[name] = each
            elif "selected" in found.get(name, ()):
                del found[name]
    due = checks if all(map(holds, found.values())) else check_scope.due(store)
    return {name: each for name, each in found.items() if name in due or holds(each)}


def add(store: Store, receipt: Receipt) -> None:
    """Full runs and narrowed ones are counted apart, so neither kind pushes the other out."""
    from sia.proof import flakes

    with store.lock:
        ledger = read(store)
        if flaky := flakes.note(store, receipt, ledger.get(receipt["check"], [])):
            receipt["flaky"] = sorted({*flaky, *receipt.get("flaky", ())})
        kept = [*ledger.get(receipt["check"], []), receipt]
        dropped = [each for each in kept if ("selected" in each) == ("selected" in receipt)][:-_KEPT]
        store.write_local(_FILE, {**ledger, receipt["check"]: [each for each in kept if each not in dropped]})
        for old in dropped:
            if old["id"].isalnum():
                for ending in (".json", ".log", "-trials.json", "-executed.json"):
                    files.remove(store.path("local", "runs", old["id"] + ending))


def update(store: Store, receipt: Receipt) -> None:
    with store.lock:
        ledger = read(store)
        kept = [receipt if each["id"] == receipt["id"] else each for each in ledger.get(receipt["check"], [])]
        store.write_local(_FILE, {**ledger, receipt["check"]: kept})


_STATUS_FILE = "glance.json"
# With more files and folders than this, even their status takes too long to read.
MOST_WATCHED = 2_000
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000
_UNSETTLED = -1


def exempt_files(store: Store) -> set[str]:
    """The documents and outputs that no test depends on."""
    found = {path for kept in read(store).values() for path in kept[-1]["outputs"]}
    if store.log.version("skill"):
        from sia.changes import skill_log

        found.update(skill_log.documents(store))
    return found.union(lookup.documents(store))


def _marks(root: str, paths: Iterable[str], looked_at: int | None = None) -> list[int]:
    """A file that moved within a tick of the clock before it was `looked_at` may move again, and not show it."""
    found, base, stat = [], os.path.join(root, ""), os.stat
    for path in paths:
        try:
            status = stat(base + path)
        except OSError:
            found.append(0)
            continue
        changed = system.changed_at(status)
        is_young = looked_at and changed > looked_at - (
            _TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS
        )
        found.append(_UNSETTLED if is_young else (changed + status.st_mtime_ns + status.st_size) % 2**53)
    return found


def _names(folder: str) -> int:
    try:
        return crc32(b"\0".join(sorted(os.listdir(os.fsencode(folder)))))
    except OSError:
        return 0


def _contents(store: Store, receipts: Mapping[str, Receipt]) -> dict[str, dict[str, str] | None]:
    return {
        name: store.read_local(f"runs/{each['id']}.json").get("content") for name, each in receipts.items()
    }


def _folders(root: str, files: Sequence[str]) -> list[str]:
    """Each in which a new file would count, also where none does yet."""
    from sia.base import git, tree

    held = {"", *(path[: at + 1] for path in files for at, char in enumerate(path) if char == "/")}
    found, level = set(held), held
    while level and len(found) <= MOST_WATCHED:
        inner: set[str] = set()
        for folder in level:
            try:
                with os.scandir(os.path.join(root, folder)) as entries:
                    names = [each.name for each in entries if each.is_dir(follow_symlinks=False)]
            except OSError:
                continue
            inner.update(f"{folder}{name}/" for name in names if not tree.is_left_out(name))
        inner -= found
        asked = os.fsencode("\0".join(folder[:-1] for folder in inner))
        ignored = git.output(root, "check-ignore", "-z", "--stdin", feed=asked) if inner else None
        inner -= {f"{folder}/" for folder in os.fsdecode(ignored or b"").split("\0")}
        found |= inner
        apart = ("pyvenv.cfg", ".git")
        level = {each for each in inner if not any(os.path.lexists(f"{root}/{each}{name}") for name in apart)}
    return sorted(found)


def _look(store: Store, receipts: Mapping[str, Receipt], left_out: set[str]) -> dict[str, Any]:
    from sia.base import git, tree
    from sia.proof import snapshot

    root, began = store.root, time.time_ns()
    listed = tree.listing(root)
    folders = _folders(root, listed) if len(listed) <= MOST_WATCHED else []
    if len(listed) + len(folders) > MOST_WATCHED:
        return {"stale": None}
    names = [_names(os.path.join(root, folder)) for folder in folders]
    now, changed, scopes = snapshot.take(store, listed), {}, check_scope.last_known(store)
    for name, then in _contents(store, receipts).items():
        paths = [""] if then is None else scopes.reaching(name, snapshot.differing(then, now))
        changed[name] = [
            path for path in paths if path not in left_out and path not in receipts[name]["outputs"]
        ]
    # These say which files are the project's.
    of_git = [(git.directory(root), "index"), (git.common_directory(root), "info/exclude")]
    files = [path for path in listed if path not in left_out]
    files += [os.path.relpath(os.path.join(folder, name), root) for folder, name in of_git if folder]
    marks = _marks(root, [*files, *folders], began)
    return {
        "stale": {name: paths[:3] for name, paths in changed.items() if paths},
        "paths": "\0".join([*files, *folders]),
        "marks": marks,
        "own": len(files) - sum(bool(folder) for folder, _ in of_git),
        "names": {
            folder: seen
            for folder, seen, mark in zip(folders, names, marks[len(files) :], strict=True)
            if mark != _UNSETTLED
        },
    }


def _recall(store: Store, receipts: Mapping[str, Receipt], kept: dict[str, Any]) -> set[str] | None:
    """The stale checks, when that can be told without asking git."""
    root, paths = store.root, kept["paths"].split("\0")
    marks = _marks(root, paths)
    moved = (
        [] if marks == kept["marks"] else [at for at, mark in enumerate(marks) if mark != kept["marks"][at]]
    )
    # An editor that saves by renaming moves the folder, and leaves the same names in it.
    moved = [
        at
        for at in moved
        if paths[at] not in kept["names"] or kept["names"][paths[at]] != _names(os.path.join(root, paths[at]))
    ]
    if not moved:
        return set(kept["stale"])
    from sia.proof import snapshot

    edited, scopes = [paths[at] for at in moved if at < kept["own"]][:20], check_scope.last_known(store)
    for name, then in _contents(store, receipts).items():
        reaching = (*kept["stale"].get(name, ()), *scopes.reaching(name, edited))
        suspects = (each for each in reaching if each not in receipts[name]["outputs"])
        if then and all(
            then.get(path, "") == snapshot.of_file(os.path.join(root, path)) for path in suspects
        ):
            return None
    return set(receipts)


def stale_checks(store: Store, receipts: Mapping[str, Receipt]) -> set[str] | None:
    """The checks whose receipt is of other content. None in a project too large for the hot path."""
    if not receipts:
        return set()
    left_out = exempt_files(store)
    key = [store.root, *(each["id"] for each in receipts.values()), crc32(ascii(sorted(left_out)).encode())]
    if check_scope.are_scoped(checks := config.checks(store.config)):
        layout = files.signature(store.path("local", check_scope.LAYOUT_FILE))
        key.append(crc32(ascii([check_scope.coverage(checks), layout]).encode()))
    kept = store.read_local(_STATUS_FILE)
    if kept.get("key") == key and kept["stale"] is None:
        return None
    if kept.get("key") == key and (found := _recall(store, receipts, kept)) is not None:
        return found
    kept = _look(store, receipts, left_out)
    try:  # noqa: SIM105 - a read-only checkout can still be read
        store.write_local(_STATUS_FILE, {**kept, "key": key})
    except OSError:
        pass
    return None if kept["stale"] is None else set(kept["stale"])
