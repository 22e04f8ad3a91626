"""One search over a project's index and its notes. The command line's quick route comes here too."""

from __future__ import annotations

from heapq import merge
from typing import TYPE_CHECKING, Any

from sia.base import globs
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.notes import candidates, places
from sia.project import open_index
from sia.project.session import Session
from sia.search import search
from sia.search.index import Index

if TYPE_CHECKING:
    from sia.project.caller import Context
    from sia.search.search_results import Found, Result
    from sia.store.store import Store


def fitted(context: Context, index: Index, request: search.Request) -> search.Request:
    known = index.languages.names()
    if unknown := [name for name in request.languages if name.lower() not in (*known, "text")]:
        raise Refusal.of(
            "bad-input", f"{unknown[0]!r} is not a known language.", f"Name one of {some(known, 99)}."
        )
    paths = [
        each if globs.is_glob(each) else open_index.path_of(context, index.root, each)
        for each in request.paths
    ]
    # Results call a file of no known language "text", and the index gives it none.
    languages = ["" if name.lower() == "text" else name.lower() for name in request.languages]
    return request._replace(paths=paths, languages=languages)


def _files(context: Context, store: Store, request: search.Request) -> tuple[list[Result], search.Request]:
    def work(index: Index) -> tuple[list[Result], search.Request]:
        checked = fitted(context, index, request)
        return search.find(index, checked), checked

    with context.meter() as progress:
        return Index.of(store).use(work, progress)


def results(context: Context, request: search.Request, **about_notes: Any) -> Found:
    """`about_notes` are the fields of `recalling.Filter`. A look at the past is at notes alone."""
    if about_notes.get("as_of") or about_notes.get("known_at"):
        if request.by_file or {*request.kinds} - {"note"}:
            raise Refusal.of("bad-input", "Only notes can be searched as they were.", "Use --kind note.")
        request = request._replace(kinds=["note"])
    if request.by_file and "note" in request.kinds:
        raise Refusal.of("bad-input", "A note is not a file.", "Drop --files or --kind note.")
    with Session(context, with_views=False) as store:
        found: list[Result] = []
        if {*request.kinds} == {"note"}:
            request = request._replace(
                paths=[open_index.path_of(context, store.root, each) for each in request.paths]
            )
        else:
            found, request = _files(context, store, request)
        is_wanted = "note" in request.kinds or not (request.kinds or request.by_file or request.languages)
        if not is_wanted or not (
            places.has_notes(store) or candidates.stamp(store) or any(about_notes.values())
        ):
            return {"results": found}
        from sia.context import recalled_notes

        near = {
            str(each["path"]): 0.6 / place
            for place, each in reversed([*enumerate(found[:3], 1)])
            if each["path"]
        }
        notes = recalled_notes.results(store, request, recalled_notes.Filter(**about_notes), near)
        return {"results": _merged(found, notes)[: request.limit]}


def _merged(found: list[Result], notes: list[Result]) -> list[Result]:
    """The others keep their order, which for --diverse is not that of their scores."""
    return list(merge(found, sorted(notes, key=lambda each: -each["score"]), key=lambda each: -each["score"]))
