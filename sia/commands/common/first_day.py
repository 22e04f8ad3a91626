"""What `init` offers a new project: notes from its past, and rules for its stacks. Each is loaded only if taken."""

import os
from collections.abc import Sequence

from typing_extensions import TypedDict

from sia.base import resources
from sia.base.findings import count, describe, some
from sia.changes import lookup
from sia.project import person
from sia.project.caller import Context
from sia.project.session import Session
from sia.project.status_types import Status
from sia.proof import detect
from sia.store import config
from sia.store.store import Store


class FirstStep(TypedDict):
    """Something that `init` has not done, and the command that does it. An agent asks the user first."""

    what: str
    command: str
    for_person: bool


class Initialized(Status):
    offers: list[FirstStep]


SEED: FirstStep = {
    "what": "Seed notes from decision records, agent instructions and history",
    "command": "sia memory ingest --seed",
    "for_person": False,
}


def has_past(store: Store) -> bool:
    change = lookup.current(store)
    if change and change.start.get("commit"):
        return True
    from sia.base.tree import listing
    from sia.notes.documents.decision_records import is_record
    from sia.rules.instructions import is_instruction_file

    return any(is_instruction_file(path) or is_record(path) for path in listing(store.root))


def packs_for(store: Store) -> list[str]:
    """For the stacks of the root, and of each package that has a check."""
    folders = {"", *(each.get("folder", "") for each in config.checks(store.config).values())}
    stacks = {name for folder in folders for name in detect.stack(os.path.join(store.root, folder))}
    return [f"builtin:{name}" for name in resources.names("packs") if name in stacks]


def offer_of(sources: Sequence[str]) -> FirstStep:
    previews = some([f"`sia pack install {each}`" for each in sources], 4)
    what = f"Add ready-made rules, which you can read first with {previews}"
    return {"what": what, "command": "sia init --packs", "for_person": True}


def seed(context: Context) -> None:
    from sia.commands.memory.ingest import ingest

    done = ingest(context, seed=True)
    for each in done["findings"]:
        context.tell(f"{describe(each)} {each['fix']}")
    notes, offered = count(done["added"] + done["superseded"], "note"), len(done["candidates"])
    listing = " `sia note candidates` lists those." if offered else ""
    context.tell(f"Seeded {notes} from documents, and {count(offered, 'candidate')} from history.{listing}")


def preview(context: Context, sources: Sequence[str]) -> None:
    from sia.commands import pack

    for source in sources:
        context.tell(f"Ready-made rules in {source}:")
        for change in pack.install(context, source)["changes"]:
            context.tell(f"  {change['title']}")


def install(context: Context, sources: Sequence[str]) -> None:
    from sia.commands import pack

    if not sources:
        context.tell(f"No stack here has a ready-made pack. SIA has: {', '.join(resources.names('packs'))}.")
        return
    with Session(context) as store:
        person.require(store, "run sia init --packs", "sia init --packs")
    for source in sources:
        done = pack.bring_in(context, source, apply=True)
        context.tell(f"Pack {done['name']}: {count(len(done['changes']), 'rule')} added or changed.")
