"""Where a symbol is defined, where it is used, and what has changed it."""

from sia.base.redaction import redact
from sia.base.text import shorten
from sia.code import history, walks
from sia.code.calls import Calls
from sia.commands.code import targets
from sia.commands.code.shapes import Definitions, References, SymbolHistory
from sia.commands.code.targets import Limit, SymbolName
from sia.commands.declare import Tool, command
from sia.commands.printing.code import show_definitions, show_history, show_references
from sia.project import indexed
from sia.project.context import Context
from sia.retrieval.index import Index
from sia.store.store import Store


@command("code def", prints=show_definitions, tool=Tool(only_reads=True))
def find_definitions(context: Context, symbol: SymbolName, limit: Limit = 20) -> Definitions:
    """Show where a symbol is defined."""
    found = indexed.ask(context, lambda _, index: targets.definitions(context, index.graph, symbol))
    return {"definitions": [*map(targets.shown, found[:limit])], "omitted": len(found[limit:])}


@command("code refs", prints=show_references, tool=Tool(only_reads=True))
def find_references(context: Context, symbol: SymbolName, limit: Limit = 50) -> References:
    """Show where a symbol is called, extended, imported or otherwise used.

    A use that only its name ties to the symbol is marked as guessed.
    """

    def work(store: Store, index: Index) -> References:
        calls, used = Calls(index.graph), targets.definition(context, index.graph, symbol)
        uses = sorted(calls.uses(used), key=lambda use: (use.guessed, walks.is_test(calls, use.user.path)))
        return {
            "symbol": targets.shown(used),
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
            "unclear": calls.unclear(used),
            "omitted": len(uses[limit:]),
        }

    return indexed.ask(context, work)


@command("code history", prints=show_history, tool=Tool(only_reads=True))
def history_of(context: Context, symbol: SymbolName, limit: Limit = 20) -> SymbolHistory:
    """Show the commits that changed a symbol's lines, through renames of its file."""

    def work(store: Store, index: Index) -> SymbolHistory:
        found = targets.definition(context, index.graph, symbol)
        revisions, uncommitted = history.of(index.graph, found)
        return {
            "symbol": targets.shown(found),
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

    return indexed.ask(context, work)
