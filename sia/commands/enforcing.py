"""Asking the rules for a verdict, proving that they fire, and lifting one for a while."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from sia.base import git
from sia.base.errors import Refusal
from sia.base.findings import errors
from sia.base.tree import listing
from sia.commands import durations
from sia.commands.declare import Input, Tool, command
from sia.commands.learning import RuleId, as_override
from sia.commands.printing.rules import show_preflight, show_test
from sia.context import preflight as guard
from sia.project import person
from sia.project.context import Context
from sia.project.results import Override, PastHit, RuleTest
from sia.project.session import Session
from sia.rules import book, diffs, engines, examples, layers, learning, scopes, shelves, weakening
from sia.rules.engine import Engine, kind_of
from sia.rules.preflight import parse
from sia.rules.shapes import Preflight
from sia.workflow import diff_check


@command("preflight", prints=show_preflight, tool=Tool(is_listed=True, only_reads=True))
def preflight(
    context: Context,
    scope: Annotated[
        list[str] | None, Input("A path, folder or glob about to be changed. Repeat it for several.", "GLOB")
    ] = None,
    acknowledge: Annotated[
        list[str] | None, Input("A rule that you have read and will keep. It lasts one call.", "ID")
    ] = None,
    command: Annotated[
        str | None, Input("A shell command about to be run. It is parsed, never run.", "TEXT", once=True)
    ] = None,
    text: Annotated[
        str | None,
        Input("The text about to be added to the scope, or `-` for stdin.", "TEXT", once=True, piped=True),
    ] = None,
    reply: Annotated[
        str | None,
        Input("A reply about to be given to the user, or `-` for stdin.", "TEXT", once=True, piped=True),
    ] = None,
    read: Annotated[
        list[str] | None, Input("A file about to be read. Repeat it for several.", "PATH")
    ] = None,
) -> Preflight:
    """Ask the rules whether an edit, a read, a command or a reply may go ahead. It exits 2 when not.

    A medium or high rule blocks until it is acknowledged. A check that fails cannot be acknowledged away.
    """
    return guard.ask(context, scope or [], acknowledge or [], command, text, reply, read or [])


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
        engine = engines.for_edits(store, {**compiled, "rules": rules, "overrides": []})
        found = [each for rule in rules for each in examples.replay(store.root, rule)]
        files = listing(store.root)
        found += learning.empty_scopes(store.root, rules, files)
        for number, rule in enumerate(rules):
            found += layers.unmatched(store.root, rule, lambda: files)
            found += learning.contradictions(store.root, rule, compiled["rules"] if only else rules[:number])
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
        return as_override([each for each in shelves.overrides(store) if each["id"] == rule_id][-1])
