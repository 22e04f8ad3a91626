"""The doctor's examinations of a store. To add one, yield its problems from a function and name that in `_GROUPS`."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from itertools import chain
from typing import Any

from sia.base import files, git, text
from sia.base.errors import Refusal, SiaError, StoreFault
from sia.base.findings import error, errors, some, warning
from sia.base.json_types import Finding
from sia.base.redaction import redact
from sia.changes import lookup
from sia.dispatch import task_documents
from sia.dispatch.board import Board
from sia.notes import places, purging
from sia.notes.notebook import Notebook
from sia.project import initialization, log_repair, migration, session
from sia.project.log_repair import Problem, committed, conflict_sides, listed, on_disk, put_aside, restoring
from sia.project.position import Position
from sia.rules import book
from sia.store import config, gitignore, json_files, lasting, layout, legacy, projections, relocation
from sia.store.lock import Lock
from sia.store.log_index import Index
from sia.store.records import Anchor
from sia.store.store import Store


def versions(store: Store) -> Iterator[Problem]:
    try:
        projections.refuse_newer(store)
    except Refusal as refusal:
        yield Problem(refusal.findings[0])


def obstacles(store: Store) -> Iterator[Problem]:
    for finding in layout.obstacles(store.root):
        name = str(finding["path"]).removeprefix(".sia/")
        yield Problem(
            finding, partial(put_aside, store, name) if finding["fix"] == "sia doctor --fix" else None
        )


def _merged(ours: Any, theirs: Any) -> Any:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return {**theirs, **{key: _merged(value, theirs.get(key, value)) for key, value in ours.items()}}
    return ours


def _configs(store: Store) -> Iterator[str]:
    try:
        if sides := conflict_sides(on_disk(store, layout.CONFIG)):
            yield files.pretty(_merged(*map(json_files.parse, sides)))
    except json_files.Unreadable:
        pass
    yield files.pretty(store.read_local("sound-config.json"))
    yield from committed(store, layout.CONFIG)


def _default_config(store: Store) -> Callable[[], str] | None:
    records = [
        record for transaction in log_repair.sound_transactions(store) for record in transaction["records"]
    ]
    modes = [record["mode"] for record in records if record["type"] == "change.started"]

    def write() -> str:
        moved = put_aside(store, layout.CONFIG) if os.path.lexists(store.path(layout.CONFIG)) else ""
        store.write(layout.CONFIG, files.pretty(initialization.new_config(store.root, modes[-1])))
        made = f"No sound {config.NAME} was found, so it has the defaults: set its checks, gates and approvals again."
        return f"{made} {moved}".strip()

    return write if modes else None


def settings(store: Store) -> Iterator[Problem]:
    try:
        value = config.validate(config.read(store.path(layout.CONFIG))[1])
    except Refusal as refusal:
        finding = refusal.findings[0]
        if finding["code"] == "store-too-new":
            yield Problem(finding)
        elif mend := restoring(
            store, layout.CONFIG, _configs(store), lambda source: config.validate(json_files.parse(source))
        ) or _default_config(store):
            yield Problem(finding, mend)
        else:
            fix = 'Correct it. The least it needs is {"schema_version": 1, "mode": MODE}.'
            yield Problem({**finding, "fix": fix})
    else:
        yield from map(Problem, config.misspellings(value))


def _old_copies(store: Store, name: str) -> Iterator[str]:
    """Of two sides of a conflict, rules or skills can be joined. Taking one side of the state would lose the other."""
    sides = conflict_sides(on_disk(store, name))
    if not sides:
        yield from committed(store, name, 1)
    elif key := {"rules.json": "id", "skills.json": "name"}.get(name):
        try:
            entries = [entry for side in sides for entry in legacy.verify(name, side)]
        except (json_files.Unreadable, SiaError):
            return
        yield files.pretty(list({str(entry.get(key)): entry for entry in entries}.values()))


def _migrate(store: Store) -> str:
    store.refresh()
    return " ".join(finding["message"] for finding in migration.migrate(store))


def old_store(store: Store) -> Iterator[Problem]:
    if store.has_log() or not legacy.is_present(store):
        return
    try:
        migration.read_state(store, config.read(store.path(layout.CONFIG))[1]["mode"])
        skipped = legacy.read_lessons(store).findings
    except SiaError as fault:
        finding = fault.findings[0]
        name = os.path.basename(finding["path"] or "")
        is_repairable = finding["code"] == "old-store-damaged" and name != "events.jsonl"
        copies = (copy for copy in _old_copies(store, name) if copy != on_disk(store, name))
        yield Problem(
            finding, restoring(store, name, copies, partial(legacy.verify, name)) if is_repairable else None
        )
        return
    for number, finding in enumerate(skipped):
        yield Problem(
            {**finding, "severity": "error", "fix": "sia doctor --fix"},
            None if number else partial(_migrate, store),
        )


_ABANDONED_SECONDS = 60


def stale_index(store: Store) -> Iterator[Problem]:
    def rebuild() -> str:
        store.log.discard()
        store.refresh()
        return "Rebuilt the index in .sia/cache."

    store.refresh(thorough=True)
    fresh = Index(store.path("log"), None)
    fresh.refresh(thorough=True)
    agrees = store.log.contents() == fresh.contents()
    fresh.close()
    if not agrees:
        yield Problem(
            error("index-damaged", "The index in .sia/cache disagrees with the log.", "sia doctor --fix"),
            rebuild,
        )


def edited_views(store: Store) -> Iterator[Problem]:
    def rebuild() -> str:
        rebuilt = projections.sync(store, lambda: session.views(store))
        return " ".join(each["message"] for each in rebuilt) or "Rebuilt the views of the log."

    for name in projections.edited(store, session.views(store)):
        message = f".sia/{name} was edited or damaged. It is only a view, so no state is lost."
        yield Problem(error("projection-edited", message, "sia doctor --fix", f".sia/{name}"), rebuild)


def _has_hash(anchor: Anchor, content: str) -> bool:
    return task_documents.content_hash(content) == anchor["hash"]


def stored_copies(store: Store) -> Iterator[Problem]:
    for change in lookup.everything(store):
        board = Board(change)
        sources = [
            path
            for record in (*board.prepared.values(), *board.reviews.values())
            for path in record["sources"]
        ]
        if board.integrated and board.integrated["source"]:
            sources.append(board.integrated["source"]["path"])
        for anchor in board.copies:
            for finding in task_documents.tampered(store, [anchor]):
                name = anchor["path"].removeprefix(".sia/")
                originals = (redact(text.try_read(os.path.join(store.root, path)) or "") for path in sources)
                candidates = chain(conflict_sides(on_disk(store, name)), originals, committed(store, name))
                is_stored = anchor["path"].startswith(".sia/runs/") and ".." not in name.split("/")
                mend = restoring(store, name, candidates, partial(_has_hash, anchor)) if is_stored else None
                if mend is None:
                    fix = "No sound copy was found. Restore it by hand, or `sia task skip` the task and redo it."
                    finding = {**finding, "fix": fix, "severity": "error" if change.stage else "warning"}
                yield Problem(finding, mend)


def disagreeing_records(store: Store) -> Iterator[Problem]:
    for each in lookup.still_open(store):
        found = Position(store, lookup.find(store, each["id"])).drift_findings()
        yield from (Problem(finding) for finding in found if finding["code"] == "records-disagree")
    started = {record["change"] for record in store.log.of_type("change.started")}
    if orphans := sorted(store.log.changes_in(os.listdir(store.path("log"))) - started):
        message = f"The log has records of changes that it never starts, and ignores them: {some(orphans)}."
        yield Problem(
            warning("parent-missing", message, "Bring in the commit that started each, or leave them.")
        )


def purges(store: Store) -> Iterator[Problem]:
    if not places.has_notes(store):
        return
    with Notebook(store) as notes:
        unfinished = purging.unfinished(notes)
    for name in unfinished:
        message = f"{name} was purged, but records of it are here. It is hidden, and its text is on disk."
        yield Problem(error("purge-unfinished", message, f'sia memory purge {name} --reason "Purged again"'))


def _show_to_git(store: Store) -> str:
    own = on_disk(store, ".gitignore")
    if not own and os.path.lexists(store.path(".gitignore")):
        store.set_aside(".gitignore")
    store.write(".gitignore", gitignore.completed(own))
    store.show_to_git()
    return "Completed .sia/.gitignore, and what git needs in order to keep the store."


def unreadable_rules(store: Store) -> Iterator[Problem]:
    """Only a person knows what a broken policy was meant to say."""
    try:
        book.build(store)
    except Refusal as unreadable:
        yield from map(Problem, unreadable.findings)


def in_git(store: Store) -> Iterator[Problem]:
    if absent := gitignore.unlisted(own := gitignore.read(store.root)):
        message = f".sia/.gitignore does not list {some(absent)}, so git would take files that conflict."
        yield Problem(
            error("git-setup", message, "sia doctor --fix", ".sia/.gitignore"),
            partial(_show_to_git, store),
        )
    views = [f".sia/{name}" for name in (*legacy.FILES, "project.lock")]
    if tracked := git.paths(store.root, "ls-files", "--", *views):
        message = f"Git tracks {some(tracked)}. SIA rewrites these, so they will conflict."
        yield Problem(warning("git-setup", message, "git rm -r --cached --ignore-unmatch " + " ".join(views)))
    if hidden := gitignore.hidden(store.root):
        message = f"Git ignores {some(hidden)}, so other clones and CI will not see this project's state."
        if gitignore.completed(own) != own or gitignore.caught_by(store.root):
            yield Problem(warning("git-setup", message, "sia doctor --fix"), partial(_show_to_git, store))
        else:
            fix = f"Remove the line that `git check-ignore -v --no-index {hidden[0]}` names."
            yield Problem(warning("git-setup", message, fix))


def _move(kept: lasting.Lasting) -> str:
    return f"Moved {some(relocation.settle(kept)) or 'nothing'} from {kept.local} to {kept.home}."


def lasting_files(store: Store) -> Iterator[Problem]:
    """Of every worktree, since one may be removed before SIA next runs in it."""
    twins = (
        each for each in git.twins(store.root) if layout.holds_store(each) and not any(layout.obstacles(each))
    )
    for kept in (store.lasting, *map(lasting.Lasting, twins)):
        if strays := kept.strays():
            message = f"{kept.local} still holds {some(strays)}, which `git clean -x` would delete."
            if kept.is_unsettled():
                yield Problem(warning("leftover", message, "sia doctor --fix"), partial(_move, kept))
            else:
                yield Problem(warning("store-unwritable", message, f"Make {kept.home} a writable folder."))
    for folder in (lasting.STEPS, lasting.WORK):
        for path in lasting.within(*store.lasting.to_read(folder)):
            if path.endswith(".json") and json_files.load_sealed(path) is None:
                message = f"{path} was edited or damaged, so SIA reads it as empty."
                yield Problem(error("leftover", message, "sia doctor --fix"), partial(_put_away, store, path))


def _put_away(store: Store, path: str) -> str:
    """By way of `.sia/local`, since git's directory may be on another volume."""
    shutil.move(path, store.path(name := f"local/{os.path.basename(path)}"))
    return f"Moved {path} to {store.set_aside(name)}."


