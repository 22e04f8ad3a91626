"""A file's tests and the groups around them, as each language's runners name, collect and skip them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from sia.base.lazy_pattern import lazy_pattern
from sia.proof.parsed_source import arguments, body_of, parts, statements, unquoted

if TYPE_CHECKING:
    from collections.abc import Callable

    from tree_sitter import Node

    from sia.proof.parsed_source import Definition, Source


COMPUTED = "${...}"
_NEVER = "(?!)"
_STRING = lazy_pattern(r'"(?:[^"\\]|\\.)*+"')


class Role(NamedTuple):
    """`marks` are settings that may cite a requirement, as decorators may. A base runs only through its heirs."""

    name: str
    is_test: bool
    marks: tuple[str, ...] = ()
    is_skipped: bool = False
    is_only: bool = False
    is_base: bool = False


class Dialect(NamedTuple):
    """`role` gets a definition and its decorators. The patterns are for a decorator, and for a statement of a body."""

    role: Callable[[Source, Definition, list[str]], Role | None]
    skip_mark: str = _NEVER
    skip_statement: str = _NEVER
    inherits: bool = False

    def skips(self, source: Source, marks: list[str], body: list[Node]) -> bool:
        plain = (each for each in body if not each.type.endswith("_modifier"))
        return any(re.match(self.skip_mark, _STRING.sub('""', mark), re.DOTALL) for mark in marks) or any(
            re.match(self.skip_statement, source.between(each.start_byte, each.start_byte + 80))
            for each in plain
        )


def _head(source: Source, found: Definition) -> str:
    return _STRING.sub('""', source.between(found.node.start_byte, found.named.start_byte))


def _declared(source: Source, found: Definition) -> Role | None:
    name, head = source.text(found.named).strip("`"), _head(source, found)
    if found.kind == "test":
        return Role(name, True)
    is_base = re.search(r"\b(?:abstract|interface|trait)\s", head) is not None
    return Role(name, False, is_base=is_base) if found.kind in ("class", "interface") else None


def assigned(source: Source, body: list[Node], name: str) -> list[str]:
    """What a Python class or module sets `name` to, item by item."""
    found: list[Node] = []
    for each in (part for line in body if line.type == "expression_statement" for part in parts(line)):
        value = each.child_by_field_name("right")
        if value and "assignment" in each.type and source.text(each.child_by_field_name("left")) == name:
            found += parts(value) if value.type in ("list", "tuple", "expression_list") else [value]
    return [source.text(each) for each in found]


def _python(source: Source, found: Definition, marks: list[str]) -> Role | None:
    name = source.text(found.named)
    if found.kind == "class":
        body = statements(body_of(found.node))
        is_base = assigned(source, body, "__test__") == ["False"]
        return Role(name, False, tuple(assigned(source, body, "pytestmark")), is_base=is_base)
    is_fixture = any("fixture" in mark.partition("(")[0].replace("usefixtures", "") for mark in marks)
    return Role(name, True) if found.kind == "test" and not is_fixture else None


def _title(source: Source, node: Node) -> str:
    if node.type == "binary_expression" and source.text(node.child_by_field_name("operator")) == "+":
        sides, title = [], ""
        while node.type == "binary_expression" and len(parts(node)) == 2:
            node, right = parts(node)
            sides.append(right)
        for side in (node, *reversed(sides)):
            title += unquoted(source.text(side)) if "string" in side.type else COMPUTED
        return title
    return unquoted(source.text(node)) if "string" in node.type else COMPUTED


def _javascript(source: Source, found: Definition, _marks: list[str]) -> Role | None:
    if found.kind != "test":
        return None
    callee, given = source.text(found.node.child_by_field_name("function")), arguments(found.node)
    words = re.findall(r"\w+", re.split(r"[(`<]", callee)[0])
    name = _title(source, found.named)
    if re.search(r"\.\s*(?:each|for)\b", callee):
        name = re.sub(r"%[sdifjoOp#$]|\$[\w#]++(?:\.\w++)*+", COMPUTED, name).replace("%%", "%")
    options = tuple(source.text(each) for each in given[1:] if each.type == "object")
    is_skipped = bool(
        words[0].startswith("x")
        or len(given) == 1
        or {"skip", "todo", "fixme", "fail", "fails", "failing"}.intersection(words)
        or re.search(r"\.(?:skipIf\(\s*true|(?:runIf|if)\(\s*false)\s*\)", callee)
        or re.search(r"\b(?:skip|todo|fails)\s*:\s*(?:true\b|['\"`])", "".join(options))
    )
    is_group = any(word.lstrip("xf") in ("describe", "suite", "context") for word in words)
    return Role(name, not is_group, options, is_skipped, "only" in words or words[0].startswith("f"))


def _go(source: Source, found: Definition, _marks: list[str]) -> Role | None:
    name = unquoted(source.text(found.named))
    is_run = found.node.type == "call_expression" or not name.startswith("Benchmark")
    return Role(name, True) if found.kind == "test" and is_run else None


def _rust(source: Source, found: Definition, marks: list[str]) -> Role | None:
    name = source.text(found.named).removeprefix("r#")
    if found.kind == "module":
        return Role(name, False)
    return Role(name, True) if found.kind == "test" and "#[bench]" not in marks else None


def _java(source: Source, found: Definition, marks: list[str]) -> Role | None:
    """A method that is a test only by its name is JUnit 3's, which takes public ones with no parameters."""
    if found.kind == "test" and not any(re.match(r"@[\w.]*(?:Test|Property)", mark) for mark in marks):
        is_public = "public" in _head(source, found).split()
        if not is_public or parts(found.node.child_by_field_name("parameters")):
            return None
    return _declared(source, found)


