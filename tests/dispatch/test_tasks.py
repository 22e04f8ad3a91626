import json

import pytest
from support import CODE, UNITTEST, codes

from sia.dispatch import tasks

BRIEF = "# Brief\n\nImplement {0}: write the function in `{1}` and a test for it. Touch nothing else.\n"
REPORT = "# Report\n\nAdded the function to `{0}` with one test, and ran the suite: it passed.\n"
REVIEW = (
    "# Review\n\nRead `{0}` against the brief and tried an empty order by hand. Nothing else changed.\n\n"
)
SECOND_REVIEW = (
    "# Review\n\nRead `shop.py` again after its last edit, which does no harm.\n\nVerdict: approved\n"
)
INTEGRATION = (
    "# Integration\n\nRan the whole suite on the combined tree: 2 tests passed.\n\nVerdict: approved\n"
)
FILES = {"total": "shop.py", "cut": "tests/test_discount.py"}


def preparing(project, task, *files, requirement="FR-001"):
    brief = project.write(f"sdd/{task}-brief.md", BRIEF.format(requirement, files[0]))
    return [
        "task",
        "prepare",
        "--task",
        task,
        "--brief",
        brief,
        *(part for file in files for part in ("--files", file)),
    ]


def dispatch(project, task):
    project.sia(
        "task",
        "dispatch",
        "--task",
        task,
        "--host",
        "claude",
        "--agent-id",
        f"impl-{task}",
        "--native-run-id",
        "run-1",
    )


def finishing(project, task, review=None, report=None, agent="reviewer", run="run-2"):
    report = project.write(f"sdd/{task}-report.md", REPORT.format(FILES[task]) if report is None else report)
    review = project.write(
        f"sdd/{task}-review.md",
        REVIEW.format(FILES[task]) + "Verdict: approved\n" if review is None else review,
    )
    return [
        "task",
        "finish",
        "--task",
        task,
        "--report",
        report,
        "--review",
        review,
        "--reviewer-agent-id",
        agent,
        "--review-native-run-id",
        run,
    ]


@pytest.fixture
def dispatched(folder):
    folder.sia("init", "--check", UNITTEST)
    folder.to_execution()
    folder.sia(*preparing(folder, "total", "shop.py", "tests/test_total.py"))
    dispatch(folder, "total")
    folder.build()
    return folder


@pytest.fixture
def integrated(dispatched):
    dispatched.sia(*preparing(dispatched, "cut", FILES["cut"], requirement="FR-002"))
    dispatch(dispatched, "cut")
    for task in FILES:
        dispatched.sia(*finishing(dispatched, task))
    dispatched.sia("integration", "--evidence", dispatched.write("sdd/integration.md", INTEGRATION))
    return dispatched


def test_reviewed_and_integrated_work_passes(integrated):
    packet = integrated.sia("advance")
    assert (packet["current_stage"], packet["findings"]) == ("feedback", [])
    task = json.loads(integrated.read(".sia/state.json"))["tasks"]["total"]
    assert json.loads(integrated.read(task["directory"] + "/review-dispatch.json")) == task["review_dispatch"]


def test_the_gate_wants_reviews_and_then_an_integration(dispatched):
    assert "total (dispatched)" in dispatched.refused("advance")
    assert "tasks-unreviewed" in dispatched.refused(
        "integration", "--evidence", dispatched.write("i.md", INTEGRATION)
    )
    assert "wrong-mode" in dispatched.refused("task", "done", "T001")
    dispatched.sia(*finishing(dispatched, "total"))
    assert "integration-missing" in dispatched.refused("advance")


@pytest.mark.parametrize(
    "path", ["shop.py", "./SHOP.py", "tests", "tests\\test_total.py", "x/../shop.py", "shop.py."]
)
def test_an_owned_file_cannot_be_owned_again_under_any_spelling(dispatched, path):
    assert "ownership-overlap" in dispatched.refused(*preparing(dispatched, "other", path))


@pytest.mark.parametrize("path", [".", "../x.py", "src/*.py", ".sia/config.json", ".GIT/config", "C:\\x.py"])
def test_what_no_task_can_own(dispatched, path):
    assert path in dispatched.refused(*preparing(dispatched, "other", path))


@pytest.mark.parametrize("name", ["total", "TOTAL", "total.", "nul", "-x", "a/b"])
def test_task_ids_that_would_collide_or_not_work(dispatched, name):
    brief = dispatched.write("brief.md", BRIEF.format("FR-002", "x.py"))
    dispatched.refused("task", "prepare", f"--task={name}", "--brief", brief, "--files", "x.py")


def test_an_empty_brief_is_refused(dispatched):
    brief = dispatched.write("brief.md", "")
    assert "document-empty" in dispatched.refused(
        "task", "prepare", "--task", "x", "--brief", brief, "--files", "x.py"
    )


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"review": "Verdict: REJECTED"}, "verdict-rejected"),
        ({"review": "All tests pass, but the change deletes customer data on every run"}, "verdict-missing"),
        (
            {"review": REVIEW.format("shop.py") + "I cannot approve this until it handles refunds."},
            "verdict-missing",
        ),
        ({"review": "TODO"}, "document-placeholder"),
        ({"report": "tbd"}, "document-placeholder"),
        ({"review": REPORT.format("shop.py") + "\nVerdict: approved\n"}, "evidence-copied"),
        ({"agent": "Impl-Total"}, "review-not-independent"),
        ({"agent": " ｉｍｐｌ_total\u200b"}, "review-not-independent"),
        ({"run": "RUN-1"}, "review-not-independent"),
        ({"agent": "\u200b"}, "blank"),
    ],
)
def test_a_review_that_does_not_count(dispatched, change, code):
    assert code in dispatched.refused(*finishing(dispatched, "total", **change))


