import time
from unittest import mock

from support import CODE, unittest_file

BROKEN = CODE.replace("sum(prices)", "sum(prices) + {}['tax']")


def waiting(project):
    return project.sia("note", "candidates")["candidates"]


def fail_then_fix(project):
    project.write("shop.py", BROKEN)
    project.sia("run", code=2)
    project.write("shop.py", CODE)
    project.sia("run")


def test_a_fix_is_offered_at_feedback_and_recalled_when_the_error_returns(built):
    fail_then_fix(built)
    packet = built.sia("advance")
    (offered,) = packet["candidates"]
    assert offered["title"] == "KeyError: 'tax', fixed by a change to total in shop.py"
    assert "sia note keep --all" in packet["commands"]
    note = built.sia("note", "keep", offered["id"])
    assert (note["kind"], note["trust"], note["about"][0]["path"]) == ("lesson", "analysis", "shop.py")
    built.write("shop.py", "\n\n" + BROKEN)
    assert [each["id"] for each in built.sia("run", code=2)["notes"]] == [note["id"]]
    assert built.sia("run", code=2)["notes"] == []
    built.write("shop.py", CODE)
    built.sia("run")
    assert waiting(built) == []
    built.write("shop.py", BROKEN)
    assert note["id"] in built.refused("advance")


def test_a_lesson_in_better_words_is_still_recalled(built):
    fail_then_fix(built)
    kept = built.sia("note", "keep", waiting(built)[0]["id"])
    better = built.sia("note", "supersede", kept["id"], "--text", "Give every order a tax rate")
    built.write("shop.py", BROKEN)
    assert [each["id"] for each in built.sia("run", code=2)["notes"]] == [better["id"]]


def test_a_test_written_first_teaches_nothing(built):
    built.write("tests/test_tax.py", unittest_file("tax", "shop.tax(10) == 2"))
    built.sia("run", code=2)
    built.write("shop.py", CODE + "\n\ndef tax(amount):\n    return amount / 5\n")
    built.sia("run")
    assert waiting(built) == []


def test_a_dismissed_candidate_stays_away(built):
    fail_then_fix(built)
    name = waiting(built)[0]["id"]
    built.sia("note", "dismiss", name)
    fail_then_fix(built)
    assert waiting(built) == [] and "sia note candidates" in built.refused("note", "keep", name)


def test_a_flag_holds_the_moment_and_lapses(built):
    built.commit()
    built.write("shop.py", BROKEN)
    built.sia("run", code=2)
    flagged = built.sia("note", "flag", "The tax table is empty")
    assert "shop.py" in flagged["files"] and "KeyError: 'tax'" in flagged["text"]
    assert ".sia" not in built.git("status", "--short")
    with mock.patch("time.time", return_value=time.time() + 31 * 86_400):
        assert waiting(built) == []


def test_candidates_are_bounded(solo):
    for number in range(53):
        solo.sia("note", "flag", f"Moment {number}")
    assert len(waiting(solo)) == len([*(solo / ".sia/local/candidates").iterdir()]) == 50


def test_a_rejecting_review_is_a_candidate(folder):
    folder.sia("init", "--mode", "orchestrator")
    folder.to_execution()
    brief = folder.write(
        "brief.md", "# Brief\n\nAdd `total` to shop.py for FR-001, and test it with two prices.\n"
    )
    folder.sia("task", "prepare", "--task", "a", "--brief", brief, "--files", "shop.py")
    folder.sia(
        "task", "dispatch", "--task", "a", "--host", "claude", "--agent-id", "i", "--native-run-id", "1"
    )
    folder.write(
        "report.md", "# Report\n\nI added the function to shop.py and wrote its test, which passes.\n"
    )
    folder.write(
        "review.md", "# Review\n\nVerdict: rejected\n\nPrices are added as floats, so the cents drift.\n"
    )
    papers = ("--report", "report.md", "--review", "review.md")
    folder.refused(
        "task", "finish", "--task", "a", *papers, "--reviewer-agent-id", "r", "--review-native-run-id", "2"
    )
    (found,) = waiting(folder)
    assert (found["source"], found["files"]) == ("review", ["shop.py"]) and "cents drift" in found["text"]
