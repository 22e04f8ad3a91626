"""Reading the JSON that describes a skill, and refusing one that is unsound or whose quotes cannot be found."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NotRequired

from typing_extensions import TypedDict

from sia.base import paths, validation
from sia.base.errors import Refusal
from sia.base.fences import fenced
from sia.base.findings import error, some
from sia.base.json_types import Finding
from sia.base.lazy_pattern import lazy_pattern
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.changes import evidence, lookup, skill_log
from sia.changes.evidence import Evidence
from sia.changes.skill_log import INSTRUCTION_FILES, STAGES, comparable
from sia.store import json_files
from sia.store.records import SKILL_NAME_PATTERN, Citation
from sia.store.store import Store

HOSTS = ("claude", "codex")
_SHAPE = '{"name", "description", "body", "requirements": [{"source", "quote"}]}, with "paths" and "hosts" if needed'
_UNPRINTABLE = lazy_pattern("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_MARKER = lazy_pattern(r"(?m)^\s*<!-- ?sia:\S+:(?:start|end)\b")


class _Given(TypedDict):
    name: str
    description: str
    body: str
    requirements: list[Citation]
    paths: NotRequired[list[str]]
    hosts: NotRequired[list[str]]


class Draft(TypedDict):
    name: str
    description: str
    body: str
    requirements: list[Citation]
    paths: list[str]
    hosts: list[str]
    pack: NotRequired[str]


def _invalid(message: str, fix: str) -> Finding:
    return error("skill-invalid", message, fix)


def _texts(draft: Draft) -> Iterator[tuple[str, str]]:
    yield from (("name", draft["name"]), ("description", draft["description"]), ("body", draft["body"]))
    yield from (("list of paths", path) for path in draft["paths"])
    yield from (("list of hosts", host) for host in draft["hosts"])
    for citation in draft["requirements"]:
        yield from (("quote", citation["quote"]), ("source", citation["source"]))


def is_safe_to_commit(draft: Draft) -> Iterator[Finding]:
    for field, content in _texts(draft):
        if found := _UNPRINTABLE.search(content):
            yield _invalid(f"The {field} holds the unprintable character {found[0]!a}.", "Remove it.")
        elif (clean := redact(content)) != content:
            pairs = enumerate(zip(content.split("\n"), clean.split("\n"), strict=False), 1)
            line = next((number for number, (old, new) in pairs if old != new), 1)
            fix = "Name the variable that holds it, as in $API_TOKEN, and leave the value out."
            yield error("skill-credential", f"Line {line} of the {field} looks like a credential.", fix)


def has_a_name(draft: Draft) -> Iterator[Finding]:
    name = draft["name"]
    if not re.fullmatch(SKILL_NAME_PATTERN, name) or not 2 <= len(name) <= 63:
        fix = "Use 2 to 63 lower-case letters and digits, with single hyphens between words: csv-export."
        yield _invalid(f"{name[:80]!r} cannot be a skill's name.", fix)
    elif name == "sia":
        yield _invalid("The name sia is kept for SIA's own skill.", "Name the skill for what it does.")


def says_when(draft: Draft) -> Iterator[Finding]:
    description = draft["description"]
    if len(description) > 1024:
        message = f"The description has {len(description):,} characters; the limit is 1,024."
        yield _invalid(message, "Move the detail to the body.")
    if "use when" not in description.casefold():
        fix = 'Add a sentence that starts "Use when" and names the work or the files.'
        yield _invalid("The description does not say when to use the skill.", fix)


def has_a_body(draft: Draft) -> Iterator[Finding]:
    body, lines = draft["body"], draft["body"].split("\n")
    if len(body) < 80:
        message = f"The body has {len(body)} characters; it needs 80 or more."
        yield _invalid(message, "Write the steps to follow, and how to check the result.")
    if _MARKER.search(body):
        yield _invalid("The body holds the markers of a region that SIA manages.", "Leave that block out.")
    for start, end in fenced(lines).items():
        if end == len(lines):
            yield _invalid(f"The code fence on line {start + 1} of the body never closes.", "Close it.")


def has_a_purpose_and_a_place(draft: Draft) -> Iterator[Finding]:
    if not draft["requirements"] and "pack" not in draft:
        fix = "Quote the requirement that it serves; `sia skill context` lists the sources."
        yield error("skill-untraceable", "The skill quotes no requirement.", fix)
    if unknown := [host for host in draft["hosts"] if host not in skill_log.FOLDERS]:
        yield _invalid(
            f"SIA writes no skills for {some(unknown)}.", f"Choose from {some(list(skill_log.FOLDERS))}."
        )


def _given(source: str) -> _Given:
    try:
        value = json_files.parse(source)
    except json_files.Unreadable as damage:
        raise Refusal([_invalid(f"The skill cannot be read: {damage.reason}.", f"Give {_SHAPE}.")]) from None
    if isinstance(value, dict) and (unknown := sorted(value.keys() - _Given.__annotations__.keys())):
        raise Refusal([_invalid(f"A skill has no field {some(unknown)}.", f"Give only {_SHAPE}.")])
    if found := validation.problems(_Given, value):
        raise Refusal([_invalid(f"The skill is not valid: {validation.explain(found)}.", f"Give {_SHAPE}.")])
    return value  # type: ignore[no-any-return]


def read(source: str) -> Draft:
    given = _given(source)
    draft: Draft = {
        "name": given["name"],
        "description": " ".join(given["description"].split()),
        "body": given["body"].replace("\r\n", "\n").replace("\r", "\n").lstrip("\n").rstrip(),
        "requirements": [
            {"source": each["source"], "quote": " ".join(each["quote"].split())}
            for each in given["requirements"]
        ],
        "paths": list(dict.fromkeys(given.get("paths") or ["**"])),
        "hosts": list(dict.fromkeys(given.get("hosts") or HOSTS)),
    }
    if found := faults(draft):
        raise Refusal(found, "The skill was not written.")
    return draft


def faults(draft: Draft) -> list[Finding]:
    # The other findings repeat what they were given, so they wait until it is known to hold no secret.
    checks = (has_a_name, says_when, has_a_body, has_a_purpose_and_a_place)
    return list(is_safe_to_commit(draft)) or [each for check in checks for each in check(draft)]


SHORTEST_QUOTE = 12


def _kept_changes(store: Store) -> Iterator[tuple[str, str]]:
    """The stage and path of each accepted document, the current change's first."""
    current = lookup.current(store)
    for change in filter(None, [current, *reversed(lookup.everything(store))]):
        if change.state != "abandoned":
            yield from ((stage, path) for stage in STAGES for path in change.paths(stage))


def quotable_sources(store: Store) -> dict[str, Evidence]:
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


def _quote_problem(citation: Citation, known: Mapping[str, Evidence]) -> Finding | None:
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


def traced_quotes(store: Store, given: Sequence[Citation]) -> list[Citation]:
    known = quotable_sources(store)
    specs = {path for stage, path in _kept_changes(store) if stage == "spec"}
    cited: list[Citation] = [
        {"source": paths.resolve(store.root, each["source"]) or each["source"], "quote": each["quote"]}
        for each in given
    ]
    if found := [problem for each in cited if (problem := _quote_problem(each, known))]:
        raise Refusal(found, "The skill was not written.")
    return [_anchored(each, known[each["source"]]) if each["source"] in specs else each for each in cited]
