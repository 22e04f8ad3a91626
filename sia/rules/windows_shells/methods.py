"""The .NET methods and properties that name, read, write or download a file."""

from __future__ import annotations

from sia.rules.shell import marks
from sia.rules.shell.effects import Feed
from sia.rules.shell.state import joined
from sia.rules.windows_shells.programs import removal
from sia.rules.windows_shells.translator import operand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.shell_scanner import Node
    from sia.rules.shell.state import State
    from sia.rules.windows_shells.values import Evaluator

# Stands for a name made at random, which is that of nothing that exists.
RANDOM = "random-name"
_SAME = ("source", "fullname", "path", "pspath", "providerpath", "tostring", "trim", "trimend", "trimstart")
_READS = ("readall", "readlines", "openread", "opentext")
_WRITES = ("writeall", "appendall", "appendtext", "create", "openwrite")
_FILE_TYPES = ("io.file", "io.directory", "io.streamreader", "io.streamwriter")
_MAKES_OBJECT = ("io.fileinfo", "io.directoryinfo")
# The methods of a file or a folder, as Get-Item gives it.
ON_FILES = ("delete", "moveto", "copyto", "openread", "opentext", "openwrite", "createtext", "appendtext")
# The methods with which a document or an image writes itself to a path.
_SAVES = ("save", "saveas", "writexml")
_SPECIAL_FOLDERS = {
    "userprofile": ("userprofile", ""),
    "personal": ("userprofile", "/Documents"),
    "desktopdirectory": ("userprofile", "/Desktop"),
    "applicationdata": ("appdata", ""),
    "localapplicationdata": ("localappdata", ""),
    "commonapplicationdata": ("programdata", ""),
    "programfiles": ("programfiles", ""),
    "programfilesx86": ("programfiles(x86)", ""),
    "windows": ("windir", ""),
    "system": ("windir", "/System32"),
}


def parent_of(path: str) -> str:
    path = path.replace("\\", "/").rstrip("/")
    if marks.is_wholly_unknown(path):
        return marks.UNKNOWN
    return path + "/.." if path.endswith("..") else path.rpartition("/")[0] or "/" * path.startswith("/")


def member(value: str, name: str) -> str:
    if value == RANDOM:
        return value
    if value == marks.FETCHED:
        return value if name in ("content", "rawcontent", *_SAME) else marks.UNKNOWN
    if name in ("parent", "directory", "directoryname"):
        return parent_of(value)
    if name == "name":
        last = value.replace("\\", "/").rpartition("/")[2]
        # Apart from its folder, `*` would stand for every name in whichever folder it is used in.
        return last if last.strip(marks.STAR + marks.UNKNOWNS) else marks.UNKNOWN
    return value if name in _SAME else marks.UNKNOWN


def replaced(new: list[str]) -> str:
    """A text of which only the new part is known."""
    return "\n".join([marks.UNKNOWN, *new]) if "".join(new).strip() else marks.UNKNOWN


def _on_file(kind: str, name: str, paths: list[str], given: list[str]) -> list[str]:
    if name == "delete":
        return removal(paths[:1], kind == "io.directory" and given[1:2] not in ([], ["False"]), True)
    if name in ("copy", "move", "replace") and paths[1:]:
        return ["cp" if name == "copy" else "mv", "-T", *paths[:2]]
    if name == "createdirectory":
        return ["mkdir", paths[0]]
    if name.startswith(_READS) or (kind, name) == ("io.streamreader", "new"):
        return ["cat", paths[0]]
    return ["tee", paths[0]] if name.startswith(_WRITES) or (kind, name) == ("io.streamwriter", "new") else []


def made(reader: Evaluator, given: list[str], state: State) -> list[str]:
    """The command that `New-Object TYPE PATH` amounts to, if any."""
    kind, *rest = [word for word in given if not word.startswith("-")] or [""]
    paths = [operand(reader.path(each, state, is_literal=True)) for each in rest[:1]]
    return _on_file(kind.lower().removeprefix("system."), "new", paths, rest) if paths else []


def _static(reader: Evaluator, kind: str, name: str, given: list[str], state: State) -> str:
    first = "".join(given[:1])
    if (kind, name) == ("io.path", "gettemppath"):
        return reader.environment("temp", state) + "/"
    if kind == "io.path" and name in ("combine", "join"):
        return "/".join(given)
    if (kind, name) == ("io.path", "getfullpath") or (kind in _MAKES_OBJECT and name == "new"):
        return joined(state.folder, reader.path(first, state, is_literal=True))
    if name in ("newguid", "getrandomfilename"):
        return RANDOM
    if (kind, name) == ("io.path", "gettempfilename"):
        return marks.FRESH
    if (kind, name) == ("environment", "getenvironmentvariable"):
        return reader.environment(first, state)
    if (kind, name) == ("environment", "getfolderpath") and first.isalnum():
        # Most of the others are in the home folder, as `Desktop` and `MyDocuments` are.
        usual = ("userprofile", "/" + first.lower().removeprefix("my").title())
        variable, rest = _SPECIAL_FOLDERS.get(first.lower(), usual)
        return reader.environment(variable, state) + rest
    # A script block made of a download is still that download, to whoever calls it.
    return first if kind == "scriptblock" and first == marks.FETCHED else marks.UNKNOWN


def call(reader: Evaluator, node: Node, state: State) -> list[str]:
    subject, name = node.children[0], node.name
    owner = reader.values(subject, state)
    given = ["\n".join(reader.values(each, state)) for each in node.children[1:]]
    paths = [operand(reader.path(each, state, is_literal=True)) for each in given[:2]]
    kind, same = subject.name if subject.kind == "type" else "", []
    if name.startswith("download") and given:
        same = [
            "curl",
            given[0],
            *(["-o", paths[1]] if name.startswith("downloadfile") and paths[1:] else []),
        ]
    elif name == "uploadfile" and paths[1:]:
        same = ["curl", given[0], "-T", reader.path(given[-1], state, is_literal=True)]
    elif kind in _FILE_TYPES and given:
        same = _on_file(kind, name, paths, given)
    elif name in _SAVES and given and not marks.is_wholly_unknown(given[0]):
        same, given = ["tee", paths[0]], []
    elif name in ON_FILES and not all(map(marks.is_wholly_unknown, owner)):
        files = [operand(reader.path(each, state)) for each in owner]
        if name == "delete":
            same = removal(files, given == ["True"], True)
        elif name in ("moveto", "copyto"):
            same = ["mv" if name == "moveto" else "cp", *files, *paths[:1]] if paths else []
        else:
            same = ["cat" if name.startswith(_READS) else "tee", *files]
    if same:
        inner = state.fork()
        inner.printed = ""
        printed = reader.perform(same, inner, Feed("".join(given[1:2]) or marks.UNKNOWN))[0].printed
        return [printed.removesuffix("\n")] if same[0] in ("cat", "curl") else []
    if kind:
        return [_static(reader, kind, name, given, state)]
    if name == "getstring" and given == [marks.FETCHED]:
        return given
    return [replaced(given[1:])] if name == "replace" else [member(each, name) for each in owner]
