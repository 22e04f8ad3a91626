"""GSD's and Task Master's files, from `inspect` to `task import`."""

import json

import pytest

from sia.changes.documents import reader
from sia.changes.documents.fingerprint import fingerprint
from sia.changes.documents.judge import judge
from tests.support import INSTRUCTIONS, INTAKE, UNITTEST, codes

REQUIREMENTS = """\
# Requirements: Notes

## v1 Requirements

### Memory

- [ ] **MEM-01**: User can save a note
- [ ] **MEM-02**: User can list notes, newest first
- [ ] **FIND-01**: User can search notes by word

## v2 Requirements

- **SYNC-01**: Notes reach other devices

## Out of Scope

| Feature | Reason |
|---------|--------|
| MEM-09 sharing | Needs accounts |

## Traceability

| Requirement | Phase | Status |
|-------------|-------|--------|
| MEM-01 | Phase 1 | Pending |
| MEM-02 | Phase 1 | Pending |
| FIND-01 | Phase 2 | Pending |
"""
FIRST = """\
---
phase: 01-memory
depends_on: []
requirements: [MEM-01]
---

<objective>
Keep notes on disk.
</objective>

<tasks>

<task type="auto">
  <name>Task 1: Write the store</name>
  <files>notes/store.py, tests/test_store.py</files>
  <read_first>docs/layout.md</read_first>
  <action>
    Create notes/store.py. Leave SYNC-01 for later.
    ```xml
    <task type="auto"><name>An example</name></task>
    ```
  </action>
  <verify><automated>pytest -q && echo ok</automated></verify>
</task>

<task type="checkpoint:human-verify" gate="blocking">
  <what-built>Task 1 wrote notes/store.py</what-built>
  <resume-signal>Type "approved"</resume-signal>
</task>

</tasks>

<verification>
- [ ] The tests pass
</verification>
"""
SECOND = """\
---
depends_on:
  - "01-01"
requirements:
  - MEM-02
---
<task type="auto"><name>List the notes by date</name><files>notes/listing.py</files>
<action>Sort on the time of saving.</action></task>
"""
PHASE = ".planning/phases/01-memory"
TASKS = ".taskmaster/tasks/tasks.json"
PRD = "# Notes\n\n## Requirements\n\n- RF-01: Guarda una nota.\n- RF-02: Lista las notas.\n"


def task_list(status="pending", details="Create notes/store.py for RF-01."):
    parts = [
        {"id": 1, "title": "Write the store", "details": details, "status": status},
        {"id": 2, "title": "Test it in tests/test_store.py", "dependencies": [1], "status": "pending"},
    ]
    return [
        {"id": 1, "title": "Keep notes", "status": "pending", "dependencies": [], "subtasks": parts},
        {
            "id": 2,
            "title": "List notes in notes/listing.py (RF-02)",
            "dependencies": [1],
            "status": "pending",
        },
        {"id": 3, "title": "Share notes", "status": "cancelled"},
    ]


def written(value):
    return json.dumps(value, indent=2)


@pytest.fixture
def orchestrated(folder):
    folder.sia("init", "--mode", "orchestrator", "--check", UNITTEST)
    return folder


def gsd(project, source=".planning"):
    project.write(".planning/PROJECT.md", INTAKE)
    project.write(".planning/REQUIREMENTS.md", REQUIREMENTS)
    project.write(".planning/research/REQUIREMENTS.md", "- FR-1: Something that a rival does.\n")
    project.write(f"{PHASE}/01-01-PLAN.md", FIRST)
    project.write(f"{PHASE}/01-02-PLAN.md", SECOND)
    return adopt(project, source)


def adopt(project, source):
    answer = project.sia("change", "start", "notes", "--from", source)
    for _ in range(2):
        stage = project.sia("status")["current_stage"]
        if stage == "project-instructions":
            project.advance("AGENTS.md", INSTRUCTIONS)
        elif stage == "skills":
            project.sia("advance", "--skip", "No skill is needed")
    return answer


def states(project):
    return {each["id"]: each["status"] for each in project.sia("task", "list")["tasks"]}


