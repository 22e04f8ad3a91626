"""Every other language: by relative path, declared package, or the end of a path."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property

from sia.code.facts import Import
from sia.code.imports.file_tree import base_name, closest, inside, join, parent
from sia.code.imports.resolver import Family, Target


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _nested(separator: str, *endings: str) -> Callable[[str], list[str]]:
    return lambda module: [module.replace(separator, "/") + ending for ending in endings]


def _elixir(module: str) -> list[str]:
    parts = _snake(module).split(".")
    # Phoenix files its modules under folders, such as controllers/, that their names leave out.
    return ["/".join(parts) + ".ex", "/".join(parts) + ".exs", *([f"{parts[-1]}.ex"] if parts[1:] else [])]


def _ocaml(module: str) -> list[str]:
    names = (part[:1].lower() + part[1:] for part in reversed(module.split(".")))
    return [name + ending for name in names for ending in (".ml", ".mli")]


# The ends of the paths that a module's name may stand for. With no row, the name is taken as a path.
_SPELLINGS: dict[str, Callable[[str], list[str]]] = {
    "ruby": lambda module: [module.removesuffix(".rb") + ".rb"],
    "lua": _nested(".", ".lua", "/init.lua"),
    "perl": _nested("::", ".pm", ""),
    "haskell": _nested(".", ".hs", ".lhs", ".hsc"),
    "elixir": _elixir,
    "ocaml": _ocaml,
}
# The languages in which a path with no leading dot still starts at the importing file.
_BESIDE = ("c", "cpp", "zig", "dart", "bash", "php")
# The folders where a bare name is looked for: `require "json"` does not reach lib/shop/json.rb.
_SEARCHED = {
    "ruby": ("", "lib", "test", "spec"),
    **dict.fromkeys(("c", "cpp"), ("", "include", "inc", "src", "lib")),
}


class Generic(Family):
    def resolve(self, path: str, imported: Import) -> list[Target]:
        is_module = not imported.name
        if self.language == "dart" and ":" in imported.module:
            file = self._dart_file(imported.module)
            return [Target(file, False, is_module)] if file and file in self.tree.files else []
        if self.language == "php" and not imported.module.endswith((".php", ".inc", ".phtml")):
            return [Target(each, True, False) for each in self._php_class(path, imported)]
        spellings = self._spellings(path, imported)
        beside = self.tree.first(join(parent(path), each) for each in spellings)
        if beside and beside != path and self._starts_beside(path, imported):
            return [Target(beside, False, is_module)]
        found = self._by_suffix(path, imported)
        return [Target(found[0], True, is_module)] if len(found) == 1 else []

    def looks_internal(self, path: str, imported: Import) -> bool:
        module = imported.module
        if self.language == "dart":
            return ":" not in module or self._dart_file(module) is not None
        if module.startswith((".", "$")) or self._by_suffix(path, imported):
            return True
        if self.language == "php":
            return module.endswith(".php") or module.lstrip("\\").partition("\\")[0] in self._php_vendors
        if self.language == "elixir":
            return self._is_own_elixir(module)
        if self.language == "zig":
            return module.endswith(".zig")
        return self.language in ("c", "cpp", "ruby") and self._starts_beside(path, imported)

    def _starts_beside(self, path: str, imported: Import) -> bool:
        if imported.module.startswith("."):
            return True
        if self.language not in ("c", "cpp", "ruby"):
            return self.language in _BESIDE
        # An import's facts do not say which form of the statement was used.
        statement = "".join(self.tree.lines(path)[imported.line - 1 : imported.line])
        return (
            "require_relative" in statement
            if self.language == "ruby"
            else f"<{imported.module}>" not in statement
        )

    def _spellings(self, path: str, imported: Import) -> list[str]:
        if spell := _SPELLINGS.get(self.language):
            is_nested = self.language == "elixir" and imported.name[:1].isupper()
            return spell(f"{imported.module}.{imported.name}" if is_nested else imported.module)
        extension = base_name(path).rpartition(".")[2]
        # A language that a user added may name its files either way.
        others = [] if self.language in _BESIDE else _nested(".", f".{extension}")(imported.module)
        return [imported.module, *others]

    def _by_suffix(self, path: str, imported: Import) -> list[str]:
        if self.language == "elixir" and not self._is_own_elixir(imported.module):
            return []
        for spelling in self._spellings(path, imported):
            # What comes before a script's last variable or `..` is not known until it runs.
            suffix = re.sub(r"^.*(?:\$[^/]*|\.\.)/|^\.?/", "", spelling)
            found = [each for each in self.tree.ending(suffix) if each != path]
            is_searched = self.language == "ruby" or (self.language in _SEARCHED and "/" not in suffix)
            if is_searched and not self._starts_beside(path, imported):
                roots = _SEARCHED[self.language]
                found = [each for each in found if base_name(each.removesuffix(suffix)[:-1]) in roots]
            if found:
                return closest(path, found)
        return []

    def _is_own_elixir(self, module: str) -> bool:
        top = _snake(module.partition(".")[0])
        return any(base_name(parent(each)) == "lib" for each in self.tree.ending(f"{top}.ex")) or any(
            f"/{folder}".endswith(f"/lib/{top}") for folder in self.tree.folders
        )

    @cached_property
    def _dart_packages(self) -> dict[str, str]:
        return {
            found[1]: parent(path)
            for path in self.tree.ending("pubspec.yaml")
            if (found := re.search(r"""(?m)^name:[ \t"']*(\w+)""", self.tree.text(path)))
        }

    def _dart_file(self, uri: str) -> str | None:
        name, _, rest = uri.removeprefix("package:").partition("/")
        folder = self._dart_packages.get(name)
        return None if folder is None else inside(folder, f"lib/{rest}")

    @cached_property
    def _php_vendors(self) -> set[str]:
        declared = self.tree.declared().items()
        return {re.split(r"[\\.]", package)[0] for path, package in declared if path.endswith(".php")}

    def _php_class(self, path: str, imported: Import) -> list[str]:
        *package, name = re.findall(r"\w+", f"{imported.module} {imported.name}") or [""]
        declared = self.tree.declared()
        named = self.tree.ending(f"{name}.php")
        return closest(
            path, [each for each in named if re.findall(r"\w+", declared.get(each, "")) == package]
        )
