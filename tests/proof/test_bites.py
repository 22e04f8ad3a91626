"""A requirement is proven only when a test would have caught the mistake."""

import pytest
from shipping import BITES, FREE, HEAD, NEW, OLD, PYTEST, SUBTOTAL, TESTS, case, row, start, work
from support import PYTHON, UNITTEST, codes

TAX = "\n\ndef tax(amount):\n    return amount // 10\n"
TAXED = "- FR-001: The tax must be a tenth of the amount, rounded down.\n"
SUMMED = "- FR-002: The subtotal must still be the sum of the prices.\n"
slow = pytest.mark.slow


def test_a_test_that_fails_on_the_old_code_proves_its_requirement(folder):
    shop = work(start(folder), case(BITES))
    files = {path: path.read_bytes() for path in shop.root.glob("**/*.py")}
    assert shop.sia("advance")["current_stage"] == "feedback"
    assert row(shop)["status"] == "proven"
    assert row(shop)["bite"] == {
        "test": f"{TESTS}::Shop::test_free",
        "on": "the old code: AssertionError: 5 != 0",
    }
    assert {path: path.read_bytes() for path in shop.root.glob("**/*.py")} == files
    assert "test_free fails on the old code" in shop.call("report", "pr", "--format", "markdown").out.replace(
        "\\", ""
    )


@pytest.mark.parametrize(
    "body",
    [
        "pass",
        pytest.param("shop.fee(50)", marks=slow),
        pytest.param(
            "with mock.patch('shop.fee', return_value=0): self.assertEqual(shop.fee(50), 0)", marks=slow
        ),
        pytest.param("self.assertEqual(shop.fee(10), 5)", marks=slow),
    ],
)
@pytest.mark.requirement
def test_a_test_that_passes_on_the_old_code_is_hollow(folder, body):
    shop = work(start(folder), case(body))
    refusal = shop.refused("advance")
    assert "FR-001 is hollow: tests/test_shop.py::Shop::test_free passes without the change too" in refusal
    assert "stop and tell the user" in refusal
    assert "requirement-hollow" in codes(shop.sia("check", code=2))


@slow
def test_a_test_that_imports_nothing_is_hollow(folder):
    shop = work(start(folder), "")
    body = case("self.assertEqual(mock.Mock(return_value=0)(50), 0)")
    shop.write("tests/test_fee.py", HEAD.replace("import shop\n", "") + body)
    assert "runs none of the project's code" in shop.refused("advance")


@slow
@pytest.mark.parametrize("head", [HEAD, HEAD.replace("import shop\n", "import shop\nfrom shop import tax\n")])
def test_an_id_pasted_on_an_old_test_proves_nothing(folder, head):
    shop = start(folder)
    shop.write("shop.py", NEW.replace("sum(prices)", "0 + sum(prices)") + TAX)
    shop.write(TESTS, head + SUBTOTAL.replace("(self):", "(self):  # FR-001"))
    assert "FR-001 is hollow" in shop.refused("advance")


@slow
def test_a_conftest_that_turns_failures_into_passes_proves_nothing(folder):
    shop = work(start(folder, check=PYTEST), case(BITES), code=OLD + "\n# later\n")
    hook = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
    shop.write("conftest.py", hook + "    (yield).get_result().outcome = 'passed'\n")
    shop.refused("advance")
    assert row(shop)["status"] in ("failing", "hollow")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("self.assertEqual(shop.tax(55), 5)", "proven"),
        pytest.param("shop.tax(55)", "hollow", marks=slow),
        pytest.param("shop.tax(55) + 1", "hollow", marks=slow),
        pytest.param("self.assertTrue(hasattr(shop, 'tax'))", "hollow", marks=slow),
        pytest.param("self.assertTrue(callable(shop.tax))", "hollow", marks=slow),
    ],
)
def test_new_code_is_broken_and_an_assertion_must_notice(folder, body, status):
    shop = work(start(folder, TAXED), case(body), code=OLD + TAX)
    assert [each["status"] for each in shop.sia("run")["requirements"]] == [status]
    assert status == "hollow" or "a mutant at shop.py:10" in row(shop)["bite"]["on"]


@slow
def test_a_crash_of_the_old_code_is_a_bite(folder):
    shop = start(folder, files={"shop.py": OLD.replace("return 5", "return 250 // amount")})
    work(shop, case("shop.fee(0)")).sia("advance")
    assert "ZeroDivisionError" in row(shop)["bite"]["on"]


def counting(tmp_path, command=UNITTEST):
    return f"echo ran >> '{tmp_path}/ran'; {command}", lambda: len((tmp_path / "ran").read_text().split())