def complaints(project):
    return [
        each
        for each in project.call("check").json["findings"]
        if each["code"].startswith(("evidence", "plan"))
    ]


def test_only_what_gsd_commits_to_is_required():
    assert [each["id"] for each in reader.read(REQUIREMENTS)["requirements"]] == [
        "MEM-01",
        "MEM-02",
        "FIND-01",
    ]
    assert judge(REQUIREMENTS, "spec", "REQUIREMENTS.md") == []


def test_each_task_block_is_a_task():
    store, checkpoint = reader.read(FIRST)["tasks"]
    assert (store["id"], store["text"], store["line"]) == ("1", "Write the store", 13)
    assert (store["files"], store["new_files"]) == (
        ["notes/store.py", "tests/test_store.py"],
        ["notes/store.py"],
    )
    assert (checkpoint["id"], checkpoint["depends"], checkpoint["files"]) == ("2", ["1"], [])
    assert reader.read(FIRST)["cited"] == [{"id": "MEM-01", "line": 4}]
    assert judge(FIRST, "plan", "PLAN.md") == judge(SECOND, "plan", "PLAN.md") == []


def test_a_blank_task_block_is_refused():
    plan = "<task>\n<name>Task 1: [Name of the task]</name>\n<action>[What to do]</action>\n</task>\n"
    assert [each["code"] for each in judge(plan, "plan", "PLAN.md")] == ["document-template"]


def test_a_phase_is_a_change_and_its_progress_is_no_edit(solo):
    gsd(solo, PHASE)
    assert [each["id"] for each in solo.sia("trace")["requirements"]] == ["MEM-01", "MEM-02"]
    assert states(solo) == {"01-01/1": "open", "01-01/2": "open", "01-02/1": "open"}
    solo.write("notes/store.py", "NOTES = []\n")
    solo.write(f"{PHASE}/01-01-SUMMARY.md", "The store is written.\n")
    solo.replace(".planning/REQUIREMENTS.md", "MEM-01 | Phase 1 | Pending", "MEM-01 | Phase 1 | Complete")
    assert states(solo) == {"01-01/1": "done", "01-01/2": "done", "01-02/1": "open"}
    assert complaints(solo) == []
    solo.replace(".planning/REQUIREMENTS.md", "newest", "oldest")
    assert "reworded MEM-02" in complaints(solo)[0]["message"]


def test_work_after_a_checkpoint_is_not_handed_out_before_it(orchestrated):
    gsd(orchestrated)
    assert len(orchestrated.sia("trace")["requirements"]) == 3
    answer = orchestrated.sia("task", "import")
    assert [each["files"] for each in answer["tasks"]] == [["notes/store.py", "tests/test_store.py"]]
    assert codes(answer) == []
    assert "checkpoint" in answer["left_out"]["01-01/2"] and "01-01/2" in answer["left_out"]["01-02/1"]


def test_a_spec_accepted_with_its_statuses_in_the_hash_needs_no_amendment(solo, monkeypatch):
    spec = REQUIREMENTS.replace("Pending", "Complete", 1)
    solo.sia("advance")
    with monkeypatch.context() as earlier:
        earlier.setattr(reader.gsd, "phases", lambda _: {})
        solo.advance("REQUIREMENTS.md", spec)
    assert any(fingerprint(spec) in each.read_text() for each in solo.log_files())
    solo.write("REQUIREMENTS.md", spec + "\n")
    assert complaints(solo) == []


