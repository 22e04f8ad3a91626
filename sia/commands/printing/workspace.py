"""Workspaces, the edges between their repositories and their comparison, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sia.base.findings import count, some
from sia.commands.terminal import Lines, findings_of, styled, table_of

if TYPE_CHECKING:
    from sia.commands.workspace import Unlinked, Workspaces
    from sia.extras.workspaces.shapes import Comparison, EdgeEnd, Side, WorkspaceEdge

_ADOPTION = ("repository", "mode", "checks", "finished", "open", "rules", "enforced", "notes", "last_active")


def _end(end: EdgeEnd) -> str:
    return f"{end['repository']}:{end['path']}" + (f":{end['line']}" if end["line"] else "")


def edges_of(edges: Sequence[WorkspaceEdge]) -> Lines:
    for each in edges:
        through = f"{each['kind']} {each['name']}" + " (guessed)" * each["guessed"]
        yield styled(f"  {_end(each['source'])} -> {_end(each['target'])}  {through}", "none")


def show_workspaces(listed: Workspaces) -> Lines:
    if not listed["workspaces"]:
        yield styled("You have no workspace. `sia workspace create NAME PATH...` starts one.")
    for workspace in listed["workspaces"]:
        yield styled(workspace["name"], "bold")
        rows = [
            (each["name"], each["path"], "" if each["available"] else "left out")
            for each in workspace["repositories"]
        ]
        yield from table_of(rows or [(f"Empty. `sia workspace add {workspace['name']} PATH...` fills it.",)])
        if "edges" in workspace:
            yield styled("\nEdges" if workspace["edges"] else "\nNo edge joins them.", "bold")
            yield from table_of(
                [
                    (
                        f"{each['source']} -> {each['target']}",
                        each["kind"] + " (guessed)" * each["guessed"],
                        some(each["names"]),
                    )
                    for each in workspace["edges"]
                ]
            )
    yield from findings_of(listed["findings"])


def show_unlinked(done: Unlinked) -> Lines:
    name, number = done["workspace"], len(done["removed"])
    yield styled(
        f"Deleted {name}, which had {count(number, 'link')}." if done["deleted"] else f"Unlinked from {name}:"
    )
    yield from table_of([(each,) for each in done["removed"]])


def _sides(sides: Sequence[Side]) -> Lines:
    yield from table_of([(each["repository"], each["id"], each["text"]) for each in sides])


def show_comparison(found: Comparison) -> Lines:
    yield styled("Adoption" if found["adoption"] else "No repository answered.", "bold")
    if rows := [[dict(each)[key] for key in _ADOPTION] for each in found["adoption"]]:
        yield from table_of([[key.replace("_", " ") for key in _ADOPTION], *rows])
    if len(rows) < 2:
        yield styled("\nDrift and repeats need two repositories that answer.")
    else:
        yield styled("\nDrift" if found["drift"] else "\nNo drift.", "bold")
        for drift in found["drift"]:
            yield styled(drift["reason"])
            yield from _sides(drift["sides"])
        yield styled("\nRepeated" if found["repeated"] else "\nNothing was learned twice.", "bold")
    for repeat in found["repeated"]:
        yield styled(f"{repeat['kind'].capitalize()}: {repeat['text']}")
        yield from _sides(repeat["sides"])
        if repeat["drafts"]:
            yield styled("  To share it, read and run:", "dim")
            yield from (styled(f"    {each}", "cyan") for each in repeat["drafts"])
    yield styled("\nNoisy checks" if found["noisy"] else "\nNo noisy check.", "bold")
    yield from table_of(
        [(each["repository"], each["id"], each["text"], each["reason"]) for each in found["noisy"]]
    )
    if cut := ", ".join(f"{number} {name}" for name, number in found["omitted"].items()):
        yield styled(f"\nLeft out: {cut}. --limit shows more.", "dim")
    yield from findings_of(found["findings"])
