"""Rust: Cargo.toml says where crates start, and a path is followed down their modules as far as it names files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from sia.base.manifests import field, table
from sia.code.facts import Import
from sia.code.imports import resolver
from sia.code.imports.file_tree import Tree, base_name, inside, join, parent, stem, strings, upwards
from sia.code.imports.resolver import Family, Target

# The folders in which each file is a crate, and the setting that turns that off.
_TARGET_FOLDERS = {
    "src/bin": "autobins",
    "tests": "autotests",
    "examples": "autoexamples",
    "benches": "autobenches",
}


def crate_library(tree: Tree, package: str) -> str | None:
    named = strings(field(tree.data(inside(package, "Cargo.toml")), "lib", "path"))
    return tree.first(join(package, each) for each in (*named, "src/lib.rs"))


def crate_roots(tree: Tree, package: str, folder: str) -> list[str]:
    """The files in `folder` at which one of the package's crates starts, its library first."""
    manifest = tree.data(inside(package, "Cargo.toml"))
    lists = (manifest.get(kind) for kind in ("bin", "test", "example", "bench"))
    named = [field(target, "path") for targets in lists if isinstance(targets, list) for target in targets]
    found = [
        crate_library(tree, package) or "",
        *(join(package, each) for each in (*strings(named), "build.rs")),
    ]
    searched = (
        each for each, switch in _TARGET_FOLDERS.items() if field(manifest, "package", switch) is not False
    )
    if folder in (inside(package, each) for each in searched):
        found += [each for each in tree.listing(folder, ".rs") if base_name(each) != "mod.rs"]
    elif not manifest or parent(folder) in (package, *(inside(package, each) for each in _TARGET_FOLDERS)):
        found += [inside(folder, "lib.rs"), inside(folder, "main.rs")]
    return [each for each in dict.fromkeys(found) if parent(each) == folder and each in tree.files]


