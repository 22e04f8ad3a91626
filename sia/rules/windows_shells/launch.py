"""Follows `pwsh`, `powershell` and `cmd` into the script that they are given."""

from __future__ import annotations

from sia.base.shell_scanner import BadSyntax
from sia.rules.shell import marks
from sia.rules.shell.effects import Feed
from sia.rules.shell.state import State, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.effects import Command
    from sia.rules.shell.script import Runner

_SHORT = {"ec": "encodedcommand", "ep": "executionpolicy", "wd": "workingdirectory", "cwa": "command"}
_SHORT |= {"if": "inputformat", "of": "outputformat", "i": "interactive", "commandwithargs": "command"}
# In the order in which PowerShell tries a beginning of a name.
_WITH_VALUE = (
    "command file encodedcommand executionpolicy windowstyle workingdirectory inputformat outputformat "
    "configurationname configurationfile settingsfile psconsolefile custompipename"
)


def read(runner: Runner, shell: str, text: str, state: State, feed: Feed) -> list[State]:
    if shell == "cmd":
        from sia.rules.windows_shells.cmd import Cmd

        return Cmd(runner).everything(text, state, feed)
    from sia.rules.windows_shells.powershell import PowerShell

    return PowerShell(runner).everything(text, state, feed)


def follow(runner: Runner, command: Command, text: str, act: Callable[[], list[State]]) -> list[State]:
    """Reads a script that the command runs. No states come back if too little of it is known."""
    command.runs_download = text.lstrip().startswith(marks.FETCHED)
    runner.budget.spend(1, len(text))
    if not marks.is_wholly_unknown(text):
        try:
            with runner.budget:
                return act()
        except BadSyntax as fault:
            # A line that we pieced together may be malformed only for want of the pieces we lack.
            if not marks.has_unknown(text):
                raise BadSyntax(f"in the script that `{command.brief}` runs, {fault}") from None
    runner.script.unseen.append(f"the script that `{command.brief}` runs")
    return []


def enter_script(path: str, folder: str, state: State) -> None:
    """These two are set in a script file, and empty at a prompt."""
    path = joined(folder, path)
    state.variables.update(pscommandpath=[path], psscriptroot=[path.rpartition("/")[0]])


def _decoded(word: str) -> str:
    import binascii

    try:
        return marks.scrub(binascii.a2b_base64(word).decode("utf-16-le")).replace("\0", "")
    except ValueError:
        return marks.UNKNOWN


def _of_powershell(command: Command, content: Callable[[str], str]) -> tuple[str, str]:
    """The script and the folder that it runs in. A script on the disk is not opened."""
    folder, waiting = ".", [marks.deactivate(word) for word in command.words[:0:-1]]
    while waiting:
        word = waiting.pop()
        given = word.lower().lstrip("-/")
        if word == "-" or not word.startswith(("-", "/")) or not given.isalpha():
            name = "command" if command.program == "powershell" else "file"
            waiting.append(word)
        else:
            name = _SHORT.get(given) or next(
                (each for each in _WITH_VALUE.split() if each.startswith(given)), ""
            )
        if not waiting or name in ("", "interactive"):
            continue
        if name == "command" and waiting != ["-"]:
            return " ".join(waiting[::-1]), folder
        value = waiting.pop()
        if name == "encodedcommand":
            return _decoded(value), folder
        if name in ("command", "file"):
            text = content(value.replace("\\", "/"))
            return "" if text == marks.UNKNOWN else text, folder
        folder = value.replace("\\", "/") if name == "workingdirectory" else folder
    return content("-").replace(marks.UNKNOWN, ""), folder


def _of_cmd(command: Command, content: Callable[[str], str]) -> str:
    words = [marks.deactivate(word) for word in command.words[1:]]
    for at, word in enumerate(words):
        # Git Bash needs `//c`, or it would take the switch for a path.
        switch = word.replace("//", "/", 1) if word.startswith("//") else word
        if switch[:2].lower() in ("/c", "/k"):
            rest = [*filter(None, [switch[2:].strip()]), *words[at + 1 :]]
            rest = [each[1:] if each.startswith("//") and "/" not in each[2:] else each for each in rest]
            quoted = (f'"{each}"' if " " in each and '"' not in each else each for each in rest)
            return " ".join(quoted if rest[1:] else rest)
    return content("-").replace(marks.UNKNOWN, "")


def perform(runner: Runner, command: Command, state: State, feed: Feed) -> list[State]:
    opened: list[str] = []

    def content(word: str) -> str:
        opened.append(word)
        return runner.content(word, command.folder, feed)

    is_cmd = command.program == "cmd"
    text, folder = (_of_cmd(command, content), ".") if is_cmd else _of_powershell(command, content)
    inherited = {
        name: values for name, values in state.variables.items() if name.startswith(("env:", "HOME"))
    }
    inherited |= {f"env:{name.lower()}": [value] for name, value in command.environment.items()}
    inner = State(joined(command.folder, folder), inherited)
    if opened and opened != ["-"]:
        enter_script(opened[0], command.folder, inner)
    fed = Feed() if text == feed.text else feed
    states = follow(runner, command, text, lambda: read(runner, command.program, text, inner, fed))
    state.printed += states[0].printed if states and text.strip() else marks.UNKNOWN
    return [state]
