"""Moving a change through a gate: judge the evidence, wait for approvals, expire what it outdates, and record it."""

from collections.abc import Sequence

from sia.base.errors import Refusal
from sia.base.findings import STOP, errors, some, warning
from sia.base.json_types import Finding
from sia.changes import approval, evidence, lookup, stages
from sia.changes.change import Change
from sia.changes.evidence import Evidence
from sia.dispatch.following import follow
from sia.project import execution_gate, living_checks, position, written_decisions
from sia.project.caller import Context
from sia.project.position import Position
from sia.proof import baseline, catalog, links, runs, trace
from sia.proof.working_tree import Tree
from sia.store.records import Record, Stage, StageAccepted
from sia.store.store import Store
from sia.workflow import amendment, gates


def require_approvals(store: Store, change: Change, offers: amendment.Replacements, refusal: str) -> None:
    waiting = {
        stage: files for stage, files in offers.items() if approval.is_needed(store, change, stage, files)
    }
    for stage, files in waiting.items():
        approval.remember(store, change, stage, files)
    if waiting:
        raise Refusal([approval.waiting(stage, files) for stage, files in waiting.items()], refusal)


def _rewordings(at: Position, spec: Sequence[Evidence]) -> list[Record]:
    changed = links.reworded(at.change, evidence.requirements(spec))
    if not changed:
        return []
    tree = Tree(at.store)
    return list(links.rewordings(tree, catalog.build(tree, runs.standings(tree)), changed))


def expiries(at: Position, offers: amendment.Replacements) -> list[Record]:
    if "spec" not in offers:
        return []
    reworded = amendment.reworded(at.change, offers["spec"])
    from sia.dispatch import tasks
    from sia.workflow import restatements

    return [
        *amendment.expired_tasks(at.change, at.plan, reworded),
        *tasks.expired(at.board, reworded),
        *_rewordings(at, offers["spec"]),
        *restatements.records(at.store, at.change, offers["spec"]),
    ]


def commit(store: Store, change: Change, records: Sequence[Record]) -> None:
    """Gates do their slow work outside the lock, so the change must still be as they saw it."""
    with store.lock:
        now = lookup.load(store, change.id)
        if now is None or now.records != change.records:
            message = f"Another process moved change {change.name} while this gate was reading it."
            raise Refusal.of("change-moved", message, "sia next")
        store.append(*lookup.beginning(change), *records)
        lookup.choose(store, change.id)
        follow(store, change)
        for record in records:
            if record["type"] == "stage.completed" or record["type"] == "stage.amended":
                approval.forget(store, change, record["stage"])
    passed = [record["stage"] for record in records if record["type"] == "stage.completed"]
    if any(map(stages.has_document, passed)):
        baseline.keep_plan(store, change.id)
    if passed:
        baseline.keep_end(store, change.id)
    written_decisions.capture(store, change.id, records)


def _skip(at: Position, stage: Stage, reason: str, files: Sequence[Evidence], refusal: str) -> StageAccepted:
    if stage not in stages.SHARED:
        message = f"The {stage} stage cannot be skipped; only {' and '.join(stages.SHARED)} can."
        raise Refusal.of(
            "wrong-stage", message, "Run `sia next`. For a small fix, use `sia change start NAME --quick`."
        )
    if files:
        raise Refusal.of(
            "bad-input", "A stage is either skipped or given evidence.", "Drop --skip or --evidence."
        )
    gates.decide(errors(at.drift_findings()), at.store.config, refusal)
    return {**gates.acceptance(at.change, stage, []), "skipped": reason}


def drifted(at: Position) -> list[Finding]:
    # Offering the plan again is the answer to its being out of date.
    answered = "plan-out-of-date" if "plan" not in at.change.accepted else None
    return [each for each in at.drift_findings() if each["code"] != answered]


def _document_findings(at: Position, stage: Stage, files: Sequence[Evidence]) -> list[Finding]:
    others = amendment.standing_evidence(at.store, at.change)
    return [*drifted(at), *gates.review(gates.Offer(stage, files, others, at.store, at.change))]


def _without_repeat(change: Change, record: StageAccepted) -> StageAccepted:
    """A gate that finds just what the one before it found does not log the proof again."""
    earlier, keys = change.proven_by, ("runs", "proof", "old_tests", "notice", "holds", "moved", "reproven")
    if earlier is None or record["evidence"] or any(record.get(key) != earlier.get(key) for key in keys):
        return record
    return {key: value for key, value in record.items() if key not in keys}  # type: ignore[return-value]


