"""What a run leaves on record: its receipt, and the verdicts of the trials after it, which are as fresh as it is."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.store.records import Notice, OldTest, RunStatus
from sia.store.store import Store


class Receipt(TypedDict):
    """What one run of a check did. `executed` is null when the output does not say how many tests ran.

    A run of only some tests has their files as `selected`, and the check's own command as `narrowed_from`.
    `failed_before` are the failed tests that fail without the change too. A run `went_on` past failures at which its
    command would stop. `flaky` tests have both passed and failed on these files.
    """

    id: str
    check: str
    command: str
    at: str
    branch: str | None
    status: RunStatus
    exit_code: int | None
    seconds: float
    format: str
    executed: int | None
    failed: list[str]
    skipped: int
    output: str
    outputs: list[str]
    selected: NotRequired[list[str]]
    narrowed_from: NotRequired[str]
    failed_before: NotRequired[list[str]]
    only_old_failures: NotRequired[bool]
    went_on: NotRequired[bool]
    folder: NotRequired[str]
    # Of a command joined by `&&`: the steps whose failed tests it went on after, and the first that did not run.
    went_past: NotRequired[list[int]]
    unrun_step: NotRequired[str]
    # A step that failed with no failed test.
    failed_step: NotRequired[str]
    flaky: NotRequired[list[str]]
    recorded: NotRequired[bool]
    # Of a pass: how a recorded run ended on these files, where no failed test accounts for it.
    when_recorded: NotRequired[str]


class TrialVerdict(TypedDict):
    """For a test that bites, `reason` is what it failed on. For any other it is a clause about the test.

    A test of behaviour to keep `differs` when it does not pass on the old code.
    """

    status: Literal["bites", "hollow", "differs", "untried", "flaky"]
    reason: str


class Survivor(TypedDict):
    """A mutant that no test noticed."""

    path: str
    line: int
    mutant: str


class Strength(TypedDict):
    """What `run --deep` found. `left` counts the mutants that the time did not reach."""

    tried: int
    left: int
    unnoticed: list[Survivor]
    # Why nothing could be tried.
    cause: NotRequired[str]


class Shown(TypedDict):
    """For one change, or one `--base`. Tests of behaviour to keep are judged apart, in `keeps`."""

    base: str
    bites: dict[str, TrialVerdict]
    keeps: dict[str, TrialVerdict]
    old_tests: NotRequired[list[OldTest]]
    # Where the old test went, if it was renamed or moved.
    successors: NotRequired[dict[str, str]]
    # Why the old tests could not be tried.
    cause: NotRequired[str]
    failed_before: NotRequired[list[str]]
    notice: NotRequired[Notice]
    strength: NotRequired[Strength]


def branch_scope(fork: str) -> str:
    """The name under which the trials against a `--base` are kept. Those of a change go by its id."""
    return f"since {fork}"


def trials_file(receipt: Receipt) -> str:
    return f"runs/{receipt['id']}-trials.json"


def read_trials(store: Store, receipt: Receipt | None, scope: str) -> Shown | None:
    return store.read_local(trials_file(receipt)).get(scope) if receipt else None


def write_trials(store: Store, receipt: Receipt, scope: str, shown: Shown) -> None:
    kept = store.read_local(trials_file(receipt))
    if kept.get(scope) != shown:
        store.write_local(trials_file(receipt), {**kept, scope: shown})
