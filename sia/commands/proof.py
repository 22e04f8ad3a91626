"""Running checks, and the trials that show what they prove."""

import os
from typing import Annotated

from pydantic import Field

from sia.base.errors import Refusal
from sia.base.findings import as_warnings, some
from sia.base.text import shorten
from sia.changes import lookup
from sia.commands.declare import Input, Tool, command
from sia.commands.printing.proof import show_run
from sia.memory.note_types import PacketNote
from sia.project import capturing, execution
from sia.project.context import Context
from sia.project.position import Position, last_runs
from sia.project.results import Run, RunReport
from sia.project.session import Session
from sia.proof import recent_runs, runs, selection, trace
from sia.proof.selection import Selection
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.config_types import Check
from sia.store.store import Store

DEEP_SECONDS = 120
Seconds = Annotated[float, Field(gt=0, le=86_400)]


def _trial(
    context: Context, store: Store, patch: str, checks: dict[str, Check], timeout: float | None
) -> RunReport:
    from sia.dispatch.scripts import trial

    tried = trial.run(store, os.path.join(context.cwd, patch), patch, checks, timeout, context.tell)
    return {
        "ok": all(receipt["status"] == "passed" for receipt, _ in tried.runs),
        "runs": [{**receipt, "summary": summary} for receipt, summary in tried.runs],
        "selections": [],
        "notes": [],
        "requirements": [],
        "findings": tried.findings,
    }


def _report(
    tree: Tree, at: Position | None, done: list[Run], selections: list[Selection], notes: list[PacketNote]
) -> RunReport:
    standings, latest = runs.standings(tree), recent_runs.latest(tree.store)
    # The trials add to a receipt, and may have run its check again.
    done = [
        each if "selected" in each else {**latest.get(each["check"], each), "summary": each["summary"]}
        for each in done
    ]
    # That a check is still stale as a whole is no fault of a run that was asked for only a part.
    judged = {each["check"] for each in done if "selected" not in each or each["status"] != "passed"}
    found = runs.findings([each for each in standings if each.name in judged]) if judged else []
    rows = execution.proof(at, tree, standings)[0] if at else []
    report: RunReport = {
        "ok": all(map(recent_runs.holds, done)),
        "runs": done,
        "selections": selections,
        "notes": notes,
        "requirements": [{"id": row["id"], "status": row["status"], "reason": row["reason"]} for row in rows],
        "findings": found,
    }
    if at:
        # Requirements that have no test yet are the work to come, and the gate will ask for them.
        news = [row for row in rows if row["status"] in ("hollow", "passed")]
        found += as_warnings([*execution.old_tests(at, tree, standings)[1], *trace.findings(at.change, news)])
        report["ok"] &= not (
            any(each.get("only_old_failures") for each in done)
            and "failing" in (row["status"] for row in rows)
        )
        if strength := trace.strength(tree, at.change, standings):
            report["strength"] = strength
    return report


@command("run", prints=show_run, tool=Tool(is_listed=True, withheld=("with",), rare=("budget", "deep")))
def run(
    context: Context,
    check: Annotated[
        str | None, Input("One check's name. The default is all of them.", "CHECK", positional=True)
    ] = None,
    timeout: Annotated[
        Seconds | None, Input("A time limit in place of the configured one.", "SECONDS")
    ] = None,
    changed: Annotated[
        bool,
        Input("Run only the tests that edits since the last full pass can reach, and those that failed."),
    ] = False,
    base: Annotated[str | None, Input("With --changed, take the edits since this git ref.", "REF")] = None,
    patch: Annotated[
        str | None,
        Input("Try this patch file in a scratch worktree. It proves nothing.", "PATCH", flag="--with"),
    ] = None,
    deep: Annotated[
        bool, Input("Also break each changed line, and list the mutants that no test notices.")
    ] = False,
    budget: Annotated[
        Seconds | None, Input("With --deep, how long to go on. The default is 120.", "SECONDS")
    ] = None,
) -> RunReport:
    """Run the configured checks, and try the change's tests without the change.

    Each has a time limit, after which its whole process tree is ended. The full output stays in .sia/local/runs.
    A run of only some tests proves those tests, and never counts as a pass of the whole check.
    """
    if base is not None and not changed:
        raise Refusal.of("bad-input", "--base says where --changed starts from.", "Add --changed.")
    if patch is not None and changed:
        raise Refusal.of("bad-input", "--with runs whole checks.", "Leave out --changed, or name one check.")
    if (budget is not None and not deep) or (deep and (changed or patch is not None)):
        message = "--deep follows a whole run of the project as it is, and --budget limits it."
        raise Refusal.of("bad-input", message, "sia run --deep --budget 60")
    with Session(context) as store:
        configured = config.checks(store.config)
        if not configured:
            raise Refusal([{**runs.unconfigured(), "severity": "error"}])
        if check is not None and check not in configured:
            message = f"No check is named {check!r}. Configured: {some(list(configured))}."
            raise Refusal.of(
                "unknown-check", message, f'Name one of those, or add it under "checks" in {config.NAME}.'
            )
        if patch is not None:
            return _trial(context, store, patch, {check: configured[check]} if check else configured, timeout)
        change = lookup.current(store)
        at = Position(store, change) if change and change.is_executing else None
        if deep and at is None:
            message = "--deep breaks the lines that a change has altered, and no change is at execution."
            raise Refusal.of("wrong-stage", message, "sia change start NAME --quick INTENT")
        done: list[Run] = []
        selections: list[Selection] = []
        notes: list[PacketNote] = []
        for name in [check] if check else configured:
            part = None
            if changed:
                chosen, part = selection.select(Tree(store), name, configured[name], base)
                selections.append(chosen)
                if chosen["scope"] == "none":
                    continue
            command = shorten(part.command, 300) if part else configured[name]["command"]
            context.tell(f"Running {'part of ' if part else ''}check {name}: {command}")
            receipt, summary = runs.run(store, name, configured[name], context.tell, timeout, part)
            done.append({**receipt, "summary": summary})
            notes += capturing.after_run(store, receipt)
        tree = Tree(store)
        if change and change.state == "open" and (at or change.requirements):
            seconds = (budget or DEEP_SECONDS) if deep else None
            tree, _ = execution.try_out(context, tree, [at or Position(store, change)], deep=seconds)
        last_runs(store)  # so that the next `next` need not ask git
        return _report(tree, at, done, selections, notes)
