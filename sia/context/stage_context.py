"""What the index has to say about the current stage.

It is worked out when a change moves and when the project is indexed, and kept, so that `next` only has to read it.

`next` reads what the index said when the change last moved, since a search costs several times its budget.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from sia.base import paths, tree
from sia.base.text import shorten, try_read
from sia.changes import evidence
from sia.code import roles
from sia.code.languages import Languages
from sia.context import brief
from sia.proof import detect
from sia.search import search
from sia.search.index import FarBehind, Index

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence

    from sia.context.brief_types import Lead
    from sia.project.position import Position
    from sia.store.store import Store

    Items = Iterator[tuple[str, object]]
    Entry = dict[str, object]

_AREAS = 8
_FILES = 8
_GUESSES = 3
_REQUIREMENTS = 40
# Ticking a box moves `next` on with no write, so the tasks after the next are briefed as well.
_TASKS = 8
_BEHIND = "The project is not indexed yet. Run `sia index` to have its code in this packet."


def _map(at: Position, index: Index) -> Items:
    from sia.code.communities import communities

    found = communities(index.graph, 1)
    yield from (("map", shorten(f"{each.name}: {each.summary}", 260)) for each in found[:_AREAS])


def _layout(at: Position, index: Index) -> Items:
    commands = detect.commands(index.root, with_tests=True)
    yield from (("stack", {name: shorten(command, 200)}) for name, command in commands.items())
    folders: dict[str, list[str]] = {}
    for file in index.graph.files.values():
        if file.role and "/" in file.path and not file.path.startswith("."):
            folders.setdefault(file.path.partition("/")[0], []).append(
                f"{file.language} {file.role}".strip() if file.role != roles.DOC else file.role
            )
    for name in sorted(folders, key=lambda name: -len(folders[name]))[:_AREAS]:
        most = max(dict.fromkeys(folders[name]), key=folders[name].count)
        yield "map", f"{name}/: mostly {most} files ({len(folders[name])} in all)"


def _words(at: Position) -> str:
    change = at.change
    intake = (each.content for each in evidence.present(at.store, change.paths("intake")))
    return "\n".join([f"{change.name} {change.start.get('intent', '')}", *intake])


def _related(at: Position, index: Index) -> Items:
    """A name alone is too little to guess files from."""
    if at.change.start.get("intent") or at.change.paths("intake"):
        leads = _leads(index, _words(at))
        yield from [("cautions", brief.UNSURE)] if leads is None else (("files", each) for each in leads)


def _leads(index: Index, text: str) -> list[Lead] | None:
    found = search.likely(index, search.Request(text, 3, kinds=("code",), by_file=True))
    return None if found is None else [brief.lead(index, str(each["path"]), each, tests=0) for each in found]


def code_behind(index: Index, texts: Sequence[str]) -> list[list[Lead]]:
    """The code behind each requirement, the likeliest first. One that nothing matches well has none."""
    return [_leads(index, text) or [] for text in texts]


def _by_requirement(at: Position, index: Index) -> list[Lead]:
    """The likeliest file of each requirement. A second guess is more often wrong than right."""
    requirements = at.change.requirements[:_REQUIREMENTS]
    found = code_behind(index, [each["text"] for each in requirements])
    leads: dict[str, Lead] = {}
    for requirement, its in zip(requirements, found, strict=True):
        for each in its[:1]:
            lead = leads.setdefault(each["path"], {**each, "requirements": []})
            lead["requirements"].append(requirement["id"])
    return list(leads.values())[:_FILES]


def _for_skills(at: Position, index: Index) -> Items:
    leads = _by_requirement(at, index)
    yield from (("files", each) for each in leads) if leads else _related(at, index)


def _for_plan(at: Position, index: Index) -> Items:
    found: list[tuple[str, Any]] = list(_for_skills(at, index))
    leads: list[Any] = [{**brief.lead(index, each["path"]), **each} for key, each in found if key == "files"]
    yield from (each for each in found if each[0] != "files")
    yield from (("files", each) for each in leads)
    yield from ((each.key, each.value) for each in brief.cautions(index, leads[:3]))


def _briefed(at: Position, index: Index, words: str, named: Sequence[str]) -> Entry:
    known = index.graph.files
    present = [
        path for name in named for path in ([name] if name in known else known) if paths.names(name, path)
    ]
    found = brief.items(at.store, index, words, present[:4], with_notes=False)
    kept = [each for each in found if each.key in ("files", "skills", "cautions") and each.value is not None]
    files = [each for each in kept if each.key == "files"]
    # A task that names its files needs no guess at others.
    guesses = [each for each in files if each.name not in present] if named else files[_GUESSES:]
    items = [(each.key, each.value) for each in kept if each not in guesses]
    return _entry(words, items, brief.nearness([each.name for each in files], len(present[:4])))


def _entry(words: str, items: Sequence[tuple[str, object]] = (), near: Mapping[str, float] = {}) -> Entry:
    """The words and the likely files are what `next` recalls notes by."""
    return {"items": list(items), "words": words[:4_000], "near": near}


def _tasks(at: Position) -> Iterator[tuple[str, str, Sequence[str]]]:
    """Each task to come, with its words and its files. A quick change is one task with no id."""
    if at.change.is_quick:
        yield "", at.change.start.get("intent", at.change.name), ()
    elif at.change.is_dispatched:
        for each in at.board.unreviewed[:_TASKS]:
            inside = paths.resolve(at.store.root, f"{each['directory']}/brief.md")
            written = inside and try_read(os.path.join(at.store.root, inside))
            yield each["id"], written or each["id"], each["files"]
    else:
        wording = {each["id"]: each["text"] for each in at.change.requirements}
        for task in [*filter(None, [at.plan.next_ready()]), *at.plan.remaining()][: _TASKS + 1]:
            cited = (wording.get(each, "") for each in task["requirements"])
            yield task["id"], "\n".join([task["text"], *cited]), task["files"]


_OF_STAGE: dict[str, Callable[[Position, Index], Items]] = {
    "intake": _map,
    "spec": _related,
    "project-instructions": _layout,
    "skills": _for_skills,
    "plan": _for_plan,
}


def _of(at: Position, index: Index | None) -> dict[str, Entry]:
    """By task. A stage with no tasks has one entry, with no name."""
    if at.change.stage == "execution":
        tasks = {name: (words, named) for name, words, named in _tasks(at)}
        return {
            name: _briefed(at, index, *task) if index else _entry(task[0]) for name, task in tasks.items()
        }
    words = "\n".join([_words(at), *(each["text"] for each in at.change.requirements[:_REQUIREMENTS])])
    if index is None or at.change.stage not in _OF_STAGE:
        return {"": _entry(words)}
    items = list(_OF_STAGE[at.change.stage](at, index))
    leads: list[Any] = [each for key, each in items if key == "files"] or [
        each for key, each in _related(at, index) if key == "files"
    ]
    return {"": _entry(words, items, brief.nearness([each["path"] for each in leads]))}


def _has_code(store: Store) -> bool:
    languages = Languages(store.root, store.config.get("languages"))
    return any(map(languages.of, tree.statuses(store.root)))


def gather(store: Store, at: Position, opened: Index | None) -> tuple[dict[str, Entry], bool]:
    """By task, and whether the index was too far behind: moving a change on never waits for a first index."""
    try:
        if opened or not _has_code(store):
            return _of(at, opened), False
        return Index.of(store).use(lambda index: _of(at, index), briefly=True), False
    except FarBehind:
        return {
            name: {**each, "items": [("cautions", _BEHIND)]} for name, each in _of(at, None).items()
        }, True
