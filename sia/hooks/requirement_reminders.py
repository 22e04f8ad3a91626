"""The living requirements of the files about to be edited, each said once to each agent. On the hot path."""

from __future__ import annotations

from sia.hooks.note_reminders import safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.changes.living_types import NearRequirement
    from sia.hooks.call import Call
    from sia.store.store import Store

_MOST, _MOST_FILES = 5, 20


def _of_file(store: Store, path: str, stamp: str) -> list[NearRequirement]:
    def find() -> list[NearRequirement]:
        from sia.changes import living

        return living.near(store, [path])[: 10 * _MOST]

    return store.log.memo("living requirements of " + path, stamp, find)


def _on_files(call: Call, paths: Sequence[str]) -> str:
    stamp = call.store.log.version("change", "requirement")
    found = {each["id"]: each for path in paths[:_MOST_FILES] for each in _of_file(call.store, path, stamp)}
    told = call.journal.told("required", call.event.agent) if found else ()
    if not (due := [each for name, each in found.items() if name not in told]):
        return ""
    call.journal.add("required", agent=call.event.agent, notes=[each["id"] for each in due])
    lines = [f"- {each['id']}: {each['text']}" for each in due[:_MOST]]
    more = ["- And more: run `sia why PATH`."] * (len(due) > _MOST)
    return "\n".join(
        ["SIA: these requirements must go on holding, unless this change supersedes them:", *lines, *more]
    )


def on_files(call: Call, paths: Sequence[str]) -> str:
    named = [path for path in dict.fromkeys(paths) if path]
    return safely(call, lambda: _on_files(call, named)) if named else ""
