"""Finding the tests that a commit wrote, and taking their assertions out. None of it rests on SIA's own reading."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import tree_sitter_go
import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

Edit = tuple[int, int, bytes]


class Test(NamedTuple):
    path: str
    # Its suites and its own name, as far as they are written out and not computed.
    names: tuple[str, ...]
    node: Node
    # Its text, with the table that it is made from.
    content: bytes


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.named_children:
        yield from _walk(child)


def _field(node: Node, name: str) -> bytes:
    found = node.child_by_field_name(name)
    return found.text if found else b""


def _arguments(call: Node) -> list[Node]:
    return [each for each in call.child_by_field_name("arguments").named_children if each.type != "comment"]


def _python_tests(path: str, node: Node, suites: tuple[str, ...] = ()) -> Iterator[Test]:
    for child in node.named_children:
        defined = child.child_by_field_name("definition") or child
        names = (*suites, _field(defined, "name").decode())
        if defined.type == "class_definition":
            yield from _python_tests(path, defined.child_by_field_name("body"), names)
        elif defined.type == "function_definition" and names[-1].startswith("test"):
            yield Test(path, names, child, child.text)


def _python_edits(body: Node) -> Iterator[Edit]:
    caught: list[bytes] = []
    for node in _walk(body):
        called = _field(node, "function") if node.type == "call" else b""
        expects = re.fullmatch(
            rb"(pytest\.)?(raises|warns|deprecated_call)|self\.assert(Raises|Warns)\w*", called
        )
        kept = None
        if expects and node.parent.type != "expression_statement":
            item = node.parent if node.parent.type == "as_pattern" else node
            caught += filter(None, [_field(item, "alias")])
            yield item.start_byte, item.end_byte, b"contextlib.suppress(Exception)"
        elif expects:
            function, *given = [each.text for each in _arguments(node)][1 + (b"Regex" in called) :] or [
                b"int"
            ]
            text = b"with contextlib.suppress(Exception): (%s)(%s)" % (function, b", ".join(given))
            yield node.start_byte, node.end_byte, text
        elif re.fullmatch(rb"self\.(assert\w*|fail)|pytest\.fail|.*\.assert_\w+", called):
            kept = [
                each.named_children[-1] if each.type == "keyword_argument" else each
                for each in _arguments(node)
            ]
        elif node.type == "assert_statement":
            condition = node.named_children[0]
            kept = condition.named_children if condition.type == "comparison_operator" else [condition]
        elif node.type == "raise_statement" and b"AssertionError" in node.text:
            kept = []
        if kept is not None:
            texts = [each.text for each in kept if set(caught).isdisjoint(re.findall(rb"\w+", each.text))]
            yield node.start_byte, node.end_byte, b"[%s]" % b", ".join(texts)


def _script_tests(path: str, node: Node, suites: tuple[str, ...] = (), table: bytes = b"") -> Iterator[Test]:
    for child in node.named_children:
        kind = re.match(rb"(describe|it|test)\b", child.text) if child.type == "call_expression" else None
        if not kind or len(_arguments(child)) < 2:
            looped = table + _looped_over(child) if child.type == "for_in_statement" else table
            yield from _script_tests(path, child, suites, looped)
            continue
        title = _arguments(child)[0]
        is_plain = (
            title.type == "string" and b"\\" not in title.text and b".each" not in _field(child, "function")
        )
        names = (*suites, title.text[1:-1].decode()) if is_plain and not table else suites
        if kind[1] == b"describe":
            yield from _script_tests(path, _arguments(child)[-1], names, table)
        else:
            yield Test(path, names, child, table + child.text)


def _looped_over(loop: Node) -> bytes:
    """What a loop of tests runs over, with the declarations that it names."""
    found, scope = _field(loop, "right"), loop
    words = set(re.findall(rb"\w+", found))
    while scope := scope.parent:
        declared = (each for each in scope.named_children if each.type == "lexical_declaration")
        if near := [each.text for each in declared if _field(each.named_children[0], "name") in words]:
            return found + b"".join(near)
    return found


def _script_edits(body: Node) -> Iterator[Edit]:
    for node in _walk(body):
        if node.type != "call_expression" or not re.match(rb"(expect|assert)\b", node.text):
            continue
        first = [
            each
            for each in _walk(node)
            if each.type == "call_expression" and each.start_byte == node.start_byte
        ][-1]
        given = b", ".join(each.text for each in _arguments(first))
        if re.search(rb"\.(toThrow\w*|throws?|rejects)\b", node.text):
            text = b"Promise.resolve(%s).then((f) => f()).catch(() => {})" % given
        else:
            text = b"void [%s]" % given
        yield node.start_byte, node.end_byte, text


def _go_tests(path: str, node: Node) -> Iterator[Test]:
    for child in node.named_children:
        if child.type == "function_declaration" and re.match(
            rb"Test(?!Main$)", name := _field(child, "name")
        ):
            yield Test(path, (name.decode(),), child, child.text)


def _go_edits(body: Node) -> Iterator[Edit]:
    for node in _walk(body):
        called = node.child_by_field_name("function") if node.type == "call_expression" else None
        if called and (found := re.fullmatch(rb"(t|tt|tb)\.(?:Error|Fatal|Fail|FailNow)(f?)", called.text)):
            yield called.start_byte, called.end_byte, b"%s.Log%s" % found.groups()


class Syntax(NamedTuple):
    runner: str
    sources: str
    test_files: str
    grammar: Callable[[], object]
    tests: Callable[[str, Node], Iterator[Test]]
    edits: Callable[[Node], Iterator[Edit]]
    footer: bytes = b""

    def parse(self, source: bytes) -> Node:
        return Parser(Language(self.grammar())).parse(source).root_node

    def is_test(self, path: str) -> bool:
        return bool(re.search(self.test_files, path))

    def is_source(self, path: str) -> bool:
        return bool(re.search(self.sources, path)) and not self.is_test(path)


_SCRIPT = (
    r"\.[cm]?[jt]s$",
    r"(^|/)(tests?|__tests__)/|\.(test|spec)\.",
    tree_sitter_typescript.language_typescript,
    _script_tests,
    _script_edits,
)
SYNTAXES = (
    Syntax(
        "pytest",
        r"\.py$",
        r"(^|/)(tests?/|test_|conftest\.py)",
        tree_sitter_python.language,
        _python_tests,
        _python_edits,
        b"\n\nimport contextlib\n",
    ),
    Syntax("vitest", *_SCRIPT),
    Syntax("jest", *_SCRIPT),
    Syntax("go test", r"\.go$", r"_test\.go$|(^|/)testdata/", tree_sitter_go.language, _go_tests, _go_edits),
)


def written(syntax: Syntax, path: str, before: bytes, after: bytes) -> list[Test]:
    """The tests that are new or edited. Layout is no edit."""

    def words(test: Test) -> bytes:
        return re.sub(rb"[\s,;'\"]", b"", test.content)

    old = {words(each) for each in syntax.tests(path, syntax.parse(before))}
    return [each for each in syntax.tests(path, syntax.parse(after)) if words(each) not in old]


def hollowed(syntax: Syntax, files: Mapping[str, bytes], tests: list[Test]) -> dict[str, bytes]:
    """The files once these tests, and the functions in test files that they call, assert nothing."""
    functions = [
        (path, node)
        for path, source in files.items()
        for node in _walk(syntax.parse(source))
        if node.type in ("function_definition", "function_declaration")
    ]
    reached = {(each.path, each.node.start_byte): each.node for each in tests}
    waiting = list(reached.values())
    while waiting:
        called = set(re.findall(rb"(?<!def )(?<!func )\b(\w+)\(", waiting.pop().text))
        for path, node in functions:
            if _field(node, "name") in called and (path, node.start_byte) not in reached:
                reached[path, node.start_byte] = node
                waiting.append(node)
    edits: dict[str, list[Edit]] = {}
    for (path, _), node in reached.items():
        edits.setdefault(path, []).extend(syntax.edits(node))
    return {path: _edited(files[path], found) + syntax.footer for path, found in edits.items() if found}


def _edited(source: bytes, edits: list[Edit]) -> bytes:
    result, done = b"", 0
    for start, end, text in sorted(edits, key=lambda each: (each[0], -each[1])):
        if start >= done:
            result, done = result + source[done:start] + text, end
    return result + source[done:]
