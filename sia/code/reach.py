"""What a file reaches: the files that depend on it, and the tests that tell most about it."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, NamedTuple

from sia.code import roles
from sia.code.languages import PACKAGED

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator

    from sia.code.commits import Commits
    from sia.code.graph import Graph

# A file of one of these names stands for its folder.
FRONTS = frozenset({"__init__", "index", "mod", "lib"})
_IMPORTERS = """
SELECT s.path, t.path, guessed, line = 0 FROM file t JOIN edge ON target = t.id JOIN file s ON s.id = source
WHERE t.path IN (SELECT value FROM json_each(?))"""
_TEST_MARK = r"^(?:test[._-]|[Tt]est(?=[A-Z]))|[._-](?:tests?|spec)$|(?<=[a-z\d])(?:Tests?|TestCase|Spec|IT)$"
_PLAIN_FOLDERS = {"src", "lib", "main", "java", "test", "tests", "testing", "spec", ""}


class Reached(NamedTuple):
    # 1 for a file that uses one of the given files itself.
    distance: int
    # The file that it uses, one step nearer.
    via: str
    # Whether any step on the way is a guess.
    guessed: bool


class Tested(NamedTuple):
    path: str
    # Of imports, name, uses, co-change and indirect, in that order.
    reasons: tuple[str, ...]


class _Use(NamedTuple):
    user: str
    used: str
    guessed: bool
    is_implicit: bool


def _importers(graph: Graph, paths: Collection[str]) -> list[_Use]:
    return [*map(_Use._make, graph.db.execute(_IMPORTERS, (json.dumps([*paths]),)))]


class Packages:
    """The uses that need no import. They are found in the text, as naming a type or a constant is no call."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._words: dict[str, set[str]] = {}
        self._users: dict[str, list[_Use]] = {}

    def users(self, paths: Collection[str]) -> Iterator[_Use]:
        query = "SELECT path, language FROM file WHERE path IN (SELECT value FROM json_each(?))"
        for path, language in self._graph.db.execute(query, (json.dumps([*paths]),)).fetchall():
            if language in PACKAGED:
                if path not in self._users:
                    self._users[path] = [*self._users_of(path, language)]
                yield from self._users[path]

    def _users_of(self, path: str, language: str) -> Iterator[_Use]:
        names = _names(self._graph, path, members=language in ("go", "swift"))
        for other, its_language in self._near(path, language).items():
            if self._says(other, names) and path in self._graph.resolver.siblings(other, its_language):
                yield _Use(other, path, True, False)

    def _near(self, path: str, language: str) -> dict[str, str]:
        """Seeing is not mutual: a test sees its package's source, and an inner namespace the outer one."""
        near = dict.fromkeys(self._graph.resolver.siblings(path, language), language)
        if package := self._graph.facts(path).package:
            query = """SELECT path, language FROM usage JOIN file ON id = file
                WHERE instr(package || '.', ?) = 1 AND instr(path, ?) = 1"""
            folder = path[: path.rfind("/") + 1] if language == "go" else ""
            near.update(self._graph.db.execute(query, (f"{package}.", folder)))
        return near

    def _says(self, path: str, names: set[str]) -> bool:
        if path not in self._words:
            self._words[path] = set(re.findall(r"\w+", self._graph.read(path) or ""))
        return not names.isdisjoint(self._words[path])


def _names(graph: Graph, path: str, *, members: bool = False) -> set[str]:
    symbols = graph.facts(path).symbols
    outer = {"", *(each.qualified for each in symbols if each.kind == "module")}
    return {
        each.name
        for each in symbols
        if each.qualified.rpartition(".")[0] in outer or (members and each.kind == "method")
    }


def dependents(
    graph: Graph, paths: Iterable[str], depth: int | None = None, packages: Packages | None = None
) -> dict[str, Reached]:
    """The nearest first, then by path. The given files are not among them. `packages` keeps what earlier calls read."""
    packages, found = packages or Packages(graph), {}
    frontier = dict.fromkeys(paths, False)
    seen, distance = set(frontier), 0
    while frontier and (depth is None or distance < depth):
        distance += 1
        steps = sorted(
            (use.user, bool(use.guessed or frontier[use.used]), use.is_implicit, use.used)
            for use in (*_importers(graph, frontier), *packages.users(frontier))
            if use.user not in seen
        )
        frontier = {}
        for user, guessed, _, used in steps:
            if user not in seen:
                seen.add(user)
                frontier[user] = guessed
                found[user] = Reached(distance, used, guessed)
    return found


def users_beside(graph: Graph, path: str) -> list[str]:
    """The source files that use it with no import, as those of one package do in Go or Java."""
    found = (graph.file(use.user) for use in Packages(graph).users([path]))
    return sorted(file.path for file in found if file and file.role == roles.SOURCE)


def direct_users(graph: Graph, path: str) -> set[str]:
    """The source files that import it, take one of its names through a package's front, or use it from beside it."""
    through = _names_used(graph, path, _through_fronts(graph, _importers(graph, [path])), roles.SOURCE)
    return {*graph.importing_sources(path), *through, *users_beside(graph, path)} - {path}


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _subject(path: str) -> str:
    """What a file is named after: `cart` for cart.py, cart/__init__.py, test_cart.py and cart/tests.py."""
    stem = re.sub(_TEST_MARK, "", _stem(path))
    if stem in FRONTS or stem in ("test", "tests"):
        folders = [each for each in path.split("/")[:-1] if _plain(each) not in _PLAIN_FOLDERS]
        stem = re.sub(_TEST_MARK, "", folders[-1]) if folders else stem
    return _plain(stem)


