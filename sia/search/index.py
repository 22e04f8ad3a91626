"""The index of a folder, in one SQLite file: its files, their graph, their words and its commits.

Every use first brings it up to date. Each batch is one transaction, so a killed update goes on where it stopped.
"""

from __future__ import annotations

import json
import os
import stat
import time
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from sia.base import paths, text, tree
from sia.code import commits, graph, roles
from sia.code.languages import Languages
from sia.search import lexicon, watchlist
from sia.search.passages import Passage
from sia.store import caches, layout

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

    from sia.search.file_reader import Job, Reading
    from sia.search.watchlist import Watchlist
    from sia.store.store import Store

    # What is being done, how much of it is done, and how much there is.
    Progress = Callable[[str, int, int], None]


T = TypeVar("T")

CORPUS_OF_ROLE = {
    roles.SOURCE: "source",
    roles.TEST: "test",
    roles.DOC: "doc",
    roles.CONFIG: "config",
    roles.EXAMPLE: "aside",
    roles.GENERATED: "aside",
}
_SCHEMA = f"""
{graph.SCHEMA} {commits.SCHEMA} {lexicon.schema([*dict.fromkeys(CORPUS_OF_ROLE.values()), "commit"])}
CREATE TABLE passages (file INTEGER PRIMARY KEY, body TEXT);
CREATE TABLE embedded (file INTEGER, position INTEGER, key TEXT, PRIMARY KEY (file, position));
CREATE INDEX embedded_by_key ON embedded (key)"""


class Index(caches.Cache):
    """Everything but `use` is for the work that `use` is given."""

    graph: graph.Graph
    commits: commits.Commits
    update: Update

    def __init__(self, root: str, cache: str | None, languages: Mapping[str, Any] | None = None) -> None:
        self.root = root
        self.cache = cache
        self.languages = Languages(root, languages)
        super().__init__(
            cache and os.path.join(cache, layout.CODE_INDEX), _SCHEMA, f"{self.languages.stamp()} {root}"
        )

    @classmethod
    def of(cls, store: Store) -> Index:
        return cls(store.root, store.path("cache"), store.config.get("languages"))

    def use(
        self, work: Callable[[Index], T], progress: Progress = lambda *_: None, *, briefly: bool = False
    ) -> T:
        """Catch up with the folder, then do `work` on one consistent state. It may be done twice.

        With `briefly`, a catch-up of more than a second or two raises `FarBehind` instead.
        """

        def attempt() -> T:
            try:
                self.open()
                self.graph = graph.Graph(self.db, self.root, self.languages)
                self.commits = commits.Commits(self.db)
                self.update = _catch_up(self, progress, briefly)
                _begin_reading(self)
                return work(self)
            finally:
                self.close()

        return self.recovering(attempt)

    def passages(self, file: int) -> list[Passage]:
        (body,) = self.db.execute("SELECT body FROM passages WHERE file = ?", (file,)).fetchone()
        return [*map(Passage._make, json.loads(body))]

    def corpus(self, name: str) -> lexicon.Corpus:
        return lexicon.Corpus(self.db, name)

    def corpus_of(self, role: str) -> lexicon.Corpus:
        return self.corpus(CORPUS_OF_ROLE[role])


# Below this, starting workers takes longer than the work.
_BYTES_FOR_WORKERS = 400_000
_BYTES_BRIEFLY = 5_000_000
_SECONDS_A_TRANSACTION = 0.5


class FarBehind(Exception):
    """Catching up would take longer than the caller can wait."""


class Update(NamedTuple):
    read: int
    removed: int
    # Files whose names are not UTF-8, which cannot be stored.
    misnamed: int


def _is_storable(path: str) -> bool:
    return path.isascii() or path.encode("utf-8", "ignore").decode() == path


def _survey(
    index: Index, known: Collection[str], now: int
) -> tuple[dict[str, os.stat_result], Watchlist | None]:
    """The project's files, and the watchlist to keep once they are all stored, if it has changed."""
    root, watched = index.root, json.loads(index.noted("watchlist") or "{}")
    changes = watchlist.moved(root, watched)
    if watched and (same := watchlist.confirmed(root, watched, changes, now)):
        return tree.own_statuses(
            root, [*known, *json.loads(index.noted("misnamed") or "[]")]
        ), same if changes else None
    present = tree.statuses(root)
    # A new rule may uncover a folder that was ignored, below one that has not changed.
    has_new_rules = any(not path.endswith(("/", "index")) for path in changes if path)
    unchanged = {} if has_new_rules else {path: each for path, each in watched.items() if path not in changes}
    emptied = [path for path, status in changes.items() if status and path.endswith("/") and unchanged]
    fresh = watchlist.take(root, [*present, *emptied], unchanged, now)
    if unchanged and any(path.endswith(".gitignore") for path in fresh.keys() - watched.keys()):
        fresh = watchlist.take(root, present, {}, now)
    return present, fresh if fresh != watched else None


