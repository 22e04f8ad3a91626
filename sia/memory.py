"""The public `Memory`: the notes of any folder."""

from collections.abc import Sequence
from typing import Any, cast

from sia.api import StrPath
from sia.commands.common.registry import commands
from sia.commands.note.entries import Notes
from sia.library_arguments import Several, checked_folder, listed
from sia.notes.note_graph import LinkedNote
from sia.notes.note_types import AddedNote, Freshness, Note, Status
from sia.project import initialization
from sia.project.caller import Context
from sia.search import search as searches
from sia.search.search_results import Found
from sia.store import layout
from sia.store.records import EdgeKind, NoteKind, Trust

__all__ = ["Memory"]


class Memory:
    """The notes of the project at or above `folder`. Where there is none, it makes a store for notes alone.

    Each method returns what its command prints as JSON, raises `sia.Refusal`, and prints nothing.
    """

    def __init__(self, folder: StrPath = ".") -> None:
        self._folder = checked_folder(folder)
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
        filed = {"about": listed(about), "tag": listed(tags), "private": private}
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
        return cast(Note, self._call("note confirm", note=note, about=listed(about)))
