"""The Python that a check runs on: the project's virtual environment where there is one, and the machine's elsewhere.

The config is committed and the environment is not, so a command has to work both with and without it.
"""

import glob
import os
import re
from collections.abc import Iterator, Mapping

from sia.base import system

# On Windows an environment has only `python`, so `python3` would be some other Python.
_START = r"((?:^|&&|\|\||;|\()\s*(?:\w+=\S* +)*)"
_IN_ENVIRONMENT = r"((?:\.{1,2}[/\\])*\.?venv[/\\](?:bin|Scripts)[/\\]([\w.-]+?)(?:\.exe)?)(?=\s|$)"
_MANAGED = r"((uv|poetry|pdm|pipenv) run python)(?=\s)"
_BARE = r"(python3?|py)(?= -m (pytest|unittest)\b| manage\.py test\b)"


def environments(root: str, folder: str) -> Iterator[str]:
    """The interpreter of each from `folder` up to the project's root, as a path from `folder`."""
    for up in range(len(folder.split("/")) + 1 if folder else 1):
        for name in (".venv", "venv"):
            for inner in (("bin", "python"), ("Scripts", "python.exe")):
                path = os.path.join(*[".."] * up, name, *inner)
                if os.path.isfile(os.path.join(root, folder, path)):
                    yield path


def has_program(python: str, name: str) -> bool:
    return bool(glob.glob(f"{name}*", root_dir=os.path.dirname(python)))


def resolved(command: str, root: str, folder: str, env: Mapping[str, str]) -> str:
    here = os.path.join(root, folder)
    # After a `cd` there is no telling where a path starts.
    moved = re.search(
        r"(?:^|[\s;&|(])(?:cd|pushd|source|\.)\s|\bvenv\s|\bvirtualenv\s|\buv (?:sync|venv)\b", command
    )
    known, rest = (command[: moved.start()], command[moved.start() :]) if moved else (command, "")

    def on_path(name: str) -> str | None:
        return system.find_program(name, env.get("PATH"))

    def program(name: str) -> str:
        is_python = re.fullmatch(r"python[\d.]*", name)
        for python in environments(root, folder):
            if is_python:
                return python
            if has_program(os.path.join(here, python), name):
                return os.path.join(os.path.dirname(python), name)
        return next(filter(on_path, system.PYTHON_NAMES), name) if is_python else name

    def absent(found: re.Match[str]) -> str:
        is_there = any(os.path.isfile(os.path.join(here, found[2] + ending)) for ending in ("", ".exe"))
        return found[0] if is_there else found[1] + program(found[3])

    def unmanaged(found: re.Match[str]) -> str:
        return found[0] if on_path(found[3]) else found[1] + program("python")

    def own(found: re.Match[str]) -> str:
        for python in () if env.get("VIRTUAL_ENV") or env.get("CONDA_PREFIX") else environments(root, folder):
            if found[3] != "pytest" or has_program(os.path.join(here, python), "pytest"):
                return found[1] + system.quote(python)
        return found[0] if on_path(found[2]) else found[1] + program("python")

    for pattern, replace in ((_BARE, own), (_IN_ENVIRONMENT, absent), (_MANAGED, unmanaged)):
        known = re.sub(_START + pattern, replace, known)
    return known + rest
