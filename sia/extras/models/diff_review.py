"""A model's review of a diff, and how often the user found such reviews right. No gate reads the result.

The labels are kept with the user's own settings, so that a clone cannot bring a model's good name with it.
"""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Annotated, Any, NamedTuple, NotRequired

from typing_extensions import TypedDict

from sia.base import files, paths
from sia.base.errors import Refusal
from sia.base.findings import some, warning
from sia.base.hashes import canonical, digest
from sia.base.json_types import Finding
from sia.base.text import shorten
from sia.code import roles
from sia.extras.models import model_client, questions
from sia.extras.models.questions import Asker, Proposed, Question, up_to
from sia.notes.notebook import Notebook
from sia.rules.scopes import Edit
from sia.store import grants
from sia.store.store import Store


class ReviewFinding(Finding, Proposed):
    """`rule` is the id of a rule or a note. It is an error only when its model's precision has been measured."""

    number: int
    rule: str


class ModelPrecision(TypedDict):
    """Over the diffs that the user has labelled. `advice` is false once those show enough."""

    model: str
    diffs: int
    right: int
    wrong: int
    precision: float | None
    advice: bool


class ModelReview(TypedDict):
    """`id` is null when there is no finding to label. With no model, `brief` holds what one would be asked."""

    ok: bool
    id: str | None
    reviewed: list[str]
    findings: list[ReviewFinding]
    dropped: list[str]
    unread: list[str]
    models: list[ModelPrecision]
    brief: NotRequired[str]


class LabelledReview(TypedDict):
    id: str
    models: list[ModelPrecision]


LEAST_DIFFS, LEAST_PRECISION = 30, 0.8
_LABELS, _FOLDER, _MOST_KEPT = "review-labels", "reviews", 200


def precision_of(store: Store, model: str) -> ModelPrecision:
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


def _require_review(store: Store, name: str) -> dict[str, Any]:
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


def label_review(store: Store, given: str, right: set[int], wrong: set[int]) -> LabelledReview:
    """A diff counts once for a model: labelling it again takes the place of the first time. The caller holds the lock."""
    name = "review-" + given.strip().lower().removeprefix("review-")
    review = _require_review(store, name)
    _require_complete(len(review["models"]), right, wrong)
    tally = Counter((model, number in right) for number, model in enumerate(review["models"], 1))
    labels, models = grants.read(store.root, _LABELS), sorted(set(review["models"]))
    for model in models:
        labels.setdefault(model, {})[review["diff"]] = {
            "right": tally[model, True],
            "wrong": tally[model, False],
        }
    grants.give(store.root, _LABELS, labels)
    return {"id": name, "models": [precision_of(store, model) for model in models]}


_BRIEF_ROOM = 40_000
_RULE_BYTES = 450


class _Breach(TypedDict):
    rule: Annotated[str, up_to(80)]
    line: int
    message: Annotated[str, up_to(200)]


_QUESTION = Question("review", "review", _Breach, 6)


class Governed(NamedTuple):
    edit: Edit
    # The words of each rule and decision, by its id.
    rules: Mapping[str, str]


class _Request(NamedTuple):
    path: str
    rules: set[str]
    changed: set[int]
    text: str


def _rows(edit: Edit) -> Iterator[str]:
    """A removed line has the number of the line that now stands there or, in a deleted file, its own."""
    sides = (edit.origin[1] if edit.origin else edit.before, edit.after)
    old, new = (questions.lines_of(side) if side else [] for side in sides)
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(3):
        for how, old_start, old_end, start, end in hunk:
            for at in range(old_start, old_end) if how != "equal" else ():
                yield f"{min(start + 1, len(new)) or at + 1} - {old[at]}"
            yield from (f"{at + 1} {' ' if how == 'equal' else '+'} {new[at]}" for at in range(start, end))


