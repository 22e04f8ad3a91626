"""One change, for its pull request: what was asked for, what is proven, who looked, and what was waived."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sia.base import git, paths, text
from sia.base.findings import count, some
from sia.changes import living, lookup
from sia.changes.change import Change, version
from sia.changes.documents import ids
from sia.changes.living_types import Alteration
from sia.changes.plan import SETTLED
from sia.dispatch import task_documents
from sia.extras.reports import excerpts
from sia.extras.reports.sections import Cell, Report, ReportSection, report, section
from sia.project import execution_gate, traceability
from sia.project.audit_trail import change_names, in_words
from sia.project.ci_check import Verdict
from sia.project.position import Position
from sia.proof import links, lost_tests, runs
from sia.proof.run_records import Receipt
from sia.proof.runs import Standing
from sia.proof.working_tree import Tree
from sia.store.records import Anchor, LoggedRun, Proof
from sia.store.records.task_records import Approval
from sia.store.store import Store
from sia.workflow.skills.skill_text import committed_rules

_WORST_FIRST = ("waived", "failing", "hollow", "stale", "unproven", "passed", "proven")
_WAIVERS = ("stage.amended", "stage.reopened", "task.skipped", "test.unlinked", *living.RELINKING)
_WITHOUT_A_CHANGE = ("rule.overridden", "rule.retired", "check.set", "test.retired", *living.RELINKING)
Rows = Iterator[Sequence[Cell]]


def _span(store: Store, change: Change) -> tuple[str, str]:
    """What follows a change, such as a sign-off at commit, is its own until the next one starts."""
    starts = (each["started_at"] for each in lookup.summaries(store) if each["id"] != change.id)
    later = [at for at in starts if not change.stage and at > change.records[-1]["at"]]
    return change.start["at"], min(later, default="9")


def _purpose(store: Store, change: Change) -> Rows:
    """The stated intent, or else the first paragraph of prose in the intake or the spec."""
    if change.start.get("intent"):
        yield [change.start["intent"]]
        return
    for path in (*change.paths("intake"), *change.paths("spec")):
        content = text.try_read(f"{store.root}/{path}") if paths.resolve(store.root, path) else None
        if said := excerpts.opening(content):
            yield [said]
            return


def _requirements(change: Change, proof: list[Proof]) -> ReportSection:
    ordered = sorted(proof, key=lambda each: _WORST_FIRST.index(each["status"]))
    return section(
        "requirements",
        "Requirements",
        "id requirement status tests reason",
        (
            (
                each["id"],
                each["text"],
                each["status"],
                each["tests"],
                f"{bite['test']} fails on {bite['on']}" if (bite := each.get("bite")) else each["reason"],
            )
            for each in ordered
        ),
        empty="This is a quick change, which has no spec."
        if change.is_quick
        else "Too little data: no spec with requirements has been accepted.",
    )


def _rewritten(change: Change) -> Rows:
    """Every wording that a gate accepted and that the spec no longer has."""
    now = {ids.key(each["id"]): each for each in change.requirements}
    accepted = (each for _, each in links.earlier_wordings(change))
    for was in {(each["id"], each["hash"]): each for each in accepted}.values():
        if (new := now.get(ids.key(was["id"]))) is None:
            yield was["id"], was["text"], "dropped"
        elif new["hash"] != was["hash"]:
            yield was["id"], was["text"], "its details changed" if new["text"] == was["text"] else new["text"]


def _ended(store: Store, is_here: Callable[[Alteration], bool]) -> ReportSection:
    rows = (
        (
            entry["id"],
            entry["text"],
            f"superseded by {each['by']}" if each["by"] else "dropped",
            each["reason"],
        )
        for entry in living.everything(store)
        for each in filter(is_here, entry["alterations"])
    )
    return section("ended", "Earlier requirements that end here", "id requirement fate why", rows)


def _remarks(run: LoggedRun | Receipt) -> str | None:
    said = (("Failed before this change too", run.get("failed_before")), ("Flaky", run.get("flaky")))
    return " ".join(f"{lead}: {some(tests, 20)}." for lead, tests in said if tests) or None


def _checks(change: Change | None, standings: Sequence[Standing], gate_holds: bool) -> Rows:
    logged = {
        each["check"]: each for each in (change.proven_by["runs"] if change and change.proven_by else [])
    }
    for each in standings:
        state, run = runs.state(each), logged.get(each.name)
        if each.present:
            yield (
                each.name,
                state["status"],
                each.present["executed"],
                each.command,
                _remarks(each.present) if each.passed else state["reason"],
            )
        elif run and gate_holds:
            yield each.name, "passed", run["executed"], each.command, _remarks(run)
        elif run and not each.receipt:
            yield each.name, "stale", None, each.command, "files have changed since its gate"
        else:
            yield each.name, state["status"], None, each.command, state["reason"]


def checks_of(change: Change | None, tree: Tree, standings: Sequence[Standing]) -> ReportSection:
    rows = _checks(
        change, standings, bool(change and execution_gate.logged_runs_hold(change, tree, standings))
    )
    empty = "No check is configured, so nothing can be proven."
    if tree.store.config.get("checks"):
        empty = "These edits reach no check."
    return section("checks", "Checks", "check status tests command reason", rows, empty=empty)


def _verdict(store: Store, copy: Anchor, approval: Approval | None) -> str:
    if not task_documents.is_intact(store, copy):
        return "its stored copy was edited or removed"
    if approval is None:
        return "accepted before verdicts were recorded"
    return approval["value"] + (", by --verdict" if approval["given_by"] == "flag" else "")


def _reviews(at: Position) -> Rows:
    store, board = at.store, at.board
    for each in board.receipts:
        if each["status"] == "rejected":
            yield f"task {each['task']}", each["agent_id"], f"rejected: {each['reason']}"
    for name, review in board.reviews.items():
        yield f"task {name}", review["agent_id"], _verdict(store, review["review"], review.get("verdict"))
    if board.integrated:
        yield (
            f"integration of {some(board.integrated['covered_tasks'])}",
            None,
            _verdict(store, board.integrated["copy"], board.integrated.get("verdict")),
        )
    for transaction in reversed(store.log.transactions(change=at.change.id)):
        for record in transaction["records"]:
            if record["type"] == "stage.approved":
                accepted = at.change.latest.get(record["stage"], record)
                is_same = version(accepted["evidence"]) == version(record["evidence"])
                yield (
                    record["stage"],
                    transaction["actor"]["user"],
                    "approved" + " an earlier version" * (not is_same),
                )


def _overrides(store: Store, change: Change | None, start: str, end: str, logged: Sequence[Any]) -> Rows:
    names = change_names(store)
    texts = {rule["id"]: f"{rule['text']!r}" for rule in committed_rules(store)}
    for transaction in logged:
        user, at = transaction["actor"]["agent"] or transaction["actor"]["user"], transaction["at"]
        for each in transaction["records"]:
            if each["type"] == "rule.overridden" and at < end and each["expires_at"] > start:
                where = each["command"] or some(each["scope"])
                yield (
                    user,
                    f"overrode the rule {texts.get(each['id'], each['id'])} for {where}: {each['reason']}",
                )
            elif change and each.get("change") == change.id:
                is_skip = each.get("state") == "skipped" or (
                    "skipped" in each and each.get("stage") != "skills" and not each.get("routine")
                )
                if is_skip or each.get("warnings") or each["type"] in _WAIVERS:
                    warned = (
                        f" (warnings: {some(each['warnings'])})" if each["type"] == "task.reviewed" else ""
                    )
                    yield user, in_words(each, names) + warned
            elif start <= at < end and (
                each["type"] == "rule.retired"
                or (each["type"] == "check.set" and start < at)
                or (each["type"] in ("test.retired", *living.RELINKING) and not each.get("change"))
            ):
                yield user, in_words(each, names)


def _exceptions(rows: Rows) -> ReportSection:
    return section("overrides", "Overrides and exceptions", "by what", rows, empty="None.")


def outside_changes(store: Store, fork: str) -> list[ReportSection]:
    """A branch can drop a requirement, retire a test or lift a rule with no change open."""
    new = {os.path.basename(path) for path in git.changed_since(store.root, fork, ".sia/log") or ()}
    logged = store.log.named(sorted(new.intersection(store.log.holding(_WITHOUT_A_CHANGE))))
    tokens = {living.token(each) for each in lost_tests.declared_since(store, fork) if "target" in each}
    return [
        _ended(store, lambda each: each["token"] in tokens),
        _exceptions(_overrides(store, None, "", "9", logged)),
    ]


def _decisions(store: Store, start: str, end: str) -> Rows:
    with excerpts.notebook(store) as book:
        for each in book.holding("kind = 'decision'"):
            if start <= each["recorded_at"] < end:
                yield excerpts.title(each), excerpts.grounds(each)


def _summary(at: Position, proof: list[Proof], checks: ReportSection, is_outdated: bool) -> str:
    change, tasks = at.change, at.tasks()
    proven = sum(each["status"] == "proven" for each in proof)
    passed = sum(row["status"] == "passed" for row in checks["rows"])
    done = sum(state in (*SETTLED, "reviewed") for state in tasks.values())
    counts = [
        f"{part} of {count(whole, noun)} {state}"
        for part, whole, noun, state in (
            (proven, len(proof), "requirement", "proven"),
            (passed, len(checks["rows"]), "check", "passing"),
            (done, len(tasks), "task", "settled"),
        )
        if whole
    ]
    others = Counter[str](each["status"] for each in proof)
    others["kept"] = sum(each.get("kept", False) for each in proof)
    words = {
        "kept": "marked as old behaviour",
        "waived": "waived",
        "passed": "only passed, with no trial",
        "hollow": "hollow",
    }
    counts[1:1] = [f"{others[status]} {said}" for status, said in words.items() if others[status]]
    state = f"Not finished: it is at the {change.stage} stage" if change.stage else change.state.capitalize()
    warning = (
        " The proof is that of its last gate, and the checks have not passed on the files as they are now."
    )
    return f"{state}." + f" {', '.join(counts)}." * bool(counts) + warning * is_outdated


def story(tree: Tree, standings: Sequence[Standing], change: Change, verdict: Verdict) -> Report:
    """The statuses are those that the verdict rests on, where it judged this change."""
    store = tree.store
    at, span = Position(store, change), _span(store, change)
    traced = traceability.trace_at(at, tree, standings)
    judged = [row for each in verdict["changes"] if each["id"] == change.id for row in each["requirements"]]
    proof, notice = judged or traced["requirements"], traced["notice"]
    checks, told = checks_of(change, tree, standings), {each["message"] for each in verdict["findings"]}
    is_logged = bool(proof and change.proven_by and proof == change.proven_by["proof"])
    is_outdated = is_logged and not change.stage and any(row["status"] != "passed" for row in checks["rows"])
    sections = [
        section(
            "waived",
            "Waived: no test shows these",
            "id requirement reason",
            ((each["id"], each["text"], each["reason"]) for each in proof if each["status"] == "waived"),
        ),
        section(
            "kept",
            "Marked as old behaviour: the change does not build these",
            "id requirement",
            ((each["id"], each["text"]) for each in proof if each.get("kept")),
        ),
        section("rewritten", "Reworded or dropped on the way", "id was now", _rewritten(change)),
        _ended(
            store,
            lambda each: (
                each["change_id"] == change.id
                or (each["change_id"] is None and span[0] <= each["at"] < span[1])
            ),
        ),
        section("purpose", "Purpose", "purpose", _purpose(store, change)),
        section(
            "problems",
            "Needs attention",
            "problem",
            ([each["message"]] for each in at.findings() if each["message"] not in told),
        ),
        _requirements(change, proof),
        section(
            "notice",
            "Would a test notice?",
            "answer",
            [[traceability.notice_in_words(notice)]] if notice else [],
        ),
        section(
            "old_tests",
            "Old tests that no longer hold",
            "test what why",
            (
                (each["test"], lost_tests.in_words(each), each.get("cleared", "not declared"))
                for each in traced["old_tests"]
            ),
        ),
        checks,
        section(
            "unnoticed",
            "Mutants that no test noticed",
            "place mutant",
            (
                (f"{each['path']}:{each['line']}", each["mutant"])
                for each in (traced["strength"]["unnoticed"] if "strength" in traced else [])
            ),
        ),
        section("reviews", "Reviews", "of by verdict", _reviews(at), empty="None is recorded."),
        _exceptions(_overrides(store, change, *span, store.log.transactions()[::-1])),
        section("decisions", "Decisions", "decision why", _decisions(store, *span)),
    ]
    return report("pr", change.name, _summary(at, proof, checks, is_outdated), sections)
