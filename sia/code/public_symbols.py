"""The functions and classes that a file offers to other code, and the lines that make each of them."""

import re

from sia.code import roles
from sia.code.bindings import BODIES, TYPES
from sia.code.call_graph import Calls
from sia.code.facts import Symbol
from sia.code.graph import Definition, Graph
from sia.code.languages import SCRIPTS

_EXPORT_LISTS = re.compile(
    r"\bexport\s*\{[^}]*\}|\bexport\s+default\s+[\w$]+|\bexports\s*=\s*\{[^}]*\}|\bexports\b[^\n]*"
)
_HELPER_DEPTH = 3


def _is_public(graph: Graph, path: str, symbol: Symbol, text: str) -> bool:
    file = graph.file(path)
    language = file.language if file else ""
    opening = "\n".join(text.split("\n")[symbol.line - 1 : symbol.end_line][:12])
    before_name = re.search(rf"(?m)^([^\n]*?)(?<![\w$]){re.escape(symbol.name)}(?![\w$])", opening)
    modifiers = set(re.findall(r"\w+", before_name[1] if before_name else ""))
    if symbol.name.startswith(("_", "#")) or modifiers & {"private", "protected", "internal", "fileprivate"}:
        return False
    if language == "go":
        return symbol.name[:1].isupper()
    if language == "rust":
        return "pub" in modifiers
    if language in SCRIPTS and symbol.kind != "method":
        listed = {word for each in _EXPORT_LISTS.findall(text) for word in re.findall(r"[\w$]+", each)}
        return "export" in modifiers or opening.startswith("export") or symbol.name in listed
    return True


def _among(graph: Graph, path: str, owners: set[str], kinds: tuple[str, ...]) -> list[Definition]:
    text = graph.read(path) or ""
    found = {
        each.qualified: Definition(path, each)
        for each in graph.facts(path).symbols
        if each.kind in kinds and each.qualified.rpartition(".")[0] in owners
        if _is_public(graph, path, each, text)
    }
    return list(found.values())


def of_file(graph: Graph, path: str) -> list[Definition]:
    """A method stands alone when its type is declared in another file, as Go and Rust allow."""
    symbols = graph.facts(path).symbols
    owners = {each.qualified.rpartition(".")[0] for each in symbols}
    owners -= {each.qualified for each in symbols if each.kind != "module"}
    return _among(graph, path, owners, ("function", "method", *TYPES))


def methods(graph: Graph, holder: Definition) -> list[Definition]:
    is_type = holder.symbol.kind in TYPES
    return _among(graph, holder.path, {holder.symbol.qualified}, BODIES) if is_type else []


def parts(graph: Graph, path: str, name: str) -> list[Symbol]:
    """Every definition of that name with its members, which in Go and Rust lie outside it."""
    return [each for each in graph.facts(path).symbols if f"{each.qualified}.".startswith(f"{name}.")]


def helpers(calls: Calls, path: str, name: str) -> list[Definition]:
    """The project's code that a symbol calls or inherits, the nearest first."""
    graph, seen = calls.graph, {(path, name)}
    found: list[Definition] = []
    frontier = [(path, name)]
    for _ in range(_HELPER_DEPTH):
        spans = [(at, each) for at, named in frontier for each in parts(graph, at, named)]
        frontier = []
        for at, span in spans:
            uses = (use for use in graph.facts(at).references if span.line <= use.line <= span.end_line)
            for bound in (bound for use in uses for bound in calls.targets(at, use)):
                if not bound.symbol or bound.guessed or (bound.path, bound.symbol.qualified) in seen:
                    continue
                seen.add((bound.path, bound.symbol.qualified))
                if graph.files[bound.path].role == roles.SOURCE:
                    frontier.append((bound.path, bound.symbol.qualified))
                    found.append(Definition(bound.path, bound.symbol))
    return found
