import subprocess
import sys

from noting import add, own_home  # noqa: F401
from support import CODE, HOT_IMPORTS, INSTRUCTIONS, INTAKE, PLAN, SPEC


def notes(solo):
    result = solo.call("next")
    assert result.code == 0 and len(result.out.encode()) <= 4_096
    return {each["id"]: each for each in result.json.get("notes", [])}


def test_a_decision_reaches_a_later_change_survives_a_rename_and_goes_stale(solo):
    solo.write("shop.py", CODE)
    solo.commit()
    text = "Rejected: stacking coupons, which made orders free."
    name = add(solo, "Take at most ten percent off", "--text", text, "--about", "shop.py::discount")["id"]
    add(solo, "Icons are square", "--about", solo.write("icons.css", "i { width: 1em }\n"))
    solo.sia("change", "abandon", "--reason", "Decided")
    solo.sia("change", "start", "loyalty")
    solo.advance(
        "docs/intake.md", "# Intake\n\nLoyal customers should get a bigger discount on large amounts.\n"
    )
    assert {key: each["freshness"] for key, each in notes(solo).items()} == {name: "fresh"}
    assert "stacking coupons" in notes(solo)[name]["text"]
    solo.git("mv", "shop.py", "pricing.py")
    assert notes(solo)[name]["freshness"] == "fresh"
    solo.sia("index")
    assert notes(solo)[name]["freshness"] == "fresh"
    solo.replace("pricing.py", "sum(prices)", "sum(prices, 0)")
    assert notes(solo)[name]["freshness"] == "fresh"
    solo.replace("pricing.py", "0.9", "0.8")
    assert notes(solo)[name]["freshness"] == "stale"


def test_each_stage_is_given_its_kinds_of_note(solo):
    solo.write("shop.py", CODE)
    rejected = add(solo, "Order discounts are floats")["id"]
    decision = solo.sia("note", "supersede", rejected, "--title", "Order discounts are whole cents")["id"]
    convention = add(solo, "Name tests after behaviour", kind="convention")["id"]
    lesson = add(solo, "Clear the build folder first", kind="lesson")["id"]
    bug = add(solo, "The discount is applied twice", "--about", "shop.py::discount", kind="bug")["id"]
    assert decision in notes(solo)
    solo.advance("docs/intake.md", INTAKE)
    assert notes(solo).keys() == {decision, rejected}
    assert decision in notes(solo)[rejected]["rejected"]
    assert solo.advance("docs/spec.md", SPEC)["current_stage"] == "project-instructions"
    assert notes(solo).keys() == {convention, lesson}
    solo.advance("AGENTS.md", INSTRUCTIONS)
    assert notes(solo).keys() == {convention, lesson}
    solo.sia("advance", "--skip", "No skill is needed")
    assert notes(solo).keys() >= {convention, bug}
    solo.advance("docs/plan.md", PLAN)
    assert bug in notes(solo)
    assert [each["id"] for each in solo.sia("brief", "Change shop.py")["notes"]].count(bug) == 1
    solo.sia("note", "retract", bug)
    assert bug not in notes(solo)


def test_next_stays_small_and_quick_with_many_long_notes(solo):
    solo.write("shop.py", CODE)
    solo.to_plan()
    for number in range(8):
        title = f"Rule {number}: order total discount " + "é漢" * 80
        add(solo, title, "--text", "漢字 " * 500, *["--about", "shop.py"] * (number % 2), kind="convention")
    assert notes(solo)
    script = (
        "import json, sys; before = set(sys.modules); from sia.cli.entry import main; main(['next']);"
        "print(*set(sys.modules) - before, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=solo.root, capture_output=True, text=True)
    assert '"notes"' in done.stdout
    assert {name for name in done.stderr.split() if name.partition(".")[0] != "sia"} <= HOT_IMPORTS
