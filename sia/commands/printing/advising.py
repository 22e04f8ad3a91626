"""Learned advice and its evidence, for a terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from sia.base.findings import count
from sia.commands.terminal import Lines, styled, table_of
from sia.dispatch.advising.shapes import Advised, Dimension, OptionEvidence, TaskCluster

if TYPE_CHECKING:
    from sia.commands.advising import LearnedAdvice


def _row(each: OptionEvidence) -> tuple[str, ...]:
    compared = "too little to compare" if each["p"] is None else f"{each['lead']:+.0%}, p {each['p']:.2g}"
    tally = f"{each['succeeded']} of {each['tried']}"
    return each["dimension"], each["option"], tally, compared, "proven" if each["proven"] else ""


def _advised(advice: Mapping[Dimension, Advised]) -> Lines:
    for dimension, each in advice.items():
        yield styled(f"  Use {dimension} {each['option']}: {each['why']}.", "cyan")


def _cluster(title: str, cluster: TaskCluster) -> Lines:
    yield styled(f"{title} ({count(cluster['tasks'], 'task')})", "bold")
    yield from table_of([_row(each) for each in cluster["evidence"]])
    yield from _advised(cluster["advice"])
    yield styled("")


def show_advice(found: "LearnedAdvice") -> Lines:
    for number, each in enumerate(found["clusters"], 1):
        yield from _cluster(f"Cluster {number}: {', '.join(each['words'])}", each)
    if found["overall"]["tasks"] and len(found["clusters"]) != 1:
        yield from _cluster("All tasks", found["overall"])
    if not found["clusters"]:
        yield styled("Too few tasks to learn from. Reviewed tasks and `sia bench run` add to them.")
    if found["cluster"] is not None:
        yield styled(f"The task is in cluster {found['cluster'] + 1}.", "bold")
    elif found["clusters"] or found["advice"]:
        yield styled("For a task in no cluster:", "bold")
    yield from _advised(found["advice"])
    if found["clusters"] and not found["advice"]:
        yield styled("  No advice.")