def _dependencies(manifest: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for holder in (manifest, *table(manifest, "target").values()):
        for key in ("dependencies", "dev-dependencies", "build-dependencies"):
            yield from table(holder, key).items()


def _library_name(tree: Tree, package: str) -> list[str]:
    manifest = tree.data(inside(package, "Cargo.toml"))
    return strings(field(manifest, "lib", "name") or field(manifest, "package", "name"))[:1]


def visible_crates(tree: Tree, package: str) -> dict[str, str]:
    """The project's own packages that this one can name, itself included, with their folders."""
    manifests = ((folder, tree.data(inside(folder, "Cargo.toml"))) for folder in upwards(package))
    own = tree.data(inside(package, "Cargo.toml"))
    top, workspace = next((pair for pair in manifests if "workspace" in pair[1]), (package, own))
    found = dict.fromkeys(_library_name(tree, package), package)
    for name, written in _dependencies(own):
        is_inherited = field(written, "workspace") is True
        source = field(workspace, "workspace", "dependencies", name) if is_inherited else written
        patched = field(workspace, "patch", "crates-io", name, "path")
        base = top if is_inherited or patched else package
        for location in strings(patched or field(source, "path")):
            folder = join(base, location)
            names = [] if field(source, "package") else _library_name(tree, folder)
            found[names[0] if names else name] = folder
    return {name.replace("-", "_"): folder for name, folder in found.items()}


_MOVED_MODULE = (
    r'path[ \t]*=[ \t]*"([^"\n]+)"\)?\]\s*(?:#\[[^\n]*\]\s*)*(?:pub(?:\([^)\n]*\))?\s+)?mod\s+(\w+)\s*;'
)
_INLINE_MODULE = r"(?m)^([ \t]*)(?:pub(?:\([^)\n]*\))? )?mod (\w+) ?\{[ \t]*(?://.*)?$"


class Rust(Family):
    def __init__(self, tree: Tree, language: str) -> None:
        super().__init__(tree, language)
        self._crates = cache(lambda package: visible_crates(tree, package))
        self._roots = cache(lambda folder: crate_roots(tree, self._package(folder), folder))
        self._declared = cache(lambda file: set(re.findall(r"\bmod\s+(?:r#)?(\w+)\s*[;{]", tree.text(file))))
        self._blocks = cache(self._read_blocks)
        self._moved = cache(self._read_moved)
        self._child = cache(self._find_child)
        self._above = cache(self._find_above)

    def resolve(self, path: str, imported: Import) -> list[Target]:
        parts = [part.removeprefix("r#") for part in imported.module.split("::") if part]
        if imported.kind == "mod":
            return self._declared_module(path, [*self._inline(path, imported.line), *parts])
        if imported.name not in ("", "*", "self"):
            parts.append(imported.name.removeprefix("r#"))
        if parts[:1] == ["super"]:
            # The first steps up leave inline modules, such as `mod tests { }`, and stay in this file.
            steps = min(len(self._inline(path, imported.line)), parts.count("super"))
            parts = ["self", *parts[steps:]] if steps else parts
        file, rest = self._start(path, parts) if parts else (None, [])
        while file and rest:
            following = self._above(file) if rest[0] == "super" else self._child(file, rest[0])
            if not following and rest[1:] and (following := self._child(file, "/".join(rest[:2]))):
                rest = rest[1:]  # an inline module that declares a file
            if not following:
                break
            file, rest = following, rest[1:]
        return [Target(file, False, not rest and imported.name != "*")] if file else []

    def looks_internal(self, path: str, imported: Import) -> bool:
        first = imported.module.lstrip(":").partition("::")[0] or imported.name
        own = ("crate", "self", "super", *self._crates(self._package(parent(path))))
        return imported.kind == "mod" or first in own

    def spelled(self, path: str) -> list[Import]:
        found = resolver.qualified_names(resolver.RUST_NAME, self.tree.text(path))
        return [each for each in found if self.looks_internal(path, each)]

    def implicit(self, path: str) -> list[Target]:
        script = inside(self._package(parent(path)), "build.rs")
        return [Target(script, False, True)] if script in self.tree.files else []

    def _package(self, folder: str) -> str:
        return parent(self.tree.nearest(folder, "Cargo.toml") or "")

    def _is_root(self, file: str) -> bool:
        return file in self._roots(parent(file))

    def _folder_of_children(self, file: str) -> str:
        return (
            parent(file) if base_name(file) == "mod.rs" or self._is_root(file) else file.removesuffix(".rs")
        )

    def _read_blocks(self, file: str) -> list[tuple[str, int, int]]:
        """Each inline module and its lines. It ends at the brace that is indented as its head is."""
        text, blocks = self.tree.text(file), []
        for head in re.finditer(_INLINE_MODULE, text):
            end = text.find(f"\n{head[1]}}}", head.end())
            first = text.count("\n", 0, head.start()) + 1
            blocks.append((head[2], first, first + text.count("\n", head.start(), end) + 1))
        return blocks

    def _inline(self, file: str, line: int) -> list[str]:
        return [name for name, first, last in self._blocks(file) if first < line < last]

    def _read_moved(self, file: str) -> dict[str, list[str]]:
        """The modules that a `#[path]` puts elsewhere. One name can have a file for each platform."""
        text = self.tree.text(file)
        moved: dict[str, list[str]] = {}
        for location, name in re.findall(_MOVED_MODULE, text) if "path" in text else ():
            if (found := join(parent(file), location)) in self.tree.files:
                moved.setdefault(name, []).append(found)
        return moved

    def _find_child(self, file: str, name: str) -> str | None:
        location = inside(self._folder_of_children(file), name)
        found = self.tree.first((f"{location}.rs", f"{location}/mod.rs", *self._moved(file).get(name, ())))
        # `crate::main` and a test named like a dependency are no modules, though a file has that name.
        is_other_crate = found and self._is_root(found) and name not in self._declared(file)
        return None if is_other_crate else found

    def _declared_module(self, path: str, parts: list[str]) -> list[Target]:
        if not parts:
            return []
        location = inside(self._folder_of_children(path), "/".join(parts))
        usual = self.tree.first((f"{location}.rs", f"{location}/mod.rs"))
        if files := self._moved(path).get(parts[-1]) or ([usual] if usual else []):
            return [Target(each, False, True) for each in files]
        # This file may itself have been moved by a `#[path]`.
        named = (*self.tree.ending(f"{parts[-1]}.rs"), *self.tree.ending(f"{parts[-1]}/mod.rs"))
        near = [each for each in named if parent(path) in upwards(parent(each)) and each != path]
        return [Target(min(near, key=len), True, True)] if near else []

    def _find_above(self, file: str) -> str | None:
        """The file that declares this module."""
        if self._is_root(file):
            return None
        location = parent(file) if base_name(file) == "mod.rs" else file
        for folder in upwards(parent(location)):
            usual = (f"{folder}.rs", inside(folder, "mod.rs"))
            owners = [*self._roots(folder), *(each for each in usual if each in self.tree.files)]
            if len(owners) > 1:
                owners = [each for each in owners if stem(location) in self._declared(each)] or owners
            if owners:
                return owners[0]
            location = folder
        return None

    def _root(self, file: str) -> str | None:
        seen = {file}
        while (above := self._above(file)) and above not in seen:
            seen.add(file := above)
        return file if self._is_root(file) else None

    def _start(self, path: str, parts: list[str]) -> tuple[str | None, list[str]]:
        """The file where a path starts, and the parts that are left to follow."""
        first, *rest = parts
        if first in ("crate", "$crate"):
            return self._root(path), rest
        if first == "self":
            return path, rest
        if first == "super":
            return self._above(path) or path, rest
        if first in self._declared(path):
            return path, parts
        package = self._package(parent(path))
        if (folder := self._crates(package).get(first)) is not None:
            return crate_library(self.tree, folder), rest
        # Before the 2018 edition, paths start at the crate's root.
        is_old = field(self.tree.data(inside(package, "Cargo.toml")), "package", "edition") in (None, "2015")
        root = self._root(path) if is_old else None
        return (self._child(root, first) if root else None), rest
