"""After a tool: keep a record, and speak up when the agent is going in circles or far without a test."""

from __future__ import annotations

import os
import re
import time

from sia.base import paths
from sia.base.hashes import digest
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.hooks import checking, fixes, imaging, remembering, reverts
from sia.hosts.dialects.events import Answer
from sia.project import permission
from sia.rules import scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hooks.routing import Call

SAME_FAILURES = 3
EDITS_WITHOUT_A_TEST = 10

_LOOKS_FAILED = (
    r"(?m)^(?:Traceback|FAIL|E {2,}|npm (?:ERR|error)|fatal:|panic:|make: \*\*\*)"
    r"|\b\w*[Ee]rror(?:\[\w+\])?:|\b[1-9]\d* fail|not found$"
)


def _looks_failed(call: Call, output: str) -> bool:
    """For a host that gives no exit code. A file that is being read may well speak of errors."""
    if call.script is None or not re.search(_LOOKS_FAILED, output):
        return False
    from sia.hooks.outage import only_looks

    return not all(only_looks(each.program, each.argv[1:]) for each in call.script.commands)


def _failure(call: Call) -> str | None:
    """What tells this failure from another, less the times and addresses that differ on every run."""
    event, output = call.event, call.event.text[-20_000:]
    if not (event.failed or (event.failed is None and _looks_failed(call, output))):
        return None
    steady = re.sub(
        r"0x[0-9a-f]+|\d+(?:\.\d+)? ?m?s\b|\d+\.\d+|\d\d:\d\d:\d\d|PGID: \d+|\b[0-9a-f]{12}\b|/tmp/\S+",
        "",
        output,
    )
    return digest(f"{event.command or [write.path for write in event.writes]} {steady}", 12)


def _loop(call: Call, failure: str, what: str) -> str:
    repeats = 0
    for each in call.journal.since("prompt", "run"):
        if each["command"] == what:
            repeats = repeats + 1 if each["failure"] == failure else 0
    if not repeats or repeats % SAME_FAILURES:
        return ""
    return (
        f"SIA: `{shorten(what, 120)}` has now failed the same way {repeats} times. Stop repeating it: read the error again, "
        "question what you assumed, and try something different, or tell the user what blocks you."
    )


def _edited(call: Call) -> list[str]:
    written = (
        ()
        if call.event.failed and not call.script
        else (*call.event.writes, *(call.script.writes if call.script else ()))
    )
    return _in_project(call, [write.path for write in written])


def _in_project(call: Call, written: list[str]) -> list[str]:
    places = (os.path.join(call.event.cwd, path) for path in written[:50])
    return [path for place in places for path in scopes.spellings(call.store.root, place)[:1]]


def is_code(path: str) -> bool:
    return not path.lower().endswith((*paths.PROSE, ".txt", ".log")) and not path.startswith(".")


def _untested(call: Call) -> str:
    edits = [each for each in call.journal.since("test", "edit") if any(map(is_code, each["paths"]))]
    if len(edits) % EDITS_WITHOUT_A_TEST:
        return ""
    how = "Run `sia run`" if call.store.config.get("checks") else "Run the tests"
    return f"SIA: that is {len(edits)} edits to code with no test run. {how} now, while a failure is easy to place."


def answer(call: Call) -> Answer:
    imaging.after(call)
    if call.event.can_ask and not call.event.failed:
        permission.note_approved(call.journal, call.event.call_id)
    event, notes = call.event, []
    failure, is_test = _failure(call), checking.runs_tests(call)
    named = event.command or " ".join(write.path for write in event.writes) or "the tool"
    what = shorten(redact(named[:2000]), 300)
    if event.command and not failure:
        remembering.safely(call, lambda: reverts.by_command(call, what))
    if edited := _edited(call):
        changes = list(reverts.changes(call))
        remembering.safely(call, lambda: reverts.by_edit(call, changes))
        call.journal.add("edit", paths=edited, agent=event.agent, changes=changes)
    remembering.follow_moves(call)
    if event.command or failure:
        call.journal.add("run", command=what, failure=failure, agent=event.agent)
        notes += [_loop(call, failure, what)] if failure else []
        notes.append(fixes.after_command(call, what, failed=bool(failure), is_test=is_test))
    if is_test:
        call.journal.add("test", passed=failure is None, is_gate=checking.is_gate(call), ns=time.time_ns())
        if late := _in_project(call, checking.written_after_the_tests(call)):
            call.journal.add("edit", paths=late, agent=event.agent, changes=[])
    elif any(map(is_code, edited)):
        notes.append(_untested(call))
    if edited and not event.takes_context:
        from sia.hooks import guarding, writes
        from sia.rules import book
        from sia.rules.engine import Engine

        notes.append(
            guarding.reminders(call, Engine(call.store.root, book.compiled(call.store)), writes.edits(call))
        )
        notes.append(remembering.on_files(call, edited))
    return Answer(context="\n".join(filter(None, notes)))
