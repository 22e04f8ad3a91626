"""The page's data, in parts that it asks for by name. Each is read afresh, and none is a public format.

A graph is sent as rows, and an edge names its ends by their positions among them.
"""

import json
import os
from collections.abc import Iterator
from functools import cache

from sia.base import clock, git, paths
from sia.base.hashes import digest
from sia.base.json_types import Json
from sia.base.redaction import redact
from sia.changes import lookup
from sia.code import communities
from sia.code.graph import Graph
from sia.notes import note_index
from sia.notes.notebook import Notebook
from sia.project import audit_trail, open_index
from sia.project.caller import Context
from sia.project.session import Session
from sia.store.store import Store

# `?1` is the scope, or is empty.
_WITHIN = "(?1 = '' OR path = ?1 OR (path >= ?1 || '/' AND path < ?1 || '0'))"
_NOTES_WITHIN = f"(?1 = '' OR id IN (SELECT note FROM anchor WHERE {_WITHIN} OR instr(?1, path || '/') = 1))"
_EDGES = """SELECT source, target, edge.kind, spans FROM edge JOIN note first ON first.id = source
    JOIN note second ON second.id = target WHERE NOT first.staged AND NOT second.staged"""
# Notes are sent in this many parts, by the first digits of their ids.
_DIGITS = len("note-00")


def _files(graph: Graph, scope: str) -> Json:
    """Rows of path, role and lines, and the imports as a flat list of source, target, source, target.

    `outside` are the files beyond the scope that import one in it or are imported by one. They are numbered last.
    """
    query = f"SELECT id, {_WITHIN}, path, role, lines FROM file WHERE role != '' AND language != ''"
    rows = {row[0]: row for row in graph.db.execute(query, (scope,))}
    at = {key: position for position, key in enumerate(key for key, row in rows.items() if row[1])}
    inside = len(at)
    imports: list[int] = []
    for source, target in graph.db.execute("SELECT source, target FROM edge WHERE line > 0"):
        if source in rows and target in rows and (rows[source][1] or rows[target][1]):
            imports += at.setdefault(source, len(at)), at.setdefault(target, len(at))
    files = [rows[key][2:] for key in at]
    return {"files": files[:inside], "outside": files[inside:], "imports": imports}


def _communities(store: Store, graph: Graph, scope: str) -> Json:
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
    return {"communities": found, **_files(graph, scope)}


def _knowledge(book: Notebook, scope: str) -> Json:
    """Rows of id, kind, end and [title, category, place, spans]; the edges; and what each note is about.

    `leaving` has a note's position once for each of its edges whose other end is beyond the scope.
    """
    book.anchors.sweep()
    row = "json_array(id, kind, until, json_extract(body, '$.title', '$.category', '$.place', '$.spans'))"
    query = f"SELECT json_group_array({row}) FROM note WHERE NOT staged AND {_NOTES_WITHIN}"
    notes = json.loads(book.rows(query, scope)[0][0])
    at = {note[0]: position for position, note in enumerate(notes)}
    now = book.now

    @cache
    def holds(spans: str) -> bool:
        return note_index.span_at(json.loads(spans), now) is not None

    anchors = book.rows("SELECT note, path, freshness FROM anchor")
    edges = [
        (at.get(source), at.get(target), kind)
        for source, target, kind, spans in book.rows(_EDGES)
        if holds(spans)
    ]
    return {
        "notes": notes,
        "edges": [each for each in edges if None not in each],
        "leaving": [end for each in edges if None in each for end in each[:2] if end is not None],
        "about": [(at[note], path, freshness) for note, path, freshness in anchors if note in at],
    }


def _note_prefixes(book: Notebook, scope: str) -> list[str]:
    query = f"SELECT DISTINCT substr(id, 1, {_DIGITS}) FROM note WHERE {_NOTES_WITHIN} ORDER BY 1"
    return [prefix for (prefix,) in book.rows(query, scope)]


