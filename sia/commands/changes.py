"""Starting, listing, switching, rewinding and giving up changes."""

import os
from typing import Annotated

from sia.base import clock, paths
from sia.base.errors import Refusal
from sia.base.findings import some, warning
from sia.base.shapes import Finding
from sia.changes import approval, evidence, inheritance, lookup, stages
from sia.changes.change import Change
from sia.changes.documents.features import find_feature
from sia.changes.documents.judge import judge
from sia.changes.evidence import Evidence
from sia.commands.declare import Input, Tool, command
from sia.commands.printing.workflow import show_changes
from sia.context import packet
from sia.dispatch import recording
from sia.project.context import Context
from sia.project.results import ChangeList, Packet
from sia.project.session import Session
from sia.proof import baseline
from sia.store.names import change_name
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
                *inheritance.on_passing(store, change, stage),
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


@command("change start", tool=Tool(is_listed=True))
def start(
    context: Context,
    name: Annotated[str, Input("A short name, such as csv-export.", "NAME", positional=True)],
    intent: Annotated[
        str | None, Input("One sentence on what the change is for.", "INTENT", positional=True)
    ] = None,
    quick: Annotated[bool, Input("For a small fix: the intent, then only the checks.")] = False,
    source: Annotated[
        str | None, Input("Adopt a feature folder written with another tool.", "DIR", flag="--from")
    ] = None,
) -> Packet:
    """Start a change and make it the current one."""
    if quick and intent is None and " " in name.strip():
        fix = f"sia change start NAME --quick {paths.quoted(name)}"
        raise Refusal.of("bad-input", "The change needs a short name before its intent.", fix)
    name = change_name(name)
    with Session(context, thorough=True) as store:
        mode = store.config["mode"]
        record = lookup.new(store, name, mode, stages.QUICK if quick else stages.OF_MODE[mode])
        warnings = _intent_findings(name, intent, store.config.get("gates") == "strict") if quick else []
        adopted: list[Record] = []
        if intent:
            record["intent"] = intent
        if quick or source:
            record["checks"] = baseline.commands(store)
        if source:
            base = None if os.path.exists(os.path.join(store.root, source)) else context.cwd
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
        return packet.after_moving(store, warnings)


@command("change list", prints=show_changes, tool=Tool(only_reads=True))
def list_changes(context: Context) -> ChangeList:
    """List the project's changes, oldest first."""
    with Session(context) as store:
        current = lookup.current(store)
        return {
            "changes": [
                {**each, "current": bool(current and current.id == each["id"])}
                for each in lookup.summaries(store)
            ]
        }


@command("change switch")
def switch(
    context: Context, name: Annotated[str, Input("The change, by name or id.", "NAME", positional=True)]
) -> Packet:
    """Make another change the current one, for this branch of this worktree."""
    with Session(context) as store:
        with store.lock:
            lookup.choose(store, lookup.find(store, name).id)
        return packet.after_moving(store)


@command("change back")
def back(
    context: Context,
    to: Annotated[Stage, Input("The stage to do again.", "STAGE")],
    reason: Annotated[str | None, Input("Why, for the log.", "TEXT")] = None,
) -> Packet:
    """Return to an earlier stage. It and the later ones must pass again; documents and done tasks stay."""
    with Session(context, thorough=True) as store, store.lock:
        change = lookup.require_current(store)
        lookup.require_open(change)
        if to not in change.accepted:
            message = (
                f"The {to} stage is not behind this change. These are: {some(change.completed, 7) or 'none'}."
            )
            raise Refusal.of("wrong-stage", message, "Name a completed stage with --to.")
        store.append({"type": "stage.reopened", "change": change.id, "stage": to, "reason": reason or ""})
        recording.follow(store, change)
        return packet.after_moving(store)


@command("change abandon")
def abandon(
    context: Context,
    name: Annotated[
        str | None, Input("The change, when it is not the current one.", "NAME", positional=True)
    ] = None,
    reason: Annotated[str | None, Input("Why, for the log.", "TEXT")] = None,
) -> Packet:
    """Give a change up. Its history and its files stay."""
    with Session(context) as store, store.lock:
        change = lookup.find(store, name) if name else lookup.require_current(store)
        lookup.require_open(change)
        store.append({"type": "change.abandoned", "change": change.id, "reason": reason or ""})
        recording.follow(store, change)
        return packet.after_moving(store)
