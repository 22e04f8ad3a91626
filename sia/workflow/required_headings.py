"""What the gate of an added stage asks of its document: the team's headings, with something under each."""

from collections.abc import Iterable, Iterator, Sequence

from sia.base.findings import error, some
from sia.base.json_types import Finding
from sia.changes.documents.blocks import parse, plain, words
from sia.changes.documents.fingerprint import fingerprint
from sia.changes.documents.substance import measure
from sia.changes.evidence import Evidence


def _key(heading: str) -> str:
    """Case, emphasis, punctuation and a section's number do not count."""
    found = [each.casefold() for each in words(plain(heading))]
    while len(found) > 1 and found[0].isdigit():
        found.pop(0)
    return " ".join(found) or heading.strip()


def _sections(contents: Iterable[str]) -> dict[str, set[str]]:
    """What is written under each heading, that of its subsections included."""
    found: dict[str, set[str]] = {}
    for blocks in map(parse, contents):
        for block in (block for block in blocks if block.kind == "heading"):
            found.setdefault(_key(block.text), set())
        for block in measure(blocks).written:
            for heading in block.headings:
                found.setdefault(_key(heading), set()).add(" ".join(block.text.split()))
    return found


def findings(files: Sequence[Evidence], headings: Sequence[str], template: str) -> Iterator[Finding]:
    for file in files:
        if file.anchor["hash"] == fingerprint(template):
            message = f"{file.path} is the stage's template, with nothing filled in."
            yield error("document-template", message, "Fill it in.", file.path)
            return
    written, blank = _sections(each.content for each in files), _sections([template])
    if absent := [each for each in headings if _key(each) not in written]:
        message = f"{files[0].path} has no heading {some([repr(each) for each in absent], 12)}."
        yield error("heading-missing", message, f"Add each, as in `## {absent[0]}`.", files[0].path)
    present = (each for each in headings if each not in absent)
    if empty := [each for each in present if written[_key(each)] <= blank.get(_key(each), set())]:
        message = f"{files[0].path} has nothing of its own under {some([repr(each) for each in empty], 12)}."
        fix = "Fill in each section. Where one does not apply, say why in a few words."
        yield error("heading-empty", message, fix, files[0].path)
