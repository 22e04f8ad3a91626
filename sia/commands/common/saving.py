"""Writing the file that `--output` names, without replacing someone else's."""

import os
import sys

from sia.base import files, paths, text
from sia.base.errors import Refusal
from sia.project.caller import Context


def blocked(output: str, why: str, flag: str = "--output") -> Refusal:
    return Refusal.of("export-blocked", f"{output} {why}.", f"Name another path with {flag}.", output)


def target(context: Context, root: str, output: str, base: str | None = None, flag: str = "--output") -> str:
    """A path that reads as one of the project's stays in it, whatever links a clone has brought."""
    path = os.path.abspath(os.path.join(base or context.cwd, output))
    if os.path.islink(path):
        raise blocked(output, "is a symbolic link", flag)
    inside = paths.resolve(root, path)
    if inside is None and paths.relative(root, path) is not None:
        raise blocked(output, "leads outside the project, through a symbolic link", flag)
    if tool := paths.keeper(inside or ""):
        raise blocked(output, f"is among {tool}'s own files", flag)
    return path


def replaceable(path: str, output: str, mark: str, flag: str = "--output") -> str | None:
    """What is there now. Only an earlier export, known by `mark`, or an empty file may be replaced."""
    earlier = text.try_read(path, sys.maxsize)
    if os.path.lexists(path) and (earlier is None or (earlier.strip() and mark not in "\n" + earlier)):
        raise blocked(output, "is there already, and is not an earlier export in this format", flag)
    return earlier


def save(path: str, output: str, content: str, mark: str) -> int:
    earlier = replaceable(path, output, mark)
    if earlier != content:
        files.write(path, content, os.path.dirname(path))
    return int(earlier != content)
