"""The team hub, in words."""

import json
from typing import Any

from sia.base.findings import count, some
from sia.commands.terminal import Lines, findings_of, styled, table_of


def _check(rule: Any) -> str:
    from sia.rules import learning

    return learning.flags(rule["check"]) if rule["check"] else "no check"


def show_status(result: Any) -> Lines:
    if not (hub := result["hub"]):
        yield styled("This clone has joined no team hub. Join one with `sia team join URL`.")
        return
    yield styled(f"Joined {hub['url']} as {hub['role']}, a {'writer' if hub['can_write'] else 'reader'}.")
    yield from table_of(
        [
            ("Last sync", hub["synced_at"] or "never; run `sia team sync`"),
            ("Shared", some(result["shared"]) or "nothing"),
            ("Waiting to be sent", some(result["waiting"]) or "nothing"),
            ("Failure statistics", "sent at each sync" if hub["sends_statistics"] else "not sent"),
        ]
    )
    if result["proposals"]:
        yield styled("Proposed rules, for `sia team accept ID` or `sia team decline ID`:")
    for each in result["proposals"]:
        rule = each["rule"]
        about = f"from {each['author']}; {rule['severity']}; scope {rule['scope']}; {_check(rule)}"
        yield from table_of([(each["id"], rule["text"]), ("", about)])


def show_left(result: Any) -> Lines:
    yield styled(f"Left {result['url']}. The notes that you received stay here.")
    yield from findings_of(result["findings"])


def show_shared(result: Any) -> Lines:
    yield styled(f"Shared {result['id']}:" if result["sent"] else f"The next sync will share {result['id']}:")
    yield from table_of(
        [
            (key, each if isinstance(each, str) else json.dumps(each, ensure_ascii=False))
            for key, each in result["body"].items()
        ]
    )
    yield from findings_of(result["findings"])


def show_synced(result: Any) -> Lines:
    yield styled(f"Sent {count(result['sent'], 'record')} and received {count(result['received'], 'note')}.")
    rows = (
        (result["merged"], "merged with notes that were here"),
        (result["withdrawn"], "withdrawn by their authors"),
        (result["staged"], "held back as outside content: sia memory staged"),
        (result["conflicts"], "in conflict: sia memory conflicts"),
        (result["proposals"], "proposed as rules: sia team status"),
    )
    yield from table_of([row for row in rows if row[0]])
    yield from findings_of(result["findings"])


def show_accepted(result: Any) -> Lines:
    yield styled(f"Accepted as {result['id']}: {result['text']}")
    yield from findings_of(result["findings"])


def show_statistics(result: Any) -> Lines:
    yield styled(
        "Each sync sends exactly this:"
        if result["enabled"]
        else "Nothing is sent. After `sia team stats --enable`, each sync would send exactly this:"
    )
    yield styled(json.dumps(result["report"], indent=2))
    yield from findings_of(result["findings"])
