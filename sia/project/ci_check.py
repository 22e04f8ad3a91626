"""`sia check`: the one verdict on whether what the project claims is true."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NotRequired

from typing_extensions import TypedDict

from sia.base import git, paths, text
from sia.base.findings import as_warnings, count, errors, warning
from sia.base.json_types import Finding
from sia.changes import approval, living, lookup
from sia.changes.change import Change, version
from sia.changes.change_types import ChangeSummary
from sia.project import execution_gate, living_checks
from sia.project.caller import Context
from sia.project.position import Position
from sia.proof import catalog, checks_due, lost_tests, run_records, runs, trace
from sia.proof.baseline import Baseline
from sia.proof.living_proof import LivingRow
from sia.proof.runs import CheckState, Standing
from sia.proof.trials import base as bases
from sia.proof.working_tree import Tree, is_source
from sia.rules import book, diffs, instructions
from sia.rules.diffs import Diff
from sia.store import config
from sia.store.records import Proof
from sia.store.staged import Staged
from sia.store.store import Store
from sia.workflow import diff_check, gates
from sia.workflow.skills import lifecycle

_EXCUSES = ("test.retired", "test.linked", *living.ALTERING, *living.RELINKING)


class CheckedChange(ChangeSummary):
    requirements: list[Proof]


class Verdict(TypedDict):
    ok: bool
    root: str
    changes: list[CheckedChange]
    checks: list[CheckState]
    # How many living requirements have each status.
    living: dict[str, int]
    findings: list[Finding]
    # Only on request, as a project may have thousands.
    living_requirements: NotRequired[list[LivingRow]]


def in_words(verdict: Verdict) -> str:
    failed = len(errors(verdict["findings"]))
    warned = len(verdict["findings"]) - failed
    if failed:
        return f"Failed, with {count(failed, 'error')}."
    return f"Passed, with {count(warned, 'warning')}." if warned else "Passed."


def _touched_since(store: Store, base: str) -> list[Change]:
    """Changes with a new record since `base`, and open ones whose evidence or files have moved."""
    changed = git.changed_since(store.root, base) or []
    logged = store.log.changes_in(
        [os.path.basename(path) for path in changed if path.startswith(".sia/log/")]
    )

    def is_touched(change: Change) -> bool:
        at = Position(store, change)
        files = [*at.board.owned, *(file for task in at.plan.tasks for file in task["files"])]
        files += [path for stage in change.completed for path in change.paths(stage)]
        return any(paths.names(own, path) for own in files for path in changed)

    found = [
        change
        for change in lookup.everything(store)
        if change.state != "abandoned" and not change.is_untouched
    ]
    return [change for change in found if change.id in logged or (change.stage and is_touched(change))]


def _select(store: Store, name: str | None, base: str | None) -> list[Change]:
    if name:
        return [lookup.find(store, name)]
    if base:
        return _touched_since(store, base)
    chosen = lookup.chosen(store)
    if chosen and chosen.stage and not chosen.is_untouched:
        return [chosen]
    over = [chosen] if chosen and not chosen.stage else []
    return [*over, *(lookup.find(store, each["id"]) for each in lookup.still_open(store))]


def _unapproved(store: Store, change: Change) -> Iterator[Finding]:
    for stage in approval.stages_of(store, change):
        record = change.accepted.get(stage)
        if (
            record
            and "inherited_from" not in record
            and (stage, version(record["evidence"])) not in change.approvals
        ):
            message = f"The accepted {stage} of change {change.name} has no approval, though it needs one."
            yield warning("approval-needed", message, f"sia approve {stage}")


def _of_work(at: Position, tree: Tree, under_review: bool) -> Iterator[Finding]:
    """A change that is over is frozen, so nothing about its files can fail."""
    if at.change.stage is not None or under_review:
        yield from at.drift_findings()
        yield from _unapproved(at.store, at.change)
    if at.change.is_executing:
        yield from execution_gate.untrue(at, Baseline.of(tree, at.change))
        yield from as_warnings(execution_gate.unfinished(at))


def _of_proof(
    at: Position, tree: Tree, standings: list[Standing], rerun: bool, under_review: bool, is_in_branch: bool
) -> tuple[list[Proof], list[Finding]]:
    change = at.change
    logged = None if rerun or at.drifts else execution_gate.logged_proof(change, tree, standings)
    if change.state != "open":
        rows = execution_gate.proof(at, tree, standings)[0] if rerun and change.proven_by else logged or []
        if not rerun and under_review and rows and standings and all(each.present for each in standings):
            # What a trial has shown of these very files outweighs the gate's word.
            now = execution_gate.proof(at, tree, standings)[0]
            hollow = {row["id"]: row for row in now if row["status"] == "hollow"}
            rows = [hollow.get(row["id"], row) for row in rows]
        found = list(trace.findings(change, rows)) if under_review and standings else []
        return rows, found if is_in_branch and change.was_tried else as_warnings(found)
    if logged is not None:
        return logged, list(trace.findings(change, logged))
    rows, findings = execution_gate.proof(at, tree, standings)
    return rows, [*runs.findings(standings), *findings] if _is_being_built(at, tree, is_in_branch) else []


def _is_being_built(at: Position, tree: Tree, is_in_branch: bool) -> bool:
    """A branch that holds a change's code is held to its spec, even if the change was never taken to execution."""
    change = at.change
    if change.is_executing or not (is_in_branch and change.stage and change.requirements):
        return change.is_executing
    base = bases.of(tree, change)
    return "execution" in change.stages and not isinstance(base, str) and any(map(is_source, base.files))