def test_a_failure_may_be_the_subject_of_an_approving_review(dispatched):
    dispatched.configure(gates="strict")
    review = "3 failed payments are retried, as the spec says.\n\nVerdict: approved\n"
    assert codes(dispatched.sia(*finishing(dispatched, "total", review=review), code=2)) == ["file-unowned"]
    dispatched.configure(gates="default")
    assert dispatched.sia(*finishing(dispatched, "total", review=review))["status"] == "reviewed"


def test_the_verdict_may_be_a_flag(dispatched):
    words = finishing(dispatched, "total", review=REVIEW.format("shop.py"))
    assert "--verdict approved" in dispatched.refused(*words)
    assert "verdict-rejected" in dispatched.refused(*words, "--verdict", "changes-requested")
    assert "verdict-unknown" in dispatched.refused(*words, "--verdict", "maybe")
    assert "bad-input" in dispatched.refused(*words, "--verdict", "rejected", "--verdict", "approved")
    assert dispatched.sia(*words, "--verdict", "approved")["status"] == "reviewed"
    assert '"given_by": "flag"' in "".join(each.read_text() for each in dispatched.log_files())
    integrating = [
        "integration",
        "--evidence",
        dispatched.write("all.md", "Alles zusammen läuft, 2 Tests grün."),
    ]
    assert "verdict-missing" in dispatched.refused(*integrating)
    dispatched.sia(*integrating, "--verdict", "Approved")
    (reviews,) = (
        each for each in dispatched.sia("report", "pr", "--json")["sections"] if each["id"] == "reviews"
    )
    assert [row["verdict"] for row in reviews["rows"]] == ["approved, by --verdict"] * 2


def test_a_review_from_before_verdicts_were_required_still_counts(dispatched, monkeypatch):
    finish = tasks.finish

    def as_before(store, board, name, given, found):
        record, _ = finish(
            store, board, name, given._replace(review=given.review._replace(flag="approved")), []
        )
        del record["verdict"]
        return {**record, "warnings": ["verdict-missing"]}, []

    monkeypatch.setattr(tasks, "finish", as_before)
    dispatched.sia(*finishing(dispatched, "total", review=REVIEW.format("shop.py")))
    assert dispatched.sia("status")["tasks"] == {"total": "reviewed"}
    assert "verdict-missing" not in codes(dispatched.call("check", "--strict").json)
    assert "before verdicts were recorded" in dispatched.call("report", "pr").out


def test_next_leads_with_a_failed_check_before_the_integration(dispatched):
    dispatched.sia(*finishing(dispatched, "total"))
    dispatched.replace("tests/test_discount.py", "180", "1")
    dispatched.sia("run", code=2)
    packet = dispatched.sia("next")
    assert packet["action"].startswith("Check test did not pass")
    assert packet["commands"] == ["sia run", "sia integration --evidence FILE"]


@pytest.mark.parametrize("name", ["shop.py", "sdd/integration.md"])
def test_an_edit_after_integration_voids_it(integrated, name):
    integrated.write(name, integrated.read(name) + "# later\n")
    assert "integration-stale" in integrated.refused("advance")
    if name == "shop.py":
        assert "review-stale" in integrated.refused("integration", "--evidence", "sdd/integration.md")
        assert "review-stale" in integrated.refused(*finishing(integrated, "total"))
        integrated.sia(*finishing(integrated, "total", review=SECOND_REVIEW))
    integrated.sia("integration", "--evidence", "sdd/integration.md")
    assert integrated.sia("advance")["current_stage"] == "feedback"


def test_an_edited_stored_review_fails_the_gate(integrated):
    (stored,) = integrated.root.glob(".sia/runs/*/tasks/total/review.md")
    stored.write_text("Verdict: approved, twice\n")
    assert "copy-edited" in integrated.refused("advance")


def test_a_new_task_drops_the_integration_and_can_be_skipped(integrated):
    integrated.sia(*preparing(integrated, "more", "shop.py"))
    assert not integrated.sia("status")["integration_recorded"]
    assert integrated.sia("task", "skip", "more", "--reason", "Not needed")["remaining"] == []
    assert integrated.sia("integration", "--evidence", "sdd/integration.md")["covered_tasks"] == [
        "cut",
        "total",
    ]


def test_a_passing_record_does_not_outvote_a_failing_check(integrated):
    integrated.write("shop.py", CODE.replace("0.9", "0.8"))
    integrated.sia(*finishing(integrated, "total", review=SECOND_REVIEW))
    integrated.sia("integration", "--evidence", "sdd/integration.md")
    assert "check-failed" in integrated.refused("advance")


def test_rewording_sends_back_only_the_task_that_cites_it(integrated):
    integrated.replace("docs/spec.md", "ten percent", "a tenth")
    assert integrated.sia("status")["drift"][0]["expires"]["tasks"] == ["cut"]
    packet = integrated.sia("amend")
    assert (packet["tasks"], packet["integration_recorded"]) == (
        {"total": "reviewed", "cut": "prepared"},
        False,
    )


def test_expired_tasks_that_share_a_file_can_both_be_redone(dispatched):
    dispatched.sia(*finishing(dispatched, "total"))
    dispatched.sia(*preparing(dispatched, "cut", "shop.py"))
    dispatched.replace("docs/spec.md", "all the items", "every item")
    dispatched.sia("amend")
    dispatch(dispatched, "total")
    arguments = ["--host", "claude", "--agent-id", "impl-cut", "--native-run-id", "run-3"]
    assert "ownership-overlap" in dispatched.refused("task", "dispatch", "--task", "cut", *arguments)
    dispatched.sia(*finishing(dispatched, "total"))
    dispatch(dispatched, "cut")
