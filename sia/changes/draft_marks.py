"""The two marks in a spec that was drafted from existing code: a blank to word, and where a requirement came from."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.store.records import AcceptedRequirement, TestLinked

ORIGIN = "Drafted from:"
_BLANK = "{{say what "


def blank(subject: str) -> str:
    return f"{_BLANK}`{subject}` must do}}}}"


def blank_lines(content: str) -> list[int]:
    return [number for number, line in enumerate(content.split("\n"), 1) if _BLANK in line]


def origins(content: str, starts: Sequence[int]) -> dict[int, list[str]]:
    """By the line of each requirement: what the `Drafted from:` lines under it name."""
    found: dict[int, list[str]] = {}
    owner, firsts = None, set(starts)
    for number, line in enumerate(content.split("\n") if ORIGIN in content else (), 1):
        is_new_block = line.startswith(("#", "- ", "* ")) and ORIGIN not in line
        owner = number if number in firsts else None if is_new_block else owner
        if owner and (named := line.partition(ORIGIN)[2].strip("*_` \t\r")):
            found.setdefault(owner, []).append(named)
    return found


def _is_its_own(link: TestLinked, requirement: AcceptedRequirement) -> bool:
    """Where the line was deleted, an id alone could be a renumbered one, so the text must name the symbol too."""
    origin = link["drafted_from"]
    if "drafted_from" in requirement:
        return origin in requirement["drafted_from"]
    words = "".join(each if each.isalnum() or each in "_$" else " " for each in requirement["text"]).split()
    symbol = origin.partition("::")[2].rpartition(".")[2]
    return link["requirement"] == requirement["id"] and symbol in words


def links(
    drafted: Sequence[TestLinked], requirements: Sequence[AcceptedRequirement]
) -> dict[tuple[str, str], TestLinked]:
    """The draft's links, by the id that each requirement has now and by test."""
    return {
        (each["id"], link["test"]): link
        for each in requirements
        for link in drafted
        if _is_its_own(link, each)
    }
