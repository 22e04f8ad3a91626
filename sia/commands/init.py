"""Set SIA up in this folder."""

from typing import Annotated

from sia.base.errors import Refusal
from sia.base.findings import some
from sia.changes import lookup, stages
from sia.commands.common import first_day
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.first_day import Initialized
from sia.commands.common.status_printers import show_status
from sia.commands.common.terminal import Lines, styled
from sia.context import packet
from sia.project import position
from sia.project.caller import Context
from sia.project.initialization import create_store, folder_to_set_up, reinitialize, rescue_old_store
from sia.project.session import Session
from sia.store import config, gitignore
from sia.store.records import Mode
from sia.store.store import Store

PANEL = "Set up"


def show_initialized(result: Initialized) -> Lines:
    for each in result["offers"]:
        yield styled(f"{each['what']}:")
        yield styled(f"  {each['command']}", "cyan")
    yield from show_status(result)


@command(
    "init", prints=show_initialized, tool=Tool(is_listed=True, withheld=("check", "force", "seed", "packs"))
)
def init(
    context: Context,
    mode: Annotated[
        Mode | None, Input("solo for one person with one agent. The default is orchestrator.")
    ] = None,
    check: Annotated[
        str | None, Input("The test command, in place of the detected one.", "CMD", once=True)
    ] = None,
    force: Annotated[
        bool, Input("Start again with a new change. Rules, events and history are kept.")
    ] = False,
    seed: Annotated[
        bool, Input("Seed notes from decision records, instruction files and history, now or later.")
    ] = False,
    packs: Annotated[
        bool, Input("Add the ready-made rules for the stacks found, now or later. For a person.")
    ] = False,
) -> Initialized:
    """Set SIA up in this folder.

    It detects the stack, a check per package and other spec tools, and writes only in .sia/, unless a .gitignore hides that.
    In a project that is already set up, --check alone changes the test command.
    """
    root = folder_to_set_up(context, force, check)
    with Store(root) as store:
        created = create_store(store, mode, check)
    if force and not created:
        with Store(root) as store:
            rescue_old_store(context, store)
    inside = Context(root, context.cwd, context.tell)
    with Session(inside, thorough=True) as store:
        if not created and (mode or check or force or not (seed or packs) or not lookup.everything(store)):
            with store.lock:
                reinitialize(store, mode, check, force)
        for name, each in config.checks(store.config).items():
            context.tell(f"Check {name}: {config.in_words(each)}")
        if not store.config.get("checks") and "execution" in stages.OF_MODE[store.config["mode"]]:
            context.tell('No test command was found. Set one with `sia init --check "COMMAND"`.')
        if hidden := gitignore.hidden(store.root):
            context.tell(
                f"Git is told to ignore {some(hidden)}, so other clones and CI will not see the store."
            )
        packet.refresh_stage_context(store)
        status = position.status(store, position.current(store))
        sources = first_day.packs_for(store)
        may_seed = created and first_day.has_past(store)
    ask = context.ask if created and not (seed or packs) else None
    if ask and may_seed:
        answer = ask(f"{first_day.SEED['what']}?")
        seed, may_seed, ask = bool(answer), not answer, None if answer is None else ask
    if seed:
        first_day.seed(inside)
    if ask and sources:
        first_day.preview(inside, sources)
        packs = bool(ask("Add these rules?"))
    if packs:
        try:
            first_day.install(inside, sources)
        except Refusal as refused:
            refused.summary = f"SIA is set up, but without the packs. {refused.findings[0]['message']}"
            raise
    offers = [first_day.SEED] if may_seed and not seed else []
    offers += [first_day.offer_of(sources)] if created and sources and not packs else []
    return {**status, "offers": offers}
