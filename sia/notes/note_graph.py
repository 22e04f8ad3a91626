"""The graph whose nodes are notes and places in the code: folders, files and PATH::SYMBOL."""

import os
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, NotRequired

from typing_extensions import TypedDict

from sia.code.graph import Edge, Graph
from sia.notes import note_summaries
from sia.notes.anchoring import label
from sia.notes.note_summaries import OUTSIDE_TITLE
from sia.notes.note_types import Freshness, Kept, Note, Status
from sia.notes.notebook import Notebook
from sia.notes.screening import quoted
from sia.store.records import EdgeKind, NoteKind, Trust

_MOST_VISITED = 20_000


class Step(NamedTuple):
    """`edge` is one of the ontology's, `part_of` or `imports`."""

    source: str
    edge: str
    target: str


def is_note(node: str) -> bool:
    return re.fullmatch(r"note-[0-9a-f]{10}", node) is not None


def encloses(outer: str, inner: str) -> bool:
    """Whether one place is the other or holds it."""
    marks = (".",) if "::" in outer else ("/", "::")
    return outer in (inner, ".") or inner.startswith(tuple(outer + mark for mark in marks))


def is_formality(graph: Graph, edge: Edge) -> bool:
    """An import of an empty __init__.py or of one's own package. These would put all modules two steps apart."""
    if not edge.target.endswith("/__init__.py"):
        return False
    facts = graph.facts(edge.target)
    return edge.source.startswith(edge.target.removesuffix("__init__.py")) or not (
        facts.symbols or facts.imports
    )


def heirs(book: Notebook, name: str) -> list[Kept]:
    """The notes that hold in the place of an ended one, however many came between."""
    found, seen = [], [name]
    for older in seen:
        for edge in book.edges(older):
            if edge["kind"] == "supersedes" and edge["target"] == older and edge["source"] not in seen:
                seen.append(edge["source"])
                found += book.holding("id = ?", edge["source"])
    return found


def anchored(book: Notebook, place: str) -> list[tuple[str, str]]:
    """Each note that may hold about a place, or about what is in or around it, with the place that it names."""
    path = place.partition("::")[0]
    above = ["", *(path[:end] for end, char in enumerate(path + "/") if char == "/")]
    inside = ("", "\U0010ffff") if path == "." else (path + "/", path + "0")
    query = f"""SELECT note, path, symbol FROM anchor CROSS JOIN note ON id = note
        WHERE (path IN ({",".join("?" * len(above))}) OR (path >= ? AND path < ?))
        AND NOT staged AND since <= ? AND until > ? ORDER BY since DESC, born DESC, note"""
    rows = book.rows(query, *above, *inside, book.now, book.now)
    found = ((note, label(own or ".", symbol)) for note, own, symbol in rows)
    return [(note, own) for note, own in found if encloses(own, place) or encloses(place, own)]


