"""Slips in a typed or pasted path or command. One with a single meaning is mended, and any other is refused.

Either would otherwise be a valid pattern that matches nothing.
"""

import os
import re
import unicodedata

from sia.base.errors import Refusal

_PLAIN = str.maketrans("“”„‟«»‘’‚‛／＊，；\u00a0\u202f\u3000", '""""""\'\'\'\'/*,;   ')
_QUOTES = "\"'`"
# These may also be part of a name, so they are quotation marks only around the whole.
_PAIRED = "「」『』｢｣﹁﹂﹃﹄〈〉《》⟨⟩⟪⟫【】〔〕〖〗（）‹›〝〞〟＂＇｀❝❞❛❜❮❯⹂″‶′‵´"
_PROMPT = r"^(?:\([\w.-]+\) )?(?:[\w.-]+@[\w.-]+\S*|PS(?: \S+)?)?(?:[$%#>❯➜] +|\$(?=[a-z]))"
_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212"


def _refusal(text: str, what: str, fix: str) -> Refusal:
    return Refusal.of("bad-input", f"{text!r} {what}.", fix)


def unwrapped(text: str) -> str:
    """Without the quotes, bullet or separator of the list that it came from, or characters that cannot be seen."""
    text = "".join(char for char in text.translate(_PLAIN) if unicodedata.category(char) != "Cf")
    for _ in range(3):
        text = re.sub(r"^[-•] +", "", text.strip())
        text = text if text.endswith("\\;") else text.rstrip(",;、。 ")
        ends = [char in _PAIRED for char in text[:1] + text[-1:]]
        is_stray = any(ends) and sum(map(text.count, _PAIRED)) == 1 and text[0] != "❯"
        if all(ends) or is_stray:
            text = text.translate(dict.fromkeys(map(ord, _PAIRED), '"'))
        if len(text) > 1 and text[0] in _QUOTES and text.find(text[0], 1) == len(text) - 1:
            text = text[1:-1]
    return text


def path(root: str, given: str, is_quoted: bool) -> str:
    if os.path.lexists(os.path.join(root, given)):
        return given
    text = re.sub(r"(?<=\w)\.$|(?<=\w/)\.$", "", unwrapped(given)).strip(_QUOTES)
    if text.endswith(".") and text[-2:-1] in _PAIRED + _QUOTES and text[1:]:
        text = unwrapped(given.removesuffix(".")).strip(_QUOTES)
    if os.path.lexists(os.path.join(root, text)) and text:
        return text
    text = text.translate(dict.fromkeys(map(ord, _DASHES), "-"))
    bare = re.sub(r"\{[^{}]*\}|\[[^\[\]]*\]", "x", text)
    if not text or re.search(r"[,;|\"`\n]", bare):
        raise _refusal(given, "is not one path", "Give each path its own line, after `- `.")
    if re.search(r"^[$^<%]|[$>]$|\\\.|/#", bare):
        fix = "Write it from the project's root, with * for any text, and put a space before a comment."
        raise _refusal(given, "is not a path or a glob", fix)
    first, *more = bare.split()
    is_whole = re.search(r"/$|^\*.|\.\w+$", first) or os.path.lexists(os.path.join(root, first))
    if more and is_whole and not is_quoted:
        fix = (
            "Give each path its own line, and start a comment with #. If the space is in the name, quote it."
        )
        raise _refusal(given, "seems to be more than one path", fix)
    return text


def command(given: str) -> str:
    text = unwrapped(re.sub(_PROMPT, "", unwrapped(given)))
    # A full stop or an ellipsis at the end is prose. `git add .` and `go test ./...` keep theirs.
    text = re.sub(r"(?<=[A-Za-z])\.$| (?:\.\.\.|…)$", "", text)
    bare = re.sub(r"""'[^']*'|"[^"]*\"""", "x", text)
    words = bare.split()
    if any(word[0] in _DASHES or (word[0] == "-" and re.search(f"[{_DASHES}]", word)) for word in words):
        raise _refusal(given, "has a typographic dash in a flag", "Type it as - or --.")
    if any(word.endswith(",") for word in words):
        raise _refusal(given, "seems to be more than one command", "Give each command its own entry.")
    if any(re.match(r"\(\w|\[-|//$|#$", word) for word in words[1:]):
        raise _refusal(given, "holds a remark or an optional part", "Keep only the words that must be there.")
    is_named = text.startswith("builtin:") or "=" in bare.partition(" ")[0]
    if words and not is_named and not re.fullmatch(r"[\w./*?+@~^\\\[\]|-]+", words[0]):
        raise _refusal(given, "does not start with a program's name", "Write it as the command is typed.")
    return text
