"""Whether a tool call ran tests or a configured check, going by the parsed command."""

from __future__ import annotations

import re

from sia.store import config

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.hooks.routing import Call
    from sia.rules.shell.shapes import Command

_RUNNER = r"py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats"
_TASK_RUNNER = (
    r"make|just|task|rake|p?npm|yarn|bun|deno|node|go|cargo|mvnw?|gradlew?|dotnet|mix|swift|dart|flutter|zig|stack"
    r"|cabal|sbt|bazel|composer|hatch|pdm|turbo|nx|python|php"
)
_INTERPRETERS = ("python", "node", "ruby", "php", "perl", "bash", "sh")
_CONTAINERS = ("docker", "docker-compose", "podman", "kubectl")
_RUNS_NOTHING = {"--version", "--help", "-h", "--collect-only", "--co", "--listTests", "--no-run", "--with"}
_TASK = r"(?:--)?(?:tests?|nextest|verify)(?:[:-].*)?"
_TEST_SCRIPT = r"(?:.*[/_.-])?(?:run)?tests?(?:[/_.-].*)?"


def _is_test(command: Command) -> bool:
    program, words = command.program, command.argv[1:]
    if not _RUNS_NOTHING.isdisjoint(word.partition("=")[0] for word in words):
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
