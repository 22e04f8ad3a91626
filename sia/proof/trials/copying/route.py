"""Leading paths from a tree to its copy."""

import os
import re
from typing import NamedTuple

from sia.base import paths
from sia.proof.trials.copying.mirror import Link

# A copy has none of these, so a program in one is run where it is.
NOT_COPIED = (".sia", ".tox", ".nox")
_BEFORE = r"(?:(?<![\w./~$})-])|(?<=file://)|(?<=\s-[A-Za-z])|(?<=:-))"
_AFTER = rf"(?![\w.+@~-]|/(?:{'|'.join(map(re.escape, NOT_COPIED))})/)"


class Route(NamedTuple):
    """Both are absolute, with links followed."""

    real: str
    copy: str
    # Python environments outside the tree, each with the stand-in that the copy has for it.
    environments: tuple[tuple[str, str], ...] = ()

    def path(self, path: str) -> str | None:
        """Where an absolute path is in the copy. None when it is outside the tree."""
        if paths.relative(self.copy, path) is not None:
            return path
        for spelling in (os.path.normpath(path), paths.real(path)):
            if (name := paths.relative(self.real, spelling)) is not None:
                return os.path.normpath(os.path.join(self.copy, name))
        return None

    def text(self, text: str) -> str:
        """With each mention of the tree replaced, also by the name under which the shell entered it."""
        led = dict.fromkeys((self.copy, self.real, *self._aliases()), self.copy) | dict(self.environments)
        led = {old.replace(" ", "\\ "): new.replace(" ", "\\ ") for old, new in led.items()} | led
        if not any(old in text for old in led):
            return text
        names = "|".join(map(re.escape, sorted(led, key=len, reverse=True)))
        return re.sub(f"{_BEFORE}(?:{names}){_AFTER}", lambda found: led[found[0]], text)

    def content(self, content: bytes) -> bytes:
        return os.fsencode(self.text(os.fsdecode(content)))

    def link(self, path: str) -> Link:
        """The link at `path` in the tree, as the copy must have it."""
        target = os.readlink(path)
        if os.path.isabs(target):
            return Link(self.path(target) or target)
        reached = os.path.normpath(os.path.join(os.path.dirname(path), target))
        way = os.path.relpath(os.path.dirname(path), self.real)
        leaves = os.path.normpath(os.path.join(way, target)).split(os.sep)[0] == os.pardir
        return Link((self.path(reached) or reached) if leaves else target)

    def _aliases(self) -> list[str]:
        folder = os.environ.get("PWD", "")
        while os.path.isabs(folder) and folder != os.path.dirname(folder):
            if folder != self.real and paths.real(folder) == self.real:
                return [folder]
            folder = os.path.dirname(folder)
        return []
