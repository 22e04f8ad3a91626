"""One event in one project, and the edits that its tool call would make."""

from __future__ import annotations

import os

from sia.base import text
from sia.notes.journal import Journal
from sia.rules import preflight, scopes
from sia.rules.scopes import Edit, Target
from sia.store.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hosts.hook_events import Event, FileWrite
    from sia.rules.shell.effects import Script


class Call:
    """An event in one project."""

    def __init__(self, event: Event, store: Store, script: Script | None, host: str, home: str = "") -> None:
        """`home` is the project that the agent stands in, when this one is around it or inside it."""
        self.home = home
        self.host = host
        self.event = event
        self.store = store
        self.script = script
        self.journal = Journal(store, event.session)
        # The person's answer arrives where the agent stands.
        self.permissions = Journal(Store(home, checked=False), event.session) if home else self.journal


def _applied(before: str, write: FileWrite) -> str | None:
    """The file after the replacements, or None when they do not fit it as it stands."""
    for old, new, everywhere in write.replacements:
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
        if old not in before:
            return None
        before = before.replace(old, new, -1 if everywhere else 1) if old else before + new
    return before


def _of_notebook(source: str, write: FileWrite) -> tuple[str, str | None, bool]:
    """An ordinary edit tool may quote the file's JSON or, as in VS Code, the text of a cell."""
    from sia.hooks import cell_edits
    from sia.rules import jupyter

    before = text.try_read(source, scopes.most_bytes(write.path)) or ""
    after = write.content if write.content is not None or write.cell else _applied(before, write)
    is_in_a_cell = write.content is None and (
        after is None or (jupyter.parse(after) is None and jupyter.parse(before) is not None)
    )
    after, is_fragment = cell_edits.applied(before, write) if is_in_a_cell else (after, False)
    return "" if write.moved_from and not is_fragment else before, after, is_fragment


def sides(cwd: str, write: FileWrite) -> tuple[str | None, str | None, bool]:
    """What is there, what will be, and whether those are only the replaced fragments."""
    source = os.path.join(cwd, write.moved_from or write.path)
    if scopes.is_notebook(write.path) and not write.removes:
        return _of_notebook(source, write)
    before = text.try_read(source) or ""
    if write.removes:
        return before, "", False
    after = write.content.replace("\r\n", "\n") if write.content is not None else _applied(before, write)
    if after is not None:
        return "" if write.moved_from else before, after, False
    olds, news = ("\n".join(each[side] for each in write.replacements) for side in (0, 1))  # type: ignore[misc]
    return olds, news, True


def edits_of(call: Call) -> list[Edit]:
    root, cwd, found = call.store.root, call.event.cwd, []
    for write in call.event.writes:
        if named := scopes.spellings(root, os.path.join(cwd, write.path.replace("\0", ""))):
            before, after, is_fragment = sides(cwd, write)
            found += [
                Edit(Target(path), before, after, is_fragment=is_fragment, is_deletion=write.removes)
                for path in named
            ]
    return found + (preflight.written_by(root, call.script) if call.script else [])
