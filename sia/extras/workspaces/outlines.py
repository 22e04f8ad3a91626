"""What one repository offers to others and takes from them. A file is read again only when it has changed."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from sia.base import files
from sia.base.version import __version__
from sia.code import packages, roles
from sia.code.facts import Facts, Import, Route
from sia.code.graph import File, Graph
from sia.extras.workspaces import contract_formats
from sia.extras.workspaces.contract_formats import Operation
from sia.search.index import Index
from sia.store import json_files

_CACHE = "outline-1.json"


class Contract(NamedTuple):
    kind: Literal["openapi", "graphql"]
    path: str
    title: str
    base: str
    operations: list[Operation]


class Outline(NamedTuple):
    packages: list[packages.Package]
    # The manifests of those that have only their folder's name.
    unnamed: set[str]
    # The imports that lead to none of its own files, each with its file and language.
    imports: list[tuple[str, str, Import]]
    contracts: list[Contract]
    # Contracts that cannot be read, with the reason.
    damaged: dict[str, str]
    routes: list[tuple[str, Route]]
    # Functions that may answer a GraphQL field: the field's name without case or underscores, the file and the line.
    resolvers: list[tuple[str, str, int]]
    addresses: list[tuple[str, Operation]]
    requests: list[tuple[str, Operation]]
    # The files that call or import something of a name, with spaces around each name.
    names: dict[str, str]


def _scanned(graph: Graph, file: File) -> dict[str, Any]:
    is_schema, is_data = (
        file.path.endswith(contract_formats.GRAPHQL_SUFFIXES),
        file.path.endswith((".json", ".yaml", ".yml")),
    )
    if not (is_schema or is_data or file.role in (roles.SOURCE, roles.TEST, roles.GENERATED)):
        return {}
    text = graph.read(file.path) or ""
    found: dict[str, Any] = {}
    if not is_data:
        found["addresses"] = [] if is_schema else [*contract_formats.addresses(text)]
        found["requests"] = contract_formats.graphql_asked(text, is_own_file=is_schema)
    if file.role == roles.TEST and not file.path.startswith(("spec/", "specs/")):
        return found
    if not is_data:
        fields = contract_formats.graphql_defined(text)
        return found | {"contract": ["graphql", "", "", fields] if fields else None}
    try:
        document = contract_formats.read_openapi(text)
    except ValueError as damage:
        return {"damaged": str(damage)}
    return {"contract": document and document.operations and ["openapi", *document]}


def _scans(index: Index) -> dict[str, dict[str, Any]]:
    cache, stamp = os.path.join(index.cache or "", _CACHE), f"{__version__} {index.root}"
    kept = (json_files.load_sealed(cache) or {}).get(stamp, {})
    found = {
        path: kept[path]
        if kept.get(path, {}).get("hash") == file.hash
        else {"hash": file.hash, **{key: each for key, each in _scanned(index.graph, file).items() if each}}
        for path, file in index.graph.files.items()
        if file.role
    }
    if found != kept and index.cache:
        with suppress(OSError):  # a read-only checkout can still be read
            files.write(cache, json_files.dump_sealed({stamp: found}), index.cache, durable=False)
    return found


def _foreign_imports(graph: Graph) -> list[tuple[str, str, Import]]:
    linked = {(edge.source, edge.line) for edge in graph.edges()}
    rows = graph.db.execute("SELECT path, language, imports FROM usage JOIN file ON id = file ORDER BY path")
    every = [
        (path, language, Import._make(each)) for path, language, held in rows for each in json.loads(held)
    ]
    own = {each.module for path, _, each in every if (path, each.line) in linked}
    return [
        (path, language, each)
        for path, language, each in every
        if each.module not in own and each.kind != "mod"
        if not re.match(r"[./]|(?:crate|self|super)\b", each.module)
    ]


def _routes(graph: Graph) -> list[tuple[str, Route]]:
    query = (
        "SELECT path FROM file JOIN facts ON file = id WHERE role != 'test' AND json_array_length(body, ?)"
    )
    routing = graph.db.execute(query, (f"$[{Facts._fields.index('routes')}]",)).fetchall()
    return [(path, route) for (path,) in sorted(routing) for route in graph.facts(path).routes]


def _resolvers(graph: Graph) -> list[tuple[str, str, int]]:
    query = """SELECT key, path, line FROM symbol JOIN file ON id = file WHERE role = 'source'
        AND kind IN ('function', 'method') AND (path || qualified LIKE '%resolve%' OR qualified LIKE 'query.%'
        OR qualified LIKE 'mutation.%' OR qualified LIKE 'subscription.%') ORDER BY path, line"""
    return [(name.removeprefix("resolve"), path, line) for name, path, line in graph.db.execute(query)]


def _is_named(graph: Graph, package: packages.Package) -> bool:
    if package.name not in (".", package.folder.rpartition("/")[2]) or package.ecosystem == "nuget":
        return True
    naming = rf"(?i)(?:name|module|artifactId|app)\W{{1,20}}{re.escape(package.name)}(?![\w.-])"
    return package.name != "." and bool(re.search(naming, graph.read(package.manifest) or ""))


def outline_of(index: Index) -> Outline:
    graph, scans = index.graph, _scans(index)

    def listed(key: str) -> Iterator[tuple[str, Operation]]:
        return ((path, Operation(*each)) for path, scan in scans.items() for each in scan.get(key, ()))

    def contract(path: str, kind: Any, title: str, base: str, operations: list[Any]) -> Contract:
        return Contract(kind, path, title, base, [Operation(*each) for each in operations])

    manifests = [path for path, file in graph.files.items() if file.role != roles.TEST]
    own = packages.packages(manifests, graph.read)
    return Outline(
        own,
        {each.manifest for each in own if not _is_named(graph, each)},
        _foreign_imports(graph),
        [contract(path, *scan["contract"]) for path, scan in scans.items() if "contract" in scan],
        {path: scan["damaged"] for path, scan in scans.items() if "damaged" in scan},
        _routes(graph),
        _resolvers(graph),
        [*listed("addresses")],
        [*listed("requests")],
        dict(graph.db.execute("SELECT path, names FROM usage JOIN file ON id = file ORDER BY path")),
    )