@slow
def test_the_gate_again_runs_no_test_and_a_rerun_trusts_nothing(folder, tmp_path):
    check, runs = counting(tmp_path)
    shop = work(start(folder, check=check), case("pass"))
    shop.refused("advance")
    first = runs()
    shop.refused("advance")
    assert runs() == first
    assert "requirement-hollow" in codes(shop.sia("check", "--rerun", code=2))
    assert runs() == 2 * first


@slow
def test_ci_sees_a_test_that_was_hollowed_after_the_change_finished(folder, tmp_path):
    shop = work(start(folder), case(BITES))
    shop.sia("advance"), shop.sia("advance"), shop.commit()
    clone = shop.clone(tmp_path / "ci")
    assert (
        clone.sia("check", "--rerun", "--base", "origin/main")["changes"][0]["requirements"][0]["status"]
        == "proven"
    )
    clone.replace(TESTS, BITES, "shop.fee(50)")
    assert "requirement-hollow" in codes(clone.sia("check", "--rerun", "--base", "origin/main", code=2))


@slow
def test_a_test_that_runs_the_real_tree_has_only_passed(folder, tmp_path):
    shop = start(folder, check=f"sh '{tmp_path}/real.sh'")
    (tmp_path / "real.sh").write_text(f"cd '{shop.root}' && {UNITTEST}\n")
    work(shop, case(BITES)).configure(gates="strict")
    assert "requirement-untried" in shop.refused("advance")
    shop.configure(gates="default")
    assert "requirement-untried" in codes(shop.sia("advance"))
    assert (row(shop)["status"], row(shop)["bite"]) == ("passed", None)
    assert "1 only passed" in shop.sia("report", "pr", "--json")["summary"]


@slow
def test_a_test_that_fails_in_any_copy_has_only_passed(folder):
    shop = start(folder)
    work(shop, case(f"self.assertTrue(__file__.startswith({str(shop.root)!r}))")).sia("advance")
    assert row(shop)["status"] == "passed"
    assert "does not pass in a copy" in row(shop)["reason"]


@slow
def test_a_flaky_test_proves_nothing(folder, tmp_path):
    turn = f"open({str(tmp_path / 'turns')!r}, 'a+')"
    shop = work(start(folder), case(f"f = {turn}; f.write('x'); self.assertTrue(f.tell() % 2); f.close()"))
    assert "test_free is flaky" in shop.refused("advance")


@slow
def test_a_check_that_counts_as_a_whole_is_tried_for_each_requirement(folder):
    script = f'for each in tests/*.sh; do sh "$each" || exit 1; done\n'  # noqa: F541
    shop = start(
        folder, FREE + SUMMED, check="sh check.sh", files={"check.sh": script, "tests/old.sh": "true\n"}
    )
    shop.write("shop.py", NEW)
    for name, claim in (("FR-001", "shop.fee(50) == 0"), ("FR-002", "shop.subtotal([1]) == 1")):
        test = shop.write(f"tests/test_{name[-1]}.sh", f"{PYTHON} -c 'import shop; assert {claim}'\n")
        shop.sia("trace", "link", name, "--test", test)
    assert [each["status"] for each in shop.sia("run")["requirements"]] == ["proven", "hollow"]


@slow
@pytest.mark.parametrize(
    ("code", "body", "status"),
    [
        (OLD.replace("sum(prices)", "0 + sum(prices)"), "self.assertEqual(shop.subtotal([4]), 4)", "proven"),
        (OLD, "self.assertEqual(shop.subtotal([4]), 4)", "proven"),
        (OLD.replace("sum(prices)", "0 + sum(prices)"), "shop.subtotal([4])", "hollow"),
        (NEW, "self.assertEqual(shop.subtotal([4]), 4)", "hollow"),
        (NEW, BITES, "hollow"),
    ],
)
def test_behaviour_to_keep_passes_before_and_after_and_notices_a_break(folder, code, body, status):
    shop = work(start(folder, SUMMED), case(body, note="FR-002"), code=code)
    assert shop.sia("trace", "keep", "FR-002")["requirements"][0]["kept"]
    assert [each["status"] for each in shop.sia("run")["requirements"]] == [status]


def test_a_requirement_with_no_test_is_refused_until_it_is_waived(folder, monkeypatch):
    shop = work(start(folder, FREE + SUMMED), case(BITES))
    assert "sia trace waive FR-002 --reason" in shop.refused("advance")
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "must say why" in shop.refused("trace", "waive", "FR-002")
    shop.sia("trace", "waive", "fr-002", "--reason", "Only seen on paper")
    assert "only a person can waive FR-001" in shop.refused(
        "trace", "waive", "FR-001", "--reason", "Too hard"
    )
    assert "requirement-waived" in codes(shop.sia("advance"))
    assert shop.proof() == {"FR-001": "proven", "FR-002": "waived"}
    first = shop.sia("report", "pr", "--json")["sections"][0]
    assert (first["id"], first["rows"][0]["reason"]) == ("waived", "Only seen on paper (waived by an agent)")


