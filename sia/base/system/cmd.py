"""The syntax of cmd.exe, as `Shell` in `check_shell.py` describes it. Only text, so any system can test it."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

# cmd.exe takes 8,191 characters. SIA adds its own, and so does a batch file such as npx.cmd that passes them on.
LONGEST_COMMAND = 6_000
LONGEST_FILTER = 800
# A word, which an operator ends unless it is in quotes or follows a caret.
WORD = r"""(?:[^\s"^&|()<>]|\^.|"[^"]*")++"""
# Nothing escapes `%` inside quotes. An empty slice of %cd% after each one leaves no name between two of them.
_PERCENT = "%%cd:~,%"
_BEGUN = "sia-step-begun"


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
    return "%" not in line and not re.search(r'[&|<>()^\n"]', re.sub(r'"[^"]*"', "", line.strip()))


def steps(line: str) -> list[str]:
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


def marking(chain: Sequence[str], past: Collection[int], mark: str) -> str:
    """One line of cmd.exe cannot both report a failure and keep its exit code, so each step says that it begins.

    `&&` can miss the failure of a batch file such as npm.cmd, which `errorlevel` shows. A crash makes that negative.
    """
    line = chain[0]
    for index, step in enumerate(chain[1:], 1):
        if index - 1 in past:
            tests = ("errorlevel 1", "not errorlevel 0")
            line += "".join(f"& (if {test} echo {mark} {index - 1})" for test in tests)
            # A child that succeeds sets `errorlevel` back, which `echo` alone does not.
            line += f"& cmd /d /c echo {_BEGUN} {index}&& {step}"
        else:
            line += f"&& if not errorlevel 1 echo {_BEGUN} {index}&& {step}"
    return line


def marked(output: str, exit_code: int | None, count: int, mark: str) -> tuple[str, int | None]:
    begun = rf"{_BEGUN} (\d+) *\n"
    last = max(map(int, re.findall(begun, output)), default=0)
    output = re.sub(rf"({mark} \d+) +\n", r"\1\n", re.sub(f"(?m)^{begun}", "", output))
    output = re.sub(begun, "\n", output)
    if exit_code is None:
        return output, None
    if exit_code or last < count - 1:
        output += f"\n{mark} {last}\n"
    return output, exit_code or int(bool(re.search(rf"{mark} \d+\n", output)))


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
        if not word.startswith(f"{variable}=") or re.search(r"[%\r\n]", word) or is_passed_on:
            return found[0]
        return quote(f"{variable}={before}{word[len(variable) + 1 :]}{after}")

    by_set = (
        rf'(?P<set>(?i:set) +)(?:"(?i:{name})=(?P<quoted>[^"]*)"|(?i:{name})=(?P<bare>[^&|"^]*)(?=[&|]|$))'
    )
    return re.sub(f"{by_set}|{WORD}", changed, line)


def with_paths(line: str, change: Callable[[str], str]) -> str:
    def changed(word: re.Match[str]) -> str:
        # The temporary folder is in the user's, whose name may have a space where the project's path has none.
        found = change(word[0])
        needs_quotes = found != word[0] and '"' not in found and re.search(r"[ &()^]", found)
        return f'"{found}"' if needs_quotes else found

    return re.sub(WORD, changed, line)


def setting(line: str, variables: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """A line is too short to set them itself."""
    return line, dict(variables)


def unsetting(line: str, names: Sequence[str]) -> str:
    return "".join(f'set "{name}="& ' for name in names) + line


def own_script(folder: str, name: str) -> str:
    return name
