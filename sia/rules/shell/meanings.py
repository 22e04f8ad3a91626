"""What a command asks for, with its other spellings folded into the usual one."""

from __future__ import annotations

from sia.rules.shell import marks
from sia.rules.shell.options import Options, parse
from sia.rules.shell.shapes import Command, program_of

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
    from sia.rules.shell.finding import Search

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
