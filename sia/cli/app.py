"""The typer application, built from the declared commands."""

import inspect
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand, TyperGroup

from sia.base.errors import Refusal
from sia.base.version import __version__
from sia.cli import calls, hot, output
from sia.cli.calls import JSON, ROOT
from sia.commands.common.declare import COMMANDS, REQUIRED, Command, Parameter
from sia.commands.common.registry import commands, has_subcommands, menu, summary

# The code that typer turns Ctrl-C into.
_INTERRUPTED = 130
FOR_HOSTS = {"mcp": "Serve the commands as MCP tools.", "hook": "Answer one hook event."}


def _as_typer(parameter: Parameter) -> inspect.Parameter:
    how = parameter.input
    shown: dict[str, Any] = {
        "help": how.help,
        "metavar": "" if parameter.shape is bool else how.metavar,
        "show_default": False,
    }
    info = typer.Argument(**shown) if how.positional else typer.Option(parameter.flag, **shown)
    annotation = Annotated[calls.unconstrained(parameter.shape), info]  # type: ignore[valid-type]
    return inspect.Parameter(
        parameter.name, inspect.Parameter.KEYWORD_ONLY, default=parameter.default, annotation=annotation
    )


def _command(declared: Command) -> Callable[..., None]:
    def command(invocation: typer.Context, **arguments: Any) -> None:
        shared = invocation.find_root().params
        root, as_json = arguments.pop("root") or shared["root"], arguments.pop("json") or shared["json"]
        if invocation.invoked_subcommand:
            shared.update(root=root, json=as_json)
            return
        if code := calls.run(declared, {**arguments, "root": root, "json": as_json}):
            raise typer.Exit(code)

    own = inspect.Parameter(
        "invocation", inspect.Parameter.KEYWORD_ONLY, default=REQUIRED, annotation=typer.Context
    )
    signature = inspect.Signature([own, *map(_as_typer, calls.parameters_of(declared))])
    command.__signature__ = signature  # type: ignore[attr-defined]
    command.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    return command


def _version(wanted: bool) -> None:
    if wanted:
        output.say(f"sia {__version__}")
        raise typer.Exit


def _top(
    root: Annotated[str | None, typer.Option("--root", help=ROOT.input.help, metavar="DIR")] = None,
    json: Annotated[bool, typer.Option("--json", help=JSON.input.help, metavar="")] = False,
    version: Annotated[
        bool,
        typer.Option("--version", help="Print the version.", callback=_version, is_eager=True, metavar=""),
    ] = False,
) -> None:
    """Take a change from intake to done, on proof. Start with `sia init --mode solo`, then ask `sia next`."""


def _refusing_repeats(declared: Command) -> type[TyperCommand]:
    """Counting takes a second parse, so only a command with an option that is given `once` pays for it."""
    single = [each for each in declared.parameters if each.input.once]

    class Command(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            given = Counter(each.name for each in self.make_parser(ctx).parse_args(list(args))[2])
            for each in single:
                if given[each.name] > 1 and not ctx.resilient_parsing:
                    message = f"{each.flag} takes one value, and is given {given[each.name]} times."
                    raise Refusal.of("bad-input", message, f"Keep one. See `{ctx.command_path} --help`.")
            return super().parse_args(ctx, args)

    return Command if single else TyperCommand


def _add(app: typer.Typer, name: str, declared: Command, short: str | None = None) -> None:
    app.command(name, cls=_refusing_repeats(declared), help=declared.help, short_help=short)(
        _command(declared)
    )


def _group(name: str) -> typer.Typer:
    group = typer.Typer(help=summary(name), no_args_is_help=name not in COMMANDS)
    if name in COMMANDS:
        group.callback(invoke_without_command=True, help=COMMANDS[name].help)(_command(COMMANDS[name]))
    for each in COMMANDS.values():
        if each.name.startswith(name + " "):
            _add(group, each.name.removeprefix(name + " "), each, each.help.partition("\n\n")[0])
    return group


def _mcp(
    tools: Annotated[Literal["default", "all"], typer.Option(help="`all` adds the rarer tools.")] = "default",
) -> None:
    """Serve the commands as MCP tools, on stdin and stdout."""
    from sia.mcp import startup

    startup.serve(everything=tools == "all")


def _hook(
    host: Annotated[str, typer.Argument(help="The host, such as claude, codex or gemini.", metavar="HOST")],
) -> None:
    """Answer one hook event, read from stdin, in the host's dialect."""
    raise typer.Exit(hot.hook(host))


class _Panelled(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, summaries in {**menu(), "For hosts": FOR_HOSTS}.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(11), line) for name, line in summaries.items()])


@cache
def build(only: str | None = None) -> Any:
    """Typer makes a validator for every option, so a call builds just the command that it names."""
    app = typer.Typer(
        cls=_Panelled,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        # Agents read help too, and boxes would double its bytes.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_top)
    commands(only)
    for name in [only] if only else [word for panel in menu().values() for word in panel]:
        if name not in COMMANDS or has_subcommands(name):
            app.add_typer(_group(name), name=name)
        else:
            _add(app, name, COMMANDS[name])
    if only is None:
        app.command("mcp")(_mcp)
        app.command("hook")(_hook)
    return typer.main.get_command(app)


def _misuse(failure: Any) -> Refusal:
    """Bad usage reads like any other refusal. A group that is given no command shows its help first."""
    message = failure.format_message()
    command = failure.ctx.command_path if getattr(failure, "ctx", None) else "sia"
    if message.startswith("Usage:"):
        output.tell(message + "\n")
        message = "Missing command."
    message = " ".join(message.replace("Value error, ", "").split())
    return Refusal.of("bad-input", message + "." * (message[-1:] not in ".?"), f"See `{command} --help`.")


def main(arguments: list[str]) -> int:
    word = output.command_named(arguments)
    named = word if word and summary(word) else None
    try:
        code = build(named).main(arguments, prog_name="sia", standalone_mode=False)
    except typer.TyperException as failure:
        raise _misuse(failure) from None
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else 1 if done.code else 0
    if code == _INTERRUPTED:
        raise KeyboardInterrupt
    return code or 0
