"""The receipts in `.sia/adapters/`. They are committed, so any clone can tell SIA's text from a person's."""

import json
from typing import cast

from sia.base import validation
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.hosts import table
from sia.hosts.draft import RECEIPTS, Draft
from sia.hosts.shapes import Receipt


def blank() -> Receipt:
    return {"files": {}, "regions": {}, "entries": {}, "before": {}, "folders": []}


def fingerprint(text: str) -> str:
    """Git may check a file out with other line endings, and that is no edit."""
    return digest(text.removeprefix("\ufeff").replace("\r\n", "\n"))


def path(host: str) -> str:
    return f"{RECEIPTS}/{host}.json"


def read(draft: Draft, host: str) -> Receipt | None:
    if (content := draft.read(path(host))) is None:
        return None
    try:
        receipt = json.loads(content.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        receipt = None
    if validation.problems(Receipt, receipt):
        fix = f"Restore it from git, or delete it and run `sia adapter install --host {host}`."
        raise Refusal.of("receipt-damaged", f"{path(host)} is damaged.", fix, path(host))
    return cast(Receipt, receipt)


def every(draft: Draft) -> dict[str, Receipt]:
    return {name: receipt for name in table.names() if (receipt := read(draft, name))}


def write(draft: Draft, host: str, receipt: Receipt | None) -> None:
    if receipt != read(draft, host):
        # Keys keep their order, because a TOML table is found again by its text.
        draft.write(path(host), receipt and json.dumps(receipt, indent=2) + "\n")
