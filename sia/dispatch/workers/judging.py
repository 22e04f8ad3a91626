"""Turning what a worker left into a receipt. What would be refused from a host is a failed attempt here."""

import json
import os
from typing import Any, NamedTuple

from sia.base import validation
from sia.base.errors import Refusal
from sia.base.findings import some, warning
from sia.base.json_types import Finding
from sia.base.process import Finished
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.dispatch import receipts, reviews, usage
from sia.dispatch.receipts import Outcome, Receipt, Status
from sia.dispatch.schedule import Schedule
from sia.dispatch.task_documents import TaskDocument
from sia.dispatch.workers import jobs, presets, unmerged_work
from sia.dispatch.workers.jobs import Job
from sia.dispatch.workers.metering import USAGE_LINE, Meter
from sia.dispatch.workers.presets import Answer
from sia.store.records import OperationSettled, Record
from sia.store.records.task_records import Worker
from sia.store.store import Store

_USAGE_KEYS = tuple(usage.Reported.__annotations__)


class Judged(NamedTuple):
    records: list[Record]
    warnings: list[Finding]
    document: TaskDocument
    # Where the worker's output is kept.
    log: str


class WorkerOutput(NamedTuple):
    said: Answer
    # Why the process counts as failed. Empty when it does not.
    failure: str
    # All of its output, redacted.
    log: str


def _output(folder: str, name: str, limit: int) -> str:
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return file.read(limit).decode("utf-8-sig", "replace").replace("\0", "").replace("\r\n", "\n")


def _plain(stdout: str) -> Answer:
    lines = stdout.split("\n")
    report = "\n".join(line for line in lines if not line.startswith(USAGE_LINE))
    given = [line.removeprefix(USAGE_LINE) for line in lines if line.startswith(USAGE_LINE)]
    try:
        told = json.loads(given[-1]) if given else {}
    except (ValueError, RecursionError):
        told = None
    if not isinstance(told, dict) or not isinstance(told.get("model_id"), str | None):
        return Answer(report, failure=f"Its {USAGE_LINE} line is not a JSON object of usage.")
    return Answer(report, {"source": "worker", **told} if told else {}, told.get("model_id"))


def _said(folder: str, worker: Worker, stdout: str) -> Answer:
    said = presets.read(worker["preset"], stdout) if "preset" in worker else _plain(stdout)
    written = (
        _output(folder, jobs.REPORT, worker["max_output_bytes"]) if "{report_path}" in worker["argv"] else ""
    )
    reported = {key: value for key, value in said.usage.items() if key in _USAGE_KEYS}
    said = said._replace(report=written if written.strip() else said.report, usage=reported)
    if invalid := validation.problems(usage.Reported, reported):
        return said._replace(usage={}, failure=f"Its usage cannot be used: {validation.explain(invalid)}.")
    return said


def _ending(finished: Finished, worker: Worker, said: Answer, stderr: str) -> str:
    if finished.timed_out:
        return f"It was ended after {worker['timeout_seconds']:g} seconds."
    if finished.flooded:
        return "It was ended for flooding its output."
    if finished.exit_code == 0:
        return said.failure
    code = finished.exit_code
    how = (
        "It was lost"
        if code is None
        else f"Signal {-code} ended it"
        if code < 0
        else f"It exited with {code}"
    )
    last = " ".join(f"{said.failure} {(stderr.strip() or said.report.strip())[-300:]}".split())
    return f"{how}: {last}" if last else f"{how}."


def read_output(folder: str, worker: Worker, finished: Finished) -> WorkerOutput:
    stdout, stderr = (
        _output(folder, name, worker["max_output_bytes"]) for name in (jobs.STDOUT, jobs.STDERR)
    )
    said = _said(folder, worker, stdout)
    log = redact(f"{stdout}\n--- stderr ---\n{stderr}" if stderr else stdout)
    return WorkerOutput(said, _ending(finished, worker, said, stderr), log)


def _out_of_scope(
    store: Store, schedule: Schedule, job: Job, now: reviews.Content
) -> tuple[str, list[Finding]]:
    """What the worker changed that it may not. New files outside the task stay behind in the worktree."""
    name, is_review = job["attempt"]["task_id"], job["attempt"]["role"] == "reviewer"
    owned = schedule.board.tasks[name]["files"]
    changed, added = (
        unmerged_work.strays(store, job["root"], job["isolation"]["marks"], owned)
        if job["isolation"]
        else ([], [])
    )
    if is_review:
        changed += reviews.edited(store, schedule.board, job["content"], now)
        return f"The reviewer changed {some(changed)}." if changed else "", []
    message = f"Task {name} does not own {some(added)}, which its worker made and which is not merged."
    left = (
        [warning("file-unowned", message, "If the task needs them, prepare it with them.", added[0])]
        if added
        else []
    )
    return f"It changed {some(changed)}, which the task does not own." if changed else "", left


