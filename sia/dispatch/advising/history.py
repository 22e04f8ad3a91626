"""Trials from the receipts in the log."""

from collections.abc import Iterable, Iterator

from sia.dispatch import papers, routing
from sia.dispatch.advising import wording
from sia.dispatch.advising.choosing import PLAIN
from sia.dispatch.advising.shapes import Dimension, Trial
from sia.dispatch.board import as_prepared
from sia.store.records import OperationSettled, Record, TaskPrepared
from sia.store.store import Store

_TYPES = ("task.prepared", "operation.settled", "task.reviewed", "task.reopened", "task.skipped")


def _first_attempts(records: Iterable[Record]) -> Iterator[tuple[TaskPrepared, OperationSettled, bool]]:
    """Only a task's first attempt counts. A later one has a task known to be hard, and a review to go by."""
    prepared: dict[tuple[str, str], TaskPrepared] = {}
    waiting: dict[tuple[str, str], OperationSettled] = {}
    begun = set()
    for record in (each for each in records if not each.get("interrupted")):
        key = str(record.get("change")), str(record.get("task"))
        verdict = None
        if record["type"] == "task.prepared":
            prepared[key] = record
        elif record["type"] == "task.reviewed":
            verdict = True
        elif record["type"] == "operation.settled" and record["role"] == "reviewer":
            if record["status"] != "rejected":
                continue
            verdict = False
        elif record["type"] == "operation.settled" and key in prepared and key not in begun:
            begun.add(key)
            waiting[key] = record
            if record["status"] == "complete":
                continue
            verdict = False
        if (attempt := waiting.pop(key, None)) and verdict is not None:
            yield prepared[key], attempt, verdict


def text_of(store: Store, task: TaskPrepared) -> str:
    return papers.stored(store, "brief", task["brief"]).content[: wording.CHARACTERS]


def rounded(temperature: float) -> str:
    return f"{round(temperature, 1):g}"


def trials(store: Store) -> Iterator[Trial]:
    """The oldest first."""
    for prepared, attempt, succeeded in _first_attempts(store.log.of_type(*_TYPES)):
        task = as_prepared(prepared)
        options: dict[Dimension, str] = {"technique": attempt.get("technique", PLAIN)}
        # After a fallback, the tier does not say which model did the work.
        if attempt["actual_model_id"] is None or routing.is_same_model(
            attempt["requested_model_id"], attempt["actual_model_id"]
        ):
            options["tier"] = attempt["tier"]
        if "temperature" in attempt:
            options["temperature"] = rounded(attempt["temperature"])
        name, difficulty = f"{prepared['change']}/{task['id']}", f"{task['risk']} {task['complexity']}"
        yield Trial(name, text_of(store, prepared), difficulty, options, succeeded)
