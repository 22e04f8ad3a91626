"""Splits a program's words into flags and operands, the way the program would."""

from __future__ import annotations

from sia.rules.shell.flags import FLAGS, WHOLE_WORD_FLAGS

# For each spelling of a flag: its usual name, and "=" if it takes a value, "?" if it may, or "".
Known = dict[str, tuple[str, str]]
_known: dict[str, Known] = {}


def known_flags(key: str) -> Known:
    if key not in _known:
        table = _known[key] = {}
        for entry in FLAGS.get(key, "").split():
            names = entry.rstrip("=?")
            spellings = names.split("|")
            table.update(dict.fromkeys(spellings, (spellings[-1], entry[len(names) :])))
    return _known[key]


class Options:
    """Flags are kept without dashes, under the last spelling that the table gives them."""

    def __init__(self) -> None:
        self.flags: list[tuple[str, str | None]] = []
        self.operands: list[str] = []
        self.dashes_at: int | None = None
        # Positions of operands that follow a flag we do not know, and so may be its value.
        self.doubtful: set[int] = set()

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.flags)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.flags if name in names and value is not None]

    def value(self, *names: str) -> str | None:
        return next(reversed(self.values(*names)), None)


def _completed(name: str, known: Known, key: str) -> str:
    """git and GNU tools accept any beginning of a long flag that fits only one."""
    if name in known or len(name) < 2 or not key.startswith(("git ", "rm", "sed", "cp", "mv", "tar")):
        return name
    fitting = {usual for spelling, (usual, _) in known.items() if spelling.startswith(name)}
    return fitting.pop() if len(fitting) == 1 else name


def _flags_in(word: str, known: Known, key: str) -> list[tuple[str, str | None, str]]:
    """Each flag in a word: its name, its attached value, and what it takes ("!" if we do not know it)."""
    if word.startswith("--") or key.partition(" ")[0] in WHOLE_WORD_FLAGS:
        name, equals, value = word.lstrip("-").partition("=")
        name, takes = known.get(_completed(name, known, key), (name, "!"))
        return [(name, value if equals else None, takes)]
    found: list[tuple[str, str | None, str]] = []
    for at, letter in enumerate(word[1:100], 2):
        name, takes = known.get(letter, (letter, "!"))
        if takes in ("=", "?"):
            return [*found, (name, word[at:] or None, takes)]
        found.append((name, None, takes))
    return found


def parse(key: str, words: list[str], *, stop: bool = False) -> Options:
    """Reads the words after a program's name. With `stop`, flags end at the first operand."""
    options, known = Options(), known_flags(key)
    rest = iter(words)
    for word in rest:
        if word == "--":
            options.dashes_at = len(options.operands)
            options.operands += rest
        elif word.startswith("-") and word != "-":
            for name, value, takes in _flags_in(word, known, key):
                options.flags.append((name, next(rest, "") if takes == "=" and value is None else value))
                if takes == "!" and value is None:
                    options.doubtful.add(len(options.operands))
        else:
            options.operands += [word, *rest] if stop else [word]
            if (inner := f"{key} {word}") in FLAGS and len(options.operands) <= 2:
                # git's own flags end at the subcommand; other tools' global flags go on.
                known = known_flags(inner) if key == "git" else known | known_flags(inner)
                key = inner
    return options
