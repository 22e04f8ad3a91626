"""Updating a project's index, once or whenever a file changes. The command line's quick route comes here too."""

from __future__ import annotations

import contextlib
from collections import Counter
from typing import TYPE_CHECKING

from sia.base import git, paths
from sia.base.errors import Refusal
from sia.base.findings import count
from sia.notes import places
from sia.project.caller import Context
from sia.project.session import Session
from sia.search import meaning
from sia.search.index import Index
from sia.search.search_results import Indexed
from sia.store import layout

if TYPE_CHECKING:
    from sia.search.index import Progress
    from sia.store.store import Store


_SMALL, _MANY_EDITS = 500, 25


def _embedded(context: Context, store: Store, index: Index, progress: Progress) -> int | None:
    """Everything else works without the model, so its loss is only noted."""
    try:
        if not meaning.model_folder(index.cache):
            return None
        if places.has_notes(store):
            from sia.notes import note_meaning
            from sia.notes.notebook import Notebook

            with Notebook(store) as book:
                note_meaning.embed(book, progress)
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
        held = opened.use(work, progress)
        for name in opened.languages.without_grammar():
            if name in held["languages"] and (language := opened.languages.named(name)) and not language.root:
                from sia.code.extraction import missing_grammar

                context.notify([missing_grammar(language)])
        return held


def follow_edits(context: Context, held: Indexed) -> Indexed:
    import watchfiles

    root = layout.require_root(context.start)

    def is_own(path: str) -> bool:
        name = paths.relative(root, path) or ""
        return not paths.keeper(name) and bool(git.outside_worktrees(root, [name]))

    # Ctrl-C is the way out, in the middle of a round too.
    with contextlib.suppress(KeyboardInterrupt):
        context.tell(f"Watching {count(held['files'], 'file')}. Ctrl-C stops.")
        batches = watchfiles.watch(
            root,
            watch_filter=None,
            rust_timeout=1_000,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        # The first round catches what was edited before the watcher had started.
        for number, changes in enumerate(batches):
            if number and not any(is_own(path) for _, path in changes):
                continue
            held = index(context)
            if held["read"] or held["removed"]:
                context.tell(f"Read {count(held['read'], 'file')}, removed {held['removed']}.")
    return held
