"""A problem that the doctor found, and the places where a sound copy of a damaged file may be."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from sia.base import git, text
from sia.base.errors import SiaError
from sia.base.shapes import Finding
from sia.store import layout, parsing
from sia.store.store import Store


class Problem(NamedTuple):
    finding: Finding
    # Repairs it and says what it did. None when no repair is safe.
    mend: Callable[[], str] | None = None


def conflict_sides(source: str) -> list[str]:
    """Our and their version of a file with git conflict markers."""
    if parsing.conflict_line(source) is None:
        return []
    sides: dict[str, list[str]] = {"ours": [], "base": [], "theirs": []}
    markers = {"<<<<<<<": ["ours"], "|||||||": ["base"], "=======": ["theirs"], ">>>>>>>": list(sides)}
    active = list(sides)
    for line in source.split("\n"):
        if line[:7] in markers:
            active = markers[line[:7]]
        else:
            for side in active:
                sides[side].append(line)
    return ["\n".join(sides["ours"]), "\n".join(sides["theirs"])]


def on_disk(store: Store, name: str) -> str:
    path = store.path(name)
    is_foreign = name != layout.CONFIG and os.path.islink(path)
    return "" if is_foreign else text.try_read(path, parsing.MAX_FILE_BYTES) or ""


def committed(store: Store, name: str, depth: int = 20) -> Iterator[str]:
    """The versions of a file in git, newest first."""
    path = f".sia/{name}"

    def commits() -> Iterator[str]:
        yield "HEAD"
        if depth > 1:
            yield from (git.line(store.root, "log", f"-{depth}", "--format=%H", "--", path) or "").split()

    for commit in commits():
        if content := text.decode(git.output(store.root, "show", f"{commit}:./{path}") or b""):
            yield content


def listed(store: Store, folder: str) -> list[str]:
    return sorted(os.listdir(store.path(folder))) if os.path.isdir(store.path(folder)) else []


def put_aside(store: Store, name: str) -> str:
    return f"Moved .sia/{name} to {store.set_aside(name)}."


def restoring(
    store: Store, name: str, candidates: Iterable[str], verify: Callable[[str], object]
) -> Callable[[], str] | None:
    """A repair that puts back the first candidate that `verify` accepts, and keeps the damaged file."""

    def is_sound(candidate: str) -> bool:
        try:
            return verify(candidate) is not False
        except (parsing.Unreadable, SiaError):
            return False

    sound = next(filter(is_sound, candidates), None)

    def restore() -> str:
        kept = f"; the damaged one is {store.set_aside(name)}" if os.path.lexists(store.path(name)) else ""
        store.write(name, sound or "")
        return f"Restored .sia/{name}{kept}."

    return None if sound is None else restore
