"""Assignments that a receiver's own declaration does not show: by a subclass, from outside, or through `global`."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from sia.code import reach
from sia.code.bindings import Bound
from sia.code.inference.syntax import CALLS, CLASSES, CONSTRUCTIONS, FUNCTIONS, Place, access, callee
from sia.code.inference.values import Value, Values

if TYPE_CHECKING:
    from sia.code.inference.expressions import Inference
    from sia.code.inference.variables import Variable


def sets_outer(variable: Variable) -> bool:
    """Whether it assigns to a variable that is declared further out."""
    name, scope = variable.name, variable.scope
    if not name.source.is_python:
        return variable.holder.kind == "assignment_expression"
    return any(
        each.parent.kind in ("global_statement", "nonlocal_statement") and each.within(FUNCTIONS) == scope
        for each in name.source.words(name.text, ".")
    )


class Stores:
    """They are looked for in the files that name the stored class, which are far fewer than those that could assign."""

    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._files = cache(self._naming)
        self._of = cache(self._find)

    def _naming(self, made: Bound) -> list[str]:
        bindings, name = self._inference.bindings, made.symbol.name if made.symbol else ""
        near = (made.path, *bindings.graph.mentioning(name), *reach.viewers(bindings.graph, made.path))
        return [path for path in dict.fromkeys(near) if name in bindings.text(path)]

    def _is_a(self, value: Value, parent: Bound) -> bool:
        if value.bound is None or value.bound[:2] == parent[:2]:
            return value.bound is not None
        return value.kind in ("class", "instance") and self._inference.members.derives(value.bound, parent)

    def _find(self, made: Bound, name: str) -> list[Variable]:
        inference, variables = self._inference, self._inference.variables
        paths = (path for path in self._files(made) if name in inference.bindings.text(path))
        return [
            each
            for source in filter(None, map(inference.source, paths))
            for each in (*variables.fields(source, name), *variables.named(source, name))
            if (value := each.holder.field("right", "value"))
            and any(self._is_a(one, made) for one in inference.value(value))
        ]

    def _owners(self, store: Variable) -> Values:
        """What it sets a member of."""
        if sides := access(store.name):
            return self._inference.value(sides[0])
        around = store.holder.within(FUNCTIONS | CLASSES)
        if around and around.kind in CLASSES:
            return self._inference.members.enclosing(store.holder)
        return (Value("module", Bound(store.name.source.path, None)),) if sets_outer(store) else ()

    def _may_be_one(self, one: Value, other: Value) -> bool:
        if one.bound is None or other.bound is None:
            return one.kind == "unknown"
        return self._is_a(one, other.bound) or self._is_a(other, one.bound)

    def may_hold(self, receiver: Place, made: Bound) -> bool:
        """Whether the class `made`, or an object of it, is stored where this receiver is read from."""
        named = callee(receiver) if receiver.kind in CALLS | CONSTRUCTIONS else receiver
        source, sides, name = named.source, access(named), named.last_name
        if not (source.is_python or source.is_script) or not (sides or named.kind == "identifier"):
            return False
        seen = [] if sides else self._inference.variables.seen_from(named, name)
        if seen and (scope := seen[0].scope) and scope != source.root:
            stores = (each for each in self._of(made, name) if each.name.source is source)
            return any(
                scope.holds(each.name) and not access(each.name) and sets_outer(each) for each in stores
            )
        owners = self._inference.value(sides[0]) if sides else (Value("module", Bound(source.path, None)),)
        return any(
            self._may_be_one(one, other)
            for store in self._of(made, name)
            for one in self._owners(store)
            for other in owners
        )
