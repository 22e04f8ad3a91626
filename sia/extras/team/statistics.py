"""Counts of what went wrong. Every label is one of SIA's own words, so nothing that a user typed can be in one."""

import json
from collections import Counter

from sia.extras.team.hub import Hub
from sia.extras.team.shapes import FailureCounts, Membership
from sia.rules import book, events, firings
from sia.store.store import Store


def gathered(store: Store, joined: Membership) -> FailureCounts:
    counts = Counter(
        f"deviation.{each['severity']}" for each in events.recorded(store) if each["outcome"] == "DEVIATION"
    )
    counts.update(
        f"worker.{each['role']}.{each['status']}"
        for each in store.log.of_type("operation.settled")
        if each["status"] != "complete" and not each.get("interrupted")
    )
    counts.update(f"reopened.{each['stage']}" for each in store.log.of_type("stage.reopened"))
    fired = firings.times(store)
    for rule in book.everything(store) if fired else ():
        if rule["check"] and rule["id"] in fired:
            counts[f"rule-fired.{rule['check']['kind']}"] += len(fired[rule["id"]])
    return {"sender": joined["sender"], "counts": dict(sorted(counts.items()))}


def send(hub: Hub, report: FailureCounts) -> None:
    """Totals take the place of the sender's last, so sending twice counts nothing twice."""
    hub.rows("SELECT sia_hub.report(%s, %s::jsonb)", report["sender"], json.dumps(report["counts"]))


def withdraw(hub: Hub, joined: Membership) -> None:
    send(hub, {"sender": joined["sender"], "counts": {}})
