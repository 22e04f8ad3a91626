"""Projects inside one another. The root's rules hold in a package with its own store, and the package's hold for it."""

from __future__ import annotations

import os

from sia.base import paths
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from sia.rules.rule_types import Violation


def holding(root: str, places: Iterable[str]) -> list[str]:
    """The projects below `root` in which these absolute paths lie."""
    folders: set[str] = set()
    for place in places:
        while place not in folders and paths.relative(root, place):
            folders.add(place)
            place = os.path.dirname(place)
    return sorted(each for each in folders if "\0" not in each and layout.holds_store(each))


def seen_from(root: str, other: str, path: str) -> str:
    """A path of the project at `other`, from the one at `root`."""
    found = os.path.relpath(os.path.join(other, path), root).replace(os.sep, "/")
    return found + "/" * path.endswith("/")


def retold(root: str, other: str, found: Sequence[Violation]) -> list[Violation]:
    """Findings of the project at `other`, for someone in the one at `root`. Only there can its rules be lifted."""
    there = f"sia --root {paths.quoted(other)} "
    told: list[Violation] = []
    for each in found:
        moved = each.copy()
        moved["message"] = f"In the project at {seen_from(root, other, '')}: {each['message']}"
        moved["fix"] = each["fix"].replace("`sia ", f"`{there}")
        moved["path"] = each["path"] and seen_from(root, other, each["path"])
        if "commands" in each:
            moved["commands"] = [line.replace("sia ", there, 1) for line in each["commands"]]
        told.append(moved)
    return told


def unsaid(told: Sequence[Violation], said: Sequence[Violation]) -> list[Violation]:
    """Two projects share the defaults, and a rule that is broken in both is named once."""
    known = {(each.get("rule"), each["path"], each["line"]) for each in said if each.get("rule")}
    return [each for each in told if (each.get("rule"), each["path"], each["line"]) not in known]
