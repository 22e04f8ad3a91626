"""`preflight` as both routes of the command line call it. This is the hot path."""

from __future__ import annotations

import os

from sia.base import system
from sia.base.errors import Refusal
from sia.project.caller import Context
from sia.project.session import Session
from sia.rules import book, nesting, preflight
from sia.rules import scopes as spelling
from sia.rules.engine import for_edits
from sia.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sia.rules.rule_types import Preflight, Violation
    from sia.rules.shell.effects import Shell

_SHELLS: dict[str, Shell] = {"posix": "posix", "powershell": "powershell", "cmd": "cmd"}
_SHELLS |= {"sh": "posix", "bash": "posix", "zsh": "posix", "pwsh": "powershell"}


def _shell_named(name: str | None) -> Shell:
    if name is None:
        return "posix" if system.TERMINAL_SHELL == "posix" else "either"
    if found := _SHELLS.get(name.lower().removesuffix(".exe")):
        return found
    raise Refusal.of(
        "bad-input", f"SIA cannot read commands for {name!r}.", "Give --shell posix, powershell or cmd."
    )


def ask(
    context: Context,
    scopes: Sequence[str],
    acknowledged: Sequence[str],
    command: str | None,
    text: str | None = None,
    reply: str | None = None,
    reads: Sequence[str] = (),
    shell: str | None = None,
) -> Preflight:
    written_for = _shell_named(shell)
    if not scopes and (text is not None or (command is None and reply is None and not reads)):
        raise Refusal.of(
            "bad-input",
            "There is nothing to judge.",
            "Give --scope PATH, --read PATH, --command TEXT or --reply TEXT.",
        )
    with Session(context) as store:
        engine = for_edits(store, book.compiled(store))
        found = preflight.verdict(
            store,
            engine,
            context.cwd,
            scopes,
            acknowledged,
            command=command,
            text=text,
            reply=reply,
            reads=reads,
            shell=written_for,
        )
    root = store.root
    cwd = context.cwd if spelling.spellings(root, context.cwd) else root
    targets = [str(each) for given in scopes for each in spelling.queried(root, context.cwd, given)]
    asked = [os.path.join(root, each) for each in targets]
    # A path that leaves this project may still lie in one around it.
    asked += [os.path.join(cwd, each) for each in scopes if not spelling.queried(root, context.cwd, each)]
    read = [
        os.path.join(base, os.path.expanduser(each)) for each in reads for base in dict.fromkeys((root, cwd))
    ]
    places = [*asked, *read]
    if command is not None:
        script = preflight.parse(command, cwd, written_for)
        places += [each.path for each in script.writes] + [each.path for each in script.reads]
        places += [each.cwd for each in script.commands if each.cwd]
    around = layout.enclosing(root)
    inside = nesting.holding([root, *around][-1], map(os.path.normpath, places))
    for other in (each for each in dict.fromkeys([*around, *inside]) if each != root):
        with Session(Context(other, other), with_views=False) as store:
            engine = for_edits(store, book.compiled(store))
            theirs = preflight.verdict(
                store,
                engine,
                cwd,
                asked,
                acknowledged,
                command=command,
                text=text,
                reply=reply,
                reads=read,
                stays=True,
                shell=written_for,
            )
        _add(found, theirs, nesting.retold(root, other, theirs["findings"]))
    return found


def _add(found: Preflight, theirs: Preflight, findings: list[Violation]) -> None:
    known = {rule["id"] for rule in found["relevant_rules"]}
    found["relevant_rules"] += [rule for rule in theirs["relevant_rules"] if rule["id"] not in known]
    found["findings"] += nesting.unsaid(findings, found["findings"])
    found["unacknowledged_gates"] = [
        *dict.fromkeys(found["unacknowledged_gates"] + theirs["unacknowledged_gates"])
    ]
    found["clear"] &= theirs["clear"]
