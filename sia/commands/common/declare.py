"""A command is declared once. Its options, help, MCP tool, schemas and reference entry all come from that."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_type_hints

from sia.base import validation
from sia.base.errors import Refusal, SiaError
from sia.base.findings import some
from sia.commands.common.terminal import Lines
from sia.project.caller import Context

F = TypeVar("F", bound=Callable[..., Any])
Printer = Callable[[Any], Lines]
REQUIRED = inspect.Parameter.empty


class Input(NamedTuple):
    """How one parameter is asked for."""

    help: str
    metavar: str | None = None
    positional: bool = False
    flag: str | None = None
    # Whether the command line reads it from stdin when it is `-`.
    piped: bool = False
    # Whether a repeat is refused, because a user could mean both values and only the last would count.
    once: bool = False


class Parameter(NamedTuple):
    name: str
    shape: Any
    default: Any
    input: Input

    @property
    def flag(self) -> str:
        return self.input.flag or "--" + self.name.replace("_", "-")


class Tool(NamedTuple):
    """How a command is offered to an agent over MCP. Arguments go by their flags, in snake_case."""

    # Whether it is in the short list that every conversation reads. `sia mcp --tools all` lists the rest.
    is_listed: bool = False
    # Hosts run such a tool without asking, so it must withhold any argument that writes or runs something.
    only_reads: bool = False
    needs_project: bool = True
    # Arguments that only the command line takes, where the command guard sees them.
    withheld: Sequence[str] = ()
    # Arguments that the short list does not describe.
    rare: Sequence[str] = ()
    # In place of help that speaks of exit codes.
    description: str | None = None
    # In place of `--spec-json`, the fields of that document.
    fields: Sequence[Parameter] = ()


def misdeclared(module: str, advice: str) -> SiaError:
    return SiaError.of("internal-error", f"A command in {module} is declared wrongly.", f"There, {advice}.")


@cache
def _parameters(function: Callable[..., Any]) -> Sequence[Parameter]:
    found = []
    for each in list(inspect.signature(function, eval_str=True).parameters.values())[1:]:
        if not isinstance([None, *get_args(each.annotation)][-1], Input):
            raise misdeclared(function.__module__, f"write `{each.name}: Annotated[TYPE, Input(HELP)]`")
        plain, *constraints, how = get_args(each.annotation)
        shape = Annotated[plain, *constraints] if constraints else plain
        found.append(Parameter(each.name, shape, each.default, how))
    return found


class Command(NamedTuple):
    name: str
    function: Callable[..., Any]
    failure_code: int  # the exit code for a result whose `ok` is false
    prints: Printer | None
    tool: Tool | None
    options: Sequence[Parameter]
    is_document: Callable[[Any], bool] = lambda _: False

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def result(self) -> Any:
        return get_type_hints(self.function)["return"]

    @property
    def parameters(self) -> list[Parameter]:
        return list(_parameters(self.function))

    @property
    def subject(self) -> Parameter | None:
        """The flag that names what the command acts on. Its value may also stand alone, as other commands' ids do."""
        if any(each.input.positional for each in self.parameters):
            return None
        return next((each for each in self.parameters if each.flag in ("--id", "--task", "--name")), None)

    def check(self, /, **arguments: Any) -> None:
        for parameter in self.parameters:
            if parameter.name in arguments:
                _require_usable(parameter, arguments[parameter.name])

    def invoke(self, context: Context, /, **arguments: Any) -> Any:
        self.check(**arguments)
        return self.function(context, **arguments)


def _require_usable(parameter: Parameter, value: object) -> None:
    label = parameter.name.upper() if parameter.input.positional else parameter.flag
    fix = f"Give {label} a value: {parameter.input.help}"
    if found := validation.problems(parameter.shape, value):
        why = found[0]["msg"].replace("Input should", "it must")
        message = f"{label} cannot be {found[0]['input']!r}: {why}."
        raise Refusal.of("bad-input", message, f"Give {label} another value. {parameter.input.help}")
    for text in value if isinstance(value, list) else [value]:
        if isinstance(text, str) and (not text.strip() or "\0" in text):
            raise Refusal.of("bad-input", f"{label} is blank.", fix)


COMMANDS: dict[str, Command] = {}


_UNLISTED = Tool()


def command(
    name: str,
    *,
    prints: Printer | None = None,
    tool: Tool | None = _UNLISTED,
    options: Sequence[Parameter] = (),
    failure_code: int = 2,
    is_document: Callable[[Any], bool] = lambda _: False,
) -> Callable[[F], F]:
    """Declare a function as a command. Its docstring is the help, and its parameters are the flags.

    `prints` puts the result in words for a terminal; without it, the fields are listed. With `tool=None` it is
    never an MCP tool. A parameter with `Input(..., positional=True)` takes no flag.
    `options` are further flags that choose only how the result is printed.
    A report for which `is_document` holds goes down a pipe as Markdown, unless JSON is asked for.
    """

    def declare(function: F) -> F:
        if "return" not in function.__annotations__:
            raise misdeclared(function.__module__, f"give `{function.__name__}` the type of its result")
        COMMANDS[name] = Command(name, function, failure_code, prints, tool, options, is_document)
        return function

    return declare


ChangeName = Annotated[
    str | None, Input("The change, by name or id, when it is not the current one.", "NAME")
]
VerdictFlag = Annotated[
    str | None,
    Input("approved or rejected. Needed when the document has no `Verdict:` line.", "VERDICT", once=True),
]


EvidencePaths = Annotated[
    list[str] | None,
    Input("A document, relative to the project root. Repeat it for several.", "PATH", flag="--evidence"),
]


def unknown_name(what: str, name: str, known: list[str]) -> Refusal:
    from difflib import get_close_matches

    near = get_close_matches(name, known, 3, 0.5)
    fix = f"Did you mean {some(near)}?" if near else f"Choose from: {', '.join(sorted(known))}."
    return Refusal.of("bad-input", f"There is no {what} {name!r}.", fix)
