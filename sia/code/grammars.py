"""Tree-sitter's grammars and the queries over them: loading each once, and running them against a deadline."""

from __future__ import annotations

import os
import re
import sys
import time
import warnings
from functools import cache, lru_cache
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
from typing import NamedTuple

import tree_sitter

from sia.base import paths
from sia.code.facts import SYMBOL_KINDS
from sia.code.languages import QUERIES, Language

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from tree_sitter import Query, Tree


Captures = dict[str, list[tree_sitter.Node]]
Matches = list[tuple["Pattern", Captures]]
Found = dict[str, Matches]

# Processor time for parsing one file, and again for querying it.
SECONDS = 2.0
# The parser asks for text a piece at a time, and each request is a chance to stop it.
PIECE = 4096
# A query's cost grows with the square of the nesting. Written code stays far below these.
MAX_DEPTH = 250
MAX_OPEN_MATCHES = 2048


class Unusable(Exception):
    """A language's grammar or query cannot be loaded. The message says why."""


@cache
def grammar_of(language: Language) -> tree_sitter.Language:
    binding = _binding(language.grammar, _installed(language))
    if not language.entry.startswith("language") or not hasattr(binding, language.entry):
        offered = ", ".join(name for name in dir(binding) if name.startswith("language"))
        raise Unusable(f"{language.grammar} has no entry {language.entry}; it has {offered}")
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            grammar = tree_sitter.Language(getattr(binding, language.entry)())
        tree_sitter.Parser(grammar)
    except (TypeError, ValueError) as problem:
        raise Unusable(f"{language.grammar} does not fit this tree-sitter: {problem}") from problem
    return grammar


def _installed(language: Language) -> str:
    """The compiled grammar's file. The import system is not asked, as it may search the project."""
    name = language.grammar
    if not re.fullmatch(r"tree_sitter_\w+", name, re.ASCII):
        raise Unusable(f'its grammar must be named tree_sitter_NAME, not "{name}"')
    beside = os.path.dirname(os.path.dirname(tree_sitter.__file__))
    for folder in (beside, *(each for each in sys.path if _holds_packages(each, language.root))):
        for suffix in EXTENSION_SUFFIXES:
            path = os.path.join(folder, name, "_binding" + suffix)
            if os.path.isfile(path) and (not language.root or _is_distribution(folder, name)):
                return path
    raise Unusable(f"{name} is not installed beside SIA")


def _holds_packages(folder: str, root: str) -> bool:
    if os.path.basename(folder) not in ("site-packages", "dist-packages") or not os.path.isabs(folder):
        return False
    return not root or not _inside(folder, root) or _inside(folder, sys.prefix)


def _is_distribution(folder: str, name: str) -> bool:
    return any(each.startswith(f"{name}-") and each.endswith("-info") for each in os.listdir(folder))


def _inside(path: str, folder: str) -> bool:
    return paths.real(path).startswith(os.path.join(paths.real(folder), ""))


@cache
def _binding(name: str, path: str) -> ModuleType:
    # The package around the compiled file imports importlib.resources, which costs more than the rest together.
    loader = ExtensionFileLoader(f"{name}._binding", path)
    try:
        module = loader.create_module(ModuleSpec(loader.name, loader, origin=path))
        loader.exec_module(module)
    except ImportError as problem:
        raise Unusable(f"{name} does not load: {problem}") from problem
    return module


def query_source(language: Language) -> str:
    if not language.queries:
        raise Unusable("it has a grammar and no query")
    return "\n".join(_read_query(path, language.root) for path in language.queries)


def _read_query(path: str, root: str) -> str:
    try:
        if os.path.dirname(path) != QUERIES and not _inside(path, root):
            raise Unusable(f"its query {path} is outside the project")
        if not os.path.isfile(path):
            raise Unusable(f"its query {os.path.relpath(path, root or QUERIES)} is not a file")
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except (OSError, ValueError) as problem:
        raise Unusable(f"its query cannot be read: {problem}") from problem


@lru_cache(maxsize=64)
def compiled(language: Language, source: str) -> tree_sitter.Query:
    """Raises ValueError, with the position, for a bad query."""
    return tree_sitter.Query(grammar_of(language), source)


def parse(language: Language, source: bytes) -> tuple[tree_sitter.Tree, bool]:
    """The tree, and whether it is of the whole text. At the deadline the text seems to end."""
    deadline = time.thread_time() + SECONDS
    parsing, whole = True, True

    def read(offset: int, _point: tree_sitter.Point) -> bytes:
        nonlocal whole
        if not parsing:
            # The tree calls again for the text of each node that a predicate tests.
            return source[offset : offset + 256]
        if time.thread_time() > deadline:
            whole = False
            return b""
        return source[offset : offset + PIECE]

    tree = tree_sitter.Parser(grammar_of(language)).parse(read)
    parsing = False
    return tree, whole


