"""The value of a variable, a parameter or a field, from its annotation or else from what it is given."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sia.code.inference import values
from sia.code.inference.fixtures import fixture_for
from sia.code.inference.syntax import (
    CLASSES,
    FUNCTIONS,
    Place,
    arguments,
    decorator_names,
    decorators,
    is_property,
    kinds,
    parameter_name,
    parameters,
    results,
)
from sia.code.inference.values import OUTSIDE, UNKNOWN, Given, Value, Values, union
from sia.code.inference.variables import INSIDE, REST, Variable

if TYPE_CHECKING:
    from sia.code.inference.expressions import Inference

_LOOPS = kinds(
    "for_statement for_in_clause for_in_statement enhanced_for_statement for_expression range_clause"
)


class Declarations:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference

    def value(self, variables: Sequence[Variable], given: Given = ()) -> Values:
        return self._inference.once(self._of_variables, tuple(variables), given)

    def _of_variables(self, variables: tuple[Variable, ...], given: Given) -> Values:
        held = [each for each in variables if not each.holder.kind.startswith(("interface", "type_alias"))]
        if not held:
            return UNKNOWN
        if all(each.holder.kind in FUNCTIONS and not each.function for each in held):
            return self._function(held, given)
        stated = [each for each in held if _annotation(each)]
        if stated and values.is_known(found := self._variable(stated[0], given)):
            # Python's checkers go by the value that a local variable was last given.
            later = [each for each in held if each.scope and each.name.start > stated[0].name.start]
            assigned = union(self._variable(each, given) for each in later if each.scope == stated[0].scope)
            is_narrower = assigned and all(each.kind == "instance" for each in assigned)
            return assigned if is_narrower and stated[0].name.within(FUNCTIONS) else found
        found = union(self._variable(each, given) for each in held)
        if not values.is_known(found) and held[0].name.source.is_script:
            assigned = union(
                self._variable(each, given) for each in self._inference.variables.assignments(held[0])
            )
            return (*assigned, *found) if held[0].function else assigned or UNKNOWN
        return found or UNKNOWN

    def _function(self, variables: list[Variable], given: Given) -> Values:
        places, bound = (
            tuple(each.holder for each in variables),
            self._inference.members.bound_of(variables[0]),
        )
        if is_property(places[0]):
            return self._inference.returns.of((Value("function", None, places[:1], given=given),), None)
        # A decorator may put an object in the function's place, as click's `@group()` does.
        for each in decorators(places[-1]) if places[-1].source.is_python else ():
            made = self._inference.returns.of(self._inference.value(each), None)
            if objects := tuple(one for one in made if one.kind == "instance"):
                return objects
        return (Value("function", bound if bound.symbol else None, places, given=given),)

    def _variable(self, variable: Variable, given: Given) -> Values:
        holder, steps = variable.holder, variable.steps
        if holder.kind in CLASSES:
            return self._inference.members.class_of(variable)
        if holder.kind in FUNCTIONS and not variable.function:
            return self._function([variable], given)
        if holder.kind == "internal_module":
            return (Value("module", self._inference.members.bound_of(variable)),)
        stated = _annotation(variable)
        found = self._inference.annotations.value(stated, given) if stated else UNKNOWN
        if holder.source.is_python and steps[-1:] == (REST,) and variable.function:
            return values.mapping(OUTSIDE, found) if holder.text.startswith("**") else values.items(found)
        if not values.is_known(found):
            found = self._parameter(variable) if variable.function else self._assigned(variable)
        if holder.kind in ("short_var_declaration", "range_clause"):
            # Go puts even one name in a list, and `x, ok :=` may take one value.
            is_whole = len(variable.name.parent.parts) == 1 or not any(each.kind == "tuple" for each in found)
            steps = () if is_whole and steps == (0,) and holder.kind != "range_clause" else steps
        for step in steps:
            found = self._inference.step(found, step)
        if holder.kind in ("variable_declarator", "assignment_expression") and len(found) == 1:
            bound = self._inference.members.bound_of(variable)
            if bound.symbol and found[0].kind == "function" and not found[0].bound:
                return (found[0]._replace(bound=bound),)
        return found

    def _assigned(self, variable: Variable) -> Values:
        holder = variable.holder
        if holder.kind == "as_pattern":
            found = self._inference.value(holder.parts[0])
            if holder.within(kinds("with_item block")) in (None, holder.within(kinds("block"))):
                return values.instances(found)
            return union(map(self._entered, found))
        written = holder.field("right", "value")
        if written is None:
            return UNKNOWN
        found = self._appended(variable) if written.text == "[]" else self._inference.value(written)
        if holder.kind == "range_clause":
            return values.row(UNKNOWN, self._inference.step(found, None))
        if holder.kind == "for_in_statement" and not holder.has("of"):
            return OUTSIDE
        return self._inference.elements(found, holder) if holder.kind in _LOOPS else found

    def _entered(self, manager: Value) -> Values:
        if manager.kind != "instance":
            return values.indexed(manager) if manager.holds else (manager,)
        methods = union(self._inference.step((manager,), name) for name in ("__enter__", "__aenter__"))
        return self._inference.returns.of(tuple(each for each in methods if each.places), None) or (manager,)

    def _parameter(self, variable: Variable) -> Values:
        function, holder = variable.function, variable.holder
        listed = parameters(function) if function else []
        if function is None or holder not in listed:
            return UNKNOWN
        position = listed.index(holder)
        if function.kind != "function_definition":
            found = self._inference.returns.passed_to(function, position)
        elif position == 0 and (own := self._receiver(function)):
            return own
        elif fixture := fixture_for(self._inference, variable):
            made = self._inference.returns.of(self._inference.of_member(fixture), None)
            is_yielded = any(results(each.holder, "yield") for each in fixture.variables)
            return (
                self._inference.step(made, INSIDE) if is_yielded else made if fixture.variables else OUTSIDE
            )
        else:
            found = self._inherited(
                function, variable.name.text
            ) or self._inference.returns.passed_by_decorator(function, position)
        default = holder.field("value")
        is_open = default is None or values.is_known(found)
        return found if is_open or default is None else union((self._inference.value(default), UNKNOWN))

    def _inherited(self, function: Place, parameter: str) -> Values:
        """From the annotation in the method that it overrides."""
        members, name = self._inference.members, function.field("name")
        above = (
            (each.holder, member.given)
            for own in self._receiver(function)
            for member in members.of(own, name.text if name else "", is_super=True)
            for each in member.variables[:1]
        )
        return union(
            self._inference.annotations.value(stated, given)
            for method, given in above
            for each in parameters(method)
            if parameter_name(each) == parameter and (stated := each.field("type"))
        )

    def _appended(self, variable: Variable) -> Values:
        """What a list that starts empty is given."""
        # Any file may add to a list at the top of a module.
        scope = variable.scope if variable.scope != variable.name.source.root else None
        names = variable.name.source.words(variable.name.text) if scope else ()
        calls = (
            each.parent.parent
            for each in names
            if scope and scope.holds(each) and each.parent.last_name in ("append", "push")
        )
        return values.items(
            union(self._inference.value(each) for call in calls for each in arguments(call)) or UNKNOWN
        )

    def _receiver(self, function: Place) -> Values:
        """What the first parameter of a Python method is. Empty for any other function."""
        holder, marks = function.within(FUNCTIONS | CLASSES), decorator_names(function)
        if holder is None or holder.kind not in CLASSES or "staticmethod" in marks:
            return ()
        found = self._inference.members.enclosing(function)
        is_class = "classmethod" in marks or parameters(function)[0].text == "cls"
        return tuple(each._replace(kind="class") for each in found) if is_class else found


def _annotation(variable: Variable) -> Place | None:
    holder = variable.holder
    if holder.kind in CLASSES or holder.kind in FUNCTIONS:
        return None
    return holder.field("type") or (
        holder.parent.field("type") if holder.kind == "variable_declarator" else None
    )
