"""Steps that would let an agent get round SIA, and that therefore need the person's permission."""

from __future__ import annotations

import os
import re
from itertools import pairwise

from sia.base import git, globs, paths
from sia.base.text import try_read
from sia.hosts import guests
from sia.rules import book
from sia.store.layout import SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.hooks.call import Call
    from sia.rules.scopes import Edit
    from sia.store.store import Store

    # What the person is asked to allow, what that would do, and the step's name for `person.acting`, if it has one.
    Step = tuple[str, str, str]

_KEPT_BY_SIA = (".sia/log", ".sia/checkpoints", ".sia/local", ".sia/cache", ".sia/runs")
_UNREAD = "change {} in a way that SIA cannot read beforehand (the edit tool shows it)"
# Commands that widen what runs or what leaves the machine, with the flag that makes them do so.
FOR_A_PERSON = {
    "orchestrate run": ("--approve-commands", "start workers, which spend money and run unguarded"),
    "pack install": ("--digest", "install a pack"),
    "pack remove": ("", "remove a pack with its rules"),
    "workspace connect": ("", "approve a server that briefs will start"),
    "team join": ("", "join a team hub"),
    "team leave": ("", "leave the team hub"),
    "team accept": ("", "accept a teammate's rule"),
    "team decline": ("", "decline a teammate's rule"),
    "team stats": ("--enable", "send statistics to the team hub"),
    "model allow": ("", "let the project's text and your prompts go to a model"),
    "model label": ("", "label a model's review findings"),
    "bench mine": ("", "run the tests of this project's old commits"),
    "bench run": ("--approve-commands", "start workers, which spend money and run unguarded"),
}
# How the hosts' settings, their scripts and git's hooks call SIA.
_HOOK_CALLS = ("sia hook", '"$sia" hook', '["hook"', "# sia:start")
_MATCHERS = ("sia_", "|mcp__.*)$", "|mcp_.*)$", "|MCP:.*")
# The settings with which a host runs no hooks: in any file, and in these.
_OFF = r'disableAllHooks"\s*:\s*true|chat\.useHooks"\s*:\s*false|"hooksConfig"\s*:[^}]*(?:"enabled"\s*:\s*false|sia hook)'
_OFF_IN = {
    ".codex/config.toml": r"\bhooks\s*=\s*false",
    ".agents/hooks.json": r'"enabled"\s*:\s*false',
    ".kiro/hooks/sia.json": r'"enabled"\s*:\s*false',
}


def without_options(words: Sequence[str]) -> list[str]:
    """The words of a `sia` command, less the options that may come anywhere."""
    pairs = zip(["", *words], words, strict=False)
    return [
        word
        for before, word in pairs
        if before != "--root" and word.partition("=")[0] not in ("--root", "--json")
    ]


def _value(words: Sequence[str], flag: str) -> str | None:
    pairs = zip(["", *words], words, strict=False)
    values = [
        word if before == flag else word[len(flag) + 1 :]
        for before, word in pairs
        if flag in (before, word.partition("=")[0]) and word != flag
    ]
    return values[-1] if values else None


def _rule_named(words: Sequence[str]) -> str | None:
    """By `--id`, or as the one word after the command that is neither a flag nor a flag's value."""
    pairs = pairwise(words[1:])
    alone = (
        word
        for before, word in pairs
        if word[:1] != "-" and (before[:2] != "--" or before == "--" or "=" in before)
    )
    return _value(words, "--id") or next(alone, None)


def _weakens(store: Store, edit: Edit) -> str | None:
    if edit.is_fragment or edit.is_deletion:
        return _UNREAD.format(edit.path)
    from sia.rules import weakening

    return weakening.in_settings(store.root, edit)


def _own_folder(store: Store, edit: Edit) -> str | None:
    """The part of SIA's record that the edit would write."""
    path = globs.fold(edit.path)
    # A report or a review may be left in its task's folder, and deleting the cache loses nothing.
    is_new_paper = paths.contains(".sia/runs", path) and path.endswith(".md")
    if (is_new_paper and not os.path.lexists(os.path.join(store.root, edit.path))) or (
        paths.contains(".sia/cache", path) and edit.is_deletion
    ):
        return None
    return next(
        (
            own
            for own in _KEPT_BY_SIA
            if paths.contains(own, path) or (edit.target.is_folder and path == ".sia")
        ),
        None,
    )


def _of_edit(store: Store, edit: Edit) -> Iterator[Step]:
    path = globs.fold(edit.path)
    subject = f"write {path}"
    if own := _own_folder(store, edit):
        yield subject, f"write SIA's own record ({own}), which only sia commands do", ""
    elif path in SETTINGS and (how := _weakens(store, edit)):
        yield subject, how, ""
    elif path == ".sia/policy.yaml":
        yield subject, "add a policy file that SIA refuses to read", ""
    elif path.startswith(".") and not path.endswith(".md") and _unhooks(store, edit):
        is_unread = edit.before is None and not edit.is_deletion
        yield (
            subject,
            _UNREAD.format(edit.path)
            if is_unread
            else f"change SIA's hooks or switch them off in {edit.path}",
            "",
        )


