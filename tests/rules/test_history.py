"""A verdict follows what git holds: the index, every commit of a branch, and records that were merged or rebased."""

import time

import pytest
from support import UNITTEST, codes, unittest_file

from sia.base import clock

KEY = "AKIA" + "Q3ZT7YU2OP4SD5GH"
HOUR = 3600


@pytest.fixture
def guarded(solo):
    solo.write("infra/main.tf", "".join(f"line{number} = 1\n" for number in range(9)))
    solo.rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    solo.commit()
    return solo


def lift(project, rule, scope="infra/"):
    project.sia("rule", "override", "--id", rule, "--scope", scope, "--reason", "Meant")


@pytest.mark.parametrize("step", [["override", "--scope", "infra/"], ["retire"]])
def test_a_rule_is_lifted_for_a_commit_only_by_a_record_in_it(guarded, step):
    guarded.sia("rule", *step, "--id", guarded.rule, "--reason", "Meant")
    guarded.git("add", guarded.write("infra/main.tf", "region = 2\n"))
    guarded.git("add", "-N", ".sia")
    [finding] = guarded.sia("check", "--staged", code=2)["findings"]
    assert finding["code"] == "rule-broken" and "git add .sia" in finding["fix"]
    guarded.git("add", ".sia")
    assert guarded.sia("check", "--staged")["findings"] == []
    (guarded / ".sia/log" / guarded.log_files()[-1].name).unlink()
    assert guarded.sia("check", "--staged")["findings"] == []


def test_a_correction_that_is_not_staged_holds_and_so_does_its_override(solo):
    solo.commit()
    rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    solo.git("add", solo.write("infra/main.tf", "region = 2\n"))
    assert codes(solo.sia("check", "--staged", code=2)) == ["rule-broken"]
    lift(solo, rule)
    assert solo.sia("check", "--staged")["findings"] == []


@pytest.mark.parametrize("working", ["never_touch: [docs/]\n", "never_touch: ["])
def test_the_working_policy_does_not_judge_a_commit(solo, working):
    solo.commit()
    solo.git("add", solo.write("docs/a.md", "A"))
    solo.write(".sia/policy.yml", working)
    assert solo.sia("check", "--staged")["findings"] == []


def test_a_store_that_git_has_never_held_judges_as_it_is(solo):
    solo.write(".sia/policy.yml", "never_touch: [docs/]\n")
    solo.git("add", solo.write("docs/a.md", "A"))
    assert codes(solo.sia("check", "--staged", code=2)) == ["rule-broken"]


def test_the_staged_config_decides(solo):
    solo.write("tests/test_total.py", unittest_file("total", "True"))
    solo.configure(gates="strict")
    solo.commit()
    sound = solo.read(".sia/config.json")
    solo.git("rm", "-q", "tests/test_total.py")
    solo.replace(".sia/config.json", ', "gates": "strict"', "")
    assert codes(solo.sia("check", "--staged", code=2)) == ["test-weakened"]
    solo.git("add", solo.write(".sia/config.json", "{"))
    solo.write(".sia/config.json", sound)
    assert "config-damaged" in solo.call("check", "--staged").err


@pytest.mark.parametrize("way", ["edited", "deleted", "ignored"])
def test_a_secret_is_found_after_it_was_taken_out(solo, way):
    solo.write("old.py", f"KEY = '{KEY[:-1]}J'\n")
    solo.commit()
    solo.git("switch", "-qc", "topic")
    solo.git("mv", "old.py", "moved.py")
    solo.write("settings.py", f"KEY = '{KEY}'\n")
    solo.commit()
    leaked = solo.git("rev-parse", "HEAD")[:10]
    if way == "edited":
        solo.write("settings.py", "KEY = None\n")
    elif way == "deleted":
        solo.git("rm", "-q", "settings.py")
    else:
        solo.git("rm", "-q", "--cached", "settings.py")
        solo.write(".gitignore", "settings.py\n")
    solo.commit()
    [finding] = solo.sia("check", "--base", "main", code=2)["findings"]
    assert finding["path"] == "settings.py" and leaked in finding["message"] and KEY not in str(finding)
    lift(solo, finding["rule"], "settings.py")
    assert solo.sia("check", "--base", "main")["findings"] == []


@pytest.mark.parametrize("is_set_up_first", [True, False])
@pytest.mark.parametrize("command", ["true", UNITTEST + " -k total"])
def test_a_check_that_is_weakened_in_the_commit_of_its_plan_is_seen(solo, tmp_path, is_set_up_first, command):
    solo.write("README.md", "A shop")
    solo.git("add", "." if is_set_up_first else "README.md")
    solo.git("commit", "-qm", "Start")
    solo.to_execution()
    solo.build()
    solo.configure(checks={"test": command})
    solo.commit()
    clone = solo.clone(tmp_path / "ci")
    for base in ([], ["--base", "HEAD~1"]):
        found = clone.sia("check", *base, code=2)["findings"]
        assert [each["severity"] for each in found if each["code"] == "check-weakened"] == ["error"]


