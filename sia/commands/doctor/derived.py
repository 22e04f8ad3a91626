"""Examining what rests on the log: its index, its views, the stored copies and this checkout's own files."""

import os
import shutil
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain

from sia.base import files, git, text
from sia.base.errors import Refusal
from sia.base.findings import error, some, warning
from sia.base.redaction import redact
from sia.changes import lookup
from sia.commands.doctor.problem import (
    Problem,
    committed,
    conflict_sides,
    listed,
    on_disk,
    put_aside,
    restoring,
)
from sia.dispatch import papers
from sia.dispatch.board import Board
from sia.memory import places, purging
from sia.memory.notebook import Notebook
from sia.project import session
from sia.project.position import Position
from sia.rules import book
from sia.store import ignoring, lasting, layout, legacy, moving, projections, seals
from sia.store.index import Index
from sia.store.records import Anchor
from sia.store.store import Store

_ABANDONED_SECONDS = 60


def index(store: Store) -> Iterator[Problem]:
    def rebuild() -> str:
        store.log.discard()
        store.refresh()
        return "Rebuilt the index in .sia/cache."

    store.refresh(thorough=True)
    fresh = Index(store.path("log"), None)
    fresh.refresh()
    agrees = store.log.contents() == fresh.contents()
    fresh.close()
    if not agrees:
        yield Problem(
            error("index-damaged", "The index in .sia/cache disagrees with the log.", "sia doctor --fix"),
            rebuild,
        )


def views(store: Store) -> Iterator[Problem]:
    def rebuild() -> str:
        rebuilt = projections.sync(store, lambda: session.views(store))
        return " ".join(each["message"] for each in rebuilt) or "Rebuilt the views of the log."

    for name in projections.edited(store, session.views(store)):
        message = f".sia/{name} was edited or damaged. It is only a view, so no state is lost."
        yield Problem(error("projection-edited", message, "sia doctor --fix", f".sia/{name}"), rebuild)


def _has_hash(anchor: Anchor, content: str) -> bool:
    return papers.content_hash(content) == anchor["hash"]


def copies(store: Store) -> Iterator[Problem]:
    for change in lookup.everything(store):
        board = Board(change)
        sources = [
            path
            for record in (*board.prepared.values(), *board.reviews.values())
            for path in record["sources"]
        ]
        if board.integrated and board.integrated["source"]:
            sources.append(board.integrated["source"]["path"])
        for anchor in board.copies:
            for finding in papers.tampered(store, [anchor]):
                name = anchor["path"].removeprefix(".sia/")
                originals = (redact(text.try_read(os.path.join(store.root, path)) or "") for path in sources)
                candidates = chain(conflict_sides(on_disk(store, name)), originals, committed(store, name))
                is_stored = anchor["path"].startswith(".sia/runs/") and ".." not in name.split("/")
                mend = restoring(store, name, candidates, partial(_has_hash, anchor)) if is_stored else None
                if mend is None:
                    fix = "No sound copy was found. Restore it by hand, or `sia task skip` the task and redo it."
                    finding = {**finding, "fix": fix, "severity": "error" if change.stage else "warning"}
                yield Problem(finding, mend)


def records(store: Store) -> Iterator[Problem]:
    for each in lookup.still_open(store):
        found = Position(store, lookup.find(store, each["id"])).drift_findings()
        yield from (Problem(finding) for finding in found if finding["code"] == "records-disagree")
    started = {record["change"] for record in store.log.of_type("change.started")}
    if orphans := sorted(store.log.changes_in(os.listdir(store.path("log"))) - started):
        message = f"The log has records of changes that it never starts, and ignores them: {some(orphans)}."
        yield Problem(
            warning("parent-missing", message, "Bring in the commit that started each, or leave them.")
        )


def purges(store: Store) -> Iterator[Problem]:
    if not places.has_notes(store):
        return
    with Notebook(store) as notes:
        unfinished = purging.unfinished(notes)
    for name in unfinished:
        message = f"{name} was purged, but records of it are here. It is hidden, and its text is on disk."
        yield Problem(error("purge-unfinished", message, f'sia memory purge {name} --reason "Purged again"'))


def _show_to_git(store: Store) -> str:
    own = on_disk(store, ".gitignore")
    if not own and os.path.lexists(store.path(".gitignore")):
        store.set_aside(".gitignore")
    store.write(".gitignore", ignoring.completed(own))
    store.show_to_git()
    return "Completed .sia/.gitignore, and what git needs in order to keep the store."


