import shutil

import psutil
import pytest
from support import CODE, PLAN, PYTHON, SPEC, UNITTEST, Scratch, codes, unittest_file

PROVEN = {"FR-001": "proven", "FR-002": "proven"}
STALE = {"FR-001": "stale", "FR-002": "stale"}
UNPROVEN = {"FR-001": "unproven", "FR-002": "unproven"}
LOOSE_PLAN = (
    "# Plan\n\nOne pass covers both parts of the spec.\n\n- [x] T001 Write the sums and their tests\n"
)


@pytest.fixture
def loose(solo):
    """At execution, with a plan that links no test."""
    solo.to_execution(plan=LOOSE_PLAN)
    solo.write("shop.py", CODE)
    return solo


def test_a_run_proves_and_trace_runs_nothing(built):
    assert built.proof() == UNPROVEN
    assert built.sia("run")["runs"][0]["executed"] == 2
    row = built.sia("trace")["requirements"][0]
    assert (row["status"], row["tests"], row["tasks"]) == (
        "proven",
        ["tests/test_total.py::Test::test_total"],
        ["T001"],
    )


def test_a_failing_test_refuses_the_gate_and_its_result_is_kept(built):
    built.replace("shop.py", "0.9", "0.8")
    assert "test_discount" in built.refused("advance")
    assert built.proof() == {"FR-001": "proven", "FR-002": "failing"}
    assert built.sia("status")["last_runs"] == {"test": "failed"}
    built.replace("shop.py", "0.8", "0.9")
    assert built.sia("advance")["current_stage"] == "feedback"


def test_the_gate_reuses_a_fresh_pass(built):
    built.sia("run")
    assert "Running" not in built.call("advance").err


def test_proof_follows_content_and_not_commits(built):
    built.write(".gitignore", "*.log\n")
    built.sia("run")
    built.commit()
    built.write("debug.log", "ignored")
    built.write("AGENTS.md", built.read("AGENTS.md") + "Evidence is not an input.\n")
    assert built.proof() == PROVEN
    built.write("data.json", "{}")
    assert built.sia("trace")["requirements"][0]["reason"].startswith("data.json changed after")
    (built / "data.json").unlink()
    assert built.proof() == PROVEN
    (built / "shop.py").unlink()
    assert built.proof() == STALE


def test_proof_needs_no_git(tmp_path):
    project = Scratch(tmp_path, git=False)
    project.write(".gitignore", "out/\n")
    project.sia("init", "--mode", "solo", "--check", UNITTEST)
    project.to_execution()
    project.build()
    project.sia("run")
    project.write("out/report.txt", "ignored")
    assert project.proof() == PROVEN
    project.write("shop.py", CODE + "\n")
    assert project.proof() == STALE


def test_what_a_run_writes_does_not_expire_it(built):
    built.configure(checks={"test": f"{UNITTEST} && echo $$ > coverage.txt", "lint": "echo $$ > lint.txt"})
    built.sia("run")
    assert built.proof() == PROVEN


def test_source_that_changes_during_a_run_expires_it(built):
    built.configure(checks={"test": f"{UNITTEST} && (grep -q late shop.py || echo '# late' >> shop.py)"})
    assert codes(built.sia("run")) == ["check-stale"]
    assert built.proof() == STALE


def test_data_that_is_edited_during_a_run_is_tested_as_it_now_is(built):
    built.write("rate.txt", "right")
    built.configure(checks={"test": f"grep -q right rate.txt && {UNITTEST} && echo wrong > rate.txt"})
    assert codes(built.sia("run", code=2)) == ["check-failed"]
    assert "check-failed" in built.refused("advance")


COUNT = "if [ -d .sia/local ]; then echo >> .sia/local/count; fi"


def test_a_report_that_was_there_before_is_tried_in_the_copy_only_once(built):
    built.write("coverage.txt", "old")
    built.configure(checks={"test": f"{UNITTEST} && echo $$ > coverage.txt && {COUNT}"})
    for runs in (1, 2):
        result = built.call("run")
        assert (codes(result.json), "to tell its output" in result.err) == ([], runs == 1)
        assert (built.proof(), len(built.read(".sia/local/count"))) == (PROVEN, runs)


def test_a_report_is_learned_though_it_repeats_itself_or_a_failure_skips_it(built):
    built.write("lines.txt", "old")
    built.configure(checks={"test": f"{COUNT}; {UNITTEST} && wc -l shop.py > lines.txt"})
    assert "lines.txt changed as check test ran" in built.call("run").err
    for number, code in enumerate((CODE + "\n", "", CODE), 2):
        built.write("shop.py", code)
        assert codes(built.call("run").json) == ([] if code else ["check-failed"])
        assert len(built.read(".sia/local/count")) == number


