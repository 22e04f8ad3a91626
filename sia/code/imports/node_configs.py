"""What tsconfig.json and package.json files say: aliases, the project's own packages, and their entry points."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Any, NamedTuple

from sia.base.manifests import field, table
from sia.code.imports.file_tree import Tree, closest, inside, join, parent, strings, upwards

_DEEPEST = 12
# For a config's path and the name of a package's file, where that file is in the project.
Locate = Callable[[str, str], str | None]


class TsOptions(NamedTuple):
    """Its folders are from the project's root."""

    base_url: str | None
    paths: dict[str, list[str]]
    root_dirs: list[str]
    out_dir: str | None
    root_dir: str | None


def best_alias(patterns: Mapping[str, Any], specifier: str) -> tuple[str, str] | None:
    """The key that fits best and what its `*` stands for. Node's `exports` choose in the same way."""
    if specifier in patterns:
        return specifier, ""
    for key in sorted(patterns, key=lambda key: (key.find("*"), len(key)), reverse=True):
        start, star, end = key.partition("*")
        if star and specifier.startswith(start) and specifier[len(start) :].endswith(end):
            return key, specifier[len(start) : len(specifier) - len(end)]
    return None


def _config_file(tree: Tree, location: str) -> str | None:
    return tree.first((location, f"{location}.json", inside(location, "tsconfig.json")))


def _chain(tree: Tree, path: str, locate: Locate) -> list[str]:
    """The config and those that it extends, the one that wins first."""
    chain: list[str] = []
    waiting = [path]
    while waiting and len(chain) < _DEEPEST:
        chain.append(config := waiting.pop())
        for name in strings(tree.data(config).get("extends")):
            location = join(parent(config), name) if name.startswith(".") else locate(config, name)
            if location is not None and (found := _config_file(tree, location)) and found not in chain:
                waiting.append(found)
    return chain


def _options(tree: Tree, path: str, locate: Locate) -> TsOptions:
    chain = _chain(tree, path, locate)

    def setting(name: str) -> tuple[str, Any]:
        values = ((parent(each), field(tree.data(each), "compilerOptions", name)) for each in chain)
        return next((pair for pair in values if pair[1] is not None), ("", None))

    def placed(folder: str, values: object) -> list[str]:
        return [
            join(parent(path) if "${configDir}" in each else folder, each.replace("${configDir}", "."))
            for each in strings(values)
        ]

    base_url, out_dir, root_dir = (
        next(iter(placed(*setting(name))), None) for name in ("baseUrl", "outDir", "rootDir")
    )
    folder, aliases = setting("paths")
    paths = {key: placed(folder if base_url is None else base_url, to) for key, to in table(aliases).items()}
    return TsOptions(base_url, paths, placed(*setting("rootDirs")), out_dir, root_dir)


def read_tsconfig(tree: Tree, path: str, locate: Locate) -> Iterator[TsOptions]:
    """Its own options, then those of the configs beside it that it refers to, as Vite's templates do."""
    yield _options(tree, path, locate)
    references = tree.data(path).get("references")
    for reference in references if isinstance(references, list) else ():
        for name in strings(field(reference, "path")):
            if (found := _config_file(tree, join(parent(path), name))) and parent(found) == parent(path):
                yield _options(tree, found, locate)


_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_ENTRIES = ("source", "main", "module", "browser", "svelte", "types", "typings")


def split_specifier(specifier: str) -> tuple[str, str]:
    """The package's name, and the path inside it."""
    parts = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:length]), "/".join(parts[length:])


def _leaves(value: Any, depth: int = 8) -> Iterator[str]:
    """The paths under every condition, since any of them may apply."""
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each, depth - 1)


def mapped(patterns: dict[str, Any], specifier: str) -> list[str]:
    """Where `exports` or `imports` send a specifier, with declaration files last."""
    key, star = best_alias(patterns, specifier) or ("", "")
    found = (leaf.replace("*", star) for leaf in _leaves(patterns.get(key)))
    return sorted(found, key=lambda leaf: ".d." in leaf)


def entries(manifest: dict[str, Any], subpath: str) -> list[str]:
    """The paths in a package that `subpath` may stand for, the likeliest first."""
    exports = manifest.get("exports")
    by_path = exports if any(key.startswith(".") for key in table(exports)) else {".": exports}
    exported = mapped(table(by_path), inside(".", subpath))
    if subpath:
        return [*exported, subpath]
    return [*exported, *(entry for key in _ENTRIES for entry in strings(manifest.get(key))), "index"]


class Packages:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.find = cache(self._find)
        self._workspaces = cache(self._read_workspaces)

    def _manifest(self, folder: str) -> dict[str, Any]:
        return self._tree.data(inside(folder, "package.json"))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._tree.ending("package.json"):
            for name in strings(self._tree.data(path).get("name")):
                found.setdefault(name, []).append(parent(path))
        return found

    def _read_workspaces(self, folder: str) -> list[str]:
        listed = self._manifest(folder).get("workspaces")
        lerna = self._tree.data(inside(folder, "lerna.json")).get("packages")
        pnpm = self._tree.text(inside(folder, "pnpm-workspace.yaml"))
        block = re.search(r"(?ms)^packages:(.*?)(?=^\w|\Z)", re.sub(r"#.*", "", pnpm)) if pnpm else None
        globs = re.findall(r"[!\w.*@][^\s'\",\]]*", block[1]) if block else []
        return [*strings(field(listed, "packages") or listed), *strings(lerna), *globs]

    def _is_member(self, package: str, root: str) -> bool:
        is_member = False
        for glob in self._workspaces(root):
            pattern = join(root, glob.removeprefix("!"))
            if fnmatchcase(package, pattern) and (
                "**" in pattern or pattern.count("/") == package.count("/")
            ):
                is_member = not glob.startswith("!")
        return is_member

    def wanted(self, folder: str, name: str) -> tuple[str, str] | None:
        """The nearest package that depends on `name`, and the version that it asks for."""
        for above in upwards(folder):
            for key in _DEPENDENCIES:
                if isinstance(version := field(self._manifest(above), key, name), str):
                    return above, version
        return None

    def _find(self, folder: str, name: str) -> tuple[str, bool] | None:
        """The folder of the project's own package `name` as seen from `folder`, and whether that is a guess."""
        asker, version = self.wanted(folder, name) or ("", "")
        if version.startswith(("file:", "link:", "portal:", "./", "../")):
            return join(asker, version.split(":", 1)[-1]), False
        named, above = self._by_name.get(name, []), list(upwards(folder))
        for package in named:
            if package in above or any(self._is_member(package, root) for root in above):
                return package, False
        if not named or (version and not version.startswith(("workspace:", "*"))):
            return None
        return closest(inside(folder, "package.json"), named)[0], True
