"""The file commands of cmd.exe, and Windows programs whose switches start with a slash."""

from __future__ import annotations

import os
import re

from sia.rules.shell import marks
from sia.rules.shell.effects import Feed
from sia.rules.shell.state import joined
from sia.rules.windows_shells.translator import ANY_DEPTH, operand, split_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.state import State
    from sia.rules.windows_shells.translator import Translator

# As in `/s/q`, `/-y` and `/a:-d`.
SHORT_SWITCHES = r"(?:/(?:[ao]:?(?:-?[a-z]){1,3}|-?[a-z]))+"
_SWITCHES = re.compile(rf"(?i)/-?[a-z?]{{1,8}}(?::.*)?|{SHORT_SWITCHES}")


class _Use:
    def __init__(self, reader: Translator, words: list[str], state: State) -> None:
        self.folder = state.folder
        self.words = words
        switches = [word.lower() for word in words if _SWITCHES.fullmatch(word)]
        self.switches = {name.partition(":")[0] for word in switches for name in word.split("/")}
        self.plain = [word for word in words if word and not _SWITCHES.fullmatch(word)]
        self.paths = [operand(reader.path(word, state)) for word in self.plain]

    def flag(self, flag: str, *switches: str) -> list[str]:
        return [] if self.switches.isdisjoint(switches) else [flag]

    def within(self, path: str) -> str:
        return f"{path}/{marks.STAR}" if os.path.isdir(joined(self.folder, path)) else path

    def at_any_depth(self, path: str) -> str:
        above, slash, name = path.rpartition("/")
        return f"{above}{slash}{ANY_DEPTH}/{name}" if "s" in self.switches else path


def removal(paths: list[str], is_recursive: bool, is_forced: bool) -> list[str]:
    """Removing every file at every depth is no less than removing the folder."""
    is_recursive |= any(path.endswith(f"{ANY_DEPTH}/{marks.STAR}") for path in paths)
    return ["rm", *["-r"] * is_recursive, *["-f"] * is_forced, *paths]


def renaming(path: str, name: str) -> list[str]:
    above, slash, _ = path.rstrip("/").rpartition("/")
    # A new name that cannot be told is still no reason to suspect every file beside it.
    new = marks.UNKNOWN if marks.is_wholly_unknown(name) else above + slash + name.rpartition("/")[2]
    return ["mv", "-T", path, new]


def _delete(use: _Use) -> list[str]:
    paths = [use.at_any_depth(use.within(path)) for path in use.paths]
    return removal(paths, False, bool(use.flag("-f", "f", "q")))


def _remove_folder(use: _Use) -> list[str]:
    return removal(use.paths, True, "q" in use.switches) if "s" in use.switches else ["rmdir", *use.paths]


def _with_destination(paths: list[str]) -> list[str]:
    return paths if paths[1:] else [*paths, "."]


def _copy(use: _Use) -> list[str]:
    return ["cp", *_with_destination([each for path in use.paths for each in path.split("+") if each])]


def _xcopy(use: _Use) -> list[str]:
    paths = _with_destination(use.paths)[:2]
    inside = "/." * os.path.isdir(joined(use.folder, paths[0]))
    return ["cp", *use.flag("-r", "s", "e"), paths[0] + inside, *paths[1:]]


def _robocopy(use: _Use) -> list[str]:
    if len(use.paths) < 2 or "l" in use.switches:
        return ["true"]
    # An empty variable is no argument at all, so it cannot stand for the drive.
    source, into = (marks.UNKNOWN if path == marks.UNSET else path for path in use.paths[:2])
    # Names after /XD and /XF are left out, not copied.
    end = next((at for at, word in enumerate(use.words) if word.lower() in ("/xd", "/xf")), len(use.words))
    names = [path for word, path in zip(use.plain, use.paths, strict=True) if word in use.words[:end][:100]][
        2:
    ]
    names = [] if marks.STAR in names else names
    flags = use.flag("-r", "s", "e", "mir")
    flags += [] if "xx" in use.switches else use.flag("--delete", "mir", "purge")
    flags += use.flag("--remove-source-files", "mov", "move")
    return ["rsync", *flags, *([f"{source}/{name}" for name in names] or [source + "/"]), into + "/"]


def _findstr(use: _Use) -> list[str]:
    whole = [word[3:] for word in use.words if word.lower().startswith("/c:")]
    patterns = whole or "".join(use.plain[:1]).split()
    flags = use.flag("-i", "i") + use.flag("-v", "v") + use.flag("-l", "m")
    files = map(use.at_any_depth, use.paths[0 if whole else 1 :])
    return ["grep", *flags, *(f"--regexp={each}" for each in patterns), *files]