def _prove(
    context: Context, at: Position, stage: Stage, files: Sequence[Evidence], refusal: str
) -> tuple[StageAccepted, list[Finding]]:
    """The execution gate. Feedback passes it again, so that a change never ends on code it has not tested."""
    store, now = at.store, Tree(at.store)

    def about_work(at: Position, now: Tree) -> list[Finding]:
        return [*_document_findings(at, stage, files), *execution_gate.of_work(at, now)]

    found = about_work(at, now)
    gates.decide(errors(found), store.config, refusal)
    later, standings, output = execution_gate.refresh(context, now, [at])
    later, standings = execution_gate.try_out(context, later, [at])
    if later is not now:  # the checks may have run for minutes
        at, now = Position(store, at.change), later
        found = about_work(at, now)
    rows, unproven = execution_gate.proof(at, now, standings)
    old_tests, lost = execution_gate.old_tests(at, now, standings)
    found = [*found, *runs.findings(standings), *lost, *unproven]
    found += living_checks.at_gate(at, now, standings, found)
    warnings = gates.decide(
        found, store.config, refusal, "" if all(each.passed for each in standings) else output
    )
    # The team chose this, so it is said after the decision, where strict gates cannot refuse it.
    if stage == "execution" and "spec" not in at.change.stages and not at.change.is_quick:
        message = "This change has no spec stage, so its checks passed and no requirement was proven."
        warnings.append(warning("spec-dropped", message, 'To prove requirements, take spec out of "drop".'))
    record: StageAccepted = {
        **gates.acceptance(at.change, stage, files, warnings),
        "runs": runs.logged(now, standings),
        "proof": rows,
        "old_tests": old_tests,
        "judged": at.change.work,
    }
    if notice := trace.notice(now, at.change, standings):
        record["notice"] = notice
    living_checks.hand_over(at, now, standings, record)
    return _without_repeat(at.change, record), warnings


def face(
    context: Context, at: Position, stage: Stage, files: Sequence[Evidence], skip: str | None
) -> tuple[StageAccepted, list[Record], list[Finding]]:
    """Try one gate, and write nothing to the log. It gives the acceptance, what that expires, and the warnings."""
    store, change, refusal = at.store, at.change, f"The {stage} gate refused."
    warnings: list[Finding] = []
    if skip is not None:
        record = _skip(at, stage, skip, files, refusal)
    elif change.is_executing and not stages.has_document(stage):
        try:
            record, warnings = _prove(context, at, stage, files, refusal)
        except Refusal as refused:
            position.remember_refusal(at, refused.findings)
            if not any(STOP in each["fix"] for each in refused.findings):
                refused.summary = f"{refused.summary} Put that right. {STOP}"
            raise
    else:
        warnings = gates.decide(_document_findings(at, stage, files), store.config, refusal)
        record = gates.acceptance(change, stage, files, warnings)
        if stage == "plan" or ("plan" not in change.stages and "execution" not in change.accepted):
            record["checks"] = baseline.commands(store)
    require_approvals(store, change, {stage: files}, refusal)
    return record, expiries(at, {stage: files}), warnings


def advance(context: Context, store: Store, paths: Sequence[str], skip: str | None) -> list[Finding]:
    """Pass the current stage's gate, and give its warnings."""
    at = Position(store, lookup.require_current(store))
    stage = lookup.require_open(at.change)
    record, expired, warnings = face(context, at, stage, evidence.offered(store, paths, context.cwd), skip)
    commit(store, at.change, [record, *expired, *gates.inherited_stages(store, at.change, stage)])
    return warnings


def amend(context: Context, store: Store, stage: Stage | None, paths: Sequence[str]) -> list[Finding]:
    """Take edited evidence through its gate again, and give the warnings."""
    at = Position(store, lookup.require_current(store))
    lookup.require_open(at.change)
    offers = amendment.select(store, at.change, stage, evidence.offered(store, paths, context.cwd))
    if not offers:
        context.tell("No accepted evidence has changed, so there is nothing to amend.")
        return []
    refusal = "The amendment was refused."
    warnings = gates.decide(amendment.review(store, at.change, offers), store.config, refusal)
    require_approvals(store, at.change, offers, refusal)
    expired = expiries(at, offers)
    if "execution" in at.change.accepted and (expired or amendment.adds_tasks(at.change, offers)):
        reason = "The amendment left work to do."
        expired.append(
            {"type": "stage.reopened", "change": at.change.id, "stage": "execution", "reason": reason}
        )
    commit(store, at.change, [*amendment.records(at.change, offers, warnings), *expired])
    context.tell(f"Amended: {some(list(offers))}.")
    return warnings
