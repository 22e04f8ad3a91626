"""How often a model's review findings were right, by the user's labels.

The labels are kept with the user's own settings, so that a clone cannot bring a model's good name with it.
"""

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sia.base import files
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.hashes import canonical, digest
from sia.base.text import shorten
from sia.extras.models.proposals.shapes import LabelledReview, ModelPrecision, ReviewFinding
from sia.store import grants
from sia.store.store import Store

LEAST_DIFFS, LEAST_PRECISION = 30, 0.8
_LABELS, _FOLDER, _MOST_KEPT = "review-labels", "reviews", 200


def of(store: Store, model: str) -> ModelPrecision:
    labelled = grants.read(store.root, _LABELS).get(model, {}).values()
    right, wrong = (sum(each[key] for each in labelled) for key in ("right", "wrong"))
    share = right / (right + wrong) if labelled else None
    return {
        "model": model,
        "diffs": len(labelled),
        "right": right,
        "wrong": wrong,
        "precision": share,
        "advice": len(labelled) < LEAST_DIFFS or (share or 0) < LEAST_PRECISION,
    }


def remember(store: Store, diff: str, findings: Sequence[ReviewFinding]) -> str:
    """Keeps a review until it is labelled, and gives its id. `diff` is a digest."""
    said = [(each["model"], each["prompt_hash"], each["line"], each["message"]) for each in findings]
    name = f"review-{digest(canonical([diff, said]), 8)}"
    store.write_local(
        f"{_FOLDER}/{name}.json", {"diff": diff, "models": [each["model"] for each in findings]}
    )
    with os.scandir(store.path("local", _FOLDER)) as kept:
        for old in sorted(kept, key=lambda each: each.stat().st_mtime_ns)[:-_MOST_KEPT]:
            files.remove(old.path)
    return name


def _require(store: Store, name: str) -> dict[str, Any]:
    is_name = name.isascii() and name.removeprefix("review-").isalnum() and len(name) < 40
    if found := is_name and store.read_local(f"{_FOLDER}/{name}.json"):
        return found
    message = f"This checkout has no review called {shorten(name, 60)!r}."
    raise Refusal.of(
        "unknown-review", message, "`sia model review` prints the id of a review that has findings."
    )


def _require_complete(total: int, right: set[int], wrong: set[int]) -> None:
    """Labelling only some findings would let the precision be whatever one liked."""
    every = set(range(1, total + 1))
    for numbers, fault in (
        ((right | wrong) - every, "The review has no such finding"),
        (right & wrong, "Labelled both right and wrong"),
        (every - right - wrong, "Not labelled"),
    ):
        if numbers:
            fix = f"Give each finding from 1 to {total} once, with --right N or --wrong N."
            raise Refusal.of("bad-input", f"{fault}: {some([*map(str, sorted(numbers))])}.", fix)


def label(store: Store, given: str, right: set[int], wrong: set[int]) -> LabelledReview:
    """A diff counts once for a model: labelling it again takes the place of the first time. The caller holds the lock."""
    name = "review-" + given.strip().lower().removeprefix("review-")
    review = _require(store, name)
    _require_complete(len(review["models"]), right, wrong)
    tally = Counter((model, number in right) for number, model in enumerate(review["models"], 1))
    labels, models = grants.read(store.root, _LABELS), sorted(set(review["models"]))
    for model in models:
        labels.setdefault(model, {})[review["diff"]] = {
            "right": tally[model, True],
            "wrong": tally[model, False],
        }
    grants.give(store.root, _LABELS, labels)
    return {"id": name, "models": [of(store, model) for model in models]}
