"""What a branch takes in from the main line is not the work of its tasks, and its own work always is."""

import os

import pytest
from support import CODE, PLAN, UNITTEST, codes

THEIRS = "# Theirs\n" + CODE


def begin(project, files="`shop.py`"):
    project.sia("change", "start", "rates")
    project.to_execution(plan=PLAN.partition("  - Create")[0] + f"  - Modify: {files}\n")


def merge(project, work):
    project.commit()
    project.git("switch", "-q", "main")
    work()
    project.commit()
    project.git("switch", "-q", "feature")
    project.git("merge", "-q", "--no-edit", "main")


@pytest.fixture
def branch(solo):
    """A branch that had a commit of its own before any change began."""
    solo.write("shop.py", CODE)
    solo.write("bin/old.sh", "true\n")
    solo.configure(checks={"test": UNITTEST, "lint": "test -f shop.py"})
    solo.commit()
    solo.git("switch", "-qc", "feature")
    solo.replace("shop.py", "0.9", "0.8")
    solo.commit()
    return solo


def test_a_merge_neither_does_a_task_nor_is_undone_with_it(branch):
    begin(branch)
    merge(branch, lambda: (branch.write("shop.py", THEIRS), branch.write("other.py", "x = 1\n")))
    branch.replace("shop.py", "0.8", "0.7")
    branch.sia("task", "done", "T001")
    assert "file-unowned" not in codes(branch.call("check").json)
    branch.sia("undo", "T001", "--apply")
    assert branch.read("shop.py") == THEIRS.replace("0.9", "0.8")


def test_a_file_that_only_a_merge_changed_is_untouched(branch):
    begin(branch, "`bin/old.sh`")
    merge(branch, lambda: branch.write("bin/old.sh", "false\n"))
    assert "task-files-untouched" in branch.refused("task", "done", "T001")


def test_going_back_to_what_main_has_is_work(branch):
    begin(branch)
    branch.commit()
    branch.write("shop.py", CODE)
    branch.sia("task", "done", "T001")
    branch.sia("undo", "T001", "--apply")
    assert "0.8" in branch.read("shop.py")


def test_an_undo_restores_their_line_that_the_task_edited(branch):
    begin(branch)
    merge(branch, lambda: branch.write("shop.py", THEIRS))
    branch.replace("shop.py", "Theirs", "Mine")
    branch.sia("undo", "T001", "--apply")
    assert branch.read("shop.py") == THEIRS.replace("0.9", "0.8")


def test_their_new_files_keep_their_modes_and_line_ends(branch):
    def work():
        branch.write(".gitattributes", "*.bat eol=crlf\n")
        branch.write("bin/new.bat", b"echo\r\n")
        (branch / branch.write("bin/new.sh", "true\n")).chmod(0o755)
        (branch / "bin/old.sh").chmod(0o755)

    begin(branch, "`bin/`")
    merge(branch, work)
    branch.write("bin/mine.sh", "true\n")
    assert [each["path"] for each in branch.sia("undo", "T001", "--apply")["files"]] == ["bin/mine.sh"]
    assert os.access(branch / "bin/old.sh", os.X_OK)


def test_a_check_that_main_dropped_is_not_this_changes_doing(branch, tmp_path):
    begin(branch)
    merge(branch, lambda: branch.configure(checks={"test": UNITTEST}))
    clone = branch.clone(tmp_path / "clone")
    clone.git("remote", "set-head", "origin", "main")
    for project in (branch, clone):
        assert "check-weakened" not in codes(project.call("check").json)
    branch.configure(checks={})
    assert "check-weakened" in codes(branch.call("check").json)


def test_own_work_that_main_has_taken_is_still_the_tasks(branch):
    begin(branch)
    branch.replace("shop.py", "0.8", "0.7")
    branch.commit()
    branch.git("branch", "--force", "main")
    assert branch.sia("task", "done", "T001")["findings"] == []


def test_so_is_work_that_was_pushed_from_main_ahead_of_its_records(branch, tmp_path):
    branch.git("switch", "-q", "main")
    clone = branch.clone(tmp_path / "clone")
    branch.git("switch", "-q", "feature")
    begin(clone)
    clone.replace("shop.py", "0.9", "0.7")
    clone.git("commit", "-qam", "Code")
    clone.git("push", "-q")
    clone.commit()
    assert clone.sia("task", "done", "T001")["findings"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("planned_on", "author", "worked_on"),
    [("main", "Bo", "work"), ("plan", "Bo", "work"), ("plan", "tester", "work"), ("main", "Bo", "main")],
)
def test_after_the_plan_is_merged_anothers_edit_is_not_the_tasks(solo, planned_on, author, worked_on):
    solo.write("shop.py", CODE)
    solo.commit()
    solo.git("switch", "-qC", planned_on)
    begin(solo)
    solo.commit()
    solo.git("switch", "-q", "main")
    solo.git("merge", "-q", "--no-ff", "--no-edit", planned_on)
    theirs = CODE + "\n\ndef tax(amount):\n    return amount / 5\n"
    solo.write("shop.py", theirs)
    solo.git("commit", "-qam", "Tax", f"--author={author} <someone@example.invalid>")
    solo.git("switch", "-qC", worked_on)
    solo.replace("docs/plan.md", "[ ]", "[x]")
    assert "task-files-untouched" in solo.refused("advance")
    assert "nothing-to-undo" in solo.refused("undo", "T001", "--apply")
    assert (solo.read("shop.py"), solo.sia("change", "diff")["steps"]) == (theirs, [])
    solo.replace("shop.py", "sum(prices)", "sum(prices, 0)")
    solo.sia("task", "done", "T001")
    assert "tax" not in solo.sia("change", "diff", "T001")["steps"][0]["files"][0]["patch"]
    solo.sia("undo", "T001", "--apply")
    assert solo.read("shop.py") == theirs


@pytest.mark.slow
def test_a_file_that_someone_else_created_is_not_the_tasks(solo):
    solo.commit()
    solo.to_execution(plan=PLAN.replace("`shop.py`, `tests/test_total.py`", "`shop.py`"))
    solo.commit()
    solo.git("add", solo.write("shop.py", CODE))
    solo.git("commit", "-qm", "Shop", "--author=Bo <bo@example.invalid>")
    assert "task-files-untouched" in solo.refused("task", "done", "T001")
    assert "nothing-to-undo" in solo.refused("undo", "T001", "--apply")
