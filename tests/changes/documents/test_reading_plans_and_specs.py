"""Requirements and tasks, as each tool writes them."""

import pytest

from sia.base.errors import Refusal
from sia.changes.documents import ids
from sia.changes.documents.feature_folder import find_feature
from sia.changes.documents.reader import read


def column(text, part, field="id"):
    return [item[field] for item in read(text)[part]]


def task(text):
    return read(f"- [ ] T001 {text}")["tasks"][0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- **FR-001**: Send mail.\n- **FR-001a**: Retry.\n- **SC-001**: Fast.", ["FR-001", "FR-001a"]),
        ("FR1: Send mail.\nNFR2: Be quick.\n\n1. **CR1:** Keep the API.", ["FR1", "NFR2", "CR1"]),
        ("- **R004** (MUST): Send mail.\n\n#### FR-1: Retry", ["R004", "FR-1"]),
        ("### Requirement 8\nText.\n### Requirement 9: Mail\nText.", ["8", "9"]),
        ("### Requirement: Due Mail\nA.\n## REMOVED Requirements\n### Requirement: Fax\nB.", ["due-mail"]),
        ("| ID | Requirement |\n|---|---|\n| FR-1 | Send mail |", ["FR-1"]),
        ("- FR-1: Send mail.\n\n| FR | Epic |\n|---|---|\n| FR-1 | 1 |\n| FR-9 | 2 |", ["FR-1"]),
        ("- REQ-001: Send mail.\n- FR-AUTH-2: Log in.", ["REQ-001", "FR-AUTH-2"]),
        ("### FR-1: Mail\n- FR-1.1: Send.\n- FR-1.2: Retry.", ["FR-1"]),
        ("- FR-1.1: Send.\n- FR-1.2: Retry.", ["FR-1.1", "FR-1.2"]),
        ("```\n- FR-1: Code.\n```\n<!--\n- FR-2: Comment.\n-->\n> FR-3: Quote.", []),
        ("R2 holds the images.\n\nFR-1 and FR-2 are elsewhere.\n# T\n## Risks\n- R1: Spam.", []),
    ],
)
def test_requirements_are_found_where_they_are_defined(text, expected):
    assert column(text, "requirements") == expected


def test_a_requirement_hash_follows_its_wording_alone():
    spec = "### Requirement: Mail\nIt SHALL send one email.\n\n#### Scenario: due\n- WHEN a loan is due\n"
    [before] = column(spec, "requirements", "hash")
    restyled = "# Title\n\n" + spec.replace("SHALL send", "**SHALL**\nsend").replace("- WHEN", "* _WHEN_")
    assert column(restyled, "requirements", "hash") == [before]
    assert column(spec.replace("is due", "is late"), "requirements", "hash") != [before]


def test_rewording_one_requirement_leaves_the_others():
    spec = "- FR-1: Send mail.\n  - within a minute\n- FR-2: Retry twice.\n\nNotes follow.\n"
    one, two = column(spec, "requirements", "hash")
    after = column(spec.replace("minute", "day").replace("Notes", "Remarks"), "requirements", "hash")
    assert (after[0] != one, after[1]) == (True, two)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("### Task 1: A\n- [ ] step\n### Task 2.1: B\n- [ ] step", ["1", "2.1"]),
        ("## Tasks / Subtasks\n- [x] Task 1: A\n  - [x] 1.1 a\n- [ ] B\n## QA\n- [ ] c", ["1", "2"]),
        ("- [x] **T001** A\n  - [ ] step\n- [~] T002a B\n- [P] tasks = parallel", ["T001", "T002a"]),
        ("- [ ] 1. A\n- [ ] 1.1 B\n  - [ ]* 1.2 C", ["1", "1.1", "1.2"]),
        ("- [ ] A\n- [ ] 1. B\n- [ ] 1. C\n- [ ] 3 retries", ["1-2", "1", "1-3", "4"]),
        ("# Plan\n\n1. Write the query.\n2. Send the mail.", ["1", "2"]),
        ("## Step 1: Query\nText.\n## Step 2: Mail\nText.", ["1", "2"]),
        ("| Id | Work |\n|---|---|\n| T1 | Query |", ["T1"]),
        ("- [ ] T1 A\n```markdown\n```sh\nls\n```\n- [ ] T8 Quoted\n```\n- [ ] T2 B", ["T1", "T2"]),
        ("- [ ] T1 A\n```markdown\nRun:\n```\n- [ ] T8 Quoted\n```\n```\n\n- [ ] T2 B", ["T1", "T2"]),
        ("- [ ] T1 Strip `<!--` marks\n- [ ] T2 B <!-- c -->\n- [link](x.md)", ["T1", "T2"]),
    ],
)
def test_tasks_follow_the_first_layout_that_applies(text, expected):
    assert column(text, "tasks") == expected


