"""Making the dispatch plan: every unfinished task routed to a tier and priced, or nothing at all.

A reservation is not stored. It is the estimate of what the log says is left, so it cannot be taken twice.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence

from sia.base import clock, text
from sia.base.errors import Refusal
from sia.base.findings import error, some
from sia.base.lazy_pattern import lazy_pattern
from sia.dispatch import task_documents, usage
from sia.dispatch.board import Board, operation_id
from sia.dispatch.task_types import Task
from sia.store import log
from sia.store.records import OperationSettled
from sia.store.records.task_records import (
    Backend,
    Ceilings,
    DispatchPlan,
    Operation,
    Reservation,
    Role,
    Routing,
    Settings,
    Tier,
)
from sia.store.store import Store

# Hosts take these in place of an id, and report the model that the alias stood for.
_ALIASES = ("haiku", "sonnet", "opus", "fable", "flash-lite", "flash", "pro")
_DATED = lazy_pattern(r"([-@](\d{8}|\d{4}-\d\d-\d\d|latest))?(\[\w+\])?$")
_BASE_TOKENS = 2000
_REVIEW_SHARE = 0.55
_LEAST_REVIEW_TOKENS = 1500
RAISE_THE_CEILING = "Raise the budget with `sia orchestrate configure`, or cancel a task, then plan again"


def route(routing: Routing, task: Task, role: Role) -> tuple[Tier, str]:
    risk, complexity = task["risk"], task["complexity"]
    if role == "reviewer":
        return (
            ("strong", "the review of a high-risk task")
            if risk == "high"
            else (routing["review"], "a review")
        )
    why = f"{risk} risk, {complexity} complexity"
    if risk == "high" or complexity == "complex":
        return routing["high"], why
    return routing["low" if (risk, complexity) == ("low", "simple") else "normal"], why


def tier_above(order: Sequence[Tier], tier: Tier) -> Tier | None:
    higher = order[order.index(tier) + 1 :] if tier in order else ()
    return higher[0] if higher else None


def escalated(order: Sequence[Tier], tier: Tier, role: Role, receipts: Sequence[OperationSettled]) -> Tier:
    """The tier after one task's `receipts`: one above the highest that has failed. A rejection fails the implementer."""
    built_on = None
    for each in receipts:
        built_on = each["tier"] if each["role"] == "implementer" else built_on
        if each["status"] == "failed" and each["role"] == role:
            failed: Tier | None = each["tier"]
        else:
            failed = built_on if each["status"] == "rejected" and role == "implementer" else None
        if failed and failed in order and tier in order and order.index(failed) >= order.index(tier):
            tier = tier_above(order, failed) or failed
    return tier


def model_family(model: str) -> str | None:
    """The alias that stands for this model, if one does."""
    return next((alias for alias in _ALIASES if re.search(rf"\b{alias}\b", model.casefold())), None)


def is_same_model(requested: str, actual: str) -> bool:
    """An id stands for its dated snapshots, and an alias for every model of its family."""
    wanted, found = requested.strip().casefold(), actual.strip().casefold()
    if _DATED.sub("", wanted, count=1) in _ALIASES:
        return model_family(found) == _DATED.sub("", wanted, count=1)
    return wanted in (found, _DATED.sub("", found, count=1))


