"""What a user typed, as a file, a folder or a symbol of the index, and how results name those."""

import os
import re
from difflib import get_close_matches
from typing import Any

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.code import packages, roles
from sia.code.bindings import Bindings
from sia.code.facts import Route
from sia.code.graph import Definition, Graph, key
from sia.project import open_index
from sia.project.caller import Context


class CodeSymbol(TypedDict):
    """`name` has the names of what encloses it in its file, as in `Order.total`."""

    name: str
    kind: str
    path: str
    line: int
    end_line: int
    signature: str


class CodeRoute(TypedDict):
    method: str
    route: str
    handler: str
    path: str
    line: int


class CodePackage(TypedDict):
    """`depends_on` names only the project's own packages."""

    name: str
    folder: str
    ecosystem: str
    depends_on: list[str]


def _did_you_mean(near: list[str], otherwise: str) -> str:
    return f"Did you mean {', '.join(near[:4])}?" if near else otherwise


def is_path(context: Context, graph: Graph, given: str) -> bool:
    return any(os.path.lexists(os.path.join(base, given)) for base in (graph.root, context.cwd))


def files(context: Context, graph: Graph, given: str) -> tuple[str, list[str]]:
    """The path of a file or folder, which is `.` for the root, and the indexed files that it stands for."""
    root = paths.resolve(graph.root, given, None if context.root_was_given else context.cwd) == ""
    path = "." if root else open_index.path_of(context, graph.root, given)
    found = [each for each in graph.files if root or paths.contains(path, each)]
    if found or root:
        return path, found
    if is_path(context, graph, given):
        fix = "The index leaves out what git ignores, empty folders and links."
        raise Refusal.of("unknown-path", f"{path} is not in the index.", fix)
    name = path.rpartition("/")[2][:200]
    near = [each for each in graph.files if f"/{each}".endswith(f"/{name}")]
    near = get_close_matches(path[:200], near or [*graph.files], 3, 0 if near else 0.75)
    fix = _did_you_mean(near, "`sia code outline .` lists the files.")
    raise Refusal.of("unknown-path", f"The project has no file or folder {shorten(given, 200)!r}.", fix)


def _near_symbols(graph: Graph, name: str, within: list[str] | None) -> list[str]:
    wanted = key(name.rpartition(".")[2])[:100]
    if within is not None:
        known = {each.qualified for path in within[:200] for each in graph.facts(path).symbols}
        return get_close_matches(name[:100], sorted(known), 4, 0.5)
    query = "SELECT DISTINCT key FROM symbol WHERE length(key) BETWEEN ? AND ? AND kind != 'test'"
    keys = [each for (each,) in graph.db.execute(query, (len(wanted) - 3, len(wanted) + 3))]
    query = (
        "SELECT DISTINCT qualified FROM symbol WHERE key = ? ORDER BY length(qualified), qualified LIMIT 200"
    )
    close = get_close_matches(wanted, keys, 4, 0.75)
    return get_close_matches(
        name[:100], sorted({q for each in close for (q,) in graph.db.execute(query, (each,))}), 4, 0
    )


def _by_module(graph: Graph, name: str) -> list[Definition]:
    """For a name that starts with its module's, as in `shop.cart.total`."""
    parts = name.split(".")[-12:]
    for cut in range(1, len(parts)):
        module = "/".join(part for part in parts[:cut] if part != "crate")
        found = graph.definitions(".".join(parts[cut:]))
        if found := [each for each in found if f"/{module}/" in f"/{each.path.rpartition('.')[0]}/"]:
            return found
    return []


def _inherited(graph: Graph, name: str) -> list[Definition]:
    holder, _, member = name.rpartition(".")
    bindings = Bindings(graph)
    found = (each for made in graph.definitions(holder) for each in bindings.inherited(*made, member))
    return [*dict.fromkeys(Definition(each.path, each.symbol) for each in found if each.symbol)]