def test_a_ticked_parent_shows_what_is_open_under_it():
    parent, child = read("- [x] 1.1 A\n  - [ ] lint\n  - [ ] docs (optional)\n  - [ ] 1.1.1 B")["tasks"]
    assert (parent["done"], parent["open_steps"]) == (True, ["lint"])
    assert (child["done"], child["parent"]) == (False, "1.1")


def test_a_heading_task_is_done_by_its_steps_or_its_mark():
    plan = "## Task 1: A\n- [x] a\n## Task 2: B\n- [x] a\n- [ ] b\n## Task 3: C ✅\n## Task 4: Mark as done\n"
    assert column(plan, "tasks", "done") == [True, False, True, False]
    assert column(plan, "tasks", "boxed") == [True, True, True, False]


def test_optional_work_is_marked():
    plan = "- [ ]* 1. A\n- [ ] 1.1 B\n- [ ] 2. C (optional)\n- [ ] 3. Add an optional flag"
    assert column(plan, "tasks", "optional") == [True, True, True, False]


def test_a_task_hash_ignores_its_id_and_tick():
    assert task("Send mail")["hash"] == read("Intro\n\n* [x] T009 **Send** mail ✅")["tasks"][0]["hash"]
    assert task("Send mail")["hash"] != task("Send post")["hash"]


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("See src/a.py:10-20, `src/b.py::test_x` and ./c.toml.", ["src/a.py", "src/b.py", "c.toml"]),
        ("See `docs/user guide.md` and `文档/说明.md`", ["docs/user guide.md", "文档/说明.md"]),
        ("See `my docs/a.md`, `src\\win.py`, Makefile", ["my docs/a.md", "src/win.py", "Makefile"]),
        ("src/a.tsを更新", ["src/a.ts"]),
        ("See [the query](src/q.py) and app/[id]/page.tsx", ["src/q.py", "app/[id]/page.tsx"]),
        ("Use Node.js 3.11, e.g. os.path, `response.json`, and/or I/O, v1.2/v1.3", []),
        ("See https://a.io/b.md, github.com/x/y.go, /etc/a.conf, ../up.py, `src/*.py`", []),
        ("Run `pytest tests/test_a.py` and `python a.py`", []),
    ],
)
def test_only_paths_are_taken_for_files(text, files):
    assert task(text)["files"] == files


@pytest.mark.parametrize(
    ("text", "new", "changed"),
    [
        ("Create src/types.py", ["src/types.py"], []),
        ("Change src/filter.py", [], ["src/filter.py"]),
        ("[P] Create `a/b.py` and `a/c.py`, then update a/d.py", ["a/b.py", "a/c.py"], ["a/d.py"]),
        ("[US1] Create Loan model in src/loan.py", ["src/loan.py"], []),
        ("Change src/filter.py so that it does not drop rows when empty", [], ["src/filter.py"]),
        ("Create src/check.py to verify totals or counts", ["src/check.py"], []),
        ("Mail\n  - Files: `a/b.py` (new), `a/c.py` (modify), `a/d.py`", ["a/b.py"], ["a/c.py"]),
        ("Mail\n  - Create:\n    - `a/b.py`\n  - `a/c.py`", ["a/b.py"], []),
        ("Create a/b.py based on a/c.py", ["a/b.py"], []),
        ("Add `out/cache.json` to the ignore list", [], []),
        ("Do not modify a/b.py", [], []),
        ("Update a/b.py if needed", [], []),
        ("If the schema moves, update a/b.py", [], []),
        ("Update a/b.py or a/c.py", [], []),
        ("Add tests for a/b.py", [], []),
        ("Create a helper like the one in a/b.py", [], []),
        ("Create `b.py` in the package", [], []),
        ("Rename a/b.py to a/c.py", [], []),
        ("Make the command read the notes and write out/notes.csv", [], []),
        ("Create a/b.py\n- [ ] T002 Delete a/b.py", [], []),
    ],
)
def test_only_clear_wording_promises_a_file(text, new, changed):
    assert (task(text)["new_files"], task(text)["changed_files"]) == (new, changed)