def _old_tests(
    tree: Tree, standings: list[Standing], selected: Sequence[Position], fork: str | None, rerun: bool
) -> list[Finding]:
    """Against the base; else for each change at execution; else a warning about what is not committed."""
    store, executing = tree.store, [at for at in selected if at.change.is_executing]
    if executing and not fork:
        due = (
            at for at in executing if rerun or execution_gate.logged_proof(at.change, tree, standings) is None
        )
        return [each for at in due for each in execution_gate.old_tests(at, tree, standings)[1]]
    if not (commit := fork or git.commit(store.root)):
        return []
    before, own = bases.at(tree, commit), [at.change for at in selected]
    scopes = [run_records.branch_scope(commit), *(each.id for each in own if bases.of(tree, each) == before)]
    # A change's own trials serve when it began where the branch did.
    tried = (each for each in scopes if lost_tests.is_tried(tree, standings, each))
    lost = lost_tests.known(tree, standings, next(tried, scopes[0]), before)
    tests = lost_tests.cleared(tree, lost, own, standings, lost_tests.declared_since(store, commit))
    found = list(
        lost_tests.findings(tests, lost.cause, can_link=any(each.stage and each.requirements for each in own))
    )
    return found if fork and standings else as_warnings(found)


def _staged_tests(
    tree: Tree, standings: list[Standing], staged: Diff, current: Change | None
) -> list[Finding]:
    """Outside a change it is only a warning, as `check --base` will ask again."""
    root, paths = tree.store.root, [edit.path for edit in staged.edits if catalog.may_hold_tests(edit.path)]
    old, new = (dict.fromkeys(paths) | git.contents(root, revision, paths) for revision in ("HEAD", ""))
    lost = lost_tests.between(tree, old, new)
    carried = current and lookup.load(tree.store, current.id)
    declared = lost_tests.declared_since(tree.store, "HEAD") if lost.tests else []
    tests = lost_tests.cleared(tree, lost, [carried] if carried else [], standings, declared)
    is_held = bool(current and current.is_executing and standings)
    found = list(lost_tests.findings(tests, can_link=bool(is_held and current and current.requirements)))
    return found if is_held else as_warnings(found)


def _of_commit(working: Store, carried: Staged, standings: list[Standing]) -> list[Finding]:
    """What is staged, judged as a clone of that commit would judge it, and by this person's own rules too."""
    diff = diffs.staged(working.root)
    found = diff_check.findings(carried, diff, git.paths(working.root, "ls-files") or [])
    found += _staged_tests(Tree(carried), standings, diff, lookup.current(working))
    unstaged = [record for each in carried.unstaged for record in each["records"]]
    if lifted := {each["id"] for each in unstaged if each["type"] in ("rule.overridden", "rule.retired")}:
        # A rule that the commit does not carry needs no override in it.
        own = lifted & {rule["id"] for rule in book.learned(carried) if rule["origin"] != "project"}
        if any(each.get("rule") in own for each in found):
            still = [each for each in diff_check.findings(working, diff, []) if each.get("rule") in own]
            found = [each for each in found if each.get("rule") not in own or each in still]
    if lifted or carried.has_other_settings or any(each["type"] in _EXCUSES for each in unstaged):
        hint = "Edits in .sia/ count once they are staged: `git add .sia`."
        found = [{**each, "fix": f"{each['fix']} {hint}"} for each in found]
    return found


def _is_to_try(at: Position, standings: Sequence[Standing], asked_for: str | None) -> bool:
    """A finished change is tried while it is under review, or to tell the failures that it left alone."""
    logged = at.change.proven_by["runs"] if at.change.proven_by and at.change.state == "finished" else []
    left_failures = any("failed_before" in each for each in logged) and not all(
        each.passed for each in standings
    )
    return bool(logged and (asked_for or left_failures))


def _seen_to_fail(standings: Sequence[Standing], selected: Sequence[Change]) -> list[Finding]:
    """A check that failed on these very files. Before execution, or after a gate that excused it, that only warns."""
    failed = [each for each in standings if each.present and not each.passed]
    if not failed or any(each.is_executing for each in selected):
        return []
    is_excused = any(
        each.stage or (each.proven_by and any("failed_before" in run for run in each.proven_by["runs"]))
        for each in selected
    )
    return as_warnings(runs.findings(failed)) if is_excused else runs.findings(failed)


