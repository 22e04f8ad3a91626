"""The research brief: what is known about one part of the project. The same tree and notes give the same bytes."""

from __future__ import annotations

import os
from collections import Counter
from itertools import product, zip_longest
from typing import TYPE_CHECKING, Any

from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.code import communities, roles
from sia.context import brief, code_targets, impact, recalled_notes
from sia.context.brief import Item
from sia.context.impact import Extent, extent_of_files
from sia.context.why import governing_notes, governing_rules
from sia.notes import note_graph, places
from sia.notes.note_summaries import for_packet
from sia.notes.notebook import Notebook
from sia.project import open_index
from sia.search import query, search
from sia.search.packets import fit

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.code.graph import Graph
    from sia.context.brief_types import Brief
    from sia.project.caller import Context
    from sia.search.index import Index
    from sia.store.store import Store

BUDGET = 2 * brief.BUDGET
LEAST_BUDGET = 1024
_CENTRAL = 3
_MOST_NOTES = 40
_MOST_TESTS = 8
_KEYS = {"research": "research", "decision": "decisions"}
# In the order in which they take turns at the budget.
_LISTS = (
    *("research", "decisions", "rules", "files", "community", "importers", "imports"),
    *("tests", "requirements", "notes", "cautions", "skills", "commands"),
)


def _extent(context: Context, index: Index, scope: str) -> Extent:
    """A scope that is no path and no one symbol is a topic, and stands for the files that match it best."""
    graph = index.graph
    is_spelled = " " not in scope and ("/" in scope or "::" in scope or graph.languages.of(scope))
    if is_spelled or code_targets.is_path(context, graph, scope) or len(graph.definitions(scope)) == 1:
        return impact.extent_of(context, index, scope, None)
    likely = search.likely(index, search.Request(scope, _CENTRAL, by_file=True))
    own = [str(each["path"]) for each in likely or ()]
    return extent_of_files(index, scope, own, None)._replace(kind="topic")


def _central(graph: Graph, found: Extent) -> list[str]:
    def weight(path: str) -> tuple[bool, int]:
        return graph.files[path].role != roles.SOURCE, -graph.fan_in(graph.files[path].id)

    return (found.own if found.kind == "topic" else sorted(found.own, key=weight))[:_CENTRAL]


def _graph(graph: Graph, found: Extent) -> Iterator[Item]:
    own = set(found.own)
    homes = [
        each for each in communities.communities(graph, 2) if each.level == 2 and own.intersection(each.files)
    ]
    for home in sorted(homes, key=lambda each: -len(own.intersection(each.files)))[:2]:
        said = shorten(redact(f"{home.name}: {home.summary}"), 300)
        yield Item("community", home.name, said, "the scope's files are in it")
    imports = Counter(
        each.target
        for path in found.own
        for each in graph.imports(path)
        if each.target not in own and not note_graph.is_formality(graph, each)
    )
    yield from (Item("imports", path, path, "the scope imports it") for path, _ in imports.most_common())
    for path, how in sorted(found.dependents.items()):
        if how.distance == 1 and not roles.is_test_file(path):
            yield Item("importers", path, path, "it uses the scope")
    yield from (
        Item("tests", each["path"], each["path"], "a change reaches it") for each in found.tests[:_MOST_TESTS]
    )


def _notes(store: Store, found: Extent, words: str, central: Sequence[str], paranoid: bool) -> Iterator[Item]:
    """Those anchored to the scope, then those that its words recall."""
    if not places.has_notes(store):
        return
    with Notebook(store) as book:
        book.anchors.sweep()
        for place in central if found.kind == "topic" else [found.target]:
            anchored = governing_notes(book, place, paranoid=paranoid)
            for kept, own in sorted(anchored, key=lambda each: each[0]["kind"] not in _KEYS)[:_MOST_NOTES]:
                note = for_packet(book.shown(kept))
                yield Item(_KEYS.get(note["kind"], "notes"), note["id"], note, f"it is about {own}")
    # A note speaks of "the cart", and seldom of shop/cart.py.
    path, _, symbol = found.target.partition("::")
    name = words if found.kind == "topic" else symbol or os.path.splitext(os.path.basename(path))[0]
    for kinds, asked in product((("research",), ("decision",), ()), dict.fromkeys((words, name))):
        for note, why in recalled_notes.for_task(store, asked, {}, kinds, paranoid=paranoid, vectors=True):
            yield Item(_KEYS.get(note["kind"], "notes"), note["id"], note, why)


def _in_turns(items: Sequence[Item]) -> list[Item]:
    """Each once, and one of each key at a time, so that no long list crowds out the others."""
    lists: dict[str, dict[str, Item]] = {key: {} for key in _LISTS}
    for each in items:
        lists[each.key].setdefault(each.name, each)
    return [each for turn in zip_longest(*(own.values() for own in lists.values())) for each in turn if each]


def ask(
    context: Context, scope: str, task: str | None, budget: int | None, *, explain: bool, paranoid: bool
) -> Brief:
    most = BUDGET if budget is None else budget
    if most < LEAST_BUDGET:
        message = f"No research brief fits in {most} bytes."
        raise Refusal.of("bad-input", message, f"Give --budget {LEAST_BUDGET} or more.")

    def work(store: Store, index: Index) -> Any:
        found = _extent(context, index, scope)
        central, words = _central(index.graph, found), f"{task or ''} {scope}".strip()
        rules = [] if found.kind == "topic" else governing_rules(store, found.target.partition("::")[0])
        items = _in_turns(
            [
                *_notes(store, found, words, central, paranoid),
                *(Item("rules", each["id"], each, "its scope covers this one") for each in rules),
                *brief.items(store, index, words, central, with_notes=False),
                *_graph(index.graph, found),
            ]
        )
        dependents = sum(not roles.is_test_file(path) for path in found.dependents)
        frame = {
            "kind": query.task_kind(task) if task else "question",
            "scope": shorten(redact(found.target), 200),
            "impact": {"dependents": dependents, "tests": len(found.tests), "routes": len(found.routes)},
            **{key: [] for key in _LISTS},
        }
        made = fit(frame, ((each.key, each.value) for each in items if each.value is not None), most)
        return {**made, "explain": [brief.reason(each, made) for each in items]} if explain else made

    return open_index.ask(context, work)  # type: ignore[no-any-return]
