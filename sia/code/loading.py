"""Which code runs as a file is loaded, and which functions load a file by importing it as they run."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from sia.code import reach
from sia.code.call_graph import Calls
from sia.code.facts import Import
from sia.code.inference.syntax import FUNCTIONS, Place, kinds

_NEVER_ON_IMPORT = re.compile(r"TYPE_CHECKING|__name__")


def running_function(place: Place) -> Place | None:
    """The function whose call runs it. Python works out a default value where the function is defined."""
    for each in place.above():
        body = each.field("body") if each.kind in FUNCTIONS else None
        if body and (body.holds(place) or not place.source.is_python):
            return each
    return None


def place_of(calls: Calls, path: str, statement: Import) -> Place | None:
    source, line = calls.inference.source(path), calls.bindings.line(path, statement.line)
    found = re.search(r"\b(?:import|require)\b", line) or re.search(r"\S", line)
    if source is None or found is None:
        return None
    row, column = statement.line - 1, len(line[: found.start()].encode(errors="replace"))
    node = source.root.node.named_descendant_for_point_range((row, column), (row, column + 1))
    return Place(source, node) if node else None


def is_conditional(calls: Calls, path: str, statement: Import) -> bool:
    """Whether the file makes this import only under an `if`, such as one that asks for the platform."""
    is_indented = calls.bindings.line(path, statement.line)[:1].isspace()
    place = place_of(calls, path, statement) if is_indented else None
    choice = place.within(kinds("if_statement")) if place and not running_function(place) else None
    condition = choice.field("condition") if choice else None
    return condition is not None and not _NEVER_ON_IMPORT.search(condition.text)


def _loads(calls: Calls, path: str, statement: Import, loaders: Collection[str]) -> bool:
    """An import of a module loads the packages around it too."""
    packages = tuple(each.removesuffix("__init__.py") for each in loaders if each.endswith("/__init__.py"))
    targets = calls.graph.resolver.resolve(path, calls.bindings.language(path), statement)
    return any(each.path in loaders or each.path.startswith(packages) for each in targets)


def late_imports(calls: Calls, loaded: str) -> Iterator[Place]:
    """The imports inside functions that may load this file, by themselves or through other imports."""
    loaders = dict.fromkeys([loaded, *reach.dependents(calls.graph, [loaded])])
    for path in loaders:
        for statement in calls.graph.facts(path).imports:
            # Most imports stand at the top, and need no parsing to tell.
            is_top = calls.bindings.line(path, statement.line).startswith(("import ", "from "))
            is_late = not is_top and _loads(calls, path, statement, loaders)
            if is_late and (place := place_of(calls, path, statement)) and running_function(place):
                yield place
