"""The syntax of cmd.exe, and of the command lines that Windows programs read. Only text, so any system can test it."""

from __future__ import annotations

import re

# cmd.exe takes 8,191 characters, and a batch file such as npx.cmd adds its own to those that it passes on.
LONGEST_LINE = 7_000
# A word, which an operator ends unless it is in quotes or follows a caret.
WORD = r"""(?:[^\s"^&|()<>]|\^.|"[^"]*")++"""
# Nothing escapes `%` inside quotes. An empty slice of %cd% after each one leaves no name between two of them.
_PERCENT = "%%cd:~,%"


def quote(word: str) -> str:
    """As one argument, which stays text also when a batch file passes it on. No line can hold a line break."""
    if "\n" in word or "\r" in word:
        raise ValueError("cmd.exe cannot pass on an argument that has a line break")
    if re.fullmatch(r"[\w@+:./\\-]+", word):
        return word
    # cmd.exe takes `\"` for the end of the quotes, and is still inside them after `""`.
    doubled = re.sub(r'(\\*)("|$)', r"\1\1\2\2", word)
    return '"' + doubled.replace("%", _PERCENT) + '"'


def split(line: str) -> list[str]:
    """The arguments that a program gets from this line, with its variables left as they are."""
    line = re.sub(r'"[^"]*"?|\^(.)', lambda found: found[1] or found[0], line.replace(_PERCENT, "%"))
    words: list[str] = []
    is_quoted = is_begun = False
    for piece in re.finditer(r'(\\*)("+)|\s|[^\s"\\]+|\\+', line):
        if piece[0].isspace() and not is_quoted:
            is_begun = False
            continue
        words += [] if is_begun else [""]
        is_begun = True
        if not piece[2]:
            words[-1] += piece[0]
            continue
        escaped = len(piece[1]) % 2
        words[-1] += "\\" * (len(piece[1]) // 2) + '"' * escaped
        quotes = len(piece[2]) - escaped
        while quotes:
            is_literal = is_quoted and quotes > 1
            words[-1] += '"' * is_literal
            is_quoted ^= not is_literal
            quotes -= 1 + is_literal
    return words


def is_plain(line: str) -> bool:
    """Whether it is one command, whose words can be known without running it."""
    return "%" not in line and not re.search(r'[&|<>()^\n"]', re.sub(r'"[^"]*"', "", line.strip()))


def steps(line: str) -> list[str]:
    """Those of a plain chain of `&&`. Any other line is one step."""
    found = [""]
    for token in re.findall(r'"[^"]*"|\^.|&&|\|\||[<>]&|.', line.strip(), re.DOTALL):
        if token in ("||", "&", "(", ")", "\n", '"', "^"):
            return [line]
        if token == "&&":
            found.append("")
        else:
            found[-1] += token
    found = [step.strip() for step in found]
    # Each of these takes the rest of the line for its own.
    is_clear = all(step and not re.match(r"(?i)@?(?:(?:if|for|rem)\b|:)", step) for step in found)
    return found if is_clear else [line]


def with_backslashes(line: str) -> str:
    """cmd.exe reads `./gradlew` or `vendor/bin/phpunit` as a program and its switches."""

    def turned(found: re.Match[str]) -> str:
        is_path = found[2] and not re.match(r"(?i)(?:cd|chdir|cmd|del|dir|echo|rd|set)/", found[2])
        return found[1] + found[2].replace("/", "\\") if is_path else found[0]

    return re.sub(r'((?:^|[&|(])\s*)([\w.-]+(?:/[\w.@-]+)+)(?=[\s&|)]|$)|"[^"]*"|\^.', turned, line)


def with_value(line: str, variable: str, before: str = "", after: str = "") -> str:
    """With more in a variable that the line sets for itself, by `set` or as an argument, as of cross-env."""
    name = re.escape(variable)

    def changed(found: re.Match[str]) -> str:
        if found["set"]:
            value = found["quoted"] if found["quoted"] is not None else found["bare"].strip()
            if f"%{variable}%".lower() in value.lower():
                return found[0]
            whole = before + value + after if value else before[:-1] + after[1:]
            # `set` keeps the quotes that are inside its own.
            return f'{found["set"]}"{variable}={whole}"'
        word = "".join(split(found[0]))
        # After `-e` it is a container's variable.
        is_passed_on = line[: found.start()].rstrip().endswith((" -e", " --env"))
        if not word.startswith(f"{variable}=") or "%" in word or is_passed_on:
            return found[0]
        return quote(f"{variable}={before}{word[len(variable) + 1 :]}{after}")

    by_set = (
        rf'(?P<set>(?i:set) +)(?:"(?i:{name})=(?P<quoted>[^"]*)"|(?i:{name})=(?P<bare>[^&|"^]*)(?=[&|]|$))'
    )
    return re.sub(f"{by_set}|{WORD}", changed, line)
