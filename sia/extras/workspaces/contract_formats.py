"""Reading OpenAPI and GraphQL: the operations that a contract defines, and those that code asks for."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import yaml

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_MARK = re.compile(r"""(?m)(?:^|[{,])\s{0,8}["']?(?:openapi|swagger)["']?\s*:\s*["']?[23]\.""")
_HOLE = re.compile(r"\$?\{[^{}]*\}|#\{[^{}]*\}|<[^<>]*>|\\\([^()]*\)|(?<=/):\w+|\$\w+|%[sdv]")
_LITERAL = re.compile(r"""(["'`])([^"'`\s/]{0,200}/[^"'`\s]{1,300})\1(\s*\+)?""")
_VERB = re.compile(r"""(?i)(?:\b|(?<=method))(get|put|post|delete|patch)(?:async)?(?:\s*[(<"'`,])""")
# What may stand before an operation's path in an address that means it.
_MOUNT = re.compile(r"(?:/\{\})?(?:/(?:api|rest|v\d+(?:\.\d+)?))*")


class Operation(NamedTuple):
    """`name` is `GET /orders/{id}` or `Query.orders`. `alias` is an operationId."""

    name: str
    line: int
    alias: str = ""


class Document(NamedTuple):
    title: str
    # The path of the first server, or `basePath`.
    base: str
    operations: list[Operation]


def template(address: str) -> str:
    """The path alone, with `{}` for each part that varies."""
    path = re.sub(r"^(?:\w+:)?//[^/]*", "", _HOLE.sub("{}", address)).partition("?")[0].partition("#")[0]
    return "".join(f"/{part}" for part in path.split("/") if part)


def means(address: str, base: str, path: str) -> bool:
    """Whether an address in code is that of an operation. All three are templates."""
    wanted, given = path.split("/")[1:], address.split("/")[1:]
    if len(given) < len(wanted) or not set(wanted) - {"{}"}:
        return False
    cut = len(given) - len(wanted)
    before = "".join(f"/{part}" for part in given[:cut])
    return all(own in (part, "{}") for own, part in zip(wanted, given[cut:], strict=True)) and bool(
        _MOUNT.fullmatch(before.removesuffix(base))
    )


def _fields(node: yaml.Node | None) -> dict[str, tuple[int, yaml.Node]]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {key.value: (key.start_mark.line + 1, held) for key, held in pairs if isinstance(key.value, str)}


def _under(node: yaml.Node | None, *keys: str) -> yaml.Node | None:
    for key in keys:
        node = node.value[0] if isinstance(node, yaml.SequenceNode) and node.value else node
        node = _fields(node).get(key, (0, None))[1]
    return node


def _word(node: yaml.Node | None, *keys: str) -> str:
    found = _under(node, *keys)
    return str(found.value) if isinstance(found, yaml.ScalarNode) else ""


def read_openapi(text: str) -> Document | None:
    """None for any other text. Raises `ValueError` for a document that is damaged."""
    if not _MARK.search(text):
        return None
    if re.search(r"(?:[\[{]\s*+){50}", text):
        raise ValueError("it nests too deeply")
    try:
        # Nodes keep their lines, and never expand an alias. JSON may be indented with tabs, and YAML may not.
        top = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as cause:
        raise ValueError(getattr(cause, "problem", None) or "it is neither YAML nor JSON") from None
    if not (_word(top, "openapi") or _word(top, "swagger")):
        return None
    operations = [
        Operation(f"{method.upper()} {path}", line, _word(body, "operationId"))
        for path, (at, item) in _fields(_under(top, "paths")).items()
        if path.startswith("/")
        # The methods of a path that is kept in another file are not known.
        for method, (line, body) in ({"any": (at, item)} if _word(item, "$ref") else _fields(item)).items()
        if method in (*_METHODS, "any")
    ]
    base = template(_word(top, "basePath") or _word(top, "servers", "url"))
    return Document(_word(top, "info", "title"), base, operations)


def addresses(text: str) -> Iterator[Operation]:
    """Each string that may be an address, as `METHOD TEMPLATE`. The method is ANY unless its line names one."""
    for number, line in enumerate(text.split("\n"), 1):
        for found in _LITERAL.finditer(line) if "/" in line and len(line) < 2_000 else ():
            spelled = found[2] + "{}" * bool(found[3] and found[2].endswith("/"))
            if re.match(r"/|https?://|[$#]?\{|%s", spelled) and (path := template(spelled)):
                verbs = {each.upper() for each in _VERB.findall(line)}
                yield Operation(f"{verbs.pop() if len(verbs) == 1 else 'ANY'} {path}", number)


GRAPHQL_SUFFIXES = (".graphql", ".graphqls", ".gql")
_KINDS = "query|mutation|subscription"
_TOKEN = re.compile(
    r'"""(?s:.*?)(?:"""|\Z)|"[^"\n]*"|#[^\n]*|\$\{[^{}]*\}|\.\.\.\s*(?:on\s+)?\w*|[@$]?\w+|[{}():]'
)
_REQUEST = rf"({_KINDS})(?:\s+\w+)?\s*(?:\([^()]{{0,2000}}\)\s*)?(?:@\w+\s*)*\{{"
_LONGEST = 200_000


def _top_level(text: str, start: int) -> Iterator[tuple[str, int, str]]:
    """Each name directly in the braces that open before `start`: its line, and the token after it."""
    tokens, depth = [], 0
    for found in _TOKEN.finditer(text, start, start + _LONGEST):
        depth += (found[0] in "{(") - (found[0] in "})")
        if depth < 0:
            break
        if not depth and found[0][0] not in '"#)':
            tokens.append((found[0], found.start()))
    line, last = text.count("\n", 0, start) + 1, start
    for (name, at), (after, _) in pairwise([*tokens, ("", 0)]):
        if name.isidentifier() and not name.startswith("__"):
            line, last = line + text.count("\n", last, at), at
            yield name, line, after


def graphql_defined(text: str) -> list[Operation]:
    if not re.search(r"type\s+(?:Query|Mutation|Subscription)\b|schema\s*\{", text):
        return []
    roots = {kind.capitalize(): kind.capitalize() for kind in _KINDS.split("|")}
    for block in re.findall(r"\bschema\s*\{([^{}]{0,500})\}", text):
        roots |= {name: kind.capitalize() for kind, name in re.findall(rf"({_KINDS})\s*:\s*(\w+)", block)}
    # TypeScript's `type Query = {` and Go's `type Query struct {` are no schema.
    opening = rf"\btype\s+({'|'.join(roots)})\s*(?:(?:implements\b|@)[^{{}}=]{{0,300}})?\{{"
    return [
        Operation(f"{roots[found[1]]}.{name}", line)
        for found in re.finditer(opening, text)
        for name, line, after in _top_level(text, found.end())
        if after == ":"
    ]


def graphql_asked(text: str, *, is_own_file: bool) -> list[Operation]:
    """In code, a request must start a string or a line. The short form with no keyword needs a tag such as `gql`."""
    short = r"\A\s*\{" if is_own_file else r"""\b(?:gql|graphql)\s*\(?\s*["'`]+\s*\{"""
    return [
        Operation(f"{(found[1] or 'query').capitalize()}.{name}", line)
        for found in re.finditer(rf"""(?m)(?:^|["'`])[ \t]*{_REQUEST}|{short}""", text)
        for name, line, after in _top_level(text, found.end())
        if after != ":"
    ]
