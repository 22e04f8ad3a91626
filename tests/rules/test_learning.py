import json

import pytest
from support import codes

from sia.rules import phrasing

DEVIATION = [
    "--signal",
    "review",
    "--context",
    "Edited a migration",
    "--severity",
    "high",
    "--error-class",
    "ownership",
]


def test_a_correction_becomes_a_rule_with_the_users_words(solo):
    token = "ghp_" + "a1B2" * 9
    rule = solo.sia("rule", "learn", "--text", "Use tabs", "--user-quote", f"Tabs! And my key is {token}")
    assert (rule["scope"], rule["severity"], rule["error_class"]) == ("**", "low", "user-preference")
    assert (rule["evidence"], rule["enforced"], codes(rule)) == (
        "Tabs! And my key is [REDACTED]",
        False,
        ["rule-unenforced"],
    )
    event = json.loads(solo.read(".sia/events.jsonl"))
    assert (event["id"], event["signal_type"], event["outcome"]) == (
        rule["source_event"],
        "user-correction",
        "DEVIATION",
    )
    assert not any(token in path.read_text() for path in solo.root.glob("**/rules/*.json"))
    assert (
        json.loads(solo.read(".sia/rules.json"))[0]["id"] == solo.sia("next")["rules"][0]["id"] == rule["id"]
    )


def test_no_init_loses_a_rule(solo):
    rule = solo.learn("Use tabs")["id"]
    solo.write(".sia/policy.yml", "never_touch: [infra/]\n")
    solo.sia("init", "--mode", "advisory", "--force")
    assert solo.sia("rule", "list")[0]["id"] == rule
    assert not solo.is_clear("--scope", "infra/a")


def test_the_same_preference_strengthens_one_rule_and_can_add_its_check(solo):
    first = solo.learn("Never touch infra/", "--scope", "infra/")
    assert "--scope infra/ --never-touch" in first["findings"][0]["fix"]
    again = solo.learn("never touch  infra/.", "--scope", "infra/**", "--never-touch", "--severity", "high")
    assert (again["id"], again["strength"], again["severity"], again["enforced"]) == (
        first["id"],
        2,
        "high",
        True,
    )
    assert len(solo.sia("rule", "list")) == 1
    assert len(solo.sia("rule", "show", "--id", first["id"])["quotes"]) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [("Use tabs in Go", "Use tabs in Go only"), ("Wrap lines, sort keys", "Sort lines, wrap keys")],
)
def test_words_that_only_seem_the_same_make_two_rules(solo, first, second):
    solo.learn(first)
    assert "rule-alike" in codes(solo.learn(second))
    assert [rule["text"] for rule in solo.sia("rule", "list")] == [first, second]


def test_new_words_for_the_same_check_do_not_replace_the_old(solo):
    for text in ("Ask Ann to change infra", "Infra is generated", "Ask Ann to change infra"):
        rule = solo.learn(text, "--scope", "infra/", "--never-touch")
    assert (rule["text"], rule["strength"]) == ("Infra is generated / Ask Ann to change infra", 3)


def test_a_contradiction_is_flagged_and_both_rules_stay(solo):
    first = solo.learn("Always use tabs for indentation", "--scope", "src/")["id"]
    assert "rule-contradiction" not in codes(solo.learn("Never use tabs for indentation", "--scope", "docs/"))
    assert (
        first in solo.learn("Never use tabs for indentation", "--scope", "src/*.py")["findings"][0]["message"]
    )
    assert len(solo.sia("rule", "list")) == 3


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("Use pnpm, not npm", "use pnpm instead of npm.", "same"),
        ("Never use em dashes", "Don’t use em dashes!", "same"),
        ("常に日本語で答える", "常に日本語で答える", "same"),
        ("Use pnpm, not npm", "Use npm, not pnpm", "opposed"),
        ("Prefer tabs over spaces", "Prefer spaces over tabs", "opposed"),
        ("Indent with tabs", "Indent with spaces", "opposed"),
        ("Always add docstrings", "Do not add docstrings", "opposed"),
        ("Use tabs in Go", "Use tabs in Makefiles", "apart"),
        ("Use tabs in Go", "Use spaces in Python", "apart"),
        ("Never touch infra/", "Never touch vendor/", "apart"),
        ("Run lint before tests", "Run tests before lint", "apart"),
        ("Always run the tests", "Never skip the tests", "apart"),
        ("Keep files under 300 lines", "Keep files under 500 lines", "apart"),
    ],
)
def test_words_that_agree_and_words_that_clash(first, second, relation):
    found = (
        "same"
        if phrasing.is_same(first, second)
        else "opposed"
        if phrasing.contradict(first, second)
        else "apart"
    )
    assert found == relation


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--forbid", "print", "--bad", "echo"], "misses its bad example"),
        (["--forbid", "print", "--bad", "print(1)", "--good", "pprint(1)"], "hits its good example"),
        (["--never-touch", "--scope", "infra/", "--bad", "src/infra/a"], "misses its bad example"),
        (["--block-command", "git push", "--good", "sudo git push"], "hits its good example"),
        (["--bad", "anything"], "no check"),
        (["--forbid", "("], "not a regular expression"),
        (["--forbid", "a*"], "matches empty text"),
        (["--forbid", "(a|aa)+$", "--good", "a" * 80 + "b"], "pattern-too-slow"),
        (["--never-touch"], "every file"),
        (["--never-touch", "--no-secrets"], "one check"),
        (["--scope", "../up"], "cannot be a scope"),
    ],
)
def test_a_rule_that_would_not_fire_rightly_is_refused(solo, flags, expected):
    assert expected in solo.refused("rule", "learn", "--text", "A rule", "--user-quote", "Stop it", *flags)


