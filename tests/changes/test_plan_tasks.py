from support import CODE, UNITTEST, codes, unittest_file

LEAD = "# Plan: order totals\n\nThe work is split so that each piece can be checked by itself against the spec.\n\n"


def test_open_tasks_block_and_next_names_the_first(solo):
    packet = solo.to_execution()
    assert (packet["next_task"]["id"], packet["next_task"]["at"]) == ("T001", "docs/plan.md:3")
    assert "T001, T002" in solo.refused("advance")


def test_ticked_but_never_built(folder):
    folder.write("src/filter.py", "KEEP = 1\n")
    folder.sia("init", "--mode", "solo")
    folder.configure(checks={})
    folder.to_execution(plan=LEAD + "- [x] T001 Create src/types.py\n- [x] T002 Change src/filter.py\n")
    reason = folder.refused("advance")
    assert "T001 is to create src/types.py" in reason and "T002 is to change src/filter.py" in reason
    folder.write("src/types.py", "Price = int\n")
    folder.write("src/filter.py", "KEEP = 2\n")
    assert folder.sia("advance")["current_stage"] == "feedback"


def test_a_file_that_appeared_before_the_plan_must_still_be_touched(solo):
    solo.write("src/filter.py", "KEEP = 1\n")
    solo.to_execution(plan=LEAD + "- [ ] T001 Change src/filter.py to keep two items\n")
    assert "task-files-untouched" in solo.refused("task", "done", "T001")


def test_a_clone_knows_untouched_files_from_git(folder, tmp_path):
    folder.write("src/filter.py", "KEEP = 1\n")
    folder.commit()
    folder.sia("init", "--mode", "solo", "--check", "true")
    folder.to_execution(plan=LEAD + "- [x] T001 Change src/filter.py to keep two items\n")
    folder.commit()
    assert "task-files-untouched" in codes(folder.clone(tmp_path / "ci").sia("check", "--rerun", code=2))


def test_an_open_child_keeps_its_parent_open(solo):
    packet = solo.to_execution(plan=LEAD + "- [x] 1.1 Add up an order\n  - [ ] 1.1.1 Handle an empty order\n")
    assert (packet["tasks"], packet["next_task"]["id"]) == ({"1.1": "open", "1.1.1": "open"}, "1.1.1")
    assert "1.1.1" in solo.refused("advance")
    assert "task-parts-open" in solo.refused("task", "done", "1.1")


def test_a_plan_with_no_boxes_is_finished_by_command(solo):
    plan = "### Task 1: Totals\n\nAdd up the prices of an order.\n\n### Task 2: Discount\n\nTake ten percent off.\n"
    solo.to_execution(plan=LEAD + plan)
    solo.write("shop.py", CODE)
    solo.write("tests/test_total.py", unittest_file("total", "shop.total([1]) == 1", "FR-001"))
    assert solo.sia("task", "done", "1")["remaining"] == ["2"]
    assert solo.sia("task", "skip", "2", "--reason", "Marketing dropped it")["status"] == "skipped"
    assert "Its tasks: 1, 2" in solo.refused("task", "done", "3")
    assert "FR-002 is unproven" in solo.refused("advance")
    solo.sia("trace", "waive", "FR-002", "--reason", "Marketing dropped it")
    assert codes(solo.sia("advance")) == []


def test_optional_tasks_never_block(solo):
    solo.configure(checks={})
    solo.to_execution(plan=LEAD + "- [x] 1. Add up an order\n  - [ ]* 1.1 Write property tests\n")
    assert solo.sia("advance")["tasks"] == {"1": "done", "1.1": "optional"}


def test_the_next_task_waits_for_what_it_depends_on(solo):
    plan = "- [ ] T001 Print the receipt\n  - Depends on: T002\n- [ ] T002 Add up an order\n"
    assert solo.to_execution(plan=LEAD + plan)["next_task"]["id"] == "T002"


def test_a_plan_may_leave_out_the_folders_that_lead_to_a_file(solo):
    solo.to_execution(plan=LEAD + "- [x] T001 Create `totals.py` with the sums\n")
    solo.write("src/shop/totals.py", CODE)
    assert solo.sia("status")["tasks"] == {"T001": "done"}


def test_a_change_outside_the_plan_warns(built):
    built.write("billing.py", "RATE = 2\n")
    assert codes(built.sia("advance")) == ["file-unowned"]


def test_tasks_belong_to_execution_and_to_their_mode(folder):
    folder.sia("init", "--mode", "solo", "--check", UNITTEST)
    assert "wrong-stage" in folder.refused("task", "done", "T001")
    folder.to_execution()
    assert "wrong-mode" in folder.refused("integration", "--evidence", "docs/plan.md")
