"""The tokens of one UTC day. They are reserved before a request, so parallel ones cannot share the same room."""

from dataclasses import dataclass

from sia.base import clock
from sia.base.errors import Refusal
from sia.store import layout
from sia.store.store import Store

_LEDGER = "model-budget.json"


@dataclass(frozen=True)
class Reservation:
    day: str
    tokens: int


def _today() -> str:
    return clock.stamp()[:10]


def spent(store: Store) -> int:
    return int(store.read_local(_LEDGER).get(_today(), 0))


def reserve(store: Store, tokens: int, limit: int) -> Reservation:
    with store.lock:
        day, used = _today(), spent(store)
        if used + tokens > limit:
            message = f"The request may take {tokens} tokens, and {max(limit - used, 0)} of today's {limit} are left."
            fix = f'Wait for midnight UTC, or raise "daily_tokens" under "model" in {layout.CONFIG_PATH}.'
            raise Refusal.of("model-budget", message, fix)
        store.write_local(_LEDGER, {day: used + tokens})
    return Reservation(day, tokens)


def settle(store: Store, reservation: Reservation, tokens: int) -> None:
    """Put what a request took in place of its reservation. One that is never settled stays spent."""
    with store.lock:
        if reservation.day == _today():
            store.write_local(_LEDGER, {reservation.day: max(spent(store) - reservation.tokens, 0) + tokens})
