"""The root fields that GraphQL text defines or asks for, in a file of its own or in a string of any language."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sia.extras.workspaces.openapi import Operation

SUFFIXES = (".graphql", ".graphqls", ".gql")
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


def defined(text: str) -> list[Operation]:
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


def asked(text: str, *, is_own_file: bool) -> list[Operation]:
    """In code, a request must start a string or a line. The short form with no keyword needs a tag such as `gql`."""
    short = r"\A\s*\{" if is_own_file else r"""\b(?:gql|graphql)\s*\(?\s*["'`]+\s*\{"""
    return [
        Operation(f"{(found[1] or 'query').capitalize()}.{name}", line)
        for found in re.finditer(rf"""(?m)(?:^|["'`])[ \t]*{_REQUEST}|{short}""", text)
        for name, line, after in _top_level(text, found.end())
        if after != ":"
    ]
