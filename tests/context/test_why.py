import json

from noted_shop import Clock, ids, note, shop, words
from support import PLAN, SPEC, UNITTEST

from sia.changes import evidence
from sia.store.store import Store
from sia.workflow import superseded_decisions


def test_why_gives_the_rules_and_notes_of_a_file_and_follows_a_rename(solo, monkeypatch):
    shop(solo)
    rule = solo.learn("Keep money in cents", "--scope", "shop/*.py")["id"]
    elsewhere = solo.learn("Write plain words", "--scope", "docs/*")["id"]
    old = note(solo, "decision", "Add with floats", "--about", "shop/cart.py::total")
    new = solo.sia("note", "supersede", old, "--title", "Round each item first")["id"]
    lesson = note(solo, "lesson", "Empty carts crashed the page", "--about", "shop/cart.py::count")
    folder = note(solo, "convention", "Modules hold plain functions", "--about", "shop")
    note(solo, "bug", "Halves go the wrong way", "--about", "shop/prices.py")
    solo.git("mv", "shop/cart.py", "shop/basket.py")
    solo.replace("shop/basket.py", "len(items)", "len(list(items))")

    why = solo.sia("why", "basket.py", cwd="shop")
    assert ids(why["rules"])[0] == rule and elsewhere not in ids(why["rules"])
    assert [(each["id"], each["about"], each["freshness"]) for each in why["decisions"] + why["lessons"]] == [
        (new, "shop/basket.py::total", "fresh"),
        (lesson, "shop/basket.py::count", "stale"),
    ]
    assert ids(why["notes"]) == [folder]
    assert [(each["edge"], each["status"]) for each in why["related"]] == [
        (f"{new} supersedes {old}", "superseded")
    ]
    assert new in solo.read(".sia/local/note-uses.json")
    assert "Round each item first" in words(solo, monkeypatch, "why", "shop/basket.py")

    symbol = solo.sia("why", "shop/basket.py::total")
    assert (ids(symbol["decisions"]), symbol["lessons"], ids(symbol["notes"])) == ([new], [], [folder])
    for name in ("shop", "."):
        whole = solo.sia("why", name, "--limit", "1")
        assert (len(whole["rules"]), whole["omitted"]["notes"]) == (1, 1)
    assert rule in ids(solo.sia("why", "shop")["rules"])
    unwritten = solo.sia("why", "tax.py", cwd="shop")
    assert (unwritten["path"], unwritten["exists"], ids(unwritten["notes"])) == (
        "shop/tax.py",
        False,
        [folder],
    )
    assert rule in ids(unwritten["rules"])
    assert "outside-project" in solo.refused("why", "../other.py")


def test_outside_content_is_quoted_and_the_past_can_be_asked(solo, monkeypatch):
    shop(solo)
    clock = Clock(monkeypatch)
    old = note(solo, "decision", "Add with floats", "--about", "shop/cart.py")
    then = clock.tick()
    solo.sia("note", "retract", old)
    outside = note(
        solo, "research", "Banks round halves to even", "--about", "shop/cart.py", "--trust", "outside"
    )
    assert solo.sia("why", "shop/cart.py")["notes"] == []
    solo.sia("memory", "promote", outside)
    (found,) = solo.sia("why", "shop/cart.py")["notes"]
    assert "title" not in found and found["quoted_data"].startswith("Banks round")
    assert solo.sia("why", "shop/cart.py", "--paranoid")["notes"] == []
    assert ids(solo.sia("why", "shop/cart.py", "--as-of", then)["decisions"]) == [old]


def test_requirements_outlive_their_change_but_not_its_plan(built):
    assert [(each["id"], each["tasks"]) for each in built.sia("why", "shop.py")["requirements"]] == [
        ("FR-001", ["T001"])
    ]
    built.sia("advance")
    built.advance(
        "docs/feedback.md",
        "# Feedback\n\nThe totals came out right, and nothing needed to be corrected on the way.\n",
    )
    assert [each["state"] for each in built.sia("why", "tests")["requirements"]] == ["finished"] * 2
    built.write("docs/plan.md", PLAN.replace("Add up the prices", "Tax the sum").replace("shop.py", "tax.py"))
    assert built.sia("why", "tax.py")["requirements"] == []


def test_a_planned_file_has_its_skill_and_its_owner(folder):
    folder.sia("init", "--mode", "orchestrator", "--check", UNITTEST)
    folder.to_execution()
    skill = {
        "name": "order-totals",
        "description": "How totals are computed. Use when changing the total of an order.",
        "body": "Add the prices with `sum`, then take the discount off. Test an empty order, and one of exactly 100.",
        "requirements": [{"source": "docs/spec.md", "quote": "must add up the prices of all the items"}],
        "paths": ["shop.py"],
    }
    folder.sia("skill", "write", "--spec-json", json.dumps(skill))
    brief = folder.write(
        "b.md", "# Brief\n\nWrite `total` in shop.py, with a unit test for an empty order and a full one.\n"
    )
    folder.sia("task", "prepare", "--task", "T001", "--brief", brief, "--files", "shop.py")
    why = folder.sia("why", "shop.py")
    assert [(each["task"], each["status"]) for each in why["claims"]] == [("T001", "prepared")]
    assert why["skills"][0].endswith("order-totals/SKILL.md") and ids(why["requirements"]) == ["FR-001"]
    assert folder.sia("why", "other.py")["claims"] == folder.sia("why", "other.py")["skills"] == []


def test_a_gate_warns_of_a_decision_that_no_longer_holds(solo):

    old = note(solo, "decision", "Keep orders in flat files", "--source", "docs/adr/0003-flat-files.md")
    new = note(solo, "decision", "SQLite is the store", "--source", "docs/adr/0007-sqlite.md")
    solo.sia("note", "supersede", old, "--by", new)

    def lines(text):
        with Store(str(solo.root)) as store:
            store.refresh()
            found = superseded_decisions.findings(
                store, evidence.offered(store, [solo.write("a.md", f"# A\n\n{text}\n")])
            )
        return [each["line"] for each in found]

    for cited in (
        old,
        "ADR-0003",
        "decision 3",
        "[it](adr/0003-flat-files.md)",
        "keep orders in\nflat files",
    ):
        assert lines(f"We go by what was settled,\nwhich is {cited}.\n\nAgain: {cited}.") == [4], cited
    assert lines("- ADR-0007 is new.\n- Follow ADR 3.") == [4]
    for fine in (
        "ADR-0003 was superseded.",
        "ADR-0003 gave way to ADR-0007.",
        f"{old}, then {new}",
        "ADR-0030",
        "decision 3.5",
    ):
        assert lines(fine) == [], fine

    solo.advance(
        "docs/intake.md",
        "# Intake\n\nShop staff add up each order by hand and often get the discount wrong.\n",
    )
    passed = solo.advance("docs/spec.md", SPEC + "\nOrders are stored as ADR-0003 says.\n")
    (warned,) = [each for each in passed["findings"] if each["code"] == "decision-superseded"]
    assert (warned["severity"], warned["line"]) == ("warning", 10) and new in warned["message"]
