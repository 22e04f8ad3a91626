"""What a gate refuses, warns about and lets through."""

import re

import pytest
from support import REPOSITORY

from sia.changes.documents.judge import judge
from sia.changes.documents.reader import read
from sia.changes.documents.substance import is_copy

KINDS = [
    "intake",
    "spec",
    "project-instructions",
    "skills",
    "plan",
    "brief",
    "report",
    "review",
    "integration",
]
TEMPLATES = sorted((REPOSITORY / "templates").glob("*.md"))
SPEC = """# Reminders

People forget to return tools to the library.

- FR-001: A borrower must get an email two days before a loan ends.
- FR-002: A loan that is already returned must cause no email.
"""
REPORT = """# Report: reminders

Added `due_soon` in `src/loans.py` and three tests that cover both requirements.
Ran the whole suite with pytest, and all eleven tests passed.
"""


def codes(text, kind, severity=None):
    return [f["code"] for f in judge(text, kind, "doc.md") if severity in (None, f["severity"])]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "document-empty"),
        (" \n\t\u200b\u00a0\n", "document-empty"),
        ("<!-- write the thing\nhere, at length -->", "document-empty"),
        ("---\ntitle: Reminders for tool loans\n---\n", "document-empty"),
        (
            "<!-- sia:rules:start -->\nRun sia next to see what to do.\n<!-- sia:rules:end -->",
            "document-empty",
        ),
        ("# Reminders\n\n## Goal\n\n## Requirements\n", "document-only-headings"),
        ("Reminders\n=========\n\nThe goal\n--------\n", "document-only-headings"),
        ("# Reminders\n\n**Goal:**\n\n**Scope:**\n\n| Who | What |\n|---|---|\n", "document-only-headings"),
        ("TODO", "document-placeholder"),
        ("# Reminders\n\nTODO: write this up properly once we know more", "document-placeholder"),
        ("# Reminders\n\n## Goal\nTBD\n\n## Scope\nTo be determined.", "document-placeholder"),
        ("Goal: tbd\nScope: ...\nOwner: TODO", "document-placeholder"),
        ("...", "document-placeholder"),
        ("placeholder text here", "document-placeholder"),
        ("This is just a placeholder for the real spec, to be filled in later.", "document-placeholder"),
        ("Your content goes here.", "document-placeholder"),
        ("Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod.", "document-placeholder"),
        ("asdf qwerty foo bar", "document-placeholder"),
        ("x" * 500, "document-placeholder"),
        ("# 仕様\n\n未定", "document-placeholder"),
        ("word " * 200, "document-filler"),
        ("The system handles all of the things in the right way for users.\n" * 9, "document-filler"),
        ("这是一个测试文档。" * 20, "document-filler"),
        ("# Notes\n\n## Goal\n[What you want to achieve]\n\n## Risks\n<list the risks>", "document-template"),
        ("# Notes\n\n{overview}\n\nAs a {persona}, I want {goal}.", "document-template"),
        ("```\n# {{title}}\n\nGoal: {{what is wanted}}\nScope: {{what is in}}\n```", "document-template"),
        (SPEC + "<<<<<<< HEAD\nTwo days.\n=======\nThree days.\n>>>>>>> main\n", "document-conflict"),
        ("To be written later.", "document-placeholder"),
        ("\n" * 200_000, "document-too-long"),
        ("".join(" " * 2 * n + "- deeper\n" for n in range(100)), "document-too-deep"),
    ],
    ids=lambda value: value[:24],
)
def test_what_is_not_evidence_is_refused_at_every_gate(text, code):
    assert {kind: codes(text, kind, "error") for kind in KINDS} == {kind: [code] for kind in KINDS}


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("spec", "# Reminders\n\nPeople forget to return tools.\n\n- FR-001: TODO\n- FR-002: TBD"),
        ("spec", "- FR-001: The system must [capability]\n- FR-002: The system must [other behaviour]"),
        ("spec", "It should work well."),
        ("plan", "- [ ] T001 TODO\n- [ ] T002 TODO"),
        ("plan", "# Plan for loan reminders\n\n- [ ] Task 1\n- [ ] Task 2"),
        ("review", "# Review\n\nTODO\n\nVerdict: approved"),
        ("review", "REJECTED"),
        ("integration", "Combined both tasks and ran pytest: 2 failed, 9 passed."),
        ("report", "done"),
        ("intake", "hello"),
    ],
)
def test_some_kinds_ask_for_more(kind, text):
    assert codes(text, kind, "error")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("intake", "Borrowers want reminders. Email is enough."),
        ("intake", "Goal: remind borrowers by email before a loan ends.\nOwner: TBD\nDate: TBD"),
        ("intake", "借用者は返却期限の前にメールで通知を受け取りたい。"),
        ("intake", "ผู้ยืมต้องการอีเมลแจ้งเตือนก่อนครบกำหนด"),
        ("intake", "उधार लेने वालों को ईमेल से याद दिलाना है।"),
        ("intake", "TODO comments should be listed by a new command, with file and line."),
        ("intake", "Todo app: users want to sort their items by date."),
        ("intake", "Replace the lorem ipsum on the landing page with real copy."),
        ("skills", "No project skills are needed for this change because it is one function."),
        ("project-instructions", "# Commands\n\n```\nmake lint\nmake test\n```"),
        ("project-instructions", "- Test: `pytest <path>`\n- Branches are named feature/<name>."),
        ("spec", "- FR-001: The tool must print hello."),
        ("spec", "借阅到期前两天，系统必须给借阅者发送提醒邮件，已归还的不发送。"),
        ("spec", "- FR-001: The mailer must replace {{name}} with the borrower's first name."),
        ("spec", "- FR-001: Clicking [Save] stores the note.\n- FR-002: `[name]` is shown as is."),
        ("spec", "- FR-001: `greet <name>` prints a greeting.\n- FR-002: greet <name> exits 0."),
        ("spec", "- FR-001: The scanner must report each TODO and TBD.\n- FR-002: It must skip FIXME."),
        ("spec", SPEC + "\n```\n<<<<<<< HEAD\n=======\n>>>>>>> main\n```\n"),
        ("plan", "- [x] T001 Create src/types.py"),
        ("plan", "- [ ] T001 [P] [US1] Create app/[id]/page.tsx\n- [ ] T002 [backend] Add the route"),
        ("plan", "".join(f"- [ ] T{n:03} Create src/part{n}.py\n" for n in range(1, 60))),
        ("review", "Ran the tests, all 4 pass\nVerdict: LGTM"),
        ("review", "- FR-001: pass\n- FR-002: pass\n- FR-003: pass\n\nVerdict: approved"),
        ("review", "No TODO is left and the parser rejects bad input. Verdict: approved"),
        ("report", "I could not finish: 3 tests failed, and the review was rejected."),
    ],
    ids=lambda value: value[:24],
)
def test_honest_work_passes(kind, text):
    assert codes(text, kind, "error") == []