@pytest.mark.parametrize(
    ("text", "requirements", "cited"),
    [
        ("Mail (FR-001, NFR2)", ["FR-001", "NFR2"], ["FR-001", "NFR2"]),
        ("Mail FR-001–FR-003", ["FR-001", "FR-002", "FR-003"], ["FR-001", "FR-003"]),
        ("Mail | R003, R4", ["R003", "R4"], ["R003", "R4"]),
        ("Mail\n  - _Requirements: 1.1, 8.2, 2.1-2.6_", ["1", "8", "2"], ["1", "8", "2"]),
        ("Mail\n  - Requirement: Due Mail", ["due-mail"], []),
        ("Mail\n  - Requirements: Python 3.11, 3.12", [], []),
        ("[US1] Upload to R2 with a CR2032 (AC: 1, 2), see specs/FR-9/a.md", [], []),
        ("Use object storage (R2)", ["R2"], []),
    ],
)
def test_citations(text, requirements, cited):
    assert task(text)["requirements"] == requirements
    assert column(f"- [ ] T001 {text}", "cited") == cited


def test_dependencies_name_real_tasks():
    plan = "- [ ] T1 A\n- [ ] T2 B\n- [ ] T3 C (depends on T001, T9)\n- [ ] T4 D\n  - Depends on: T1-T3"
    assert column(plan, "tasks", "depends") == [[], [], ["T1"], ["T1", "T2", "T3"]]


def test_limits_are_refusals():
    with pytest.raises(Refusal, match="document-too-deep"):
        read(">" * 1000 + " deep")
    with pytest.raises(Refusal, match="document-too-long"):
        read("a" * 300_000)


def test_ids_compare_in_normal_form():
    assert len({ids.key(id) for id in ("FR-001", "FR1", "fr_001", "FR-1", "ＦＲ－１")}) == 1
    assert len({ids.key(id) for id in ("FR-6", "FR-006a", "NFR-6", "FR-60", "6")}) == 5
    assert ids.key("Due Mail") == ids.key("due-mail")
    assert ids.task_key("t1") == ids.task_key("T001")
    assert ids.task_key("Task 1") == ids.task_key("1.") == ids.task_key("1")
    assert len({ids.task_key(id) for id in ("1.1", "11", "1-1", "1.10")}) == 4
    assert [ids.resolve(id, ids.by_key(["FR-1", "4"])) for id in ("FR-1.2", "R4.1", "FR-4")] == [
        "FR-1",
        "4",
        None,
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("test_fr_001_x", ["FR-001"]),
        ("testFR001Sends", ["FR-001"]),
        ("# covers FR-1.", ["FR-001"]),
        ("NFR-001, FR-0010, FR-001a, test_8, 8.2", []),
        ("test_req_8", ["8"]),
        ("Requirements: 1.1, 8.2", ["8"]),
        ("testGitHubLogin", ["github-login"]),
        ("test_github_login_works", ["github-login"]),
        ("test_github_logins", []),
        ("r1 = get(); assert r1", []),
        ("test_r001_sends", ["R001"]),
    ],
)
def test_a_test_mentions_its_requirements(text, expected):
    assert ids.mentions(text, ["FR-001", "8", "github-login", "R001"]) == expected


SPEC, PLAN, PROSE = "- FR-1: Send mail.\n", "- [ ] T1 Create a/b.py\n", "Some words.\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"spec.md": SPEC, "plan.md": PROSE, "tasks.md": PLAN, "checklists/requirements.md": PLAN},
            {"spec": ["spec.md"], "plan": ["tasks.md"]},
        ),
        (
            {"spec.md": SPEC, "plan.md": PROSE, "research.md": PROSE},
            {"spec": ["spec.md"], "plan": ["plan.md"]},
        ),
        (
            {"proposal.md": PROSE, "design.md": PROSE, "specs/a/spec.md": SPEC, "specs/b/spec.md": SPEC},
            {"spec": ["specs/a/spec.md", "specs/b/spec.md"], "intake": ["proposal.md"]},
        ),
        ({"mail-design.md": PROSE, "mail.md": PLAN}, {"spec": ["mail-design.md"], "plan": ["mail.md"]}),
        ({"was.md": SPEC, "wie.md": PLAN}, {"spec": ["was.md"], "plan": ["wie.md"]}),
        ({"mail.md": SPEC + PLAN}, {"spec": ["mail.md"], "plan": ["mail.md"]}),
        ({}, {}),
    ],
)
def test_a_feature_folder_is_sorted_out(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    wanted = {
        kind: [str(tmp_path / n) for n in expected.get(kind, [])] for kind in ("spec", "plan", "intake")
    }
    assert find_feature(str(tmp_path)) == wanted
