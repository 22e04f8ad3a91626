"""`change start --existing`: a spec for code that came first."""

import re

import pytest
from support import UNITTEST, codes

SPEC = "sdd/shop/spec.md"
SHOP = """\
def fee(amount):
    return 0 if amount >= 50 else 5


def subtotal(prices):
    return _added(prices)


def refund(amount):
    return -amount


def _added(prices):
    return sum(prices)


class OutOfStock(Exception):
    pass
"""
TESTS = """\
import unittest

import shop


class Shop(unittest.TestCase):
    def test_fee(self):
        self.assertEqual(shop.fee(50), 0)

    def test_subtotal(self):  # FR-001
        self.assertEqual(shop.subtotal([2, 3]), 5)
"""
FEE, SUBTOTAL = (f"tests/test_shop.py::Shop::test_{name}" for name in ("fee", "subtotal"))


def start(folder, path="shop.py", files=None, mode="solo"):
    given = {"shop.py": SHOP, "tests/test_shop.py": TESTS, ".gitignore": "__pycache__\n", **(files or {})}
    for name, content in given.items():
        folder.write(name, content)
    folder.sia("init", "--mode", mode, "--check", UNITTEST)
    folder.commit("Start")
    return folder.sia("change", "start", "shop", "--existing", path) if path else None


def word(folder):
    worded = re.sub(r"\{\{say what (`.*?`) must do\}\}", r"\1 must give the right amount.", folder.read(SPEC))
    folder.write(SPEC, worded)


def accept(folder, requirements=None):
    if requirements:
        folder.write(SPEC, f"# Spec: shop\n\nWhat the till does.\n\n## Requirements\n\n{requirements}")
    word(folder)
    folder.sia("approve", "spec")
    return folder.sia("advance", "--evidence", SPEC)


def linked(folder):
    return {row["id"]: row["tests"] for row in folder.sia("trace")["requirements"]}


def origins(folder):
    return re.findall(r"Drafted from: `(.*)`", folder.read(SPEC))


def test_a_draft_has_a_linked_requirement_for_each_tested_symbol_and_lists_the_others(folder):
    start(folder)
    assert origins(folder) == ["shop.py::fee", "shop.py::subtotal"]
    assert re.findall(r"`(.*)`", folder.read(SPEC).partition("## Not covered")[2]) == ["shop.py::refund"]
    assert accept(folder)["current_stage"] == "execution"
    assert linked(folder) == {"FR-001": [FEE], "FR-002": [SUBTOTAL]}
    assert folder.read("tests/test_shop.py") == TESTS


def test_the_spec_passes_only_when_every_blank_is_worded_and_a_person_has_approved(folder):
    start(folder)
    folder.refused("advance", "--evidence", SPEC)
    folder.replace(SPEC, "{{say what `fee` must do}}", "Orders of 50 or more must ship free of charge.")
    assert "requirement-unworded" in folder.refused("advance", "--evidence", SPEC)
    assert "requirement-unworded" in folder.refused("approve", "spec")
    word(folder)
    assert "approval-needed" in folder.refused("advance", "--evidence", SPEC)


def test_tests_follow_their_requirement_when_it_is_renumbered(folder):
    start(folder)
    summing = "The subtotal must be the sum of the prices.\n  - Drafted from: `shop.py::subtotal`\n"
    accept(folder, f"- FR-001: {summing}- FR-002: A refund must be negative.\n")
    assert linked(folder) == {"FR-001": [SUBTOTAL], "FR-002": []}
    folder.replace(SPEC, "FR-001", "FR-007")
    assert "approval-needed" in folder.refused("amend")
    folder.sia("approve", "spec")
    folder.sia("amend")
    assert linked(folder) == {"FR-007": [SUBTOTAL], "FR-002": []}
    folder.sia("trace", "unlink", "FR-007", "--test", SUBTOTAL)
    assert linked(folder)["FR-007"] == []


def test_with_its_origin_deleted_a_requirement_keeps_its_tests_only_if_id_and_symbol_agree(folder):
    start(folder)
    accept(folder, "- FR-001: The `fee` must be nothing from 50 up.\n- FR-002: A refund must be negative.\n")
    assert linked(folder) == {"FR-001": [FEE], "FR-002": []}


