"""The store is committed, whatever rules for other files say."""

import json

import pytest
from orchestrating import prepare
from support import codes

RULES = ["log/", "runs\ntasks/", "*.json\n*.yml\n*.md", ".gitignore", ".*", "*\n!*/\n!*.py", "/*\n!/src"]
# As the last release wrote it.
EARLIER = "/cache/\n/local/\n/project.lock\n/state.json\n/rules.json\n/events.jsonl\n/skills.json\n"


def committable(project):
    return sorted(project.git("ls-files", "--cached", "--others", "--exclude-standard", ".sia").split())


def whole(project):
    held = (
        each for name in ("log", "runs") for each in (project / ".sia" / name).rglob("*") if each.is_file()
    )
    settings = (f".sia/{name}" for name in (".gitattributes", ".gitignore", "config.json", "policy.yml"))
    return sorted([*settings, *(str(each.relative_to(project.root)) for each in held)])


@pytest.mark.parametrize("source", [".gitignore", ".git/info/exclude", "../global"])
@pytest.mark.parametrize("rule", RULES)
def test_no_rule_hides_a_new_store(folder, rule, source):
    folder.git("config", "core.excludesFile", str(folder.root.parent / "global"))
    folder.write(source, rule)
    folder.sia("init")
    folder.write(".sia/runs/a/tasks/b/brief.md", "Do it.\n")
    assert committable(folder) == whole(folder)
    assert (folder / ".gitignore").exists() == (source == ".gitignore")


def test_a_tasks_papers_are_committed(folder):
    folder.write(".gitignore", "*.md\n*.json\ntasks\n")
    folder.sia("init")
    folder.to_execution()
    prepare(folder, "a")
    assert committable(folder) == whole(folder)


@pytest.mark.parametrize("rule", ["log/", ".*"])
@pytest.mark.parametrize("step", [("doctor", "--fix"), ("change", "start", "next")])
def test_an_older_store_is_mended_by_its_next_write(solo, step, rule):
    solo.write(".sia/.gitignore", EARLIER)
    assert solo.sia("doctor")["findings"] == []
    solo.write(".gitignore", rule)
    assert codes(solo.sia("doctor")) == ["git-setup"]
    solo.sia(*step)
    assert (committable(solo), solo.sia("doctor")["findings"]) == (whole(solo), [])


def test_a_rule_that_names_the_store_is_obeyed_and_pointed_out(folder):
    folder.write(".gitignore", ".sia/\n")
    assert "other clones" in folder.call("init").err
    assert (committable(folder), folder.read(".gitignore")) == ([], ".sia/\n")


def test_every_key_but_the_version_and_the_mode_has_a_default(solo):
    solo.write(".sia/config.json", json.dumps({"schema_version": 1, "mode": "solo"}))
    assert set(solo.sia("status")["stage_owners"].values()) == {"sia"}
    solo.to_execution()
    assert (solo.sia("status")["current_stage_owner"], solo.sia("doctor")["findings"]) == ("sia", [])
    assert solo.sia("owner", "--stage", "execution", "--to", "bmad")["stage_owners"] == {"execution": "bmad"}
