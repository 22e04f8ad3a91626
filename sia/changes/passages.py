"""All that a document says of each task and requirement. What is kept of a document has only their first lines."""

from collections.abc import Sequence

from sia.changes import evidence
from sia.changes.documents.blocks import Block, parse
from sia.changes.documents.layouts import entries
from sia.changes.documents.requirements import definitions
from sia.changes.evidence import Evidence


def of_tasks(plan: Sequence[Evidence]) -> dict[str, list[Block]]:
    """By task id. The first block is the task's own line."""
    found = (
        [Block("text", entry.block.line, entry.title, headings=entry.block.headings), *entry.body]
        for file in plan
        for entry in entries(parse(file.content))
    )
    return {task["id"]: blocks for task, blocks in zip(evidence.tasks(plan), found, strict=True)}


def of_requirements(spec: Sequence[Evidence]) -> dict[str, str]:
    """By requirement id, with criteria and scenarios."""
    by_place = {
        (file.path, group[0].block.line): "\n".join(
            text for one in group for text in (one.statement, *(block.text for block in one.body))
        )
        for file in spec
        for group in definitions(parse(file.content))
    }
    return {each["id"]: by_place[each["path"], each["line"]] for each in evidence.requirements(spec)}
