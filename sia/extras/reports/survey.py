"""What is measured of the code, once, for the reports that share it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from sia.base import paths
from sia.code import reach, roles
from sia.code.graph import File
from sia.code.reach import FRONTS
from sia.extras.reports import excerpts, periods
from sia.extras.reports.periods import Commit
from sia.extras.reports.sections import Question, Report
from sia.notes.note_types import Note
from sia.notes.notebook import Notebook
from sia.rules import book, diffs
from sia.rules.engine import for_edits, kind_of
from sia.rules.rule_types import Rule
from sia.search.index import Index
from sia.store.layout import WRITTEN_BY_SIA
from sia.store.store import Store
from sia.workflow import diff_check
from sia.workflow.skills.skill_text import committed_rules

_LOADS = re.compile(r"importlib|__import__|runpy|Class\.forName|(?:require|import)\((?!\s*[\"'\n)])")
_STRING = re.compile(r"""["'`]([\w./-]{1,200})(?=["'`:{$])""")


def _name_parts(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^./]+", name))


class _LoadedByName:
    def __init__(self, paths: Iterable[str]) -> None:
        self._ending: dict[tuple[str, ...], list[tuple[str, tuple[str, ...]]]] = defaultdict(list)
        for path in paths:
            whole = _name_parts(path)
            for name in (whole, whole[:-1], *[whole[:-2]] * (len(whole) > 2 and whole[-2] in FRONTS)):
                for start in range(len(name)):
                    self._ending[name[start:]].append((path, name[:start]))

    def loaded_by(self, path: str, content: str) -> Iterator[str]:
        """A string may be the end of a name if the file lies below the loader, or another string is the start."""
        if not _LOADS.search(content):
            return
        strings, folder = (
            {_name_parts(each) for each in _STRING.findall(content)},
            path[: path.rfind("/") + 1],
        )
        for string in strings:
            for other, start in self._ending.get(string, ()):
                is_begun = any(start[at:] in strings for at in range(len(start)))
                if not start or is_begun or other.startswith(folder) or "src" in start[-1:]:
                    yield other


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
        return periods.commits_in(self.store.root)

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
        imports, named = defaultdict(list), _LoadedByName(self.sources)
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


MOST_COMMITS = 50


class Compliance(NamedTuple):
    rule: Rule
    # The commits since the rule was made that changed a file in its scope, and those of them that broke it.
    judged: list[str]
    broken: list[str]


def shows_in_commits(rule: Rule) -> bool:
    check = rule["check"]
    return (
        check is not None
        and kind_of(rule) not in ("block-command", "never-read")
        and check.get("only_in") != "replies"
    )


def compliance(store: Store, commits: list[Commit]) -> list[Compliance]:
    """A rule of the policy file has no date, and counts from the project's first record."""
    found = {rule["id"]: Compliance(rule, [], []) for rule in committed_rules(store)}
    checked = [each.rule for each in found.values() if shows_in_commits(each.rule)]
    first = min((each["at"] for each in store.log.of_type("change.started")), default="")
    compiled = book.compiled(store)
    for commit in commits[:MOST_COMMITS]:
        due = [
            rule
            for rule in checked
            if (rule["introduced_at"] or first) <= commit.at and rule["id"] in compiled["scopes"]
        ]
        if not due:
            continue
        engine = for_edits(store, {**compiled, "rules": due}, lambda _, at=commit.at: at)  # type: ignore[misc]
        edits = [
            each
            for each in diffs.of_commit(store.root, commit.sha)
            if not each.path.startswith(WRITTEN_BY_SIA)
        ]
        broken = {
            each["rule"]
            for each in diff_check.broken_rules(engine, edits, None)
            if each["severity"] == "error"
        }
        for rule in due:
            if rule["id"] in broken or any(engine.covers(rule, each.path) for each in edits):
                found[rule["id"]].judged.append(commit.sha)
                found[rule["id"]].broken.extend([commit.sha] * (rule["id"] in broken))
    return list(found.values())


def builder(work: Callable[[Survey], Report]) -> Callable[[Question], Report]:
    """For a kind of report that is made from a survey."""

    def build(question: Question) -> Report:
        with excerpts.notebook(question.store) as book:
            index = Index.of(question.store)
            return index.use(lambda current: work(Survey(question, current, book)), question.progress)

    return build
