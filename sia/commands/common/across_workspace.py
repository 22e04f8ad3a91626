"""The --workspace flag, and how the edges that it follows are printed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from sia.commands.common.declare import Input
from sia.commands.common.terminal import Lines, styled

if TYPE_CHECKING:
    from sia.search.search_results import EdgeEnd, WorkspaceEdge


InWorkspace = Annotated[str | None, Input("Go on into the other repositories of this workspace.", "NAME")]


def _end(end: EdgeEnd) -> str:
    return f"{end['repository']}:{end['path']}" + (f":{end['line']}" if end["line"] else "")


def edges_of(edges: Sequence[WorkspaceEdge]) -> Lines:
    for each in edges:
        through = f"{each['kind']} {each['name']}" + " (guessed)" * each["guessed"]
        yield styled(f"  {_end(each['source'])} -> {_end(each['target'])}  {through}", "none")
