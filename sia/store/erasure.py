"""What a purged note leaves outside the log: copies in the caches and in SIA's other files."""

from __future__ import annotations

import json
import os
import re

from sia.base import files
from sia.store import caches, lasting, layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator
    from typing import Any

# Removing one of these would lose work. They hold no note, though they may hold the same words.
_KEPT = (
    "notes/",
    lasting.WAS_AT,
    "bases/",
    "backup/",
    layout.POINTERS,
    "sound-config.json",
    "projections.json",
)
_CHUNK = 1 << 22


def is_about(record: Any, name: str) -> bool:
    """Whether this is one of the records that a purge of the note removes."""
    if not record["type"].startswith("note.") or record["type"] == "note.purged":
        return False
    return name in (record.get("note", record).get("id"), record.get("source"), record.get("target"))


def marks(records: Iterable[Any]) -> set[bytes]:
    """How a note's words are known again: the start of each line, and each word that could be a key."""
    found = set()
    for note in (each["note"] for each in records if "note" in each):
        said = f"{note['title']}\n{note['text']}"
        found |= {line.strip()[:60] for line in said.split("\n") if len(re.findall(r"\w", line)) >= 12}
        words = re.findall(r"[^\W_]{8,60}", " ".join([said, note.get("source", ""), *note["tags"]]))
        found |= {word for word in words if not word.isalpha() and not word.isdigit()}
    forms = (json.dumps(each, ensure_ascii=plain)[1:-1] for each in found for plain in (True, False))
    return {each.encode("utf-8", "replace").lower() for each in (*found, *forms)}


def holds(path: str, sought: Collection[bytes]) -> bool:
    if not sought or os.path.islink(path) or not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            data = b""
            while chunk := file.read(_CHUNK):
                data = data[-1_000:] + chunk.lower()
                if any(each in data for each in sought):
                    return True
    except OSError:
        pass
    return False


def within(folder: str) -> Iterator[str]:
    return (os.path.join(above, name) for above, _, names in os.walk(folder) for name in sorted(names))


def _drop_lines(path: str, sought: Collection[bytes]) -> None:
    with open(path, "rb") as file:
        kept = b"".join(line for line in file if not any(each in line.lower() for each in sought))
    files.write(path, kept.decode("utf-8", "replace"), os.path.dirname(path), durable=False)


def erase(store: str, names: Iterable[str], sought: Collection[bytes]) -> list[str]:
    """From the folder `store`, but for the log's index, which sees to itself. Names the files that it cut."""
    cache, local = os.path.join(store, "cache"), os.path.join(store, "local")
    caches.discard(os.path.join(cache, layout.NOTE_INDEX))
    caches.discard(os.path.join(cache, "note-vectors-1.sqlite"))
    code = os.path.join(cache, layout.CODE_INDEX)
    if holds(code, sought) or holds(code + "-wal", sought):
        caches.discard(code)
    ids, cut = [name.encode() for name in names], []
    for folder in filter(None, (local, lasting.Lasting(os.path.dirname(store)).home)):
        for path in within(folder):
            if (name := os.path.relpath(path, folder).replace(os.sep, "/")).startswith(_KEPT):
                continue
            # A packet has the start of a note's words beside its id. A counter has the id alone, and stays.
            is_quoted = holds(path, sought) or (
                holds(path, ids) and holds(path, (b'"title"', b"quoted_data"))
            )
            # In a sandbox git's directory may be read-only, and that must not keep the store shut.
            if is_quoted and (folder == local or os.access(folder, os.W_OK)):
                _drop_lines(path, [*sought, *ids]) if path.endswith(".jsonl") else files.remove(path)
                cut.append(name)
    return cut
