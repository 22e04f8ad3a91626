"""Gates that wait for a person. An approval holds for one version of the evidence."""

from __future__ import annotations

from sia.base.findings import error, some
from sia.changes.change import version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.base.json_types import Finding
    from sia.changes.change import Change
    from sia.changes.evidence import Evidence
    from sia.store.records import Stage
    from sia.store.store import Store

_OFFERS = "offers.json"


def is_needed(store: Store, change: Change, stage: Stage, files: Sequence[Evidence]) -> bool:
    approved = (stage, version(file.anchor for file in files)) in change.approvals
    return stage in store.config.get("approve", []) and not approved


def waiting(stage: Stage, files: Sequence[Evidence]) -> Finding:
    shown = some([file.path for file in files])
    message = f"This version of the {stage}{f', {shown},' if shown else ''} needs a person's approval."
    fix = f"Ask the user to read it and run `sia approve {stage}` or, with SIA's hooks, reply 'I approve the {stage}'."
    return error("approval-needed", message, fix, files[0].path if files else None)


def remember(store: Store, change: Change, stage: Stage, files: Sequence[Evidence]) -> None:
    """Note which files are waiting, so that the person need not name them."""
    with store.lock:
        offers = store.read_local(_OFFERS)
        store.write_local(_OFFERS, {**offers, f"{change.id} {stage}": [file.path for file in files]})


def forget(store: Store, change: Change, stage: Stage) -> None:
    offers = store.read_local(_OFFERS)
    if offers.pop(f"{change.id} {stage}", None) is not None:
        store.write_local(_OFFERS, offers)


def offered(store: Store, change: Change, stage: Stage) -> list[str] | None:
    paths = store.read_local(_OFFERS).get(f"{change.id} {stage}")
    return [str(path) for path in paths] if isinstance(paths, list) else None