@slow
def test_strict_gates_take_a_waiver_only_from_a_person_and_rewording_ends_it(folder, monkeypatch):
    shop = work(start(folder, FREE + SUMMED), case(BITES))
    shop.configure(gates="strict")
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        assert "person-only" in shop.refused("trace", "waive", "FR-002", "--reason", "Only on paper")
    shop.sia("trace", "waive", "FR-002", "--reason", "Only on paper")
    shop.sia("advance")
    shop.replace("docs/spec.md", "the sum of", "twice the sum of")
    shop.sia("amend")
    assert shop.proof()["FR-002"] == "unproven"


@slow
def test_a_reversed_requirement_is_not_proven_by_running_again(folder):
    shop = work(start(folder), case(BITES))
    shop.sia("run")
    shop.replace("docs/spec.md", "must ship free", "must never ship free")
    shop.sia("amend"), shop.sia("run")
    assert (row(shop)["status"], row(shop)["tests"]) == ("unproven", [])
    shop.sia("trace", "link", "FR-001", "--test", "test_free"), shop.sia("run")
    assert row(shop)["status"] == "proven"


def test_a_spec_with_no_requirement_cannot_finish(folder):
    folder.sia("init", "--mode", "solo")
    spec = "# Spec\n\nBig orders are to travel at no cost to the customer, because people give up at the till today.\n"
    folder.to_execution(
        spec + "\nWe hope for more sales, and for fewer complaints.\n",
        "# Plan\n\n- [x] T001 Work out the fee from the amount of each order\n",
    )
    folder.configure(checks={"test": "true"})
    assert "spec-no-requirements" in folder.refused("advance")


@slow
@pytest.mark.parametrize(("tests", "is_noticed"), [(case(BITES, note=""), True), ("", False)])
def test_a_quick_change_says_whether_a_test_notices_it(folder, tests, is_noticed):
    shop = work(start(folder, quick=True), tests)
    assert shop.sia("advance")["change_state"] == "finished"
    assert bool(shop.sia("trace")["notice"]["bite"]) == is_noticed
    said = "A test notices this change" if is_noticed else "No test is known to notice this change"
    assert said in shop.call("report", "pr", "--format", "markdown").out


@slow
def test_a_deep_run_lists_the_mutants_that_no_test_noticed_and_gates_nothing(folder):
    shop = work(start(folder), case(BITES), code=NEW + TAX)
    strength = shop.sia("run", "--deep")["strength"]
    assert 0 < len(strength["unnoticed"]) < strength["tried"] and strength["left"] == 0
    assert {(each["path"], each["line"]) for each in strength["unnoticed"]} >= {
        ("shop.py", 2),
        ("shop.py", 10),
    }
    shop.sia("advance")
    assert "shop.py:10" in shop.call("report", "pr", "--format", "markdown").out


@slow
def test_a_test_that_only_the_old_lines_fail_is_proven(folder):
    old = "def flat(amount):\n    return 5\n\n\nDEFAULT = flat\n"
    project = start(folder, files={"rates.py": old})
    project.write("rates.py", "from kinds import free\n\n" + old.replace("= flat", "= free"))
    project.write("kinds.py", "def free(amount):\n    return 0\n")
    body = "import kinds, rates; self.assertIs(rates.DEFAULT, kinds.free)"
    work(project, case(body), code=OLD).sia("run")
    assert "put back" in row(project)["bite"]["on"]


@pytest.mark.slow
@pytest.mark.parametrize("check", [PYTEST, UNITTEST], ids=["pytest", "unittest"])
def test_a_test_that_fails_only_for_want_of_an_earlier_one_proves_nothing(folder, check):
    wrapped = "- FR-002: Gifts must be wrapped for a charge of two.\n"
    start(folder, FREE + wrapped, check)
    code = OLD + "\n\ndef is_free(amount):\n    return amount >= 50\n\n\ndef wrapping():\n    return 2\n"
    first = case("Shop.seen = True; self.assertTrue(shop.is_free(50))", "a")
    second = case("shop.wrapping(); self.assertTrue(hasattr(Shop, 'seen'))", "b", "FR-002")
    work(folder, first + second, code).call("run")
    assert folder.proof() == {"FR-001": "proven", "FR-002": "hollow"}