def _unhooks(store: Store, edit: Edit) -> bool:
    """Every host keeps its hooks in a hidden folder. A line that calls SIA, or matches tools for it, must stay."""
    before = (try_read(os.path.join(store.root, edit.path)) or "") if edit.before is None else edit.before
    after = edit.after or ""
    path = globs.fold(edit.path)
    for off in filter(None, (_OFF, _OFF_IN.get(path))):
        if len(re.findall(off, after)) > len(re.findall(off, before)):
            return True
    # Claude Code's hook stands aside for a host whose own file seems to call SIA.
    if path in guests.OWN_HOOKS.values() and "sia hook" in after.lower() and "sia hook" not in before:
        return True
    if not any(call in before for call in _HOOK_CALLS):
        return False
    # Any line of a plugin can silence it, not only the one that calls SIA.
    if before.startswith("// managed-by-sia-adapter"):
        return after != before
    pieces = (
        piece for line in before.split("\n") for piece in (line.split(",") if len(line) > 400 else [line])
    )
    ours = {
        piece.strip(" \t,") for piece in pieces if any(mark in piece for mark in (*_HOOK_CALLS, *_MATCHERS))
    }
    return any(after.count(piece) < before.count(piece) for piece in ours)


def _of_shared_folders(call: Call) -> Iterator[Step]:
    written = [
        os.path.join(call.event.cwd, write.path)
        for write in (*call.event.writes, *(call.script.writes if call.script else ()))
    ]
    for path in (path for path in written if "sia" in path):
        from sia.store import grants

        for folder in filter(None, (book.clone_log(call.store), os.path.dirname(grants.folder()))):
            if paths.overlap(
                paths.real(path), paths.real(folder)
            ) and "/sia/" in f"{paths.real(path)}/".removeprefix(call.store.root):
                yield f"write {path}", f"write the rules or approvals kept in {folder}", ""


def _of_operation(
    store: Store, name: str, rule_id: object, check: object, is_forced: bool
) -> Iterator[tuple[str, str]]:
    """Each step's name, and what it would do."""
    running = f"run sia {name}"
    if name == "approve":
        yield running, "give an approval"
    elif name == "rule override":
        yield f"override {rule_id}", f"override rule {rule_id}"
    elif name == "rule retire":
        rules = [
            rule for rule in book.compiled(store)["rules"] if rule["severity"] == "high" or rule["enforced"]
        ]
        # An id that the shell has yet to work out could be any of them.
        for rule in (
            rule for rule in rules if rule_id == rule["id"] or not str(rule_id).replace("-", "").isalnum()
        ):
            yield f"retire {rule['id']}", f"retire rule {rule['id']} ({rule['text'][:100]})"
    elif name in ("adapter remove", "git-hooks remove"):
        yield running, f"switch SIA's hooks off with `sia {name}`"
    elif name == "init" and is_forced:
        yield running, "give up the change under way with `sia init --force`"
    elif name == "init" and isinstance(check, str):
        from sia.rules import weakening

        if how := weakening.in_new_check(store, check):
            yield running, how


def _sia_commands(call: Call) -> list[list[str]]:
    commands = call.script.commands if call.script else ()
    found = (without_options(each.argv[1:]) for each in commands if each.program == "sia")
    return [words for words in found if words and {"--help", "-h"}.isdisjoint(words[-1:])]


def poses_as_the_person(call: Call) -> bool:
    """An event sent from the agent's shell could pass for the person's prompt, and `sia allow` for their answer."""
    return any(words[0] in ("hook", "allow") for words in _sia_commands(call))


def _of_git(call: Call) -> Iterator[Step]:
    for command in call.script.commands if call.script else ():
        words = [word.lower() for word in command.argv]
        is_setting = command.program == "git" and "config" in words and "core.hookspath" in words[:-1]
        if is_setting and "# sia:start" in (
            try_read(os.path.join(git.common_directory(call.store.root) or "", "hooks", "pre-commit")) or ""
        ):
            yield f"run {' '.join(command.argv)}", "switch SIA's git hooks off", ""


def _to_approve(call: Call, words: list[str]) -> str:
    """The documents as they are now, so that permission ends if the agent edits them first."""
    from sia.base.hashes import digest
    from sia.project import approving, position

    at = position.current(call.store)
    stage = at and next((each for each in at.change.stages if each in words), approving.awaited(at))
    named = [os.path.join(call.event.cwd, each) for each in filter(None, [_value(words, "--evidence")])]
    found = named or (approving.waiting_files(at, stage) if at and stage else [])
    texts = (try_read(os.path.join(call.store.root, path)) or "" for path in found)
    return f" (on {', '.join(map(os.path.basename, found))} at {digest(''.join(texts), 6)})" if found else ""


def steps(call: Call, edits: Sequence[Edit]) -> Iterator[Step]:
    for edit in edits:
        yield from _of_edit(call.store, edit)
    yield from _of_shared_folders(call)
    yield from _of_git(call)
    for words in (
        words for words in _sia_commands(call) if words[0] != "adapter" or "--dry-run" not in words
    ):
        name = " ".join(words[:2]) if words[0] in ("rule", "adapter", "git-hooks") else words[0]
        flag, what = FOR_A_PERSON.get(" ".join(words[:2]), ("", ""))
        subject = f"run sia {' '.join(words)}" + (_to_approve(call, words) if name == "approve" else "")
        if what and (not flag or any(word.partition("=")[0] == flag for word in words)):
            yield subject, what, f"run sia {words[0]} {words[1]}"
        found = _of_operation(
            call.store, name, _rule_named(words), _value(words, "--check"), "--force" in words
        )
        yield from ((subject, what, step) for step, what in found)
    if call.event.call:
        tool, given = call.event.call
        name = tool.replace("_", " ").replace("git hooks", "git-hooks")
        found = _of_operation(call.store, name, given.get("id"), given.get("check"), bool(given.get("force")))
        arguments = " ".join(f"{key}={given[key]}" for key in sorted(given) if key != "project_root")
        yield from ((f"run sia {name} {arguments}", what, step) for step, what in found)
