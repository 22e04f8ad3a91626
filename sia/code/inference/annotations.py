"""What a written type says of a value."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sia.code.inference import values
from sia.code.inference.syntax import (
    ACCESSES,
    CALLS,
    CLASSES,
    NAMES,
    SIGNATURES,
    Place,
    Source,
    arguments,
    callee,
    kinds,
)
from sia.code.inference.values import OUTSIDE, UNKNOWN, Given, Value, Values, union

if TYPE_CHECKING:
    from sia.code.inference.expressions import Inference
    from sia.code.inference.variables import Variable

_AROUND = kinds(
    """type type_annotation parenthesized_type parenthesized_expression readonly_type optional_type pointer_type
    reference_type dynamic_type abstract_type constraint default_type expression_statement module type_elem
    parameter_declaration required_parameter optional_parameter wildcard"""
)
_EITHER = kinds("union_type binary_operator intersection_type")
_APPLIED = kinds("generic_type subscript")
_SAME = kinds(
    """Optional Final ClassVar Annotated Required NotRequired ReadOnly InitVar Readonly Partial NonNullable Omit
    Pick Awaited NoInfer Box Rc Arc Cow Pin"""
)
_ITEMS = kinds(
    """list List set Set frozenset FrozenSet AbstractSet MutableSet Sequence MutableSequence Collection Iterable
    Iterator Generator AsyncIterable AsyncIterator AsyncGenerator deque Deque Queue ContextManager
    AbstractContextManager AsyncContextManager AbstractAsyncContextManager Array ReadonlyArray
    ReadonlySet ArrayLike IterableIterator WeakSet WeakRef Vec VecDeque HashSet BTreeSet Option
    Result ArrayList LinkedList Stream"""
)
_MAPPINGS = kinds(
    """dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict ChainMap WeakKeyDictionary Map
    WeakValueDictionary ReadonlyMap WeakMap Record HashMap BTreeMap TreeMap"""
)
_PROMISES = kinds("Promise PromiseLike Awaitable Coroutine Future Task")
_ANYTHING = kinds("Any any unknown object Object var Function Callable type Type")
_NOTHING = kinds("None null undefined void never NoReturn Never")


def type_arguments(place: Place) -> list[Place]:
    parts = place.parts
    listed = [each for each in parts if each.kind in ("type_arguments", "type_parameter")]
    return listed[0].parts if listed else parts[1:] if place.kind == "subscript" else []


def type_parameters(definition: Place) -> list[str]:
    """Python's older spelling has them among the base classes."""
    if listed := definition.field("type_parameters"):
        return [each.text.split()[0].rstrip(":") for each in listed.parts if each.text.strip()]
    bases = definition.field("superclasses")
    applied = [each for each in (bases.parts if bases else ()) if each.kind == "subscript"]
    generic = [each for each in applied if each.parts[0].last_name in ("Generic", "Protocol")]
    names = (one.text for each in generic or applied for one in type_arguments(each) if one.kind in NAMES)
    return list(dict.fromkeys(names))


