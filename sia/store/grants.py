"""What the user has allowed for one project: a command, a server, a model's address.

A clone can bring any file inside the project, `.sia/local` included. So these are kept with the user's own settings.
"""

from __future__ import annotations

import os

from sia.base import files, git, paths
from sia.base.hashes import digest
from sia.store import json_files, layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


def folder() -> str:
    return layout.user_folder("grants")


def _path(root: str, name: str) -> str:
    """The worktrees of a clone share their grants."""
    clone = git.common_directory(root)
    project = f"{paths.real(clone)}\n{git.prefix(root)}" if clone else paths.real(root)
    return os.path.join(folder(), f"{digest(project, 24)}-{name}.json")


def read(root: str, name: str) -> dict[str, Any]:
    """Empty when nothing is granted."""
    return json_files.load_sealed(_path(root, name)) or {}


def give(root: str, name: str, value: Mapping[str, object]) -> None:
    os.makedirs(folder(), mode=0o700, exist_ok=True)
    files.write(_path(root, name), json_files.dump_sealed(value), folder())


def withdraw(root: str, name: str) -> None:
    files.remove(_path(root, name))
