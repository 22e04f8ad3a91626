"""The verdict on something that is about to be done. This is the hot path."""

from __future__ import annotations

import os

from sia.base import globs, paths
from sia.base.errors import Refusal
from sia.base.redaction import redact
from sia.rules import scopes
from sia.rules.engine import Engine, kind_of
from sia.rules.scopes import Edit, Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.rules.rule_types import Preflight, Violation
    from sia.rules.shell.effects import Script, Shell, Write
    from sia.store.store import Store

_MAX_FILES = 2000


def _with_contents(folder: str) -> Iterator[str]:
    yield folder
    for parent, inner, names in os.walk(folder):
        yield from (os.path.join(parent, name) for name in (*inner, *names))


def _targets(root: str, write: Write) -> list[Target]:
    """A write to a folder or a glob is a write to what it holds, so `rm -r build` breaks no rule about `*.sql`."""
    named, matches = scopes.spellings(root, write.path), iter([write.path])
    if write.is_glob:
        from glob import iglob

        fixed = paths.real(os.path.dirname(globs.literal_prefix(write.path)))
        if "**" in write.path and paths.relative(root, fixed) is None:
            # Walking the whole disk would take too long. From above the project, the glob reaches all of it.
            return (
                [Target("**" + write.path.partition("**")[2], is_glob=True)]
                if paths.relative(fixed, root)
                else []
            )
        matches = iglob(write.path, recursive=True, include_hidden=write.matches_dotfiles)
    # Read as a plain name, `infra/*.tf` is still in `infra/` and still a `*.tf`.
    is_unknown = write.whole_folder and not write.is_glob and not os.path.lexists(write.path)
    found = {path: Target(path, may_be_folder=is_unknown) for path in named}
    for number, match in enumerate(matches):
        is_folder = write.whole_folder and os.path.isdir(match) and not os.path.islink(match)
        if is_folder and paths.relative(paths.real(match), root) is not None:
            if write.removes or paths.real(match) == root:  # unpacking into /tmp leaves a project there alone
                return [Target("", is_folder=True)]
            continue
        for place in (
            (match,) if not is_folder or not scopes.spellings(root, match) else _with_contents(match)
        ):
            found.update((path, Target(path)) for path in scopes.spellings(root, place) if path not in found)
            if max(number, len(found)) > _MAX_FILES:
                return [Target(path, is_glob=write.is_glob, is_folder=write.whole_folder) for path in named]
    return list(found.values())


def written_by(root: str, script: Script) -> list[Edit]:
    return [
        Edit(target, after=write.text, is_fragment=True, is_deletion=write.removes)
        for write in script.writes
        for target in _targets(root, write)
    ]


def parse(command: str, cwd: str, shell: Shell = "posix") -> Script:
    from sia.rules.shell import script

    found = script.read(command, paths.real(cwd), home=os.path.expanduser("~"), shell=shell)
    if found.unparsed:
        message = f"The command cannot be judged: {found.unparsed.rstrip('.')}."
        raise Refusal.of(
            "command-unparsed", message, "Correct its syntax, or split it into smaller commands."
        )
    return found


def first_of_each(found: Sequence[Violation], limit: int = 3) -> list[Violation]:
    """Removing a protected folder would otherwise name every file in it."""
    kept: dict[str, list[Violation]] = {}
    for each in found:
        same_rule = kept.setdefault(each["rule"], [])
        if len(same_rule) < limit and each not in same_rule:
            same_rule.append(each)
    return [each for same_rule in kept.values() for each in same_rule]


def on_reads(engine: Engine, paths: Sequence[str]) -> list[Violation]:
    """The verdict on reading these absolute paths, which may lie outside the project."""
    from sia.rules import read_guard

    return read_guard.on_paths(engine, paths)


def violations(
    engine: Engine, edits: Sequence[Edit], command: str | None, script: Script | None
) -> list[Violation]:
    if command is None or script is None:
        return engine.on_edits(edits)
    found = engine.on_command(command, script) + engine.on_edits(edits)
    if script.reads:
        from sia.rules import read_guard

        found += read_guard.on_shell_reads(engine, script.reads)
    return [each for each in found if not engine.is_allowed(each["rule"], command)]


def _on_asked_read(engine: Engine, cwd: str, given: str) -> list[Violation]:
    """Like a scope, the path starts at the root or at the working directory. It may be a glob."""
    from glob import glob

    places = dict.fromkeys(os.path.join(base, os.path.expanduser(given)) for base in (engine.root, cwd))
    there = [each for place in places for each in ([place] if os.path.lexists(place) else glob(place))]
    return on_reads(engine, there or list(places))


def verdict(
    store: Store,
    engine: Engine,
    cwd: str,
    queries: Sequence[str] = (),
    acknowledged: Sequence[str] = (),
    *,
    command: str | None = None,
    text: str | None = None,
    reply: str | None = None,
    reads: Sequence[str] = (),
    stays: bool = False,
    shell: Shell = "posix",
) -> Preflight:
    """A command from outside the project is taken to run at its root, unless it `stays` in `cwd`."""
    targets = [target for given in queries for target in scopes.queried(store.root, cwd, given)]
    edits = [Edit(target, after=text, is_fragment=True) for target in targets]
    found = engine.on_edits(edits) + (engine.on_reply(reply) if reply is not None else [])
    here = cwd if stays or scopes.spellings(store.root, cwd) else store.root
    for given in reads:
        found += _on_asked_read(engine, here, given)
    writes, unseen = [], []
    if command is not None:
        script = parse(command, here, shell)
        written = written_by(store.root, script)
        found += violations(engine, written, command, script)
        edits += written
        writes = [path for write in script.writes for path in scopes.spellings(store.root, write.path)[:1]]
        unseen = list(map(redact, script.unseen))
    # Saying that a review is due is enough to start the edit. The diff still needs the person.
    found = first_of_each(
        [each for each in found if each["code"] != "review-needed" or each["rule"] not in acknowledged]
    )
    broken = {each["rule"] for each in found if each["severity"] == "error"}
    relevant, gates = [], []
    for rule in engine.rules:
        # A default is about every file, so it speaks only when it is broken.
        reached = [
            edit for edit in edits if rule["origin"] != "starter" and engine.reaches(rule, edit.target)
        ]
        if reached or rule["id"] in broken:
            relevant.append(rule)
            # When the command or the text is given, a check has spoken for its rule.
            is_due = rule["severity"] != "low" and (kind_of(rule) is None or (bool(targets) and text is None))
            is_due = (
                is_due
                and rule["id"] not in acknowledged
                and not (command and engine.is_allowed(rule["id"], command))
            )
            if rule["id"] in broken or (
                is_due and not all(engine.is_lifted(rule["id"], each) for each in reached)
            ):
                gates.append(rule["id"])
    if gates:
        from sia.rules import outcomes

        outcomes.note_firings(store, gates)
    return {
        "scopes": list(queries),
        "relevant_rules": relevant,
        "unacknowledged_gates": gates,
        "clear": not gates,
        "findings": found,
        "writes": list(dict.fromkeys(writes)),
        "unseen": unseen,
    }
