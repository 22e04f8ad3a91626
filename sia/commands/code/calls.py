"""The call graph around a symbol."""

import re
from typing import Annotated

from pydantic import Field

from sia.base.errors import Refusal
from sia.code import walks
from sia.code.calls import Calls
from sia.commands.code import targets
from sia.commands.code.shapes import Call, CallGraph
from sia.commands.code.targets import Limit, SymbolName
from sia.commands.declare import Input, Tool, command
from sia.commands.printing.code import show_calls
from sia.project import indexed
from sia.project.context import Context
from sia.retrieval.index import Index
from sia.store.store import Store


def _shown(steps: list[walks.Step]) -> list[Call]:
    return [
        {
            "caller": targets.label(use.user),
            "callee": targets.label(use.used),
            "line": use.line,
            "distance": distance,
            "guessed": use.guessed,
        }
        for distance, use in steps
    ]


def mermaid_label(label: str) -> str:
    path, _, name = label.partition("::")
    parts = (re.sub(r"[^\w ./-]", lambda found: f"#{ord(found[0])};", each) for each in (name, path) if each)
    return "<br>".join(parts)


def _mermaid(graph: CallGraph) -> str:
    calls = [*(graph["callers"] or []), *(graph["callees"] or []), *(graph["path"] or [])]
    asked = [f"{each['path']}::{each['name']}" for each in (graph["symbol"], graph["to"]) if each]
    labels = dict.fromkeys([*asked, *(end for call in calls for end in (call["caller"], call["callee"]))])
    ids = {label: f"n{number}" for number, label in enumerate(labels)}
    lines = [f'{name}["{mermaid_label(label)}"]' for label, name in ids.items()]
    lines += dict.fromkeys(
        f"{ids[call['caller']]} {'-.->' if call['guessed'] else '-->'} {ids[call['callee']]}"
        for call in calls
    )
    lines.append("style n0 stroke-width:3px")
    lines += [f"%% {number} more {name} are left out" for name, number in graph["omitted"].items()]
    return "\n  ".join(["flowchart LR", *lines])


@command("code calls", prints=show_calls, tool=Tool(only_reads=True))
def calls_of(
    context: Context,
    symbol: SymbolName,
    callers: Annotated[bool, Input("Only what calls it.")] = False,
    callees: Annotated[bool, Input("Only what it calls.")] = False,
    depth: Annotated[int, Field(ge=1, le=20), Input("How many calls to follow.", "N")] = 1,
    to: Annotated[str | None, Input("Show the shortest way to this symbol instead.", "SYMBOL")] = None,
    mermaid: Annotated[bool, Input("Print a Mermaid chart, with guessed calls dotted.")] = False,
    limit: Limit = 40,
) -> CallGraph | str:
    """Show what calls a symbol and what it calls, or the way from one symbol to another."""
    if to and (callers or callees or depth > 1):
        message = "--to looks for one way, of any length, so it takes no --callers, --callees or --depth."
        raise Refusal.of("bad-input", message, "Leave those out.")

    def work(store: Store, index: Index) -> CallGraph:
        calls, start = Calls(index.graph), targets.definition(context, index.graph, symbol)
        goal = targets.definition(context, index.graph, to) if to else None
        up = walks.callers(calls, start, depth) if not goal and (callers or not callees) else None
        down = walks.callees(calls, start, depth) if not goal and (callees or not callers) else None
        omitted = targets.cut(limit, callers=up, callees=down)
        return {
            "symbol": targets.shown(start),
            "to": targets.shown(goal) if goal else None,
            "callers": None if up is None else _shown(up),
            "callees": None if down is None else _shown(down),
            "path": _shown(walks.shortest(calls, start, goal)) if goal else None,
            "unclear": 0 if up is None else calls.unclear(start),
            "omitted": omitted,
        }

    found = indexed.ask(context, work)
    return _mermaid(found) if mermaid else found
