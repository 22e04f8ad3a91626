"""A packet: the most useful items that fit a byte budget, with a count of what was cut."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


def compact(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode(
        "utf-8", "backslashreplace"
    )


def is_packet(result: object) -> bool:
    return isinstance(result, dict) and "omitted" in result


def fit(frame: dict[str, Any], items: Iterable[tuple[str, Any]], budget: int) -> dict[str, Any]:
    """Add `items`, most useful first, to `frame` while its compact JSON and a line end stay within `budget`.

    An item joins the list or the mapping that the frame holds under its key, or else replaces a null there.
    Once an item is cut, so is every later one of that key. `omitted` counts them.
    """
    items = list(items)
    packet = {**frame, "omitted": {}}
    worst_case = {key: len(items) for key, _ in items}
    room = budget - 1 - len(compact({**frame, "omitted": worst_case}))
    for key, item in items:
        if key in packet["omitted"] or (cost := len(compact(item)) + 1) > room:
            packet["omitted"][key] = packet["omitted"].get(key, 0) + 1
            continue
        room -= cost
        held = packet[key]
        packet[key] = (
            [*held, item] if isinstance(held, list) else {**held, **item} if isinstance(held, dict) else item
        )
    return packet
