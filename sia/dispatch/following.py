"""Keeping claims and undo steps in line with a change."""

from sia.changes import lookup
from sia.changes.change import Change
from sia.dispatch import claims
from sia.dispatch.board import Board
from sia.dispatch.undo import steps
from sia.store.store import Store


def follow(store: Store, change: Change) -> None:
    """After records that move the change as a whole, which may end its tasks or send them back."""
    if change.is_dispatched:
        board = Board(lookup.find(store, change.id))
        claims.follow(store, board)
        steps.follow(store, board)
    else:
        steps.follow_plan(store, change.id)
