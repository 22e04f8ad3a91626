"""Following edges, and all that governs a file."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.text import shorten
from sia.commands.declare import Input, Tool, command
from sia.commands.memory import naming
from sia.commands.memory.opening import AsOf, Paranoid, reading
from sia.commands.printing.memory import show_graph, show_why
from sia.context.why_results import Why
from sia.extras.workspaces.across import InWorkspace
from sia.memory import moments, walking
from sia.memory.notebook import Notebook
from sia.memory.shapes import Freshness, Status
from sia.project.context import Context
from sia.store.records import Trust

if TYPE_CHECKING:
    from sia.retrieval.index import Index
    from sia.store.store import Store

_NODE = "A note's id, a file, a folder or PATH::SYMBOL."
Mermaid = Annotated[bool, Input("Print a Mermaid chart.")]


class GraphNode(TypedDict):
    """`kind` is that of a note, or else `file`, `folder` or `symbol`."""

    id: str
    kind: str
    distance: int
    title: NotRequired[str]
    trust: NotRequired[Trust]
    status: NotRequired[Status]
    freshness: NotRequired[Freshness]


class GraphEdge(TypedDict):
    source: str
    edge: str
    target: str


class NoteGraph(TypedDict):
    """`complete` is false when a limit cut the walk short. Where no path joins two nodes, `nodes` is empty."""

    nodes: list[GraphNode]
    edges: list[GraphEdge]
    complete: bool


def _resolved(context: Context, book: Notebook, given: str) -> str:
    is_id = re.fullmatch(r"note-[0-9a-f]*|[0-9a-f]{4,10}", given.lower())
    if is_id and not os.path.lexists(os.path.join(book.store.root, given)):
        return book.require(given)["id"]
    place, exists = naming.place(context, book, given)
    book.anchors.sweep()
    if not exists and not any(walking.encloses(place, own) for _, own in walking.anchored(book, place)):
        message = f"{shorten(given, 200)!r} is no note, file, folder or symbol of the project."
        raise Refusal.of("unknown-path", message, "`sia search WORDS` finds notes and code.")
    return place


def _node(book: Notebook, name: str, distance: int) -> GraphNode:
    if not walking.is_note(name):
        is_folder = os.path.isdir(os.path.join(book.store.root, name))
        kind = "symbol" if "::" in name else "folder" if is_folder else "file"
        return {"id": name, "kind": kind, "distance": distance}
    kept = book.require(name)
    note = book.shown(kept)
    return {
        "id": name,
        "kind": note["kind"],
        "distance": distance,
        "title": naming.named(kept)["title"],
        "trust": note["trust"],
        "status": note["status"],
        "freshness": note["freshness"],
    }


def _graph(
    book: Notebook, distances: Mapping[str, int], steps: Sequence[walking.Step], complete: bool
) -> NoteGraph:
    return {
        "nodes": [
            _node(book, name, distances[name]) for name in sorted(distances, key=distances.__getitem__)
        ],
        "edges": [{"source": each.source, "edge": each.edge, "target": each.target} for each in steps],
        "complete": complete,
    }


def _mermaid(graph: NoteGraph) -> str:
    from sia.commands.code.calls import mermaid_label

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
    with reading(context, as_of) as book:
        start = _resolved(context, book, node)
        found = _graph(book, *walking.Walk(book, [start]).around(start, depth, limit))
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
    from sia.project import indexed

    def work(store: "Store", index: "Index") -> NoteGraph:
        with moments.notebook(store, as_of) as book:
            first, last = (_resolved(context, book, each) for each in (start, end))
            nodes, steps, complete = walking.Walk(book, [first, last], index.graph).between(first, last)
            return _graph(book, {name: at for at, name in enumerate(nodes)}, steps, complete)

    found = indexed.ask(context, work)
    return _mermaid(found) if mermaid else found


@command(
    "why", prints=show_why, tool=Tool(is_listed=True, only_reads=True, rare=("as_of", "limit", "workspace"))
)
def why(
    context: Context,
    path: Annotated[str, Input("A file, a folder or PATH::SYMBOL.", "PATH", positional=True)],
    limit: Annotated[int, Field(ge=1, le=1_000), Input("The most items in each list.", "N")] = 8,
    paranoid: Paranoid = False,
    as_of: AsOf = None,
    workspace: InWorkspace = None,
) -> Why:
    """Show what governs a file: rules, decisions, lessons, requirements, skills and claims."""
    from sia.context import governing

    with reading(context, as_of) as book:
        found = governing.of(book, *naming.place(context, book, path), limit, paranoid=paranoid)
    if not workspace:
        return found
    from sia.extras.workspaces.across.visiting import Visit
    from sia.extras.workspaces.across.why import widened

    return widened(Visit(context, workspace), found, limit, paranoid=paranoid, as_of=as_of)
