"""An edit that no hook saw is still caught: when staged, in CI, and at the gate."""

import os
import subprocess

import pytest
from support import CODE, UNITTEST, Scratch, codes, unittest_file

from sia.base import manifests
from sia.workflow import diff_check

KEY = "AKIA" + "QWERTYUIOPASDFGH"
PROJECT = {
    "infra/main.tf": "region = 1\n",
    "src/a.py": "print('old')\n",
    "LICENSE": "MIT\n",
    "package.json": '{"dependencies": {"a": "1"}}',
}
# A rule, an edit that breaks it, and one that comes close.
CASES = {
    "never-touch": (
        ["--never-touch", "--scope", "infra/"],
        {"infra/main.tf": None, "main.tf": "region = 1\n"},
        {"infra.md": "Notes"},
    ),
    "require-review": (["--require-review", "--scope", "*.sql"], {"db/é 1.sql": "drop"}, {"db/1.py": ""}),
    "forbid": (
        ["--forbid", r"print\(", "--scope", "src/"],
        {"src/b.py": "print(2)\n"},
        {"src/a.py": "if x:\r\n    print('old')\r\n"},
    ),
    "require-tests": (
        ["--require-tests", "--scope", "src/"],
        {"src/a.py": "x = 2\n"},
        {"src/a.py": "x = 2\n", "tests/test_a.py": "y = 1\n"},
    ),
    "require-file": (["--require-file", "LICENSE"], {"LICENSE": None}, {"LICENSE": "MIT licence\n"}),
    "max-lines": (
        ["--max-lines", "3", "--scope", "src/"],
        {"src/b.py": "1\n2\n3\n4\n"},
        {"src/b.py": "1\n2\n3\n"},
    ),
    "no-secrets": (
        ["--no-secrets"],
        {"src/b.py": f"KEY = '{KEY}'\n"},
        {"src/b.py": "KEY = os.environ['KEY']\n"},
    ),
    "no-new-dependency": (
        ["--no-new-dependency"],
        {"package.json": '{"dependencies": {"a": "1", "b": "1"}}'},
        {"package.json": '{"dependencies": {"a": "2"}}'},
    ),
}


def apply(project, edits):
    for name, content in edits.items():
        (project / name).unlink() if content is None else project.write(name, content.encode())


@pytest.mark.parametrize("kind", CASES)
@pytest.mark.parametrize("is_bad", [True, False])
def test_each_check_gives_one_verdict_everywhere(folder, kind, is_bad):
    flags, bad, good = CASES[kind]
    apply(folder, PROJECT)
    folder.sia("init", "--mode", "solo", "--check", "true")
    rule = folder.learn("The rule", *flags)["id"]
    folder.commit()
    folder.sia("change", "start", "fix", "--quick", "Make one small edit")
    apply(folder, bad if is_bad else good)
    assert folder.sia("check", "--staged")["ok"]
    folder.git("add", "-A")
    for scope in (["--staged"], ["--base", "HEAD", "--rerun"], []):
        verdict = folder.sia("check", *scope, code=2 if is_bad else 0)
        assert [each["rule"] for each in verdict["findings"]] == [rule] * is_bad
        assert KEY not in str(verdict)
    assert rule in folder.refused("advance") if is_bad else folder.sia("advance")


@pytest.mark.parametrize("git", [True, False])
def test_the_gate_needs_no_commit_and_blames_no_older_line(tmp_path, git):
    project = Scratch(tmp_path, git=git)
    project.write("a.py", f"print('old')\nKEY = '{KEY}'\n")
    project.sia("init", "--mode", "solo", "--check", "true")
    project.learn("No prints", "--forbid", r"print\(")
    project.learn("No secrets", "--no-secrets")
    project.sia("change", "start", "fix", "--quick", "Make one small edit")
    project.write("a.py", project.read("a.py") + "print('new')\n")
    reason = project.refused("advance")
    assert "a.py:3 adds forbidden text" in reason and "secret" not in reason


def test_what_is_staged_is_judged_and_not_the_working_copy(solo):
    solo.learn("No prints", "--forbid", r"print\(")
    solo.git("add", solo.write("a.py", "print(1)\n"))
    solo.write("a.py", "")
    assert codes(solo.sia("check", "--staged", code=2)) == ["rule-broken"]


def test_edits_merged_in_from_the_main_line_are_not_this_changes(solo):
    solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")
    solo.commit()
    solo.git("switch", "-qc", "topic")
    solo.configure(checks={"test": "test -f a.py"})
    solo.sia("change", "start", "fix", "--quick", "Make one small edit")
    solo.write("a.py", "x = 1\n")
    solo.commit()
    solo.git("switch", "-q", "main")
    solo.write("infra/main.tf", "region = 2\n")
    solo.commit()
    solo.git("switch", "-q", "topic")
    solo.git("merge", "-q", "--no-commit", "main")
    assert solo.sia("check", "--staged")["ok"]
    solo.commit()
    assert solo.sia("advance")["findings"] == []


