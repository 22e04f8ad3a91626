"""Checking data against a shape. Pydantic is the judge, and is loaded for all that is not plainly valid."""

from __future__ import annotations

import operator
import re
import time
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ForwardRef,
    Literal,
    NotRequired,
    Union,
    get_args,
    get_origin,
)

from sia.base.bounds import Field

if TYPE_CHECKING:
    from pydantic import TypeAdapter
    from pydantic_core import ErrorDetails

# Every number up to this is exact as a float and as a 64-bit integer.
_EXACT = 2**53
_COMPARISONS = {"ge": operator.ge, "gt": operator.gt, "le": operator.le, "lt": operator.lt}
_LENGTHS = {"min_length": operator.ge, "max_length": operator.le}
_SCALARS: dict[object, Callable[[Any], bool]] = {
    Any: lambda _: True,
    NoneType: lambda value: value is None,
    bool: lambda value: type(value) is bool,
    int: lambda value: type(value) is int and abs(value) < _EXACT,
    float: lambda value: type(value) in (int, float) and abs(value) < _EXACT,
    str: lambda value: type(value) is str and value.encode("utf-8", "replace").decode() == value,
}
# Pydantic checks far faster once it is loaded, so it takes over when this much has been spent without it.
_seconds_left = 0.1


def _matches(pattern: str, value: object) -> bool:
    """Python's patterns and pydantic's differ on line ends, and on classes beyond ASCII."""
    if not (type(value) is str and value.isascii() and value.isprintable()):
        return False
    try:
        return re.search(pattern, value) is not None
    except re.error:
        return False


def _is_within(name: str, bound: Any, value: Any) -> bool:
    if name == "discriminator":
        return isinstance(bound, str)
    if value is None or name == "allow_inf_nan":
        return True
    if name in _COMPARISONS:
        return type(value) in (int, float) and _COMPARISONS[name](value, bound)
    if name in _LENGTHS:
        return type(value) in (str, list) and _LENGTHS[name](len(value), bound)
    return name == "pattern" and _matches(bound, value)


def _has_fields(shape: Any, value: Any) -> bool:
    fields = shape.__annotations__
    return (
        type(value) is dict
        and shape.__required_keys__ <= value.keys() <= fields.keys()
        and not hasattr(shape, "__pydantic_config__")
        and not any(isinstance(each, ForwardRef) for each in fields.values())
        and all(is_plainly_valid(fields[key], item) for key, item in value.items())
    )


@cache
def _by_tag(union: Any, key: str) -> dict[object, Any]:
    return {tag: member for member in get_args(union) for tag in get_args(member.__annotations__[key])}


def _meant(annotated: Any, value: Any) -> Any:
    """What is annotated or, of a tagged union, the member that the value names."""
    shape, *marks = get_args(annotated)
    key = marks[0].bounds.get("discriminator") if isinstance(marks[0], Field) else None
    if isinstance(key, str) and type(value) is dict and type(value.get(key)) is str:
        return _by_tag(shape, key).get(value[key], shape)
    return shape


def is_plainly_valid(shape: Any, value: Any) -> bool:
    """True only of what pydantic would accept. False is no verdict: it is the answer to anything unusual."""
    origin, inner = get_origin(shape), get_args(shape)
    if origin is None:
        if hasattr(shape, "__required_keys__"):
            return _has_fields(shape, value)
        return shape in _SCALARS and _SCALARS[shape](value)
    if origin is Annotated:
        return is_plainly_valid(_meant(shape, value), value) and all(
            isinstance(each, Field) and all(_is_within(*bound, value) for bound in each.bounds.items())
            for each in inner[1:]
        )
    if origin in (Union, UnionType, NotRequired):
        return any(is_plainly_valid(each, value) for each in inner)
    if origin is Literal:
        return any(type(value) is type(each) and value == each for each in inner)
    if origin is list and type(value) is list:
        return all(is_plainly_valid(inner[0], item) for item in value)
    if origin is dict and type(value) is dict:
        return all(
            is_plainly_valid(inner[0], key) and is_plainly_valid(inner[1], item)
            for key, item in value.items()
        )
    return False


def _passes_at_sight(shape: Any, value: object) -> bool:
    global _seconds_left
    began = time.process_time()
    passes = _seconds_left > 0 and is_plainly_valid(shape, value)
    _seconds_left -= time.process_time() - began
    return passes


@cache
def adapter(shape: Any) -> TypeAdapter[Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(shape)


def require(shape: Any, value: object) -> None:
    """For SIA's own data, where a problem is a fault in SIA."""
    if not _passes_at_sight(shape, value):
        adapter(shape).validate_python(value, strict=True)


def problems(shape: Any, value: object) -> list[ErrorDetails]:
    if _passes_at_sight(shape, value):
        return []
    from pydantic import ValidationError

    try:
        adapter(shape).validate_python(value, strict=True)
    except ValidationError as invalid:
        return invalid.errors()
    return []


def explain(found: list[ErrorDetails]) -> str:
    """The first few problems, in words."""
    return "; ".join(
        f"{'.'.join(map(str, each['loc'])) or 'the content'}: {each['msg']}" for each in found[:3]
    )
