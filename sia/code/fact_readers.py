"""Reading what a query captured as facts: symbols, imports, references and routes."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import lru_cache
from operator import itemgetter

from sia.code.facts import Import, Reference, Route, Symbol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tree_sitter import Node

    from sia.code.grammars import Captures, Found, Matches, Pattern

    # The start, the end negated, the pattern's place in the query, the pattern, its captures, and one name of them.
    Candidate = tuple[int, int, int, Pattern, Captures, Node | None]


LONGEST = 300
_JOINT = re.compile(r"\s*(?:[?!&]?\.|::|\??->|\\)\s*")
_DOTTED = re.compile(r"[$@]*(?!\d)[\w$]+(?:\.#?[\w$]+)*")
_ARGUMENTS = re.compile(r"(?:::)?<[^<>]*>")


def text_of(source: bytes, node: Node) -> str:
    start = node.start_byte
    return source[start : min(node.end_byte, start + LONGEST)].decode(errors="ignore")


def unquoted(text: str) -> str:
    bare = text.lstrip("rbufRBUF@")
    if len(bare) > 1 and bare[0] + bare[-1] in ('""', "''", "``", "<>"):
        return bare[1:-1]
    return text


@lru_cache(maxsize=8192)
def dotted(text: str) -> str:
    """`a::b<T>` or `$this->b` as plain names joined by dots. Empty for any other expression."""
    if text.isidentifier():
        return text
    while "<" in text and (shorter := _ARGUMENTS.sub("", text)) != text:
        text = shorter
    text = _JOINT.sub(".", text).lstrip(".").replace("$this", "this")
    return text if _DOTTED.fullmatch(text) else ""


_VALUES = frozenset(("variable", "constant", "field"))
_BODIES = frozenset(("function", "method", "test", "local"))
_TYPES = frozenset(("class", "interface", "enum", "type", "scope", "variable", "constant"))
_AFTER_DECORATOR = re.compile(rb"(?:\s+|(?://|#(?!\[)).*|export\s+(?:default\s)?)*")
SIGNATURE = 200


def symbols(source: bytes, found: Found) -> dict[int, Symbol]:
    """In the order of `Facts.symbols`, each under the offset of its name."""
    candidates = sorted(_candidates(found), key=itemgetter(0, 1, 2))
    above, below = _decorators(source, found)
    marked = _marked_tests(candidates, found)
    result: dict[int, Symbol] = {}
    # What is open at this point: its start, its end, its kind, and the prefix that it gives.
    stack = [(-1, len(source) + 1, "", "")]
    for start, negated, _, pattern, captures, named in candidates:
        end = -negated
        # Names that share one declaration, as in `a, b = 1, 2`, do not enclose each other.
        while stack[-1][1] < end or stack[-1][1] <= start or (named and stack[-1][:2] == (start, end)):
            stack.pop()
        # Nor do those of `a = b = 1`.
        if pattern.kind in _VALUES and stack[-1][2] in _VALUES and stack[-1][1] == end:
            stack.pop()
        _, _, outer, prefix = stack[-1]
        if named is None:
            stack.append((start, end, "local", prefix))
            continue
        if pattern.kind == "none" or (
            outer in _BODIES and (pattern.kind in _VALUES or "nested" in pattern.settings)
        ):
            continue
        owner, name = _name(source, pattern, captures, named)
        if not name:
            continue
        kind = "test" if named.start_byte in marked else _kind(pattern, name, "class" if owner else outer)
        qualified = (f"{prefix}{owner}.{name}" if owner else prefix + name)[-LONGEST:]
        stack.append((start, end, kind, qualified + "."))
        if kind == "scope":
            continue
        node = captures[pattern.capture][0]
        last, column = (captures["body"][0] if "body" in captures else node).end_point
        line = above.get(start) or node.start_point[0] + 1
        symbol = Symbol(
            name, qualified, kind, line, max(line, last + (column > 0)), _signature(source, node, below)
        )
        if "clauses" in pattern.settings and result and result[key := next(reversed(result))][1] == qualified:
            result[key] = result[key]._replace(end_line=symbol.end_line)
        else:
            result[named.start_byte] = symbol
    return result


def _candidates(found: Found) -> list[Candidate]:
    """Of the patterns that capture one name, the first in the query wins."""
    by_name: dict[int, Candidate] = {}
    for pattern, captures in found["definition"]:
        start, end = captures[pattern.capture][0].byte_range
        if "body" in captures:
            end = captures["body"][0].end_byte
        for named in captures.get("name", ()):
            rival = by_name.get(named.start_byte)
            if rival is None or rival[2] > pattern.place:
                by_name[named.start_byte] = (start, -end, pattern.place, pattern, captures, named)
    candidates = list(by_name.values())
    for pattern, captures in found["local"]:
        start, end = captures["local"][0].byte_range
        # It comes after a named function of the same extent.
        candidates.append((start, -end, 1 << 30, pattern, captures, None))
    return candidates


def _name(source: bytes, pattern: Pattern, captures: Captures, named: Node) -> tuple[str, str]:
    """The owner and the name. A name such as `Order::total` gives both, but a test's title is left whole."""
    name = text_of(source, named)
    owner = dotted(unquoted(text_of(source, captures["owner"][0]))) if "owner" in captures else ""
    if owner and owner in (pattern.settings.get("unowned") or "").split():
        owner = ""
    if name.isidentifier():
        return owner, name
    name = " ".join(unquoted(name.removeprefix(":")).split())
    if pattern.kind == "test":
        return owner, name
    path, _, last = (dotted(name) or name.replace("::", ".")).rpartition(".")
    return (path or owner, last) if dotted(path) or not path else (owner, name)