def test_a_sign_off_holds_in_ci_after_it_expires_but_not_for_later_edits(solo, tmp_path, monkeypatch):
    rule = solo.learn("Review migrations", "--scope", "db/", "--require-review")["id"]
    solo.commit()
    solo.write("db/1.sql", "create")
    with monkeypatch.context() as long_ago:
        long_ago.setattr("sia.project.overrides.time.time", lambda: 1_000_000_000)
        solo.sia("rule", "override", "--id", rule, "--scope", "db/1.sql", "--reason", "Read it")
    solo.commit()
    clone = solo.clone(tmp_path / "ci")
    assert clone.sia("check", "--base", "HEAD~1")["ok"]
    clone.write("db/1.sql", "drop")
    assert codes(clone.sia("check", "--base", "HEAD~1", code=2)) == ["review-needed"]


@pytest.mark.parametrize(
    ("weaken", "code"),
    [
        (lambda project: project.replace(".sia/policy.yml", "  - git reset --hard\n", ""), "policy-weakened"),
        (lambda project: (project / ".sia/policy.yml").unlink(), "policy-weakened"),
        (lambda project: project.configure(checks={}), "check-weakened"),
        (lambda project: project.sia("init", "--check", "true"), "check-weakened"),
        (lambda project: project.configure(checks={"test": UNITTEST + " || true"}), "check-weakened"),
        (lambda project: project.configure(checks={"test": UNITTEST + " -k total"}), "check-weakened"),
    ],
)
def test_a_change_cannot_pass_by_weakening_its_judges(built, weaken, code):
    built.commit()
    weaken(built)
    built.git("add", "-A")
    assert codes(built.sia("check", "--staged", code=2)) == [code]
    assert code in built.refused("advance")
    safeguard = "keep-policy" if code == "policy-weakened" else "keep-checks"
    built.sia("rule", "override", "--id", safeguard, "--scope", ".sia/", "--reason", "Meant")
    assert codes(built.sia("check", "--staged", code=2)) == [code]
    built.git("add", "-A")
    assert built.sia("check", "--staged")["findings"] == []


@pytest.mark.parametrize("is_committed", [False, True])
def test_nor_in_a_clone_that_did_not_see_execution_begin(built, tmp_path, is_committed):
    built.commit()
    clone = built.clone(tmp_path / "clone")
    clone.configure(checks={"test": "true"})
    if is_committed:
        clone.commit()
    assert "check-weakened" in clone.refused("advance")


def test_a_check_that_was_corrected_before_execution_is_not_held_against_a_clone(folder, tmp_path):
    folder.sia("init", "--mode", "solo", "--check", "make test")
    folder.commit()
    folder.sia("change", "start", "totals")
    folder.sia("init", "--check", UNITTEST)
    folder.to_execution()
    folder.build()
    folder.commit()
    assert folder.clone(tmp_path / "clone").sia("advance")["current_stage"] == "feedback"


@pytest.mark.parametrize(
    ("name", "is_due"),
    [("a.cxx", True), ("a.hh", True), ("a.pm", True), ("a.R", True), ("a.css", False), ("Gemfile", False)],
)
def test_tests_are_required_for_code_in_any_known_language(solo, name, is_due):
    solo.learn("Test it", "--require-tests", "--scope", "src/")
    solo.git("add", solo.write(f"src/{name}", "1\n"))
    assert solo.call("check", "--staged").code == 2 * is_due


def test_tightening_is_not_weakening(built):
    built.commit()
    built.replace(".sia/policy.yml", "  # - infra/", "  - infra/")
    built.configure(gates="strict", checks={"unit": UNITTEST, "lint": "ruff check"})
    built.git("add", "-A")
    assert built.sia("check", "--staged")["findings"] == []


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"tests/test_total.py": None}, ["test-weakened"]),
        (
            {
                "tests/test_total.py": unittest_file("total", "True").replace(
                    "    def", "    @unittest.skip('x')\n    def"
                )
            },
            ["test-weakened"],
        ),
        ({"tests/test_total.py": None, "tests/test_sums.py": unittest_file("total", "True")}, []),
        ({"tests/test_total.py": unittest_file("sum", "shop.total([1, 2]) == 3")}, []),
        ({"tests/test_other.py": None}, ["test-weakened"]),
    ],
)
def test_deleting_or_skipping_a_test_is_flagged(built, edits, expected):
    built.write("tests/test_other.py", unittest_file("other", "True"))
    built.commit()
    apply(built, edits)
    built.git("add", "-A")
    assert codes(built.sia("check", "--staged", code=2 if expected else 0)) == expected


