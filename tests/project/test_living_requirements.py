"""Requirements stay true after their change has finished, until a later one supersedes or drops them."""

import shutil

import pytest
from hooking import Conversation
from living import (
    FREE,
    a_test,
    at_limit,
    begin,
    code,
    finish,
    free_shipping,
    raise_limit,
    set_up,
    statuses,
    told,
)
from shipping import OLD
from support import Scratch, codes

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return free_shipping(Scratch(tmp_path_factory.mktemp("living") / "shop"))


@pytest.fixture
def shop(first, tmp_path):
    shutil.copytree(first.root, tmp_path / "shop")
    return Scratch(tmp_path / "shop", git=False)


def test_a_finished_changes_requirement_is_the_projects(shop):
    (row,) = shop.sia("trace", "--all")["requirements"]
    assert (row["id"], row["status"], row["area"], row["files"]) == (
        "free/FR-001",
        "proven",
        "shop",
        ["shop.py"],
    )
    assert row["tests"] == ["tests/test_fee.py::test_free"]
    written = shop.call("report", "spec").out
    assert "## shop" in written and f"| free/FR-001 | {FREE} | proven |" in written


def test_a_clone_says_that_nothing_has_run_and_fails_nothing(shop, tmp_path):
    clone = shop.clone(tmp_path / "clone")
    assert statuses(clone) == {"free/FR-001": "stale"}
    assert clone.sia("check")["findings"] == []
    assert clone.sia("check", "--rerun")["living"] == {"proven": 1}


@pytest.mark.requirement
def test_breaking_it_and_deleting_its_test_fails_ci_by_name(shop, tmp_path):
    shop.write("shop.py", OLD)
    (shop / "tests/test_fee.py").unlink()
    shop.commit("Tidy up")
    (broken,) = told(shop.clone(tmp_path / "ci").sia("check", "--rerun", code=2), "living-broken")
    assert "free/FR-001" in broken["message"] and "is gone" in broken["message"] and FREE in broken["message"]


@pytest.mark.parametrize(
    ("tests", "said"),
    [
        (at_limit(50), "is failing"),
        (at_limit(50).replace("def test", "import pytest\n@pytest.mark.skip\ndef test"), "was skipped"),
        ("import shop\n\n\ndef test_free():\n    shop.fee(50)\n", "no longer asserts"),
    ],
)
@slow
def test_its_test_cannot_fail_be_skipped_or_be_emptied(shop, tests, said):
    shop.write("shop.py", OLD)
    shop.write("tests/test_fee.py", tests)
    shop.commit("Tidy up")
    (broken,) = told(shop.sia("check", "--rerun", code=2), "living-broken")
    assert broken["severity"] == "error" and said in broken["message"]


@pytest.mark.requirement
def test_a_test_that_is_moved_and_renamed_still_holds_it(shop):
    (shop / "tests/test_fee.py").unlink()
    shop.write("tests/test_shipping.py", at_limit(50).replace("test_free", "test_big_orders"))
    shop.commit("Rename")
    assert shop.sia("check", "--rerun")["living"] == {"proven": 1}


@slow
def test_a_rewritten_test_is_linked_in_place_of_the_old(shop):
    shop.write(
        "tests/test_fee.py", "import shop\n" + a_test("big", "[shop.fee(n) for n in (49, 50)] == [5, 0]")
    )
    shop.commit("Rewrite")
    assert codes(shop.sia("check", code=2)) == ["living-broken"]
    assert "in place of" in shop.sia("trace", "link", "free/fr-1", "--test", "test_big")["done"]
    assert shop.sia("check", "--rerun")["living"] == {"passed": 1}
    assert shop.sia("check", "--rerun", "--base", "HEAD~")["living"] == {"proven": 1}


