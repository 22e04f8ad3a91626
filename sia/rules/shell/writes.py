"""Which files each program writes, going by its words."""

from __future__ import annotations

from sia.rules.shell import marks
from sia.rules.shell.destinations import may_be_folder, moved, placements, somewhere_in
from sia.rules.shell.effects import Target
from sia.rules.shell.options import parse
from sia.rules.shell.state import joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sia.rules.shell.effects import Command
    from sia.rules.shell.options import Options

    Content = Callable[[str], str]

_REMOVERS = ("rm", "rmdir", "unlink", "shred", "rimraf", "trash")
_COMPRESSORS = ("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz")
# A formatter's subcommands, if it has any, and the flags that make it write, if it needs one.
_FORMATTERS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "black": ((), ()),
    "isort": ((), ()),
    "rustfmt": ((), ()),
    "dos2unix": ((), ()),
    "unix2dos": ((), ()),
    "prettier": ((), ("write",)),
    "eslint": ((), ("fix",)),
    "stylelint": ((), ("fix",)),
    "markdownlint": ((), ("fix",)),
    "gofmt": ((), ("w",)),
    "goimports": ((), ("w",)),
    "shfmt": ((), ("write",)),
    "autopep8": ((), ("in-place",)),
    "yapf": ((), ("in-place",)),
    "clang-format": ((), ("i",)),
    "rubocop": ((), ("a", "A", "autocorrect", "autocorrect-all")),
    "biome": (("format", "check", "lint"), ("write",)),
    "ruff": (("format", "check"), ("fix",)),
    "terraform": (("fmt",), ()),
    "tofu": (("fmt",), ()),
    "deno": (("fmt",), ()),
}


def _remove(command: Command, options: Options, content: Content) -> list[Target]:
    whole = options.has("recursive") or command.program in ("rimraf", "trash")
    return [Target(word, whole=whole, removes=True) for word in options.operands]


def _operands(command: Command, options: Options, content: Content) -> list[Target]:
    text = content("-") if command.program in ("tee", "sponge") else None
    return [Target(word, text=text) for word in options.operands]


def _attributes(command: Command, options: Options, content: Content) -> list[Target]:
    # In `chmod -x file` the mode looks like a flag.
    has_mode = options.has("reference") or (command.program == "chmod" and options.has(*"rwxXst"))
    return [Target(word, whole=options.has("recursive")) for word in options.operands[0 if has_mode else 1 :]]


def _copy(command: Command, options: Options, content: Content) -> list[Target]:
    program, operands = command.program, options.operands
    if program == "install" and options.has("directory"):
        return _operands(command, options, content)
    if program in ("rsync", "scp") and (not operands or ":" in operands[-1].partition("/")[0]):
        return []
    if program == "ln" and len(operands) == 1 and not options.has("target-directory"):
        operands.append(".")
    if program == "ln" and options.has("no-dereference"):
        options.flags.append(("no-target-directory", None))
    recursive = program != "ln" and options.has("recursive", "archive", "r")
    placed = placements(options, command.folder, by_content=program == "rsync")
    found = [
        Target(to, whole=recursive and may_be_folder(source, command.folder), text=content(source))
        for source, to in placed
    ]
    if options.has("delete") and operands[1:] and operands[0].endswith("/"):
        found.append(Target(operands[-1], whole=True))
    if options.has("remove-source-files"):
        found += [Target(source, whole=True, removes=True) for source in operands[:-1]]
    return found


def _replacements(scripts: list[str]) -> str | None:
    """The new text in `s/old/new/`, and in sed's `a`, `i` and `c`."""
    import re

    found = []
    for script in (script[:5000] for script in scripts[:20]):
        found += [
            each[2]
            for each in re.finditer(
                r"(?<![a-z])s([/|#,@:!~])(?:\\.|(?!\1)[^\\])*\1((?:\\.|(?!\1)[^\\])*)\1", script
            )
        ]
        found += re.findall(r"(?s)^(?:\d+|\$|/(?:\\.|[^/\\])*/)\s*[aic]\\?\s*(.+)", script)
    return "\n".join(re.sub(r"\\([^\w])", r"\1", each).replace("\\n", "\n") for each in found) or None


def _in_place(command: Command, options: Options, content: Content) -> list[Target]:
    program, words = command.program, command.words[1:]
    if program == "sed" and "" in words:
        # BSD sed takes the backup suffix as a word of its own.
        options = parse(program, [word for word in words if word])
    if not (options.has("in-place", "i") or (program == "awk" and "inplace" in options.values("include"))):
        return []
    scripts, files = options.values("expression", "e", "E", "source"), options.operands
    if program == "yq" and files[:1] in (["e"], ["eval"]):
        files = files[1:]
    if not scripts and not options.has("file"):
        scripts, files = files[:1], files[1:]
    text = _replacements(scripts) if program in ("sed", "perl") else None
    return [Target(word, text=text) for word in files if program != "awk" or "=" not in word]


def _dd(command: Command, options: Options, content: Content) -> list[Target]:
    return [Target(word[3:]) for word in options.operands if word.startswith("of=")]


def _output(command: Command, options: Options, content: Content) -> list[Target]:
    second = options.operands[1:2] if command.program == "uniq" else []
    return [Target(word) for word in options.values("output") + second]


