"""Checking outside data against a shape. Importing this is slow, so it stays off the hot path."""

from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails


@cache
def adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def problems(shape: Any, value: object) -> list[ErrorDetails]:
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
