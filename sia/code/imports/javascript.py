"""JavaScript and TypeScript: paths, then tsconfig aliases, then the project's own packages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache

from sia.base.manifests import table
from sia.code.facts import Import
from sia.code.imports import node_configs
from sia.code.imports.file_tree import Tree, inside, join, parent, upwards
from sia.code.imports.resolver import Family, Target

_TYPED = (".ts", ".tsx", ".mts", ".cts")
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")
_OTHERS = (".d.ts", ".json", ".vue", ".svelte")
_PLATFORMS = ("web", "native", "ios", "android")
_COMPILED_FROM = {"js": (".ts", ".tsx", ".jsx"), "jsx": (".tsx",), "mjs": (".mts",), "cjs": (".cts",)}
_BUILT = ("dist", "build", "lib", "out", "esm", "cjs", "es", "umd", "types", "module", "commonjs")
# Aliases that bundlers and frameworks set in code, which is never run here.
_USUAL_ALIASES = {
    "@": ("src", ""),
    "~": ("src", "app", ""),
    "~~": ("",),
    "$lib": ("src/lib",),
    "@site": ("",),
}
_NODE_MODULES = (
    "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain "
    "events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl "
    "stream string_decoder timers tls tty url util v8 vm wasi worker_threads zlib"
)
# A file, and whether it is a guess.
_Found = tuple[str, bool]


def _specifier(module: str) -> str:
    """Without a bundler's loaders and query."""
    return module.rpartition("!")[2].partition("?")[0]


