"""When the class that was worked out for a receiver is no proof.

Any code may set a field, a global or a parameter, whatever its annotation says, and a library may call any method of
what it is given. So an object's class is sure only inside the function that makes it, and in its own methods.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import chain

from sia.code import places_of_use
from sia.code.bindings import TYPES, Bound
from sia.code.call_graph import Calls, is_use_at
from sia.code.graph import Definition
from sia.code.guesses import are_kin
from sia.code.inference.stores import sets_outer
from sia.code.inference.syntax import (
    CALLS,
    CLASSES,
    CONSTRUCTIONS,
    FUNCTIONS,
    STRINGS,
    Place,
    Source,
    access,
    arguments,
    callee,
    decorator_names,
    is_property,
    kinds,
    parameter_name,
    parameters,
)
from sia.code.inference.variables import Variable, binding

_AROUND = kinds("parenthesized_expression non_null_expression")
_LITERALS = STRINGS | kinds("list tuple set dictionary array regex integer float number")
# These members give the object's class or all its members, which is as good as the object.
_OPENINGS = kinds("__class__ __dict__ __new__ __getattribute__ constructor prototype __proto__")


def _local(variable: Variable | None) -> list[Place] | None:
    """Every other mention of a function's variable that is given one value and no type. None for any other."""
    if variable is None or variable.function or variable.steps or variable.holder.field("type"):
        return None
    name, scope, around = variable.name, variable.scope, variable.holder.within(FUNCTIONS | CLASSES)
    is_plain = variable.holder.kind in ("assignment", "variable_declarator")
    if not (is_plain and scope and around and around.kind in FUNCTIONS) or sets_outer(variable):
        return None
    others = [
        each
        for each in name.source.words(name.text)
        if scope.holds(each) and each != name and each.kind.endswith(("identifier", "identifier_pattern"))
        if not ((sides := access(each.parent)) and sides[1] == each)
    ]
    return None if any(map(binding, others)) else others


def _is_a_type(value: Place) -> bool:
    """Python's grammar takes `type(self).kind = Cart` for an alias of a type, and `Annotated` may hold any value."""
    around = value.within(kinds("type_alias_statement argument_list"))
    is_value = value.source.is_python and (around is not None or value.kind in CALLS)
    return places_of_use.is_a_type(value.node) and not is_value


def _stays(value: Place) -> bool:
    """Whether a class or an object is only used there: made, tested, or asked for a member."""
    outer, sides = value.parent, access(value.parent)
    is_made = outer.kind in CALLS | CONSTRUCTIONS and callee(outer) == value
    if outer.kind in _AROUND or is_made or (sides and (sides[1] == value or sides[1].text in _OPENINGS)):
        return _stays(outer)
    if sides or outer.kind == "expression_statement" or _is_a_type(value):
        return True
    if outer.field("right", "value") == value and (name := outer.field("left", "name")):
        reads = _local(binding(name)) if outer.parent.kind != "assignment" else None
        if reads is not None:
            return all(map(_stays, reads))
    return outer.has("instanceof") or callee(outer.parent).text in ("isinstance", "issubclass")


def _selves(definition: Place) -> Iterator[Place]:
    """Where the code of a class names its own object, or the class."""
    source, names = definition.source, {"this"}
    if source.is_python:
        waiting = [definition]
        for each in waiting:
            waiting += each.parts if each.kind not in FUNCTIONS else ()
        functions = (each for each in waiting if each.kind in FUNCTIONS)
        own = (each for each in functions if "staticmethod" not in decorator_names(each))
        names = {"__class__", *(parameter_name(first) for each in own for first in parameters(each)[:1])}
    for name in sorted(names):
        for each in filter(definition.holds, source.words(name)):
            variable = binding(each)
            if each.kind in ("this", "identifier") and not (variable and variable.function):
                yield each


