"""The command guard's verdict on a script. A host's hook sees only `sia exec`, so it is asked again here."""

import os
from collections.abc import Iterator

from sia.base import paths
from sia.base.findings import error, some
from sia.base.shapes import Finding
from sia.dispatch.scripts.runtimes import Script
from sia.rules import book, engines, firings, preflight
from sia.rules.shell import script as shell
from sia.store.store import Store


def _as_command(script: Script, file: str | None) -> str:
    """Of a script in another language, the guard can judge only the program that starts it."""
    if not script.runtime.is_shell:
        program, *words = script.launcher
        return " ".join(map(paths.quoted, [os.path.basename(program), *words, script.path or "script"]))
    return f"FILE={paths.quoted(file)}; {script.code}" if file and "FILE" in script.code else script.code


def _for_hooks(parsed: shell.Script, written: list[str]) -> Iterator[str]:
    """What hooks would weigh against claims and the person's consent, and only isolation otherwise stops."""
    if written:
        yield f"writes {some(written, 3)}"
    for command in parsed.commands:
        if command.program == "sia":
            yield "calls sia"
        elif command.program == "git" and "core.hookspath" in map(str.lower, command.argv[:-1]):
            yield "moves git's hooks"


def verdict(store: Store, script: Script, cwd: str, file: str | None, is_isolated: bool) -> list[Finding]:
    """It runs nothing. An error among the findings means that the script must not run."""
    command = _as_command(script, file)
    parsed = preflight.parse(command, cwd)
    edits = preflight.written_by(store.root, parsed)
    engine = engines.for_edits(store, book.compiled(store))
    broken = preflight.first_of_each(preflight.violations(engine, edits, command, parsed))
    firings.note(store, (each["rule"] for each in broken if each["severity"] == "error"))
    found: list[Finding] = [
        {**error(each["code"], each["message"], each["fix"], each["path"]), "severity": each["severity"]}
        for each in broken
    ]
    if not is_isolated and (what := next(_for_hooks(parsed, [each.path or "." for each in edits]), None)):
        message = f"The script {what}, and nothing here can keep the project read-only."
        found.append(error("script-writes", message, "Run that command by itself, without `sia exec`."))
    return found
