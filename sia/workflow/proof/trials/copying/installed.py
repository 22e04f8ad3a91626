"""Borrowing installed packages. The folder is the copy's own, and each package in it is a link.

So a cache or a new install stays in the copy, and what led to the project's source leads to the copy's.
"""

import contextlib
import os
from collections.abc import Iterator

from sia.base import paths
from sia.workflow.proof.trials.copying.mirror import Entry, File, Folder, Link, Text, children
from sia.workflow.proof.trials.copying.route import Route

Found = Iterator[tuple[str, Entry]]

_NODE_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro", ".mf")
_SCRIPT_BYTES = 200_000
_POINTERS = (".pth", ".egg-link")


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


def _python(route: Route, folder: str, name: str) -> Found:
    for child in children(folder):
        inner = f"{name}/{child.name}"
        with contextlib.suppress(OSError):
            if child.is_symlink():
                yield inner, route.link(child.path)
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
    for child in children(folder):
        inner = f"{name}/{child.name}"
        with contextlib.suppress(OSError):
            if child.is_file() and (child.name.endswith(_POINTERS) or child.name.startswith("_")):
                yield inner, _script(route, child)
            elif child.is_symlink():
                yield inner, route.link(child.path)
            elif child.name.endswith(".dist-info") and os.path.exists(f"{child.path}/direct_url.json"):
                # An installer removes these files when it installs the project again.
                yield from _copied(route, child.path, inner)
            elif child.name != "__pycache__":
                yield inner, Link(child.path)


def _copied(route: Route, folder: str, name: str) -> Found:
    for child in children(folder):
        if child.is_dir(follow_symlinks=False):
            yield from _copied(route, child.path, f"{name}/{child.name}")
        elif child.is_file():
            yield f"{name}/{child.name}", _script(route, child)


def _script(route: Route, child: os.DirEntry[str]) -> Entry:
    status = child.stat()
    if status.st_size > _SCRIPT_BYTES:
        return Link(child.path)
    with open(child.path, "rb") as file:
        content = file.read()
    if b"\0" in content or (led := route.content(content)) == content:
        return File(child.path, status, is_ignored=True)
    return Text(led, status.st_mode & 0o777)
