"""The verdict of `sia check` as the page, the pull request and CI's files tell it: to a person who is not its author."""

import re
from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from sia.base import git
from sia.base.findings import STOP
from sia.base.json_types import Finding
from sia.changes import lookup
from sia.project.ci_check import Verdict
from sia.proof import baseline
from sia.rules import book
from sia.store.store import Store


class Headline(TypedDict):
    """`good` is kept for a pass that rests on fresh runs, with nothing to remark on."""

    tone: Literal["good", "warn", "bad", "plain"]
    title: str
    # Why the verdict says less than it seems to, and the command that would make it say more.
    caveat: str | None
    command: str | None


def findings(store: Store, found: Sequence[Finding], *, personal: bool = False) -> list[Finding]:
    """With no orders meant for an agent and, unless `personal`, no word of a personal rule."""
    own = (
        []
        if personal or not found
        else [each["id"] for each in book.learned(store) if each["origin"] == "user"]
    )

    def told(each: Finding) -> Finding:
        if any(name == dict(each).get("rule") or name in each["message"] for name in own):
            message, fix = (
                "A personal rule of the author is broken.",
                "The author can read it with `sia check`.",
            )
            return {
                "code": each["code"],
                "severity": each["severity"],
                "message": message,
                "fix": fix,
                "path": None,
                "line": None,
            }
        fix = each["fix"].replace(f" {STOP}", "")
        return {
            **each,
            "fix": fix if personal else re.sub(r" The full output is in \.sia/local/\S+", "", fix),
        }

    return list(map(told, found))


def _said(
    tone: Literal["good", "warn", "bad", "plain"],
    title: str,
    caveat: str | None = None,
    command: str | None = None,
) -> Headline:
    return {"tone": tone, "title": title, "caveat": caveat, "command": command}


def headline(store: Store, verdict: Verdict, base: str | None) -> Headline:
    statuses = {each["status"] for each in verdict["checks"]}
    unrun = (
        "Not every check has run in this checkout, as in a fresh clone." if "not-run" in statuses else None
    )
    if not verdict["ok"]:
        return _said("bad", "Not ready to merge", unrun, unrun and "sia run")
    if statuses & {"failed", "timeout"}:
        return _said("warn", "Passes, though a check fails", "That failure is not held against this work.")
    if not base and not lookup.summaries(store):
        caveat = "SIA shows whether a change can be merged, and which tests prove it. No change has begun."
        return _said("warn" if verdict["findings"] else "plain", "Nothing to merge yet", caveat)
    still_open = [lookup.find(store, each["id"]) for each in verdict["changes"] if each["stage"]]
    for early in (each for each in still_open if not each.is_executing):
        caveat = f"Change {early.name} is at its {early.stage} stage, where no code is tested."
        return _said("plain", "No work judged yet", caveat)
    if unrun:
        return _said("plain", "Passes on the record", f"{unrun} The proof is from the log.", "sia run")
    if "stale" in statuses:
        caveat = "Files have changed since the checks ran. The proof is from the log."
        return _said("warn", "Passes on the record", caveat, "sia run")
    fork = None if base or still_open else baseline.upstream(store.root)
    if fork and fork != git.commit(store.root):
        caveat = "With no base, this branch's commits were not held to the rules or the old tests."
        return _said("warn", "Passes, with the branch not judged", caveat, f"sia check --base {fork[:12]}")
    if not store.config.get("checks"):
        return _said(
            "warn", "Passes, with no check to run", "No check is configured, so nothing can be proven."
        )
    return (
        _said("warn", "Ready to merge, with warnings")
        if verdict["findings"]
        else _said("good", "Ready to merge")
    )
