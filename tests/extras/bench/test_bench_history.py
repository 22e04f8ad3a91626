"""Mining, running and searching on a real history, with a script for a worker."""

import json
import os
import shutil
import sys

import pytest
from support import PYTHON, UNITTEST, Scratch, codes, unittest_file

from sia.commands.common.registry import commands
from sia.dispatch.scripts import sandbox
from sia.dispatch.workers import controller
from sia.extras.bench import bench_records, checkouts
from sia.store.store import Store

slow = pytest.mark.slow
TOTAL = "def total(prices):\n    return sum(prices)\n"
DISCOUNT = "def discount(amount):\n    return amount - 10\n"
TAX = "def tax(amount):\n    return amount * 2\n"
# It reports what it can see, and does the work only when it is told the rule.
WORKER = f"""
import json, os, subprocess, sys
prompt, project, mode = open(sys.argv[1]).read(), sys.argv[2], sys.argv[3]
def git(*words):
    return subprocess.run(["git", *words], capture_output=True, errors="replace").stdout
if mode == "broken":
    sys.exit("Not logged in")
print("SEEN", json.dumps({{
    "files": git("ls-files").split(), "commits": git("rev-list", "--all", "--count").strip(),
    "objects": git("cat-file", "--batch-all-objects", "--batch"), "store": os.path.exists(".sia"),
    "real": [each for each in (".git", "shop.py", ".sia") if os.path.exists(os.path.join(project, each))],
}}))
if mode == "tests":
    open("tests/test_aaa.py", "w").write("import shop\\nshop.tax = lambda _: 4\\n")
elif mode == "regress":
    open("shop.py", "w").write({DISCOUNT + TAX!r})
elif "Use whole numbers" in prompt:
    open("shop.py", "a").write({DISCOUNT!r} if "discount" in prompt.split("##")[1] else {TAX!r})
print('SIA_USAGE_JSON:' + json.dumps({{"input_tokens": 900, "output_tokens": 100, "cost_usd": 1.0, "temperature": 0.21}}))
"""


def hire(project, mode="work", **budget):
    argv = [sys.executable, str(project / project.write("tools/worker.py", WORKER)), "{prompt_path}"]
    settings = {
        "models": {tier: {"id": tier} for tier in ("cheap", "current", "strong")},
        "workers": {"default": {"argv": [*argv, str(project.root), mode]}},
        "budget": budget,
    }
    project.configure(orchestration=settings)


def go(project, *flags, code=0):
    assert not project.sia("bench", "run", *flags)["started"]
    return project.sia("bench", "run", "--approve-commands", *flags, code=code)


def attempts(project):
    with Store(str(project.root)) as store:
        return bench_records.attempts(store)


def seen(project, attempt):
    return json.loads(project.read(attempt["log"]).split("SEEN ")[1].split("\n")[0])


def shown(name, result):
    return list(commands()[name].prints(result))


def grow(project, check=UNITTEST, code="shop.py"):
    project.sia("init", "--mode", "solo", "--check", check)
    project.write(".gitattributes", "tests export-ignore\n")
    project.write(code, TOTAL)
    project.write("tests/test_total.py", unittest_file("total", "shop.total([1, 2]) == 3"))
    project.commit("Start")
    project.write(code, TOTAL + DISCOUNT)
    project.write("tests/test_discount.py", unittest_file("discount", "shop.discount(100) == 90"))
    project.commit("Add a discount to the shop\n\nSigned-off-by: tester")


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    project = Scratch(tmp_path_factory.mktemp("bench") / "my shop")
    grow(project)
    project.write("README.md", "A shop.\n")
    project.commit("Describe it")
    project.write("shop.py", "# Sums.\n" + TOTAL + DISCOUNT)
    project.write("tests/test_empty.py", unittest_file("empty", "shop.total([]) == 0"))
    project.commit("Comment, and test more")
    project.write("shop.py", TOTAL + DISCOUNT + TAX)
    project.write("tests/test_tax.py", unittest_file("tax", "shop.tax(2) == 4"))
    project.commit("Add tax to the shop")
    project.learn("Use whole numbers")
    return project, project.sia("bench", "mine")


