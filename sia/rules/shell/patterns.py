"""Patterns for blocked commands. A pattern is written as the command is: `git push --force`."""

from __future__ import annotations

from sia.rules.shell import hazards, marks
from sia.rules.shell.effects import Command, program_of
from sia.rules.shell.options import Options, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from sia.rules.shell.effects import Script


# By program and the words before it, the usual spelling of a word.
_SYNONYMS = {
    "npm": {"i": "install", "add": "install", "rm": "uninstall", "remove": "uninstall", "un": "uninstall"}
    | {"run-script": "run", "t": "test"},
    "pnpm": {"i": "install", "rm": "remove", "uninstall": "remove"},
    "kubectl delete": {"ns": "namespace", "namespaces": "namespace", "po": "pod", "pods": "pod"}
    | {"deploy": "deployment", "deployments": "deployment", "svc": "service", "services": "service"},
    "helm": {"delete": "uninstall", "del": "uninstall", "un": "uninstall"},
}
_IMPLIED = {
    ("git push", "mirror"): ("force",),
    ("git branch", "D"): ("delete", "force"),
    ("git branch", "M"): ("move", "force"),
}
HOOKED = ("commit", "push", "merge", "pull", "rebase", "am")


def _find(words: list[str]) -> Options:
    from sia.rules.shell.find_command import Search

    search, options = Search(Command(words, "/", "")), Options()
    options.operands = search.starts
    options.flags = [(name.lstrip("-"), value) for name, value in search.terms if name.startswith("-")]
    return options


def _last_word(flags: list[tuple[str, str | None]]) -> list[tuple[str, str | None]]:
    """git lets a later `--no-x` undo `--x`, and the other way round."""
    last = {name.removeprefix("no-"): name for name, _ in flags}
    return [flag for flag in flags if last[flag[0].removeprefix("no-")] == flag[0]]


def _git(options: Options, environment: dict[str, str]) -> None:
    subcommand, *rest = options.operands or [""]
    implied = [each for name, _ in options.flags for each in _IMPLIED.get((f"git {subcommand}", name), ())]
    options.flags = [flag for flag in options.flags if flag[0] not in ("D", "M") or subcommand != "branch"]
    if subcommand == "push":
        implied += ["force" for word in rest if word.startswith("+")]
        implied += ["delete" for word in rest if word.startswith(":") and word[1:]]
        options.operands = [word.removeprefix("+") for word in options.operands]
        options.operands += [
            word.rpartition(":")[2].removeprefix("refs/heads/") for word in rest if ":" in word
        ]
    settings = options.values("c", "config-env")
    settings += [value for name, value in environment.items() if name.startswith("GIT_CONFIG_")]
    if subcommand in HOOKED and any(
        each.lower().lstrip("'").startswith("core.hookspath") for each in settings
    ):
        implied.append("no-verify")
    options.flags = _last_word(options.flags) + [(name, None) for name in implied]


def meaning(words: list[str], environment: dict[str, str]) -> Options:
    program = program_of(words[0])
    options = _find(words) if program == "find" else parse(program, words[1:])
    operands = [marks.as_text(word) for word in options.operands]
    if program == "kubectl" and operands[:1] == ["delete"]:
        operands = [piece for word in operands for piece in word.split("/", 1)]
    for position, word in enumerate(operands[:2]):
        operands[position] = _SYNONYMS.get(" ".join([program, *operands[:position]]), {}).get(word, word)
    if program in ("terraform", "tofu") and operands[:1] == ["apply"] and options.has("destroy"):
        operands[0] = "destroy"
    options.operands = operands
    if program == "git":
        _git(options, environment)
    return options


