"""Bounds on a field's value, declared without importing pydantic."""

from collections.abc import Iterator
from typing import Any


class Field:
    """Takes the keywords of `pydantic.Field`, and `tag` for a member of a union that a function tells apart."""

    # The protocol by which pydantic asks an annotation for the constraints that it stands for.
    __is_annotated_types_grouped_metadata__ = True

    def __init__(self, **bounds: Any) -> None:
        self.bounds = bounds

    def __iter__(self) -> Iterator[object]:
        import pydantic

        if "tag" in self.bounds:
            yield pydantic.Tag(self.bounds["tag"])
        elif callable(self.bounds.get("discriminator")):
            yield pydantic.Discriminator(self.bounds["discriminator"])
        elif "discriminator" in self.bounds:
            yield pydantic.Field(**self.bounds)
        else:
            yield from pydantic.Field(**self.bounds).metadata
