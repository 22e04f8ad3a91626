"""Which of a change's files are source, and which are tests or their configuration. Each trial swaps one side."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sia.base.lazy_pattern import lazy_pattern
from sia.code import roles
from sia.code.imports.file_tree import base_name, inside, parent, upwards
from sia.proof import load_signs, parsed_source
from sia.proof.trials.base import Base
from sia.proof.working_tree import Tree, is_source
from sia.proof.written_tests import language_of
from sia.store import config

if TYPE_CHECKING:
    from tree_sitter import Node

    from sia.proof.parsed_source import Source


_FOR_TESTS = lazy_pattern(r"#!?\[cfg\((?:test|all\((?:(?:[^()]|\([^()]*\))*,)?test(?:,.*)?\))\)\]")
_HOLDERS = ("mod_item", "impl_item", "trait_item")
_MAX_DEPTH = 32
# The heads of the modules and `impl` blocks around an item.
_Place = tuple[str, ...]


class _Item(NamedTuple):
    place: _Place
    name: str
    start: int
    end: int


class _Layout:
    """A file's test items, and the end of the last item or comment in each place where one could go."""

    def __init__(self, source: Source) -> None:
        self._source, self.data = source, source.data
        self._tests = {each.node.id for each in source.definitions() if each.kind == "test"}
        self.items: list[_Item] = []
        self.ends: dict[_Place, int] = {(): len(self.data.rstrip())}
        self.is_all_tests = self._is_for_tests(self._inner_attributes(source.root))
        self._visit(source.root, ())

    def _inner_attributes(self, body: Node | None) -> list[Node]:
        return [each for each in parsed_source.parts(body) if each.type == "inner_attribute_item"]

    def _is_for_tests(self, attributes: list[Node]) -> bool:
        return any(_FOR_TESTS.fullmatch("".join(self._source.text(each).split())) for each in attributes)

    def _visit(self, holder: Node, place: _Place) -> None:
        source = self._source
        for node in (
            each for each in parsed_source.parts(holder) if not each.type.endswith("attribute_item")
        ):
            attributes, body = source.decorators_before(node), node.child_by_field_name("body")
            head = " ".join(
                source.between(node.start_byte, body.start_byte if body else node.end_byte).split()
            )
            if node.id in self._tests or self._is_for_tests([*attributes, *self._inner_attributes(body)]):
                start = source.top_of([*attributes, node][0].start_byte)
                self.items.append(_Item(place, head, start, source.bottom_of(node)))
            elif body and node.type in _HOLDERS and len(place) < _MAX_DEPTH:
                inner = (*place, re.sub(r"^pub(?:\(.*?\))? ", "", head))
                self.ends[inner] = len(self.data[: body.end_byte - 1].rstrip())
                self._visit(body, inner)

    def removal(self, item: _Item) -> tuple[int, int]:
        """With the blank lines that set it apart, so that adding a test leaves the rest the same text."""
        start = len(self.data[: item.start].rstrip())
        if not start:
            return 0, len(self.data) - len(self.data[item.end :].lstrip())
        ends_line = not self.data[item.end :].partition(b"\n")[0].strip()
        return start if ends_line else item.start, item.end


def _with_items_of(code: _Layout, tests: _Layout) -> bytes:
    """An item that both have stays where it is, since a macro must come before its uses."""
    waiting, edits = list(tests.items), []
    for item in code.items:
        twin = next((each for each in waiting if (each.place, each.name) == (item.place, item.name)), None)
        if twin:
            waiting.remove(twin)
            edits.append((item.start, item.end, tests.data[twin.start : twin.end]))
        else:
            edits.append((*code.removal(item), b""))
    for item in waiting:
        place, written = item.place, tests.data[item.start : item.end]
        while place not in code.ends:
            place, written = place[:-1], place[-1].encode() + b" {\n" + written + b"\n}"
        is_last = code.data[code.ends[place] :].lstrip(b" \t")[:1] in (b"\r", b"\n")
        edits.append((code.ends[place], code.ends[place], b"\n\n" + written + (b"" if is_last else b"\n")))
    pieces, done = [], 0
    for start, end, written in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [code.data[done:start], written]
        done = max(done, end)
    return b"".join([*pieces, code.data[done:]])