def run(query: tree_sitter.Query, tree: tree_sitter.Tree) -> tuple[list[tuple[int, Captures]], bool]:
    """The matches, and whether they are all there."""
    deadline = time.thread_time() + SECONDS
    # The processor's clock is slower to read than the wall's, and is never ahead of it.
    earliest = time.monotonic() + SECONDS

    def late(_offset: int) -> bool:
        return time.monotonic() > earliest and time.thread_time() > deadline

    cursor = tree_sitter.QueryCursor(query, match_limit=MAX_OPEN_MATCHES)
    cursor.set_max_start_depth(MAX_DEPTH)
    found = cursor.matches(tree.root_node, progress_callback=late)
    return found, not (late(0) or cursor.did_exceed_match_limit)


# The capture that gives a pattern its purpose.
PURPOSES = {
    **{f"definition.{kind}": "definition" for kind in sorted(SYMBOL_KINDS)},
    "definition.none": "definition",
    "scope": "definition",
    "local": "local",
    "decorator": "decorator",
    "test": "test",
    "package": "package",
    "import.module": "import",
    "import.tree": "import",
    "call.name": "call",
    "call": "path",
    "extends": "path",
    "route.path": "route",
    "route.prefix": "prefix",
}
DETAILS = (
    "name",
    "owner",
    "body",
    "import.name",
    "import.alias",
    "call.receiver",
    "route.method",
    "route.handler",
    "route.scope",
)

# Strings and comments are matched too, so that an @ inside one is passed over.
_CAPTURE = re.compile(r'"(?:[^"\\]|\\.)*"|;.*|@([\w.]+)')
_NEEDS = re.compile(r"^; needs: (.+)", re.MULTILINE)
_left_out: dict[Language, tuple[str, ...]] = {}


class Pattern(NamedTuple):
    place: int
    capture: str
    kind: str
    settings: dict[str, str | None]
    test: re.Pattern[str] | None


class Reader(NamedTuple):
    query: Query
    patterns: list[Pattern]

    def find(self, tree: Tree) -> tuple[Found, bool]:
        """Every match, under its pattern's purpose, and whether they are all there."""
        found: Found = {purpose: [] for purpose in ("", *PURPOSES.values())}
        patterns = self.patterns
        lists = [found[PURPOSES.get(pattern.capture, "")] for pattern in patterns]
        matches, whole = run(self.query, tree)
        for place, captures in matches:
            pattern = patterns[place]
            if pattern.capture in captures:
                lists[place].append((pattern, captures))
        return found, whole


def reader_for(language: Language, text: str) -> Reader | str:
    """The language's query, ready to run on `text`, or why there is none.

    Compiling a query costs more than reading a file with it. So a process starts with only the paragraphs that
    its first file needs, and compiles the whole query when another file needs more.
    """
    paragraphs = _paragraphs(language)
    left_out = _left_out.get(language)
    if left_out is None:
        left_out = tuple(
            each for each, words in paragraphs.items() if not any(word in text for word in words)
        )
    elif any(word in text for each in left_out for word in paragraphs[each]):
        left_out = ()
    _left_out[language] = left_out
    return reader_of(language, left_out)


@cache
def _paragraphs(language: Language) -> dict[str, list[str]]:
    """Each paragraph with a `; needs:` line, and the words of which a file must hold one for it to match."""
    try:
        source = query_source(language)
    except Unusable:
        return {}
    return {each: needs[1].split() for each in source.split("\n\n") if (needs := _NEEDS.search(each))}


@cache
def reader_of(language: Language, left_out: tuple[str, ...]) -> Reader | str:
    try:
        grammar_of(language)
        source = "\n\n".join(each for each in query_source(language).split("\n\n") if each not in left_out)
        query = compiled(language, source)
        captures = [query.capture_name(each) for each in range(query.capture_count)]
        for name in captures:
            if name not in PURPOSES and name not in DETAILS and not name.startswith("_"):
                return f"its query has a capture that SIA does not know, @{name}"
        return Reader(
            query, [_pattern(query, place, source.encode()) for place in range(query.pattern_count)]
        )
    except Unusable as problem:
        return str(problem)
    except (ValueError, re.error) as problem:
        return f"its query is not valid: {problem}"


def _pattern(query: Query, place: int, source: bytes) -> Pattern:
    written = source[query.start_byte_for_pattern(place) : query.end_byte_for_pattern(place)].decode()
    capture = next((name for name in _CAPTURE.findall(written) if name in PURPOSES), "")
    settings = query.pattern_settings(place)
    test = settings.get("test")
    return Pattern(place, capture, capture.rpartition(".")[2], settings, re.compile(test) if test else None)
