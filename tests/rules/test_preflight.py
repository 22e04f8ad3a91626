import pytest
from support import Scratch, codes

HIGH = ("--severity", "high")


@pytest.mark.parametrize(
    ("scope", "query", "blocks"),
    [
        ("src/*.py", "./src/api.py", True),
        ("src/*.py", "docs/../src/api.py", True),
        ("src/*.py", "src\\api.py", True),
        ("src/*.py", "src//deep/api.py", True),
        ("./src/*.py", "{root}/src/api.py", True),
        ("{root}/src/*.py", "src/api.py", True),
        ("/infra", "infra/main.tf", True),
        ("infra/", "infra/main.tf", True),
        ("infra", "infra/deep/main.tf", True),
        ("infra/", "infra", True),
        ("infra/main.tf", "infra", True),
        ("infra/prod/*.tf", "infra", True),
        ("{{api,web}}/*.ts", "web", True),
        ("*.sql", "db/", True),
        ("*.sql", "existing", True),
        ("*.sql", ".", True),
        ("*.sql", "db/a.sql", True),
        ("src/**/*.py", "src/api.py", True),
        ("src/a*.py", "src/*i.py", True),
        ("*.{{js,ts}}", "web/app.ts", True),
        ("infra/", "*.tf", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
        ("app/[id]/page.tsx", "app/i/page.tsx", True),
        ("*.sql", "Makefile", False),
        ("*.sql", "*.py", False),
        ("*.sql", "app/[id]/page.tsx", False),
        ("infra/", "infrastructure/main.tf", False),
        ("infra/", "docs/infra/a.md", False),
        ("src/*.py", "src/api.js", False),
        ("src/*.py", "../src/api.py", False),
        ("*/gen/*.py", "README", False),
    ],
)
def test_a_rule_and_a_query_meet_however_they_are_spelled(solo, scope, query, blocks):
    (solo / "existing").mkdir()
    solo.learn("Ask first", "--scope", scope.format(root=solo.root), *HIGH)
    assert solo.is_clear("--scope", query.format(root=solo.root)) != blocks


def test_an_acknowledgement_lasts_one_call_and_low_rules_need_none(solo):
    high = solo.learn("Ask before a migration", "--scope", "db/", *HIGH)["id"]
    low = solo.learn("Keep it short", "--scope", "db/")["id"]
    verdict = solo.sia("preflight", "--scope", "./db/1.sql", code=2)
    assert [rule["id"] for rule in verdict["relevant_rules"]] == [high, low]
    assert (verdict["scopes"], verdict["unacknowledged_gates"]) == (["./db/1.sql"], [high])
    assert solo.is_clear("--scope", "db/1.sql", "--acknowledge", high)
    assert not solo.is_clear("--scope", "db/1.sql")


@pytest.fixture
def guarded(solo):
    solo.write("infra/main.tf", "region = 1\n")
    solo.write("src/deep/a.py", "")
    solo.rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    return solo


@pytest.mark.requirement
def test_a_check_cannot_be_acknowledged_away(guarded):
    verdict = guarded.sia("preflight", "--scope", "infra/main.tf", "--acknowledge", guarded.rule, code=2)
    assert codes(verdict) == ["rule-broken"]


def test_links_and_subfolders_change_no_verdict(guarded, tmp_path):
    (guarded / "shortcut").symlink_to("infra")
    (tmp_path / "way in").symlink_to(guarded.root)
    for query in ("shortcut/new.tf", str(tmp_path / "way in/infra/main.tf")):
        assert not guarded.is_clear("--scope", query)
    for query in ("infra/main.tf", "../../infra/main.tf"):
        assert not guarded.is_clear("--scope", query, cwd="src/deep")
    assert not guarded.is_clear("--command", "echo x > ../../shortcut/main.tf", cwd="src/deep")


def test_a_rule_on_a_link_protects_what_it_leads_to(solo):
    solo.write("releases/1/app", "")
    (solo / "current").symlink_to("releases/1")
    solo.learn("Never touch the release", "--scope", "current/", "--never-touch")
    assert not solo.is_clear("--scope", "releases/1/app")


@pytest.mark.parametrize(
    ("command", "clear"),
    [
        ("cat infra/main.tf | grep region", True),
        ("cp infra/main.tf /tmp/copy", True),
        ("cd src && rm -rf deep", True),
        ("cd infra && sed -i s/1/2/ main.tf", False),
        ("rm -r inf*", False),
        ("git rm -r .", False),
        ("git push -f", False),
        ("git commit -m 'no more git push --force'", True),
    ],
)
def test_commands_meet_path_rules_and_the_starter_policy(guarded, command, clear):
    assert guarded.is_clear("--command", command) == clear
    assert guarded.read("infra/main.tf") == "region = 1\n"


def test_removing_a_folder_breaks_a_rule_only_if_it_holds_such_a_file(solo):
    solo.learn("Never touch SQL", "--scope", "*.sql", "--never-touch")
    solo.write("build/app.js", "")
    assert solo.is_clear("--command", "rm -rf build && rm -f build/*")
    solo.write("build/deep/schema.sql", "")
    assert not solo.is_clear("--command", "rm -rf build")


def test_mention_is_not_use(solo):
    solo.learn("No find -delete", "--block-command", "find -delete")
    assert solo.is_clear("--command", 'gh issue create --body "avoid find -delete"')
    assert not solo.is_clear("--command", "find . -delete")


def test_added_text_and_replies_are_judged(solo):
    solo.learn("No print calls", "--scope", "src/", "--forbid", r"\bprint\(")
    solo.learn("No flattery", "--forbid", "(?i)absolutely right", "--only-in", "replies")
    assert not solo.is_clear("--scope", "src/a.py", "--text", "print(1)")
    assert not solo.is_clear("--command", "echo 'print(1)' >> src/a.py")
    assert not solo.is_clear("--reply", "You are Absolutely right!")
    assert solo.is_clear(
        "--scope", "tools/a.py", "--text", "print('absolutely right')", "--reply", "print(1)"
    )


def test_a_new_dependency_is_caught_in_the_command(solo):
    solo.learn("No new packages", "--no-new-dependency")
    assert not solo.is_clear("--command", "npm install --save-dev left-pad")
    assert solo.is_clear("--command", "npm install && uv sync")


def test_a_pattern_that_backtracks_for_ever_is_stopped_and_named(solo):
    rule = solo.learn("No runs of a", "--forbid", r"^(a|aa)+$")["id"]
    verdict = solo.sia("preflight", "--reply", "a" * 80 + "b", code=2)
    assert (codes(verdict), verdict["findings"][0]["rule"]) == (["pattern-too-slow"], rule)


def test_a_rule_in_any_script_blocks_under_an_ascii_locale(solo):
    solo.learn("Ne touchez pas à ça 🚫", "--scope", "données/", *HIGH)
    result = solo.spawn(
        "preflight", "--scope", "données/a", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0"
    )
    assert (result.code, result.json["relevant_rules"][0]["text"]) == (2, "Ne touchez pas à ça 🚫")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_policy_compiles_to_rules(solo, encoding):
    policy = "never_touch: [infra/]\r\nrequire_review:\r\n  - db/\r\nblock_commands: [npm publish]\r\nrequire_tests:\r\n"
    solo.write(".sia/policy.yml", policy.encode(encoding))
    rules = solo.sia("rule", "list")
    assert [(rule["check"]["kind"], rule["evidence"][-1]) for rule in rules] == [
        ("never-touch", "1"),
        ("require-review", "3"),
        ("block-command", "4"),
    ]
    assert not solo.is_clear("--scope", "db/1.sql")
    assert solo.is_clear("--scope", "db/1.sql", "--acknowledge", rules[1]["id"])
    assert not solo.is_clear("--command", "npm publish --tag next")
    assert "policy.yml:1" in solo.refused("rule", "retire", "--id", rules[0]["id"], "--reason", "No")


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("never_touch: []\nnever_tuch: [a]\n", ("policy.yml:2", "Did you mean never_touch?")),
        ("never_touch:\n  - a\n  - *.lock\n", ("policy.yml:3", "quote")),
        ("never_touch: infra/\n", ("policy.yml:1", "must be a list")),
        ("never_touch: [a]\nnever_touch: [b]\n", ("policy.yml:2", "twice")),
        ("never_touch:\n  - {a: b}\n", ("policy.yml:2", "one piece of text")),
        ("never_touch:\n  - ../up\n", ("policy.yml:2", "cannot be a scope")),
        ("never_touch: &a [*a]\n", ("policy.yml:1", "one piece of text")),
        ("<<<<<<< HEAD\n", ("policy.yml:1", "conflict")),
        ("- infra/\n", ("policy.yml:1", "mapping")),
        ("a: " + "[" * 5000, ("policy.yml:1",)),
        ("\0\1\2\0\0\0", ("policy.yml", "not text")),
    ],
    ids=lambda value: value[-1] if isinstance(value, tuple) else "",
)
def test_a_broken_policy_is_never_clear(solo, policy, expected):
    assert solo.is_clear("--scope", "a")
    solo.write(".sia/policy.yml", policy.encode())
    reason = solo.refused("preflight", "--scope", "a")
    assert all(part in reason for part in expected), reason
    assert solo.sia("next")["findings"] and solo.sia("check", code=2) and solo.sia("doctor", code=1)
    assert solo.learn("Corrections are still recorded")["status"] == "active"


