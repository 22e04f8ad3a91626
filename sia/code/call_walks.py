"""The walks that follow calls from symbol to symbol. A step is a guess when any step before it is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from sia.code import roles
from sia.code.call_graph import Calls, Use
from sia.code.graph import Definition


class Step(NamedTuple):
    distance: int
    use: Use


def _levels(
    start: Definition, uses: Callable[[Definition], list[Use]], end: str, depth: int
) -> Iterator[Step]:
    seen, frontier = {start}, {start: False}
    for distance in range(1, depth + 1):
        found: dict[tuple[Definition, Definition], Use] = {}
        for each, guessed in frontier.items():
            for use in uses(each):
                found.setdefault((use.user, use.used), use._replace(guessed=use.guessed or guessed))
        yield from (Step(distance, use) for use in found.values())
        frontier = {}
        for use in sorted(found.values(), key=lambda use: use.guessed):
            if getattr(use, end) not in seen:
                frontier.setdefault(getattr(use, end), use.guessed)
        seen.update(frontier)


def callers_within(calls: Calls, start: Definition, depth: int) -> list[Step]:
    """One step for each pair of symbols. Guesses come last, and calls from source before those from tests."""
    steps = _levels(start, calls.callers, "user", depth)
    return sorted(
        steps, key=lambda step: (step.use.guessed, step.distance, is_test(calls, step.use.user.path))
    )


def callees_within(calls: Calls, start: Definition, depth: int) -> list[Step]:
    steps = _levels(start, calls.callees, "used", depth)
    return sorted(steps, key=lambda step: (step.use.guessed, step.distance))


def is_test(calls: Calls, path: str) -> bool:
    return calls.graph.files[path].role == roles.TEST


def _way(calls: Calls, start: Definition, goal: Definition, *, may_guess: bool) -> list[Use]:
    came: dict[Definition, list[Use]] = {start: []}
    waiting = [start]
    for each in waiting:
        uses = calls.callees(each)
        further = (use._replace(used=one, guessed=True) for use in uses for one in calls.overrides(use.used))
        for use in chain(uses, further if may_guess else ()):
            if use.guessed and not may_guess:
                continue
            if use.used == goal or (
                goal.symbol in calls.constructors(use.used) and use.used.path == goal.path
            ):
                return [*came[each], use._replace(used=goal)]
            if use.used not in came:
                came[use.used] = [*came[each], use]
                waiting.append(use.used)
    return []


def shortest_path(calls: Calls, start: Definition, goal: Definition) -> list[Step]:
    """A way with no guess in it wins over a shorter one. Empty when there is none."""
    way = _way(calls, start, goal, may_guess=False) or _way(calls, start, goal, may_guess=True)
    return [Step(distance, use) for distance, use in enumerate(way, 1)]
