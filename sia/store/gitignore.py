"""Having git ignore the parts of the store that are rebuilt, and keep the parts that must be committed."""

from __future__ import annotations

import os

from sia.base import git
from sia.store.layout import CONFIG_PATH, FOLDER, POLICY_PATH

IGNORED = ("cache/", "local/", "project.lock", "state.json", "rules.json", "events.jsonl", "skills.json")
# A rule in `.sia/.gitignore` outranks those of the project, of the clone and of the user.
_KEPT = (
    ".gitignore",
    ".gitattributes",
    "config.json",
    "policy.yml",
    "log/",
    "log/*.json",
    "runs/",
    "runs/**/",
    "runs/**/*.md",
    "runs/**/*.json",
)
_SAMPLES = (
    *(f"{FOLDER}/.gitignore", CONFIG_PATH, POLICY_PATH, f"{FOLDER}/log/any.json"),
    *(f"{FOLDER}/runs/any/tasks/any/{name}" for name in ("brief.md", "receipts/any.json")),
)


# GitHub reads the first and GitLab the second. Neither changes what git itself shows.
_FOLDED = "linguist-generated=true gitlab-generated=true"
ATTRIBUTES = f"# Reviews fold the log.\n/log/*.json {_FOLDED}\n/checkpoints/* {_FOLDED}\n"


def unlisted(ignore_file: str) -> list[str]:
    return [f"/{name}" for name in IGNORED if f"/{name}" not in ignore_file.splitlines()]


def completed(ignore_file: str) -> str:
    """`.sia/.gitignore` with every line that it needs. What is kept goes first, so a line of the user's own wins."""
    lines = ignore_file.splitlines()
    if kept := [f"!/{name}" for name in _KEPT if f"!/{name}" not in lines]:
        lines = ["# Committed, whatever is ignored elsewhere.", *kept, *lines]
    if absent := unlisted(ignore_file):
        lines += ["# Rebuilt from the log, or this checkout's own.", *absent]
    return "\n".join([*lines, ""]) if kept or absent else ignore_file


def read(root: str) -> str:
    """`.sia/.gitignore` as git reads it: never through a link, and never as UTF-16."""
    path = os.path.join(root, FOLDER, ".gitignore")
    if os.path.islink(path) or not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def _rule(root: str, path: str) -> tuple[str, str] | None:
    """The file and the pattern that make git ignore `path`."""
    asked = ("check-ignore", "--no-index", "--verbose", "-z", "--stdin")
    fields = os.fsdecode(git.output(root, *asked, feed=os.fsencode(path) + b"\0") or b"").split("\0")
    return (fields[0], fields[2]) if len(fields) > 3 and not fields[2].startswith("!") else None


def hidden(root: str) -> list[str]:
    """Parts of the store that must be committed, and that git ignores."""
    feed = os.fsencode("".join(f"{path}\0" for path in _SAMPLES))
    printed = git.output(root, "check-ignore", "--no-index", "-z", "--stdin", feed=feed)
    found = filter(None, os.fsdecode(printed or b"").split("\0"))
    return list(dict.fromkeys("/".join(path.split("/")[:2]) for path in found))


def _in_clone(root: str) -> str:
    """The store's folder, as a pattern of `.git/info/exclude`."""
    return "".join("\\" * (char in "*?[\\") + char for char in f"/{git.prefix(root)}{FOLDER}/")


def _append(place: str, comment: str, lines: list[str], *, again: bool = False) -> None:
    try:
        os.makedirs(os.path.dirname(place), exist_ok=True)
        with open(place, "a+b") as file:
            file.seek(0)
            held = file.read().splitlines()
            if new := [line for line in map(os.fsencode, lines) if again or line not in held]:
                file.write(b"\n".join([b"", b"# " + comment.encode(), *new, b""]))
    except OSError:
        pass  # the doctor says what is still wrong


def exclude_views(root: str) -> None:
    """On a branch from before `sia init` there is no `.sia/.gitignore`, and `git add -A` would take the views."""
    if common := git.common_directory(root):
        lines = [_in_clone(root) + name for name in IGNORED]
        _append(os.path.join(common, "info", "exclude"), "SIA rebuilds these.", lines)


def caught_by(root: str) -> str | None:
    """The file whose wide rule, such as `.*`, hides the whole store. To name `.sia` or the project is a choice."""
    rule = _rule(root, FOLDER) if git.directory(root) else None
    if rule is None or FOLDER in rule[1].split("/") or (git.prefix(root) and _rule(root, ".")):
        return None
    return rule[0]


def uncover(root: str) -> None:
    """Git does not look inside an ignored folder, so the exception has to stand outside the store."""
    if (source := caught_by(root)) is None:
        return
    is_in_project = os.path.basename(source) == ".gitignore" and not os.path.isabs(source)
    place, comment = os.path.join(root, ".gitignore"), "SIA's store is committed."
    if not is_in_project:
        exclude = os.path.join(git.common_directory(root) or "", "info", "exclude")
        _append(exclude, comment, ["!" + _in_clone(root)], again=True)
    elif not os.path.islink(place):
        _append(place, comment, [f"!/{FOLDER}/"], again=True)
