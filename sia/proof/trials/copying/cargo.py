"""Cargo's build folder. The copy has its own, which it keeps, so that dependencies are built once at most."""

import contextlib
import os
import re
import shutil
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

from sia.base.text import try_read
from sia.proof.trials.copying.mirror import children, remove
from sia.proof.trials.copying.route import Route

_SETTINGS = {
    "target-dir": ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"),
    "build-dir": ("CARGO_BUILD_BUILD_DIR",),
}
_MOST_SEEDED_BYTES = 2_000_000_000
_UNIT = re.compile(r"(.+)-([0-9a-f]{16})")


def targets(names: Iterable[str]) -> list[str]:
    """Where Cargo may build, given the tree's files."""
    manifests = (name for name in names if name == "Cargo.toml" or name.endswith("/Cargo.toml"))
    return [name.removesuffix("Cargo.toml") + "target" for name in manifests]


def environment(root: str, target: str, given: Mapping[str, str]) -> dict[str, str]:
    """Overrules a setting that would have the copy build in the user's folder."""
    homes = [folder / ".cargo" for folder in (Path(root), *Path(root).parents)]
    homes.append(Path(given.get("CARGO_HOME") or os.path.expanduser("~/.cargo")))
    said = "".join(try_read(str(home / name)) or "" for home in homes for name in ("config.toml", "config"))
    return {names[0]: target for key, names in _SETTINGS.items() if key in said or any(map(given.get, names))}


def _fetched(lock_file: str) -> set[str]:
    """The packages that come from a registry or from git, and so are the same for the copy."""
    try:
        packages = tomllib.loads(try_read(lock_file) or "").get("package", [])
        own = {each["name"] for each in packages if "source" not in each}
        return {each["name"] for each in packages} - own
    except (ValueError, TypeError, KeyError):
        return set()


def seed(route: Route, target: str) -> None:
    """Start a new build folder with the dependencies that the user has built, and with none of the project."""
    real, copy = os.path.join(route.real, target, "debug"), os.path.join(route.copy, target, "debug")
    if os.path.lexists(os.path.dirname(copy)) or not os.path.isdir(real):
        return
    fetched = _fetched(os.path.join(route.real, os.path.dirname(target), "Cargo.lock"))
    units = (_UNIT.fullmatch(child.name) for child in children(os.path.join(real, ".fingerprint")))
    hashes = {unit[2] for unit in units if unit and unit[1] in fetched}
    found = [
        child
        for kind in ("deps", "build", ".fingerprint")
        for child in children(os.path.join(real, kind))
        if (unit := _UNIT.match(child.name)) and unit[2] in hashes
    ]
    try:
        if sum(child.stat().st_size for child in found) > _MOST_SEEDED_BYTES:
            return
        for child in found:
            os.makedirs(os.path.dirname(to := copy + child.path[len(real) :]), exist_ok=True)
            shutil.copytree(child.path, to) if child.is_dir() else shutil.copy2(child.path, to)
    except OSError:
        with contextlib.suppress(OSError):
            remove(copy)
