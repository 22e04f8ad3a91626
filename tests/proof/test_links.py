import pytest

from sia.changes import lookup
from sia.changes.plan import Plan
from sia.project.caller import Context
from sia.project.session import Session
from sia.proof import catalog, links, runs
from sia.proof.baseline import Baseline
from sia.proof.working_tree import Tree
from tests.support import CODE, SPEC, UNITTEST, Scratch

FILE = "tests/test_shop.py"
OPENING = "import unittest\n\nimport shop\n\n\nclass Test(unittest.TestCase):\n"
DROPPED = SPEC[SPEC.index("- FR-002") :]


def method(name, value, note=""):
    comment = f"    # {note}\n" if note else ""
    return f"{comment}    def test_{name}(self):\n        self.assertEqual(shop.total([{value}]), {value})\n"


def plan(*cited):
    tasks = (
        f"- [ ] T00{number} Work out part {number} of an order\n  - Requirements: {names}\n  - Modify: `{FILE}`\n"
        for number, names in enumerate(cited, 1)
    )
    return "# Plan: order totals\n\n" + "".join(tasks)


@pytest.fixture
def shop(tmp_path):
    shop = Scratch(tmp_path / "shop")
    shop.write("shop.py", CODE)
    shop.write(FILE, OPENING + method("old", 1))
    shop.commit()
    shop.sia("init", "--mode", "solo", "--check", UNITTEST)
    return shop


def append(shop, text):
    shop.write(FILE, (shop.read(FILE) + text).encode())


def linked(shop, requirement="FR-001"):
    """How each test is linked, with `?` when the link is not confirmed."""
    with Session(Context(cwd=str(shop.root)), thorough=True) as store:
        tree, change = Tree(store), lookup.require_current(store)
        known = catalog.build(tree, runs.standings(tree))
        found = links.find(Baseline.of(tree, change), change, Plan(store, change), known)[requirement]
    return {link.test.id.rpartition("::test_")[2]: link.by + "?" * (not link.confirmed) for link in found}


def suggested(shop):
    found = shop.sia("trace", "suggest")["suggestions"]
    return {
        (each["requirement"], each["target"].rpartition("::")[2]) for each in found if each["kind"] == "test"
    }


def reword(shop, old="add up", new="never add up"):
    shop.replace("docs/spec.md", old, new)
    shop.sia("amend")


def test_an_appended_test_does_not_link_its_neighbour(shop):
    shop.to_execution(plan=plan("FR-001"))
    append(shop, "    @unittest.skipIf(False, 'FR-001')\n" + method("new", 2))
    assert linked(shop) == {"new": "name"}


def test_the_plan_links_only_what_the_change_wrote(shop):
    shop.to_execution(plan=plan("FR-001"))
    written = method("new", 2) + method("other", 3, "FR-002")
    shop.write(FILE, OPENING + method("old", 4) + method("renamed", 1) + written)
    assert linked(shop) == {"new": "plan"}
    assert linked(shop, "FR-002") == {"other": "name"}
    assert ("FR-001", "test_old") in suggested(shop)


@pytest.mark.parametrize("cited", [["FR-001, FR-002"], ["FR-001", "FR-002"]])
def test_a_file_planned_for_several_requirements_gives_only_suggestions(shop, cited):
    shop.to_execution(plan=plan(*cited))
    append(shop, method("new", 2))
    assert linked(shop) == linked(shop, "FR-002") == {}
    assert {("FR-001", "test_new"), ("FR-002", "test_new")} <= suggested(shop)


@pytest.mark.slow
def test_an_id_in_a_mixin_links_the_test_of_each_heir(shop):
    shop.to_execution(plan=plan("FR-002"))
    shop.write("tests/mixins.py", "import shop\n\n\nclass Sums:\n" + method("sums", 2, "FR-001"))
    append(shop, "\n\nfrom mixins import Sums\n\n\nclass Heir(unittest.TestCase, Sums):\n    pass\n")
    shop.call("run")
    assert linked(shop) == {"sums": "name"}
    with Session(Context(cwd=str(shop.root)), thorough=True) as store:
        tree = Tree(store)
        (test,) = catalog.named(catalog.build(tree, runs.standings(tree)), "Sums::test_sums")
    assert (test.id, test.written_in) == (f"{FILE}::Heir::test_sums", "tests/mixins.py")
    assert [result["outcome"] for _, result in test.results] == ["passed"]


@pytest.fixture
def built(shop):
    shop.to_execution(plan=plan("FR-001"))
    append(shop, method("one", 2, "FR-001") + method("two", 3) + method("off", 4, "FR-002"))
    return shop


def test_a_rewording_leaves_its_tests_unconfirmed_until_linked_or_edited(built):
    reword(built)
    built.replace(FILE, "test_one(self):", "test_renamed(self):  # still right")
    assert linked(built) == {"renamed": "name?", "two": "plan?"}
    assert linked(built, "FR-002") == {"off": "name"}
    built.sia("trace", "link", "FR-001", "--test", "test_renamed")
    built.replace(FILE, "[3]), 3", "[3]), 0")
    assert linked(built) == {"renamed": "hand", "two": "plan"}
    reword(built, "never", "always")
    assert linked(built) == {"renamed": "hand?", "two": "plan?"}


@pytest.mark.slow
def test_a_test_edited_for_the_new_words_before_amending_needs_no_link(built):
    built.call("run")
    built.replace(FILE, "[3]), 3", "[3]), 0")
    reword(built)
    assert linked(built) == {"one": "name?", "two": "plan"}


def test_going_back_to_pass_the_spec_again_is_a_rewording(built):
    built.sia("change", "back", "--to", "spec", "--reason", "The sum was misunderstood")
    built.advance("docs/spec.md", SPEC.replace("add up", "never add up"))
    assert linked(built)["one"] == "name?"


@pytest.mark.parametrize(("words", "expected"), [("ten", "name"), ("twenty", "name?")])
def test_a_dropped_requirement_that_returns_in_other_words_is_reworded(built, words, expected):
    reword(built, DROPPED, "")
    built.write("docs/spec.md", SPEC.replace("ten percent", f"{words} percent"))
    built.sia("amend")
    assert linked(built, "FR-002") == {"off": expected}