NAMED = {
    "builtin:download-to-shell": hazards.download_to_shell,
    "builtin:remove-project": hazards.remove_project,
    "builtin:discard-work": hazards.discard_work,
}
_LONGEST = 500
# To these a flag that they do not know is text, or an error. They never act on it.
_ONLY_MENTION = frozenset(
    [
        *(
            "echo",
            "printf",
            "grep",
            "rg",
            "ag",
            "ack",
            "test",
            "[",
            ":",
            "true",
            "false",
            "man",
            "help",
            "alias",
        ),
        *("cat", "sed", "awk", "jq", "which", "type", "set", "export", "eval", "trap", "sia"),
    ]
)
# These take a list of things in any order, where most programs take a subcommand first.
_NO_SUBCOMMAND = frozenset(
    [
        *(
            "rm",
            "rmdir",
            "cp",
            "mv",
            "ln",
            "cat",
            "less",
            "head",
            "tail",
            "touch",
            "mkdir",
            "chmod",
            "chown",
            "dd",
        ),
        *(
            "tee",
            "kill",
            "pkill",
            "killall",
            "make",
            "mvn",
            "gradle",
            "gradlew",
            "curl",
            "wget",
            "ssh",
            "scp",
        ),
        *("rsync", "find", "sed", "psql", "mysql", "sqlite3", "redis-cli", "pytest", "rake", "shred"),
    ]
)
# After these comes a second subcommand.
_GROUPS = frozenset(
    [
        *("gh", "glab", "aws", "gcloud", "az", "git stash", "git remote", "git worktree", "git submodule"),
        *(
            "git reflog",
            "docker system",
            "docker compose",
            "docker volume",
            "docker image",
            "docker container",
        ),
        *("docker network", "npm run", "kubectl delete", "terraform state", "terraform workspace"),
    ]
)


def _stages(pattern: str) -> list[list[str]]:
    """The words of each command in `a | b`."""
    if "'" not in pattern and '"' not in pattern:
        return [stage.split() for stage in pattern.split("|")]
    import re

    stages: list[list[str]] = [[]]
    for token in re.findall(r"""\||(?:[^\s'"|]|'[^']*'|"[^"]*")+|['"]""", pattern):
        if token == "|":
            stages.append([])
        else:
            stages[-1].append(re.sub(r"""'([^']*)'|"([^"]*)\"""", r"\1\2", token))
    return stages


def problem(pattern: str) -> str | None:
    """Why the text cannot be used as a pattern."""
    pattern = pattern.strip()
    if not pattern:
        return "it is empty"
    if pattern.startswith("builtin:"):
        return None if pattern in NAMED else f"the named patterns are {', '.join(NAMED)}"
    if len(pattern) > _LONGEST:
        return f"it is longer than {_LONGEST} characters"
    bare = pattern.split()
    if "\n" in pattern or "||" in pattern or any(word in ("&&", "&") or word.endswith(";") for word in bare):
        return "it holds more than one command; give each its own pattern"
    if "$(" in pattern or "`" in pattern or any(word.lstrip("12&").startswith(("<", ">")) for word in bare):
        return "it holds a substitution or a redirect; protect the path with never_touch instead"
    return next(filter(None, map(_stage_problem, _stages(pattern))), None)


def _stage_problem(words: list[str]) -> str | None:
    if not words:
        return "a | needs a command on each side"
    if "'" in words or '"' in words:
        return "a quote is not closed"
    if words[0].startswith("-") and not all(word.startswith("-") and word.strip("-") for word in words):
        return "it must start with a program, or hold only flags"
    if not words[0].strip("*?") or not program_of(words[0]):
        return "it must start with a program's name"
    if words[0].startswith("^") or any("\\s" in word for word in words):
        return "it looks like a regular expression; write it as the command, with * for any text"
    if "=" in words[0] and not words[0].startswith("-"):
        return "it must start with a program, not with a variable"
    return None


def _has_flags(wanted: Options, given: Options) -> bool:
    if given.has("help") and not wanted.has("help"):
        return False
    return all(
        any(
            name == other and (not value or marks.matches(value, marks.as_text(its or "")))
            for other, its in given.flags
        )
        for name, value in wanted.flags
    )


