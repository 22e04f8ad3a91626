"""Every kind of damage to every file of a store: it is named, nothing is lost, and there is a way on."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from store.damage import HARMLESS, HARMS, RECORD, cases, contents, contexts, read_only, remove, set_aside
from support import PLAN, PYTHON, Scratch, codes

from sia.store import layout

TRUTH = ("config.json", "log/*.json", "runs/*/tasks/total/brief.md")
VIEWS = ("state.json", "rules.json", "events.jsonl")
LOCAL = ("current.json", "runs.json", "runs/*.json", "bases/*.json", "hashes.json", "projections.json")
OTHERS = (*(f"local/{name}" for name in LOCAL), ".gitignore", "project.lock", f"cache/{layout.INDEX}")
FOLDERS = ("log", "runs", "local", "local/tmp", "local/runs", "local/bases", "local/set-aside", "cache")


@pytest.fixture(scope="module")
def _original(tmp_path_factory):
    project = Scratch(tmp_path_factory.mktemp("original"))
    project.sia("init", "--check", f"{PYTHON} -c pass")
    project.to_execution()
    brief = project.write(
        "brief.md", "# Brief\n\nWrite `total` in shop.py, so that it adds up an order's prices.\n"
    )
    project.sia("task", "prepare", "--task", "total", "--brief", brief, "--files", "shop.py")
    project.sia(*RECORD, "first")
    project.sia(*RECORD, "second")
    project.sia("run")
    shutil.copy(project / ".sia/local/current.json", project / ".sia/local/hashes.json")
    shutil.rmtree(project / ".git/hooks", ignore_errors=True)
    return project, answers(project)


@pytest.fixture
def project(_original, tmp_path):
    """A change in mid-execution. Nothing is committed, so git cannot help."""
    copy = Scratch(shutil.copytree(_original[0].root, tmp_path / "copy"), git=False)
    copy.answers = _original[1]
    return copy


def answers(project):
    status = project.sia("status")
    kept = {key: status[key] for key in ("current_stage", "tasks", "run_id", "findings", "stage_owners")}
    return kept, project.sia("log")


def find(project, pattern):
    return sorted((project / ".sia").glob(pattern))[-1]


def examine(project, code):
    """The doctor's findings. Without --fix it may touch only the cache."""
    before = contents(project / ".sia", skipping="cache")
    report = project.sia("doctor", code=code)
    assert contents(project / ".sia", skipping="cache") == before
    assert report["ok"] is (code == 0) and report["repaired"] == []
    return codes(report)


def assert_recovers(project):
    project.sia("doctor", "--fix")
    assert examine(project, 0) == []
    assert answers(project) == project.answers
    project.sia(*RECORD, "afterwards")


@pytest.mark.parametrize(("name", "harm"), cases(TRUTH))
def test_damage_to_the_truth_stops_the_gate_until_it_is_restored(project, name, harm):
    path = find(project, name)
    whole = path.read_bytes()
    HARMS[harm](path)
    harmed = path.is_file() and path.read_bytes()
    if (name, harm) != ("log/*.json", "missing"):
        assert path.name in project.refused("advance", code=1 if name.startswith("log") else 2)
    assert examine(project, 1)
    assert_recovers(project)
    assert path.read_bytes() == whole
    assert not harmed or harmed in set_aside(project)


@pytest.mark.parametrize(("name", "harm"), cases(VIEWS))
def test_a_damaged_view_is_set_aside_rebuilt_and_reported(project, name, harm):
    path = find(project, name)
    whole = path.read_bytes()
    HARMS[harm](path)
    harmed = path.is_file() and path.read_bytes()
    assert examine(project, 0 if harm == "missing" else 1) == (
        [] if harm == "missing" else ["projection-edited"]
    )
    assert ("[projection-rebuilt]" in project.call("status").err) is (harm != "missing")
    assert path.read_bytes() == whole
    assert not harmed or harmed in set_aside(project)
    HARMS[harm](path)
    assert_recovers(project)


@pytest.mark.parametrize(("name", "harm"), cases(OTHERS))
def test_damage_to_anything_else_never_crashes_a_command(project, name, harm):
    HARMS[harm](find(project, name))
    if name.startswith("local") and harm != "missing":
        assert examine(project, 1) == ["leftover"]
    for command in ("next", "trace", "check", "run"):
        result = project.call(command)
        assert result.code == 0 or result.out or "Fix: sia doctor --fix" in result.err
    assert_recovers(project)


@pytest.mark.parametrize(("name", "saved"), cases((*TRUTH, *VIEWS, "local/current.json"), HARMLESS))
def test_a_file_saved_by_another_editor_is_not_damaged(project, name, saved):
    HARMLESS[saved](find(project, name))
    assert examine(project, 0) == []
    assert project.call("status").err == ""
    assert answers(project) == project.answers


@pytest.mark.parametrize(("name", "harm"), cases(FOLDERS, ("missing", "a file", "a link")))
def test_a_folder_that_is_gone_or_replaced(project, name, harm, tmp_path):
    path, outside = project / ".sia" / name, tmp_path / "outside"
    path.mkdir(exist_ok=True)
    path.rename(outside)
    before = contents(outside)
    if harm == "a file":
        path.write_text("in the way")
    elif harm == "a link":
        path.symlink_to(outside)
        assert "[store-link]" in project.refused(*RECORD, "misdirected", code=1)
    project.call("next")
    if harm != "missing" or name in ("log", "runs"):
        assert examine(project, 1)
    if harm == "a link" and name in ("log", "runs"):
        assert "Replace the link" in project.sia("doctor", "--fix", code=1)["findings"][0]["fix"]
        path.unlink()
        shutil.copytree(outside, path)
    assert_recovers(project)
    assert contents(outside) == before
    assert harm != "a file" or b"in the way" in set_aside(project)


