"""What a file's imports lead to once some edits are made. It parses that one file, and needs no index."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from sia.base import text
from sia.base.tree import listing
from sia.code.extraction import extract
from sia.code.facts import Import
from sia.code.imports import Resolver
from sia.code.languages import Languages
from sia.rules.edits import Edit
from sia.rules.layers import Imported, Reader
from sia.store.store import Store

_DECLARE_PACKAGES = (".java", ".kt", ".kts", ".scala", ".sc", ".cs")
_PACKAGE = r"(?m)^[ \t]*(?:package|namespace)[ \t]+([\w.]+)[ \t]*(?:[;{:]|//|$)"
# In these a dot is part of a module's name, as in `socket.io`.
_BY_SLASH = ("javascript", "typescript", "tsx", "vue", "svelte", "go")


def _within(language: str, imported: Import) -> tuple[str, ...]:
    written, joints = re.sub(r"^(?:node|package):", "", imported.module).replace("\\", "/"), "/"
    if language not in _BY_SLASH:
        joint = {"rust": "::", "php": "/"}.get(language, ".")
        written, joints = written + (joint + imported.name if imported.name else ""), r"[./]|::"
    return (*(written[: each.start()] for each in re.finditer(joints, written)), written)


def _imported(resolver: Resolver, path: str, language: str, each: Import) -> Iterator[Imported]:
    targets = resolver.resolve(path, language, each)
    within = () if each.module.startswith(".") else _within(language, each)
    for target in targets:
        if target.path != path:
            outside = within if target.guessed else ()
            yield Imported(each.module, each.name, each.line, target.path, target.guessed, outside)
    if not targets:
        is_guess = not resolver.is_external(path, language, each)
        yield Imported(each.module, each.name, each.line, "", is_guess, within)


class Project:
    def __init__(self, store: Store) -> None:
        self._root = store.root
        self._languages = Languages(store.root, store.config.get("languages"))
        self._on_disk = cache(lambda path: text.try_read(os.path.join(store.root, path)))

    @cached_property
    def _listing(self) -> set[str]:
        return set(listing(self._root))

    def _resolver(self, edits: Sequence[Edit]) -> Resolver:
        gone = {edit.path for edit in edits if edit.is_deletion}
        paths = sorted(self._listing.union(edit.path for edit in edits) - gone)
        written = {edit.path: edit.after for edit in edits if not edit.is_fragment}

        def read(path: str) -> str | None:
            return written[path] if path in written else self._on_disk(path)

        def declared() -> dict[str, str]:
            sources = (path for path in paths if path.endswith(_DECLARE_PACKAGES))
            return {path: found[1] for path in sources if (found := re.search(_PACKAGE, read(path) or ""))}

        return Resolver(paths, read, declared)

    def after(self, edits: Sequence[Edit]) -> Reader:
        resolver = cache(lambda: self._resolver(edits))

        @cache
        def read(path: str, source: str) -> list[Imported]:
            language = self._languages.of(path, source[:200].partition("\n")[0])
            if language is None:
                return []
            imports = extract(language, source, path).imports
            return [found for each in imports for found in _imported(resolver(), path, language.name, each)]

        return read
