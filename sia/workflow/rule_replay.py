"""Trying the rules on their own examples and on recent commits."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from sia.base import git
from sia.base.findings import errors
from sia.base.json_types import Finding
from sia.base.tree import listing
from sia.rules import book, corrections, diffs, layers
from sia.rules.engine import Engine, for_edits, kind_of
from sia.store.store import Store
from sia.workflow import diff_check


class PastHit(TypedDict):
    commit: str
    subject: str
    paths: list[str]


class TestedRule(TypedDict):
    id: str
    text: str
    enforced: bool
    examples: int
    would_have_hit: list[PastHit]


class RuleTest(TypedDict):
    ok: bool
    commits: int
    rules: list[TestedRule]
    findings: list[Finding]


def _history(engine: Engine, commits: Sequence[str]) -> dict[str, list[PastHit]]:
    found: dict[str, list[PastHit]] = {}
    for commit, _, subject in (line.partition(" ") for line in commits):
        hit: dict[str, dict[str, None]] = {}
        for each in diff_check.broken_rules(engine, diffs.of_commit(engine.root, commit), None):
            hit.setdefault(each["rule"], {})[each["path"] or ""] = None
        for rule, paths in hit.items():
            found.setdefault(rule, []).append(
                {"commit": commit, "subject": subject, "paths": list(paths)[:20]}
            )
    return found


def replay(store: Store, rule_id: str | None, commits: int) -> RuleTest:
    compiled, only = book.compiled(store), rule_id and book.find(store, rule_id)
    rules = [rule for rule in compiled["rules"] if not only or rule["id"] == rule_id]
    engine = for_edits(store, {**compiled, "rules": rules, "overrides": []})
    found = [each for rule in rules for each in corrections.replay_examples(store.root, rule)]
    files = listing(store.root)
    found += corrections.empty_scopes(store.root, rules, files)
    for number, rule in enumerate(rules):
        found += layers.unmatched(store.root, rule, lambda: files)
        found += corrections.contradictions(store.root, rule, compiled["rules"] if only else rules[:number])
    recent = (
        git.line(store.root, "log", f"-{commits}", "--no-merges", "--format=%h %s", "--", ".") or ""
    ).splitlines()
    hits = (
        _history(engine, recent)
        if any(kind_of(rule) not in (None, "block-command") for rule in rules)
        else {}
    )
    return {
        "ok": not errors(found),
        "commits": len(recent),
        "rules": [
            {
                "id": rule["id"],
                "text": rule["text"],
                "enforced": rule["enforced"],
                "examples": len(rule["examples"]["bad"]) + len(rule["examples"]["good"]),
                "would_have_hit": hits.get(rule["id"], []),
            }
            for rule in rules
        ],
        "findings": found,
    }
