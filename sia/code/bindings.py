"""What a name in a file is bound to: by its definitions, classes and imports."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import NamedTuple

from sia.code.facts import Import, Reference, Symbol
from sia.code.graph import Graph
from sia.code.languages import EXPLICIT, PACKAGED, SCRIPTS

_CLASS = r"((?:\w+\.)*[A-Z]\w*)"
_PLAIN = r"[(,]\s*\**([a-z_$][\w$]*)(?=\s*\??[:,=)])"
_TYPE_AFTER = rf"[(,]\s*([a-z_]\w*)(?:\??:\s*|\s+)(?:[&*]|mut )*{_CLASS}(?=\s*[,)=|<])"
_TYPE_BEFORE = rf"[(,]\s*{_CLASS}[\s*&]+\$?(\w+)(?=\s*[,)=])"
_ASSIGNED = (
    rf"(?m)^[ \t]*(?:\w+ )*\$?(\w+) :?= (?:(?:new |&)?{_CLASS}(?:(?:\.|::)new)?[({{][^(){{}}]*(?:[)}}];?)?$)?"
)
_DEFAULT = (
    r"(?m)^[ \t]*(?:export\s+default|export\s*=|module\.exports\s*=(?:\s*exports\s*=)?)\s*"
    r"(?:(?:async|abstract|function\*?|class)\s+|[\w.]+\((?=\w+\)))*([\w$]+)"
)


@lru_cache(maxsize=4096)
def parameter_classes(signature: str) -> dict[str, str]:
    """Each one's class, or an empty string when it has no plain one."""
    found = dict.fromkeys(re.findall(_PLAIN, signature), "") | dict(re.findall(_TYPE_AFTER, signature))
    return found | {name: kind for kind, name in re.findall(_TYPE_BEFORE, signature)}


def local_classes(body: list[str]) -> dict[str, str]:
    """The class of each local variable that is only ever given a new instance of it, and else an empty string."""
    found: dict[str, str] = {}
    for name, kind in re.findall(_ASSIGNED, "\n".join(line[:300] for line in body)):
        found[name] = kind if found.get(name, kind) == kind else ""
    return found


def export_aliases(script: str) -> dict[str, str]:
    """From each name that a script exports something under to its own name for it."""
    clauses = " ".join(re.findall(r"export\s*(?:type\s*)?\{([^{}]*)\}(?!\s*from)", script))
    names = {outer: local for local, outer in re.findall(r"\b([\w$]+)\s+as\s+([\w$]+)", clauses)}
    return names | {"default": found[1]} if (found := re.search(_DEFAULT, script)) else names


def _is_offered(module: str, name: str) -> bool:
    listed = re.search(r"(?m)^__all__\b[^=\n]*= *[\[(]([^\])*]*)[\])] *$", module)
    if listed and module.count("__all__") == 1:
        return name in re.findall(r"\w+", listed[1])
    return not name.startswith("_") or "__all__" in module


def _is_kept_back(script: str, name: str) -> bool:
    if name not in script:
        return False
    word = re.escape(name)
    is_own = re.search(rf"(?m)^(?:async )?(?:function\*?|class|const|let) {word}(?![\w$])", script)
    return bool(is_own) and not re.search(rf"\bexport(?:\s*\{{[^{{}}]*|[ \w]* ){word}\b|\bexports\b", script)


BODIES = ("function", "method", "test")
TYPES = ("class", "interface", "enum", "type", "model")
SELF = ("self", "this", "cls", "Self", "static")


class Bound(NamedTuple):
    # Empty for what is surely none of the project's definitions: a library's, or a parameter.
    path: str
    # None for the file itself, as a module.
    symbol: Symbol | None
    guessed: bool = False


NOT_OURS = Bound("", None)
# Probably none of the project's: a member of what a library gave.
LIBRARY = Bound("", None, True)
_OUTSIDE = [NOT_OURS]


def owner(symbol: Symbol) -> str:
    return symbol.qualified.removesuffix(symbol.name).removesuffix(".")


