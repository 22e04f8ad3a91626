"""What the trials showed, kept beside the receipt of the run that they followed, and as fresh as it is."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from sia.proof.shapes import Receipt
from sia.store.records import Notice, OldTest
from sia.store.store import Store


class Verdict(TypedDict):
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
    bites: dict[str, Verdict]
    keeps: dict[str, Verdict]
    old_tests: NotRequired[list[OldTest]]
    # Where the old test went, if it was renamed or moved.
    successors: NotRequired[dict[str, str]]
    # Why the old tests could not be tried.
    cause: NotRequired[str]
    failed_before: NotRequired[list[str]]
    notice: NotRequired[Notice]
    strength: NotRequired[Strength]


def of_branch(fork: str) -> str:
    """The name under which the trials against a `--base` are kept. Those of a change go by its id."""
    return f"since {fork}"


def name_for(receipt: Receipt) -> str:
    return f"runs/{receipt['id']}-trials.json"


def read(store: Store, receipt: Receipt | None, scope: str) -> Shown | None:
    return store.read_local(name_for(receipt)).get(scope) if receipt else None


def write(store: Store, receipt: Receipt, scope: str, shown: Shown) -> None:
    kept = store.read_local(name_for(receipt))
    if kept.get(scope) != shown:
        store.write_local(name_for(receipt), {**kept, scope: shown})
