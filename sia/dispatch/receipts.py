"""Judging how an attempt ended, and giving the records to log. It runs under the lock."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import some, warning
from sia.base.json_types import Finding, Json
from sia.base.text import shorten
from sia.dispatch import planning, reviews, task_advice, task_documents, tasks, usage
from sia.dispatch.board import operation_id
from sia.dispatch.schedule import REPLACE, Attempt, Schedule
from sia.dispatch.task_documents import TaskDocument
from sia.store.records import OperationSettled, Record, Temperature
from sia.store.records.task_records import Tier, Usage
from sia.store.store import Store
from sia.workflow import gates

Status = Literal["complete", "failed", "rejected"]


class Settled(TypedDict):
    """What a receipt recorded."""

    operation_id: str
    status: Literal["complete", "failed", "rejected"]
    reason: str
    tier: Tier
    requested_model_id: str
    actual_model_id: str | None
    telemetry: Usage


class Receipt(TypedDict):
    """What a host says of one attempt. `rejected` is for a review that sends the work back."""

    plan_id: str
    plan_hash: str
    operation_id: str
    status: Status
    agent_id: str
    native_run_id: str
    report_path: NotRequired[str | None]
    reason: NotRequired[str | None]
    actual_model_id: NotRequired[str | None]
    host: NotRequired[str | None]
    provenance: NotRequired[str | Json | None]
    telemetry: NotRequired[usage.Reported | None]
    temperature: NotRequired[Temperature | None]


class Outcome(NamedTuple):
    """A receipt with its report, the task's files as the attempt left them, and what was found in the diff."""

    receipt: Receipt
    document: TaskDocument | None
    content: reviews.Content
    found: Sequence[Finding] = ()


def read_report(
    store: Store, cwd: str, given: Receipt, kind: str, verdict: str | None
) -> TaskDocument | None:
    if verdict and (kind != "review" or given["status"] == "failed"):
        raise Refusal.of("bad-input", "Only a review that was carried out has a verdict.", "Drop --verdict.")
    path = given.get("report_path")
    if not path:
        return None
    base = next((each for each in (cwd, store.root) if os.path.lexists(os.path.join(each, path))), None)
    if base is None and given["status"] == "failed":
        return None
    document = task_documents.read(store, kind, path, base or cwd, verdict)
    if document.flag == "approved" and given["status"] == "rejected":
        message = '--verdict approves, and the receipt has the status "rejected".'
        raise Refusal.of("verdict-conflict", message, "Keep the one that holds.")
    return document


def attempt_of(schedule: Schedule, receipt: Receipt) -> Attempt:
    """The attempt that the receipt ends, if it is that attempt's turn."""
    plan, name = schedule.plan, receipt["operation_id"]
    if (receipt["plan_id"], receipt["plan_hash"]) != (plan["plan_id"], plan["plan_hash"]):
        message = f"The receipt's plan_id and plan_hash are not those of the current plan, {plan['plan_id']}."
        raise Refusal.of("receipt-invalid", message, "Copy both from `sia orchestrate status`.")
    if name not in schedule.attempts:
        message = f"The plan has no operation {name!r}, or its task was cancelled or replaced."
        fix = f"Name one of {some(list(schedule.attempts)) or 'a new plan'}, or run `{REPLACE.format_map(plan)}`."
        raise Refusal.of("receipt-invalid", message, fix)
    attempt = schedule.attempts[name]
    ids = [reviews.identity(receipt[key], key) for key in ("agent_id", "native_run_id")]
    earlier = (each for each in schedule.board.receipts if operation_id(each["task"], each["role"]) == name)
    if attempt["state"] == "complete" or any(
        ids[1] == reviews.identity(each["native_run_id"], "native_run_id") for each in earlier
    ):
        fix = "Record each attempt once, with its own native_run_id; `sia orchestrate status` shows what is left."
        raise Refusal.of("receipt-repeated", f"{name} already has this receipt.", fix)
    if attempt["state"] == "blocked":
        awaited = some(schedule.operations[name]["depends_on"])
        raise Refusal.of("receipt-early", f"{name} waits for {awaited}.", "Record that first.")
    if attempt["task_id"] in schedule.stuck:
        fix = f"sia task retry {attempt['task_id']}"
        raise Refusal.of("task-status", f"Task {attempt['task_id']} has no attempt left.", fix)
    return attempt


def _require_routed(schedule: Schedule, attempt: Attempt, actual: str | None) -> None:
    wanted = attempt["requested_model_id"]
    if actual and not planning.is_same_model(wanted, actual) and not schedule.plan["allow_model_fallback"]:
        message = f"{attempt['operation_id']} was routed to {wanted}, and ran on {actual}."
        fix = 'Record it as "failed" and run it on the routed model, or plan again with allow_model_fallback.'
        raise Refusal.of("model-mismatch", message, fix)


def _is_final(schedule: Schedule, attempt: Attempt, status: Status) -> bool:
    plan = schedule.plan
    if status == "rejected":
        recent = schedule.board.attempts.get(attempt["task_id"], [])
        return sum(each["status"] == "rejected" for each in recent) >= plan["max_reworks"]
    higher = planning.tier_above(plan["escalation"], attempt["tier"])
    has_worker = plan["backend"] != "standalone" or not {higher, "default"}.isdisjoint(plan["worker_specs"])
    return status == "failed" and (higher is None or not has_worker)


