import pytest
from support import CODE, INSTRUCTIONS, INTAKE, PLAN, SPEC, Scratch, codes, unittest_file


def listed(project):
    return {
        each["name"]: (each["state"], each["current"]) for each in project.sia("change", "list")["changes"]
    }


def test_changes_are_started_switched_and_abandoned(solo):
    solo.sia("change", "start", "totals")
    solo.advance("docs/intake.md", INTAKE)
    solo.sia("change", "start", "receipts")
    assert "change-exists" in solo.refused("change", "start", "Totals")
    assert solo.sia("change", "switch", "totals")["current_stage"] == "spec"
    assert (
        solo.sia("change", "abandon", "--reason", "Not wanted")["commands"][0] == "sia change switch receipts"
    )
    assert listed(solo) == {"totals": ("abandoned", True), "receipts": ("open", False)}
    assert "abandoned" in solo.refused("advance")
    assert "receipts" in solo.refused("change", "switch", "recipts")
    assert "cannot be the name" in solo.refused("change", "start", "../up")


def test_back_goes_only_to_a_completed_stage(solo):
    solo.to_plan()
    assert "not behind" in solo.refused("change", "back", "--to", "execution")
    assert solo.sia("change", "back", "--to", "spec")["completed_stages"] == ["intake"]


def test_a_quick_change_is_its_intent_and_then_the_checks(solo):
    packet = solo.sia("change", "start", "sum", "--quick", "Totals ignore the last item")
    assert packet["current_stage"] == "execution" and "Totals ignore the last item" in packet["action"]
    solo.write("tests/test_total.py", unittest_file("total", "shop.total([1, 2]) == 3"))
    assert "check-failed" in solo.refused("advance")
    solo.write("shop.py", CODE)
    assert solo.sia("advance")["change_state"] == "finished"


def test_a_quick_change_needs_real_intent_and_real_work(solo):
    assert "no-intent" in solo.refused("change", "start", "fix", "--quick", "TODO")
    solo.configure(checks={})
    assert codes(solo.sia("change", "start", "fix", "--quick")) == ["no-intent"]
    assert codes(solo.sia("advance")) == ["nothing-changed", "no-check"]


def test_a_later_change_inherits_only_what_is_unchanged(solo):
    solo.to_plan()
    for name, stage in (("second", "skills"), ("third", "project-instructions")):
        solo.sia("change", "start", name)
        solo.sia("advance")
        assert solo.advance(f"{name}.md", SPEC)["current_stage"] == stage
        solo.write("AGENTS.md", INSTRUCTIONS + "Keep functions short.\n")


def test_a_feature_folder_is_adopted_through_the_gates(solo):
    solo.write("specs/001-totals/spec.md", SPEC)
    solo.write("specs/001-totals/tasks.md", PLAN.replace("FR-002", "FR-007"))
    assert "FR-007" in solo.refused("change", "start", "totals", "--from", "specs/001-totals")
    solo.write("specs/001-totals/tasks.md", PLAN)
    assert (
        solo.sia("change", "start", "totals", "--from", "specs/001-totals")["current_stage"]
        == "project-instructions"
    )
    solo.advance("AGENTS.md", INSTRUCTIONS)
    assert solo.sia("advance", "--skip", "None needed")["next_task"]["id"] == "T001"


def test_adoption_stops_where_a_person_must_approve(solo):
    solo.configure(approve=["spec"])
    solo.write("feature/spec.md", SPEC)
    solo.write("feature/tasks.md", PLAN)
    packet = solo.sia("change", "start", "totals", "--from", "feature")
    assert (packet["current_stage"], packet["commands"]) == (
        "spec",
        ["sia advance --all", "sia advance --evidence feature/spec.md"],
    )


def test_each_branch_remembers_its_change(solo):
    solo.sia("change", "start", "totals")
    solo.commit()
    solo.git("switch", "-qc", "other")
    assert solo.sia("status")["change"] == "totals"
    solo.sia("change", "start", "receipts")
    solo.commit()
    solo.git("switch", "-q", "main")
    assert listed(solo) == {"totals": ("open", True)}


