"""Checking the arguments that `sia.memory.Memory` and `sia.retrieval.Index` are given."""

import os
from collections.abc import Sequence
from typing import Any

from sia.api import StrPath
from sia.base import paths
from sia.base.errors import Refusal

Several = StrPath | Sequence[StrPath] | None


def checked_path(given: object) -> str:
    path = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(path, str) or not path or "\0" in path:
        raise Refusal.of("bad-input", f"{given!r} is not a path.", "Give a str or a pathlib.Path.")
    return os.path.abspath(path)


def checked_folder(given: object) -> str:
    if not os.path.isdir(path := checked_path(given)):
        raise Refusal.of("bad-input", f"{path} is not a folder.", "Give a folder that exists.")
    return paths.real(path)


def listed(given: object) -> Any:
    """One value or several. Anything else is passed on, for the command to refuse."""
    several = [given] if isinstance(given, str | os.PathLike) else given
    if not isinstance(several, Sequence):
        return several
    return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in several]
