"""What an expression stands for, and so which definition a use of a name leads to."""

from __future__ import annotations

import builtins
import re
from collections.abc import Callable, Hashable
from functools import cache
from typing import TypeVarTuple

from sia.code.bindings import LIBRARY, NOT_OURS, Bindings, Bound
from sia.code.facts import Reference
from sia.code.inference import values
from sia.code.inference.annotations import Annotations
from sia.code.inference.declarations import Declarations
from sia.code.inference.fixtures import fixture_for
from sia.code.inference.members import Member, Members
from sia.code.inference.narrowing import narrowed
from sia.code.inference.returns import Returns
from sia.code.inference.stores import Stores
from sia.code.inference.syntax import (
    ACCESSES,
    CALLS,
    CLASSES,
    CONSTRUCTIONS,
    FUNCTIONS,
    LAMBDAS,
    NAMES,
    STRINGS,
    Place,
    Source,
    access,
    callee,
    kinds,
)
from sia.code.inference.values import FOREIGN, OUTSIDE, UNKNOWN, Value, Values, union
from sia.code.inference.variables import INSIDE, REST, Variable, Variables, reaching
from sia.code.languages import SCRIPTS

LANGUAGES = SCRIPTS | {"python", "go", "rust", "java"}
# How many questions may wait on one another, which keeps well inside Python's own limit.
_DEEPEST = 40
_REQUIRED = re.compile(r"require\(|await import\(")
_Parts = TypeVarTuple("_Parts")
_AROUND = kinds(
    """parenthesized_expression non_null_expression satisfies_expression reference_expression generic_function
    instantiation_expression"""
)
_CASTS = kinds("as_expression type_assertion type_assertion_expression cast_expression type_cast_expression")
_LITERALS = STRINGS | kinds("integer float number true false regex comparison_operator not_operator")
_SUBSCRIPTS = kinds("subscript subscript_expression index_expression array_access")


