"""Each cmdlet that touches files, as the POSIX command that does the same."""

from __future__ import annotations

import os
import re

from sia.rules.shell import marks
from sia.rules.shell.effects import Feed
from sia.rules.shell.state import joined
from sia.rules.windows_shells import methods
from sia.rules.windows_shells.programs import removal, renaming
from sia.rules.windows_shells.translator import ANY_DEPTH, operand, split_line
from sia.rules.windows_shells.values import as_printed, lines_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.state import State
    from sia.rules.windows_shells.powershell import PowerShell

# `Env:`, `HKCU:`, `Cert:` and the like hold no files.
_OTHER_PROVIDER = re.compile(r"[\w.\\]{2,100}:")
_SETS_VARIABLES = r"(?i)SetEnvironmentVariable|\b(?:Set|New)-(?:Item|Content)\b[^\n;|]{0,40}env:"
_PRINTS = r"(?i)\b(?:Write-\w+|echo|Out-Host|Tee-Object)\b"


class Call:
    """One use of a cmdlet, with the values of its parameters."""

    def __init__(
        self, reader: PowerShell, typed: list[str], given: dict[str, list[str]], state: State, feed: Feed
    ) -> None:
        self.reader, self.typed, self.given, self.state, self.feed = reader, typed, given, state, feed
        self.name = typed[0]

    def has(self, switch: str) -> bool:
        return self.given.get(switch, ["False"]) not in (["False"], ["0"])

    def flag(self, flag: str, switch: str) -> list[str]:
        return [flag] * self.has(switch)

    def text(self, name: str) -> str:
        return " ".join(self.given.get(name, []))

    def files(self, name: str, values: list[str] | None = None) -> list[str]:
        words = self.given.get(name, []) if values is None else values
        is_literal = name not in ("path", "filter", "include")
        kept = (word for word in words if word and not _OTHER_PROVIDER.match(word))
        return [operand(self.reader.path(word, self.state, is_literal=is_literal)) for word in kept]

    @property
    def names_a_path(self) -> bool:
        return not self.given.keys().isdisjoint(("path", "filepath", "literalpath"))

    def paths(self) -> list[str]:
        """Those that it is given, or else those that come down the pipeline."""
        if not self.names_a_path:
            return self.files("path", lines_of(self.feed.text))
        return self.files("path") + self.files("filepath") + self.files("literalpath")

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(joined(self.state.folder, path))

    def picked(self) -> list[str]:
        """The paths, narrowed by -Filter and -Include."""
        names = self.files("include") or self.files("filter")
        if not names:
            return self.paths()
        self.reader.budget.spend(len(names) * len(self.paths()))
        deep = f"{ANY_DEPTH}/" * self.has("recurse")
        tops = [path + "/" if self.is_folder(path) else path[: path.rfind("/") + 1] for path in self.paths()]
        return [f"{top}{deep}{name}" for top in tops for name in names]

    def same_as(
        self, words: list[str], gives: list[str] | None = None, fed: str | None = None
    ) -> list[State]:
        """With `gives`, that goes down the pipeline in place of what the POSIX command prints."""
        before = self.state.printed
        feed = self.feed if fed is None else Feed(fed, self.feed.commands)
        states = self.reader.perform(words, self.state, feed, self.typed)
        for each in states if gives is not None else ():
            each.printed = before + as_printed(gives or [])
        return states

    def gives(self, values: list[str]) -> list[State]:
        self.state.printed += as_printed(values)
        return [self.state]


def _remove(call: Call) -> list[State]:
    paths = call.picked()
    return call.same_as(removal(paths, call.has("recurse"), call.has("force")) if paths else ["true"], [])


def _copy_or_move(call: Call) -> list[State]:
    program = ["mv"] if call.name == "move-item" else ["cp", *call.flag("-r", "recurse")]
    into = [marks.UNKNOWN] if call.has("tosession") else call.files("destination")[:1] or ["."]
    return call.same_as([*program, *call.flag("-f", "force"), *call.picked(), *into], [])


def _rename(call: Call) -> list[State]:
    for path in call.paths():
        call.same_as(renaming(path, "".join(call.files("newname")[:1]) or marks.UNKNOWN), [])
    return [call.state]


