"""The gates of the stages whose evidence is a document: their checks, and what is recorded when one passes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sia.base import text
from sia.base.errors import Refusal
from sia.base.findings import Fix, as_errors, catalogue, count, error, errors, some, warning
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.changes import evidence, stages, team_stages
from sia.changes.change import Change
from sia.changes.change_types import PlanTask
from sia.changes.evidence import Evidence
from sia.notes import places
from sia.store.config_types import Config
from sia.store.records import AcceptedRequirement, AcceptedTask, Stage, StageAccepted
from sia.store.store import Store


class Offer(NamedTuple):
    """Evidence put before a gate, beside what the change's other stages rest on."""

    stage: Stage
    files: Sequence[Evidence]
    others: Mapping[Stage, Sequence[Evidence]]
    store: Store | None = None  # for the checks that look beyond the documents
    change: Change | None = None

    @property
    def requirements(self) -> list[AcceptedRequirement]:
        return evidence.requirements(self.others.get("spec", []))


Check = Callable[[Offer], Iterator[Finding]]
_CHECKS: list[tuple[Check, tuple[Stage, ...]]] = []


def check(*only: Stage) -> Callable[[Check], Check]:
    """Add a check to the gates of these stages, or of all. Checks run in the order in which they are written."""

    def add(function: Check) -> Check:
        _CHECKS.append((function, only))
        return function

    return add


@check()
def is_given(offer: Offer) -> Iterator[Finding]:
    if not offer.files and stages.needs_evidence(offer.stage):
        fix = "Write it, then run `sia advance --evidence PATH`; `sia next` gives the guide and a template."
        if offer.stage in stages.SHARED:
            fix += " If it is not needed, run `sia advance --skip REASON`."
        yield error("evidence-required", f"The {offer.stage} stage needs evidence.", fix)


@check()
def is_legible(offer: Offer) -> Iterator[Finding]:
    for file in offer.files:
        if offer.store and (names := evidence.rival_encodings(offer.store, file)):
            yield from text.ambiguous(file.path, names).findings


@check()
def is_real(offer: Offer) -> Iterator[Finding]:
    from sia.changes.documents import deltas

    # One file of several may be a design note beside the list of requirements or tasks.
    has_deltas = any(deltas.read(file.content) for file in offer.files)
    answered = {
        "spec-no-requirements": has_deltas or any(file.document["requirements"] for file in offer.files),
        "plan-no-tasks": any(file.document["tasks"] for file in offer.files),
        "document-too-short": has_deltas,
    }
    # A team's stage may share its name with a kind of document, such as a review, and is held to none of its rules.
    kind = offer.stage if offer.stage in stages.ALL else "document"
    from sia.changes.documents.judge import judge

    for file in offer.files:
        yield from (each for each in judge(file.content, kind, file.path) if not answered.get(each["code"]))


@check()
def has_its_headings(offer: Offer) -> Iterator[Finding]:
    if offer.store and (stage := team_stages.added(offer.store, offer.change).get(offer.stage)):
        from sia.workflow import required_headings

        template = team_stages.template(offer.store.root, stage)
        yield from required_headings.findings(offer.files, stage.get("headings", []), template)


def _may_serve_both(file: Evidence, first: Stage, second: Stage) -> bool:
    return {first, second} == {"spec", "plan"} and bool(
        file.document["requirements"] and file.document["tasks"]
    )


@check()
def is_its_own(offer: Offer) -> Iterator[Finding]:
    from sia.changes.documents.substance import is_copy

    for file in offer.files:
        used = (
            (stage, other)
            for stage, others in offer.others.items()
            for other in others
            if stage != offer.stage and not _may_serve_both(file, stage, offer.stage)
            if file.anchor["hash"] == other.anchor["hash"] or is_copy(file.content, other.content)
        )
        if clash := next(used, None):
            stage, other = clash
            relation = "was" if other.path == file.path else f"repeats {other.path}, which was"
            message = f"{file.path} {relation} already accepted for the {stage} stage."
            yield error(
                "evidence-reused", message, f"Write a document for the {offer.stage} stage.", file.path
            )


@check("spec")
def can_be_proven(offer: Offer) -> Iterator[Finding]:
    """With no check, or no execution stage, the warning of `is_real` is enough."""
    is_built = offer.change is None or "execution" in offer.change.stages
    if is_built and offer.store and offer.store.config.get("checks"):
        is_empty = not any(file.document["requirements"] for file in offer.files)
        found = is_real(offer) if is_empty else ()
        yield from as_errors(each for each in found if each["code"] == "spec-no-requirements")


@check()
def cites_standing_decisions(offer: Offer) -> Iterator[Finding]:
    if offer.store and offer.files and places.has_notes(offer.store):
        from sia.workflow import superseded_decisions

        yield from superseded_decisions.findings(offer.store, offer.files)


