"""What a rule's words ask for: enough to see that two say the same, or the opposite. It reads English.

Nothing here decides: it only warns or suggests.
"""

import re
from typing import NamedTuple

from sia.base import globs
from sia.base.text import word_stem
from sia.store.records import RuleCheck

_NEGATION = (
    r"never|not|no|(?:do|does|should|must|ca)n'?t|cannot|avoid|stop|without|forbidden|instead of|rather than"
)
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a again all always an and any anything are at be by do does ever every everywhere file files folder directory for "
        "i in is it its just make must need of on only or our please prefer should sure that the them these this to told "
        "under use used using want we when with you your",
    )
)
_SAME = {
    **dict.fromkeys(map(word_stem, ("edit", "modify", "change", "alter")), "touch"),
    word_stem("execute"): "run",
}
# A project picks one of each.
_RIVALS = (
    {"tab", "space"},
    {"single", "double"},
    {"npm", "yarn", "pnpm", "bun"},
    {"pip", "poetry", "uv", "conda"},
    {"pytest", "unittest"},
    {"jest", "vitest", "mocha"},
    {"rebase", "merge"},
    {"camelcase", "snake_case"},
    {"british", "american"},
)


class Stance(NamedTuple):
    wanted: frozenset[str]
    unwanted: frozenset[str]


def _meaning(word: str) -> str:
    stem = word_stem(word.strip("./-"))
    return _SAME.get(stem, stem)


def _words(text: str) -> set[str]:
    return {
        _meaning(word)
        for word in re.findall(r"[\w./+#*-]+|[^\w\s.,;:!?'\"`()]+", text)
        if word.rstrip(".") not in _FILLER
    } - {""}


def stance(text: str) -> Stance:
    wanted: set[str] = set()
    unwanted: set[str] = set()
    text = globs.fold(text).replace("’", "'")
    negation = _NEGATION + ("|over" if "prefer" in text else "")
    for clause in re.split(r"[,;!]|\.\s|\bbut\b", text):
        first, *negated = re.split(rf"(?<![\w-])(?:{negation})(?![\w-])", clause)
        wanted |= _words(first)
        unwanted |= _words(" ".join(negated))
    return Stance(frozenset(wanted - {"instead"}), frozenset(unwanted))


def _sequence(text: str) -> list[str]:
    meant = frozenset.union(*stance(text))
    return [word for part in globs.fold(text).split() for word in sorted(_words(part) & meant)]


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    return len(first & second) / len(first | second) if first and second else 0


def is_same(first: str, second: str) -> bool:
    """A guess, fit only for a warning: it takes "Use tabs in Go only" for "Use tabs in Go"."""
    if re.search(r"(?i)\b(?:before|after|then|than|into|from)\b", first):  # the order of the words matters
        return _sequence(first) == _sequence(second) and stance(first) == stance(second)
    return first.split() == second.split() or (stance(first) == stance(second) and any(stance(first)))


def contradict(first: str, second: str) -> bool:
    ours, theirs = stance(first), stance(second)
    if ours == theirs:
        return False
    if max(_likeness(ours.wanted, theirs.unwanted), _likeness(ours.unwanted, theirs.wanted)) >= 0.6:
        return True
    for rivals in ({*map(word_stem, each)} for each in _RIVALS):
        mine, yours = ours.wanted & rivals, theirs.wanted & rivals
        rest = ours.wanted - rivals, theirs.wanted - rivals
        differ = (
            (mine and yours and mine.isdisjoint(yours)) or mine & theirs.unwanted or yours & ours.unwanted
        )
        if differ and (not all(rest) or _likeness(*rest) >= 0.5):
            return True
    return False


_NEVER = r"(?i)\b(?:never|do not|don'?t|must not|should not|no)\s+(?:ever\s+|manually\s+|directly\s+)?"
_PATH = r"(?:the |any |anything |files? |in |under |inside )*`?((?=[\w-]*[/*]|[\w-]*\.\w\w|[\w-]{2,}\.\w)[\w./*-]*[\w/*])`?"


# An order with any other words after it is qualified in a way that no check would honour.
_END = r"(?: (?:folder|directory|file|by hand|manually|directly|again|ever|at all|anywhere))*\s*(?:$|[.!;](?:\s|$))"


def suggestion(text: str) -> tuple[RuleCheck, str | None] | None:
    """A check, and perhaps a scope, that the words plainly call for. It is only ever proposed."""
    if re.search(r"(?i)\b(unless|except|only if)\b", text):
        return None
    touch = _NEVER + r"(?:touch|edit|modify|change|write to)\s+" + _PATH
    asking = r"(?i)\b(?:ask|check with \w+|get approval)\b.{0,30}\bbefore (?:touching|editing|modifying|changing)\s+"
    if found := re.search(asking + _PATH + _END, text) or re.search(
        touch + r" without (?:asking|approval|review)", text
    ):
        return {"kind": "require-review"}, found[1]
    if found := re.search(touch + _END, text):
        return {"kind": "never-touch"}, found[1]
    command = r"(?:(?:run|execute)\s+`|use\s+`(?=git|npm|yarn|pip|rm|sudo|docker|--))([^`]+)`"
    if found := re.search(_NEVER + command + _END, text):
        return {"kind": "block-command", "value": found[1]}, None
    # A plain word would be found in prose too.
    if found := re.search(_NEVER + r"(?:use|call|add|write|leave)\s+`([^`]*[^`\w ][^`]*)`" + _END, text):
        word = found[1].removesuffix(")") if found[1].endswith("()") else found[1]
        start, end = (r"\b" if re.match(r"\w", char) else "" for char in (word[0], word[-1]))
        return {"kind": "forbid", "value": start + re.escape(word) + end, "only_in": "edits"}, None
    if re.search(
        _NEVER + r"(?:commit|hard-?code|check in)\b.{0,30}\b(?:secrets?|credentials?|api keys?|passwords?)",
        text,
    ):
        return {"kind": "no-secrets"}, None
    if re.search(_NEVER + r"(?:add |introduce )?(?:any |a )?new (?:dependenc|package)", text):
        return {"kind": "no-new-dependency"}, None
    if found := re.search(
        r"(?i)\bfiles?\b.{0,30}\b(?:under|below|at most|no (?:more|longer) than) (\d{2,5}) lines", text
    ):
        return {"kind": "max-lines", "value": found[1]}, None
    return None