def _doubted(found: list[Bound], guessed: bool) -> list[Bound]:
    return [each._replace(guessed=True) for each in found] if guessed else found


class Bindings:
    """Each answer is empty when nothing binds the name, and so leaves room for a guess."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.text = cache(lambda path: graph.read(path) or "")
        self.language = cache(lambda path: file.language if (file := graph.file(path)) else "")
        self.defined = cache(self._defined)
        self._lines = cache(lambda path: self.text(path).split("\n"))
        self.renamed = cache(lambda path: export_aliases(self.text(path)))
        self._made = cache(lambda path, scope: local_classes(self._lines(path)[scope.line : scope.end_line]))
        self._around = cache(self._find_around)
        self._tops = cache(self._top_level)
        self._exports: dict[tuple[str, str], list[Bound]] = {}
        self._bases: dict[tuple[str, str], list[Bound]] = {}

    def line(self, path: str, number: int) -> str:
        return "".join(self._lines(path)[number - 1 : number])

    def _defined(self, path: str) -> dict[str, Symbol]:
        """Overloads are one definition, which the first stands for."""
        return {each.qualified: each for each in reversed(self.graph.facts(path).symbols)}

    def _top_level(self, path: str) -> dict[str, Symbol]:
        symbols = self.defined(path).values()
        modules = {each.qualified for each in symbols if each.kind == "module"}
        inner = {each.name: each for each in symbols if owner(each) in modules and each.kind != "method"}
        return inner | {each.name: each for each in symbols if not owner(each) and " " not in each.name}

    def imported(self, path: str, statement: Import) -> list[Bound]:
        resolver, language = self.graph.resolver, self.language(path)
        targets = resolver.resolve(path, language, statement)
        if not targets:
            return _OUTSIDE if resolver.is_external(path, language, statement) else []
        found = []
        for target in targets:
            if not target.is_module and statement.name != "*":
                name = statement.name or statement.module.rpartition(".")[2]
                found += _doubted(self.exported(target.path, name), target.guessed)
            else:
                rebound = self._rebound(path, target.path, statement.name) if language == "python" else []
                found += _doubted(rebound or [Bound(target.path, None)], target.guessed)
        return found

    def _rebound(self, path: str, module: str, name: str) -> list[Bound]:
        """After `from .echo import echo` in its `__init__.py`, a package's `echo` is no longer the module."""
        front = module.removesuffix("/__init__.py").rpartition("/")[0] + "/__init__.py"
        is_other = name.isidentifier() and front != path
        return [each for each in self.exported(front, name) if each.symbol] if is_other else []

    def can_see(self, path: str, statement: Import, line: int) -> bool:
        """An import inside a function holds only there."""
        function = next((each for each in self._around(path, statement.line) if each.kind in BODIES), None)
        return function is None or function.line <= line <= function.end_line

    def exported(self, path: str, name: str) -> list[Bound]:
        """What `name` is at the top of a file."""
        if (path, name) not in self._exports:
            self._exports[path, name] = []  # where a cycle of re-exports ends
            self._exports[path, name] = self._find_export(path, name)
        return self._exports[path, name]

    def _find_export(self, path: str, name: str) -> list[Bound]:
        symbol, statements = self._tops(path).get(name), self.graph.facts(path).imports
        # A script's `describe("total")` is a test's title, and binds no name.
        if symbol and not (symbol.kind == "test" and self.language(path) in SCRIPTS):
            return [Bound(path, symbol)]
        if named := [each for each in statements if each.alias == name]:
            # `export { a } from` binds no name in its own file, so an import of the same name comes first there.
            named = [each for each in named if each.kind != "export"] or named
            named = [each for each in named if self.can_see(path, each, 0)] or named
            return list(dict.fromkeys(found for each in named for found in self.imported(path, each)))
        if self.language(path) == "python" and any(each.alias.startswith(f"{name}.") for each in statements):
            return self.imported(path, Import(name, "", name, 0))
        if self.language(path) in SCRIPTS and (local := self.renamed(path).get(name)):
            return self.exported(path, local)
        for each in statements:
            is_plain = not each.name and self.language(path) not in EXPLICIT
            if not each.alias and (each.name == "*" or is_plain) and self._star_takes(path, each, name):
                modules = [module for module in self.imported(path, each) if module.path]
                if found := [one for module in modules for one in self.member(module, name) if one.path]:
                    return found
        return []

    def _star_takes(self, path: str, statement: Import, name: str) -> bool:
        """`export *` leaves out the default and what is not exported, and `import *` what `__all__` does."""
        language = self.language(path)
        texts = (self.text(each.path) for each in self.imported(path, statement) if each.path)
        if language == "python":
            return any(_is_offered(text, name) for text in texts)
        if language not in SCRIPTS or "require" in self.line(path, statement.line):
            return True
        return name != "default" and not any(_is_kept_back(text, name) for text in texts)

    def bases(self, path: str, symbol: Symbol) -> list[Bound]:
        key, facts = (path, symbol.qualified), self.graph.facts(path)
        if key not in self._bases:
            self._bases[key] = []
            outer = tuple(each for each in self._around(path, symbol.line) if each.kind in BODIES)
            self._bases[key] = [
                base
                for each in facts.references
                if each.kind == "extends" and symbol.line <= each.line <= symbol.end_line
                if self._class_at(path, each.line) == symbol
                for base in self._dotted(path, f"{each.receiver}.{each.name}".lstrip("."), outer)
            ]
        return self._bases[key]

    def _class_at(self, path: str, line: int) -> Symbol | None:
        return next((each for each in self._around(path, line) if each.kind in TYPES), None)

    def inherited(self, path: str, symbol: Symbol, name: str) -> list[Bound]:
        """The nearest base class's member. Outside when only a library's base class could have it."""
        waiting, seen, is_open = [*self.bases(path, symbol)], set(), False
        while waiting:
            base = waiting.pop(0)
            is_open |= not base.path
            if base.symbol and base not in seen:
                seen.add(base)
                if found := self.defined(base.path).get(f"{base.symbol.qualified}.{name}"):
                    return [Bound(base.path, found, base.guessed)]
                waiting += self.bases(base.path, base.symbol)
        return _OUTSIDE if is_open else []

    def member(self, bound: Bound, name: str) -> list[Bound]:
        path, symbol, guessed = bound
        if not path:
            return _OUTSIDE
        if symbol is None:
            found = self.exported(path, name)
            if not found and path.endswith("__init__.py"):
                found = [each for each in self.imported(path, Import(".", name, name, 0)) if each.path]
            return _doubted(found, guessed)
        own = self.own_member(bound, name)
        return (
            own if own or symbol.kind not in TYPES else _doubted(self.inherited(path, symbol, name), guessed)
        )

    def own_member(self, bound: Bound, name: str) -> list[Bound]:
        """Not one that it inherits."""
        path, symbol, guessed = bound
        if symbol and (own := self.defined(path).get(f"{symbol.qualified}.{name}")):
            return [Bound(path, own, guessed)]
        is_type = symbol and symbol.kind in TYPES
        return (
            _doubted(self._beside(path, f"{symbol.qualified}.{name}"), guessed) if symbol and is_type else []
        )

    def _beside(self, path: str, name: str) -> list[Bound]:
        """Among the files of its package."""
        if (language := self.language(path)) not in PACKAGED:
            return []
        siblings = set(self.graph.resolver.siblings(path, language))
        return [
            Bound(home, self.defined(home)[symbol.qualified])
            for home, symbol in self.graph.definitions(name)
            if home in siblings and ("." in name or self._tops(home).get(name) == symbol)
        ]

    def _find_around(self, path: str, line: int) -> list[Symbol]:
        """The innermost first."""
        return [
            each for each in reversed(self.graph.facts(path).symbols) if each.line <= line <= each.end_line
        ]

    def visible(self, path: str, name: str, line: int) -> list[Bound]:
        """What a name that is no local variable means on that line."""
        is_explicit = self.language(path) in EXPLICIT
        return self._visible(path, name, () if is_explicit else tuple(self._around(path, line)))

    def _visible(self, path: str, name: str, around: tuple[Symbol, ...]) -> list[Bound]:
        for scope in around:
            if scope.kind in BODIES:
                inner = self.defined(path).get(f"{scope.qualified}.{name}")
                if inner and inner.kind != "test":
                    return [Bound(path, inner)]
                if name in parameter_classes(scope.signature):
                    return _OUTSIDE
            elif self.language(path) not in EXPLICIT:
                found = [each for each in self.member(Bound(path, scope), name) if each.path]
                # A constructor has its class's name.
                if found and name != scope.name:
                    return found
        return self.exported(path, name) or self._beside(path, name)

    def _dotted(self, path: str, written: str, around: tuple[Symbol, ...]) -> list[Bound]:
        parts = written.split(".")
        aliases = {each.alias for each in self.graph.facts(path).imports}
        # `import a.b` binds the two names as one.
        cut = next((end for end in range(len(parts), 1, -1) if ".".join(parts[:end]) in aliases), 1)
        found = self._visible(path, ".".join(parts[:cut]), around)
        if not found and len(parts) > 1 and self.language(path) == "rust" and parts[0] in ("crate", "super"):
            return self.imported(path, Import("::".join(parts[:-1]), parts[-1], "", 0))
        for part in parts[cut:]:
            found = [each for bound in found for each in self.member(bound, part)]
        return found

    def _on_self(self, path: str, name: str, around: tuple[Symbol, ...], *, is_super: bool) -> list[Bound]:
        method = next((each for each in around if each.kind in BODIES and self._is_member(path, each)), None)
        holder = (
            owner(method) if method else next((each.qualified for each in around if each.kind in TYPES), "")
        )
        if not is_super and (own := self.defined(path).get(f"{holder}.{name}")):
            return [Bound(path, own)]
        home = [Bound(path, self.defined(path)[holder])] if holder in self.defined(path) else []
        return [
            each
            for bound in home or self._visible(path, holder, ())
            if bound.symbol
            for each in (
                self.inherited(bound.path, bound.symbol, name) if is_super else self.member(bound, name)
            )
        ]

    def _is_member(self, path: str, symbol: Symbol) -> bool:
        holder = self.defined(path).get(owner(symbol))
        return bool(owner(symbol)) and (holder is None or holder.kind not in BODIES)

    def is_super(self, path: str, use: Reference) -> bool:
        if use.receiver == "?":
            return (
                re.search(rf"\bsuper\([\w, ]*\)\.{re.escape(use.name)}\b", self.line(path, use.line))
                is not None
            )
        spelling = {"csharp": "base", "php": "parent", "rust": None}.get(self.language(path), "super")
        return use.receiver == spelling

    def resolve(self, path: str, use: Reference) -> list[Bound]:
        around = tuple(self._around(path, use.line))
        if (is_super := self.is_super(path, use)) or use.receiver in SELF:
            return self._on_self(path, use.name, around, is_super=is_super)
        head = use.receiver.partition(".")[0].lstrip("$")
        if head == "?" or head in SELF:
            return []
        for scope in (each for each in around if head and each.kind in BODIES):
            given = parameter_classes(scope.signature)
            kind = given.get(head, self._made(path, scope).get(head))
            # An import inside a function looks like an assignment in a script.
            if kind or head in given or (kind is not None and not self.exported(path, head)):
                is_known = kind and "." not in use.receiver and kind != "Any"
                return self._dotted(path, f"{kind}.{use.name}", ()) if is_known else []
        found = self._dotted(path, f"{use.receiver}.{use.name}".lstrip("."), around)
        return self.called(found)

    def called(self, found: list[Bound]) -> list[Bound]:
        """What `require` gives can be called, and is then the file's default export."""
        return [
            each
            for bound in found
            for each in (
                [bound] if bound.symbol or not bound.path else self.member(bound, "default") or _OUTSIDE
            )
        ]
