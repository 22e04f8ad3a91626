"""After a tool: keep a record, and speak up when the agent is going in circles or far without a test."""

from __future__ import annotations

import os
import re
import time

from sia.base import paths
from sia.base.hashes import digest
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.hooks import lesson_capture, note_reminders, undo_images
from sia.hosts.hook_events import Answer
from sia.project import permission
from sia.rules import scopes
from sia.store import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hooks.call import Call
    from sia.rules.shell.effects import Command


_RUNNER = r"py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats"
_TASK_RUNNER = (
    r"make|just|task|rake|p?npm|yarn|bun|deno|node|go|cargo|mvnw?|gradlew?|dotnet|mix|swift|dart|flutter|zig|stack"
    r"|cabal|sbt|bazel|composer|hatch|pdm|turbo|nx|python|php"
)
_INTERPRETERS = ("python", "node", "ruby", "php", "perl", "bash", "sh")
_CONTAINERS = ("docker", "docker-compose", "podman", "kubectl")
_ONLY_ASKS = {*lesson_capture.RUNS_NOTHING, "-h", "--with"}
_TASK = r"(?:--)?(?:tests?|nextest|verify)(?:[:-].*)?"
_TEST_SCRIPT = r"(?:.*[/_.-])?(?:run)?tests?(?:[/_.-].*)?"


def _is_test(command: Command) -> bool:
    program, words = command.program, command.argv[1:]
    if not _ONLY_ASKS.isdisjoint(word.partition("=")[0] for word in words):
        return False
    if program == "sia":
        return not {"run", "advance", "--rerun"}.isdisjoint(words)
    if program in _CONTAINERS:
        return not {"run", "exec"}.isdisjoint(words) and any(
            re.fullmatch(_RUNNER + "|test", word) for word in words
        )
    script = words[0] if program in _INTERPRETERS and words else command.argv[0] * ("/" in command.argv[0])
    is_task = re.fullmatch(_TASK_RUNNER, program) and any(
        re.fullmatch(_TASK, word) or (word == "check" and program != "cargo") for word in words[:4]
    )
    return bool(is_task or re.fullmatch(_RUNNER, program) or re.fullmatch(_TEST_SCRIPT, script))


def runs_tests(call: Call) -> bool:
    if call.event.call:
        return call.event.call[0] in ("run", "advance")
    configured = (check["command"] for check in config.checks(call.store.config).values())
    commands = call.script.commands if call.script else ()
    return any(map(_is_test, commands)) or any(each in (call.event.command or "") for each in configured)


def is_gate(call: Call) -> bool:
    commands = call.script.commands if call.script else ()
    by_command = any(each.program == "sia" and "advance" in each.argv for each in commands)
    return by_command or bool(call.event.call and call.event.call[0] == "advance")


def written_after_the_tests(call: Call) -> list[str]:
    """The files that one line of commands wrote once its last test had run."""
    commands = call.script.commands if call.script else []
    last = max((at for at, each in enumerate(commands) if _is_test(each)), default=len(commands))
    later = {each.source for each in commands[last + 1 :]}
    return [write.path for write in (call.script.writes if call.script else ()) if write.by in later]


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
    from sia.hooks.unreadable_rules import only_looks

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
    undo_images.after(call)
    if call.event.can_ask and not call.event.failed:
        permission.note_approved(call.journal, call.event.call_id)
    event, notes = call.event, []
    failure, is_test = _failure(call), runs_tests(call)
    named = event.command or " ".join(write.path for write in event.writes) or "the tool"
    what = shorten(redact(named[:2000]), 300)
    if event.command and not failure:
        note_reminders.safely(call, lambda: lesson_capture.revert_by_command(call, what))
    if edited := _edited(call):
        changes = list(lesson_capture.changes(call))
        note_reminders.safely(call, lambda: lesson_capture.revert_by_edit(call, changes))
        call.journal.add("edit", paths=edited, agent=event.agent, changes=changes)
    note_reminders.follow_moves(call)
    if event.command or failure:
        call.journal.add("run", command=what, failure=failure, agent=event.agent)
        notes += [_loop(call, failure, what)] if failure else []
        notes.append(lesson_capture.after_command(call, what, failed=bool(failure), is_test=is_test))
    if is_test:
        call.journal.add("test", passed=failure is None, is_gate=is_gate(call), ns=time.time_ns())
        if late := _in_project(call, written_after_the_tests(call)):
            call.journal.add("edit", paths=late, agent=event.agent, changes=[])
    elif any(map(is_code, edited)):
        notes.append(_untested(call))
    if edited and not event.takes_context:
        from sia.hooks import before_tool
        from sia.hooks.call import edits_of
        from sia.rules import book
        from sia.rules.engine import Engine

        notes.append(
            before_tool.reminders(call, Engine(call.store.root, book.compiled(call.store)), edits_of(call))
        )
        notes.append(note_reminders.on_files(call, edited))
    return Answer(context="\n".join(filter(None, notes)))
