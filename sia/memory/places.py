"""Where notes are kept: the project's log, this clone's private shelf, and the person's own. On the hot path."""

from __future__ import annotations

import os

from sia.store import layout, side_logs
from sia.store.lasting import NOTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.store import Store


def shelves_of(store: Store) -> dict[str, list[str]]:
    return {"private": store.lasting.to_read(NOTES), "personal": [layout.user_folder("notes")]}


def to_write(store: Store, place: str) -> str:
    return store.lasting.to_write(NOTES) if place == "private" else layout.user_folder("notes")


def shelved(store: Store, place: str) -> dict[str, str]:
    """The shelf of each of the place's transactions, by its name."""
    return {name: shelf for shelf in shelves_of(store)[place] for name in side_logs.names(shelf)}


def has_notes(store: Store) -> bool:
    """Quick, so that a project with none never loads the rest."""
    every = (shelf for own in shelves_of(store).values() for shelf in own)
    return bool(store.log.version("note")) or any(map(os.path.isdir, every))


def stamps(store: Store) -> dict[str, str]:
    """For each place, a value that changes whenever its notes do."""
    found = {"project": store.log.version("note")}
    for place, own in shelves_of(store).items():
        found[place] = " ".join(side_logs.stamp(shelf, each_file=False) for shelf in own)
    return found
