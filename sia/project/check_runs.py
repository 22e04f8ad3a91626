"""`sia run`: the configured checks, and then the trials that show what they prove."""

import os
from typing import NotRequired

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import as_warnings, some
from sia.base.json_types import Finding
from sia.base.text import shorten
from sia.changes import lookup
from sia.changes.change import Change
from sia.notes.note_types import PacketNote
from sia.project import execution_gate
from sia.project.caller import Context
from sia.project.position import Position, last_runs
from sia.proof import check_scope, checks_due, recent_runs, runs, selection, trace
from sia.proof.run_records import Receipt, Strength
from sia.proof.selection import Selection
from sia.proof.working_tree import Tree
from sia.store import config
from sia.store.config_types import Check
from sia.store.records import ProofStatus
from sia.store.store import Store


class Run(Receipt):
    summary: str


class BriefProof(TypedDict):
    id: str
    status: ProofStatus
    reason: str


class RunReport(TypedDict):
    ok: bool
    runs: list[Run]
    selections: list[Selection]
    # Lessons and solutions for a failure that has been seen before.
    notes: list[PacketNote]
    requirements: list[BriefProof]
    strength: NotRequired[Strength]
    findings: list[Finding]


def _chosen(store: Store, check: str | None) -> dict[str, Check]:
    configured = config.checks(store.config)
    if not configured:
        raise Refusal([{**runs.unconfigured(), "severity": "error"}])
    if check is not None and check not in configured:
        message = f"No check is named {check!r}. Configured: {some(list(configured))}."
        raise Refusal.of(
            "unknown-check", message, f'Name one of those, or add it under "checks" in {config.NAME}.'
        )
    return {check: configured[check]} if check else configured


def _in_question(store: Store, change: Change | None, base: str | None) -> set[str]:
    """Those that the open change reaches. With none open, or from a `base`, all."""
    checks = config.checks(store.config)
    if base or not (change and change.is_executing and check_scope.are_scoped(checks)):
        return set(checks)
    return checks_due.of(Tree(store), [change])


def try_patch(
    context: Context, store: Store, patch: str, check: str | None, timeout: float | None
) -> RunReport:
    from sia.dispatch.scripts import patch_trial

    checks = _chosen(store, check)
    for name, each in checks.items():
        config.require_folder(store.root, name, each)
    tried = patch_trial.run(store, os.path.join(context.cwd, patch), patch, checks, timeout, context.tell)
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
    rows = execution_gate.proof(at, tree, standings)[0] if at else []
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
        found += as_warnings(
            [*execution_gate.old_tests(at, tree, standings)[1], *trace.findings(at.change, news)]
        )
        report["ok"] &= not (
            any(each.get("only_old_failures") for each in done)
            and "failing" in (row["status"] for row in rows)
        )
        if strength := trace.strength(tree, at.change, standings):
            report["strength"] = strength
    return report


def run(
    context: Context,
    store: Store,
    check: str | None,
    timeout: float | None,
    *,
    changed: bool,
    base: str | None,
    deep: float | None,
) -> RunReport:
    """`deep` is how many seconds to spend on mutants of the changed lines."""
    configured = _chosen(store, check)
    change = lookup.current(store)
    at = Position(store, change) if change and change.is_executing else None
    if deep and at is None:
        message = "--deep breaks the lines that a change has altered, and no change is at execution."
        raise Refusal.of("wrong-stage", message, "sia change start NAME --quick INTENT")
    done: list[Run] = []
    selections: list[Selection] = []
    notes: list[PacketNote] = []
    due = _in_question(store, change, base) | {*filter(None, [check])}
    if unreached := [name for name in configured if name not in due]:
        context.tell(f"Not run, as the change does not reach them: {some(unreached)}.")
    configured = {name: each for name, each in configured.items() if name in due}
    for name, each in configured.items():
        config.require_folder(store.root, name, each)
    from sia.project import capturing

    for name in configured:
        part = None
        if changed:
            chosen, part = selection.select(Tree(store), name, configured[name], base)
            selections.append(chosen)
            if chosen["scope"] == "none":
                continue
        command = shorten(part.command, 300) if part else config.in_words(configured[name])
        context.tell(f"Running {'part of ' if part else ''}check {name}: {command}")
        receipt, summary = runs.run(store, name, configured[name], context.tell, timeout, part)
        if part:
            ran = store.read_local(f"runs/{receipt['id']}.json").get("tests", ())
            selections[-1] = selection.as_run(selections[-1], ran)
        done.append({**receipt, "summary": summary})
        notes += capturing.after_run(store, receipt)
    tree = Tree(store, due)
    if change and change.state == "open" and (at or change.requirements):
        tree, _ = execution_gate.try_out(context, tree, [at or Position(store, change)], deep=deep)
    last_runs(store)  # so that the next `next` need not ask git
    return _report(tree, at, done, selections, notes)
