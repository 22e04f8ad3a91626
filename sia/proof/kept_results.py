"""Which Python functions may run for one test file and leave a result that another uses.

The source shows which functions keep something, and the run shows what ran beneath them.
All the test files of a process share its modules. JavaScript's runners load them anew for each file.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import TYPE_CHECKING, TypeVar

from typing_extensions import TypedDict

from sia.code.executed import MODULE_CODE, Keeper

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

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
# Nothing calls these to get a result.
_NO_GUARD = r"\.__init__$|(?:^|\.)test(?:_\w*)?$"
# What is put here sets the scene for a while, and is no result.
_OF_THE_PROCESS = {"sys", "os"}
_PROSE = r"""(?s)\"\"\".*?\"\"\"|'''.*?'''|(?<!\S)#[^\n]*"""

_Place = TypeVar("_Place")


class Keeping(TypedDict):
    # Functions whose result others may use without running them: cached by a decorator, or put in a module's state.
    cached: list[str]
    # Functions that look for a result before they work it out. Whoever uses the result runs them.
    guards: list[str]
    # Functions that put an argument in a module's state. It is their caller that works it out.
    given: list[str]
    # The names that are handed to a cache outside any function, as in `rate = cache(fetch_rate)`.
    wrapped: list[str]


def _words(code: str) -> list[str]:
    return sorted(set(re.findall(r"[A-Za-z_]\w*", code)))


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
        # As in `Base.update(self, other)`, which calls a method of a class.
        if found[3] and re.match(r"_*[A-Z]+[a-z]\w*\.\w+\(self\b", code[found.start() :]):
            continue
        is_new = re.search(
            rf"(?<![\w.]){re.escape(holder)}(?::[^=\n]+)? = (?:[\[{{]|set\(|dict\(|list\()", code
        )
        if "." in holder or ((found[2] or found[3]) and not is_new):
            if holder.partition(".")[0] not in own | _OF_THE_PROCESS:
                fed = (fed or set()) | _feeding(code, _statement(code, found.end() - bool(found[3])))
            is_asked = re.search(rf"\b{re.escape(holder.rpartition('.')[2])}\b", conditions)
            is_guard = is_guard or bool(is_asked) or "setdefault" in found[0]
    return fed, is_guard


def _unaliased(code: str, aliases: Sequence[tuple[str, str]]) -> str:
    """With the original of each name that was imported as another."""
    words = _words(code)
    return " ".join([code, *(name for name, alias in aliases if alias in words)])


def signs(source: Source, functions: Sequence[tuple[str, Node]] | None) -> Keeping:
    found: Keeping = {"cached": [], "guards": [], "given": [], "wrapped": []}
    if functions is None:
        return found
    aliases = re.findall(r"\b(\w+) as (\w+)", source.between(0, len(source.data)))
    outside, done = [], 0
    for name, node in functions:
        code = re.sub(_PROSE, "", source.text(node))
        decorators = _unaliased(" ".join(map(source.text, source.decorators_before(node))), aliases)
        fed, is_guard = _stores(code)
        if fed is not None or re.search(_CACHING, decorators):
            found["cached"].append(name)
        elif not re.search(_NO_GUARD, name) and (is_guard or re.search(_CACHING, code.partition("(")[2])):
            found["guards"].append(name)
        parameters = set(re.findall(r"[(,*]\s*(\w+)(?=\s*[:=,)])", _statement(code, 0))) - {"self", "cls"}
        # One that yields sets the scene for a while.
        if fed and fed & parameters and not re.search(r"\byield\b", code):
            found["given"].append(name)
        outside.append(source.between(done, node.start_byte))
        done = node.end_byte
    code = re.sub(_PROSE, "", "".join([*outside, source.between(done, len(source.data))]))
    values = re.findall(r"(?m)^[ \t]*[\w.]+(?::[^=\n]+)? = ([\w.]+\((?:.*\)$|(?s:.*?)^[ \t]*\)$))", code)
    caches = (each for each in values if re.search(_CACHING, _unaliased(each.partition("(")[0], aliases)))
    found["wrapped"] = _words(_unaliased(" ".join(caches), aliases))
    return found


def keepers(
    ran: Mapping[_Place, tuple[str, Sequence[str]]],
    calls: Collection[tuple[_Place | None, _Place | None]],
    files: Mapping[str, Keeping],
    named: Callable[[set[_Place]], Mapping[str, Sequence[str]]],
) -> Iterator[Keeper]:
    """Of one test file. `ran` has each place's file and the functions around it. In `calls`, None is any place."""
    called: dict[_Place | None, set[_Place | None]] = defaultdict(set)
    for caller, each in calls:
        called[caller].add(each)
    handed = {word: path for path, each in files.items() for word in each["wrapped"]}
    starts: dict[tuple[str, str, bool], set[_Place | None]] = defaultdict(set)
    for place, (path, names) in ran.items():
        for name in names if path in files else ():
            if holder := handed.get(name.rpartition(".")[2]):
                starts[holder, name, True].add(place)
            if name == MODULE_CODE and "lambda" in files[path]["wrapped"]:
                starts[path, name, True].add(place)
            if name in files[path]["cached"] or name in files[path]["guards"]:
                starts[path, name, name in files[path]["cached"]].add(place)
            if name in files[path]["given"]:
                starts[path, name, True].update(each for each, those in called.items() if place in those)
    for keeper, first in starts.items():
        beneath = new = first | called[None]
        while new := {each for caller in new for each in called.get(caller, ())} - beneath:
            beneath = beneath | new
        yield Keeper(*keeper, named({each for each in ran if each in beneath or None in beneath}))
