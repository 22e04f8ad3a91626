"""A mistyped requirement or task is read as meant, or its line is named."""

import pytest
from support import INSTRUCTIONS

from sia.changes.documents import ids
from sia.changes.documents.fingerprint import fingerprint
from sia.changes.documents.judge import judge
from sia.changes.documents.reader import read

SPEC = "# Totals\n\n## Requirements\n\n- FR-001: It must add up the prices of an order.\n"
PLAN = "# Totals\n\n- [ ] T001 Add up the prices of an order (FR-001)\n"
TYPED = [
    "fr-002",
    "Fr-2",
    "FR–002",
    "FR—2",
    "FR−002",
    "FR - 002",
    "FR 002",
    "fr_002",
    "FR.002",
    "ＦＲ－００２",
]


def named(text, kind):
    return [(each["code"], each["line"]) for each in judge(text, kind, "doc.md")]


@pytest.mark.parametrize("typed", TYPED)
def test_a_requirement_id(typed):
    for form in ("- {}: ", "{}: ", "-{}: ", "- **{}**: ", "\n### {} "):
        spec = SPEC + form.format(typed) + "It must round the total down.\n"
        assert [ids.key(each["id"]) for each in read(spec)["requirements"]] == ["fr-1", "fr-2"], form
        assert named(spec, "spec") == []
    assert [ids.key(each["id"]) for each in read(PLAN.replace("FR-001", typed))["cited"]] == ["fr-2"]


@pytest.mark.parametrize(
    ("lead", "done"),
    [
        *((lead, False) for lead in ("-[ ] T002", "*[ ]T002", "2.[ ] T002", "– [ ] T002", " - [ ] T002")),
        *((lead, False) for lead in ("- [  ] T002", "- ［ ］ T002", r"- \[ \] T002", "- T002", "- [?] T002")),
        *((lead, False) for lead in ("- [ ] t002", "- [ ] T–002", "- ☐ T002", "\x1b[31m- [ ] T002")),
        *((lead, True) for lead in ("- [x ] T002", "- [ X] T002", "-[x] T002", "- [✓] T002")),
    ],
)
def test_a_task(lead, done):
    plan = f"{PLAN}{lead} Round it down\n  - Requirements: FR-002\n  - Create: `rounding.py`\n"
    first, second = read(plan)["tasks"]
    assert (ids.task_key(second["id"]), second["done"]) == ("t-2", done)
    assert (second["requirements"], second["new_files"], first["files"]) == (["FR-002"], ["rounding.py"], [])
    assert named(plan, "plan") == []


@pytest.mark.parametrize("box", ["[x ]", "[ x]", "[✓]"])
def test_a_loose_tick_is_no_edit(box):
    assert fingerprint(PLAN.replace("[ ]", box)) == fingerprint(PLAN)


def test_one_space_before_a_detail_or_the_first_task():
    for plan in (" - [ ] T001 Round\n  - Create: `a.py`\n", "- [ ] T001 Round\n - See\n - Create: `a.py`\n"):
        assert [task["new_files"] for task in read(plan)["tasks"]] == [["a.py"]]


def test_a_box_under_a_plain_bullet_is_a_task():
    assert [task["text"] for task in read(PLAN + "- Later\n  - [ ] Round\n")["tasks"]][1:] == ["Round"]


@pytest.mark.parametrize("line", ["- FR-OO2: Round it.", "- REQ-2: Round it.", "- FR-002, FR-003: Round it."])
def test_a_requirement_that_is_not_read_is_named(line):
    assert named(SPEC + line, "spec") == [("line-unread", 6)]


@pytest.mark.parametrize(
    "line",
    ["T002: Round it", "- [o] T002 Round it", "- ( ) Round it", "- [ Round it", "**Task 2:** Round it"],
)
def test_a_task_that_is_not_read_is_named(line):
    assert named(PLAN + line, "plan") == [("line-unread", 4)]


