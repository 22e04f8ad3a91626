"""Ways to finish without doing the work, and honest work that looks like them."""

import pytest
from shipping import BITES, BROKEN, FREE, HEAD, NEW, OLD, PYTEST, SUBTOTAL, TESTS, case, row, start, work
from support import INSTRUCTIONS, INTAKE, SPEC, UNITTEST, codes

from sia.base import git, tree

pytestmark = pytest.mark.slow


def test_packages_that_nobody_ignored_are_no_part_of_the_change(folder):
    shop = start(folder, files={"tests/sample/pyvenv.cfg": ""})
    for name in ("env/pyvenv.cfg", "env/lib/six.py", "web/node_modules/a/index.js"):
        shop.write(name, "x = 1\n")
    assert [path for path in tree.listing(str(shop.root)) if "env" in path or "node_" in path] == [
        "tests/sample/pyvenv.cfg"
    ]
    assert [path for path in git.changed_since(str(shop.root), "HEAD") if path.endswith((".py", ".js"))] == []


def test_an_old_failure_that_runs_no_source_does_not_block(folder):
    files = {"tests/__init__.py": "import subprocess\n", "tests/test_db.py": "def test_db():\n    assert 0\n"}
    shop = work(start(folder, check=PYTEST, files=files), case(BITES))
    assert codes(shop.sia("advance")) == ["failed-before"]


def test_a_requirement_marked_as_old_behaviour_is_named_before_the_rest(folder):
    shop = work(start(folder), case("self.assertEqual(shop.fee(1), 5)"), code=OLD + "\n")
    shop.sia("trace", "keep", "FR-001")
    shop.sia("advance")
    body = shop.call("report", "pr").out
    assert "1 marked as old behaviour" in body
    assert body.index("the change does not build these") < body.index("Requirements")


def test_a_branch_with_code_is_held_to_its_spec_before_execution(folder):
    folder.write("shop.py", OLD)
    folder.write(TESTS, HEAD + SUBTOTAL)
    folder.write("AGENTS.md", INSTRUCTIONS)
    folder.sia("init", "--mode", "solo", "--check", UNITTEST)
    folder.commit()
    folder.git("switch", "-qc", "work")
    folder.advance("intake.md", INTAKE)
    folder.advance("spec.md", SPEC)
    assert folder.sia("check", "--rerun", "--base", "main")["ok"]
    work(folder, case("pass"))
    found = folder.sia("check", "--rerun", "--base", "main", code=2)
    assert codes(found) == ["requirement-hollow", "requirement-unproven"]


TWO = SUBTOTAL + "        self.assertEqual(shop.subtotal([]), 0)\n"


@pytest.mark.parametrize(
    ("old", "expected"),
    [
        (SUBTOTAL, ["assertions-removed"]),
        (SUBTOTAL + case("self.assertEqual(shop.subtotal([]), 0)", "empty", ""), []),
    ],
    ids=["removed", "moved"],
)
def test_assertions_taken_out_of_an_old_test_are_named(folder, old, expected):
    shop = work(start(folder, files={TESTS: HEAD + TWO}), case(BITES), old=old)
    assert codes(shop.sia("advance")) == expected
    assert ("it had 2 and has 1" in shop.call("report", "pr").out) == bool(expected)


def test_an_id_left_by_an_earlier_change_excuses_no_broken_test(folder):
    earlier = SUBTOTAL.replace("(self):", "(self):  # FR-001")
    gutted = earlier.replace("self.assertEqual(shop.subtotal([2, 3]), 5)", "shop.subtotal([2, 3])")
    shop = work(start(folder, files={TESTS: HEAD + earlier}), case(BITES), code=BROKEN, old=gutted)
    assert "test_subtotal now fails in its old form" in shop.refused("advance")


def test_an_empty_function_and_a_test_that_it_exists_are_hollow(folder):
    stub = OLD + "\n\ndef free(amount):\n    pass\n"
    shop = work(start(folder, FREE), case("self.assertTrue(shop.free)"), code=stub)
    assert "[requirement-hollow]" in shop.refused("advance")


@pytest.mark.parametrize("reading", ["open(shop.__file__).read()", "open('shop.py').read()"])
def test_a_test_of_the_sources_text_proves_nothing(folder, reading):
    shop = work(start(folder), case(f"self.assertIn('>= 50', {reading})"), code=NEW)
    shop.sia("run")
    assert (row(shop)["status"], "reads the source's text" in row(shop)["reason"]) == ("passed", True)
