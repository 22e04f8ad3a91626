"""The syntax of a POSIX shell, as `Shell` in `check_shell.py` describes it."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence

from sia.base.system import quote_for_terminal

WORD = r"""(?:[^\s'"\\;&|()<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")++"""
LONGEST_COMMAND = 30_000
LONGEST_FILTER = 8_000
_TOKEN = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|&&|\|\||<<|[<>|]&|&>|."""
# With one of these, `&&` may not be what decides whether the rest runs.
_UNCLEAR = {"||", ";", "&", "\n", "#", "`", "<<", "'", '"'}


def quote(word: str) -> str:
    return shlex.quote(word)


def split(line: str) -> list[str]:
    return shlex.split(line)


def is_plain(line: str) -> bool:
    bare = re.sub(r"""'[^']*'|"[^"$`\\]*\"""", "", line.strip())
    return not re.search(r"""[;&|<>$`()#\n'"\\]""", bare)


def steps(line: str) -> list[str]:
    found, depth = [""], 0
    for token in re.findall(_TOKEN, line.strip(), re.DOTALL):
        depth += (token == "(") - (token == ")")
        if depth < 0 or (token in _UNCLEAR and (not depth or token not in ("||", ";"))):
            return [line]
        if token == "&&" and not depth:
            found.append("")
        else:
            found[-1] += token
    found = [step.strip() for step in found]
    return found if not depth and all(found) else [line]


def marking(chain: Sequence[str], past: Collection[int], mark: str) -> str:
    lines = [
        f"{{ {step}; }} || {{ sia_code=$?; printf '\\n{mark} {index}\\n'; {'' if index in past else 'exit $sia_code; '}}}"
        for index, step in enumerate(chain)
    ]
    return "; ".join([*lines, 'exit "${sia_code:-0}"'])


def marked(output: str, exit_code: int | None, count: int, mark: str) -> tuple[str, int | None]:
    return output, exit_code


def with_value(line: str, variable: str, before: str = "", after: str = "") -> str:
    line = _with_first(line, variable, before[:-1], before[-1]) if before else line
    return _with_last(line, variable, after) if after else line


def _with_first(line: str, variable: str, value: str, separator: str) -> str:
    quoted = quote_for_terminal(value)
    if quoted != value and re.search(rf"""["'].*{variable}=""", line):
        return line
    return re.sub(rf"(?<![\w$-]){variable}=", lambda found: found[0] + quoted + separator, line)


def _with_last(line: str, variable: str, addition: str) -> str:
    def replace(found: re.Match[str]) -> str:
        sets = found[0].startswith(f"{variable}=") and not re.search(rf"\$\{{?{variable}|`|\$$", found[0])
        # After `-e` it is a container's variable, and SIA's files are not there.
        is_passed_on = line[: found.start()].rstrip().endswith((" -e", " --env"))
        if not sets or is_passed_on:
            return found[0]
        return found[0] + quote(addition[1:] if found[0] == f"{variable}=" else addition)

    return re.sub(WORD, replace, line)


def with_paths(line: str, change: Callable[[str], str]) -> str:
    return change(line)


def setting(line: str, variables: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    changed = ((name, value) for name, value in variables.items() if os.environ.get(name) != value)
    return f"export {' '.join(f'{name}={quote_for_terminal(value)}' for name, value in changed)}; {line}", {}


def unsetting(line: str, names: Sequence[str]) -> str:
    return f"unset {' '.join(names)}; {line}" if names else line


def own_script(folder: str, name: str) -> str:
    return f"./{name}" if os.access(os.path.join(folder, name), os.X_OK) else f"sh {name}"
