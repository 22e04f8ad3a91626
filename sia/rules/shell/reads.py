"""Which files each program shows, copies or sends, going by its words.

A program that only uses a file, as `ssh -i` uses a key, does not read it in this sense. Nor does one that
only counts or hashes it.
"""

from __future__ import annotations

import re

from sia.rules.shell import marks
from sia.rules.shell.effects import Sieve, Source
from sia.rules.shell.launchers import SHELLS
from sia.rules.shell.options import parse
from sia.rules.shell.state import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.effects import Command
    from sia.rules.shell.options import Options
    from sia.rules.shell.state import State


_SHOWERS = (
    "cat tac nl head tail less more most bat batcat view vi vim nvim nano emacs ed strings od xxd hexdump hd "
    "base64 base32 basenc uuencode cut paste join comm sort rev fold fmt pr column expand unexpand shuf iconv "
    "split csplit zcat bzcat xzcat zless get-content gc"
)
_OPENED = (
    r"""(?:\bopen|readFile(?:Sync)?|read_?[tT]ext(?:File)?|File\.read(?:lines)?|file_get_contents|dotenv_values)"""
    r"""\(\s*['"]([^'"\n]{1,300})['"](?!\s*,\s*(?:mode\s*=\s*)?['"][wax])|Path\(['"]([^'"\n]{1,300})['"]\)\.read_"""
)


def _named(words: list[str]) -> list[Source]:
    return [Source(word) for word in words if word != "-"]


def _loaded(command: Command, options: Options) -> list[Source]:
    return [Source(word, only_loads=True) for word in options.operands[:1]]


def _compared(command: Command, options: Options) -> list[Source]:
    if options.has("q", "brief"):
        return []
    return [Source(word, Sieve() if options.has("r", "recursive") else None) for word in options.operands]


def _filtered(command: Command, options: Options) -> list[Source]:
    """The first operand is a program, unless a flag gave one."""
    if options.has("in-place") or "inplace" in options.values("include"):
        return []
    is_given = options.has("expression", "source", "file", "e", "E")
    if command.program in ("perl", "ruby") and (options.has("i") or not options.has("n", "p")):
        return []
    files = options.operands[0 if is_given else 1 :]
    return _named([word for word in files if command.program != "awk" or "=" not in word])


def _searched(command: Command, options: Options) -> list[Source]:
    if options.has("files-with-matches", "files-without-match", "quiet", "count", "files"):
        return []
    is_grep, first = command.program.endswith("grep"), 0 if options.has("regexp", "file") else 1
    patterns = options.values("regexp") + options.operands[:first]
    is_known = not options.has("invert-match", "file") and not any(map(marks.has_unknown, patterns))
    globs = [marks.as_glob(each) for each in options.values("glob", "include")]
    sieve = Sieve([marks.as_text(each) for each in patterns] if is_known else [])
    sieve.is_fixed = options.has("fixed-strings")
    sieve.ignores_case = options.has("ignore-case", "S", "smart-case")
    sieve.included = [each for each in globs if not each.startswith("!")]
    sieve.excluded = [each[1:] for each in globs if each.startswith("!")]
    sieve.excluded += map(marks.as_glob, options.values("exclude", "exclude-dir"))
    sieve.enters_folders = not is_grep or options.has("recursive")
    if not is_grep:
        freed = sum(name in ("u", "unrestricted") for name, _ in options.flags)
        sieve.skips_hidden = not (freed > 1 or options.has("hidden") or sieve.included)
        sieve.skips_ignored = not (freed or options.has("no-ignore", "no-ignore-vcs") or sieve.included)
        sieve.included += [f"*.{kind}" for kind in options.values("type")]
    searches_here = sieve.enters_folders and (is_grep or not command.feeders)
    return [Source(word, sieve) for word in options.operands[first:] or ["."] * searches_here]


def _copied(command: Command, options: Options) -> list[Source]:
    sources = options.operands if options.has("target-directory") else options.operands[:-1]
    return _named([word for word in sources if ":" not in word.partition("/")[0]])


def _packed(command: Command, options: Options) -> list[Source]:
    if command.program == "zip":
        end = next((at for at, word in enumerate(command.words) if word in ("-x", "--exclude")), None)
        return _named(parse("zip", command.words[1:end]).operands[1:])
    from sia.rules.shell.writes import tar_options

    options = tar_options(command.words[1:])
    folder = joined(command.folder, options.value("directory") or ".")
    members = options.operands if options.has("create", "append", "update") else []
    return [Source(joined(folder, word)) for word in members]


def _sent(command: Command, options: Options) -> list[Source]:
    bodies = options.values("data", "data-binary", "data-urlencode", "json", "form", "header")
    attached = [word.replace("=<", "=@").partition("@") for word in bodies]
    files = [path.partition(";")[0] for name, _, path in attached if "=" not in name[:-1] and " " not in name]
    files += [word[7:] for word in options.operands if word.startswith("file://")]
    return _named(files + options.values("upload-file", "post-file", "body-file"))


