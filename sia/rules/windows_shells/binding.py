"""Which cmdlet a name means, and which of its parameters each argument goes to.

`PARAMETERS` has each parameter with its aliases. `=` after one means that it takes a value, and `#` that the value
may also be given by position, in the table's order.
"""

from __future__ import annotations

from sia.base.shell_scanner import Node

_LITERAL = "literalpath|pspath|lp="
_PICKS = f"{_LITERAL} force filter= include= exclude= credential="
_ASKS = "whatif|wi confirm|cf"
_CONTENT = f"path# value# {_PICKS} {_ASKS} passthru nonewline encoding= asbytestream stream="
_EXPORT = f"path# inputobject= {_LITERAL} force noclobber|nooverwrite encoding= {_ASKS}"
_WEB = (
    "uri# outfile= infile= method= body= form= headers= contenttype= usebasicparsing useragent= credential= "
    "token= authentication= proxy= websession= sessionvariable|sv= connectiontimeoutseconds|timeoutsec= "
    "maximumredirection= maximumretrycount= retryintervalsec= skipcertificatecheck skiphttperrorcheck passthru"
)
_ARCHIVE = f"path# destinationpath# literalpath|pspath= force passthru {_ASKS}"
_LOCATION = f"path# {_LITERAL} passthru stackname="
PARAMETERS = {
    "remove-item": f"path# recurse {_PICKS} {_ASKS} stream=",
    "copy-item": f"path# destination# recurse {_PICKS} {_ASKS} container passthru fromsession= tosession=",
    "move-item": f"path# destination# {_PICKS} {_ASKS} passthru",
    "rename-item": f"path# newname# {_LITERAL} force passthru credential= {_ASKS}",
    "new-item": f"path# name= itemtype|type= value|target= force credential= {_ASKS}",
    "mkdir": f"path# name= value= force credential= {_ASKS}",
    "set-content": _CONTENT,
    "add-content": _CONTENT,
    "clear-content": f"path# {_PICKS} {_ASKS} stream=",
    "set-itemproperty": f"path# name|psproperty# value# inputobject= passthru type= {_PICKS} {_ASKS}",
    "out-file": (
        f"filepath|path# encoding# {_LITERAL} append force noclobber|nooverwrite width= nonewline inputobject= {_ASKS}"
    ),
    "tee-object": f"filepath|path# inputobject= {_LITERAL} append encoding= variable=",
    "export-csv": f"{_EXPORT} delimiter# append notypeinformation|nti useculture usequotes|uq= noheader",
    "export-clixml": f"{_EXPORT} depth=",
    "expand-archive": _ARCHIVE,
    "compress-archive": f"{_ARCHIVE} compressionlevel= update",
    "get-content": (
        f"path# readcount= totalcount|first|head= tail|last= {_PICKS} delimiter= wait raw encoding= asbytestream stream="
    ),
    "import-csv": f"path# delimiter# {_LITERAL} useculture header= encoding=",
    "format-hex": f"path# {_LITERAL} inputobject= encoding= count= offset= raw",
    "select-string": (
        f"pattern# path# {_LITERAL} culture= inputobject= raw simplematch casesensitive quiet list noemphasis "
        "include= exclude= notmatch allmatches encoding= context="
    ),
    "get-childitem": (
        f"path# filter# recurse|s|r {_LITERAL} include= exclude= depth= force name attributes= followsymlink "
        "directory|ad file|af hidden|ah|h readonly|ar system|as"
    ),
    "get-item": f"path# {_PICKS} stream=",
    "resolve-path": f"path# {_LITERAL} relative relativebasepath= force credential=",
    "convert-path": f"path# {_LITERAL} force",
    "join-path": "path|pspath# childpath# additionalchildpath# resolve credential=",
    "split-path": f"path# {_LITERAL} parent leaf leafbase extension qualifier noqualifier resolve isabsolute",
    "set-location": _LOCATION,
    "push-location": _LOCATION,
    "invoke-webrequest": _WEB,
    "invoke-restmethod": _WEB,
    "invoke-expression": "command#",
    "start-process": (
        "filepath|pspath|path# argumentlist|args# credential|runas= workingdirectory= loaduserprofile|lup "
        "nonewwindow|nnw passthru redirectstandarderror|rse= redirectstandardinput|rsi= "
        f"redirectstandardoutput|rso= verb= windowstyle= wait usenewenvironment environment= {_ASKS}"
    ),
    "write-output": "inputobject# noenumerate",
    "write-host": "object|msg|message# nonewline separator= foregroundcolor= backgroundcolor=",
    "set-variable": f"name# value# scope= option= description= force passthru {_ASKS}",
    "format-volume": f"driveletter# filesystem= newfilesystemlabel= full force {_ASKS}",
}
_COMMON = (
    "verbose|vb debug|db erroraction|ea= warningaction|wa= informationaction|infa= progressaction|proga= "
    "errorvariable|ev= warningvariable|wv= informationvariable|iv= outvariable|ov= outbuffer|ob= pipelinevariable|pv="
)
_TAKES_THE_REST = ("additionalchildpath", "inputobject", "object")
_NAMES = {
    "remove-item": "rm rmdir del erase rd ri",
    "copy-item": "cp copy cpi",
    "move-item": "mv move mi",
    "rename-item": "ren rni",
    "new-item": "ni",
    "mkdir": "md",
    "set-content": "sc",
    "add-content": "ac",
    "clear-content": "clc",
    "set-itemproperty": "sp",
    "tee-object": "tee",
    "export-csv": "epcsv",
    "import-csv": "ipcsv",
    "get-content": "cat gc type",
    "format-hex": "fhx",
    "select-string": "sls",
    "get-childitem": "ls dir gci",
    "get-item": "gi",
    "resolve-path": "rvpa",
    "convert-path": "cvpa",
    "set-location": "cd chdir sl",
    "push-location": "pushd",
    "pop-location": "popd",
    "get-location": "pwd gl",
    "invoke-webrequest": "iwr curl wget",
    "invoke-restmethod": "irm",
    "invoke-expression": "iex",
    "invoke-command": "icm",
    "start-process": "saps start",
    "stop-process": "spps kill",
    "write-output": "echo write",
    "set-variable": "set sv",
    "foreach-object": "% foreach",
    "where-object": "? where",
    "select-object": "select",
    "sort-object": "sort",
    "measure-object": "measure",
    "format-table": "ft",
    "format-list": "fl",
    "out-host": "oh",
}
ALIASES = {alias: cmdlet for cmdlet, aliases in _NAMES.items() for alias in aliases.split()}
# Aliases on Windows, some only in its own PowerShell 5, and programs elsewhere.
ALSO_PROGRAMS = frozenset(
    ["rm", "rmdir", "cp", "mv", "cat", "ls", "tee", "mkdir", "curl", "wget", "sc", "kill"]
)


