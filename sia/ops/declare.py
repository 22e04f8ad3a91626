"""An operation is declared once. Its command, its schemas and its reference entry all come from that."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

from sia.base import validation
from sia.base.errors import Refusal
from sia.ops.context import Context

F = TypeVar("F", bound=Callable[..., Any])
REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Input:
    """How one parameter is asked for."""

    help: str
    metavar: str | None = None
    positional: bool = False
    flag: str | None = None
    # Whether the command line reads it from stdin when it is `-`.
    piped: bool = False
    # Whether a repeat is refused, because a user could mean both values and only the last would count.
    once: bool = False


@dataclass(frozen=True)
class Parameter:
    name: str
    shape: Any
    default: Any
    input: Input

    @property
    def flag(self) -> str:
        return self.input.flag or "--" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Operation:
    name: str
    function: Callable[..., Any]
    failure_code: int  # the exit code for a result whose `ok` is false

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def result(self) -> Any:
        return get_type_hints(self.function)["return"]

    @property
    def parameters(self) -> list[Parameter]:
        found = []
        for each in list(inspect.signature(self.function).parameters.values())[1:]:
            plain, *constraints, how = get_args(each.annotation)
            shape = Annotated[plain, *constraints] if constraints else plain
            found.append(Parameter(each.name, shape, each.default, how))
        return found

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


OPERATIONS: dict[str, Operation] = {}


def operation(name: str, *, failure_code: int = 2) -> Callable[[F], F]:
    def declare(function: F) -> F:
        OPERATIONS[name] = Operation(name, function, failure_code)
        return function

    return declare


ChangeName = Annotated[
    str | None, Input("The change, by name or id, when it is not the current one.", "NAME")
]
VerdictFlag = Annotated[
    str | None,
    Input("approved or rejected. Needed when the document has no `Verdict:` line.", "VERDICT", once=True),
]