@slow
def test_a_later_change_must_supersede_what_it_contradicts(shop, tmp_path):
    shop.git("switch", "-qc", "dearer")
    raise_limit(shop)
    shop.sia("trace", "link", "FR-001", "--test", "test_free")
    (refused,) = shop.sia("advance", "--all", code=2)["findings"]
    assert refused["code"] == "living-broken" and "holds free/FR-001" in refused["message"]
    shop.sia("trace", "supersede", "free/FR-001", "--reason", "Postage went up")
    assert "supersedes it" in shop.sia("trace", "--all")["requirements"][0]["pending"]
    finish(shop)
    assert (
        f"| free/FR-001 | {FREE} | superseded by dearer/FR-001 | Postage went up |"
        in shop.call("report", "pr").out
    )
    ci = shop.clone(tmp_path / "ci")
    assert ci.sia("check", "--rerun", "--strict", "--base", "origin/main")["ok"]
    assert statuses(ci) == {"dearer/FR-001": "proven"}
    assert "free/FR-001" not in ci.call("report", "spec").out


def test_giving_the_later_change_up_leaves_the_requirement_standing(shop):
    begin(shop, "dearer", "Only large orders must ship free.")
    shop.sia("trace", "supersede", "free/FR-001", "--by", "FR-001", "--reason", "Postage")
    shop.sia("change", "abandon")
    assert shop.sia("trace", "--all")["requirements"][0]["pending"] is None


@slow
def test_both_changes_of_one_pull_request_pass(shop, tmp_path):
    raise_limit(shop)
    shop.sia("trace", "supersede", "free/FR-001", "--reason", "Postage")
    finish(shop)
    assert shop.clone(tmp_path / "ci").sia("check", "--rerun", "--base", "HEAD~2")["living"] == {"proven": 1}


def _rival(shop, name, limit):
    shop.git("switch", "-qc", name, "main")
    raise_limit(shop, name, limit)
    shop.sia("trace", "supersede", "free/FR-001", "--reason", "Postage")


@slow
def test_two_branches_that_supersede_it_clash_after_the_merge(shop):
    for name, limit in (("eighty", 80), ("ninety", 90)):
        _rival(shop, name, limit)
        finish(shop)
    shop.git("merge", "-q", "-X", "ours", "eighty", "-m", "Merge")
    (clash,) = told(shop.sia("check", code=2), "requirement-clash")
    assert all(each in clash["message"] for each in ("free/FR-001", "eighty/FR-001", "ninety/FR-001"))
    shop.sia("trace", "supersede", "eighty/FR-001", "--by", "ninety/FR-001", "--reason", "Agreed")
    assert shop.sia("check", "--rerun")["living"] == {"proven": 1}
    assert list(statuses(shop)) == ["ninety/FR-001"]


@slow
def test_two_open_changes_are_told_and_the_second_answers_to_the_first(shop):
    begin(shop, "ninety", "Only orders of 90 or more must ship free.")
    shop.sia("trace", "supersede", "free/FR-001", "--reason", "Postage")
    raise_limit(shop)
    assert codes(shop.sia("trace", "supersede", "free/FR-001", "--reason", "Postage")) == [
        "requirement-clash"
    ]
    assert "requirement-clash" in codes(shop.sia("next"))
    finish(shop)
    (clash,) = told(shop.sia("change", "switch", "ninety"), "requirement-clash")
    assert clash["severity"] == "error"
    assert clash["commands"][0] == "sia trace supersede dearer/FR-001 --by ninety/FR-001 --reason TEXT"
    assert shop.sia(*clash["commands"][0].split()[1:])["findings"] == []


def test_dropping_needs_a_reason_and_can_be_undone(shop):
    assert "--reason" in shop.refused("trace", "drop", "free/FR-001")
    assert "free/FR-001" in shop.refused("trace", "drop", "FR-001", "--reason", "No more")
    shop.sia("trace", "drop", "free", "--reason", "No more")
    assert statuses(shop) == {}
    assert "already dropped" in shop.refused("trace", "drop", "free/FR-001", "--reason", "Again")
    assert shop.sia("log")["entries"][-1]["summary"] == "dropped free/FR-001: No more"
    shop.sia("trace", "drop", "free", "--undo")
    assert list(statuses(shop)) == ["free/FR-001"]


