"""What the page may quote of the project's files and runs: redacted, bounded, in scope, and never from a secret file."""

import os
import re

from sia.base import paths
from sia.base.json_types import Json
from sia.base.redaction import REDACTED, redact, secret_values
from sia.base.text import encodable
from sia.proof.baseline import is_secret
from sia.rules import diffs

_WIDTH = 400
_LARGEST = 1_000_000


class Quoter:
    """One for each part of the page, which may quote `room` characters in all."""

    def __init__(self, root: str, scope: str, room: int = 400_000) -> None:
        self.root, self.scope, self.room = root, scope, room
        self._files: dict[str, list[str] | None] = {}

    def covers(self, path: str | None) -> bool:
        return not self.scope or (path is not None and paths.contains(self.scope, path))

    def placeless(self, said: str) -> str:
        """Without the folders of this machine, which a traceback names."""
        home = os.path.expanduser("~")
        for folder, short in ((paths.real(self.root), "."), (self.root, "."), (home, "~")):
            if len(folder) > 1 and folder in said:
                said = re.sub(rf"(?<![\w.-]){re.escape(folder)}(?![\w.-])", short, said)
        return said

    def lines(self, content: str) -> list[str]:
        """Redacted as a whole, since a key spans lines. Each line keeps its number."""
        for start, end, _ in reversed(secret_values(content)):
            content = content[:start] + REDACTED + "\n" * content.count("\n", start, end) + content[end:]
        return encodable(redact(content)).removesuffix("\n").split("\n") if content else []

    def may_read(self, path: str) -> bool:
        inside = paths.resolve(self.root, path)
        return inside is not None and self.covers(path) and not is_secret(path) and not is_secret(inside)

    def file(self, path: str) -> list[str] | None:
        """None for what is absent, binary, huge, a link, or not to be read."""
        if path not in self._files:
            content = diffs.on_disk(self.root, [path]).get(path) if self.may_read(path) else None
            self._files[path] = None if content is None or len(content) > _LARGEST else self.lines(content)
        return self._files[path]

    def excerpt(self, lines: list[str], most: int) -> Json:
        """The first lines that fit, and how many are left out."""
        kept: list[str] = []
        for line in lines[:most]:
            if self.room <= 0:
                break
            kept.append(line[:_WIDTH] + "…" * (len(line) > _WIDTH))
            self.room -= len(kept[-1]) + 1
        return {"lines": kept, "omitted": len(lines) - len(kept)}
