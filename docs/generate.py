"""Write the command reference and the JSON Schemas from the declared commands. Run it with `make docs`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from sia.base import files
from sia.commands import schema
from sia.commands.common.declare import REQUIRED, Command, Parameter
from sia.commands.common.registry import commands, menu
from sia.project.caller import Context

LEAD = """\
# Commands

<!-- Written by `make docs`. Edit the commands in sia/commands, not this page. -->

Every command takes `--root DIR` and `--json`, before or after its name. A terminal gets words; a pipe or `--json`
gets JSON on stdout and nothing else. `guide` and `template` always print Markdown.

| Exit code | Meaning |
| --- | --- |
| 0 | Yes |
| 1 | A fault in SIA or its store |
| 2 | A refusal or bad input. A result with `"ok"` or `"clear"` false is printed as usual |

A refusal or a fault gives its cause and its fix in words on stderr. In a pipe or with `--json`, stdout has
`{"ok": false, "refused": SUMMARY, "detail": TEXT, "findings": [...]}`, even from a command that would have printed a
document. Stdout stays empty for `hook`, `mcp`, `status --line`, and `check` or `report` with a `--format` other than `json`.

Names follow a few rules. `--limit N` and `--budget BYTES` bound an answer, and `omitted` counts what they cut; a list
of notes or conflicts gives its `total`. `findings` is always a list of findings. `--all` adds what is ended or hidden,
`--dry-run` writes nothing, `--for` takes a time such as `2h`, and `--personal` keeps something for you in every project.

`sia --install-completion` sets up completion for bash, zsh, fish or PowerShell.
"""
FOR_HOSTS = """\
## For hosts

`sia hook HOST` answers one [hook event](hosts.md#hooks), and
`sia mcp [--tools all]` is the [MCP server](hosts.md#the-mcp-server).
"""
# The shapes that scripts most often read. `sia schema NAME` prints that of any command.
SCHEMAS = ("config", "transaction", "next", "status", "inspect", "run", "trace", "check", "preflight")


def _choices(shape: Any) -> list[str]:
    return (
        list(get_args(shape))
        if get_origin(shape) is Literal
        else [c for each in get_args(shape) for c in _choices(each)]
    )


def _usage(parameter: Parameter) -> str:
    value = parameter.input.metavar or "|".join(_choices(parameter.shape))
    return value if parameter.input.positional else f"{parameter.flag} {value}".strip()


def _entry(declared: Command) -> Iterator[str]:
    parameters = [*declared.parameters, *declared.options]
    usage = [_usage(each) if each.default is REQUIRED else f"[{_usage(each)}]" for each in parameters]
    yield f"### {declared.name}\n\n`{' '.join(['sia', declared.name, *usage])}`\n\n{declared.help}\n"
    if parameters:
        yield "".join(f"- `{_usage(each)}`: {each.input.help}\n" for each in parameters)


def pages() -> dict[str, str]:
    sections = [LEAD]
    for panel, names in menu().items():
        sections.append(f"## {panel}\n")
        for name in names:
            sections += [
                part
                for _, each in sorted(commands().items())
                if each.name.split()[0] == name
                for part in _entry(each)
            ]
    sections.append(FOR_HOSTS)
    schemas = {f"schemas/{name}.json": files.pretty(schema.schema(Context(), name)) for name in SCHEMAS}
    return {"commands.md": "\n".join(sections), **schemas}


if __name__ == "__main__":
    for name, content in pages().items():
        path = Path(__file__).parent / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, encoding="utf-8")
