"""The store follows whatever git does to it, and reading it leaves git nothing to report."""

import json
import shutil
import time

import pytest
from store.damage import RECORD, contexts
from support import INTAKE, SPEC, Scratch, codes

READS = (
    ("status",),
    ("next",),
    ("status", "--line"),
    ("log",),
    ("trace",),
    ("check",),
    ("convergence",),
    ("doctor",),
)


def note(project, what):
    project.sia(*RECORD, what)
    project.commit(what)


def stage(project):
    result = project.call("status")
    assert result.err == ""
    assert json.loads(project.read(".sia/state.json"))["current_stage"] == result.json["current_stage"]
    return result.json["current_stage"]


def test_reads_leave_a_checkout_and_its_clone_clean(built, tmp_path):
    built.commit()
    for project in (built, built.clone(tmp_path / "clone")):
        for command in READS:
            project.call(*command)
        assert project.git("status", "--porcelain") == ""


def test_a_pull_and_a_checkout_move_the_stage_and_the_views(solo, tmp_path):
    solo.commit()
    clone = solo.clone(tmp_path / "clone")
    assert stage(clone) == "intake"
    solo.advance("intake.md", INTAKE)
    solo.commit()
    clone.git("pull", "-q")
    assert stage(clone) == "spec"
    clone.git("checkout", "-q", "HEAD~")
    assert stage(clone) == "intake"
    assert clone.sia("doctor")["findings"] == []
    clone.git("checkout", "-q", "main")
    assert stage(clone) == "spec"


@pytest.mark.requirement
def test_branches_merge_without_a_conflict_and_the_next_write_joins_them(solo):
    solo.commit()
    solo.git("switch", "-qc", "other")
    note(solo, "theirs")
    solo.git("switch", "-q", "main")
    note(solo, "ours")
    assert contexts(solo) == ["ours"]
    solo.git("merge", "-q", "--no-edit", "other")
    note(solo, "joined")
    assert contexts(solo) == ["theirs", "ours", "joined"]
    assert len(json.loads(solo.log_files()[-1].read_bytes())["parents"]) == 2
    assert solo.sia("doctor")["findings"] == []


def test_a_revert_takes_a_record_out_and_the_doctor_does_not_put_it_back(solo):
    for each in ("first", "regretted", "third"):
        note(solo, each)
    solo.git("revert", "--no-edit", "HEAD~")
    assert contexts(solo) == ["first", "third"]
    report = solo.sia("doctor", "--fix")
    assert (codes(report), report["repaired"]) == (["parent-missing"], [])


def test_a_stash_is_not_damage(solo):
    solo.commit()
    solo.sia(*RECORD, "for later")
    solo.git("stash", "-qu")
    assert contexts(solo) == []
    assert solo.sia("doctor", "--fix")["repaired"] == []
    solo.git("stash", "pop")
    assert contexts(solo) == ["for later"]


def test_a_cherry_pick_without_the_start_of_its_change_is_only_a_warning(solo):
    solo.commit()
    solo.git("switch", "-qc", "other")
    solo.sia("change", "start", "export")
    solo.commit()
    solo.advance("intake.md", INTAKE)
    note(solo, "picked")
    solo.git("switch", "-q", "main")
    solo.git("cherry-pick", "other")
    assert (stage(solo), contexts(solo)) == ("intake", ["picked"])
    assert set(codes(solo.sia("doctor"))) == {"parent-missing"}


@pytest.mark.parametrize("years", [-30, 1, 9000])
def test_a_wrong_clock_does_not_reorder_what_was_done(solo, monkeypatch, years):
    solo.advance("intake.md", INTAKE)
    wrong = time.time_ns() + years * 365 * 86_400 * 10**9
    with monkeypatch.context() as patch:
        patch.setattr(time, "time_ns", lambda: wrong)
        solo.advance("spec.md", SPEC)
    solo.sia("change", "back", "--to", "spec")
    shutil.rmtree(solo / ".sia/cache")
    assert stage(solo) == "spec"
    assert len(solo.sia("log")["entries"]) == 4


def test_a_commit_from_before_init_has_no_project_and_git_is_offered_no_cache(folder):
    folder.write("README.md", "# Shop\n")
    folder.commit()
    folder.sia("init", "--mode", "solo")
    folder.commit()
    folder.git("checkout", "-q", "HEAD~")
    assert "[not-initialized]" in folder.refused("status")
    assert folder.git("status", "--porcelain", "-uall", ".sia/cache", ".sia/local") == ""
    folder.git("checkout", "-q", "main")
    assert stage(folder) == "intake"


def test_a_conflict_in_the_config_is_named_and_both_sides_are_kept(solo):
    solo.commit()
    solo.git("switch", "-qc", "other")
    solo.configure(team="billing")
    solo.commit()
    solo.git("switch", "-q", "main")
    solo.configure(gates="strict")
    solo.commit()
    with pytest.raises(AssertionError, match="CONFLICT"):
        solo.git("merge", "other")
    assert ".sia/config.json:1 cannot be used: it holds git conflict markers" in solo.refused("status")
    solo.sia("doctor", "--fix")
    assert json.loads(solo.read(".sia/config.json")).items() >= {"team": "billing", "gates": "strict"}.items()


def test_a_conflict_in_a_stored_copy_is_settled_by_the_log(folder):
    folder.sia("init")
    folder.to_execution()
    folder.commit()
    for branch, how in (("theirs", "with a loop"), ("ours", "with the built-in sum")):
        folder.git("switch", "-qc", branch, "main")
        brief = folder.write(
            f"{branch}.md", f"# Brief\n\nWrite `total` in shop.py, adding up prices {how}.\n"
        )
        folder.sia("task", "prepare", "--task", "total", "--brief", brief, "--files", "shop.py")
        folder.commit()
    with pytest.raises(AssertionError, match="CONFLICT"):
        folder.git("merge", "theirs")
    assert "copy-edited" in codes(folder.sia("doctor", code=1))
    folder.sia("doctor", "--fix")
    assert next(folder.root.glob(".sia/runs/*/tasks/total/brief.md")).read_text() == folder.read("ours.md")


@pytest.mark.parametrize("place", [".", "apps/[id]"])
def test_a_branch_from_before_init_does_not_take_the_views(folder, place):
    folder.write(f"{place}/README.md", "# Shop\n")
    folder.commit()
    folder.git("branch", "old")
    folder.sia("init", "--mode", "solo", cwd=place)
    folder.commit()
    folder.git("switch", "-q", "old")
    assert (folder / place / ".sia/state.json").exists()
    assert folder.git("status", "--porcelain") == ""


def test_an_empty_folder_named_git_is_no_repository(tmp_path):
    (tmp_path / ".git").mkdir()
    plain = Scratch(tmp_path / "plain", git=False)
    plain.sia("init", "--mode", "solo")
    plain.learn("No prints")
    plain.write("a.py", "def one(): ...\n")
    assert "no-history" in plain.refused("code", "history", "one")
    assert list((tmp_path / ".git").iterdir()) == []
