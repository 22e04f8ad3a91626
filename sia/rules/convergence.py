"""Whether mistakes are becoming rarer, and whether each came back after its rule."""

from collections import Counter
from typing import Literal

from typing_extensions import TypedDict

from sia.rules import book, outcomes
from sia.rules.rule_types import Rule
from sia.store.store import Store


class ClassRate(TypedDict):
    """`since_rule` counts deviations after the class's first rule, and is null when it has none."""

    deviations: int
    rate_per_proposal: float
    since_rule: int | None
    came_back: bool


class RuleOutcome(TypedDict):
    """`fired` counts the times that the rule stopped something in this checkout."""

    text: str
    error_class: str
    status: Literal["active", "retired"]
    recurrences: int
    came_back: bool
    fired: int


class Convergence(TypedDict):
    """How often proposals deviated. Every rate divides by all events."""

    total_proposals: int
    passes: int
    deviations: int
    overall_deviation_rate: float
    by_error_class: dict[str, ClassRate]
    by_rule: dict[str, RuleOutcome]


# Every learned rule has this class unless it is given another, so it says nothing about which mistake it was.
DEFAULT_CLASS = "user-preference"


def _later_deviations(store: Store) -> dict[str, list[str]]:
    """For each rule, the ids of the deviations of its class that came after it."""
    found: dict[str, list[str]] = {}
    classes: dict[str, list[str]] = {}
    for record in sorted(store.log.of_type("event.recorded", "rule.added"), key=lambda record: record["at"]):
        if record["type"] == "rule.added" and record["rule"]["id"] not in found:
            found[record["rule"]["id"]] = []
            classes.setdefault(record["rule"]["error_class"], []).append(record["rule"]["id"])
        elif record["type"] == "event.recorded" and record["event"]["outcome"] == "DEVIATION":
            for rule in classes.get(record["event"]["error_class"], []):
                found[rule].append(record["event"]["id"])
    return found


def _recurred(store: Store, rules: list[Rule], later: dict[str, list[str]]) -> dict[str, set[str]]:
    repeats = {record["event"]: record["id"] for record in store.log.of_type("rule.reinforced")}
    # A deviation that taught or repeated one rule is not another rule's mistake coming back.
    spoken_for = {*repeats, *(rule["source_event"] for rule in rules)}
    return {
        rule["id"]: {event for event, name in repeats.items() if name == rule["id"]}
        | (set() if rule["error_class"] == DEFAULT_CLASS else set(later[rule["id"]]) - spoken_for)
        for rule in rules
    }


def recurrences(store: Store) -> dict[str, set[str]]:
    """For each rule, the ids of the events in which its mistake came back."""
    return _recurred(store, book.recorded(store), _later_deviations(store))


def report(store: Store) -> Convergence:
    recorded, rules, later, fired = (
        outcomes.recorded_events(store),
        book.recorded(store),
        _later_deviations(store),
        outcomes.firing_times(store),
    )
    recurred = _recurred(store, rules, later)
    by_rule: dict[str, RuleOutcome] = {
        rule["id"]: {
            "text": rule["text"],
            "error_class": rule["error_class"],
            "status": rule["status"],
            "recurrences": len(recurred[rule["id"]]),
            "came_back": bool(recurred[rule["id"]]),
            "fired": len(fired.get(rule["id"], [])),
        }
        for rule in rules
    }
    counts = Counter(
        event["error_class"] or "unclassified" for event in recorded if event["outcome"] == "DEVIATION"
    )

    def rate(name: str) -> ClassRate:
        own = [rule["id"] for rule in rules if rule["error_class"] == name]
        since = {
            event for rule in own for event in (recurred[rule] if name == DEFAULT_CLASS else later[rule])
        }
        return {
            "deviations": counts[name],
            "rate_per_proposal": counts[name] / len(recorded),
            "since_rule": len(since) if own else None,
            "came_back": bool(since),
        }

    return {
        "total_proposals": len(recorded),
        "passes": len(recorded) - counts.total(),
        "deviations": counts.total(),
        "overall_deviation_rate": counts.total() / len(recorded) if recorded else 0.0,
        "by_error_class": {name: rate(name) for name in sorted(counts)},
        "by_rule": by_rule,
    }
