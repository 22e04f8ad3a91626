"""Logging what happened to tasks, and bringing along all that follows the board."""

from collections.abc import Callable

from sia.base import files
from sia.base.shapes import Json
from sia.changes import lookup
from sia.changes.change import Change
from sia.dispatch import claims
from sia.dispatch.board import Board, as_prepared, operation_id, receipt_path
from sia.dispatch.undo import steps
from sia.store.records import OperationSettled, Record
from sia.store.store import Store


def _write(store: Store, path: str, value: object) -> None:
    name = path.removeprefix(".sia/")
    if value is None:
        store.remove(name)
    else:
        store.write(name, files.pretty(value), durable=False)


def _shown(receipt: OperationSettled) -> Json:
    shown = {key: value for key, value in receipt.items() if key not in ("type", "content", "sources")}
    return {**shown, "schema_version": 1, "operation_id": operation_id(receipt["task"], receipt["role"])}


def publish(store: Store, board: Board, name: str) -> None:
    """Write the JSON files that hosts and scripts read beside a task's brief."""
    task = board.tasks[name]
    views = {
        f"{task['directory']}/task.json": as_prepared(board.prepared[name]),
        f"{task['directory']}/dispatch.json": task.get("dispatch"),
        f"{task['directory']}/review-dispatch.json": task.get("review_dispatch"),
        **{receipt_path(each): _shown(each) for each in board.receipts if each["task"] == name},
    }
    for path, value in views.items():
        _write(store, path, value)


def publish_plan(store: Store, board: Board) -> None:
    _write(store, board.plan_path, board.plan)


def follow(store: Store, change: Change) -> None:
    """After records that move the change as a whole, which may end its tasks or send them back."""
    if change.is_dispatched:
        board = Board(lookup.find(store, change.id))
        claims.follow(store, board)
        steps.follow(store, board)
    else:
        steps.follow_plan(store, change.id)


def commit(store: Store, board: Board, *records: Record, then: Callable[[], None] = lambda: None) -> Board:
    """One transaction, under the lock. `then` changes the files that the records speak of."""
    store.append(*records)
    then()
    board = Board(lookup.find(store, board.change.id))
    for name in dict.fromkeys(record.get("task") for record in records):
        if isinstance(name, str):
            publish(store, board, name)
    claims.follow(store, board)
    steps.follow(store, board)
    return board
