"""Whether an edited hook plainly cannot call SIA. It is read and never run, as it may be a stranger's."""

import os
import re
from itertools import dropwhile

from sia.base import shell_parser
from sia.base.shell_scanner import BadSyntax, Budget, Node, Parameter, Text, Unreadable, Word

_START_NOTHING = frozenset([":", "true", "false", "echo", "printf", "exit", "set", "export", "cat", "grep"])


def _spelling(word: Word) -> str | None:
    texts = [part.value for part in word if isinstance(part, Text)]
    return "".join(texts) if len(texts) == len(word) else None


def _may_run(word: Word) -> bool:
    return any(
        _may_run(part.operand) if isinstance(part, Parameter) else not isinstance(part, Text) for part in word
    )


def _is_assignment(word: Word) -> bool:
    return bool(word) and isinstance(word[0], Text) and bool(re.match(r"\w+=", word[0].value))


def _may_call(node: Node, budget: Budget) -> bool:
    if any(map(_may_run, [*node.words, *(each.target for each in node.redirects)])):
        return True
    if node.kind != "simple":
        return any(_may_call(child, budget) for child in node.children)
    words = [_spelling(word) for word in dropwhile(_is_assignment, node.words)]
    if not words or words[0] in _START_NOTHING:
        return False
    if words[0] == "eval" and None not in words:
        with budget:
            return _may_call(shell_parser.parse(" ".join(map(str, words[1:])), budget), budget)
    return words[0] is None or not os.path.isabs(words[0]) or os.path.exists(words[0])


def is_dead(script: str) -> bool:
    """For sh: it does not parse, or each of its commands is missing or starts no other program."""
    budget = Budget()
    try:
        return not _may_call(shell_parser.parse(script, budget), budget)
    except BadSyntax:
        # A shell runs line by line, so those before the fault may still call SIA.
        return "\n" not in script.strip()
    except (Unreadable, RecursionError):
        return False


def is_unloadable(path: str, plugin: str) -> bool:
    """Whether a plugin does not parse."""
    from sia.code import grammars, languages  # slow to import, and only an edited plugin needs them

    language = languages.built_in("typescript" if path.endswith(".ts") else "javascript")
    try:
        tree, is_whole = grammars.parse(language, plugin.encode(errors="replace"))
    except grammars.Unusable:
        return False
    return is_whole and tree.root_node.has_error