def _folder_words(path: str) -> set[str]:
    words = re.split(r"[/_.-]", path.rpartition("/")[0].lower())
    return {word.removesuffix("s") for word in words if word not in _PLAIN_FOLDERS}


def _named(graph: Graph, path: str, linked: Collection[str]) -> list[str]:
    """A test with no other tie to the file counts unless a file of the same name lies closer to it."""
    subject = _subject(path)
    query = "SELECT path, role FROM file WHERE role IN ('test', 'source') AND path LIKE ?"
    # A test of `order_total.py` may be `OrderTotalTest`, so only the name's words are looked for as they stand.
    words = re.findall(r"[A-Z]?[a-z]+|[^\W_]", _stem(path)) if _plain(_stem(path)) == subject else [*subject]
    alike = graph.db.execute(query, (f"%{'%'.join(words[:40])}%",)).fetchall() if subject else []
    alike = [(each, role) for each, role in alike if subject in _plain(each) and _subject(each) == subject]
    rivals = [_folder_words(each) for each, role in alike if role == roles.SOURCE and each != path]

    def is_closest(test: str) -> bool:
        words = _folder_words(test)
        return all(len(words & rival) < len(words & _folder_words(path)) for rival in rivals)

    return [each for each, role in alike if role == roles.TEST and (each in linked or is_closest(each))]


def _through_fronts(graph: Graph, direct: list[_Use]) -> set[str]:
    """The files that import an __init__.py or a barrel file that may pass the file's names on."""
    users: set[str] = set()
    uses = direct
    while uses:
        new = {use.user for use in uses if not use.is_implicit} - users
        users |= new
        uses = _importers(graph, [each for each in new if _stem(each) in FRONTS])
    return users


def viewers(graph: Graph, path: str, packages: Packages | None = None) -> set[str]:
    """The files that can name what `path` defines."""
    beside = {use.user for use in (packages or Packages(graph)).users([path])}
    return _through_fronts(graph, _importers(graph, [path])) | beside


def _names_used(graph: Graph, path: str, users: Collection[str], role: str) -> dict[str, int]:
    names = _names(graph, path)
    query = """SELECT path, names FROM file JOIN usage ON file = id
        WHERE role = ? AND path IN (SELECT value FROM json_each(?))"""
    rows = graph.db.execute(query, (role, json.dumps([*users])))
    return {user: count for user, used in rows if (count := len(names.intersection(used.split())))}


def _scores(graph: Graph, commits: Commits, path: str) -> dict[str, dict[str, float]]:
    direct = _importers(graph, [path])
    beside = [use.user for use in Packages(graph).users([path])]
    linked = {*_through_fronts(graph, direct), *beside}
    used = {**dict.fromkeys(beside, 1), **_names_used(graph, path, linked, roles.TEST)}
    scores: dict[str, dict[str, float]] = {
        "imports": {use.user: 3 for use in direct if not use.is_implicit},
        "name": dict.fromkeys(_named(graph, path, linked), 5),
        "uses": {test: 1.5 + 2 * count / (count + 3) for test, count in used.items()},
    }
    # One shared commit is chance, unless something else ties the two.
    scores["co-change"] = {
        test: 5 * count / (count + 3)
        for test, count in commits.changed_with(path).items()
        if (count > 1 and graph.file(test)) or any(test in each for each in scores.values())
    }
    return scores


def _indirect(graph: Graph, path: str, *, must_find: bool) -> list[str]:
    for depth in (2, None) if must_find else (2,):
        reached = dependents(graph, [path], depth)
        if tests := [each for each in reached if roles.is_test_file(each)]:
            words = _folder_words(f"{path}/")
            return sorted(
                tests, key=lambda test: (reached[test].distance, -len(words & _folder_words(f"{test}/")))
            )
    return []


def has_inline_tests(graph: Graph, path: str) -> bool:
    return path.endswith((".rs", ".zig")) and any(each.kind == "test" for each in graph.facts(path).symbols)


def tests_of(graph: Graph, commits: Commits, path: str, limit: int | None = None) -> list[Tested]:
    """The most telling first. Indirect tests are two steps away, or further when there are no others."""
    scores, words = _scores(graph, commits, path), _folder_words(path)
    totals: dict[str, float] = {}
    for each in scores.values():
        for test, score in each.items():
            totals[test] = totals.get(test, 0) + score
    is_own = roles.is_test_file(path) or has_inline_tests(graph, path)
    found = [Tested(path, ("name",))] if is_own else []
    for test in sorted(totals, key=lambda test: (-totals[test] - len(words & _folder_words(test)) / 2, test)):
        if limit is not None and len(found) >= limit:
            break
        if test != path and roles.is_test_file(test):
            found.append(Tested(test, tuple(reason for reason in scores if test in scores[reason])))
    if limit is None or len(found) < limit:
        further = _indirect(graph, path, must_find=not found)
        found += [Tested(test, ("indirect",)) for test in further if test not in totals]
    return found[:limit]
