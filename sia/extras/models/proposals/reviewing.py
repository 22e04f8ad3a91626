"""A diff against the rules and decisions that govern it. No gate reads the result."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Annotated, NamedTuple

from typing_extensions import TypedDict

from sia.base import paths
from sia.base.findings import warning
from sia.base.hashes import canonical, digest
from sia.code import roles
from sia.extras.models import client
from sia.extras.models.proposals import material, precision
from sia.extras.models.proposals.asking import Asker, Question, up_to
from sia.extras.models.proposals.shapes import ModelReview, ReviewFinding
from sia.rules.edits import Edit
from sia.store.store import Store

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
    old, new = (material.lines_of(side) if side else [] for side in sides)
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(3):
        for how, old_start, old_end, start, end in hunk:
            for at in range(old_start, old_end) if how != "equal" else ():
                yield f"{min(start + 1, len(new)) or at + 1} - {old[at]}"
            yield from (f"{at + 1} {' ' if how == 'equal' else '+'} {new[at]}" for at in range(start, end))


def _requests(governed: Governed, room: int) -> Iterator[_Request]:
    """Rules take half the room at most. Where they need more, the diff is shown with each part of them."""
    edit, rows = governed.edit, list(_rows(governed.edit))
    listed = {material.shown(f"[{name}] {text}", _RULE_BYTES): name for name, text in governed.rules.items()}
    heading = f"Diff of {edit.path}" + " (deleted)" * edit.is_deletion
    for rules in material.pieces(listed, room // 2):
        for piece in material.pieces(rows, room - sum(len(each) + 1 for each in rules)):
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
            asker.drop(request.path, each["message"], f"no rule {material.reworded(rule, 80)!r} governs it")
        elif each["line"] not in request.changed:
            asker.drop(request.path, each["message"], f"line {each['line']} is no changed line")
        else:
            message = f"{rule}: {material.reworded(each['message'], 300)}"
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
    models = {model: precision.of(asker.store, model) for model in asker.models}
    for number, each in enumerate(findings, 1):
        each["number"] = number
        each["severity"] = "warning" if models[each["model"]]["advice"] else "error"
    return {
        "ok": all(each["severity"] == "warning" for each in findings),
        "id": precision.remember(asker.store, diff, findings) if findings else None,
        "reviewed": sorted(set(reviewed)),
        "findings": findings,
        "dropped": asker.dropped,
        "unread": asker.unread,
        "models": list(models.values()),
    }


def review(store: Store, files: Sequence[Governed]) -> ModelReview:
    asker, has_model = Asker(store), client.is_configured(store, "review")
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
    brief = "\n\n".join([system, *(material.fenced(each.text) for each in requests)])
    return {**_judged(asker, [], diff), "brief": brief}
