import json

import pytest
from support import CODE, INSTRUCTIONS, INTAKE, PLAN, SPEC, codes, unittest_file

import sia
from sia.notes import candidates
from sia.project.caller import Context
from sia.project.session import Session

DOCUMENTS = ["intake", "spec", "project-instructions", "skills", "plan"]
# It passes, and leaves a trace in the one folder that no run is bound to.
TELLTALE = "touch .sia/local/ran"


@pytest.fixture
def totals(folder):
    folder.sia("init", "--mode", "solo", "--check", TELLTALE)
    folder.sia("change", "start", "totals")
    return folder


def write(project, **documents):
    for stage, content in documents.items():
        project.write(f"sdd/totals/{stage}.md", content)


def build(project):
    project.write("shop.py", CODE)
    project.write("tests/test_total.py", unittest_file("total", "shop.total([1, 2]) == 3"))
    project.write("tests/test_discount.py", unittest_file("discount", "shop.discount(200) == 180"))
    project.replace("sdd/totals/plan.md", "[ ]", "[x]")


def sweep(project):
    return project.sia("advance", "--all")


def records(project):
    return [each for file in project.log_files() for each in json.loads(file.read_text())["records"]]


def test_ready_documents_pass_in_one_log_file_with_reasons_and_no_test_runs(totals):
    write(totals, spec=SPEC, plan=PLAN)
    before = len(totals.log_files())
    packet = sweep(totals)
    assert (packet["passed"], packet["current_stage"]) == (DOCUMENTS, "execution")
    assert len(totals.log_files()) == before + 1
    assert [each["stage"] for each in records(totals) if each.get("skipped")] == [
        DOCUMENTS[0],
        *DOCUMENTS[2:4],
    ]
    assert packet["commands"][0] == "sia advance --all" and "sia-reviewer" in packet["action"]
    again = sweep(totals)
    assert (again["passed"], codes(again)) == ([], ["tasks-open"])
    assert not (totals / ".sia/local/ran").exists()


@pytest.mark.slow
def test_a_feature_written_all_at_once_is_proven_once(solo):
    solo.sia("change", "start", "totals")
    write(solo, intake=INTAKE, spec=SPEC, plan=PLAN)
    solo.write("AGENTS.md", INSTRUCTIONS)
    build(solo)
    assert sweep(solo)["change_state"] == "finished"
    assert solo.proof() == {"FR-001": "proven", "FR-002": "proven"}
    assert sum("proof" in each for each in records(solo)) == 1
    body = solo.call("report", "pr").out
    assert body.startswith("#") and "2 of 2 requirements proven" in body and "skipped" not in body
    assert solo.sia("report", "pr", "--json")["kind"] == "pr"
    assert solo.sia("check", "--rerun")["ok"]


def test_a_refusal_keeps_and_names_what_passed(totals):
    write(totals, spec=SPEC, plan=PLAN.replace("FR-002", "FR-009"))
    refused = totals.sia("advance", "--all", code=2)
    assert refused["refused"] == "Passed: intake, spec, project-instructions, skills. The plan gate refused."
    assert codes(refused) == ["unknown-requirement"] and totals.sia("status")["current_stage"] == "plan"


def test_an_unreadable_intake_is_not_taken_for_none(totals):
    write(totals, intake=b"\0\1\2")
    totals.refused("advance", "--all")
    assert "--all finds each document" in totals.refused("advance", "--all", "--skip", "No need")


def test_it_waits_for_approval(totals):
    totals.configure(approve=["intake", "spec"])
    assert sweep(totals)["passed"] == []
    write(totals, intake=INTAKE, spec=SPEC)
    assert "approval-needed" in totals.refused("advance", "--all")
    totals.sia("approve")
    assert totals.sia("advance", "--all", code=2)["refused"].startswith("Passed: intake. The spec")
    totals.sia("approve")
    assert sweep(totals)["current_stage"] == "plan"