def hash_of(plan: DispatchPlan) -> str:
    rest = {key: value for key, value in plan.items() if key != "plan_hash"}
    compact = json.dumps(rest, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return hashlib.sha256(compact.encode("utf-8", "replace")).hexdigest()


def _operations(store: Store, board: Board, settings: Settings, task: Task) -> Iterator[Operation]:
    name, anchor = task["id"], board.prepared[task["id"]]["brief"]
    brief = task_documents.stored(store, "brief", anchor).content.encode("utf-8", "replace")
    tokens = task["estimated_tokens"] or _BASE_TOKENS + len(brief) // 4
    history = [each for each in board.receipts if each["task"] == name]
    awaited = [operation_id(each, "reviewer") for each in board.awaited(name)]
    roles: tuple[tuple[Role, int, list[str]], ...] = (
        ("implementer", tokens, awaited),
        (
            "reviewer",
            max(_LEAST_REVIEW_TOKENS, int(tokens * _REVIEW_SHARE)),
            [operation_id(name, "implementer")],
        ),
    )
    for role, estimate, depends in roles:
        routed, why = route(settings["routing"], task, role)
        tier = escalated(settings["routing"]["escalation"], routed, role, history)
        yield {
            "operation_id": operation_id(name, role),
            "task_id": name,
            "role": role,
            "depends_on": depends,
            "owned_files": task["files"],
            "task_directory": task["directory"],
            "brief_path": anchor["path"],
            "brief_sha256": hashlib.sha256(brief).hexdigest(),
            "tier": tier,
            "requested_model_id": settings["models"][tier]["id"],
            "routing_reason": why if tier == routed else f"{why}; escalated from {routed} after a failure",
            "estimated_tokens": estimate,
            "estimate_source": "user" if task["estimated_tokens"] else "heuristic",
            "estimated_cost_usd": usage.estimate(settings["models"][tier], estimate),
        }


def excess(ceilings: Ceilings, tokens: int, cost: float) -> str:
    """In words, the ceiling that this much would pass. Empty when it fits."""
    if tokens > ceilings["max_tokens"]:
        return f"{tokens:,} tokens, and the ceiling is {ceilings['max_tokens']:,}"
    if usage.dollars(cost) > ceilings["max_cost_usd"]:
        return f"${cost:,.4f}, and the ceiling is ${ceilings['max_cost_usd']:,.4f}"
    return ""


def reservation(ceilings: Ceilings, used: tuple[int, float], tokens: int, cost: float) -> Reservation:
    share, total = ceilings["warning_fraction"], usage.dollars(used[1] + cost)
    is_near = (
        used[0] + tokens >= share * ceilings["max_tokens"] or total >= share * ceilings["max_cost_usd"] > 0
    )
    return {
        "max_tokens": ceilings["max_tokens"],
        "max_cost_usd": ceilings["max_cost_usd"],
        "warning_fraction": share,
        "reserved_tokens": tokens,
        "reserved_cost_usd": usage.dollars(cost),
        "warning": is_near,
    }


def _reserve(board: Board, ceilings: Ceilings, operations: list[Operation]) -> Reservation:
    """What earlier plans of the change have used counts, so that planning again is no way round a ceiling."""
    due = [
        each for each in operations if each["role"] == "reviewer" or each["task_id"] not in board.implemented
    ]
    tokens, cost = (
        sum(each["estimated_tokens"] for each in due),
        sum(each["estimated_cost_usd"] for each in due),
    )
    used = usage.spent(board.paid)
    if over := excess(ceilings, used[0] + tokens, used[1] + cost):
        already = (
            f" That includes the {used[0]:,} tokens and ${used[1]:,.4f} already used." if used[0] else ""
        )
        raise Refusal.of("over-budget", f"The plan needs {over}.{already}", f"{RAISE_THE_CEILING}.")
    return reservation(ceilings, used, tokens, cost)


def _require_workers(settings: Settings, operations: list[Operation]) -> None:
    lacking = sorted({each["tier"] for each in operations} - settings["workers"].keys())
    if lacking and "default" not in settings["workers"]:
        fix = 'Add one under "workers", such as "default": {"preset": "claude"}, and configure again.'
        raise Refusal.of("worker-missing", f"No worker is configured for the tier {some(lacking)}.", fix)


def make(store: Store, board: Board, settings: Settings, backend: Backend, host: str) -> DispatchPlan:
    if not board.unreviewed:
        message = "Every task is reviewed." if board.live else "No task is prepared."
        raise Refusal.of("nothing-to-plan", message, "Run `sia task import`, or `sia task prepare`.")
    if edited := list(task_documents.tampered(store, board.copies)):
        raise Refusal(edited)
    operations = [each for task in board.unreviewed for each in _operations(store, board, settings, task)]
    if backend == "standalone":
        _require_workers(settings, operations)
    plan: DispatchPlan = {
        "schema_version": 1,
        "plan_id": f"plan-{os.urandom(6).hex()}",
        "plan_hash": "",
        "run_id": board.change.id,
        "backend": backend,
        "host": log.scrub(host.strip()),
        "stage_owner": "sia",
        "generated_at": clock.stamp(),
        "models": {tier: model["id"] for tier, model in settings["models"].items()},
        "model_specs": settings["models"],
        "worker_specs": settings["workers"],
        "concurrency": settings["concurrency"],
        "escalation": settings["routing"]["escalation"],
        "allow_model_fallback": settings["allow_model_fallback"],
        "max_reworks": settings["max_reworks"],
        "worktrees": settings["worktrees"],
        "budget": _reserve(board, settings["budget"], operations),
        "operations": operations,
    }
    return {**plan, "plan_hash": hash_of(plan)}


def require(store: Store, board: Board) -> DispatchPlan:
    """The plan in the log is the one that counts. Hosts read the file, so it must say the same."""
    if board.plan is None:
        fix = "sia orchestrate plan --backend native-host|standalone --host HOST"
        raise Refusal.of("not-planned", "This change has no dispatch plan.", fix)
    stored = text.try_read(os.path.join(store.root, board.plan_path))
    try:
        is_edited = stored is not None and json.loads(stored) != board.plan
    except (ValueError, RecursionError):
        is_edited = True
    if is_edited or hash_of(board.plan) != board.plan["plan_hash"]:
        fix = "Delete the file to go on with the plan in the log, or run `sia orchestrate plan --replace`."
        raise Refusal([error("copy-edited", f"{board.plan_path} was edited.", fix, board.plan_path)])
    return board.plan
