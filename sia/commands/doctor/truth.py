"""Examining what must be sound before the log is: the layout, the config, and an old store not yet migrated."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sia.base import files
from sia.base.errors import Refusal, SiaError
from sia.commands import setup
from sia.commands.doctor import logged
from sia.commands.doctor.problem import Problem, committed, conflict_sides, on_disk, put_aside, restoring
from sia.project import migration
from sia.store import config, layout, legacy, parsing, projections
from sia.store.store import Store


def versions(store: Store) -> Iterator[Problem]:
    try:
        projections.refuse_newer(store)
    except Refusal as refusal:
        yield Problem(refusal.findings[0])


def obstacles(store: Store) -> Iterator[Problem]:
    for finding in layout.obstacles(store.root):
        name = str(finding["path"]).removeprefix(".sia/")
        yield Problem(
            finding, partial(put_aside, store, name) if finding["fix"] == "sia doctor --fix" else None
        )


def _merged(ours: Any, theirs: Any) -> Any:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return {**theirs, **{key: _merged(value, theirs.get(key, value)) for key, value in ours.items()}}
    return ours


def _configs(store: Store) -> Iterator[str]:
    try:
        if sides := conflict_sides(on_disk(store, layout.CONFIG)):
            yield files.pretty(_merged(*map(parsing.parse, sides)))
    except parsing.Unreadable:
        pass
    yield files.pretty(store.read_local("sound-config.json"))
    yield from committed(store, layout.CONFIG)


def _default_config(store: Store) -> Callable[[], str] | None:
    records = [record for transaction in logged.sound(store) for record in transaction["records"]]
    modes = [record["mode"] for record in records if record["type"] == "change.started"]

    def write() -> str:
        moved = put_aside(store, layout.CONFIG) if os.path.lexists(store.path(layout.CONFIG)) else ""
        store.write(layout.CONFIG, files.pretty(setup.new_config(store.root, modes[-1])))
        made = f"No sound {config.NAME} was found, so it has the defaults: set its checks, gates and approvals again."
        return f"{made} {moved}".strip()

    return write if modes else None


def settings(store: Store) -> Iterator[Problem]:
    try:
        value = config.validate(config.read(store.path(layout.CONFIG))[1])
    except Refusal as refusal:
        finding = refusal.findings[0]
        if finding["code"] == "store-too-new":
            yield Problem(finding)
        elif mend := restoring(
            store, layout.CONFIG, _configs(store), lambda source: config.validate(parsing.parse(source))
        ) or _default_config(store):
            yield Problem(finding, mend)
        else:
            fix = 'Correct it. The least it needs is {"schema_version": 1, "mode": MODE}.'
            yield Problem({**finding, "fix": fix})
    else:
        yield from map(Problem, config.misspellings(value))


def _old_copies(store: Store, name: str) -> Iterator[str]:
    """Of two sides of a conflict, rules or skills can be joined. Taking one side of the state would lose the other."""
    sides = conflict_sides(on_disk(store, name))
    if not sides:
        yield from committed(store, name, 1)
    elif key := {"rules.json": "id", "skills.json": "name"}.get(name):
        try:
            entries = [entry for side in sides for entry in legacy.verify(name, side)]
        except (parsing.Unreadable, SiaError):
            return
        yield files.pretty(list({str(entry.get(key)): entry for entry in entries}.values()))


def _migrate(store: Store) -> str:
    store.refresh()
    return " ".join(finding["message"] for finding in migration.migrate(store))


def old_store(store: Store) -> Iterator[Problem]:
    if store.has_log() or not legacy.is_present(store):
        return
    try:
        migration.read_state(store, config.read(store.path(layout.CONFIG))[1]["mode"])
        skipped = legacy.read_lessons(store).findings
    except SiaError as fault:
        finding = fault.findings[0]
        name = os.path.basename(finding["path"] or "")
        is_repairable = finding["code"] == "old-store-damaged" and name != "events.jsonl"
        copies = (copy for copy in _old_copies(store, name) if copy != on_disk(store, name))
        yield Problem(
            finding, restoring(store, name, copies, partial(legacy.verify, name)) if is_repairable else None
        )
        return
    for number, finding in enumerate(skipped):
        yield Problem(
            {**finding, "severity": "error", "fix": "sia doctor --fix"},
            None if number else partial(_migrate, store),
        )
