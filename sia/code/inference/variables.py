"""Where a name is declared or given a value, and which of those places a use of it can see."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from sia.code.inference.syntax import ACCESSES, CLASSES, FUNCTIONS, LAMBDAS, Place, Source, kinds

# What binds a name, under the field that holds the name.
_BINDERS = {
    "left": kinds(
        """assignment for_statement for_in_clause for_in_statement assignment_expression short_var_declaration
        range_clause type_alias_statement"""
    ),
    "name": FUNCTIONS
    | CLASSES
    | kinds(
        """named_expression variable_declarator default_parameter typed_default_parameter parameter_declaration
        variadic_parameter_declaration var_spec formal_parameter enhanced_for_statement resource type_parameter
        catch_formal_parameter type_alias_declaration type_alias type_item internal_module public_field_definition
        property_signature field_declaration static_item const_item"""
    ),
    "pattern": kinds(
        "required_parameter optional_parameter parameter let_declaration let_condition for_expression match_arm"
    ),
    "alias": kinds("as_pattern type_switch_statement"),
    "parameter": kinds("catch_clause arrow_function"),
    "parameters": kinds("lambda_expression"),
    "key": kinds("pair"),
    "property": kinds("field_definition"),
}
_FIELD_OF = {kind: field for field, binders in _BINDERS.items() for kind in binders}
_LISTS = kinds(
    "parameters lambda_parameters formal_parameters parameter_list closure_parameters inferred_parameters"
)
_SEQUENCES = kinds("pattern_list tuple_pattern list_pattern array_pattern expression_list tuple")
_WRAPPERS = kinds("as_pattern_target mut_pattern ref_pattern reference_pattern match_pattern")
_RESTS = kinds("list_splat_pattern dictionary_splat_pattern rest_pattern")
_MEMBERS = kinds(
    """method_definition method_signature abstract_method_signature method_declaration constructor_declaration
    method_elem public_field_definition field_definition property_signature field_declaration pair
    assignment_expression"""
)
_PYTHON_SCOPES = kinds(
    """function_definition lambda class_definition list_comprehension set_comprehension dictionary_comprehension
    generator_expression"""
)
_BLOCKS = FUNCTIONS | kinds(
    """statement_block block for_statement if_statement if_expression while_expression switch_body class_body
    try_with_resources_statement catch_clause declaration_list"""
)
_OWN_SCOPES = kinds(
    "for_in_statement enhanced_for_statement for_expression match_arm catch_clause type_switch_statement"
)
# Steps into a value that are no index or key: the rest of a list, and what `Some(x)` holds.
REST, INSIDE = "...", "()"


class Variable(NamedTuple):
    name: Place
    # The assignment, loop, parameter or definition.
    holder: Place
    # From the holder's value to the name's, for one that is taken apart: `(0, "id")` in `[{id}] = rows`.
    steps: tuple[int | str, ...]
    # None for a member, and for an assignment that declares nothing.
    scope: Place | None
    # The function whose parameter it is.
    function: Place | None = None


def _step(inner: Place, outer: Place) -> tuple[int | str, ...] | None:
    kind = outer.kind
    if kind in _SEQUENCES:
        # Commas are counted, since a script may leave a place empty, as in `[, b]`.
        return (sum(each.type == "," and each.start_byte < inner.start for each in outer.node.children),)
    if kind in _RESTS:
        return (REST,)
    if kind == "pair_pattern":
        key = outer.field("key")
        return (key.text,) if key and key != inner else None
    if kind in ("assignment_pattern", "object_assignment_pattern"):
        return () if outer.field("left") == inner else None
    if kind == "tuple_struct_pattern":
        return None if outer.field("type") == inner else (INSIDE,)
    return () if kind in _WRAPPERS or kind == "object_pattern" else None


def binding(name: Place) -> Variable | None:
    """None where the name is only read."""
    steps: tuple[int | str, ...] = (name.text,) * (name.kind == "shorthand_property_identifier_pattern")
    inner, holder = name, name.parent
    while (step := _step(inner, holder)) is not None:
        steps, inner, holder = (*step, *steps), holder, holder.parent
    if holder.kind in _LISTS:
        return Variable(name, inner, steps, holder.parent, holder.parent)
    field = _FIELD_OF.get(holder.kind)
    if holder.kind == "typed_parameter":
        if holder.parts[0] != inner:
            return None
    elif holder.kind == "arrow_function" or holder.kind == "lambda_expression":
        is_parameter = holder.field("parameter", "parameters") == inner
        return Variable(name, inner, steps, holder, holder) if is_parameter else None
    elif not field or inner.node not in holder.node.children_by_field_name(field):
        return None
    if holder.parent.kind in _LISTS:
        function = holder.parent.parent
        return Variable(name, holder, steps, function, function)
    return Variable(name, holder, steps, None if name.kind in ACCESSES else _scope(holder))


def _scope(holder: Place) -> Place | None:
    if holder.source.is_python:
        return holder.within(_PYTHON_SCOPES) or holder.source.root
    if holder.kind in _MEMBERS:
        return None
    if holder.kind == "type_parameter":
        return holder.parent.parent
    if holder.kind in _OWN_SCOPES or holder.kind in LAMBDAS:
        return holder
    is_hoisted = holder.source.is_script and holder.parent.kind == "variable_declaration"
    return holder.within(FUNCTIONS if is_hoisted else _BLOCKS) or holder.source.root


def _sees(use: Place, variable: Variable) -> bool:
    scope, holder = variable.scope, variable.holder
    if scope is None or not scope.holds(use):
        return False
    if scope.kind == "class_definition":
        # A method's body does not see its class's names, and nor does the line that binds one.
        function = use.within(FUNCTIONS)
        body = function.field("body") if function and scope.holds(function) else None
        return holder.end <= use.start and not (body and body.holds(use))
    if variable.function and use.source.is_python:
        body = scope.field("body")
        return use == variable.name or bool(body and body.holds(use))
    return True


class Variables:
    def __init__(self) -> None:
        self.named = cache(self._named)
        self.fields = cache(self._fields)

    def _named(self, source: Source, name: str) -> list[Variable]:
        places = (each for each in source.words(name, ".") if each.end - each.start == len(name.encode()))
        return [found for each in places if (found := binding(each))]

    def _fields(self, source: Source, name: str) -> list[Variable]:
        """Where it is assigned as `something.name`."""
        places = (each.parent for each in source.words(name, ".("))
        return [
            found
            for each in dict.fromkeys(places)
            if each.kind in ACCESSES and each.last_name == name and (found := binding(each))
        ]

    def seen_from(self, use: Place, name: str) -> list[Variable]:
        """Those of the innermost scope that has any, in the order that they are written."""
        use = use.source.outer or use
        found = [each for each in self.named(use.source, name) if _sees(use, each)]
        innermost = min((each.scope for each in found if each.scope), key=_size, default=None)
        return [each for each in found if each.scope == innermost]

    def assignments(self, declared: Variable) -> list[Variable]:
        """A script's `x = ...`, away from its `let x`."""
        return [
            each
            for each in self.named(declared.name.source, declared.name.text)
            if each.holder.kind == "assignment_expression" and declared.scope
            if declared.scope.holds(each.name) and declared in self.seen_from(each.name, each.name.text)
        ]


def _size(place: Place) -> int:
    return place.end - place.start


def reaching(variables: list[Variable], use: Place) -> list[Variable]:
    """Those whose value the name may have there: the last that surely ran before, and any that may have since."""
    if len(variables) == 1 or use.within(FUNCTIONS) != _function_of(variables[0]):
        return variables
    found: list[Variable] = []
    for each in variables:
        holder = each.holder
        value = holder.field("right", "value")
        if holder.kind == "for_in_clause":
            found = [each]
        elif each.name.start < use.start and not (value and value.holds(use)):
            is_loop = holder.kind == "for_statement"
            block = holder if is_loop else holder.within(kinds("block except_clause"))
            found = [each] if each.function or block is None or block.holds(use) else [*found, each]
    return found or variables


def _function_of(variable: Variable) -> Place | None:
    return variable.function or variable.holder.within(FUNCTIONS)