class JavaScript(Family):
    def __init__(self, tree: Tree, language: str) -> None:
        super().__init__(tree, language)
        self._is_typed = language != "javascript"
        self._extensions = (*_TYPED, *_PLAIN, *_OTHERS) if self._is_typed else (*_PLAIN, *_TYPED, *_OTHERS)
        self._packages = node_configs.Packages(tree)
        self._options = cache(self._read_options)
        self._find = cache(self._search)

    def resolve(self, path: str, imported: Import) -> list[Target]:
        found = self._find(parent(path), _specifier(imported.module))
        binds_all = imported.name == "*" and bool(imported.alias)
        return [Target(*found, not imported.name or binds_all)] if found else []

    def looks_internal(self, path: str, imported: Import) -> bool:
        folder, specifier = parent(path), _specifier(imported.module)
        name, top = node_configs.split_specifier(specifier)[0], specifier.partition("/")[0]
        if ":" in top or "node_modules/" in specifier:
            return False
        if specifier.startswith((".", "/", "#", "~")) or top in _USUAL_ALIASES:
            return True
        if self._packages.find(folder, name):
            return True
        if self._is_installed(folder, name):
            return False
        aliases = (
            node_configs.best_alias(options.paths, specifier) for options in self._folder_options(folder)
        )
        return (
            any(alias and alias[0] != "*" for alias in aliases) or top.lstrip("@") in self.tree.folder_names
        )

    def places(self, path: str, imported: Import) -> Iterator[str]:
        for location in self._locations(parent(path), _specifier(imported.module)):
            manifest = inside(location, "package.json")
            entries = (
                node_configs.entries(self.tree.data(manifest), "")
                if manifest in self.tree.files
                else ["index"]
            )
            yield manifest
            for each in (location, *(join(location, entry) for entry in entries)):
                bare = re.sub(r"\.[cm]?[jt]sx?$", "", each)
                yield from (each, bare, inside(each, "index"), *(f"{bare}.{one}" for one in _PLATFORMS))

    def _locations(self, folder: str, specifier: str) -> Iterator[str]:
        top, _, rest = specifier.partition("/")
        if top in (".", ".."):
            yield (location := join(folder, specifier))
            yield from self._overlaid(folder, location)
        elif top and ":" not in top:
            package, (name, subpath) = self._package_folder(folder), node_configs.split_specifier(specifier)
            yield from self._alias_locations(folder, specifier)
            yield from (join(package, each) for each in self._private_entries(package, specifier))
            yield from (inside(package, inside(each, rest)) for each in _USUAL_ALIASES.get(top, ()))
            if own := self._packages.find(folder, name):
                entries = node_configs.entries(self.tree.data(inside(own[0], "package.json")), subpath)
                yield from (join(own[0], each) for each in entries)

    def _is_installed(self, folder: str, name: str) -> bool:
        is_wanted = any(self._packages.wanted(folder, each) for each in (name, f"@types/{name}"))
        return is_wanted or name in _NODE_MODULES.split()

    def _search(self, folder: str, specifier: str) -> _Found | None:
        if not specifier or ":" in specifier.partition("/")[0]:
            return None
        if specifier.partition("/")[0] in (".", ".."):
            return self._relative(folder, specifier)
        return (
            self._first(self._alias_locations(folder, specifier))
            or self._private(folder, specifier)
            or self._in_own_package(folder, specifier)
            or self._by_convention(folder, specifier)
        )

    def _file(self, location: str) -> str | None:
        bare, _, extension = location.rpartition(".")
        sources = [bare + each for each in _COMPILED_FROM.get(extension, ())]
        written = (*sources, location) if self._is_typed else (location, *sources)
        declarations = (f"{bare}.d.{extension.replace('js', 'ts')}",) if sources else ()
        return self.tree.first((*written, *(location + each for each in self._extensions), *declarations))

    def _first(self, locations: Iterable[str], guessed: bool = False) -> _Found | None:
        for location in locations:
            if file := self._file(location) or self._file(inside(location, "index")):
                return file, guessed
        return None

    def _relative(self, folder: str, specifier: str) -> _Found | None:
        location = join(folder, specifier)
        names_folder = specifier.rpartition("/")[2] in ("", ".", "..")
        if not names_folder and (file := self._file(location)):
            return file, False
        if inside(location, "package.json") in self.tree.files:
            return self._entry(location, "")
        return (
            self._first([inside(location, "index")])
            or self._first(self._overlaid(folder, location))
            or self._first((f"{location}.{each}" for each in _PLATFORMS), True)
            or self._first(self._sources(self._package_folder(location), location), True)
        )

    def _overlaid(self, folder: str, location: str) -> Iterator[str]:
        """`rootDirs` lays several folders over one another."""
        for options in self._folder_options(folder):
            for root in options.root_dirs:
                if not root or location.startswith(f"{root}/"):
                    yield from (
                        inside(other, location[len(root) :].lstrip("/")) for other in options.root_dirs
                    )

    def _package_folder(self, folder: str) -> str:
        return parent(self.tree.nearest(folder, "package.json") or "")

    def _locate(self, config: str, specifier: str) -> str | None:
        name, subpath = node_configs.split_specifier(specifier)
        package = self._packages.find(parent(config), name)
        return inside(package[0], subpath) if package else None

    def _read_options(self, config: str) -> list[node_configs.TsOptions]:
        return list(node_configs.read_tsconfig(self.tree, config, self._locate))

    def _folder_options(self, folder: str) -> list[node_configs.TsOptions]:
        config = self.tree.nearest(folder, "tsconfig.json", "jsconfig.json", "tsconfig.base.json")
        return self._options(config) if config else []

    def _alias_locations(self, folder: str, specifier: str) -> list[str]:
        locations = []
        for options in self._folder_options(folder):
            if alias := node_configs.best_alias(options.paths, specifier):
                locations += [join("", each.replace("*", alias[1])) for each in options.paths[alias[0]]]
            if options.base_url is not None:
                locations.append(join(options.base_url, specifier))
        return locations

    def _private(self, folder: str, specifier: str) -> _Found | None:
        package = self._package_folder(folder)
        return self._first_of_package(package, self._private_entries(package, specifier))

    def _private_entries(self, package: str, specifier: str) -> list[str]:
        if not specifier.startswith("#"):
            return []
        return node_configs.mapped(
            table(self.tree.data(inside(package, "package.json")), "imports"), specifier
        )

    def _in_own_package(self, folder: str, specifier: str) -> _Found | None:
        name, subpath = node_configs.split_specifier(specifier)
        package = self._packages.find(folder, name)
        found = self._entry(package[0], subpath) if package else None
        return (found[0], found[1] or package[1]) if package and found else None

    def _entry(self, package: str, subpath: str) -> _Found | None:
        entries = node_configs.entries(self.tree.data(inside(package, "package.json")), subpath)
        usual = inside(package, inside("src", subpath))
        return self._first_of_package(package, entries) or self._first([usual], True)

    def _first_of_package(self, package: str, entries: list[str]) -> _Found | None:
        locations = [join(package, entry) for entry in entries]
        found = self._first(locations)
        if found and not found[0].endswith(".d.ts"):
            return found
        return (
            self._first((each for built in locations for each in self._sources(package, built)), True)
            or found
        )

    def _sources(self, package: str, built: str) -> Iterator[str]:
        """Where the source of a built file may be."""
        bare = re.sub(r"(\.(d|min|esm?|cjs|umd))?\.[cm]?[jt]sx?$", "", built)
        for options in self._folder_options(package):
            if options.out_dir and options.root_dir is not None and bare.startswith(f"{options.out_dir}/"):
                yield inside(options.root_dir, bare[len(options.out_dir) + 1 :])
        parts = bare[len(package) :].strip("/").split("/")
        while parts and parts[0].partition("-")[0] in _BUILT:
            parts = parts[1:]
            yield from (inside(package, "/".join((source, *parts))) for source in ("src", "source", "lib"))
            yield inside(package, "/".join(parts) or "index")

    def _by_convention(self, folder: str, specifier: str) -> _Found | None:
        package = self._package_folder(folder)
        top, _, rest = specifier.partition("/")
        if top in _USUAL_ALIASES:
            return self._first((inside(package, inside(each, rest)) for each in _USUAL_ALIASES[top]), True)
        if self._is_installed(folder, node_configs.split_specifier(specifier)[0]):
            return None
        roots = [inside(package, "src"), inside(package, "public"), *upwards(package)]
        return self._first((inside(root, specifier.lstrip("/@~#")) for root in roots), True)
