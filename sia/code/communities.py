"""The project's source as communities of files that import one another, at three nested levels."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from sia.base.findings import count
from sia.code import roles
from sia.code.reach import FRONTS

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.code.graph import Graph

LEVELS = ("area", "module", "group")
# Fewer files than this are not divided.
_FEW = 6
_MOST_IN_A_FOLDER, _SHORT = 100, 200
_MAIN_KINDS = ("class", "interface", "model", "table", "function", "type", "enum", "module")

_Imports = dict[str, list[str]]


class Community(NamedTuple):
    # `2` for an area, `2.1` for a module in it, and `2.1.3` for a group in that.
    id: str
    level: int
    # Empty for an area.
    parent: str
    name: str
    files: tuple[str, ...]
    # Up to three, the most depended on first.
    central: tuple[str, ...]
    summary: str


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _is_front(path: str) -> bool:
    return _stem(path) in FRONTS


def _imports(graph: Graph) -> _Imports:
    query = "SELECT id, path FROM file WHERE role = ? AND language != '' ORDER BY path"
    by_role = (dict(graph.db.execute(query, (role,))) for role in (roles.SOURCE, roles.EXAMPLE, roles.TEST))
    every: dict[int, str] = next(filter(None, by_role), {})
    paths = {number: path for number, path in every.items() if not roles.is_tooling(path)} or every
    found: _Imports = {path: [] for path in paths.values()}
    for source, target in graph.db.execute("SELECT source, target FROM edge WHERE line > 0"):
        if source in paths and target in paths:
            found[paths[source]].append(paths[target])
    return {path: sorted(targets) for path, targets in found.items()}


def _ranks(imports: _Imports) -> dict[str, float]:
    """PageRank, without the even share from files that import nothing, which changes no order."""
    ranks = dict.fromkeys(imports, 1.0)
    importing = [(path, targets) for path, targets in imports.items() if targets]
    for _ in range(20):
        last, ranks = ranks, dict.fromkeys(imports, 0.15)
        for path, targets in importing:
            share = 0.85 * last[path] / len(targets)
            for target in targets:
                ranks[target] += share
    return ranks


def _ties(files: list[str], imports: _Imports, fame: Counter[str]) -> list[tuple[str, str, float]]:
    """Each folder is a node too, tied to what it holds, so that a file with no imports has a home."""
    inside, ties = set(files), dict[tuple[str, str], float]()
    for path in files:
        for target in imports[path]:
            if target in inside:
                # What everything imports says little about what belongs together.
                pair = (min(path, target), max(path, target))
                ties[pair] = ties.get(pair, 0) + fame[target] ** -0.5
        ties[f"{_folder(path)}/", path] = 0.5 if imports[path] or fame[path] else 0.02
    for folder in sorted({_folder(path) for path in files}):
        parts = folder.split("/") if folder else []
        for outer, inner in pairwise("/".join(parts[:end]) for end in range(len(parts) + 1)):
            ties[f"{outer}/", f"{inner}/"] = 0.05
    return [(*pair, weight) for pair, weight in ties.items()]


def _shared_names(graph: Graph, files: list[str], imports: _Imports) -> list[tuple[str, str, float]]:
    """In one folder most files import one another, so what counts is the names that few others take."""
    own = {
        path: {each.name for each in graph.facts(path).symbols if each.name == each.qualified}
        for path in files
    }
    # The files of a Go or Java package use one another with no import.
    has_imports = any(target in own for path in files for target in imports[path])
    used = {path: {each.name for each in graph.facts(path).references} for path in files}
    taken = {
        (path, target): own[target] & used[path]
        for path in files
        for target in (imports[path] if has_imports else files)
        if target in own and target != path and not _is_front(path)
    }
    takers = Counter((target, name) for (_, target), names in taken.items() for name in names)
    ties = defaultdict[tuple[str, str], float](float)
    for (path, target), names in taken.items():
        share = sum(takers[target, name] ** -2 for name in names) / (1 + len(own[target])) ** 0.5
        ties[min(path, target), max(path, target)] += share + 0.01 * has_imports
    mean = sum(graph.files[path].lines for path in files) / len(files) or 1
    # A long file holds together by itself, and so may be a part of its own.
    alone = [(path, path, 0.6 * min(graph.files[path].lines / mean, 1)) for path in files]
    return [*((*pair, weight) for pair, weight in ties.items() if weight), *alone]


def _clusters(files: list[str], ties: list[tuple[str, str, float]], resolution: float) -> list[list[str]]:
    import networkx  # type: ignore[import-untyped,unused-ignore]

    # Nodes are numbers because the order of a set of strings, and so the result, would differ between runs.
    names = list(dict.fromkeys([*files, *(name for tie in ties for name in tie[:2])]))
    network = networkx.Graph()
    numbers = {name: number for number, name in enumerate(names)}
    network.add_weighted_edges_from((numbers[one], numbers[other], weight) for one, other, weight in ties)
    found = networkx.community.louvain_communities(network, resolution=resolution, seed=1)
    parts = ([files[number] for number in sorted(each) if number < len(files)] for each in found)
    return [*filter(None, parts)]


def _of_one_folder(graph: Graph, files: list[str], imports: _Imports) -> list[list[str]]:
    """A short file that stands alone joins the part that it has most imports with."""
    parts = _clusters(files, _shared_names(graph, files, imports), 1.3)
    for path, *_ in [part for part in parts if len(part) == 1 and graph.files[part[0]].lines < _SHORT]:
        if [path] in parts and len(parts) > 1:
            parts.remove([path])
            max(
                parts,
                key=lambda part: sum((each in imports[path]) + (path in imports[each]) for each in part),
            ).append(path)
    return [sorted(part) for part in parts]


def _divide(graph: Graph, files: list[str], imports: _Imports, fame: Counter[str]) -> list[list[str]]:
    if len(files) < _FEW:
        return [files]
    is_flat = len(files) <= _MOST_IN_A_FOLDER and max(Counter(map(_folder, files)).values()) > len(files) / 2
    parts = (
        _of_one_folder(graph, files, imports)
        if is_flat
        else _clusters(files, _ties(files, imports, fame), 0.7)
    )
    return sorted(parts, key=lambda part: (-sum(1 + fame[path] for path in part), part[0]))


def _homes(files: list[str]) -> list[str]:
    """The deepest folders, two at most, that hold most of the files."""
    held: Counter[str] = Counter()
    for folder, size in Counter(map(_folder, files)).items():
        parts = folder.split("/")
        held.update({"/".join(parts[: end + 1]): size for end in range(len(parts)) if folder})
    homes: list[str] = []
    for share in (0.75, 0.2):
        deepest = sorted((each for each in held if held[each] >= share * len(files)), key=len, reverse=True)
        leaves = [each for each in deepest if not any(other.startswith(f"{each}/") for other in deepest)]
        leaves = sorted(leaves, key=lambda each: (-held[each], each))[:2]
        if not homes or sum(held[each] for each in leaves) >= len(files) / 2:
            homes = leaves
    return homes or ["."]


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _symbols(graph: Graph, main: Sequence[str]) -> list[str]:
    """The longest public definitions of the main files, taken from each in turn."""
    ranked: list[tuple[int, int, str]] = []
    for place, path in enumerate(main):
        public = [
            each
            for each in graph.facts(path).symbols
            if each.kind in _MAIN_KINDS and each.name == each.qualified and not each.name.startswith("_")
        ]
        public.sort(key=lambda each: each.line - each.end_line)
        ranked += [(turn, place, each.name) for turn, each in enumerate(public[:3])]
    return list(dict.fromkeys(name for _, _, name in sorted(ranked)))[:3]


def _main(graph: Graph, files: Sequence[str], ranks: dict[str, float]) -> list[str]:
    """A file that everything imports is often a small one of constants, so size counts too."""
    return sorted(files, key=lambda path: (-graph.files[path].lines * ranks[path] ** 0.5, path))[:3]


def _short(path: str) -> str:
    return _folder(path).rpartition("/")[2] if _is_front(path) and "/" in path else _stem(path).strip("_")


def _named(graph: Graph, parts: dict[str, list[str]], ranks: dict[str, float]) -> Iterator[Community]:
    """Those that live in the same folders are told apart by their main files."""
    homes = {number: " + ".join(_homes(files)) for number, files in parts.items()}
    taken = Counter(homes.values())
    for number, files in parts.items():
        central = tuple(sorted(files, key=lambda path: (-ranks[path], path))[:3])
        name = homes[number]
        if taken[name] > 1:
            named = [path for path in files if not _is_front(path)] or files
            main = " + ".join(dict.fromkeys(map(_short, _main(graph, named, ranks))))
            name = main if 2 * taken[name] > len(parts) else f"{name} ({main})"
        yield Community(
            number, number.count(".") + 1, number.rpartition(".")[0], name, (*files,), central, ""
        )


def _summarised(
    graph: Graph, level: list[Community], imports: _Imports, ranks: dict[str, float]
) -> Iterator[Community]:
    home = {path: each.name for each in level for path in each.files}
    for each in level:
        leans = Counter(home[target] for path in each.files for target in imports[path])
        del leans[each.name]
        places = ["the project's root" if folder == "." else folder for folder in _homes([*each.files])]
        is_all = all(path.startswith(tuple(f"{place}/" for place in places)) for path in each.files)
        where = "in" if is_all or not any("/" in path for path in each.files) else "mostly in"
        summary = f"{count(len(each.files), 'file')} {where} {_listed(places)}"
        if symbols := _symbols(graph, _main(graph, each.files, ranks)) or _symbols(graph, each.central):
            summary += f", with {_listed(symbols)}"
        if leans:
            summary += f"; leans on {_listed([name for name, _ in leans.most_common(2)])}"
        yield each._replace(summary=summary + ".")


def communities(graph: Graph, deepest: int = len(LEVELS)) -> list[Community]:
    """Level by level, the weightiest first. Every source file but tooling is in one community of each level."""
    imports = _imports(graph)
    ranks, fame = _ranks(imports), Counter(target for targets in imports.values() for target in targets)
    parts = {"": list(imports)} if imports else {}
    found: list[Community] = []
    for _ in range(deepest):
        parts = {
            f"{parent}.{number}".lstrip("."): part
            for parent, files in parts.items()
            for number, part in enumerate(_divide(graph, files, imports, fame), 1)
        }
        found += _summarised(graph, [*_named(graph, parts, ranks)], imports, ranks)
    return found