def _new(call: Call) -> list[State]:
    paths, kind = call.paths() if call.names_a_path else ["."], call.text("itemtype").lower()
    paths = [f"{path}/{name}" for path in paths for name in call.files("name")[:1]] or paths
    made = [joined(call.state.folder, path) for path in paths]
    if call.name == "mkdir" or kind.startswith("d"):
        # With -Force, a folder that is there already is left as it is.
        return call.same_as(["mkdir", *(path for path in paths if not call.is_folder(path))], made)
    text = as_printed(call.given.get("value", [])) or call.feed.text
    return call.same_as(["tee" if text and kind[:1] in ("", "f") else "touch", *paths], made, text)


def _write(call: Call) -> list[State]:
    given = call.given.get("value", call.given.get("inputobject"))
    text = call.feed.text if given is None else as_printed(given)
    paths = call.picked() if call.names_a_path or given is not None or call.name == "clear-content" else []
    appends = ["-a"] * (call.name == "add-content" or call.has("append"))
    if variable := call.text("variable").lower():
        call.state.variables[variable] = lines_of(text)
    passed_on = lines_of(text) if call.name == "tee-object" else []
    return call.same_as(["tee", *appends, *paths], passed_on, "" if call.name == "clear-content" else text)


def _lists_variables(call: Call) -> bool:
    return call.text("path").lower().startswith("env:")


def _read(call: Call) -> list[State]:
    if _lists_variables(call):
        return call.same_as(["printenv"])
    paths = call.picked() if call.names_a_path or call.name != "format-hex" else []
    pipeline = call.reader.pipeline[:5000]
    # Setting a variable from each line is how PowerShell does `source .env`.
    only_loads = len(paths) == 1 and re.search(_SETS_VARIABLES, pipeline) and not re.search(_PRINTS, pipeline)
    return call.same_as(["source" if only_loads else "cat", *paths], fed="")


def is_listing(feed: Feed) -> bool:
    """Whether files come down the pipeline, and not lines of text."""
    makers = [each.program for each in feed.commands if each.program not in ("head", "sort", "grep")]
    return makers[-1:] == ["ls"]


def _search(call: Call) -> list[State]:
    flags = call.flag("-F", "simplematch") + call.flag("-v", "notmatch") + call.flag("-q", "quiet")
    flags += ["-i"] * (not call.has("casesensitive"))
    flags += [f"--exclude={name}" for name in call.given.get("exclude", [])]
    patterns = [f"--regexp={each}" for each in call.given.get("pattern") or [marks.UNKNOWN]]
    paths = call.picked() if call.names_a_path or is_listing(call.feed) else []
    return call.same_as(["grep", *flags, *patterns, *paths], [marks.UNKNOWN])


def _children(call: Call, path: str) -> list[str]:
    names, deep = call.files("include") or call.files("filter"), call.has("recurse") or "depth" in call.given
    above, slash, last = path.rpartition("/")
    is_pattern = (
        not marks.is_exact(last) and not marks.has_unknown(last) and path not in call.reader.only_folders
    )
    if not is_pattern and os.path.isfile(joined(call.state.folder, path)):
        return [path]
    top = above + slash if is_pattern else path + "/"
    # What is left after -Exclude cannot be told, but it is not all that is there.
    rest = marks.UNKNOWN if call.has("exclude") and path.strip("./" + marks.STAR) else marks.STAR
    return [f"{top}{f'{ANY_DEPTH}/' * deep}{name}" for name in names or [last if is_pattern else rest]]


def _list(call: Call) -> list[State]:
    if _lists_variables(call):
        return call.same_as(["printenv"])
    paths = call.paths() if call.names_a_path or call.feed.text else ["."]
    call.reader.budget.spend(len(paths) * len(call.files("include")))
    found = (
        [each for path in paths for each in _children(call, path)] if call.name == "get-childitem" else paths
    )
    if call.has("name"):
        found = [methods.member(each, "name") for each in found]
    elif marks.is_exact(call.state.folder):
        found = [joined(call.state.folder, each) for each in found]
    if call.name == "get-childitem":
        known = call.reader.only_folders
        (known.update if call.has("directory") else known.difference_update)(found)
    return call.same_as(["ls", *paths], found)


def _move_to(call: Call) -> list[State]:
    is_push = call.name == "push-location"
    named = ["-"] if call.text("path") == "-" else call.paths()[:1]
    usual = marks.UNKNOWN if call.names_a_path else "." if is_push else call.reader.script.home
    states = call.same_as(["pushd" if is_push else "cd", *(named or [usual])], [])
    return states[:1] if call.text("erroraction").lower() == "stop" else states


