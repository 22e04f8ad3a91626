"""`sia index`, as the command line's quick route and the declared operation both do it."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from sia.base.errors import Refusal
from sia.memory import places
from sia.project.session import Session
from sia.retrieval import meaning
from sia.retrieval.index import Index

if TYPE_CHECKING:
    from sia.project.context import Context
    from sia.retrieval.index import Progress
    from sia.retrieval.search_results import Indexed
    from sia.store.store import Store

_SMALL, _MANY_EDITS = 500, 25


def _embedded(context: Context, store: Store, index: Index, progress: Progress) -> int | None:
    """Everything else works without the model, so its loss is only noted."""
    try:
        if not meaning.model_folder(index.cache):
            return None
        if places.has_notes(store):
            from sia.memory import recall
            from sia.memory.notebook import Notebook

            with Notebook(store) as book:
                recall.embed(book, progress)
        return meaning.update(index, progress)
    except Refusal as refusal:
        if refusal.findings[0]["code"] != "model-unavailable":
            raise
        context.notify(refusal.findings)
        return None


def summary(index: Index, vectors: int | None) -> Indexed:
    languages, skipped, degraded = Counter[str](), Counter[str](), Counter[str]()
    for is_read, fault, language, number in index.graph.census():
        if is_read:
            languages[language or "text"] += number
        if fault:
            (degraded if is_read else skipped)[fault] += number
    symbols, imports = index.graph.sizes()
    return {
        "files": languages.total(),
        "read": index.update.read,
        "removed": index.update.removed,
        "symbols": symbols,
        "imports": imports,
        "commits": len(index.commits.ids()),
        "vectors": vectors,
        "languages": dict(languages),
        "skipped": dict(skipped + Counter(unreadable=index.update.misnamed)),
        "degraded": dict(degraded),
    }


def index(context: Context) -> Indexed:
    from sia.context import packet

    def work(opened: Index) -> Indexed:
        held = summary(opened, _embedded(context, store, opened, progress))
        # In a large project a few edits hardly change the packet, and are not worth the searches.
        if (
            held["files"] <= _SMALL
            or opened.update.read + opened.update.removed >= _MANY_EDITS
            or packet.lacks_stage_context(store)
        ):
            packet.refresh_stage_context(store, opened)
        return held

    with Session(context, with_views=False) as store, context.meter() as progress:
        opened = Index.of(store)
        if store.config.get("languages"):
            from sia.code.extraction import problems

            context.notify(problems(opened.languages))
        return opened.use(work, progress)
