"""The graphs, as rows that are quick to send. The page groups them, and asks for a note's text when it is opened.

An edge names its ends by their positions among the rows.
"""

import json
from functools import cache

from sia.base import paths
from sia.base.hashes import digest
from sia.base.redaction import redact
from sia.base.shapes import Json
from sia.code import communities
from sia.code.graph import Graph
from sia.memory import folding
from sia.memory.notebook import Notebook
from sia.store.store import Store

# `?1` is the scope, or is empty.
_WITHIN = "(?1 = '' OR path = ?1 OR (path >= ?1 || '/' AND path < ?1 || '0'))"
_NOTES_WITHIN = f"(?1 = '' OR id IN (SELECT note FROM anchor WHERE {_WITHIN} OR instr(?1, path || '/') = 1))"
# Notes are sent in this many parts, by the first digits of their ids.
_DIGITS = len("note-00")


def files(graph: Graph, scope: str) -> Json:
    """Rows of path, role and lines, and the imports as a flat list of source, target, source, target."""
    query = f"SELECT id, path, role, lines FROM file WHERE role != '' AND language != '' AND {_WITHIN}"
    rows = graph.db.execute(query, (scope,)).fetchall()
    at = {row[0]: position for position, row in enumerate(rows)}
    imports: list[int] = []
    for source, target in graph.db.execute("SELECT source, target FROM edge WHERE line > 0"):
        if source in at and target in at:
            imports += at[source], at[target]
    return {"files": [row[1:] for row in rows], "imports": imports}


def grouped(store: Store, graph: Graph, scope: str) -> Json:
    """The communities of `code map`. Finding them takes seconds in a large project, so they are kept."""

    def compute() -> list[Json]:
        return [
            {
                "id": each.id,
                "name": each.name,
                "summary": redact(each.summary),
                "files": each.files if each.level == len(communities.LEVELS) else [],
            }
            for each in communities.communities(graph)
        ]

    (content,) = graph.db.execute("SELECT group_concat(path || role || hash) FROM file").fetchone()
    found = store.log.memo("communities", digest(f"{content} {graph.languages.stamp()}"), compute)
    for each in found if scope else ():
        each["files"] = [path for path in each["files"] if paths.contains(scope, path)]
    return {"communities": found, **files(graph, scope)}


def knowledge(book: Notebook, scope: str) -> Json:
    """Rows of id, kind, end and [title, category, place, spans]; the edges; and what each note is about."""
    book.anchors.sweep()
    row = "json_array(id, kind, until, json_extract(body, '$.title', '$.category', '$.place', '$.spans'))"
    query = f"SELECT json_group_array({row}) FROM note WHERE NOT staged AND {_NOTES_WITHIN}"
    notes = json.loads(book.rows(query, scope)[0][0])
    at = {note[0]: position for position, note in enumerate(notes)}
    now = book.now

    @cache
    def holds(spans: str) -> bool:
        return folding.span_at(json.loads(spans), now) is not None

    anchors = book.rows("SELECT note, path, freshness FROM anchor")
    return {
        "notes": notes,
        "edges": [
            (at[source], at[target], kind)
            for source, target, kind, spans in book.rows("SELECT source, target, kind, spans FROM edge")
            if source in at and target in at and holds(spans)
        ],
        "about": [(at[note], path, freshness) for note, path, freshness in anchors if note in at],
    }


def note_prefixes(book: Notebook, scope: str) -> list[str]:
    query = f"SELECT DISTINCT substr(id, 1, {_DIGITS}) FROM note WHERE {_NOTES_WITHIN} ORDER BY 1"
    return [prefix for (prefix,) in book.rows(query, scope)]


def notes(book: Notebook, scope: str, prefix: str) -> Json:
    found = book.where(f"{_NOTES_WITHIN} AND NOT staged AND id >= ?2 AND id < ?2 || '~'", scope, prefix)
    return {kept["id"]: book.shown(kept) for kept in found}
