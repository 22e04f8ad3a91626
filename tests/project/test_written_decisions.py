"""Decisions in accepted documents and in a change's commits become candidates."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PLAN, SPEC

from sia.changes.documents import decisions

DECIDED = """
## Decisions

### 1. Rounding

**Decision**: Round the discount once, at the end.

**Rationale**: Rounding each line lost a cent.

**Alternatives considered**:
- Rounding each line
- Never rounding
"""
TITLE = "Rounding: Round the discount once, at the end"
WHY = "We use integer cents rather than floats, because floats lost a cent on one order in every thousand."


def waiting(solo):
    return {each["title"]: each for each in solo.sia("note", "candidates")["candidates"]}


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        (DECIDED, [TITLE]),
        (
            "## Key design decisions\n\n1. Keep routing in one file.\n   - Small.\n2. Warn of each old name.\n",
            ["Keep routing in one file", "Warn of each old name"],
        ),
        (
            "## Decisions\n\n### Decision 2: Ask before any file is archived\n\nIt is safer.\n",
            ["Ask before any file is archived"],
        ),
        (
            "# Research\n\n## 1. Storage\n\n### Decision\nUse SQLite.\n\n### Rationale\n- No server\n",
            ["Storage: Use SQLite"],
        ),
        (
            "## Clarifications\n\n### Session 2025-01-02\n\n- Q: Who may refund? → A: Only a manager\n",
            ["Who may refund? Only a manager"],
        ),
        (
            "## Decisions\n\n| Decision | Choice | Why |\n| - | - | - |\n| Queue | Redis streams | Already run |\n",
            ["Queue: Redis streams"],
        ),
        (
            "## Alternatives considered\n\n### Option A: Poll the server\nToo slow.\n### Option B: Push (chosen)\nFast.\n",
            ["Rejected: Poll the server"],
        ),
        (
            "## Design\n\n### Why not a cache?\n\nPrices change by the minute.\n",
            ["Why not a cache? Prices change by the minute"],
        ),
        (
            "## Open decisions\n\n- Whether to keep the old format\n\n## Decision tree\n\n- If it is big, stream it\n",
            [],
        ),
        ("## Decisions\n\n- None that are worth a note\n- [ ] Decide on the file format soon\n", []),
        ("## Storage\n\n**Decision**: NEEDS CLARIFICATION on the engine\n", []),
        (f"## Example\n\n```md\n{DECIDED}```\n\n<!--\n{DECIDED}-->\n", []),
        (
            DECIDED * 2 + "\n## Key decisions\n\n| Area | Decision |\n| - | - |\n| Cents | Round once |\n",
            [TITLE],
        ),
        ("## Decisions\n\n**\n\n### Decision\n", []),
        (SPEC + PLAN, []),
    ],
)
def test_the_forms_in_which_decisions_are_written(text, titles):
    assert [each.title for each in decisions.read(text)] == titles


LINES = [
    "## Decisions",
    "### Decision",
    "### Rationale",
    "## Alternatives",
    "### A b",
    "- ",
    "- x y z",
    "  - Why:",
    "**",
    "** **",
    "**Decision**:",
    "Decision: a b c.",
    "| Choice | Why |",
    "| a |",
    "|||",
    "",
    "#",
    "```",
    "Rejected: a",
    ".",
]


@given(st.lists(st.sampled_from(LINES), max_size=20))
def test_any_document_can_be_read_and_each_quote_is_in_it(lines):
    text = "\n".join(["## Decisions", *lines])
    assert all(" ".join(each.quote.split()) in " ".join(text.split()) for each in decisions.read(text))


def test_a_specs_decision_waits_gets_the_plans_files_and_follows_an_amendment(solo):
    solo.to_execution(SPEC + DECIDED)
    one = waiting(solo)[TITLE]
    assert (one["kind"], one["files"]) == ("decision", ["shop.py"])
    assert one["rejected"] == ["Rounding each line", "Never rounding"] and "lost a cent" in one["text"]
    assert one["quote"]["source"] == "docs/spec.md" and one["quote"]["words"] in DECIDED
    solo.replace("docs/spec.md", "once, at the end", "down to a whole cent")
    solo.sia("amend")
    assert list(waiting(solo)) == ["Rounding: Round the discount down to a whole cent"]


@pytest.mark.parametrize("how", ["keep", "dismiss", "add"])
def test_what_is_settled_or_already_a_note_is_not_captured_again(solo, how):
    if how == "add":
        solo.sia("note", "add", "--kind", "decision", "--title", TITLE)
    solo.to_plan(SPEC + DECIDED)
    if how != "add":
        solo.sia("note", how, waiting(solo)[TITLE]["id"])
    solo.advance("docs/plan.md", PLAN)
    assert not waiting(solo)


def test_the_design_beside_a_features_plan_is_read_but_not_the_whole_projects(solo):
    solo.write("docs/design.md", DECIDED.replace("Rounding\n", "Everything\n"))
    solo.write("till.py", "")
    solo.write("specs/001-totals/research.md", DECIDED.replace("lost a cent", "in `till.py` lost a cent"))
    solo.to_plan()
    solo.advance("specs/001-totals/tasks.md", PLAN)
    assert {title: each["files"] for title, each in waiting(solo).items()} == {TITLE: ["till.py"]}


def test_a_failure_to_capture_fails_no_gate(solo, monkeypatch):
    monkeypatch.delenv("SIA_DEBUG", raising=False)
    monkeypatch.setattr(decisions, "read", lambda _: 1 / 0)
    assert solo.to_execution(SPEC + DECIDED)["current_stage"] == "execution"


@pytest.mark.slow
def test_a_changes_own_commits_are_captured_once_as_it_ends(solo):
    solo.write("before.py", "")
    solo.commit(f"Earlier work\n\n{WHY}")
    solo.sia("change", "start", "totals")
    solo.to_execution()
    solo.build()
    solo.commit(f"Keep money in cents\n\n{WHY}")
    solo.git("add", solo.write("theirs.py", ""))
    solo.git("commit", "-qm", f"Pulled in\n\n{WHY}", "--author", "Bo <bo@example.invalid>")
    solo.sia("advance")
    ((title, one),) = waiting(solo).items()
    assert (title, one["source"], one["files"]) == ("Keep money in cents", "commit", ["shop.py"])
    assert solo.sia("advance")["change_state"] == "finished"
    assert [each["seen"] for each in waiting(solo).values()] == [1]
