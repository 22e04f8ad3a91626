"""Following the edges between notes and code."""

from typing import Annotated

from sia.base.bounds import Field
from sia.base.text import shorten
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.note_inputs import AsOf
from sia.commands.common.terminal import Lines, styled, table_of, titled_table
from sia.context.code_targets import mermaid_label
from sia.notes import note_graph, timeline
from sia.notes.note_graph import NoteGraph, graph_of
from sia.project import open_index
from sia.project.caller import Context
from sia.project.notebooks import named_node, reading_notes
from sia.search.index import Index
from sia.store.store import Store

_NODE = "A note's id, a file, a folder or PATH::SYMBOL."
Mermaid = Annotated[bool, Input("Print a Mermaid chart.")]


def show_graph(graph: NoteGraph) -> Lines:
    if not graph["nodes"]:
        yield styled(
            "No path joins them." if graph["complete"] else "No path was found among the nearest nodes."
        )
        return
    yield from table_of(
        [
            (each["distance"], each["id"], each["kind"], each.get("status", ""), each.get("title", ""))
            for each in graph["nodes"]
        ]
    )
    yield from titled_table("Edges", [tuple(each.values()) for each in graph["edges"]])
    if not graph["complete"]:
        yield styled("\nThere are more. --limit shows them.", "dim")


def _mermaid(graph: NoteGraph) -> str:

    ids = {each["id"]: f"n{number}" for number, each in enumerate(graph["nodes"])}
    lines = ["flowchart LR"]
    for each in graph["nodes"]:
        if "title" in each:
            about = f"{each['kind']} {each['id']}" + f" {each['status']}" * (each["status"] != "active")
            lines.append(f'{ids[each["id"]]}("{mermaid_label(about + "::" + shorten(each["title"], 80))}")')
        else:
            lines.append(f'{ids[each["id"]]}["{mermaid_label(each["id"])}"]')
    lines += [f"{ids[each['source']]} -->|{each['edge']}| {ids[each['target']]}" for each in graph["edges"]]
    return "\n  ".join([*lines, *["%% More are left out"] * (not graph["complete"])])


@command("note neighbours", prints=show_graph, tool=Tool(only_reads=True))
def neighbours(
    context: Context,
    node: Annotated[str, Input(_NODE, "NODE", positional=True)],
    depth: Annotated[int, Field(ge=1, le=10), Input("How many edges to follow.", "N")] = 1,
    limit: Annotated[int, Field(ge=1, le=5_000), Input("The most neighbours. The default is 40.", "N")] = 40,
    mermaid: Mermaid = False,
    as_of: AsOf = None,
) -> NoteGraph | str:
    """Show the notes and code around a note, a file or a symbol, following edges both ways."""
    with reading_notes(context, as_of) as book:
        start = named_node(context, book, node)
        found = graph_of(book, *note_graph.Walk(book, [start]).around(start, depth, limit))
    return _mermaid(found) if mermaid else found


@command("note path", prints=show_graph, tool=Tool(only_reads=True))
def path_between(
    context: Context,
    start: Annotated[str, Input(_NODE, "A", positional=True)],
    end: Annotated[str, Input(_NODE, "B", positional=True)],
    mermaid: Mermaid = False,
    as_of: AsOf = None,
) -> NoteGraph | str:
    """Show a shortest way between two notes, files or symbols, by edges, anchors and imports."""

    def work(store: Store, index: Index) -> NoteGraph:
        with timeline.notebook_at(store, as_of) as book:
            first, last = (named_node(context, book, each) for each in (start, end))
            nodes, steps, complete = note_graph.Walk(book, [first, last], index.graph).between(first, last)
            return graph_of(book, {name: at for at, name in enumerate(nodes)}, steps, complete)

    found = open_index.ask(context, work)
    return _mermaid(found) if mermaid else found
