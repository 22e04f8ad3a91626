"""Readable views of the log, kept beside it for people and scripts. SIA's answers never come from them."""

from __future__ import annotations

import os

from sia.base import files
from sia.base.errors import StoreFault
from sia.base.findings import warning
from sia.store import json_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from sia.base.json_types import Finding
    from sia.store.store import Store

    # By file name: a token that changes with the content, and the function that renders the content.
    Views = Mapping[str, tuple[str, Callable[[], str]]]

_LEDGER = "projections.json"
_PATIENCE_SECONDS = 2


def _on_disk(store: Store, name: str) -> str | None:
    if not os.path.lexists(store.path(name)):
        return None
    try:
        return json_files.content(store.path(name))
    except json_files.Unreadable:
        return "\0"


def refuse_newer(store: Store) -> None:
    try:
        json_files.refuse_newer(
            json_files.parse(json_files.content(store.path("state.json"))), ".sia/state.json"
        )
    except json_files.Unreadable:
        return


def _outdated(store: Store, views: Views) -> list[str]:
    ledger = store.read_local(_LEDGER)
    return [
        name
        for name, (token, _) in views.items()
        if ledger.get(name) != f"{token} {files.signature(store.path(name))}"
    ]


def _is_edited(store: Store, name: str, found: str | None, wanted: str) -> bool:
    """Whether the file is neither what the log gives now nor what SIA last wrote."""
    if found is None or found == wanted:
        return False
    return json_files.seal_of(found) not in store.read_local(_LEDGER).get("hashes " + name, [])


def edited(store: Store, views: Views) -> list[str]:
    return [
        name
        for name, (_, render) in views.items()
        if _is_edited(store, name, _on_disk(store, name), render())
    ]


def sync(store: Store, views: Callable[[], Views]) -> list[Finding]:
    """Rebuild the projections that are out of date, and report those that had been edited."""
    if not _outdated(store, views()):
        return []
    patience, store.lock.timeout = store.lock.timeout, _PATIENCE_SECONDS
    try:
        with store.lock:
            return _rebuild(store, views())
    except (OSError, StoreFault):
        # A read-only or busy store still answers, and whoever holds the lock rebuilds them anyway.
        return []
    finally:
        store.lock.timeout = patience


def _rebuild(store: Store, views: Views) -> list[Finding]:
    findings = []
    ledger = store.read_local(_LEDGER)
    if "state.json" not in ledger:
        from sia.store import gitignore

        gitignore.exclude_views(store.root)
    for name in _outdated(store, views):
        token, render = views[name]
        found, wanted = _on_disk(store, name), render()
        is_edited = _is_edited(store, name, found, wanted)
        if is_edited:
            kept = store.set_aside(name)
            message = f".sia/{name} was edited or damaged. It is rebuilt from the log; the old one is {kept}."
            fix = "Change state with sia commands; this file is only a view."
            findings.append(warning("projection-rebuilt", message, fix, f".sia/{name}"))
        hashes = [json_files.seal_of(wanted)]
        if found != wanted:
            # Noted first, so that a kill between the two writes does not look like an edit.
            replaced = [] if found is None or is_edited else [json_files.seal_of(found)]
            store.write_local(_LEDGER, {**ledger, "hashes " + name: hashes + replaced})
            store.write(name, wanted, durable=False)
        ledger[name] = f"{token} {files.signature(store.path(name))}"
        ledger["hashes " + name] = hashes
    store.write_local(_LEDGER, ledger)
    return findings


def vouch(store: Store, names: Iterable[str]) -> None:
    """Let these files be replaced without a report, because their content is kept elsewhere."""
    copied = [name for name in names if os.path.isfile(store.path(name))]
    store.write_local(
        _LEDGER, {"hashes " + name: [json_files.seal_of(_on_disk(store, name) or "")] for name in copied}
    )


def were_written(store: Store) -> bool:
    """Whether this checkout has ever had views, or has begun to migrate."""
    return os.path.exists(store.path("local", _LEDGER))
