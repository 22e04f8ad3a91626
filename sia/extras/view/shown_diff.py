"""A change's diff, with the waivers, old tests and unnoticed mutants that concern each file."""

import difflib
from collections.abc import Iterator, Sequence

from sia.base import paths, text
from sia.base.json_types import Json
from sia.changes.change import Change
from sia.extras.view.quoting import Quoter
from sia.extras.view.shown_tests import ShownTests
from sia.project.traceability import Trace
from sia.proof import lost_tests
from sia.proof.baseline import is_secret
from sia.proof.runs import Standing
from sia.proof.trials import base
from sia.proof.working_tree import Tree

_MOST_FILES, _MOST_LINES, _MOST_COMPARED = 100, 400, 10_000


def _remark(kind: str, subject: str, said: str, path: str | None, line: int | None = None) -> Json:
    return {"kind": kind, "subject": subject, "text": said, "path": path, "line": line}


def _of_runs(change: Change, standings: Sequence[Standing], tests: ShownTests) -> Iterator[Json]:
    here = [each.present for each in standings if each.present] if change.stage else []
    logged = change.proven_by["runs"] if change.proven_by else []
    old = [each.get("failed_before", []) for each in here] or [
        each.get("failed_before", []) for each in logged
    ]
    files = {result["id"]: result["file"] for each in standings for result in each.tests} if any(old) else {}
    for name in dict.fromkeys(name for names in old for name in names):
        yield _remark(
            "old failure", name, "failed before this change too", files.get(name) or tests.path(name)
        )


def _of_trace(traced: Trace, tests: ShownTests) -> Iterator[Json]:
    for each in traced["old_tests"]:
        why = each.get("cleared", "not declared")
        kind = "retired" if why.startswith("retired") else "old test"
        said = f"{lost_tests.in_words(each)} ({why})"
        yield _remark(kind, each["test"], said, each["path"] or tests.path(each["test"]))
    for mutant in traced["strength"]["unnoticed"] if "strength" in traced else ():
        yield _remark("unnoticed mutant", "", mutant["mutant"], mutant["path"], mutant["line"])


def _waivers(rows: Sequence[Json], edited: Sequence[str]) -> Iterator[Json]:
    """Beside the first edited file that the requirement's tasks name, or else under its spec."""
    for row in (each for each in rows if each["status"] == "waived" and each["within"]):
        own = (path for name in row["files"] for path in edited if paths.names(name, path))
        path = next(own, (row["place"] or "").rpartition(":")[0] or None)
        yield _remark("waived", row["id"], row["reason"], path)


def _compared(path: str, before: base.Base, tree: Tree, quoter: Quoter) -> Json:
    old, is_there = before.files[path], path in tree.content
    found: Json = {"state": "added" if old is None else "edited" if is_there else "deleted"}
    if is_secret(path):
        return {**found, "withheld": "It may hold secrets, so it is not shown."}
    if quoter.room <= 0:
        return {**found, "withheld": "The page has no room for more. See `git diff`."}
    is_plain = path not in before.links and len(old or b"") <= text.MAX_TEXT_BYTES
    was = text.decode(old or b"") if is_plain else None
    after = quoter.file(path) if is_there else []
    if was is None or after is None or max(was.count("\n"), len(after)) > _MOST_COMPARED:
        return {**found, "withheld": "It is binary, very large or a link, so it is not shown."}
    lines = list(difflib.unified_diff(quoter.lines(was), after, lineterm=""))[2:]
    added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
    return {**found, "added": added, "removed": removed, **quoter.excerpt(lines, _MOST_LINES)}


def of(
    tree: Tree,
    change: Change,
    standings: Sequence[Standing],
    traced: Trace,
    rows: Sequence[Json],
    tests: ShownTests,
    quoter: Quoter,
    *,
    is_at_hand: bool,
) -> Json:
    """Only a change that `is_at_hand` has a diff, since the files have moved on from the others."""
    found = base.of(tree, change) if is_at_hand else None
    before = found if isinstance(found, base.Base) else base.Base("", {}, None)
    old = before.files
    edited = sorted(filter(quoter.covers, old))
    remarks: dict[str | None, list[Json]] = {}
    of_tests = [*_of_trace(traced, tests), *_of_runs(change, standings, tests)]
    for each in (*_waivers(rows, edited), *(each for each in of_tests if quoter.covers(each["path"]))):
        remarks.setdefault(each["path"], []).append({**each, "text": quoter.placeless(each["text"])})
    rest = [path for path in edited if path not in remarks]
    shown = [*sorted(remarks, key=lambda path: (path not in old, path or "")), *rest[:_MOST_FILES]]
    return {
        "base": before.name,
        "cause": found if isinstance(found, str) else None,
        "files": [
            {
                "path": path,
                "remarks": remarks.get(path, []),
                **(_compared(path, before, tree, quoter) if path and path in edited else {}),
            }
            for path in shown
        ],
        "omitted": max(0, len(rest) - _MOST_FILES),
        "outside": len(old) - len(edited),
    }
