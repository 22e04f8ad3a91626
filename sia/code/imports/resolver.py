"""The one object that resolves any language's imports, and what each family of languages must answer for it."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from importlib import import_module
from typing import NamedTuple

from sia.code.facts import Import
from sia.code.imports.file_tree import Tree, base_name
from sia.code.languages import built_in


class Target(NamedTuple):
    path: str
    guessed: bool
    # Whether the import binds the file itself, and not a name that is defined in it.
    is_module: bool


class Family(ABC):
    def __init__(self, tree: Tree, language: str) -> None:
        self.tree = tree
        self.language = language

    @abstractmethod
    def resolve(self, path: str, imported: Import) -> list[Target]: ...

    @abstractmethod
    def looks_internal(self, path: str, imported: Import) -> bool:
        """Asked only of an import that did not resolve."""

    def places(self, path: str, imported: Import) -> Iterable[str]:
        """Every location that it may lead to, with or without an extension, whether or not a file is there."""
        return ()

    def spelled(self, path: str) -> list[Import]:
        """The project's paths that its code spells out in full, each as the import that it saves."""
        return []

    def implicit(self, path: str) -> list[Target]:
        return []

    def siblings(self, path: str) -> list[str]:
        return []


_COMMENT_OR_STRING = r"""//[^\n]*|/\*.*?(?:\*/|\Z)|'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*+"?"""
# What is passed over comes first in each pattern, so that a name inside it is not matched. A name ends at a type.
RUST_NAME = (
    rf"""\br(?P<fence>#*)".*?(?:"(?P=fence)|\Z)|{_COMMENT_OR_STRING}|\buse\s[^;]*|\bpub\(in\s[^)]*"""
    r"|(?<!\w)(?<!\w::)(?P<module>[a-z_]\w*+(?:::[a-z_]\w*+)*)::(?P<name>\w+)"
)
JAVA_NAME = (
    rf'""".*?(?:"""|\Z)|{_COMMENT_OR_STRING}|\b(?:import|package)\s[^;]*'
    r"|(?<![\w.])(?P<module>[a-z_]\w*+(?:\.[a-z_]\w*+)*+)\.(?P<name>[A-Z]\w*)"
)


def qualified_names(pattern: str, text: str) -> Iterator[Import]:
    """The names that Rust or Java code spells out in full, in place of an import."""
    line, counted = 1, 0
    for found in re.finditer(pattern, text, re.DOTALL):
        if found["name"]:
            line += text.count("\n", counted, found.start())
            counted = found.start()
            yield Import(found["module"], found["name"], "", line)


_MANIFESTS = frozenset(
    {
        *("pyproject.toml", "setup.cfg", "setup.py", "pytest.ini", "tox.ini"),
        *("package.json", "pnpm-workspace.yaml", "lerna.json"),
        *("go.mod", "go.work", "Cargo.toml", "pubspec.yaml"),
    }
)


def shapes_resolution(path: str) -> bool:
    """Whether an edit to this file can change how other files' imports resolve."""
    name = base_name(path)
    if name in _MANIFESTS:
        return True
    # A tsconfig may extend a file of any name, so the usual names and places for one count too.
    return name.endswith((".json", ".jsonc")) and ("config" in path.lower() or "base" in name)


class Resolver:
    """Holds what it has read, so make a new one after the project changes."""

    def __init__(
        self,
        paths: Collection[str],
        read: Callable[[str], str | None],
        declared: Callable[[], Mapping[str, str]],
    ) -> None:
        self._tree = Tree(paths, read, declared)
        self._families: dict[str, Family] = {}

    def _family(self, language: str) -> Family:
        if language not in self._families:
            module, name = built_in(language).family.split(".")
            family = getattr(import_module(f"sia.code.imports.{module}"), name)
            self._families[language] = family(self._tree, language)
        return self._families[language]

    def resolve(self, path: str, language: str, imported: Import) -> list[Target]:
        """Empty for anything outside the project. Rust's `use self::...` and the like give `path` itself."""
        return self._family(language).resolve(path, imported)

    def places(self, path: str, language: str, imported: Import) -> set[str]:
        """Where the import may lead under any order of search or condition. `resolve` gives the likeliest."""
        return set(self._family(language).places(path, imported))

    def spelled(self, path: str, language: str) -> list[Import]:
        """The imports that fully qualified names stand in for."""
        return self._family(language).spelled(path)

    def implicit(self, path: str, language: str) -> list[Target]:
        """The files that it depends on with no import statement."""
        return [target for target in self._family(language).implicit(path) if target.path != path]

    def siblings(self, path: str, language: str) -> list[str]:
        """The files whose names it can use with no import."""
        return [each for each in self._family(language).siblings(path) if each != path]

    def is_external(self, path: str, language: str, imported: Import) -> bool:
        """True only when the import is surely not the project's own."""
        family = self._family(language)
        return not family.resolve(path, imported) and not family.looks_internal(path, imported)
