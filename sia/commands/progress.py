"""Asking where a change stands, and moving it through its gates."""

from collections.abc import Sequence
from typing import Annotated

from sia.base.errors import Refusal
from sia.base.findings import STOP, errors
from sia.base.shapes import Finding
from sia.changes import evidence, inheritance, lookup, stages
from sia.changes.evidence import Evidence
from sia.commands.declare import Input, Parameter, Tool, command
from sia.commands.printing.workflow import show_next, show_status
from sia.context import packet
from sia.project import execution, passing, position, refusals
from sia.project.context import Context
from sia.project.passing import EvidencePaths
from sia.project.position import Position
from sia.project.results import Packet, Status
from sia.project.session import Session
from sia.proof import baseline, runs, trace
from sia.proof.tree import Tree
from sia.store.records import Stage, StageAccepted
from sia.workflow import amendment, gates

_LINE = Parameter("line", bool, False, Input("Print one short line, for a prompt or a status bar."))


@command("status", prints=show_status, tool=Tool(is_listed=True, only_reads=True), options=[_LINE])
def status(context: Context) -> Status:
    """Show where the current change stands, and which accepted evidence has been edited."""
    return position.ask(context)


@command("next", prints=show_next, tool=Tool(is_listed=True, only_reads=True))
def next_step(context: Context) -> Packet:
    """Say what to do now, with the guide, the template and the exact command."""
    return packet.ask(context)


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


def _document_findings(at: Position, stage: Stage, files: Sequence[Evidence]) -> list[Finding]:
    # Offering the plan again is the answer to its being out of date.
    answered = "plan-out-of-date" if "plan" not in at.change.accepted else None
    others = amendment.standing_evidence(at.store, at.change)
    drifted = [each for each in at.drift_findings() if each["code"] != answered]
    return [*drifted, *gates.review(gates.Offer(stage, files, others, at.store))]


def _prove(
    context: Context, at: Position, stage: Stage, files: Sequence[Evidence], refusal: str
) -> tuple[StageAccepted, list[Finding]]:
    """The execution gate. Feedback passes it again, so that a change never ends on code it has not tested."""
    store, now = at.store, Tree(at.store)

    def about_work(at: Position, now: Tree) -> list[Finding]:
        return [*_document_findings(at, stage, files), *execution.of_work(at, now)]

    found = about_work(at, now)
    gates.decide(errors(found), store.config, refusal)
    later, standings, output = execution.refresh(context, now, [at])
    later, standings = execution.try_out(context, later, [at])
    if later is not now:  # the checks may have run for minutes
        at, now = Position(store, at.change), later
        found = about_work(at, now)
    rows, unproven = execution.proof(at, now, standings)
    old_tests, lost = execution.old_tests(at, now, standings)
    found = [*found, *runs.findings(standings), *lost, *unproven]
    warnings = gates.decide(
        found, store.config, refusal, "" if all(each.passed for each in standings) else output
    )
    record: StageAccepted = {
        **gates.acceptance(at.change, stage, files, warnings),
        "runs": runs.logged(now, standings),
        "proof": rows,
        "old_tests": old_tests,
        "judged": at.change.work,
    }
    if notice := trace.notice(now, at.change, standings):
        record["notice"] = notice
    return record, warnings


@command("advance", tool=Tool(is_listed=True))
def advance(
    context: Context,
    paths: EvidencePaths = None,
    skip: Annotated[
        str | None, Input("Why the instructions or skills stage is not needed.", "REASON")
    ] = None,
) -> Packet:
    """Pass the current stage's gate, and say what comes next.

    The gate reads the evidence. At execution it also runs each check that has no fresh result, and tries
    the tests without the change.
    A refusal moves no stage and records no evidence.
    """
    with Session(context, thorough=True) as store:
        at = Position(store, lookup.require_current(store))
        change, stage = at.change, lookup.require_open(at.change)
        files, refusal = evidence.offered(store, paths or [], context.cwd), f"The {stage} gate refused."
        warnings: list[Finding] = []
        if skip is not None:
            record = _skip(at, stage, skip, files, refusal)
        elif change.is_executing:
            try:
                record, warnings = _prove(context, at, stage, files, refusal)
            except Refusal as refused:
                refusals.remember(at, refused.findings)
                if not any(STOP in each["fix"] for each in refused.findings):
                    refused.summary = f"{refused.summary} Put that right. {STOP}"
                raise
        else:
            warnings = gates.decide(_document_findings(at, stage, files), store.config, refusal)
            record = gates.acceptance(change, stage, files, warnings)
            if stage == "plan":
                record["checks"] = baseline.commands(store)
        passing.require_approvals(store, change, {stage: files}, refusal)
        passing.commit(
            store,
            change,
            [record, *passing.expiries(at, {stage: files}), *inheritance.on_passing(store, change, stage)],
        )
        if stage in stages.DOCUMENTS:
            baseline.keep_plan(store, change.id)
        baseline.keep_end(store, change.id)
        return packet.after_moving(store, warnings)
