"""Programs that run something else: wrappers, shells and interpreters."""

from __future__ import annotations

from sia.rules.shell import marks
from sia.rules.shell.effects import program_of
from sia.rules.shell.marks import substituted
from sia.rules.shell.options import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.effects import Command
    from sia.rules.shell.options import Options


# How many operands of its own each wrapper takes before the command.
_OPERANDS = dict.fromkeys(["timeout", "flock", "taskset", "chrt", "direnv exec"], 1) | dict.fromkeys(
    [
        *(
            "sudo",
            "doas",
            "su",
            "env",
            "time",
            "nice",
            "ionice",
            "nohup",
            "command",
            "exec",
            "builtin",
            "coproc",
        ),
        *("noglob", "watch", "stdbuf", "setsid", "busybox", "unbuffer", "chronic", "caffeinate", "strace"),
        *(
            "ssh-agent",
            "script",
            "parallel",
            "xvfb-run",
            "fakeroot",
            "xargs",
            "npx",
            "bunx",
            "pnpx",
            "uvx",
            "cross-env",
            "dotenv",
            "uv run",
            "wsl",
        ),
        *("poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run", "pipx run", "conda run"),
        *("bundle exec", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"),
    ],
    0,
)
_WITH_SUBCOMMAND = frozenset(key.partition(" ")[0] for key in _OPERANDS if " " in key)
_RUNS_NOTHING = {"command": ("v", "V"), "sudo": ("list", "edit", "v", "K", "V")} | {
    "wsl": ("list", "install", "unregister", "terminate", "export", "import", "set-default", "set-version")
}
_FOLDER_FLAGS = ("chdir", "directory", "cwd", "dir", "cd")
_BY_PACKAGE = ("npx", "bunx", "pnpx", "uvx", "npm exec", "pnpm dlx", "yarn dlx")


class Launch:
    """A command that another starts. A script is launched as `sh -c SCRIPT`."""

    def __init__(self, words: list[str], folder: str = ".", has_input: bool = True) -> None:
        self.words = words
        self.folder = folder
        self.has_input = has_input
        self.environment: dict[str, str] = {}


def _items(options: Options, text: str) -> list[str]:
    if options.has("arg-file"):
        return [marks.UNKNOWN]
    if options.has("null", "delimiter", "I", "replace"):
        return [line.strip() for line in text.replace("\0", "\n").splitlines() if line.strip()]
    return [item.strip("'\"") for item in text.split()]


def _xargs(options: Options, text: str) -> list[Launch]:
    words, items = options.operands or ["echo"], _items(options, text) or [marks.UNKNOWN]
    # What xargs passes on is data, even when it comes from a download.
    is_script = words[-1] == "-c" or (words[-2:-1] == ["-c"] and words[-1] in (options.value("I"), "{}"))
    items = items if is_script else [item.replace(marks.FETCHED, marks.UNKNOWN) for item in items]
    token = options.value("I", "J", "replace") or ("{}" if options.has("replace") else None)
    if token:
        items = items if len(items) * len("".join(words)) < 100_000 else [marks.UNKNOWN]
        return [Launch(substituted(words, token, item), has_input=False) for item in items]
    if options.value("max-args") == "1" and len(items) * len(words) < 10_000:
        return [Launch([*words, item], has_input=False) for item in items]
    return [Launch(words + items, has_input=False)]


def _parallel(options: Options, text: str) -> list[Launch]:
    words = options.operands
    end = words.index(":::") if ":::" in words else len(words)
    script, items = " ".join(words[:end]), words[end + 1 :] or text.splitlines()
    script += " {}" * ("{}" not in script)
    if not items or len(items) * len(script) > 100_000:
        items = [marks.UNKNOWN]
    template = ["sh", "-c", script.replace("{}", '"$1"' if end else "$1"), "sh"]
    return [Launch([*template, item], has_input=False) for item in items]


def _command_of(key: str, options: Options) -> list[str]:
    words = options.operands[_OPERANDS[key] :]
    if key == "flock" and words[:1] in (["-c"], ["--command"]):
        return ["sh", "-c", *words[1:]]
    if (script := options.value("command", "call")) is not None:
        return ["sh", "-c", script]
    if (split := options.value("split-string")) is not None:
        return ["env", *_split(split), *words]
    if key == "watch" and words and not options.has("exec"):
        return ["sh", "-c", " ".join(words)]
    if key in ("su", "script") or (not words and options.has("shell", "login")):
        return ["sh"]
    if key in _BY_PACKAGE and words and "@" in words[0][1:]:
        return [words[0].rpartition("@")[0], *words[1:]]
    return words[1:] if words[:1] in (["-"], ["--"], ["!"]) else words


def _split(text: str) -> list[str]:
    import re

    words = re.findall(r"""(?:[^\s'"]|'[^']*'|"[^"]*")+""", text[:10_000])
    return [re.sub(r"""'([^']*)'|"([^"]*)\"""", r"\1\2", word) for word in words]


def _unwrapped(command: Command, text: str) -> list[Launch]:
    key, words, folder = command.program, command.words[1:], None
    if key in _WITH_SUBCOMMAND:
        outer = parse(key, words, stop=True)
        key, words = " ".join([key, *outer.operands[:1]]), outer.operands[1:]
        folder = outer.value(*_FOLDER_FLAGS)
    if key not in _OPERANDS:
        return []
    options = parse(key, words, stop=key not in ("su", "script"))
    if options.has("help", "version", *_RUNS_NOTHING.get(key, ())):
        return []
    if key in ("xargs", "parallel"):
        return _xargs(options, text) if key == "xargs" else _parallel(options, text)
    if key == "uv run" and options.operands[:1] == ["-"]:
        return [Launch(["python", *options.operands])]
    launch = Launch(_command_of(key, options), options.value(*_FOLDER_FLAGS) or folder or ".")
    for position, word in enumerate(launch.words):
        name, equals, value = word.partition("=")
        if not equals or not name.isidentifier():
            launch.words = launch.words[position:]
            return [launch]
        launch.environment[name] = value
    return []


def launched(command: Command, text: str) -> tuple[bool, list[Launch]]:
    """Whether the command is only a wrapper, and what it starts. `text` is its standard input."""
    if command.program == "find":
        from sia.rules.shell import find_command

        return False, [Launch(words, has_input=False) for words in find_command.Search(command).commands()]
    if command.program == "git":
        from sia.rules.shell import git_command

        return False, [Launch(words, folder) for words, folder in git_command.started(command)]
    if command.program == "python":
        module = _module(command.words[1:])
        return bool(module), [Launch(module)] if module else []
    launches = _unwrapped(command, text)
    return bool(launches), launches


def _module(words: list[str]) -> list[str]:
    """`python -m pip install` is `pip install`."""
    for at, word in enumerate(words[:20]):
        before, found, attached = word.partition("m")
        if found and before.startswith("-") and not before[1:].strip("BbdEIiOqSsuv"):
            module = [attached] * bool(attached) + words[at + 1 :]
            return module if module and program_of(module[0]) != "python" else []
        if word == "-c" or (not word.startswith("-") and words[at - 1 : at] not in (["-W"], ["-X"])):
            break
    return []


SHELLS = frozenset(["sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish", "csh", "tcsh"])
# The flags that give each interpreter its program on the command line.
_INLINE = {
    "python": ("c",),
    "pypy": ("c",),
    "perl": ("e", "E"),
    "ruby": ("e",),
    "node": ("eval", "print"),
    "php": ("r", "R"),
    "lua": ("e",),
    "iex": (),
    "rscript": ("e",),
    "osascript": ("e",),
}


class Code:
    def __init__(self, text: str, is_shell: bool, arguments: list[str], is_file: bool = False) -> None:
        self.text = text
        self.is_shell = is_shell
        self.arguments = arguments
        self.is_file = is_file
        self.options = ""


def _from_file(words: list[str], is_shell: bool, content: Callable[[str], str]) -> Code:
    path = words[0] if words else "-"
    return Code(content(path), is_shell, words[1:], is_file=path != "-" and not path.startswith("/dev/"))


def _shell(words: list[str], content: Callable[[str], str]) -> Code | None:
    options = parse(
        "sh",
        ["-o" if word in ("+o", "+O") else word for word in words if word not in ("+e", "+x")],
        stop=True,
    )
    operands = options.operands
    if options.has("n", "version", "help"):
        return None
    if options.has("c"):
        code = Code(operands[0] if operands else "", True, operands[2:])
    else:
        code = _from_file(["-", *operands] if options.has("s") else operands, True, content)
    code.options = "".join(letter for letter in "eu" if options.has(letter))
    return code


def code_of(command: Command, content: Callable[[str], str]) -> Code | None:
    """`content` gives the text of a file that the script wrote earlier, or of standard input for `-`."""
    program, words = command.program, command.words[1:]
    if program in SHELLS or (marks.has_unknown(program) and "SHELL" in command.source[:12]):
        return _shell(words, content)
    if program in ("eval", "trap"):
        words = words[1:] if words[:1] == ["--"] else words
        text = " ".join(words if program == "eval" else words[:-1][:1])
        return None if text.startswith("-") else Code(text, True, [marks.UNKNOWN])
    if program in ("source", ".") and words:
        return _from_file(words, True, content)
    if program in _INLINE:
        options = parse(program, words, stop=True)
        if (inline := options.value(*_INLINE[program])) is not None:
            is_loader = (
                "stdin" in inline and ("exec(" in inline or "eval(" in inline) and "literal_" not in inline
            )
            return Code(content("-") if is_loader else inline, False, [])
        operands = [] if program == "php" and options.dashes_at == 0 else options.operands
        return None if options.has("version") else _from_file(operands, False, content)
    if program in ("deno", "bun") and words[:1] == ["run"]:
        return _from_file(parse("", words[1:], stop=True).operands[:1] or [marks.UNKNOWN], False, content)
    if "/" in command.words[0] and not marks.is_wholly_unknown(text := content(command.words[0])):
        first_line = text.partition("\n")[0]
        is_shell = not first_line.startswith("#!") or any(word.endswith("sh") for word in first_line.split())
        return Code(text, is_shell, words, is_file=True)
    return None
