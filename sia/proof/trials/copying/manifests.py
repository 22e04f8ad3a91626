"""Build files that name folders by path: inside the tree by its full path, or beside it."""

import os
import re
from collections.abc import Iterator

from sia.base import paths
from sia.proof.trials.copying.route import Route

_NAMES = ("go.mod", "go.work", "Cargo.toml", ".cargo/config.toml", ".cargo/config")
_ENDINGS = tuple(f"/{name}" for name in _NAMES)
_UPWARD = re.compile(r"""(?<![\w./])\.\./[^\s"')]+""")


def is_manifest(name: str) -> bool:
    return name in _NAMES or name.endswith(_ENDINGS)


def neighbours(route: Route, name: str, content: bytes) -> Iterator[str]:
    """The folders outside the tree that this manifest needs, as `../library` from the top."""
    for way in _UPWARD.findall(os.fsdecode(content)):
        path = os.path.normpath(os.path.join(route.real, os.path.dirname(name), way))
        is_apart = paths.relative(route.real, path) is None and paths.relative(path, route.real) is None
        if is_apart and os.path.isdir(path):
            parts = os.path.relpath(path, route.real).split(os.sep)
            yield "/".join(parts[: parts.count("..") + 1])
