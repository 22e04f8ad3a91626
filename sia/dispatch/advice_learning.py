"""Learning which options work: trials from the log, clustered by text, and an exact test with Holm's correction."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sia.dispatch import planning, task_advice, task_documents
from sia.dispatch.board import as_prepared
from sia.dispatch.task_advice import DIMENSIONS, PLAIN
from sia.dispatch.task_types import Advised, Dimension, Learned, OptionEvidence, TaskCluster
from sia.search import meaning
from sia.store.records import OperationSettled, Record, TaskPrepared
from sia.store.store import Store

_TYPES = ("task.prepared", "operation.settled", "task.reviewed", "task.reopened", "task.skipped")
# Stricter than the usual 0.05, since the evidence is looked at again after every task.
LEVEL = 0.01
LEAST_TRIALS = 5
_PLAIN_LEVEL = 0.05


Embed = Callable[[Sequence[str]], Sequence[Sequence[float]]]
LEAST_TASKS = 10
_MOST_TASKS = 1_000
_USUAL_SHARE = 0.8


class Trial(NamedTuple):
    """One judged attempt. Only trials of the same `difficulty` are compared."""

    task: str
    text: str
    difficulty: str
    options: dict[Dimension, str]
    succeeded: bool
    # Of a benchmark attempt: the digest of its worker, model and check.
    setup: str | None = None


class Table(NamedTuple):
    """Trials that differ only in the option under test: how many used it and won, and the same for the others."""

    tried: int
    won: int
    others: int
    others_won: int


def _first_attempts(records: Iterable[Record]) -> Iterator[tuple[TaskPrepared, OperationSettled, bool]]:
    """Only a task's first attempt counts. A later one has a task known to be hard, and a review to go by."""
    prepared: dict[tuple[str, str], TaskPrepared] = {}
    waiting: dict[tuple[str, str], OperationSettled] = {}
    begun = set()
    for record in (each for each in records if not each.get("interrupted")):
        key = str(record.get("change")), str(record.get("task"))
        verdict = None
        if record["type"] == "task.prepared":
            prepared[key] = record
        elif record["type"] == "task.reviewed":
            verdict = True
        elif record["type"] == "operation.settled" and record["role"] == "reviewer":
            if record["status"] != "rejected":
                continue
            verdict = False
        elif record["type"] == "operation.settled" and key in prepared and key not in begun:
            begun.add(key)
            waiting[key] = record
            if record["status"] == "complete":
                continue
            verdict = False
        if (attempt := waiting.pop(key, None)) and verdict is not None:
            yield prepared[key], attempt, verdict


def text_of(store: Store, task: TaskPrepared) -> str:
    return task_documents.stored(store, "brief", task["brief"]).content[: task_advice.CHARACTERS]


def rounded(temperature: float) -> str:
    return f"{round(temperature, 1):g}"


def logged_trials(store: Store) -> Iterator[Trial]:
    """The oldest first."""
    for prepared, attempt, succeeded in _first_attempts(store.log.of_type(*_TYPES)):
        task = as_prepared(prepared)
        options: dict[Dimension, str] = {"technique": attempt.get("technique", PLAIN)}
        # After a fallback, the tier does not say which model did the work.
        if attempt["actual_model_id"] is None or planning.is_same_model(
            attempt["requested_model_id"], attempt["actual_model_id"]
        ):
            options["tier"] = attempt["tier"]
        if "temperature" in attempt:
            options["temperature"] = rounded(attempt["temperature"])
        name, difficulty = f"{prepared['change']}/{task['id']}", f"{task['risk']} {task['complexity']}"
        yield Trial(name, text_of(store, prepared), difficulty, options, succeeded)


