"""Leading a check or a worker to a scratch worktree, and the ways in which it can still reach the original tree."""

import glob
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from sia.base import paths, system
from sia.base.system.check_shell import SHELL
from sia.base.text import try_read
from sia.proof.copying import redirection
from sia.proof.copying.borrowed import BORROWED, SITES
from sia.proof.copying.mirror import NOT_COPIED, Route, mentions


def environment(root: str, scratch: str, given: Mapping[str, str]) -> dict[str, str]:
    """`given`, set to use the scratch copy's code and to leave a borrowed environment as it is."""
    added = redirection.environment(Route(root, scratch), root, given)
    if "PATH" in added:
        # A worktree has no ignored files, so a program among them is still found in the project.
        added["PATH"] += os.pathsep + given["PATH"]
    return {**given, **added}


def redirected(root: str, scratch: str, command: str) -> tuple[str, dict[str, str]]:
    """The command for the scratch copy, and the variables that it has to be given."""
    led = redirection.command(Route(root, scratch), command)
    return SHELL.setting(led, environment(root, scratch, os.environ))


def _installs(root: str) -> Iterator[tuple[str, bool]]:
    """The project's own packages in the environments that a check is likely to use, and whether each is editable."""
    programs = filter(None, map(system.find_program, ("python3", "python", "pytest")))
    homes = [os.path.join(root, name) for name in BORROWED]
    homes += [os.path.dirname(os.path.dirname(program)) for program in programs]
    homes += filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX")))
    for home in dict.fromkeys(homes):
        for site in SITES:
            for path in sorted(glob.glob(os.path.join(glob.escape(home), site, "*", "direct_url.json"))):
                try:
                    origin = json.loads(try_read(path) or "")
                    if paths.contains(Path(root).as_uri(), origin["url"]):
                        yield Path(path).parent.stem, bool(origin["dir_info"].get("editable"))
                except (ValueError, KeyError, TypeError, AttributeError):
                    continue


def leaks(root: str, commands: list[str]) -> Iterator[str]:
    """What may lead a check to the unpatched code all the same."""
    for name, is_editable in dict(_installs(root)).items():
        if not is_editable:
            yield f"the installed package {name}"
    if any(mentions(command, os.path.join(root, name, "")) for command in commands for name in NOT_COPIED):
        yield "a full path in a check's command"
