"""Why a symbol may lead to another though no chain of calls between them was found."""

from __future__ import annotations

from collections.abc import Iterator

from sia.code import loading
from sia.code.bindings import BODIES, Bound, owner
from sia.code.call_doubts import Doubts
from sia.code.call_graph import TOP_LEVEL, Calls
from sia.code.graph import Definition
from sia.code.inference.syntax import Place
from sia.code.places_of_use import is_for_a_script

# A way back from a goal is followed through only so many symbols.
_MOST_SYMBOLS = 40


def _is_own(calls: Calls, user: Definition, function: Place) -> bool:
    """Whether this function is the definition itself, or its getter or setter, and not a nameless one inside it."""
    own = [each.holder for each in calls.inference.members.of_bound(Bound(*user)).variables]
    name = function.field("name")
    return (
        user.symbol.kind == "test"
        or any(function in (each, each.field("value", "right")) for each in own)
        or (user.symbol.kind in BODIES and name is not None and name.text == user.symbol.name)
    )


def _around(calls: Calls, inner: Definition) -> list[Definition]:
    """A field gets its value when its class is called."""
    holder = calls.bindings.defined(inner.path).get(owner(inner.symbol))
    return [Definition(inner.path, holder)] if holder and inner.symbol.kind not in BODIES else []


def doubts_of_way(calls: Calls, start: Definition, goal: Definition) -> Iterator[str]:
    """No way leads there for sure when all that calls the goal is known, and all that calls or loads those."""
    reasons, name = Doubts(calls), goal.symbol.qualified
    # Each with the import by which it leads there, if it does by one.
    waiting, imports, loaded = [goal], {goal: ""}, set()
    for each in waiting:
        if each == start or len(waiting) > _MOST_SYMBOLS:
            yield (each == start and imports[each]) or f"Not all that leads to {name} was followed."
            return
        if reason := next(reasons.of_callers(each), "") if each.symbol.kind != "test" else "":
            yield reason if each == goal else f"{each.symbol.qualified} leads there. {reason}"
            return
        steps, users = [], []
        for use in calls.callers(each):
            places = calls.inference.on_lines(use.user.path, use.used.symbol.name).get(use.line, [])
            steps += [(use.user, place, imports[each]) for place in places]
            users.append((use.user, imports[each]))
        for user, place, how in steps:
            function = loading.running_function(place)
            if function and not _is_own(calls, user, function):
                outer = calls.holder(user.path, function.line)
                if not _is_own(calls, outer, function):
                    yield f"A function with no name leads there from {user.path}:{place.line}."
                    return
                users.append((outer, how))
            if function or is_for_a_script(place.node):
                continue
            users += [(one, how) for one in _around(calls, user)]
            for late in () if user.path in loaded else loading.late_imports(calls, user.path):
                path, run = late.source.path, f"{user.path}:{place.line}"
                said = f"The import at {path}:{late.line} may run {run}, which leads there."
                steps.append((calls.holder(path, late.line), late, said))
                users.append((calls.holder(path, late.line), said))
            loaded.add(user.path)
        for user, how in users:
            if user.symbol != TOP_LEVEL and user not in imports:
                imports[user] = how
                waiting.append(user)