def _settle(
    store: Store, schedule: Schedule, outcome: Outcome, status: Status, reason: str = ""
) -> tuple[list[Record], list[Finding]]:
    receipt: Receipt = {**outcome.receipt, "status": status, "reason": redact(reason)}
    return receipts.settle(store, schedule, outcome._replace(receipt=receipt))


def _complete(
    store: Store, schedule: Schedule, job: Job, outcome: Outcome
) -> tuple[list[Record], list[Finding]]:
    """The work is saved before the records are, so that no record speaks of work that a crash has lost."""
    board, name = schedule.board, job["attempt"]["task_id"]
    is_review, held = job["attempt"]["role"] == "reviewer", unmerged_work.saved(store, board, name)
    # A conflict in the reviewer's worktree means that it never saw that part of the work.
    if (
        is_review
        and held
        and (moved := unmerged_work.conflicts(store.root, held) or unmerged_work.conflicts(job["root"], held))
    ):
        reason = f"{some(moved)} changed in the project while the task was worked on. Do the task on the new content."
        return _settle(
            store,
            schedule,
            outcome._replace(document=TaskDocument("review", "review", reason, None)),
            "rejected",
        )
    try:
        settled = _settle(store, schedule, outcome, "complete")
    except Refusal as refusal:
        if is_review and any(each["code"] == "verdict-rejected" for each in refusal.findings):
            return _settle(store, schedule, outcome, "rejected")
        return _settle(store, schedule, outcome, "failed", refusal.findings[0]["message"])
    if is_review and held:
        unmerged_work.save(store, board, name, {**held, "approved_by": job["id"]})
    elif job["isolation"] and not is_review:
        unmerged_work.save(
            store,
            board,
            name,
            unmerged_work.since(
                store, job["isolation"]["base"], job["root"], board.tasks[name]["files"], job["id"]
            ),
        )
    return settled


def _keep_log(store: Store, change_id: str, job: Job, log: str, ending: str = "") -> str:
    attempt = job["attempt"]
    name = f"{attempt['operation_id'].replace(':', '-')}-{attempt['attempt']}{ending}.log"
    path = f"local/workers/{change_id}/{name}"
    store.write(path, log, durable=False)
    return f".sia/{path}"


def judge(store: Store, schedule: Schedule, job: Job, finished: Finished) -> Judged:
    """Under the lock."""
    attempt, plan = job["attempt"], schedule.plan
    worker = jobs.worker_of(plan, attempt["tier"])
    said, failure, log = read_output(job["folder"], worker, finished)
    kind = "review" if attempt["role"] == "reviewer" else "report"
    telemetry: Any = Meter(job, worker, plan["model_specs"][attempt["tier"]]).at_least(said.usage)
    receipt: Receipt = {
        "plan_id": plan["plan_id"],
        "plan_hash": plan["plan_hash"],
        "operation_id": attempt["operation_id"],
        "status": "complete",
        "agent_id": f"worker-{job['id']}",
        "native_run_id": job["id"],
        "actual_model_id": said.model_id and shorten(said.model_id, 200),
        "provenance": " ".join(filter(None, ("standalone", worker.get("preset"), said.run_id))),
        "telemetry": telemetry,
    }
    document = TaskDocument(kind, f"the {kind} of {attempt['operation_id']}", redact(said.report), None)
    content = reviews.owned_content(job["root"], schedule.board.tasks[attempt["task_id"]]["files"])
    out_of_scope, left = _out_of_scope(store, schedule, job, content)
    outcome = Outcome(receipt, document, content, left)
    if reason := failure or out_of_scope:
        records, warnings = _settle(store, schedule, outcome, "failed", reason)
    else:
        records, warnings = _complete(store, schedule, job, outcome)
    return Judged(records, warnings, document, _keep_log(store, schedule.board.change.id, job, log))


def interrupted(store: Store, job: Job, reason: str) -> tuple[OperationSettled, Judged]:
    """The charge for an attempt whose result does not count."""
    attempt, terms = job["attempt"], job["terms"]
    record: OperationSettled = {
        "type": "operation.settled",
        "change": terms["change"],
        "plan_id": job["plan_id"],
        "task": attempt["task_id"],
        "role": attempt["role"],
        "status": "failed",
        "interrupted": True,
        "final": False,
        "reason": reason,
        "tier": attempt["tier"],
        "requested_model_id": attempt["requested_model_id"],
        "actual_model_id": None,
        "host": terms["host"],
        "agent_id": f"worker-{job['id']}",
        "native_run_id": job["id"],
        "provenance": "standalone",
        "telemetry": Meter(job, terms["worker"], terms["model"]).used(attempt["estimated_tokens"]),
        "report": None,
        "sources": [],
    }
    output = read_output(job["folder"], terms["worker"], Finished(None, False, 0.0, False)).log
    log = _keep_log(store, terms["change"], job, output, f"-{job['id']}")
    return record, Judged([record], [], TaskDocument("report", "report", "", None), log)
