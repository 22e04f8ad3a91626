"""Whether the commits made since each rule have kept it."""

from typing import NamedTuple

from sia.extras.reports.history import Commit
from sia.rules import book, diffs, engines
from sia.rules.engine import kind_of
from sia.rules.shapes import Rule
from sia.store.store import Store
from sia.workflow import diff_check
from sia.workflow.skills.pages import committed_rules

MOST_COMMITS = 50


class Compliance(NamedTuple):
    rule: Rule
    # The commits since the rule was made that changed a file in its scope, and those of them that broke it.
    judged: list[str]
    broken: list[str]


def shows_in_commits(rule: Rule) -> bool:
    check = rule["check"]
    return (
        check is not None
        and kind_of(rule) not in ("block-command", "never-read")
        and check.get("only_in") != "replies"
    )


def measure(store: Store, commits: list[Commit]) -> list[Compliance]:
    """A rule of the policy file has no date, and counts from the project's first record."""
    found = {rule["id"]: Compliance(rule, [], []) for rule in committed_rules(store)}
    checked = [each.rule for each in found.values() if shows_in_commits(each.rule)]
    first = min((each["at"] for each in store.log.of_type("change.started")), default="")
    compiled = book.compiled(store)
    for commit in commits[:MOST_COMMITS]:
        due = [
            rule
            for rule in checked
            if (rule["introduced_at"] or first) <= commit.at and rule["id"] in compiled["scopes"]
        ]
        if not due:
            continue
        engine = engines.for_edits(store, {**compiled, "rules": due}, lambda _, at=commit.at: at)  # type: ignore[misc]
        edits = [
            each
            for each in diffs.of_commit(store.root, commit.sha)
            if not each.path.startswith((".sia/log/", ".sia/runs/"))
        ]
        broken = {
            each["rule"]
            for each in diff_check.broken_rules(engine, edits, None)
            if each["severity"] == "error"
        }
        for rule in due:
            if rule["id"] in broken or any(engine.covers(rule, each.path) for each in edits):
                found[rule["id"]].judged.append(commit.sha)
                found[rule["id"]].broken.extend([commit.sha] * (rule["id"] in broken))
    return list(found.values())
