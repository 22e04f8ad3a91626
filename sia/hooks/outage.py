"""What may still be done while a project's rules cannot be read: look, and repair."""

from __future__ import annotations

import os

from sia.base import paths
from sia.hosts.dialects.events import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.shapes import Finding
    from sia.hosts.dialects.events import Event
    from sia.rules.shell.script import Script

_READERS = {
    "cat",
    "cd",
    "diff",
    "echo",
    "grep",
    "head",
    "jq",
    "ls",
    "nl",
    "pwd",
    "rg",
    "tail",
    "true",
    "wc",
    "which",
}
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


def _only_looks(program: str, words: list[str]) -> bool:
    if program == "git":
        return not _GIT_READERS.isdisjoint(words[:1])
    if program == "sia":
        from sia.hooks.protection import without_options

        return not _SIA_READERS.isdisjoint(without_options(words)[:1])
    return program in _READERS


def answer(event: Event, root: str, script: Script | None, finding: Finding, trouble: str) -> Answer:
    broken = (
        finding["path"]
        if finding["path"] in (".sia/policy.yml", ".sia/policy.yaml", ".sia/config.json")
        else None
    )
    is_repair = all(
        broken and paths.resolve(root, os.path.join(event.cwd, write.path)) == broken
        for write in event.writes
    )
    commands = script.commands if script else []
    is_harmless = not (script and (script.writes or script.unparsed or script.unseen))
    if is_repair and is_harmless and all(_only_looks(each.program, each.argv[1:]) for each in commands):
        return Answer()
    meanwhile = f"Until then you may read files, run `sia doctor`{f', and edit {broken}' if broken else ''}."
    return Answer(refusal=f"{trouble} {meanwhile}", notice=trouble)