@pytest.mark.parametrize("wrap", [lambda tasks: {"tasks": tasks}, lambda tasks: {"login": {"tasks": tasks}}])
def test_a_list_of_tasks_in_json_is_a_plan(wrap):
    text = written(wrap(task_list("done")))
    found = [
        (t["id"], t["parent"], t["depends"], t["done"], t["optional"]) for t in reader.read(text)["tasks"]
    ]
    assert found == [
        ("1", None, [], False, False),
        ("1.1", "1", [], True, False),
        ("1.2", "1", ["1.1"], False, False),
        ("2", None, ["1"], False, False),
        ("3", None, [], False, True),
    ]
    assert judge(text, "plan", "tasks.json") == []


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{"tasks": [\n{"id": 1, "title": "Keep notes"}\n{"id": 2}]}', 3),
        ('{"tasks": [\n{"id": 1, "title": "Keep notes"},\n\n7]}', 4),
        ('{\n"master": {\n"tas', 3),
    ],
)
def test_broken_json_is_refused_with_its_line(solo, text, line):
    [finding] = solo.call("inspect", solo.write("tasks.json", text), "--as", "plan").json["findings"]
    assert (finding["code"], finding["path"], finding["line"]) == ("plan-malformed", "tasks.json", line)


def test_a_change_keeps_its_tag_and_progress_is_no_edit(solo):
    other = {"tasks": [{"id": 1, "title": "Paint the shed", "status": "pending"}]}
    solo.write(".taskmaster/docs/prd.txt", PRD)
    solo.write(TASKS, written({"master": other, "notes": {"tasks": task_list()}}))
    assert codes(solo.sia("inspect", TASKS, "--as", "plan")) == ["plan-tag-assumed"]
    assert "It has master, notes" in solo.call("inspect", f"{TASKS}#nots", "--as", "plan").out.replace(
        " and", ","
    )
    solo.write(".taskmaster/state.json", '{"currentTag": "notes"}')
    adopt(solo, ".taskmaster")
    solo.write("notes/store.py", "NOTES = []\n")
    solo.write(".taskmaster/state.json", '{"currentTag": "master"}')
    logged = "Create notes/store.py for RF-01.\n<info added on 2025-01-02>\nWent well.\n</info added on 2025-01-02>"
    solo.write(
        TASKS, written({"notes": {"tasks": task_list("done", logged), "metadata": {"updated": "now"}}})
    )
    assert complaints(solo) == []
    solo.sia("task", "done", "1.2")
    assert states(solo) == {"1": "open", "1.1": "done", "1.2": "done", "2": "open", "3": "optional"}
    solo.replace(TASKS, "List notes", "Count notes")
    assert "reworded 2" in complaints(solo)[0]["message"]
    solo.replace(TASKS, '"Keep notes",', '"Keep notes"')
    assert [(each["code"], each["line"]) for each in complaints(solo)] == [("plan-malformed", 7)]


def test_subtasks_are_handed_out_in_their_order(orchestrated):
    orchestrated.write("notes/prd.md", PRD)
    orchestrated.write("notes/tasks.json", written({"tasks": task_list()}))
    adopt(orchestrated, "notes")
    orchestrated.sia("task", "import")
    found = {each["id"]: each["depends_on"] for each in orchestrated.sia("task", "list")["tasks"]}
    assert found == {"1.1": [], "1.2": ["1.1"], "2": ["1.1", "1.2"]}


@pytest.mark.parametrize(
    "prd",
    [
        "# Overview\nNotes.\n# Core Features\n## 1. Saving\n- On disk\n- At once\n## 2. Listing\n- By date\n",
        "# Overview\nNotes.\n# Core Features\n- Saving\n  - On disk\n- Listing\n# Risks\n- Full disks\n",
        "# Notes\n### Capability: Memory\n#### Feature: Saving\n- On disk\n#### Feature: Listing\n- By date\n",
    ],
)
def test_the_features_of_a_prd_are_its_requirements(prd):
    saving, listing = reader.read(prd)["requirements"]
    assert "Saving" in saving["text"] and "Listing" in listing["text"]


def test_a_phase_that_has_no_requirement_is_refused(solo):
    solo.write(".planning/REQUIREMENTS.md", REQUIREMENTS)
    solo.write(".planning/phases/07-later/07-CONTEXT.md", INTAKE)
    assert "phase-1" in solo.refused("change", "start", "later", "--from", ".planning/phases/07-later")


def test_a_prompt_in_a_blank_prd_is_no_requirement():
    assert (
        reader.read("# Core Features\n[Give for each one:\n- Its purpose\n- Its use]\n")["requirements"] == []
    )
