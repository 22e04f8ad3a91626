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
_BOUND = r"(?m)(?<![\w.])(\w+)(?::[^=\n]+)? :?= |^[ \t]*([\w, ()]+) = |\bfor ([\w, ()]+) in\b|\b(?:as|def|class) (\w+)"
_CONDITION = r"(?m)\b(?:if|elif|while) .*|try:\s+.*|^.*(?:\.get\(|getattr\(| or ).*"
_GUARDING = r"\bnonlocal |\b(?:setattr\(|__dict__)|\bif .*(?:not |is None).*:\s+(?:self|cls)\.\w+\("
# What is put here sets the scene for a while, and is no result.
_OF_THE_PROCESS = {"sys", "os"}
_PROSE = r"""(?s)\"\"\".*?\"\"\"|'''.*?'''|(?<!\S)#[^\n]*"""

Function = tuple[str, str]


class Keeping(TypedDict):
    # The names that each function mentions.
    names: dict[str, list[str]]
    # Functions whose result others may use without running them: cached by a decorator, or put in a module's state.
    # Each has the names that the result may come from.
    cached: dict[str, list[str]]
    # Functions that look for a result before they work it out. Whoever uses the result runs them.
    guards: list[str]
    # The names in each function's decorators.
    decorators: dict[str, list[str]]
    # The names that are handed to a cache outside any function, as in `rate = cache(fetch_rate)`.
    wrapped: list[str]


def _words(code: str) -> list[str]:
    return sorted(set(re.findall(r"[A-Za-z_]\w*", code)))


def _mentioned(code: str) -> set[str]:
    """Less its annotations' names and its own parameters, which call nothing of that name."""
    signature = _statement(code, 0)
    parameters = set(re.findall(r"[(,*]\s*(\w+)(?=\s*[:=,)])", signature))
    defaults = " ".join(re.findall(r"=\s*([\w.]+)", signature))
    body = code[len(signature) :] or signature.partition("(")[2]
    return {*_words(defaults), *re.findall(r"\.(\w+)", body), *(set(_words(body)) - parameters)}


def _feeding(code: str, statement: str) -> set[str]:
    """The names in a statement, and in those that give its variables their values."""
    found = set(_words(statement))
    bindings = [
        (set(_words(each[1] or each[2] or each[3])), set(_words(_statement(code, each.start()))))
        for each in re.finditer(
            r"(?m)^[ \t]*(?:([\w, ().\[\]]+?)(?::[^=\n]+)? [-+|]?= |for (.+?) in |with .* as (\w+))", code
        )
    ]
    while more := {word for bound, words in bindings if bound & found - {"self"} for word in words} - found:
        found |= more
    return found


def _statement(code: str, start: int) -> str:
    """From `start` to the end of the line on which its brackets close."""
    depth = 0
    for each in re.compile(r"[\[({\])}\n]").finditer(code, start):
        depth += (each[0] in "[({") - (each[0] in "])}")
        if each[0] == "\n" and depth <= 0:
            return code[start : each.start()]
    return code[start:]


def _stores(code: str) -> tuple[set[str] | None, bool]:
    """The names that feed what it puts in the state of a module or class, if it does. And whether it is a guard."""
    if re.search(
        r"(?m)^\s*global |\bglobals\(\)(?:\[.*\] = |\.[su])|(?:type\(self\)|__class__)\.\w+(?:\[.*\])? = ",
        code,
    ):
        return set(_words(code)), False
    parameters = (_statement(code, each.end()) for each in re.finditer(r"\bdef \w+", code))
    own = {*_words(" ".join([*parameters, *map(" ".join, re.findall(_BOUND, code))]))} - {"cls"}
    conditions = " ".join(re.findall(_CONDITION, code))
    fed: set[str] | None = None
    is_guard = re.search(_GUARDING, code) is not None
    for found in re.finditer(_STORE, code):
        holder = found[1]
        is_new = re.search(
            rf"(?<![\w.]){re.escape(holder)}(?::[^=\n]+)? = (?:[\[{{]|set\(|dict\(|list\()", code
        )
        if "." in holder or ((found[2] or found[3]) and not is_new):
            if holder.partition(".")[0] not in own | _OF_THE_PROCESS:
                fed = (fed or set()) | _feeding(code, _statement(code, found.end() - bool(found[3])))
            is_asked = re.search(rf"\b{re.escape(holder.rpartition('.')[2])}\b", conditions)
            is_guard = is_guard or bool(is_asked) or "setdefault" in found[0]
    return fed, is_guard


def signs(source: Source, functions: Sequence[tuple[str, Node]] | None) -> Keeping:
    found: Keeping = {"names": {}, "cached": {}, "guards": [], "decorators": {}, "wrapped": []}
    outside, done = [], 0
    for name, node in functions or ():
        code = re.sub(_PROSE, "", source.text(node))
        decorators = " ".join(map(source.text, source.decorators_before(node)))
        mentioned = _mentioned(code)
        found["names"][name] = sorted({*found["names"].get(name, ()), *mentioned})
        if decorators:
            found["decorators"][name] = _words(decorators)
        fed, is_guard = _stores(code)
        if re.search(_CACHING, decorators):
            found["cached"][name] = found["names"][name]
        elif fed is not None:
            found["cached"][name] = sorted({*(fed & mentioned), *found["cached"].get(name, ())})
        if not name.endswith(".__init__") and (is_guard or re.search(_CACHING, code.partition("(")[2])):
            found["guards"].append(name)
        outside.append(source.between(done, node.start_byte))
        done = node.end_byte
    if functions is not None:
        code = re.sub(_PROSE, "", "".join([*outside, source.between(done, len(source.data))]))
        values = re.findall(r"(?m)^[ \t]*[\w.]+(?::[^=\n]+)? = ([\w.]+\((?:.*\)$|(?s:.*?)^[ \t]*\)$))", code)
        found["wrapped"] = _words(
            " ".join(each for each in values if re.search(_CACHING, each.partition("(")[0]))
        )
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
        called = {self._called(name) for _, name in above}
        is_stored = function[1] in self._files[function[0]]["cached"] or any(
            not called.isdisjoint(self._files[path]["cached"].get(name, ())) for path, name in above
        )
        return is_stored or any(map(self._is_wrapped, above)), guards

    def _is_wrapped(self, function: Function) -> bool:
        path, name = function
        is_handed = any(self._called(name) in each["wrapped"] for each in self._files.values())
        return is_handed or self._any_keeps(self._files[path]["decorators"].get(name, ()))

    def _any_keeps(self, decorators: Iterable[str]) -> bool:
        return any(
            self._called(name) == word
            for word in decorators
            for each in self._files.values()
            for name in (*each["cached"], *each["guards"])
        )
