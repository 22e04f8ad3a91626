"""A declared command as the command line takes it, and running it once its words are parsed."""

from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from sia.base.errors import Refusal
from sia.cli import hot, output, questions
from sia.commands.common.declare import REQUIRED, Command, Input, Parameter

_ALONE = "subject"
JSON = Parameter("json", bool, False, Input("Print JSON, even on a terminal."))
ROOT = Parameter(
    "root", str | None, None, Input("A folder in the project. The default is the working directory.", "DIR")
)


def unconstrained(shape: Any) -> Any:
    """The type without its constraints, which the command checks itself."""
    if get_origin(shape) is Annotated:
        return get_args(shape)[0]
    if get_origin(shape) in (Union, UnionType):
        kinds = [unconstrained(each) for each in get_args(shape) if each is not NoneType]
        # Some names and any other text are, together, any text.
        kind = str if str in kinds else kinds[0]
        return kind | None if NoneType in get_args(shape) else kind
    if get_origin(shape) is list and get_origin(get_args(shape)[0]) is Literal:
        return list[str]
    return shape


def parameters_of(declared: Command) -> list[Parameter]:
    parameters = [*declared.parameters, *declared.options, JSON, ROOT]
    if not (subject := declared.subject):
        return parameters
    alone = Input(f"The same as {subject.flag}.", subject.input.metavar, positional=True)
    return [
        Parameter(_ALONE, str | None, None, alone),
        *(each._replace(shape=str | None, default=None) if each == subject else each for each in parameters),
    ]


def _take_subject(subject: Parameter, arguments: dict[str, Any]) -> None:
    given = {arguments.pop(_ALONE), arguments[subject.name]} - {None}
    if len(given) > 1 or (not given and subject.default is REQUIRED):
        problem = "is given twice" if given else "is missing"
        raise Refusal.of("bad-input", f"{subject.flag} {problem}.", f"Give it once: {subject.input.help}")
    arguments[subject.name] = next(iter(given), None)


def run(declared: Command, arguments: dict[str, Any]) -> int:
    """Print the result and give the exit code. `arguments` has a value for each of `parameters_of`."""
    context, as_json = output.context(arguments.pop("root")), arguments.pop("json")
    context.ask = None if as_json else questions.asker()
    if declared.subject:
        _take_subject(declared.subject, arguments)
    for name in (each.name for each in declared.parameters if each.input.piped):
        arguments[name] = arguments[name] and output.given(arguments[name])
    if arguments.pop("line", False):
        hot.status_line(context)
        return 0
    form = arguments.get("format") or ("json" if as_json else None)
    if any(each.name == "format" for each in declared.options):
        del arguments["format"]
    result = declared.invoke(context, **arguments)
    if form is None and not output.is_terminal() and declared.is_document(result):
        form = "markdown"
    output.show(declared.name, result, form)
    has_failed = isinstance(result, dict) and result.get("ok", result.get("clear")) is False
    return declared.failure_code if has_failed else 0
