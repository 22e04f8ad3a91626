"""The languages, and which one a file is in. A new one is a row of `ROWS`, with its query in `queries/`."""

from __future__ import annotations

import os
import zlib
from typing import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

QUERIES = os.path.join(os.path.dirname(__file__), "queries")


class Language(NamedTuple):
    name: str
    # The grammar's module. Empty when there is none.
    grammar: str = ""
    # The function of that module that gives the grammar.
    entry: str = "language"
    # The paths of the query files, which are read as one.
    queries: tuple[str, ...] = ()
    # The project whose config added the language. Empty for one of SIA's own.
    root: str = ""
    # The module of `sia.code.imports`, and its class, that resolves its imports. Loaded only when a file needs it.
    family: str = "generic.Generic"
    # Whether a file uses its package's other files with no import.
    is_packaged: bool = False
    # Whether a bare name is never a method of the enclosing class, and a plain import gives no names.
    is_explicit: bool = False


def _parsed(
    name: str, grammar: str = "", entry: str = "language", queries: str = "", **scoping: Any
) -> Language:
    paths = tuple(f"{QUERIES}{os.sep}{each}.scm" for each in (queries or name).split())
    return Language(name, f"tree_sitter_{grammar or name}", entry, paths, **scoping)


_SCRIPT: dict[str, Any] = {"family": "javascript.JavaScript", "is_explicit": True}
_NAMESPACED: dict[str, Any] = {"family": "namespaces.Namespaces", "is_packaged": True}


# Beside each language: its extensions, whole file names, and after `#!` the programs that run it.
ROWS = (
    (
        _parsed("python", family="python.Python", is_explicit=True),
        ".py .pyi .pyw SConstruct SConscript #!python #!pypy",
    ),
    (
        _parsed("javascript", queries="javascript jsx ecmascript", **_SCRIPT),
        ".js .jsx .mjs .cjs #!node #!nodejs #!bun",
    ),
    (
        _parsed("typescript", "typescript", "language_typescript", "typescript ecmascript", **_SCRIPT),
        ".ts .mts .cts #!deno #!ts-node #!tsx",
    ),
    (_parsed("tsx", "typescript", "language_tsx", "typescript jsx ecmascript", **_SCRIPT), ".tsx"),
    (_parsed("vue", "typescript", "language_typescript", "typescript ecmascript", **_SCRIPT), ".vue"),
    (_parsed("svelte", "typescript", "language_typescript", "typescript ecmascript", **_SCRIPT), ".svelte"),
    (_parsed("go", family="go.Go", is_packaged=True, is_explicit=True), ".go"),
    (_parsed("rust", family="rust.Rust", is_explicit=True), ".rs"),
    (_parsed("java", **_NAMESPACED), ".java"),
    (_parsed("kotlin", **_NAMESPACED), ".kt .kts"),
    (_parsed("swift", family="swift.Swift", is_packaged=True), ".swift"),
    (_parsed("php", entry="language_php", is_explicit=True), ".php .phtml #!php"),
    (_parsed("ruby"), ".rb .rake .gemspec .ru Rakefile Gemfile #!ruby"),
    (_parsed("scala", **_NAMESPACED), ".scala .sc .sbt"),
    (_parsed("elixir"), ".ex .exs #!elixir"),
    (_parsed("dart"), ".dart"),
    (_parsed("c"), ".c"),
    # A `.h` file may be either language, and the C++ grammar reads both.
    (_parsed("cpp", queries="cpp c"), ".cpp .cc .cxx .c++ .h .hpp .hh .hxx .ino .cu .cuh"),
    (_parsed("csharp", "c_sharp", **_NAMESPACED), ".cs .csx"),
    (_parsed("bash"), ".sh .bash .zsh .bats #!sh #!bash #!zsh #!dash #!ksh"),
    (_parsed("lua", is_explicit=True), ".lua #!lua #!luajit"),
    (_parsed("zig", is_explicit=True), ".zig"),
    (_parsed("perl"), ".pl .pm .t #!perl"),
    (_parsed("ocaml", entry="language_ocaml"), ".ml .mli"),
    (_parsed("haskell"), ".hs #!runghc #!runhaskell"),
    (_parsed("sql"), ".sql"),
    (Language("prisma"), ".prisma"),
    (Language("assembly"), ".asm .s"),
    (Language("astro"), ".astro"),
    (Language("clojure"), ".clj .cljs .cljc"),
    (Language("coffeescript"), ".coffee"),
    (Language("css"), ".css"),
    (Language("cython"), ".pyx .pxd .pxi"),
    (Language("elm"), ".elm"),
    (Language("erlang"), ".erl .hrl #!escript"),
    (Language("fortran"), ".f .f90 .f95 .for"),
    (Language("fsharp"), ".fs .fsi .fsx"),
    (Language("graphql"), ".graphql .gql"),
    (Language("groovy"), ".groovy .gradle Jenkinsfile #!groovy"),
    (Language("julia"), ".jl #!julia"),
    (Language("less"), ".less"),
    (Language("lisp"), ".lisp .el .scm .rkt"),
    (Language("nim"), ".nim"),
    (Language("nix"), ".nix"),
    (Language("objective-c"), ".m .mm"),
    (Language("powershell"), ".ps1 .psm1 #!pwsh"),
    (Language("proto"), ".proto"),
    (Language("r"), ".r #!Rscript"),
    (Language("scss"), ".scss .sass"),
    (Language("solidity"), ".sol"),
    (Language("terraform"), ".tf .hcl"),
    (Language("visual-basic"), ".vb"),
)
_BY_NAME = {language.name: language for language, _ in ROWS}
_BY_MARK = {mark: language for language, marks in ROWS for mark in marks.split()}
SCRIPTS = frozenset(each.name for each, _ in ROWS if each.family == _SCRIPT["family"])
PACKAGED = frozenset(each.name for each, _ in ROWS if each.is_packaged)
EXPLICIT = frozenset(each.name for each, _ in ROWS if each.is_explicit)


