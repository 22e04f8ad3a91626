"""Who may have which paths: what a task may own, and taking and giving up leases under a lock of all worktrees."""

import contextlib
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence

from sia.base import actor, clock, paths
from sia.base.errors import Refusal, StoreFault
from sia.base.findings import error, some
from sia.base.json_types import Finding
from sia.dispatch import leases
from sia.dispatch.board import Board
from sia.dispatch.task_types import Claim, Lease, Task
from sia.store import layout
from sia.store.lock import LOCK_TIMEOUT_SECONDS
from sia.store.store import Store

TASK_MINUTES = 8 * 60
_HOLDING = ("prepared", "dispatched", "implemented")


@contextlib.contextmanager
def _editing(store: Store) -> Iterator[list[Lease]]:
    """The live leases, to be changed in place."""
    import filelock

    path = leases.location(store)
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with filelock.FileLock(f"{path}.lock").acquire(LOCK_TIMEOUT_SECONDS, poll_interval=0.01):
            held = leases.own(store)
            yield held
            leases.save(store, held)
    except filelock.Timeout:
        message = f"Another process has held {path}.lock for {LOCK_TIMEOUT_SECONDS} seconds."
        raise StoreFault.of("store-busy", message, "Let it finish or end it, then try again.") from None
    except OSError as cause:
        raise layout.unwritable(cause) from None


def _blank(store: Store, user: str, minutes: int) -> Lease:
    return {
        "paths": [],
        "change": None,
        "task": None,
        "agent": None,
        "user": user,
        "worktree": store.root,
        "expires_at": clock.stamp(time.time() + 60 * minutes),
        "checkout": leases.checkout(store.root),
    }


def shown(lease: Lease) -> Claim:
    return {key: value for key, value in lease.items() if key != "checkout"}  # type: ignore[return-value]


def objections(others: Sequence[Lease], wanted: Sequence[str], here: str) -> list[Finding]:
    return [leases.objection(lease, path, here) for lease in others if (path := leases.shared(lease, wanted))]


def listed(store: Store) -> list[Claim]:
    return sorted(map(shown, leases.live(store)), key=lambda claim: claim["paths"])


def take(store: Store, wanted: Sequence[str], agent: str | None, minutes: int) -> list[Claim]:
    """All of the paths or none. An agent renews its own; with no name, two claimers cannot be told apart."""
    blank = _blank(store, actor.user(store.root), minutes)
    taken: list[Lease] = [{**blank, "paths": [path], "agent": agent} for path in wanted]
    with _editing(store) as held:
        own = [lease for lease in held if agent and lease["agent"] == agent]
        others = [*(lease for lease in held if lease not in own), *leases.elsewhere(store)]
        if found := objections(others, wanted, blank["checkout"]):
            raise Refusal(found)
        renewed = [lease for lease in own if not lease["task"] and _is_within(lease, wanted)]
        held[:] = [*(lease for lease in held if lease not in renewed), *taken]
    return list(map(shown, taken))


def _is_within(lease: Lease, folders: Sequence[str]) -> bool:
    return any(
        paths.contains(paths.folded(folder), paths.folded(path))
        for folder in folders
        for path in lease["paths"]
    )


def release(store: Store, given: Sequence[str], agent: str | None, *, force: bool = False) -> list[Claim]:
    """The caller's claims on or in these paths, or all of them when none is given. `force` takes anyone's."""
    here = leases.checkout(store.root)

    def is_own(lease: Lease) -> bool:
        is_holder = lease["agent"] == agent if lease["agent"] else lease["checkout"] == here
        return is_holder and not lease["task"]

    with _editing(store) as held:
        named = [lease for lease in held if _is_within(lease, given)] if given else list(filter(is_own, held))
        ended = [lease for lease in named if force or is_own(lease)]
        if given and not ended:
            raise _not_released([*held, *leases.elsewhere(store)], given, here)
        held[:] = [lease for lease in held if lease not in ended]
    return list(map(shown, ended))


def give_up(store: Store, lost: Sequence[Lease]) -> None:
    if lost:
        with _editing(store) as held:
            held[:] = [lease for lease in held if lease not in lost]