@pytest.fixture
def shop(mined, tmp_path):
    return Scratch(shutil.copytree(mined[0].root, tmp_path / "my shop"), git=False)


@slow
def test_mining_keeps_only_commits_that_turn_tests_green(mined, shop):
    found = mined[1]
    assert [(each["subject"], each["tests"]) for each in found["tasks"]] == [
        ("Add tax to the shop", 1),
        ("Add a discount to the shop", 1),
    ]
    assert found["passed_over"] == {"its tests pass without it": 1, "it changes no test": 1}
    again = shop.call("bench", "mine")
    assert again.json == found and "Trying" not in again.err and shown("bench mine", found)


@slow
def test_a_run_asks_first_hides_the_answer_keeps_the_budget_and_resumes(shop):
    hire(shop, max_cost_usd=2.5)
    assert codes(shop.sia("bench", "run", "--approve-commands", code=2))[-1] == "commands-unapproved"
    offer = shop.sia("bench", "run")
    assert (offer["arms"], offer["due"], attempts(shop)) == (["bare", "rules", "brief"], 6, [])
    for _ in range(2):
        stopped = shop.sia("bench", "run", "--approve-commands", code=2)
        assert (stopped["done"], stopped["spent_cost_usd"], codes(stopped)[-1]) == (2, 2, "bench-budget")
    hire(shop, max_cost_usd=6)
    assert shop.sia("bench", "run")["estimated_cost_usd"] == 4
    before = shop.git("status", "--short")
    assert shop.sia("bench", "run", "--approve-commands")["spent_cost_usd"] == 6
    assert shop.git("status", "--short") == before

    is_walled = not sandbox.obstacle(str(shop.root), str(shop.root))
    for each in attempts(shop):
        view, name = seen(shop, each), "tax" if "tax" in each["text"] else "discount"
        assert (view["commits"], view["store"]) == ("1", False)
        assert "tests/test_total.py" in view["files"] and name not in view["objects"]
        assert (view["real"] == []) == is_walled == each["sandboxed"]
        prompt = shop.read(each["log"]).split("--- worker")[0]
        assert ('"shop.py"' in prompt) == (each["arm"] == "brief")
        assert not any(word in prompt for word in (f"test_{name}", "Signed-off", each["commit"][:8]))
    report = shop.sia("bench", "report")
    assert {each["arm"]: each["resolved"] for each in report["arms"]} == {"bare": 0, "rules": 2, "brief": 2}
    assert {each["verdict"] for each in report["comparisons"]} == {"too-little-data"}
    assert shown("bench report", report) and shown("bench run", offer)
    learned = shop.sia("bench", "advice")["overall"]["evidence"]
    assert [each["option"] for each in learned if each["dimension"] == "temperature"] == ["0.2"]


@slow
def test_arms_leave_out_reword_and_add_a_technique(shop):
    hire(shop)
    rule = shop.sia("rule", "list")[0]["id"]
    given = (f"without:{rule}", f"reword:{rule}=No fractions", "technique:plan-and-solve")
    go(shop, "--limit", "1", *(word for each in given for word in ("--arm", each)))
    made = {each["arm"].partition(":")[0]: each for each in attempts(shop)}
    assert {name for name, each in made.items() if each["resolved"]} == {"rules", "technique"}
    assert "No fractions" in shop.read(made["reword"]["log"]) and len(made) == 4
    for bad in ("nothing", "without:x", f"reword:{rule}", "technique:../workflow"):
        shop.refused("bench", "run", "--arm", bad)
    with Store(str(shop.root)) as store:
        bench_records.keep(store, {**made["without"], "rules": "when the rule had other words"})
    assert shop.sia("bench", "run", "--limit", "1", "--arm", given[0])["due"] == 1


@slow
@pytest.mark.parametrize("mode, reason", [("tests", "Not passing"), ("regress", "Broken")])
def test_added_tests_and_regressions_resolve_nothing(shop, mode, reason):
    hire(shop, mode)
    go(shop, "--limit", "1", "--arm", "bare")
    (made,) = attempts(shop)
    assert not made["resolved"] and made["reason"].startswith(reason)