def test_a_failure_that_mends_its_own_data_is_still_reported(built):
    built.write("golden.txt", "old")
    built.configure(checks={"test": f"{UNITTEST} && grep -q new golden.txt || ! echo new > golden.txt"})
    assert "check-failed" in built.refused("advance")


def test_a_check_that_regenerates_source_is_no_dead_end(built):
    built.configure(checks={"test": f"echo BUILD=$$ > version.py && {UNITTEST}"})
    assert built.sia("advance")["current_stage"] == "feedback"


def test_naming_code_as_evidence_does_not_exempt_it(built):
    built.sia("advance", "--evidence", "shop.py")
    built.replace("shop.py", "0.9", "0.8")
    assert built.proof() == STALE


def test_a_new_command_voids_the_receipt(built):
    built.sia("run")
    built.configure(checks={"test": UNITTEST + " -f"})
    assert "check-not-run" in codes(built.sia("check", code=2))


def test_code_edited_after_execution_is_tested_before_the_change_ends(built):
    built.sia("advance")
    built.replace("shop.py", "0.9", "0.8")
    assert "check-failed" in built.refused("advance")


def test_a_watcher_is_stopped_and_is_not_a_pass(built):
    built.configure(
        checks={
            "test": {
                "command": f"sleep 60 & echo $! > .sia/local/child; {UNITTEST}; wait",
                "timeout_seconds": 2,
            }
        }
    )
    assert "check-timeout" in built.refused("advance")
    assert built.proof() == UNPROVEN
    child = int(built.read(".sia/local/child"))
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_pytest_links_by_name_docstring_and_comment(loose):
    loose.configure(checks={"test": f"{PYTHON} -m pytest -q -p no:cacheprovider"})
    tests = '''\
        import pytest, shop

        @pytest.mark.parametrize("price", [1, 2])
        def test_fr_001_adds(price):
            assert shop.total([price]) == price

        def test_large():
            """Covers FR-002."""
            assert shop.discount(200) == 180

        # FR-002
        @pytest.mark.skip(reason="later")
        def test_edge():
            assert shop.discount(100) == 90
    '''
    loose.write("tests/test_shop.py", tests)
    assert "[test-skipped]" in loose.refused("advance")
    assert loose.proof() == {"FR-001": "proven", "FR-002": "unproven"}


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_tap_results_link_by_title(loose):
    loose.configure(checks={"test": "node --test --test-reporter=tap"})
    loose.write("shop.js", "exports.add = (a, b) => a + b;\n")
    tests = """\
        const t = require('node:test'), assert = require('node:assert'), shop = require('./shop');
        t('FR-001 adds', () => { assert.equal(shop.add(1, 2), 3) });
        t('FR-002 cuts', () => { throw 1 });
    """
    loose.write("shop.test.js", tests)
    loose.sia("run", code=2)
    assert loose.proof() == {"FR-001": "proven", "FR-002": "failing"}


def test_a_link_can_be_made_and_removed_by_hand(loose):
    loose.write("tests/test_total.py", unittest_file("total", "shop.total([1]) == 1"))
    loose.sia("run")
    assert "unknown-test" in loose.refused("trace", "link", "FR-001", "--test", "test_absent")
    assert "unknown-requirement" in loose.refused("trace", "link", "FR-009", "--test", "test_total")
    loose.sia("trace", "link", "fr1", "--test", "tests/test_total.py::test_total")
    loose.sia("run")
    assert loose.proof() == {"FR-001": "proven", "FR-002": "unproven"}
    loose.sia("trace", "unlink", "FR-001", "--test", "tests/test_total.py::test_total")
    assert loose.proof() == UNPROVEN


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("true", UNPROVEN),
        (f"{PYTHON} -m unittest discover -s tests -p 'none*.py' || true", UNPROVEN),
        (f"{PYTHON} -m unittest discover -s tests", PROVEN),
        (f"{PYTHON} -m unittest tests.test_total", {"FR-001": "proven", "FR-002": "unproven"}),
        (f"{PYTHON} -m unittest -v tests.test_total", {"FR-001": "proven", "FR-002": "unproven"}),
    ],
)
def test_a_command_proves_only_tests_that_it_shows_it_ran(built, command, expected):
    built.configure(checks={"test": command})
    built.sia("run")
    assert built.proof() == expected


