"""Which Python functions may run for one test file and leave a result that another uses.

All the test files of a process share its modules. JavaScript's runners load them anew for each file.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence

    from tree_sitter import Node

    from sia.proof.parsed_source import Source

_CACHING = r"(?i)cache|memo(?!ry)|\bonce\b|_once\b|lazy|singleton|reify"
_CHAIN = r"(?<![\w.])([A-Za-z_][\w.]*)"
_STORE = (
    rf"(?m){_CHAIN}(?:(\[[^\n=]*\])?(?:: [^=\n]+)?[ \t]*[-+|]?=(?!=)[ \t]"
    r"|(\.)(?:setdefault|update|append|extend|add|insert)\()"
)
_PROSE = r"""(?s)\"\"\".*?\"\"\"|'''.*?'''|(?<!\S)#[^\n]*"""

Function = tuple[str, str]


class Keeping(TypedDict):
    # The names that each function mentions.
    names: dict[str, list[str]]
    # Functions whose result others may use without running them: cached by a decorator, or put in a module's state.
    cached: list[str]
    # Functions that look for a result before they work it out. Whoever uses the result runs them.
    guards: list[str]
    # The names in each function's decorators.
    decorators: dict[str, list[str]]
    # The names that are handed to a cache outside any function, as in `rate = cache(fetch_rate)`.
    wrapped: list[str]


def _words(code: str) -> list[str]:
    return sorted(set(re.findall(r"[A-Za-z_]\w*", code)))


def _stores(code: str) -> tuple[bool, bool]:
    """Whether it writes to the state of a module or class, and whether it may fill a place that it found empty."""
    signature = re.split(r"\)(?: -> [^\n]*)?:", code, maxsplit=1)[0]
    bound = re.findall(
        r"(?m)^[ \t]*([\w, ()]+?)(?::[^=\n]+)? = |\bfor ([\w, ()]+) in\b|\bas (\w+)|(\w+) :=", code
    )
    own = {*_words(signature), *_words(" ".join(map(" ".join, bound)))} - {"cls"}
    is_shared = re.search(
        r"(?m)^\s*global |\bglobals\(\)|(?:type\(self\)|__class__)\.\w+(?:\[.*\])? = ", code
    )
    is_guard = re.search(r"\bnonlocal |\b(?:setattr\(|__dict__)", code)
    conditions = " ".join(
        re.findall(r"\b(?:if|elif|while) [^\n]*|try:\s+[^\n]*|[^\n]*(?:\.get\(|getattr\(| or )[^\n]*", code)
    )
    for found in re.finditer(_STORE, code):
        holder = found[1]
        if "." in holder or found[2] or found[3]:
            is_shared = is_shared or (found if holder.partition(".")[0] not in own else None)
            is_asked = re.search(rf"\b{re.escape(holder.rpartition('.')[2])}\b", conditions)
            is_local = "." not in holder and holder in own and holder not in _words(signature)
            is_guard = is_guard or (
                found if (is_asked or "setdefault" in found[0]) and not is_local else None
            )
    return bool(is_shared), bool(is_guard)


def signs(source: Source, functions: Sequence[tuple[str, Node]] | None) -> Keeping:
    found: Keeping = {"names": {}, "cached": [], "guards": [], "decorators": {}, "wrapped": []}
    outside, done = [], 0
    for name, node in functions or ():
        code = re.sub(_PROSE, "", source.text(node))
        decorators = " ".join(map(source.text, source.decorators_before(node)))
        found["names"][name] = sorted({*found["names"].get(name, ()), *_words(code.partition("(")[2])})
        if decorators:
            found["decorators"][name] = _words(decorators)
        is_shared, is_guard = _stores(code)
        if is_shared or re.search(_CACHING, decorators):
            found["cached"].append(name)
        elif not name.endswith(".__init__") and (is_guard or re.search(_CACHING, code.partition("(")[2])):
            found["guards"].append(name)
        outside.append(source.between(done, node.start_byte))
        done = node.end_byte
    if functions is not None:
        code = re.sub(_PROSE, "", "".join([*outside, source.between(done, len(source.data))]))
        values = re.findall(r"(?m)^[ \t]*[\w.]+(?::[^=\n]+)? = ([\w.]+\((?:.*\)$|(?s:.*?)^[ \t]*\)$))", code)
        found["wrapped"] = _words(" ".join(each for each in values if re.search(_CACHING, each)))
    return found


class Kept:
    """Calls are followed by name, among the functions that ran."""

    def __init__(self, files: Mapping[str, Keeping]) -> None:
        self._files = files

    def _called(self, name: str) -> str:
        """What a caller would write. A special method is called through its class."""
        *owner, last = name.split(".")
        return owner[-1] if owner and last.startswith("__") and last.endswith("__") else last

    def keepers(self, function: Function, ran: Collection[Function]) -> tuple[bool, set[Function]]:
        """For one test file that ran it: whether its result may be cached, and the guards that it may have run under."""
        mentioning: dict[str, list[Function]] = defaultdict(list)
        for path, name in ran:
            for word in self._files[path]["names"].get(name, ()) if path in self._files else ():
                mentioning[word].append((path, name))
        above = [function]
        seen = {function}
        for _, name in above:
            new = [each for each in mentioning[self._called(name)] if each not in seen]
            seen.update(new)
            above += new
        guards = {(path, name) for path, name in above if name in self._files[path]["guards"]}
        return any(map(self._is_cached, above)), guards

    def _is_cached(self, function: Function) -> bool:
        path, name = function
        own = self._files[path]
        return (
            name in own["cached"]
            or any(self._called(name) in each["wrapped"] for each in self._files.values())
            or self._any_keeps(own["decorators"].get(name, ()))
        )

    def _any_keeps(self, decorators: Iterable[str]) -> bool:
        return any(
            self._called(name) == word
            for word in decorators
            for each in self._files.values()
            for name in (*each["cached"], *each["guards"])
        )