def _tables(trials: Sequence[Trial], dimension: Dimension, option: str) -> list[Table]:
    strata: defaultdict[object, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    for each in trials:
        rest = [each.options.get(other) for other in DIMENSIONS if other != dimension]
        # A tier or a temperature is part of the setup, so only a technique can be compared within one.
        setup = each.setup if dimension == "technique" else None
        strata[each.difficulty, setup, *rest][each.options[dimension] == option, each.succeeded] += 1
    found = (
        Table(n[True, True] + n[True, False], n[True, True], n[False, True] + n[False, False], n[False, True])
        for n in strata.values()
    )
    return [each for each in found if each.tried and each.others]


def _log_ways(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def chance(tables: Sequence[Table]) -> float:
    """Of as many wins or more, were outcomes dealt at random within each table. With one, it is Fisher's test."""
    spread, excess = [1.0], 0
    for tried, won, others, others_won in tables:
        wins = won + others_won
        least, whole = max(0, wins - others), _log_ways(tried + others, wins)
        summed = [0.0] * (len(spread) + min(tried, wins) - least)
        for own in range(least, min(tried, wins) + 1):
            share = math.exp(_log_ways(tried, own) + _log_ways(others, wins - own) - whole)
            for place, before in enumerate(spread, own - least):
                summed[place] += before * share
        spread, excess = summed, excess + won - least
    return min(1.0, sum(spread[excess:]))


def _lead(tables: Sequence[Table]) -> float:
    """The Mantel-Haenszel difference of rates."""
    weights = [each.tried * each.others / (each.tried + each.others) for each in tables]
    gaps = [each.won / each.tried - each.others_won / each.others for each in tables]
    return round(sum(weight * gap for weight, gap in zip(weights, gaps, strict=True)) / sum(weights), 3)


def _beats_plain(trials: Sequence[Trial], option: str) -> bool:
    """To beat harmful techniques is no merit, so where the plain prompt was tried it must be beaten too."""
    pair = [each for each in trials if each.options["technique"] in (option, PLAIN)]
    tables = _tables(pair, "technique", option)
    return not tables or chance(tables) <= _PLAIN_LEVEL


def _weighed(trials: Sequence[Trial]) -> Iterator[OptionEvidence]:
    """`p` is not yet corrected, and `proven` says only that nothing else stands in the way."""
    for dimension in DIMENSIONS:
        known = [each for each in trials if dimension in each.options]
        for option in sorted({each.options[dimension] for each in known}):
            own = [each.succeeded for each in known if each.options[dimension] == option]
            tables = _tables(known, dimension, option)
            compared = min(sum(each.tried for each in tables), sum(each.others for each in tables))
            is_tested = compared >= LEAST_TRIALS
            yield {
                "dimension": dimension,
                "option": option,
                "tried": len(own),
                "succeeded": sum(own),
                "lead": _lead(tables) if is_tested else None,
                "p": chance(tables) if is_tested else None,
                "proven": is_tested and (dimension != "technique" or _beats_plain(known, option)),
            }


def holm(values: Sequence[float]) -> list[float]:
    """P-values raised so that the chance of any false finding among them stays under the level."""
    adjusted, floor = [1.0] * len(values), 0.0
    for step, place in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        adjusted[place] = floor = min(1.0, max(floor, (len(values) - step) * values[place]))
    return adjusted


def weigh(groups: Sequence[Sequence[Trial]]) -> list[list[OptionEvidence]]:
    """For each group. Every comparison in every group is one family."""
    found = [list(_weighed(trials)) for trials in groups]
    tested = [(each["p"], each) for group in found for each in group if each["p"] is not None]
    for (_, each), corrected in zip(tested, holm([p for p, _ in tested]), strict=True):
        each["p"], each["proven"] = float(f"{corrected:.3g}"), each["proven"] and corrected <= LEVEL
    return found


def embedded(cache: str, texts: Sequence[str]) -> Sequence[Sequence[float]]:
    """Each text is embedded once."""
    model, vectors = meaning.opened(cache, "task")
    keyed = meaning.keyed(texts)
    with vectors:
        wanted = dict(keyed) if vectors.model == model.identity else {}
        vectors.remove(vectors.keys() - wanted.keys())
        meaning.store(model, vectors, dict(keyed))
        held = vectors.get(key for key, _ in keyed)
    return [held[key] for key, _ in keyed]


def _labels(texts: Sequence[str], vectors: Sequence[Mapping[str, float]], embed: Embed | None) -> list[int]:
    if len(texts) < 2 * LEAST_TASKS:
        return [0] * len(texts)
    from sia.dispatch import clustering

    return clustering.split(embed(texts) if embed else clustering.dense(vectors), LEAST_TASKS)


def _best(found: Sequence[OptionEvidence]) -> OptionEvidence | None:
    return max((each for each in found if each["proven"]), key=lambda each: each["lead"] or 0, default=None)


def _tally(each: OptionEvidence) -> str:
    return f"{each['succeeded']} of {each['tried']}"


def _habit(trials: Sequence[Trial], dimension: Dimension) -> tuple[str, str] | None:
    """What real work nearly always uses, if that mostly succeeds. A usual tier would only echo the routing."""
    real = [each for each in trials if each.setup is None]
    for option, tried in Counter(each.options.get(dimension) for each in real).most_common(1):
        won = sum(each.succeeded for each in real if each.options.get(dimension) == option)
        is_usual = tried >= max(LEAST_TASKS, _USUAL_SHARE * len(real)) and won * 2 > tried
        if is_usual and option and option != PLAIN and dimension != "tier":
            return option, f"{won} of {tried}"
    return None


def _advised(
    dimension: Dimension,
    trials: Sequence[Trial],
    own: Sequence[OptionEvidence],
    overall: Sequence[OptionEvidence],
) -> Advised | None:
    """The default is what is proven over all tasks, or else the habit, and never an option that trails here."""
    here = [each for each in own if each["dimension"] == dimension]
    if best := _best(here):
        return {"option": best["option"], "basis": "proven", "why": f"proven on like tasks, {_tally(best)}"}
    trailing = {each["option"] for each in here if (each["lead"] or 0) < 0}
    if best := _best(
        [each for each in overall if each["dimension"] == dimension and each["option"] not in trailing]
    ):
        return {"option": best["option"], "basis": "default", "why": f"best over all tasks, {_tally(best)}"}
    if (habit := _habit(trials, dimension)) and habit[0] not in trailing:
        return {"option": habit[0], "basis": "default", "why": f"usual on like tasks, {habit[1]}"}
    return None


def _advice(
    trials: Sequence[Trial], own: Sequence[OptionEvidence], overall: Sequence[OptionEvidence]
) -> dict[Dimension, Advised]:
    return {key: advised for key in DIMENSIONS if (advised := _advised(key, trials, own, overall))}


def learn(trials: Sequence[Trial], embed: Embed | None = None, stamp: str = "") -> Learned:
    """The clusters are made from the texts alone, so outcomes cannot shape the groups that they are tested in."""
    texts = dict(list({each.task: each.text for each in trials}.items())[-_MOST_TASKS:])
    trials = [each for each in trials if each.task in texts]
    rarity = task_advice.rarity(list(texts.values()))
    vectors = {task: task_advice.vector(text, rarity) for task, text in texts.items()}
    is_thin = len(texts) < LEAST_TASKS
    labels = dict(zip(texts, _labels(list(texts.values()), list(vectors.values()), embed), strict=True))
    groups = [
        [each for each in trials if labels[each.task] == label] for label in dict.fromkeys(labels.values())
    ]
    groups = [] if is_thin else sorted(groups, key=len, reverse=True)
    weighed = weigh([*groups, trials] if len(groups) != 1 else groups)
    overall = weighed[-1]
    clusters: list[TaskCluster] = []
    profiles = []
    for group, found in zip(groups, weighed, strict=False):
        tasks = dict.fromkeys(each.task for each in group)
        profiles.append(task_advice.profile(vectors[task] for task in tasks))
        words = task_advice.telling_words((texts[task] for task in tasks), profiles[-1])
        clusters.append(
            {"words": words, "tasks": len(tasks), "evidence": found, "advice": _advice(group, found, overall)}
        )
    advice = {} if is_thin else _advice([], [], overall)
    return {
        "stamp": stamp,
        "vectors": "model" if embed and len(texts) >= 2 * LEAST_TASKS else "terms",
        "overall": {"words": [], "tasks": len(texts), "evidence": overall, "advice": advice},
        "clusters": clusters,
        "profiles": profiles,
        "rarity": rarity,
    }
