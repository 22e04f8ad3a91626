"""What a notebook becomes when a tool edits one of its cells."""

from __future__ import annotations

import json

from sia.hosts.hook_events import CellEdit
from sia.rules import jupyter
from sia.rules.scopes import distinct_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Json
    from sia.hosts.hook_events import FileWrite


def _most_alike(cells: list[Json], new: str) -> int | None:
    """The cell that keeps most of its lines in `new`, for a host whose ids are not in the file."""
    wanted, held = distinct_lines(new), [distinct_lines(jupyter.source(cell)) for cell in cells]
    best = max(range(len(held)), key=lambda at: (len(held[at] & wanted), len(held[at])), default=None)
    return best if best is not None and 2 * len(held[best] & wanted) > len(held[best]) else None


def _changed(notebook: Json, edit: CellEdit, old: str, new: str, everywhere: bool) -> list[Json] | None:
    """None when the cell cannot be told."""
    cells: list[Json] = notebook["cells"]
    named = jupyter.index_of(notebook, edit.id)
    at = edit.index if named is None and edit.index in range(len(cells)) else named
    kind = {"cell_type": edit.kind} if edit.kind else {}
    if edit.mode == "insert":
        at = named + 1 if named is not None else edit.index if edit.id.lower() != "bottom" else len(cells)
        if at is None and edit.id.lower() not in ("", "top"):
            return [*cells, {**kind, "source": new, jupyter.UNPLACED: True}]
        return [*cells[: at or 0], {**kind, "source": new}, *cells[at or 0 :]]
    if edit.mode == "delete":
        return [cell for number, cell in enumerate(cells) if number != at]
    if at is None and old:
        at = next((number for number, cell in enumerate(cells) if old in jupyter.source(cell)), None)
    elif at is None:
        at = _most_alike(cells, new)
    if at is None or old not in jupyter.source(cells[at]):
        return None
    source = jupyter.source(cells[at]).replace(old, new, -1 if everywhere else 1) if old else new
    return [*cells[:at], {**cells[at], **kind, "source": source}, *cells[at + 1 :]]


def applied(before: str, write: FileWrite) -> tuple[str, bool]:
    """The notebook afterwards and, where the cell cannot be told, True for a fragment that has only the new text."""
    edit, notebook = write.cell or CellEdit(), jupyter.parse(before)
    fragment = "\n".join(new for _, new, _ in write.replacements).replace("\r\n", "\n")
    if notebook is None:
        return fragment, True
    for old, new, everywhere in write.replacements:
        cells = _changed(notebook, edit, old.replace("\r\n", "\n"), new.replace("\r\n", "\n"), everywhere)
        notebook["cells"] = [{"cell_type": edit.kind, "source": fragment}] if cells is None else cells
        if cells is None:
            return json.dumps(notebook), True
    return json.dumps(notebook), False
