"""Starting a change, from nothing or from the intake, spec and plan in a folder that another tool wrote."""

import os

from sia.base import clock, paths
from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.base.json_types import Finding
from sia.changes import approval, evidence, lookup, stages
from sia.changes.change import Change
from sia.changes.documents.feature_folder import find_feature
from sia.changes.documents.judge import judge
from sia.changes.evidence import Evidence
from sia.proof import baseline
from sia.store.records import ChangeStarted, Record, Stage
from sia.store.store import Store
from sia.workflow import gates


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
    change, offers = Change({**start, "at": clock.stamp()}, []), _feature(store, folder)
    records: list[Record] = []
    warnings: list[Finding] = []
    is_waiting = False
    for stage, files in offers.items():
        earlier = {
            other: held for other, held in offers.items() if stages.ALL.index(other) < stages.ALL.index(stage)
        }
        refusal = f"The {stage} gate refused, so the change was not started."
        found = gates.decide(gates.review(gates.Offer(stage, files, earlier, store)), store.config, refusal)
        is_waiting = is_waiting or approval.is_needed(store, change, stage, files)
        if is_waiting:
            approval.remember(store, change, stage, files)
        else:
            records += [
                gates.acceptance(change, stage, files, found),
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


def start(
    store: Store, name: str, intent: str | None, source: str | None, cwd: str, *, quick: bool
) -> list[Finding]:
    """Make a new change the current one, and give the warnings. `source` is a feature folder to adopt."""
    mode = store.config["mode"]
    record = lookup.new(store, name, mode, stages.QUICK if quick else stages.OF_MODE[mode])
    warnings = _intent_findings(name, intent, store.config.get("gates") == "strict") if quick else []
    adopted: list[Record] = []
    if intent:
        record["intent"] = intent
    if quick or source:
        record["checks"] = baseline.commands(store)
    if source:
        base = None if os.path.exists(os.path.join(store.root, source)) else cwd
        record["adopted"] = paths.within(store.root, source, base) or "."
        adopted, warnings = _adopt(store, record, record["adopted"])
    baseline.keep_start(store, record["change"])
    with store.lock:
        if any(each["name"].casefold() == name.casefold() for each in lookup.still_open(store)):
            fix = f"Run `sia change switch {name}`, or choose another name."
            raise Refusal.of("change-exists", f"An open change is already named {name}.", fix)
        store.append(record, *adopted)
        lookup.choose(store, record["change"])
    if adopted:
        baseline.keep_plan(store, record["change"])
    return warnings
