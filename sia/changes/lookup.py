"""The changes of a project, and which one this checkout is working on."""

from __future__ import annotations

import os
import time
import unicodedata

from sia.base import git
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.paths import PROSE
from sia.changes import stages as process
from sia.changes import team_stages
from sia.changes.change import Change, fold
from sia.store.layout import CONFIG_PATH, POINTERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.base.json_types import Json
    from sia.changes.change_types import ChangeSummary
    from sia.store.records import ChangeStarted, Mode, Record, Stage
    from sia.store.store import Store

_LAST = "last used"  # no branch can have a space in its name


def load(store: Store, change_id: str) -> Change | None:
    change = fold(store.log.of_change(change_id))
    if change and change.is_untouched:
        # It has not begun, so it has the stages that the config gives now.
        stages = _stages(store, process.of(store.config, change.mode) or change.stages)
        start: ChangeStarted = {**change.start, **stages}  # type: ignore[typeddict-item]
        return Change(start, change.records)
    return change


def _stages(store: Store, stages: Sequence[Stage]) -> Json:
    added = [each for each in team_stages.added(store, None).values() if each["name"] in stages]
    return {"stages": list(stages), **({"added": added} if added else {})}


def beginning(change: Change) -> list[Record]:
    """What must go before the first record of the change that `init` readied, for it to keep its stages."""
    is_altered = change.is_untouched and change.start != change.records[0]
    return [{key: value for key, value in change.start.items() if key != "at"}] if is_altered else []  # type: ignore[list-item]


def everything(store: Store) -> list[Change]:
    """Oldest first."""
    started = dict.fromkeys(record["change"] for record in store.log.of_type("change.started"))
    return [change for change_id in started if (change := load(store, change_id))]


def summary(change: Change) -> ChangeSummary:
    return {
        "id": change.id,
        "name": change.name,
        "mode": change.mode,
        "state": change.state,
        "stage": change.stage,
        "branch": change.start.get("branch"),
        "started_at": change.start["at"],
    }


def summaries(store: Store) -> list[ChangeSummary]:
    """Every change. The one that `init` readies is none until something is done in it."""

    def compute() -> list[ChangeSummary]:
        return [summary(change) for change in everything(store) if not change.is_untouched]

    return store.log.memo("begun changes", store.log.version("change"), compute)


def still_open(store: Store) -> list[ChangeSummary]:
    def compute() -> list[ChangeSummary]:
        return [change for change in summaries(store) if change["state"] == "open"]

    return store.log.memo("open begun changes", store.log.version("change"), compute)


def _readied(store: Store) -> Change | None:
    """The change that `init` readied, while it is untouched and no later one has started."""

    def compute() -> list[str]:
        return [each["change"] for each in store.log.of_type("change.started")[-1:] if each.get("by_init")]

    last = store.log.memo("readied change", store.log.version("change"), compute)
    change = load(store, last[0]) if last else None
    return change if change and change.is_untouched else None


def chosen(store: Store) -> Change | None:
    """The change that was started or switched to on this branch of this checkout."""
    pointed = store.read_local(POINTERS).get(git.branch(store.root) or _LAST)
    change = load(store, pointed) if isinstance(pointed, str) else None
    return _readied(store) if change and change.is_untouched else change


def current(store: Store) -> Change | None:
    """The chosen change or, on a new branch or in a new clone, the only one that can be meant."""
    if change := chosen(store):
        return change
    branch, last, candidates = (
        git.branch(store.root),
        store.read_local(POINTERS).get(_LAST),
        still_open(store),
    )
    if all(each["id"] != last for each in candidates) and (readied := _readied(store)) and readied.id == last:
        return readied
    for matches in (
        [each for each in candidates if branch and each["branch"] == branch and each["id"] == last],
        [each for each in candidates if branch and each["branch"] == branch],
        [each for each in candidates if each["id"] == last],
        candidates or summaries(store)[-1:],
    ):
        if len(matches) == 1:
            return load(store, matches[0]["id"])
    return None if candidates else _readied(store)


def choose(store: Store, change_id: str) -> None:
    pointers = store.read_local(POINTERS)
    wanted = {**pointers, git.branch(store.root) or _LAST: change_id, _LAST: change_id}
    if wanted != pointers:
        store.write_local(POINTERS, wanted)


def find(store: Store, name: str) -> Change:
    """By id or name. An open change goes before a closed one of the same name."""
    known = summaries(store)
    wanted = unicodedata.normalize("NFC", name).casefold()
    named = [each for each in known if each["name"].casefold() == wanted]
    matches = [each["id"] for each in named if each["state"] == "open"] or [each["id"] for each in named[-1:]]
    if len(matches) > 1:
        message = f"Several open changes are named {name}: {some(matches)}."
        raise Refusal.of("unknown-change", message, "Use the id in place of the name; see `sia change list`.")
    change = load(store, matches[0] if matches else ascii(name)[1:-1])
    if change is None and (readied := _readied(store)) and readied.name == wanted:
        return readied
    if change is None:
        names = some([each["name"] for each in reversed(known)]) or "none"
        raise Refusal.of(
            "unknown-change", f"No change is named {name!r}. There are: {names}.", "sia change list"
        )
    return change


def require_current(store: Store) -> Change:
    change = current(store)
    if change is None:
        names = some([each["name"] for each in still_open(store)]) or "none"
        fix = "Run `sia change switch NAME`, or `sia change start NAME`."
        raise Refusal.of(
            "no-current-change", f"This checkout has no current change. Open ones: {names}.", fix
        )
    return change


def require_open(change: Change) -> Stage:
    if change.stage is None:
        again = (
            f", or `sia change reopen {change.name}` for another round"
            if change.state == "finished" and change.delivered
            else ""
        )
        fix = f"Run `sia change start NAME`{again}."
        raise Refusal.of("change-closed", f"Change {change.name} is {change.state}.", fix)
    return change.stage


def new(store: Store, name: str, mode: Mode, stages: Sequence[Stage]) -> ChangeStarted:
    if not stages:
        message = f"The config drops every stage of {mode} mode."
        raise Refusal.of("config-damaged", message, 'Take one out of "drop".', CONFIG_PATH)
    own = _stages(store, stages)
    for each in own.get("added", ()):
        team_stages.guide(store.root, each)
        team_stages.template(store.root, each)
    return {
        "type": "change.started",
        "change": time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()) + os.urandom(4).hex(),
        "name": name,
        "mode": mode,
        **own,  # type: ignore[typeddict-item]
        "branch": git.branch(store.root),
        "commit": git.commit(store.root),
    }


def _documents(store: Store) -> list[str]:
    kinds = ("stage.completed", "stage.amended", "task.prepared", "task.reviewed", "integration.recorded")
    found: set[str] = set()
    for record in store.log.of_type(*kinds, "operation.settled"):
        anchors = [*record.get("evidence", []), record.get("source")] if "runs" not in record else []
        named = [*record.get("sources", []), *(anchor["path"] for anchor in anchors if anchor)]
        # Tests often read plain text, so it counts as a document only where nothing else could pass the gate.
        endings = (*PROSE, ".txt", ".json") if record.get("requirements") or record.get("tasks") else PROSE
        found.update(path for path in named if path.lower().endswith(endings))
    for start in store.log.of_type("change.started"):
        # One that follows execution may be written before that gate, and is no part of the work.
        found.update(process.suggested_path(each["name"], start["name"]) for each in start.get("added", ()))
    return sorted(found)


def documents(store: Store) -> list[str]:
    """Prose that any change rests on. Code or data that was named as evidence is not among it."""
    return store.log.memo("documents", store.log.version("change"), lambda: _documents(store))
