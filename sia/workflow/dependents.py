"""The files that import what a plan changes, and that the plan leaves out."""

import re
from collections.abc import Iterator, Sequence

from sia.base import paths
from sia.base.findings import count, some, warning
from sia.base.json_types import Finding
from sia.base.lazy_pattern import lazy_pattern
from sia.changes import evidence
from sia.changes.documents.blocks import parse
from sia.changes.documents.task_references import named_paths
from sia.changes.evidence import Evidence
from sia.code import roles
from sia.code.facts import Facts
from sia.code.graph import Graph
from sia.code.reach import FRONTS, users_beside
from sia.search.index import Index
from sia.store.store import Store

_UNAFFECTED = lazy_pattern(r"(?i)\b(?:unaffected|not affected)\b")
_BREAKS = lazy_pattern(
    r"(?i)\b(?:renam|remov|delet|drop|replac|mov|split)(?:e|es|ed|ing|s|ped)?\b|\bsignature"
)
_PATH = lazy_pattern(r"\S*/\S*")
_ADDS = lazy_pattern(r"(?i)\W*(?:add|create|introduce)\b")
# In a module with no more public names than this, any edit is likely to be to what its importers use.
_FEW_NAMES = 5


def _changed(plan: Sequence[Evidence]) -> dict[str, str | None]:
    """What the open tasks plainly modify, with all that they say. A file that is deleted or moved has None."""
    tasks, bodies = evidence.tasks(plan), evidence.task_blocks(plan)
    new = {name for task in tasks for name in task["new_files"]}
    said: dict[str, list[str]] = {}
    gone: list[str] = []
    for task in (task for task in tasks if not task["done"]):
        for name in task["changed_files"]:
            said.setdefault(name, []).append(
                " ".join(" ".join(block.text for block in bodies[task["id"]]).split())
            )
        gone += [name for name, role in named_paths(bodies[task["id"]]) if role == "gone"]
    found = {**{name: "\n".join(texts) for name, texts in said.items()}, **dict.fromkeys(gone)}
    return {name: text for name, text in found.items() if name not in new}


def _unaffected(plan: Sequence[Evidence]) -> list[str]:
    """What is named on a line that says so, in the list that such a line opens, or under such a heading."""
    found = []
    for file in plan:
        opened: int | None = None
        for block in parse(file.content):
            if opened is not None and (block.kind != "item" or block.level < opened):
                opened = None
            says_so = _UNAFFECTED.search(block.text)
            if says_so or opened is not None or any(map(_UNAFFECTED.search, block.headings[1:])):
                found += [name for name, _ in named_paths([block])]
            if says_so and block.text.rstrip("*_").endswith(":"):
                opened = block.level + (block.kind == "item")
    return found


def _named(plan: Sequence[Evidence]) -> set[str]:
    """A folder in passing, as in a note on the layout, covers nothing."""
    anywhere = (name for file in plan for name, _ in named_paths(parse(file.content)))
    in_tasks = (name for task in evidence.tasks(plan) for name in task["files"])
    return {*in_tasks, *(name for name in anywhere if not name.endswith("/"))}


def _sources(graph: Graph, name: str) -> list[str]:
    """A name that leaves out its folders counts only when one file answers to it."""
    if name.endswith("/"):
        found = [path for path in graph.files if path.startswith(name)]
    else:
        found = [name] if name in graph.files else [path for path in graph.files if path.endswith(f"/{name}")]
        found = found if len(found) == 1 else []
    return [path for path in found if graph.files[path].role == roles.SOURCE]


def _is_barrel(path: str, facts: Facts) -> bool:
    is_front = path.rpartition("/")[2].partition(".")[0] in FRONTS
    return (
        (is_front or all(each.kind == "export" for each in facts.imports))
        and all(each.name.startswith("__") or each.kind == "module" for each in facts.symbols)
        and all(each.name == "require" for each in facts.references)
    )


def _mentions(graph: Graph, path: str, names: set[str]) -> bool:
    return not names.isdisjoint(re.findall(r"[\w$]+", graph.read(path) or ""))