def _notes(book: Notebook, scope: str, prefix: str) -> Json:
    found = book.where(f"{_NOTES_WITHIN} AND NOT staged AND id >= ?2 AND id < ?2 || '~'", scope, prefix)
    return {kept["id"]: book.shown(kept) for kept in found}


_MOST_CHANGES = 50
_MOST_ENTRIES = 5_000


def _project(store: Store, scope: str) -> Json:
    current, known = lookup.current(store), lookup.summaries(store)[::-1]
    name = current and current.id
    return {
        "name": os.path.basename(store.root),
        "branch": git.branch(store.root),
        "scope": scope,
        "at": clock.stamp(),
        "current": name,
        "changes": [each for at, each in enumerate(known) if at < _MOST_CHANGES or each["id"] == name],
    }


def _timeline(store: Store) -> Json:
    from sia.extras.view import change_part

    entries = audit_trail.entries(store, limit=_MOST_ENTRIES + 1)
    return {
        "entries": entries[-_MOST_ENTRIES:],
        "complete": len(entries) <= _MOST_ENTRIES,
        "changes": [change_part.course(each) for each in lookup.everything(store) if not each.is_untouched],
    }


def named(
    context: Context,
    scope: str,
    name: str,
    *,
    personal: bool = True,
    base: str | None = None,
    strict: bool = False,
) -> Json | None:
    """`base` and `strict` are the flags of `sia check`, for the verdict."""
    if name == "files":
        return open_index.ask(context, lambda _, index: _files(index.graph, scope))
    if name == "communities":
        return open_index.ask(context, lambda store, index: _communities(store, index.graph, scope))
    shows_the_log = name.startswith(("change/", "timeline", "verdict", "living"))
    with Session(context, thorough=shows_the_log, with_views=False) as store:
        match name.split("/"):
            case ["project"]:
                return _project(store, scope)
            case ["change", change]:
                from sia.extras.view import change_part

                return change_part.details(store, lookup.find(store, change), scope)
            case ["verdict", *wanted]:
                from sia.extras.view import verdict_part

                return verdict_part.details(
                    context, store, scope, "/".join(wanted), personal=personal, base=base, strict=strict
                )
            case ["living"]:
                from sia.extras.view import living_part

                return living_part.details(store, scope)
            case ["rules"]:
                from sia.extras.view import rules_part

                return rules_part.details(store, scope, personal=personal)
            case ["timeline"]:
                return _timeline(store)
            case ["knowledge"]:
                with Notebook(store) as book:
                    return _knowledge(book, scope)
            case ["search", *text]:
                from sia.extras.view import search_part

                with Notebook(store) as book:
                    return search_part.found(book, scope, "/".join(text))
            case ["notes", prefix]:
                with Notebook(store) as book:
                    return _notes(book, scope, prefix)
    return None


def shareable(
    context: Context, scope: str, *, base: str | None = None, strict: bool = False
) -> Iterator[tuple[str, object]]:
    """Every part. The notes are folded from the log alone, so that no private record shows even by its effect."""
    from sia.extras.view import search_part

    with Session(context, thorough=True, with_views=False) as store:
        project = _project(store, scope)
        yield "project", project
        with Notebook(store) as whole:
            committed = [event for event in whole.events() if event[0] == "project"]
        with Notebook(store, events=committed) as book:
            yield "knowledge", _knowledge(book, scope)
            yield "words", search_part.words(book, _NOTES_WITHIN, scope)
            for prefix in _note_prefixes(book, scope):
                yield f"notes/{prefix}", _notes(book, scope, prefix)
    of_changes = [f"change/{each['id']}" for each in project["changes"]]
    still_open = [each["id"] for each in project["changes"] if each["state"] == "open"]
    of_changes += [f"verdict/{each}" for each in still_open if each != project["current"]]
    for name in ("verdict", *of_changes, "living", "rules", "timeline", "files", "communities"):
        yield name, named(context, scope, name, personal=False, base=base, strict=strict)