class Inference:
    def __init__(self, bindings: Bindings) -> None:
        self.bindings = bindings
        self.source = cache(self._parse)
        self.variables = Variables()
        self.annotations = Annotations(self)
        self.declarations = Declarations(self)
        self.members = Members(self)
        self.returns = Returns(self)
        self.stores = Stores(self)
        self._answers: dict[Hashable, Values] = {}
        self._depth = 0
        self.on_lines = cache(self._by_line)

    def _parse(self, path: str) -> Source | None:
        from sia.code import extraction, grammars

        language = self.bindings.graph.languages.named(self.bindings.language(path))
        if language is None or not language.grammar:
            return None
        try:
            return Source(path, language, extraction.source_of(language, self.bindings.text(path)))
        except grammars.Unusable:
            return None

    def once(self, work: Callable[[*_Parts], Values], *parts: *_Parts) -> Values:
        """Keep the answer. A question that leads back to itself, or too deep, has an unknown one."""
        key = (work.__name__, *parts)
        if (found := self._answers.get(key)) is None:
            if self._depth > _DEEPEST:
                return UNKNOWN
            self._answers[key] = UNKNOWN
            self._depth += 1
            found = self._answers[key] = work(*parts)
            self._depth -= 1
        return found

    def _by_line(self, path: str, name: str) -> dict[int, list[Place]]:
        source, found = self.source(path), dict[int, list[Place]]()
        for each in source.words(name) if source else ():
            if each.end - each.start == len(name.encode(errors="replace")):
                found.setdefault(each.line, []).append(each)
        return found

    def written(self, path: str, use: Reference) -> list[Place]:
        """The name with its receiver, at each place on the line that the use may be."""
        from sia.code.fact_readers import dotted

        found = []
        for name in self.on_lines(path, use.name).get(use.line, ()):
            sides = access(name.parent)
            receiver = (dotted(sides[0].text[:300]) or "?") if sides and sides[1] == name else ""
            if receiver == use.receiver or (receiver and use.kind == "mention" and use.receiver):
                found.append(name.parent if receiver else name)
        called = [each for each in found if callee(each.parent) == each or each.kind in CALLS]
        return called if called and use.kind == "call" else found

    def resolve(self, path: str, use: Reference) -> list[Bound] | None:
        """Empty when its receiver is unknown, with LIBRARY when only in part. None when the syntax says nothing."""
        places = self.written(path, use) if self.bindings.language(path) in LANGUAGES else []
        if not places:
            return None
        found = [bound for place in places for bound in self._bounds(place, use)]
        return list(dict.fromkeys(each or LIBRARY for each in found)) if any(found) else []

    def may_reach(self, path: str, use: Reference, holder: Bound) -> bool | None:
        """Whether the receiver of a base class's method may be of the class `holder`. None when it is not read."""
        places = self.written(path, use) if self.bindings.language(path) in LANGUAGES else []
        receivers = [sides[0] for each in places if (sides := access(each))]
        found = union(self.value(each) for each in receivers if not _is_super(each))
        if not receivers:
            return None
        kin = {each.bound[:2] for each in self.members.ancestors(holder) if each.bound} | {holder[:2]}
        is_named = all(each.last_name[:1].isupper() for each in receivers)
        return any(
            each.kind == "unknown"
            or (each.bound and each.bound[:2] in kin and not (is_named and each.kind == "class"))
            for each in found
        )

    def _bounds(self, place: Place, use: Reference) -> list[Bound | None]:
        found: list[Bound | None] = []
        for member in self.lookup(place):
            held = self.of_member(member) if use.kind == "call" and member.bound == NOT_OURS else ()
            # A variable that holds a function is another name for it, and a parameter may be any other.
            is_alias = member.variables and all(each.kind == "function" and each.bound for each in held)
            is_passed = any(each.function for each in member.variables)
            aliased = [each.bound._replace(guessed=is_passed) for each in held if each.bound and is_alias]
            found += aliased or [member.bound]
            if use.kind == "mention" and member.variables and not access(place):
                fixture = fixture_for(self, member.variables[0])
                found += [fixture.bound] if fixture else []
        return found

    def lookup(self, place: Place) -> list[Member]:
        """What a name, or the last name of `a.b`, is declared as."""
        if not (sides := access(place)):
            return self._named(place)
        receiver, name = sides
        is_super = _is_super(receiver)
        holders = self.members.enclosing(place) if is_super else self.value(receiver)
        found = [one for each in holders for one in self.members.of(each, name.text, is_super=is_super)]
        if not any(each.bound for each in found) and (whole := self._imported_whole(place)):
            return whole
        # Of an intersection of types, or a union that a test has narrowed, only some have the member.
        if len(holders) > 1 and any(each.variables for each in found) and UNKNOWN[0] not in holders:
            return [each for each in found if each.bound]
        return found or [Member(None)]

    def _imported_whole(self, place: Place) -> list[Member]:
        """`import a.b` binds the two names as one."""
        text = place.text if place.source.is_python and place.end - place.start < 200 else ""
        return [*map(self.members.of_bound, self.bindings.exported(place.source.path, text))] if text else []

    def _named(self, place: Place) -> list[Member]:
        source, name = place.source, place.text
        facts, line = self.bindings.graph.facts(source.path), (source.outer or place).line
        imports = [each for each in facts.imports if each.alias == name and each.kind != "export"]
        seen = self.variables.seen_from(place, name)
        # In a script, `const x = require(...)` looks like any other variable.
        seen = [each for each in seen if not (imports and _REQUIRED.match(_value_text(each)))]
        is_local = seen and seen[0].scope != (source.outer or place).source.root
        imports = (
            [] if is_local else [each for each in imports if self.bindings.can_see(source.path, each, line)]
        )
        inner = [each for each in imports if not self.bindings.can_see(source.path, each, 0)]
        found = [one for each in inner[-1:] or imports for one in self.bindings.imported(source.path, each)]
        members = [*map(self.members.of_bound, dict.fromkeys(found))]
        if seen and not inner:
            is_definition = all(each.holder.kind in FUNCTIONS | CLASSES for each in seen)
            if not is_definition and not source.is_script and not source.outer:
                stated = [each for each in seen if source.is_python and each.holder.field("type")]
                seen = list(dict.fromkeys((*stated, *reaching(seen, place))))
            # Python may import a name under one condition and define it under another.
            return [Member(self.members.bound_of(seen[-1]), tuple(seen)), *members]
        if members or (found := self.bindings.visible(source.path, name, line)):
            return members or [*map(self.members.of_bound, found)]
        if source.is_python:
            return [Member(NOT_OURS if hasattr(builtins, name) else None)]
        is_module = source.is_script and self.bindings.graph.facts(source.path).imports
        is_global = not imports and (is_module or not self.bindings.graph.definitions(name))
        return [Member(NOT_OURS if is_global else None)]

    def value(self, place: Place) -> Values:
        return self.once(self._value, place)

    def _value(self, place: Place) -> Values:
        kind = place.kind
        if kind in NAMES or kind in ACCESSES:
            return () if place.text == "undefined" else self.accessed(place)
        if kind in ("this", "self"):
            return self.members.this(place)
        if kind in CALLS or kind in CONSTRUCTIONS:
            return self.returns.of_call(place)
        if kind in LAMBDAS or kind == "object":
            return (Value("record" if kind == "object" else "function", None, (place,)),)
        if kind in ("none", "null", "undefined", "nil", "null_literal"):
            return ()
        if kind in _LITERALS:
            return OUTSIDE
        if kind == "class":
            return tuple(each._replace(kind="class") for each in self.members.enclosing(place.parts[-1]))
        return self._composed(place) if place.parts else self._collection(place)

    def _composed(self, place: Place) -> Values:
        kind, parts = place.kind, place.parts
        operator = sign.text if (sign := place.field("operator")) else ""
        if kind in _CASTS:
            stated = place.field("type") or (parts[0].parts[0] if kind == "type_assertion" else parts[-1])
            return self.value(parts[0]) if len(parts) == 1 else self.annotations.value(stated)
        if kind in _AROUND or (kind == "unary_expression" and operator in ("&", "*", "")):
            return self.value(place.field("value") or parts[0])
        if kind in ("await", "await_expression"):
            return values.awaited(self.value(parts[0]))
        if kind == "try_expression":
            return self.step(self.value(parts[0]), INSIDE)
        if kind in ("conditional_expression", "ternary_expression") and len(parts) == 3:
            return union(map(self.value, (parts[kind == "ternary_expression"], parts[2])))
        if operator in ("or", "||", "??"):
            return union(map(self.value, parts))
        if operator in ("and", "&&") or kind in (
            "assignment",
            "assignment_expression",
            "named_expression",
            "keyword_argument",
        ):
            return self.value(parts[-1])
        if kind in ("binary_operator", "binary_expression"):
            return union(map(values.vague, self.value(parts[0]))) or UNKNOWN
        if kind in _SUBSCRIPTS:
            holders, index = self.value(parts[0]), parts[-1]
            if index.kind == "slice" or any(each.kind == "class" for each in holders):
                return holders
            if index.kind in STRINGS and any(each.kind == "record" for each in holders):
                return self.step(holders, index.text.strip("\"'"))
            return self.step(
                holders, int(index.text) if index.text.isdecimal() and len(index.text) < 4 else None
            )
        return self._collection(place)

    def _collection(self, place: Place) -> Values:
        kind, parts = place.kind, place.parts[:12]
        if kind in ("tuple", "expression_list", "tuple_expression"):
            is_single = kind == "expression_list" and len(parts) == 1
            return self.value(parts[0]) if is_single else values.row(*map(self.value, parts))
        if kind in (
            "list",
            "set",
            "array",
            "list_comprehension",
            "set_comprehension",
            "generator_expression",
        ):
            held = parts if kind in ("list", "set", "array") else parts[:1]
            return values.items(union(map(self.value, held)) or UNKNOWN)
        if kind in ("list_splat", "spread_element") and parts:
            return self.elements(self.value(parts[0]), place)
        if kind in ("dictionary", "dictionary_comprehension"):
            pairs = (each.parts[-1] for each in parts if each.kind == "pair")
            return values.mapping(UNKNOWN, union(map(self.value, pairs)) or UNKNOWN)
        return UNKNOWN

    def accessed(self, place: Place) -> Values:
        members = self.lookup(place)
        earlier = (
            each
            for member in members
            for each in member.variables
            if each.scope and each.name.source is place.source
        )
        function = place.within(FUNCTIONS - LAMBDAS)
        since = max((each.name.start for each in earlier if each.name.start < place.start), default=0)
        if classes := narrowed(place, max(since, function.start if function else 0)):
            return union(
                map(
                    self.annotations.value,
                    (one for each in classes for one in (each.parts if each.kind == "tuple" else [each])),
                )
            )
        sides = access(place)
        if sides and sides[1].text in ("prototype", "__class__"):
            kind = "instance" if sides[1].text == "prototype" else "class"
            return tuple(each._replace(kind=kind) if each.bound else each for each in self.value(sides[0]))
        return union(map(self.of_member, members))

    def of_member(self, member: Member) -> Values:
        bound = member.bound
        if member.variables:
            return self.declarations.value(member.variables, member.given)
        if bound and not bound.path:
            # What a class inherits from a library, as Django's `objects`, often gives the class back.
            return UNKNOWN if member.given else FOREIGN if bound.guessed else OUTSIDE
        if bound and (bound.symbol is None or bound.symbol.kind == "module"):
            return (Value("module", bound),)
        return UNKNOWN

    def step(self, holders: Values, step: int | str | None) -> Values:
        """A member by its name, an element by its index, or with None any element."""
        if step == REST:
            return holders
        if step == INSIDE:
            return union(each.holds[0] if each.kind == "items" else UNKNOWN for each in holders)
        if isinstance(step, str):
            return union(self.of_member(one) for each in holders for one in self.members.of(each, step))
        return union(self._element(each, step) for each in holders)

    def _element(self, holder: Value, index: int | None) -> Values:
        if holder.kind == "record":
            parts = holder.places[0].parts
            stated = (each.field("type") for each in parts if each.kind == "index_signature")
            return union(self.annotations.value(each, holder.given) for each in stated if each) or UNKNOWN
        return self._by_protocol(holder, "__getitem__", index)

    def _by_protocol(self, holder: Value, method: str, index: int | None = None) -> Values:
        if holder.kind != "instance":
            return values.indexed(holder, index)
        if own := tuple(each for each in self.step((holder,), method) if each.kind == "function"):
            found = self.returns.of(own, None)
            return found if method == "__getitem__" else self.step(found, INSIDE)
        return union(values.indexed(each) for each in self.members.lineage(holder) if each.holds) or UNKNOWN

    def elements(self, holders: Values, place: Place) -> Values:
        """What a loop at `place` takes from them."""
        return union(
            (each.holds[0] if place.source.is_python else values.row(*each.holds))
            if each.kind == "mapping"
            else self._by_protocol(each, "__iter__")
            for each in holders
        )


def _value_text(variable: Variable) -> str:
    value = variable.holder.field("value")
    return value.text[:40] if value else ""


def _is_super(receiver: Place) -> bool:
    return receiver.kind == "super" or (receiver.kind == "call" and callee(receiver).text == "super")
