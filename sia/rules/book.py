"""Every rule that binds a project, from its log, its policy and two side logs, compiled once for each change to them.

The clone's side log holds a copy of each correction, so that it binds every branch and worktree before it is merged,
and the overrides of personal rules. The personal one follows one person across projects, and is never committed.
"""

from __future__ import annotations

import os

from sia.base import git, text
from sia.base.errors import Refusal
from sia.base.findings import Fix, some
from sia.base.hashes import digest
from sia.base.text import shorten
from sia.rules import scopes
from sia.store import layout, side_logs
from sia.store.layout import POLICY, POLICY_PATH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal

    from sia.rules.rule_types import Compiled, Rule, ShownRule
    from sia.store import records
    from sia.store.records import Record, RuleOverridden, RuleReinforced
    from sia.store.store import Store


def personal_log() -> str:
    return layout.user_folder("rules")


def clone_log(store: Store) -> str | None:
    """A project that is deleted and set up anew has another `created_at`, and so starts with no rules."""
    common = git.common_directory(store.root)
    project = digest(f"{git.prefix(store.root)} {store.config.get('created_at')}", 16)
    return common and os.path.join(common, "sia", project, "rules")


def overrides(store: Store) -> list[RuleOverridden]:
    beside = (each for each in side_logs.read(clone_log(store)) if each["type"] == "rule.overridden")
    return [*store.log.of_type("rule.overridden"), *beside]


def add_override(store: Store, record: RuleOverridden) -> None:
    """One of a personal rule tells of that rule, so it stays in this clone."""
    added = (each["rule"]["id"] for each in side_logs.read(personal_log()) if each["type"] == "rule.added")
    if record["id"] in added and (folder := clone_log(store)):
        side_logs.append(folder, store.root, [record])
    else:
        store.append(record)


def append(store: Store, *records: Record, for_user: bool) -> None:
    """Log `records` for the project and copy them to the clone's side log, or keep them for the user alone."""
    if for_user:
        side_logs.append(personal_log(), store.root, records)
        return
    store.append(*records)
    if folder := clone_log(store):
        side_logs.put(folder, store.log.transactions(1)[0])


RANK = {"low": 0, "medium": 1, "high": 2}
TYPES = ("rule.added", "rule.reinforced", "rule.retired")


def as_added(rule: records.Rule, origin: Literal["project", "unmerged", "user"]) -> Rule:
    check = rule.get("check")
    if not check and (pattern := rule.get("forbid")):
        check = {"kind": "forbid", "value": pattern}
    found: Rule = {
        **rule,  # type: ignore[typeddict-item,unused-ignore]
        "forbid": check["value"] if check and check["kind"] == "forbid" else None,
        "check": check,
        "enforced": check is not None,
        "examples": rule.get("examples") or {"bad": [], "good": []},
        "origin": origin,
        "strength": 1,
    }
    return found


def reinforced(rule: Rule, record: RuleReinforced) -> Rule:
    check, old, new = rule["check"] or record["check"], rule["examples"], record["examples"]
    return {
        **rule,
        "text": record["text"] or rule["text"],
        "strength": rule["strength"] + 1,
        "severity": max(rule["severity"], record["severity"], key=RANK.__getitem__),
        "check": check,
        "forbid": check["value"] if check and check["kind"] == "forbid" else None,
        "enforced": check is not None,
        "examples": {
            "bad": [*dict.fromkeys(old["bad"] + new["bad"])],
            "good": [*dict.fromkeys(old["good"] + new["good"])],
        },
    }


def fold(
    found: Iterable[Record],
    origin: Literal["project", "unmerged", "user"],
    onto: dict[str, Rule] | None = None,
) -> dict[str, Rule]:
    """Records from a side log may add to or strengthen the log's rules, but only the log retires its own.

    A correction that another branch repeated after the rule was retired brings it back.
    """
    rules = dict(onto or {})
    for record in found:
        if record["type"] == "rule.added":
            known = rules.get(record["rule"]["id"])
            if known is None or (record["rule"]["status"] == "retired" and known["origin"] == origin):
                rules[record["rule"]["id"]] = as_added(record["rule"], origin)
        elif record["type"] == "rule.reinforced" and record["id"] in rules:
            rule = rules[record["id"]] = reinforced(rules[record["id"]], record)
            is_later = rule["origin"] == origin or record["at"] >= rule.get("retired_at", "")
            if rule["status"] == "retired" and is_later:
                rule["status"], rule["origin"] = "active", origin
                rule.pop("retired_at", None)
                rule.pop("retirement_reason", None)
        elif (
            record["type"] == "rule.retired"
            and record["id"] in rules
            and rules[record["id"]]["origin"] == origin
        ):
            rules[record["id"]] = {
                **rules[record["id"]],
                "status": "retired",
                "retired_at": record["at"],
                "retirement_reason": record["reason"],
            }
    return rules


