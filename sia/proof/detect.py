"""What a project is made of and how its tests are run. This only reads."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from sia.base import system
from sia.base.system.check_shell import SHELL
from sia.base.text import try_read
from sia.base.tree import source_folders
from sia.proof import check_python

_MANIFESTS = {
    "python": (
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "requirements*.txt",
        "Pipfile",
        "pytest.ini",
        "tox.ini",
    ),
    "node": ("package.json",),
    "go": ("go.mod", "go.work"),
    "rust": ("Cargo.toml",),
    "java": ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
    "elixir": ("mix.exs",),
    "ruby": ("Gemfile", "*.gemspec", ".rspec"),
    "php": ("composer.json", "phpunit.xml*"),
    "dotnet": ("*.sln", "*.slnx", "*.csproj", "*.fsproj"),
}
_LOOSE_PYTHON = (
    "*.py",
    "src/*.py",
    "src/*/*.py",
    "tests/*.py",
    "test/*.py",
    "tests/*/test*.py",
    "*/__init__.py",
)
_PYTHON_SETTINGS = (*_MANIFESTS["python"], "requirements/*.txt", "*-requirements.txt")
_FRAMEWORKS = {
    "bmad": ("_bmad", ".bmad", "bmad", ".bmad-core", "_bmad-output"),
    "superpowers": (".superpowers", "superpowers", "docs/superpowers"),
    "speckit": (".specify",),
    "openspec": ("openspec",),
    "kiro": (".kiro/specs",),
}
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
# What a tool is for, a file and the words in it that show that it is in use, and its command.
_TOOLS = (
    ("lint", "pyproject.toml", "[tool.ruff", "ruff check ."),
    ("lint", "ruff.toml", "", "ruff check ."),
    ("lint", "setup.cfg", "[flake8]", "flake8"),
    ("lint", ".flake8", "", "flake8"),
    ("lint", "go.mod", "", "go vet ./..."),
    ("lint", "Cargo.toml", "", "cargo clippy"),
    ("lint", ".pre-commit-config.yaml", "", "pre-commit run --all-files"),
    ("typecheck", "pyproject.toml", "[tool.mypy", "mypy ."),
    ("typecheck", "mypy.ini", "", "mypy ."),
    ("typecheck", "tsconfig.json", "", "npx tsc --noEmit"),
    ("build", "go.mod", "", "go build ./..."),
    ("build", "Cargo.toml", "", "cargo build"),
)
_FOLDERS_SEARCHED, _TESTS_READ = 2000, 200


def stack(root: str) -> list[str]:
    found = [name for name, patterns in _MANIFESTS.items() if _has(root, *patterns)]
    # A stray script makes a Python project only when nothing else claims the folder.
    has_python = _has(root, "tests/test*.py") if found else _has(root, *_LOOSE_PYTHON)
    return [*found, "python"] if has_python and "python" not in found else found


def test_command(root: str) -> str | None:
    """The command for the first stack that has tests, else `make test`, else the one for tests to come."""
    names = stack(root)
    commands = (_COMMANDS[name](root) for name in names)
    command = next(filter(None, commands), None) or _make(root) or _of_a_runner(root)
    return command or (_pytest(root) if "python" in names and _has_pytest(root) else None)


def _of_a_runner(root: str) -> str | None:
    from sia.proof.runners.runner import runners

    return next(filter(None, (each.detect(root) for each in runners() if each.detect)), None)


def commands(root: str, *, with_tests: bool) -> dict[str, str]:
    """How the project is tested, linted and built: by its own scripts, or else by the tools that it is set up for."""
    scripts = _json(root, "package.json", "scripts")
    found = {"test": test_command(root) if with_tests else None}
    for name in ("lint", "typecheck", "format", "build"):
        is_script = isinstance(scripts, dict) and name in scripts
        found[name] = f"{_node_manager(root)} run {name}" if is_script else _make(root, name)
    for name, file, mark, command in _TOOLS:
        if not found[name] and _has(root, file) and mark in _text(root, file):
            found[name] = command
    return {name: command for name, command in found.items() if command}


def of_package(root: str, folder: str, name: str) -> str | None:
    """The command for one stack's tests in a folder of the project. Its tools may be set up further up."""
    place = os.path.join(root, folder)
    if name == "python":
        return _python(place, folder)
    return _node(place, folder) if name == "node" else _COMMANDS[name](place)


def _upwards(place: str, folder: str) -> list[str]:
    """`place`, which is the project's `folder`, and each folder above it in the project."""
    depth = len(folder.split("/")) if folder else 0
    return [os.path.normpath(os.path.join(place, *[".."] * up)) for up in range(depth + 1)]


