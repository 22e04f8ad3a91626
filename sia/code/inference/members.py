"""What a value has under a name: through its class, its base classes, and the fields that its methods set."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from sia.code.bindings import LIBRARY, NOT_OURS, TYPES, Bound, owner
from sia.code.facts import Symbol
from sia.code.inference import values
from sia.code.inference.annotations import type_arguments
from sia.code.inference.syntax import CLASSES, FUNCTIONS, Place, kinds, parameter_name, parameters
from sia.code.inference.values import CONTAINERS, OUTSIDE, UNKNOWN, Given, Value, Values, union
from sia.code.inference.variables import Variable, binding

if TYPE_CHECKING:
    from sia.code.inference.expressions import Inference

# Base classes that bring no methods.
_EMPTY = kinds("object Generic Protocol ABC")
_HERITAGE = kinds("class_heritage extends_type_clause implements_clause")


class Member(NamedTuple):
    # None when it is not known what it is.
    bound: Bound | None
    variables: tuple[Variable, ...] = ()
    given: Given = ()


class Members:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._bindings = inference.bindings
        self.of_bound = cache(self._of_bound)
        self._ending = cache(self._by_ending)

    def _by_ending(self, path: str) -> dict[tuple[str, int], Symbol]:
        defined = self._bindings.defined(path)
        symbols = self._bindings.graph.facts(path).symbols
        return {
            (each.name, each.end_line): defined[each.qualified] for each in symbols if each.kind != "test"
        }

    def bound_of(self, variable: Variable) -> Bound:
        """A parameter or a local variable is no definition."""
        path, (row, column) = variable.name.source.path, variable.holder.node.end_point
        symbol = self._ending(path).get((variable.name.last_name, row + (column > 0)))
        return Bound(path, symbol) if symbol and not variable.function else NOT_OURS

    def _of_bound(self, bound: Bound) -> Member:
        path, symbol, _ = bound
        source = self._inference.source(path) if symbol else None
        if source is None or symbol is None:
            return Member(bound)
        variables = self._inference.variables
        found = variables.named(source, symbol.name)
        own = [each for each in found if self.bound_of(each).symbol == symbol]
        own = own or [
            each for each in variables.fields(source, symbol.name) if self.bound_of(each).symbol == symbol
        ]
        if symbol.name == "default" and not own:
            exports = (each for each in source.root.parts if each.line == symbol.line)
            own = [Variable(each, each, (), None) for each in exports if each.kind == "export_statement"]
        return Member(bound, tuple(own))

    def class_of(self, variable: Variable) -> Values:
        bound = self.bound_of(variable)
        places = [each.holder for each in self.of_bound(bound).variables if each.holder.kind in CLASSES]
        return (Value("class", bound, tuple(places)),) if bound.symbol else UNKNOWN

    def enclosing(self, place: Place) -> Values:
        """What `self` or `this` is there."""
        for each in place.above():
            if each.kind == "impl_item" and (written := each.field("type")):
                return self._inference.annotations.value(written)
            if each.kind in CLASSES:
                name = each.field("name") or (each.parent.field("name") if each.kind == "class" else None)
                variable = binding(name) if name else None
                found = values.instances(self.class_of(variable)) if variable else UNKNOWN
                return (found[0]._replace(kind="instance", places=found[0].places or (each,)),)
        return UNKNOWN

    def _bases(self, value: Value) -> Values:
        annotations, bound = self._inference.annotations, value.bound
        if value.places and (value.places[0].source.is_python or value.places[0].source.is_script):
            return union(
                annotations.applied(base, written, value.given)
                if base.kind != "call_expression"
                else values.instances(self._inference.value(base))
                for place in value.places
                for base, written in _written_bases(place)
            )
        bases = self._bindings.bases(bound.path, bound.symbol) if bound and bound.symbol else []
        return union((Value("instance", each),) if each.symbol else OUTSIDE for each in bases)

    def lineage(self, value: Value) -> Values:
        """Itself, and then its base classes in the order that a member is looked for."""
        return self._inference.once(self._lineage, value._replace(kind="instance"))

    def _lineage(self, value: Value) -> Values:
        above = [
            each for base in self._bases(value) for each in (self.lineage(base) if base.bound else (base,))
        ]
        # A base that two others share comes after both.
        return (value, *reversed(dict.fromkeys(reversed(above))))

    def derives(self, child: Bound, parent: Bound) -> bool:
        return any(each.bound and each.bound[:2] == parent[:2] for each in self.ancestors(child))

    def ancestors(self, bound: Bound) -> Values:
        places = tuple(each.holder for each in self.of_bound(bound).variables if each.holder.kind in CLASSES)
        return self.lineage(Value("instance", bound, places))[1:]

    def of(self, value: Value, name: str, *, is_super: bool = False) -> list[Member]:
        """More than one for a field that a class sets and its base declares."""
        if value.kind in CONTAINERS or value.kind in ("outside", "foreign", "unknown"):
            return [Member({"unknown": None, "foreign": LIBRARY}.get(value.kind, NOT_OURS))]
        if value.kind == "record":
            return self._in_record(value, name)
        if value.kind in ("module", "function"):
            found = self._bindings.member(value.bound, name) if value.bound else []
            is_own = value.kind == "function" and name in ("call", "apply", "bind")
            return [*map(self.of_bound, found)] or [Member(NOT_OURS if is_own else None)]
        lineage, members = self.lineage(value)[is_super:], []
        for each in lineage:
            given = (*each.given, ("Self", values.instances((value,))))
            members += [member._replace(given=given) for member in self._own(each, name)]
            if members and members[-1].bound != NOT_OURS:
                break
        return members or self._missing(value, lineage, name)

    def _missing(self, value: Value, lineage: Values, name: str) -> list[Member]:
        if any(each.kind == "outside" or each.kind in CONTAINERS for each in lineage):
            return [Member(NOT_OURS, (), (("Self", UNKNOWN),))]
        # A test that is not understood may have shown it to be of a subclass.
        below = self.overriding(value.bound, name) if value.bound else []
        return [self.of_bound(each) for each in below] or [Member(None)]

    def overriding(self, bound: Bound, name: str) -> list[Bound]:
        """The members of this name in its subclasses, each as a guess."""
        found = []
        for path, symbol in self._bindings.graph.definitions(name)[:200]:
            defined = self._bindings.defined(path)
            holder = defined.get(owner(symbol))
            if holder and holder.kind in TYPES and self.derives(Bound(path, holder), bound):
                found.append(Bound(path, defined[symbol.qualified], True))
        return list(dict.fromkeys(found))

    def _own(self, value: Value, name: str) -> list[Member]:
        if value.kind == "record":
            return [each for each in self._in_record(value, name) if each.bound]
        found = self._bindings.own_member(value.bound, name) if value.bound else []
        members = [self.of_bound(each) for each in found]
        if any(each.symbol and each.symbol.kind != "field" for each in found):
            return members
        fields = tuple(each for place in value.places for each in self._set_in(place, name))
        if members:
            return [members[0]._replace(variables=(*members[0].variables, *fields))]
        return [Member(NOT_OURS, fields)] if fields else []

    def _set_in(self, definition: Place, name: str) -> Iterator[Variable]:
        """By `self.name = ...`, or as a constructor's `private name: T`."""
        source, variables = definition.source, self._inference.variables
        for each in variables.fields(source, name):
            is_own = each.name.parts[0].text in ("self", "this", "cls")
            if is_own and definition.holds(each.name) and each.name.within(CLASSES) == definition:
                yield each
        for each in variables.named(source, name) if source.is_script else ():
            is_kept = each.holder.has("accessibility_modifier") or each.holder.has("readonly")
            if is_kept and each.function and each.function.parent.parent == definition:
                yield each

    def _in_record(self, record: Value, name: str, seen: Values = ()) -> list[Member]:
        given = (*record.given, ("Self", (record,)))
        parts = record.places[0].parts
        named = [(each, each.field("name", "key")) for each in parts if each.kind != "index_signature"]
        own = tuple(
            Variable(key, each, (), None) for each, key in named if key and key.text.strip("\"'") == name
        )
        if own:
            return [Member(self.bound_of(own[0]), own, given)]
        for each in reversed(parts):
            if each.kind == "shorthand_property_identifier" and each.text == name:
                return self._inference.lookup(each)
            is_spread = each.kind == "spread_element" and each.parts
            if is_spread and (found := self._spread(each.parts[0], name, (*seen, record))):
                return found
            if each.kind == "index_signature":
                return [Member(NOT_OURS, (Variable(each, each, (), None),), given)]
        return [Member(None)]

    def _spread(self, written: Place, name: str, seen: Values) -> list[Member]:
        others = (each for each in self._inference.value(written) if each not in seen and len(seen) < 6)
        found = (
            self._in_record(each, name, seen) if each.kind == "record" else self.of(each, name)
            for each in others
        )
        return [member for members in found for member in members if member.variables]

    def this(self, place: Place) -> Values:
        function = place.within(FUNCTIONS - {"arrow_function", "lambda_expression", "closure_expression"})
        holder = place.within(CLASSES)
        if function and place.source.is_script and not (holder and function.holds(holder)):
            for first in parameters(function)[:1]:
                if parameter_name(first) == "this" and (written := first.field("type")):
                    return self._inference.annotations.value(written)
            around = function.parent.parent if function.parent.kind == "pair" else function.parent
            if around.kind != "class_body":
                return (Value("record", None, (around,)),) if around.kind == "object" else UNKNOWN
            if function.has("static"):
                return tuple(each._replace(kind="class") for each in self.enclosing(place))
        return self.enclosing(place)


def _written_bases(definition: Place) -> Iterator[tuple[Place, list[Place]]]:
    """Each one's name, with its type arguments."""
    listed = definition.field("superclasses")
    waiting = listed.parts if listed else [each for each in definition.parts if each.kind in _HERITAGE]
    while waiting:
        each = waiting.pop(0)
        if each.kind in _HERITAGE:
            waiting = each.parts + waiting
        elif each.kind != "keyword_argument":
            is_applied = each.kind in ("extends_clause", "generic_type", "subscript") and each.parts
            name = each.parts[0] if is_applied else each
            if not (definition.source.is_python and name.last_name in _EMPTY):
                yield name, type_arguments(each)
