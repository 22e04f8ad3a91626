"""What leaves the machine: shared notes and rules, read from the project's own records alone, and failure counts."""

import json
from collections import Counter

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.extras.team import membership
from sia.extras.team.hub import Hub
from sia.extras.team.membership import Membership, Progress, Row, SharedNote, SharedRule
from sia.notes import note_index, writing
from sia.notes.notebook import Notebook
from sia.rules import book as rules
from sia.rules import outcomes
from sia.rules.rule_types import Rule
from sia.store import log
from sia.store.side_logs import stamp
from sia.store.store import Store

_BATCH = 200
_MOST_BYTES = 300_000
_WITHDRAWN = "withdrawn"

# For each id, its body as JSON, or None when it has ended.
Bodies = dict[str, str | None]


def _unshareable(name: str, why: str, fix: str) -> Refusal:
    return Refusal.of("team-private", f"{name} {why}, so it cannot be shared.", fix)


def require_shareable(book: Notebook, given: str) -> tuple[str, str]:
    """The whole id, and the body, of a project note or rule that holds."""
    if given.startswith("rule-") or any(each["id"] == given for each in rules.everything(book.store)):
        rule = rules.find(book.store, given)
        if rule["origin"] == "user":
            raise _unshareable(given, "is yours alone", "Learn it again without --personal.")
        if rule["origin"] in ("policy", "starter") or rule["status"] == "retired":
            message = f"{given} is not an active rule that this project has learned."
            raise Refusal.of("bad-input", message, "sia rule list")
        name = given
    else:
        kept = writing.require_holding(book, book.require(given))
        name = kept["id"]
        if kept["place"] != "project":
            fix = "Write what the team may read as a project note, with `sia note add`, and share that."
            raise _unshareable(name, f"is a {kept['place']} note", fix)
    if not (body := bodies(book, [name]).get(name)):
        raise Refusal.of("note-ended", f"{name} has been ended.", f"`sia note show {name}` says why.")
    if len(body) > _MOST_BYTES:
        raise Refusal.of("bad-input", f"{name} is too large for the hub.", "Share a shorter one.")
    return name, body


def _rule(rule: Rule) -> SharedRule | None:
    if rule["status"] != "active":
        return None
    return {
        "text": rule["text"],
        "scope": rule["scope"],
        "severity": rule["severity"],
        "error_class": rule["error_class"],
        "check": rule["check"],
        "examples": rule["examples"],
    }


def _note(book: Notebook, name: str) -> dict[str, SharedNote | None]:
    """Empty when the note is on another branch, which is no reason to withdraw it."""
    events = [(place, record) for place, _, _, record in book.events(name) if place == "project"]
    kept = note_index.fold_note(events)
    if kept is None:
        return {name: None} if any(record["type"] == "note.purged" for _, record in events) else {}
    if "ended" in kept:
        return {name: None}
    note: SharedNote = {
        "kind": kept["kind"],
        "title": kept["title"],
        "text": kept["text"],
        "category": kept["category"],
        "tags": kept["tags"],
        "is_outside": kept["trust"] == "outside",
    }
    if "expires_at" in kept:
        note["expires_at"] = kept["expires_at"]
    if "signature" in kept:
        note["signature"] = kept["signature"]
    return {name: note}


def bodies(book: Notebook, names: list[str]) -> Bodies:
    learned = {each["id"]: each for each in rules.learned(book.store) if each["origin"] != "user"}
    found: dict[str, SharedNote | SharedRule | None] = {}
    for name in names:
        found |= {name: _rule(learned[name])} if name in learned else _note(book, name)
    return {name: body and json.dumps(log.scrub(body), sort_keys=True) for name, body in found.items()}


def _version(store: Store) -> str:
    unmerged = stamp(rules.clone_log(store), each_file=False)
    return digest(f"{store.log.version('note')} {store.log.version('rule')} {unmerged}", 24)


def _mark(body: str | None) -> str:
    return digest(body, 16) if body else _WITHDRAWN


def waiting(book: Notebook, done: Progress) -> Bodies:
    """What the hub has not been told."""
    if done["sent_for"] == _version(book.store):
        return {}
    now = bodies(book, list(done["shared"]))
    return {name: body for name, body in now.items() if _mark(body) != done["shared"][name]}


def standing(done: Progress) -> list[str]:
    return [name for name, mark in done["shared"].items() if mark != _WITHDRAWN]


def mark(done: Progress, names: list[str]) -> None:
    """These are to be sent, whatever the hub was told before."""
    done["shared"] |= dict.fromkeys(names, "")
    done["sent_for"] = ""


def resume(book: Notebook, done: Progress, own: list[Row]) -> None:
    """Take charge of what this role shared from another checkout, or before it left, so that an end follows."""
    for row in own:
        # A checkout that is behind must not send again what another has withdrawn.
        if row.body is None and done["shared"].get(row.id) != _WITHDRAWN:
            done["shared"].pop(row.id, None)
    unknown = [row.id for row in own if row.body and row.id not in done["shared"]]
    for name, body in (bodies(book, unknown) if unknown else {}).items():
        done["shared"][name] = _mark(body) if body else ""
        done["sent_for"] = ""


def send(hub: Hub, book: Notebook, done: Progress) -> int:
    """The hub drops a record that it already has, so one whose answer was lost can be sent again."""
    version, due = _version(book.store), list(waiting(book, done).items())
    for start in range(0, len(due), _BATCH):
        batch = dict(due[start : start + _BATCH])
        hub.require_writer()
        hub.rows(
            "INSERT INTO sia_hub.record (id, body) SELECT id, body::json FROM unnest(%s::text[], %s::text[]) t (id, body)",
            list(batch),
            list(batch.values()),
        )
        done["shared"] |= {name: _mark(body) for name, body in batch.items()}
        membership.record(book.store, done)
    done["sent_for"] = version
    return len(due)


class FailureCounts(TypedDict):
    sender: str
    counts: dict[str, int]


def failure_counts(store: Store, joined: Membership) -> FailureCounts:
    counts = Counter(
        f"deviation.{each['severity']}"
        for each in outcomes.recorded_events(store)
        if each["outcome"] == "DEVIATION"
    )
    counts.update(
        f"worker.{each['role']}.{each['status']}"
        for each in store.log.of_type("operation.settled")
        if each["status"] != "complete" and not each.get("interrupted")
    )
    counts.update(f"reopened.{each['stage']}" for each in store.log.of_type("stage.reopened"))
    fired = outcomes.firing_times(store)
    for rule in rules.everything(store) if fired else ():
        if rule["check"] and rule["id"] in fired:
            counts[f"rule-fired.{rule['check']['kind']}"] += len(fired[rule["id"]])
    return {"sender": joined["sender"], "counts": dict(sorted(counts.items()))}


def send_statistics(hub: Hub, report: FailureCounts) -> None:
    """Totals take the place of the sender's last, so sending twice counts nothing twice."""
    hub.rows("SELECT sia_hub.report(%s, %s::jsonb)", report["sender"], json.dumps(report["counts"]))


def withdraw_statistics(hub: Hub, joined: Membership) -> None:
    send_statistics(hub, {"sender": joined["sender"], "counts": {}})
