"""Which of a change's files are source, and which are tests or their configuration. Each trial swaps one side."""

import json
import os
import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from functools import cached_property

from sia.code import roles
from sia.code.imports.file_tree import base_name, inside, parent, upwards
from sia.proof import sources
from sia.proof.reach import signs
from sia.proof.tree import Tree, is_source
from sia.proof.trials.base import Base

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
    return sources.graft(path, *texts).encode(errors="surrogateescape")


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
            if is_source(path) and not self.is_for_tests(path) and not signs.is_loaded_by_name(path)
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