def _kind(pattern: Pattern, name: str, outer: str) -> str:
    kind = pattern.kind
    if pattern.test and pattern.test.search(name):
        return "test"
    if kind == "function" and outer in _TYPES:
        return "method"
    if kind == "variable" and outer in _TYPES:
        return "field"
    return "constant" if kind == "variable" and name.isupper() else kind


def _decorators(source: bytes, found: Found) -> tuple[dict[int, int], dict[int, int]]:
    """The first line of the decorators that lead up to an offset, and the offset that follows each decorator."""
    above: dict[int, int] = {}
    below: dict[int, int] = {}
    nodes = [captures["decorator"][0] for _, captures in found["decorator"]]
    for node in sorted(nodes, key=lambda each: each.start_byte):
        gap = _AFTER_DECORATOR.match(source, node.end_byte)
        if gap and gap.end() > node.start_byte:
            above[gap.end()] = above.get(node.start_byte) or node.start_point[0] + 1
            below[node.start_byte] = gap.end()
    return above, below


def _marked_tests(candidates: list[Candidate], found: Found) -> set[int]:
    if not found["test"]:
        return set()
    starts = sorted(each[5].start_byte for each in candidates if each[5])
    places = (bisect_left(starts, captures["test"][0].start_byte) for _, captures in found["test"])
    return {starts[place] for place in places if place < len(starts)}


def _signature(source: bytes, node: Node, below: dict[int, int]) -> str:
    """What comes before the body, or else the first line."""
    start = node.start_byte
    while start in below:
        start = below[start]
    body = node.child_by_field_name("body")
    end = body.start_byte if body else node.end_byte
    head = source[start : min(end, start + 4 * SIGNATURE)]
    if body is None:
        head = head.partition(b"\n")[0]
    elif b"#" in head or b"//" in head:
        head = re.sub(rb"\s(?:#|//) .*", b"", head)
    return b" ".join(head.split()).rstrip(b" {:;=").decode(errors="ignore")[:SIGNATURE]


def imports(source: bytes, matches: Matches) -> tuple[Import, ...]:
    # Of the patterns that capture the same nodes, the first in the query wins.
    taken: dict[tuple[int, int], list[Import]] = {}
    binding: set[int] = set()
    for pattern, captures in sorted(matches, key=lambda each: each[0].place):
        start = captures[pattern.capture][0].start_byte
        bound = captures.get("import.alias") or captures.get("import.name")
        if not bound and start in binding:
            continue
        binding.add(start)
        read = _tree if pattern.capture == "import.tree" else _single
        taken.setdefault((start, bound[0].start_byte if bound else 0), list(read(source, pattern, captures)))
    return tuple(each for key in sorted(taken) for each in taken[key] if each.module)


def _single(source: bytes, pattern: Pattern, captures: Captures) -> Iterator[Import]:
    node, settings = captures["import.module"][0], pattern.settings
    module = unquoted(text_of(source, node))
    name = settings.get("name") or ""
    if "import.name" in captures:
        name = unquoted(text_of(source, captures["import.name"][0]))
    if "import.alias" in captures:
        alias = text_of(source, captures["import.alias"][0])
    elif name:
        alias = "" if name == "*" else name
    else:
        alias = {"module": module, "last": _last(module)}.get(settings.get("alias") or "", "")
    yield Import(module, name, alias, node.start_point[0] + 1, settings.get("kind") or "import")


def _last(module: str) -> str:
    """The last element of a path, passing over a version such as Go's `/v2`."""
    return re.split(r"[/\\.]", re.sub(r"[/.]v\d+$", "", module))[-1]


