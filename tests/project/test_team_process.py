import pytest
from support import PLAN, SPEC, codes

from sia.changes import stages

DESIGN = "# Design\n\n## 1. Risks\n\nRounding may lose a cent.\n\n## **rollback**\n\nRevert the commit, as no data moves.\n"
PATH = "sdd/totals/design.md"


@pytest.fixture
def team(solo):
    solo.write("process/guide.md", "## Design\n\nAsk the architect.\n")
    solo.write(
        "process/blank.md", "# Design\n\n## Risks\n\nList what may go wrong.\n\n## Rollback\n\nSay how.\n"
    )
    design = {"name": "design", "after": "spec", "headings": ["Risks", "Rollback"]}
    design |= {"guide": "process/guide.md", "template": "process/blank.md"}
    solo.configure(stages={"drop": ["intake", "skills"], "add": [design]}, language="German")
    return solo


def to_design(team):
    team.sia("change", "start", "totals")
    team.write("sdd/totals/spec.md", SPEC)
    return team.sia("advance", "--all")


def test_an_added_stage_has_its_guide_template_and_headings(team):
    packet = to_design(team)
    assert packet["current_stage"] == "design" and "Write in German" in packet["action"]
    assert packet["guide"] == team.call("guide", "design").out == team.read("process/guide.md")
    assert packet["template"] == team.call("template", "design").out == team.read("process/blank.md")
    assert "Ask the architect" in team.call("guide").out and "## Intake" not in team.call("guide").out
    assert "evidence-required" in team.refused("advance")
    for content, code in (
        (team.read("process/blank.md"), "document-template"),
        (DESIGN.replace("rollback", "Later"), "heading-missing"),
        (DESIGN.replace("Rounding may lose a cent.", "List what may go wrong."), "heading-empty"),
        (DESIGN.replace("Rounding may lose a cent.", "<!-- later -->"), "heading-empty"),
        (DESIGN.replace("Rounding may lose a cent.", "{{the risks}}"), "heading-empty"),
    ):
        team.write(PATH, content)
        assert code in team.refused("advance", "--all")
    team.write(PATH, DESIGN)
    assert team.sia("advance", "--all")["passed"] == ["design", "project-instructions"]


def test_it_is_approved_amended_owned_and_gone_back_to(team):
    team.configure(approve=["design"])
    to_design(team)
    team.write(PATH, DESIGN)
    assert "approval-needed" in team.refused("advance", "--all")
    assert team.sia("approve", "design")["evidence"] == [PATH]
    team.sia("advance", "--all")
    team.replace(PATH, "a cent", "two cents")
    assert "evidence-changed" in team.refused("advance", "--all")
    team.sia("approve")
    assert team.sia("amend", "--stage", "design")["drift"] == []
    team.sia("owner", "--stage", "design", "--to", "bmad")
    assert team.sia("change", "back", "--to", "design")["current_stage_owner"] == "bmad"
    assert "wrong-stage" in team.refused("owner", "--stage", "desing", "--to", "bmad")


def test_a_change_keeps_the_stages_that_it_started_with(team):
    to_design(team)
    team.configure(stages={})
    team.write(PATH, DESIGN.replace("rollback", "Later"))
    assert "heading-missing" in team.refused("advance", "--all")
    assert team.sia("change", "start", "next")["current_stage"] == "intake"


def test_a_config_written_after_init_holds_for_the_first_change(team):
    assert team.sia("next")["current_stage"] == "spec"
    team.advance("spec.md", SPEC)
    team.configure(stages={})
    assert team.sia("status")["current_stage"] == "design"


@pytest.mark.slow
def test_a_stage_after_execution_cannot_end_a_change_on_untested_code(solo):
    solo.configure(stages={"add": [{"name": "review", "after": "execution"}]})
    solo.to_execution(plan=PLAN)
    solo.build()
    assert solo.sia("advance", "--all")["current_stage"] == "review"
    solo.write("sdd/change-1/review.md", "# Review\n\nThe sums and the discount were read with care.\n")
    solo.replace("shop.py", "0.9", "0.5")
    assert solo.sia("advance", "--all", code=2)["refused"].startswith("Passed: review. The feedback gate")
    solo.replace("shop.py", "0.5", "0.9")
    solo.sia("advance")
    assert solo.sia("status")["change_state"] == "finished"


def test_without_a_spec_the_gate_says_that_nothing_was_proven(solo):
    solo.configure(stages={"drop": ["spec", "plan", "feedback"]}, checks={"test": "true"})
    solo.sia("change", "start", "totals")
    assert solo.sia("advance", "--all")["current_stage"] == "execution"
    solo.write("shop.py", "total = sum\n")
    packet = solo.sia("advance", "--all")
    assert packet["change_state"] == "finished" and "spec-dropped" in codes(packet)


def test_added_stages_keep_the_configs_order():
    added = [{"name": "a", "after": "spec"}, {"name": "b", "after": "a"}, {"name": "c", "after": "spec"}]
    added += [{"name": "d", "before": "intake"}, {"name": "e", "after": "execution"}, {"name": "f"}]
    config = {
        "mode": "planning",
        "stages": {"add": added, "drop": ["spec", "skills", "project-instructions"]},
    }
    assert stages.of(config) == ("d", "intake", "a", "b", "c", "plan", "f")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"stages": {"drop": ["execution"]}}, "execution stage cannot be dropped"),
        ({"stages": {"drop": ["sepc"]}}, "stages.drop.0"),
        ({"stages": {"add": [{"name": "spec"}]}}, "already a stage named spec"),
        ({"stages": {"add": [{"name": "../x"}]}}, "stages.add.0.name"),
        ({"stages": {"add": [{"name": "x", "after": "y"}]}}, "y, which is no stage"),
        ({"stages": {"add": [{"name": "x", "after": "feedback"}]}}, "comes after feedback"),
        ({"stages": {"add": [{"name": "x", "after": "spec", "before": "plan"}]}}, "has both"),
        (
            {"stages": {"add": [{"name": "x", "before": "feedback"}], "drop": ["feedback"]}},
            "follows execution",
        ),
        ({"stages": {"add": [{"name": "x", "guide": "absent.md"}]}}, "guide of the x stage"),
        ({"stages": {"add": [{"name": "x", "template": "../outside.md"}]}}, "template of the x stage"),
        ({"stages": {"drop": ["spec"]}, "approve": ["spec"]}, "which is dropped"),
        ({"approve": ["desing"]}, "desing, which is no stage"),
        ({"stages": {"drop": ["feedback"]}, "mode": "advisory"}, "drops every stage"),
        ({"language": ""}, "language"),
    ],
)
def test_bad_config_is_refused_with_its_cause(solo, keys, cause):
    solo.configure(**keys)
    assert cause in solo.refused("change", "start", "totals")


def test_dropping_the_spec_stage_in_the_middle_of_the_work_is_a_weakening(built):
    built.configure(stages={"drop": ["spec"]})
    assert "the spec stage is dropped" in built.refused("advance")
