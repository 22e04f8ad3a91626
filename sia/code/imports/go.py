"""Go: an import names a folder of a module."""

from __future__ import annotations

import re
from functools import cache, cached_property

from sia.code.facts import Import
from sia.code.imports.file_tree import Tree, base_name, inside, join, parent
from sia.code.imports.resolver import Family, Target

_LOCAL_REPLACEMENT = r'(?m)^[ \t]*(?:replace[ \t]+)?"?([^\s"]+)"?(?:[ \t]+v\S+)?[ \t]*=>[ \t]*"?(\.[^\s"]*)'
_USED_FOLDER = r'(?m)^[ \t]*(?:use[ \t]*\(?[ \t]*)?"?([\w.][^\s")]*)"?[ \t)]*(?://.*)?$'


class Go(Family):
    def __init__(self, tree: Tree, language: str) -> None:
        super().__init__(tree, language)
        self._visible = cache(self._read_visible)
        self._sources = cache(self._list_sources)

    def resolve(self, path: str, imported: Import) -> list[Target]:
        is_module = imported.name != "*" and imported.alias != "."
        for folder, guessed in self._folders(path, imported.module):
            if files := self._sources(folder):
                return [Target(each, guessed, is_module) for each in files]
        return []

    def looks_internal(self, path: str, imported: Import) -> bool:
        if not self._folders(path, imported.module):
            return False
        # `example.com/shop/v2` may be a dependency of `example.com/shop`.
        text = self.tree.text(self.tree.nearest(parent(path), "go.mod") or "")
        required = set(re.findall(r"(\S+)[ \t]+v\d", text)) - self._visible(parent(path)).keys()
        return not any(f"{imported.module}/".startswith(f"{each}/") for each in required)

    def siblings(self, path: str) -> list[str]:
        folder, declared = parent(path), self.tree.declared()
        files = self.tree.listing(folder, ".go") if path.endswith("_test.go") else self._sources(folder)
        return [each for each in files if declared.get(each) == declared.get(path)]

    def _list_sources(self, folder: str) -> list[str]:
        files = self.tree.listing(folder, ".go")
        return [each for each in files if not each.endswith("_test.go") and base_name(each)[0] not in "._"]

    @cached_property
    def _names(self) -> dict[str, str]:
        """The module that each go.mod's folder holds."""
        return {
            parent(path): found[1]
            for path in self.tree.ending("go.mod")
            if (found := re.search(r'(?m)^[ \t]*module[ \t]+"?([^\s"]+)', self.tree.text(path)))
        }

    def _read_visible(self, folder: str) -> dict[str, str]:
        """The modules that a build of `folder` takes from this project, and where each is."""
        own, work = (self.tree.nearest(folder, name) or "" for name in ("go.mod", "go.work"))
        replaced = {
            name: join(parent(manifest), location)
            for manifest in (own, work)
            for name, location in re.findall(_LOCAL_REPLACEMENT, self.tree.text(manifest))
        }
        used = [join(parent(work), each) for each in re.findall(_USED_FOLDER, self.tree.text(work))]
        return replaced | {self._names[each]: each for each in (*used, parent(own)) if each in self._names}

    def _folders(self, path: str, module: str) -> list[tuple[str, bool]]:
        """Where the package may be, each with whether that is a guess."""
        if module.startswith("."):
            return [(join(parent(path), module), False)]
        if not self._names:
            parts = module.split("/")
            tails = ("/".join(parts[at:]) for at in range(3, len(parts))) if "." in parts[0] else ()
            return [(tail, True) for tail in tails if tail in self.tree.folders]
        visible = self._visible(parent(path))
        modules = {name: folder for folder, name in self._names.items()} | visible
        owners = sorted(
            (name for name in modules if f"{module}/".startswith(f"{name}/")), key=len, reverse=True
        )
        return [(inside(modules[name], module[len(name) + 1 :]), name not in visible) for name in owners]
