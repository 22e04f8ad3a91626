"""What is in a file, a folder or the whole project: outlines, tree-sitter queries and the map."""

import re
from collections import Counter
from itertools import accumulate

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.code import communities
from sia.code.graph import Definition, Graph
from sia.context import code_targets
from sia.context.code_targets import CodePackage, CodeRoute, CodeSymbol
from sia.project import open_index
from sia.project.caller import Context
from sia.search.index import Index
from sia.store.store import Store


class CodeImport(TypedDict):
    """`files` is empty for what is not the project's own."""

    module: str
    names: list[str]
    line: int
    files: list[str]


class OutlinedFile(TypedDict):
    path: str
    language: str
    role: str
    lines: int
    symbols: list[str]


class Outline(TypedDict):
    """A file has symbols, imports and routes, and a folder has files. `fault` says why a file was not read whole."""

    path: str
    fault: str
    symbols: list[CodeSymbol]
    imports: list[CodeImport]
    routes: list[CodeRoute]
    files: list[OutlinedFile]
    omitted: dict[str, int]


class Capture(TypedDict):
    path: str
    line: int
    end_line: int
    capture: str
    text: str


class Captures(TypedDict):
    """`languages` are those that the query is valid for. Once `--limit` is passed, `files_left` go unread."""

    languages: list[str]
    captures: list[Capture]
    omitted: int
    files_left: int


class CodeCommunity(TypedDict):
    id: str
    parent: str | None
    name: str
    files: int
    central: list[str]
    summary: str


class CodeMap(TypedDict):
    level: int
    communities: list[CodeCommunity]
    packages: list[CodePackage]
    omitted: dict[str, int]


_NAMES_A_LINE = 6


def _imports(graph: Graph, path: str) -> list[CodeImport]:
    found: dict[str, CodeImport] = {}
    for each in graph.facts(path).imports:
        entry = found.setdefault(
            each.module, {"module": redact(each.module), "names": [], "line": each.line, "files": []}
        )
        leads = graph.resolver.resolve(path, graph.files[path].language, each)
        entry["names"] = [*dict.fromkeys(filter(None, [*entry["names"], each.name]))]
        entry["files"] = sorted({*entry["files"], *(target.path for target in leads)})
    return list(found.values())


def _outlined(graph: Graph, path: str) -> OutlinedFile:
    file = graph.files[path]
    top = [each for each in graph.facts(path).symbols if each.name == each.qualified]
    main = sorted(top, key=lambda each: (each.name.startswith("_"), each.line - each.end_line))[
        :_NAMES_A_LINE
    ]
    names = [*dict.fromkeys(redact(each.name) for each in top if each in main)]
    return {"path": path, "language": file.language, "role": file.role, "lines": file.lines, "symbols": names}


def outline_of(context: Context, path: str, limit: int) -> Outline:

    def work(store: Store, index: Index) -> Outline:
        graph = index.graph
        name, own = code_targets.files(context, graph, path)
        is_file, facts = own == [name], graph.facts(name)
        # Where not everything fits, the outer definitions and the code are kept.
        symbols = sorted(facts.symbols, key=lambda each: each.qualified.removesuffix(each.name).count("."))
        files = (
            [] if is_file else sorted(own, key=lambda each: (not graph.files[each].language, each.count("/")))
        )
        imports, routes = _imports(graph, name), [*facts.routes]
        omitted = code_targets.cut(limit, symbols=symbols, imports=imports, routes=routes, files=files)
        return {
            "path": name,
            "fault": graph.files[name].fault if is_file else "",
            "symbols": [
                code_targets.shown(Definition(name, each))
                for each in sorted(symbols, key=lambda each: each.line)
            ],
            "imports": imports,
            "routes": [code_targets.shown_route(name, each) for each in routes],
            "files": [_outlined(graph, each) for each in sorted(files)],
            "omitted": omitted,
        }

    return open_index.ask(context, work)


