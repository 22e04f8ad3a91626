"""Starting a change, from nothing, from an issue, from existing code, or from a folder that another tool wrote."""

import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from sia.base import clock, files, paths
from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.base.json_types import Finding
from sia.changes import approval, evidence, lookup, stages
from sia.changes.change import Change
from sia.changes.documents.feature_folder import find_feature
from sia.changes.documents.judge import judge
from sia.changes.evidence import Evidence
from sia.project import issue_intake
from sia.proof import baseline
from sia.store.records import ChangeStarted, Record, Stage
from sia.store.records.fields import change_name
from sia.store.store import Store
from sia.workflow import gates, restatements

_CONFLICTS = (
    ("--existing", "--quick", "a quick change has no spec"),
    ("--existing", "--from", "each brings a spec"),
    ("--existing", "--from-issue", "an issue asks for new work, and --existing describes old"),
    ("--from-issue", "--from", "each brings an intake"),
    ("--from-issue", "INTENT", "the issue's title is the intent"),
)


def _feature(store: Store, folder: str) -> dict[Stage, list[Evidence]]:
    if not os.path.isdir(os.path.join(store.root, folder)):
        raise Refusal.of(
            "bad-input", f"{folder} is not a folder.", "Give --from the folder that holds the spec."
        )
    found = find_feature(os.path.join(store.root, folder))
    if not found["spec"]:
        fix = "Give --from the folder of one feature, or start the change without it and use `sia advance --evidence`."
        raise Refusal.of("evidence-required", f"No spec was found in {folder or '.'}.", fix, folder)
    listed: dict[Stage, list[str]] = {"intake": found["intake"], "spec": found["spec"], "plan": found["plan"]}
    return {
        stage: evidence.offered(store, names) for stage, names in listed.items() if names or stage == "intake"
    }


def _adopt(store: Store, start: ChangeStarted, folder: str) -> tuple[list[Record], list[Finding]]:
    """Take a feature's documents through their gates, as far as no approval is needed."""
    if "spec" not in start["stages"]:
        fix = "Drop --from, or --quick; or set another mode with `sia init --force --mode solo`."
        raise Refusal.of("wrong-stage", "This change has no spec stage to adopt documents into.", fix)
    change = Change({**start, "at": clock.stamp()}, [])
    offers = {stage: held for stage, held in _feature(store, folder).items() if stage in change.stages}
    records: list[Record] = []
    warnings: list[Finding] = []
    is_waiting = False
    for stage, offered in offers.items():
        earlier = {
            other: held for other, held in offers.items() if stages.ALL.index(other) < stages.ALL.index(stage)
        }
        refusal = f"The {stage} gate refused, so the change was not started."
        found = gates.decide(gates.review(gates.Offer(stage, offered, earlier, store)), store.config, refusal)
        is_waiting = is_waiting or approval.is_needed(store, change, stage, offered)
        if is_waiting:
            approval.remember(store, change, stage, offered)
        else:
            records += [
                gates.acceptance(change, stage, offered, found),
                *(restatements.records(store, change, offered) if stage == "spec" else ()),
                *gates.inherited_stages(store, change, stage),
            ]
            warnings += found
    return records, warnings


def _intent_findings(name: str, intent: str | None, is_strict: bool) -> list[Finding]:
    command = f"sia change start {name} --quick 'WHAT THE FIX IS FOR'"
    if intent is None:
        message = "The change has only its name to say what it is for."
        if is_strict:
            raise Refusal.of("no-intent", message, command)
        return [
            warning(
                "no-intent",
                message,
                f"To say it in one sentence, run `sia change abandon`, then `{command}`.",
            )
        ]
    if any(
        each["code"] in ("document-empty", "document-placeholder")
        for each in judge(intent, "intake", "INTENT")
    ):
        raise Refusal.of(
            "no-intent",
            f"{intent!r} does not say what the change is for.",
            f"Say it in one sentence: {command}",
        )
    return []


class Request(NamedTuple):
    """What `change start` was given."""

    name: str | None
    intent: str | None = None
    quick: bool = False
    folder: str | None = None
    existing: str | None = None
    issue: str | None = None