def test_a_script_counts_as_a_whole(loose):
    loose.write("verify.sh", "test -f shop.py\n")
    loose.configure(checks={"smoke": "sh verify.sh"})
    loose.sia("trace", "link", "FR-001", "--test", "smoke")
    loose.sia("trace", "link", "FR-002", "--test", "verify.sh")
    loose.sia("run")
    assert loose.proof() == PROVEN
    loose.write("verify.sh", "false\n")
    loose.sia("run", code=2)
    assert set(loose.proof().values()) == {"failing"}


def test_an_earlier_changes_test_does_not_prove_a_new_requirement_with_the_same_id(loose):
    loose.write("tests/test_total.py", unittest_file("total", "shop.total([1]) == 1", "FR-001"))
    loose.sia("trace", "waive", "FR-002", "--reason", "The till takes it off")
    loose.sia("advance")
    loose.sia("change", "start", "receipts")
    loose.sia("advance")
    loose.advance("receipts.md", SPEC.replace("`total` must add up the prices of", "A receipt must name"))
    loose.sia("run")
    assert loose.proof() == UNPROVEN


def test_run_names_what_is_configured(solo):
    assert "Configured: test" in solo.refused("run", "lint")
    assert "greater than 0" in solo.refused("run", "--timeout", "0")
    solo.configure(checks={})
    assert "sia init --check" in solo.refused("run")


def test_check_fails_on_stale_proof_and_passes_on_a_rerun(built):
    built.sia("run")
    assert built.sia("check")["findings"] == []
    built.write("shop.py", CODE + "# tidy\n")
    assert codes(built.sia("check", code=2)) == ["check-stale", "requirement-stale", "requirement-stale"]
    assert built.sia("check", "--rerun", "--strict")["ok"]


def test_unfinished_work_fails_only_a_strict_check(built):
    built.write("docs/plan.md", PLAN)
    assert codes(built.sia("check", "--rerun")) == ["tasks-open"]
    built.sia("check", "--strict", code=2)


def test_a_rerun_trusts_no_receipt(built, monkeypatch):
    built.configure(checks={"test": f'test -z "$BROKEN" && {UNITTEST}'})
    built.sia("run")
    monkeypatch.setenv("BROKEN", "1")
    assert built.sia("check")["ok"]
    assert "check-failed" in codes(built.sia("check", "--rerun", code=2))


def test_a_clone_takes_the_receipt_that_a_gate_logged(built, tmp_path):
    built.sia("advance")
    built.commit()
    clone = built.clone(tmp_path / "ci")
    assert clone.sia("check")["findings"] == []
    clone.write("shop.py", "")
    assert "check-not-run" in codes(clone.sia("check", code=2))


def test_base_takes_only_the_changes_touched_since(built):
    built.commit()
    built.git("switch", "-qc", "feature")
    built.sia("change", "start", "receipts")
    assert [each["name"] for each in built.sia("check", "--base", "main")["changes"]] == ["receipts"]
    built.replace("docs/spec.md", "ten percent", "a fifth")
    assert "evidence-changed" in codes(built.sia("check", "--base", "main", code=2))
    assert "unknown-ref" in built.refused("check", "--base", "nowhere")


def test_findings_come_as_text_and_as_github_annotations(built):
    built.replace("shop.py", "0.9", "0.8")
    assert "1 of 2 requirements is not proven" in built.call("check", "--rerun", "--format", "text").out
    annotation = built.call("check", "--format", "github").out.splitlines()[-1]
    assert annotation.startswith(
        "::error file=docs/spec.md,line=8,title=requirement-failing::FR-002 is failing"
    )


@pytest.fixture
def existing(folder):
    """A project that had a test before the change began, and a plan that modifies its file."""
    folder.write(
        "shop.py", "def total(prices):\n    return 0\n\n\ndef discount(amount):\n    return amount\n"
    )
    folder.write("tests/test_shop.py", unittest_file("old", "True"))
    folder.commit()
    folder.sia("init", "--mode", "solo", "--check", UNITTEST)
    plan = (
        PLAN.replace("Create", "Modify")
        .replace("test_total", "test_shop")
        .replace("test_discount", "test_shop")
    )
    folder.to_execution(plan=plan)
    folder.write("shop.py", CODE)
    return folder


def add_test(project, name, assertion, note=""):
    added = f"\n    def test_{name}(self):  # {note}\n        self.assertTrue({assertion})\n"
    project.write("tests/test_shop.py", project.read("tests/test_shop.py") + added)


