"""Learning from reviewed tasks and from the bench which tier, temperature and technique works."""

from collections.abc import Iterator
from functools import partial

from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.base.hashes import canonical, digest
from sia.dispatch import advice_learning, task_advice
from sia.dispatch.advice_learning import Trial
from sia.dispatch.board import Board
from sia.dispatch.task_types import Dimension, Learned
from sia.extras.bench import arms, bench_records
from sia.project.caller import Context
from sia.search import meaning
from sia.store import caches
from sia.store.store import Store


def _benched(store: Store) -> Iterator[Trial]:
    """A technique's arm holds the rules too, so it is compared only at the same commit and with the same rules."""
    for each in bench_records.attempts(store):
        arm, commit = each["arm"], each["commit"]
        technique = (
            task_advice.PLAIN if arm in (arms.BARE, arms.RULES) else arm.removeprefix(bench_records.TECHNIQUE)
        )
        if technique != arm:
            rules = arms.stamp([]) if arm == arms.BARE else each["rules"]
            options: dict[Dimension, str] = {"technique": technique, "tier": each["tier"]}
            if "temperature" in each:
                options["temperature"] = advice_learning.rounded(each["temperature"])
            yield Trial(commit, each["text"], f"{commit} {rules}", options, each["resolved"], each["setup"])


def learn(context: Context, store: Store) -> Learned:
    """Fits again when the outcomes have changed. A broken model or a full disk never fails the caller's work."""
    trials, cache = [*_benched(store), *advice_learning.logged_trials(store)], store.path("cache")
    has_model = meaning.is_ready(cache)
    stamp = digest(canonical([caches.BUILD, has_model and meaning.model_folder(cache), trials]))
    kept = task_advice.kept(store)
    if kept and kept["stamp"] == stamp:
        return kept
    try:
        learned = advice_learning.learn(
            trials, partial(advice_learning.embedded, cache) if has_model else None, stamp
        )
    except Refusal as refusal:
        context.notify(refusal.findings)
        learned = advice_learning.learn(trials)
    try:
        if trials or kept:
            store.write_local(task_advice.FILE, learned)
    except OSError as cause:
        message = f"What was learned could not be saved: {cause.strerror or cause}."
        context.notify([warning("advice-not-saved", message, "Make .sia/local writable.")])
    return learned


def techniques_for(context: Context, store: Store, board: Board) -> dict[str, str]:
    """For each task of a new plan that is to have one."""
    learned, chosen = learn(context, store), {}
    for task in board.unreviewed:
        text = advice_learning.text_of(store, board.prepared[task["id"]])
        advised = task_advice.advise(store.config.get("advice", {}), learned, text).get("technique")
        if advised and advised["option"] != task_advice.PLAIN:
            chosen[task["id"]] = advised["option"]
    return chosen
