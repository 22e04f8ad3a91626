"""Projects that sia-package wrote open whole, and a damaged one is left exactly as it was."""

import json
import shutil
import subprocess

import pytest
from store.damage import (
    HARMLESS,
    HARMS,
    RECORD,
    Killer,
    cases,
    contents,
    contexts,
    read_only,
    remove,
    set_aside,
)
from support import (
    INSTRUCTIONS,
    INTAKE,
    PLAN,
    SHARED,
    SIA,
    SPEC,
    Scratch,
    codes,
    needs_shared,
    old_store,
    posix_only,
)

RUN = "20260112T093000Z-0a1b2c3d"
VIEWS = ("state.json", "rules.json", "events.jsonl")
STAGES = ["intake", "spec", "project-instructions", "skills", "plan", "execution", "feedback"]
DOCUMENTS = {
    "docs/intake.md": INTAKE,
    "docs/spec.md": SPEC,
    "AGENTS.md": INSTRUCTIONS,
    "docs/skills.md": "# Skills\n\nThe money skill covers rounding, and this work needs no other.\n",
    "docs/plan.md": PLAN,
}
RULE = {
    "id": "rule-0123456789",
    "text": "Ask before changing a price",
    "scope": "prices/*",
    "severity": "high",
    "error_class": "ownership",
    "source_event": "evt-000000000001",
    "evidence": "event 1",
    "introduced_at": "2026-01-12T09:31:00+00:00",
    "status": "active",
}


def at(minute):
    return f"2026-01-12T09:{minute}:00+00:00"


def event(number):
    return json.dumps(
        {"context": f"event {number}", "error_class": None, "id": f"evt-{number:012}", "outcome": "PASS"}
        | {"severity": "low", "signal_type": "review", "timestamp": at(30 + number)}
    )


def task(name, **more):
    folder = f".sia/runs/{RUN}/tasks/{name}"
    return {
        "id": name,
        "files": [f"{name}.py"],
        "status": "prepared",
        "prepared_at": at(45),
        "directory": folder,
        **more,
    }


def load(project, name):
    source = project.read(f".sia/{name}")
    return list(map(json.loads, source.splitlines())) if name.endswith("l") else json.loads(source)


def update(project, name, **keys):
    project.write(f".sia/{name}", json.dumps({**load(project, name), **keys}))


