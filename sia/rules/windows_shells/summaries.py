"""Pipelines that open files and show only a count or their paths, as `wc -l` and `grep -l` do."""

from __future__ import annotations

from sia.rules.windows_shells import binding
from sia.rules.windows_shells.values import inside, only_expression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.shell_scanner import Node

WITHOUT_CONTENT = ("path", "filename", "linenumber", "count", "length")
_QUIET = ("get-content", "select-string", "where-object", "select-object", "sort-object")
_QUIET_TOO = ("get-childitem", "get-item", "join-path", "resolve-path")
_KEEPING = ("ov", "outv", "pv", "pipelinev")


def _cmdlet(stage: Node) -> str:
    return binding.cmdlet_named(stage.children[0].name) if stage.kind == "command" else ""


def only_passes_on(stage: Node) -> bool:
    """Whether what it reads can go nowhere but down the pipeline."""
    return not any(
        (each.kind == "command" and _cmdlet(each) not in _QUIET + _QUIET_TOO)
        or each.kind in ("method", "assign", "splat", "leave")
        or (each.kind == "redirect" and not each.name.startswith("2"))
        or (each.kind == "parameter" and each.name.lower().startswith(_KEEPING))
        for each in inside(stage)
    )


def drops_content(stage: Node) -> bool:
    cmdlet, words = _cmdlet(stage), [each for each in stage.children[1:] if each.kind != "redirect"]
    flags = [word.name.lower() for word in words if word.kind == "parameter"]
    if cmdlet == "measure-object":
        # The greatest and the least of some lines are lines, and a sum's error quotes the line.
        counts = ("line", "word", "character", "ignorewhitespace")
        return all(any(each.startswith(flag) for each in counts) for flag in flags)
    if cmdlet == "foreach-object" and len(words) == 1 and words[0].kind == "code":
        given = only_expression(words[0].children[0])
        is_member = given and given.kind == "member" and given.children[0].kind == "variable"
        return bool(given and is_member and given.name in WITHOUT_CONTENT)
    if cmdlet not in ("select-object", "foreach-object") or any(flag.startswith("exc") for flag in flags):
        return cmdlet == "out-null"
    items = [each for word in words for each in (word.children if word.kind == "array" else [word])]
    named = [each for each in items if each.kind != "parameter" and not each.name.isdecimal()]
    return bool(named) and all(each.kind == "text" and each.name.lower() in WITHOUT_CONTENT for each in named)
