"""Borrowing installed packages. The folder is the copy's own, and each package in it is a link.

So a cache or a new install stays in the copy, and what led to the project's source leads to the copy's.
"""

import contextlib
import glob
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from sia.base import paths
from sia.base.text import try_read
from sia.proof.trials.copying.mirror import Entry, File, Folder, Link, Text, children, write
from sia.proof.trials.copying.route import Route

Found = Iterator[tuple[str, Entry]]

# Their usual names.
BORROWED = ("node_modules", ".venv", "venv")
SITES = ("lib/python*/site-packages", "Lib/site-packages")
_NODE_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro", ".mf")
_SCRIPT_BYTES = 200_000
_POINTERS, _ORIGIN = (".pth", ".egg-link"), "direct_url.json"


def is_installed(folder: str) -> bool:
    return os.path.basename(folder) == "node_modules" or os.path.isfile(os.path.join(folder, "pyvenv.cfg"))


def entries(route: Route, name: str) -> Found:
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
        yield from entries(route, name)
    elif child.name in BORROWED:
        yield name, Link(child.path)


def _node(route: Route, folder: str, name: str) -> Found:
    for child in children(folder):
        inner = f"{name}/{child.name}"
        with contextlib.suppress(OSError):
            if child.is_symlink():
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
    return real in unquote(try_read(path) or "")


def _python(route: Route, folder: str, name: str) -> Found:
    for child in children(folder):
        inner = f"{name}/{child.name}"
        with contextlib.suppress(OSError):
            if child.is_symlink():
                is_near = os.sep not in (target := os.readlink(child.path))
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
            elif child.is_symlink():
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
        if child.is_dir(follow_symlinks=False) and child.name != "__pycache__":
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
