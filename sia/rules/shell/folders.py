"""Which folders may be cleared, being temporary or built, and which hold the project's source."""

from __future__ import annotations

import os

from sia.base import git, paths
from sia.rules.shell import marks

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
_BUILT = (
    "build dist out target node_modules tmp temp cache coverage htmlcov venv __pycache__ pytest_cache mypy_cache "
    "ruff_cache tox next nuxt turbo gradle obj scratch"
)
_SOURCE = (
    "src",
    "source",
    "lib",
    "app",
    "apps",
    "pkg",
    "packages",
    "cmd",
    "internal",
    "crates",
    "test",
    "tests",
)


def is_built(path: str) -> bool:
    """`build`, `.venv`, `build-123` or `a.egg-info`, or anything in one."""
    names = [name.lstrip(".").partition("-")[0] for name in path.split("/")]
    return ".." not in path and (not set(_BUILT.split()).isdisjoint(names) or path.endswith(".egg-info"))


def is_source(root: str, inside: str) -> bool:
    """A folder at the top with a usual name for source, or a Python package there, that git does not ignore."""
    place = os.path.join(root, inside)
    if "/" in inside or os.path.islink(place) or is_built(inside):
        return False
    is_named = inside == "src" or (inside in _SOURCE and os.path.isdir(place))
    if not is_named and not os.path.isfile(os.path.join(place, "__init__.py")):
        return False
    return git.line(root, "check-ignore", "--", inside) is None


def _may_go(names: list[str], kept: list[str]) -> bool:
    """Whether removing `names` spares `kept`, and what lies beside it. Both start at a temporary folder."""
    shared = 0
    while shared < min(len(names), len(kept)) and marks.matches(marks.as_glob(names[shared]), kept[shared]):
        shared += 1
    # A project that is itself kept in /tmp/work makes /tmp/work a place of work.
    return not shared or (shared < min(len(names), len(kept)) and is_built("/".join(names[shared:])))


def is_temporary(place: str, rest: list[str], root: str, home: str) -> bool:
    """`place` has its links followed, and `rest` is the names after it, from the first that is not exact."""
    home = paths.real(home)
    for top in map(paths.real, (*_TEMPORARY, os.environ.get("TMPDIR") or "/tmp")):
        within = paths.relative(top, place)
        if within is None or top in ("/", home):
            continue
        names = [*filter(None, within.split("/")), *rest]
        # `/tmp/*` is every program's files, and `/tmp/$NAME` may be.
        if not names or not marks.as_glob(names[0]).strip("*?."):
            return False
        kept = (paths.relative(top, each) for each in (root, home, *git.twins(root)))
        return all(_may_go(names, each.split("/")) for each in kept if each)
    return False