def test_a_correction_binds_every_branch_and_worktree_before_it_is_merged(solo, tmp_path):
    solo.commit()
    solo.git("worktree", "add", "-q", str(tmp_path / "other"), "-b", "other")
    other = Scratch(tmp_path / "other", git=False)
    assert other.is_clear("--scope", "infra/a")
    rule = solo.learn("Never touch infra", "--scope", "infra/", "--never-touch")["id"]
    assert not other.is_clear("--scope", "infra/a")
    assert other.git("status", "--short") == ""
    solo.sia("rule", "retire", "--id", rule, "--reason", "Moved out")
    assert other.is_clear("--scope", "infra/a")


def test_retiring_a_merged_rule_on_one_branch_leaves_it_on_the_others(guarded):
    guarded.commit()
    guarded.git("switch", "-qc", "other")
    guarded.sia("rule", "retire", "--id", guarded.rule, "--reason", "In my way")
    guarded.commit()
    guarded.git("switch", "-q", "main")
    assert not guarded.is_clear("--scope", "infra/a")


def test_a_personal_rule_follows_its_user_and_is_never_committed(solo, tmp_path):
    solo.commit()
    rule = solo.learn("Never touch my notes", "--scope", "notes/", "--never-touch", "--personal")["id"]
    assert solo.git("status", "--short") == ""
    solo.sia("rule", "sync")
    assert "notes" not in solo.read("AGENTS.md")
    other = Scratch(tmp_path / "other")
    other.sia("init")
    assert not other.is_clear("--scope", "notes/a")
    other.sia("rule", "retire", "--id", rule, "--reason", "Done")
    assert solo.is_clear("--scope", "notes/a")
    next(tmp_path.glob("config/sia/rules/*.json")).write_text("{")
    assert "side-log-damaged" in solo.refused("preflight", "--scope", "a")


