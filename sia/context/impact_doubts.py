"""Why a change may reach more than the graph shows. An answer is complete only when there is no such reason."""

import re
from collections.abc import Iterator, Sequence

from sia.base.redaction import redact
from sia.code import roles
from sia.code.graph import Graph
from sia.code.languages import SCRIPTS
from sia.code.symbol_reach import Walk
from sia.proof import load_signs

_BY_COMPUTED_NAME = {
    "python": r"\bgetattr\(|\b(?:globals|vars|locals)\(|\.__dict__\b|\b(?:attrgetter|methodcaller|__getattr\w+)\b",
    "javascript": (
        r"[\w$)](?:\?\.)?\[[^\]\d\n][^\]\n]*\](?:\?\.)?\(|\bReflect\.|\bnew Proxy\b"
        r"|\bimport \* as (\w+)\b[\s\S]*?\b\1[\[),]"
    ),
}


def _in_the_project(graph: Graph, own: Sequence[str]) -> Iterator[str]:
    languages = {graph.files[path].language for path in own}
    for path in own:
        if (language := graph.files[path].language) != "python" and language not in SCRIPTS:
            yield f"SIA cannot follow every use of {path}" + f", which is {language}" * bool(language)
    families, unclear = {load_signs.FAMILIES.get(each) for each in languages}, set(graph.unclear())
    for path, file in graph.files.items():
        family = load_signs.FAMILIES.get(file.language)
        if family is None or family not in families or file.role not in (roles.SOURCE, roles.TEST):
            continue
        text = graph.read(path) or ""
        if file.fault:
            yield f"{path} was not read whole"
        elif path in unclear:
            yield f"{path} has an import that leads to no file"
        elif load_signs.uses_framework(family, text):
            yield f"{path} uses a framework that calls code by itself"
        elif load_signs.loads_anything(family, text) or re.search(_BY_COMPUTED_NAME[family], text):
            yield f"{path} may start a process, or find code by a computed name"


def doubts(graph: Graph, walk: Walk, own: Sequence[str]) -> list[str]:
    """The project's files are read only when the walk itself met nothing doubtful."""
    found = [*walk.doubts.values()] or [next(_in_the_project(graph, own), "")]
    return [f"{redact(each)}." for each in found if each]