class Annotations:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference

    def value(self, place: Place, given: Given = ()) -> Values:
        return self._inference.once(self._read, place, given)

    def _read(self, place: Place, given: Given) -> Values:
        kind, parts = place.kind, place.parts
        if kind in _AROUND:
            return self.value(place.field("type") or parts[-1], given) if parts else UNKNOWN
        if kind in _EITHER:
            return union(self.value(each, given) for each in parts)
        if kind == "conditional_type":
            return union(self.value(each, given) for each in parts[2:])
        if kind == "string" and place.source.is_python:
            source, text = place.source, place.text.strip("\"'")
            quoted = Source(source.path, source.language, f"({text})".encode(), source.outer or place)
            return self.value(quoted.root, given)
        if kind in _APPLIED and parts:
            return self.applied(parts[0], type_arguments(place), given)
        if kind in NAMES or kind in ACCESSES or kind == "this_type":
            return self.applied(place, [], given)
        return self._shaped(place, given)

    def _shaped(self, place: Place, given: Given) -> Values:
        kind, parts = place.kind, place.parts
        if kind in ("array_type", "slice_type") and parts:
            return values.items(self.value(place.field("element") or parts[0], given))
        if kind in ("tuple_type", "parameter_list", "map_type"):
            columns = [self.value(each, given) for each in parts]
            if kind == "map_type" and len(columns) == 2:
                return values.mapping(*columns)
            return columns[0] if kind == "parameter_list" and len(columns) == 1 else values.row(*columns)
        if kind == "type_query" and parts:
            return self._inference.value(parts[0])
        if kind == "lookup_type" and len(parts) == 2:
            key = parts[1].text
            holders = self.value(parts[0], given)
            return self._inference.step(holders, key.strip("\"'") if key[0] in "\"'" else None)
        if kind in SIGNATURES or kind == "object_type":
            return (Value("function" if kind in SIGNATURES else "record", None, (place,), given=given),)
        if place.text in _NOTHING:
            return ()
        is_plain = kind in ("predefined_type", "primitive_type", "literal_type", "template_literal_type")
        return OUTSIDE if is_plain and place.text not in _ANYTHING else UNKNOWN

    def applied(self, name: Place, written: list[Place], given: Given) -> Values:
        """A type's name, with the arguments that follow it."""
        word, inference = name.last_name, self._inference
        if word in ("Self", "this"):
            return dict(given).get("Self") or inference.members.enclosing(name.source.outer or name)
        if name.kind in NAMES and is_given(word, given):
            return dict(given)[word]
        members = inference.lookup(name)
        declared = [each for member in members for each in member.variables]
        if not declared or (word in _ITEMS and declared[0].holder.kind == "type_item"):
            is_outside = all(each.bound and not each.bound.path for each in members)
            return self._built_in(name, written, given) if is_outside or declared else UNKNOWN
        arguments = [self.value(each, given) for each in written]
        # A script may have a constant and a type of one name.
        types = [each for each in declared if each.holder.kind in CLASSES or "type" in each.holder.kind]
        return union(self._declared(each, arguments) for each in types[:1] or declared)

    def _declared(self, variable: Variable, written: list[Values]) -> Values:
        holder = variable.holder
        given = tuple(zip(type_parameters(holder), written, strict=False))
        if variable.function:
            return values.instances(self._inference.declarations.value([variable]))
        if holder.kind in CLASSES or holder.kind in ("function_declaration", "internal_module"):
            made = values.instances(self._inference.members.class_of(variable))
            return tuple(each._replace(given=given) for each in made)
        meaning = holder.field("constraint", "right", "value", "type")
        if meaning is None:
            return UNKNOWN
        if meaning.kind not in CALLS and meaning.kind != "class":
            return self.value(meaning, given)
        if callee(meaning).last_name not in ("TypeVar", "NewType"):
            return values.instances(self._inference.value(meaning))
        limits = (
            each.field("value") if each.text.startswith("bound") else each for each in arguments(meaning)[1:]
        )
        return union(self.value(each) for each in limits if each) or UNKNOWN

    def _built_in(self, name: Place, written: list[Place], given: Given) -> Values:
        word = name.last_name
        if word == "Callable" and written:
            return (Value("function", None, (name.parent,), given=given),)
        held = [self.value(each, given) for each in written if each.text != "..."] or [UNKNOWN]
        if word in _SAME or word == "Union":
            return union(held) if word == "Union" else held[0]
        if word in ("type", "Type") and written:
            return tuple(each._replace(kind="class") if each.kind == "instance" else each for each in held[0])
        if word == "InstanceType":
            return values.instances(held[0])
        if word == "ReturnType":
            return self._inference.returns.of(held[0], None)
        if word in ("tuple", "Tuple"):
            return values.row(*held) if len(held) > 1 else values.items(held[0])
        if word in _ITEMS:
            return values.items(held[0])
        if word in _PROMISES:
            return values.promise(held[-1])
        if word in _MAPPINGS:
            return values.mapping(held[0], held[-1])
        if word in _ANYTHING or (len(word) == 1 and word.isupper()):
            return UNKNOWN
        return () if word in _NOTHING else OUTSIDE


def is_given(word: str, given: Given) -> bool:
    return any(name == word and values.is_known(value) for name, value in given)
