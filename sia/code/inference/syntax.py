"""A parsed file and the places in it. The grammars' names for one construct are listed together."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from sia.code.languages import SCRIPTS, Language

if TYPE_CHECKING:
    from tree_sitter import Node


def kinds(words: str) -> frozenset[str]:
    return frozenset(words.split())


NAMES = kinds("identifier type_identifier package_identifier shorthand_property_identifier")
ACCESSES = kinds(
    """attribute member_expression selector_expression field_expression field_access scoped_identifier
    nested_identifier nested_type_identifier qualified_type scoped_type_identifier member_type"""
)
CALLS = kinds("call call_expression method_invocation")
CONSTRUCTIONS = kinds("new_expression object_creation_expression composite_literal struct_expression")
LAMBDAS = kinds(
    "lambda arrow_function function_expression generator_function func_literal closure_expression lambda_expression"
)
SIGNATURES = kinds(
    """function_signature method_signature abstract_method_signature method_elem function_signature_item
    function_type call_signature construct_signature constructor_type"""
)
FUNCTIONS = (LAMBDAS | SIGNATURES) | kinds(
    """function_definition function_declaration generator_function_declaration method_definition
    method_declaration constructor_declaration function_item"""
)
CLASSES = kinds(
    """class_definition class_declaration abstract_class_declaration class interface_declaration record_declaration
    enum_declaration type_spec struct_item enum_item trait_item"""
)
STRINGS = kinds(
    "string concatenated_string template_string string_literal interpreted_string_literal raw_string_literal"
)


class Source:
    """A file, or the text of a quoted annotation, whose names mean what they do at `outer`."""

    def __init__(self, path: str, language: Language, data: bytes, outer: Place | None = None) -> None:
        from sia.code import grammars

        self.path, self.language, self.data, self.outer = path, language, data, outer
        self.is_python, self.is_script = language.name == "python", language.name in SCRIPTS
        self.root = Place(self, grammars.parse(language, data)[0].root_node)

    def at(self, offset: int) -> Place:
        node = self.root.node.named_descendant_for_byte_range(offset, offset + 1)
        return Place(self, node) if node else self.root

    def words(self, name: str, unless_before: str = "") -> Iterator[Place]:
        """What holds each occurrence of a whole word: an identifier, or a string or comment around it."""
        word = re.escape(name.encode(errors="replace"))
        # A pattern that starts with its literal is searched for many times faster.
        pattern = rb"%b(?![\w$%b])(?<![\w$]%b)" % (word, unless_before.encode(), word)
        return (self.at(found.start()) for found in re.finditer(pattern, self.data))


class Place(NamedTuple):
    source: Source
    node: Node

    @property
    def kind(self) -> str:
        return self.node.type

    @property
    def text(self) -> str:
        return self.source.data[self.node.start_byte : self.node.end_byte].decode(errors="ignore")

    @property
    def start(self) -> int:
        return self.node.start_byte

    @property
    def end(self) -> int:
        return self.node.end_byte

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def parent(self) -> Place:
        """The root is its own parent."""
        return Place(self.source, self.node.parent or self.node)

    @property
    def parts(self) -> list[Place]:
        return [Place(self.source, each) for each in self.node.named_children if not each.is_extra]

    @property
    def last_name(self) -> str:
        """`fixture` for `pytest.fixture`."""
        return re.split(r"\.|::", self.text[-100:])[-1].strip()

    def field(self, *names: str) -> Place | None:
        """The first of these fields that it has."""
        for name in names:
            if found := self.node.child_by_field_name(name):
                return Place(self.source, found)
        return None

    def has(self, token: str) -> bool:
        return any(each.type == token for each in self.node.children)

    def holds(self, other: Place) -> bool:
        return self.start <= other.start and other.end <= self.end

    def above(self) -> Iterator[Place]:
        node = self.node
        while (parent := node.parent) is not None:
            yield Place(self.source, node := parent)

    def within(self, wanted: frozenset[str]) -> Place | None:
        return next((each for each in self.above() if each.kind in wanted), None)


def access(place: Place) -> tuple[Place, Place] | None:
    """The two sides of `a.b`. Java has no node for that in a call, so there it is asked of the call."""
    if place.kind == "method_invocation":
        receiver, name = place.field("object"), place.field("name")
        return (receiver, name) if receiver and name else None
    parts = place.parts if place.kind in ACCESSES else []
    return (parts[0], parts[-1]) if len(parts) > 1 else None


def callee(call: Place) -> Place:
    """For a Java call with a receiver it is the call itself, which `access` takes apart."""
    if call.kind == "method_invocation" and call.field("object"):
        return call
    return call.field("function", "constructor", "type", "name") or call.source.root


def is_called(name: Place) -> bool:
    sides = access(name.parent)
    whole = name.parent if sides and sides[1] == name else name
    is_call = whole.parent.kind in CALLS | CONSTRUCTIONS and callee(whole.parent) == whole
    return is_call or whole.kind == "method_invocation"


def arguments(call: Place) -> list[Place]:
    given = call.field("arguments")
    return [] if given is None else [given] if given.kind == "generator_expression" else given.parts


def parameters(function: Place) -> list[Place]:
    given = function.field("parameters", "parameter")
    found = [] if given is None else [given] if given.kind == "identifier" else given.parts
    return [each for each in found if not each.kind.endswith("_separator")]


def parameter_name(parameter: Place) -> str:
    named = parameter.field("name", "pattern") or next(iter(parameter.parts), parameter)
    return (parameter if parameter.kind.endswith("_pattern") else named).text


def decorators(definition: Place) -> list[Place]:
    """The expression of each, the outermost first."""
    found = [each for each in definition.parts if each.kind == "decorator"]
    if definition.parent.kind in ("decorated_definition", "export_statement"):
        found += [each for each in definition.parent.parts if each.kind == "decorator"]
    node = definition.node
    while definition.parent.kind == "class_body" and (before := node.prev_named_sibling):
        if before.type != "decorator":
            break
        found.insert(0, Place(definition.source, node := before))
    return [part for each in found for part in each.parts[:1]]


def decorator_names(definition: Place) -> list[str]:
    return [(callee(each) if each.kind in CALLS else each).last_name for each in decorators(definition)]


def is_property(function: Place) -> bool:
    if function.source.is_python:
        return any(name.lower().endswith("property") for name in decorator_names(function))
    return function.kind in FUNCTIONS and (function.has("get") or function.has("set"))


def results(function: Place, word: str) -> list[Place]:
    """What follows each `return`, or each `yield`, of this function and of none inside it."""
    source, found = function.source, []
    for match in re.compile(rb"\b%b\b" % word.encode()).finditer(source.data, function.start, function.end):
        place = source.at(match.start())
        if place.kind.startswith(word) and place.within(FUNCTIONS) == function:
            found += place.parts[:1]
    return found
