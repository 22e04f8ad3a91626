"""Route tasks to models within a budget, and run them."""

import os
import time
from typing import Annotated, Any, NotRequired, cast

from typing_extensions import TypedDict

from sia.base import files, paths, process, validation
from sia.base.errors import Refusal
from sia.base.findings import count, error, errors
from sia.base.json_types import Finding, Json
from sia.base.text import MAX_TEXT_BYTES, shorten
from sia.changes import lookup
from sia.commands.common.declare import Input, Tool, VerdictFlag, command
from sia.commands.common.terminal import Lines, findings_of, styled, table_of
from sia.dispatch import dispatch_settings, integration, planning, receipts, reviews, tasks
from sia.dispatch.board import Board
from sia.dispatch.receipts import Receipt, Settled
from sia.dispatch.schedule import REPLACE, NotPlanned, PlanState, Progress, Schedule, Spending
from sia.dispatch.task_types import Integration
from sia.dispatch.usage import Saving
from sia.dispatch.workers.controller import Controller, exclusive, mark_seen, require_approval
from sia.dispatch.workers.judging import Judged
from sia.extras.bench import learned_advice
from sia.hosts import subagents
from sia.project import capturing, task_actions
from sia.project.caller import Context, Meter
from sia.project.session import Session
from sia.project.task_actions import integrate_merged_work
from sia.store import json_files
from sia.store.records import OperationSettled, OrchestrationPlanned
from sia.store.records.task_records import Backend, Ceilings, DispatchPlan, Tier
from sia.store.store import Store

PANEL = "Agents and models"

_TABLE_ROWS = 20


class Configured(TypedDict):
    configured: bool
    models: dict[Tier, str]
    budget: Ceilings
    concurrency: dict[str, int]
    standalone_workers: list[str]


class RecordedReceipt(Settled):
    orchestration_status: PlanState
    action: str
    findings: list[Finding]


class Standing(Progress):
    # For a native host: the subagents to have running now, within the limits on concurrency.
    spawn: NotRequired[list[subagents.Spawn]]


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


def _against(tokens: int, cost: float, ceilings: Ceilings) -> str:
    return f"{tokens:,} of {ceilings['max_tokens']:,} tokens and ${cost:,.4f} of ${ceilings['max_cost_usd']:,.2f}"


def show_configured(result: Configured) -> Lines:
    budget = result["budget"]
    yield styled(f"A change may use {budget['max_tokens']:,} tokens and ${budget['max_cost_usd']:,.2f}.")
    yield from table_of(list(result["models"].items()))


def show_plan(plan: DispatchPlan) -> Lines:
    budget, operations = plan["budget"], plan["operations"]
    yield styled(f"{plan['plan_id']}: {count(len(operations), 'operation')}, {plan['backend']}.", "bold")
    yield from table_of(
        [
            (
                each["operation_id"],
                each["requested_model_id"],
                f"{each['estimated_tokens']:,} tokens",
                each["routing_reason"],
            )
            for each in operations
        ]
    )
    reserved = _against(budget["reserved_tokens"], budget["reserved_cost_usd"], budget)
    yield styled(f"Reserved, by estimate: {reserved}.", "yellow" if budget["warning"] else "")


def _spending(budget: Spending, saving: Saving | None) -> Lines:
    used = _against(budget["used_tokens"], budget["used_cost_usd"], budget)
    quality = f" ({budget['telemetry_quality']})" if budget["used_tokens"] else ""
    near = " The work comes near a ceiling." if budget["warning"] else ""
    yield styled(f"Used {used}{quality}.{near}", "yellow" if near else "")
    if saving:
        way = "less" if saving["saved_usd"] >= 0 else "more"
        yield styled(f"That is ${abs(saving['saved_usd']):,.4f} {way} than {saving['baseline']}.")


def show_status(progress: Progress | NotPlanned) -> Lines:
    if progress["status"] == "not-planned":
        yield styled("There is no dispatch plan. At the execution stage, run `sia orchestrate plan`.")
        return
    yield styled(f"{progress['plan_id']}: {progress['status']}.", "bold")
    yield from table_of(
        [
            (each["operation_id"], each["state"], each["requested_model_id"], each["reason"])
            for each in progress["operations"]
        ]
    )
    yield from _spending(progress["budget"], progress["saving"])
    yield styled(progress["action"])