def test_it_stops_at_another_tools_stage(totals):
    totals.sia("owner", "--stage", "plan", "--to", "bmad")
    write(totals, spec=SPEC, plan=PLAN)
    packet = sweep(totals)
    assert "belongs to bmad" in packet["action"]
    assert packet["commands"] == ["sia advance --evidence sdd/totals/plan.md"]


def test_it_stops_for_a_waiting_candidate(folder):
    folder.sia("init", "--mode", "advisory")
    with Session(Context(str(folder.root))) as store:
        name = candidates.offer(store, candidates.Offer("flag", "Clear the cache first"))[0]["id"]
    packet = sweep(folder)
    assert (packet["current_stage"], packet["candidates"][0]["id"]) == ("feedback", name)
    folder.sia("note", "dismiss", name)
    assert sweep(folder)["change_state"] == "finished"


def test_an_earlier_changes_documents_are_never_taken(totals):
    write(totals, intake=INTAKE, spec=SPEC)
    sweep(totals)
    write(totals, plan=PLAN)  # no gate sees this one
    totals.sia("change", "abandon")
    totals.sia("change", "start", "totals")
    write(totals, spec=SPEC)  # as a checkout would
    packet = sweep(totals)
    assert (packet["current_stage"], codes(packet)) == ("spec", ["evidence-left-over"])
    assert records(totals)[-1]["evidence"] == []
    write(totals, spec=SPEC.replace("ten percent", "five percent"))
    packet = sweep(totals)
    assert (packet["current_stage"], codes(packet)) == ("plan", ["evidence-left-over"])
    assert totals.sia("advance", "--evidence", "sdd/totals/plan.md")["current_stage"] == "execution"


def test_a_quick_fix_is_not_finished_before_it_is_made(totals):
    totals.sia("change", "start", "fix", "--quick", "Stop the crash on an empty order")
    packet = sweep(totals)
    assert (packet["change_state"], codes(packet)) == ("open", ["nothing-changed"])
    assert not (totals / ".sia/local/ran").exists()
    totals.write("shop.py", CODE)
    assert sia.Project(totals.root).advance_all()["change_state"] == "finished"


def test_ticks_with_no_work_behind_them_are_refused(totals):
    write(totals, spec=SPEC, plan="# Plan\n\n- [x] T001 Work out totals and discounts (FR-001, FR-002)\n")
    assert codes(totals.sia("advance", "--all", code=2)) == ["nothing-changed"]
    assert not (totals / ".sia/local/ran").exists()


def test_a_task_that_is_marked_done_is_done_everywhere_and_needs_no_tick(totals):
    write(totals, spec=SPEC, plan=PLAN)
    sweep(totals)
    totals.write("shop.py", CODE)
    totals.write("tests/test_total.py", unittest_file("total", "shop.total([1, 2]) == 3"))
    totals.sia("task", "done", "T001")
    packet = totals.sia("next")
    assert packet["tasks"] == totals.sia("status")["tasks"] == {"T001": "done", "T002": "open"}
    assert "1 of 2 tasks" in totals.call("report", "pr").out
    assert "tick" not in json.dumps({**packet, "root": ""}).lower() and "T001" not in packet["action"]


def test_init_leaves_no_open_change(solo, tmp_path):
    solo.commit()
    clone = solo.clone(tmp_path / "clone")
    for project in (solo, clone):
        assert project.sia("change", "list")["changes"] == project.sia("check")["changes"] == []
    assert clone.sia("advance")["current_stage"] == "spec"
    assert [each["name"] for each in clone.sia("change", "list")["changes"]] == ["change-1"]


def test_the_main_line_does_not_fall_back_to_it_after_a_merge(solo):
    solo.commit()
    solo.git("checkout", "-qb", "work")
    solo.sia("change", "start", "totals")
    solo.commit()
    solo.git("checkout", "-q", "main")
    solo.git("merge", "-q", "work")
    assert solo.sia("status")["change"] == "totals"
