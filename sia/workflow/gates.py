"""The gates of the stages whose evidence is a document. Each reads as a list of named checks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sia.base import text
from sia.base.errors import Refusal
from sia.base.findings import count, error, errors, some, warning
from sia.base.shapes import Finding
from sia.changes import evidence, stages
from sia.changes.change import Change
from sia.changes.documents import ids
from sia.changes.documents.copies import is_copy
from sia.changes.documents.judge import judge
from sia.changes.evidence import Evidence
from sia.memory import places
from sia.store.records import AcceptedRequirement, Stage, StageAccepted
from sia.store.shapes import Config
from sia.store.store import Store
from sia.workflow.skills import gate as skills


class Offer(NamedTuple):
    """Evidence put before a gate, beside what the change's other stages rest on."""

    stage: Stage
    files: Sequence[Evidence]
    others: Mapping[Stage, Sequence[Evidence]]
    store: Store | None = None  # for the checks that look beyond the documents

    @property
    def requirements(self) -> list[AcceptedRequirement]:
        return evidence.requirements(self.others.get("spec", []))


def is_given(offer: Offer) -> Iterator[Finding]:
    if not offer.files and offer.stage in stages.NEED_EVIDENCE:
        fix = "Write it, then run `sia advance --evidence PATH`; `sia next` gives the guide and a template."
        if offer.stage in stages.SHARED:
            fix += " If it is not needed, run `sia advance --skip REASON`."
        yield error("evidence-required", f"The {offer.stage} stage needs evidence.", fix)


def is_legible(offer: Offer) -> Iterator[Finding]:
    for file in offer.files:
        if offer.store and (names := evidence.rival_encodings(offer.store, file)):
            yield from text.ambiguous(file.path, names).findings


def is_real(offer: Offer) -> Iterator[Finding]:
    # One file of several may be a design note beside the list of requirements or tasks.
    answered = {
        "spec-no-requirements": any(file.document["requirements"] for file in offer.files),
        "plan-no-tasks": any(file.document["tasks"] for file in offer.files),
    }
    for file in offer.files:
        yield from (
            each for each in judge(file.content, offer.stage, file.path) if not answered.get(each["code"])
        )


def _may_serve_both(file: Evidence, first: Stage, second: Stage) -> bool:
    return {first, second} == {"spec", "plan"} and bool(
        file.document["requirements"] and file.document["tasks"]
    )


def is_its_own(offer: Offer) -> Iterator[Finding]:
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


def unknown_citations(
    plan: Sequence[Evidence], requirements: Sequence[AcceptedRequirement]
) -> Iterator[Finding]:
    known = ids.by_key(each["id"] for each in requirements)
    for file in plan:
        unknown = [cited for cited in file.document["cited"] if ids.resolve(cited["id"], known) is None]
        if unknown:
            names = some(list(dict.fromkeys(cited["id"] for cited in unknown)))
            has = some([each["id"] for each in requirements], 8) or "no requirement that SIA recognises"
            message = f"The plan cites {names}, which the spec lacks. The spec has {has}."
            fix = "Correct the plan, or add the requirement to the spec. Run `sia amend` after editing accepted evidence."
            yield error("unknown-requirement", message, fix, file.path, unknown[0]["line"])


def cites_only_the_spec(offer: Offer) -> Iterator[Finding]:
    return unknown_citations(offer.files, offer.requirements)


def covers_the_spec(offer: Offer) -> Iterator[Finding]:
    citing = evidence.citations(evidence.tasks(offer.files), offer.requirements)
    uncited = [name for name, tasks in citing.items() if not tasks]
    if uncited and offer.files:
        message = f"No task cites {count(len(uncited), 'requirement')}: {some(uncited)}."
        fix = "Name each requirement's id in the task that meets it."
        yield warning("requirement-uncited", message, fix, offer.files[0].path)


def covers_the_dependents(offer: Offer) -> Iterator[Finding]:
    if offer.store:
        from sia.workflow import coverage

        yield from coverage.findings(offer.store, offer.files)


def lists_the_skills(offer: Offer) -> Iterator[Finding]:
    if offer.store:
        yield from skills.findings(offer.store, offer.files)


def cites_standing_decisions(offer: Offer) -> Iterator[Finding]:
    if offer.store and offer.files and places.has_notes(offer.store):
        from sia.workflow import outdated

        yield from outdated.findings(offer.store, offer.files)


Check = Callable[[Offer], Iterator[Finding]]
_DOCUMENT_GATE: tuple[Check, ...] = (is_given, is_legible, is_real, is_its_own, cites_standing_decisions)
_GATES: dict[Stage, tuple[Check, ...]] = {
    "skills": (*_DOCUMENT_GATE, lists_the_skills),
    "plan": (*_DOCUMENT_GATE, cites_only_the_spec, covers_the_spec, covers_the_dependents),
}


def review(offer: Offer) -> list[Finding]:
    """The findings of each check, up to the first that refuses."""
    found: list[Finding] = []
    for check in _GATES.get(offer.stage, _DOCUMENT_GATE):
        found += check(offer)
        if errors(found):
            break
    return found


# These rest on a reading of prose or of code that may be wrong, so no setting lets them refuse.
_GUESSES = (
    "import-guessed",
    "assertions-removed",
    "claim-unbacked",
    "decision-superseded",
    "dependents-uncovered",
    "document-unfinished",
    "skill-mentioned",
    "task-files-doubted",
)


def strictly(found: Sequence[Finding]) -> list[Finding]:
    """Each warning as an error, except one that rests on a guess."""
    return [each if each["code"] in _GUESSES else {**each, "severity": "error"} for each in found]


def decide(found: Sequence[Finding], config: Config, refusal: str, detail: str = "") -> list[Finding]:
    """The warnings of a gate that passes. A gate that does not raises `refusal` with its reasons."""
    blocking = errors(strictly(found) if config.get("gates") == "strict" else found)
    if blocking:
        why = "" if errors(found) else ' The config has "gates": "strict", so warnings refuse.'
        raise Refusal(blocking, refusal + why, detail)
    return list(found)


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
        record["tasks"] = [
            {"id": task["id"], "hash": task["hash"], "done": task["done"]} for task in evidence.tasks(files)
        ]
    if warnings:
        record["warnings"] = sorted({each["code"] for each in warnings})
    return record