def test_a_file_that_two_tasks_modify_links_none_of_its_tests(existing):
    add_test(existing, "new", "shop.total([1]) == 1")
    existing.sia("run")
    assert existing.proof() == UNPROVEN


def test_the_plan_gives_way_to_tests_that_name_their_requirement(existing):
    add_test(existing, "total", "shop.total([1]) == 1", "FR-001")
    add_test(existing, "discount", "False", "FR-002")
    existing.sia("run", code=2)
    assert existing.proof() == {"FR-001": "proven", "FR-002": "failing"}


def test_a_test_of_one_requirement_does_not_prove_the_other_of_its_task(existing):
    add_test(existing, "discount", "shop.discount(200) == 180", "FR-002")
    existing.sia("run")
    assert existing.proof() == {"FR-001": "unproven", "FR-002": "proven"}


def test_a_check_that_cannot_start_says_so(built):
    built.configure(checks={"test": "bin/run-the-tests"})
    (found,) = built.sia("run", code=2)["findings"]
    assert "not found in this checkout" in found["fix"] and "sia init --check" in found["fix"]


def test_an_abandoned_changes_test_does_not_prove_a_rewritten_spec(loose):
    loose.write("tests/test_total.py", unittest_file("total", "shop.total([1]) == 1", "FR-001"))
    loose.sia("change", "abandon")
    loose.sia("change", "start", "products")
    loose.sia("advance")
    loose.advance("docs/spec.md", SPEC.replace("add up", "multiply"))
    loose.sia("run")
    assert loose.proof() == UNPROVEN
    loose.replace("shop.py", "sum(prices)", "prices[0] * prices[1]")
    loose.replace("tests/test_total.py", "[1]) == 1", "[2, 3]) == 6")
    loose.sia("run")
    assert loose.proof()["FR-001"] == "proven"


@pytest.mark.parametrize("name", ["golden.txt", "golden.md"])
def test_evidence_at_execution_cannot_hide_a_tests_input(built, name):
    built.write(name, "The total of the sample order comes to three pounds.\n")
    built.configure(checks={"test": f"grep -q three {name}"})
    built.sia("run")
    built.replace(name, "three", "four")
    assert "check-failed" in built.refused("advance", "--evidence", name)


def test_work_undone_after_execution_does_not_finish(built):
    built.sia("advance")
    (built / "tests/test_discount.py").unlink()
    assert "task-files-missing" in built.refused("advance")


def test_a_change_finished_since_the_base_is_held_to_its_proof(solo, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    solo.commit()
    solo.to_execution(plan=LOOSE_PLAN)
    solo.write("tests/test_total.py", unittest_file("total", "shop.total([1, 2]) == 3", "FR-001"))
    solo.write("shop.py", CODE)
    solo.sia("trace", "waive", "FR-002", "--reason", "The till takes it off")
    solo.sia("advance")
    solo.sia("advance")
    (solo / "docs/spec.md").unlink()
    solo.commit()
    clone = solo.clone(tmp_path / "ci")
    verdict = clone.sia("check", "--rerun", "--strict", "--base", "HEAD~1", code=2)
    assert [each["message"][:18] for each in verdict["findings"]] == ["FR-002 is waived: "]
    assert clone.sia("check", "--rerun", "--strict")["ok"]


def test_a_shallow_clone_says_what_it_cannot_check(existing, tmp_path):
    existing.replace("docs/plan.md", "[ ]", "[x]")
    existing.commit()
    existing.git("clone", "-q", "--depth", "1", existing.root.as_uri(), str(tmp_path / "ci"))
    assert "base-unknown" in codes(Scratch(tmp_path / "ci", git=False).call("check", "--rerun").json)


def test_work_begun_before_the_change_counts(folder):
    folder.write("shop.py", "")
    folder.commit()
    folder.write("shop.py", CODE)
    folder.sia("init", "--mode", "solo")
    folder.configure(checks={})
    folder.to_execution(plan=LOOSE_PLAN + "  - Modify: `shop.py`\n")
    assert folder.sia("advance")["current_stage"] == "feedback"


def test_next_repeats_why_the_gate_refused(existing):
    existing.replace("docs/plan.md", "[ ]", "[x]")
    existing.refused("advance")
    packet = existing.sia("next")
    assert "has not touched" in packet["action"] and "task-files-untouched" in codes(packet)
    add_test(existing, "new", "False")
    existing.sia("run", code=2)
    assert "test_new" in existing.sia("next")["action"]