class Walk:
    """`ends` are the nodes asked about. With the code's `graph`, imports are edges too."""

    def __init__(self, book: Notebook, ends: Sequence[str], graph: Graph | None = None) -> None:
        self._book, self._graph = book, graph
        self._places = [each for each in ends if not is_note(each)]
        book.anchors.sweep()

    def _of_note(self, name: str) -> Iterator[tuple[Step, int]]:
        book = self._book
        for edge in book.edges(name):
            other = book.require(edge["target"] if edge["source"] == name else edge["source"])
            if book.status(other) not in ("staged", "future"):
                yield Step(edge["source"], edge["kind"], edge["target"]), 1
        for kept in book.holding("id = ?", name):
            for each in book.anchors.of(kept):
                yield Step(name, "pertains_to", label(each["path"] or ".", each["symbol"])), 1

    def _of_place(self, place: str) -> Iterator[tuple[Step, int]]:
        """Going into a place costs nothing, so that a note on a function is one step from the function's file."""
        notes, path, graph = anchored(self._book, place), place.partition("::")[0], self._graph
        for name, own in notes:
            if own == place and self._book.holding("id = ?", name):
                yield Step(name, "pertains_to", place), 1
        files = graph.files if graph and path == place and not graph.file(path) else ()
        for other in dict.fromkeys([path, *self._places, *(own for _, own in notes), *files]):
            if other != place and encloses(place, other):
                yield Step(other, "part_of", place), 0
            elif other != place and encloses(other, place):
                yield Step(place, "part_of", other), 1
        for each in [*graph.imports(place), *graph.importers(place)] if graph else ():
            if graph and (each.target in self._places or not is_formality(graph, each)):
                yield Step(each.source, "imports", each.target), 1

    def _spread(self, start: str, depth: int, costs_all: bool) -> Iterator[tuple[str, int, Step]]:
        """Every step within `depth` of the start, the nearest first, with the node and the distance it leads to."""
        waiting, done = deque([(start, 0)]), set[str]()
        while waiting:
            node, distance = waiting.popleft()
            if node in done or distance >= depth:
                continue
            done.add(node)
            for step, cost in self._of_note(node) if is_note(node) else self._of_place(node):
                other, further = (
                    step.target if step.source == node else step.source,
                    distance + (cost or costs_all),
                )
                yield other, further, step
                (waiting.appendleft if further == distance else waiting.append)((other, further))

    def around(self, start: str, depth: int, limit: int) -> tuple[dict[str, int], list[Step], bool]:
        """The nodes with their distances, the steps between them, and whether that is all."""
        distances, steps = {start: 0}, dict[Step, None]()
        for node, distance, step in self._spread(start, depth, costs_all=False):
            if node not in distances and len(distances) > limit:
                return distances, list(steps), False
            distances[node] = min(distance, distances.get(node, distance))
            steps[step] = None
        return distances, list(steps), True

    def between(self, start: str, end: str) -> tuple[list[str], list[Step], bool]:
        """The nodes and steps of a shortest way, none if there is no way, and whether the search was complete."""
        came: dict[str, Step | None] = {start: None}
        for node, _, step in self._spread(start, _MOST_VISITED, costs_all=True):
            came.setdefault(node, step)
            if end in came or len(came) > _MOST_VISITED:
                break
        if end not in came:
            return [], [], len(came) <= _MOST_VISITED
        nodes, steps = [end], list[Step]()
        while last := came[nodes[0]]:
            steps.insert(0, last)
            nodes.insert(0, last.source if last.target == nodes[0] else last.target)
        return nodes, steps, True


class Link(TypedDict):
    """An edge, with the note at its other end."""

    edge: EdgeKind
    id: str
    kind: NoteKind
    title: str
    status: Status
    recorded_at: str
    valid_from: str


class LinkedNote(Note):
    links: list[Link]
    backlinks: list[Link]


def linked(book: Notebook, name: str) -> LinkedNote:
    note = quoted(book.shown(book.require(name)))
    ends: dict[bool, list[Link]] = {True: [], False: []}
    for edge in book.edges(note["id"]):
        is_outward = edge["source"] == note["id"]
        other = book.require(edge["target"] if is_outward else edge["source"])
        ends[is_outward].append(
            {
                "edge": edge["kind"],
                "id": other["id"],
                "kind": other["kind"],
                "title": other["title"] if other["trust"] != "outside" else OUTSIDE_TITLE,
                "status": book.status(other),
                "recorded_at": edge["recorded_at"],
                "valid_from": edge["valid_from"],
            }
        )
    return {**note, "links": ends[True], "backlinks": ends[False]}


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


def _node(book: Notebook, name: str, distance: int) -> GraphNode:
    if not is_note(name):
        is_folder = os.path.isdir(os.path.join(book.store.root, name))
        kind = "symbol" if "::" in name else "folder" if is_folder else "file"
        return {"id": name, "kind": kind, "distance": distance}
    kept = book.require(name)
    note = book.shown(kept)
    return {
        "id": name,
        "kind": note["kind"],
        "distance": distance,
        "title": note_summaries.named(kept)["title"],
        "trust": note["trust"],
        "status": note["status"],
        "freshness": note["freshness"],
    }


def graph_of(
    book: Notebook, distances: Mapping[str, int], steps: Sequence[Step], complete: bool
) -> NoteGraph:
    return {
        "nodes": [
            _node(book, name, distances[name]) for name in sorted(distances, key=distances.__getitem__)
        ],
        "edges": [{"source": each.source, "edge": each.edge, "target": each.target} for each in steps],
        "complete": complete,
    }