def test_a_link_in_the_place_of_the_index_is_never_written_through(project, tmp_path):
    remove(project / ".sia/cache" / layout.INDEX)
    (project / ".sia/cache" / layout.INDEX).symlink_to(tmp_path / "elsewhere")
    assert "[store-link]" in project.refused("status", code=1)
    assert_recovers(project)
    assert not (tmp_path / "elsewhere").exists()


def test_a_failed_run_that_is_edited_into_a_pass_counts_as_no_run(project):
    project.configure(checks={"test": "exit 1"})
    project.call("run")
    project.replace(".sia/local/runs.json", '"status": "failed"', '"status": "passed"')
    assert project.sia("status")["last_runs"] == {"test": None}


def test_rows_taken_out_of_the_index_are_found(project):
    project.sia("status")
    with closing(sqlite3.connect(project / ".sia/cache" / layout.INDEX, isolation_level=None)) as db:
        db.execute("DELETE FROM record WHERE type = 'change.started'")
    assert examine(project, 1) == ["index-damaged"]
    assert_recovers(project)


@pytest.mark.parametrize("name", ["mine.json", "{}.bak", "00000000000001-0123456789abcdef.json"])
def test_a_renamed_transaction_gets_its_name_back(project, name):
    path = project.log_files()[2]
    path.rename(path.with_name(name.format(path.name)))
    remove(project / ".sia/cache")
    assert examine(project, 1) == ["log-damaged"]
    assert_recovers(project)


def test_a_spare_copy_of_a_transaction_is_only_a_leftover(project):
    shutil.copy(project.log_files()[-1], f"{project.log_files()[-1]}.orig")
    assert examine(project, 0) == ["leftover"]
    assert_recovers(project)


@pytest.mark.parametrize("git", [True, False])
def test_transactions_deleted_before_any_commit_come_back_even_after_later_commands(project, git):
    if not git:
        remove(project / ".git")
    for path in project.log_files()[2], *project.log_files()[-2:]:
        path.unlink()
    assert contexts(project) == []
    assert examine(project, 1) == ["log-missing"] * 3
    assert_recovers(project)


def test_a_log_that_was_thrown_away_for_a_new_init_stays_away(project):
    remove(project / ".sia/log")
    for name in ("config.json", *VIEWS):
        remove(project / ".sia" / name)
    project.sia("init", "--mode", "solo")
    assert examine(project, 0) == []


@pytest.mark.parametrize("harm", ["missing", "truncated"])
def test_git_has_a_copy_when_nothing_else_has(project, harm):
    project.commit()
    for name in ("cache", "local", "../brief.md"):
        remove(project / ".sia" / name)
    for name in TRUTH:
        HARMS[harm](find(project, name))
    assert_recovers(project)


def test_a_lost_log_is_not_mistaken_for_an_old_store(project):
    remove(project / ".sia/log")
    project.write(".sia/log/notes.json", "{}")
    project.write(".sia/state.json", "{")
    assert "[log-missing]" in project.refused("status", code=1)
    assert_recovers(project)


def test_a_log_lost_beyond_recovery_still_leaves_its_events(project):
    remove(project / ".sia/log")
    remove(project / ".sia/cache")
    assert examine(project, 1) == ["log-missing"]
    assert "2 events" in project.sia("doctor", "--fix")["repaired"][0]
    assert contexts(project) == ["first", "second"]
    assert project.sia("next")["current_stage"] == "intake"


def test_an_edited_transaction_with_no_copy_anywhere_can_be_moved_out(project):
    path = project.log_files()[-2]
    path.write_text(path.read_text().replace("first", "forged"))
    remove(project / ".sia/cache")
    assert "move it out of .sia/log" in project.sia("doctor", "--fix", code=1)["findings"][0]["fix"]
    path.unlink()
    assert contexts(project) == ["second"]


def test_a_config_lost_beyond_recovery_is_made_anew_and_says_what_that_costs(project):
    remove(project / ".sia/local")
    project.write(".sia/config.json", "{}")
    assert "set its checks, gates and approvals again" in project.sia("doctor", "--fix")["repaired"][0]
    assert answers(project) == project.answers


@pytest.mark.parametrize("name", ["state.json", "config.json"])
def test_a_newer_store_is_refused_and_left_as_it_was(project, name):
    project.write(
        f".sia/{name}", json.dumps({**json.loads(project.read(f".sia/{name}")), "schema_version": 99})
    )
    before = contents(project / ".sia")
    for command in (("advance",), ("status",), ("init", "--force")):
        assert "[store-too-new]" in project.refused(*command)
    assert codes(project.sia("doctor", "--fix", code=1)) == ["store-too-new"]
    assert contents(project / ".sia") == before


@pytest.mark.slow
@pytest.mark.parametrize("fresh", [True, False])
def test_a_read_only_checkout_answers_and_says_why_it_cannot_write(project, fresh, tmp_path):
    project.write("docs/plan.md", PLAN.replace("[ ]", "[x]"))
    if fresh:
        project.commit()
        project = project.clone(tmp_path / "clone")
    assert read_only(project, "next").json["current_stage"] == "execution"
    assert "[store-unwritable]" in read_only(project, *RECORD, "refused").err
    project.write(".sia/state.json", "{")
    assert codes(read_only(project, "doctor", "--fix").json) == ["projection-edited", "store-unwritable"]
