"""Whatever is done to a change, in whatever order, its invariants hold and `next` names a way forward."""

import json
import random
import shlex

import jsonschema
import pytest
from support import INSTRUCTIONS, INTAKE, PLAN, REPOSITORY, SPEC

SCHEMA = jsonschema.Draft202012Validator(json.loads((REPOSITORY / "docs/schemas/next.json").read_text()))
SKILLS = "# Skills\n\nNo project skill is needed, because the sums follow no special procedure.\n"
DOCUMENTS = {
    "intake": INTAKE,
    "spec": SPEC,
    "project-instructions": INSTRUCTIONS,
    "skills": SKILLS,
    "plan": PLAN,
}
FILES = ["shop.py", "tests/test_total.py", "tests/test_discount.py"]


def packet_of(project):
    printed = project.call("next", "--json").out
    assert len(printed.encode()) <= 4096
    assert printed == project.call("next", "--json").out
    SCHEMA.validate(json.loads(printed))
    return json.loads(printed)


def follow(project, packet):
    """Do what an obedient agent would."""
    command, stage = packet["commands"][0], packet["current_stage"]
    if "--stage" in command:
        stage = shlex.split(command)[3]
        command = command.replace("PATH", project.write(f"{stage}.md", DOCUMENTS[stage]))
    elif command == "sia amend":
        for each in packet["drift"]:
            project.write(f"{each['stage']}.md", DOCUMENTS[each["stage"]])
    elif stage in DOCUMENTS:
        command = f"sia advance --evidence {project.write(f'{stage}.md', DOCUMENTS[stage])}"
    else:
        command = packet["commands"][-1]
    project.sia(*shlex.split(command)[1:])


def disturb(project, packet, chance):
    stage = chance.choice(
        [stage for stage in DOCUMENTS if stage in (*packet["completed_stages"], packet["current_stage"])]
    )
    name = f"{stage}.md"
    edits = [
        lambda: project.write(
            name, DOCUMENTS[stage].replace("ten percent", "a tenth") + "\nOne more thought.\n"
        ),
        lambda: project.write(name, "TODO"),
        lambda: (project / name).unlink(missing_ok=True),
    ]
    chance.choice(edits)()
    commands = [
        ["amend"],
        ["advance"],
        ["advance", "--evidence", name],
        ["change", "back", "--to", stage],
        ["task", "done", "T002"],
    ]
    before = project.log_files()
    result = project.call(*chance.choice(commands))
    assert result.code == 0 or (result.code, project.log_files()) == (2, before), result.err


@pytest.mark.parametrize("seed", range(8))
def test_following_next_always_finishes_the_change(solo, seed):
    chance = random.Random(seed)
    solo.configure(checks={})
    for name in FILES:
        solo.write(name, "")
    for step in range(45):
        packet = packet_of(solo)
        assert packet["action"] and packet["commands"]
        assert packet["current_stage"] not in packet["completed_stages"]
        if packet["change_state"] == "finished":
            break
        disturb(solo, packet, chance) if step < 22 and chance.random() < 0.4 else follow(solo, packet)
    assert packet["change_state"] == "finished"


def test_each_document_stage_gets_its_guide_and_template(solo):
    for stage in ("intake", "spec", "project-instructions", "skills", "plan"):
        packet = packet_of(solo)
        assert (packet["current_stage"], packet["omitted"]) == (stage, {})
        assert packet["guide"] in solo.call("guide").out
        assert packet["template"] == (None if stage == "skills" else solo.call("template", stage).out)
        assert "document-template" in solo.refused(
            "advance", "--evidence", solo.write("blank.md", solo.call("template", stage).out)
        )
        follow(solo, packet)


def test_a_huge_plan_is_cut_to_fit_and_says_how_much(solo):
    tasks = "".join(
        f"- [x] T{n:03} Create `src/モジュール{n}.py` for part {n} of the order ({n * 7919})\n"
        for n in range(1, 400)
    )
    solo.to_execution(plan="# Plan\n\n" + tasks)
    packet = packet_of(solo)
    assert packet["guide"] and packet["next_task"]["id"] == "T001"
    assert len(packet["tasks"]) + packet["omitted"]["tasks"] == 399
