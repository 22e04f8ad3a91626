"""The stored graph: each file's facts, its symbols by name, and the imports between files."""

from __future__ import annotations

import json
import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sia.base import text
from sia.code.facts import Facts, Import, Symbol, unpack

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable
    from sqlite3 import Connection

    from sia.code.imports.resolver import Resolver
    from sia.code.languages import Languages

SCHEMA = """
CREATE TABLE file (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, language TEXT, role TEXT, lines INTEGER, fault TEXT, hash TEXT,
    signature INTEGER);
CREATE INDEX file_by_role ON file (role, path);
CREATE TABLE facts (file INTEGER PRIMARY KEY, body TEXT);
CREATE TABLE usage (file INTEGER PRIMARY KEY, state TEXT, package TEXT, imports TEXT, names TEXT);
CREATE INDEX usage_by_state ON usage (state);
CREATE TABLE symbol (
    key TEXT, file INTEGER, line INTEGER, qualified TEXT, kind TEXT, PRIMARY KEY (file, line, qualified)) WITHOUT ROWID;
CREATE INDEX symbol_by_key ON symbol (key, kind);
CREATE TABLE edge (
    source INTEGER, target INTEGER, line INTEGER, guessed INTEGER, PRIMARY KEY (source, target)) WITHOUT ROWID;
CREATE INDEX edge_by_target ON edge (target);
"""
# A file of one of these names is imported without being named.
_UNNAMED = {"__init__", "conftest", "index", "mod", "lib", "main"}
_FILE = "SELECT id, path, language, role, lines, fault, hash FROM file"
_EDGE = (
    "SELECT s.path, t.path, line, guessed FROM edge JOIN file s ON s.id = source JOIN file t ON t.id = target"
)


class File(NamedTuple):
    id: int
    path: str
    # Empty for text in no known language.
    language: str
    # One of those in `roles`. Empty for a file that was skipped.
    role: str
    lines: int
    # Why it was skipped or read only in part. Empty when it was read whole.
    fault: str
    hash: str


class Definition(NamedTuple):
    path: str
    symbol: Symbol


class Edge(NamedTuple):
    """`source` imports `target`. The line is 0 where the language does so with no statement."""

    source: str
    target: str
    line: int
    guessed: bool


class Rows(NamedTuple):
    """A file's facts in the form that is stored, which the process that parsed it can work out."""

    body: str
    package: str
    imports: str
    names: str
    symbols: list[tuple[str, int, str, str]]


def key(name: str) -> str:
    return name.replace("_", "").lower()


def rows(facts: Facts, body: str) -> Rows:
    used = {each.name for each in facts.references} | {each.name for each in facts.imports}
    used |= {each.handler.rpartition(".")[2] for each in facts.routes}
    symbols = [(key(each.name), each.line, each.qualified, each.kind) for each in facts.symbols]
    return Rows(body, facts.package, json.dumps(facts.imports), f" {' '.join(sorted(used))} ", symbols)