def _cost(result: Settled) -> str:
    used = result["telemetry"]
    return f"{used['total_tokens']:,} tokens, ${used['cost_usd']:,.4f} ({used['quality']})"


def show_receipt(result: RecordedReceipt) -> Lines:
    yield styled(f"{result['operation_id']} is recorded as {result['status']}: {_cost(result)}.")
    yield from findings_of(result["findings"])
    yield styled(result["action"])


def show_ran(result: Ran) -> Lines:
    yield styled(f"{result['plan_id']}: {result['status']}.", "bold")
    yield from table_of(
        [
            (
                each["operation_id"],
                each["status"],
                _cost(each),
                ""
                if each["status"] == "complete"
                else f"{shorten(each['reason'], 160)}\n{each['log']}".strip(),
            )
            for each in result["results"]
        ]
    )
    yield from _spending(result["budget"], result["saving"])
    yield from findings_of(result["findings"])
    yield styled(result["action"])


def show_example(example: object) -> Lines:
    yield styled(files.pretty(example).rstrip())


def _json(context: Context, given: str, code: str) -> Any:
    try:
        return json_files.parse(json_files.content(os.path.join(context.cwd, given), MAX_TEXT_BYTES))
    except json_files.Unreadable as cause:
        message = f"{given} cannot be used: {cause.reason}."
        raise Refusal(
            [error(code, message, "Name a file that holds one JSON object.", given, cause.line)]
        ) from None


@command("orchestrate example", prints=show_example, tool=Tool(only_reads=True, needs_project=False))
def example(context: Context) -> Json:
    """Print settings to edit and give to `sia orchestrate configure`."""
    return dispatch_settings.example()


@command("orchestrate configure", prints=show_configured)
def configure(
    context: Context, file: Annotated[str, Input("Models, prices, budget and workers, as JSON.", "FILE")]
) -> Configured:
    """Set the three model tiers, the budget and the workers. A plan that exists keeps its own."""
    with Session(context) as store, store.lock:
        read = dispatch_settings.read(_json(context, file, "orchestration-invalid"), file)
        store.save_config({**store.config, "orchestration": dict(read)})
        mark_seen(store, read["workers"])
        change = lookup.current(store)
        if change and change.stage == "execution" and (standing := Board(change).plan):
            context.tell(
                f"sia: note: {standing['plan_id']} keeps its own settings until `{REPLACE.format_map(standing)}`."
            )
    return {
        "configured": True,
        "models": {tier: model["id"] for tier, model in read["models"].items()},
        "budget": read["budget"],
        "concurrency": {str(name): slots for name, slots in read["concurrency"].items()},
        "standalone_workers": sorted(read["workers"]),
    }


@command("orchestrate plan", prints=show_plan)
def plan(
    context: Context,
    backend: Annotated[Backend, Input("Who starts the agents: your host, or `sia orchestrate run`.")],
    host: Annotated[str, Input("The agent host, such as claude.", "HOST")],
    replace: Annotated[bool, Input("Replace the change's plan. What it has spent still counts.")] = False,
) -> DispatchPlan:
    """Route each unreviewed task to a model and reserve its cost. A plan past a ceiling is refused."""
    with Session(context, thorough=True) as store, store.lock:
        board = task_actions.owned_by_sia(store).board
        if board.plan and not replace:
            fix = f"See `sia orchestrate status`, or run `{REPLACE.format(backend=backend, host=host)}`."
            raise Refusal.of("plan-exists", f"This change already has {board.plan['plan_id']}.", fix)
        with exclusive(store):
            made = planning.make(store, board, dispatch_settings.configured(store.config), backend, host)
            record: OrchestrationPlanned = {
                "type": "orchestration.planned",
                "change": board.change.id,
                "plan": made,
            }
            if techniques := learned_advice.techniques_for(context, store, board):
                record["techniques"] = techniques
            board = tasks.commit(store, board, record)
        tasks.publish_plan(store, board)
        return made


def _receipt(context: Context, store: Store, schedule: Schedule, file: str) -> Receipt:
    if (inside := paths.resolve(store.root, file, context.cwd)) and paths.keeper(inside):
        message = f"{file} is one of {paths.keeper(inside)}'s own files."
        raise Refusal.of("reserved-path", message, "Write the receipt outside .sia/.", file)
    given: Receipt = _json(context, file, "receipt-invalid")
    if seen := subagents.sighted(store, schedule, given):
        given.setdefault("agent_id", seen["agent"])
        given.setdefault("native_run_id", seen["agent"])
    if invalid := validation.problems(Receipt, given):
        message = f"{file} cannot be used: {validation.explain(invalid)}."
        raise Refusal.of(
            "receipt-invalid", message, "Correct it; `sia schema receipt` prints its fields.", file
        )
    return subagents.as_seen(given, seen) if seen else given


