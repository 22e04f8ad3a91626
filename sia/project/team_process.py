"""What a project's config alters in the workflow, for the commands that also work outside a project."""

from typing import NamedTuple

from sia.base.errors import SiaError
from sia.changes import lookup, stages, team_stages
from sia.project.caller import Context
from sia.store import layout
from sia.store.records import AddedStage, Stage
from sia.store.store import Store


class TeamProcess(NamedTuple):
    root: str
    added: dict[Stage, AddedStage]
    dropped: list[Stage]
    in_words: list[str]


def near(context: Context) -> TeamProcess:
    root = layout.find_root(context.start)
    unaltered = TeamProcess(root or context.cwd, {}, [], [])
    if root is None:
        return unaltered
    try:
        with Store(root) as store:
            store.refresh()
            config, change = store.config, lookup.current(store)
            added = team_stages.added(store, change)
    except SiaError as failure:
        # The guide is what one reads when the store is in trouble.
        context.notify(failure.findings)
        return unaltered
    own = change.stages if change and change.stage else []
    dropped: list[Stage] = [each for each in config.get("stages", {}).get("drop", []) if each not in own]
    said = (
        [f"In this project a new change has: {', '.join(stages.of(config))}.\n"] if "stages" in config else []
    )
    said += [f"Write in {config['language']}.\n"] if "language" in config else []
    return TeamProcess(root, added, dropped, said)