def _plain(source: Source, found: Definition, _marks: list[str]) -> Role | None:
    return _declared(source, found)


def _php(source: Source, found: Definition, _marks: list[str]) -> Role | None:
    if found.node.type == "function_call_expression":
        callee, name = source.text(found.node.child_by_field_name("function")), _title(source, found.named)
        return Role(f"it {name}" if callee == "it" else name, callee != "describe")
    is_hidden = {"private", "protected"}.intersection(_head(source, found).split())
    return None if is_hidden else _declared(source, found)


def _ruby(source: Source, found: Definition, _marks: list[str]) -> Role | None:
    if found.kind != "test" or found.node.type != "call":
        return _declared(source, found)
    callee, given = source.text(found.node.child_by_field_name("method")), arguments(found.node)
    count = 2 if len(given) > 1 and given[1].type == "string" else 1
    name = " ".join(unquoted(source.text(each)) for each in given[:count]).replace("#{", "${")
    marks = tuple(source.text(each) for each in given[count:])
    is_skipped = (
        callee.startswith("x")
        or found.node.child_by_field_name("block") is None
        or any(re.match(r":(?:skip|pending)\b|(?:skip|pending): *(?:true\b|['\"])", each) for each in marks)
    )
    return Role(name, not callee.endswith(("describe", "context", "feature")), marks, is_skipped)


def _bats(source: Source, found: Definition, _marks: list[str]) -> Role | None:
    return Role(unquoted(source.text(found.named)), True) if found.node.type == "command" else None


_PYTHON_SKIP = (
    r"@?\s*(?:[\w.]+\.)?(?:(?:skip|expectedFailure)\b(?!\.)"
    r"|(?:xfail|skipif|skipIf)\(\s*(?:condition\s*=\s*)?True\s*[,)]|skipUnless\(\s*False\s*[,)]"
    r"|xfail\b(?!.*\bcondition\s*=)\s*(?:$|#|\(\s*(?:\)|\w+\s*=(?!=))))"
)
_JVM_SKIP = r"@(?:[\w.]+\.)?(?:(?:Disabled|Ignore)\b|Test\b.*\benabled\s*=\s*false)"
_JAVASCRIPT = Dialect(_javascript, skip_statement=r"(?:this|t|ctx|context|test)\.(?:skip|todo)\(\s*[)'\"`]")

