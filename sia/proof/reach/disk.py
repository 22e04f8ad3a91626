"""The code that is on disk where an import may lead. Files that git ignores come and go unseen by the index."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from sia.code.facts import Import
from sia.code.graph import Graph
from sia.code.imports import node_configs, python
from sia.code.imports.file_tree import base_name, inside, parent, upwards

_CODE = {
    "python": r"([^.]+)(?:\.py[xc]?|(?:\.[\w-]+)?\.(?:so|pyd))",
    "javascript": r"(.+)(?<!\.d)\.(?:[cm]?[jt]sx?|vue|svelte|node|wasm)",
    "go": r"([^._].*)\.go",
    "java": r"(.+)\.(?:java|kt|scala|groovy)",
    "rust": r"(.+)\.rs",
}


class Disk:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._root = os.path.realpath(graph.root)
        self._entries = cache(self._list)
        self._code = cache(self._list_code)
        self._unindexed = cache(self._list_unindexed)
        self._found: dict[tuple[str, str, str, str], set[str]] = {}

    def _list(self, folder: str) -> set[str]:
        if (
            folder
            and not folder.startswith(("/", ".."))
            and base_name(folder) not in self._entries(parent(folder))
        ):
            return set()
        try:
            return set(os.listdir(os.path.join(self._root, folder)))
        except (OSError, ValueError):
            return set()

    def _list_code(self, folder: str, family: str) -> dict[str, set[str]]:
        """The folder's code under each name that an import may call it."""
        found: dict[str, set[str]] = defaultdict(set)
        for entry in self._entries(folder):
            if named := re.fullmatch(_CODE[family], entry):
                found[named[1]].add(inside(folder, entry))
                found[entry].add(inside(folder, entry))
        return found

    def _list_unindexed(self, folder: str, family: str) -> set[str]:
        groups = self._code(folder, family).values()
        return {each for group in groups for each in group if each not in self._graph.files}

    def _at(self, place: str, family: str) -> set[str]:
        folder, _, name = place.rpartition("/")
        if name == "package.json" and name in self._entries(folder):
            # The resolver has followed one that the index holds.
            return set() if place in self._graph.files else {place}
        return self._code(folder, family).get(name, set())

    def unimported(self, path: str, family: str) -> set[str]:
        """What the index lacks of the code that is loaded or compiled with a file."""
        if family == "python":
            groups = [self._at(each, family) for each in python.loaded_before(path)]
        else:
            groups = [self._unindexed(parent(path), family)] if family in ("go", "java") else []
        return {each for group in groups for each in group if each not in self._graph.files}

    def imported(self, path: str, family: str, statement: Import) -> set[str]:
        """Every file that the import may load. One that the index lacks may itself load anything."""
        key = (parent(path), family, statement.module, "" if family == "javascript" else statement.name)
        if key not in self._found:
            places = self._graph.resolver.places(path, self._graph.files[path].language, statement)
            found = {each for place in places for each in self._at(place, family)}
            if statement.name == "*" and family != "javascript":
                found.update(*(self._unindexed(place, family) for place in places))
            links = self._links(parent(path), statement.module, places) if family == "javascript" else ()
            self._found[key] = found.union(links)
        return self._found[key]

    def _links(self, folder: str, specifier: str, places: set[str]) -> Iterator[str]:
        """An installed package that is a link back into the project, to where the resolver did not look."""
        name = node_configs.split_specifier(specifier)[0]
        for above in upwards(folder) if name and not name.startswith(".") else ():
            link = inside(above, f"node_modules/{name}")
            if base_name(link) in self._entries(parent(link)):
                real = os.path.realpath(os.path.join(self._root, link))
                target = f"{real}{os.sep}".removeprefix(f"{self._root}{os.sep}")
                if not os.path.isabs(target) and "node_modules" not in target.split(os.sep):
                    target = target.replace(os.sep, "/")
                    is_followed = f"{target}package.json" in self._graph.files and any(
                        each.startswith(target) for each in places
                    )
                    yield from () if is_followed else (link,)
                return