def _within(store: Store, *folders: str) -> list[str]:
    return [f"{folder}/{name}" for folder in folders for name in listed(store, folder)]


def leftovers(store: Store) -> Iterator[Problem]:
    def delete(name: str) -> str:
        files.remove(store.path(name))
        return f"Removed .sia/{name}."

    for name in _within(store, "log"):
        if not layout.is_transaction(os.path.basename(name)):
            message = f".sia/{name} is not named like a transaction, so SIA does not read it."
            yield Problem(
                warning("leftover", message, "sia doctor --fix", f".sia/{name}"),
                partial(put_aside, store, name),
            )
    for name in _within(store, "local", "local/runs", "local/bases"):
        if name.endswith(".json") and json_files.load_sealed(store.path(name)) is None:
            message = f".sia/{name} was edited or damaged, so SIA reads it as empty."
            yield Problem(
                error("leftover", message, "sia doctor --fix", f".sia/{name}"),
                partial(put_aside, store, name),
            )
    for name in _within(store, "local/tmp"):
        if name.endswith(".tmp") and os.lstat(store.path(name)).st_mtime < time.time() - _ABANDONED_SECONDS:
            message = f".sia/{name} was left by a write that was cut off."
            yield Problem(
                warning("leftover", message, "sia doctor --fix", f".sia/{name}"), partial(delete, name)
            )


