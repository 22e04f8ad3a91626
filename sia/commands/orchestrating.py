"""Routing tasks to models within a budget, and recording what each attempt did and cost."""

import os
from typing import Annotated, Any, NotRequired, cast

from typing_extensions import TypedDict

from sia.base import paths, validation
from sia.base.errors import Refusal
from sia.base.findings import error
from sia.base.shapes import Finding, Json
from sia.base.text import MAX_TEXT_BYTES
from sia.changes import lookup
from sia.commands import advising
from sia.commands.declare import Input, Tool, VerdictFlag, command
from sia.commands.printing.orchestration import (
    show_configured,
    show_example,
    show_plan,
    show_receipt,
    show_status,
)
from sia.dispatch import papers, planning, receipts, recording, reviewing, settings
from sia.dispatch.board import Board
from sia.dispatch.receipts import Receipt
from sia.dispatch.schedule import REPLACE, Schedule
from sia.dispatch.shapes import NotPlanned, PlanState, Progress, Settled
from sia.dispatch.standalone import control
from sia.hosts import subagents
from sia.project import boards, capturing
from sia.project.context import Context
from sia.project.session import Session
from sia.store import parsing
from sia.store.orchestration import Backend, Ceilings, DispatchPlan, Tier
from sia.store.records import OrchestrationPlanned
from sia.store.store import Store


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


def _json(context: Context, given: str, code: str) -> Any:
    try:
        return parsing.parse(parsing.content(os.path.join(context.cwd, given), MAX_TEXT_BYTES))
    except parsing.Unreadable as cause:
        message = f"{given} cannot be used: {cause.reason}."
        raise Refusal(
            [error(code, message, "Name a file that holds one JSON object.", given, cause.line)]
        ) from None


@command("orchestrate example", prints=show_example, tool=Tool(only_reads=True, needs_project=False))
def example(context: Context) -> Json:
    """Print settings to edit and give to `sia orchestrate configure`."""
    return settings.example()


@command("orchestrate configure", prints=show_configured)
def configure(
    context: Context, file: Annotated[str, Input("Models, prices, budget and workers, as JSON.", "FILE")]
) -> Configured:
    """Set the three model tiers, the budget and the workers. A plan that exists keeps its own."""
    with Session(context) as store, store.lock:
        read = settings.read(_json(context, file, "orchestration-invalid"), file)
        store.save_config({**store.config, "orchestration": dict(read)})
        control.mark_seen(store, read["workers"])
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
        board = boards.owned_by_sia(store).board
        if board.plan and not replace:
            fix = f"See `sia orchestrate status`, or run `{REPLACE.format(backend=backend, host=host)}`."
            raise Refusal.of("plan-exists", f"This change already has {board.plan['plan_id']}.", fix)
        with control.sole(store):
            made = planning.make(store, board, settings.configured(store.config), backend, host)
            record: OrchestrationPlanned = {
                "type": "orchestration.planned",
                "change": board.change.id,
                "plan": made,
            }
            if techniques := advising.techniques_for(context, store, board):
                record["techniques"] = techniques
            board = recording.commit(store, board, record)
        recording.publish_plan(store, board)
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


def _report(
    context: Context, store: Store, given: Receipt, kind: str, verdict: str | None
) -> papers.Paper | None:
    if verdict and (kind != "review" or given["status"] == "failed"):
        raise Refusal.of("bad-input", "Only a review that was carried out has a verdict.", "Drop --verdict.")
    path = given.get("report_path")
    if not path:
        return None
    base = next(
        (each for each in (context.cwd, store.root) if os.path.lexists(os.path.join(each, path))), None
    )
    if base is None and given["status"] == "failed":
        return None
    paper = papers.read(store, kind, path, base or context.cwd, verdict)
    if paper.flag == "approved" and given["status"] == "rejected":
        message = '--verdict approves, and the receipt has the status "rejected".'
        raise Refusal.of("verdict-conflict", message, "Keep the one that holds.")
    return paper


@command("orchestrate receipt", prints=show_receipt)
def receipt(
    context: Context,
    file: Annotated[str, Input("How one attempt ended, as JSON.", "FILE")],
    verdict: VerdictFlag = None,
) -> RecordedReceipt:
    """Record how an implementer's or a reviewer's attempt ended, and what it used."""
    with Session(context, thorough=True) as store, store.lock:
        board = boards.owned_by_sia(store).board
        schedule = Schedule(board, planning.require(store, board))
        given = _receipt(context, store, schedule, file)
        attempt = receipts.attempt_of(schedule, given)
        name, is_review = attempt["task_id"], attempt["role"] == "reviewer"
        paper = _report(context, store, given, "review" if is_review else "report", verdict)
        is_complete = given["status"] == "complete"
        papers_given = [paths.resolve(store.root, file, context.cwd), paper.source if paper else None]
        found = boards.against_the_diff(store, board, name, papers_given) if is_complete else []
        content = reviewing.owned_content(store.root, board.tasks[name]["files"])
        records, warnings = receipts.settle(store, schedule, receipts.Outcome(given, paper, content, found))
        board = recording.commit(store, board, *records)
        if paper and given["status"] == "rejected":
            capturing.after_rejection(
                store, f"task {name} of {board.change.name}", paper, board.tasks[name]["files"]
            )
        advising.learn(context, store)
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
