import pytest
from support import INTAKE, PLAN, SPEC, codes

EXTRA = "- FR-003: `receipt` must list each item on its own line.\n"


def test_status_says_what_changed_and_what_that_expires(built):
    built.write(
        "docs/spec.md", SPEC.replace("ten percent", "a fifth").replace("- FR-001", "- FR-004") + EXTRA
    )
    (drift,) = built.sia("status")["drift"]
    assert (drift["added"], drift["reworded"], drift["removed"]) == (
        ["FR-004", "FR-003"],
        ["FR-002"],
        ["FR-001"],
    )
    assert drift["expires"] == {"proof": ["FR-002"], "tasks": ["T002"]}
    assert built.sia("next")["commands"] == ["sia amend"]
    assert "evidence-changed" in built.refused("advance")


def test_rewording_expires_one_requirement_and_no_other(built):
    built.sia("run")
    built.replace("docs/spec.md", "ten percent", "a tenth")
    assert built.proof() == {"FR-001": "proven", "FR-002": "stale"}
    assert built.sia("amend")["tasks"] == {"T001": "done", "T002": "expired"}
    assert built.proof() == {"FR-001": "proven", "FR-002": "unproven"}
    assert "task-expired" in built.refused("advance")
    built.sia("task", "done", "T002")
    built.sia("trace", "link", "FR-002", "--test", "tests/test_discount.py")
    assert built.sia("advance")["findings"] == []
    assert built.proof() == {"FR-001": "proven", "FR-002": "proven"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_saving_differently_is_no_edit(built, encoding):
    before = built.call("next").out
    for name in ("docs/spec.md", "docs/plan.md", "docs/intake.md"):
        built.write(name, built.read(name).replace("\n", " \r\n").encode(encoding))
    assert built.call("next").out == before


def test_going_back_to_planning_keeps_the_plan_and_says_it_is_out_of_date(built):
    built.write("docs/spec.md", SPEC + EXTRA)
    assert "plan-out-of-date" in codes(built.sia("amend"))
    packet = built.sia("change", "back", "--to", "plan")
    assert "added FR-003" in packet["findings"][0]["message"]
    assert (packet["template"], packet["commands"][1:]) == (None, ["sia advance --evidence docs/plan.md"])
    packet = built.advance(
        "docs/plan.md", built.read("docs/plan.md") + "- [ ] T003 Print the receipt (FR-003)\n"
    )
    assert (packet["findings"], packet["tasks"]) == ([], {"T001": "done", "T002": "done", "T003": "open"})


def test_redoing_the_spec_stage_expires_as_an_amendment_does(built):
    built.sia("change", "back", "--to", "spec")
    built.advance("docs/spec.md", SPEC.replace("ten percent", "a tenth"))
    for arguments in (["--evidence", "AGENTS.md"], ["--skip", "None"], ["--evidence", "docs/plan.md"]):
        packet = built.sia("advance", *arguments)
    assert packet["tasks"] == {"T001": "done", "T002": "expired"}


def test_an_amendment_faces_the_gate(built):
    built.write("docs/spec.md", "TODO")
    assert "document-placeholder" in built.refused("amend")


def test_a_removed_requirement_must_leave_the_plan_before_the_end(built):
    built.write("docs/spec.md", SPEC[: SPEC.index("- FR-002")])
    assert "unknown-requirement" in codes(built.sia("amend"))
    assert "unknown-requirement" in built.refused("advance")


def test_moved_evidence_has_a_way_forward(built):
    (built / "docs/spec.md").rename(built / "spec.md")
    assert built.sia("next")["commands"] == ["sia amend --stage spec --evidence PATH"]
    assert "evidence-gone" in built.refused("amend")
    assert built.sia("amend", "--evidence", "spec.md")["tasks"] == {"T001": "done", "T002": "done"}


def test_accepted_evidence_replaced_by_a_link_to_outside_is_gone(built, tmp_path):
    (built / "docs/spec.md").rename(tmp_path / "spec.md")
    (built / "docs/spec.md").symlink_to(tmp_path / "spec.md")
    assert "evidence-gone" in built.refused("advance")


def test_a_done_mark_follows_its_task_through_renumbering(solo):
    solo.to_execution()
    solo.build()
    solo.write("docs/plan.md", PLAN)
    solo.sia("task", "done", "t1")
    solo.write(
        "docs/plan.md",
        PLAN.replace("T002", "T003").replace("- [ ] T001", "- [ ] T001 Read the brief\n- [ ] T002"),
    )
    assert solo.sia("amend")["tasks"] == {"T001": "open", "T002": "done", "T003": "open"}


def test_a_task_added_after_execution_passed_reopens_it(built):
    built.sia("advance")
    built.write(
        "docs/plan.md", built.read("docs/plan.md") + "- [ ] T003 Describe the discount to staff (FR-002)\n"
    )
    assert built.sia("amend")["current_stage"] == "execution"


def test_a_finished_change_is_frozen(built):
    built.sia("advance")
    built.sia("advance")
    (built / "docs/spec.md").unlink()
    built.write("shop.py", "")
    assert built.sia("status")["drift"] == []
    assert built.sia("check")["findings"] == []
    assert built.proof() == {"FR-001": "proven", "FR-002": "proven"}
    assert "change-closed" in built.refused("amend")


@pytest.fixture
def waiting(solo):
    solo.configure(approve=["spec", "plan"])
    solo.advance("docs/intake.md", INTAKE)
    solo.write("spec.md", SPEC + "\nApproved by the user in the chat.\n")
    assert "approval-needed" in solo.refused("advance", "--evidence", "spec.md")
    return solo


def test_a_gate_waits_for_a_person(waiting, monkeypatch):
    assert "sia approve spec" in waiting.sia("next")["action"]
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        assert "person-only" in waiting.refused("approve")
    assert waiting.sia("approve")["evidence"] == ["spec.md"]
    assert waiting.sia("next")["commands"] == ["sia advance --all", "sia advance --evidence spec.md"]
    assert waiting.sia("advance", "--evidence", "spec.md")["current_stage"] == "project-instructions"


def test_an_approval_holds_for_one_version(waiting):
    waiting.sia("approve")
    assert "approval-needed" in waiting.refused(
        "advance", "--evidence", waiting.write("spec.md", SPEC + EXTRA)
    )


def test_an_amendment_needs_its_own_approval(waiting):
    waiting.sia("approve")
    waiting.sia("advance", "--evidence", "spec.md")
    waiting.write("spec.md", SPEC + EXTRA)
    assert "approval-needed" in waiting.refused("amend")
    assert waiting.sia("approve")["stage"] == "spec"
    assert waiting.sia("amend")["drift"] == []


def test_check_shows_a_gate_that_passed_while_approval_was_switched_off(waiting):
    waiting.configure(approve=[])
    waiting.sia("advance", "--evidence", "spec.md")
    waiting.configure(approve=["spec"])
    assert codes(waiting.sia("check", "--strict", code=2)) == ["approval-needed"]


def test_rewording_an_expired_task_does_not_revive_it(built):
    built.replace("docs/spec.md", "ten percent", "a tenth")
    built.sia("amend")
    built.replace("docs/plan.md", "the discount off", "a tenth off")
    assert built.sia("amend")["tasks"]["T002"] == "expired"
    assert built.sia("task", "done", "T002")["status"] == "done"
