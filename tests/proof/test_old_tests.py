"""The tests that were there before a change still hold, and its failures are told from theirs."""

import pytest
from shipping import BITES, BROKEN, HEAD, NEW, PYTEST, SUBTOTAL, TESTS, case, row, start, work
from support import codes

slow = pytest.mark.slow
NAME = f"{TESTS}::Shop::test_subtotal"
GUTTED = "    def test_subtotal(self):\n        shop.subtotal([2, 3])\n"
RED = case("self.assertEqual(shop.subtotal([]), 1)", "red", "")


def test_a_removed_assertion_is_refused_until_the_test_is_retired(folder):
    shop = work(start(folder), case(BITES), code=BROKEN, old=GUTTED)
    assert f"{NAME} now fails in its old form: AssertionError: 2 != 5" in shop.refused("advance")
    shop.sia("trace", "retire", "test_subtotal", "--reason", "We count items now")
    shop.sia("advance")
    listed = next(
        each for each in shop.sia("report", "pr", "--json")["sections"] if each["id"] == "old_tests"
    )
    assert [(each["test"], each["why"]) for each in listed["rows"]] == [(NAME, "retired: We count items now")]


@slow
@pytest.mark.parametrize("code", [NEW, BROKEN])
@pytest.mark.parametrize(
    ("old", "fate"), [("", "was deleted"), ("    @unittest.skip('x')\n" + SUBTOTAL, "is now skipped")]
)
def test_a_deleted_or_skipped_test_stops_a_quick_change(folder, code, old, fate):
    shop = work(start(folder, quick=True), case(BITES), code=code, old=old)
    assert f"{NAME} {fate if code == NEW else 'now fails in its old form'}" in shop.refused("advance")


@slow
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Makefile", f'test:\n\t{PYTEST} -k "not subtotal"\n'),
        ("pytest.ini", '[pytest]\naddopts = -k "not subtotal"\n'),
        ("conftest.py", "def pytest_collection_modifyitems(items):\n    del items[:-1]\n"),
    ],
)
def test_a_deselected_test_is_refused(folder, name, content):
    shop = start(folder, check="make test", files={"Makefile": f"test:\n\t{PYTEST}\n".encode()})
    work(shop, case(BITES, "zero"), code=BROKEN).write(name, content.encode())
    assert f"{NAME} now fails in its old form" in shop.refused("advance")
    shop.write("shop.py", NEW)
    assert f"{NAME} is no longer run" in shop.refused("advance")


@slow
def test_a_renamed_or_moved_test_is_not_lost(folder):
    shop = work(start(folder), case(BITES), old="")
    shop.write("tests/test_sums.py", HEAD + SUBTOTAL.replace("test_subtotal", "test_sums_prices"))
    shop.sia("advance")
    assert shop.sia("trace")["old_tests"] == []


@slow
def test_an_old_test_may_change_with_the_requirement_that_it_is_linked_to(folder):
    flat = case("self.assertEqual(shop.fee(50), 5)", "fee", "")
    shop = start(folder, files={TESTS: HEAD + SUBTOTAL + flat})
    work(shop, case(BITES, "fee", "") + case("self.assertEqual(shop.fee(90), 0)"))
    assert "test_fee now fails in its old form" in shop.refused("advance")
    shop.sia("trace", "link", "FR-001", "--test", "test_fee")
    shop.sia("advance")
    assert [each["cleared"] for each in shop.sia("trace")["old_tests"]] == ["linked to FR-001"]


@slow
def test_a_deleted_test_may_be_linked_to_the_requirement_that_replaces_it(folder):
    shop = start(
        folder, files={TESTS: HEAD + SUBTOTAL + case("self.assertEqual(shop.fee(50), 5)", "flat", "")}
    )
    work(shop, case(BITES)).sia("trace", "link", "FR-001", "--test", "test_flat")
    shop.sia("advance")
    assert row(shop)["status"] == "proven"


@slow
def test_ci_holds_a_branch_with_no_change_to_its_old_tests(folder, tmp_path):
    shop = start(folder, quick=True)
    shop.sia("change", "abandon", "--reason", "Going without")
    work(shop, "", code=BROKEN, old=GUTTED).commit()
    clone = shop.clone(tmp_path / "ci")
    assert codes(clone.sia("check", "--rerun", "--base", "origin/main", code=2)) == ["test-weakened"]
    work(clone, case(BITES), old="")
    assert codes(clone.sia("check", "--base", "origin/main", code=2)) == ["test-weakened"]
    clone.sia("trace", "retire", NAME, "--reason", "Covered elsewhere")
    clone.sia("check", "--base", "origin/main")


def test_a_failure_that_was_there_before_is_named_and_a_new_one_blocks(folder):
    shop = start(folder, files={TESTS: HEAD + SUBTOTAL + RED})
    refusal = work(shop, RED + case(BITES), code=BROKEN).refused("advance")
    assert f"Check test failed: {NAME} failed." in refusal
    shop.write("shop.py", NEW)
    packet = shop.sia("advance")
    assert f"{TESTS}::Shop::test_red failed before this change too." in [
        each["message"] for each in packet["findings"]
    ]
    assert (row(shop)["status"], packet["last_runs"]) == ("proven", {"test": "passed"})


@slow
def test_an_old_failure_passes_ci_on_the_branch_and_fails_it_on_main(folder, tmp_path):
    shop = work(start(folder, files={TESTS: HEAD + SUBTOTAL + RED}), RED + case(BITES))
    assert shop.sia("run")["ok"]
    shop.sia("advance"), shop.sia("advance"), shop.sia("check", "--rerun"), shop.commit()
    clone = shop.clone(tmp_path / "ci")
    assert "failed-before" in codes(clone.sia("check", "--rerun", "--base", "origin/main"))
    assert "check-failed" in codes(clone.sia("check", "--rerun", "--base", "HEAD", code=2))


@slow
def test_an_old_failure_that_is_linked_blocks(folder):
    shop = work(start(folder, files={TESTS: HEAD + SUBTOTAL + RED}), RED + case(BITES))
    shop.sia("trace", "link", "FR-001", "--test", "test_red")
    assert "requirement-failing" in shop.refused("advance")


@slow
@pytest.mark.parametrize("first", [HEAD + RED, "import absent_package\n"])
def test_an_old_failure_at_which_the_runner_stops_hides_no_new_one(folder, first):
    shop = start(folder, check=f"{PYTEST} -x", files={"tests/test_first.py": first})
    assert f"{NAME} failed" in work(shop, case(BITES), code=BROKEN).refused("advance")
    shop.write("shop.py", NEW)
    assert "failed-before" in codes(shop.sia("advance"))


@slow
def test_a_new_failure_is_not_taken_for_old_when_the_real_tree_runs(folder, tmp_path):
    shop = start(folder, check=f"sh '{tmp_path}/real.sh'", quick=True)
    (tmp_path / "real.sh").write_text(f"cd '{shop.root}' && {PYTEST}\n")
    assert "check-failed" in work(shop, "", code=BROKEN).refused("advance")


@slow
def test_a_check_with_no_results_for_each_test_has_to_pass(folder):
    assert "check-failed" in work(start(folder, check="exit 1", quick=True), "").refused("advance")