def test_an_agents_drop_is_reported_and_under_strict_gates_refused(shop, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    shop.sia("trace", "drop", "free/FR-001", "--reason", "It was in the way")
    assert codes(shop.sia("check", "--base", "HEAD")) == ["requirement-dropped"]
    shop.sia("trace", "drop", "free/FR-001", "--undo")
    shop.configure(gates="strict")
    assert "only a person" in shop.refused("trace", "drop", "free/FR-001", "--reason", "It was in the way")


@slow
def test_a_test_that_a_later_change_edits_is_tried_again(shop):
    shop.sia("change", "start", "tidy", "--quick", "Tidy the tests of the fee")
    shop.write(
        "tests/test_fee.py", "import shop\n" + a_test("free", "shop.fee(50) == 0", "shop.fee(10) == 5")
    )
    finish(shop)
    assert statuses(shop) == {"free/FR-001": "proven"}
    shop.sia("change", "start", "loosen", "--quick", "Make the test of the fee less brittle")
    shop.write("tests/test_fee.py", "import shop\n" + a_test("free", "shop.fee", "shop.subtotal"))
    assert "free/FR-001 is hollow" in told(shop.sia("advance", "--all"), "living-broken")[0]["message"]
    assert statuses(shop) == {"free/FR-001": "passed"}


@slow
def test_a_name_that_is_used_again_gives_other_ids(shop):
    shutil.rmtree(shop / "sdd/free")
    begin(shop, "free", "An order must be able to say how many items it has.")
    shop.write("shop.py", code(more="\n\ndef size(items):\n    return len(items)\n"))
    shop.write("tests/test_size.py", "import shop\n" + a_test("size", "shop.size('ab') == 2"))
    finish(shop)
    earlier, later = statuses(shop)
    assert earlier == "free/FR-001" and later.startswith("free~") and later.endswith("/FR-001")


def test_why_the_brief_and_the_edit_hook_name_it(shop):
    assert [each["id"] for each in shop.sia("why", "shop.py")["requirements"]] == ["free/FR-001"]
    assert shop.sia("brief", "Change the fee in shop.py")["requirements"] == [
        {"id": "free/FR-001", "text": FREE}
    ]
    talk = Conversation(shop)
    assert f"- free/FR-001: {FREE}" in talk.send("PreToolUse", **talk.writing("shop.py", code(60))).context
    assert talk.send("PreToolUse", **talk.writing("shop.py", code(60))).context == ""


def _delta(section, name, body):
    return f"## {section} Requirements\n\n### Requirement: {name}\n\n{body}\n\n"


@slow
def test_openspec_deltas_supersede_rename_and_drop(folder):
    def propose(name, spec):
        begin(folder, name, spec=spec, path=f"openspec/changes/{name}/specs/shipping/spec.md")

    def ship(limit):
        folder.write("shop.py", code(limit))
        folder.write("tests/test_fee.py", at_limit(limit).replace("FR-001", "Requirement: Free shipping"))

    set_up(folder)
    propose(
        "add", _delta("ADDED", "Free shipping", "The shop SHALL ship an order of 50 or more at no charge.")
    )
    ship(50)
    finish(folder)
    propose(
        "raise",
        _delta("MODIFIED", "Free shipping", "The shop SHALL ship an order of 80 or more at no charge."),
    )
    ship(80)
    finish(folder)
    assert [(each["id"], each["area"]) for each in folder.sia("trace", "--all")["requirements"]] == [
        ("raise/free-shipping", "shipping")
    ]
    renamed = "- FROM: `### Requirement: Free shipping`\n- TO: `### Requirement: No postage on big orders`\n"
    propose("retitle", f"## RENAMED Requirements\n\n{renamed}")
    folder.sia("advance")
    finish(folder)
    assert statuses(folder) == {"raise/no-postage-on-big-orders": "proven"}
    propose(
        "end", _delta("REMOVED", "No postage on big orders", "**Reason**: It cost the shop far too much.")
    )
    folder.write("shop.py", OLD)
    (folder / "tests/test_fee.py").unlink()
    finish(folder)
    assert statuses(folder) == {}
    assert "dropped | It cost the shop far too much." in folder.call("report", "pr").out


@slow
def test_a_review_round_asks_for_no_earlier_gate(shop):
    assert "sia change reopen free" in shop.refused("advance")
    assert shop.sia("change", "reopen", "free")["current_stage"] == "execution"
    assert shop.proof() == {"FR-001": "proven"}
    shop.write("tests/test_fee.py", at_limit(50) + a_test("huge", "shop.fee(500) == 0"))
    finish(shop)
    (row,) = shop.sia("trace", "--all")["requirements"]
    assert (row["status"], len(row["tests"])) == ("proven", 2)
    assert sum("passed spec" in each["summary"] for each in shop.sia("log")["entries"]) == 1


@slow
def test_the_pull_request_shows_the_old_words_of_a_reworded_requirement(shop):
    shop.sia("change", "reopen")
    shop.replace("sdd/free/spec.md", "50 or more", "60 or more")
    shop.sia("amend")
    shop.write("shop.py", code(60))
    shop.write("tests/test_fee.py", at_limit(60))
    shop.sia("task", "done", "T001")
    finish(shop)
    assert f"| FR-001 | {FREE} | {FREE.replace('50', '60')} |" in shop.call("report", "pr").out
    assert shop.sia("trace", "--all")["requirements"][0]["text"] == FREE.replace("50", "60")


@slow
def test_a_change_is_reopened_after_others_were_built_on_it(shop, tmp_path):
    begin(shop, "size", "An order must be able to say how many items it has.")
    shop.write("shop.py", code(more="\n\ndef size(items):\n    return len(items)\n"))
    shop.write("tests/test_size.py", "import shop\n" + a_test("size", "shop.size('ab') == 2"))
    finish(shop)
    shop.git("switch", "-qc", "again")
    shop.sia("change", "reopen", "free")
    shop.replace("sdd/free/spec.md", FREE, f"{FREE}\n- FR-002: An empty order must cost nothing to ship.")
    shop.sia("amend")
    shop.replace("shop.py", "amount >= 50", "amount >= 50 or not amount")
    shop.write("tests/test_fee.py", at_limit(50) + a_test("empty", "shop.fee(0) == 0", note="FR-002"))
    finish(shop)
    assert statuses(shop) == dict.fromkeys(("free/FR-001", "free/FR-002", "size/FR-001"), "proven")
    assert shop.sia("trace")["requirements"][0]["tests"] == ["tests/test_fee.py::test_free"]
    assert shop.clone(tmp_path / "ci").sia("check", "--rerun", "--base", "origin/main")["living"] == {
        "proven": 3
    }


def test_giving_a_round_up_keeps_what_the_change_had_delivered(shop):
    shop.sia("change", "reopen")
    assert "is open" in shop.refused("change", "reopen", "free")
    shop.sia("change", "abandon")
    assert list(statuses(shop)) == ["free/FR-001"]
    assert shop.sia("change", "list")["changes"][0]["state"] == "finished"
    assert shop.sia("change", "reopen", "free")["current_stage"] == "execution"


def test_a_spec_with_no_requirement_is_refused_where_a_check_is_configured(shop):
    shop.sia("change", "start", "vague")
    shop.sia("advance")
    spec = shop.write(
        "sdd/vague/spec.md", "# Vague\n\nCustomers would like the shop to feel quicker at the till.\n"
    )
    assert "`- FR-001: The export must ...`" in shop.refused("advance", "--evidence", spec)
