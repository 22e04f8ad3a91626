"""What a copy gets of the things that are not the project's files: each is copied, linked or left out."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator

from sia.base import git
from sia.proof.trials.copying import installed
from sia.proof.trials.copying.installed import Found
from sia.proof.trials.copying.mirror import Entries, File, Folder, Link, children
from sia.proof.trials.copying.route import Route

_LEFT_OUT = frozenset(
    """.git .sia __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .coverage htmlcov
    .nyc_output .turbo .nx .wireit .parcel-cache .eslintcache .gradle .DS_Store""".split()  # noqa: SIM905
)
# A build folder with one of these names the real tree inside, or trusts what it built there.
_BOUND_TO_PLACE = frozenset(
    {"CMakeCache.txt", "build.ninja", "meson-info", ".rustc_info.json", "maven-status", "surefire-reports"}
)
_OUTPUTS = frozenset(
    "dist build _build out target lib bin obj coverage tmp temp log logs .next .nuxt .svelte-kit".split()  # noqa: SIM905
)
_BUILT = (".o", ".obj", ".class", ".map", ".js", ".mjs", ".cjs", ".d.ts", ".beam")
_PACKAGES = frozenset({"vendor", "deps", "third_party", "bower_components", "Pods", ".yarn", ".pixi"})
_SMALL_FILES, _OUTPUT_FILES = 300, 5_000
_SMALL_BYTES, _OUTPUT_BYTES = 50_000_000, 500_000_000


def entries(route: Route, folders: Collection[str], known: Collection[str]) -> Found:
    """For all that stands in `folders` and is neither one of them nor `known`."""
    for folder in folders:
        for child in children(os.path.join(route.real, folder)):
            name = f"{folder}/{child.name}" if folder else child.name
            if name not in known and name not in folders:
                with contextlib.suppress(OSError):
                    yield from _one(route, child, name, _folder)


def _is_own_worktree(route: Route, folder: str) -> bool:
    """One of another clone may be a dependency that the tests need."""
    if not git.is_worktree(folder):
        return False
    theirs, ours = (os.path.realpath(git.common_directory(each) or "") for each in (folder, route.real))
    return theirs == ours or not os.path.isdir(theirs)


def _one(
    route: Route, child: os.DirEntry[str], name: str, within: Callable[[Route, str, str], Found]
) -> Found:
    if child.name in _LEFT_OUT or child.name.endswith(".tsbuildinfo"):
        return
    if child.is_dir(follow_symlinks=False) and _is_own_worktree(route, child.path):
        return
    if child.is_dir() and installed.is_installed(child.path):
        yield from installed.entries(route, name)
    elif child.is_symlink():
        if child.name not in _OUTPUTS or route.path(os.path.realpath(child.path)):
            yield name, route.link(child.path)
    elif child.is_dir():
        yield from within(route, child.path, name)
    elif child.is_file():
        status = child.stat()
        is_data = status.st_size > _SMALL_BYTES and not status.st_mode & 0o100 and not _is_output(name)
        yield name, Link(child.path) if is_data else File(child.path, status, is_ignored=True)


def _whole(route: Route, folder: str, name: str) -> Found:
    inside = children(folder)
    names = {child.name for child in inside}
    if names & {".git", "conda-meta"}:
        yield name, Link(folder)
    elif _BOUND_TO_PLACE.isdisjoint(names):
        yield name, Folder()
        for child in inside:
            with contextlib.suppress(OSError):
                yield from _one(route, child, f"{name}/{child.name}", _whole)


def _take(found: Found, taken: Entries, most_files: int, most_bytes: int) -> bool:
    """Whether all of it fits."""
    size = sum(entry.status.st_size for entry in taken.values() if isinstance(entry, File))
    for name, entry in found:
        taken[name] = entry
        size += entry.status.st_size if isinstance(entry, File) else 0
        if len(taken) > most_files or size > most_bytes:
            return False
    return True


def _is_output(name: str) -> bool:
    return name.endswith(_BUILT) or name.rpartition("/")[2] in _OUTPUTS


def _folder(route: Route, folder: str, name: str) -> Found:
    found, taken = _whole(route, folder, name), Entries()
    if _take(found, taken, _SMALL_FILES, _SMALL_BYTES):
        yield from taken.items()
    elif os.path.basename(name) in _PACKAGES or not any(map(_is_output, taken)):
        yield from _linked(route, folder, name)
    elif _take(found, taken, _OUTPUT_FILES, _OUTPUT_BYTES):
        yield from taken.items()


def _linked(route: Route, folder: str, name: str) -> Found:
    """Where it is cheap the folder and its own files are the copy's, so that what a test saves there stays."""
    inside, taken = children(folder), Entries()
    if len(inside) > _OUTPUT_FILES:
        yield name, Link(folder)
        return
    for child in inside:
        with contextlib.suppress(OSError):
            taken.update(_one(route, child, f"{name}/{child.name}", lambda _, at, to: iter([(to, Link(at))])))
    fits = _take(iter(taken.items()), {}, _SMALL_FILES, _SMALL_BYTES)
    for inner, entry in taken.items():
        yield inner, Link(entry.source) if isinstance(entry, File) and not fits else entry


def built_from(source: str, wanted: Entries) -> Iterator[str]:
    """The ignored files that look as if a build made them of `source`, as `dist/a/b.js` of `src/a/b.ts`."""
    *way, last = source.split("/")
    stem = last.partition(".")[0]
    for name, entry in wanted.items():
        if stem and stem in name and isinstance(entry, File) and entry.is_ignored:
            *other, file = name.split("/")
            shared = sum(way[:depth] == other[:depth] for depth in range(1, len(way) + 1))
            is_near = len(other) - shared <= 1 or other[-1:] == way[-1:] or other[shared] in _OUTPUTS
            if file.replace("$", ".").partition(".")[0] == stem and is_near and "node_modules" not in other:
                yield name
