"""Steps that would let an agent get round SIA, and that therefore need the person's say-so."""

from __future__ import annotations

import os
import re

from sia.base import globs, paths
from sia.base.text import try_read
from sia.rules import book, shelves

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.hooks.routing import Call
    from sia.rules.edits import Edit
    from sia.store.store import Store

    # A subject of `consent`, and what the step would do.
    Step = tuple[str, str]

_KEPT_BY_SIA = (".sia/log", ".sia/local", ".sia/cache", ".sia/runs")
_SETTINGS = (".sia/config.json", ".sia/policy.yml")
# How the hosts' settings, their scripts and git's hooks call SIA.
_HOOK_CALLS = ("sia hook", '"$sia" hook', '["hook"', "# sia:start")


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


def _weakens(store: Store, edit: Edit) -> str | None:
    if edit.is_fragment or edit.is_deletion:
        return f"change {edit.path} in a way that SIA cannot read beforehand (the edit tool shows it)"
    from sia.workflow import weakening

    return weakening.in_settings(store.root, edit)


def _of_edit(store: Store, edit: Edit) -> Iterator[Step]:
    path = globs.fold(edit.path)
    holds = [
        own for own in (*_KEPT_BY_SIA, *_SETTINGS) if edit.target.is_folder and paths.contains(path, own)
    ]
    # A report or a review may be left in its task's folder, and deleting the cache loses nothing.
    is_new_paper = (
        paths.contains(".sia/runs", path)
        and path.endswith(".md")
        and not os.path.lexists(os.path.join(store.root, edit.path))
    )
    is_harmless = is_new_paper or (paths.contains(".sia/cache", path) and edit.is_deletion)
    if (not is_harmless and any(paths.contains(own, path) for own in _KEPT_BY_SIA)) or (
        path and holds and not is_harmless
    ):
        yield "log", f"write SIA's own record ({edit.path}), which only sia commands do"
    elif path in _SETTINGS and (how := _weakens(store, edit)):
        yield "settings", how
    elif path == ".sia/policy.yaml":
        yield "settings", "add a policy file that SIA refuses to read"
    elif path.startswith(".") and not path.endswith(".md") and _unhooks(store, edit):
        yield "settings", f"switch SIA's hooks off in {edit.path}"


def _unhooks(store: Store, edit: Edit) -> bool:
    """Every host keeps its hooks in a hidden folder."""
    before = (try_read(os.path.join(store.root, edit.path)) or "") if edit.before is None else edit.before
    after = edit.after or ""
    was_off, is_off = (re.search(r'disableAllHooks"\s*:\s*true', side) for side in (before, after))
    if is_off and not was_off:
        return True
    return any(after.count(call) < before.count(call) for call in _HOOK_CALLS)


def _of_shelves(call: Call) -> Iterator[Step]:
    written = [
        os.path.join(call.event.cwd, write.path)
        for write in (*call.event.writes, *(call.script.writes if call.script else ()))
    ]
    for path in (path for path in written if "sia" in path):
        for shelf in filter(None, (shelves.of_clone(call.store), shelves.of_user())):
            if paths.overlap(
                paths.real(path), paths.real(shelf)
            ) and "/sia/" in f"{paths.real(path)}/".removeprefix(call.store.root):
                yield "log", f"write the rules kept in {shelf}"


def _of_operation(store: Store, name: str, rule_id: object, check: object, is_forced: bool) -> Iterator[Step]:
    if name in ("approve", "rule override"):
        yield name.rpartition(" ")[2], f"run `sia {name}`, which is the person's to do"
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
        yield "settings", f"switch SIA's hooks off with `sia {name}`"
    elif name == "init" and is_forced:
        yield "settings", "give up the change under way with `sia init --force`"
    elif name == "init" and isinstance(check, str):
        from sia.workflow import weakening

        if how := weakening.in_new_check(store, check):
            yield "settings", how


def steps(call: Call, edits: Sequence[Edit]) -> Iterator[Step]:
    for edit in edits:
        yield from _of_edit(call.store, edit)
    yield from _of_shelves(call)
    for command in (each for each in call.script.commands if each.program == "sia") if call.script else ():
        words = without_options(command.argv[1:])
        if words and {"--help", "-h"}.isdisjoint(words[-1:]) and "--dry-run" not in words[2:3]:
            name = " ".join(words[:2]) if words[0] in ("rule", "adapter", "git-hooks") else words[0]
            yield from _of_operation(
                call.store, name, _value(words, "--id"), _value(words, "--check"), "--force" in words
            )
    if call.event.call:
        tool, given = call.event.call
        name = tool.replace("_", " ").replace("git hooks", "git-hooks")
        yield from _of_operation(
            call.store, name, given.get("id"), given.get("check"), bool(given.get("force"))
        )
