"""Matching a use to definitions by name alone, when nothing binds it."""

from __future__ import annotations

from functools import cache

from sia.code import roles
from sia.code.bindings import BODIES, Bindings, Bound, owner
from sia.code.facts import Reference
from sia.code.graph import key
from sia.code.languages import SCRIPTS

_FEW = 3
_KIN = (SCRIPTS, {"c", "cpp"}, {"java", "kotlin", "scala"})
# What strings, collections, files and promises answer to in most languages, in the spelling of `key`.
_EVERYDAY = frozenset(
    """add all any append apply bind call catch clear clone close collect concat contains copy count decode delete
    each emit encode endswith entries equals error every exec exists expect extend filter find first flush foreach
    format get group has hashcode includes index indexof insert into isempty items iter join keys last len length
    lock log lower map match max min name new next on open pop push put read reduce remove replace reverse search
    send set setdefault shift size slice some sort split startswith string strip sum test then tostring trim type
    unwrap update upper value values write""".split()  # noqa: SIM905
)


def are_kin(language: str, other: str) -> bool:
    """Whether code in one can call code in the other."""
    return language == other or any(language in each and other in each for each in _KIN)


class Guesses:
    """A toss-up is not guessed."""

    def __init__(self, bindings: Bindings) -> None:
        self._bindings = bindings
        self._graph = graph = bindings.graph
        self._named = cache(self._find_named)
        self._of = cache(self._find)
        self._near = cache(lambda path: {path, *(edge.target for edge in graph.imports(path))})

    def _find_named(self, name: str, language: str) -> list[tuple[str, str, bool]]:
        """Each definition's path and qualified name, and whether any file may use it."""
        query = """SELECT DISTINCT path, qualified, language, role FROM symbol JOIN file ON id = file
            WHERE key = ? AND kind != 'test' ORDER BY path, qualified"""
        return [
            (path, qualified, role == roles.SOURCE)
            for path, qualified, its_language, role in self._graph.db.execute(query, (key(name),))
            if are_kin(language, its_language) and qualified.rpartition(".")[2] == name
        ]

    def may_be_global(self, path: str, name: str) -> bool:
        """In Python and in a module of JavaScript, a name that is not imported is local or built in."""
        language, imports = self._bindings.language(path), self._graph.facts(path).imports
        if any(each.alias == name for each in imports):
            return True
        return not imports if language in SCRIPTS else language not in ("python", "go")

    def of(self, path: str, use: Reference) -> list[Bound]:
        return self._of(path, Reference(use.name, use.receiver, 0))

    def _find(self, path: str, use: Reference) -> list[Bound]:
        if not use.receiver and not self.may_be_global(path, use.name):
            return []
        language, near = self._bindings.language(path), self._near(path)
        is_strict = language in SCRIPTS or language in ("python", "go", "rust")
        found = [
            (home, qualified)
            for home, qualified, is_source in self._named(use.name, language)
            if (is_source or home in near) and not (is_strict and ("." in qualified) != bool(use.receiver))
        ]
        bounds = (
            Bound(home, self._bindings.defined(home)[name], True) for home, name in _likely(found, use, near)
        )
        return [each for each in bounds if not self._is_local(each)]

    def _is_local(self, bound: Bound) -> bool:
        """A function inside a function is out of others' sight, unlike a method of an object made there."""
        if bound.symbol is None or bound.symbol.kind == "method":
            return False
        holder = self._bindings.defined(bound.path).get(owner(bound.symbol))
        return holder is not None and holder.kind in BODIES


def _likely(found: list[tuple[str, str]], use: Reference, near: set[str]) -> list[tuple[str, str]]:
    receiver = use.receiver.rpartition(".")[2].lstrip("$@#")
    # `cart.total()` points to `Cart.total`, and `Math.max()` to no other class's `max`.
    hint = key(f".{receiver}.{use.name}")
    hinted = [each for each in found if receiver and key(f".{each[1]}").endswith(hint)]
    if hinted or (receiver.istitle() and receiver == use.receiver):
        found = hinted
    elif key(use.name) in _EVERYDAY or use.name.startswith("__"):
        return []
    close = [each for each in found if each[0] in near] if len(found) <= _FEW**2 else []
    return next((each for each in (close, found) if 0 < len(each) <= _FEW), [])