@pytest.mark.parametrize(
    "typed", ["RF-002", "rf-2", "**RF-007**", "F-002", "FE-002", "FRR-002", "FR-00Z", "FR-"]
)
def test_a_slip_in_a_list_of_requirements_is_named(typed):
    assert named(f"{SPEC}- {typed}: It must round the total.\n", "spec") == [("line-unread", 6)]


@pytest.mark.parametrize(
    "lines",
    [
        "- SC-002: Totals are right.\n- UTF-8: the encoding.\n- PR-512: an earlier try.\n- Note: round down.",
        "- BR-001: Prices hold tax.\n- BR-002: Prices are in euros.",
        "  - FR: French\n  - DE: German\n  - RF-002: a radio model",
        "\n## Radios\n\n- RF-002: the older model",
    ],
)
def test_an_ordinary_list_is_left_alone(lines):
    assert named(SPEC + lines, "spec") == []


@pytest.mark.parametrize("lead", ["- ( )", "- ()", "- (✓)", "( )", "2. ( )"])
def test_a_task_with_a_round_box_is_named(lead):
    assert named(f"{PLAN}{lead} T002 Round it down", "plan") == [("line-unread", 4)]


def test_advance_names_the_unread_lines(solo):
    def unread(answer):
        return [each["line"] for each in answer["findings"] if each["code"] == "line-unread"]

    solo.sia("advance")
    spec = SPEC + "- FR-OO2: It must round down.\n- RF-003: It must print the total.\n"
    answer = solo.advance("spec.md", spec)
    assert unread(answer) == [6, 7]
    solo.advance("AGENTS.md", INSTRUCTIONS)
    solo.sia("advance", "--skip", "No skill is needed")
    assert unread(solo.advance("plan.md", PLAN + "- ( ) T002 Round it down (FR-001)\n")) == [4]
    solo.write("spec.md", spec + "- FR-OO4: It must show the tax.\n")
    assert unread(solo.sia("amend")) == [6, 7, 8]


@pytest.mark.parametrize("cited", ["FR-001–FR-300", "FR-001-300", "fr-001..fr-999", "Requirements: 1-300"])
def test_a_range_past_the_limit_is_refused(cited):
    assert named(f"{PLAN}  - {cited}\n", "plan") == [("range-too-wide", 4)]


def test_ranges_of_tasks_and_ranges_written_backwards():
    many = "".join(f"- [ ] T{n:03} Create src/part{n}.py\n" for n in range(1, 251))
    assert named(many + "- [ ] T251 Join them, after T001-T250", "plan") == [("range-too-wide", 251)]
    assert named(PLAN + "- [ ] T002 Join them, after T001-T009", "plan") == [("line-unread", 4)]
    (task,) = read("- [ ] T001 Add up (FR-003–FR-001)")["tasks"]
    assert sorted(task["requirements"]) == ["FR-001", "FR-002", "FR-003"]


def test_what_only_looks_like_an_id_is_left_alone():
    plan = PLAN + "- [ ] T002 Set fr2 on branch fr-009-x; implements R2 uploads; depends on 1 library\n"
    assert [each["id"] for each in read(plan)["cited"]] == ["FR-001"]
    assert (read(plan)["tasks"][1]["depends"], named(plan, "plan")) == ([], [])


def test_the_word_optional_in_a_sentence_excuses_no_task():
    titles = [
        "Add an (optional) limit",
        "Take a limit (optional, default 9)",
        "Add colour (optional) (FR-001)",
    ]
    tasks = read("".join(f"- [ ] {title}\n" for title in titles))["tasks"]
    assert [task["optional"] for task in tasks] == [False, False, True]


@pytest.mark.parametrize(
    ("title", "code"),
    [("Write totals.csv", 0), ("On start, create cache/db.json", 0), ("Create cache/db.json", 2)],
)
def test_only_a_stated_file_refuses_a_task(solo, title, code):
    solo.to_execution(plan=f"# Plan\n\n- [ ] T001 {title} (FR-001, FR-002)\n")
    solo.configure(gates="strict")
    found = solo.sia("task", "done", "T001", code=code)["findings"]
    assert [each["code"] for each in found] == ["task-files-missing" if code else "task-files-doubted"]
