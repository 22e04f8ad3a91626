"""Advice from preferences, receipts and benchmark results, as the brief and the workers get it."""

import json
import shutil
from typing import get_args

import native_plan
import pytest
from orchestrating import RUN, beside, prepare, with_worker
from support import PYTHON, Scratch

from sia.base import resources
from sia.commands.common.registry import commands
from sia.dispatch import task_advice
from sia.extras.bench import arms, bench_records
from sia.store.config_types import Technique
from sia.store.store import Store

STORAGE = ("Add a database index", "Migrate the database schema", "Speed up the database query")
PAGE = ("Restyle the page button", "Mend the page layout", "Change the page font")


def bench(project, texts, rates, tasks=18, rules=None, setup="s"):
    """`rates` says how many tasks in six each arm resolves."""
    with Store(str(project.root)) as store:
        for number in range(tasks):
            text = f"{texts[number % len(texts)]} {number}"
            for place, (arm, rate) in enumerate(rates.items()):
                attempt = {"commit": f"{texts[0][:3]}{number}", "text": text, "arm": arm, "variant": place}
                attempt |= {"setup": setup, "tier": "cheap", "usage": {"cost_usd": 0}, "at": f"{number:03}"}
                attempt["rules"] = rules or arms.stamp([])
                bench_records.keep(store, {**attempt, "resolved": number % 6 < rate})


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    project = Scratch(tmp_path_factory.mktemp("template"))
    project.sia("init", "--mode", "solo")
    return project.root


@pytest.fixture
def solo(template, tmp_path):
    """A copy costs much less than `sia init`."""
    return Scratch(shutil.copytree(template, tmp_path / "my project"), git=False)


@pytest.fixture
def benched(solo):
    bench(solo, STORAGE, {"bare": 1, "technique:skeleton": 5, "brief": 6})
    bench(solo, PAGE, {"bare": 4, "technique:skeleton": 3})
    return solo


def settled(project):
    records = (each for path in project.log_files() for each in json.loads(path.read_text())["records"])
    return [each for each in records if each["type"] == "operation.settled"]


def tallies(project):
    found = project.sia("bench", "advice")["overall"]["evidence"]
    return {each["option"]: (each["succeeded"], each["tried"]) for each in found}


def test_each_technique_has_its_text():
    names = set(get_args(Technique)) - {"none"}
    assert {f"{name}.md" for name in names} == set(resources.names("guides/techniques"))
    assert len(set(map(task_advice.technique_text, names))) == 15
    assert task_advice.technique_text("../workflow") == ""


def test_with_thin_history_only_a_preference_is_said(solo):
    bench(solo, STORAGE, {"bare": 0, "technique:role": 6}, tasks=9)
    assert solo.sia("bench", "advice", STORAGE[0])["advice"] == {}
    assert "advice" not in solo.sia("brief", STORAGE[0])
    solo.configure(advice={"technique": "skeleton", "tier": "cheap", "temperature": 0.2})
    line = solo.sia("brief", STORAGE[0])["advice"]
    assert all(
        each in line for each in (task_advice.technique_text("skeleton"), "Tier cheap", "Temperature 0.2")
    )
    small = solo.sia("brief", STORAGE[0], "--budget", "256", "--explain")
    assert ("advice" in small, small["omitted"]["advice"]) == (False, 1)


def test_a_bad_preference_is_named(solo):
    for given in ({"technique": "magic"}, {"technique": []}, {"temperature": 9}, "role"):
        solo.configure(advice=given)
        assert "advice" in solo.refused("brief", "a task")


def test_what_is_proven_reaches_like_tasks_and_gives_way_to_a_preference(benched):
    shown = benched.sia("bench", "advice", "Drop a database index")
    assert "database" in shown["clusters"][shown["cluster"]]["words"]
    assert list(commands()["bench advice"].prints(shown))
    assert (
        "skeleton (proven on like tasks, 15 of 18)" in benched.sia("brief", "Drop a database index")["advice"]
    )
    assert "advice" not in benched.sia("brief", "Widen the page button")
    benched.configure(advice={"technique": "none"})
    assert "advice" not in benched.sia("brief", "Drop a database index")


def test_a_technique_gets_no_credit_for_the_rules_beside_it(solo):
    bench(solo, STORAGE, {"bare": 0, "rules": 6, "technique:role": 6}, rules="some")
    assert solo.sia("bench", "advice", STORAGE[0])["advice"] == {}


