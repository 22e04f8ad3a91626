"""Work that is kept out of the project is neither lost nor merged unseen."""

import shutil
import signal
import subprocess
import time

import pytest
from orchestrating import RUN, configuring, endings, events, outside, planning, prepare, with_worker
from support import PLAN, PYTHON, SIA, codes

from sia.cli.output import show

NO_REVIEWER = "if role == 'reviewer': sys.exit('No credit left')"
pytestmark = pytest.mark.slow


@pytest.fixture
def project(folder):
    folder.sia("init", "--check", f"{PYTHON} -c pass")
    folder.to_execution()
    folder.commit()
    prepare(folder, "a", "--risk", "high")
    return folder


@pytest.fixture
def implemented(project):
    with_worker(project, NO_REVIEWER, worktrees=True)
    project.sia(*RUN, code=2)
    assert project.sia("task", "retry", "a")["status"] == "implemented"
    outside(project, "script.py", "")
    return project


def test_work_in_a_worktree_cannot_be_finished_by_hand(implemented):
    report = outside(implemented, "report.md", "Wrote the line in a.txt, and read the file back to be sure.")
    review = outside(
        implemented, "review.md", "Compared a.txt with its brief, line by line.\n\nVerdict: approved"
    )
    papers = (
        "--report",
        report,
        "--review",
        review,
        "--reviewer-agent-id",
        "r",
        "--review-native-run-id",
        "r",
    )
    assert "work-unmerged" in implemented.refused("task", "finish", "--task", "a", *papers)
    implemented.sia(*RUN)
    assert implemented.read("a.txt") == "done\n"


def test_work_that_stayed_in_another_checkout_is_not_reviewed(implemented):
    shutil.rmtree(next(implemented.root.glob(".git/sia/projects/*/work")))
    ran = implemented.sia(*RUN, code=2)
    assert (ran["results"], codes(ran)) == ([], ["work-unmerged"])
    implemented.sia("task", "retry", "a")
    assert implemented.sia(*RUN)["integration"]


def test_work_that_the_reviewer_did_not_see_is_not_merged(implemented):
    implemented.write("a.txt", "mine\n")
    outside(implemented, "script.py", f"Path({str(implemented / 'a.txt')!r}).unlink(missing_ok=True)")
    assert endings(implemented.sia(*RUN))[0][:2] == ("a:review", "rejected")


def test_a_folder_in_the_way_is_a_conflict(project):
    mine = project / "a.txt/mine"
    with_worker(project, f"if role == 'reviewer': os.makedirs({str(mine)!r})", worktrees=True, max_reworks=0)
    ran = project.sia(*RUN, code=2)
    assert ("a.txt changed in the project" in ran["results"][1]["reason"], mine.is_dir()) == (True, True)


def test_a_review_with_no_verdict_merges_nothing(project):
    script = "if role == 'reviewer': print('I could not open the files, because my tools were denied.'); sys.exit()"
    with_worker(project, script, worktrees=True)
    ran = project.sia(*RUN, code=2)
    assert ("no verdict" in ran["results"][1]["reason"], (project / "a.txt").exists()) == (True, False)


def test_rejected_work_outlives_a_new_plan(project):
    with_worker(project, "verdict = 'rejected' if turn == 1 else verdict", worktrees=True, max_reworks=0)
    project.sia(*RUN, code=2)
    project.sia(*planning("standalone", "--replace"))
    project.sia(*RUN)
    assert project.read("a.txt") == "done\ndone\n"


def test_a_worker_imports_the_code_of_its_worktree(project):
    project.write(".gitignore", ".venv\n")
    project.write(".venv/lib/python3/site-packages/shop.pth", f"{project / 'src'}\n")
    project.write("src/marker.py", "")
    script = (
        "import site; site.main(); site.addsitedir('.venv/lib/python3/site-packages'); import marker\n"
        "assert (marker.__file__, os.environ['UV_NO_SYNC']) == (os.getcwd() + '/src/marker.py', '1')"
    )
    with_worker(project, script, worktrees=True)
    assert project.sia(*RUN)["integration"]


@pytest.mark.parametrize("stricter", [{"budget": {"max_cost_usd": 1}}, {"worktrees": True}])
def test_a_run_does_not_pass_a_limit_set_after_the_plan(project, stricter):
    workers = with_worker(project)["worker_specs"]
    project.sia(*configuring(project, workers=workers, **stricter))
    assert "plan-outdated" in project.refused(*RUN)


def test_a_run_fails_on_a_stale_integration_or_a_task_outside_the_plan(project):
    with_worker(project, worktrees=True)
    project.sia(*RUN)
    project.write("a.txt", "other\n")
    assert codes(project.sia(*RUN, code=2)) == ["integration-stale"]
    prepare(project, "b")
    assert "does not cover task b" in project.sia(*RUN, code=2)["action"]


def test_cancelling_says_what_stays_and_is_recorded_once(project):
    prepare(project, "b", "--after", "a")
    project.write("a.txt", "half\n")
    edits, waiting = (each["message"] for each in project.sia("task", "cancel", "a")["findings"])
    assert ("a.txt stay" in edits, "b waited" in waiting) == (True, True)
    logged = project.log_files()
    project.sia("task", "cancel", "a")
    assert project.log_files() == logged


def test_cancelling_drops_unmerged_work(implemented):
    implemented.sia("task", "cancel", "a")
    assert not list(implemented.root.glob(".git/sia/projects/*/work/*/*"))


def test_the_terminal_folds_no_name_and_says_why_an_attempt_failed(project, capsys):
    with_worker(project, NO_REVIEWER)
    status, ran = project.sia("orchestrate", "status"), project.sia(*RUN, code=2)
    show("orchestrate status", status, "text")
    show("orchestrate run", ran, "text")
    show("task retry", project.sia("task", "retry", "a"), "text")
    shown = capsys.readouterr().out
    assert all(words in shown for words in ("a:implement  ready", "exited with", "Task a is implemented"))


def test_an_integration_is_one_line_on_a_terminal(project, capsys):
    with_worker(project)
    project.sia(*RUN)
    said = outside(
        project, "all.md", "Ran every check on the combined work, and all passed.\n\nVerdict: approved"
    )
    show("integration", project.sia("integration", "--evidence", said), "text")
    assert capsys.readouterr().out.strip() == "The integration of a is recorded. Next: sia advance"


def test_ctrl_c_says_how_to_go_on(project):
    with_worker(project, "time.sleep(600)")
    with subprocess.Popen([*SIA, *RUN], cwd=project.root, stderr=subprocess.PIPE, text=True) as controller:
        while not events(project) and controller.poll() is None:
            time.sleep(0.02)
        controller.send_signal(signal.SIGINT)
        assert "run the same command" in controller.communicate(timeout=60)[1]


def test_a_solo_task_that_only_lists_its_files_can_be_undone(solo):
    solo.write("shop.py", "a = 1\n")
    solo.to_execution(plan=PLAN.replace("Create:", "Files:"))
    solo.write("shop.py", "a = 2\n")
    solo.sia("task", "done", "T001")
    assert solo.sia("undo", "T001", "--apply")["reopens_task"]
    assert solo.read("shop.py") == "a = 1\n"
