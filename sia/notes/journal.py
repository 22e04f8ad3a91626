"""This checkout's record of one conversation: what was edited, run, shown, refused and allowed."""

from __future__ import annotations

import json
import os
import time

from sia.base import clock, files, system
from sia.base.hashes import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Self

    from sia.base.json_types import Json
    from sia.store.store import Store

_KEPT = 50
_TAIL_BYTES = 600_000
_LIVE_SECONDS = 3_600


class Journal:
    """One line for each entry, appended without a lock, since a host runs hooks side by side."""

    folder = "conversations"

    def __init__(self, store: Store, session: str) -> None:
        self._folder = store.path("local", self.folder)
        self._path = os.path.join(self._folder, digest(session, 16) + ".jsonl")
        self._lines: list[bytes] | None = None

    @property
    def name(self) -> str:
        return os.path.basename(self._path)

    @classmethod
    def kept(cls, store: Store) -> Iterator[Self]:
        """Every conversation, the latest first."""
        any_one = cls(store, "")
        for path in any_one._oldest_first()[::-1] if os.path.isdir(any_one._folder) else ():
            journal = cls(store, "")
            journal._path = path
            yield journal

    @classmethod
    def latest(cls, store: Store) -> Journal | None:
        """For a command, which is not told its conversation: the one last written to, if that was lately."""
        try:
            journal = next(cls.kept(store))
            return journal if time.time() - os.path.getmtime(journal._path) < _LIVE_SECONDS else None
        except (OSError, StopIteration):
            return None

    def add(self, kind: str, **fields: object) -> None:
        """A record is not worth failing a verdict for."""
        line = json.dumps({"kind": kind, "at": clock.stamp(), **fields}).encode()
        try:
            os.makedirs(self._folder, exist_ok=True)
            if os.path.islink(self._folder):
                return
            with system.appending(self._path, 0o600) as file:
                file.write(b"\n" + line)
        except OSError:
            return
        if self._lines is not None:
            self._lines.append(line)

    def _read(self) -> list[bytes]:
        if self._lines is None:
            try:
                with open(self._path, "rb") as file:
                    file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
                    self._lines = file.read().split(b"\n")
            except OSError:
                self._lines = []
        return self._lines

    def since(self, boundary: str | None, *kinds: str) -> list[Json]:
        """Entries of these kinds after the last of kind `boundary`, oldest first. Only those are parsed."""
        stop, wanted = (
            f'{{"kind": "{boundary}"'.encode(),
            tuple(f'{{"kind": "{kind}"'.encode() for kind in kinds),
        )
        found = []
        for line in reversed(self._read()):
            if line.startswith(stop):
                break
            if line.startswith(wanted):
                try:
                    found.append(json.loads(line))
                except ValueError:
                    continue
        return found[::-1]

    def told(self, kind: str, agent: str = "") -> set[str]:
        """The notes that an agent has been given since the start, or since compaction."""
        return {
            name for each in self.since("start", kind) if each["agent"] == agent for name in each["notes"]
        }

    def edited(self, boundary: str | None = None) -> list[str]:
        """The latest first."""
        edits = reversed(self.since(boundary, "edit"))
        return list(dict.fromkeys(path for each in edits for path in each["paths"]))

    def began(self) -> str:
        try:
            with open(self._path, "rb") as file:
                file.readline()
                return str(json.loads(file.readline())["at"])
        except (OSError, ValueError):
            return clock.stamp()

    def _oldest_first(self) -> list[str]:
        names = os.listdir(self._folder) if not os.path.islink(self._folder) else []
        paths = [os.path.join(self._folder, name) for name in names if name.endswith(".jsonl")]
        return sorted(paths, key=os.path.getmtime)

    def prune(self) -> None:
        try:
            for path in self._oldest_first()[:-_KEPT]:
                files.remove(path)
        except OSError:
            return
