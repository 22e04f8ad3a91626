"""After a tool: recall the lesson for a known failure, and notice a fix or work that is taken back."""

from __future__ import annotations

import os
import re

from sia.base.findings import some
from sia.base.hashes import digest
from sia.base.redaction import redact
from sia.base.text import shorten
from sia.hooks import note_reminders
from sia.rules import scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from sia.base.json_types import Json
    from sia.hooks.call import Call
    from sia.rules.shell.effects import Command


# A pipe such as `| tail` hides the runner's exit code.
_TESTS_FAILED = r"(?m)\b[1-9]\d* (?:failed|errors? in)\b|^(?:FAILED|FAIL|--- FAIL)\b"
RUNS_NOTHING = {"--help", "--version", "--collect-only", "--co", "--no-run", "--listTests"}
_NO_PART = {
    "cd",
    "echo",
    "export",
    "source",
    ".",
    "sed",
    "tee",
    "tail",
    "head",
    "grep",
    "cat",
    "ls",
    "rg",
    "true",
}
_LAUNCHERS = {"python", "python3", "uv", "npx", "poetry", "run", "discover"}


def _words(call: Call) -> list[str]:
    """What was run and on what, less the options and the plumbing that differ between two tries."""
    commands = [each for each in call.script.commands if each.program not in _NO_PART] if call.script else []
    words = [word for each in commands for word in (each.program, *each.argv[1:])]
    if not RUNS_NOTHING.isdisjoint(words) or any(each.program == "sia" for each in commands):
        return []
    named = [word for word in words if not word.startswith("-") and word not in _LAUNCHERS]
    return [word[:120] for word in redact("\n".join(dict.fromkeys(named[:20]))[:4_000]).split("\n") if word]


def _settles(passed: Json, failed: Json) -> bool:
    """Whether the run that passed ran what had failed: the same command, more tests, or the very test."""
    if passed["words"] == failed["words"]:
        return True
    if not (passed["is_test"] and failed["is_test"]) or passed["words"][0] != failed["words"][0]:
        return False
    targets = [
        word.removeprefix("./").removesuffix("...") for word in passed["words"] if word not in failed["words"]
    ]
    named = " ".join([*failed["words"], *failed["tests"]])
    return not targets or any(target in named for target in targets)


def unsettled(entries: Sequence[Json]) -> list[Json]:
    """Of a journal's runs, the failures that no later run has passed, the oldest first."""
    found: list[Json] = []
    for each in (each for each in entries if each["kind"] == "tried"):
        found = [*found, each] if each["failed"] else [old for old in found if not _settles(each, old)]
    return found


def _learn(call: Call, passed: Json) -> None:
    entries = [{**each, "position": at} for at, each in enumerate(call.journal.since(None, "tried", "edit"))]
    settled = [each for each in unsettled(entries) if _settles(passed, each)]

    def edits_after(run: Json) -> list[Json]:
        return [each for each in entries[run["position"] :] if each["kind"] == "edit"]

    if not edits_after(settled[-1]):
        return
    from sia.notes import lessons

    first = {each["errors"][0]["signature"]: each for each in reversed(settled) if each["errors"]}
    for run in list(first.values())[:3]:
        edits = edits_after(run)
        paths = list(dict.fromkeys(path for each in reversed(edits) for path in each["paths"]))
        lessons.fixed(call.store, run["errors"][0], f"`{run['command']}`", run["tests"], paths, edits)


def after_command(call: Call, what: str, *, failed: bool, is_test: bool) -> str:
    """SIA's own runs are left out, since they do all this from their receipts."""
    output, words = call.event.text, _words(call)
    if not words or call.event.payload.get("is_interrupt"):
        return ""
    failed = failed or (is_test and re.search(_TESTS_FAILED, output[-20_000:]) is not None)
    run: Json = {"command": what, "words": words, "is_test": is_test, "failed": failed, "errors": []}
    if not failed:
        if any(_settles(run, each) for each in unsettled(call.journal.since(None, "tried"))):
            note_reminders.safely(call, lambda: _learn(call, run))
            call.journal.add("tried", **run)
        return ""
    from sia.notes import lessons, repairs

    errors = lessons.failures_in(output)
    tests = re.findall(
        r"(?m)^\s*(?:FAILED|ERROR:?|FAIL:?|--- FAIL:) +(\S{1,200}(?: \([\w.]+\))?)", output[-20_000:]
    )
    met = [each["errors"] for each in unsettled(call.journal.since(None, "tried"))]
    if errors and errors[:1] not in met:
        note_reminders.safely(call, lambda: repairs.remember(call.store, errors[0]["signature"]))
    call.journal.add("tried", **{**run, "errors": errors[:1], "tests": [*map(redact, tests[:5])]})
    return note_reminders.on_failure(call, errors) if errors else ""


