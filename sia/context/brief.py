"""The brief: what to know before starting a task, in one small packet. The same tree gives the same bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, cast

from sia.base import globs
from sia.base.errors import Refusal
from sia.base.findings import count
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.changes import living, lookup
from sia.code import reach, roles
from sia.dispatch import task_advice
from sia.notes import candidates, places
from sia.project import open_index
from sia.proof import detect
from sia.rules import book, scopes
from sia.search import query, search, terms
from sia.search.index import FarBehind, Index
from sia.search.packets import compact, fit
from sia.store import config, grants
from sia.workflow.skills import skill_files

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from sia.context.brief_types import Brief, Lead, Reason
    from sia.notes.note_types import PacketNote
    from sia.project.caller import Context
    from sia.search.search_results import Result
    from sia.store.store import Store

BUDGET = 2048
LEAST_BUDGET = 256
SERVER_GRANT = "graph-server"
UNSURE = (
    "No file matches the task well, so none is named. "
    "Name a symbol, a path or an error message, or see the weak matches with `sia search --files`."
)
_FILES = 10
# Only the likeliest files are worth the bytes of their tests, rules and cautions.
_LIKELY = 3
_MANY_DEPENDENTS = 15
# The best file, the first rules and the best note of the project's own outrank an outside server.
_BEFORE_CITATION = 4
_BEFORE_ADVICE = 6


class Item(NamedTuple):
    """Something that a packet may hold under `key`. One with no value was considered and is not offered."""

    key: str
    name: str
    value: Any
    why: str


def lead(index: Index, path: str, found: Result | None = None, tests: int = 2) -> Lead:
    made: Lead = {"path": path, "line": found["line"] if found else 1}
    if found and found["title"]:
        made["symbol"] = shorten(found["title"], 80)
    file = index.graph.file(path)
    if tests and file and file.language and file.role != roles.TEST:
        made["tests"] = [each.path for each in reach.tests_of(index.graph, index.commits, path, tests)]
        made["dependents"] = len(reach.direct_users(index.graph, path))
    return made


def _search(store: Store, index: Index, task: str) -> list[Result] | None:
    """A task always matches the spec and the plan that it comes from, and is not about them."""
    documents = set() if query.task_kind(task) == "docs" else {*lookup.documents(store)}
    request = search.Request(task, _FILES, by_file=True, explain=True, excluded=documents)
    return search.likely(index, request)


def _files(index: Index, results: Sequence[Result], named: Sequence[str]) -> Iterator[Item]:
    by_path = {str(each["path"]): each for each in results}
    for place, path in enumerate(dict.fromkeys([*named, *by_path])):
        signals = by_path[path]["explain"] if path in by_path and path not in named else []
        why = "; ".join(f"{each['signal']} ranks it {each['rank']} ({each['why']})" for each in signals)
        value = lead(index, path, by_path.get(path), 2 if place < max(_LIKELY, len(named)) else 0)
        yield Item("files", path, value, why or "the task names it")


def _rules(store: Store, paths: Sequence[str]) -> Iterator[Item]:
    """Those about the likely files, then those that hold everywhere."""
    compiled = book.compiled(store)
    everywhere, elsewhere = [], []
    for rule in book.hard_first(rule for rule in compiled["rules"] if rule["origin"] != "starter"):
        covered = [path for path in paths if globs.covers(compiled["scopes"][rule["id"]], path)]
        item = Item("rules", rule["id"], book.shown_rule(rule), "it holds everywhere")
        if rule["scope"] in scopes.EVERYTHING:
            everywhere.append(item)
        elif covered:
            yield item._replace(why=f"its scope covers {covered[0]}")
        else:
            elsewhere.append(item._replace(value=None, why="its scope covers none of the likely files"))
    yield from (*everywhere, *elsewhere)


def _requirements(store: Store, task: str, paths: Sequence[str]) -> list[Item]:
    """Those that share most words with the task come first."""
    words = set(terms.of(task))
    near = sorted(
        living.near(store, paths), key=lambda each: -len(words.intersection(terms.of(each["text"])))
    )
    return [Item("requirements", each["id"], each, "it is about a likely file") for each in near[:_FILES]]


def skills(store: Store, task: str, paths: Sequence[str]) -> Iterator[Item]:
    if not (pages := skill_files.installed_pages(store.root)):
        return
    from sia.workflow.skills import triggers

    for match in triggers.matches(store, task, paths):
        why = match["why"] if match["triggers"] else f"only {match['why']}"
        yield Item("skills", match["name"], pages[match["name"]][0] if match["triggers"] else None, why)


def _cautions(index: Index, each: Lead, listed: Sequence[str]) -> Iterator[tuple[str, str]]:
    path, file = each["path"], index.graph.file(each["path"])
    if file and file.role == roles.GENERATED:
        yield f"{path} looks generated or copied in: change its source.", "its folder, name or header says so"
    if file and file.fault == "syntax-errors":
        yield f"{path} does not parse cleanly.", "the parser found errors in it"
    if each.get("dependents", 0) >= _MANY_DEPENDENTS:
        yield (
            f"{each['dependents']} files use {path}: see `sia code impact`.",
            "a change to it reaches far",
        )
    if each.get("tests") == []:
        yield f"No test was found for {path}.", "no test imports it, is named after it or changes with it"
    history = index.commits.touching(path)
    if (fixes := sum(query.task_kind(commit.subject) == "bug" for commit in history[:10])) >= 3:
        yield f"{fixes} of the last {count(len(history[:10]), 'commit')} to {path} were fixes.", "its history"
    for other, times in sorted(index.commits.changed_with(path).items()):
        if times >= max(3, 0.6 * len(history)) and other not in listed and index.graph.file(other):
            yield (
                f"{path} usually changes with {other}.",
                f"{times} of its {len(history)} commits changed both",
            )


def cautions(index: Index, leads: Sequence[Lead]) -> Iterator[Item]:
    listed = [path for each in leads for path in (each["path"], *each.get("tests", []))]
    for each in leads:
        yield from (Item("cautions", text, text, why) for text, why in _cautions(index, each, listed))


def _commands(store: Store) -> Iterator[Item]:
    checks = config.checks(store.config)
    if checks:
        yield Item(
            "commands", "sia run --changed", "sia run --changed", "it runs the tests that an edit reaches"
        )
    commands = {check["command"]: f"it is the check {name}" for name, check in checks.items()}
    for name, command in detect.commands(store.root, with_tests=not checks).items():
        commands.setdefault(command, f"it is the project's way to {name}")
    for command, why in commands.items():
        yield Item("commands", shown := redact(command), shorten(shown, 200), why)


def nearness(paths: Sequence[str], named: int = 0) -> dict[str, float]:
    """How likely a task is to touch each of its files. The first `named` are sure."""
    return {
        path: 1.0 if place < named else 0.9 / (1 + (place - named) / 2)
        for place, path in enumerate(paths[: named + 5])
    }


def notes(
    store: Store, task: str, near: Mapping[str, float], *, paranoid: bool = False, vectors: bool = False
) -> Iterator[Item]:
    if places.has_notes(store) or candidates.stamp(store):
        from sia.context import recalled_notes

        for note, why in recalled_notes.for_task(
            store, task, near, standing=("preference",), paranoid=paranoid, vectors=vectors
        ):
            yield Item("notes", note["id"], note, why)


def items(
    store: Store,
    index: Index,
    task: str,
    named: Sequence[str] = (),
    *,
    paranoid: bool = False,
    with_notes: bool = True,
    vectors: bool = True,
) -> list[Item]:
    """Most useful first. `named` are files that the task is known to concern."""
    results = _search(store, index, task)
    files, commands = list(_files(index, results or [], named)), list(_commands(store))
    likely = [each.value for each in files[: max(_LIKELY, len(named))]]
    paths = [each["path"] for each in likely]
    rules = list(_rules(store, [each.name for each in files[: len(likely) + 2]]))
    warnings = list(cautions(index, likely[: len(named) or 2]))
    if not files and results is None:
        warnings.append(Item("cautions", UNSURE, UNSURE, "the best file is unlikely to be the right one"))
    elif not files:
        nothing = "No file matches the task's words. Name a symbol, a path or an error message."
        warnings.append(Item("cautions", nothing, nothing, "the search found nothing"))
    near = nearness([each.name for each in files], len(named))
    known = list(notes(store, task, near, paranoid=paranoid, vectors=vectors)) if with_notes else []
    required = _requirements(store, task, paths)
    # With no file, the one caution says why, and must not be cut.
    opening, warnings = (files[:1], warnings) if files else (warnings, [])
    first = [
        *opening,
        *rules[:2],
        *required[:2],
        *known[:1],
        *files[1:_LIKELY],
        *commands[:2],
        *skills(store, task, paths),
        *warnings[:2],
        *known[1:3],
    ]
    return [
        *first,
        *files[_LIKELY:5],
        *rules[2:6],
        *required[2:5],
        *warnings[2:],
        *commands[2:],
        *known[3:],
        *rules[6:],
        *files[5:],
        *required[5:],
    ]


def reason(item: Item, made: dict[str, Any]) -> Reason:
    is_in = item.value is not None and item.value in made.get(item.key, ())
    cut = "" if is_in or item.value is None else "it did not fit the budget, though "
    return {"key": item.key, "item": item.name, "included": is_in, "why": cut + item.why}


def build(
    store: Store,
    index: Index,
    task: str,
    budget: int = BUDGET,
    *,
    explain: bool = False,
    paranoid: bool = False,
    cited: PacketNote | None = None,
    vectors: bool = True,
) -> Brief:
    found = items(store, index, task, paranoid=paranoid, vectors=vectors)
    if cited:
        found.insert(_BEFORE_CITATION, Item("notes", cited["id"], cited, "the approved server answered so"))
    frame: dict[str, Any] = {
        "kind": query.task_kind(task),
        **{key: [] for key in ("commands", "files", "rules", "notes", "skills", "cautions")},
    }
    if any(each.key == "requirements" for each in found):
        frame["requirements"] = []
    if advice := task_advice.brief_line(store, task):
        frame["advice"] = None
        found.insert(_BEFORE_ADVICE, Item("advice", "advice", advice, "`sia bench advice` shows its grounds"))
    made = fit(frame, ((each.key, each.value) for each in found if each.value is not None), budget)
    made = {key: value for key, value in made.items() if value is not None}
    if explain:
        made["explain"] = [reason(each, made) for each in found]
    return made  # type: ignore[return-value]


def for_prompt(store: Store, prompt: str) -> str:
    """Nothing when no file matches, or when the prompt would have to wait for a large project's first index."""
    try:
        made = Index.of(store).use(lambda index: build(store, index, prompt, vectors=False), briefly=True)
    except FarBehind:
        return ""
    return (
        f"SIA's brief for this prompt, from a search of the code: {compact(made).decode()}"
        if made["files"] or UNSURE in made["cautions"]
        else ""
    )


def _citation(context: Context, store: Store, task: str, budget: int) -> PacketNote | None:
    """Only `ask` comes here, so a hook never starts the server."""
    if not (server := grants.read(store.root, SERVER_GRANT)):
        return None
    from sia.context import graph_server

    try:
        return graph_server.cite(store, cast("graph_server.Server", server), task, budget // 4)
    except Refusal as failure:
        context.notify(failure.findings)
        return None


def ask(
    context: Context, task: str, budget: int = BUDGET, *, explain: bool = False, paranoid: bool = False
) -> Brief:
    if budget < LEAST_BUDGET:
        raise Refusal.of(
            "bad-input", f"No brief fits in {budget} bytes.", f"Give --budget {LEAST_BUDGET} or more."
        )

    def work(store: Store, index: Index) -> Brief:
        cited = None if paranoid else _citation(context, store, task, budget)
        return build(store, index, task, budget, explain=explain, paranoid=paranoid, cited=cited)

    return open_index.ask(context, work)