def test_a_test_file_gives_a_requirement_for_each_class(folder):
    start(folder, "tests")
    assert origins(folder) == ["tests/test_shop.py::Shop"]
    assert "Code: `shop.py::fee`, `shop.py::subtotal`" in folder.read(SPEC)


def test_a_wide_path_gives_a_bounded_draft_and_says_so(folder):
    code = "".join(f"def step{n}(x):\n    return x + {n}\n" for n in range(35))
    tests = "import steps\n" + "".join(
        f"def test_{n}():\n    assert steps.step{n}(0) == {n}\n" for n in range(35)
    )
    packet = start(folder, "steps.py", {"steps.py": code, "tests/test_steps.py": tests})
    assert len(origins(folder)) == 30
    assert "existing-too-wide" in codes(packet)


def test_code_with_no_tests_gives_a_blank_to_fill(folder):
    assert "existing-untested" in codes(
        start(folder, "tax.py", {"tax.py": "def tax(x):\n    return x / 5\n"})
    )
    assert "- FR-001: {{" in folder.read(SPEC)


LANGUAGES = {
    "fee.ts": (
        "export const fee = (n: number) => n + 1;\nfunction hidden() { return 2; }\n",
        "fee.test.ts",
        'import { fee } from "./fee";\ntest("adds -->", () => { expect(fee(1)).toBe(2); });\n',
        "fee",
    ),
    "fee.go": (
        "package shop\nfunc Fee(n int) int { return n + 1 }\nfunc hidden() int { return 2 }\n",
        "fee_test.go",
        "package shop\nfunc TestFee(t *testing.T) {\n if Fee(1) != hidden() { t.Fail() }\n}\n",
        "Fee",
    ),
    "src/lib.rs": (
        "pub fn fee(n: i32) -> i32 { n + 1 }\nfn hidden() -> i32 { 2 }\n#[cfg(test)]\nmod tests {\n"
        "use super::*;\n#[test]\nfn adds() { assert_eq!(fee(1), hidden()); }\n}\n",
        "Cargo.toml",
        '[package]\nname = "shop"\n',
        "fee",
    ),
    "src/main/java/Fee.java": (
        "package shop;\npublic class Fee {\n public static int of(int n) { return n + 1; }\n}\n",
        "src/test/java/FeeTest.java",
        "package shop;\nclass FeeTest {\n @Test void adds() { assertEquals(2, Fee.of(1)); }\n}\n",
        "Fee",
    ),
    "lib/fee.rb": (
        "class Fee\n  def self.of(n)\n    n + 1\n  end\nend\n",
        "spec/fee_spec.rb",
        'require_relative "../lib/fee"\ndescribe Fee do\n  it "adds" do\n    expect(Fee.of(1)).to eq(2)\n  end\nend\n',
        "Fee",
    ),
    "src/Fee.php": (
        "<?php\nnamespace Shop;\nclass Fee {\n public static function of($n) { return $n + 1; }\n}\n",
        "tests/FeeTest.php",
        "<?php\nuse Shop\\Fee;\nclass FeeTest extends TestCase {\n"
        " public function testAdds() { $this->assertSame(2, Fee::of(1)); }\n}\n",
        "Fee",
    ),
    "src/Fee.cs": (
        "namespace Shop;\npublic class Fee {\n public static int Of(int n) { return n + 1; }\n}\n",
        "tests/FeeTests.cs",
        "namespace Shop;\npublic class FeeTests {\n [Fact] public void Adds() { Assert.Equal(2, Fee.Of(1)); }\n}\n",
        "Fee",
    ),
    "src/main/kotlin/Fee.kt": (
        "package shop\nfun fee(n: Int): Int { return n + 1 }\nprivate fun hidden(): Int { return 2 }\n",
        "src/test/kotlin/FeeTest.kt",
        "package shop\nclass FeeTest {\n @Test\n fun adds() { assertEquals(2, fee(1)) }\n}\n",
        "fee",
    ),
}


