"""Asking the rules for a verdict, proving that they fire, and lifting one for a while."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from sia.base import git
from sia.base.errors import Refusal
from sia.base.findings import count, errors, some
from sia.base.json_types import Finding
from sia.base.tree import listing
from sia.commands import durations
from sia.commands.declare import Input, Tool, command
from sia.commands.rule.lifecycle import Override, RuleId, as_override
from sia.commands.terminal import Lines, findings_of, styled, table_of
from sia.project import person
from sia.project.context import Context
from sia.project.session import Session
from sia.rules import book, corrections, diffs, layers, scopes, weakening
from sia.rules.engine import Engine, for_edits, kind_of
from sia.rules.preflight import parse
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


def show_test(report: RuleTest) -> Lines:
    for rule in report["rules"]:
        note = count(rule["examples"], "example") if rule["enforced"] else "shown only"
        yield styled(f"{rule['id']}  {rule['text']}").append(f"  ({note})", "dim")
        yield from table_of(
            [
                ("would have hit", each["commit"], each["subject"], some(each["paths"], 3))
                for each in rule["would_have_hit"]
            ]
        )
    yield from findings_of(report["findings"])
    tried = f"Tried {count(len(report['rules']), 'rule')} on their examples and {count(report['commits'], 'commit')}."
    yield styled(tried, "bold green" if report["ok"] else "bold red")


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


@command("rule test", prints=show_test, tool=Tool(only_reads=True))
def test(
    context: Context,
    rule_id: Annotated[str | None, Input("Only this rule.", "ID", flag="--id")] = None,
    commits: Annotated[
        Annotated[int, Field(ge=0, le=10_000)],
        Input("How many recent commits to try the rules on. The default is 20.", "N"),
    ] = 20,
) -> RuleTest:
    """Replay every rule's examples, flag scopes that match no file, and show what recent commits would have hit."""
    with Session(context) as store:
        compiled, only = book.compiled(store), rule_id and book.find(store, rule_id)
        rules = [rule for rule in compiled["rules"] if not only or rule["id"] == rule_id]
        engine = for_edits(store, {**compiled, "rules": rules, "overrides": []})
        found = [each for rule in rules for each in corrections.replay_examples(store.root, rule)]
        files = listing(store.root)
        found += corrections.empty_scopes(store.root, rules, files)
        for number, rule in enumerate(rules):
            found += layers.unmatched(store.root, rule, lambda: files)
            found += corrections.contradictions(
                store.root, rule, compiled["rules"] if only else rules[:number]
            )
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


@command("rule override", tool=None)
def override(
    context: Context,
    rule_id: RuleId,
    reason: Annotated[str, Input("Why, for the log.", "TEXT")],
    scope: Annotated[
        list[str] | None, Input("A path, folder or glob to lift it for. Repeat it for several.", "GLOB")
    ] = None,
    command: Annotated[str | None, Input("The one command to lift it for.", "TEXT", once=True)] = None,
    duration: Annotated[
        str, Input("How long it lasts, up to 30d. The default is 1h.", "TIME", flag="--for")
    ] = "1h",
) -> Override:
    """Lift a rule for some paths or one command, for a limited time, as a person.

    This is also how a change to a path that needs review is signed off. It is refused inside an agent's shell.
    """
    seconds = durations.seconds(duration, "An override", 30)
    with Session(context) as store, store.lock:
        rule = None if rule_id in weakening.SAFEGUARDS.values() else book.find(store, rule_id)
        if rule and rule["status"] == "retired":
            raise Refusal.of(
                "bad-input", f"Rule {rule_id} is retired, so it blocks nothing.", "sia rule list"
            )
        normal = [scopes.require(store.root, each) for each in scope or []]
        if not command and (not normal or (rule and kind_of(rule) == "block-command")):
            fix = (
                "Add --command with the exact command." if normal else "Add --scope PATH, or --command TEXT."
            )
            raise Refusal.of("bad-input", "An override must say what it is for.", fix)
        if any(not each.strip("*/") for each in normal):
            raise Refusal.of(
                "bad-input", "An override cannot cover the whole project.", "Name the paths that need it."
            )
        if command and (
            rule is None or kind_of(rule) != "block-command"
        ):  # what it writes must pass at commit too
            script = parse(command, context.cwd)
            normal += [
                path
                for write in script.writes
                for path in scopes.spellings(store.root, write.path)[:1]
                if path
            ]
        person.require(store, f"override {rule_id}", "sia rule override")
        person.lift(store, rule_id, normal, command, reason, seconds)
        return as_override([each for each in book.overrides(store) if each["id"] == rule_id][-1])
