"""A Jupyter notebook as its cells, so that a cell is held to the same rules as a source file."""

from __future__ import annotations

import json

from sia.base.text import encodable, shorten
from sia.rules.scopes import Edit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from sia.base.json_types import Json

# The key that marks a cell about to be inserted at an unknown place.
UNPLACED = "sia_unplaced"


def parse(text: str) -> Json | None:
    """None when it is no notebook. What a merge had before is its parents' files in a row, so they are joined."""
    found: list[Json] = []
    try:
        while text := text.lstrip():
            each, end = json.JSONDecoder().raw_decode(text)
            if not isinstance(each, dict) or not isinstance(each.get("cells"), list):
                return None
            found.append(each)
            text = text[end:]
    except (ValueError, RecursionError):
        return None
    cells = [cell for each in found for cell in each["cells"] if isinstance(cell, dict)]
    return {**(found[0] if found else {}), "cells": cells}


def _joined(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return encodable("".join(each for each in parts if isinstance(each, str))).replace("\r\n", "\n")


def source(cell: Json) -> str:
    return _joined(cell.get("source"))


def is_code(cell: Json) -> bool:
    return cell.get("cell_type") not in ("markdown", "raw")


def language(notebook: Json) -> str:
    for section, key in (("kernelspec", "language"), ("language_info", "name")):
        held: Any = notebook
        for each in ("metadata", section, key):
            held = held.get(each) if isinstance(held, dict) else None
        if isinstance(held, str) and held:
            name = held.lower().rstrip("0123456789")
            return {"c++": "cpp", "c#": "csharp", "ipython": "python"}.get(name, name)
    return "python"


def index_of(notebook: Json, name: str) -> int | None:
    """Hosts call a cell that has no id `cell-0`, `cell-1` and so on."""
    ids = [cell.get("id") for cell in notebook["cells"]]
    numbered = [f"cell-{at}" for at in range(len(ids))]
    return next((names.index(name) for names in (ids, numbered) if name in names), None)


def _unquoted(text: str) -> str:
    """Jupyter saves each line of a cell as a JSON string on a line of its own, which a broken file still shows."""

    def line(written: str) -> str:
        try:
            value = json.loads(written.rstrip().removesuffix(",")) if written.lstrip()[:1] == '"' else None
        except ValueError:
            return written
        return written if value is None else _joined(value).removesuffix("\n").replace("\n", " ")

    return "\n".join(map(line, text.split("\n")))


def _other_text(holder: Json, but: str) -> Iterator[str]:
    """Every string but the pictures, after its name where it has one, since some secrets are known only by that."""
    waiting = [(key, value) for key, value in holder.items() if key != but]
    while waiting:
        key, value = waiting.pop()
        if key.startswith("image/") and "svg" not in key:
            continue
        if isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += (("", each) for each in value)
        elif isinstance(value, str):
            is_named = key not in ("", "text") and "/" not in key
            yield _joined(f'"{key}": "{value}"' if is_named else value).removesuffix("\n")


class Part:
    """A cell's source, or some other text of the notebook, with the number of its first line among them all."""

    def __init__(self, name: str, text: str, first: int, *, is_code: bool, has_lines: bool) -> None:
        self.name, self.text, self.first = name, text, first
        self.is_code, self.has_lines = is_code, has_lines


def parts(notebook: Json, *, with_outputs: bool = False) -> list[Part]:
    found: list[Part] = []

    def add(name: str, text: str, *, is_code: bool = False, has_lines: bool = False) -> None:
        if text:
            first = found[-1].first + found[-1].text.count("\n") + 1 if found else 1
            found.append(Part(name, text.removesuffix("\n"), first, is_code=is_code, has_lines=has_lines))

    for number, cell in enumerate(notebook["cells"], 1):
        name = f"cell {number}" + (f" (id {shorten(own, 64)})" if (own := _joined(cell.get("id"))) else "")
        add("the new cell" if UNPLACED in cell else name, source(cell), is_code=is_code(cell), has_lines=True)
        if with_outputs:
            add(f"the output or metadata of {name}", "\n".join(_other_text(cell, "source")))
    if with_outputs:
        add("the notebook's metadata", "\n".join(_other_text(notebook, "cells")))
    return found


class Cells(Edit):
    """An edit to a notebook as an edit to the text of its cells, one after another."""

    def __init__(self, edit: Edit, *, with_outputs: bool = False) -> None:
        super().__init__(edit.target, edit.before, edit.after, is_fragment=edit.is_fragment)
        self.language = "python"
        notebooks = [parse(side or "") for side in (edit.before, edit.after)]
        whole = [parts(each, with_outputs=with_outputs) for each in notebooks if each is not None]
        # Both sides must be read alike, or every line would seem new.
        self._is_broken = len(whole) < 2
        if self._is_broken:
            texts = (_unquoted(side or "") for side in (edit.before, edit.after))
            whole = [[Part("", text, 1, is_code=True, has_lines=True)] for text in texts]
        else:
            self.language = language(notebooks[1] or {})
        self._parts = whole[1]
        before, after = ("\n".join(each.text for each in side) for side in whole)
        self.before, self.after = edit.before and before, edit.after and after
        self._by_text = {before: whole[0], after: whole[1]}

    def code(self, side: str) -> Iterator[tuple[int, str]]:
        from sia.rules import magics

        for each in self._by_text.get(side, ()):
            if each.is_code:
                yield each.first - 1, magics.python(each.text) if self.language == "python" else each.text

    def placed(self, what: str, line: int | None) -> tuple[str, int | None]:
        """A line of the cells is no line of the file, so the words say where it is."""
        if line is None or self.is_fragment or self._is_broken:
            return super().placed(what, line)
        part = next(each for each in reversed(self._parts) if each.first <= line)
        return f"{what} in {part.name}" + f", line {line - part.first + 1}" * part.has_lines, None
