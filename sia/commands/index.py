"""Build the index ahead of a query."""

import os
from typing import Annotated

from sia.base.findings import count
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.packet_sections import tally
from sia.commands.common.terminal import Lines, styled, table_of
from sia.context import indexing
from sia.project.caller import Context
from sia.project.session import Session
from sia.search import meaning
from sia.search.search_results import Indexed
from sia.store import network

PANEL = "Find and remember"


def show_indexed(held: Indexed) -> Lines:
    yield styled(
        f"{count(held['files'], 'file')} indexed: {held['read']} read now, {held['removed']} removed.", "bold"
    )
    totals = {
        name: number for name, number in held.items() if name in ("symbols", "imports", "commits", "vectors")
    }
    rows = [
        ("holds", ", ".join(f"{number:,} {name}" for name, number in totals.items() if number)),
        *((name, tally(held[name])) for name in ("languages", "skipped", "degraded")),
    ]
    yield from table_of([row for row in rows if row[1]])


@command("index", prints=show_indexed, tool=Tool(withheld=("embed", "model", "watch")))
def index(
    context: Context,
    embed: Annotated[
        bool,
        Input(
            "Search code by meaning too, and notes with a better model. The first time fetches a 23 MB model."
        ),
    ] = False,
    model: Annotated[
        str | None, Input("Embed with the all-MiniLM-L6-v2 in this folder, and fetch nothing.", "DIR")
    ] = None,
    watch: Annotated[bool, Input("Keep the index up to date until Ctrl-C.")] = False,
) -> Indexed:
    """Index the code, docs and commits. Every query also catches up by itself."""
    if embed or model:
        with Session(context, with_views=False) as store:
            if not model and not meaning.is_ready(store.path("cache")):
                network.require(store.config, "fetch the embedding model; --model DIR needs none")
            meaning.enable(store.path("cache"), model and os.path.join(context.cwd, model))
    held = indexing.index(context)
    return indexing.follow_edits(context, held) if watch else held
