"""Suggested links in words, for a terminal."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from sia.base.findings import count, some
from sia.commands.terminal import Lines, styled

if TYPE_CHECKING:
    from sia.commands.suggesting import Suggestions


def show_suggestions(report: Suggestions) -> Lines:
    found = report["suggestions"]
    for requirement, own in groupby(found, lambda each: each["requirement"]):
        yield styled(requirement, "bold")
        for each in own:
            yield styled(f"  {each['score']:.2f}  {each['kind']} {each['target']}: {each['reason']}")
            yield styled(f"        {each['accept']}", "dim")
    if report["unmatched"]:
        yield styled(f"Nothing convincing for {some(report['unmatched'], 12)}.")
    summary = f"{count(len(found), 'suggestion')}. Nothing was changed; read each before you accept it."
    yield styled(summary if found else "No links to suggest.", "bold")