Examine = Callable[[Store], Iterator[Problem]]

# Each group can be examined only when the one before it is sound.
_GROUPS: tuple[dict[str, Examine], ...] = (
    {"format-version": versions, "layout": obstacles},
    {"config": settings},
    {"old-store": old_store, "log": log_repair.transactions},
    {"index": stale_index},
    {
        "projections": edited_views,
        "stored-copies": stored_copies,
        "records": disagreeing_records,
        "purges": purges,
        "rules": unreadable_rules,
        "git": in_git,
        "lasting-files": lasting_files,
        "leftovers": leftovers,
    },
)
_NEEDS_A_LOG = _GROUPS[-2]
_PATIENCE_SECONDS = 10


def _mend(store: Store, examine: Examine, problems: list[Problem], repaired: list[str]) -> list[Problem]:
    """Repair until nothing more can be: one repair may bring the next problem to light."""
    for _ in range(3):
        if not any(problem.mend for problem in problems):
            break
        try:
            # An obstacle may stand in the lock's own place.
            with nullcontext() if examine is obstacles else store.lock:
                for problem in list(examine(store)):
                    if problem.mend:
                        repaired.append(problem.mend())
        except OSError as cause:
            return [*examine(store), Problem(layout.unwritable(cause).findings[0])]
        except StoreFault as fault:
            return [*examine(store), *map(Problem, fault.findings)]
        problems = list(examine(store))
    return problems


def _hold_still(store: Store, stack: ExitStack) -> None:
    """A write under way would look like damage. A store that cannot be locked is examined all the same."""
    if os.path.isfile(store.path("project.lock")):
        with suppress(StoreFault):
            stack.enter_context(store.lock)


def examine_store(
    store: Store, fix: bool, repaired: list[str], stack: ExitStack
) -> Iterator[tuple[str, list[Finding]]]:
    # The usual lock reads the store, which may be what is damaged.
    store.lock = Lock(store.path("project.lock"))
    store.lock.timeout = _PATIENCE_SECONDS
    for group in _GROUPS:
        if group is _GROUPS[1]:
            _hold_still(store, stack)
        if group is _NEEDS_A_LOG and not store.has_log():
            return
        found: list[Finding] = []
        for name, examine in group.items():
            problems = list(examine(store))
            if fix and not any(
                each["code"] == "store-too-new" for each in (*found, *(each.finding for each in problems))
            ):
                problems = _mend(store, examine, problems, repaired)
            found += [problem.finding for problem in problems]
            yield name, [problem.finding for problem in problems]
        if errors(found):
            return