def built_in(name: str) -> Language:
    """SIA's own row for a language, or a blank one."""
    return _BY_NAME.get(name) or Language(name)


class Languages:
    """SIA's own languages, with those of a project's config laid over them."""

    def __init__(self, root: str, configured: Mapping[str, Any] | None = None) -> None:
        self.root = root
        self.configured = {name.lower(): entry for name, entry in (configured or {}).items()}
        self._added = {name: _added(root, name, entry) for name, entry in self.configured.items()}
        self._marks = {
            "." + extension.lower().lstrip("."): self._added[name]
            for name, entry in self.configured.items()
            for extension in entry.get("extensions", ())
        }

    def of(self, path: str, first_line: str = "") -> Language | None:
        name = path[path.rfind("/") + 1 :]
        dot = name.rfind(".")
        mark = name[dot:].lower() if dot >= 0 else name
        if self._marks and (added := self._by_ending(name.lower())):
            return added
        found = _BY_MARK.get(mark)
        if found is None and first_line.startswith("#!"):
            found = _BY_MARK.get("#!" + _program(first_line))
        return found and self._added.get(found.name, found)

    def named(self, name: str) -> Language | None:
        return self._added.get(name.lower()) or _BY_NAME.get(name.lower())

    def names(self) -> list[str]:
        return sorted({*_BY_NAME, *self._added})

    def without_grammar(self) -> list[str]:
        """The languages whose grammar is not installed, as where it has no wheel."""
        from importlib.util import find_spec

        return [
            name
            for name in self.names()
            if (language := self.named(name))
            and language.grammar.isidentifier()
            and find_spec(language.grammar) is None
        ]

    def stamp(self) -> str:
        """Changes when the same text might give other facts."""
        paths = sorted(entry.path for entry in os.scandir(QUERIES))
        paths += [path for each in self._added.values() if each.root for path in each.queries]
        state = (sorted(self.configured.items()), [_version(path) for path in paths], self.without_grammar())
        return f"{zlib.crc32(ascii(state).encode()):08x}"

    def _by_ending(self, name: str) -> Language | None:
        return next((language for mark, language in self._marks.items() if name.endswith(mark)), None)


def _added(root: str, name: str, entry: Mapping[str, Any]) -> Language:
    own = built_in(name)
    grammar, query = entry.get("grammar"), entry.get("query")
    if not grammar and not query:
        return own
    return Language(
        name,
        grammar or own.grammar,
        entry.get("entry") or ("language" if grammar and grammar != own.grammar else own.entry),
        (os.path.join(root, query),) if query else own.queries,
        root,
    )


def _program(shebang: str) -> str:
    words = (word.rpartition("/")[2] for word in shebang[2:200].split())
    program = next((word for word in words if word != "env" and word[:1] != "-" and "=" not in word), "")
    return program.rstrip("0123456789.")


def _version(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns
