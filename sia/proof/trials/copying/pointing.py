"""The environment and the command with which a check uses the copy, and leaves what it borrows as it is."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from sia.base import paths, process, system
from sia.proof.trials.copying import installed
from sia.proof.trials.copying.mirror import Entries, Text
from sia.proof.trials.copying.route import Route

PYTHON_HOOK = os.path.join(os.path.dirname(os.path.realpath(__file__)), "python_hook")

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
_SETS_PYTHON_PATH = re.compile(r"(?<![\w$-])PYTHONPATH=")


def _managed_environment(root: str, given: Mapping[str, str]) -> str | None:
    if given.get("VIRTUAL_ENV") or os.path.isdir(os.path.join(root, ".venv")):
        return None
    for mark, question in _MANAGERS.items():
        if os.path.exists(os.path.join(root, mark)) and shutil.which(question[0]):
            with tempfile.TemporaryDirectory(prefix="sia-env-") as folder:
                said = Path(folder, "output")
                process.run(list(question), root, timeout=30, env=given, output_path=str(said))
                lines = os.fsdecode(said.read_bytes()).splitlines()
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
        and installed.is_installed(home)
        and installed.has_project(top, home)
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
    for name, steps in _SYNCS.items() if has_environment and system.IS_POSIX else ():
        if program := shutil.which(name, path=given.get("PATH")):
            script = _GUARD.format(copy=paths.quoted(route.copy), steps=steps, program=paths.quoted(program))
            found[name] = Text(os.fsencode(script), 0o755)
    return found


def command(route: Route, given: str) -> str:
    led = route.text(given)
    if not system.IS_POSIX:
        return led
    # `PYTHONPATH=src pytest` would drop the hook.
    quoted = paths.quoted(PYTHON_HOOK)
    if quoted == PYTHON_HOOK or not re.search(r"""["'].*PYTHONPATH=""", led):
        led = _SETS_PYTHON_PATH.sub(lambda found: f"{found[0]}{quoted}:", led)
    inherited = [name for name in _GIT if name in os.environ]
    return f"unset {' '.join(inherited)}; {led}" if inherited else led
