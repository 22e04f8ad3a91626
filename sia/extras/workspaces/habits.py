"""How one repository uses SIA: what it has adopted, what it has learned, and which checks cry wolf."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sia.base import tree
from sia.base.findings import count, some
from sia.base.redaction import redact
from sia.changes import lookup
from sia.extras.workspaces.shapes import Adoption, NoisyCheck
from sia.memory.notebook import Notebook
from sia.memory.shapes import Kept
from sia.proof import flakes
from sia.rules import book, firings
from sia.rules.shapes import Rule
from sia.store import config
from sia.store.store import Store

_OFTEN = 2


class Habits(NamedTuple):
    root: str
    files: list[str]
    adoption: Adoption
    # The active ones, and those that were given up, which are not to be proposed again.
    rules: list[Rule]
    retired: list[Rule]
    notes: list[Kept]
    noisy: list[NoisyCheck]


def _overridden(name: str, store: Store, rules: list[Rule]) -> Iterator[NoisyCheck]:
    """A sign-off is how `require-review` is meant to be met."""
    lifted, fired = Counter(each["id"] for each in store.log.of_type("rule.overridden")), firings.times(store)
    for rule in rules:
        times, stops = lifted[rule["id"]], len(fired.get(rule["id"], ()))
        if times >= _OFTEN and rule["check"] and rule["check"]["kind"] != "require-review":
            reason = (
                f"Overridden {count(times, 'time')}; it stopped {count(stops, 'action')} in this checkout."
            )
            yield {"repository": name, "id": rule["id"], "text": rule["text"], "reason": reason}


def _flaky(name: str, store: Store) -> Iterator[NoisyCheck]:
    every = flakes.repeats(store)
    for check, settings in config.checks(store.config).items():
        own = [each for each in every if each.check == check]
        if flips := [each.flipped for each in own if each.flipped]:
            tests = some(sorted({test for each in flips for test in each if test}), 3)
            reason = f"Its result changed in {len(flips)} of {count(len(own), 'run')} on unchanged content"
            reason += f": {tests}." if tests else "."
            yield {"repository": name, "id": check, "text": redact(settings["command"]), "reason": reason}


def of(name: str, store: Store) -> Habits:
    """Personal and private knowledge is left out, and so is outside content: a draft would commit it."""
    every = [each for each in book.everything(store) if each["origin"] != "user"]
    rules = [each for each in every if each["status"] == "active"]
    with Notebook(store) as notebook:
        notes = [
            each for each in notebook.holding() if each["place"] == "project" and each["trust"] != "outside"
        ]
    states = Counter(each.state for each in lookup.everything(store))
    adoption: Adoption = {
        "repository": name,
        "mode": store.config["mode"],
        "checks": len(store.config.get("checks", {})),
        "finished": states["finished"],
        "open": states["open"],
        "rules": len(rules),
        "enforced": sum(each["enforced"] for each in rules),
        "notes": len(notes),
        "last_active": time.strftime("%Y-%m-%d", time.gmtime((store.log.latest_clock() or 0) // 1000)),
    }
    return Habits(
        store.root,
        tree.listing(store.root),
        adoption,
        rules,
        [each for each in every if each["status"] == "retired"],
        notes,
        [*_overridden(name, store, rules), *_flaky(name, store)],
    )
