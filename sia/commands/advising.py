"""Learning from receipts and benchmark results which options work, and showing the evidence."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.base.hashes import canonical, digest
from sia.commands.declare import Input, command
from sia.commands.printing.advising import show_advice
from sia.dispatch.advising import choosing, history, learning
from sia.dispatch.advising.shapes import Advised, Dimension, Learned, TaskCluster, Trial
from sia.dispatch.board import Board
from sia.extras.bench import arms, results
from sia.project.context import Context
from sia.project.session import Session
from sia.retrieval import meaning
from sia.store import caches
from sia.store.store import Store


class LearnedAdvice(TypedDict):
    """`cluster` is the place in `clusters` of the task's own. With no task, `advice` is for one like no other."""

    vectors: Literal["model", "terms"]
    overall: TaskCluster
    clusters: list[TaskCluster]
    cluster: int | None
    advice: dict[Dimension, Advised]


def _benched(store: Store) -> Iterator[Trial]:
    """A technique's arm holds the rules too, so it is compared only at the same commit and with the same rules."""
    for each in results.attempts(store):
        arm, commit = each["arm"], each["commit"]
        technique = choosing.PLAIN if arm in (arms.BARE, arms.RULES) else arm.removeprefix(results.TECHNIQUE)
        if technique != arm:
            rules = arms.stamp([]) if arm == arms.BARE else each["rules"]
            options: dict[Dimension, str] = {"technique": technique, "tier": each["tier"]}
            if "temperature" in each:
                options["temperature"] = history.rounded(each["temperature"])
            yield Trial(commit, each["text"], f"{commit} {rules}", options, each["resolved"], each["setup"])


def learn(context: Context, store: Store) -> Learned:
    """Fits again when the outcomes have changed. A broken model or a full disk never fails the caller's work."""
    trials, cache = [*_benched(store), *history.trials(store)], store.path("cache")
    has_model = meaning.is_ready(cache)
    stamp = digest(canonical([caches.BUILD, has_model and meaning.model_folder(cache), trials]))
    kept = choosing.kept(store)
    if kept and kept["stamp"] == stamp:
        return kept
    try:
        learned = learning.learn(trials, partial(learning.embedded, cache) if has_model else None, stamp)
    except Refusal as refusal:
        context.notify(refusal.findings)
        learned = learning.learn(trials)
    try:
        if trials or kept:
            store.write_local(choosing.FILE, learned)
    except OSError as cause:
        message = f"What was learned could not be saved: {cause.strerror or cause}."
        context.notify([warning("advice-not-saved", message, "Make .sia/local writable.")])
    return learned


def techniques_for(context: Context, store: Store, board: Board) -> dict[str, str]:
    """For each task of a new plan that is to have one."""
    learned, chosen = learn(context, store), {}
    for task in board.unreviewed:
        text = history.text_of(store, board.prepared[task["id"]])
        advised = choosing.advise(store.config.get("advice", {}), learned, text).get("technique")
        if advised and advised["option"] != choosing.PLAIN:
            chosen[task["id"]] = advised["option"]
    return chosen


@command("bench advice", prints=show_advice, tool=None)
def advice(
    context: Context,
    task: Annotated[str | None, Input("A task to advise on.", "TASK", positional=True, piped=True)] = None,
) -> LearnedAdvice:
    """Show the clusters of past tasks, and which tier, temperature and technique has worked in each."""
    with Session(context) as store:
        learned = learn(context, store)
        return {
            "vectors": learned["vectors"],
            "overall": learned["overall"],
            "clusters": learned["clusters"],
            "cluster": choosing.place(learned, task or ""),
            "advice": choosing.advise(store.config.get("advice", {}), learned, task or ""),
        }
