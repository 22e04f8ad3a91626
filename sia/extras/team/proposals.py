"""Teammates' rules. None binds until a person here accepts it."""

from sia.base.errors import Refusal
from sia.base.hashes import canonical, digest
from sia.base.text import shorten
from sia.extras.team.shapes import Progress, Row, SharedRule, TeamProposal
from sia.rules import book, learning, shelves
from sia.rules.shapes import Rule
from sia.store import scrubbing
from sia.store.store import Store


def take_in(done: Progress, row: Row, rule: SharedRule | None) -> None:
    """A withdrawal takes the proposal back, and leaves alone a rule that was accepted."""
    key = f"{row.author} {row.id}"
    if rule is None:
        done["proposals"].pop(key, None)
    else:
        name = digest(canonical([row.author, rule]), 10)
        done["proposals"][key] = {"id": name, "author": row.author, "rule": scrubbing.scrub(rule)}


def _evidence(proposal: TeamProposal) -> str:
    return f"team:{proposal['author']} proposal {proposal['id']}"


def _as_rule(proposal: TeamProposal) -> Rule:
    return book.as_added(
        {
            **proposal["rule"],  # type: ignore[typeddict-item]
            "id": proposal["id"],
            "source_event": None,
            "evidence": _evidence(proposal),
            "introduced_at": "",
            "status": "active",
        },
        "project",
    )


def waiting(store: Store, done: Progress) -> list[TeamProposal]:
    """Less those that repeat a rule of this project, an earlier proposal, or one that was declined."""
    every = done["proposals"].values()
    known = [*book.learned(store), *(_as_rule(each) for each in every if each["id"] in done["declined"])]
    accepted = {each["evidence"] for each in known}
    found = []
    for proposal in every:
        rule = _as_rule(proposal)
        if rule["evidence"] not in accepted and not learning.repeated(store.root, rule, known):
            known.append(rule)
            found.append(proposal)
    return found


def require(store: Store, done: Progress, name: str) -> TeamProposal:
    for proposal in waiting(store, done):
        if proposal["id"] == name:
            return proposal
    message = f"No proposal {shorten(name, 40)!r} is waiting."
    raise Refusal.of("bad-input", message, "`sia team status` lists those that are.")


def accept(store: Store, proposal: TeamProposal, scope: str | None) -> Rule:
    """It must pass what any new rule must. The caller holds the lock."""
    given = proposal["rule"]
    rule = learning.draft(
        store.root,
        given["text"],
        scope or given["scope"],
        given["severity"],
        given["error_class"],
        learning.Origin(None, _evidence(proposal)),
        given["check"],
        given["examples"],
    )
    shelves.append(store, {"type": "rule.added", "rule": learning.as_record(rule)}, for_user=False)
    return rule