class Graph:
    def __init__(self, db: Connection, root: str, languages: Languages) -> None:
        self.db = db
        self.root = root
        self.languages = languages
        self._facts: dict[str, Facts] = {}

    @cached_property
    def files(self) -> dict[str, File]:
        """Every file of the project, skipped ones too, in the order of their paths."""
        return {row[1]: File._make(row) for row in self.db.execute(f"{_FILE} ORDER BY path")}

    def file(self, path: str) -> File | None:
        row = self.db.execute(f"{_FILE} WHERE path = ?", (path,)).fetchone()
        return File._make(row) if row else None

    def of_role(self, role: str, languages: Collection[str] = ()) -> dict[int, str]:
        """Paths by id, in any language unless some are named."""
        only = f"AND language IN ({','.join('?' * len(languages))})" if languages else ""
        return dict(
            self.db.execute(
                f"SELECT id, path FROM file WHERE role = ? {only} ORDER BY path", (role, *languages)
            )
        )

    def read(self, path: str) -> str | None:
        """The text of a file that the index has read, so never of a secrets file or through a link."""
        file = self.file(path)
        return text.try_read(os.path.join(self.root, path)) if file and file.role else None

    def facts(self, path: str) -> Facts:
        if path not in self._facts:
            query = "SELECT body FROM facts JOIN file ON id = file WHERE path = ?"
            row = self.db.execute(query, (path,)).fetchone()
            self._facts[path] = unpack(row[0]) if row else Facts()
        return self._facts[path]

    def definitions(self, name: str) -> list[Definition]:
        """The symbols whose qualified name is `name`, or ends in it."""
        query = "SELECT path, qualified FROM symbol JOIN file ON id = file WHERE key IN (?, ?)"
        found = self.db.execute(query, (key(name.rpartition(".")[2]), key(name)))
        return [
            Definition(path, symbol)
            for path in sorted({path for path, qualified in found if f".{qualified}".endswith(f".{name}")})
            for symbol in self.facts(path).symbols
            if f".{symbol.qualified}".endswith(f".{name}")
        ]

    def mentioning(self, name: str) -> list[str]:
        """The files that call, extend, import or route to something of this name."""
        query = "SELECT path FROM usage JOIN file ON id = file WHERE instr(names, ?) ORDER BY path"
        return [path for (path,) in self.db.execute(query, (f" {name} ",))]

    def _edges(self, condition: str, *values: str) -> list[Edge]:
        found = self.db.execute(f"{_EDGE} {condition} ORDER BY 1, 2", values)
        return [Edge(source, target, line, bool(guessed)) for source, target, line, guessed in found]

    def edges(self) -> list[Edge]:
        return self._edges("")

    def imports(self, path: str) -> list[Edge]:
        return self._edges("WHERE s.path = ?", path)

    def importers(self, path: str) -> list[Edge]:
        return self._edges("WHERE t.path = ?", path)

    def importing_sources(self, path: str) -> list[str]:
        return [edge.source for edge in self._edges("WHERE t.path = ? AND line AND +s.role = 'source'", path)]

    def fan_in(self, file: int) -> int:
        """How many source files import this one by name."""
        query = "SELECT count(*) FROM edge CROSS JOIN file ON id = source WHERE target = ? AND line AND role = 'source'"
        return int(self.db.execute(query, (file,)).fetchone()[0])

    def fan_out(self, file: int) -> int:
        """How many of the project's files this one imports by name."""
        return int(
            self.db.execute("SELECT count(*) FROM edge WHERE source = ? AND line", (file,)).fetchone()[0]
        )

    def census(self) -> list[tuple[bool, str, str, int]]:
        """How many files there are, by whether they were read, by fault and by language."""
        return self.db.execute(
            "SELECT role != '', fault, language, count(*) FROM file GROUP BY 1, 2, 3"
        ).fetchall()

    def sizes(self) -> tuple[int, int]:
        """The numbers of symbols and of edges."""
        symbols, edges = self.db.execute(
            "SELECT (SELECT count(*) FROM symbol), count(*) FROM edge"
        ).fetchone()
        return symbols, edges

    def unclear(self) -> list[str]:
        """The files with an import that looks like the project's own, and leads to no file."""
        query = "SELECT path FROM usage JOIN file ON id = file WHERE state = 'unclear' ORDER BY path"
        return [path for (path,) in self.db.execute(query)]

    @cached_property
    def _ids(self) -> dict[str, int]:
        return dict(self.db.execute("SELECT path, id FROM file ORDER BY path"))

    @cached_property
    def resolver(self) -> Resolver:
        from sia.code.imports.resolver import Resolver

        query = "SELECT path, package FROM usage JOIN file ON id = file WHERE package != '' ORDER BY path"
        return Resolver(self._ids.keys(), self.read, lambda: dict(self.db.execute(query)))

    def put(self, file: File, signature: int, facts: Rows | None) -> int:
        """Store a file, whose `id` is ignored, and give the id that it has. `link` then resolves its imports."""
        db = self.db
        if known := db.execute("SELECT id FROM file WHERE path = ?", (file.path,)).fetchone():
            package = db.execute("SELECT package FROM usage WHERE file = ?", known).fetchone()
            if package and package[0] != (facts.package if facts else ""):
                db.execute("UPDATE usage SET state = 'new'")
            self._clear(known[0])
        row = (known and known[0], *file[1:], signature)
        number = db.execute("REPLACE INTO file VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
        if facts:
            db.execute("INSERT INTO facts VALUES (?, ?)", (number, facts.body))
            db.execute("INSERT INTO usage VALUES (?, 'new', ?, ?, ?)", (number, *facts[1:4]))
            db.executemany(f"INSERT OR IGNORE INTO symbol VALUES (?, {number}, ?, ?, ?)", facts.symbols)
        return number or 0

    def _clear(self, number: int) -> None:
        for table, column in (("facts", "file"), ("usage", "file"), ("symbol", "file"), ("edge", "source")):
            self.db.execute(f"DELETE FROM {table} WHERE {column} = ?", (number,))

    def drop(self, number: int) -> None:
        self._clear(number)
        importers = "SELECT source FROM edge WHERE target = ?"
        self.db.execute(f"UPDATE usage SET state = 'new' WHERE file IN ({importers})", (number,))
        self.db.execute("DELETE FROM edge WHERE target = ?", (number,))
        self.db.execute("DELETE FROM file WHERE id = ?", (number,))

    def unsettle(self, came_or_went: Collection[str], edited: Iterable[str]) -> None:
        """Mark for `link` the files whose imports may now lead somewhere else."""
        from sia.code.imports.resolver import shapes_resolution

        names = {path.rpartition("/")[2].partition(".")[0] for path in came_or_went} - {""}
        if len(names) > 24 or names & _UNNAMED or any(map(shapes_resolution, [*came_or_went, *edited])):
            self.db.execute("UPDATE usage SET state = 'new'")
        elif names:
            unsure = ["state = 'unclear'", "package != ''", "file IN (SELECT source FROM edge WHERE guessed)"]
            if any(path.endswith(".rs") for path in came_or_went):
                # A path that is spelled out in code is not among the stored imports.
                unsure.append("file IN (SELECT id FROM file WHERE language = 'rust')")
            tests = " OR ".join([*unsure, *["instr(imports, ?)"] * len(names)])
            self.db.execute(
                f"UPDATE usage SET state = 'new' WHERE {tests}", [json.dumps(n)[1:-1] for n in names]
            )

    def is_linked(self) -> bool:
        return self.db.execute("SELECT 1 FROM usage WHERE state = 'new' LIMIT 1").fetchone() is None

    def link(self) -> None:
        query = "SELECT id, path, language, imports FROM usage JOIN file ON id = file WHERE state = 'new'"
        for number, path, language, imports in self.db.execute(query).fetchall():
            targets, state = self._targets(path, language, [*map(Import._make, json.loads(imports))])
            self.db.execute("DELETE FROM edge WHERE source = ?", (number,))
            self.db.executemany(
                f"INSERT INTO edge VALUES ({number}, ?, ?, ?)",
                [
                    (self._ids[target], line, guessed)
                    for target, (guessed, line) in targets.items()
                    if target != path
                ],
            )
            self.db.execute("UPDATE usage SET state = ? WHERE file = ?", (state, number))

    def _targets(
        self, path: str, language: str, imports: list[Import]
    ) -> tuple[dict[str, tuple[bool, int]], str]:
        resolver, state = self.resolver, "linked"
        targets: dict[str, tuple[bool, int]] = {}
        for imported in (*imports, *resolver.spelled(path, language)):
            found = resolver.resolve(path, language, imported)
            if not found and not resolver.is_external(path, language, imported):
                state = "unclear"
            for target in found:
                how = (target.guessed, imported.line)
                targets[target.path] = min(targets.get(target.path, how), how)
        for target in resolver.implicit(path, language):
            targets.setdefault(target.path, (target.guessed, 0))
        return targets, state