# By the name of the language.
DIALECTS = {
    "python": Dialect(
        _python,
        _PYTHON_SKIP,
        r"(?:pytest\.(?:skip|xfail)|self\.skipTest)\(|raise (?:unittest\.)?SkipTest\b",
        inherits=True,
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT,
    "tsx": _JAVASCRIPT,
    "go": Dialect(_go, skip_statement=r"\w+(?:\.T\(\))?\.Skip(?:f|Now)?\("),
    "rust": Dialect(_rust, r"#\[\s*ignore\b"),
    "java": Dialect(_java, _JVM_SKIP, inherits=True),
    "kotlin": Dialect(_plain, _JVM_SKIP, inherits=True),
    "csharp": Dialect(_plain, r"(?:.*,|\[)\s*(?:[\w.]+\.)?Ignore\b|.*\bSkip\s*=", inherits=True),
    "php": Dialect(_php, skip_statement=r"(?:\$this->|\w+::)markTest(?:Skipped|Incomplete)\(", inherits=True),
    "ruby": Dialect(_ruby, skip_statement=r"(?:skip|pending)(?:$|[\n;(]| +[^= ])", inherits=True),
    "bash": Dialect(_bats, skip_statement=r"skip(?:$|\s)"),
}


_MAX_DEPTH = 32
_DEFINITIONS = ("function_definition", "decorated_definition", "class_definition", "method_declaration")


def docstring(body: list[Node]) -> Node | None:
    """In JavaScript this is a directive, such as "use strict"."""
    first = parts(body[0]) if body and body[0].type == "expression_statement" else []
    return body[0] if len(first) == 1 and first[0].type in ("string", "concatenated_string") else None


def opening_end(source: Source, body: list[Node], otherwise: int) -> int:
    """Where the comments about a whole body end: at its first statement, or above that if it is a definition."""
    rest = body[1:] if docstring(body) else body
    if not rest:
        return otherwise
    return source.top_of(rest[0].start_byte) if rest[0].type in _DEFINITIONS else rest[0].start_byte


def _bats_body(source: Source, command: Node) -> list[Node]:
    """To bash's grammar `@test NAME {` is one command, and its closing brace is another."""
    found: list[Node] = []
    node = command
    while (following := node.next_named_sibling) and not source.text(following).startswith("@test"):
        node = following
        if node.type != "comment":
            found.append(node)
            if source.text(node) == "}":
                break
    return found


class Block:
    def __init__(self, source: Source, found: Definition, role: Role, decorators: list[Node], floor: int):
        self.found, self.role = found, role
        self.children: list[Block] = []
        node, body = found.node, body_of(found.node)
        self.body = _bats_body(source, node) if node.type == "command" else statements(body)
        self.body_start = body.start_byte if body else found.named.end_byte
        self.marks = [*map(source.text, decorators), *role.marks]
        before = [each for each in decorators if each.start_byte < node.start_byte]
        self.nodes = [*before, node, *(self.body if node.type == "command" else ())]
        is_awaited = node.parent is not None and node.parent.type == "await_expression"
        first = node.parent if is_awaited and node.parent else self.nodes[0]
        self.top = source.top_of(first.start_byte, floor)
        is_indented = node.type in ("function_definition", "class_definition")
        self.end = source.bottom_of(self.nodes[-1], node.start_point[1] if is_indented else None)

    @property
    def holds_only(self) -> bool:
        return self.role.is_only or any(child.holds_only for child in self.children)

    def _label(self, source: Source, comments: list[str]) -> str:
        return "\n".join(
            filter(None, [self.role.name, source.text(docstring(self.body)), *self.marks, *comments])
        )

    def heading(self, source: Source) -> str:
        """What it says about all that it holds."""
        end = min([opening_end(source, self.body, self.end), *(child.top for child in self.children[:1])])
        return self._label(source, source.comments_in(self.top, end))

    def label(self, source: Source) -> str:
        """With every comment in it, but for those of its subtests."""
        edges = [self.top, *(edge for child in self.children for edge in (child.top, child.end)), self.end]
        spans = zip(edges[::2], edges[1::2], strict=True)
        return self._label(source, [each for span in spans for each in source.comments_in(*span)])


def outline(source: Source, dialect: Dialect) -> list[Block]:
    """The outermost blocks. What is declared inside a function is never collected."""
    top: list[Block] = []
    enclosing: list[Block] = []
    function_end = 0
    for found in source.definitions():
        node = found.node
        is_call = "call" in node.type
        if not is_call and (
            node.start_byte < function_end or found.kind in ("variable", "constant", "field")
        ):
            continue
        if not is_call and found.kind in ("function", "method", "test"):
            function_end = node.end_byte
        decorators = [
            *source.decorators_before(node),
            *source.decorators_in(node.start_byte, found.named.start_byte),
        ]
        role = dialect.role(source, found, [source.text(each) for each in decorators])
        while enclosing and enclosing[-1].end <= node.start_byte:
            enclosing.pop()
        if role and len(enclosing) < _MAX_DEPTH:
            siblings = enclosing[-1].children if enclosing else top
            siblings.append(Block(source, found, role, decorators, siblings[-1].end if siblings else 0))
            enclosing.append(siblings[-1])
    return top