def _openssl(command: Command, options: Options) -> list[Source]:
    words = command.words
    is_shown = words[1:2] in (["rsa"], ["ec"], ["pkey"], ["pkcs8"], ["pkcs12"], ["base64"], ["enc"])
    is_quiet = options.has("pubout", "noout", "out", "nokeys") and not options.has("text")
    return _named(options.values("in")) if is_shown and not is_quiet else []


def _inline(command: Command, options: Options) -> list[Source]:
    """Only the plainest way for a one-line program to open a file is seen."""
    code = options.value("c", "e", "eval", "print", "r") or ""
    found = _filtered(command, options) if command.program == "ruby" else []
    if any(sign in code for sign in ("open(", "read", "file_get", "dotenv_values")):
        import re

        found += _named([opened or path for opened, path in re.findall(_OPENED, code[:20_000])])
    return found


def _git(command: Command, options: Options) -> list[Source]:
    from sia.rules.shell import git_command

    return _named(git_command.shown(command))


_READERS: dict[str, Callable[[Command, Options], list[Source]]] = {
    **dict.fromkeys(_SHOWERS.split(), lambda _, options: _named(options.operands)),
    **dict.fromkeys(["source", "."], _loaded),
    "uniq": lambda _, options: _named(options.operands[:1]),
    **dict.fromkeys(["diff", "sdiff", "colordiff", "vimdiff"], _compared),
    **dict.fromkeys(["sed", "awk", "perl", "jq", "yq"], _filtered),
    **dict.fromkeys(["grep", "zgrep", "rg", "ag", "ack"], _searched),
    **dict.fromkeys(["cp", "install", "rsync", "scp"], _copied),
    **dict.fromkeys(["tar", "zip"], _packed),
    **dict.fromkeys(["curl", "wget"], _sent),
    **dict.fromkeys(["python", "node", "ruby", "php"], _inline),
    "gzip": lambda _, options: _named(options.operands) if options.has("stdout") else [],
    "dd": lambda _, options: _named([word[3:] for word in options.operands if word.startswith("if=")]),
    "xargs": lambda _, options: _named(options.values("arg-file")),
    "openssl": _openssl,
    "git": _git,
}


def sources(command: Command) -> list[Source]:
    program = command.program
    if program not in _READERS:
        return []
    key = {"zgrep": "grep", "ag": "rg", "ack": "rg"}.get(program, program)
    stop = program in ("perl", "ruby", "python", "node", "php", "xargs")
    options = parse(key, command.words[1:], stop=stop)
    return [] if options.has("help", "dry-run") else _READERS[program](command, options)


_PRINTERS = ("echo", "printf", "print", "cat", "tee", "base64", "xxd", "od", "rev", "tr", "head", "tail")
_LISTERS = ("export", "declare", "typeset", "readonly", "local")
_ONE_LINERS = ("python", "node", "bun", "deno", "ruby", "perl", "php", "awk", "jq")
_ENVIRONMENT = r"environ\b|getenv|(?:process|Deno|Bun)\.env|\bENV(?:IRON)?\b|^env\b"
_OUTPUT = r"print|console\.|puts|echo|\bsay\b|\bpp? |write|dump"


def _traces(command: Command) -> bool:
    """With -x or -v, a shell prints each assignment as it reads it."""
    if command.program != "set" and command.program not in SHELLS:
        return False
    return any(re.fullmatch(r"-[a-z]*[xv][a-z]*|xtrace|verbose", word) for word in command.words[1:4])


def _prints_a_variable(command: Command, state: State, fed: str) -> bool:
    said = " ".join([*command.words, fed])
    if marks.UNSET in said:
        return True
    # `set -u` and `${NAME:-other}` leave no mark. What is still spelt out was quoted.
    named = re.finditer(r"\$\{?(!?[A-Za-z_]\w*+)(?!:?\+)", command.source)
    return any(each[1] not in (*state.variables, "PWD", "RANDOM") and each[0] not in said for each in named)


def _shows(command: Command, state: State, fed: str) -> bool:
    program, words = command.program, command.words[1:]
    if program in ("env", "printenv", "envsubst") or (program == "set" and not words):
        return True
    if program in _LISTERS:
        return "-p" in words or ("=" not in command.source and all(word[:1] == "-" for word in words))
    if any(word.startswith("/proc/") and word.endswith("/environ") for word in words):
        return True
    if program in _ONE_LINERS and any(re.search(_ENVIRONMENT, each) for each in (*words, fed)):
        return program == "jq" or bool(re.search(_OUTPUT, " ".join([*words, fed, ""]))) or "-p" in words
    return program in _PRINTERS and _prints_a_variable(command, state, fed)


def shows_environment(command: Command, state: State, fed: str, earlier: list[Command]) -> bool:
    """`fed` is the command's standard input."""
    traced = earlier[-200:] if command.program in ("source", ".") else []
    return _shows(command, state, fed) or any(map(_traces, [command, *traced]))
