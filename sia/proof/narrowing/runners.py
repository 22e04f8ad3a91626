"""For each runner, the command that runs only some test files, and none that the whole command would not."""

from collections.abc import Callable

from sia.proof.narrowing import compiled, javascript, python
from sia.proof.narrowing.commands import CannotNarrow, Command, parse
from sia.proof.narrowing.wanted import Narrowed, Wanted, as_paths

_LONGEST_COMMAND = 30_000
_RUNNERS: dict[str, Callable[[Command, Wanted], Narrowed]] = {
    "pytest": python.pytest,
    "unittest": python.unittest,
    "jest": javascript.jest,
    "vitest": javascript.vitest,
    "node": javascript.node,
    "mocha": javascript.mocha,
    "go": compiled.go,
    "cargo": compiled.cargo,
    "mvn": compiled.maven,
    "gradle": compiled.gradle,
}


def narrow(command: str, own_form: str | None, wanted: Wanted) -> Narrowed:
    if own_form:
        listed = Command("", [], [], []).spelled(as_paths(wanted.files))
        found = Narrowed(own_form.replace("{files}", listed), list(wanted.files))
    else:
        parsed = parse(wanted.root, command)
        found = _RUNNERS[parsed.runner](parsed, wanted)
    if found.files and len(found.command) > _LONGEST_COMMAND:
        raise CannotNarrow("there are too many files to name")
    return found
