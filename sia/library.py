"""`sia.memory.Memory` and `sia.retrieval.Index`: the notes and the search, on any folder."""

import os
from collections.abc import Sequence
from typing import Any, cast

from sia.api import StrPath
from sia.base.errors import Refusal
from sia.commands.note.entries import Notes
from sia.commands.registry import commands
from sia.context import indexing, project_search
from sia.memory.note_graph import LinkedNote
from sia.memory.note_types import AddedNote, Freshness, Note, Status
from sia.project import initialization
from sia.project.context import Context
from sia.retrieval import index
from sia.retrieval import search as searches
from sia.retrieval.search_results import Found, Indexed
from sia.store import config, layout
from sia.store.records import EdgeKind, NoteKind, Trust

Several = StrPath | Sequence[StrPath] | None


def _path(given: object) -> str:
    path = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(path, str) or not path or "\0" in path:
        raise Refusal.of("bad-input", f"{given!r} is not a path.", "Give a str or a pathlib.Path.")
    return os.path.abspath(path)


def _folder(given: object) -> str:
    if not os.path.isdir(path := _path(given)):
        raise Refusal.of("bad-input", f"{path} is not a folder.", "Give a folder that exists.")
    return os.path.realpath(path)


def _listed(given: object) -> Any:
    """One value or several. Anything else is passed on, for the operation to refuse."""
    several = [given] if isinstance(given, str | os.PathLike) else given
    if not isinstance(several, Sequence):
        return several
    return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in several]


class Memory:
    """The notes of the project at or above `folder`. Where there is none, it makes a store for notes alone.

    Each method returns what its command prints as JSON, raises `sia.Refusal`, and prints nothing.
    """

    def __init__(self, folder: StrPath = ".") -> None:
        self._folder = _folder(folder)
        if layout.find_root(self._folder) is None:
            initialization.for_notes(self._folder)

    def _call(self, name: str, /, **arguments: Any) -> Any:
        operation = commands(name.partition(" ")[0])[name]
        return operation.invoke(Context(self._folder, self._folder), **arguments)

    def add(
        self,
        kind: NoteKind,
        title: str,
        text: str | None = None,
        *,
        about: Several = None,
        tags: str | Sequence[str] | None = None,
        trust: Trust | None = None,
        source: str | None = None,
        private: bool = False,
        valid_from: str | None = None,
    ) -> AddedNote:
        filed = {"about": _listed(about), "tag": _listed(tags), "private": private}
        origin = {"trust": trust, "source": source, "valid_from": valid_from}
        return cast(AddedNote, self._call("note add", kind=kind, title=title, text=text, **filed, **origin))

    def get(self, note: str, *, as_of: str | None = None) -> LinkedNote:
        return cast(LinkedNote, self._call("note show", note=note, as_of=as_of))

    def list(
        self,
        *,
        kind: NoteKind | None = None,
        tag: str | None = None,
        about: str | None = None,
        freshness: Freshness | None = None,
        status: Status | None = None,
        limit: int = 50,
        as_of: str | None = None,
    ) -> Notes:
        only = {"kind": kind, "tag": tag, "about": about, "freshness": freshness, "status": status}
        return cast(Notes, self._call("note list", limit=limit, as_of=as_of, **only))

    def search(self, query: str, *, limit: int = searches.LIMIT, as_of: str | None = None) -> Found:
        return cast(Found, self._call("search", query=query, limit=limit, kind=["note"], as_of=as_of))

    def link(self, note: str, edge: EdgeKind, target: str) -> LinkedNote:
        return cast(LinkedNote, self._call("note link", note=note, edge=edge, target=target))

    def supersede(
        self, note: str, title: str, text: str | None = None, *, valid_from: str | None = None
    ) -> AddedNote:
        replacement = {"title": title, "text": text, "valid_from": valid_from}
        return cast(AddedNote, self._call("note supersede", note=note, **replacement))

    def retract(self, note: str, reason: str | None = None) -> Note:
        return cast(Note, self._call("note retract", note=note, reason=reason))

    def confirm(self, note: str, *, about: Several = None) -> Note:
        return cast(Note, self._call("note confirm", note=note, about=_listed(about)))


class Index:
    """The search over one folder's code, docs and commits. It writes only to `cache`, by default `.sia/cache`.

    Each method returns what its command prints as JSON, raises `sia.Refusal`, and prints nothing.
    """

    def __init__(self, folder: StrPath = ".", *, cache: StrPath | None = None) -> None:
        self._root = _folder(folder)
        self._cache = None if cache is None else _path(cache)
        if self._cache and os.path.lexists(self._cache) and not os.path.isdir(self._cache):
            raise Refusal.of("bad-input", f"{self._cache} is not a folder.", "Give a folder for the cache.")

    def _opened(self) -> index.Index:
        if self._cache is None:
            layout.refuse_obstacles(self._root)
        path = os.path.join(self._root, layout.CONFIG_PATH)
        languages = config.validate(config.read(path)[1]).get("languages") if os.path.isfile(path) else None
        return index.Index(
            self._root, self._cache or os.path.join(self._root, layout.FOLDER, "cache"), languages
        )

    def update(self) -> Indexed:
        """Catch up with the folder. Every search does so too."""
        return self._opened().use(lambda opened: indexing.summary(opened, None))

    def search(
        self,
        query: str,
        *,
        limit: int = searches.LIMIT,
        files: bool = False,
        paths: Several = None,
        kinds: str | Sequence[str] | None = None,
    ) -> Found:
        within, wanted = _listed(paths), _listed(kinds)
        commands("search")["search"].check(query=query, limit=limit, files=files, path=within, kind=wanted)
        if "note" in (wanted or ()):
            raise Refusal.of("bad-input", "An Index holds no notes.", "Search them with sia.memory.Memory.")
        request = searches.Request(query, limit, within or (), (), wanted or (), files)
        context = Context(self._root, self._root)
        results = self._opened().use(
            lambda opened: searches.find(opened, project_search.fitted(context, opened, request))
        )
        return {"results": results}
