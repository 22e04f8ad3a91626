"""The shell commands of a notebook cell that a tool is asked to run."""

from __future__ import annotations

import os

from sia.base import paths, text
from sia.hosts.hook_events import Guess
from sia.rules import jupyter, magics
from sia.rules.scopes import is_notebook, most_bytes
from sia.rules.shell import script
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import Event

_MOST_GUESSES = 100


def _guess(condition: str, commands: list[tuple[str, str]], folder: str) -> Guess:
    """A line that does not parse fails alone, and the others still run."""
    kept = [each for each in commands if not script.read(each[1], folder).unparsed]
    written, run = ("\n".join(each[side] for each in kept) for side in (0, 1))
    return Guess(condition, written, run, folder)


def _notebook_folders(root: str) -> list[str]:
    from sia.base.tree import listing

    found = (path for path in listing(root) if is_notebook(path) and ".ipynb_checkpoints" not in path)
    return sorted({os.path.dirname(os.path.join(root, *path.split("/"))) for path in found}, key=_by_depth)


def _by_depth(folder: str) -> tuple[int, str]:
    return folder.count(os.sep), folder


def _named(command: str, folder: str) -> list[str]:
    read = script.read(command, folder, home=os.path.expanduser("~"))
    moved = sorted({each.cwd for each in read.commands if each.cwd} - {folder})
    named = [*(each.path for each in read.writes), *(each.path for each in read.reads), *moved]
    return [os.path.normpath(path) for path in named]


def read_code(event: Event, cwd: str, code: str) -> None:
    """The call names no notebook, so the kernel may be in the folder of any, or where the agent stands.

    It is likely to be where its paths stay in the project and most of them exist. Where they lead out of it, it may
    be only if more of them exist.
    """
    cwd = paths.real(cwd)
    here = _guess("", magics.commands(code.replace("\r\n", "\n")), cwd)
    if not here.command:
        return
    root = layout.find_root(cwd) or cwd
    fits: dict[tuple[str | None, ...], tuple[int, int, Guess]] = {}
    for folder in [cwd, *_notebook_folders(root)][:_MOST_GUESSES]:
        named = _named(here.script, folder)
        outside = sum(paths.relative(root, path) is None for path in named)
        there = sum(os.path.lexists(path) + os.path.isdir(os.path.dirname(path)) for path in named)
        condition = f"the kernel is in {paths.relative(root, folder) or '.'}/"
        guess = Guess(condition, here.command, here.script, folder)
        fits.setdefault((layout.find_root(folder), *named), (-outside, there, guess))
    best = max(fits.values(), key=lambda each: each[:2])
    guesses = [guess for stays, there, guess in fits.values() if stays == best[0] or there > best[1]]
    for stays, there, guess in fits.values():
        guess.is_likely = (stays, there) == best[:2]
    event.take(best[2])
    if guesses[1:] and event.kind == "before":
        event.guesses = guesses
        event.doubt = (
            "The call names no notebook, so SIA cannot tell its folder. An absolute path leaves no doubt."
        )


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


def _may_be_meant(path: str, cells: list[Json], name: str) -> tuple[list[int], bool]:
    """Their places, and whether that is sure. A cell keeps its id when it moves, and a new one gets the next."""
    from sia.rules import diffs

    folder, file = os.path.split(path)
    committed = jupyter.parse(diffs.in_git(folder, "HEAD", [file]).get(file) or "")
    then = [jupyter.source(cell) for cell in committed["cells"]] if committed else []
    now = [jupyter.source(cell) for cell in cells]
    changed = [at for at, source in enumerate(now) if source not in then]
    place = _place_when_opened(path, name, max(len(now), len(then)))
    if place is None:
        return changed, False
    if place >= len(then):
        return sorted({place, *(changed if then else ())}), False
    if now[place : place + 1] == [then[place]]:
        return [place], True
    moved = [at for at, source in enumerate(now) if source == then[place]]
    if not moved and len(now) != len(then):
        moved = changed
    return [at for at in range(len(now)) if at == place or at in moved], False


def read_cell(event: Event, path: str, name: str) -> None:
    notebook = jupyter.parse(text.try_read(path, most_bytes(path)) or "")
    if notebook is None:
        return
    cells, language = notebook["cells"], jupyter.language(notebook)

    def guess_of(at: int) -> Guess:
        code = jupyter.source(cells[at]) if jupyter.is_code(cells[at]) else ""
        found = (
            magics.commands(code) if language == "python" else [(code, code)] * (language in ("bash", "sh"))
        )
        return _guess(f"it is cell {at + 1} of {os.path.basename(path)}", found, os.path.dirname(path))

    named = jupyter.index_of(notebook, name)
    meant = [at for at, cell in enumerate(cells) if jupyter.is_code(cell)] if named is None else [named]
    guesses, is_sure = {at: guess for at in meant if (guess := guess_of(at)).command}, len(meant) == 1
    if guesses and not is_sure:
        meant, is_sure = _may_be_meant(path, cells, name)
    found = [guesses[at] for at in meant if at in guesses]
    if found and not is_sure and event.kind == "before":
        # Only VS Code runs cells by id, and it takes a question.
        event.guesses, event.can_confirm = found[:_MOST_GUESSES], True
        event.doubt = "The cell's id is not in the file, so SIA cannot be sure which cell is being run."
    elif found and len(meant) == 1:
        event.take(found[0])