def _require_consistent(asked: Request) -> None:
    given = {
        "INTENT": asked.intent,
        "--quick": asked.quick,
        "--from": asked.folder,
        "--existing": asked.existing,
        "--from-issue": asked.issue,
    }
    for first, second, why in _CONFLICTS:
        if given[first] and given[second]:
            raise Refusal.of(
                "bad-input", f"{first} and {second} do not go together: {why}.", "Drop one of them."
            )
    if asked.quick and asked.name and not asked.intent and not asked.issue and " " in asked.name.strip():
        fix = f"sia change start NAME --quick {paths.quoted(asked.name)}"
        raise Refusal.of("bad-input", "The change needs a short name before its intent.", fix)


def _path(store: Store, given: str, cwd: str) -> str:
    is_from_root = os.path.exists(os.path.join(store.root, given))
    return paths.within(store.root, given, None if is_from_root else cwd) or "."


def _stages(store: Store, asked: Request) -> Sequence[Stage]:
    mode, usual = store.config["mode"], stages.of(store.config)
    if asked.existing and "execution" not in usual:
        message = f"Requirements of existing code are proven at execution, which {mode} mode lacks."
        raise Refusal.of("wrong-stage", message, "sia init --force --mode solo")
    return stages.QUICK if asked.quick else ("spec", "execution") if asked.existing else usual


def _require_free_name(store: Store, name: str) -> None:
    if any(each["name"].casefold() == name.casefold() for each in lookup.still_open(store)):
        fix = f"Run `sia change switch {name}`, or choose another name."
        raise Refusal.of("change-exists", f"An open change is already named {name}.", fix)


def _free_path(store: Store, stage: Stage, name: str) -> str:
    path = stages.suggested_path(stage, name)
    paths.within(store.root, path)
    if os.path.lexists(os.path.join(store.root, path)):
        message = f"{path} exists, and SIA does not write over it."
        raise Refusal.of("bad-input", message, "Move it away, or give the change another name.", path)
    return path


def _write(store: Store, path: str, content: str) -> None:
    try:
        files.write(os.path.join(store.root, path), content)
    except OSError as cause:
        message = f"{path} cannot be written: {cause.strerror}."
        raise Refusal.of(
            "bad-input", message, "Make room for it, or give the change another name.", path
        ) from None


def start(store: Store, asked: Request, cwd: str) -> list[Finding]:
    """Make a new change the current one, and give the warnings."""
    _require_consistent(asked)
    issue = issue_intake.read(store, asked.issue, cwd) if asked.issue else None
    given, intent = asked.name or (issue and issue.name), issue.intent if issue else asked.intent
    if not given:
        raise Refusal.of("bad-input", "The change needs a NAME.", "sia change start NAME")
    name = change_name(given)
    _require_free_name(store, name)
    record = lookup.new(store, name, store.config["mode"], _stages(store, asked))
    is_strict = store.config.get("gates") == "strict"
    warnings = _intent_findings(name, intent, is_strict) if asked.quick and not issue else []
    records: Sequence[Record] = []
    document: tuple[str, str] | None = None
    if intent:
        record["intent"] = intent
    if asked.quick or asked.folder or asked.existing:
        record["checks"] = baseline.commands(store)
    if asked.folder:
        record["adopted"] = _path(store, asked.folder, cwd)
        records, warnings = _adopt(store, record, record["adopted"])
    elif asked.existing:
        from sia.project import spec_draft

        record["existing"], spec = _path(store, asked.existing, cwd), _free_path(store, "spec", name)
        content, records, warnings = spec_draft.of(store, record, spec)
        document = spec, content
    elif issue:
        document = None if asked.quick else (_free_path(store, "intake", name), issue.intake(name))
        warnings = issue.warnings(document[0] if document else None)
    baseline.keep_start(store, record["change"])
    with store.lock:
        _require_free_name(store, name)
        if document:
            _write(store, *document)
        store.append(record, *records)
        lookup.choose(store, record["change"])
        if document:
            # A document that is older than its change is taken for one that an earlier change left behind.
            os.utime(os.path.join(store.root, document[0]), (time.time(),) * 2)
    if asked.folder and records:
        baseline.keep_plan(store, record["change"])
    return warnings
