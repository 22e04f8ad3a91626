"""What the files of each check depend on: by manifests, by imports, and by paths that lead out of a package.

An area is a package's folder, or one that a check names. Whatever depends on a file of an area depends on all of it.
"""

from __future__ import annotations

import contextlib
import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from sia.base import globs, paths, text
from sia.base.hashes import canonical, digest
from sia.base.lazy_pattern import lazy_pattern
from sia.base.tree import listing
from sia.code import packages, roles
from sia.proof import check_scope
from sia.proof.check_scope import Scope, nearest
from sia.store import config

if TYPE_CHECKING:
    from sia.proof.snapshot import Snapshot
    from sia.store.store import Store

_WAY_OUT = lazy_pattern(r"(?<![\w./])(?:\./)?(?:\.\./)+[\w@][\w@./-]*")
_MOST_READ_BYTES = 500_000
# A file, and a file or folder that it uses.
_Use = tuple[str, str]


def _named_folders(scope: Scope, files: Collection[str]) -> Iterator[str]:
    yield scope.folder
    for pattern in scope.patterns:
        if globs.is_glob(pattern):
            yield globs.literal_prefix(pattern).rpartition("/")[0]
        elif pattern not in files:
            yield pattern


def _layout(store: Store, files: Collection[str], used: Iterable[_Use]) -> dict[str, Any]:
    from sia.proof.load_graph import closure

    checks = config.checks(store.config)
    scopes = {name: Scope(check) for name, check in checks.items()}
    own = {path for path in files if not roles.is_aside(path.rpartition("/")[0])}
    found = packages.packages(own, lambda path: text.try_read(os.path.join(store.root, path)))
    # A list of requirements, as in `docs/` or `requirements/`, makes no package of its folder.
    folders = {each.folder for each in found if "requirements" not in each.manifest.rpartition("/")[2]} - {""}
    areas = folders.union(*(_named_folders(each, files) for each in scopes.values())) - {""}
    node = {path: nearest(areas, path) or path for path in files}
    package = {path: nearest(folders, path) for path in files}
    parts: dict[str, set[str]] = defaultdict(set)
    for path in files:
        parts[package[path]].add(node[path])
    uses: dict[str, set[str]] = defaultdict(set)
    for user, other in packages.internal(found):
        # A workspace's root lists packages that its loose files have no use for.
        users = parts[user.folder] or {user.folder} if user.folder else parts[""] & areas
        for each in users:
            uses[each] |= parts[other.folder] or {other.folder}
    for path, target in used:
        uses[node.get(path) or nearest(areas, path)].update({nearest(areas, target), target} - {""})
    needs, homes = {}, {}
    for name, scope in ((name, scope) for name, scope in scopes.items() if scope.patterns):
        covered = list(filter(scope.covers, files))
        starts = {node[path] for path in covered}
        first = {each for start in {*starts, scope.folder} for each in uses[start]}
        first.update(
            nearest(areas, each) or each for each in _ways_out(checks[name]["command"], scope.folder)
        )
        reached = closure(first - starts, uses) - starts
        # A file of an area needs no entry of its own, unless it is prose.
        needs[name] = sorted(
            each for each in reached if node.get(each, each) == each or each.lower().endswith(paths.PROSE)
        )
        needs[name] += sorted(
            each for each in first if each in node and node[each] in starts and not scope.covers(each)
        )
        homes[name] = sorted({package[path] for path in covered} - {""})
    layout = {"areas": sorted(areas), "packages": sorted(folders), "needs": needs, "homes": homes}
    return {**layout, "of": check_scope.coverage(checks)}


def _ways_out(source: str, folder: str) -> list[str]:
    return [
        posixpath.normpath(posixpath.join(folder, way)) for way in dict.fromkeys(_WAY_OUT.findall(source))
    ]


def _by_path(store: Store, files: Collection[str]) -> Iterator[_Use]:
    """A path such as `../core/schema.json` starts at its file or else where a check runs. A link is one too."""
    folders = {config.folder(check) for check in config.checks(store.config).values()}
    there = {path[:at] for path in files for at, char in enumerate(f"{path}/") if char in "/."}
    for path in files:
        place = os.path.join(store.root, path)
        if os.path.islink(place):
            yield from ((path, target) for target in [paths.resolve(store.root, path)] if target)
        elif not path.lower().endswith(paths.PROSE) and not roles.reason_to_skip(path):
            source = text.try_read(place, _MOST_READ_BYTES) or ""
            if "../" not in source:
                continue
            starts = (path.rpartition("/")[0], nearest(folders, path))
            for near, far in zip(*(_ways_out(source, each) for each in starts), strict=True):
                yield from ((path, each) for each in [near if near in there else far] if each in there)


def _keep(store: Store, found: dict[str, Any]) -> dict[str, Any]:
    with contextlib.suppress(OSError):  # a read-only checkout can still be checked
        store.write_local(check_scope.LAYOUT_FILE, found)
    return found


def by_manifests(store: Store) -> dict[str, Any]:
    """For the hot path, before any full look has been taken."""
    return _keep(store, _layout(store, set(listing(store.root)), ()))


def layout(store: Store, content: Snapshot) -> dict[str, Any]:
    from sia.search.index import Index

    token = digest(canonical([content, config.checks(store.config)]), 16)
    if (kept := store.read_local(check_scope.LAYOUT_FILE)).get("token") == token:
        return kept
    imports = Index.of(store).use(lambda index: [(edge.source, edge.target) for edge in index.graph.edges()])
    return _keep(store, {**_layout(store, content, [*imports, *_by_path(store, content)]), "token": token})
