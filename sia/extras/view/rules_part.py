"""The rules for the page: when each came into force, and each time that its mistake came back."""

import os
from collections.abc import Iterator

from sia.base import clock, git
from sia.base.errors import Refusal
from sia.base.json_types import Json
from sia.base.redaction import redact
from sia.rules import book, convergence, outcomes, policy, scopes
from sia.rules.rule_types import Rule
from sia.store import side_logs
from sia.store.layout import POLICY, POLICY_PATH
from sia.store.records import Record
from sia.store.store import Store

# A rule that is older than these dates from the first of them.
_MOST_VERSIONS = 50


def _policy_versions(store: Store) -> Iterator[tuple[str, list[Rule]]]:
    """The policy after each commit that changed it on this branch, the oldest first, and then as it is now."""
    root = store.root
    log = git.line(root, "log", "--first-parent", f"-{_MOST_VERSIONS}", "--format=%H %ct", "--", POLICY_PATH)
    for commit, seconds in map(str.split, reversed((log or "").splitlines())):
        source = git.output(root, "show", f"{commit}:./{POLICY_PATH}") or b""
        try:
            yield clock.stamp(int(seconds)), policy.listed(root, source.decode("utf-8-sig", "replace"))
        except Refusal:
            continue
    path = store.path(POLICY)
    yield clock.stamp(os.path.getmtime(path) if os.path.exists(path) else None), book.of_policy(store)


def _policy_rules(store: Store) -> list[Rule]:
    """The log does not know when a rule was written into the policy or taken out, so git is asked."""
    known: dict[str, Rule] = {}
    now = clock.stamp()
    for stamp, rules in _policy_versions(store):
        at, listed = min(stamp, now), {each["id"]: each for each in rules if each["origin"] == "policy"}
        held = {name: each for name, each in known.items() if each["status"] == "active"}
        reason = f"Taken out of {POLICY_PATH}"
        for name in held.keys() - listed.keys():
            known[name] = {**held[name], "status": "retired", "retired_at": at, "retirement_reason": reason}
        for name, rule in listed.items():
            known[name] = {**rule, "introduced_at": held[name]["introduced_at"] if name in held else at}
    return list(known.values())


def _recurrences(store: Store, *, personal: bool) -> dict[str, list[Json]]:
    """For each rule, the oldest first. A deviation that nobody corrected has its context for a quote."""
    events = {each["id"]: each for each in outcomes.recorded_events(store)}
    found = {
        rule: {name: (events[name]["timestamp"], events[name]["context"]) for name in own & events.keys()}
        for rule, own in convergence.recurrences(store).items()
    }
    records: list[Record] = [
        *side_logs.read(book.personal_log() if personal else None),
        *side_logs.read(book.clone_log(store)),
        *store.log.of_type("rule.reinforced"),
    ]
    for each in records:
        if each["type"] == "rule.reinforced":
            found.setdefault(each["id"], {})[each["event"]] = (each["at"], each["quote"])
    return {
        rule: [{"at": at, "quote": redact(quote)} for at, quote in sorted(own.values())]
        for rule, own in found.items()
    }


def details(store: Store, scope: str, *, personal: bool) -> Json:
    matcher = scopes.Scopes(store.root)
    target = scopes.Target(scope, is_folder=os.path.isdir(os.path.join(store.root, scope)))
    recurrences, fired = _recurrences(store, personal=personal), outcomes.firing_times(store)

    def applies(rule: Rule) -> bool:
        normal = scopes.normal(store.root, rule["scope"])
        return not scope or (normal is not None and matcher.meets(normal, target))

    def shown(rules: list[Rule]) -> list[Json]:
        return [
            {**each, "recurrences": recurrences.get(each["id"], []), "fired": len(fired.get(each["id"], []))}
            for each in filter(applies, rules)
        ]

    learned = [each for each in book.learned(store) if personal or each["origin"] != "user"]
    return {
        **{key: value for key, value in convergence.report(store).items() if key != "by_rule"},
        "rules": shown([*learned, *_policy_rules(store)]),
        "starters": shown([each for each in book.of_policy(store) if each["origin"] == "starter"]),
        "events": [
            (each["timestamp"], each["outcome"] == "DEVIATION") for each in outcomes.recorded_events(store)
        ],
    }
