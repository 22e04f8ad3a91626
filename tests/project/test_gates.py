import subprocess

import pytest
from support import INSTRUCTIONS, INTAKE, PLAN, SHARED, SIA, SPEC, Scratch, codes, needs_shared

from sia.base import resources

PROSE_SPEC = """\
# Totals

Staff type in the prices of an order and see what the customer owes. Large orders get ten percent off,
and the receipt shows the discount on a line of its own so that the customer can check it.
"""


@pytest.fixture
def at_spec(solo):
    solo.advance("docs/intake.md", INTAKE)
    return solo


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "document-empty"),
        (b"TODO\n", "document-placeholder"),
        (b"# Spec\n## Requirements\n", "document-only-headings"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "not-text"),
        (b"word " * 500_000, "too-large"),
        (resources.read("templates/spec.md").encode(), "document-template"),
        (INTAKE.encode(), "evidence-reused"),
        (INTAKE.replace("# Intake", "# Spec").replace("\n", "\r\n").encode("utf-16"), "evidence-reused"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_plainly_not_a_spec_is_refused(at_spec, content, code):
    reason = at_spec.refused("advance", "--evidence", at_spec.write("spec.md", content))
    assert code in reason
    assert at_spec.sia("status")["current_stage"] == "spec"


def test_evidence_must_be_a_file_of_the_project(at_spec, tmp_path):
    (tmp_path / "outside.md").write_text(SPEC)
    (at_spec / "link.md").symlink_to(tmp_path / "outside.md")
    (at_spec / "up").symlink_to(tmp_path)
    expected = {
        "absent.md": "file-missing",
        "docs": "not-a-file",
        "../outside.md": "outside-project",
        "link.md": "outside-project",
        "up/outside.md": "outside-project",
        ".sia/config.json": "reserved-path",
        "docs/../.git/config": "reserved-path",
    }
    for path, code in expected.items():
        assert code in at_spec.refused("advance", "--evidence", path)
    assert "evidence-required" in at_spec.refused("advance")


def test_one_bad_file_among_several_refuses_them_all(at_spec):
    files = at_spec.write("spec.md", SPEC), at_spec.write("design.md", "TBD")
    assert "design.md" in at_spec.refused("advance", "--evidence", files[0], "--evidence", files[1])


@pytest.mark.requirement
def test_one_document_cannot_serve_two_stages(solo):
    solo.advance("README.md", PROSE_SPEC)
    assert "already accepted for the intake" in solo.refused("advance", "--evidence", "README.md")
    assert "repeats README.md" in solo.refused(
        "advance", "--evidence", solo.write("copy.md", PROSE_SPEC + "\n<!-- v2 -->")
    )


def test_a_file_with_requirements_and_tasks_may_be_spec_and_plan(solo):
    solo.to_plan(SPEC + "\n" + PLAN)
    assert solo.sia("advance", "--evidence", "docs/spec.md")["current_stage"] == "execution"


def test_with_no_check_a_prose_spec_warns_and_strict_gates_refuse_it(at_spec):
    at_spec.configure(gates="strict", checks={})
    assert "strict" in at_spec.refused("advance", "--evidence", at_spec.write("spec.md", PROSE_SPEC))
    at_spec.configure(gates="default")
    assert codes(at_spec.sia("advance", "--evidence", "spec.md")) == ["spec-no-requirements"]


@pytest.mark.requirement
def test_a_plan_must_cite_only_the_spec_and_should_cover_it(solo):
    solo.to_plan()
    assert "FR-009" in solo.refused(
        "advance", "--evidence", solo.write("plan.md", PLAN.replace("FR-002", "FR-009"))
    )
    packet = solo.advance("plan.md", PLAN.replace("FR-002", "FR-001"))
    assert [each["message"] for each in packet["findings"]] == ["No task cites 1 requirement: FR-002."]


def test_only_instructions_and_skills_can_be_skipped(at_spec):
    assert "cannot be skipped" in at_spec.refused("advance", "--skip", "No time")
    at_spec.advance("spec.md", SPEC)
    assert "blank" in at_spec.refused("advance", "--skip", "")
    assert at_spec.sia("advance", "--skip", "The README says it all")["current_stage"] == "skills"
    assert (
        at_spec.sia("log")["entries"][-1]["summary"] == "skipped project-instructions: The README says it all"
    )


def test_evidence_is_found_from_a_subfolder(at_spec):
    at_spec.write("docs/my spec.md", SPEC)
    at_spec.sia("advance", "--evidence", "my spec.md", cwd="docs")
    assert "docs/my spec.md" in at_spec.read(".sia/state.json")


def test_edited_instructions_only_warn(solo):
    solo.to_plan()
    solo.write("AGENTS.md", INSTRUCTIONS + "Keep functions short.\n")
    assert codes(solo.advance("plan.md", PLAN)) == ["shared-evidence-changed"]


def test_any_script_passes_under_an_ascii_locale(at_spec):
    name = at_spec.write(
        "仕様 é.md", (SPEC + "- FR-003: 合計は円で表示しなければならない。\n").encode("utf-16")
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert (
        at_spec.spawn("advance", "--evidence", name, **locale).json["current_stage"] == "project-instructions"
    )
    assert "合計" in at_spec.spawn("trace", **locale).out
    assert at_spec.sia("status")["drift"] == []


@pytest.mark.slow
def test_parallel_advances_move_one_stage(solo):
    solo.write("intake.md", SPEC)
    command = [*SIA, "advance", "--evidence", "intake.md"]
    running = [
        subprocess.Popen(command, cwd=solo.root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for _ in range(8)
    ]
    assert sorted(process.wait() for process in running) == [0] + [2] * 7
    assert solo.sia("status")["completed_stages"] == ["intake"]


def test_inspect_needs_no_project(folder):
    report = folder.sia("inspect", folder.write("plan.md", PLAN), "--as", "plan", "--json")
    assert [(task["id"], task["requirements"]) for task in report["tasks"]] == [
        ("T001", ["FR-001"]),
        ("T002", ["FR-002"]),
    ]
    assert codes(folder.sia("inspect", "absent.md", "--as", "spec", code=2)) == ["file-missing"]
    assert not (folder / ".sia").exists()


def _real_pairs():
    rows = (
        [line.split("\t") for line in (SHARED / "specs/expected.tsv").read_text().splitlines()]
        if SHARED.is_dir()
        else []
    )
    real = {row[0]: row[1] for row in rows if row[0].startswith("real/")}
    folders = sorted({"/".join(path.split("/")[:3]) for path in real})
    return [{kind: path for path, kind in real.items() if path.startswith(name + "/")} for name in folders]


@needs_shared
@pytest.mark.parametrize("pair", _real_pairs(), ids=lambda pair: pair["spec"])
def test_real_specs_and_plans_pass_their_gates(tmp_path, pair):
    project = Scratch(tmp_path)
    for path in pair.values():
        project.write(path, (SHARED / "specs" / path).read_bytes())
    project.sia("init", "--mode", "solo")
    for arguments in ([], ["--evidence", pair["spec"]], ["--skip", "None"], ["--skip", "None"]):
        project.sia("advance", *arguments)
    assert project.sia("advance", "--evidence", pair["plan"])["current_stage"] == "execution"
    assert len(project.call("next").out.encode()) <= 4096
    adopted = project.sia("change", "start", "adopted", "--from", "/".join(pair["spec"].split("/")[:3]))
    assert adopted["completed_stages"] == ["intake", "spec", "plan"]


def test_no_break_spaces_read_as_spaces(folder):
    plain = folder.sia("inspect", folder.write("plan.md", PLAN), "--as", "plan")
    assert (
        folder.sia("inspect", folder.write("plan.md", PLAN.replace(" ", "\u00a0")), "--as", "plan") == plain
    )