def junit_reports(command: str) -> str | None:
    if "mvn" in command:
        return "**/target/surefire-reports/TEST-*.xml"
    return "**/build/test-results/**/TEST-*.xml" if "gradle" in command else None


def frameworks(root: str) -> dict[str, list[str]]:
    found = {
        name: [folder for folder in known if os.path.isdir(os.path.join(root, folder))]
        for name, known in _FRAMEWORKS.items()
    }
    if _has(root, "specs/[0-9][0-9][0-9]-*/spec.md"):
        found["speckit"].append("specs")
    return {name: present for name, present in found.items() if present}


def _has(root: str, *patterns: str) -> bool:
    return any(glob.glob(pattern, root_dir=root) for pattern in patterns)


def _text(root: str, *patterns: str) -> str:
    paths = (path for pattern in patterns for path in sorted(glob.glob(pattern, root_dir=root)))
    return "\n".join(try_read(os.path.join(root, path)) or "" for path in paths)


def _python(root: str, folder: str = "") -> str | None:
    tests = list(islice(_python_tests(root), _TESTS_READ))
    settings = "".join(_text(each, *_PYTHON_SETTINGS) for each in _upwards(root, folder))
    if re.search(r"\bpytest\b", settings) or _has(root, "*pytest.*", "conftest.py", "*/conftest.py"):
        return _pytest(root, folder)
    if not tests:
        return None
    if "django" in _text(root, "manage.py"):
        return f"{_interpreter(root, folder)} manage.py test -v 2"
    texts = [try_read(os.path.join(root, path)) or "" for path in tests]
    needs_pytest = r"^(?:import pytest|from pytest|(?:async )?def test|class Test\w*(?:\(\))?:)"
    if any(re.search(needs_pytest, text, re.MULTILINE) for text in texts):
        return _pytest(root, folder)
    cases = [path for path, text in zip(tests, texts, strict=True) if re.search("unittest|TestCase", text)]
    return _unittest(root, cases, folder) if cases else None


def _python_tests(root: str) -> Iterator[str]:
    for folder, names in islice(source_folders(root), _FOLDERS_SEARCHED):
        for name in sorted(names):
            if re.fullmatch(r"(?:test.*|.*_test)\.py", name):
                yield os.path.relpath(os.path.join(folder, name), root).replace(os.sep, "/")


def _unittest(root: str, tests: list[str], folder: str) -> str:
    """Discovery enters only packages, so any other folder of tests has to be named."""
    starts = sorted({_discovery_start(root, os.path.dirname(path)) for path in tests})
    pattern = "" if all(os.path.basename(path).startswith("test") for path in tests) else ' -p "*test*.py"'
    options = (f' -s "{start}"' if " " in start else f" -s {start}" if start else "" for start in starts)
    safe = (option for option in options if re.fullmatch(r'(?: -s "?[\w./ -]+"?)?', option))
    commands = [f"{_interpreter(root, folder)} -m unittest discover{option}{pattern} -v" for option in safe]
    return " && ".join(commands) or _pytest(root, folder)


def _discovery_start(root: str, folder: str) -> str:
    while folder and os.path.isfile(os.path.join(root, folder, "__init__.py")):
        folder = os.path.dirname(folder)
    return folder


def _environment(root: str, folder: str = "") -> str | None:
    """The project's own Python, if it has one."""
    settings = _text(root, "pyproject.toml")
    managers = {
        "uv": any(_has(each, "uv.lock") for each in _upwards(root, folder)),
        "poetry": _has(root, "poetry.lock") or "[tool.poetry]" in settings,
        "pdm": _has(root, "pdm.lock"),
        "pipenv": _has(root, "Pipfile"),
    }
    managed = [f"{name} run python" for name, used in managers.items() if used and system.find_program(name)]
    own = check_python.environments(_upwards(root, folder)[-1], folder)
    # The config is committed, and a POSIX shell would drop backslashes.
    return next(iter([*managed, *(path.replace(os.sep, "/") for path in own)]), None)


def _interpreter(root: str, folder: str) -> str:
    return _environment(root, folder) or next(
        filter(system.find_program, system.PYTHON_NAMES), system.PYTHON_NAMES[0]
    )


def _pytest(root: str, folder: str = "") -> str:
    """`python -m pytest` also puts the project on the path, but needs the Python that has pytest."""
    script = None if _environment(root, folder) else system.find_program("pytest")
    if script:
        beside = [
            name
            for name in ("python3", "python")
            if os.path.dirname(system.find_program(name) or "") == os.path.dirname(script)
        ]
        return f"{beside[0]} -m pytest" if beside else "pytest"
    return f"{_interpreter(root, folder)} -m pytest"


