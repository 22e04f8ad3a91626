"""What changed between a failure and its fix: the definitions and the lines. On the hot path after a failure."""

from __future__ import annotations

import os

from sia.base import files, git, paths, text
from sia.base.redaction import redact
from sia.base.text import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.store.store import Store

_FOLDER = "failing"
_KEPT, _MOST_UNCOMMITTED, _ROOM = 10, 200, 150_000
_MOST_FILES, _MOST_LINES, _MOST_SYMBOLS = 3, 4, 3


def _readable(store: Store, path: str) -> str | None:
    from sia.code import roles

    if roles.reason_to_skip(path) or paths.resolve(store.root, path) is None:
        return None
    return text.try_read(os.path.join(store.root, path), _ROOM)


def remember(store: Store, signature: str) -> None:
    """How the files stand as a failure is first met. Git has those that are committed."""
    head = git.commit(store.root)
    listed = git.changed_since(store.root, head) if head else git.project_files(store.root)
    changed = [path for path in listed or () if not paths.keeper(path)]
    name, room, texts = f"{_FOLDER}/{signature}.json", _ROOM, dict[str, str | None]()
    if len(changed) > _MOST_UNCOMMITTED:
        files.remove(store.path("local", name))
        return
    for path in changed:
        held = _readable(store, path)
        texts[path] = redact(held) if held is not None and len(held) <= room else None
        room -= len(texts[path] or "")
    store.write_local(name, {"head": head, "texts": texts})
    kept = sorted(os.scandir(store.path("local", _FOLDER)), key=lambda each: each.stat().st_mtime_ns)
    for old in kept[:-_KEPT]:
        files.remove(old.path)


def _sides(store: Store, signature: str, edited: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    if not (then := store.read_local(f"{_FOLDER}/{signature}.json")):
        return
    asked = [path for path in edited if path not in then["texts"] and then["head"]]
    committed = git.contents(store.root, then["head"], asked)
    texts = {path: redact(text.decode(data[:_ROOM]) or "") for path, data in committed.items()} | then[
        "texts"
    ]
    for path in edited:
        if texts.get(path) is not None and (now := _readable(store, path)) is not None:
            yield path, texts[path], redact(now)


def _lines(before: str, after: str) -> list[str]:
    from difflib import unified_diff

    lines = [*unified_diff(before.splitlines(), after.splitlines(), n=0)][2:]
    shown = []
    for sign in "-+":
        own = [f"{sign} {shorten(line[1:], 120)}" for line in lines if line[0] == sign and line[1:].strip()]
        shown += [
            *own[:_MOST_LINES],
            *[f"{sign} ... and {len(own) - _MOST_LINES} more"] * (len(own) > _MOST_LINES),
        ]
    return shown


def made(store: Store, signature: str, edited: Sequence[str]) -> tuple[list[str], list[str]]:
    """The places that changed, as PATH or PATH::SYMBOL, and the lines. Nothing, if the files were not remembered."""
    from sia.notes.contents import Contents

    contents, places, shown = Contents(store), [], []
    for path, before, after in _sides(store, signature, edited[:_MOST_FILES]):
        if lines := _lines(before, after):
            old, new = contents.parts_in(path, before), contents.parts_in(path, after)
            changed = [name for name, each in new.items() if name not in old or old[name].hash != each.hash]
            innermost = [name for name in changed if not any(each.startswith(f"{name}.") for each in changed)]
            own = [f"{path}::{name}" for name in innermost] if 0 < len(innermost) <= _MOST_SYMBOLS else [path]
            places += own
            shown += [f"Fixed in {', '.join(own)}:", *lines]
    return places, shown
