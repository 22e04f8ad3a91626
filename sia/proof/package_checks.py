"""The checks that `init` finds: one for each package that has tests of its own. This only reads."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from sia.base import git, manifests, paths
from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import try_read
from sia.base.tree import listing
from sia.code import roles
from sia.proof import detect
from sia.proof.check_scope import nearest
from sia.store import config

if TYPE_CHECKING:
    from sia.store.config_types import Check

ROOT_CHECK = "test"
# For each stack, the manifests that make a folder a package, and the endings of its code.
_STACKS = {
    "python": (r"pyproject\.toml|setup\.(?:py|cfg)|requirements\.txt|Pipfile|pytest\.ini|manage\.py", r"py"),
    "node": (r"package\.json", r"[cm]?[jt]sx?"),
    "go": (r"go\.mod", r"go"),
    "rust": (r"Cargo\.toml", r"rs"),
    "java": (r"pom\.xml|(?:build|settings)\.gradle(?:\.kts)?", r"java|kt|scala|groovy"),
    "elixir": (r"mix\.exs", r"exs?"),
    "ruby": (r"Gemfile", r"rb"),
    "php": (r"composer\.json", r"php"),
    "dotnet": (r".+\.(?:slnx?|csproj|fsproj)", r"[cf]s"),
}
# The build of one of these at the top knows its modules, and one module alone often does not build.
_BUILT_WHOLE = ("java", "elixir", "dotnet", "ruby", "php")
_DELEGATES = lazy_pattern(
    r"--workspaces?\b|\s-ws?\b|\bpnpm\b.*\s(?:-r|--recursive|--filter|-F|-C|--dir)\b|\byarn workspaces?\b|--prefix\b"
    r"|--cwd\b|--filter\b|\b(?:turbo|lerna|nx|rush|moon|wsrun)\b|(?:^|\s)cd\s"
)


def _under(folder: str, path: str) -> bool:
    return not folder or paths.contains(folder, path)


def _has_tests(root: str, stack: str, files: Sequence[str]) -> bool:
    code = [path for path in files if re.fullmatch(_STACKS[stack][1], path.rpartition(".")[2])]
    if stack == "rust":
        return any(
            re.search(r"#\[[\w:]*test|//[/!] ?```", try_read(os.path.join(root, each)) or "") for each in code
        )
    return any(
        roles.is_test_file(path) or (stack == "python" and path.endswith("/tests.py")) for path in code
    )


def _is_package(root: str, path: str, files: Collection[str]) -> bool:
    """A folder of tests may have settings of its own, and a module may be called setup.py."""
    folder = path.rpartition("/")[0]
    if roles.is_aside(folder) or (path.endswith(".py") and f"{folder}/__init__.py" in files):
        return False
    steps = (folder[:at] for at, char in enumerate(f"{folder}/") if char == "/")
    return not folder or not any(git.own_directory(os.path.join(root, each)) for each in steps)


def _script(root: str, folder: str) -> str:
    package = manifests.load("package.json", try_read(os.path.join(root, folder, "package.json")) or "")
    return str(manifests.field(package, "scripts", "test") or "")


def _packages(root: str, stack: str, files: Collection[str]) -> dict[str, str]:
    """Each folder's command. No test is run by two of them."""
    marks = (path for path in files if re.fullmatch(_STACKS[stack][0], path.rpartition("/")[2]))
    folders = {path.rpartition("/")[0] for path in marks if _is_package(root, path, files)}
    if stack in _BUILT_WHOLE:
        folders = {each for each in folders if not any(_under(up, each) for up in folders - {each})}
    own: dict[str, list[str]] = {folder: [] for folder in {*folders, ""}}
    for path in files:
        folder = nearest(folders, path)
        if not roles.is_copied_or_example(path.rpartition("/")[0]):
            own[folder].append(path)
    found: dict[str, str] = {}
    for folder in sorted(own):
        inner = sorted(each for each in folders if each != folder and _under(folder, each))
        has_own = _has_tests(root, stack, own[folder])
        if stack == "node":
            if folder not in folders or (inner and _DELEGATES.search(_script(root, folder))):
                continue
            # Jest, Vitest and Node's own runner take in every test below where they start.
            if any(_under(each, folder) and _takes_in(root, each) for each in found):
                continue
            if not has_own and any(detect.of_package(root, each, stack) for each in inner):
                continue
        elif not has_own or (folder not in folders and stack != "python"):
            continue
        if command := detect.of_package(root, folder, stack):
            apart = [each for each in inner if _has_tests(root, stack, own[each])]
            if stack == "python" and command.endswith("pytest"):
                command += "".join(
                    f" --ignore={paths.quoted(each[len(folder) :].lstrip('/'))}" for each in apart
                )
            elif stack == "python":
                away = tuple(f" -s {each[len(folder) :].lstrip('/')}/" for each in apart)
                steps = [step for step in command.split(" && ") if not any(each in step for each in away)]
                command = " && ".join(steps) or command
            found[folder] = command.removesuffix(" --workspace") if apart else command
    return found