@pytest.mark.parametrize("path", LANGUAGES)
def test_each_language_gives_its_public_symbols(folder, path):
    code, other, content, symbol = LANGUAGES[path]
    start(folder, path, {path: code, other: content})
    assert origins(folder) == [f"{path}::{symbol}"]
    assert "hidden" not in folder.read(SPEC)
    accept(folder)
    assert len(linked(folder)["FR-001"]) == 1


def test_bad_input_is_refused_and_writes_nothing(folder):
    start(folder, None, {"notes.md": "Notes\n", "sdd/mine/spec.md": "Mine\n"})
    for words, said in {
        ("shop", "--existing", "nowhere"): "does not exist",
        ("shop", "--existing", "notes.md"): "no source or tests",
        ("shop", "--existing", ".."): "outside the project",
        ("shop", "--existing", "shop.py", "--quick"): "do not go together",
        ("shop", "--existing", "shop.py", "--from", "sdd"): "do not go together",
        ("--existing", "shop.py"): "needs a NAME",
        ("mine", "--existing", "shop.py"): "does not write over it",
    }.items():
        assert said in folder.refused("change", "start", *words)
    assert folder.read("sdd/mine/spec.md") == "Mine\n"
    assert not (folder / SPEC).exists()


def test_a_mode_with_no_execution_is_refused(folder):
    start(folder, None, mode="planning")
    assert "wrong-stage" in folder.refused("change", "start", "shop", "--existing", "shop.py")


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["solo", "orchestrator"])
def test_the_requirements_are_proven_on_their_own_code_though_a_drafted_test_is_skipped(folder, mode):
    elsewhere = (
        '\n    @unittest.skipIf(True, "x")\n    def test_fee_abroad(self):\n        assert shop.fee(1) == 5\n'
    )
    start(folder, files={"tests/test_shop.py": TESTS + elsewhere}, mode=mode)
    accept(folder)
    assert folder.sia("advance")["current_stage"] is None
    rows = folder.sia("trace")["requirements"]
    assert [(row["status"], row["kept"]) for row in rows] == [("proven", True)] * 2
    assert "shop.py:2 " in rows[0]["bite"]["on"]
    folder.commit()
    assert folder.clone(folder.root.parent / "clone").sia("check", "--rerun")["ok"]


@pytest.mark.slow
def test_a_test_that_bites_for_one_requirement_is_hollow_for_code_that_it_only_runs(folder):
    both = TESTS.partition("\n    def test_subtotal")[0] + "        shop.subtotal([1])\n"
    start(folder, files={"tests/test_shop.py": both})
    accept(folder)
    assert "requirement-hollow" in folder.refused("advance")
    assert folder.proof() == {"FR-001": "proven", "FR-002": "hollow"}


@pytest.mark.slow
def test_behaviour_that_the_change_itself_brought_in_is_not_proven_as_old(folder):
    start(folder)
    accept(folder)
    folder.replace("shop.py", "else 5", "else 7")
    folder.replace(
        "tests/test_shop.py", "fee(50), 0)", "fee(50), 0)\n        self.assertEqual(shop.fee(1), 7)"
    )
    assert "does not pass on the old code" in folder.refused("advance")


@pytest.mark.slow
def test_a_persons_own_requirement_is_proven_through_a_subprocess_on_the_file_that_it_names(folder):
    driver = """\
        import subprocess, sys, unittest

        class Till(unittest.TestCase):
            def test_prints(self):
                said = subprocess.run([sys.executable, "app/main.py"], capture_output=True, text=True)
                self.assertEqual(said.stdout, "12\\n")
    """
    files = {
        "app/main.py": "import prices\nprint(prices.gross(10))\n",
        "app/prices.py": "def gross(net):\n    return net + 2\n",
        "app/stock.py": "def left(held):\n    return held - 1\n",
        "tests/test_till.py": driver,
    }
    start(folder, "app", files)
    accept(
        folder,
        "- FR-001: The till must add tax (prices.py).\n- FR-002: The till must print what is due.\n"
        "- FR-003: A sale must lower the count in `app/stock.py`.\n",
    )
    for name in ("FR-001", "FR-002", "FR-003"):
        folder.sia("trace", "link", name, "--test", "tests/test_till.py")
    folder.refused("advance")
    assert folder.proof() == {"FR-001": "proven", "FR-002": "proven", "FR-003": "hollow"}
