"""Where notes are kept: the project's log, the clone's private log, and the person's own. On the hot path."""

from __future__ import annotations

import os

from sia.store import layout, side_logs
from sia.store.lasting import NOTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.store.store import Store


def log_folders(store: Store) -> dict[str, list[str]]:
    return {"private": store.lasting.to_read(NOTES), "personal": [layout.user_folder("notes")]}


def to_write(store: Store, place: str) -> str:
    return store.lasting.to_write(NOTES) if place == "private" else layout.user_folder("notes")


def transaction_folders(store: Store, place: str) -> dict[str, str]:
    """The folder of each of the place's transactions, by its name."""
    return {name: folder for folder in log_folders(store)[place] for name in side_logs.names(folder)}


def has_notes(store: Store) -> bool:
    """Quick, so that a project with none never loads the rest."""
    every = (folder for own in log_folders(store).values() for folder in own)
    return bool(store.log.version("note")) or any(map(os.path.isdir, every))


def stamps(store: Store) -> dict[str, str]:
    """For each place, a value that changes whenever its notes do."""
    found = {"project": store.log.version("note")}
    for place, own in log_folders(store).items():
        found[place] = " ".join(side_logs.stamp(folder, each_file=False) for folder in own)
    return found
