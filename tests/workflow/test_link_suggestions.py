import re
import shlex

import pytest
from support import SPEC

PLAN = """\
# Plan: order totals

- [ ] T001 Add up the prices of the items
  - Modify: `shop.py`
- [ ] T002 Take a ten percent discount off a large amount
  - Modify: `shop.py`
- [ ] T003 Publish the release notes
"""
TESTS = '''\
import shop


def test_large_amount_gets_a_discount():
    """Ten percent off."""
    assert shop.discount(200) == 180


def test_the_logo_is_blue():
    assert shop.LOGO == "blue"
'''
DISCOUNT = "tests/test_shop.py::test_large_amount_gets_a_discount"


@pytest.fixture
def shop(solo):
    solo.write("shop.py", "def discount(amount):\n    return amount\n")
    solo.write("tests/test_shop.py", TESTS)
    return solo


def suggested(project):
    return {
        (each["requirement"], each["target"]): each for each in project.sia("trace", "suggest")["suggestions"]
    }


def accept(project, suggestion):
    if suggestion["kind"] == "test":
        project.sia(*shlex.split(suggestion["accept"])[1:])
        return
    words, path, number = re.match(r"Add `(.*)` to the end of (.*):(\d+),", suggestion["accept"]).groups()
    lines = project.read(path).split("\n")
    lines[int(number) - 1] += f" {words}"
    project.write(path, "\n".join(lines))
    project.sia("amend")


def test_it_proposes_what_is_convincing_and_changes_nothing(shop):
    shop.to_execution(SPEC + "- FR-003: Receipts must be printed in French.\n", PLAN)
    before, found = shop.log_files(), suggested(shop)
    assert list(found) == [("FR-001", "T001"), ("FR-002", "T002"), ("FR-002", DISCOUNT)]
    assert {"discount", "percent"} <= set(found["FR-002", "T002"]["words"])
    assert found["FR-002", DISCOUNT]["reason"].endswith("; tests shop.py")
    assert shop.sia("trace", "suggest")["unmatched"] == ["FR-003"]
    assert shop.log_files() == before and shop.read("docs/plan.md") == PLAN


@pytest.mark.parametrize(
    "heading", ["- FR-00{}: ", "### Requirement {}\n\n", "### Requirement: Sums, part {}\n\n"]
)
def test_a_suggestion_that_is_accepted_becomes_a_link_and_is_not_made_again(shop, heading):
    shop.to_execution(re.sub(r"- FR-00(\d): ", lambda found: "\n" + heading.format(found[1]), SPEC), PLAN)
    for each in suggested(shop).values():
        accept(shop, each)
    rows = shop.sia("trace")["requirements"]
    assert [(row["tasks"], row["tests"]) for row in rows] == [(["T001"], []), (["T002"], [DISCOUNT])]
    assert suggested(shop) == {}


def test_with_no_spec_or_no_plan_yet_it_says_what_it_can(shop):
    assert suggested(shop) == {}
    shop.to_plan()
    assert list(suggested(shop)) == [("FR-002", DISCOUNT)]
