"""The files that code loads by name, which no import statement shows. It is a guess from the strings in it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sia.code.reach import FRONTS

_LOADS = re.compile(r"importlib|__import__|runpy|Class\.forName|(?:require|import)\((?!\s*[\"'\n)])")
_STRING = re.compile(r"""["'`]([\w./-]{1,200})(?=["'`:{$])""")


def _parts(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^./]+", name))


class Names:
    def __init__(self, paths: Iterable[str]) -> None:
        self._ending: dict[tuple[str, ...], list[tuple[str, tuple[str, ...]]]] = defaultdict(list)
        for path in paths:
            whole = _parts(path)
            for name in (whole, whole[:-1], *[whole[:-2]] * (len(whole) > 2 and whole[-2] in FRONTS)):
                for start in range(len(name)):
                    self._ending[name[start:]].append((path, name[:start]))

    def loaded_by(self, path: str, content: str) -> Iterator[str]:
        """A string may be the end of a name if the file lies below the loader, or another string is the start."""
        if not _LOADS.search(content):
            return
        strings, folder = {_parts(each) for each in _STRING.findall(content)}, path[: path.rfind("/") + 1]
        for string in strings:
            for other, start in self._ending.get(string, ()):
                is_begun = any(start[at:] in strings for at in range(len(start)))
                if not start or is_begun or other.startswith(folder) or "src" in start[-1:]:
                    yield other