def unknown_citations(
    plan: Sequence[Evidence], requirements: Sequence[AcceptedRequirement]
) -> Iterator[Finding]:
    for file in plan:
        if unknown := evidence.unknown_citations(file, requirements):
            names = some(list(dict.fromkeys(cited["id"] for cited in unknown)))
            has = some([each["id"] for each in requirements], 8) or "no requirement that SIA recognises"
            message = f"The plan cites {names}, which the spec lacks. The spec has {has}."
            fix = Fix(
                "Correct the plan, or add the requirement to the spec. Run `%s` after editing accepted evidence.",
                "sia amend",
            )
            yield error("unknown-requirement", message, fix, file.path, unknown[0]["line"])


@check("plan")
def cites_only_the_spec(offer: Offer) -> Iterator[Finding]:
    return unknown_citations(offer.files, offer.requirements)


@check("plan")
def covers_the_spec(offer: Offer) -> Iterator[Finding]:
    citing = evidence.citations(evidence.tasks(offer.files), offer.requirements)
    uncited = [name for name, tasks in citing.items() if not tasks]
    if uncited and offer.files:
        message = f"No task cites {count(len(uncited), 'requirement')}: {some(uncited)}."
        fix = "Name each requirement's id in the task that meets it."
        yield warning("requirement-uncited", message, fix, offer.files[0].path)


@check("plan")
def covers_the_dependents(offer: Offer) -> Iterator[Finding]:
    if offer.store:
        from sia.workflow import dependents

        yield from dependents.findings(offer.store, offer.files)


@check("skills")
def lists_the_skills(offer: Offer) -> Iterator[Finding]:
    if offer.store:
        from sia.workflow.skills import skill_manifest

        yield from skill_manifest.findings(offer.store, offer.files)


def review(offer: Offer) -> list[Finding]:
    """The findings of each check, up to the first that refuses."""
    found: list[Finding] = []
    for run, only in _CHECKS:
        found += run(offer) if not only or offer.stage in only else ()
        if errors(found):
            break
    return found


def strictly(found: Sequence[Finding]) -> list[Finding]:
    """Each warning as an error, except one that rests on a guess: no setting lets that refuse."""
    known = catalogue() if found else {}
    return [
        each if known.get(each["code"], {}).get("guess") else {**each, "severity": "error"} for each in found
    ]


def decide(found: Sequence[Finding], config: Config, refusal: str, detail: str = "") -> list[Finding]:
    """The warnings of a gate that passes. A gate that does not raises `refusal` with its reasons."""
    blocking = errors(strictly(found) if config.get("gates") == "strict" else found)
    if blocking:
        why = "" if errors(found) else ' The config has "gates": "strict", so warnings refuse.'
        raise Refusal(blocking, refusal + why, detail)
    return list(found)


def _as_accepted(task: PlanTask) -> AcceptedTask:
    kept: AcceptedTask = {"id": task["id"], "hash": task["hash"], "done": task["done"]}
    kept["text"] = text.shorten(redact(task["text"]), 300)
    if task["files"]:
        kept["files"] = task["files"]
    if task["parent"]:
        kept["parent"] = task["parent"]
    if task["optional"]:
        kept["optional"] = True
    return kept


def acceptance(
    change: Change, stage: Stage, files: Sequence[Evidence], warnings: Sequence[Finding] = ()
) -> StageAccepted:
    record: StageAccepted = {
        "type": "stage.completed",
        "change": change.id,
        "stage": stage,
        "evidence": [file.anchor for file in files],
    }
    if stage == "spec":
        record["requirements"] = evidence.requirements(files)
    if stage == "plan":
        record["tasks"] = [_as_accepted(task) for task in evidence.tasks(files)]
    if warnings:
        record["warnings"] = sorted({each["code"] for each in warnings})
    return record


def _unchanged(store: Store, change: Change, stage: Stage) -> StageAccepted | None:
    earlier: list[StageAccepted] = store.log.of_type("stage.completed", "stage.amended")
    for record in reversed(earlier):
        if record["stage"] == stage and record["change"] != change.id and record["evidence"]:
            now = evidence.present(store, [anchor["path"] for anchor in record["evidence"]])
            if [file.anchor for file in now] == record["evidence"]:
                return record
    return None


def inherited_stages(store: Store, change: Change, passed: Stage) -> list[StageAccepted]:
    """Instructions and skills belong to the project, so a change takes over those after `passed` that are unchanged."""
    records: list[StageAccepted] = []
    for stage in change.stages[change.stages.index(passed) + 1 :]:
        source = (
            stage in stages.SHARED and change.start.get("inherit", True) and _unchanged(store, change, stage)
        )
        if not source:
            break
        records.append(
            {
                "type": "stage.completed",
                "change": change.id,
                "stage": stage,
                "evidence": source["evidence"],
                "inherited_from": source.get("inherited_from", source["change"]),
            }
        )
    return records