def recorded(store: Store) -> list[Rule]:
    """The rules of this checkout's log alone, which is all that another clone would see."""
    return list(fold(store.log.of_type(*TYPES), "project").values())


def policy_source(store: Store) -> str:
    if store.policy is not None:
        return store.policy
    if os.path.lexists(store.path("policy.yaml")):
        message = ".sia/policy.yaml is not read; the policy must be named policy.yml."
        raise Refusal.of(
            "policy-damaged",
            message,
            "Move its entries to .sia/policy.yml and delete it.",
            ".sia/policy.yaml",
        )
    return text.read(store.path(POLICY), POLICY_PATH, 200_000) if os.path.lexists(store.path(POLICY)) else ""


def learned(store: Store) -> list[Rule]:
    """The rules of the log and the side logs, retired ones too."""
    logged = store.log.of_type(*TYPES)
    seen = {record["event"] for record in logged if record["type"] == "rule.reinforced"}
    beside = side_logs.read(clone_log(store))
    unmerged = [each for each in beside if each["type"] != "rule.reinforced" or each["event"] not in seen]
    own = fold(unmerged, "unmerged", fold(logged, "project"))
    return [*own.values(), *fold(side_logs.read(personal_log()), "user").values()]


def of_policy(store: Store) -> list[Rule]:
    """The entries are kept, since loading the YAML parser takes longer than most commands."""
    from sia.rules import policy

    def read(source: str) -> list[policy.Entry]:
        key = "starter entries" if source == policy.starter() else "policy entries"
        rows = store.log.memo(key, digest(source), lambda: [tuple(each) for each in policy.entries(source)])
        return [policy.Entry._make(row) for row in rows]

    return policy.rules(store.root, policy_source(store), read)


def everything(store: Store) -> list[Rule]:
    """A policy or a rule that cannot be read raises, so that it never passes for none."""
    return [*learned(store), *of_policy(store)]


def build(store: Store) -> Compiled:
    from sia.rules import checks

    active = [rule for rule in everything(store) if rule["status"] == "active"]
    for rule in active:
        if rule["check"] and (problem := checks.problem(rule["check"])):
            fix = Fix("Run `%s`, then add it again.", f"sia rule retire --id {rule['id']} --reason WHY")
            raise Refusal.of("rule-damaged", f"Rule {rule['id']} cannot be used: {problem}.", fix, ".sia/log")
    normal = {rule["id"]: scopes.normal(store.root, rule["scope"]) or rule["scope"] for rule in active}
    return {
        "rules": active,
        "scopes": normal,
        "needles": {rule["id"]: checks.needle(rule["forbid"]) for rule in active if rule["forbid"]},
        "overrides": overrides(store),
    }


def compiled(store: Store) -> Compiled:
    beside = (
        side_logs.stamp(clone_log(store), each_file=False),
        side_logs.stamp(personal_log(), each_file=True),
    )
    stamp = digest(f"{store.root} {store.log.version('rule')} {beside} {policy_source(store)}")
    return store.log.memo("rules", stamp, lambda: build(store))


def hard_first(rules: Iterable[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: (not rule["enforced"], -RANK[rule["severity"]], -rule["strength"]))


def find(store: Store, rule_id: str) -> Rule:
    """By id. A damaged policy does not keep a logged rule from being found."""
    known = {rule["id"]: rule for rule in learned(store)}
    if rule_id not in known:
        known = {rule["id"]: rule for rule in everything(store)}
    if rule_id not in known:
        near = some([name for name in known if rule_id in name], 3)
        fix = f"Did you mean {near}?" if near else "sia rule list --all"
        raise Refusal.of("unknown-rule", f"There is no rule {rule_id!r}.", fix)
    return known[rule_id]


def repeated_quotes(store: Store, rule_id: str) -> list[str]:
    """The user's words each time that the correction was given again."""
    found: list[Record] = [
        *store.log.of_type("rule.reinforced"),
        *side_logs.read(clone_log(store)),
        *side_logs.read(personal_log()),
    ]
    repeats = {
        each["event"]: each["quote"]
        for each in found
        if each["type"] == "rule.reinforced" and each["id"] == rule_id
    }
    return list(repeats.values())


def shown_rule(rule: Rule) -> ShownRule:
    return {
        "id": rule["id"],
        "text": shorten(rule["text"], 200),
        "scope": shorten(rule["scope"], 100),
        "enforced": rule["enforced"],
    }