def rules(store: Store) -> Iterator[Problem]:
    """Only a person knows what a broken policy was meant to say."""
    try:
        book.build(store)
    except Refusal as unreadable:
        yield from map(Problem, unreadable.findings)


def in_git(store: Store) -> Iterator[Problem]:
    if absent := ignoring.unlisted(own := ignoring.read(store.root)):
        message = f".sia/.gitignore does not list {some(absent)}, so git would take files that conflict."
        yield Problem(
            error("git-setup", message, "sia doctor --fix", ".sia/.gitignore"),
            partial(_show_to_git, store),
        )
    views = [f".sia/{name}" for name in (*legacy.FILES, "project.lock")]
    if tracked := git.paths(store.root, "ls-files", "--", *views):
        message = f"Git tracks {some(tracked)}. SIA rewrites these, so they will conflict."
        yield Problem(warning("git-setup", message, "git rm -r --cached --ignore-unmatch " + " ".join(views)))
    if hidden := ignoring.hidden(store.root):
        message = f"Git ignores {some(hidden)}, so other clones and CI will not see this project's state."
        if ignoring.completed(own) != own or ignoring.caught_by(store.root):
            yield Problem(warning("git-setup", message, "sia doctor --fix"), partial(_show_to_git, store))
        else:
            fix = f"Remove the line that `git check-ignore -v --no-index {hidden[0]}` names."
            yield Problem(warning("git-setup", message, fix))


def _move(kept: lasting.Lasting) -> str:
    return f"Moved {some(moving.settle(kept)) or 'nothing'} from {kept.local} to {kept.home}."


def lasting_files(store: Store) -> Iterator[Problem]:
    """Of every worktree, since one may be removed before SIA next runs in it."""
    twins = (
        each for each in git.twins(store.root) if layout.holds_store(each) and not any(layout.obstacles(each))
    )
    for kept in (store.lasting, *map(lasting.Lasting, twins)):
        if strays := kept.strays():
            message = f"{kept.local} still holds {some(strays)}, which `git clean -x` would delete."
            if kept.is_unsettled():
                yield Problem(warning("leftover", message, "sia doctor --fix"), partial(_move, kept))
            else:
                yield Problem(warning("store-unwritable", message, f"Make {kept.home} a writable folder."))
    for folder in (lasting.STEPS, lasting.WORK):
        for path in lasting.within(*store.lasting.to_read(folder)):
            if path.endswith(".json") and seals.load(path) is None:
                message = f"{path} was edited or damaged, so SIA reads it as empty."
                yield Problem(error("leftover", message, "sia doctor --fix"), partial(_put_away, store, path))


def _put_away(store: Store, path: str) -> str:
    """By way of `.sia/local`, since git's directory may be on another volume."""
    shutil.move(path, store.path(name := f"local/{os.path.basename(path)}"))
    return f"Moved {path} to {store.set_aside(name)}."


def _within(store: Store, *folders: str) -> list[str]:
    return [f"{folder}/{name}" for folder in folders for name in listed(store, folder)]


def leftovers(store: Store) -> Iterator[Problem]:
    def delete(name: str) -> str:
        files.remove(store.path(name))
        return f"Removed .sia/{name}."

    for name in _within(store, "log"):
        if not layout.is_transaction(os.path.basename(name)):
            message = f".sia/{name} is not named like a transaction, so SIA does not read it."
            yield Problem(
                warning("leftover", message, "sia doctor --fix", f".sia/{name}"),
                partial(put_aside, store, name),
            )
    for name in _within(store, "local", "local/runs", "local/bases"):
        if name.endswith(".json") and seals.load(store.path(name)) is None:
            message = f".sia/{name} was edited or damaged, so SIA reads it as empty."
            yield Problem(
                error("leftover", message, "sia doctor --fix", f".sia/{name}"),
                partial(put_aside, store, name),
            )
    for name in _within(store, "local/tmp"):
        if name.endswith(".tmp") and os.lstat(store.path(name)).st_mtime < time.time() - _ABANDONED_SECONDS:
            message = f".sia/{name} was left by a write that was cut off."
            yield Problem(
                warning("leftover", message, "sia doctor --fix", f".sia/{name}"), partial(delete, name)
            )