def _tree(source: bytes, pattern: Pattern, captures: Captures) -> Iterator[Import]:
    """`a::{b, c as d}` and its like in other languages, where a path's last part is the name."""
    node, settings = captures["import.tree"][0], pattern.settings
    joint = settings.get("separator") or "."
    written = source[node.start_byte : node.end_byte].decode(errors="ignore")
    written = re.sub(r"(?s)//[^\n]*|/\*.*?\*/|;", " ", written)
    written = re.sub(r"^(?:(?:import|export|use|static|function|const)\s+)*", "", written)
    line, kind = node.start_point[0] + 1, settings.get("kind") or "import"
    for path, alias in _flattened(written):
        path = path.removeprefix(joint).removesuffix(joint + "self")
        module, _, name = path.rpartition(joint)
        if settings.get("whole") or not module:
            yield Import(path, "", alias or name, line, kind)
        elif name in ("*", "_"):
            yield Import(module, "*", "", line, kind)
        else:
            yield Import(module, name, alias or name, line, kind)


def _flattened(written: str) -> Iterator[tuple[str, str]]:
    prefixes = [""]
    for part, mark in re.findall(r"([^{},]*)([{},]|$)", written):
        path, *alias = ("".join(each.split()) for each in re.split(r"\sas\s|=>", part))
        if mark == "{":
            prefixes.append((prefixes[-1] + path)[:1000])
        elif path:
            yield prefixes[-1] + path, "".join(alias)
        if mark == "}" and len(prefixes) > 1:
            prefixes.pop()


_METHODS = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS"


def references(source: bytes, found: Found, defined: dict[int, Symbol]) -> tuple[Reference, ...]:
    result = []
    # Most matches are calls, so this loop spends no Python call that it can avoid.
    new = tuple.__new__
    for _, captures in found["call"]:
        node = captures["call.name"][0]
        start, end = node.byte_range
        if start == end or start in defined:
            continue
        receiver = ""
        if "call.receiver" in captures:
            first, last = captures["call.receiver"][0].byte_range
            receiver = (last - first < LONGEST and dotted(source[first:last].decode(errors="ignore"))) or "?"
        name = source[start:end].decode(errors="ignore")
        result.append(new(Reference, (name, receiver, node.start_point[0] + 1, "call")))
    for pattern, captures in found["path"]:
        for node in captures[pattern.capture]:
            receiver, _, name = dotted(text_of(source, node)).rpartition(".")
            if name and node.start_byte not in defined:
                result.append(Reference(name, receiver, node.start_point[0] + 1, pattern.capture))
    return tuple(sorted(result, key=itemgetter(2)))


def routes(source: bytes, found: Found, defined: dict[int, Symbol]) -> tuple[Route, ...]:
    if not found["route"]:
        return ()
    scopes = sorted(
        (*captures["route.scope"][0].byte_range, _written(source, captures, "route.prefix"))
        for _, captures in found["prefix"]
        if "route.scope" in captures
    )
    starts = sorted(defined)
    taken: dict[tuple[int, str], list[Route]] = {}
    for pattern, captures in sorted(found["route"], key=lambda each: each[0].place):
        node, settings = captures["route.path"][0], pattern.settings
        # A decorator without a path is captured in the path's place.
        path = "" if settings.get("bare") else _written(source, captures, "route.path")
        named = " ".join(text_of(source, each) for each in captures.get("route.method", ()))
        if leading := re.match(f"({_METHODS}) +", path):
            named, path = leading[1], path[leading.end() :]
        handler = _handler(_written(source, captures, "route.handler"))
        if settings.get("handler") == "next":
            place = bisect_left(starts, node.start_byte)
            if place == len(starts) or defined[starts[place]].kind == "test":
                continue
            handler = defined[starts[place]].name
        path = _joined([prefix for start, end, prefix in scopes if start <= node.start_byte < end], path)
        methods = re.findall(_METHODS, named.upper()) or [settings.get("method") or "ANY"]
        line = node.start_point[0] + 1
        taken.setdefault(
            (node.start_byte, handler), [Route(method, path, handler, line) for method in methods]
        )
    return tuple(route for key in sorted(taken) for route in taken[key])


def _written(source: bytes, captures: Captures, name: str) -> str:
    return unquoted(text_of(source, captures[name][0]).removeprefix(":")) if name in captures else ""


def _handler(written: str) -> str:
    """Rails and Laravel name a method as `users#show`, `Users@show` or `[Users::class, 'show']`."""
    written = re.sub(r"""^\[(.+)::class,\s*['"](\w+)['"]\]$""", r"\1.\2", written).removesuffix("::class")
    return dotted(re.sub(r"(?<=\w)[#@/](?=\w)", ".", written))


def _joined(prefixes: list[str], path: str) -> str:
    if not prefixes:
        return path
    return "/" + "/".join(part.strip("/") for part in (*prefixes, path) if part.strip("/"))