@command("orchestrate receipt", prints=show_receipt)
def receipt(
    context: Context,
    file: Annotated[str, Input("How one attempt ended, as JSON.", "FILE")],
    verdict: VerdictFlag = None,
) -> RecordedReceipt:
    """Record how an implementer's or a reviewer's attempt ended, and what it used."""
    with Session(context, thorough=True) as store, store.lock:
        board = task_actions.owned_by_sia(store).board
        schedule = Schedule(board, planning.require(store, board))
        given = _receipt(context, store, schedule, file)
        attempt = receipts.attempt_of(schedule, given)
        name, is_review = attempt["task_id"], attempt["role"] == "reviewer"
        document = receipts.read_report(
            store, context.cwd, given, "review" if is_review else "report", verdict
        )
        is_complete = given["status"] == "complete"
        given_files = [paths.resolve(store.root, file, context.cwd), document.source if document else None]
        found = task_actions.against_the_diff(store, board, name, given_files) if is_complete else []
        content = reviews.owned_content(store.root, board.tasks[name]["files"])
        records, warnings = receipts.settle(
            store, schedule, receipts.Outcome(given, document, content, found)
        )
        board = tasks.commit(store, board, *records)
        if document and given["status"] == "rejected":
            capturing.after_rejection(
                store, f"task {name} of {board.change.name}", document, board.tasks[name]["files"]
            )
        learned_advice.learn(context, store)
        progress = Schedule(board, schedule.plan).progress()
        return {
            **receipts.shown(board.receipts[-1]),
            "orchestration_status": progress["status"],
            "action": progress["action"],
            "findings": warnings,
        }


@command("orchestrate status", prints=show_status, tool=Tool(only_reads=True))
def status(context: Context) -> Standing | NotPlanned:
    """Show each operation of the plan, which can start and on which model, and what has been spent."""
    with Session(context) as store:
        change = lookup.current(store)
        board = Board(change) if change else None
        if board is None or board.plan is None:
            return {"status": "not-planned"}
        owner = store.config["stage_owners"].get("execution", "sia")
        schedule = Schedule(board, planning.require(store, board))
        standing = cast(Standing, schedule.progress(owner))
        if schedule.plan["backend"] == "native-host":
            standing["spawn"] = list(subagents.spawns(store, schedule)) if owner == "sia" else []
        return standing


def _show_workers(meter: Meter, controller: Controller) -> None:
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
                store, f"task {name} of {board.change.name}", judged.document, board.tasks[name]["files"]
            )
        if not meter.is_seen:
            name = f"{results[-1]['operation_id']} on {record['requested_model_id']}"
            context.tell(f"{name}: {record['status']}. {record['reason']}".strip())

    meter = context.meter()
    controller = Controller(store, schedule, settled, lambda each: _show_workers(meter, each))
    try:
        with meter, process.exit_on_signals():
            controller.run()
    except KeyboardInterrupt:
        context.tell("Stopped. Finished work is kept; run the same command to go on.")
        raise
    return controller, results, [*found, *(each for held in controller.hindered.values() for each in held)]


@command("orchestrate run", prints=show_ran, tool=None)
def run(
    context: Context,
    approve_commands: Annotated[
        bool, Input("Run the plan's worker commands. Without it, they are only shown.")
    ] = False,
) -> Ran:
    """Run a standalone plan's workers side by side. After Ctrl-C or a crash, run it again to go on."""
    with Session(context, thorough=True) as store, exclusive(store):
        with store.lock:
            board = task_actions.owned_by_sia(store).board
            plan = planning.require(store, board)
            require_approval(store, plan, approve_commands)
        controller, results, found = _work(context, store, Schedule(board, plan))
        board = controller.schedule.board
        if not plan["worktrees"]:
            found += task_actions.unowned(store, board)
        elif (
            board.live and not board.unreviewed and not board.integrated and board.change.stage == "execution"
        ):
            board, merged = integrate_merged_work(context, store)
            found += merged
        if board.integrated:
            found += integration.broken(store, board)
        learned_advice.learn(context, store)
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
