"""The tests that files hold, with those that a class inherits. The index's queries decide what a test is."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, NotRequired

from typing_extensions import TypedDict

from sia.base.hashes import digest
from sia.code.fact_readers import dotted, imports
from sia.code.languages import Languages
from sia.proof import case_tables, parsed_source, suite_outline

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from tree_sitter import Node

    from sia.code.languages import Language
    from sia.proof.parsed_source import Source
    from sia.proof.suite_outline import Block, Dialect


class SourceTest(TypedDict):
    """`label` is all the text that may cite a requirement. A part of a name built at run time is `${...}`.

    An inherited test has the file and the class where it is written as `origin`. If that is another file, it has no
    lines here: its span is empty, at the class that inherits it.
    """

    name: str
    suite: list[str]
    line: int
    end_line: int
    label: str
    skipped: bool
    fingerprint: str
    words: list[str]
    assertions: int
    origin: NotRequired[list[str]]


class SourceClass(TypedDict):
    """`members` are all the methods that it defines, and `bases` are dotted names."""

    suite: list[str]
    line: int
    label: str
    skipped: bool
    is_base: bool
    bases: list[str]
    members: list[str]


class WrittenFile(TypedDict):
    """`imports` has the dotted path of each imported name."""

    header: str
    tests: list[SourceTest]
    classes: list[SourceClass]
    imports: dict[str, str]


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


# A file's path, then the names of a class and of those around it.
_Key = tuple[str, ...]
_MOST_ANCESTORS = 32


def _module(path: str) -> list[str]:
    return os.path.splitext(path)[0].removesuffix("/__init__").split("/")


class _Classes:
    def __init__(self, readings: Mapping[str, WrittenFile]) -> None:
        self._readings = readings
        self.all: dict[_Key, SourceClass] = {
            (path, *each["suite"]): each for path, reading in readings.items() for each in reading["classes"]
        }
        self._by_name: dict[str, list[_Key]] = {}
        for key in self.all:
            self._by_name.setdefault(key[-1], []).append(key)
        self.tests: dict[_Key, list[SourceTest]] = {}
        for path, reading in readings.items():
            for test in reading["tests"]:
                self.tests.setdefault((path, *test["suite"]), []).append(test)
        self._bases = {
            key: [self._find(key, name) for name in each["bases"]] for key, each in self.all.items()
        }
        self._inherited = {base for bases in self._bases.values() for base in bases}

    def _find(self, heir: _Key, written: str) -> _Key | None:
        """The class that `heir` means by this name. When two fit equally well, neither is chosen."""
        path, (first, dot, rest) = heir[0], written.partition(".")
        imported = self._readings[path]["imports"].get(first)
        *modules, name = re.findall(r"\w+", (imported or first) + dot + rest) or [""]
        ending = os.path.splitext(path)[1]
        rivals = [key for key in self._by_name.get(name, []) if key != heir and key[0].endswith(ending)]
        if imported and modules and ending == ".py":
            # The name may be a library's, as in `unittest.TestCase`.
            rivals = [key for key in rivals if modules[-1] in (*_module(key[0]), *key[1:-1])]
        scores = [
            (
                (key[0] == path) != bool(imported),
                _module(key[0])[-1:] == modules[-1:],
                len({*modules} & {*_module(key[0]), *key[1:-1]}),
                len(os.path.commonpath([path, key[0]])),
            )
            for key in rivals
        ]
        return rivals[scores.index(max(scores))] if scores and scores.count(max(scores)) == 1 else None

    def lineage(self, key: _Key) -> list[_Key]:
        """The class, then its ancestors. A shared one comes after all its children, as in Python's own order."""
        order: list[_Key] = []
        pending = [key]
        for _ in range(_MOST_ANCESTORS):
            if pending:
                current = pending.pop()
                order = [*(known for known in order if known != current), current]
                pending += [base for base in reversed(self._bases[current]) if base and base != key]
        return order

    def runs(self, key: _Key) -> bool:
        """A Python class that others inherit is a mixin, unless its name or a library's base makes it a test case."""
        if self.all[key]["is_base"]:
            return False
        if not key[0].endswith(".py") or key not in self._inherited or key[-1].startswith("Test"):
            return True
        return any(
            "Test" in name and base is None
            for each in self.lineage(key)
            for name, base in zip(self.all[each]["bases"], self._bases[each], strict=True)
        )

    def inherited(self, key: _Key) -> Iterator[SourceTest]:
        heir, hidden = self.all[key], set(self.all[key]["members"])
        for base in self.lineage(key)[1:]:
            for test in (each for each in self.tests.get(base, []) if each["name"] not in hidden):
                is_here = base[0] == key[0]
                yield {
                    **test,
                    "suite": heir["suite"],
                    "line": test["line"] if is_here else heir["line"],
                    "end_line": test["end_line"] if is_here else heir["line"] - 1,
                    "label": f"{heir['label']}\n{test['label']}",
                    "skipped": test["skipped"] or heir["skipped"],
                    "origin": list(base),
                }
            hidden.update(self.all[base]["members"])


def collected(readings: Mapping[str, WrittenFile]) -> dict[str, list[SourceTest]]:
    """Each file's tests, under the classes that a runner reports them by."""
    classes = _Classes(readings)
    found: dict[str, list[SourceTest]] = {path: [] for path in readings}
    for key, tests in classes.tests.items():
        found[key[0]] += tests if key not in classes.all or classes.runs(key) else []
    for key in filter(classes.runs, classes.all):
        found[key[0]] += classes.inherited(key)
    return {path: sorted(tests, key=lambda test: test["line"]) for path, tests in found.items()}
