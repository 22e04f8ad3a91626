"""`search`, `why` and `code impact`, carried over the edges into the other repositories of a workspace."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from heapq import heappop, heappush, merge
from typing import Any, Final, NamedTuple

from sia.base import paths, text
from sia.code import reach, roles
from sia.code.graph import key
from sia.code.reach import Reached
from sia.context import code_targets, impact, project_search
from sia.context.impact import Extent, Impact, LinkedImpact
from sia.context.why import LinkedWhy, Why, why_of
from sia.extras.workspaces import repository_links
from sia.extras.workspaces.members import Visit
from sia.extras.workspaces.repository_links import Link, as_edge
from sia.project import open_index
from sia.project.caller import Context
from sia.project.notebooks import reading_notes
from sia.rules import scopes
from sia.search import terms
from sia.search.index import Index
from sia.search.search import Request
from sia.search.search_results import Found, Result

# What is left of a score when none of the query's words is there, and when no edge joins the repository to this one.
_WORDLESS, _UNLINKED = 0.2, 0.85
_EDGES_FOR_A_FILE = 3


def _coverage(root: str, wanted: set[str], result: Result) -> float:
    said = [result["path"] or "", result["title"], result.get("snippet", ""), result.get("quoted_data", "")]
    if result["path"] and "line" in result:
        lines = (text.try_read(os.path.join(root, result["path"])) or "").split("\n")
        said += lines[result["line"] - 1 : result["end_line"]]
    return len(wanted.intersection(terms.of("\n".join(said)))) / len(wanted) if wanted else 1


def _weighed(name: str, result: Result, weight: float, why: str) -> Result:
    weighed: Result = {**result, "repository": name, "score": round(result["score"] * weight, 3)}
    if "explain" in result:
        change = round(weighed["score"] - result["score"], 3)
        weighed["explain"] = [
            *result["explain"],
            {"signal": "workspace", "rank": 1, "score": change, "why": why},
        ]
    return weighed


def _without_private(context: Context, found: list[Result]) -> list[Result]:
    """A private note is for its own clone."""
    if all(each["kind"] != "note" for each in found):
        return found
    with reading_notes(context, None) as book:
        notes = (book.get(each["id"]) for each in found if each["kind"] == "note")
        private = {kept["id"] for kept in notes if kept and kept["place"] == "private"}
    return [each for each in found if each.get("id") not in private]


def search_across(context: Context, workspace: str, request: Request, **about_notes: Any) -> Found:
    """Scores come from ranks, so each repository's best would tie. They are weighed by how much of the query it has."""
    visit = Visit(context, workspace)

    def answer(name: str, there: Context) -> list[Result]:
        found = project_search.results(there, request, **about_notes)["results"]
        return found if name == visit.home else _without_private(there, found)

    answers = visit.each(answer)
    if not answers and visit.errors:
        raise visit.errors[0]
    pairs = [(each.user.repository, each.used.repository) for each in visit.links]
    near = {visit.home, *(name for pair in pairs if visit.home in pair for name in pair)}
    wanted, ranked = set(terms.of(request.text[:2_000])), []
    for name, own in answers.items():
        share = max((_coverage(visit.workspace.roots[name], wanted, each) for each in own[:3]), default=0)
        is_far = visit.home is not None and name not in near
        weight = (_WORDLESS + (1 - _WORDLESS) * share) * (_UNLINKED if is_far else 1)
        why = f"{name} has {share:.0%} of the words" + ", and no edge to this repository" * is_far
        ranked.append([_weighed(name, each, weight, why) for each in own])
    # A personal note is found in every repository.
    distinct: dict[object, Result] = {}
    for each in merge(*ranked, key=lambda each: -each["score"]):
        distinct.setdefault(each.get("id", len(distinct)), each)
    best = [*distinct.values()][: request.limit]
    edges = [
        link
        for file in dict.fromkeys((each["repository"], each["path"]) for each in best)
        for link in [each for each in visit.links if file in (each.user[:2], each.used[:2])][
            :_EDGES_FOR_A_FILE
        ]
    ]
    return {"results": best, "edges": [*map(as_edge, dict.fromkeys(edges))], "findings": visit.findings}


_MOST_FILES = 40
_OF_NOTES: Final = ("decisions", "lessons", "notes")


