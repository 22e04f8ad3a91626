"""One search in every repository, merged into one order."""

import os
from heapq import merge
from typing import Any

from sia.base import text
from sia.commands.memory.opening import reading
from sia.context import search
from sia.context.results import Found
from sia.extras.workspaces.across.visiting import Visit
from sia.extras.workspaces.shapes import shown
from sia.project.context import Context
from sia.retrieval import terms
from sia.retrieval.search import Request
from sia.retrieval.shapes import Result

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
    with reading(context, None) as book:
        notes = (book.get(each["id"]) for each in found if each["kind"] == "note")
        private = {kept["id"] for kept in notes if kept and kept["place"] == "private"}
    return [each for each in found if each.get("id") not in private]


def results(context: Context, workspace: str, request: Request, **about_notes: Any) -> Found:
    """Scores come from ranks, so each repository's best would tie. They are weighed by how much of the query it has."""
    visit = Visit(context, workspace)

    def answer(name: str, there: Context) -> list[Result]:
        found = search.results(there, request, **about_notes)["results"]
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
    return {"results": best, "edges": [*map(shown, dict.fromkeys(edges))], "findings": visit.findings}
