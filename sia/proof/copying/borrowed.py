"""What a copy gets besides the project's files: installed packages, ignored files and a git directory.

A folder of packages is the copy's own, and each package in it is a link. So a cache or a new install stays in the
copy, and what led to the project's source leads to the copy's.
"""

import contextlib
import glob
import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from sia.base import files, git, paths, spelling, system
from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import try_read
from sia.proof.copying.mirror import (
    Entries,
    Entry,
    File,
    Folder,
    Link,
    Route,
    Text,
    children,
    mentions,
    write,
)

Found = Iterator[tuple[str, Entry]]

# Their usual names.
BORROWED = ("node_modules", ".venv", "venv")
SITES = ("lib/python*/site-packages", "Lib/site-packages")
_NODE_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro", ".mf")
_SCRIPT_BYTES = 200_000
_POINTERS, _ORIGIN = (".pth", ".egg-link"), "direct_url.json"


def is_installed(folder: str) -> bool:
    return os.path.basename(folder) == "node_modules" or os.path.isfile(os.path.join(folder, "pyvenv.cfg"))


def installed_entries(route: Route, name: str) -> Found:
    """For the folder `name` of the tree, of which `is_installed` holds."""
    folder = os.path.join(route.real, name)
    yield name, Folder()
    if os.path.basename(name) == "node_modules":
        yield from _node(route, folder, name)
    else:
        yield from _python(route, folder, name)


def borrow(route: Route) -> None:
    """Give a copy that has only the project's files the packages that are installed among them."""
    for folder, inner, _ in os.walk(route.copy):
        inner[:] = [each for each in inner if not paths.keeper(each)]
        way = os.path.relpath(folder, route.copy)
        for child in children(os.path.join(route.real, way)):
            name = os.path.normpath(os.path.join(way, child.name))
            if child.is_dir() and not os.path.lexists(os.path.join(route.copy, name)):
                with contextlib.suppress(OSError):
                    for path, entry in _borrowed(route, child, name):
                        os.makedirs(os.path.dirname(to := os.path.join(route.copy, path)), exist_ok=True)
                        write(to, entry)


def _borrowed(route: Route, child: os.DirEntry[str], name: str) -> Found:
    if is_installed(child.path):
        yield from installed_entries(route, name)
    elif child.name in BORROWED:
        yield name, Link(child.path)


def _node(route: Route, folder: str, name: str) -> Found:
    for child in children(folder):
        inner = f"{name}/{child.name}"
        with contextlib.suppress(OSError):
            if files.is_link(child):
                yield inner, _package_link(route, child.path)
            elif child.is_file():
                yield inner, File(child.path, child.stat(), is_ignored=True)
            elif child.name == ".bin" or child.name.startswith("@"):
                yield from _node(route, child.path, inner)
            elif child.name not in _NODE_CACHES:
                yield inner, Link(child.path)


def _package_link(route: Route, path: str) -> Link:
    target = paths.real(path)
    name = paths.relative(route.real, target)
    is_own = name is not None and "node_modules" not in name.split("/")
    return Link((is_own and route.path(target)) or target)


def stand_in(route: Route, environment: str) -> Found:
    """For a Python environment outside the tree, named from the folder above it."""
    return _python(route, environment, os.path.basename(environment))


def has_project(real: str, environment: str) -> bool:
    """Whether something of the tree is installed there."""
    sites = (os.path.join(glob.escape(environment), site) for site in SITES)
    patterns = (
        os.path.join(site, end)
        for site in sites
        for end in (*(f"*{end}" for end in _POINTERS), f"*/{_ORIGIN}")
    )
    return any(_mentions(real, path) for pattern in patterns for path in glob.glob(pattern))


def _mentions(real: str, path: str) -> bool:
    return mentions(unquote(try_read(path) or ""), real)


def _python(route: Route, folder: str, name: str) -> Found:
    for child in children(folder):
        inner = f"{name}/{child.name}"
        with contextlib.suppress(OSError):
            if files.is_link(child):
                is_near = os.sep not in (target := system.link_target(child.path))
                yield (
                    inner,
                    Link(target if is_near else os.path.normpath(os.path.join(paths.real(folder), target))),
                )
            elif child.is_file():
                yield inner, _script(route, child)
            elif child.name == "site-packages":
                yield from _site(route, child.path, inner)
            elif child.name.lower().startswith(("bin", "scripts", "lib", "python", "pypy")):
                yield from _python(route, child.path, inner)
            elif child.name != "__pycache__":
                yield inner, Link(child.path)