def finds_text(words: list[str], state: State) -> bool:
    """Whether `find` is the one of Windows, and not GNU's, which takes folders and then tests."""
    if any(word.lower() in ("/v", "/c", "/n", "/i") for word in words):
        return True
    are_folders = all(os.path.isdir(joined(state.folder, word)) for word in words[:20])
    return not are_folders and not any(word.startswith("-") for word in words)


def _find(use: _Use) -> list[str]:
    text, files = ("", use.paths) if "" in use.words else ("".join(use.plain[:1]), use.paths[1:])
    flags = use.flag("-i", "i") + use.flag("-v", "v") + use.flag("-c", "c")
    return ["grep", "-F", *flags, f"--regexp={text}", *files]


def _list(use: _Use) -> list[str]:
    """Only with /B is each line a name, and only with /S as well does it say where the file is."""
    if "b" not in use.switches:
        return ["ls", "-l", *use.paths]
    found = [use.within(path) for path in use.paths or ["."]]
    if "s" in use.switches:
        return ["ls", "-d", *map(use.at_any_depth, found)]
    split = (path.removeprefix("./").rpartition("/") for path in found)
    return ["ls", "-d", *(marks.UNKNOWN if top and name == marks.STAR else name for top, _, name in split)]


def _format(use: _Use) -> list[str]:
    is_drive = re.fullmatch(r"[A-Za-z]:\\?", "".join(use.plain[:1]))
    return removal(use.paths[:1], True, True) if is_drive else ["format", *use.words]


Translation = dict[str, "Callable[[_Use], list[str]]"]
TRANSLATED: Translation = {
    "xcopy": _xcopy,
    "robocopy": _robocopy,
    "findstr": _findstr,
    "find": _find,
    "fc": lambda use: ["diff", *use.paths],
    "format": _format,
}
BUILT_IN: Translation = {
    **dict.fromkeys(["del", "erase"], _delete),
    **dict.fromkeys(["rd", "rmdir"], _remove_folder),
    **dict.fromkeys(["md", "mkdir"], lambda use: ["mkdir", *use.paths]),
    **dict.fromkeys(["ren", "rename"], lambda use: renaming(*use.paths[:2]) if use.paths[1:] else ["true"]),
    **dict.fromkeys(["cd", "chdir"], lambda use: ["cd", " ".join(use.paths)] if use.paths else ["pwd"]),
    **dict.fromkeys(["type", "more"], lambda use: ["cat", *use.paths]),
    "copy": _copy,
    "move": lambda use: ["mv", *_with_destination(use.paths)],
    "mklink": lambda use: ["touch", *use.paths[:1]],
    "dir": _list,
    "pushd": lambda use: ["pushd", " ".join(use.paths)],
}


def perform(reader: Translator, name: str, words: list[str], state: State, feed: Feed) -> list[State]:
    use = _Use(reader, words, state)
    same = ["true"] if "?" in use.switches else (TRANSLATED | BUILT_IN)[name](use)
    return reader.perform(same, state, feed, [name, *(word.lower().replace("\\", "/") for word in words)])


def for_files(reader: Translator, words: list[str], state: State) -> list[State]:
    """`forfiles` is `find -execdir`."""
    pairs = zip(words, [*words[1:], ""], strict=False)
    given = {word[1:].lower(): value for word, value in pairs if word.startswith(("/", "-"))}
    name = reader.path(given.get("m", "*"), state)
    # Which files are of the age that /D asks for cannot be told, but they are not all that is there.
    name = marks.UNKNOWN if "d" in given and name == marks.STAR else name
    path = "./" + f"{ANY_DEPTH}/" * ("s" in given) + name

    def fill(found: re.Match[str]) -> str:
        if found["code"]:
            return chr(int(found["code"], 16))
        return path if found["name"].lower() in ("path", "relpath", "file") else marks.UNKNOWN

    # The backslashes are what is left of \"@path\".
    variable = r"(\\)?@(?P<name>(?:rel)?path|file|fname|ext|isdir|fsize|fdate|ftime)(?(1)\\)"
    reader.budget.spend(1, given.get("c", "").count("@") * len(path))
    command = split_line(re.sub(rf"(?i){variable}|0x(?P<code>[2-7][\da-f])", fill, given.get("c", "")))
    reader.perform(["true"], state, Feed(), ["forfiles", *map(str.lower, words)])
    inner = state.fork()
    inner.folder = joined(state.folder, reader.path(given.get("p", "."), state, is_literal=True))
    if command:
        with reader.budget:
            reader.start(command, inner, Feed(""))
    state.printed += marks.UNKNOWN + "\n"
    return [state]
