"""The claims of all worktrees of a clone, in one sealed file. It is replaced whole, so readers need no lock."""

from __future__ import annotations

import os

from sia.base import clock, files, git, paths
from sia.base.findings import error
from sia.base.hashes import digest
from sia.store import json_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from sia.base.json_types import Finding
    from sia.dispatch.task_types import Lease
    from sia.store.store import Store

_MAIN = "."
# The worktree and checkout of a claim that came from the team hub.
ELSEWHERE = "another clone"


def location(store: Store) -> str:
    common = git.common_directory(store.root)
    if common is None:
        return store.path("local", "claims.json")
    return os.path.join(common, "sia", "claims", digest(git.prefix(store.root), 16) + ".json")


def checkout(root: str) -> str:
    """Git's own name for the worktree, which stays the same when the folder is moved."""
    own, common = git.directory(root), git.common_directory(root)
    return os.path.relpath(own, common) if own and common else _MAIN


def own(store: Store) -> list[Lease]:
    """This clone's. A lease ends at its time, or with its worktree. A damaged file holds none."""
    kept: list[Lease] = (json_files.load_sealed(location(store)) or {}).get("leases", [])
    now = clock.stamp()
    return [
        lease
        for lease in kept
        if lease["expires_at"] > now and (lease["checkout"] == _MAIN or os.path.isdir(lease["worktree"]))
    ]


def elsewhere(store: Store) -> list[Lease]:
    """Other clones' claims, as the team hub last gave them."""
    kept: list[Lease] = (json_files.load_sealed(location(store) + ".team") or {}).get("leases", [])
    now = clock.stamp()
    return [lease for lease in kept if lease["expires_at"] > now]


def live(store: Store) -> list[Lease]:
    return [*own(store), *elsewhere(store)]


def save(store: Store, leases: Sequence[Lease], *, are_own: bool = True) -> None:
    path = location(store) + ("" if are_own else ".team")
    if leases:
        files.write(path, json_files.dump_sealed({"leases": leases}), os.path.dirname(path), durable=False)
    else:
        files.remove(path)


def shared(lease: Lease, wanted: Iterable[str]) -> str | None:
    """The first of these paths that meets the lease."""
    return next((path for path in wanted for held in lease["paths"] if paths.overlap(path, held)), None)


def objection(lease: Lease, path: str, here: str) -> Finding:
    """Why someone in the checkout `here` cannot have `path`."""
    holder = lease["agent"] or lease["user"]
    if lease["task"]:
        holder = f"task {lease['task']} of change {lease['change']}" + (
            f" (agent {lease['agent']})" if lease["agent"] else ""
        )
    where = "" if lease["checkout"] == here else f" in {lease['worktree']}"
    fix = "Work on other files until that is finished or released; `sia task claims` lists what is held."
    return error(
        "path-claimed", f"{path} is claimed by {holder}{where} until {lease['expires_at']}.", fix, path
    )
