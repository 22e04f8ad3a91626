"""Tests in Python, as pytest and unittest would find them."""

from __future__ import annotations

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sia.workflow.proof.sources import lexing
from sia.workflow.proof.sources.scripts import BROKEN_PYTHON

if TYPE_CHECKING:
    from sia.workflow.proof.sources.shapes import SourceTest

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError, tokenize.TokenError)
_SKIP = re.compile(r"(?:^|[.\[ (])skip(?:\(|$|[,\])])")


class _Module:
    def __init__(self, text: str) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.tree = ast.parse(text)
        self.lines = text.split("\n")
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        self.comments = {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}
        self.members = _members(self.tree.body)
        self.classes = {name: node for name, node in self.members.items() if isinstance(node, ast.ClassDef)}

    def comment_indent(self, line: int) -> int | None:
        """The column of a comment that has its line to itself."""
        text = self.lines[line - 1] if line in self.comments else ""
        return len(text) - len(text.lstrip()) if text.lstrip().startswith("#") else None

    def top_of(self, node: ast.stmt) -> int:
        """The first line of the comments directly above. A deeper one ends the definition before."""
        line = min([node.lineno, *(mark.lineno for mark in getattr(node, "decorator_list", []))])
        while (indent := self.comment_indent(line - 1)) is not None and indent <= node.col_offset:
            line -= 1
        return line

    def bottom_of(self, node: _Function) -> int:
        last = line = node.end_lineno or node.lineno
        while line < len(self.lines):
            line += 1
            if (self.comment_indent(line) or 0) > node.col_offset:
                last = line
            elif self.lines[line - 1].strip():
                break
        return last

    def between(self, first: int, last: int) -> list[str]:
        return [self.comments[line] for line in range(first, last + 1) if line in self.comments]

    def heading_end(self, node: ast.ClassDef | ast.Module) -> int:
        """The last line whose comment is about the whole class or file."""
        body = node.body[1:] if ast.get_docstring(node) is not None else node.body
        if not body:
            return len(self.lines) if isinstance(node, ast.Module) else node.end_lineno or 0
        return (self.top_of(body[0]) if isinstance(body[0], _Definition) else body[0].lineno) - 1

    def label(self, node: _Definition) -> str:
        last = self.heading_end(node) if isinstance(node, ast.ClassDef) else self.bottom_of(node)
        parts = [node.name, ast.get_docstring(node), *_marks(node), *self.between(self.top_of(node), last)]
        return "\n".join(filter(None, parts))

    def lineage(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        """The class, then the ancestors that this file defines, nearest first."""
        order: list[ast.ClassDef] = []
        pending = [node]
        while pending:
            current = pending.pop()
            # A shared ancestor comes after all its children, as in Python's own order.
            order = [*(known for known in order if known is not current), current]
            bases = (
                self.classes.get(base.id) for base in reversed(current.bases) if isinstance(base, ast.Name)
            )
            pending += [base for base in bases if base and base.lineno < current.lineno and len(order) < 16]
        return order

    def is_only_a_base(self, node: ast.ClassDef) -> bool:
        if any(ast.unparse(line) == "__test__ = False" for line in node.body if isinstance(line, ast.Assign)):
            return True
        bases = [ast.unparse(base) for ancestor in self.lineage(node) for base in ancestor.bases]
        if node.name.startswith("Test") or any("Test" in base for base in bases if base not in self.classes):
            return False
        return any(ast.unparse(base) == node.name for other in self.classes.values() for base in other.bases)


def _members(body: Sequence[ast.AST]) -> dict[str, _Definition]:
    """Definitions by name. One that is defined again never runs, so only the last is kept."""
    members: dict[str, _Definition] = {}
    for node in body:
        if isinstance(node, _Definition):
            members[node.name] = node
        elif isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            members |= _members(list(ast.iter_child_nodes(node)))
    return members


def _marks(node: _Definition | ast.Module) -> list[str]:
    marks = list(getattr(node, "decorator_list", []))
    if not isinstance(node, _Function):
        assignments = (line for line in node.body if isinstance(line, ast.Assign))
        marks += [line.value for line in assignments if ast.unparse(line.targets[0]) == "pytestmark"]
    return [ast.unparse(mark) for mark in marks]


def _is_skipped(node: _Definition | ast.Module) -> bool:
    return any(_SKIP.search(mark if mark[0] in "[(" else mark.partition("(")[0]) for mark in _marks(node))


def _is_test(node: _Function) -> bool:
    return node.name.startswith("test") and not any(
        "fixture" in mark.partition("(")[0] for mark in _marks(node)
    )


def _tests(
    module: _Module, node: _Definition, outer: list[ast.ClassDef], suite: list[str]
) -> Iterator[SourceTest]:
    if not isinstance(node, ast.ClassDef):
        if _is_test(node):
            label = "\n".join(module.label(part) for part in [*outer, node])
            skipped = any(_is_skipped(part) for part in (module.tree, *outer, node))
            yield {"name": node.name, "suite": suite, "line": node.lineno, "label": label, "skipped": skipped}
    elif len(suite) < 8 and not module.is_only_a_base(node):
        owners = {
            name: (owner, member)
            for owner in reversed(module.lineage(node))
            for name, member in _members(owner.body).items()
        }
        for owner, member in owners.values():
            if member not in outer and member is not node:
                yield from _tests(
                    module, member, [*outer, *dict.fromkeys([node, owner])], [*suite, node.name]
                )


def scan(text: str) -> list[SourceTest]:
    try:
        module = _Module(text)
        tests = [test for node in module.members.values() for test in _tests(module, node, [], [])]
    except _UNREADABLE:
        # Broken, or written for a newer Python than the one running SIA.
        return lexing.scan(BROKEN_PYTHON, text)
    return sorted(tests, key=lambda test: test["line"])


def header(text: str) -> str:
    try:
        module = _Module(text)
        comments = module.between(1, module.heading_end(module.tree))
        return "\n".join(filter(None, [ast.get_docstring(module.tree), *comments, *_marks(module.tree)]))
    except _UNREADABLE:
        docstring = re.match(r"(?:\s|#[^\n]*+)*+(\"\"\"|''')(.*?)\1", text, re.DOTALL)
        return "\n".join(filter(None, [docstring and docstring[2], lexing.header(BROKEN_PYTHON, text)]))
