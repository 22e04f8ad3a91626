"""Finding transactions that are damaged, renamed or gone, and restoring a file of the store from a sound copy."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import NamedTuple

from sia.base import files, git, text
from sia.base.errors import SiaError
from sia.base.findings import count, error, warning
from sia.base.json_types import Finding
from sia.project import initialization, migration
from sia.store import json_files, layout, legacy, log
from sia.store.records import Transaction
from sia.store.store import Store


class Problem(NamedTuple):
    finding: Finding
    # Repairs it and says what it did. None when no repair is safe.
    mend: Callable[[], str] | None = None


def conflict_sides(source: str) -> list[str]:
    """Our and their version of a file with git conflict markers."""
    if json_files.conflict_line(source) is None:
        return []
    sides: dict[str, list[str]] = {"ours": [], "base": [], "theirs": []}
    markers = {"<<<<<<<": ["ours"], "|||||||": ["base"], "=======": ["theirs"], ">>>>>>>": list(sides)}
    active = list(sides)
    for line in source.split("\n"):
        if line[:7] in markers:
            active = markers[line[:7]]
        else:
            for side in active:
                sides[side].append(line)
    return ["\n".join(sides["ours"]), "\n".join(sides["theirs"])]


def on_disk(store: Store, name: str) -> str:
    path = store.path(name)
    is_foreign = name != layout.CONFIG and os.path.islink(path)
    return "" if is_foreign else text.try_read(path, json_files.MAX_FILE_BYTES) or ""


def committed(store: Store, name: str, depth: int = 20) -> Iterator[str]:
    """The versions of a file in git, newest first."""
    path = f".sia/{name}"

    def commits() -> Iterator[str]:
        yield "HEAD"
        if depth > 1:
            yield from (git.line(store.root, "log", f"-{depth}", "--format=%H", "--", path) or "").split()

    for commit in commits():
        if content := text.decode(git.output(store.root, "show", f"{commit}:./{path}") or b""):
            yield content


def listed(store: Store, folder: str) -> list[str]:
    return sorted(os.listdir(store.path(folder))) if os.path.isdir(store.path(folder)) else []


def put_aside(store: Store, name: str) -> str:
    return f"Moved .sia/{name} to {store.set_aside(name)}."


def restoring(
    store: Store, name: str, candidates: Iterable[str], verify: Callable[[str], object]
) -> Callable[[], str] | None:
    """A repair that puts back the first candidate that `verify` accepts, and keeps the damaged file."""

    def is_sound(candidate: str) -> bool:
        try:
            return verify(candidate) is not False
        except (json_files.Unreadable, SiaError):
            return False

    sound = next(filter(is_sound, candidates), None)

    def restore() -> str:
        kept = f"; the damaged one is {store.set_aside(name)}" if os.path.lexists(store.path(name)) else ""
        store.write(name, sound or "")
        return f"Restored .sia/{name}{kept}."

    return None if sound is None else restore


Copies = Mapping[str, Transaction]


def _names(store: Store) -> list[str]:
    return list(filter(layout.is_transaction, listed(store, "log")))


def _id(name: str) -> str:
    return name[15:-5]


def _whole(source: str) -> Transaction | None:
    try:
        return log.load(source, "")
    except (json_files.Unreadable, SiaError):
        return None


def sound_transactions(store: Store) -> Iterator[Transaction]:
    return filter(None, (_whole(on_disk(store, f"log/{name}")) for name in _names(store)))


def _restoring(store: Store, name: str, copies: Copies) -> Callable[[], str] | None:
    path, kept = f"log/{name}", [files.pretty(copies[name])] if name in copies else []
    candidates = chain(conflict_sides(on_disk(store, path)), kept, committed(store, path))
    return restoring(store, path, candidates, partial(log.verify, name=name))


def _never_in_git(store: Store, gone: Copies) -> list[str]:
    """Git holds the content of a file that a checkout, a revert or a stash took away."""
    algorithm = git.line(store.root, "rev-parse", "--show-object-format") if gone else None
    if algorithm not in ("sha1", "sha256"):
        return list(gone)
    contents = (files.pretty(each).encode("utf-8", "backslashreplace") for each in gone.values())
    blobs = [hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest() for data in contents]
    answers = git.output(store.root, "cat-file", "--batch-check", feed="\n".join([*blobs, ""]).encode())
    lines = (answers or b"").splitlines()
    return [name for name, line in zip(gone, lines, strict=False) if line.endswith(b" missing")]


def _related(gone: Copies, present: list[Transaction]) -> set[str]:
    """Those that belong to this log, and not to one that was thrown away before a new `init`."""
    ids = {each["id"] for each in present}
    wanted = {parent for each in present for parent in each["parents"]}
    for name in sorted(gone, reverse=True):
        if _id(name) in wanted:
            ids.add(_id(name))
            wanted.update(gone[name]["parents"])
    for name in sorted(gone):
        if not ids.isdisjoint(gone[name]["parents"]):
            ids.add(_id(name))
    return {name for name in gone if _id(name) in ids}


def _deleted(store: Store, copies: Copies, present: list[Transaction]) -> set[str]:
    paths = git.paths(store.root, "ls-files", "--deleted", "--", ".sia/log") or []
    tracked = set(filter(layout.is_transaction, map(os.path.basename, paths)))
    if not store.has_log():
        return tracked | store.log.salvage().keys()
    gone = {name: each for name, each in copies.items() if not os.path.lexists(store.path("log", name))}
    return tracked | set(_never_in_git(store, {name: gone[name] for name in _related(gone, present)}))


def _start_afresh(store: Store) -> str:
    """A view is no proof that a gate passed, but a rule taken from one can only add caution."""
    try:
        rules = legacy.verify("rules.json", on_disk(store, "rules.json"))
    except (json_files.Unreadable, SiaError):
        rules = []
    try:
        skills = legacy.read_skills(store)[0]
    except SiaError:
        skills = []
    lessons = legacy.Lessons(rules, legacy.read_events(store)[0], skills, [])
    store.refresh()
    if records := list(migration.lesson_records(lessons)):
        store.append(*records)
    kept = [store.set_aside(name) for name in legacy.FILES if os.path.lexists(store.path(name))]
    initialization.start_first_change(store)
    saved = f"{count(len(skills), 'skill')}, " if skills else ""
    saved += f"{count(len(rules), 'rule')} and {count(len(lessons.events), 'event')}"
    return "No copy of the log was found, so a new one was started." + (
        f" It has {saved} from the last views, which are {', '.join(kept)}." if kept else ""
    )


def _rename(store: Store, name: str, right: str) -> str:
    if os.path.lexists(store.path("log", right)):
        return put_aside(store, f"log/{name}")
    files.move(store.path("log", name), store.path("log", right))
    return f"Renamed .sia/log/{name} back to {right}."


def _misnamed(store: Store, names: list[str], present: list[Transaction]) -> Iterator[Problem]:
    """A whole transaction under another name. A spare copy that SIA does not read is only a leftover."""
    ids = {each["id"] for each in present}
    for name in names:
        found = _whole(on_disk(store, f"log/{name}"))
        if found and (layout.is_transaction(name) or found["id"] not in ids):
            path, right = f".sia/log/{name}", log.name_of(found)
            finding = error("log-damaged", f"{path} was renamed from {right}.", "sia doctor --fix", path)
            yield Problem(finding, partial(_rename, store, name, right))


def _damaged(store: Store, name: str, fault: SiaError, copies: Copies) -> Problem:
    finding = fault.findings[0]
    if finding["code"] != "log-damaged":
        return Problem(finding)
    if mend := _restoring(store, name, copies):
        return Problem(finding, mend)
    fix = "No sound copy was found. Get one from another clone, or move it out of .sia/log and go on."
    return Problem({**finding, "fix": fix})


def _purged(known: list[Transaction]) -> set[str]:
    """The transactions that were removed on purpose, and are never to be restored."""
    records = (record for each in known for record in each["records"])
    return {name for each in records if each["type"] == "note.purged" for name in each["transactions"]}


def _remnant(store: Store, name: str, fault: SiaError) -> Problem:
    def remove() -> str:
        files.remove(store.path("log", name))
        return f"Removed .sia/log/{name}, which was purged."

    return Problem(fault.findings[0], remove)


def _gaps(present: list[Transaction], known: set[str]) -> Iterator[Problem]:
    message = "It follows a transaction that is not in the log, as after a revert or a cherry-pick."
    fix = "Nothing, if that was meant. Otherwise restore the missing file from git."
    for each in present:
        if not known.issuperset(each["parents"]):
            yield Problem(warning("parent-missing", message, fix, f".sia/log/{log.name_of(each)}"))


def transactions(store: Store) -> Iterator[Problem]:
    if not store.has_log() and legacy.is_present(store):
        return
    read: dict[str, Transaction] = {}
    faults: dict[str, SiaError] = {}
    for name in _names(store):
        try:
            read[name] = log.read(store.path("log"), name)
        except SiaError as fault:
            faults[name] = fault
    present = list(read.values())
    if renamed := list(
        _misnamed(store, [name for name in listed(store, "log") if name not in read], present)
    ):
        # Until these have their names back, they would also seem to be deleted.
        yield from renamed
        return
    indexed = store.log.salvage(departed=True)
    copies = {name: copy for name in indexed.keys() - read.keys() if (copy := _whole(indexed[name]))}
    purged = _purged([*present, *copies.values()])
    deleted = sorted(_deleted(store, copies, present) - purged)
    mends = {name: _restoring(store, name, copies) for name in deleted}
    for name, mend in mends.items():
        path = f".sia/log/{name}"
        fix = "sia doctor --fix" if mend else "No sound copy was found. Get one from another clone."
        yield Problem(error("log-missing", f"{path} was deleted.", fix, path), mend)
    if not store.has_log() and not any(mends.values()):
        yield Problem(migration.lost_log().findings[0], partial(_start_afresh, store))
    for name, damage in faults.items():
        yield _remnant(store, name, damage) if name in purged else _damaged(store, name, damage, copies)
    yield from _gaps(present, set(map(_id, [*read, *faults, *deleted, *purged])))
