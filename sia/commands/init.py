"""Set SIA up in this folder."""

from typing import Annotated

from sia.base.findings import some
from sia.changes import stages
from sia.commands.common.declare import Input, Tool, command
from sia.commands.common.status_printers import show_status
from sia.context import packet
from sia.project import position
from sia.project.caller import Context
from sia.project.initialization import create_store, folder_to_set_up, reinitialize, rescue_old_store
from sia.project.session import Session
from sia.project.status_types import Status
from sia.store import config, gitignore
from sia.store.records import Mode
from sia.store.store import Store

PANEL = "Set up"


@command("init", prints=show_status, tool=Tool(is_listed=True, withheld=("check", "force")))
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
) -> Status:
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
    with Session(Context(root, context.cwd, context.tell), thorough=True) as store:
        if not created:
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
        return position.status(store, position.current(store))