def _excerpt(path: str, old: str, new: str) -> str:
    """The lines that differ. A secret is known by what surrounds it, so they are picked after redaction."""
    from sia.code import roles

    if roles.reason_to_skip(path) == "secret":
        return ""
    before, after = (redact(side[:8_000]).splitlines() for side in (old, new))
    gone, come = (
        shorten(" ".join(line for line in own if line not in other), 100)
        for own, other in ((before, {*after}), (after, {*before}))
    )
    return (
        f"`{gone}` became `{come}`"
        if gone and come
        else f"added `{come}`"
        if come
        else gone and f"removed `{gone}`"
    )


def changes(call: Call) -> Iterator[Json]:
    """`old` and `new` are hashes: of the replaced text or, with no `old`, of the whole file."""
    for write in call.event.writes[:10]:
        for path in scopes.spellings(call.store.root, os.path.join(call.event.cwd, write.path))[:1]:
            if write.content is not None:
                yield {"path": path, "old": None, "new": digest(write.content, 8), "excerpt": ""}
            for old, new, _ in write.replacements[:3]:
                excerpt = _excerpt(path, old, new)
                yield {"path": path, "old": digest(old, 8), "new": digest(new, 8), "excerpt": excerpt}


def _offer(call: Call, title: str, how: str, paths: Sequence[str]) -> None:

    from sia.notes import candidates, lessons

    undone = lessons.changes_in(call.journal.since(None, "edit"), paths)
    failing = [each["errors"][0] for each in unsettled(call.journal.since(None, "tried")) if each["errors"]]
    lines = [
        how,
        *(f"It was {each}" for each in undone),
        *(f"Failing: {each['error']}" for each in failing[-1:]),
    ]
    candidates.offer(call.store, candidates.Offer("revert", title, lines, paths))


def revert_by_edit(call: Call, made: Sequence[Json]) -> None:
    earlier = [each for entry in call.journal.since(None, "edit") for each in entry.get("changes", ())]
    for change in made:
        own = [(each["old"], each["new"]) for each in earlier if each["path"] == change["path"]]
        sides = (change["old"], change["new"])
        is_back = sides[::-1] in own if change["old"] else sides in own and sides != own[-1]
        if is_back and change["old"] != change["new"]:
            _offer(
                call,
                f"An edit to {change['path']} was undone",
                "A later edit took it back.",
                [change["path"]],
            )


def _discarded(call: Call, command: Command, verb: str, words: list[str]) -> list[str]:
    """The files edited in this conversation, and not since committed, that the command puts back."""
    edited = call.journal.edited("settled")
    if verb == "reset":
        return edited if "--hard" in words else []
    if verb == "restore" and {"--staged", "-S"} & {*words} and not {"--worktree", "-W"} & {*words}:
        return []
    places = [os.path.normpath(os.path.join(command.cwd or call.event.cwd, word)) for word in words]
    return [
        path
        for path in edited
        if any(
            f"{os.path.join(call.store.root, path)}{os.sep}".startswith(place + os.sep) for place in places
        )
    ]


def revert_by_command(call: Call, what: str) -> None:
    for command in (each for each in call.script.commands if each.program == "git") if call.script else ():
        words = command.argv[1:]
        while words and words[0].startswith("-"):
            words = words[2 if words[0] in ("-C", "-c") else 1 :]
        verb, words = "".join(words[:1]), words[1:]
        if verb == "commit":
            call.journal.add("settled")
        elif verb == "revert" and {"--abort", "--quit", "--skip"}.isdisjoint(words):
            subject = re.search(r'Revert "(.{1,200})"', call.event.text)
            title = f"Reverted: {subject[1] if subject else what}"
            _offer(
                call, title, f"Taken back with `{what}`.", _reverted_files(call, is_committed=bool(subject))
            )
        elif verb in ("checkout", "restore", "reset") and (paths := _discarded(call, command, verb, words)):
            _offer(call, f"Edits to {some(paths, 3)} were reverted", f"Taken back with `{what}`.", paths)


def _reverted_files(call: Call, *, is_committed: bool) -> list[str]:
    from sia.base import git

    span = ("HEAD~", "HEAD") if is_committed else ("--cached",)
    listed = git.output(call.store.root, "diff", "--name-only", "--relative", "-z", *span, "--") or b""
    return [path for path in os.fsdecode(listed).split("\0") if path and not path.startswith(".sia/")]