def assert_holds(new, old):
    """`new` may have more keys, at any depth, and differs in nothing else."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


@pytest.fixture
def old(folder):
    """An orchestrator project at execution, in the layout of sia-package 0.2.0."""
    for name, content in DOCUMENTS.items():
        folder.write(name, content)
    owners = dict.fromkeys(STAGES, "sia")
    config = {"schema_version": 1, "mode": "orchestrator", "stage_owners": owners, "created_at": at(30)}
    history = [
        {"stage": stage, "completed_at": at(35 + number), "evidence": [path]}
        for number, (stage, path) in enumerate(zip(STAGES, DOCUMENTS, strict=False))
    ]
    state = {"schema_version": 1, "run_id": RUN, "current_stage": "execution", "completed_stages": STAGES[:5]}
    state |= {
        "history": history,
        "tasks": {"total": task("total")},
        "integration": None,
        "updated_at": at(45),
    }
    for name, value in {"config.json": config, "state.json": state, "rules.json": [RULE]}.items():
        folder.write(f".sia/{name}", json.dumps(value, indent=2) + "\n")
    folder.write(".sia/events.jsonl", f"{event(1)}\n{event(2)}\n")
    folder.write(".sia/project.lock", "")
    folder.write(f".sia/runs/{RUN}/tasks/total/brief.md", "# Brief\n\nWrite `total`, for FR-001.\n")
    return folder


def assert_opens_whole(project):
    before, files = {name: load(project, name) for name in VIEWS}, contents(project / ".sia")
    assert project.sia("doctor")["findings"] == []
    assert contents(project / ".sia") == files
    result = project.call("status")
    assert result.err.count("sia: note:") == 1 and "[store-migrated]" in result.err
    assert result.json["findings"] == []
    for name in ("config.json", *VIEWS):
        assert (project / ".sia/local/backup" / name).read_bytes() == files[name]
    for name in ("cache", "local", *VIEWS):
        remove(project / ".sia" / name)
    assert project.sia("status") == result.json
    # sia-package did not move this time when only a task changed.
    assert load(project, "state.json")["updated_at"] >= before["state.json"].pop("updated_at")
    assert_holds({name: load(project, name) for name in VIEWS}, before)
    assert contents(project / ".sia").items() >= {name: files[name] for name in files.keys() - VIEWS}.items()
    assert project.sia("doctor")["findings"] == []


def test_an_old_store_opens_whole(old):
    assert_opens_whole(old)


@needs_shared
@pytest.mark.parametrize(
    "name", ["advisory", "planning-at-skills", "orchestrator-mid-execution", "orchestrator-complete"]
)
def test_the_stores_that_sia_package_wrote_open_whole(name, tmp_path):
    assert_opens_whole(old_store(name, tmp_path / name))


def test_evidence_is_bound_on_first_sight(old):
    old.replace("docs/spec.md", "ten percent", "five percent")
    assert old.sia("status")["drift"] == []
    old.replace("docs/spec.md", "five percent", "half")
    assert "reworded FR-002" in old.refused("advance")


def test_evidence_that_was_gone_at_first_sight_can_be_pointed_out(old):
    (old / "docs/spec.md").rename(old / "docs/moved.md")
    assert old.sia("next")["commands"] == ["sia amend --stage spec --evidence PATH"]
    assert old.sia("amend", "--stage", "spec", "--evidence", "docs/moved.md")["drift"] == []


@needs_shared
def test_a_change_in_mid_execution_is_carried_to_its_end(tmp_path):
    project = old_store("orchestrator-mid-execution", tmp_path / "mid")
    for name in (
        "src/cli.py",
        "tests/test_cli.py",
        "sdd/command-report.md",
        "sdd/command-review.md",
        "sdd/integration.md",
    ):
        shutil.copyfile(SHARED / "compat/stores/orchestrator-complete" / name, project / name)
    papers = ("--report", "sdd/command-report.md", "--review", "sdd/command-review.md")
    project.sia(
        "task",
        "finish",
        "--task",
        "command",
        *papers,
        "--reviewer-agent-id",
        "r",
        "--review-native-run-id",
        "r1",
    )
    project.sia("integration", "--evidence", "sdd/integration.md")
    assert project.sia("advance")["current_stage"] == "feedback"
    assert project.sia("advance")["completed_stages"] == STAGES
    assert project.sia("doctor")["findings"] == []


def test_two_clones_that_migrate_the_same_commit_merge_cleanly(old, tmp_path):
    old.commit()
    clone = old.clone(tmp_path / "clone")
    HARMLESS["CRLF"](clone / "docs/spec.md")
    for project, what in ((old, "ours"), (clone, "theirs")):
        advised = project.call("status").err.split("`")[1].split()
        project.git(*advised[1:])
        project.sia(*RECORD, what)
        project.commit()
    old.git("pull", "-q", "--no-rebase", "--no-edit", str(clone.root), "main")
    assert len(old.log_files()) == 3
    assert contexts(old) == ["event 1", "event 2", "ours", "theirs"]
    assert old.sia("doctor")["findings"] == []


@pytest.mark.parametrize("readers", [2, pytest.param(8, marks=pytest.mark.slow)])
def test_many_first_sights_at_once_migrate_once(old, readers):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    started = [subprocess.Popen([*SIA, "status"], cwd=old.root, **pipes) for _ in range(readers)]
    printed = [each.communicate() for each in started]
    assert "".join(err for _, err in printed).count("sia:") == 1
    assert {json.loads(out)["current_stage"] for out, _ in printed} == {"execution"}
    assert len(old.log_files()) == len(list((old / ".sia/local").glob("backup*"))) == 1


@posix_only
@pytest.mark.parametrize("kills", [3, pytest.param(60, marks=pytest.mark.slow)])
def test_a_migration_that_is_killed_is_finished_by_the_next_command(old, tmp_path, kills):
    before = {name: load(old, name) for name in VIEWS}
    copies = [
        Scratch(shutil.copytree(old.root, tmp_path / str(number)), git=False) for number in range(kills)
    ]
    with Killer() as killer:
        _, steps = killer.run(old, "status")
        for number, copy in enumerate(copies):
            assert killer.run(copy, "status", step=steps * (number + 1) // (kills + 2))[0] == -9
            assert copy.sia("doctor")["findings"] == []
            assert "[projection-rebuilt]" not in copy.call("status").err
            assert contents(copy / ".sia/log") == contents(old / ".sia/log")
            assert_holds({name: load(copy, name) for name in VIEWS}, before)


def test_what_later_versions_of_sia_package_added_is_kept(old):
    routing = {"plan_id": "plan-0123456789ab", "plan_hash": "9f" * 32, "status": "running"}
    tasks = {"total": task("total", status="implemented", risk="high"), "tax": task("tax", status="blocked")}
    tasks["discount"] = task("discount", status="reviewed", reviewed_at=at(45), estimated_tokens=9000)
    made = {"path": f".sia/runs/{RUN}/integration.md", "recorded_at": at(45), "covered_tasks": ["discount"]}
    manifests = {"evidence_manifest_sha256": "c4" * 32, "receipt_manifest": {"a.json": "d5" * 32}}
    update(
        old,
        "state.json",
        orchestration=routing,
        tasks=tasks,
        integration={**made, "evidence_sha256": "", **manifests},
    )
    update(old, "config.json", orchestration={"budget": {"max_tokens": 5}})
    old.write(".sia/rules.json", json.dumps([{**RULE, "forbid": "price ="}]))
    old.write(".sia/skills.json", '[{"name": "money"}]')
    old.write(f".sia/runs/{RUN}/dispatch-plan.json", "{}")
    for name, step in (("total", "implement"), ("discount", "implement"), ("discount", "review")):
        receipt = {"agent_id": f"{step}er", "native_run_id": f"{name}-{step}", "host": None}
        old.write(f".sia/runs/{RUN}/tasks/{name}/receipts/{name}-{step}.json", json.dumps(receipt))
    untouched = contents(old / ".sia", skipping=VIEWS)

    status = old.sia("status")
    assert status["orchestration"] == routing
    assert status["tasks"] == {"total": "dispatched", "tax": "prepared", "discount": "reviewed"}
    assert old.sia("doctor", "--fix")["repaired"] == []
    assert contents(old / ".sia").items() >= untouched.items()
    assert load(old, "rules.json")[0]["forbid"] == "price ="
    expected = {"total": {"risk": "high"}, "discount": {"review_dispatch": {"agent_id": "reviewer"}}}
    assert_holds(load(old, "state.json")["tasks"], expected)
    assert json.loads(old.log_files()[0].read_bytes())["records"][0]["imported"] == {
        "orchestration": routing,
        "tasks": {"total": {"status": "implemented"}, "tax": {"status": "blocked"}},
        "integration": manifests,
    }


@pytest.mark.parametrize("stamp", ["9999-12-31T00:00:00+00:00", "0001-01-01T00:00:00", "yesterday"])
def test_an_absurd_time_in_the_old_state_loses_nothing(old, stamp):
    update(old, "state.json", updated_at=stamp)
    old.sia(*RECORD, "afterwards")
    assert contexts(old) == ["event 1", "event 2", "afterwards"]


@pytest.mark.parametrize(("name", "harm"), cases(("config.json", "state.json", "rules.json")))
def test_a_damaged_old_store_is_refused_untouched_and_git_can_restore_it(old, name, harm):
    old.commit()
    HARMS[harm](old / ".sia" / name)
    before = contents(old / ".sia")
    for command in ("status", "advance"):
        assert f".sia/{name}" in old.refused(command, code=2 if name == "config.json" else 1)
    assert not old.sia("doctor", code=1)["ok"]
    assert contents(old / ".sia") == before
    if harm == "conflict" and name != "config.json":
        return  # either side may hold work, so a person must choose
    old.sia("doctor", "--fix")
    assert old.sia("status")["tasks"] == {"total": "prepared"}
    assert_holds(load(old, "rules.json"), [RULE])


@pytest.mark.parametrize(
    "keys", [{"current_stage": "spec"}, {"tasks": {"total": task("total", status="reviewed")}}]
)
def test_an_old_state_that_contradicts_itself_can_be_given_up_without_its_rules(old, keys):
    update(old, "state.json", **keys)
    assert "sia init --force" in old.sia("doctor", "--fix", code=1)["findings"][0]["fix"]
    assert old.sia("init", "--force", "--mode", "solo")["current_stage"] == "intake"
    assert_holds(load(old, "rules.json"), [RULE])
    assert contexts(old) == ["event 1", "event 2"]


@pytest.mark.parametrize("name", ["events.jsonl", "rules.json"])
def test_an_old_file_that_links_to_another_project_is_not_taken_in(old, tmp_path, name):
    (tmp_path / "theirs").write_text(old.read(f".sia/{name}").replace('"id": "', '"id": "theirs-'))
    (old / ".sia" / name).unlink()
    (old / ".sia" / name).symlink_to(tmp_path / "theirs")
    assert "symbolic link" in old.call("status").err
    copies = (each for each in (old / ".sia").rglob("*") if each.is_file() and not each.is_symlink())
    assert not any(b"theirs-" in each.read_bytes() for each in copies)


def test_both_sides_of_a_conflict_in_the_old_rules_are_kept(old):
    other = {**RULE, "id": "rule-9876543210"}
    old.write(
        ".sia/rules.json", f"<<<<<<< a\n{json.dumps([RULE])}\n=======\n{json.dumps([other])}\n>>>>>>> b\n"
    )
    old.sia("doctor", "--fix")
    old.sia("status")
    assert_holds(load(old, "rules.json"), [RULE, other])


@pytest.mark.parametrize(
    "lines",
    [
        '{0}\n{1}\n{{"id": "evt-1',
        '{0}\n{{"id": "evt-1{1}\n',
        "{0}\n\0\0\0\0\0\0\0\0{1}\n",
        "<<<<<<< HEAD\n{0}\n=======\n{1}\n>>>>>>> other\n",
        '{0}{1}{{"id',
    ],
)
def test_a_torn_event_is_skipped_and_no_whole_one_is_lost(old, lines):
    old.write(".sia/events.jsonl", lines.format(event(1), event(2)).encode())
    assert codes(old.sia("doctor", code=1)) == ["events-skipped"]
    assert "[events-skipped]" in old.call(*RECORD, "afterwards").err
    assert contexts(old) == ["event 1", "event 2", "afterwards"]
    assert old.sia("doctor")["findings"] == []


@pytest.mark.parametrize("harm", ["missing", "binary", "a folder", "a dangling link"])
def test_old_events_beyond_reading_do_not_hold_up_the_rest(old, harm):
    HARMS[harm](old / ".sia/events.jsonl")
    assert "[events-skipped]" in old.call("convergence").err
    old.sia(*RECORD, "afterwards")
    assert len(load(old, "events.jsonl")) == 1
    assert harm != "a folder" or b"mine" in set_aside(old)


@pytest.mark.parametrize("saved", HARMLESS)
def test_an_old_store_saved_by_another_editor_opens(old, saved):
    for name in ("config.json", *VIEWS):
        HARMLESS[saved](old / ".sia" / name)
    assert old.call("status").err.count("sia: note:") == 1
    assert contexts(old) == ["event 1", "event 2"]


@pytest.mark.parametrize("name", ["state.json", "config.json"])
def test_a_newer_old_store_is_refused_and_left_as_it_was(old, name):
    update(old, name, schema_version=99)
    before = contents(old / ".sia")
    for command in (("advance",), ("init", "--force")):
        assert "[store-too-new]" in old.refused(*command)
    assert codes(old.sia("doctor", "--fix", code=1)) == ["store-too-new"]
    assert contents(old / ".sia") == before


@needs_shared
@pytest.mark.parametrize("migrated", [False, True])
def test_an_advisory_store_keeps_counting_through_a_torn_line(tmp_path, migrated):
    project = old_store("advisory", tmp_path / "advisory")
    if migrated:
        project.sia("status")
    project.write(".sia/events.jsonl", project.read(".sia/events.jsonl") + '{"id": "evt-1')
    assert project.sia("convergence")["total_proposals"] == 3
    project.sia(*RECORD, "afterwards")
    assert len(load(project, "events.jsonl")) == 4
    remove(project / ".sia/events.jsonl")
    assert project.sia("convergence")["total_proposals"] == 4


def test_init_loses_no_rule_before_or_after_the_migration(old):
    for _ in range(2):
        old.sia("init", "--mode", "advisory", "--force")
        assert_holds(load(old, "rules.json"), [RULE])
        assert contexts(old) == ["event 1", "event 2"]


def test_an_old_store_is_found_from_a_subfolder(old):
    for _ in range(2):
        assert old.sia("status", cwd="docs")["root"] == str(old.root)
    assert not (old / "docs/.sia").exists()


def test_a_migrated_log_that_is_lost_for_good_still_leaves_its_rules(old):
    old.sia("status")
    for name in ("log", "cache"):
        remove(old / ".sia" / name)
    old.sia("doctor", "--fix")
    old.sia("status")
    assert_holds(load(old, "rules.json"), [RULE])


def test_an_old_store_that_cannot_be_written_says_so(old):
    assert "[store-unwritable]" in read_only(old, "status").err