class Receivers:
    def __init__(self, calls: Calls) -> None:
        self._calls, self._inference = calls, calls.inference
        self.family = cache(self._family)
        self.handed_on = cache(self._handed_on)
        self._saying = cache(calls.saying)

    def _family(self, made: Definition) -> list[Definition]:
        """A class, and all that extend it."""
        found = [made]
        for each in found:
            heirs = (use.user for use in self._calls.uses(each, with_mentions=False) if use.kind == "extends")
            found += [one for one in dict.fromkeys(heirs) if one.symbol.kind in TYPES and one not in found]
        return found

    def definitions(self, made: Definition) -> list[Place]:
        """The classes whose code may run on an object of this one."""
        members = self._inference.members
        own = (each.holder for one in self.family(made) for each in members.of_bound(Bound(*one)).variables)
        above = (
            place
            for one in self.family(made)
            for each in members.ancestors(Bound(*one))
            for place in each.places
        )
        return [each for each in dict.fromkeys((*own, *above)) if each.kind in CLASSES]

    def _handed_on(self, made: Definition) -> tuple[str, int] | None:
        """The first place where the class, or an object of it, is passed, stored or returned."""
        family = self.family(made)
        for each in family:
            for use in self._calls.uses(each, everywhere=True):
                path = use.user.path
                is_heir = use.kind == "extends" and use.user in family
                if use.kind == "import" or is_heir:
                    continue
                names = {each.symbol.name}
                names |= {one.alias for one in self._calls.graph.facts(path).imports if one.name in names}
                places = [
                    one for name in names for one in self._inference.on_lines(path, name).get(use.line, [])
                ]
                if not places or not all(map(self._is_kept_in, places)):
                    return path, use.line
        selves = (one for each in self.definitions(made) for one in _selves(each))
        return next(((each.source.path, each.line) for each in selves if not _stays(each)), None)

    def _is_kept_in(self, name: Place) -> bool:
        is_exported = places_of_use.only_exports(name.node) and not name.within(CONSTRUCTIONS)
        return not is_use_at(name.source.root.node, name.start) or is_exported or _stays(name)

    def _is_sure(self, value: Place) -> bool:
        """Whether the text alone says what it is: a definition, a module, a literal, a new object or `self`."""
        if value.kind in _AROUND:
            return self._is_sure(value.parts[0])
        if value.kind in _LITERALS or value.kind in ("this", "super"):
            return True
        if value.kind in CALLS | CONSTRUCTIONS:
            made = callee(value)
            is_class = made.last_name[:1].isupper() or made.text in ("super", "str", "list", "dict", "set")
            found = {each.kind for each in self._inference.value(made)}
            return (found == {"class"} or (found == {"outside"} and is_class)) and self._is_sure(made)
        sides = access(value)
        if not (self._is_sure(sides[0]) if sides else value.kind == "identifier"):
            return False
        return all(
            self._is_fixed(each) for member in self._inference.lookup(value) for each in member.variables
        )

    def _is_fixed(self, variable: Variable) -> bool:
        holder = variable.holder
        if variable.function:
            return holder.source.is_python and holder.text in ("self", "cls")
        if holder.kind in FUNCTIONS | CLASSES:
            return not is_property(holder)
        value, reads = holder.field("right", "value"), _local(variable)
        if value is None or reads is None or any(each.start < value.end for each in reads):
            return False
        return self._is_sure(value)

    def _sources(self, name: str, near: Source) -> Iterator[Source]:
        language = self._calls.bindings.language
        paths = (each for each in self._saying(name) if are_kin(language(each), near.language.name))
        return filter(None, map(self._inference.source, paths))

    def _replacing(self, called: Place) -> Iterator[Place]:
        """What may put something else under a name of this call, as a test's patch does."""
        variables, sides, name = self._inference.variables, access(called), called.last_name
        if sides:
            yield from self._replacing(
                callee(sides[0]) if sides[0].kind in CALLS | CONSTRUCTIONS else sides[0]
            )
        elif called.kind != "identifier" or name in ("self", "cls"):
            return
        own = [each for member in self._inference.lookup(called) for each in member.variables]
        if any(_local(each) is not None for each in own):
            return
        for source in self._sources(name, called.source):
            fields = (
                each
                for each in variables.fields(source, name)
                if sides or each.name.parts[0].text not in ("self", "this")
            )
            stores = (*fields, *filter(sets_outer, variables.named(source, name)))
            yield from (each.name for each in stores if each not in own)
            for each in source.words(name):
                is_quoted = each.kind in ("string_content", "string_fragment") and each.last_name == name
                if is_quoted and each.within(CALLS | {"subscript", "subscript_expression"}):
                    yield each

    def _patching(self, near: Source) -> Iterator[Place]:
        """What sets a member by a computed name."""
        for source in self._sources("setattr", near):
            for each in source.words("setattr"):
                call = each.within(CALLS) if each.kind == "identifier" else None
                if call and not any(one.kind in STRINGS for one in arguments(call)[:2]):
                    yield each

    def of_calls(self, called: list[Place]) -> Iterator[str]:
        """Why these calls may arrive elsewhere than where they were placed."""
        for each in called:
            if (sides := access(each)) and not self._is_sure(sides[0]):
                yield f"The receiver of {each.last_name} at {each.source.path}:{each.line} may be of another class."
        for each in called:
            for store in chain(
                self._replacing(each), self._patching(each.source) if each == called[0] else ()
            ):
                yield f"{store.source.path}:{store.line} may replace what is called at {each.source.path}:{each.line}."