def _valid_for(graph: Graph, query: str, names: list[str]) -> list[str]:
    """When no language takes the query, the first one's objection is given."""
    from sia.code.extraction import matches

    valid, objections = [], []
    for name in names:
        if (language := graph.languages.named(name)) is None:
            fix = f"Name one of these: {', '.join(graph.languages.names())}."
            raise Refusal.of("bad-input", f"There is no language {name!r}.", fix)
        try:
            matches(language, "", query)
            valid.append(language.name)
        except Refusal as objection:
            objections.append(objection)
    if objections and not valid:
        raise objections[0]
    return valid


def _needed(query: str) -> list[str]:
    """Text that a file must hold to match, so that the rest need no parsing. Known only for one plain pattern."""
    bare = re.sub(r'"(?:[^"\\]|\\.)*"|#[\w-]+[?!]', "", query)
    depths = [*accumulate(1 if mark == "(" else -1 for mark in re.findall(r"[()]", bare))]
    is_plain = depths.count(0) == 1 and not re.search(r"[\[*?;]", bare)
    is_plain &= re.fullmatch(r"(?:\s*@[\w.-]+)*\s*", query.rpartition(")")[2]) is not None
    return (
        re.findall(r'\(#eq\?\s+@[\w.-]+\s+"([^"\\]+)"\)', query)
        if is_plain and query.strip()[:1] == "("
        else []
    )


def run_query(context: Context, query: str, language: str | None, path: str | None, limit: int) -> Captures:
    from sia.code.extraction import matches

    def work(store: Store, index: Index) -> Captures:
        graph = index.graph
        own = code_targets.files(context, graph, path)[1] if path else graph.files
        files = [graph.files[each] for each in own if graph.files[each].role]
        present = Counter(file.language for file in files).most_common()
        parsed = [name for name, _ in present if (known := graph.languages.named(name)) and known.grammar]
        valid = _valid_for(graph, query, [language] if language else parsed)
        if "@" not in query:
            raise Refusal.of(
                "bad-query", "The query captures nothing.", "Put `@name` after the node to show."
            )
        waiting, needed = [file for file in reversed(files) if file.language in valid], _needed(query)
        found: list[tuple[str, str, int, int, str]] = []
        while waiting and len(found) <= limit:
            file = waiting.pop()
            text, known = graph.read(file.path) or "", graph.languages.named(file.language)
            if known and all(each in text for each in needed):
                found += [(file.path, *each) for each in matches(known, text, query) if each[0][:1] != "_"]
        captures = [_capture(graph, *each) for each in found[:limit]]
        return {
            "languages": sorted(valid),
            "captures": captures,
            "omitted": len(found[limit:]),
            "files_left": len(waiting),
        }

    return open_index.ask(context, work)


def _capture(graph: Graph, path: str, name: str, line: int, end_line: int, text: str) -> Capture:
    # A bare value gives no sign of being a secret. The line that assigns it does.
    around = "\n".join((graph.read(path) or "").split("\n")[line - 1 : end_line])
    safe = redact(around)
    shown = text if safe == around or text in safe else safe
    return {
        "path": path,
        "line": line,
        "end_line": end_line,
        "capture": name,
        "text": shorten(redact(shown), 160),
    }


def map_of(context: Context, level: int, path: str | None, limit: int) -> CodeMap:

    def work(store: Store, index: Index) -> CodeMap:
        graph = index.graph
        name, own = code_targets.files(context, graph, path) if path else (".", [*graph.files])
        wanted = set(own)
        every = [each for each in communities.communities(graph, level) if each.level == level]
        if path:
            every.sort(key=lambda each: -len(wanted.intersection(each.files)))
        found: list[CodeCommunity] = [
            {
                "id": each.id,
                "parent": each.parent or None,
                "name": each.name,
                "files": len(each.files),
                "central": [*each.central],
                "summary": redact(each.summary),
            }
            for each in every
            if not wanted.isdisjoint(each.files)
        ]
        packages = [
            code_targets.shown_package(each, needs)
            for each, needs in code_targets.own_packages(graph)
            if name == "." or not each.folder or paths.overlap(name, each.folder)
        ]
        omitted = code_targets.cut(limit, communities=found, packages=packages)
        return {"level": level, "communities": found, "packages": packages, "omitted": omitted}

    return open_index.ask(context, work)
