"""What `check` holds commits to: every rule and safeguard on the diff, and the claims in their messages."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence

from sia.base import clock, globs, paths
from sia.base.errors import Refusal, SiaError
from sia.base.findings import as_warnings, some, warning
from sia.base.json_types import Finding
from sia.base.lazy_pattern import lazy_pattern
from sia.code.roles import is_aside, is_test_file
from sia.proof.working_tree import is_source
from sia.rules import book, diffs, nesting, outcomes, weakening
from sia.rules.diffs import Diff
from sia.rules.engine import Engine, for_edits, kind_of, override_command, violation
from sia.rules.rule_types import Violation
from sia.rules.scopes import EVERYTHING, Edit, Target, most_bytes
from sia.store import layout
from sia.store.layout import WRITTEN_BY_SIA
from sia.store.staged import Staged
from sia.store.store import Store


def _changes_a_test(edit: Edit) -> bool:
    if edit.path.endswith(".rs") and "#[test]" in (edit.after or ""):
        first = (edit.after or "").partition("#[test]")[0].count("\n")
        return any(line > first for line in edit.new_lines())
    return is_test_file(edit.path) and not edit.is_deletion


def _untested(engine: Engine, edits: Sequence[Edit]) -> Iterator[Violation]:
    for rule in engine.of_kind("require-tests"):
        code = [
            edit
            for edit in edits
            if is_source(edit.path)
            and not edit.is_deletion
            and (edit.origin is None or edit.origin[1] != edit.after)
        ]
        due = [
            edit.path
            for edit in code
            if engine.covers(rule, edit.path) and not engine.is_lifted(rule["id"], edit)
        ]
        if due and not any(map(_changes_a_test, edits)):
            yield violation(rule, f"{some(due)} changed, and no test did", due[0])


def _missing(engine: Engine, edits: Sequence[Edit], listing: Sequence[str]) -> Iterator[Violation]:
    for rule in engine.of_kind("require-file"):
        wanted = rule["check"]["value"] if rule["check"] else ""
        applies = rule["scope"] in EVERYTHING or any(engine.covers(rule, edit.path) for edit in edits)
        just_removed = any(edit.is_deletion and edit.path == wanted for edit in edits)
        if applies and not just_removed and not any(globs.covers(wanted, path) for path in listing):
            yield from (
                ()
                if engine.is_lifted(rule["id"], Edit(Target(wanted)))
                else [violation(rule, f"{wanted} is missing", wanted)]
            )


def broken_rules(engine: Engine, edits: Sequence[Edit], listing: Sequence[str] | None) -> list[Violation]:
    """`listing` is the project's files after the diff, when known. What SIA writes by itself breaks no rule."""
    edits = [edit for edit in edits if not edit.path.startswith(WRITTEN_BY_SIA)]
    return [
        *engine.on_edits(edits),
        *_untested(engine, edits),
        *(() if listing is None else _missing(engine, edits, listing)),
    ]


def buried_secrets(store: Store, base: str, found: Sequence[Finding]) -> list[Finding]:
    """A secret that a later commit took out is still pushed with the branch. Those in `found` are left out."""
    try:
        compiled = book.compiled(store)
    except Refusal:
        return []  # `findings` reports it
    rules = [rule for rule in compiled["rules"] if kind_of(rule) == "no-secrets"]
    told = {(each.get("rule"), each["path"]) for each in found}
    buried: list[Finding] = []
    for commit, diff in diffs.each_commit(store.root, base) if rules else ():
        engine = Engine(store.root, {**compiled, "rules": rules}, diff.made_at, of_history=True)
        for each in engine.on_edits(diff.edits):
            if (each["rule"], each["path"]) not in told:
                told.add((each["rule"], each["path"]))
                each["message"] = f"In commit {commit[:10]}, {each['message']}"
                each["fix"] = (
                    "It is still in the branch's history. Have the user rotate it, and rewrite that commit without it. "
                    f"Only a person can allow it, with `{override_command(each['rule'], each['path'])}`."
                )
                buried.append(each)
    return buried


