"""The files that a check covers, and the edits that can reach it. On the hot path.

What a check's files depend on takes the index to work out, so the last answer is kept for the hot path to read.
"""

from __future__ import annotations

from sia.base import git, globs, paths, tree
from sia.store import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping
    from typing import Any

    from sia.store.config_types import Check
    from sia.store.store import Store

LAYOUT_FILE, DUE_FILE = "check-layout.json", "checks-due.json"


def patterns(check: Check) -> list[str]:
    """Empty for a check that covers everything. A folder has no slash or stars after it."""
    given = check.get("paths") or [config.folder(check)]
    found = [config.plain_path(each).removesuffix("/**/*").removesuffix("/**") for each in given]
    return [] if {"", "*", "**", "**/*"}.intersection(found) else found


def are_scoped(checks: Mapping[str, Check]) -> bool:
    return any(map(patterns, checks.values()))


def nearest(folders: Collection[str], path: str) -> str:
    """The deepest of `folders` that holds `path`. Empty when none does."""
    while path and path not in folders:
        path = path.rpartition("/")[0]
    return path


class Scope:
    def __init__(self, check: Check) -> None:
        self.folder, self.patterns = config.folder(check), patterns(check)
        self._plain = tuple(f"{each}/" for each in self.patterns)
        self._globs = list(filter(globs.is_glob, self.patterns))

    def covers(self, path: str) -> bool:
        return (
            not self.patterns
            or f"{path}/".startswith(self._plain)
            or any(globs.covers(each, path) for each in self._globs)
        )


class Scopes:
    """`layout` is what `check_needs.layout` found. Without one, only the config speaks."""

    def __init__(self, checks: Mapping[str, Check], layout: Mapping[str, Any]) -> None:
        self.of = {name: Scope(check) for name, check in checks.items()}
        self._areas, self._packages = set(layout.get("areas", ())), set(layout.get("packages", ()))
        self._needs = {name: set(layout.get("needs", {}).get(name, ())) for name in checks}
        self._homes = {name: layout.get("homes", {}).get(name, []) for name in checks}

    def _is_claimed(self, path: str) -> bool:
        return any(each.patterns and each.covers(path) for each in self.of.values())

    def may_run(self, name: str, test: str) -> bool:
        """Whether the check may be the one that runs a test file."""
        return self.of[name].covers(test) or (not self._is_claimed(test) and self.reaches(name, test))

    def reaches(self, name: str, path: str) -> bool:
        scope, area = self.of[name], nearest(self._areas, path)
        if scope.covers(path) or path in self._needs[name]:
            return True
        if path.lower().endswith(paths.PROSE):
            return False
        if area in self._needs[name]:
            return True
        folder, homes = path.rpartition("/")[0], [scope.folder, *self._homes[name]]
        # Lock files and the settings of tools are looked for from a package upwards.
        if not folder or any(paths.contains(folder, home) for home in homes):
            return True
        package = nearest(self._packages, path)
        return not self._is_claimed(path) and (not package or package in homes)

    def reaching(self, name: str, changed: Iterable[str]) -> list[str]:
        return [path for path in changed if self.reaches(name, path)]

    def reached(self, changed: Collection[str]) -> set[str]:
        return {name for name in self.of if any(self.reaches(name, path) for path in changed)}


def coverage(checks: Mapping[str, Check]) -> dict[str, list[str]]:
    """All of the config that a layout rests on."""
    return {name: [config.folder(check), *patterns(check)] for name, check in checks.items()}


def last_known(store: Store) -> Scopes:
    checks = config.checks(store.config)
    if not are_scoped(checks):
        return Scopes(checks, {})
    kept = store.read_local(LAYOUT_FILE)
    if kept.get("of") != coverage(checks):
        from sia.proof import check_needs

        kept = check_needs.by_manifests(store)
    return Scopes(checks, kept)


def due(store: Store) -> dict[str, Check]:
    """The checks that the current change reaches, by git and the last full look. The gate takes a look of its own."""
    checks = config.checks(store.config)
    if not are_scoped(checks):
        return checks
    from sia.changes import lookup
    from sia.proof import recent_runs

    change = lookup.current(store)
    if change is None or change.state == "abandoned" or change.is_untouched:
        return checks
    kept, commit = store.read_local(DUE_FILE), change.start.get("commit")
    if kept.get("change") != change.id:
        kept = {}
    changed = git.changed_since(store.root, commit or "HEAD") if commit or kept else None
    if changed is None and not kept:
        return checks
    left_out = recent_runs.exempt_files(store).union(kept.get("of_others", ()))
    own = [path for path in changed or () if path not in left_out and not tree.is_in_a_cache(path)]
    names = last_known(store).reached(own).union(kept.get("checks", ()))
    return {name: check for name, check in checks.items() if name in names} or checks
