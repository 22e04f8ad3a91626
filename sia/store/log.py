"""The log on disk: one immutable file per transaction, named so that names sort by clock."""

from __future__ import annotations

import os
import re

from sia.base import validation
from sia.base.errors import StoreFault
from sia.base.hashes import canonical, digest
from sia.base.shapes import Json
from sia.store import parsing
from sia.store.records import Actor, Record, Transaction

_NAME = re.compile(r"\d{14}-[0-9a-f]{16}\.json")


def is_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def name_of(transaction: Transaction) -> str:
    return f"{transaction['clock']:014d}-{transaction['id']}.json"


def _identity(fields: Json) -> str:
    return digest(canonical({key: value for key, value in fields.items() if key != "id"}), 16)


def build(records: list[Record], *, clock: int, at: str, parents: list[str], actor: Actor) -> Transaction:
    transaction: Transaction = {
        "format": 1,
        "id": "",
        "clock": clock,
        "at": at,
        "parents": parents,
        "actor": actor,
        "records": records,
    }
    transaction["id"] = _identity(dict(transaction))
    validation.adapter(Transaction).validate_python(transaction, strict=True)
    return transaction


def verify(source: str, name: str) -> Transaction:
    """The transaction in `source`, which must be whole, unedited and rightly named."""
    value = parsing.parse(source)
    parsing.refuse_newer(value, f".sia/log/{name}", "format")
    if not isinstance(value, dict) or value.get("id") != _identity(value):
        raise parsing.Unreadable("its content no longer matches its id, so it was edited")
    if found := validation.problems(Transaction, value):
        if any(problem["type"] == "union_tag_invalid" for problem in found):
            raise parsing.too_new(f".sia/log/{name}")
        raise parsing.Unreadable(validation.explain(found))
    transaction: Transaction = value  # type: ignore[assignment]
    if name_of(transaction) != name:
        raise parsing.Unreadable(f"it was renamed from {name_of(transaction)}")
    return transaction


def read(folder: str, name: str) -> Transaction:
    try:
        return verify(parsing.content(os.path.join(folder, name)), name)
    except parsing.Unreadable as damage:
        path = f".sia/log/{name}"
        message = f"{path} is damaged: {damage.reason}."
        raise StoreFault.of("log-damaged", message, "sia doctor --fix", path, damage.line) from None
