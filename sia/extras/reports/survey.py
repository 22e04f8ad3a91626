"""What is measured of the code, once, for the reports that share it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from sia.base import paths
from sia.code import reach, roles
from sia.code.graph import File
from sia.extras.reports import by_name, history, knowledge
from sia.extras.reports.history import Commit
from sia.extras.reports.shapes import Question, Report
from sia.memory.notebook import Notebook
from sia.memory.shapes import Note
from sia.retrieval.index import Index

# A file matters when it has this many commits in the period, or this many importers.
BUSY = 3


class Area(NamedTuple):
    folder: str
    files: int
    commits: int
    author: str
    percent: int

    @property
    def has_one_author(self) -> bool:
        return self.percent >= 90


class Survey:
    def __init__(self, question: Question, index: Index, book: Notebook) -> None:
        self.question = question
        self.store = question.store
        self.index = index
        self.graph = index.graph
        self.book = book

    @cached_property
    def sources(self) -> dict[str, File]:
        files = self.graph.files.values()
        return {each.path: each for each in files if each.role == roles.SOURCE and each.language}

    @cached_property
    def history(self) -> list[Commit]:
        return history.read(self.store.root)

    @cached_property
    def commits(self) -> list[Commit]:
        """Those of the period."""
        return [each for each in self.history if each.at >= self.question.since]

    @cached_property
    def churn(self) -> Counter[str]:
        return Counter(path for each in self.commits for path in each.paths)

    @cached_property
    def fan_in(self) -> dict[str, int]:
        return {path: self.graph.fan_in(file.id) for path, file in self.sources.items()}

    @cached_property
    def notes(self) -> list[Note]:
        """Those that hold, the oldest first."""
        return [self.book.shown(each) for each in self.book.holding()]

    @cached_property
    def testable(self) -> list[str]:
        defining = {file for (file,) in self.graph.db.execute("SELECT DISTINCT file FROM symbol")}
        return [path for path, file in self.sources.items() if file.id in defining]

    @cached_property
    def tests(self) -> list[str]:
        graph = self.graph
        return [
            path for path in graph.files if roles.is_test_file(path) or reach.has_inline_tests(graph, path)
        ]

    def _reached_by_tests(self) -> set[str]:
        imports, named = defaultdict(list), by_name.Names(self.sources)
        for edge in self.graph.edges():
            imports[edge.source].append(edge.target)
        found, waiting = set(), list(self.tests)
        while waiting:
            if (path := waiting.pop()) not in found:
                found.add(path)
                waiting += [*imports[path], *named.loaded_by(path, self.graph.read(path) or "")]
        return found

    @cached_property
    def untested(self) -> list[str]:
        """One walk settles most files. The rest get the slower search that `sia code tests` makes."""
        if not self.tests:
            return self.testable
        reached, found = self._reached_by_tests(), []
        doubtful = [path for path in self.testable if path not in reached]
        for done, path in enumerate(doubtful):
            self.question.progress("Looking for tests", done, len(doubtful))
            tests = reach.tests_of(self.graph, self.index.commits, path)
            if all(each.reasons == ("co-change",) for each in tests):
                found.append(path)
        return found

    @cached_property
    def key_files(self) -> list[str]:
        """The most changed and most imported first."""
        busy = [path for path in self.testable if max(self.churn[path], self.fan_in[path]) >= BUSY]
        return sorted(busy, key=lambda path: -(1 + self.churn[path]) * (1 + self.fan_in[path]))

    @cached_property
    def unexplained(self) -> list[str]:
        """A note on the whole project explains no file in particular."""
        about = (each for note in self.notes for each in note["about"] if each["freshness"] != "rotten")
        noted = {each["path"].rstrip("/") for each in about} - {"", "."}
        return [path for path in self.key_files if not any(paths.contains(each, path) for each in noted)]

    @cached_property
    def areas(self) -> list[Area]:
        """Folders of source with enough commits to judge, over the whole history. None when one person made it all."""
        homes = {path: path.rpartition("/")[0] or "." for path in self.sources}
        by_people = [each for each in self.history if not each.author.endswith("[bot]")]
        if len({each.author for each in by_people}) < 2:
            return []
        authors: dict[str, Counter[str]] = defaultdict(Counter)
        for commit in by_people:
            for folder in {homes[path] for path in commit.paths if path in homes}:
                authors[folder][commit.author] += 1
        sizes = Counter(homes.values())
        found = [
            Area(folder, sizes[folder], counts.total(), author, 100 * most // counts.total())
            for folder, counts in authors.items()
            for author, most in counts.most_common(1)
            if counts.total() >= BUSY
        ]
        return sorted(found, key=lambda each: (-each.commits, each.folder))


def run(question: Question, work: Callable[[Survey], Report]) -> Report:
    with knowledge.notebook(question.store) as book:
        return Index.of(question.store).use(
            lambda index: work(Survey(question, index, book)), question.progress
        )