def _as_seen_in(other: str, root: str, diff: Diff) -> Diff:
    """The part of a diff that lies in another project, by that project's paths."""

    def there(path: str) -> str | None:
        return paths.relative(other, os.path.join(root, *path.split("/")))

    def moved(edits: Sequence[Edit]) -> Iterator[Edit]:
        for edit in edits:
            if path := there(edit.path):
                came_from = there(edit.origin[0]) if edit.origin else None
                origin = (came_from, edit.origin[1]) if edit.origin and came_from else None
                yield Edit(Target(path), edit.before, edit.after, is_deletion=edit.is_deletion, origin=origin)

    def made_at(path: str) -> str:
        own = paths.relative(root, os.path.join(other, *path.split("/")))
        return diff.made_at(own) if own else clock.stamp()

    return Diff(list(moved(diff.edits)), made_at, (), list(moved(diff.earlier)))


def _of_other(store: Store, other: str, diff: Diff, listing: Sequence[str]) -> list[Finding]:
    """A project around this one is not told which files there are, since only some of its own are known here."""
    lead = paths.relative(store.root, other)
    own = (
        [path[len(lead) + 1 :] for path in listing if path.startswith(f"{lead}/")]
        if lead and listing
        else None
    )
    try:
        with Store(other) as theirs:
            theirs.is_only_viewed = store.is_only_viewed
            theirs.refresh()
            with Staged(theirs) if isinstance(store, Staged) else contextlib.nullcontext(theirs) as judged:
                return _of_project(judged, _as_seen_in(other, store.root, diff), own)
    except SiaError as unreadable:
        return unreadable.findings


def _not_judged(edits: Sequence[Edit]) -> Iterator[Finding]:
    for path in (edit.path for edit in edits if edit.is_too_large and not paths.keeper(edit.path)):
        limit = most_bytes(path) // 1_000_000
        message = f"{path} is or was over {limit} MB, so its text was not judged for secrets or by any rule."
        fix = "Look through it yourself, or make it smaller: split it, or clear a notebook's outputs."
        yield warning("file-not-judged", message, fix, path)


def findings(store: Store, diff: Diff, listing: Sequence[str]) -> list[Finding]:
    """By the project's own rules, by those of each project around it, and by those of each that holds an edit."""
    found, root = _of_project(store, diff, listing), store.root
    edited = (os.path.join(root, *edit.path.split("/")) for edit in diff.edits)
    inside = [
        each for each in nesting.holding(root, edited) if not is_aside(paths.relative(root, each) or "")
    ]
    for other in (*layout.enclosing(root), *inside):
        told = nesting.retold(root, other, _of_other(store, other, diff, listing))  # type: ignore[arg-type]
        found += nesting.unsaid(told, found)  # type: ignore[arg-type]
    return [*found, *_not_judged(diff.edits)]


def _of_project(store: Store, diff: Diff, listing: Sequence[str] | None) -> list[Finding]:
    try:
        engine = for_edits(store, book.compiled(store), diff.made_at)
    except Refusal as unreadable:
        return unreadable.findings
    broken = broken_rules(engine, diff.edits, listing)
    outcomes.note_firings(store, (each["rule"] for each in broken if each["severity"] == "error"))
    earlier = [
        {**each, "message": f"From before this change began: {each['message']}"}
        for each in engine.on_edits(diff.earlier)
    ]
    return [*broken, *as_warnings(earlier), *weakening.findings(store, engine, diff)]  # type: ignore[arg-type]


_CLAIM = lazy_pattern(
    r"\b(?:tests?|checks|suite)(?: (?:are|is|all|now|still))* (?:pass(?:es|ed|ing)?|green)\b"
    r"(?! (?!on\b|and\b|now\b|again\b|locally\b)\w)|\bpasses all tests\b|\b\d+ passed\b",
    re.IGNORECASE,
)
_DOUBT = lazy_pattern(r"\b(?:not|if|until|unless|once|when|should|must|make)\b|n['’]t|\?", re.IGNORECASE)


def claim_of_passing_tests(text: str) -> str | None:
    """The first clause that says so. A wish, a condition or a denial is no claim. A guess, so it only warns."""
    clauses = re.split(r"[,;\n]|(?<=[.!?]) ", text[:200_000])
    return next((each.strip() for each in clauses if _CLAIM.search(each) and not _DOUBT.search(each)), None)
