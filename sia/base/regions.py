"""Marked regions that SIA manages inside people's files. Every byte outside the region is kept."""

import os
from typing import NamedTuple

from sia.base import files, paths, text
from sia.base.errors import Refusal
from sia.base.fences import code_lines, has_stray_fence

MAX_HOST_BYTES = 10_000_000


class Markers(NamedTuple):
    start: str
    end: str


class Host:
    """A file that holds, or is to hold, a region. It keeps its own encoding and line endings."""

    def __init__(self, path: str, name: str, markers: Markers) -> None:
        self.path, self.name, self._markers = paths.real(path), name, markers
        if os.path.exists(self.path) and not os.path.isfile(self.path):
            raise Refusal.of("not-a-file", f"{name} is not a regular file.", "Move it out of the way.", name)
        data = b""
        if os.path.exists(self.path):
            text.require_size(os.path.getsize(self.path), name, MAX_HOST_BYTES)
            with open(self.path, "rb") as file:
                data = file.read()
        self._encoding, self._errors = text.codec(data)
        content = data.decode(self._encoding, self._errors)
        self._ending = "\r\n" if "\r\n" in content else "\n"
        self.lines = [line + "\n" for line in content.split("\n")]
        self.lines[-1:] = [last] if (last := self.lines[-1][:-1]) else []
        self._span = self._find()

    def _find(self) -> slice | None:
        lines = [line.lstrip("\ufeff").strip() for line in self.lines]
        # A fence that is never closed must not hide the region that was written after it.
        code = () if has_stray_fence(lines) else code_lines(lines)
        marks = [(at, line) for at, line in enumerate(lines) if line in self._markers and at not in code]
        if [bare for _, bare in marks] not in ([], list(self._markers)):
            fix = f"Leave one `{self._markers.start}` line, then one `{self._markers.end}` line, or remove them all."
            raise Refusal.of(
                "region-damaged",
                f"{self.name} has stray markers of SIA's region.",
                fix,
                self.name,
                marks[0][0] + 1,
            )
        return slice(marks[0][0], marks[1][0] + 1) if marks else None

    @property
    def body(self) -> str | None:
        """The text between the markers, or None when there is no region."""
        return self._span and "".join(line.rstrip() + "\n" for line in self.lines[self._span][1:-1])

    def put(self, body: str, *, at: int | None = None) -> None:
        """Replace the region, or add it at line `at` or after a blank line at the end."""
        region = [
            (line + self._ending) for line in (self._markers.start, *body.splitlines(), self._markers.end)
        ]
        if self._span:
            region[0] = ("\ufeff" if self.lines[self._span][0].startswith("\ufeff") else "") + region[0]
            self.lines[self._span] = region
        elif at is not None:
            self.lines[at:at] = region
        else:
            gap = [] if not self.lines else [self._ending] * (1 if self.lines[-1].endswith("\n") else 2)
            self.lines += [*gap, *region]
        self._save()

    def drop(self) -> None:
        if self._span:
            del self.lines[self._span]
            self._save()

    def _save(self) -> None:
        files.rewrite(self.path, "".join(self.lines).encode(self._encoding, self._errors))
        self._span = self._find()