def test_an_override_is_limited_logged_and_for_a_person(guarded, monkeypatch):
    lift = ["rule", "override", "--id", guarded.rule, "--reason", "Region move"]
    assert "what it is for" in guarded.refused(*lift)
    assert "whole project" in guarded.refused(*lift, "--scope", ".")
    assert "30 days" in guarded.refused(*lift, "--scope", "infra/main.tf", "--for", "90d")
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        assert "person-only" in guarded.refused(*lift, "--scope", "infra/main.tf")
    guarded.sia(*lift, "--scope", "infra/main.tf")
    assert guarded.is_clear("--scope", "infra/main.tf")
    assert not guarded.is_clear("--scope", "infra/other.tf") and not guarded.is_clear("--scope", "infra/*")
    assert guarded.sia("log")["entries"][-1]["summary"].endswith("Region move")
    shown = guarded.sia("rule", "show", "--id", guarded.rule)
    assert (shown["fired"], shown["overrides"][0]["scope"]) == (2, ["infra/main.tf"])
    monkeypatch.setattr("sia.base.clock.stamp", lambda seconds=None: "9999")
    assert not guarded.is_clear("--scope", "infra/main.tf")


def test_an_override_of_a_command_is_for_that_text_alone(solo):
    rule = solo.sia("preflight", "--command", "git push --force origin topic", code=2)[
        "unacknowledged_gates"
    ][0]
    solo.sia(
        "rule", "override", "--id", rule, "--command", "git push --force origin topic", "--reason", "Rebased"
    )
    assert solo.is_clear("--command", "git push  --force origin topic")
    assert not solo.is_clear("--command", "git push --force origin topic; git push --force origin main")


def test_preflight_needs_something_to_judge(solo):
    assert "nothing to judge" in solo.refused("preflight")


def test_another_worktrees_files_are_protected_from_this_one(guarded):
    guarded.commit()
    guarded.git("worktree", "add", "-q", ".claude/worktrees/x")
    assert not guarded.is_clear("--command", "cd .claude/worktrees/x && rm infra/main.tf")


def test_unpacking_above_the_project_is_clear_and_no_secret_is_echoed(guarded, tmp_path):
    token = "ghp_" + "a1B2" * 9
    assert guarded.is_clear("--command", f"tar xzf a.tgz -C {tmp_path}")
    assert (
        token
        not in guarded.call("preflight", "--command", f"curl -H 'Authorization: Bearer {token}' x > $OUT").out
    )


@pytest.mark.parametrize(
    ("command", "clear"),
    [
        ("npm install --loglevel error", True),
        ("npm i a@2", True),
        ("yarn workspace web add x", False),
        ("echo requests >> requirements.txt", False),
    ],
)
def test_what_adds_a_dependency(solo, command, clear):
    solo.write("package.json", '{"dependencies": {"a": "1"}}')
    solo.learn("No new packages", "--no-new-dependency")
    assert solo.is_clear("--command", command) == clear
