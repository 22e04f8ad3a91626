"""The check that keeps one layer from importing another."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from sia.base import globs, text
from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.base.json_types import Finding
from sia.base.tree import listing
from sia.rules import scopes
from sia.rules.rule_types import Rule
from sia.rules.scopes import Edit
from sia.store.store import Store

# Every policy is compiled with this module, and few have a rule that needs the parsers.
if TYPE_CHECKING:
    from sia.code.facts import Import
    from sia.code.imports.resolver import Resolver


class Imported(NamedTuple):
    # As written, and what is taken from it.
    module: str
    name: str
    line: int
    # The project's file that it leads to. Empty when there is none.
    path: str
    is_guess: bool
    # Every outside module that it would be part of: `django`, `django.db`. Empty when it is surely the project's own.
    within: tuple[str, ...]


# From a file's path, its text, and its language where the path does not tell, to its imports.
Reader = Callable[[str, str, str], list[Imported]]


def normal(root: str, value: str) -> str:
    """A forbidden glob or module name as it is matched."""
    fix = (
        "Give a folder or glob of the project, such as `src/web/`, or an outside module, such as `requests`."
    )
    refusal = Refusal.of("bad-input", "An import rule needs one layer or module to forbid.", fix)
    try:
        found = scopes.require(root, value)
    except Refusal:
        raise refusal from None
    if found in scopes.EVERYTHING:
        raise refusal
    return found


def _forbids(value: str, imported: Imported) -> bool:
    if imported.path and globs.covers(value, imported.path):
        return True
    return any(fnmatchcase(name, value.removeprefix("node:")) for name in imported.within)


def names(value: str, example: str) -> bool:
    """Whether an example, which is a file or a module that is imported, is forbidden."""
    return globs.covers(value, example) or example.startswith((f"{value}.", f"{value}::"))


def added(value: str, scope: str, edit: Edit, old_path: str, read: Reader) -> list[Imported]:
    """One forbidden import for each line that gains any, the sure ones first. `edit.before` lay at `old_path`."""
    if not edit.after or (edit.before is None and not edit.is_fragment):
        return []

    def imports(path: str, side: str) -> list[Imported]:
        return [
            each._replace(line=above + each.line)
            for above, code in edit.code(side)
            for each in read(path, code, edit.language)
        ]

    found = [each for each in imports(edit.path, edit.after) if _forbids(value, each)]
    # A layer that lies inside a wider scope may still import itself.
    if globs.covers(value, edit.path) and not globs.covers(value, scopes.plain(scope)):
        found = [each for each in found if not each.path]
    before = imports(old_path, edit.before) if found and edit.before else []
    written = {(each.module, each.name) for each in before if old_path == edit.path}
    reached = {(each.path or each.module, each.name) for each in before}
    by_line: dict[int, Imported] = {}
    for each in sorted(found, key=lambda each: each.is_guess):
        if (each.module, each.name) not in written and (each.path or each.module, each.name) not in reached:
            by_line.setdefault(each.line, each)
    return list(by_line.values())


def unmatched(root: str, rule: Rule, listing: Callable[[], Sequence[str]]) -> Iterator[Finding]:
    """A value that is meant as the project's own, and matches no file, would never fire."""
    value = rule["check"]["value"] if rule["check"] and rule["check"]["kind"] == "forbid-import" else ""
    files = listing() if value and rule["origin"] != "user" else []
    if not files or any(globs.covers(value, path) for path in files):
        return
    as_path = value.replace("::", "/").replace(".", "/")
    is_dotted = "/" not in value and "/" in as_path
    if (
        value.endswith("/")
        or ("/" in value and os.path.isdir(os.path.join(root, value.partition("/")[0])))
        or (is_dotted and any(f"/{as_path}/" in f"/{os.path.splitext(path)[0]}/" for path in files))
    ):
        message = f"Rule {rule['id']} forbids importing {value}, which matches no file."
        fix = "Name the project's own code by its path from the root, such as `src/web/`."
        yield warning("import-unmatched", message, fix)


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


class ImportReader:
    """What a file's imports lead to once some edits are made. It parses that one file, and needs no index."""

    def __init__(self, store: Store) -> None:
        from sia.code.languages import Languages

        self._root = store.root
        self._languages = Languages(store.root, store.config.get("languages"))
        self._on_disk = cache(lambda path: text.try_read(os.path.join(store.root, path)))

    @cached_property
    def _listing(self) -> set[str]:
        return set(listing(self._root))

    def _resolver(self, edits: Sequence[Edit]) -> Resolver:
        from sia.code.imports.resolver import Resolver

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
        from sia.code.extraction import extract

        resolver = cache(lambda: self._resolver(edits))

        @cache
        def read(path: str, source: str, named: str) -> list[Imported]:
            first = source[:200].partition("\n")[0]
            language = self._languages.named(named) if named else self._languages.of(path, first)
            if language is None:
                return []
            imports = extract(language, source, path).imports
            return [found for each in imports for found in _imported(resolver(), path, language.name, each)]

        return read
