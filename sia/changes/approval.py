"""Gates that wait for a person. An approval holds for one version of the evidence."""

from __future__ import annotations

from sia.base.findings import count, error, some
from sia.changes import draft_marks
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


def stages_of(store: Store, change: Change) -> list[Stage]:
    """Only a person can say that what existing code does is what it should do."""
    configured = store.config.get("approve", [])
    return [*configured, "spec"] if change.existing and "spec" not in configured else configured


def unworded(stage: Stage, files: Sequence[Evidence]) -> Finding | None:
    """A draft is not put before a person until its blanks are filled."""
    for file in files if stage == "spec" else ():
        if lines := draft_marks.blank_lines(file.content):
            message = f"{file.path} has {count(len(lines), 'drafted requirement')} still to word."
            fix = "Replace each blank with what that code must do, or delete the requirement."
            return error("requirement-unworded", message, fix, file.path, lines[0])
    return None


def is_needed(store: Store, change: Change, stage: Stage, files: Sequence[Evidence]) -> bool:
    approved = (stage, version(file.anchor for file in files)) in change.approvals
    return stage in stages_of(store, change) and not approved


def waiting(stage: Stage, files: Sequence[Evidence]) -> Finding:
    if blank := unworded(stage, files):
        return blank
    shown = some([file.path for file in files])
    message = f"This version of the {stage}{f', {shown},' if shown else ''} needs a person's approval."
    fix = f"Ask the user to read it and run `sia approve {stage}` or, with SIA's hooks, reply 'I approve the {stage}'."
    return error("approval-needed", message, fix, files[0].path if files else None)


def remember(store: Store, change: Change, stage: Stage, files: Sequence[Evidence]) -> None:
    """Note which files are waiting, so that the person need not name them."""
    if unworded(stage, files):
        return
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
