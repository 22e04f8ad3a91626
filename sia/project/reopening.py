"""`change reopen`: another round of work on a finished change, as a review asks for."""

from sia.base import git
from sia.base.errors import Refusal
from sia.changes import lookup
from sia.dispatch.following import follow
from sia.proof import baseline
from sia.proof.trials.own_commits import Lineage
from sia.proof.working_tree import Tree
from sia.store.records import StageReopened
from sia.store.store import Store


def reopen(store: Store, name: str | None, reason: str) -> None:
    with store.lock:
        change = lookup.find(store, name) if name else lookup.require_current(store)
        if change.state == "open":
            raise Refusal.of(
                "change-exists", f"Change {change.name} is open.", f"sia change switch {change.name}"
            )
        if change.state == "abandoned" or "execution" not in change.stages:
            why = "was abandoned" if change.state == "abandoned" else "has no execution stage"
            raise Refusal.of("change-closed", f"Change {change.name} {why}.", "sia change start NAME")
        if any(each["name"].casefold() == change.name.casefold() for each in lookup.still_open(store)):
            message = f"Another change named {change.name} is open."
            raise Refusal.of("change-exists", message, "Finish or abandon that one first.")
        record: StageReopened = {
            "type": "stage.reopened",
            "change": change.id,
            "stage": "execution",
            "reason": reason,
        }
        # Later work rests on this change, so the project without it is no base to try anything on.
        if Lineage(Tree(store), change).is_built_on:
            record["round"] = {
                "branch": git.branch(store.root),
                "commit": git.commit(store.root),
                "checks": baseline.commands(store),
            }
            baseline.begin_again(store, change.id)
        store.append(record)
        lookup.choose(store, change.id)
        follow(store, change)
    baseline.keep_plan(store, change.id)
