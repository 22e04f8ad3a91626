"""The changes of a project, and which one this checkout is working on."""

from __future__ import annotations

import os
import time
import unicodedata

from sia.base import git
from sia.base.errors import Refusal
from sia.base.findings import some
from sia.base.paths import PROSE
from sia.changes.change import Change, fold
from sia.store.layout import POINTERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.changes.change_types import ChangeSummary
    from sia.store.records import ChangeStarted, Mode, Stage
    from sia.store.store import Store

_LAST = "last used"  # no branch can have a space in its name


def load(store: Store, change_id: str) -> Change | None:
    return fold(store.log.of_change(change_id))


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
    """Every change, leaving out an untouched one from `init` once a later one exists."""

    def compute() -> list[ChangeSummary]:
        changes = everything(store)
        return [summary(change) for change in changes if not change.is_untouched or change is changes[-1]]

    return store.log.memo("changes", store.log.version("change"), compute)


def still_open(store: Store) -> list[ChangeSummary]:
    def compute() -> list[ChangeSummary]:
        return [change for change in summaries(store) if change["state"] == "open"]

    return store.log.memo("open changes", store.log.version("change"), compute)


def chosen(store: Store) -> Change | None:
    """The change that was started or switched to on this branch of this checkout."""
    pointed = store.read_local(POINTERS).get(git.branch(store.root) or _LAST)
    return load(store, pointed) if isinstance(pointed, str) else None


def current(store: Store) -> Change | None:
    """The chosen change or, on a new branch or in a new clone, the only one that can be meant."""
    if change := chosen(store):
        return change
    branch, last, candidates = (
        git.branch(store.root),
        store.read_local(POINTERS).get(_LAST),
        still_open(store),
    )
    for matches in (
        [each for each in candidates if branch and each["branch"] == branch and each["id"] == last],
        [each for each in candidates if branch and each["branch"] == branch],
        [each for each in candidates if each["id"] == last],
        candidates or summaries(store)[-1:],
    ):
        if len(matches) == 1:
            return load(store, matches[0]["id"])
    return None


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
    if change is None:
        names = some([each["name"] for each in reversed(known)])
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
        raise Refusal.of("change-closed", f"Change {change.name} is {change.state}.", "sia change start NAME")
    return change.stage


def new(store: Store, name: str, mode: Mode, stages: Sequence[Stage]) -> ChangeStarted:
    return {
        "type": "change.started",
        "change": time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime()) + os.urandom(4).hex(),
        "name": name,
        "mode": mode,
        "stages": list(stages),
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
        endings = (*PROSE, ".txt") if record.get("requirements") or record.get("tasks") else PROSE
        found.update(path for path in named if path.lower().endswith(endings))
    return sorted(found)


def documents(store: Store) -> list[str]:
    """Prose that any change rests on. Code or data that was named as evidence is not among it."""
    return store.log.memo("documents", store.log.version("change"), lambda: _documents(store))
