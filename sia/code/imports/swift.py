"""Swift: a module is a folder, and its files see one another."""

from __future__ import annotations

import re
from functools import cache

from sia.code.facts import Import
from sia.code.imports.file_tree import Tree, base_name, parent, upwards
from sia.code.imports.resolver import Family, Target

_HOLDERS = ("Sources", "Source", "Tests")


class Swift(Family):
    def __init__(self, tree: Tree, language: str) -> None:
        super().__init__(tree, language)
        self._files = cache(lambda folder: tree.below(folder, ".swift"))
        self._module = cache(self._find_module)

    def resolve(self, path: str, imported: Import) -> list[Target]:
        return [Target(each, True, False) for each in self._module(imported.module.partition(".")[0])]

    def looks_internal(self, path: str, imported: Import) -> bool:
        manifest = self.tree.text(self.tree.nearest(parent(path), "Package.swift") or "")
        return imported.module in re.findall(r'\.target\(\s*name:\s*"(\w+)', manifest)

    def siblings(self, path: str) -> list[str]:
        folders = [each for each in upwards(parent(path)) if each]
        modules = [each for each in folders if base_name(parent(each)) in _HOLDERS] or folders[-1:]
        return self._files(modules[0]) if modules else self.tree.listing("", ".swift")

    def _find_module(self, name: str) -> list[str]:
        named = [each for each in sorted(self.tree.folders) if each and base_name(each) == name]
        folders = [each for each in named if base_name(parent(each)) in ("", *_HOLDERS)]
        return [file for folder in folders for file in self._files(folder)]
