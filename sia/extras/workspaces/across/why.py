"""What governs the far end of each edge that leaves or enters a file."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from sia.base import paths
from sia.commands.code import targets
from sia.commands.memory.opening import reading
from sia.context import governing
from sia.context.why_results import LinkedWhy, Why
from sia.extras.workspaces.across.visiting import Visit
from sia.extras.workspaces.shapes import Link, shown
from sia.project.context import Context
from sia.rules import scopes

_MOST_FILES = 40
_OF_NOTES: Final = ("decisions", "lessons", "notes")


def _there(
    context: Context, name: str, links: Sequence[Link], limit: int, paranoid: bool, as_of: str | None
) -> LinkedWhy:
    """A rule for the whole of another repository says nothing about this edge, and its private notes stay there."""
    files = dict.fromkeys(end.path for each in links for end in each[:2] if end.repository == name)
    with reading(context, as_of) as book:
        each_file = [
            governing.of(book, path, True, 1_000, paranoid=paranoid) for path in [*files][:_MOST_FILES]
        ]
        for notes in (why[key] for why in each_file for key in _OF_NOTES):
            notes[:] = [each for each in notes if book.place_of(each["id"]) != "private"]
    rules = [rule for why in each_file for rule in why["rules"] if rule["scope"] not in scopes.EVERYTHING]
    found: LinkedWhy = {
        "repository": name,
        "edges": [*map(shown, links)],
        "rules": [*{each["id"]: each for each in rules}.values()],
        "decisions": [*{each["id"]: each for why in each_file for each in why["decisions"]}.values()],
        "lessons": [*{each["id"]: each for why in each_file for each in why["lessons"]}.values()],
        "notes": [*{each["id"]: each for why in each_file for each in why["notes"]}.values()],
        "omitted": {"files": len(files) - _MOST_FILES} if len(files) > _MOST_FILES else {},
    }
    found["omitted"] |= targets.cut(
        limit, **{key: each for key, each in found.items() if isinstance(each, list)}
    )
    return found


def widened(visit: Visit, why: Why, limit: int, *, paranoid: bool, as_of: str | None) -> Why:
    home, path = visit.require_home(), why["path"].partition("::")[0]
    by_repository: dict[str, list[Link]] = {}
    for link in visit.links:
        for near, far in ((link.user, link.used), (link.used, link.user)):
            if near.repository == home and (path == "." or paths.contains(path, near.path)):
                by_repository.setdefault(far.repository, []).append(link)
    answers = [
        visit.ask(name, partial(_there, name=name, links=links, limit=limit, paranoid=paranoid, as_of=as_of))
        for name, links in sorted(by_repository.items())
    ]
    return {**why, "workspace": [*filter(None, answers)], "findings": visit.findings}
