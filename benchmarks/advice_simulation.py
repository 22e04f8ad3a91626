"""Advice on made-up histories: how often it finds a planted technique, and how often it speaks on noise."""

import random
from itertools import product

from sia.dispatch import advice_learning, task_advice
from sia.dispatch.advice_learning import Trial

TOPICS = {
    "storage": "database migration column index query schema table transaction rollback postgres",
    "page": "button layout stylesheet colour modal responsive font menu hover animation",
    "login": "password token session login cookie permission oauth expiry credential logout",
}
COMMON = "add fix update handle the new old broken missing support change test code user error"
FEW = ("none", "role", "skeleton", "plan-and-solve")


def text(rng, topic):
    return " ".join([*rng.sample(TOPICS[topic].split(), 4), *rng.sample(COMMON.split(), 4)])


def history(seed, each, techniques=FEW, gain=0.0):
    """`each` tasks to a topic and technique. Half succeed, and `gain` more of the storage tasks with a skeleton."""
    rng, trials = random.Random(seed), []
    for number, (_, topic, technique) in enumerate(product(range(each), TOPICS, techniques)):
        difficulty, rate = rng.choice([("easy", 0.55), ("hard", 0.45)])
        rate += gain * ((topic, technique) == ("storage", "skeleton"))
        options = {
            "technique": technique,
            "tier": rng.choice(["cheap", "current"]),
            "temperature": rng.choice(["0", "1"]),
        }
        trials.append(Trial(str(number), text(rng, topic), difficulty, options, rng.random() < rate))
    return trials


def speaks(learned):
    return any(each["advice"] for each in (learned["overall"], *learned["clusters"]))


def finds(seed, each, techniques=FEW, gain=0.4):
    learned = advice_learning.learn(history(seed, each, techniques, gain))
    advised = task_advice.advise({}, learned, text(random.Random(seed), "storage")).get("technique", {})
    return (advised.get("option"), advised.get("basis")) == ("skeleton", "proven")


if __name__ == "__main__":
    for each in (20, 40):
        found = sum(finds(seed, each) for seed in range(100))
        spoke = sum(speaks(advice_learning.learn(history(seed, each))) for seed in range(100, 300))
        print(f"{each} tasks each: found {found}/100, spoke on noise {spoke}/200", flush=True)