def cmdlet_named(name: str) -> str:
    """`Microsoft.PowerShell.Management\\Remove-Item` and `DEL` are `remove-item`. Any other name is only lowered."""
    name = name.lower()
    name = name.rpartition("\\")[2] if name.startswith("microsoft.powershell.") else name
    return ALIASES.get(name, name)


class Binding:
    """A switch has no value, unless it is given one with a colon."""

    def __init__(self) -> None:
        self.named: dict[str, list[Node]] = {}
        self.left_over: list[Node] = []
        # False where PowerShell would stop at a parameter or an argument that does not fit.
        self.fits = True


def _fitting(given: str, table: str) -> list[str]:
    spelled = {entry: entry.rstrip("=#").split("|") for entry in table.split()}
    exact = [entry for entry, names in spelled.items() if given in names]
    return exact or [
        entry for entry, names in spelled.items() if any(each.startswith(given) for each in names)
    ]


def _name(entry: str) -> str:
    return entry.rstrip("=#").partition("|")[0]


def _entries(given: str, table: str) -> list[str]:
    """Any beginning of a name will do, and a cmdlet's own parameters come before the common ones."""
    common = _fitting(given, _COMMON)
    if any(given in entry.rstrip("=").split("|") for entry in common):
        return common
    return _fitting(given, table) or common


def bind(table: str, words: list[Node]) -> Binding:
    found, positional, waiting = Binding(), [], words[::-1]
    while waiting:
        word = waiting.pop()
        if word.kind != "parameter":
            positional.append(word)
        elif word.name != "-":
            entries = _entries(word.name.lower(), table)
            entry, value = next(iter(entries), word.name.lower()), word.children
            if entry[-1] in "=#" and not value:
                value = [waiting.pop()] if waiting and waiting[-1].kind != "parameter" else []
                found.fits &= bool(value)
            found.fits &= len(entries) == 1
            found.named[_name(entry)] = value
    taken = {*found.named, *(("path", "filepath") if "literalpath" in found.named else ())}
    for name in (_name(entry) for entry in table.split() if entry[-1] == "#"):
        if positional and name not in taken:
            count = len(positional) if name in _TAKES_THE_REST else 1
            found.named[name], positional = positional[:count], positional[count:]
    found.left_over = positional
    found.fits &= not positional
    return found


def spelled_out(words: list[str]) -> list[str]:
    """A cmdlet's words in the one spelling in which a pattern and a command are compared."""
    cmdlet = cmdlet_named(words[0])

    def flag(given: str) -> str:
        name, _, value = given.partition(":")
        full = _name(next(iter(_entries(name, PARAMETERS.get(cmdlet, ""))), name))
        return f"--{'not-' * (value in ('false', '$false'))}{full}"

    rest = (word.lower().replace("\\", "/") for word in words[1:])
    return [cmdlet, *(flag(word[1:]) if word[:1] == "-" and word[1:2].isalpha() else word for word in rest)]
