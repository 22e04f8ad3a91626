"""The tests that files hold, with those that a class inherits. The index's queries decide what a test is."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from sia.base.hashes import digest
from sia.code.fact_readers import dotted, imports
from sia.code.languages import Languages
from sia.proof import case_tables, parsed_source, suite_outline

if TYPE_CHECKING:
    from collections.abc import Iterator

    from tree_sitter import Node

    from sia.code.languages import Language
    from sia.proof.collected_tests import SourceClass, SourceTest, WrittenFile
    from sia.proof.parsed_source import Source
    from sia.proof.suite_outline import Block, Dialect


def language_of(path: str) -> Language | None:
    language = Languages("").of(path)
    is_read = language and language.name in suite_outline.DIALECTS
    return language if language and is_read and (language.name != "bash" or path.endswith(".bats")) else None


def can_inherit(path: str) -> bool:
    language = language_of(path)
    return language is not None and suite_outline.DIALECTS[language.name].inherits


def _all(blocks: list[Block]) -> Iterator[Block]:
    """The tests, however deep."""
    for block in blocks:
        yield from [block] if block.role.is_test else []
        yield from _all(block.children)


class _Reader:
    def __init__(self, source: Source, dialect: Dialect) -> None:
        self.source, self.dialect = source, dialect
        self.tests: dict[tuple[str, ...], SourceTest] = {}
        self.classes: dict[tuple[str, ...], SourceClass] = {}
        self.top = suite_outline.outline(source, dialect)
        self._tables = case_tables.Tables(source, list(_all(self.top)))
        self._bases = sorted(
            (node for _, captures in source.found["path"] for node in captures.get("extends", ())),
            key=lambda node: node.start_byte,
        )

    def visit(self, siblings: list[Block], suite: list[str], headings: list[str], is_off: bool) -> None:
        has_only = any(block.holds_only for block in siblings)
        if self.source.root.type == "module":
            # In Python, what is defined again never runs.
            siblings = list({block.role.name: block for block in siblings}.values())
        for block in siblings:
            skipped = (
                is_off
                or block.role.is_skipped
                or (has_only and not block.holds_only)
                or self.dialect.skips(self.source, block.marks, block.body)
            )
            above = [*headings, *self._tables.comments(block)]
            outer, inner = [*suite, *self._runner(block)], [*above, block.heading(self.source)]
            if block.role.is_test:
                self._add_test(block, outer, above, skipped)
            elif self.dialect.inherits and block.found.kind != "test":
                self._add_class(block, [*outer, block.role.name], inner, skipped)
            self.visit(block.children, [*outer, block.role.name], inner, skipped)

    def _runner(self, block: Block) -> list[str]:
        """A method of a Go suite is reported under the test function that names its type."""
        if block.found.owner is None:
            return []
        owner = re.compile(rf"\b{re.escape(self.source.text(block.found.owner))}\b")
        functions = (each for each in self.top if each.found.owner is None)
        naming = (each.role.name for each in functions if owner.search(self.source.text(each.found.node)))
        return [next(naming, suite_outline.COMPUTED)]

    def _add_test(self, block: Block, suite: list[str], headings: list[str], skipped: bool) -> None:
        left_out = [each for each in (block.found.named, suite_outline.docstring(block.body)) if each]
        code = list(parsed_source.tokens_of(self.source, block.nodes, left_out))
        test: SourceTest = {
            "name": block.role.name,
            "suite": suite,
            "line": self.source.line(block.top),
            "end_line": self.source.line(max(block.top, block.end - 1)),
            "label": "\n".join([*headings, block.label(self.source)]),
            "skipped": skipped,
            "fingerprint": digest("\0".join(token for token, _ in code), 16),
            "words": parsed_source.token_words(code, block.body_start),
            "assertions": parsed_source.count_assertions(code),
        }
        # Two tests with one name are reported as one, with the worse outcome, so they are one here too.
        known = self.tests.setdefault((*suite, test["name"]), test)
        if known is not test:
            known["label"] += "\n" + test["label"]
            known["skipped"] = known["skipped"] and skipped
            known["fingerprint"] = digest(known["fingerprint"] + test["fingerprint"], 16)
            known["words"] = sorted({*known["words"], *test["words"]})

    def _add_class(self, block: Block, suite: list[str], headings: list[str], skipped: bool) -> None:
        start, end = block.found.named.end_byte, block.body_start
        bases = (self.source.text(each) for each in self._bases if start <= each.start_byte < end)
        self.classes[tuple(suite)] = {
            "suite": suite,
            "line": self.source.line(block.found.named.start_byte),
            "label": "\n".join(headings),
            "skipped": skipped,
            "is_base": block.role.is_base,
            "bases": [name for each in bases if (name := dotted(each))],
            "members": [name for each in block.body if (name := self._member(each))],
        }

    def _member(self, statement: Node) -> str:
        """Python hides an inherited test with anything of its name, such as `test_x = None`."""
        inner = statement.child_by_field_name("definition") or statement
        assignment = next(iter(parsed_source.parts(inner)), inner)
        return self.source.text(inner.child_by_field_name("name") or assignment.child_by_field_name("left"))


def _imports(source: Source) -> dict[str, str]:
    found = imports(source.data, source.found["import"])
    return {each.alias: ".".join(filter(None, [each.module, each.name])) for each in found if each.alias}


def read(path: str, text: str) -> WrittenFile:
    language = language_of(path)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    source = parsed_source.parsed(language, text) if language else None
    if language is None or source is None:
        return {"header": "", "tests": [], "classes": [], "imports": {}}
    reader = _Reader(source, suite_outline.DIALECTS[language.name])
    body = [
        each for each in parsed_source.parts(source.root) if each.type not in ("php_tag", "hash_bang_line")
    ]
    marks = suite_outline.assigned(source, body, "pytestmark")
    is_off = language.name == "python" and reader.dialect.skips(source, marks, body)
    reader.visit(reader.top, [], [], is_off)
    end = min(
        [suite_outline.opening_end(source, body, len(source.data)), *(each.top for each in reader.top[:1])]
    )
    opening = source.text(suite_outline.docstring(body)) if language.name == "python" else ""
    return {
        "header": "\n".join(filter(None, [opening, *source.comments_in(0, end), *marks])),
        "tests": list(reader.tests.values()),
        "classes": list(reader.classes.values()),
        "imports": _imports(source) if any(each["bases"] for each in reader.classes.values()) else {},
    }
