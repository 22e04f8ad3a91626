"""Taking a note out of every place, for a leaked secret. It is the one thing that deletes records."""

import os
from collections.abc import Collection
from typing import Any

from typing_extensions import TypedDict

from sia.base import files, git, paths, tree
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.notes import places
from sia.notes.notebook import Notebook
from sia.store import checkpoints, erasure, layout, log, side_logs
from sia.store.records import Transaction
from sia.store.store import Store


class Purged(TypedDict):
    """`commits` brought the note into git, which still has it. `files` still hold some of its words."""

    id: str
    removed: list[str]
    commits: list[str]
    files: list[str]
    cautions: list[str]


def _markers(book: Notebook) -> list[str]:
    query = "SELECT DISTINCT subject FROM event WHERE json_extract(body, '$.type') = 'note.purged'"
    return sorted(name for (name,) in book.rows(query))


def named(book: Notebook, given: str) -> str:
    """The id of a note, or of one that was purged before."""
    start = "note-" + given.lower().removeprefix("note-")
    earlier = {name for name in _markers(book) if len(start) > 8 and name.startswith(start)}
    if len(earlier) == 1 and not book.where("id >= ? AND id < ?", start, start + "~"):
        return earlier.pop()
    return book.require(given)["id"]


def unfinished(book: Notebook) -> list[str]:
    """Purged notes with records left, after a purge that was cut off or a merge that brought them back."""
    return [
        name
        for name in _markers(book)
        if any(erasure.is_about(event[3], name) for event in book.events(name))
    ]


def _folders(store: Store) -> dict[str, list[str]]:
    return {"project": [store.path("log")], **places.log_folders(store)}


def _holding(book: Notebook, name: str) -> list[tuple[str, Transaction]]:
    query = "SELECT DISTINCT place, name FROM event WHERE instr(subject, ?) ORDER BY 2"
    store = book.store
    outside_git = {place: places.transaction_folders(store, place) for place in places.log_folders(store)}
    read = [
        (place, side_logs.transaction(outside_git.get(place, {}).get(file, store.path("log")), file))
        for place, file in book.rows(query, name)
    ]
    return [
        (place, each) for place, each in read if any(erasure.is_about(own, name) for own in each["records"])
    ]


def _keep_the_rest(store: Store, place: str, old: Transaction, name: str) -> None:
    """The new transaction depends on the old alone, so a second try or another clone writes the same one."""
    if others := [each for each in old["records"] if not erasure.is_about(each, name)]:
        new = log.build(others, clock=old["clock"], at=old["at"], parents=old["parents"], actor=old["actor"])
        store.commit(new) if place == "project" else side_logs.put(places.to_write(store, place), new)


def _listed(book: Notebook, name: str, place: str) -> set[str]:
    markers = (event[3] for event in book.events(name) if event[0] == place)
    return {each for marker in markers for each in marker.get("transactions", ())}


def _commits(root: str, names: Collection[str]) -> list[str]:
    within = [f"{layout.FOLDER}/log/{name}" for name in sorted(names) if layout.is_transaction(name)]
    asked = ("log", "--all", "--full-history", "--no-renames", "--diff-filter=A", "--no-show-signature")
    return (git.line(root, *asked, "--format=%h", "--", *within) or "").split() if within else []


def _files(store: Store, sought: Collection[bytes]) -> list[str]:
    own = (os.path.join(store.root, each) for each in tree.statuses(store.root))
    stored = (each for each in erasure.within(store.path()) if not each.startswith(store.path("cache")))
    outside_git = (
        each
        for own in places.log_folders(store).values()
        for folder in own
        for each in erasure.within(folder)
    )
    found = {*own, *stored, *outside_git}
    return sorted(paths.relative(store.root, each) or each for each in found if erasure.holds(each, sought))


def _warnings(commits: list[str], held: list[str], *, was_shared: bool) -> list[str]:
    said = ["Rotate the secret. A purge cannot take back what has been read or copied."]
    if commits:
        said.append(
            f"Git history still has the note: in {some(commits, 10)}, and in the commits that follow until "
            "this purge. So does every clone. Only rewriting the history removes it."
        )
    if was_shared:
        said.append("Commit .sia/log now. Teammates lose their cached copies when they pull it and run SIA.")
    if held:
        said.append(f"Edit or delete the files that still hold some of its words: {some(held, 10)}.")
    return said


def purge(book: Notebook, name: str, reason: str) -> Purged:
    """The caller holds the lock. The records go last, so a second try still knows what words to look for."""
    store, holding = book.store, _holding(book, name)
    sought = erasure.marks(
        own for _, each in holding for own in each["records"] if erasure.is_about(own, name)
    )
    if any(each in reason.encode("utf-8", "replace").lower() for each in sought):
        message = "The reason repeats words of the note, and it is kept in the log."
        raise Refusal.of("bad-input", message, 'Say only what sort of thing leaked, as in "An API key".')
    for place, old in holding:
        _keep_the_rest(store, place, old, name)
    markers: list[Any] = []
    for place in _folders(store):
        if new := {log.name_of(each) for own, each in holding if own == place} - _listed(book, name, place):
            markers.append(
                (place, {"type": "note.purged", "id": name, "transactions": sorted(new), "reason": reason})
            )
    book.commit(markers)
    shared = _listed(book, name, "project")
    book.close()
    cut = erasure.erase(store.path(), [name], sought)
    for folder in (folder for own in places.log_folders(store).values() for folder in own):
        for path in erasure.within(folder + "-tmp"):
            if erasure.holds(path, [name.encode()]):
                files.remove(path)
    for place, old in holding:
        for folder in _folders(store)[place]:
            files.remove(os.path.join(folder, log.name_of(old)))
    store.log.erase_purged()
    if shared:
        checkpoints.renew(store)
    # A reader may have filled a cache again while the records were still there.
    erasure.erase(store.path(), [name], sought)
    # The clone's other worktrees read the same side logs.
    for twin in git.twins(store.root) if any(place != "project" for place, _ in holding) else ():
        if layout.holds_store(twin) and not any(layout.obstacles(twin)):
            erasure.erase(os.path.join(twin, layout.FOLDER), [name], sought)
    told = [
        f"These files of SIA's own held its words, and were deleted or lost those lines: {some(cut, 10)}."
    ] * bool(cut)
    commits, held = _commits(store.root, shared), _files(store, sought)
    return {
        "id": name,
        "removed": [log.name_of(each) for _, each in holding],
        "commits": commits,
        "files": held,
        "cautions": [*_warnings(commits, held, was_shared=bool(shared)), *told],
    }