def _why_there(
    context: Context, name: str, links: Sequence[Link], limit: int, paranoid: bool, as_of: str | None
) -> LinkedWhy:
    """A rule for the whole of another repository says nothing about this edge, and its private notes stay there."""
    files = dict.fromkeys(end.path for each in links for end in each[:2] if end.repository == name)
    with reading_notes(context, as_of) as book:
        each_file = [why_of(book, path, True, 1_000, paranoid=paranoid) for path in [*files][:_MOST_FILES]]
        for notes in (answer[group] for answer in each_file for group in _OF_NOTES):
            notes[:] = [each for each in notes if book.place_of(each["id"]) != "private"]
    rules = [
        rule for answer in each_file for rule in answer["rules"] if rule["scope"] not in scopes.EVERYTHING
    ]
    found: LinkedWhy = {
        "repository": name,
        "edges": [*map(as_edge, links)],
        "rules": [*{each["id"]: each for each in rules}.values()],
        "decisions": [*{each["id"]: each for answer in each_file for each in answer["decisions"]}.values()],
        "lessons": [*{each["id"]: each for answer in each_file for each in answer["lessons"]}.values()],
        "notes": [*{each["id"]: each for answer in each_file for each in answer["notes"]}.values()],
        "omitted": {"files": len(files) - _MOST_FILES} if len(files) > _MOST_FILES else {},
    }
    found["omitted"] |= code_targets.cut(
        limit, **{field: each for field, each in found.items() if isinstance(each, list)}
    )
    return found


def why_across(visit: Visit, why: Why, limit: int, *, paranoid: bool, as_of: str | None) -> Why:
    home, path = visit.require_home(), why["path"].partition("::")[0]
    by_repository: dict[str, list[Link]] = {}
    for link in visit.links:
        for near, far in ((link.user, link.used), (link.used, link.user)):
            if near.repository == home and (path == "." or paths.contains(path, near.path)):
                by_repository.setdefault(far.repository, []).append(link)
    answers = [
        visit.ask(
            name, partial(_why_there, name=name, links=links, limit=limit, paranoid=paranoid, as_of=as_of)
        )
        for name, links in sorted(by_repository.items())
    ]
    return {**why, "workspace": [*filter(None, answers)], "findings": visit.findings}


class Origin(NamedTuple):
    """What is reached in one repository. For a symbol, an import of a reached file counts only with one of `names`."""

    repository: str
    files: dict[str, Reached]
    routes: set[tuple[str, int]]
    names: frozenset[str] | None = None
    # The files that may pass those names on, as a package's entry does.
    passing: frozenset[str] = frozenset()


def _origin(context: Context, index: Index, home: str, here: Impact, depth: int | None) -> Origin:
    is_symbol = here["kind"] not in ("file", "folder")
    symbol = code_targets.definition(context, index.graph, here["target"]) if is_symbol else None
    if symbol:
        found = impact.extent_of_symbol(index, symbol, depth)
    else:
        found = impact.extent_of_files(
            index, *code_targets.files(context, index.graph, here["target"]), depth
        )
    files = dict.fromkeys(found.own, Reached(0, "", False)) | found.dependents
    routes = {(each["path"], each["line"]) for each in found.routes}
    if symbol is None:
        return Origin(home, files, routes)
    return Origin(home, files, routes, found.names, frozenset(reach.dependents(index.graph, found.own)))


def _reaching(visit: Visit, start: Origin, link: Link) -> Reached | None:
    """How the change gets to the near end of an edge, if it does."""
    how = start.files.get(link.used.path)
    if link.is_route:
        return how if link.used[1:] in start.routes else None
    if link.kind == "import" and start.names is not None:
        outline = visit.outlines[link.user.repository]
        used = outline.names.get(link.user.path, "").split()
        if start.names.isdisjoint(used) and not (how and "default" in used):
            return None
        return how or (Reached(1, "", False) if link.used.path in start.passing else None)
    if link.kind == "graphql" and start.names is not None:
        field = key(link.name.partition(".")[2])
        return how if any(key(name).removeprefix("resolve") == field for name in start.names) else None
    return how


