"""Drafting the spec of code that came first, with each requirement linked to the tests that exercise it."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sia.base.errors import Refusal
from sia.base.findings import count, some, warning
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.changes import draft_marks
from sia.proof import catalog, tested_code
from sia.proof.tested_code import Survey, Topic, address
from sia.proof.working_tree import Tree
from sia.search.index import Index
from sia.store.records import ChangeStarted, TestLinked
from sia.store.store import Store

_MOST_UNTESTED = 40
_HOW = f"""<!--
Read each requirement's code and tests, and replace its blank with what a caller can rely on.
Delete, renumber or add requirements freely. The tests follow the `{draft_marks.ORIGIN}` line, so keep it.
In a requirement of your own, name the file that it is about, and link it with `sia trace link` after approval.
-->"""


class Draft(NamedTuple):
    text: str
    links: list[TestLinked]
    warnings: list[Finding]


def _inline(text: str) -> str:
    """Names of tests are free text, and must not end the comment or the code span that holds them."""
    return re.sub(r"--+>", "->", " ".join(text.replace("`", "'").split()))


def _requirement(name: str, topic: Topic) -> Iterator[str]:
    yield f"- {name}: {draft_marks.blank(_inline(topic.subject))}"
    yield f"  - {draft_marks.ORIGIN} `{_inline(topic.origin)}`"
    if code := [f"`{address(each)}`" for each in topic.code if address(each) != topic.origin]:
        yield f"  - Code: {', '.join(code)}"
    yield "  <!--"
    for path, symbol in topic.code:
        yield f"  {path}:{symbol.line} {shorten(_inline(redact(symbol.signature)), 140)}"
    by_file: dict[str, list[str]] = {}
    for test in topic.tests:
        file, _, title = test.id.partition("::")
        by_file.setdefault(file, []).append(shorten(_inline(redact(title)), 100) or "all of it")
    yield from (f"  Linked in {file}: {'; '.join(titles)}" for file, titles in by_file.items())
    if more := topic.tests_found - len(topic.tests):
        yield f"  Not linked: {count(more, 'more test')}."
    yield "  -->"


def _text(start: ChangeStarted, topics: dict[str, Topic], found: Survey) -> str:
    path = start["existing"]
    lead = start.get("intent") or f"What `{path}` does today, and must go on doing."
    lines = [f"# Spec: {start['name']}", "", lead, "", _HOW, "", "## Requirements", ""]
    lines += [line for name, topic in topics.items() for line in _requirement(name, topic)]
    lines += [] if topics else [f"- FR-001: {draft_marks.blank(path)}"]
    if found.untested:
        lines += [
            "",
            "## Not covered",
            "",
            "No test was found for these, so nothing is promised of them.",
            "",
        ]
        lines += [f"- `{address(each)}`" for each in found.untested[:_MOST_UNTESTED]]
        lines += [f"- and {more} more"] if (more := len(found.untested[_MOST_UNTESTED:])) else []
    return "\n".join(lines) + "\n"


def _warnings(path: str, spec: str, found: Survey) -> Iterator[Finding]:
    if found.left_out:
        files = [file for file, _ in Counter(found.left_out).most_common()]
        message = (
            f"{path} is too wide for one spec. The draft has {count(len(found.topics), 'requirement')}, "
            f"and leaves out parts of {some(files, 3)}."
        )
        fix = "Go on with these, and start another change for each file or folder that is left."
        yield warning("existing-too-wide", message, fix, spec)
    if not found.topics:
        message = f"No test was found that uses the code in {path}, so no requirement was drafted."
        fix = "Write the requirements yourself. Once they are approved, link tests with `sia trace link`."
        yield warning("existing-untested", message, fix, spec)


def of(store: Store, start: ChangeStarted, spec: str) -> Draft:
    """`spec` is the path that the text is for."""
    path = start["existing"]
    fix = "Give --existing a source file or folder, or a test file or folder."
    if not os.path.exists(os.path.join(store.root, path)):
        raise Refusal.of("bad-input", f"{path} does not exist.", fix, path)
    tests = catalog.build(Tree(store), []).tests
    found = Index.of(store).use(lambda index: tested_code.survey(index, tests, path))
    if found is None:
        raise Refusal.of("bad-input", f"{path} holds no source or tests that SIA reads.", fix, path)
    topics = {f"FR-{number:03}": each for number, each in enumerate(found.topics, 1)}
    links: list[TestLinked] = [
        {
            "type": "test.linked",
            "change": start["change"],
            "requirement": name,
            "test": test.id,
            "drafted_from": _inline(topic.origin),
        }
        for name, topic in topics.items()
        for test in topic.tests
    ]
    return Draft(_text(start, topics, found), links, list(_warnings(path, spec, found)))