def keep_elsewhere(store: Store, others: Sequence[Lease]) -> None:
    with _editing(store):
        leases.save(store, others, are_own=False)


def _not_released(held: Sequence[Lease], given: Sequence[str], here: str) -> Refusal:
    for lease in held:
        if path := leases.shared(lease, given):
            if not _is_within(lease, given):
                fix = f"It lies in a claimed folder. Release that as a whole: {some(lease['paths'])}."
            elif lease["task"]:
                fix = f"Finish the task, or run `sia task cancel {lease['task']}`. A person may add --force."
            else:
                fix = (
                    "Its holder releases it, from that worktree or with --agent-id. A person may add --force."
                )
            return Refusal([{**leases.objection(lease, path, here), "fix": fix}])
    return Refusal.of("not-claimed", f"Nobody has a claim on {some(given)}.", "sia task claims")


def against(store: Store, change_id: str, task: str, files: Sequence[str]) -> list[Finding]:
    """The claims of anyone else on these files. The change's tasks in this worktree are its board's concern."""
    here = leases.checkout(store.root)

    def is_own(lease: Lease) -> bool:
        is_free = lease["task"] == task and not lease["agent"]
        return lease["change"] == change_id and (lease["checkout"] == here or is_free)

    return objections([lease for lease in leases.live(store) if not is_own(lease)], files, here)


def _agent(task: Task) -> str | None:
    return task["dispatch"]["agent_id"] if "dispatch" in task else None


def _stands(lease: Lease, board: Board, here: str) -> bool:
    """Whether a lease is not this board's to write. Another worktree may be working on the same change."""
    if lease["change"] != board.change.id:
        return True
    if lease["checkout"] == here or board.change.stage != "execution":
        return False
    task = board.tasks.get(lease["task"] or "")
    return task is None or (task["status"] in _HOLDING and bool(lease["agent"] or not _agent(task)))


def follow(store: Store, board: Board) -> None:
    """Make the change's leases match its board, and renew them. Paths that another took first stay theirs."""
    change = board.change
    holding = [task for task in board.live if task["status"] in _HOLDING and change.stage == "execution"]
    # A worker's copy of the board is out of date.
    is_worker = os.environ.get("SIA_TASK", "").startswith(f"{change.id}/")
    if is_worker or not (holding or leases.own(store)):
        return
    # The records are logged by now, and some sandboxes keep git's directory read-only.
    with contextlib.suppress(StoreFault), _editing(store) as held:
        user = next((lease["user"] for lease in held if lease["change"] == change.id), None)
        blank = _blank(store, user or actor.user(store.root), TASK_MINUTES)
        others = [lease for lease in held if _stands(lease, board, blank["checkout"])]
        held[:] = others
        for task in holding:
            if not any(leases.shared(lease, task["files"]) for lease in others):
                held.append(
                    {
                        **blank,
                        "paths": task["files"],
                        "change": change.id,
                        "task": task["id"],
                        "agent": _agent(task),
                    }
                )


def owned_paths(root: str, given: Iterable[str]) -> list[str]:
    found = {}
    for name in given:
        # Brackets are no sign of one: web frameworks name folders `[id]`.
        if "*" in name or "?" in name:
            raise Refusal.of(
                "bad-input", f"{name} is a pattern.", "Name exact files or folders with --files."
            )
        path = paths.within(root, name.replace("\\", "/"))
        if not paths.folded(path).strip(". ") or re.match(r"[A-Za-z]:[\\/]|~[\\/]", name):
            message = f"A task cannot own {name}: it is the whole project or lies outside it."
            raise Refusal.of("bad-input", message, "Name the files or folders that the task changes.")
        found[paths.folded(path)] = path
    return sorted(found.values())


def overlaps(task: str, files: Sequence[str], others: Iterable[Task]) -> Iterator[Finding]:
    for other in others:
        shared = ((path, held) for path in files for held in other["files"] if paths.overlap(path, held))
        if other["id"] != task and (clash := next(shared, None)):
            message = f"{clash[0]} of task {task} overlaps {clash[1]}, which task {other['id']} owns."
            fix = f"Finish task {other['id']} first, or give the tasks separate files."
            yield error("ownership-overlap", message, fix, clash[0])
