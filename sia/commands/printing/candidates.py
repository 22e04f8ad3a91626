"""Candidates for notes in words, for a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sia.commands.terminal import Lines, styled

if TYPE_CHECKING:
    from sia.commands.memory.candidates import Candidates
    from sia.memory.candidate_shapes import Candidate


def show_listed(report: Candidates) -> Lines:
    for each in report["candidates"]:
        yield styled(f"{each['id']}  {each['source']}  {each['at'][:10]}  {each['title']}", "bold")
        yield from (styled(f"  {line}") for line in each["text"].split("\n") if line != each["title"])
    way_on = "Keep one with `sia note keep ID`, or drop it with `sia note dismiss ID`."
    yield styled(way_on if report["candidates"] else "No candidates.", "dim")


def show_dismissed(candidate: Candidate) -> Lines:
    yield styled(f"Dismissed {candidate['id']}: {candidate['title']}")


def show_flagged(candidate: Any) -> Lines:
    return show_listed({"candidates": [candidate]})


def show_kept(note: Any) -> Lines:
    yield styled(f"Kept as {note['id']}, a {note['kind']}: {note['title']}")