def _download(command: Command, options: Options, content: Content) -> list[Target]:
    folder = options.value("output-dir", "directory-prefix") or "."
    named = options.values("output", "output-document")
    if options.has("remote-name") or (command.program == "wget" and not named and not options.has("spider")):
        named += [
            url.partition("?")[0].partition(marks.QUESTION)[0].rpartition("/")[2] or "index.html"
            for url in options.operands
        ]
    logs = options.values("dump-header", "cookie-jar", "output-file", "append-output")
    saved = [
        word if folder == "." or word.startswith("/") else f"{folder}/{word}" for word in named if word != "-"
    ]
    return [Target(word) for word in saved + logs if word != "-"]


def _unpacked(command: Command, into: str | None, members: list[str]) -> list[Target]:
    if members:
        return [Target(f"{into or '.'}/{member}", whole=True) for member in members]
    return (
        [Target(into, whole=True)] if into and into.strip("./") else somewhere_in(into or ".", command.folder)
    )


def tar_options(words: list[str]) -> Options:
    if words and not words[0].startswith("-"):
        values = iter(words[1:])
        spread = [
            [f"-{letter}", *([next(values, "")] if letter in "fCTX" else [])] for letter in words[0][:20]
        ]
        words = [word for flag in spread for word in flag] + list(values)
    return parse("tar", words)


def _tar(command: Command, options: Options, content: Content) -> list[Target]:
    options = tar_options(command.words[1:])
    if options.has("extract"):
        return (
            []
            if options.has("to-stdout")
            else _unpacked(command, options.value("directory"), options.operands)
        )
    archives = options.values("file") if options.has("create", "append", "update", "delete") else []
    removed = options.operands if options.has("remove-files") else []
    return [Target(word) for word in archives if word != "-"] + [
        Target(word, whole=True, removes=True) for word in removed
    ]


def _unzip(command: Command, options: Options, content: Content) -> list[Target]:
    return [] if options.has(*"ltpvcZ") else _unpacked(command, options.value("d"), options.operands[1:])


def _compress(command: Command, options: Options, content: Content) -> list[Target]:
    options = parse("gzip", command.words[1:])
    if options.has("stdout", "list", "test"):
        return []
    is_packing = not options.has("decompress") and "un" not in command.program
    suffix = {"g": ".gz", "b": ".bz2"}.get(command.program[0], ".xz")
    files = [word for word in options.operands if word != "-"]
    made = [Target(word + suffix if is_packing else word.removesuffix(suffix)) for word in files]
    return made + [
        Target(word, whole=options.has("recursive"), removes=True)
        for word in files
        if not options.has("keep")
    ]


def _patch(command: Command, options: Options, content: Content) -> list[Target]:
    from sia.rules.shell import destinations

    if command.program != "patch":
        return destinations.of_patch_envelope(next(iter(command.words[1:]), None) or content("-"))
    folder = options.value("directory") or "."
    text = content(options.value("input") or next(iter(options.operands[1:]), "-"))
    found = destinations.of_unified_diff(text, options.value("strip"), folder)
    named = options.value("output") or next(iter(options.operands), None)
    if named or (found[0].word == marks.UNKNOWN and folder != "."):
        return [
            Target(joined(joined(command.folder, folder), named or "."), whole=not named, text=found[0].text)
        ]
    return found


def _format(command: Command, options: Options, content: Content) -> list[Target]:
    subcommands, flags = _FORMATTERS[command.program]
    paths = options.operands[bool(subcommands) :]
    if (subcommands and next(iter(options.operands), "") not in subcommands) or options.has("check", "diff"):
        return []
    if flags and not options.has(*flags) and (command.program, options.operands[:1]) != ("ruff", ["format"]):
        return []
    if folder := options.value("chdir"):
        paths = [f"{folder}/{path}" for path in paths or ["."]]
    if paths == ["."] or (subcommands and not paths):
        return somewhere_in(".", command.folder)[1:]
    # Run on the whole project, a formatter names no path: its own configuration decides what it touches.
    return [Target(marks.activate(path), whole=True) for path in paths if path.strip("./") and path != "-"]


_WRITERS: dict[str, Callable[[Command, Options, Content], list[Target]]] = {
    **dict.fromkeys(_REMOVERS, _remove),
    **dict.fromkeys(_COMPRESSORS, _compress),
    **dict.fromkeys(_FORMATTERS, _format),
    **dict.fromkeys(["touch", "mkdir", "truncate", "tee", "sponge", "mkfifo"], _operands),
    **dict.fromkeys(["chmod", "chown", "chgrp"], _attributes),
    **dict.fromkeys(["cp", "install", "rsync", "scp", "ln"], _copy),
    **dict.fromkeys(["sed", "perl", "ruby", "awk", "yq"], _in_place),
    **dict.fromkeys(["patch", "apply_patch", "applypatch"], _patch),
    **dict.fromkeys(["curl", "wget"], _download),
    **dict.fromkeys(["sort", "uniq"], _output),
    "mv": lambda command, options, _: moved(options, command.folder),
    "zip": lambda _, options, __: [Target(word) for word in options.operands[:1] if word != "-"],
    "ed": lambda _, options, content: [
        Target(word) for word in options.operands if "\nw" in "\n" + content("-")
    ],
    "dd": _dd,
    "tar": _tar,
    "unzip": _unzip,
}


def targets(command: Command, content: Content) -> list[Target]:
    program = command.program
    if program == "git":
        from sia.rules.shell import git_command

        return git_command.targets(command, content)
    if program == "find":
        from sia.rules.shell.find_command import Search

        return Search(command).targets()
    if program not in _WRITERS:
        return []
    options = parse(program, command.words[1:], stop=program in ("perl", "ruby"))
    return [] if options.has("help", "dry-run") else _WRITERS[program](command, options, content)