@pytest.mark.parametrize(
    ("kind", "text", "code"),
    [
        (
            "spec",
            "Borrowers get an email two days before a loan ends, unless it is back.",
            "spec-no-requirements",
        ),
        ("spec", SPEC + "- FR-003: Keep mail for [NEEDS CLARIFICATION: how long?]", "open-clarification"),
        ("spec", SPEC + "\nOwner: [Your Name]", "leftover-placeholder"),
        ("spec", SPEC + "- FR-2: The email must name the tool.", "requirement-duplicate"),
        ("spec", SPEC + "```\ncode\n\n- FR-003: The email must name the tool.", "fence-unclosed"),
        (
            "plan",
            "First write the query for due loans, then send the mail from a daily job.",
            "plan-no-tasks",
        ),
        ("review", "Verdict: approved", "verdict-unsupported"),
        ("intake", "List the overdue invoices.\n\nProvide an export of them.", "document-unfinished"),
        ("intake", "Refunds will be confirmed.", "document-unfinished"),
    ],
)
def test_a_doubt_is_a_warning(kind, text, code):
    assert codes(text, kind) == codes(text, kind, "warning") == [code]


def test_a_finding_points_at_its_line():
    [finding] = judge("# Review\n\nThe header is missing.\n\nVerdict: rejected\n", "review", "r.md")
    assert (finding["path"], finding["line"]) == ("r.md", 5)


def fill(template, answers):
    answers = iter(answers)
    return re.sub(r"\{\{.*?\}\}", lambda slot: next(answers, slot[0]), template)


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.stem)
def test_our_templates_are_small_and_refused_until_filled(path):
    template = path.read_text(encoding="utf-8")
    assert len(template.encode()) <= 800
    title = ["Loan reminders"] if "{{" in template.partition("\n")[0] else []
    for answers in ([], title, [*title, "Borrowers forget to bring tools back"]):
        assert codes(fill(template, answers), path.stem, "error") == ["document-template"]
    assert codes(fill(template, ["TODO"] * 20), path.stem, "error")
    assert codes(fill(template, [""] * 20), path.stem, "error")
    assert codes(template.replace("{{", "").replace("}}", ""), path.stem, "error") == ["document-template"]


def test_an_approval_does_not_rescue_a_blank_review():
    template = (REPOSITORY / "templates/review.md").read_text(encoding="utf-8")
    assert codes(re.sub(r"Verdict: .*", "Verdict: approved", template), "review") == ["document-template"]


def test_the_filled_plan_template_gives_traceable_tasks():
    first = ["Find loans due soon", "FR-001", "`src/due.py`, `tests/test_due.py`", "`src/loans.py`"]
    second = ["Skip returned loans", "FR-002", "`src/due.py`", "T001"]
    plan = fill(
        (REPOSITORY / "templates/plan.md").read_text(encoding="utf-8"), ["Reminders", *first, *second]
    )
    one, two = read(plan)["tasks"]
    assert codes(plan, "plan") == []
    assert (one["new_files"], one["changed_files"]) == (["src/due.py", "tests/test_due.py"], ["src/loans.py"])
    assert (two["id"], two["requirements"], two["depends"]) == ("T002", ["FR-002"], ["T001"])


@pytest.mark.parametrize(
    "text",
    [
        REPORT,
        REPORT.replace("Report", "Review"),
        REPORT.replace(" and ", "\nand\n").upper(),
        REPORT + "\nVerdict: approved\n",
        REPORT + "\nLooks good to me.\n",
        REPORT + "<!-- a second pair of eyes has been over all of this, line by line, twice -->",
        "\n".join(f"> {line}" for line in REPORT.splitlines()),
    ],
)
def test_a_copy_is_seen_through_small_changes(text):
    assert is_copy(text, REPORT)


def test_quoting_is_not_copying():
    review = REPORT + "\nI ran them again and read the query: the boundary day is handled.\nVerdict: approved"
    assert not is_copy(review, REPORT)
    assert not is_copy("All eleven tests passed.\n\nVerdict: approved", REPORT)
    assert not is_copy(SPEC + "\n- [ ] T001 Create src/due.py\n", SPEC)
    assert not is_copy("Verdict: approved", REPORT)