def _diffs(tree: Tree, selected: Sequence[Change], base: str | None) -> list[Diff]:
    """Since the base; else the work of each change under way; else whatever is not committed."""
    root = tree.store.root
    if base and git.contents(root, base, [config.NAME]):
        return [diffs.since(root, base)]
    if base:  # the branch brings SIA in, so only its changes know what the settings once were
        settings = (Baseline.of(tree, change).settings for change in selected if change.stage)
        whole = diffs.since(root, base)
        return [whole, *(Diff(edits, whole.made_at) for edits in settings if edits)]
    started = [
        change
        for change in selected
        if change.stage and "execution" in change.stages and not change.is_untouched
    ]
    head = None if started else git.commit(root)
    if head:
        return [diffs.since(root, head)]
    known = started or [*selected] or filter(None, [lookup.current(tree.store)])
    return [Baseline.of(tree, change).diff() for change in known if change.stage] or [Diff([], str)]


def _unbacked(tree: Tree, standings: Sequence[Standing], messages: Iterable[str]) -> Iterator[Finding]:
    claim = next(filter(None, map(diff_check.claim_of_passing_tests, messages)), None)
    if claim is None or (standings and all(each.passed for each in standings)):
        return
    proven = (change for change in lookup.everything(tree.store) if change.proven_by)
    if any(each.present for each in standings) or not any(
        execution_gate.logged_runs_hold(each, tree, standings) for each in proven
    ):
        fix = (
            "Run `sia run`, or take the claim out of the message."
            if standings
            else "Set a check with `sia init --check CMD`, and run it."
        )
        yield warning(
            "claim-unbacked",
            f"The commit message says {text.shorten(claim, 100)!r}, and no fresh run shows that.",
            fix,
        )


def _messages(context: Context, root: str, base: str | None, file: str | None) -> list[str]:
    if file:
        # Git has yet to strip its comments, and the diff that `commit --verbose` puts below them.
        written = text.read(os.path.join(context.cwd, file), file, 50 * text.MAX_TEXT_BYTES).partition(
            "------ >8 ------"
        )[0]
        return ["\n".join(line for line in written.split("\n") if not line.startswith("#"))]
    return [git.line(root, "log", "--format=%B", f"{base}..HEAD", "--", ".") or ""] if base else []


def judge(
    context: Context,
    store: Store,
    *,
    strict: bool,
    base: str | None,
    change: str | None,
    rerun: bool = False,
    staged: bool = False,
    message: str | None = None,
    list_living: bool = False,
) -> Verdict:
    """The arguments are the flags of `sia check`. `list_living` adds `living_requirements`."""
    at_commit = staged or message is not None
    fork = git.fork_point(store.root, base) if base else None
    selected, tree = [] if at_commit else _select(store, change, fork), Tree(store)
    carried = Staged(store) if staged else None
    settings = (carried or store).config
    if not at_commit:
        tree.checks = checks_due.of(tree, selected if fork or not rerun else [], fork)
    standings, found = runs.standings(tree), config.misspellings(settings)
    positions = [Position(store, each) for each in selected]
    if rerun:
        tree, standings, output = execution_gate.refresh(context, tree, [], everything=True)
        tried = [
            at
            for at in positions
            if _is_being_built(at, tree, bool(base)) or _is_to_try(at, standings, base or change)
        ]
        tree, standings = execution_gate.try_out(context, tree, tried, fork=fork, fresh=True)
        found += runs.findings(standings) if standings or not settings.get("checks") else ()
        if output and not all(each.passed for each in standings):
            context.tell(output)
    elif not at_commit:
        found += _seen_to_fail(standings, selected)
    if carried:
        with carried:
            found += _of_commit(store, carried, standings)
    for diff in () if at_commit else _diffs(tree, selected, fork):
        found += diff_check.findings(store, diff, list(tree.content))
    found += diff_check.buried_secrets(store, fork, found) if fork else ()
    found += () if at_commit else _old_tests(tree, standings, positions, fork, rerun)
    found += _unbacked(tree, standings, _messages(context, store.root, fork, message))
    found += instructions.drift(store, list(tree.content)) if staged or not at_commit else ()
    found += () if at_commit else lifecycle.findings(store)
    checked: list[CheckedChange] = []
    for at in positions:
        # A finished change is held to its proof while it is under review, as in its own pull request.
        under_review = bool(base or change) and at.change.state == "finished"
        rows, unproven = _of_proof(at, tree, standings, rerun, under_review, bool(base))
        found += [*_of_work(at, tree, under_review), *unproven]
        checked.append({**lookup.summary(at.change), "requirements": rows})
    held, broken = ([], []) if at_commit else living_checks.in_check(tree, standings, selected, fork, found)
    found += broken
    found = list({(each["code"], each["message"], each["line"]): each for each in found}.values())
    if strict or settings.get("gates") == "strict":
        found = gates.strictly(found)
    checks = list(map(runs.state, standings))
    verdict: Verdict = {
        "ok": not errors(found),
        "root": store.root,
        "changes": checked,
        "checks": checks,
        "living": dict(Counter(row["status"] for row in held)),
        "findings": found,
    }
    return {**verdict, "living_requirements": held} if list_living else verdict