def _join_path(call: Call) -> list[State]:
    rest = [*call.given.get("childpath", []), *call.given.get("additionalchildpath", [])]
    tops = call.given.get("path", lines_of(call.feed.text))
    call.reader.budget.spend(0, len(tops) * sum(map(len, rest)))
    # Join-Path fails on an empty path, where "$top\name" would start at the drive.
    return call.gives(["/".join([top.replace(marks.UNSET, marks.UNKNOWN), *rest]) for top in tops])


def _split_path(call: Call) -> list[State]:
    if call.given.keys() & {"leafbase", "extension", "qualifier", "noqualifier", "isabsolute"}:
        return call.gives([marks.UNKNOWN])
    return call.gives(
        [methods.member(path, "name" if call.has("leaf") else "parent") for path in call.paths()]
    )


def _request(call: Call) -> list[State]:
    words = ["curl", *(["-X", call.text("method").upper()] if call.has("method") else [])]
    for flag, name in (("-o", "outfile"), ("-T", "infile")):
        words += [word for path in call.files(name) for word in (flag, path)]
    return call.same_as([*words, *["--data-raw", marks.UNKNOWN] * call.has("body"), call.text("uri")])


def _evaluate(call: Call) -> list[State]:
    text = call.text("command") if "command" in call.given else call.feed.text
    return call.reader.evaluate(call.typed, text, call.state, call.feed)


def _start(call: Call) -> list[State]:
    reader, inner = call.reader, call.state.fork()
    signs = {">": "redirectstandardoutput", "2>": "redirectstandarderror", "<": "redirectstandardinput"}
    redirects = [(sign, call.text(name)) for sign, name in signs.items() if call.has(name)]
    words = [call.text("filepath") or marks.UNKNOWN, *split_line(call.text("argumentlist"))]

    def act(feed: Feed) -> list[State]:
        inner.folder = joined(inner.folder, "".join(call.files("workingdirectory")[:1]))
        return reader.start(words, inner, feed)

    call.same_as(["true"])
    reader.diverted(redirects, inner, Feed(""), act)
    return call.gives([marks.UNKNOWN] * call.has("passthru"))


def _echo(call: Call) -> list[State]:
    said = call.given.get("inputobject", call.given.get("object", lines_of(call.feed.text)))
    return call.same_as(["echo", *said], said if call.name == "write-output" else [])


def _set_variable(call: Call) -> list[State]:
    call.state.variables[call.text("name").lower()] = call.given.get("value", lines_of(call.feed.text))
    return [call.state]


def _format_volume(call: Call) -> list[State]:
    drives = [f"{letter}:/" for letter in call.given.get("driveletter", [])]
    return call.same_as(removal(call.files("path", drives) or [marks.UNKNOWN], True, True), [])


TRANSLATED: dict[str, Callable[[Call], list[State]]] = {
    **dict.fromkeys(["set-content", "add-content", "clear-content", "out-file", "tee-object"], _write),
    **dict.fromkeys(["export-csv", "export-clixml"], _write),
    **dict.fromkeys(["copy-item", "move-item"], _copy_or_move),
    **dict.fromkeys(["new-item", "mkdir"], _new),
    **dict.fromkeys(["get-content", "import-csv", "format-hex"], _read),
    **dict.fromkeys(["get-childitem", "get-item", "resolve-path", "convert-path"], _list),
    **dict.fromkeys(["set-location", "push-location"], _move_to),
    **dict.fromkeys(["invoke-webrequest", "invoke-restmethod"], _request),
    **dict.fromkeys(["write-output", "write-host"], _echo),
    "remove-item": _remove,
    "rename-item": _rename,
    "select-string": _search,
    "join-path": _join_path,
    "split-path": _split_path,
    "invoke-expression": _evaluate,
    "start-process": _start,
    "set-variable": _set_variable,
    "format-volume": _format_volume,
    "set-itemproperty": lambda call: call.same_as(["touch", *call.paths()], []),
    "expand-archive": lambda call: call.same_as(
        ["unzip", *call.paths()[:1], "-d", *(call.files("destinationpath") or ["."])], []
    ),
    "compress-archive": lambda call: call.same_as(
        ["zip", "-r", *(call.files("destinationpath")[:1] or [marks.UNKNOWN]), *call.paths()], []
    ),
}