def test_add_cites_a_real_event_and_convergence_shows_what_came_back(solo):
    adding = [
        "rule",
        "add",
        "--text",
        "Ask first",
        "--scope",
        "db/",
        "--severity",
        "high",
        "--error-class",
        "ownership",
    ]
    assert "unknown-event" in solo.refused(*adding, "--source-event", "evt-000000000000")
    rule = solo.sia(*adding, "--source-event", solo.sia("capture", *DEVIATION)["id"])
    assert rule["evidence"] == "Edited a migration"
    tabs, brief = solo.learn("Use tabs")["id"], solo.learn("Be brief")["id"]
    assert not any(each["came_back"] for each in solo.sia("convergence")["by_rule"].values())
    solo.sia("capture", *DEVIATION)
    solo.learn("Use tabs")
    report = solo.sia("convergence")
    assert {name: each["recurrences"] for name, each in report["by_rule"].items()} == {
        rule["id"]: 1,
        tabs: 1,
        brief: 0,
    }
    assert report["by_error_class"]["ownership"]["since_rule"] == 1


def test_retiring_keeps_the_rule_and_its_reason(solo):
    rule = solo.learn("Use tabs")["id"]
    assert solo.sia("rule", "retire", "--id", rule, "--reason", "We use a formatter")["status"] == "retired"
    assert solo.sia("rule", "list") == []
    assert solo.sia("rule", "list", "--all")[0]["retirement_reason"] == "We use a formatter"
    assert "already retired" in solo.refused("rule", "retire", "--id", rule, "--reason", "Again")
    assert "unknown-rule" in solo.refused("rule", "retire", "--id", "rule-0000000000", "--reason", "None")


def test_rule_test_replays_examples_flags_empty_scopes_and_reads_history(solo):
    solo.write("src/a.py", "x = 1\n")
    solo.commit("Start")
    solo.write("src/a.py", "x = 1\nprint(x)\n")
    solo.commit("Debug")
    rule = solo.learn(
        "No prints", "--scope", "src/", "--forbid", r"\bprint\(", "--bad", "print(1)", "--good", "pprint(1)"
    )
    solo.learn("Never touch infra", "--scope", "infr/", "--never-touch")
    report = solo.sia("rule", "test")
    tested = next(each for each in report["rules"] if each["id"] == rule["id"])
    assert (tested["examples"], codes(report)) == (2, ["scope-empty"])
    assert [(hit["subject"], hit["paths"]) for hit in tested["would_have_hit"]] == [("Debug", ["src/a.py"])]


@pytest.mark.parametrize(
    "order",
    [
        "Do not run `pytest` without `-x`",
        "Never run `git push` to main directly",
        "Never use `any` in TypeScript",
        "Do not edit files in `migrations/` that have already been applied",
        "Never edit `src/generated/` or `dist/`",
        "Don't change e.g. the API",
    ],
)
def test_no_check_is_proposed_for_a_qualified_order(order):
    assert phrasing.suggestion(order) is None


def test_new_words_with_the_same_check_are_kept(solo):
    solo.learn("No print", "--forbid", r"print\(")
    assert (
        solo.learn("No print; use logger.debug", "--forbid", r"print\(")["text"]
        == "No print; use logger.debug"
    )


def test_a_scope_is_taken_from_here_when_it_says_so_and_an_empty_one_is_pointed_out(solo):
    solo.write("shop/prices.py", "")
    learn = ("rule", "learn", "--text", "Leave prices", "--user-quote", "No", "--never-touch", "--scope")
    assert codes(solo.sia(*learn, "prices.py", cwd="shop")) == ["scope-empty"]
    rule = solo.sia(*learn, "./prices.py", cwd="shop")
    assert (rule["scope"], codes(rule)) == ("shop/prices.py", [])