def graft(path: str, code: str, tests: str) -> str:
    """`code`, with the `#[cfg(test)]` items and `#[test]` functions of `tests` in place of its own."""
    language = language_of(path)
    if language is None or language.name != "rust":
        return code
    ours, theirs = parsed_source.parsed(language, code), parsed_source.parsed(language, tests)
    if ours is None or theirs is None:
        return code
    own, given = _Layout(ours), _Layout(theirs)
    if own.is_all_tests or (given.is_all_tests and not code.strip()):
        return tests
    return _with_items_of(own, given).decode(errors="replace") if own.items or given.items else code


Overlay = dict[str, bytes | None]

_TEST_SETTINGS = (
    r"\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|(?:site|user)customize\.py"
    r"|(?:jest|vitest?|babel)\.(?:config|setup|workspace)\..*|setupTests\..*|\.mocharc\..*|\.babelrc.*|\.npmrc"
    r"|(?:GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|phpunit\.xml.*|\.rspec|nextest\.toml|maven\.config|.*\.snap"
)
# These say how to test, and also how to build the source.
_MANIFESTS = (
    r"pyproject\.toml|setup\.(?:cfg|py)|package\.json|tsconfig.*\.json|go\.(?:mod|sum|work)|Cargo\.toml|pom\.xml"
    r"|(?:build|settings)\.gradle(?:\.kts)?|.*\.lock|.*-lock\.(?:json|yaml)"
)
_PACKAGES = ("pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml", "pom.xml")
_TEST_KEYS = ("scripts", "jest", "mocha", "ava")
_UNLOADABLE = {
    r"\.py$": b'raise ImportError("this file cannot load")\n',
    r"\.[cm]?[jt]sx?$": b'throw new Error("this file cannot load");\n',
    "": b") this file cannot load\n",
}


def _is_manifest(path: str) -> bool:
    return re.fullmatch(_MANIFESTS, base_name(path)) is not None