def test_a_message_that_claims_passing_tests_with_no_fresh_run_only_warns(built):
    built.configure(gates="strict")
    built.commit()
    message = built.write(".git/MESSAGE", "Add totals\n\nAll tests pass.\n")
    assert codes(built.sia("check", "--strict", "--message", message)) == ["claim-unbacked"]
    built.sia("run")
    assert built.sia("check", "--message", message)["findings"] == []
    built.write("shop.py", CODE + "# tidy\n")
    built.commit("Tidy up, tests are green")
    assert "claim-unbacked" in codes(built.sia("check", "--base", "HEAD~1", code=2))
    assert built.sia("check", "--base", "HEAD~1", "--rerun")["ok"]


@pytest.mark.parametrize(
    ("message", "is_claim"),
    [
        ("Fix sums; all 42 tests passing", True),
        ("Tests: 12 passed", True),
        ("No new warnings, and the test suite passes.", True),
        ("Passes all tests", True),
        ("Tests do not pass yet", False),
        ("Run the deploy only if tests pass", False),
        ("Make the test pass a timeout to the client", False),
        ("Add tests for password reset", False),
        ("Fix flaky test passing wrong args", False),
        ("Make tests pass on Windows", False),
    ],
)
def test_what_counts_as_a_claim(message, is_claim):
    assert (diff_check.claim_of_passing_tests(message) is not None) == is_claim


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "pyproject.toml",
            '[project]\ndependencies = ["A_b>=1"]\n[project.optional-dependencies]\nx = ["c[d]"]\n'
            '[tool.setuptools]\npackages = ["own"]',
            {"a-b", "c"},
        ),
        (
            "Cargo.toml",
            '[dependencies]\nserde = { version = "1" }\n[target.x.dev-dependencies]\nrand = "1"',
            {"serde", "rand"},
        ),
        ("requirements-dev.txt", "# pins\n-r base.txt\nRequests==2  # http\n", {"requests"}),
        (
            "go.mod",
            "module a.test/m\nrequire (\n\ta.test/x v1.0.0\n\ta.test/y v1.0.0 // indirect\n)\n",
            {"a.test/x"},
        ),
        ("Gemfile", "gem 'rails'\n# gem 'old'\n", {"rails"}),
        ("package.json", '{"devDependencies": {"jest": "1"}, "scripts": {"x": "y"}}', {"jest"}),
        ("package.json", "{", set()),
    ],
)
def test_manifests_are_read(name, content, expected):
    assert manifests.declared(name, content) == expected


def commit(project, message="Work"):
    project.git("add", "-A")
    return subprocess.run(["git", "commit", "-qm", message], cwd=project.root, capture_output=True, text=True)


@pytest.mark.parametrize(
    "own", ["#!/bin/sh\necho ran > .git/own\nexit 0\n", "#!/usr/bin/env python3\nopen('.git/own', 'w')\n"]
)
def test_git_hooks_stop_a_commit_and_keep_the_users_own(solo, own):
    os.chmod(solo / solo.write(".git/hooks/pre-commit", own), 0o755)
    solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")
    assert {each["status"] for each in solo.sia("git-hooks", "install")["hooks"]} == {"installed"}
    assert {each["status"] for each in solo.sia("git-hooks", "install")["hooks"]} == {"unchanged"}
    warned = commit(solo, "All tests pass")
    assert warned.returncode == 0 and "claim-unbacked" in warned.stderr
    assert (solo / ".git/own").exists()
    solo.write("infra/main.tf", "")
    assert "is protected" in commit(solo).stderr
    solo.sia("git-hooks", "remove")
    assert solo.read(".git/hooks/pre-commit") == own and not (solo / ".git/hooks/commit-msg").exists()
    assert commit(solo).returncode == 0


@pytest.mark.slow
def test_git_hooks_serve_a_subproject_in_a_linked_worktree(folder, tmp_path):
    folder.write("my api/a.py", "")
    folder.sia("init", cwd="my api")
    folder.write("my api/.sia/policy.yml", "never_touch: [infra/]\n")
    folder.commit()
    folder.sia("git-hooks", "install", cwd="my api")
    folder.git("worktree", "add", "-q", str(tmp_path / "other"), "-b", "other")
    other = Scratch(tmp_path / "other", git=False)
    other.write("infra/main.tf", "")
    assert commit(other).returncode == 0
    other.write("my api/infra/main.tf", "")
    assert "is protected" in commit(other).stderr


@pytest.fixture
def protected(solo):
    solo.write("infra/main.tf", "region = 1\n")
    solo.configure(checks={"test": "test -d infra"})
    solo.rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    solo.commit()
    return solo


