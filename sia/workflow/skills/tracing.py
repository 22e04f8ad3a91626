"""Finding each of a new skill's quotes in the document that it names."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sia.base import paths
from sia.base.errors import Refusal
from sia.base.findings import error, some
from sia.base.redaction import redact
from sia.base.shapes import Finding
from sia.base.text import shorten
from sia.changes import evidence, lookup
from sia.changes.evidence import Evidence
from sia.store.records import Citation
from sia.store.store import Store
from sia.workflow.skills.staleness import INSTRUCTION_FILES, STAGES, comparable

SHORTEST_QUOTE = 12


def _kept_changes(store: Store) -> Iterator[tuple[str, str]]:
    """The stage and path of each accepted document, the current change's first."""
    current = lookup.current(store)
    for change in filter(None, [current, *reversed(lookup.everything(store))]):
        if change.state != "abandoned":
            yield from ((stage, path) for stage in STAGES for path in change.paths(stage))


def sources(store: Store) -> dict[str, Evidence]:
    """What may be quoted, by its real path."""
    named = [*(path for _, path in _kept_changes(store)), *INSTRUCTION_FILES]
    real = dict.fromkeys(filter(None, (paths.resolve(store.root, path) for path in named)))
    return {file.path: file for file in evidence.present(store, real)}


def _trigrams(text: str) -> set[str]:
    plain = comparable(text)
    return {plain[at : at + 3] for at in range(len(plain) - 2)}


def _passages(file: Evidence) -> Iterator[str]:
    """Sentences, joined across wrapped lines."""
    for block in re.split(r"\n\s*\n|\n(?=\s*(?:[-*+|#]|\d+[.)]))", file.content):
        yield from re.split(r"(?<=[.!?。])\s+", " ".join(block.split()).removeprefix("- ").lstrip("# "))


def _hint(quote: str, known: Mapping[str, Evidence]) -> str:
    if not known:
        return "Pass the spec's gate, or state the need in AGENTS.md, then quote it."
    wanted = _trigrams(quote)

    def likeness(passage: str) -> float:
        held = _trigrams(passage)
        return len(wanted & held) / (len(wanted) + len(held) / 4 + 1)

    passages = ((path, passage) for path, file in known.items() for passage in _passages(file))
    path, nearest = max(passages, key=lambda each: likeness(each[1]))
    return f'Quote the words as they stand. The nearest text is in {path}: "{shorten(redact(nearest), 300)}"'


def _problem(citation: Citation, known: Mapping[str, Evidence]) -> Finding | None:
    source, quote = citation["source"], citation["quote"]
    shown = f'"{shorten(quote, 100)}"'
    if len(quote.replace("`", "").replace("*", "").strip()) < SHORTEST_QUOTE:
        message = f"The quote {shown} is too short; it needs {SHORTEST_QUOTE} characters or more."
    elif source not in known:
        message = f"{shorten(source, 200)} is not a source of requirements. These are: {some(list(known), 8) or 'none yet'}."
    elif comparable(quote) not in comparable(known[source].content):
        message = f"{source} does not say {shown}."
    else:
        return None
    return error("skill-untraceable", message, _hint(quote, known))


def _anchored(citation: Citation, spec: Evidence) -> Citation:
    """With the requirement's hash, a change to the part of it that was not quoted counts too."""
    quote = comparable(citation["quote"])
    for each in spec.document["requirements"]:
        if quote in comparable(f"- {each['id']}: {each['text']}"):
            return {**citation, "id": each["id"], "hash": each["hash"]}
    return citation


def trace(store: Store, given: Sequence[Citation]) -> list[Citation]:
    known = sources(store)
    specs = {path for stage, path in _kept_changes(store) if stage == "spec"}
    cited: list[Citation] = [
        {"source": paths.resolve(store.root, each["source"]) or each["source"], "quote": each["quote"]}
        for each in given
    ]
    if found := [problem for each in cited if (problem := _problem(each, known))]:
        raise Refusal(found, "The skill was not written.")
    return [_anchored(each, known[each["source"]]) if each["source"] in specs else each for each in cited]