def test_a_worktree_has_its_own_change_and_its_own_proof(built, tmp_path):
    built.sia("run")
    built.commit()
    built.git("worktree", "add", "-q", str(tmp_path / "feature"), "-b", "feature")
    other = Scratch(tmp_path / "feature", git=False)
    status = other.sia("status")
    assert (status["root"], status["branch"]) == (str(other.root.resolve()), "feature")
    other.write("shop.py", CODE.replace("0.9", "0.5"))
    other.sia("run", code=2)
    assert (other.proof()["FR-002"], built.proof()["FR-002"]) == ("failing", "proven")
    other.sia("change", "start", "receipts")
    assert built.sia("status")["change"] == "change-1"


def test_two_branches_finish_different_tasks_and_merge(built):
    built.write("docs/plan.md", PLAN)
    built.commit()
    for branch, task in (("one", "T001"), ("two", "T002")):
        built.git("switch", "-qc", branch, "main")
        built.sia("task", "done", task)
        built.commit()
    built.git("merge", "-q", "--no-edit", "one")
    assert built.sia("status")["tasks"] == {"T001": "done", "T002": "done"}


def test_branches_that_accept_different_specs_must_be_settled(solo):
    solo.sia("advance")
    solo.commit()
    for branch, spec in (("one", SPEC), ("two", SPEC.replace("ten percent", "a fifth"))):
        solo.git("switch", "-qc", branch, "main")
        solo.advance(f"{branch}.md", spec)
        solo.commit()
    solo.git("merge", "-q", "--no-edit", "one")
    assert "one.md and two.md" in solo.refused("advance", "--skip", "None")
    assert solo.sia("amend", "--stage", "spec", "--evidence", "one.md")["findings"] == []


def finished_beside(project, step, is_step_first):
    """One branch takes `step` while the other finishes the change, and the two are merged."""
    project.commit()

    def finish():
        project.sia("advance")
        assert project.sia("advance")["current_stage"] is None

    for branch, work in (("side", step), ("trunk", finish))[:: 1 if is_step_first else -1]:
        project.git("switch", "-qc", branch, "main")
        work()
        project.commit()
    project.git("switch", "-q", "trunk")
    project.git("merge", "-q", "--no-edit", "side")


@pytest.mark.parametrize("is_step_first", [True, False])
def test_going_back_on_another_branch_means_passing_execution_again(built, is_step_first):
    finished_beside(built, lambda: built.sia("change", "back", "--to", "plan"), is_step_first)
    built.replace("shop.py", "0.9", "0.8")
    assert built.sia("advance", "--evidence", "docs/plan.md")["current_stage"] == "execution"
    assert "check-failed" in built.refused("advance")


@pytest.mark.parametrize("is_step_first", [True, False])
def test_a_task_added_on_another_branch_reopens_a_finished_change(built, is_step_first):
    def amend():
        built.write("docs/plan.md", built.read("docs/plan.md") + "- [ ] T003 Say how to use it\n")
        built.sia("amend")

    finished_beside(built, amend, is_step_first)
    status = built.sia("status")
    assert (status["current_stage"], status["tasks"]["T003"]) == ("execution", "open")
    assert "T003" in built.refused("advance")
    built.sia("task", "done", "T003")
    built.sia("advance")
    assert built.sia("advance")["current_stage"] is None


def test_so_does_a_task_that_was_undone_there(built):
    finished_beside(built, lambda: built.sia("undo", "T002", "--apply"), is_step_first=True)
    status = built.sia("status")
    assert (status["current_stage"], status["tasks"]["T002"] == "done") == ("execution", False)


def test_a_merge_that_adds_no_work_leaves_a_change_finished(built):
    def amend():
        built.replace("docs/spec.md", "by hand", "in their heads")
        built.sia("amend")

    finished_beside(built, amend, is_step_first=False)
    assert built.sia("status")["current_stage"] is None


def test_a_clone_with_several_open_changes_asks_which(solo, tmp_path):
    for name in ("totals", "receipts"):
        solo.sia("change", "start", name)
    solo.commit()
    clone = solo.clone(tmp_path / "clone")
    assert clone.sia("next")["commands"][0] == "sia change switch NAME"
    assert "no-current-change" in clone.refused("advance")
    assert clone.git("status", "--short") == ""