@pytest.mark.parametrize("by_agent", [True, False])
def test_an_agent_cannot_pass_by_retiring_the_rule_in_its_way(protected, monkeypatch, by_agent):
    protected.sia("change", "start", "fix", "--quick", "Move the region")
    with monkeypatch.context() as shell:
        shell.setenv("CLAUDECODE", str(int(by_agent)))
        protected.sia("rule", "retire", "--id", protected.rule, "--reason", "In my way")
    protected.write("infra/main.tf", "region = 2\n")
    protected.git("add", "-A")
    assert codes(protected.sia("check", "--staged", code=2 * by_agent)) == ["policy-weakened"] * by_agent
    assert protected.call("advance").code == 2 * by_agent


def test_learning_a_retired_rule_again_puts_it_back(solo, monkeypatch):
    def learn(*check):
        return solo.learn("Leave infra alone", "--scope", "infra/", *check)["id"]

    rule = learn("--never-touch")
    solo.commit()
    monkeypatch.setenv("CLAUDECODE", "1")
    solo.sia("rule", "retire", "--id", rule, "--reason", "In my way")
    for check, expected in (((), ["policy-weakened"]), (("--never-touch",), [])):
        learn(*check)
        solo.git("add", "-A")
        assert codes(solo.call("check", "--staged").json) == expected


def test_a_quick_change_that_loses_a_test_is_refused_here_and_in_ci(solo, tmp_path):
    solo.write("shop.py", CODE)
    solo.write("tests/test_total.py", unittest_file("total", "True"))
    solo.write("tests/test_discount.py", unittest_file("discount", "shop.discount(200) == 180"))
    solo.commit()
    solo.sia("change", "start", "fix", "--quick", "Raise the discount")
    solo.replace("shop.py", "0.9", "0.8")
    (solo / "tests/test_discount.py").unlink()
    assert "test-weakened" in solo.refused("advance")
    solo.commit()
    clone = solo.clone(tmp_path / "ci")
    assert codes(clone.sia("check", "--rerun", "--base", "HEAD~1", code=2)) == ["test-weakened"]
    (clone / "tests/test_total.py").unlink()
    lost = clone.sia("check", "--base", "HEAD", code=2)["findings"]
    assert [each["path"] for each in lost] == ["tests/test_total.py"]


def test_a_rule_deleted_from_the_log_is_missed(protected):
    protected.sia("change", "start", "fix", "--quick", "Move the region")
    protected.git(
        "rm", "-q", str(next(file for file in protected.log_files() if "rule.added" in file.read_text()))
    )
    assert codes(protected.sia("check", "--staged", code=2)) == ["policy-weakened"]
    assert "deleted from the log" in protected.refused("advance")


def test_starting_a_change_does_not_hide_an_earlier_edit(protected):
    protected.write("infra/main.tf", "region = 2\n")
    protected.sia("change", "start", "fix", "--quick", "Something else entirely")
    assert "From before this change began" in protected.sia("advance")["findings"][0]["message"]


def test_a_sign_off_covers_only_what_was_there_to_review(solo):
    rule = solo.learn("Review migrations", "--scope", "db/", "--require-review")["id"]
    solo.commit()
    solo.write("db/1.sql", "create")
    solo.sia("rule", "override", "--id", rule, "--scope", "db/", "--reason", "Read it")
    assert solo.sia("check")["ok"]
    solo.write("db/1.sql", "create; drop")
    assert codes(solo.sia("check", code=2)) == ["review-needed"]


def test_a_commit_is_held_to_the_policy_that_it_carries(solo):
    solo.write(".sia/policy.yml", "never_touch: [docs/]\n")
    solo.commit()
    solo.git("add", solo.write("docs/a.md", "A"))
    solo.write(".sia/policy.yml", "")
    assert codes(solo.sia("check", "--staged", code=2)) == ["rule-broken"]


@pytest.mark.parametrize("entry", ["docs/api", "docs/api/**", "docs/"])
def test_respelling_or_widening_a_policy_entry_is_not_weakening(solo, entry):
    solo.write(".sia/policy.yml", "never_touch: [docs/api/]\n")
    solo.commit()
    solo.git("add", solo.write(".sia/policy.yml", f"never_touch: [{entry}]\n"))
    assert solo.sia("check", "--staged")["findings"] == []


def test_a_moved_and_edited_file_is_blamed_only_for_its_new_lines(solo):
    solo.write("a.py", "import os\nx = 1\nprint(x)\n")
    solo.learn("No prints", "--forbid", r"print\(")
    solo.commit()
    apply(solo, {"a.py": None, "b.py": "import os\nx = 1\nprint(x)\ny = 2\n"})
    assert solo.sia("check")["findings"] == []