def test_a_technique_gets_no_credit_for_a_better_worker(solo):
    bench(solo, STORAGE, {"bare": 0}, setup="poor")
    bench(solo, STORAGE, {"technique:role": 6}, setup="good")
    assert solo.sia("bench", "advice", STORAGE[0])["advice"] == {}


@pytest.mark.slow
def test_the_brief_fits_nothing_and_damage_costs_only_the_advice(benched):
    benched.sia("bench", "advice")
    first = benched.spawn("brief", STORAGE[0], PYTHONPROFILEIMPORTTIME="1")
    assert "advice" in first.json
    assert not any(name in first.err for name in ("numpy", "advising.learning"))
    shutil.rmtree(benched / ".sia/cache")
    assert benched.call("brief", STORAGE[0]).out == first.out
    benched.write(".sia/local/advice-1.json", "{")
    assert "advice" not in benched.sia("brief", STORAGE[0])
    benched.sia("bench", "advice")
    assert benched.call("brief", STORAGE[0]).out == first.out


@pytest.mark.slow
def test_a_receipt_names_the_technique_of_its_prompt_and_routing_is_untouched(folder):
    project = native_plan.plan(folder, "claude")
    project.configure(advice={"technique": "role", "tier": "cheap"})
    project.sia("orchestrate", "plan", "--backend", "native-host", "--host", "claude", "--replace")
    project.configure(advice={"technique": "stress"})
    spawn = native_plan.spawns(project)["cut:implement"]
    assert (spawn["model"], task_advice.technique_text("role") in spawn["prompt"]) == ("opus", True)
    ids = {"agent_id": "a", "native_run_id": "a"}
    assert "temperature" in project.refused(
        *native_plan.receipt(project, "total:implement", temperature=7, **ids)
    )
    project.sia(*native_plan.receipt(project, "total:implement", temperature=0.2, **ids))
    assert [(each["technique"], each["temperature"]) for each in settled(project)] == [("role", 0.2)]
    assert task_advice.technique_text("role") not in native_plan.spawns(project)["total:review"]["prompt"]
    assert tallies(project) == {}
    project.sia(
        *native_plan.receipt(project, "total:review", native_plan.REVIEW, agent_id="b", native_run_id="b")
    )
    assert tallies(project) == {"role": (1, 1), "cheap": (1, 1), "0.2": (1, 1)}


@pytest.mark.slow
def test_a_run_teaches_the_next_plan_from_first_attempts_alone(folder):
    folder.sia("init", "--check", f"{PYTHON} -c pass")
    folder.to_execution()
    for name in "abcdefghijk":
        prepare(folder, name)
    folder.configure(advice={"technique": "skeleton"})
    script = """
(here / f"{task}-{role}.prompt").write_text(prompt)
if task in "de": usage["temperature"] = 0.7
if (task, role, turn) == ("a", "reviewer", 1): verdict = "rejected"
if (task, role, turn) == ("b", "implementer", 1): sys.exit(1)
if (task, role, turn) == ("c", "reviewer", 1): sys.exit(1)
"""
    with_worker(folder, script)
    folder.sia(*RUN)
    folder.configure(advice={})
    assert "usual on like tasks, 9 of 11" in folder.sia("brief", "Write the line done")["advice"]
    assert tallies(folder) == {"skeleton": (9, 11), "current": (9, 11), "0.7": (2, 2)}
    prepare(folder, "z")
    with_worker(folder, script)
    folder.sia(*RUN)
    assert task_advice.technique_text("skeleton") in (beside(folder) / "z-implementer.prompt").read_text()


def test_a_list_of_techniques_is_shared_out(solo):
    solo.configure(advice={"technique": ["none", "role"]})
    drawn = [solo.sia("bench", "advice", f"Task {n}")["advice"]["technique"]["option"] for n in range(10)]
    assert set(drawn) == {"none", "role"}


@pytest.mark.slow
def test_the_model_groups_tasks_that_share_no_words(solo):
    bench(solo, ("Refund customers", "Reimburse buyers", "Repay purchases"), {"bare": 3}, tasks=15)
    bench(solo, ("Crop photos", "Resize images", "Scale pictures"), {"bare": 3}, tasks=15)
    solo.sia("index", "--embed")
    shown = solo.sia("bench", "advice", "Resize images")
    assert (shown["vectors"], [each["tasks"] for each in shown["clusters"]]) == ("model", [15, 15])
    assert shown["cluster"] is not None
