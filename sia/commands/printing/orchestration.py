"""Dispatch plans, their progress and their cost, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sia.base import files
from sia.base.findings import count
from sia.base.text import shorten
from sia.commands.terminal import Lines, findings_of, styled, table_of
from sia.dispatch.shapes import NotPlanned, Progress, Saving, Settled, Spending
from sia.store.orchestration import Ceilings, DispatchPlan

if TYPE_CHECKING:
    from sia.commands.orchestrating import Configured, RecordedReceipt
    from sia.commands.running import Ran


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


def _with_notes(rows: list[tuple[str, ...]]) -> Lines:
    """The last column is left out when it is empty, since rich then folds the others."""
    yield from table_of(rows if any(row[-1] for row in rows) else [row[:-1] for row in rows])


def show_status(progress: Progress | NotPlanned) -> Lines:
    if progress["status"] == "not-planned":
        yield styled("There is no dispatch plan. At the execution stage, run `sia orchestrate plan`.")
        return
    yield styled(f"{progress['plan_id']}: {progress['status']}.", "bold")
    yield from _with_notes(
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
    yield from _with_notes(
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
