"""A side log: a folder of transactions in the log's own format, for records that the project's log must not hold."""

from __future__ import annotations

import os

from sia.base import files
from sia.base.errors import Refusal
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.store.records import Record, Transaction


def names(folder: str | None) -> list[str]:
    return (
        sorted(name for name in os.listdir(folder) if name.endswith(".json"))
        if folder and os.path.isdir(folder)
        else []
    )


def stamp(folder: str | None, *, each_file: bool) -> str:
    signatures = (
        [files.signature(os.path.join(folder or "", name)) for name in names(folder)] if each_file else []
    )
    return f"{folder} {folder and files.signature(folder)} {signatures}"


def transaction(folder: str, name: str) -> Transaction:
    from sia.store import json_files, log

    path = os.path.join(folder, name)
    try:
        return log.verify(json_files.content(path), name)
    except json_files.Unreadable as damage:
        fix = "Restore the file or, to go on without what it records, move it out of its folder."
        raise Refusal.of(
            "side-log-damaged", f"{path} cannot be read: {damage.reason}.", fix, path, damage.line
        ) from None


def read(folder: str | None) -> list[Record]:
    kept = (transaction(folder or "", name) for name in names(folder))
    return [{"at": each["at"], **record} for each in kept for record in each["records"]]  # type: ignore[misc,unused-ignore]


def put(folder: str, kept: Transaction) -> None:
    from sia.store import log

    files.write(os.path.join(folder, log.name_of(kept)), files.pretty(kept), folder + "-tmp")


def append(folder: str, root: str, records: Sequence[Record], after: int = 0) -> None:
    """Its clock is later than `after`, and than any other in the folder."""
    import time

    from sia.base import actor, clock
    from sia.store import log

    latest = max([after, *(int(name[:14]) for name in names(folder) if layout.is_transaction(name))])
    kept = log.build(
        log.scrub(list(records)),
        clock=max(time.time_ns() // 1_000_000, latest + 1),
        at=clock.stamp(),
        parents=[],
        actor={"user": actor.user(root), "agent": actor.agent()},
    )
    put(folder, kept)