def definitions(context: Context, graph: Graph, given: str) -> list[Definition]:
    """Those in source first, and then those whose whole name it is."""
    place, separator, name = given.partition("::")
    in_path = separator and ("/" in place or "." in place or is_path(context, graph, place))
    within = files(context, graph, place)[1] if in_path else None
    name = (name if in_path else given).replace("::", ".").strip().removesuffix("()")
    name = name.encode(errors="replace").decode()
    found = graph.definitions(name) or _by_module(graph, name) or _inherited(graph, name)
    if within is not None:
        found = [each for each in found if each.path in within]
    if not found:
        fix = _did_you_mean(_near_symbols(graph, name, within), "`sia search` finds code by any words.")
        where = f" in {place}" if in_path else ""
        raise Refusal.of("unknown-symbol", f"Nothing named {shorten(name, 200)!r} is defined{where}.", fix)
    return sorted(found, key=lambda each: (_is_aside(graph, each), each.symbol.qualified != name))


def _is_aside(graph: Graph, definition: Definition) -> bool:
    return graph.files[definition.path].role != roles.SOURCE or definition.symbol.kind == "test"


def definition(context: Context, graph: Graph, given: str) -> Definition:
    """The one that is meant. Source wins over tests, and in one file a whole name over a member's."""
    distinct: dict[str, Definition] = {}
    for each in definitions(context, graph, given):
        distinct.setdefault(label(each), each)
    found = [each for each in distinct.values() if not _is_aside(graph, each)] or [*distinct.values()]
    first = found[0]
    is_whole = all(each.path == first.path and len(label(each)) > len(label(first)) for each in found[1:])
    if not is_whole:
        message = f"{given} may be any of {len(found)} symbols: {some([*map(label, found)], 8)}."
        fix = f"Name one, such as {paths.quoted(label(first))}. `sia code def {paths.quoted(given)}` shows them all."
        raise Refusal.of("ambiguous-symbol", message, fix)
    return first


def label(definition: Definition) -> str:
    """The spelling that every command takes back."""
    return f"{definition.path}::{redact(definition.symbol.qualified)}".removesuffix("::")


def shown(definition: Definition) -> CodeSymbol:
    path, symbol = definition
    return {
        "name": redact(symbol.qualified),
        "kind": symbol.kind,
        "path": path,
        "line": symbol.line,
        "end_line": symbol.end_line,
        "signature": redact(symbol.signature),
    }


def shown_route(path: str, route: Route) -> CodeRoute:
    return {
        "method": route.method,
        "route": redact(route.path),
        "handler": route.handler,
        "path": path,
        "line": route.line,
    }


def own_packages(graph: Graph) -> list[tuple[packages.Package, list[packages.Package]]]:
    """Each package with those of the project that it depends on. A test's fixture is no package."""
    manifests = [path for path, file in graph.files.items() if file.role != roles.TEST]
    found = packages.packages(manifests, graph.read)
    needs: dict[packages.Package, list[packages.Package]] = {each: [] for each in found}
    for user, used in packages.internal(found):
        needs[user].append(used)
    return list(needs.items())


def shown_package(package: packages.Package, needs: list[packages.Package]) -> CodePackage:
    return {
        "name": package.name,
        "folder": package.folder or ".",
        "ecosystem": package.ecosystem,
        "depends_on": [each.name for each in needs],
    }


def cut(limit: int, **lists: list[Any] | None) -> dict[str, int]:
    """Shorten each list in place, and say how many items each that was too long lost."""
    lost = {name: len(each) - limit for name, each in lists.items() if each and len(each) > limit}
    for name in lost:
        del (lists[name] or [])[limit:]
    return lost


def mermaid_label(label: str) -> str:
    path, _, name = label.partition("::")
    parts = (re.sub(r"[^\w ./-]", lambda found: f"#{ord(found[0])};", each) for each in (name, path) if each)
    return "<br>".join(parts)
