"""Hand a stage to another tool."""

from typing import Annotated

from typing_extensions import TypedDict

from sia.base.errors import Refusal
from sia.base.findings import some
from sia.changes import lookup, stages
from sia.commands.common.declare import Input, command
from sia.project.caller import Context
from sia.project.session import Session
from sia.store.records import Stage
from sia.store.records.fields import require_name

PANEL = "Set up"


class Ownership(TypedDict):
    stage: Stage
    owner: str
    stage_owners: dict[Stage, str]


@command("owner")
def owner(
    context: Context,
    stage: Annotated[Stage, Input("The stage to hand over.", "STAGE")],
    to: Annotated[str, Input("The tool that runs it, such as bmad, or sia.", "NAME")],
) -> Ownership:
    """Hand a stage to another tool. SIA's gate still reads what that tool produces."""
    require_name(to, "an owner")
    with Session(context) as store, store.lock:
        current = lookup.current(store)
        built_in = (each for each in (current.stages if current else ()) if each in stages.ALL)
        known = list(dict.fromkeys([*stages.of(store.config), *built_in]))
        if stage not in known:
            message = f"{store.config['mode'].capitalize()} mode has no {stage} stage here."
            raise Refusal.of("wrong-stage", message, f"Name one of: {some(known, 12)}.")
        store.save_config({**store.config, "stage_owners": {**store.config["stage_owners"], stage: to}})
        store.append({"type": "owner.set", "stage": stage, "owner": to})
        return {"stage": stage, "owner": to, "stage_owners": store.config["stage_owners"]}
