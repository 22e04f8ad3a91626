"""The environment, command and build folder with which a check uses the copy, and leaves what it borrows as it is."""

import contextlib
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

from sia.base import files, paths, process, system
from sia.base.lazy_pattern import lazy_pattern
from sia.base.system.check_shell import SHELL
from sia.base.text import try_read
from sia.proof.copying import borrowed
from sia.proof.copying.mirror import Entries, Route, Text, children

PYTHON_HOOK = str(Path(__file__).resolve().parents[1] / "injected" / "python_hook")

# A git hook is given these, and they name the real repository.
_GIT = {
    "GIT_DIR": ".git",
    "GIT_COMMON_DIR": ".git",
    "GIT_WORK_TREE": "",
    "GIT_INDEX_FILE": ".git/index",
    "GIT_OBJECT_DIRECTORY": ".git/objects",
}
# Each finds its environment by the project's path, and would make an empty one for the copy.
_MANAGERS = {"poetry.lock": ("poetry", "env", "info", "--path"), "Pipfile": ("pipenv", "--venv")}
_SYNCS = {"uv": "sync", "poetry": "install|sync", "pdm": "install|sync", "pipenv": "install|sync"}
_GUARD = """#!/bin/sh
case "$(pwd -P)/" in {copy}/*) case "$1" in {steps}) exit 0 ;; esac ;; esac
exec {program} "$@"
"""
_NOT_LED = ("PWD", "OLDPWD", "_", "HOME", "TMPDIR", "GOCACHE", "GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME")


def _managed_environment(root: str, given: Mapping[str, str]) -> str | None:
    if given.get("VIRTUAL_ENV") or os.path.isdir(os.path.join(root, ".venv")):
        return None
    for mark, question in _MANAGERS.items():
        if os.path.exists(os.path.join(root, mark)) and system.find_program(question[0]):
            with tempfile.TemporaryDirectory(prefix="sia-env-") as folder:
                said = Path(folder, "output")
                process.run(list(question), root, timeout=30, env=given, output_path=str(said))
                lines = system.decode_output(said.read_bytes()).splitlines()
            return next((line for line in lines if os.path.isfile(os.path.join(line, "pyvenv.cfg"))), None)
    return None


def with_environment(root: str, given: Mapping[str, str]) -> dict[str, str]:
    """`given`, naming the environment that Poetry or Pipenv keeps for the project."""
    managed = _managed_environment(root, given)
    return {**given, "VIRTUAL_ENV": managed} if managed else dict(given)


def outer_environments(top: str, given: Mapping[str, str]) -> list[str]:
    """The active ones, outside the tree, in which a check could install the copy in place of the project."""
    named = [given.get(name, "") for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")]
    named += map(os.path.dirname, os.get_exec_path(dict(given)))
    return [
        home
        for home in dict.fromkeys(map(os.path.normpath, filter(os.path.isabs, named)))
        if paths.relative(top, home) is None
        and borrowed.is_installed(home)
        and borrowed.has_project(top, home)
    ]


def environment(route: Route, root: str, given: Mapping[str, str]) -> dict[str, str]:
    """What to lay over `given`. `root` is the project's, in the real tree."""
    found = {
        name: led
        for name, value in given.items()
        if name not in _NOT_LED and not name.startswith("SIA_") and (led := route.text(value)) != value
    }
    found |= {name: os.path.join(route.copy, path) for name, path in _GIT.items() if name in given}
    later = found.get("PYTHONPATH", given.get("PYTHONPATH"))
    found["PYTHONPATH"] = os.pathsep.join(filter(None, [PYTHON_HOOK, later]))
    found |= {"SIA_REAL_TREE": route.real, "SIA_COPIED_TREE": route.copy}

    def has(name: str) -> bool:
        return any(os.path.exists(os.path.join(folder, name)) for folder in (root, route.real))

    if has(".venv") or given.get("UV_PROJECT_ENVIRONMENT") or given.get("VIRTUAL_ENV"):
        found["UV_NO_SYNC"] = "1"
    if has("pnpm-lock.yaml"):
        found["pnpm_config_verify_deps_before_run"] = "false"
    if has("pom.xml"):
        # `mvn install` would put the copy's code where the user's other projects find it.
        options = found.get("MAVEN_OPTS", given.get("MAVEN_OPTS", ""))
        found["MAVEN_OPTS"] = f"{options} -Dmaven.install.skip=true -Dmaven.deploy.skip=true".strip()
    return found


def guards(route: Route, root: str, given: Mapping[str, str]) -> Entries:
    """Programs to put first on PATH. With an older lock file, a sync would remove packages through their links."""
    has_environment = route.environments or any(os.path.isdir(f"{each}/.venv") for each in (root, route.real))
    found = Entries()
    for name, steps in _SYNCS.items() if has_environment and system.RUNS_SCRIPTS else ():
        if program := shutil.which(name, path=given.get("PATH")):
            script = _GUARD.format(copy=paths.quoted(route.copy), steps=steps, program=paths.quoted(program))
            found[name] = Text(os.fsencode(script), 0o755)
    return found


def command(route: Route, given: str) -> str:
    # `PYTHONPATH=src pytest` would drop the hook.
    led = SHELL.with_value(SHELL.with_paths(given, route.text), "PYTHONPATH", before=PYTHON_HOOK + os.pathsep)
    return SHELL.unsetting(led, [name for name in _GIT if name in os.environ])


_CARGO_SETTINGS = {
    "target-dir": ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"),
    "build-dir": ("CARGO_BUILD_BUILD_DIR",),
}
_MOST_SEEDED_BYTES = 2_000_000_000
_UNIT = lazy_pattern(r"(.+)-([0-9a-f]{16})")


def cargo_targets(names: Iterable[str]) -> list[str]:
    """Where Cargo may build. The copy keeps its own such folders, so that dependencies are built once at most."""
    manifests = (name for name in names if name == "Cargo.toml" or name.endswith("/Cargo.toml"))
    return [name.removesuffix("Cargo.toml") + "target" for name in manifests]


def cargo_environment(root: str, target: str, given: Mapping[str, str]) -> dict[str, str]:
    """Overrules a setting that would have the copy build in the user's folder."""
    homes = [folder / ".cargo" for folder in (Path(root), *Path(root).parents)]
    homes.append(Path(given.get("CARGO_HOME") or os.path.expanduser("~/.cargo")))
    said = "".join(try_read(str(home / name)) or "" for home in homes for name in ("config.toml", "config"))
    return {
        names[0]: target
        for key, names in _CARGO_SETTINGS.items()
        if key in said or any(map(given.get, names))
    }


def _fetched(lock_file: str) -> set[str]:
    """The packages that come from a registry or from git, and so are the same for the copy."""
    try:
        packages = tomllib.loads(try_read(lock_file) or "").get("package", [])
        own = {each["name"] for each in packages if "source" not in each}
        return {each["name"] for each in packages} - own
    except (ValueError, TypeError, KeyError):
        return set()


def seed_cargo(route: Route, target: str) -> None:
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
            files.remove_tree(copy)
