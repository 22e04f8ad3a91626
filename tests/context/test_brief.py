import shutil

import pytest
from hooking import Conversation
from hypothesis import given, settings
from hypothesis import strategies as st
from support import UNITTEST, Scratch

TASK = "Fix the rounding in issue_refund"


def stock(project):
    project.sia("init", "--mode", "advisory", "--check", UNITTEST)
    project.write("shop/refund.py", "def issue_refund(order):\n    return round(order.paid)\n")
    project.write("tests/test_money.py", "from shop import refund\n\n\ndef test_it():\n    assert refund\n")
    return project


@pytest.fixture
def shop(folder):
    return stock(folder)


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    project = stock(Scratch(tmp_path_factory.mktemp("busy")))
    for number in range(15):
        project.write(
            f"shop/注文{number}.py",
            "from shop import refund\n\n\ndef pay(order):\n    refund.issue_refund(order)\n",
        )
    project.learn("Keep money in whole cents", "--scope", "shop/**")
    project.learn("Write short sentences", "--scope", "manual/**")
    project.learn("Ask before deleting")
    for name, about in {"refunds": "changing refund rounding", "banners": "drawing a banner"}.items():
        page = f"---\nname: {name}\ndescription: Use when {about}.\n---\nSteps.\n"
        project.write(f".claude/skills/{name}/SKILL.md", page)
    project.commit()
    return project


def test_a_brief_names_the_file_its_tests_the_commands_rules_and_skills(busy):
    brief = busy.sia("brief", TASK)
    assert brief["kind"] == "bug" and brief["commands"][:2] == ["sia run --changed", UNITTEST]
    assert brief["files"][0] == {
        "path": "shop/refund.py",
        "line": 1,
        "symbol": "issue_refund",
        "tests": ["tests/test_money.py"],
        "dependents": 15,
    }
    assert [rule["text"] for rule in brief["rules"]] == ["Keep money in whole cents", "Ask before deleting"]
    assert brief["skills"] == [".claude/skills/refunds/SKILL.md"]
    assert brief["cautions"][0] == "15 files use shop/refund.py: see `sia code impact`."


@given(st.integers(256, 2500), st.sampled_from([TASK, "pay order 注文", "slow refund"]), st.text())
@settings(max_examples=20)
def test_a_brief_is_within_any_budget(busy, budget, task, more):
    result = busy.call("brief", f"{task} {more}", "--budget", str(budget))
    assert result.code == 0 and len(result.out.encode()) <= budget


def test_the_least_budget_still_names_a_file_and_a_smaller_one_is_refused(busy):
    assert busy.sia("brief", TASK, "--budget", "320")["files"][0]["path"] == "shop/refund.py"
    assert "--budget 256" in busy.refused("brief", TASK, "--budget", "255")


def test_explain_accounts_for_every_item_and_changes_none(busy):
    asked = ("brief", TASK, "--budget", "700")
    brief = busy.sia(*asked, "--explain")
    reasons = brief.pop("explain")
    assert brief == busy.sia(*asked)
    for key in ("files", "rules", "commands", "skills", "cautions"):
        its = [each for each in reasons if each["key"] == key]
        assert sum(each["included"] for each in its) == len(brief[key])
        assert sum("did not fit" in each["why"] for each in its) == brief["omitted"].get(key, 0)
    assert "its scope covers none of the likely files" in [each["why"] for each in reasons]


def test_the_same_tree_gives_the_same_bytes(busy, tmp_path):
    asked = ("brief", f"{TASK} so that an order can pay", "--explain")
    first = busy.call(*asked).out
    assert busy.spawn(*asked, PYTHONHASHSEED="1").out == first
    shutil.rmtree(busy / ".sia/cache")
    assert busy.spawn(*asked, PYTHONHASHSEED="2").out == first
    assert busy.clone(tmp_path / "clone").call(*asked).out == first


def test_cautions_about_the_file(shop):
    shop.write("dist/zoo.js", "function okapi() {}\nfunction (\n")
    assert shop.sia("brief", "okapi")["cautions"] == [
        "dist/zoo.js looks generated or copied in: change its source.",
        "dist/zoo.js does not parse cleanly.",
        "No test was found for dist/zoo.js.",
    ]
    assert shop.sia("brief", "quagga")["cautions"][0].startswith("No file matches")


def test_cautions_from_history(shop):
    for number in range(3):
        shop.write("shop/refund.py", f"def issue_refund(order):\n    return {number}\n")
        shop.write("rates.csv", str(number))
        shop.commit("Fix it again")
    assert shop.sia("brief", TASK)["cautions"] == [
        "3 of the last 3 commits to shop/refund.py were fixes.",
        "shop/refund.py usually changes with rates.csv.",
    ]


def test_a_secret_in_a_command_is_not_printed(shop):
    token = "ghp_" + "aB3dE5fG7h" * 4
    shop.configure(checks={"test": f"TOKEN={token} pytest"})
    result = shop.call("brief", TASK, "--explain")
    assert "pytest" in result.out and token not in result.out, result.err


def test_the_prompt_hook_adds_the_brief_only_when_asked_to(shop):
    agent = Conversation(shop)
    assert agent.prompt(TASK).context == ""
    shop.configure(brief_on_prompt=True)
    assert agent.prompt(TASK).context.endswith(shop.call("brief", TASK).out.strip())
    for prompt in ("yes", "refund now", "quagga okapi narwhal walrus"):
        assert agent.prompt(prompt).context == ""


def test_a_prompt_never_waits_for_a_large_first_index(shop):
    shop.configure(brief_on_prompt=True)
    for number in range(60):
        shop.write(f"data/{number}.txt", b"word\n" * 20_000)
    assert Conversation(shop).prompt(TASK).context == ""


def test_a_user_in_the_same_package_is_a_dependent(solo):
    solo.write("src/com/x/Prices.java", "package com.x;\nclass Prices { static int gross() { return 1; } }\n")
    solo.write("src/com/x/Cart.java", "package com.x;\nclass Cart { int sum() { return Prices.gross(); } }\n")
    first = solo.sia("brief", "Prices.gross is wrong")["files"][0]
    assert (first["path"], first["dependents"]) == ("src/com/x/Prices.java", 1)


def test_the_spec_and_the_plan_are_not_files_of_their_own_task(built):
    found = [each["path"] for each in built.sia("brief", "Take the discount off large amounts")["files"]]
    assert found[0] == "shop.py" and not [path for path in found if path.startswith("docs/")]
