"""The packs that ship with SIA, and the `rules.yml` that they are written in."""

import pytest
import yaml
from support import REPOSITORY, Scratch, codes

FILES = {
    "*.py": "src/shop.py",
    "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}": "src/shop.test.js",
    "*.{ts,tsx,mts,cts}": "src/shop.ts",
    "*.go": "cart/shop.go",
    "*_test.go": "cart/shop_test.go",
    "{go.mod,*/go.mod}": "tools/go.mod",
    "*.rs": "src/lib.rs",
    "{Cargo.toml,*/Cargo.toml}": "Cargo.toml",
}
RULE = "- text: Log, and never print\n  scope: src/\n  forbid: 'print\\('\n  bad: ['print(1)']\n"


def install(solo, source):
    return solo.sia("pack", "install", source, "--digest", solo.sia("pack", "install", source)["digest"])


@pytest.mark.parametrize("name", ["python", "node", "go", "rust"])
def test_each_rule_stops_its_bad_examples_and_no_rule_stops_a_good_one(solo, name):
    ids = {each["title"]: each["id"] for each in install(solo, f"builtin:{name}")["changes"]}
    rules = yaml.safe_load((REPOSITORY / "packs" / name / "rules.yml").read_text(encoding="utf-8"))
    assert len(ids) == len(rules) >= 5
    for rule in rules:
        assert rule["bad"] and rule["good"]
        how = ("--scope", FILES[rule["scope"]], "--text") if "forbid" in rule else ("--command",)
        for bad in rule["bad"]:
            verdict = solo.sia("preflight", *how, bad, code=2)
            assert verdict["unacknowledged_gates"] == [ids[rule["text"]]], bad
            assert "forbid" not in rule or solo.is_clear("--scope", "README.md", "--text", bad)
        assert all(solo.is_clear(*how, good) for good in rule["good"]), rule["text"]
        assert "forbid" not in rule or solo.is_clear(*how[:2])


def test_a_ready_made_pack_judges_only_new_lines_and_can_be_installed_twice_and_removed(solo):
    solo.write("old.py", "breakpoint()\n")
    solo.commit()
    install(solo, "builtin:python")
    logged = solo.log_files()
    assert install(solo, "builtin:python")["changes"] == [] and solo.log_files() == logged
    solo.write("old.py", "breakpoint()\nx = 1\n")
    solo.git("add", "-A")
    solo.sia("check", "--staged")
    solo.write("new.py", b"try:\r\n    x = 1\r\nexcept:\r\n    pass\r\n")
    solo.git("add", "-A")
    assert "rule-broken" in codes(solo.call("check", "--staged").json)
    solo.sia("pack", "remove", "builtin-python")
    assert solo.is_clear("--scope", "new.py", "--text", "breakpoint()")


@pytest.mark.parametrize("source", ["builtin:cobol", "builtin:../guides", "builtin:"])
def test_an_unknown_ready_made_pack_names_those_that_there_are(solo, source):
    assert "builtin:go, builtin:node" in solo.refused("pack", "install", source)


@pytest.fixture
def own(tmp_path):
    made = Scratch(tmp_path / "own", git=False)
    made.write("pack.yml", "name: own\n")
    return made


def test_a_teams_rule_is_previewed_with_its_check_and_replaced_when_it_changes(solo, own):
    own.write("rules.yml", RULE)
    (added,) = install(solo, str(own.root))["changes"]
    assert "print\\(" in added["text"] and "bad: 'print(1)'" in added["text"]
    own.write("rules.yml", RULE.replace("src/", "lib/"))
    assert [each["action"] for each in install(solo, str(own.root))["changes"]] == ["add", "remove"]
    assert solo.is_clear("--scope", "src/a.py", "--text", "print(2)")
    assert not solo.is_clear("--scope", "lib/a.py", "--text", "print(2)")


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (RULE + "  good: ['print(2)']\n", "Rule 1: It hits its good example"),
        (RULE + "  scoep: a\n", "scoep is not a key"),
        (RULE + "  never_touch: true\n", "2 checks"),
        (RULE + "  good: print\n", "must be a list"),
        (RULE.replace("'print\\('", "'('"), "not a regular expression"),
        (RULE.replace("src/", "[a, b]"), "scope must be text"),
        ("- text: Keep out\n  scope: a/\n  never_touch: false\n", "takes no value"),
        ("- just words\n", "no text"),
        ("text: a\n", "must be a list"),
        ("- [\n", "not valid YAML"),
    ],
)
def test_a_slip_in_a_packs_rules_is_refused_by_name(solo, own, rules, said):
    own.write("rules.yml", rules)
    refusal = solo.refused("pack", "install", str(own.root))
    assert said in refusal and "rules.yml" in refusal
