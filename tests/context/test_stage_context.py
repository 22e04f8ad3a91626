import subprocess
import sys

import pytest
from support import HOT_IMPORTS, INSTRUCTIONS, INTAKE, SPEC, UNITTEST

PLAN = """\
# Plan: order totals

- [ ] T001 Add up the prices of an order
  - Requirements: FR-001
  - Modify: `shop/totals.py`
- [ ] T002 Take the discount off large amounts
  - Requirements: FR-002
  - Modify: `shop/offers.py`
"""


def stock(project, mode="solo"):
    project.write("shop/totals.py", "def total(order):\n    return sum(item.price for item in order)\n")
    project.write("shop/offers.py", "def discount(amount):\n    return amount * percent\n")
    project.write("shop/till.py", "from shop import offers, totals\n")
    project.write("tests/test_totals.py", "from shop import totals\n\n\ndef test_it():\n    assert totals\n")
    project.write("Makefile", "lint:\n\truff check\n")
    project.sia("init", "--mode", mode, "--check", UNITTEST)
    return project


@pytest.fixture
def shop(folder):
    return stock(folder)


def files(packet):
    return [each["path"] for each in packet["files"]]


def test_each_stage_has_its_own_context(shop):
    def then(packet):
        printed = shop.call("next")
        assert len(printed.out.encode()) <= 4096 and printed.json["files"] == packet["files"]
        return printed.json

    assert "shop" in shop.sia("next")["map"][0]
    spec = then(shop.advance("docs/intake.md", INTAKE))
    assert set(files(spec)[:2]) == {"shop/totals.py", "shop/offers.py"} and spec["map"] == []
    instructions = then(shop.advance("docs/spec.md", SPEC))
    assert instructions["stack"]["lint"] == "make lint"
    assert instructions["map"][0] == "shop/: mostly python source files (3 in all)"
    skills = then(shop.advance("AGENTS.md", INSTRUCTIONS))
    assert [(each["path"], each["requirements"][0]) for each in skills["files"][:2]] == [
        ("shop/totals.py", "FR-001"),
        ("shop/offers.py", "FR-002"),
    ]
    assert "shop/offers.py::discount" in shop.call("skill", "context").out
    plan = then(shop.sia("advance", "--skip", "No skill is needed"))
    assert (plan["files"][0]["tests"], plan["files"][0]["dependents"]) == (["tests/test_totals.py"], 1)
    assert files(then(shop.advance("docs/plan.md", PLAN)))[0] == "shop/totals.py"


def test_ticking_a_box_moves_to_the_next_tasks_brief_with_no_write_and_few_imports(shop):
    shop.to_execution(plan=PLAN)
    kept = (shop.log_files(), shop.read(".sia/local/bearings.json"))
    shop.replace("docs/plan.md", "[ ] T001", "[x] T001")
    assert files(shop.sia("next"))[0] == "shop/offers.py"
    assert (shop.log_files(), shop.read(".sia/local/bearings.json")) == kept
    script = (
        "import json, os, sys; before = set(sys.modules); from sia.cli.entry import main;"
        "main(['next']); print(*set(sys.modules) - before, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=shop.root, capture_output=True, text=True)
    assert "shop/offers.py" in done.stdout
    assert {name for name in done.stderr.split() if name.partition(".")[0] != "sia"} <= HOT_IMPORTS


def test_a_late_task_of_a_long_plan_points_to_the_brief(shop):
    chores = "".join(
        f"- [ ] T1{n:02} Tidy the till, part {n}\n  - Modify: `shop/till.py`\n" for n in range(12)
    )
    shop.to_execution(plan=PLAN.replace("- [ ] T002", chores + "- [ ] T002"))
    shop.write("docs/plan.md", shop.read("docs/plan.md").replace("[ ]", "[x]", 13))
    packet = shop.sia("next")
    assert packet["next_task"]["id"] == "T002" and "sia brief" in packet["cautions"][0]


def test_a_quick_change_is_briefed_from_its_intent(shop):
    shop.sia("change", "start", "cut", "--quick", "Round the discount to a whole percent")
    assert files(shop.sia("next"))[0] == "shop/offers.py"


def test_a_prepared_task_is_briefed(folder):
    stock(folder, "orchestrator").to_execution(plan=PLAN)
    brief = folder.write(
        "b.md", "# Brief\n\nTake ten percent off large amounts, and test it. Touch nothing else at all.\n"
    )
    folder.sia("task", "prepare", "--task", "T002", "--brief", brief, "--files", "shop/offers.py")
    assert files(folder.sia("next"))[0] == "shop/offers.py"


def test_indexing_brings_the_context_up_to_date(shop):
    shop.advance("docs/intake.md", INTAKE)
    (shop / "shop/offers.py").rename(shop / "shop/deals.py")
    shop.write(".sia/local/bearings.json", "{damaged")
    assert files(shop.sia("next")) == []
    shop.sia("index")
    assert "shop/deals.py" in files(shop.sia("next"))


def test_a_large_project_is_told_to_index_and_is_not_kept_waiting(folder):
    for number in range(60):
        folder.write(f"data/{number}.bin", b"\0" * 100_000)
    assert "sia index" in stock(folder).sia("next")["cautions"][0]
    folder.sia("index")
    assert folder.sia("next")["cautions"] == []
