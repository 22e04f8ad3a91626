"""What each language's runners make of a test: its name, whether it is collected, and whether it is skipped."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from sia.proof.sources.syntax import arguments, body_of, parts, statements
from sia.proof.sources.tokens import unquoted

if TYPE_CHECKING:
    from collections.abc import Callable

    from tree_sitter import Node

    from sia.proof.sources.syntax import Definition, Source

COMPUTED = "${...}"
_NEVER = "(?!)"
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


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