def _takes_in(root: str, folder: str) -> bool:
    """Whether the script names no place of its own, and its runner has no settings that do."""
    words = _script(root, folder).rpartition("&&")[2].split()
    runner = next((at for at, word in enumerate(words) if word in ("jest", "vitest", "--test")), None)
    if runner is None or any(word[0] != "-" and word != "run" for word in words[runner + 1 :]):
        return False
    place = os.path.join(root, folder)
    names = (
        name for name in os.listdir(place) if re.match(r"(?:jest|vitest?)\.config\.|package\.json$", name)
    )
    settings = "".join(try_read(os.path.join(place, name)) or "" for name in names)
    is_limited = re.search(
        r"\b(?:roots|rootDir|testMatch|testRegex|testPathIgnorePatterns|include|exclude)\b", settings
    )
    return not is_limited or "projects" in settings


def _names(found: Sequence[tuple[str, str]]) -> Iterator[str]:
    """The folder's own name, with as much more as it takes to tell two apart."""

    def spellings(folder: str, stack: str) -> list[str]:
        whole = folder or ROOT_CHECK
        given = (whole.rpartition("/")[2], whole, f"{whole}-{stack}")
        return [
            re.sub(r"[^A-Za-z0-9_.-]+", "-", each).strip("-_.")[-60:].lstrip("-_.") or "package"
            for each in given
        ]

    options = [spellings(*each) for each in found]
    counts = [Counter(each[level] for each in options) for level in range(3)]
    for number, each in enumerate(options, 1):
        yield next(
            (name for name, count in zip(each, counts, strict=True) if count[name] == 1),
            f"{each[2]}-{number}",
        )


def _check(command: str, folder: str = "") -> Check:
    check: Check = {"command": command, "timeout_seconds": config.DEFAULT_TIMEOUT_SECONDS}
    if reports := detect.junit_reports(command):
        check["junit"] = reports
    return {**check, "folder": folder} if folder else check


def _own_paths(stack: str, files: Collection[str]) -> list[str]:
    """Of a root whose packages are all of other stacks. Beside packages of its own stack, its tests may try those."""
    manifest, ending = _STACKS[stack]
    own = [path for path in files if not roles.is_copied_or_example(path.rpartition("/")[0])]
    if any("/" in path and re.fullmatch(manifest, path.rpartition("/")[2]) for path in own):
        return []
    return sorted({path.partition("/")[0] for path in own if re.fullmatch(ending, path.rpartition(".")[2])})


def find(root: str) -> dict[str, Check]:
    files = set(listing(root))
    found = {
        (folder, stack): command
        for stack in _STACKS
        for folder, command in _packages(root, stack, files).items()
    }
    has_packages = any(folder for folder, _ in found)
    if not has_packages and (
        len(found) < 2 or not all(_has_tests(root, stack, [*files]) for _, stack in found)
    ):
        command = detect.test_command(root)
        return {ROOT_CHECK: _check(command)} if command else {}
    places = sorted(found, key=lambda place: place[0])
    checks: dict[str, Check] = {}
    for name, (folder, stack) in zip(_names(places), places, strict=True):
        check = _check(found[folder, stack], folder)
        if has_packages and not folder and (own := _own_paths(stack, files)):
            check["paths"] = own
        checks[name if folder or checks else ROOT_CHECK] = check
    return checks
