"""Java, Kotlin, Scala and C#: an import names a package that files declare, and perhaps a class in it."""

from __future__ import annotations

from functools import cached_property

from sia.code.facts import Import
from sia.code.imports import resolver
from sia.code.imports.file_tree import closest, inside, parent, stem
from sia.code.imports.resolver import Family, Target

_JVM = (".java", ".kt", ".kts", ".scala", ".sc")


def _is_test(path: str) -> bool:
    """Maven and Gradle keep tests in a source set of their own, which the main code cannot see."""
    source_set = f"/{path}".partition("/src/")[2].partition("/")[0]
    return source_set == "test" or source_set.endswith("Test")


def _seen_from(path: str, files: list[str]) -> list[str]:
    return files if _is_test(path) else [each for each in files if not _is_test(each)]


class Namespaces(Family):
    @cached_property
    def _extensions(self) -> tuple[str, ...]:
        return (".cs",) if self.language == "csharp" else _JVM

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path, package in sorted(self.tree.declared().items()):
            if package and path.endswith(self._extensions):
                found.setdefault(package, []).append(path)
        return found

    def resolve(self, path: str, imported: Import) -> list[Target]:
        name = "" if imported.name in ("*", "_") else imported.name
        written = f"{imported.module}.{name}".strip(".").removeprefix("_root_.").removeprefix("global::")
        for prefix in ("", *(f"{each}." for each in self._enclosing(path))):
            if found := self._find(path, prefix + written, is_class=bool(name), is_relative=bool(prefix)):
                return found
        return []

    def looks_internal(self, path: str, imported: Import) -> bool:
        parts = imported.module.split(".")
        return any(".".join(parts[:end]) in self._members for end in range(1, len(parts) + 1))

    @cached_property
    def _source_folders(self) -> set[str]:
        return {
            parent(path).removesuffix(package.replace(".", "/")).rstrip("/")
            for package, paths in self._members.items()
            for path in paths
            if parent(path).endswith(package.replace(".", "/"))
        }

    def places(self, path: str, imported: Import) -> list[str]:
        module = imported.module.replace(".", "/")
        locations = (module, f"{module}/{imported.name}")
        return [inside(folder, each) for folder in self._source_folders for each in locations]

    def spelled(self, path: str) -> list[Import]:
        found = (
            resolver.qualified_names(resolver.JAVA_NAME, self.tree.text(path))
            if self.language == "java"
            else ()
        )
        return [each for each in found if each.module in self._members]

    def siblings(self, path: str) -> list[str]:
        declared = self.tree.declared()
        if not declared.get(path):
            return [
                each for each in self.tree.listing(parent(path), self._extensions) if not declared.get(each)
            ]
        packages = self._enclosing(path) if self.language == "csharp" else [declared[path]]
        return _seen_from(path, [each for package in packages for each in self._members.get(package, ())])

    def _enclosing(self, path: str) -> list[str]:
        """The packages that a name may be relative to, the innermost first."""
        parts = self.tree.declared().get(path, "").split(".") if self.language in ("scala", "csharp") else []
        return [".".join(parts[:end]) for end in range(len(parts), 0, -1)]

    def _find(self, path: str, dotted: str, *, is_class: bool, is_relative: bool) -> list[Target]:
        guessed = self.language != "java"
        if dotted in self._members and (guessed or not is_class):
            return [Target(each, guessed, False) for each in _seen_from(path, self._members[dotted])]
        parts = dotted.split(".")
        for end in range(len(parts) - 1, 0, -1):
            files = self._members.get(".".join(parts[:end]), [])
            if named := [each for each in files if stem(each) == parts[end]]:
                return [
                    Target(each, guessed, False) for each in closest(path, _seen_from(path, named) or named)
                ]
            # Outside Java, a file's name need not say what it defines.
            loose = [each for each in _seen_from(path, files) if not each.endswith(".java")]
            if loose and not is_relative and (end == len(parts) - 1 or parts[end][:1].isupper()):
                return [Target(each, True, False) for each in loose]
        return []
