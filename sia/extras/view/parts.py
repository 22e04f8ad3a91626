"""The page's data, in parts that it asks for by name. Each is read afresh, and none is a public format."""

import os
from collections.abc import Iterator

from sia.base import clock, git
from sia.base.shapes import Json
from sia.changes import lookup
from sia.extras.view import graphs
from sia.memory.notebook import Notebook
from sia.project import indexed
from sia.project.context import Context
from sia.project.session import Session
from sia.store.store import Store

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


def _rules(store: Store, scope: str, *, personal: bool) -> Json:
    from sia.rules import book, convergence, events, scopes

    matcher = scopes.Scopes(store.root)
    target = scopes.Target(scope, is_folder=os.path.isdir(os.path.join(store.root, scope)))

    def applies(own: str) -> bool:
        normal = scopes.normal(store.root, own)
        return not scope or (normal is not None and matcher.meets(normal, target))

    hidden = ("starter",) if personal else ("starter", "user")
    rules = [
        each for each in book.everything(store) if each["origin"] not in hidden and applies(each["scope"])
    ]
    report = convergence.report(store)
    return {
        **{key: value for key, value in report.items() if key != "by_rule"},
        "rules": [{**each, "outcome": report["by_rule"].get(each["id"])} for each in rules],
        "events": [(each["timestamp"], each["outcome"] == "DEVIATION") for each in events.recorded(store)],
    }


def _timeline(context: Context, store: Store) -> Json:
    from sia.commands import history
    from sia.extras.view import matrix

    entries = history.log(context, limit=_MOST_ENTRIES + 1)["entries"]
    return {
        "entries": entries[-_MOST_ENTRIES:],
        "complete": len(entries) <= _MOST_ENTRIES,
        "changes": [matrix.course(each) for each in lookup.everything(store) if not each.is_untouched],
    }


def named(context: Context, scope: str, name: str, *, personal: bool = True) -> Json | None:
    if name == "files":
        return indexed.ask(context, lambda _, index: graphs.files(index.graph, scope))
    if name == "communities":
        return indexed.ask(context, lambda store, index: graphs.grouped(store, index.graph, scope))
    with Session(context, with_views=False) as store:
        match name.split("/"):
            case ["project"]:
                return _project(store, scope)
            case ["change", change]:
                from sia.extras.view import matrix

                return matrix.of(context, store, lookup.find(store, change), scope)
            case ["rules"]:
                return _rules(store, scope, personal=personal)
            case ["timeline"]:
                return _timeline(context, store)
            case ["knowledge"]:
                with Notebook(store) as book:
                    return graphs.knowledge(book, scope)
            case ["notes", prefix]:
                with Notebook(store) as book:
                    return graphs.notes(book, scope, prefix)
    return None


def shareable(context: Context, scope: str) -> Iterator[tuple[str, object]]:
    """Every part. The notes are folded from the log alone, so that no private record shows even by its effect."""
    with Session(context, thorough=True, with_views=False) as store:
        project = _project(store, scope)
        yield "project", project
        with Notebook(store) as whole:
            committed = [event for event in whole.events() if event[0] == "project"]
        with Notebook(store, events=committed) as book:
            yield "knowledge", graphs.knowledge(book, scope)
            for prefix in graphs.note_prefixes(book, scope):
                yield f"notes/{prefix}", graphs.notes(book, scope, prefix)
    of_changes = [f"change/{each['id']}" for each in project["changes"]]
    for name in (*of_changes, "rules", "timeline", "files", "communities"):
        yield name, named(context, scope, name, personal=False)
