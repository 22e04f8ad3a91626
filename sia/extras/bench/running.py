"""Working through tasks and arms within the budget. What is done is kept, so a run can be taken up again."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from sia.base import git
from sia.base.errors import Refusal
from sia.base.findings import error, warning
from sia.base.shapes import Finding
from sia.dispatch import planning, usage
from sia.extras.bench import arms, attempts, history, results
from sia.extras.bench.arms import Arm
from sia.extras.bench.attempts import Setup, Turn
from sia.extras.bench.results import Attempt, Task
from sia.retrieval.index import Index
from sia.store.orchestration import Usage
from sia.store.store import Store

# An agent reads its context again at every turn. This stands until a worker has reported what it used.
_GUESSED_TOKENS = 50_000
_MOST_FALSE_STARTS = 3


def tasks(store: Store, limit: int | None) -> list[Task]:
    """The newest first. A commit that git has since dropped is left out."""
    mined = {sha: task for sha, each in results.verdicts(store).items() if (task := each["task"])}
    feed = "".join(f"{sha}\n" for sha in mined if sha.isalnum()).encode()
    options = ("--no-walk", "--parents", "--ignore-missing", "--stdin")
    listed = git.output(store.root, "rev-list", *options, feed=feed) if feed else None
    # A clone can bring `.sia/local` too, so only names that git confirms may reach a command line.
    found = [
        task
        for names in map(str.split, (listed or b"").decode().splitlines())
        if (task := mined.get(names[0])) and names == [task["commit"], task["parent"]]
    ]
    if not found:
        raise Refusal.of("bench-no-tasks", "No task has been mined.", "sia bench mine")
    return found[:limit]


class Run:
    def __init__(self, store: Store, setup: Setup, chosen: Sequence[Task], given: Sequence[Arm]) -> None:
        if any(each["stamp"] != setup.judge.stamp for each in results.verdicts(store).values()):
            message = "The check, or whether bubblewrap works, has changed since the tasks were mined."
            raise Refusal.of("bench-no-tasks", message, "sia bench mine")
        self._store, self._setup = store, setup
        earlier = [each for each in results.attempts(store) if each["setup"] == setup.stamp]
        # An arm without a rule keeps its prompt when that rule changes, but the report leaves the old attempt out.
        current = (each for each in earlier if each["rules"] in ("", arms.stamp(setup.rules)))
        by_key = {results.key(each["commit"], each["setup"], each["variant"]): each for each in current}
        # Task by task, so that a stop leaves whole pairs. The arms take turns to meet a cold prompt cache.
        turns = [
            Turn(task, given[(number + place) % len(given)])
            for number, task in enumerate(chosen)
            for place in range(len(given))
        ]
        self.due = [turn for turn in turns if turn.key(setup) not in by_key]
        self.done = [by_key[key] for turn in turns if (key := turn.key(setup)) in by_key]
        self._charged = [each["usage"] for each in self.done]
        self._seen = [each["usage"] for each in earlier]

    @property
    def spent(self) -> tuple[int, float]:
        cost = usage.dollars(sum(each["cost_usd"] for each in self._charged))
        return sum(each["total_tokens"] for each in self._charged), cost

    @property
    def measured(self) -> list[Usage]:
        return [each for each in self._seen if each["quality"] != "estimated"]

    @property
    def next_cost(self) -> tuple[int, float]:
        if known := self.measured:
            tokens = round(fmean(each["total_tokens"] for each in known))
            return tokens, usage.dollars(fmean(each["cost_usd"] for each in known))
        return _GUESSED_TOKENS, usage.estimate(self._setup.model, _GUESSED_TOKENS)

    def _excess(self, more: int) -> str:
        """How so many further attempts would pass a ceiling. Empty when they would not."""
        (tokens, cost), (each_tokens, each_cost) = self.spent, self.next_cost
        total = usage.dollars(cost + more * each_cost)
        return planning.excess(self._setup.ceilings, tokens + more * each_tokens, total)

    def cautions(self) -> Iterator[Finding]:
        if over := self._excess(len(self.due)):
            message = f"The run would stop early: all of it comes to {over}."
            yield warning("bench-budget", message, "Give fewer arms or --limit, or raise the budget.")
        if not self.next_cost[1]:
            message = f"No price is known for {self._setup.model['id']}, so the estimate of $0 may be wrong."
            yield warning(
                "bench-budget", message, "Unless it is free, set its prices in the orchestration settings."
            )

    def _note(self, attempt: Attempt, counts: bool) -> None:
        if counts:
            results.keep(self._store, attempt)
            self.done.append(attempt)
            self._seen.append(attempt["usage"])
        if counts or attempt["usage"]["quality"] != "estimated":
            self._charged.append(attempt["usage"])

    def work(self, briefer: Callable[[Index, str], str], tell: Callable[[str], None]) -> list[Finding]:
        found: list[Finding] = []
        false_starts = 0
        with history.opened(self._store) as past:
            for turn in list(self.due):
                if over := self._excess(1):
                    message = f"The run stopped, since the next attempt would bring it to {over}."
                    return [*found, error("bench-budget", message, "Raise the budget, and run it again.")]
                brief = (
                    briefer(past.index(turn.task["parent"]), turn.task["text"])
                    if turn.arm.name == arms.BRIEF
                    else ""
                )
                attempt, counts = attempts.make(
                    self._store, past, self._setup, turn, brief, self.next_cost[0]
                )
                self._note(attempt, counts)
                label = f"{turn.task['commit'][:8]} {turn.arm.name}"
                false_starts = 0 if counts else false_starts + 1
                if counts:
                    self.due.remove(turn)
                    tell(f"{label}: {'resolved' if attempt['resolved'] else attempt['reason']}")
                    continue
                message = (
                    f"The worker failed at {label} before any edit, which is not counted. {attempt['reason']}"
                )
                fix = "Read its log, mend the worker, and run it again."
                found.append(warning("bench-worker-failed", message, fix, attempt["log"]))
                if false_starts == _MOST_FALSE_STARTS:
                    break
        return found