def _grafted(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """Rust keeps unit tests in the file that they test."""
    if code is None or not path.endswith(".rs"):
        return code
    texts = ((side or b"").decode(errors="surrogateescape") for side in (code, tests))
    return graft(path, *texts).encode(errors="surrogateescape")


def _with_old_test_keys(now: bytes, old: bytes) -> bytes:
    try:
        package, before = json.loads(now), json.loads(old)
        if all(package.get(key) == before.get(key) for key in _TEST_KEYS):
            return now
        kept = {key: value for key, value in package.items() if key not in _TEST_KEYS}
        return json.dumps(kept | {key: before[key] for key in _TEST_KEYS if key in before}).encode()
    except (ValueError, AttributeError):
        return now


class Sides:
    def __init__(self, tree: Tree, base: Base, commands: Iterable[str]) -> None:
        self.tree, self.base = tree, base
        words = re.findall(r"[\w./-]+", " ".join(commands))
        self._named = {word.removeprefix("./") for word in words}
        for check in config.checks(tree.store.config).values():
            own = re.findall(r"[\w./-]+", check["command"]) if (folder := config.folder(check)) else ()
            self._named.update(config.plain_path(f"{folder}/{word}") for word in own)
        self._of_checks: dict[str, Sides] = {}

    def of_check(self, name: str) -> Sides:
        """Only the files that can reach a check. Its tests cannot notice the others being swapped or broken."""
        if name not in self._of_checks:
            files = {path: self.base.files[path] for path in self.tree.reaching(name, self.base.files)}
            is_all = len(files) == len(self.base.files)
            self._of_checks[name] = (
                self if is_all else Sides(self.tree, self.base._replace(files=files), self._named)
            )
        return self._of_checks[name]

    def now(self, path: str) -> bytes | None:
        try:
            with open(os.path.join(self.tree.store.root, path), "rb") as file:
                return file.read()
        except OSError:
            return None

    def before(self, path: str) -> bytes | None:
        return self.base.files[path] if path in self.base.files else self.now(path)

    def is_for_tests(self, path: str) -> bool:
        """A script that the check starts is part of the check, but a file that a linter is given is not."""
        is_script = path in self._named and re.search(r"(?i)test|check|\bci\b|\brun\b", path)
        return bool(
            roles.role(path, is_source(path)) == roles.TEST
            or re.fullmatch(_TEST_SETTINGS, base_name(path))
            or is_script
        )

    def _differing(self, overlay: Overlay) -> Overlay:
        return {path: content for path, content in overlay.items() if content != self.now(path)}

    @cached_property
    def old_source(self) -> Overlay:
        """Today's tests on the source as it was. Manifests go back only when they are all that changed."""
        changed = [path for path in self.base.files if not self.is_for_tests(path)]
        code = [path for path in changed if not _is_manifest(path)]
        found = {path: _grafted(path, self.base.files[path], self.now(path)) for path in code}
        # Without its own file a new Rust module cannot hold its tests, but an old one has only moved them.
        found = {
            path: content
            for path, content in found.items()
            if _grafted(path, self.base.files[path], None) != _grafted(path, self.now(path), None)
        }
        return self._differing(found) or {path: self.base.files[path] for path in changed if path not in code}

    @cached_property
    def old_tests(self) -> Overlay:
        """The tests and their configuration as they were, on today's source."""
        found: Overlay = {}
        for path, old in self.base.files.items():
            if self.is_for_tests(path) or base_name(path) in ("pyproject.toml", "setup.cfg"):
                found[path] = old
            elif path.endswith(".rs") and b"test" in (old or b""):
                now = self.now(path)
                is_same = _grafted(path, now, old) == _grafted(path, now, now)
                found[path] = now if is_same else _grafted(path, now, old)
            elif base_name(path) == "package.json" and old and (now := self.now(path)):
                found[path] = _with_old_test_keys(now, old)
        return self._differing(found)

    @cached_property
    def builds_differently(self) -> bool:
        """Whether a manifest changed that can leave tests out, and that today's source may need as it is."""
        return any(
            old and re.fullmatch(r"pom\.xml|Cargo\.toml|.*\.gradle(?:\.kts)?", base_name(path))
            for path, old in self.base.files.items()
        )

    @cached_property
    def changed_lines(self) -> dict[str, set[int]]:
        found = {}
        for path in filter(is_source, self.old_source):
            old, now = ((side or b"").splitlines() for side in (self.base.files[path], self.now(path)))
            steps = SequenceMatcher(None, [*map(bytes.strip, old)], [*map(bytes.strip, now)]).get_opcodes()
            lines = {
                line + 1 for kind, _, _, start, end in steps if kind != "equal" for line in range(start, end)
            }
            if lines:
                found[path] = lines
        return found

    def code(self, paths: Collection[str]) -> list[str]:
        return [
            path
            for path in paths
            if is_source(path) and not self.is_for_tests(path) and not load_signs.is_loaded_by_name(path)
        ]

    def _package(self, path: str) -> str:
        folders = upwards(parent(path))
        return next(
            (at for at in folders if any(inside(at, each) in self.tree.content for each in _PACKAGES)), ""
        )

    @cached_property
    def unloadable(self) -> Overlay:
        """No test that runs the changed packages from the copy can pass on this."""
        packages = {self._package(path) for path in self.code(self.old_source)}
        code = self.code(self.tree.content)
        return {
            path: next(text for ending, text in _UNLOADABLE.items() if re.search(ending, path))
            for path in code
            if not packages or self._package(path) in packages
        }
