"""The project's rules, folded from the log."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.records import Rule
    from sia.store.store import Store


def recorded(store: Store) -> list[Rule]:
    return list({record["rule"]["id"]: record["rule"] for record in store.log.of_type("rule.added")}.values())
