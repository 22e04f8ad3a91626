"""Examining what cannot be rebuilt: the config, the log, and an old store that is not yet migrated."""

import json
import os
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from sia.base import files, git
from sia.base.errors import Refusal, SiaError
from sia.base.findings import error, warning
from sia.ops import migration, setup
from sia.ops.doctor.problem import Problem, committed, conflict_sides, on_disk, restoring
from sia.store import config, layout, legacy, log, parsing, projections
from sia.store.records import Transaction
from sia.store.store import Store


def versions(store: Store) -> Iterator[Problem]:
    try:
        projections.refuse_newer(store)
    except Refusal as refusal:
        yield Problem(refusal.findings[0])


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
    records = [record for transaction in _sound_transactions(store) for record in transaction["records"]]
    modes = [record["mode"] for record in records if record["type"] == "change.started"]
    if modes:
        yield files.pretty(setup.new_config(store.root, modes[-1]))


def settings(store: Store) -> Iterator[Problem]:
    try:
        value = config.validate(config.read(store.path(layout.CONFIG))[1])
    except Refusal as refusal:
        finding = refusal.findings[0]
        if finding["code"] == "store-too-new":
            yield Problem(finding)
        elif mend := restoring(
            store, layout.CONFIG, _configs(store), lambda source: config.validate(parsing.parse(source))
        ):
            yield Problem(finding, mend)
        else:
            fix = 'Correct it. The least it needs is {"schema_version": 1, "mode": MODE, "stage_owners": {}}.'
            yield Problem({**finding, "fix": fix})
    else:
        yield from map(Problem, config.misspellings(value))


def _names(store: Store) -> list[str]:
    return (
        sorted(filter(log.is_name, os.listdir(store.path("log")))) if os.path.isdir(store.path("log")) else []
    )


def _sound_transactions(store: Store) -> Iterator[Transaction]:
    for name in _names(store):
        try:
            yield log.read(store.path("log"), name)
        except SiaError:
            continue


def _restoring_transaction(store: Store, name: str) -> Any:
    def indexed() -> Iterator[str]:
        if copy := store.log.salvage().get(name):
            yield files.pretty(json.loads(copy))

    copies = chain(conflict_sides(on_disk(store, f"log/{name}")), indexed(), committed(store, f"log/{name}"))
    return restoring(store, f"log/{name}", copies, partial(log.verify, name=name))


def _deleted(store: Store) -> list[str]:
    """Log files that git or, when the whole log is gone, the index still knows of."""
    tracked = [
        os.path.basename(path)
        for path in git.paths(store.root, "ls-files", "--deleted", "--", ".sia/log") or []
    ]
    return sorted(filter(log.is_name, {*tracked, *([] if store.has_log() else store.log.salvage())}))


def _start_afresh(store: Store) -> str:
    kept = [store.set_aside(name) for name in legacy.FILES if os.path.lexists(store.path(name))]
    store.refresh()
    setup.begin(store)
    return "Started an empty log, since no copy of the old one was found." + (
        f" Its last views are {', '.join(kept)}." if kept else ""
    )


def transactions(store: Store) -> Iterator[Problem]:
    if not store.has_log() and legacy.is_present(store):
        return
    deleted = _deleted(store)
    for name in deleted:
        message, path = f".sia/log/{name} was deleted.", f".sia/log/{name}"
        yield Problem(
            error("log-missing", message, "sia doctor --fix", path), _restoring_transaction(store, name)
        )
    if not deleted and not store.has_log():
        yield Problem(migration.lost_log().findings[0], partial(_start_afresh, store))
    sound: list[Transaction] = []
    for name in _names(store):
        try:
            sound.append(log.read(store.path("log"), name))
        except SiaError as fault:
            finding = fault.findings[0]
            mend = _restoring_transaction(store, name) if finding["code"] == "log-damaged" else None
            by_hand = (
                "No sound copy was found. Get one from another clone, or move it out of .sia/log and go on."
            )
            yield Problem(
                finding if mend or finding["code"] != "log-damaged" else {**finding, "fix": by_hand}, mend
            )
    known = {name[15:-5] for name in (*_names(store), *deleted)}
    for transaction in sound:
        if not known.issuperset(transaction["parents"]):
            message = "It follows a transaction that is not in the log, as after a revert or a cherry-pick."
            fix = "Nothing, if that was meant. Otherwise restore the missing file from git."
            yield Problem(warning("parent-missing", message, fix, f".sia/log/{log.name_of(transaction)}"))


def _old_copies(store: Store, name: str) -> Iterator[str]:
    """Of two sides of a conflict, rules can be joined. Taking one side of the state would lose the other."""
    sides = conflict_sides(on_disk(store, name))
    if not sides:
        yield from committed(store, name, 1)
    elif name == "rules.json":
        try:
            rules = [rule for side in sides for rule in legacy.verify(name, side)]
        except (parsing.Unreadable, SiaError):
            return
        yield files.pretty(list({rule["id"]: rule for rule in rules}.values()))


def _migrate(store: Store) -> str:
    return migration.migrate(store)[-1]["message"]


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