@pytest.mark.parametrize(("command", "is_seen"), [("true", True), ("make check", False)])
def test_so_is_one_weakened_just_before_but_not_one_that_was_corrected(solo, tmp_path, command, is_seen):
    solo.commit()
    solo.configure(checks={"test": command})
    solo.sia("change", "start", "fix", "--quick", "Make one small edit")
    solo.commit()
    assert ("check-weakened" in codes(solo.clone(tmp_path / "ci").call("check").json)) == is_seen


@pytest.mark.parametrize("is_repeated_last", [True, False])
def test_the_later_of_a_retirement_and_a_repeated_correction_holds(
    guarded, tmp_path, monkeypatch, is_repeated_last
):
    steps = {
        "retires": lambda: guarded.sia("rule", "retire", "--id", guarded.rule, "--reason", "Not needed"),
        "repeats": lambda: guarded.learn("Never touch infra", "--scope", "infra/", "--never-touch"),
    }
    for branch in sorted(steps, reverse=is_repeated_last):
        guarded.git("switch", "-qc", branch, "main")
        steps[branch]()
        guarded.commit()
    guarded.git("switch", "-q", "retires")
    assert guarded.is_clear("--scope", "infra/main.tf") != is_repeated_last
    guarded.git("merge", "-q", "--no-edit", "repeats")
    for project in (guarded, guarded.clone(tmp_path / "clone")):
        assert project.is_clear("--scope", "infra/main.tf") != is_repeated_last
    if is_repeated_last:
        steps["retires"]()
        assert guarded.is_clear("--scope", "infra/main.tf")


@pytest.fixture
def lifted(guarded, monkeypatch):
    """An override that was given, and then used, three hours ago. The main line has moved on since."""
    guarded.git("switch", "-qc", "topic")
    then = time.time() - 3 * HOUR
    with monkeypatch.context() as earlier:
        earlier.setattr("sia.project.overrides.time.time", lambda: then)
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            earlier.setenv(name, clock.stamp(then))
        lift(guarded, guarded.rule)
        guarded.replace("infra/main.tf", "line0 = 1", "line0 = 2")
        guarded.commit()
    guarded.git("switch", "-q", "main")
    guarded.replace("infra/main.tf", "line8 = 1", "line8 = 2")
    guarded.commit()
    guarded.git("switch", "-q", "topic")
    return guarded


@pytest.mark.parametrize("way", ["rebase", "merge"])
def test_an_override_used_in_time_outlives_a_rebase_but_covers_no_later_edit(lifted, tmp_path, way):
    lifted.git(way, "-q", "main")
    assert lifted.sia("check", "--base", "main")["findings"] == []
    assert lifted.clone(tmp_path / "ci").sia("check", "--base", "origin/main")["findings"] == []
    lifted.replace("infra/main.tf", "line4 = 1", "line4 = 2")
    assert codes(lifted.sia("check", "--base", "main", code=2)) == ["rule-broken"]
    lifted.git("commit", "-qa", "--amend", "--no-edit")
    assert codes(lifted.sia("check", "--base", "main", code=2)) == ["rule-broken"]


def test_it_outlives_a_squash_too(lifted):
    lifted.git("reset", "-q", "--soft", "HEAD~1")
    assert lifted.sia("check", "--staged")["findings"] == []
    lifted.commit()
    assert lifted.sia("check", "--base", "main")["findings"] == []


def test_nothing_personal_or_private_is_committed(folder):
    folder.write("shop.py", "def total(prices):\n    return 0\n")
    folder.sia("init", "--mode", "orchestrator", "--check", UNITTEST)
    rule = folder.learn("Keep zebras out of totals", "--personal", "--forbid", "zebra", "--scope", "shop.py")[
        "id"
    ]
    shared = folder.learn("Round every total", "--scope", "shop.py")["id"]
    bug = ("--kind", "bug", "--about", "shop.py", "--private")
    note = folder.sia("note", "add", "--title", "The zebra order breaks the total of prices", *bug)["id"]
    folder.to_execution()
    folder.sia("task", "import")
    folder.sia("rule", "sync")
    folder.write("shop.py", "zebra = 1\n")
    assert not folder.is_clear("--scope", "shop.py", "--text", "zebra")
    folder.sia("rule", "override", "--id", rule, "--scope", "shop.py", "--reason", "One zebra will do")
    assert folder.is_clear("--scope", "shop.py", "--text", "zebra")
    folder.write("shop.py", "")
    folder.commit()
    committed = folder.git("show", "HEAD")
    assert shared in folder.git("show", "HEAD", "--", ".sia/runs")
    assert [each for each in ("zebra", rule, note) if each in committed] == []