def _crossings(visit: Visit, start: Origin) -> Iterator[tuple[int, bool, Link]]:
    own = [each for each in visit.links if each.used.repository == start.repository]
    traced = {each.user.repository for each in own if each.kind == "import"}
    changed = [path for path, how in start.files.items() if not how.distance and not roles.is_test_file(path)]

    def is_changed(manifest: str) -> bool:
        return any(repository_links.holds(manifest.rpartition("/")[0], path) for path in changed)

    for link in own:
        if how := _reaching(visit, start, link):
            yield how.distance + 1, how.guessed or link.guessed, link
        # No import of the package could be followed, so any change to it may matter.
        elif link.kind == "manifest" and link.user.repository not in traced and is_changed(link.used.path):
            yield 1, True, link


_STOPPED = "--depth stopped it in another repository."


def _spread(index: Index, seeds: Sequence[str], depth: int | None) -> Extent:
    own = [path for path in seeds if path in index.graph.files]
    if depth == 0:
        return Extent("", "", own, {}, [_STOPPED] * bool(reach.dependents(index.graph, own, 1)), [], [])
    return impact.extent_of_files(index, "", own, depth)


def _linked_impact(
    name: str, links: list[Link], files: dict[str, Reached], found: list[Extent], limit: int
) -> LinkedImpact:
    shown_impact: LinkedImpact = {
        "repository": name,
        "edges": [*map(as_edge, links)],
        "dependents": [
            {"path": path, "distance": how.distance, "via": how.via, "guessed": how.guessed}
            for path, how in sorted(files.items(), key=lambda each: (each[1].distance, each[0]))
            if not roles.is_test_file(path)
        ],
        "tests": [*{test["path"]: test for each in found[::-1] for test in each.tests}.values()],
        "routes": [*{(*route.values(),): route for each in found for route in each.routes}.values()],
        "omitted": {},
    }
    lists = {field: each for field, each in shown_impact.items() if isinstance(each, list)}
    return {**shown_impact, "omitted": code_targets.cut(limit, **lists)}


def _beyond(
    visit: Visit, start: Origin, depth: int | None, limit: int
) -> tuple[list[LinkedImpact], list[str]]:
    """The nearest repository first, and why more may be reached. An edge is one step."""
    waiting = sorted(_crossings(visit, start))
    followed: dict[str, dict[Link, None]] = {}
    reached: dict[str, dict[str, Reached]] = {}
    extents: dict[str, list[Extent]] = {}
    doubts: list[str] = []
    while waiting:
        distance, guessed, first = heappop(waiting)
        name, links = first.user.repository, [first]
        while waiting and waiting[0][:2] == (distance, guessed) and waiting[0][2].user.repository == name:
            links.append(heappop(waiting)[2])
        if name == start.repository or (depth and distance > depth):
            doubts += [_STOPPED] * (name != start.repository)
            continue
        followed.setdefault(name, {}).update(dict.fromkeys(links))
        known = reached.setdefault(name, {})
        new = {
            each.user.path: Reached(distance, f"{each.used.repository}:{each.used.path}", guessed)
            for each in links[::-1]
            if each.user.path not in known
        }
        spread = partial(_spread, seeds=[*new], depth=depth and depth - distance)
        found = visit.with_index(name, spread) if new else None
        if not found:
            continue
        for path, how in found.dependents.items():
            new[path] = Reached(distance + how.distance, how.via, guessed or how.guessed)
        new = {
            path: how for path, how in new.items() if path not in known or how.distance < known[path].distance
        }
        known |= new
        extents.setdefault(name, []).append(found)
        doubts += [f"In {name}, {each}" for each in found.doubts[:1]]
        routes = {(each["path"], each["line"]) for each in found.routes}
        for crossing in _crossings(visit, Origin(name, new, routes)):
            heappush(waiting, crossing)
    return [
        _linked_impact(name, [*followed[name]], reached[name], extents[name], limit) for name in extents
    ], doubts


def impact_across(visit: Visit, here: Impact, depth: int | None, limit: int) -> Impact:
    home = visit.require_home()
    context = visit.context_of(home)
    start = open_index.ask(context, lambda _, index: _origin(context, index, home, here, depth))
    found, more = _beyond(visit, start, depth, limit)
    doubts = [*dict.fromkeys([*here["doubts"], *more])]
    return {**here, "complete": not doubts, "doubts": doubts, "workspace": found, "findings": visit.findings}
