"""A marked region of an instruction file, edited in a draft and not on disk."""

import os

from sia.base import regions
from sia.hosts.draft import Draft
from sia.hosts.formats import blocks
from sia.hosts.settings import ABSENT

_UNENDED = "unended"


class DraftRegion(regions.Host):
    def __init__(self, draft: Draft, path: str, name: str, before: dict[str, str]) -> None:
        self._draft, self._before, self._content = draft, before, draft.read(path)
        markers = regions.Markers(f"<!-- sia:{name}:start -->", f"<!-- sia:{name}:end -->")
        super().__init__(os.path.join(draft.root, path), path, markers)
        *ended, last = (self._content or "").split("\n")
        self.lines = [line + "\n" for line in ended] + ([last] if last else [])
        self._span = self._find()

    def put(self, body: str, *, at: int | None = None) -> None:
        if self._content is None:
            self._before[ABSENT] = ""
        elif self._span is None and self._content and not self._content.endswith("\n"):
            self._before[_UNENDED] = ""
        super().put(body, at=at)

    def drop(self) -> None:
        if self._span:
            start, end = (len("".join(self.lines[:edge])) for edge in (self._span.start, self._span.stop))
            whole = "".join(self.lines)
            text = blocks.cut(whole, start, end)
            if _UNENDED in self._before and end == len(whole):
                text = blocks.cut(text, len(text), len(text))
            self._draft.write(self.name, None if not text and ABSENT in self._before else text)

    def _save(self) -> None:
        self._draft.write(self.name, "".join(self.lines))