def _passed_on(graph: Graph, barrel: str, source: str, names: set[str], *, is_direct: bool) -> set[str]:
    """What a barrel calls the names that it takes from `source`."""
    found: set[str] = set()
    for each in graph.facts(barrel).imports:
        targets = graph.resolver.resolve(barrel, graph.files[barrel].language, each)
        if any(target.path == source for target in targets):
            if each.name in ("", "*"):
                found |= {each.alias} if each.alias else names
            elif is_direct or each.name in names:
                found.add(each.alias or each.name)
    return found


def _importers(graph: Graph, path: str) -> set[str]:
    """Whoever imports a barrel, or a whole Go package, depends on the file only if it uses a name of the file's."""
    found, seen = {*users_beside(graph, path)}, {path}
    waiting = [(path, {each.name for each in graph.facts(path).symbols if "." not in each.qualified})]
    if is_packaged := graph.files[path].language == "go":
        waiting = [(path, {each.name for each in graph.facts(path).symbols if each.name[:1].isupper()})]
    while waiting:
        source, names = waiting.pop()
        for edge in graph.importers(source):
            user = edge.source
            if edge.guessed or not edge.line or user in seen:
                continue
            if graph.files[user].role not in (roles.SOURCE, roles.EXAMPLE):
                continue
            facts = graph.facts(user)
            only_declares = any(each.line == edge.line and each.kind == "mod" for each in facts.imports)
            if _is_barrel(user, facts):
                seen.add(user)
                waiting.append((user, _passed_on(graph, user, source, names, is_direct=source == path)))
            elif (source == path and not is_packaged and not only_declares) or _mentions(graph, user, names):
                found.add(user)
    return found


def _at_risk(graph: Graph, path: str, said: str | None) -> set[str]:
    """Most edits to a large module leave its importers alone, so there a task must say what it breaks."""
    users = _importers(graph, path)
    if said is None:
        return users
    names = {each.name for each in graph.facts(path).symbols if "." not in each.qualified}
    public = {name for name in names if not name.startswith("_")}
    tasks = [
        (text, names.intersection(re.findall(r"[\w$]+", _PATH.sub("", text)))) for text in said.split("\n")
    ]
    if len(public) <= _FEW_NAMES:
        only_adds = all(_ADDS.match(text) and not named and not _BREAKS.search(text) for text, named in tasks)
        return set() if only_adds else users
    broken = {name for text, named in tasks if _BREAKS.search(text) for name in named if _is_code(name, text)}
    return {user for user in users if _mentions(graph, user, broken)}


def _is_code(name: str, text: str) -> bool:
    """A symbol may be named like a plain word, as `command` is."""
    return not name.islower() or "_" in name or bool(re.search(rf"`[\w.]*\b{re.escape(name)}\b", text))


def findings(store: Store, plan: Sequence[Evidence]) -> Iterator[Finding]:
    if not (changed := _changed(plan)):
        return
    unaffected = _unaffected(plan)
    covered = _named(plan).union(unaffected)

    def left_out(index: Index) -> dict[str, list[str]]:
        graph = index.graph
        cleared = {path for name in unaffected if not name.endswith("/") for path in _sources(graph, name)}
        return {
            path: users
            for name, said in changed.items()
            for path in _sources(graph, name)
            if path not in cleared
            if (
                users := sorted(
                    u for u in _at_risk(graph, path, said) if not any(paths.names(c, u) for c in covered)
                )
            )
        }

    if found := Index.of(store).use(left_out):
        widest = sorted(found, key=lambda path: -len(found[path]))
        parts = [f"{path} is imported by {some(found[path], 3)}" for path in widest[:3]]
        parts += [f"and so for {count(len(widest) - 3, 'more changed file')}"] if widest[3:] else []
        total = count(len({user for users in found.values() for user in users}), "dependent")
        fix = (
            f"Look with `sia code impact {paths.quoted(widest[0])}`. Then name each in a task, "
            "or on a line of the plan such as `Unaffected: PATH`."
        )
        yield warning(
            "dependents-uncovered", f"No task covers {total}: {'; '.join(parts)}.", fix, plan[0].path
        )
