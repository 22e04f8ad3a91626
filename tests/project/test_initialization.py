import json
import shlex

import pytest
from support import INTAKE, Scratch

import sia

STAGES = ["intake", "spec", "project-instructions", "skills", "plan", "execution", "feedback"]
EVENT = ["--signal", "review", "--context", "Too long", "--severity", "low"]


@pytest.mark.parametrize(
    ("mode", "stages"),
    [("solo", STAGES), ("orchestrator", STAGES), ("planning", STAGES[:5]), ("advisory", ["feedback"])],
)
def test_each_mode_starts_at_its_first_stage(folder, mode, stages):
    status = folder.sia("init", "--mode", mode)
    assert (status["mode"], status["current_stage"], status["completed_stages"]) == (mode, stages[0], [])
    assert status["stage_owners"] == dict.fromkeys(stages, "sia")


def test_the_default_mode_is_orchestrator(folder):
    assert folder.sia("init")["mode"] == "orchestrator"


def test_init_detects_the_project_and_writes_only_its_own_folder(folder):
    folder.write("go.mod", "module example.test/shop\n")
    folder.write("shop_test.go", "package shop\n")
    folder.write("openspec/project.md", "# Ours\n")
    folder.commit()
    assert folder.sia("init", "--mode", "solo")["detected_frameworks"] == {"openspec": ["openspec"]}
    assert json.loads(folder.read(".sia/config.json"))["checks"]["test"]["command"] == "go test -json ./..."
    assert folder.git("status", "--short") == "?? .sia/\n"


def test_a_second_init_is_refused_but_may_set_the_check(solo):
    solo.advance("docs/intake.md", INTAKE)
    assert "already initialized" in solo.refused("init", "--mode", "solo")
    assert solo.sia("init", "--check", "make test")["current_stage"] == "spec"
    assert json.loads(solo.read(".sia/config.json"))["checks"]["test"]["command"] == "make test"


def test_force_starts_again_and_keeps_events_and_the_users_settings(solo):
    first = solo.advance("docs/intake.md", INTAKE)["run_id"]
    solo.sia("record", "--outcome", "pass", *EVENT)
    solo.configure(ours={"keep": 1}, approve=["spec"])
    status = solo.sia("init", "--mode", "planning", "--force")
    assert (status["current_stage"], status["mode"]) == ("intake", "planning")
    assert status["run_id"] != first
    assert solo.sia("convergence")["passes"] == 1
    config = json.loads(solo.read(".sia/config.json"))
    assert (config["ours"], config["approve"]) == ({"keep": 1}, ["spec"])


def test_a_subfolder_finds_the_project_and_gets_no_stray_store(solo):
    solo.write("src/deep/a.py", "")
    assert solo.sia("status", cwd="src/deep")["root"] == str(solo.root.resolve())
    assert "already part of" in solo.refused("init", cwd="src")
    assert not (solo / "src/.sia").exists()


def test_a_monorepo_holds_several_projects(solo):
    solo.write("api/pyproject.toml", "[project]\nname = 'api'\n")
    solo.write("web/index.html", "")
    solo.sia("init", "--mode", "planning", cwd="api")
    solo.sia("--root", "web", "init", "--mode", "advisory")
    assert [solo.sia("status", cwd=name)["mode"] for name in (".", "api", "web")] == [
        "solo",
        "planning",
        "advisory",
    ]


def test_another_repository_inside_the_project_is_not_part_of_it(solo):
    assert "not initialized" in Scratch(solo / "vendor/other").refused("status")


def test_a_check_with_a_secret_is_not_written(folder):
    assert "secret" in folder.refused("init", "--check", "TOKEN=ghp_" + "a1B2" * 9 + " make test")
    assert not (folder / ".sia").exists()


def test_a_stage_can_be_handed_to_another_tool(folder):
    folder.sia("init", "--mode", "planning")
    assert folder.sia("owner", "--stage", "intake", "--to", "bmad")["stage_owners"]["intake"] == "bmad"
    assert "bmad" in folder.sia("next")["action"]
    assert "no execution stage" in folder.refused("owner", "--stage", "execution", "--to", "bmad")


def test_events_are_counted_by_class_and_lose_their_secrets(solo):
    token = "ghp_" + "a1B2" * 9
    solo.sia("record", "--outcome", "pass", *EVENT)
    event = solo.sia("capture", *EVENT, "--error-class", "style", "--context", f"It printed {token}")
    assert event["context"] == "It printed [REDACTED]"
    assert not any(token in file.read_text() for file in solo.log_files())
    assert solo.sia("convergence")["by_error_class"]["style"]["rate_per_proposal"] == 0.5
    assert "error class" in solo.refused("record", "--outcome", "deviation", *EVENT)
    assert "--context is blank" in solo.refused("record", "--outcome", "pass", *EVENT, "--context", " ")


def test_the_log_says_who_did_what(solo, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    solo.advance("docs/intake.md", INTAKE)
    first, second = solo.sia("log")["entries"]
    assert (first["user"], first["agent"], first["summary"]) == (
        "tester",
        None,
        "started change-1 in solo mode",
    )
    assert (second["agent"], second["summary"]) == ("claude", "passed intake on docs/intake.md")
    assert solo.sia("log", "--limit", "1")["entries"] == [second]


def test_the_library_answers_as_the_command_does(folder):
    project = sia.Project(folder.root)
    project.init(mode="solo", check="true")
    assert project.advance(folder.write("intake.md", INTAKE)) == folder.sia("next") == project.next()
    with pytest.raises(sia.Refusal) as refusal:
        project.advance()
    assert refusal.value.findings[0]["code"] == "evidence-required"
    assert project.start_change("fix", "Stop the crash on an empty order", quick=True)["change"] == "fix"
    assert project.run()["ok"] and project.check(rerun=True)["ok"]
    assert project.trace()["requirements"] == [] and project.amend()["change"] == project.status()["change"]


def test_force_stays_in_solo_mode_and_a_new_check_is_logged(solo):
    assert solo.sia("init", "--force")["mode"] == "solo"
    solo.sia("init", "--check", "make test")
    assert solo.sia("log")["entries"][-1]["summary"] == "set check test to: make test"


def test_a_template_is_written_to_a_new_file_only(folder):
    assert folder.call("template", "spec", "--output", "sdd/new/spec.md").code == 0
    assert folder.read("sdd/new/spec.md") == folder.call("template", "spec").out
    assert "already exists" in folder.refused("template", "plan", "--output", "sdd/new/spec.md")


def test_a_template_goes_where_next_says_from_any_folder(solo):
    (solo / "src").mkdir()
    assert (
        str(solo / "sdd/spec.md") in solo.call("template", "spec", "--output", "sdd/spec.md", cwd="src").out
    )
    solo.call("template", "spec", "--output", "./spec.md", cwd="src")
    assert solo.read("sdd/spec.md") == solo.read("src/spec.md")


def test_the_fixes_for_a_slip_at_the_start_can_be_followed(solo):
    assert '"mode": "planning"' in solo.refused("init", "--mode", "planning")
    assert "start NAME --quick 'Fix the refund'" in solo.refused(
        "change", "start", "--quick", "Fix the refund"
    )
    (found,) = solo.sia("change", "start", "refund", "--quick")["findings"]
    for command in (
        found["fix"].replace("WHAT THE FIX IS FOR", "Refunds must keep their cents").split("`")[1::2]
    ):
        solo.sia(*shlex.split(command)[1:])
    assert "keep their cents" in solo.sia("next")["action"]


def test_a_template_is_not_written_among_gits_files(solo):
    assert "own files" in solo.refused("template", "spec", "--output", ".git/spec.md")
