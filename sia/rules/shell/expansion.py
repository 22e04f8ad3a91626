"""Turns a word into the arguments it stands for, with marks where the text does not say."""

from __future__ import annotations

import re

from sia.base.shell_scanner import Array, Budget, Opaque, Parameter, Substitution, Text, Word
from sia.rules.shell import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.state import State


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


def expand_braces(word: Word, budget: Budget) -> list[Word]:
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


_LONGEST_TRIMMED = 300


def assigned_name(word: Word) -> str | None:
    """The `name` of `name=value`, with its `+` or `[index]` if it has one."""
    first = word[0] if word else None
    if not isinstance(first, Text) or first.quoted:
        return None
    name, equals, _ = first.value.partition("=")
    if not equals and "[" in name:
        equals = "".join(part.value for part in word[1:] if isinstance(part, Text) and "]=" in part.value)
    return name if equals and name.removesuffix("+").partition("[")[0].isidentifier() else None


def _trimmed(value: str, operator: str, glob: str) -> str:
    if not marks.is_exact(value) and operator[0] == "%" and value.endswith(tail := glob.lstrip("*")):
        return value.removesuffix(tail)
    if not marks.is_exact(value) or len(value) + len(glob) > _LONGEST_TRIMMED:
        return marks.UNKNOWN
    lengths = range(len(value) + 1)
    for length in reversed(lengths) if operator[1:] else lengths:
        cut = length if operator[0] == "#" else len(value) - length
        gone, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if marks.matches(glob, gone):
            return kept
    return value


def _replaced(value: str, operator: str, operand: str) -> str:
    old, _, new = operand.partition("/")
    is_plain = old and not any(char in old for char in "*?[#%") and len(value) + len(new) < _LONGEST_TRIMMED
    return value.replace(old, new, -1 if operator[1:] else 1) if is_plain else marks.UNKNOWN


class Expander:
    def __init__(self, state: State, budget: Budget, substitute: Callable[[Substitution], str]) -> None:
        self.state = state
        self.budget = budget
        self.substitute = substitute

    def arguments(self, words: list[Word]) -> list[str]:
        return [field for word in words for each in self._unbraced(word) for field in self._fields(each)]

    def text(self, word: Word) -> str:
        """The word as one string, with no splitting or globbing, as in an assignment."""
        return "".join(" ".join(self._values(part)) for part in self._without_tilde(word))

    def assign(self, word: Word) -> tuple[str, list[str]]:
        """The variable that an assignment sets, and its new value."""
        first, written = word[0], assigned_name(word) or ""
        assert isinstance(first, Text)
        name = written.removesuffix("+").partition("[")[0]
        old = self.state.variables.get(name, [])
        self.budget.spend(1, len(old) * 10)
        if isinstance(word[-1], Array):
            return name, old * written.endswith("+") + self.arguments(word[-1].items)
        value = self.text([Text(first.value[len(written) + 1 :], False), *word[1:]])
        if "[" in written:
            return name, [*old, value.rpartition("]=")[2]]
        return name, ["".join(old[:1]) * written.endswith("+") + value]

    def _unbraced(self, word: Word) -> list[Word]:
        bare = "".join(part.value for part in word if isinstance(part, Text) and not part.quoted)
        if "{" not in bare or ("," not in bare and ".." not in bare):
            return [word]

        return expand_braces(word, self.budget)

    def _without_tilde(self, word: Word) -> Word:
        first = word[0] if word else None
        if not isinstance(first, Text) or first.quoted or "~" not in first.value:
            return word
        before, _, after = first.value.partition("~")
        user, slash, rest = after.partition("/")
        if before and not (before.endswith("=") and before[:-1].isidentifier()):
            return word
        home = self.state.value("HOME")
        known = {"": home, "+": self.state.folder, "-": self.state.value("OLDPWD"), "root": "/root"}
        folder = known.get(user) or f"{home.rpartition('/')[0]}/{user}"
        return [Text(before + folder, True), Text(slash + rest, False), *word[1:]]

    def _fields(self, word: Word) -> list[str]:
        # None is a field that nothing has begun, which unlike "" gives no argument.
        fields: list[str | None] = [None]
        for part in self._without_tilde(word):
            is_bare = not isinstance(part, Opaque | Array) and not part.quoted
            for number, value in enumerate(self._values(part)):
                if number:
                    fields.append(None)
                if not is_bare:
                    fields[-1] = (fields[-1] or "") + value
                    continue
                pieces = value.replace("\n", " ").replace("\t", " ").split(" ")
                self.budget.spend(len(pieces) - 1)
                for position, piece in enumerate(pieces):
                    if position:
                        fields.append(None)
                    if piece:
                        fields[-1] = (fields[-1] or "") + marks.activate(piece)
        return [field for field in fields if field is not None]

    def _values(self, part: Text | Parameter | Substitution | Opaque | Array) -> list[str]:
        if isinstance(part, Text):
            values = [part.value]
        elif isinstance(part, Parameter):
            values = self._parameter(part)
        elif isinstance(part, Substitution):
            values = [self.substitute(part)]
        else:
            self.text(
                part.inner if isinstance(part, Opaque) else [each for item in part.items for each in item]
            )
            values = [marks.UNKNOWN]
        self.budget.spend(len(values), sum(map(len, values)))
        return values

    def _stored(self, part: Parameter) -> list[str] | None:
        name, variables = part.name, self.state.variables
        if name == "PWD":
            return [self.state.folder]
        if name in ("?", "$", "!", "#", "-", "0", "RANDOM"):
            return [marks.UNKNOWN]
        if name.isdigit():
            position = int(name[:9]) - 1
            return variables["@"][position : position + 1] or [""] if "@" in variables else None
        values = variables.get("@" if name == "*" else name)
        if values is None or "@" in (name, part.index):
            return values
        if "*" in (name, part.index):
            return [" ".join(values)]
        if part.index and not (part.index.isascii() and part.index.isdigit()):
            return [marks.UNKNOWN]
        position = int(part.index[:9] or 0)
        return values[position : position + 1] or [""]

    def _parameter(self, part: Parameter) -> list[str]:
        values, operator = self._stored(part), part.operator.lstrip(":")
        if not operator:
            return [marks.UNKNOWN if "u" in self.state.options else marks.UNSET] if values is None else values
        operand = self.text(part.operand)
        is_set = values is not None and any(values) and values != [marks.UNSET]
        if operator == "+":
            return [operand if is_set or values is None else ""]
        if operator in ("-", "=", "?"):
            if values and is_set:
                return values
            value = marks.UNKNOWN if operator == "?" else operand or marks.UNSET
            if operator != "-":
                self.state.variables[part.name] = [value]
            return [value]
        if values is None:
            return [marks.UNSET]
        self.budget.spend(5 * len(values))
        change = _replaced if operator[0] == "/" else _trimmed
        return [change(value, operator, operand) for value in values]
