"""The test files that a change reaches: those that the graph gives, corrected by what each executed when it last ran."""

from collections.abc import Iterable, Sequence

from typing_extensions import TypedDict

from sia.base.findings import some
from sia.code import reach, roles, symbol_reach
from sia.code.bindings import BODIES
from sia.code.call_graph import TOP_LEVEL
from sia.code.executed import Executed, has_any, keeping
from sia.code.graph import Definition, Graph
from sia.code.possible_uses import PossibleUses
from sia.code.symbol_reach import Walk
from sia.search.index import Index

# Of a folder's files, only so many are asked for their own tests. The rest are found through the walk.
_MOST_ASKED = 40


class ReachedTest(TypedDict):
    path: str
    reasons: list[str]


def _telling(index: Index, own: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The most telling test of each file first."""
    asked = own if len(own) == 1 else [path for path in own if index.graph.files[path].role == roles.SOURCE]
    ranked = sorted(
        (place, test.path, test.reasons)
        for path in asked[:_MOST_ASKED]
        for place, test in enumerate(reach.tests_of(index.graph, index.commits, path, 5 if own[1:] else None))
        if test.reasons != ("indirect",)
    )
    found: dict[str, tuple[str, ...]] = {}
    for _, path, reasons in ranked:
        found.setdefault(path, reasons)
    return found


def _holds_tests(graph: Graph, path: str) -> bool:
    """A script is a test file by its folder alone, so `tests/_setup.ts` would pass for one."""
    if path.rpartition("/")[2].startswith("_"):
        return any(each.kind == "test" for each in graph.facts(path).symbols) and roles.is_test_file(path)
    return roles.is_test_file(path) or reach.has_inline_tests(graph, path)


def _by_graph(index: Index, walk: Walk, own: Sequence[str], start: Definition | None) -> dict[str, list[str]]:
    graph, telling = index.graph, _telling(index, own)
    found = {path: [*reasons] for path, reasons in telling.items() if not start}
    found |= {path: ["name"] for path, reasons in telling.items() if start and "name" in reasons}
    found |= {path: ["name"] for path in own if roles.is_test_file(path)}
    for path, how in walk.files.items():
        if not _holds_tests(graph, path):
            continue
        if how.guessed:
            found.setdefault(path, ["guessed"])
        elif how.distance > 1:
            found.setdefault(path, ["indirect"])
        elif start or path not in found:
            found.setdefault(path, []).append("imports" if path in walk.opaque else "uses")
    return dict(sorted(found.items(), key=lambda each: "uses" not in each[1])) if start else found


def _names(definitions: Iterable[Definition]) -> set[tuple[str, str]]:
    return {(path, symbol.qualified) for path, symbol in definitions}


def _corrected(
    uses: PossibleUses,
    walk: Walk,
    starts: Sequence[Definition],
    found: dict[str, list[str]],
    own: Sequence[str],
) -> dict[str, list[str]]:
    graph, executed = uses.graph, Executed(uses.graph.root)
    recordings = [each for each in executed.recordings if each.test in graph.files]
    if not recordings:
        return found
    # A constant, a type or a file of data never runs, so the functions that read it answer for it.
    values = [each for each in starts if each.symbol.kind not in BODIES]
    values += [Definition(path, TOP_LEVEL) for path in walk.opaque]
    readers = Walk(uses, only_values=True).from_symbols(values)
    functions = _names(each for each in (*starts, *readers.symbols) if each.symbol.kind in BODIES)
    wanted = functions | _names(starts)
    unseen = {*own, *walk.opaque, *readers.files, *executed.gaps()}
    keepers = keeping(recordings, wanted)
    # A lazy method of the project's own mostly serves an object that one test made. The doubt stands for the rest.
    lasting = (each for each in keepers if each.is_cache or roles.role(each.path, True) == roles.TEST)
    guards = {(each.path, each.name) for each in lasting}
    unseen |= {each.test for each in recordings if has_any(each.ran, guards)}
    caches = {each.path for each in keepers if each.is_cache}
    # What a test file keeps, only those that import it can use. Any may come by what other code keeps.
    unseen |= set(
        Walk(uses).from_files(caches).files if caches <= executed.tests & graph.files.keys() else found
    )
    unseen |= {each.test for each in recordings if has_any(each.loading, functions)}
    if "effort" in readers.doubts:
        unseen |= set(found)
    holding = executed.holding(lambda path: file.hash if (file := graph.files.get(path)) else None)
    corrected = {path: reasons for path, reasons in found.items() if path not in holding or path in unseen}
    for each in recordings:
        is_same = each.content.get(each.test) == graph.files[each.test].hash
        if is_same and has_any(each.ran, wanted):
            reasons = [reason for reason in found.get(each.test, ()) if reason != "guessed"]
            corrected[each.test] = [*reasons, "ran" if each.test in holding else "ran-earlier"]
    return {
        path: corrected[path] for path in dict.fromkeys([*found, *sorted(corrected)]) if path in corrected
    }


def reached_tests(
    index: Index, uses: PossibleUses, walk: Walk, own: Sequence[str], start: Definition | None = None
) -> tuple[list[ReachedTest], list[str]]:
    """For a symbol, or else for the files. Guesses come last, so that a limit cuts them first. Also gives its doubts."""
    starts = [each for each in symbol_reach.definitions_in(uses, own) if not start or _is_within(each, start)]
    by_graph = _by_graph(index, walk, own, start)
    found = _corrected(uses, walk, starts, by_graph, own)
    removed = some([path for path in by_graph if path not in found], 3) if by_graph.keys() - found else ""
    doubt = f"The last run leaves out {removed}, which did not execute it but may share state with a test that did."
    ordered = sorted(found, key=lambda path: found[path] == ["guessed"])
    return [{"path": path, "reasons": found[path]} for path in ordered], [doubt] if removed else []


def _is_within(inner: Definition, outer: Definition) -> bool:
    return f"{inner.symbol.qualified}.".startswith(f"{outer.symbol.qualified}.")
