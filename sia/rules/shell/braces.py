"""Brace expansion: `a{b,c}` and `{1..3}`."""

from __future__ import annotations

import re

from sia.base.shell.limits import Budget
from sia.base.shell.syntax import Text, Word
from sia.rules.shell import marks

_RANGE = r"(-?\d{1,18}|[A-Za-z])\.\.(-?\d{1,18}|[A-Za-z])(?:\.\.-?(\d{1,18}))?"
_LONGEST_RANGE = 100


def _range(body: Word) -> list[Word] | None:
    only = body[0] if len(body) == 1 else None
    found = re.fullmatch(_RANGE, only.value) if isinstance(only, Text) and not only.quoted else None
    if not found or found[1].isalpha() != found[2].isalpha():
        return None
    letters = found[1].isalpha()
    first, last = (ord(end) if letters else int(end) for end in found.group(1, 2))
    way = 1 if last >= first else -1
    numbers = range(first, last + way, way * (int(found[3] or 1) or 1))
    width = max(len(end) if end.startswith("0") else 0 for end in found.group(1, 2))
    values = [chr(each) if letters else str(each).zfill(width) for each in numbers[:_LONGEST_RANGE]]
    return [[Text(value, False)] for value in values + [marks.UNKNOWN] * (len(numbers) > _LONGEST_RANGE)]


def _product(heads: list[Word], tails: list[Word], budget: Budget) -> list[Word]:
    budget.spend(len(heads) * len(tails) * (1 + (len(heads[0]) + len(tails[0])) // 20))
    return [head + tail for head in heads for tail in tails]


def _closed(choices: list[list[Word]]) -> list[Word]:
    if choices[1:]:
        return [word for choice in choices for word in choice]
    return _range(choices[0][0]) or [[Text("{", False), *word, Text("}", False)] for word in choices[0]]


def expand(word: Word, budget: Budget) -> list[Word]:
    tokens: Word = []
    for part in word:
        if isinstance(part, Text) and not part.quoted:
            tokens += [Text(piece, False) for piece in re.split(r"([{,}])", part.value) if piece]
        else:
            tokens.append(part)
    # For each open brace, its choices so far; each choice is the words it expands to.
    groups: list[list[list[Word]]] = [[[[]]]]
    for token in tokens:
        sign = token.value if isinstance(token, Text) and not token.quoted else ""
        if sign == "{":
            groups.append([[[]]])
        elif sign == "," and groups[1:]:
            groups[-1].append([[]])
        else:
            tails = _closed(groups.pop()) if sign == "}" and groups[1:] else [[token]]
            groups[-1][-1] = _product(groups[-1][-1], tails, budget)
    return [word] if groups[1:] else groups[0][0]
