"""Running a standalone plan's workers, and checking their merged work as a whole."""

import time
from typing import Annotated

from typing_extensions import TypedDict

from sia.base import process
from sia.base.errors import Refusal
from sia.base.findings import count, error, errors
from sia.base.shapes import Finding
from sia.commands import advising
from sia.commands.declare import Input, command
from sia.commands.printing.orchestration import show_ran
from sia.dispatch import integration, papers, planning, receipts, recording
from sia.dispatch.board import Board
from sia.dispatch.schedule import Schedule
from sia.dispatch.shapes import Integration, PlanState, Saving, Settled, Spending
from sia.dispatch.standalone import control
from sia.dispatch.standalone.controller import Controller
from sia.dispatch.standalone.judging import Judged
from sia.project import boards, capturing, execution
from sia.project.context import Context, Meter
from sia.project.session import Session
from sia.proof.tree import Tree
from sia.store.records import OperationSettled
from sia.store.store import Store

_TABLE_ROWS = 20


class WorkerResult(Settled):
    log: str


class Ran(TypedDict):
    """`results` are the attempts that this run recorded."""

    ok: bool
    plan_id: str
    status: PlanState
    action: str
    results: list[WorkerResult]
    budget: Spending
    saving: Saving | None
    integration: Integration | None
    findings: list[Finding]


def _show(meter: Meter, controller: Controller) -> None:
    if not meter.is_seen:
        return
    progress, rows = controller.schedule.progress(), []
    for each in progress["operations"]:
        running = controller.running.get(each["operation_id"])
        state = f"running {time.monotonic() - running.began:.0f} s" if running else each["state"]
        rows.append((each["operation_id"], state, each["requested_model_id"], f"attempt {each['attempt']}"))
    rows.sort(key=lambda row: (not row[1].startswith("running"), row[1] == "complete"))
    budget, done = progress["budget"], progress["operation_counts"]["complete"]
    tokens = f"{budget['used_tokens']:,} of {budget['max_tokens']:,} tokens"
    dollars = f"${budget['used_cost_usd']:,.4f} of ${budget['max_cost_usd']:,.2f}"
    meter.table(
        rows[:_TABLE_ROWS], f"{done} of {len(rows)} done; {tokens}; {dollars} ({budget['telemetry_quality']})"
    )


def _work(
    context: Context, store: Store, schedule: Schedule
) -> tuple[Controller, list[WorkerResult], list[Finding]]:
    results: list[WorkerResult] = []
    found: list[Finding] = []

    def settled(record: OperationSettled, judged: Judged) -> None:
        results.append({**receipts.shown(record), "log": judged.log})
        found.extend(judged.warnings)
        if record["status"] == "rejected":
            board, name = schedule.board, record["task"]
            capturing.after_rejection(
                store, f"task {name} of {board.change.name}", judged.paper, board.tasks[name]["files"]
            )
        if not meter.is_seen:
            name = f"{results[-1]['operation_id']} on {record['requested_model_id']}"
            context.tell(f"{name}: {record['status']}. {record['reason']}".strip())

    meter = context.meter()
    controller = Controller(store, schedule, settled, lambda each: _show(meter, each))
    try:
        with meter, process.exit_on_signals():
            controller.run()
    except KeyboardInterrupt:
        context.tell("Stopped. Finished work is kept; run the same command to go on.")
        raise
    return controller, results, [*found, *(each for held in controller.hindered.values() for each in held)]


def _integrate(context: Context, store: Store) -> tuple[Board, list[Finding]]:
    """No worker saw the others' work, so the checks run on what was merged. With no check, nothing is claimed."""
    at = boards.executing(store, dispatched=True)
    tree, standings, output = execution.refresh(context, Tree(store), [at])
    if not all(each.passed for each in standings):  # they may have failed before the change too
        _, standings = execution.try_out(context, tree, [at])
    if failed := [each.name for each in standings if not each.passed]:
        message = f"Check {failed[0]} does not pass on the merged work.\n{output}".strip()
        fix = "Prepare a task that mends it and plan again, or take a task out with `sia undo`."
        return at.board, [error("check-failed", message, fix)]
    if not standings:
        return at.board, []
    merged = f"`sia orchestrate run` merged {count(len(at.board.live), 'reviewed task')} and ran every check on the result."
    lines = [
        "# Integration",
        "",
        merged,
        "",
        *(f"- Check `{each.name}` passed." for each in standings),
        "",
        "Verdict: approved\n",
    ]
    with store.lock:
        board = boards.executing(store, dispatched=True).board
        try:
            record, warnings = integration.record(
                store, board, papers.Paper("integration", "the integration", "\n".join(lines), None)
            )
        except Refusal as refusal:
            return board, list(refusal.findings)
        return recording.commit(store, board, record), warnings


@command("orchestrate run", prints=show_ran, tool=None)
def run(
    context: Context,
    approve_commands: Annotated[
        bool, Input("Run the plan's worker commands. Without it, they are only shown.")
    ] = False,
) -> Ran:
    """Run a standalone plan's workers side by side. After Ctrl-C or a crash, run it again to go on."""
    with Session(context, thorough=True) as store, control.sole(store):
        with store.lock:
            board = boards.owned_by_sia(store).board
            plan = planning.require(store, board)
            control.require_approval(store, plan, approve_commands)
        controller, results, found = _work(context, store, Schedule(board, plan))
        board = controller.schedule.board
        if not plan["worktrees"]:
            found += boards.unowned(store, board)
        elif (
            board.live and not board.unreviewed and not board.integrated and board.change.stage == "execution"
        ):
            board, merged = _integrate(context, store)
            found += merged
        if board.integrated:
            found += integration.broken(store, board)
        advising.learn(context, store)
        progress = Schedule(board, plan).progress()
        return {
            "ok": progress["status"] == "complete" and not board.unreviewed and not errors(found),
            "plan_id": plan["plan_id"],
            "status": progress["status"],
            "action": errors(found)[0]["fix"] if errors(found) else progress["action"],
            "results": results,
            "budget": progress["budget"],
            "saving": progress["saving"],
            "integration": board.integration,
            "findings": found,
        }
