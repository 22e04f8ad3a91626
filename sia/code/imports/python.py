"""Python: a module is looked for in each folder that would be on `sys.path`."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate

from sia.code import roles
from sia.code.facts import Import
from sia.code.imports.file_tree import Tree, base_name, closest, inside, join, parent, upwards
from sia.code.imports.resolver import Family, Target

_SOURCES = (".py", ".pyx", ".pyi")
_PACKAGE_FILES = tuple(f"/__init__{extension}" for extension in _SOURCES)
_ENDINGS = (*_PACKAGE_FILES, *_SOURCES)
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
# The settings of setuptools, Poetry, PDM, maturin and pytest that name a source folder. One pattern reads
# them from TOML, INI and setup.py alike, and costs less than importing a parser for any of those.
_SOURCE_SETTING = (
    r"\b(?:package[-_]dir|where|from|pythonpath|python-source)[ \t]*=[ \t]*"
    r"(\[[^\]]{0,2000}\]|\{[^}]{0,2000}\}|[^\n]*(?:\n[ \t]+[^\n]+){0,20})"
)


def loaded_before(path: str) -> list[str]:
    """The files that run before this one with no import, if they exist."""
    is_collected = roles.is_test_file(path) or base_name(path) == "conftest.py"
    names = ("__init__.py", "conftest.py") if is_collected else ("__init__.py",)
    return [inside(folder, each) for folder in upwards(parent(path)) for each in names]


class Python(Family):
    def __init__(self, tree: Tree, language: str) -> None:
        super().__init__(tree, language)
        self._module = cache(self._find_module)
        self._take = cache(self._find_targets)
        self._is_package = cache(self._has_init)
        self._roots_at = cache(self._read_roots)
        self._search_path = cache(self._make_search_path)
        self._homes = cache(self._find_homes)
        self._strays = cache(self._find_strays)

    def resolve(self, path: str, imported: Import) -> list[Target]:
        module = imported.module.lstrip(".")
        relative = module.replace(".", "/")
        if dots := len(imported.module) - len(module):
            return [*self._take(join(parent(path), "../" * (dots - 1) + relative), imported.name, False)]
        top = module.partition(".")[0]
        for root, guessed in self._homes(parent(path), top):
            # `import celery` in celery.py means the installed one.
            is_itself = inside(root, f"{top}.py") == path
            if not is_itself and (found := self._take(inside(root, relative), imported.name, guessed)):
                return [*found]
        return []

    def looks_internal(self, path: str, imported: Import) -> bool:
        top = imported.module.partition(".")[0]
        if not top or top in sys.stdlib_module_names:
            return not top
        homes = (inside(root, top) for root, _ in self._homes(parent(path), top))
        if any(self._module(home) not in (None, path) for home in homes):
            return True
        namespaces = (inside(root, top) for root in (*self._declared_roots(parent(path)), *self._all_roots))
        return any(each in self.tree.folders and self.tree.below(each, _SOURCES) for each in namespaces)

    def implicit(self, path: str) -> list[Target]:
        return [Target(each, False, True) for each in loaded_before(path) if each in self.tree.files]

    def places(self, path: str, imported: Import) -> Iterator[str]:
        folder, module = parent(path), imported.module.lstrip(".")
        parts = [each for each in (*module.split("."), imported.name) if each not in ("", "*")]
        if dots := len(imported.module) - len(module):
            roots = [join(folder, "../" * (dots - 1))]
        elif parts[0] in sys.stdlib_module_names:
            roots = [*self._declared_roots(folder), *([] if self._is_package(folder) else [folder])]
        else:
            roots = [*self._search_path(folder), *map(parent, self._strays(parts[0]))]
        for root in roots:
            for location in accumulate(parts, inside, initial=root):
                yield from () if location == root else (location, inside(location, "__init__"))

    def _find_targets(self, location: str, name: str, guessed: bool) -> list[Target]:
        if name and (submodule := self._module(inside(location, name))):
            return [Target(submodule, guessed, True)]
        if file := self._module(location):
            return [Target(file, guessed, not name)]
        # A plain module can register submodules as it runs, as six.moves does.
        maker = self.tree.first(f"{above}.py" for above in upwards(parent(location)))
        is_plain = maker and not self._is_package(maker.removesuffix(".py"))
        return [Target(maker, True, False)] if maker and is_plain else []

    def _find_module(self, location: str) -> str | None:
        endings = _ENDINGS if location else [ending[1:] for ending in _PACKAGE_FILES]
        return self.tree.first(location + ending for ending in endings)

    def _has_init(self, folder: str) -> bool:
        return any(folder + ending in self.tree.files for ending in _PACKAGE_FILES)

    def _read_roots(self, folder: str) -> list[str]:
        """The source folders of the distribution at `folder`, if there is one."""
        manifests = [path for name in _MANIFESTS if (path := inside(folder, name)) in self.tree.files]
        if self._is_package(folder) or (folder and not manifests):
            return []
        usual = [each for name in ("src", "lib") if not self._is_package(each := inside(folder, name))]
        settings = (
            value for path in manifests for value in re.findall(_SOURCE_SETTING, self.tree.text(path))
        )
        named = (join(folder, word) for value in settings for word in re.findall(r"[\w./-]+", value))
        return [folder, *usual, *(each for each in named if not self._is_package(each))]

    def _declared_roots(self, folder: str) -> list[str]:
        return [root for above in upwards(folder) for root in self._roots_at(above)]

    @cached_property
    def _all_roots(self) -> list[str]:
        folders = sorted({parent(path) for name in _MANIFESTS[:3] for path in self.tree.ending(name)})
        return [root for folder in folders for root in self._roots_at(folder)]

    def _make_search_path(self, folder: str) -> list[str]:
        plain = [above for above in upwards(folder) if not self._is_package(above)]
        return list(dict.fromkeys((*plain[:1], *self._declared_roots(folder), *plain, *self._all_roots)))

    def _find_homes(self, folder: str, top: str) -> list[tuple[str, bool]]:
        """The folders that may hold the top-level name `top`, each with whether that is a guess."""
        if top in sys.stdlib_module_names:
            homes = [
                (root, False) for root in self._declared_roots(folder) if self._module(inside(root, top))
            ]
            shadows = not self._is_package(folder) and inside(folder, f"{top}.py") in self.tree.files
            return [*homes, (folder, True)] if shadows else homes
        places = ((root, inside(root, top)) for root in self._search_path(folder))
        homes = [(root, False) for root, place in places if self._module(place) or place in self.tree.folders]
        if any(self._module(inside(root, top)) for root, _ in homes):
            return homes
        # Programs change sys.path as they run, and a file in a package can be run as a script.
        beside = [folder] if inside(folder, f"{top}.py") in self.tree.files else []
        strays = [parent(each) for each in closest(inside(folder, top), self._strays(top))]
        return [*homes, *((root, True) for root in beside or strays)]

    def _find_strays(self, top: str) -> list[str]:
        """Top-level modules and packages of this name, wherever they are."""
        packages = map(parent, self.tree.ending(f"{top}/__init__.py"))
        return [
            each for each in (*packages, *self.tree.ending(f"{top}.py")) if not self._is_package(parent(each))
        ]
