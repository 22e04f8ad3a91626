"""What an expression may stand for, and what the languages' own containers give back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from sia.code.bindings import Bound
from sia.code.inference.syntax import Place, kinds


class Value(NamedTuple):
    """`kind` is one of these, and says which other fields are set.

    - module, class, instance: `bound`, and a class's declarations in `places`
    - function: its overloads in `places`, and `bound` if it has a name
    - record: an object literal, an object type or a class with no name, in `places`
    - items, mapping, tuple, promise: a container, with what it holds in `holds`
    - outside: surely none of the project's. foreign: made by a library from nothing of the project's
    - unknown
    """

    kind: str
    bound: Bound | None = None
    places: tuple[Place, ...] = ()
    holds: tuple[Values, ...] = ()
    given: Given = ()


# Each that it may be. Empty for `None` and its like, which have no members to call.
Values = tuple[Value, ...]
# What type parameters stand for, and `Self`.
Given = tuple[tuple[str, Values], ...]

UNKNOWN: Values = (Value("unknown"),)
OUTSIDE: Values = (Value("outside"),)
FOREIGN: Values = (Value("foreign"),)
CONTAINERS = ("items", "mapping", "tuple", "promise")
_WIDEST = 24


def union(many: Iterable[Values]) -> Values:
    found = tuple(dict.fromkeys(value for values in many for value in values))
    return found if len(found) <= _WIDEST else (*found[:_WIDEST], *UNKNOWN)


def is_known(values: Values) -> bool:
    return any(each.kind != "unknown" for each in values)


def is_ours(values: Values) -> bool:
    return any(each.bound or each.places or any(map(is_ours, each.holds)) for each in values)


def items(element: Values) -> Values:
    return (Value("items", holds=(element,)),)


def awaited(found: Values) -> Values:
    return union(each.holds[0] if each.kind == "promise" else (each,) for each in found)


def promise(result: Values) -> Values:
    return (Value("promise", holds=(awaited(result),)),)


def mapping(key: Values, value: Values) -> Values:
    return (Value("mapping", holds=(key, value)),)


def row(*columns: Values) -> Values:
    return (Value("tuple", holds=columns),)


def instances(classes: Values) -> Values:
    """`isinstance` and `except` take a tuple of classes too."""
    return union(
        (each._replace(kind="instance"),)
        if each.kind in ("class", "function") and each.bound
        else instances(union(each.holds))
        if each.kind == "tuple"
        else (each,)
        for each in classes
    )


def vague(value: Value) -> Values:
    """What comes out of something that is not understood."""
    return FOREIGN if value.kind in ("outside", "foreign") else UNKNOWN


def indexed(value: Value, index: int | None = None) -> Values:
    if value.kind == "tuple":
        is_within = index is not None and -len(value.holds) <= index < len(value.holds)
        return value.holds[index or 0] if is_within else union(value.holds)
    return value.holds[-1] if value.holds else vague(value)


_GIVES_ONE = kinds(
    """get pop popleft shift at find findLast setdefault get_nowait result unwrap expect unwrap_or unwrap_or_else
    unwrap_or_default orElse orElseThrow getOrDefault poll peek getFirst getLast __next__ __enter__ deref"""
)
_GIVES_SAME = kinds(
    """copy filter slice concat sort reverse toSorted toReversed splice union difference intersection iter iter_mut
    into_iter clone cloned as_ref as_mut stream sorted toList finally catch rev ok ok_or map_err take skip"""
)
# These call a function with each element.
VISITS = kinds(
    """forEach map flatMap filter find findLast findIndex findLastIndex some every sort toSorted then for_each any
    all filter_map and_then anyMatch allMatch ifPresent"""
)


def from_container(container: Value, method: str) -> Values:
    element = indexed(container)
    key = container.holds[0] if container.kind == "mapping" else OUTSIDE
    if method in _GIVES_ONE:
        return element
    views = {"values": element, "keys": key, "items": row(key, element), "entries": row(key, element)}
    if method in views:
        return items(views[method])
    return (container,) if method in _GIVES_SAME else UNKNOWN
