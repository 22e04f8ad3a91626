"""The documents that a stage would be given, when nobody names any."""

from __future__ import annotations

import os

from sia.changes import approval, evidence, lookup, stages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.changes.change import Change
    from sia.store.records import Stage
    from sia.store.store import Store


def paths(store: Store, change: Change, stage: Stage) -> list[str]:
    """Those that wait for approval, or else those that the stage passed on before, or else its usual one."""
    return (
        approval.offered(store, change, stage)
        or change.paths(stage)
        or [stages.suggested_path(stage, change.name)]
    )


def left_over(store: Store, change: Change, stage: Stage) -> str | None:
    """The stage's usual path, if what is there belongs to an earlier change of the same name."""
    if stage in stages.SHARED or approval.offered(store, change, stage) or change.paths(stage):
        return None
    file = evidence.now(store, stages.suggested_path(stage, change.name))
    namesakes = [
        each["id"]
        for each in (lookup.summaries(store) if file else ())
        if each["name"].casefold() == change.name.casefold() and each["id"] != change.id
    ]
    if file is None or not namesakes:
        return None
    records = (record for each in namesakes for record in store.log.of_change(each))
    if any(anchor["hash"] == file.anchor["hash"] for each in records for anchor in each.get("evidence", ())):
        return file.path
    # A draft that no gate ever saw has no hash in the log.
    began = store.log.transactions(change=change.id)[-1]["clock"]
    return file.path if os.stat(os.path.join(store.root, file.path)).st_mtime * 1000 < began else None