def _site(route: Route, folder: str, name: str) -> Found:
    yield name, Folder()
    inside = children(folder)
    own = {name for child in inside if child.name.endswith(".dist-info") for name in _own(route, child)}
    for child in inside:
        inner = f"{name}/{child.name}"
        with contextlib.suppress(OSError):
            if child.name == "__pycache__":
                continue
            if child.is_file() and (
                child.name.endswith(_POINTERS) or child.name[0] == "_" or child.name in own
            ):
                yield inner, _script(route, child)
            elif files.is_link(child):
                yield inner, _package_link(route, child.path)
            elif child.name in own:
                yield from _copied(route, child.path, inner)
            else:
                yield inner, Link(child.path)


def _own(route: Route, info: os.DirEntry[str]) -> Iterator[str]:
    """What an installer removes and rewrites, should a check install the project again."""
    if _mentions(route.real, f"{info.path}/{_ORIGIN}"):
        yield info.name
        for line in (try_read(f"{info.path}/RECORD") or "").splitlines():
            yield line.partition(",")[0].partition("/")[0]


def _copied(route: Route, folder: str, name: str) -> Found:
    for child in children(folder):
        if child.is_dir() and not files.is_link(child) and child.name != "__pycache__":
            yield from _copied(route, child.path, f"{name}/{child.name}")
        elif child.name == "RECORD":
            # Poetry lists the files to remove by their full paths.
            yield f"{name}/RECORD", Text(route.content(Path(child.path).read_bytes()))
        elif child.is_file():
            yield f"{name}/{child.name}", File(child.path, child.stat(), is_ignored=True)


def _script(route: Route, child: os.DirEntry[str]) -> Entry:
    status = child.stat()
    if status.st_size > _SCRIPT_BYTES:
        return Link(child.path)
    with open(child.path, "rb") as file:
        content = file.read()
    if b"\0" in content or (led := route.content(content)) == content:
        return File(child.path, status, is_ignored=True)
    return Text(led, status.st_mode & 0o777)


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


def ignored_entries(route: Route, folders: Collection[str], known: Collection[str]) -> Found:
    """For all that stands in `folders` and is neither one of them nor `known`."""
    listed = {paths.folded(name): name for name in (*known, *folders)}
    for folder in folders:
        for child in children(os.path.join(route.real, folder)):
            name = f"{folder}/{child.name}" if folder else child.name
            # Git may spell a name otherwise than a disk that ignores case does.
            twin = listed.get(paths.folded(name))
            is_twin = twin and twin != name and spelling.is_same(child.path, f"{route.real}/{twin}")
            if name not in known and name not in folders and not is_twin:
                with contextlib.suppress(OSError):
                    yield from _one(route, child, name, _folder)


def _is_own_worktree(route: Route, folder: str) -> bool:
    """One of another clone may be a dependency that the tests need."""
    if not git.is_worktree(folder):
        return False
    theirs, ours = (paths.real(git.common_directory(each) or "") for each in (folder, route.real))
    return theirs == ours or not os.path.isdir(theirs)


def _one(
    route: Route, child: os.DirEntry[str], name: str, within: Callable[[Route, str, str], Found]
) -> Found:
    if child.name in _LEFT_OUT or child.name.endswith(".tsbuildinfo"):
        return
    if child.is_dir(follow_symlinks=False) and _is_own_worktree(route, child.path):
        return
    if child.is_dir() and is_installed(child.path):
        yield from installed_entries(route, name)
    elif files.is_link(child):
        if child.name not in _OUTPUTS or route.path(paths.real(child.path)):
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


_FORMATS = lazy_pattern(r"^\s*((?:objectformat|refstorage)\s*=\s*\w+)", re.IGNORECASE | re.MULTILINE)
_SHARED = ("packed-refs", "shallow", "info/exclude", "refs/heads", "refs/tags", "refs/remotes", "reftable")


def _copied_git(path: str, name: str) -> Found:
    if os.path.isdir(path):
        for child in children(path):
            yield from _copied_git(child.path, f"{name}/{child.name}")
    elif not name.endswith(".lock"):
        with contextlib.suppress(OSError):
            yield name, File(path, os.stat(path), is_ignored=True)


def git_entries(top: str) -> Found:
    """It reads the project's objects, and has no remote, no hook and no way to write back."""
    own, common = git.own_directory(top), git.common_directory(top)
    if not own or not common:
        return
    formats = _FORMATS.findall(try_read(os.path.join(common, "config")) or "")
    config = ["[core]", f"repositoryformatversion = {int(bool(formats))}", "[gc]", "auto = 0", "[extensions]"]
    yield ".git/config", Text("\n".join([*config, *formats, ""]).encode())
    yield ".git/objects/info/alternates", Text(os.fsencode(os.path.join(common, "objects")) + b"\n")
    yield ".git/refs", Folder()
    for name in _SHARED:
        yield from _copied_git(os.path.join(common, name), f".git/{name}")
    for child in children(own):
        if child.name in ("HEAD", "index") or child.name.startswith("sharedindex."):
            yield from _copied_git(child.path, f".git/{child.name}")
