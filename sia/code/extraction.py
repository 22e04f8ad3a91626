"""A file's text as facts. One engine reads every language, and the language's query says what to look for."""

from __future__ import annotations

import re

from sia.base.errors import Refusal
from sia.base.findings import warning
from sia.code import grammars
from sia.code.fact_readers import imports, references, routes, symbols, text_of
from sia.code.facts import Facts, Symbol
from sia.code.grammars import reader_for, reader_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.base.json_types import Finding
    from sia.code.languages import Language, Languages


CONFIG = ".sia/config.json"


def extract(language: Language, text: str, path: str = "") -> Facts:
    """What can be read of any text. A language that is searched only by chunks gives no facts.

    `path` does not change the result, so that facts can be kept by content.
    """
    if not language.grammar:
        return _prisma_facts(text) if language.name == "prisma" else Facts()
    reader = reader_for(language, text)
    if isinstance(reader, str):
        return Facts(has_errors=True)
    source = source_of(language, text)
    tree, parsed = grammars.parse(language, source)
    found, queried = reader.find(tree)
    defined = symbols(source, found)
    return Facts(
        next((text_of(source, captures["package"][0]) for _, captures in found["package"]), ""),
        tuple(defined.values()),
        imports(source, found["import"]),
        references(source, found, defined),
        routes(source, found, defined),
        tree.root_node.has_error or not (parsed and queried),
    )


def matches(language: Language, text: str, query_source: str) -> list[tuple[str, int, int, str]]:
    """Each capture of a user's own query: its name, first line, last line and text."""
    try:
        query = grammars.compiled(language, query_source)
    except grammars.Unusable as problem:
        message = (
            f"{language.name} cannot be queried: {problem if language.grammar else 'it has no grammar'}."
        )
        raise Refusal.of(
            "language-unusable", message, f'Add a grammar under "languages" in {CONFIG}.'
        ) from problem
    except (ValueError, re.error) as problem:
        message = f"The query is not valid for {language.name}: {problem}"
        raise Refusal.of("bad-query", message, "Write a pattern such as `(identifier) @name`.") from problem
    source = source_of(language, text)
    found = {
        (node.start_byte, node.end_byte, name): node
        for _, captures in grammars.run(query, grammars.parse(language, source)[0])[0]
        for name, nodes in captures.items()
        for node in nodes
    }
    result = []
    for (start, end, name), node in sorted(found.items()):
        line, written = node.start_point[0] + 1, source[start:end].decode(errors="replace")
        result.append((name, line, line + written.removesuffix("\n").count("\n"), written))
    return result


def problems(languages: Languages) -> list[Finding]:
    """Why each configured language that does not work does not."""
    return [
        warning(
            "language-unusable",
            f"The language {name} is searched only by chunks: {reason}.",
            f'Install its grammar where SIA is installed, or correct "languages" in {CONFIG}.',
            CONFIG,
        )
        for name in languages.configured
        if (language := languages.named(name))
        and language.root
        and isinstance(reason := reader_of(language, ()), str)
    ]


def missing_grammar(language: Language) -> Finding:
    package = language.grammar.replace("_", "-")
    return warning(
        "language-unusable",
        f"The language {language.name} is searched only by chunks: {package} is not installed.",
        f"Install {package} where SIA is installed. Where it has no wheel, that takes a C compiler.",
    )


def source_of(language: Language, text: str) -> bytes:
    if language.name in ("vue", "svelte"):
        text = _scripts_only(text)
    return text.encode(errors="replace")


_PRISMA_KINDS = {"model": "model", "view": "model", "type": "type", "enum": "enum"}


def _prisma_facts(text: str) -> Facts:
    """No wheel has a grammar for Prisma schemas."""
    symbols: list[Symbol] = []
    # The place in `symbols` of the block that is open.
    block: int | None = None
    has_errors = False
    for number, line in enumerate(text.split("\n"), 1):
        words = re.split(r"(?:^|\s)//", line)[0].replace("{", " { ").split()
        if len(words) > 2 and words[0] in _PRISMA_KINDS and words[2] == "{":
            has_errors |= block is not None
            block = len(symbols)
            symbols.append(
                Symbol(words[1], words[1], _PRISMA_KINDS[words[0]], number, number, " ".join(words[:2]))
            )
        elif block is not None and words:
            owner = symbols[block] = symbols[block]._replace(end_line=number)
            if words[0].isidentifier():
                kind = "constant" if owner.kind == "enum" else "field"
                symbols.append(
                    Symbol(words[0], f"{owner.name}.{words[0]}", kind, number, number, " ".join(words[:2]))
                )
        if words and words[-1] == "}":
            block = None
    return Facts(symbols=tuple(symbols), has_errors=has_errors or block is not None)


def _scripts_only(text: str) -> str:
    """A component's scripts alone, each on the lines where it was."""
    kept, done = [], 0
    for block in re.finditer(
        r"""(?s)<script\b(?:"[^"]*"|'[^']*'|[^<>"']){0,500}>(.*?)(?:</script|\Z)""", text
    ):
        kept += ["\n" * text.count("\n", done, block.start(1)), block[1], ";"]
        done = block.end(1)
    return "".join(kept)
