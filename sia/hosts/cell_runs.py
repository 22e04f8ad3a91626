"""The shell commands of a notebook cell that a tool is asked to run."""

from __future__ import annotations

import os
import re
import shlex

from sia.base import text
from sia.rules import jupyter, magics
from sia.rules.scopes import is_notebook
from sia.rules.shell import script

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event


def _readable(commands: list[str], folder: str) -> str:
    """A line that does not parse fails alone, and the others still run."""
    return "\n".join(each for each in commands if not script.read(each, folder).unparsed)


def _last_saved(cwd: str) -> str:
    from sia.base.tree import statuses

    saved = [
        (status.st_mtime_ns, path)
        for path, status in statuses(cwd).items()
        if is_notebook(path) and ".ipynb_checkpoints" not in path
    ]
    return os.path.dirname(max(saved)[1]) if saved else ""


def read_code(event: Event, cwd: str, code: str) -> None:
    """The call names no notebook, so the kernel is taken to be that of the one saved last.

    It may stand where the agent does instead, unless a path climbs out of its folder.
    """
    if not (command := _readable(magics.commands(code.replace("\r\n", "\n")), cwd)):
        return
    if folder := _last_saved(cwd):
        event.doubt = f"The call names no notebook, so SIA took it that the kernel may be in {folder}/."
    if folder and event.kind == "before" and not re.search(r"(?<![\w.])\.\.(?![\w.])", command):
        event.command = f"( cd {shlex.quote(folder)}\n{command}\n)\n{command}"
    else:
        event.command, event.command_folder = command, folder


def _place_when_opened(path: str, name: str, count: int) -> int | None:
    """VS Code's id is a hash of the cell's address, which ends in the place that it had when the file was opened."""
    from hashlib import sha1
    from urllib.parse import quote

    drive, rest = os.path.splitdrive(path)
    address = quote(f"/{drive.lower()}" * bool(drive) + rest.replace(os.sep, "/"), errors="replace")
    for place in range(min(count, 7**4)):
        digits = "".join(str(place // 7**power % 7) for power in (3, 2, 1, 0)).lstrip("0") or "0"
        whole = f"vscode-notebook-cell:{address}#{'WXYZ'[len(digits) - 1]}{digits}sZmlsZQ%3D%3D"
        if name == "#VSC-" + sha1(whole.encode(), usedforsecurity=False).hexdigest()[:8]:
            return place
    return None


def _may_be_meant(path: str, cells: list[Json], name: str) -> list[Json]:
    """Where cells have changed since the last commit, it may be any of those, or the one that they displaced."""
    from sia.rules import diffs

    folder, file = os.path.split(path)
    committed = jupyter.parse(diffs.in_git(folder, "HEAD", [file]).get(file) or "")
    then = [jupyter.source(cell) for cell in committed["cells"]] if committed else []
    place = _place_when_opened(path, name, max(len(cells), len(then)))
    was = [] if place is None else then[place : place + 1]
    if place is not None and was and was == [jupyter.source(cell) for cell in cells[place : place + 1]]:
        return [cells[place]]
    return [cell for cell in cells if jupyter.source(cell) in was or jupyter.source(cell) not in then]


def read_cell(event: Event, path: str, name: str) -> None:
    notebook = jupyter.parse(text.try_read(path, jupyter.MAX_BYTES) or "")
    if notebook is None:
        return
    folder, language = os.path.dirname(path), jupyter.language(notebook)

    def command_of(cell: Json) -> str:
        code = jupyter.source(cell) if jupyter.is_code(cell) else ""
        found = magics.commands(code) if language == "python" else [code] * (language in ("bash", "sh"))
        return _readable(found, folder)

    at, cells = jupyter.index_of(notebook, name), notebook["cells"]
    meant = [*filter(jupyter.is_code, cells)] if at is None else [cells[at]]
    if len(meant) > 1 and any(map(command_of, meant)):
        meant = _may_be_meant(path, cells, name)
    # What only may have run is kept out of the record.
    if len(meant) > 1 and event.kind != "before":
        return
    commands = [command for cell in meant if (command := command_of(cell))]
    event.command = "\n".join(f"(\n{each}\n)" if len(commands) > 1 else each for each in commands) or None
    event.command_folder = folder
    if len(meant) > 1:
        event.doubt = (
            "The cell's id is not in the file, so each cell that differs from the last commit was judged."
        )