def _jobs(index: Index, changed: dict[str, tuple[os.stat_result, int]]) -> list[Job]:
    from sia.search.file_reader import Job

    root = paths.real(index.root)

    @cache
    def is_linked(folder: str) -> bool:
        """Git goes on listing the files of a tracked folder that a link has replaced."""
        return paths.resolve(root, folder) != folder

    jobs = []
    for path, (status, signature) in sorted(changed.items()):
        fault = (
            "link" if stat.S_ISLNK(status.st_mode) else "" if stat.S_ISREG(status.st_mode) else "unreadable"
        )
        fault = "link" if is_linked(path.rpartition("/")[0]) else fault
        fault = fault or ("too-large" if status.st_size > text.MAX_TEXT_BYTES else "")
        held = index.db.execute("SELECT hash FROM file WHERE path = ?", (path,)).fetchone()
        jobs.append(Job(path, status.st_size, signature, held[0] if held else "", fault))
    return jobs


def _readings(index: Index, jobs: Sequence[Job]) -> Iterator[list[Reading]]:
    from sia.search.file_reader import read

    if sum(job.size for job in jobs if not job.fault) < _BYTES_FOR_WORKERS or len(jobs) < 3:
        yield [read(index.root, index.languages, job) for job in jobs]
    else:
        from sia.search.reader_pool import read_all

        yield from read_all(index.root, index.languages, jobs)


def _forget(index: Index, path: str) -> int | None:
    """Take a file's text out of the index, and give the file's id."""
    file = index.graph.file(path)
    if file and file.role:
        index.corpus_of(file.role).remove(file.id)
        for table in ("passages", "embedded"):
            index.db.execute(f"DELETE FROM {table} WHERE file = ?", (file.id,))
    return file and file.id


def _store(index: Index, readings: Sequence[Reading], new: set[str]) -> None:
    db, documents, stored = index.db, [], set()
    with index.writing():
        for each in readings:
            path = each.file.path
            # Another process may have stored it meanwhile, and be about to read the links that storing would undo.
            held = index.graph.file(path)
            if not each.is_new or (held and held[1:] == each.file[1:]):
                query = "UPDATE file SET signature = ? WHERE path = ? AND hash = ?"
                db.execute(query, (each.signature, path, each.file.hash))
                continue
            _forget(index, path)
            number = index.graph.put(each.file, each.signature, each.rows)
            stored.add(path)
            if each.file.role:
                db.execute("INSERT INTO passages VALUES (?, ?)", (number, each.passages))
                documents.append((index.corpus_of(each.file.role), number, each.terms))
        # FTS5 writes out what it holds in memory whenever an id is out of order.
        for corpus, number, terms in sorted(documents, key=lambda each: each[1]):
            corpus.add(number, terms)
        if stored:
            index.graph.unsettle(stored & new, stored - new)


def _read(index: Index, jobs: Sequence[Job], new: set[str], progress: Progress) -> int:
    waiting: list[Reading] = []
    done, read, due = 0, 0, time.monotonic() + _SECONDS_A_TRANSACTION
    for batch in _readings(index, jobs):
        waiting += batch
        done, read = done + len(batch), read + sum(each.is_new for each in batch)
        if done == len(jobs) or time.monotonic() > due:
            _store(index, waiting, new)
            waiting, due = [], time.monotonic() + _SECONDS_A_TRANSACTION
        progress("Reading files", done, len(jobs))
    return read


def _update_commits(index: Index) -> None:
    stamp = commits.head_stamp(index.root)
    if stamp == index.noted("head"):
        return
    from sia.base.redaction import redact
    from sia.search import terms

    wanted, corpus = commits.recent(index.root), index.corpus("commit")
    held = index.commits.ids()
    found = commits.read(index.root, [sha for sha in wanted if sha not in held])
    with index.writing():
        held = index.commits.ids()
        for sha in held.keys() - set(wanted):
            index.commits.drop(held[sha])
            corpus.remove(held[sha])
        for commit in (each for each in found if each.sha not in held):
            commit = commit._replace(subject=redact(commit.subject), body=redact(commit.body))
            texts = (f"{commit.subject} {commit.body}", " ".join(commit.paths))
            corpus.add(index.commits.put(commit), "\n".join(map(terms.joined, texts)))
        index.note("head", stamp)


def _begin_reading(index: Index) -> None:
    """Start a transaction in which every import is linked, whatever other processes store meanwhile."""
    while True:
        index.db.execute("BEGIN")
        index.graph = graph.Graph(index.db, index.root, index.languages)
        if index.graph.is_linked():
            return
        index.db.rollback()
        with index.writing():
            index.graph.link()


def _catch_up(index: Index, progress: Progress, briefly: bool) -> Update:
    now, known = time.time_ns(), dict(index.db.execute("SELECT path, signature FROM file"))
    present, watched = _survey(index, known, now)
    changed = {
        path: (status, watchlist.settled(status, now))
        for path, status in present.items()
        if watchlist.signature(status) != known.get(path) and _is_storable(path)
    }
    new, gone = changed.keys() - known.keys(), sorted(known.keys() - present.keys())
    if (
        briefly
        and sum(min(status.st_size, 100_000) + 1_000 for status, _ in changed.values()) > _BYTES_BRIEFLY
    ):
        raise FarBehind
    if gone:
        with index.writing():
            for number in filter(None, [_forget(index, path) for path in gone]):
                index.graph.drop(number)
            index.graph.unsettle(gone, ())
    read = _read(index, _jobs(index, changed), new, progress) if changed else 0
    if watched is not None:
        with index.writing():
            index.note("watchlist", json.dumps(watched))
            index.note("misnamed", json.dumps([path for path in present if not _is_storable(path)]))
    _update_commits(index)
    return Update(read, len(gone), len(present) - len(known) + len(gone) - len(new))