def _requests(governed: Governed, room: int) -> Iterator[_Request]:
    """Rules take half the room at most. Where they need more, the diff is shown with each part of them."""
    edit, rows = governed.edit, list(_rows(governed.edit))
    listed = {questions.shown(f"[{name}] {text}", _RULE_BYTES): name for name, text in governed.rules.items()}
    heading = f"Diff of {edit.path}" + " (deleted)" * edit.is_deletion
    for rules in questions.pieces(listed, room // 2):
        for piece in questions.pieces(rows, room - sum(len(each) + 1 for each in rules)):
            marks = (row.split(" ", 2) for row in piece)
            if changed := {int(number) for number, mark, _ in marks if mark}:
                text = "\n".join(["Rules and decisions:", *rules, "", f"{heading}:", *piece])
                yield _Request(edit.path, {listed[each] for each in rules}, changed, text)


def _reason_to_skip(governed: Governed) -> str | None:
    edit = governed.edit
    if kind := roles.reason_to_skip(edit.path):
        return f"{kind} files are not read"
    if edit.origin and roles.reason_to_skip(edit.origin[0]) == "secret":
        return f"its diff would show {edit.origin[0]}, a file of secrets"
    if edit.before is None or edit.after is None:
        return "it is binary or too large"
    return None if governed.rules else "no rule or decision governs it"


def _findings(asker: Asker, request: _Request, reviewed: list[str]) -> Iterator[ReviewFinding]:
    possible = len(request.rules) * len(request.changed)
    if (answer := asker.ask(_QUESTION, request.path, request.text, possible)) is None:
        return
    reviewed.append(request.path)
    for each in answer.items:
        rule = each["rule"].strip("[] ")
        if rule not in request.rules:
            asker.drop(request.path, each["message"], f"no rule {questions.reworded(rule, 80)!r} governs it")
        elif each["line"] not in request.changed:
            asker.drop(request.path, each["message"], f"line {each['line']} is no changed line")
        else:
            message = f"{rule}: {questions.reworded(each['message'], 300)}"
            fix = (
                f"Read what governs the file with `sia why {paths.quoted(request.path)}`, and judge the line."
            )
            found = warning("model-finding", message, fix, request.path, each["line"])
            yield {**found, **answer.by, "number": 0, "rule": rule}


def _judged(asker: Asker, requests: Sequence[_Request], diff: str) -> ModelReview:
    reviewed: list[str] = []
    said = [each for request in requests for each in _findings(asker, request, reviewed)]
    asker.require_an_answer()
    findings = list({(each["path"], each["line"], each["rule"]): each for each in said}.values())
    models = {model: precision_of(asker.store, model) for model in asker.models}
    for number, each in enumerate(findings, 1):
        each["number"] = number
        each["severity"] = "warning" if models[each["model"]]["advice"] else "error"
    return {
        "ok": all(each["severity"] == "warning" for each in findings),
        "id": remember(asker.store, diff, findings) if findings else None,
        "reviewed": sorted(set(reviewed)),
        "findings": findings,
        "dropped": asker.dropped,
        "unread": asker.unread,
        "models": list(models.values()),
    }


def review(store: Store, files: Sequence[Governed]) -> ModelReview:
    asker, has_model = Asker(store), model_client.is_configured(store, "review")
    room = asker.room(_QUESTION) if has_model else _BRIEF_ROOM
    requests: list[_Request] = []
    moved = {edit.origin[0]: edit.path for edit, _ in files if edit.origin}
    for each in files:
        if reason := _reason_to_skip(each):
            asker.unread.append(f"{each.edit.path}: {reason}")
        elif each.edit.path in moved:
            asker.unread.append(f"{each.edit.path}: it moved to {moved[each.edit.path]}")
        elif own := list(_requests(each, room)):
            requests += own
        else:
            asker.unread.append(f"{each.edit.path}: no changed line can be shown")
    # Only what a model is shown counts, so that staging some other file makes no new diff to label.
    shown = {each.path for each in requests}
    diff = digest(
        canonical([(edit.path, edit.before, edit.after) for edit, _ in files if edit.path in shown]), 16
    )
    if has_model or not requests:
        return _judged(asker, requests, diff)
    system = _QUESTION.system.strip()
    brief = "\n\n".join([system, *(questions.fenced(each.text) for each in requests)])
    return {**_judged(asker, [], diff), "brief": brief}


def governing_texts(book: Notebook, path: str) -> dict[str, str]:
    """Rules, then the shared decisions and conventions about the file or about no file. Outside content binds nobody."""
    from sia.context import impact, why

    general = [each for each in book.holding("kind IN ('decision', 'convention')") if not each["about"]]
    notes = {
        each["id"]: each["title"] + f". {each['text']}" * (each["text"] != each["title"])
        for each in [*(kept for kept, _ in why.governing_notes(book, path, paranoid=True)), *general]
        if each["kind"] in ("decision", "convention")
        and each["place"] == "project"
        and each["trust"] != "outside"
    }
    return {each["id"]: each["text"] for each in impact.rules_of(book.store, {path: 0})} | notes
