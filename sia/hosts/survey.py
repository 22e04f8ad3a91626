"""Where each host's adapter stands in a project, found by drafting an install and not applying it."""

import os
from typing import Literal, NamedTuple

from sia.base import text
from sia.base.errors import Refusal
from sia.base.shapes import Finding
from sia.hosts import receipts, table
from sia.hosts.adapter import Adapter
from sia.hosts.draft import Draft
from sia.hosts.shapes import Host


class Standing(NamedTuple):
    status: Literal["installed", "stale", "edited", "blocked", "absent"]
    outdated: list[str]
    findings: list[Finding]


def has_receipt(root: str, host: Host) -> bool:
    return os.path.lexists(os.path.join(root, receipts.path(host["name"])))


def is_installed(root: str, host: Host) -> bool:
    if has_receipt(root, host):
        return True
    # Without its receipt an adapter is known by its main file, unless that file is another host's too.
    sharers = [each for each in table.every() if any(file["path"] == host["path"] for file in each["files"])]
    is_first = any(file["path"] == host["path"] and file.get("replaces") for file in host["files"])
    if any(has_receipt(root, each) for each in sharers) or (len(sharers) > 1 and not is_first):
        return False
    return table.MARKER in (text.try_read(os.path.join(root, host["path"])) or "")


def standing(root: str, host: Host) -> Standing:
    if not is_installed(root, host):
        return Standing("absent", [], [])
    draft = Draft(root)
    try:
        adapter = Adapter(draft, host)
        adapter.install(upgrade=True, keep_edited=True)
    except Refusal as refusal:
        return Standing("blocked", [], refusal.findings)
    outdated = [change["path"] for change in draft.changes()]
    return Standing(
        "stale" if outdated else "edited" if adapter.findings else "installed", outdated, adapter.findings
    )