def _same_word(glob: str, word: str) -> bool:
    return marks.matches(glob, word) or marks.matches(
        glob.rstrip("/"), word.removeprefix("./").rstrip("/") or "\0"
    )


def _has_operands(program: str, wanted: list[str], given: Options) -> bool:
    fixed = 0 if program in _NO_SUBCOMMAND else 1
    fixed += program in _GROUPS or " ".join([program, *wanted[:1]]) in _GROUPS
    matched = 0
    for position, word in enumerate(given.operands):
        if matched == len(wanted):
            break
        # `rm -rf *` means the star itself: as a glob it would say no more than `rm -rf`.
        if word == "*" if (wanted[matched], program) == ("*", "rm") else _same_word(wanted[matched], word):
            matched += 1
        elif matched < fixed and not word.startswith("+") and not _may_be_value(program, position, given):
            return False
    return matched == len(wanted)


def _may_be_value(program: str, position: int, given: Options) -> bool:
    # Every flag of git's own that takes a value is in the table.
    return position in given.doubtful and program != "git"


def _with_flags(words: list[str], script: Script) -> Iterator[Command]:
    for command in script.commands:
        if command.program in _ONLY_MENTION:
            continue
        given = _meaning(command, command.words)
        subcommand = given.operands[:1]
        if command.program == "git" and "--no-verify" in words and not set(subcommand) & set(HOOKED):
            continue
        if given.flags and _has_flags(meaning([command.program, *subcommand, *words], {}), given):
            yield command


def _meaning(command: Command, words: list[str]) -> Options:
    if words is not command.words:
        return meaning(words, {})
    if command.meaning is None:
        command.meaning = meaning(words, command.environment)
    return command.meaning


def _as_typed(words: list[str], script: Script) -> Iterator[Command]:
    """A pattern in the words of PowerShell or cmd.exe, where case does not count and a name may be an alias."""
    from sia.rules.windows_shells import binding

    if words[0] in binding.ALSO_PROGRAMS and not any(
        word[1:2].isupper() or word[:1] == "/" for word in words
    ):
        return
    spellings = (binding.spelled_out(words), [word.lower().replace("\\", "/") for word in words])
    for command in script.translated:
        name, *given = map(marks.as_text, command.typed)
        for first, *wanted in spellings:
            is_same = marks.matches(first, name) or binding.cmdlet_named(first) == binding.cmdlet_named(name)
            if is_same and all(any(_same_word(word, each) for each in given) for word in wanted):
                yield command


def _matching(words: list[str], script: Script) -> Iterator[Command]:
    if not words:
        return
    if words[0].startswith("-"):
        yield from _with_flags(words, script)
        return
    program = program_of(words[0])
    if program == "python" and words[1:2] == ["-m"] and words[2:]:
        yield from _matching(words[2:], script)
        return
    if script.translated:
        yield from _as_typed(words, script)
    uses = script.uses_of(program)
    if "*" in program or "?" in program:
        uses = [use for use in script.uses() if marks.matches(program, program_of(use[1][0]))]
    wanted = meaning(words, {}) if uses else None
    for command, its_words in uses:
        given = _meaning(command, its_words)
        if wanted and _has_flags(wanted, given) and _has_operands(program, wanted.operands, given):
            yield command


def _fed_by(sources: set[Command], script: Script) -> set[Command]:
    """Feeders come earlier in the list, so one pass follows a pipe of any length."""
    fed: set[Command] = set()
    for command in script.commands:
        if any(feeder in sources or feeder in fed for feeder in command.feeders):
            fed.add(command)
    return fed


def find(pattern: str, script: Script, root: str) -> Command | None:
    """The first command that the pattern blocks."""
    if named := NAMED.get(pattern.strip()):
        return named(script, root)
    first, *later = _stages(pattern)
    found = _matching(first, script)
    for words in later:
        sources = set(found)
        fed = _fed_by(sources, script) if sources else sources
        found = iter([command for command in _matching(words, script) if command in fed] if fed else [])
    return next(found, None)
