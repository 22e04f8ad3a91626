"""Git hooks that apply the rules at commit, beside whatever hooks the user already has."""

import os
import re
import sys
from typing import Literal

from typing_extensions import TypedDict

from sia.base import git, paths, regions, text
from sia.base.errors import Refusal


class GitHook(TypedDict):
    path: str
    status: Literal["installed", "unchanged", "removed", "absent"]


HOOKS = {"pre-commit": "--staged", "commit-msg": '--message "$1"'}
_SHEBANG = "#!/bin/sh"
_ASIDE = ".before-sia"
_CHAIN = f'exec "$0{_ASIDE}" "$@"'


def hooks_folder(root: str) -> str:
    named, common = git.line(root, "rev-parse", "--git-path", "hooks"), git.common_directory(root)
    if named is None or common is None:
        raise Refusal.of("bad-input", f"{root} is not in a git repository.", "git init")
    folder = paths.real(os.path.join(root, named))
    top = root.removesuffix(git.prefix(root).rstrip("/")).rstrip(os.sep)
    if all(paths.relative(paths.real(own), folder) is None for own in (top, common)):
        message = f"core.hooksPath sends this repository's hooks to {folder}, which other repositories share."
        raise Refusal.of(
            "outside-project", message, "Add `sia check --staged` to the pre-commit hook there yourself."
        )
    return folder


def _markers(root: str) -> regions.Markers:
    """Each project of a monorepo has a region of its own."""
    return regions.Markers(*(f"# sia:{edge} {git.prefix(root)}".rstrip() for edge in ("start", "end")))


def _script(root: str, folder: str, arguments: str) -> str:
    """Harmless on a branch with no project, and for someone with no SIA."""
    project = paths.quoted("./" + git.prefix(root))
    check = f"--root {project} check {arguments} --format text || exit 1"
    ways = [f"command -v sia >/dev/null 2>&1; then sia {check}"]
    if paths.relative(paths.real(git.common_directory(root) or ""), folder) is not None:
        # Editors often commit with another PATH. This machine's Python is named only where it is never committed.
        python = paths.quoted(sys.executable)
        ways.insert(0, f"[ -x {python} ]; then {python} -P -m sia {check}")
    tried = "\n  elif ".join(ways)
    absent = "echo 'sia is not installed, so its rules were not applied.' >&2"
    return f"if [ -f {project}.sia/config.json ]; then\n  if {tried}\n  else {absent}\n  fi\nfi\n"


def _is_own_shell_script(path: str) -> bool:
    first, newline, _ = (text.try_read(path) or "").partition("\n")
    is_shell = re.match(r"#!.*\b(?:ba|da|z)?sh\b", first)
    return bool(is_shell and newline and os.access(path, os.X_OK) and not os.path.islink(path))


def install_hook(root: str, folder: str, name: str) -> GitHook:
    path, lines = os.path.join(folder, name), [_SHEBANG]
    if not _is_own_shell_script(path):
        if os.path.lexists(path):
            if os.path.lexists(path + _ASIDE):
                raise Refusal.of(
                    "bad-input", f"Both {path} and {path}{_ASIDE} exist.", "Keep one of them, and try again."
                )
            lines += [_CHAIN] if os.access(path, os.X_OK) else []
            os.rename(path, path + _ASIDE)
        os.makedirs(folder, exist_ok=True)
        with open(path, "x", encoding="utf-8", newline="\n") as file:
            file.write("\n".join(lines) + "\n")
        os.chmod(path, 0o755)
    host, script = regions.Host(path, path, _markers(root)), _script(root, folder, HOOKS[name])
    if host.body == script:
        return {"path": path, "status": "unchanged"}
    host.put(script, at=1)  # first, because the user's script may end in `exec` or `exit`
    return {"path": path, "status": "installed"}


def remove_hook(root: str, folder: str, name: str) -> GitHook:
    path = os.path.join(folder, name)
    host = regions.Host(path, path, _markers(root))
    if host.body is None:
        return {"path": path, "status": "absent"}
    host.drop()
    if [line.strip() for line in host.lines] in ([_SHEBANG], [_SHEBANG, _CHAIN]):
        os.remove(path)
        if os.path.lexists(path + _ASIDE):
            os.rename(path + _ASIDE, path)
    return {"path": path, "status": "removed"}


def refresh(root: str) -> list[str]:
    """Rewrite the hooks that already call SIA, and name those that changed."""
    try:
        folder = hooks_folder(root)
    except Refusal:
        return []
    places = {name: os.path.join(folder, name) for name in HOOKS}
    ours = [
        name
        for name, path in places.items()
        if _is_own_shell_script(path) and regions.Host(path, path, _markers(root)).body is not None
    ]
    return [name for name in ours if install_hook(root, folder, name)["status"] == "installed"]
