"""What may still be done while a project's rules cannot be read: look, and repair."""

from __future__ import annotations

import os

from sia.base import paths
from sia.hooks import call
from sia.hooks.self_protection import without_options
from sia.hosts.hook_events import Answer
from sia.rules.scopes import Edit, Target
from sia.store.layout import SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Finding
    from sia.hosts.hook_events import Event, FileWrite
    from sia.rules.shell.effects import Script

# Any of these that writes a file is seen to do so.
_READERS = frozenset(
    {
        "cat",
        "cd",
        "diff",
        "echo",
        "find",
        "grep",
        "head",
        "jq",
        "ls",
        "nl",
        "pwd",
        "rg",
        "sed",
        "sort",
        "tail",
        "true",
        "wc",
        "which",
    }
)
_GIT_READERS = {"blame", "diff", "log", "ls-files", "rev-parse", "show", "status"}
_SIA_READERS = {
    "--version",
    "--help",
    "check",
    "doctor",
    "explain",
    "guide",
    "log",
    "next",
    "preflight",
    "schema",
    "status",
}


def only_looks(program: str, words: list[str]) -> bool:
    if program == "git":
        return not _GIT_READERS.isdisjoint([word for word in words if not word.startswith("--")][:1])
    if program == "sia":
        return not _SIA_READERS.isdisjoint(without_options(words)[:1])
    return program in _READERS


def _is_repair(event: Event, root: str, broken: str, write: FileWrite) -> bool:
    """An edit that makes the broken file readable again, and leaves it no weaker than its last commit."""
    from sia.rules import diffs, weakening

    _, after, is_fragment = call.sides(event.cwd, write)
    if paths.resolve(root, os.path.join(event.cwd, write.path)) != broken or is_fragment:
        return False
    committed = diffs.in_git(root, "HEAD", [broken]).get(broken) or ""
    return weakening.in_settings(root, Edit(Target(broken), committed, after)) is None


def _is_harmless(root: str, broken: str | None, script: Script) -> bool:
    restored = [
        each
        for each in script.writes
        if paths.resolve(root, each.path) == broken and each.by.startswith("git ")
    ]
    restoring = {each.by for each in restored if not each.removes}
    others = [each for each in script.commands if each.source not in restoring]
    is_seen = not script.unparsed and not script.unseen and len(restored) == len(script.writes)
    return is_seen and all(only_looks(each.program, each.argv[1:]) for each in others)


def answer(event: Event, root: str, script: Script | None, finding: Finding, trouble: str) -> Answer:
    broken = finding["path"] if finding["path"] in SETTINGS else None
    repairs = all(broken and _is_repair(event, root, broken, write) for write in event.writes)
    may_call = event.call is None or event.call[0] in _SIA_READERS
    if repairs and may_call and (script is None or _is_harmless(root, broken, script)):
        return Answer()
    mend = f", and mend {broken} without dropping anything from it" if broken else ""
    return Answer(refusal=f"{trouble} Until then you may read files, run `sia doctor`{mend}.", notice=trouble)
