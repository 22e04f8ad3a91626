"""Why a change may reach more than the graph shows. An answer is complete only when there is no such reason."""

from collections.abc import Iterator, Sequence

from sia.base.redaction import redact
from sia.code import roles
from sia.code.call_doubts import Doubts
from sia.code.call_graph import Calls
from sia.code.graph import Graph
from sia.code.languages import SCRIPTS
from sia.code.symbol_reach import Walk
from sia.proof import load_signs

# Each costs a search of the whole project.
_MOST_CHECKED = 100


def _of_files(graph: Graph, own: Sequence[str]) -> Iterator[str]:
    for path in own:
        if (language := graph.files[path].language) != "python" and language not in SCRIPTS:
            yield f"SIA cannot follow every use of {path}."
    families = {load_signs.FAMILIES.get(graph.files[path].language) for path in own}
    unclear = set(graph.unclear())
    for path, file in graph.files.items():
        family = load_signs.FAMILIES.get(file.language)
        if family is None or family not in families or file.role not in (roles.SOURCE, roles.TEST):
            continue
        text = graph.read(path) or ""
        if path in unclear:
            yield f"{path} has an import that leads to no file."
        elif load_signs.uses_framework(family, text):
            yield f"{path} uses a framework that calls code by itself."
        elif load_signs.loads_anything(family, text):
            yield f"{path} may start a process, or load code by a computed name."


def _unseen(calls: Calls, walk: Walk, own: Sequence[str]) -> Iterator[str]:
    yield from _of_files(calls.graph, own)
    reached = [each for each in walk.symbols if each.symbol.name and each.symbol.kind != "test"]
    if len(reached) > _MOST_CHECKED:
        yield "It reaches too many symbols to rule out a dynamic call of each."
    reasons = Doubts(calls)
    for each in reached:
        yield from (f"{each.symbol.qualified} may have more uses. {why}" for why in reasons.of_uses(each))


def doubts(calls: Calls, walk: Walk, own: Sequence[str]) -> list[str]:
    """The whole project is read only when the walk itself met nothing doubtful."""
    found = [f"{each}." for each in walk.doubts.values()] or [next(_unseen(calls, walk, own), "")]
    return [redact(each) for each in found if each]
