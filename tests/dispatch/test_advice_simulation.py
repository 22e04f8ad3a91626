"""Advice on made-up histories. The rates in docs/bench.md come from benchmarks/advice_simulation.py."""

import random
import runpy

import pytest
from scipy import stats
from support import REPOSITORY

from sia.dispatch import advice_learning, task_advice
from sia.dispatch.advice_learning import Table, Trial

SIMULATION = runpy.run_path(str(REPOSITORY / "benchmarks/advice_simulation.py"))
TOPICS, text, history, speaks, finds = map(SIMULATION.get, ("TOPICS", "text", "history", "speaks", "finds"))
MANY = ("none", *(f"other-{n}" for n in range(15)))


def test_a_planted_option_is_found_and_noise_gets_silence():
    assert finds(0, 40)
    assert not speaks(advice_learning.learn(history(0, 20)))


@pytest.mark.slow
def test_both_rates_hold_over_many_seeds():
    assert sum(finds(seed, 60) for seed in range(10)) >= 9
    assert sum(speaks(advice_learning.learn(history(seed, 8, MANY))) for seed in range(20)) <= 1


def test_clusters_follow_the_topics_and_a_strange_task_is_in_none():
    learned = advice_learning.learn(history(0, 10))
    assert [each["tasks"] for each in learned["clusters"]] == [40, 40, 40]
    for topic, words in TOPICS.items():
        cluster = learned["clusters"][task_advice.nearest_cluster(learned, text(random.Random(1), topic))]
        assert set(cluster["words"]) <= set(words.split())
    assert task_advice.nearest_cluster(learned, "translate the manual into Welsh") is None
    assert learned == advice_learning.learn(history(0, 10))


@pytest.mark.parametrize("same", ["", "the same words", "数据库 \ud800"])
def test_texts_that_cannot_be_told_apart_make_one_cluster(same):
    learned = advice_learning.learn([each._replace(text=same) for each in history(0, 3)])
    assert len(learned["clusters"]) == 1


def test_the_test_agrees_with_scipy():
    rng = random.Random(0)
    for _ in range(15):
        tried, others = rng.randint(1, 400), rng.randint(1, 400)
        won, others_won = rng.randint(0, tried), rng.randint(0, others)
        fisher = stats.fisher_exact([[won, tried - won], [others_won, others - others_won]], "greater")
        assert advice_learning.chance([Table(tried, won, others, others_won)]) == pytest.approx(fisher.pvalue)
    pairs = [Table(1, 1, 1, 0)] * 9 + [Table(1, 0, 1, 1)] * 2 + [Table(1, 1, 1, 1)] * 5
    assert advice_learning.chance(pairs) == pytest.approx(
        stats.binomtest(9, 11, alternative="greater").pvalue
    )


def made(*rows):
    found = [(kind, options, n < won) for kind, options, won, tried in rows for n in range(tried)]
    return [Trial(str(number), "a task", *each) for number, each in enumerate(found)]


def proven(trials):
    return [each["option"] for each in advice_learning.weigh([trials])[0] if each["proven"]]


def test_a_tier_that_gets_the_easy_tasks_is_not_thereby_the_best():
    cheap, strong = {"tier": "cheap"}, {"tier": "strong"}
    rows = (
        ("easy", cheap, 90, 100),
        ("easy", strong, 9, 10),
        ("hard", cheap, 3, 10),
        ("hard", strong, 30, 100),
    )
    assert proven(made(*rows)) == []
    assert proven(made(("hard", cheap, 10, 40), ("hard", strong, 32, 40))) == ["strong"]


def test_beating_a_harmful_technique_proves_nothing():
    rates = {"none": 70, "role": 70, "stress": 5}
    assert "role" not in proven(made(*(("", {"technique": name}, won, 100) for name, won in rates.items())))


def test_a_habit_is_the_default_once_there_is_history_and_if_it_works():
    def advised(won, tried):
        learned = advice_learning.learn(made(("", {"technique": "role"}, won, tried)))
        return [each["advice"].get("technique", {}).get("basis") for each in learned["clusters"]]

    assert (advised(9, 9), advised(9, 12), advised(4, 12)) == ([], ["default"], [None])