def _settled(schedule: Schedule, attempt: Attempt, outcome: Outcome) -> OperationSettled:
    receipt, plan = outcome.receipt, schedule.plan
    actual, models = receipt.get("actual_model_id") or None, plan["model_specs"]
    candidates = [models[attempt["tier"]], *models.values()]
    priced = next(
        (each for each in candidates if planning.is_same_model(each["id"], actual or "")), candidates[0]
    )
    said = (
        " ".join(outcome.document.content.split())
        if outcome.document and receipt["status"] != "complete"
        else ""
    )
    return {
        "type": "operation.settled",
        "change": schedule.board.change.id,
        "plan_id": plan["plan_id"],
        "task": attempt["task_id"],
        "role": attempt["role"],
        "status": receipt["status"],
        "final": _is_final(schedule, attempt, receipt["status"]),
        "reason": shorten(receipt.get("reason") or said, 400),
        "tier": attempt["tier"],
        "requested_model_id": attempt["requested_model_id"],
        "actual_model_id": actual,
        "host": (receipt.get("host") or "").strip() or plan["host"],
        "agent_id": receipt["agent_id"].strip(),
        "native_run_id": receipt["native_run_id"].strip(),
        "provenance": shorten(str(receipt.get("provenance") or plan["backend"]), 400),
        "telemetry": usage.labelled(receipt.get("telemetry") or {}, priced, attempt["estimated_tokens"]),
        "report": None,
        "sources": task_documents.sources(outcome.document) if outcome.document else [],
    }


def _note_options(settled: OperationSettled, schedule: Schedule, attempt: Attempt, receipt: Receipt) -> None:
    """A worker's usage line arrives as telemetry."""
    if technique := task_advice.technique_of(schedule.board, attempt):
        settled["technique"] = technique
    told = receipt.get("telemetry") or {}
    for temperature in (told.get("temperature"), receipt.get("temperature")):
        if temperature is not None:
            settled["temperature"] = temperature


def _implemented(
    store: Store, schedule: Schedule, settled: OperationSettled, outcome: Outcome, report: TaskDocument
) -> list[Finding]:
    board, name = schedule.board, settled["task"]
    brief = task_documents.stored(store, "brief", board.prepared[name]["brief"])
    found = [*tasks.hindrances(store, board, name), *task_documents.check(report, [brief]), *outcome.found]
    warnings = gates.decide(found, store.config, "The receipt was not recorded.")
    settled["report"] = task_documents.keep(store, report, f"{board.tasks[name]['directory']}/report.md")
    settled["content"] = outcome.content
    return warnings


def _reviewed(
    store: Store, schedule: Schedule, settled: OperationSettled, outcome: Outcome, review: TaskDocument
) -> tuple[Record, list[Finding]]:
    board, name = schedule.board, settled["task"]
    built = board.implemented[name]
    assert built["report"]
    found = [*task_documents.tampered(store, [built["report"]]), *outcome.found]
    if changed := reviews.edited(store, board, built.get("content", outcome.content), outcome.content):
        message = f"{some(changed)} changed between task {name}'s report and its review."
        found.append(
            warning("changed-in-review", message, "Check that the reviewer saw this version.", changed[0])
        )
    report = task_documents.stored(store, "report", built["report"])
    given = tasks.Finish(report, review, settled["agent_id"], settled["native_run_id"], outcome.content)
    try:
        record, warnings = tasks.finish(store, board, name, given, found)
    except Refusal as refusal:
        for each in refusal.findings:
            if each["code"] == "verdict-rejected":
                each["fix"] = (
                    'Give the receipt the status "rejected", which sends the findings to an implementer.'
                )
        raise
    settled["report"] = record["review"]
    return record, warnings


def settle(store: Store, schedule: Schedule, outcome: Outcome) -> tuple[list[Record], list[Finding]]:
    """An attempt that took the change over budget is still recorded: it was paid for."""
    receipt, board, document = outcome.receipt, schedule.board, outcome.document
    attempt, status = attempt_of(schedule, receipt), receipt["status"]
    settled, name = _settled(schedule, attempt, outcome), attempt["task_id"]
    _note_options(settled, schedule, attempt, receipt)
    ids = settled["agent_id"], settled["native_run_id"]
    is_review = attempt["role"] == "reviewer"
    lead: list[Record] = [] if is_review else [tasks.dispatched(board, name, settled["host"], *ids)]
    if status == "failed":
        return [*lead, settled], []
    if status == "rejected" and not is_review:
        raise Refusal.of("receipt-invalid", "Only a review can be rejected.", 'Give it the status "failed".')
    if document is None or not document.content.strip():
        fix = "Save what the agent said in a file, and name it in report_path."
        raise Refusal.of(
            "document-empty", f"The report of {attempt['operation_id']} is missing or empty.", fix
        )
    _require_routed(schedule, attempt, settled["actual_model_id"])
    if not is_review:
        warnings = _implemented(store, schedule, settled, outcome, document)
        return [*lead, settled], warnings
    reviews.require_independence(board, name, *ids, ("agent_id", "native_run_id"))
    if status == "rejected":
        path = f"{board.tasks[name]['directory']}/rejection-{attempt['attempt']}.md"
        settled["report"] = task_documents.keep(store, document, path)
        return [settled], []
    reviewed, warnings = _reviewed(store, schedule, settled, outcome, document)
    return [settled, reviewed], warnings


def shown(settled: OperationSettled) -> Settled:
    return {
        "operation_id": operation_id(settled["task"], settled["role"]),
        "status": settled["status"],
        "reason": settled["reason"],
        "tier": settled["tier"],
        "requested_model_id": settled["requested_model_id"],
        "actual_model_id": settled["actual_model_id"],
        "telemetry": settled["telemetry"],
    }
