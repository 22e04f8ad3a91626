"""Where a symbol is defined and used, what it calls, and which commits changed it.

In each result, `omitted` counts what `--limit` cut. `unclear` counts the calls of a method's name on values of
unknown class, which are not listed. `complete` is true when nothing that SIA cannot follow could add to the answer,
and else `doubts` says what could.
"""

from collections.abc import Callable, Iterator
from itertools import islice

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.code import symbol_history
from sia.code.call_doubts import Doubts
from sia.code.call_graph import Calls
from sia.code.call_walks import Step, callees_within, callers_within, is_test, shortest_path
from sia.code.graph import Definition
from sia.code.way_doubts import doubts_of_way
from sia.context import code_targets
from sia.context.code_targets import CodeSymbol, mermaid_label
from sia.project import open_index
from sia.project.caller import Context
from sia.search.index import Index
from sia.store.store import Store


class Definitions(TypedDict):
    definitions: list[CodeSymbol]
    omitted: int


class CodeUse(TypedDict):
    """`kind` is call, extends, import, route or mention. `within` is empty outside any definition."""

    path: str
    line: int
    kind: str
    within: str
    guessed: bool
    text: str


class References(TypedDict):
    symbol: CodeSymbol
    references: list[CodeUse]
    complete: bool
    doubts: list[str]
    unclear: int
    omitted: int


class Call(TypedDict):
    """Both ends are `PATH::SYMBOL`, or a path alone for a file's top level. `line` is in the caller's file."""

    caller: str
    callee: str
    line: int
    distance: int
    guessed: bool


class CallGraph(TypedDict):
    """A list that was not asked for is null. `path` is empty when no way to `to` was found."""

    symbol: CodeSymbol
    to: CodeSymbol | None
    callers: list[Call] | None
    callees: list[Call] | None
    path: list[Call] | None
    complete: bool
    doubts: list[str]
    unclear: int
    omitted: dict[str, int]


class SymbolCommit(TypedDict):
    """`path` is the file's at that commit. `added` and `removed` count the symbol's own lines."""

    sha: str
    date: str
    author: str
    subject: str
    path: str
    added: int
    removed: int


class SymbolHistory(TypedDict):
    symbol: CodeSymbol
    uncommitted: bool
    commits: list[SymbolCommit]
    omitted: int


def definitions_of(context: Context, symbol: str, limit: int) -> Definitions:
    found = open_index.ask(context, lambda _, index: code_targets.definitions(context, index.graph, symbol))
    return {"definitions": [*map(code_targets.shown, found[:limit])], "omitted": len(found[limit:])}


def references_to(context: Context, symbol: str, limit: int) -> References:

    def work(store: Store, index: Index) -> References:
        calls, used = Calls(index.graph), code_targets.definition(context, index.graph, symbol)
        found = calls.uses(used, everywhere=True)
        uses = sorted(found, key=lambda use: (use.guessed, is_test(calls, use.user.path)))
        doubts = [*map(redact, Doubts(calls).of_uses(used))]
        return {
            "symbol": code_targets.shown(used),
            "references": [
                {
                    "path": use.user.path,
                    "line": use.line,
                    "kind": use.kind,
                    "within": redact(use.user.symbol.qualified),
                    "guessed": use.guessed,
                    "text": shorten(redact(calls.bindings.line(use.user.path, use.line)), 160),
                }
                for use in uses[:limit]
            ],
            "complete": not doubts,
            "doubts": doubts,
            "unclear": calls.unclear(used),
            "omitted": len(uses[limit:]),
        }

    return open_index.ask(context, work)


def history_of(context: Context, symbol: str, limit: int) -> SymbolHistory:

    def work(store: Store, index: Index) -> SymbolHistory:
        found = code_targets.definition(context, index.graph, symbol)
        revisions, uncommitted = symbol_history.history_of(index.graph, found)
        return {
            "symbol": code_targets.shown(found),
            "uncommitted": uncommitted,
            "commits": [
                {
                    "sha": each.sha,
                    "date": each.date,
                    "author": each.author,
                    "subject": redact(each.subject),
                    "path": each.path,
                    "added": each.added,
                    "removed": each.removed,
                }
                for each in revisions[:limit]
            ],
            "omitted": len(revisions[limit:]),
        }

    return open_index.ask(context, work)


def _shown(steps: list[Step]) -> list[Call]:
    return [
        {
            "caller": code_targets.label(use.user),
            "callee": code_targets.label(use.used),
            "line": use.line,
            "distance": distance,
            "guessed": use.guessed,
        }
        for distance, use in steps
    ]


def _doubts(
    ask: Callable[[Definition], Iterator[str]], start: Definition, further: list[Definition]
) -> list[str]:
    """All of those about the symbol itself, or else the first about one that the walk went on from."""
    others = (f"{each.symbol.qualified}: {one}" for each in further if each.symbol.name for one in ask(each))
    return [*ask(start)] or [*islice(others, 1)]


def mermaid_chart(graph: CallGraph) -> str:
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
    lines += [f"%% {' '.join(each.split())}" for each in graph["doubts"]]
    return "\n  ".join(["flowchart LR", *lines])


def calls_of(
    context: Context, symbol: str, depth: int, to: str | None, limit: int, *, callers: bool, callees: bool
) -> CallGraph:
    if to and (callers or callees or depth > 1):
        message = "--to looks for one way, of any length, so it takes no --callers, --callees or --depth."
        raise Refusal.of("bad-input", message, "Leave those out.")

    def work(store: Store, index: Index) -> CallGraph:
        calls, start = Calls(index.graph), code_targets.definition(context, index.graph, symbol)
        goal = code_targets.definition(context, index.graph, to) if to else None
        up = callers_within(calls, start, depth) if not goal and (callers or not callees) else None
        down = callees_within(calls, start, depth) if not goal and (callees or not callers) else None
        way, reasons = shortest_path(calls, start, goal) if goal else None, Doubts(calls)
        doubts = [*doubts_of_way(calls, start, goal)] if goal and not way else []
        if up is not None:
            doubts += _doubts(
                reasons.of_callers, start, [each.use.user for each in up if each.distance < depth]
            )
        if down is not None:
            doubts += _doubts(
                reasons.of_callees, start, [each.use.used for each in down if each.distance < depth]
            )
        omitted = code_targets.cut(limit, callers=up, callees=down)
        return {
            "symbol": code_targets.shown(start),
            "to": code_targets.shown(goal) if goal else None,
            "callers": None if up is None else _shown(up),
            "callees": None if down is None else _shown(down),
            "path": None if way is None else _shown(way),
            "complete": not doubts,
            "doubts": [*map(redact, dict.fromkeys(doubts))],
            "unclear": 0 if up is None else calls.unclear(start),
            "omitted": omitted,
        }

    return open_index.ask(context, work)