def _has_pytest(root: str) -> bool:
    return _has(root, "*venv/*/pytest*") if _environment(root) else system.find_program("pytest") is not None


def _json(root: str, name: str, *keys: str) -> Any:
    try:
        value = json.loads(_text(root, name))
        for key in keys:
            value = value[key]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return value


def _node_manager(root: str) -> str:
    declared = str(_json(root, "package.json", "packageManager")).partition("@")[0]
    locked = next((name for lock, name in _LOCKS.items() if _has(root, lock)), "npm")
    return declared if declared in ("npm", *_LOCKS.values()) else locked


def _node(root: str, folder: str = "") -> str | None:
    manager = next(
        (found for each in _upwards(root, folder) if (found := _node_manager(each)) != "npm"), "npm"
    )
    manager = "npm" if folder and _has(root, "package-lock.json") else manager
    for name in ("test", "test:ci", "test:unit", "test:run"):
        script = _json(root, "package.json", "scripts", name)
        flags = _script_flags(script) if isinstance(script, str) else None
        if flags is not None:
            # `bun test` is Bun's own runner, not the script.
            run = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
            return " ".join([run, *(["--"] if flags and manager == "npm" else []), *flags])
    return "bun test" if manager == "bun" else None


def _script_flags(script: str) -> list[str] | None:
    """What to add so that the script runs once and reports each test; None when it cannot be used."""
    last = re.split(r"&&|\|\||[;|]", script)[-1].strip()
    if (
        not script.strip()
        or "no test specified" in script
        or re.fullmatch(r"echo [^&;|]*(?:&& exit \d)?|exit \d", script)
    ):
        return None
    watches = re.search(
        r"--watch(?:All)?(?![=\w-])|\bvitest (?:watch|dev)\b|\bnodemon\b|mocha.* -w\b", script
    )
    if re.search(r"\b(?:react-scripts|craco) test\b", last) or (watches and re.search(r"\bjest\b", last)):
        return ["--watch=false", "--watchAll=false"] if watches else ["--watchAll=false"]
    if watches:
        return None
    if re.search(r"\bvitest(?: |$)", last):
        return [] if re.search(r"\brun\b", last) else ["--run"]
    if re.search(r"\bng test\b", last):
        return ["--watch=false"]
    return []


def _go(root: str) -> str:
    return "go test -json ./..."


def _rust(root: str) -> str:
    return "cargo test --workspace" if "[workspace]" in _text(root, "Cargo.toml") else "cargo test"


def _java(root: str) -> str:
    if _has(root, "pom.xml"):
        return f"{_wrapper(root, 'mvnw', 'mvn')} -B test"
    # Gradle skips tests it thinks are up to date, and then writes no report.
    return f"{_wrapper(root, 'gradlew', 'gradle')} cleanTest test --no-build-cache"


def _wrapper(root: str, wrapper: str, tool: str) -> str:
    return SHELL.own_script(root, wrapper) if _has(root, wrapper) else tool


def _ruby(root: str) -> str | None:
    prefix = "bundle exec " if _has(root, "Gemfile") else ""
    if _has(root, ".rspec", "spec/*_spec.rb", "spec/*/*_spec.rb") or "rspec" in _text(root, "Gemfile"):
        return f"{prefix}rspec"
    if _has(root, "bin/rails"):
        return "bin/rails test"
    return f"{prefix}rake test" if _has(root, "Rakefile") and _has(root, "test") else None


def _php(root: str) -> str | None:
    manifest = _text(root, "composer.json")
    if "pestphp/pest" in manifest:
        return "vendor/bin/pest"
    return "vendor/bin/phpunit" if "phpunit" in manifest or _has(root, "phpunit.xml*") else None


def _make(root: str, target: str = "test") -> str | None:
    targets = _text(root, "GNUmakefile", "Makefile", "makefile")
    is_there = target in targets and re.search(rf"(?m)^(?:[\w.-]+ )*{target}(?: [\w.-]+)* *:(?!=)", targets)
    return f"make {target}" if is_there else None


_COMMANDS: dict[str, Callable[[str], str | None]] = {
    "python": _python,
    "node": _node,
    "go": _go,
    "rust": _rust,
    "java": _java,
    "elixir": lambda root: "mix test",
    "ruby": _ruby,
    "php": _php,
    "dotnet": lambda root: "dotnet test",
}