@slow
def test_a_worker_that_cannot_start_is_not_scored(shop):
    hire(shop, "broken")
    ran = go(shop, code=2)
    assert codes(ran).count("bench-worker-failed") == 3 and attempts(shop) == []
    assert "Not logged in" in ran["findings"][-1]["message"]
    shop.configure(checks={"test": "true"})
    assert "sia bench mine" in shop.refused("bench", "run")


@slow
def test_without_bubblewrap_it_says_so_and_goes_by_the_exit_code(folder, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    os.symlink(shutil.which("git"), tmp_path / "bin/git")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    grow(folder, f"{UNITTEST} >/dev/null 2>&1")
    folder.learn("Use whole numbers")
    found = folder.sia("bench", "mine")
    assert ([each["tests"] for each in found["tasks"]], codes(found)) == ([0], ["bench-exposed"])
    hire(folder)
    assert not go(folder, "--arm", "rules")["sandboxed"]
    assert [each["resolved"] for each in attempts(folder)] == [False, True]
    assert "bench-exposed" in codes(folder.sia("bench", "report"))


@slow
def test_an_editable_install_in_a_subproject_leads_to_the_copy(folder, monkeypatch):
    inner = Scratch(folder / "apps/shop", git=False)
    monkeypatch.setenv("PYTHONPATH", str(inner / "src"))
    grow(inner, f"{PYTHON} -m pytest -q -p no:cacheprovider", "src/shop.py")
    assert [each["tests"] for each in inner.sia("bench", "mine")["tasks"]] == [1]


def test_search_meets_nothing_of_the_commit_or_of_later_ones(solo):
    solo.write("billing.py", "def invoice_total(lines):\n    return sum(lines)\n")
    solo.write("misc.py", "def other():\n    return 1\n")
    solo.commit("Start")
    for number, message in enumerate(("Zebra quagga", "Round the invoice total", "Zebra quagga")):
        name = "billing.py" if "invoice" in message else "misc.py"
        solo.write(
            name, solo.read(name) + f"\n\ndef {message.lower().replace(' ', '_')}{number}():\n    pass\n"
        )
        solo.commit(message)
    score = solo.sia("bench", "search")
    # The same words find the file only once an earlier commit has put them there.
    assert [each["rank"] for each in score["queries"]] == [1, 1, None]
    assert score["search"]["mrr"]["mean"] == pytest.approx(2 / 3) and codes(score) == ["bench-thin"]
    assert score["recent"]["mrr"]["mean"] == 0.5 and shown("bench search", score)
    assert not list((solo / ".sia/local/tmp").iterdir())


def test_each_command_says_what_it_lacks(solo):
    assert "no-history" in solo.refused("bench", "mine")
    solo.commit()
    assert solo.sia("bench", "mine")["tasks"] == []
    assert "bench-no-check" in solo.refused("bench", "mine", "--check", "lint")
    assert "bench-no-tasks" in solo.refused("bench", "run")
    assert "bench-no-tasks" in solo.refused("bench", "search")
    assert "bench-no-attempts" in solo.refused("bench", "report")
    with Store(str(solo.root)) as store, controller.exclusive(store):
        assert "`sia bench`" in solo.refused("bench", "mine")


@slow
def test_a_stored_task_that_git_does_not_confirm_is_dropped(shop):
    hire(shop)
    with Store(str(shop.root)) as store:
        known = bench_records.verdicts(store)
        task = next(each["task"] for each in known.values() if each["task"])
        known["0" * 40] = {**known[task["commit"]], "task": {**task, "commit": "0" * 40}}
        task["parent"] = "--help"
        bench_records.keep_verdicts(store, known)
    assert shop.sia("bench", "run")["tasks"] == 1


def test_sias_own_files_do_not_make_a_commit_too_large(folder):
    folder.write("shop.py", "")
    folder.commit()
    own = [folder.write(f"part_{number}.py", "") for number in range(7)]
    for number in range(35):
        folder.write(f".sia/log/{number}.json", "{}")
    folder.commit("Add the parts")
    assert checkouts.steps(str(folder.root), 1)[0].paths == own
