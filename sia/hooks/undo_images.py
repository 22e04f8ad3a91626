"""Images of the files that a tool writes, before and after, so that a conversation can be undone. On the hot path."""

from __future__ import annotations

import os

from sia.base import git, paths
from sia.base.errors import SiaError
from sia.store import images

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hooks.call import Call

_MOST_FILES, _MOST_BYTES = 200, 5_000_000


def _written(call: Call) -> list[str]:
    """A link is named along with what it leads to, since a tool may replace either."""
    event, root = call.event, call.store.root
    named = [path for write in event.writes for path in (write.path, write.moved_from) if path]
    named += [write.path for write in (call.script.writes if call.script else ()) if not write.is_glob]
    found = []
    for name in named[:_MOST_FILES]:
        folder, last = os.path.split(os.path.join(event.cwd, name))
        own = os.path.normpath(os.path.join(paths.real(folder), last))
        found += [paths.relative(root, own), paths.relative(root, paths.real(own))]
    inside = [path for path in dict.fromkeys(found) if path and "\0" not in path and not paths.keeper(path)]
    return git.outside_worktrees(root, inside)


def _kept(call: Call) -> dict[str, str | None]:
    found = {}
    for path in _written(call):
        place = os.path.join(call.store.root, path)
        try:
            if not os.path.isfile(place) or os.lstat(place).st_size <= _MOST_BYTES:
                found[path] = images.keep(call.store, path)
        except (OSError, ValueError):
            continue
    return found


def before(call: Call) -> None:
    """For a tool call that is let through."""
    if found := _kept(call):
        call.journal.add("images", files=found)


def _follow_ticks(call: Call, edited: list[str]) -> None:
    from sia.changes import lookup

    change = lookup.current(call.store)
    if change and not set(edited).isdisjoint(change.paths("plan")):
        from sia.dispatch.undo import steps

        steps.follow_plan(call.store, change.id)


def after(call: Call) -> None:
    """A file with no image from before is left out: a guess could undo the user's own work."""
    if not (now := _kept(call)):
        return
    entries = call.journal.since("prompt", "images")
    known = {path: image for each in entries for path, image in each["files"].items()}
    edits = [(path, known[path], image) for path, image in now.items() if known.get(path, image) != image]
    try:
        if edits:
            from sia.dispatch.undo import step_log

            # Calls that ran side by side began from one image, and the next to end goes on from this one.
            call.journal.add("images", files={path: image for path, _, image in edits})
            step_log.add(call.store, ("conversation", "", call.event.session or "unnamed"), edits)
        if prose := [path for path in now if path.lower().endswith(paths.PROSE)]:
            _follow_ticks(call, prose)
    except (OSError, SiaError):
        return
