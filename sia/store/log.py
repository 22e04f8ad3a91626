"""The log on disk: one immutable file per transaction, free of secrets, and named so that names sort by clock."""

from __future__ import annotations

import os
from typing import Any, TypeVar

from sia.base import validation
from sia.base.errors import StoreFault
from sia.base.hashes import canonical, digest
from sia.base.json_types import Json
from sia.base.redaction import redact
from sia.store import json_files
from sia.store.records import Actor, Record, Time, Transaction

# A name has 14 digits for the clock. Stopping well short leaves room for every later transaction.
MAX_CLOCK = 10**13


def name_of(transaction: Transaction) -> str:
    return f"{transaction['clock']:014d}-{transaction['id']}.json"


def _identity(fields: Json) -> str:
    return digest(canonical({key: value for key, value in fields.items() if key != "id"}), 16)


def build(records: list[Record], *, clock: int, at: str, parents: list[str], actor: Actor) -> Transaction:
    transaction: Transaction = {
        "format": 2,
        "id": "",
        "clock": clock,
        "at": at,
        "parents": parents,
        "actor": actor,
        "records": records,
    }
    transaction["id"] = _identity(dict(transaction))
    validation.require(Transaction, transaction)
    return transaction


def load(source: str, name: str) -> Transaction:
    """The transaction in `source`, which must be whole and unedited."""
    value = json_files.parse(source)
    json_files.refuse_newer(value, f".sia/log/{name}", "format", json_files.LOG_FORMAT)
    if not isinstance(value, dict) or value.get("id") != _identity(value):
        raise json_files.Unreadable("its content no longer matches its id, so it was edited")
    if found := validation.problems(Transaction, value):
        if any(problem["type"] == "union_tag_invalid" for problem in found):
            raise json_files.too_new(f".sia/log/{name}")
        raise json_files.Unreadable(validation.explain(found))
    # Other records may bear the time that an older store gave them, in any form.
    notes = (each for each in value["records"] if each["type"].startswith("note."))
    if any(validation.problems(Time, each.get("at", value["at"])) for each in notes):
        raise json_files.Unreadable("it holds a time that SIA did not write")
    return value  # type: ignore[return-value]


def verify(source: str, name: str) -> Transaction:
    """As `load`, and it must be rightly named."""
    transaction = load(source, name)
    if name_of(transaction) != name:
        raise json_files.Unreadable(f"it was renamed from {name_of(transaction)}")
    return transaction


def read(folder: str, name: str) -> Transaction:
    return read_with_source(folder, name)[1]


def read_with_source(folder: str, name: str) -> tuple[str, Transaction]:
    try:
        source = json_files.own_content(os.path.join(folder, name))
        return source, verify(source, name)
    except json_files.Unreadable as damage:
        path = f".sia/log/{name}"
        message = f"{path} is damaged: {damage.reason}."
        raise StoreFault.of("log-damaged", message, "sia doctor --fix", path, damage.line) from None


T = TypeVar("T")

# These name things that SIA must find again, so redacting one would break the reference.
_REFERENCES = frozenset(
    {
        "id",
        "change",
        "task",
        "path",
        "hash",
        "files",
        "sources",
        "forbid",
        "scope",
        "test",
        "symbol",
        "sketch",
        "content",
        "depends_on",
        # A plan is redacted before it is hashed.
        "plan",
    }
)


def scrub(value: T) -> T:
    scrubbed: T = _scrub(value)
    return scrubbed


def _scrub(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value.encode("utf-8", "replace").decode())
    if isinstance(value, list):
        return [_scrub(item) for item in value]
    if isinstance(value, dict):
        return {key: item if key in _REFERENCES else _scrub(item) for key, item in value.items()}
    return value
