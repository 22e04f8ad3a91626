"""What never changes a document's fingerprint, what always does, and that no input breaks a reader."""

import subprocess
import sys
import time
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sia.changes.documents.fingerprint import fingerprint, without_managed
from sia.changes.documents.ids import task_key
from sia.changes.documents.judge import judge
from sia.changes.documents.reader import read
from sia.changes.documents.substance import is_copy

STORY = """# Café reminders

Status: draft

- FR-001: Send mail.
  - Status: 200

## Tasks / Subtasks

- [ ] Task 1: Write the query
  - [ ] Test it
"""
REGION = "\n<!-- sia:rules:start -->\n## Rules\n- You must never touch infra/.\n<!-- sia:rules:end -->\n"


@pytest.mark.parametrize(
    "text",
    [
        STORY.replace("\n", "  \r\n\r\n"),
        unicodedata.normalize("NFD", STORY),
        STORY.replace("[ ]", "[x]"),
        STORY.replace("Status: draft", "**Status**: Ready for Review\nLast updated: 2026-01-05"),
        STORY.replace("query", "query ✅"),
        STORY.replace("query", "query (done)"),
        STORY + "\n---\n\n## Status\n\nDone\n",
        STORY
        + "\n## Dev Agent Record\n### Notes\n- Task 1: wrote it\n```\n# log\n```\n### File List\n- a.py\n",
        STORY + "\n## QA Results\n- FR-001: covered\n- [ ] Consider a cache\n",
        STORY + "\n**Files changed:**\n- `src/a.py`\n- src/b.py\n",
        STORY + REGION,
    ],
)
def test_progress_leaves_the_fingerprint_and_hashes(text):
    before, after = read(STORY), read(text)
    assert fingerprint(text) == after["fingerprint"] == before["fingerprint"]
    for part in ("requirements", "tasks"):
        assert [item["hash"] for item in after[part]] == [item["hash"] for item in before[part]]


@pytest.mark.parametrize(
    "text",
    [
        STORY.replace("mail", "post"),
        STORY.replace("200", "404"),
        STORY.replace("- [ ] Task", "- [ ]* Task"),
        STORY.replace("Status: draft", "Status: draft, and FR-002: it must also fax"),
        STORY + "\n## Change Log\n- FR-002: Also fax.\n",
        STORY + "\n## Change Log\nThe mailer must also fax.\n",
        STORY + "\n## Dev Agent Record\n- [ ] T009 Also fax\n",
        STORY + "\n## Status\n### Requirement: Fax\n",
        STORY + "\n## Status\nThe endpoint returns the queue length as JSON.\n",
        STORY + "\n## File List\n- a.py\n## Scope\nAlso fax.\n",
        STORY + REGION.replace("You must", "FR-002: Fax and"),
        STORY + "\n<!-- sia:rules:start -->\nAlso fax.\n",
    ],
)
def test_content_changes_the_fingerprint_wherever_it_is_put(text):
    assert fingerprint(text) != fingerprint(STORY)


def test_a_managed_region_comes_out_cleanly():
    assert without_managed(STORY + REGION) == STORY


def test_the_hot_path_imports_nothing_slow():
    code = (
        "import sys; before = set(sys.modules);"
        "from sia.changes.documents import fingerprint, ids;"
        "print(*{'typing', 'dataclasses', 'pathlib', 'markdown_it'} & set(sys.modules) - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


LINES = [
    *STORY.splitlines(),
    *REGION.splitlines(),
    *(
        "```",
        "```md",
        "---",
        "<!--",
        "-->",
        "> quote",
        "| a | b |",
        "## Status",
        "## Change Log",
        "## Task 2: B",
    ),
    *(
        "- [ ] T002 Create a/b.py (FR-001)",
        "  - [ ] 1.1 Child",
        "- [ ]",
        "### Requirement: X",
        "1. Step",
        "text",
    ),
]
documents = st.lists(st.sampled_from(LINES), max_size=25).map("\n".join)
fragments = st.sampled_from([*LINES, *"\n\n\n`*_[](){}<>|:/.\\\0 ", "Verdict", "depends on", "Create "])
noise = st.lists(fragments | st.text(max_size=4), max_size=30).map("".join)
seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@seeded
@given(documents)
def test_saving_and_ticking_change_no_reading(text):
    def reading(text):
        document = read(text)
        items = [(item["id"], item["hash"]) for item in document["requirements"] + document["tasks"]]
        return document["fingerprint"], items

    for variant in (text.replace("\n", "\r\n"), text.replace("\n", " \t\n"), text.replace("[ ]", "[x]")):
        assert reading(variant) == reading(text)


@seeded
@given(noise)
def test_no_text_breaks_a_reader(text):
    tasks = read(text)["tasks"]
    assert len({task_key(task["id"]) for task in tasks}) == len(tasks)
    assert is_copy(text, text)
    for kind in ("spec", "plan", "review"):
        assert all(finding["message"] and finding["fix"] for finding in judge(text, kind, "doc.md"))


@pytest.mark.parametrize(
    "unit", ["[", "`", "*a ", "<!--", "{{", "a/", "1.", "a.py ", "FR-1 ", "not ", "```a\n"]
)
def test_repetition_does_not_make_reading_quadratic(unit):
    text = "- [ ] T1 " + unit * (60_000 // len(unit))
    started = time.process_time()
    read(text)
    judge(text, "review", "doc.md")
    assert time.process_time() - started < 2
