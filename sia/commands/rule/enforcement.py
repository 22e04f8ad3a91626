"""`sia rule test` and `override`."""

from typing import Annotated

from sia.base.bounds import Field
from sia.base.errors import Refusal
from sia.base.findings import count, some
from sia.commands.common import durations
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.commands.rule.authoring import Override, RuleId, as_override
from sia.project import overrides, person
from sia.project.caller import Context
from sia.project.session import Session
from sia.rules import book, scopes, weakening
from sia.rules.engine import kind_of
from sia.rules.preflight import parse
from sia.workflow.rule_replay import RuleTest, replay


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
        return replay(store, rule_id, commits)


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
        overrides.lift(store, rule_id, normal, command, reason, seconds)
        return as_override([each for each in book.overrides(store) if each["id"] == rule_id][-1])
