"""What the graph, the history and the notes say could go wrong with a task."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from sia.base import paths
from sia.base.findings import count, some, warning
from sia.base.shapes import Finding
from sia.code import reach, roles
from sia.dispatch.board import Board
from sia.memory import places
from sia.memory.notebook import Notebook
from sia.retrieval import tasks
from sia.retrieval.index import Index
from sia.store.records import Severity
from sia.store.store import Store

# The counts from which a risk is medium, and high.
_DEPENDENTS, _FIXES, _BUGS = (3, 15), (1, 3), (1, 2)
_RECENT = 10


def present(index: Index, owned: Sequence[str]) -> list[str]:
    """The indexed files among these files and folders."""
    return sorted(path for path in index.graph.files if any(paths.contains(own, path) for own in owned))


def _bugs(store: Store, owned: Sequence[str]) -> list[str]:
    """Only the project's own notes, since the reason goes into a brief that is committed."""
    if not places.has_notes(store):
        return []
    with Notebook(store) as book:
        book.anchors.sweep()
        about = (each for path in owned for each in book.about(path) if each["place"] == "project")
        return sorted({each["id"] for each in about if each["kind"] == "bug" and each["trust"] != "outside"})


def _signs(store: Store, index: Index, owned: Sequence[str]) -> Iterator[tuple[int, tuple[int, int], str]]:
    graph = index.graph
    sources = [path for path in present(index, owned) if graph.files[path].role == roles.SOURCE]
    users = [path for path in reach.dependents(graph, sources) if graph.files[path].role == roles.SOURCE]
    yield len(users), _DEPENDENTS, f"a change reaches {count(len(users), 'other source file')}"
    histories = {path: index.commits.touching(path)[:_RECENT] for path in sources}
    fixes = {path: sum(tasks.kind(each.subject) == "bug" for each in its) for path, its in histories.items()}
    if worst := max(fixes, key=fixes.__getitem__, default=None):
        commits = count(len(histories[worst]), "commit")
        yield fixes[worst], _FIXES, f"{fixes[worst]} of the last {commits} to {worst} fixed a bug"
    bugs = _bugs(store, owned)
    yield len(bugs), _BUGS, f"its files have {count(len(bugs), 'bug note')} ({some(bugs, 3)})"


def suggest(store: Store, index: Index, owned: Sequence[str]) -> tuple[Severity, str]:
    """The gravest sign decides. The reason gives every sign that counted."""
    signs = list(_signs(store, index, owned))
    levels: tuple[Severity, ...] = ("low", "medium", "high")
    level = max(sum(number >= step for step in steps) for number, steps, _ in signs)
    if level:
        return levels[level], "; ".join(why for number, steps, why in signs if number >= steps[0])
    if not present(index, owned):
        return "low", "its files are new, so nothing uses them yet"
    return "low", f"{signs[0][2]}, and no past bug is known"


def couplings(index: Index, board: Board, new: Collection[str]) -> Iterator[Finding]:
    """Pairs that may run at once, where a file of one imports a file of the other."""
    files = {task["id"]: set(present(index, task["files"])) for task in board.unreviewed}
    earlier = {name: board.before([name]) for name in files}
    imports = {
        name: [edge for path in sorted(own) for edge in index.graph.imports(path) if not edge.guessed]
        for name, own in files.items()
    }
    for first, second in combinations(files, 2):
        if (first not in new and second not in new) or first in earlier[second] or second in earlier[first]:
            continue
        for user, used in ((second, first), (first, second)):
            if edge := next((each for each in imports[user] if each.target in files[used]), None):
                message = (
                    f"Tasks {first} and {second} may run at once, but {edge.source} imports {edge.target}."
                )
                fix = f"If {used} changes what {user} uses, write `depends on {used}` in the plan's task {user}."
                yield warning("tasks-coupled", message, fix, edge.source, edge.line or None)
                break
