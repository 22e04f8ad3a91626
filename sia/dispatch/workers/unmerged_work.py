"""A task's work while it is kept out of the project: saved from one worktree, shown in the next, landed once reviewed."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from typing import NotRequired

from typing_extensions import TypedDict

from sia.base import paths, tree
from sia.base.findings import Fix, error
from sia.base.json_types import Finding
from sia.dispatch import reviews
from sia.dispatch.board import Board
from sia.dispatch.undo import reverting
from sia.dispatch.undo.merging import Conflict
from sia.store import images
from sia.store.lasting import WORK
from sia.store.store import Store

Images = dict[str, str | None]
Marks = dict[str, list[int]]
_DIFF_CHARACTERS = 12_000


class Work(TypedDict):
    """Each file that the task changed, as the project had it and as the task left it."""

    base: Images
    files: Images
    # The runs of the implementer that made it, and of the review that approved it.
    made_by: str
    approved_by: NotRequired[str]


def _name(board: Board, task: str) -> str:
    return f"{board.change.id}-{task}.json"


def saved(store: Store, board: Board, task: str) -> Work | None:
    held = store.lasting.load(WORK, _name(board, task))
    return held["work"] if held else None


def save(store: Store, board: Board, task: str, work: Work) -> None:
    store.lasting.save(WORK, _name(board, task), {"work": work})


def forget(store: Store, board: Board, task: str) -> None:
    store.lasting.save(WORK, _name(board, task), {})


def standing(store: Store, board: Board, task: str) -> Work | None:
    """The work that awaits its review, or that a review sent back. A new plan or a retry does not lose it."""
    held = saved(store, board, task)
    if built := board.implemented.get(task):
        return held if held and held["made_by"] == built["native_run_id"] else None
    ended = [each["status"] for each in board.receipts if each["task"] == task and each["status"] != "failed"]
    return held if ended[-1:] == ["rejected"] else None


def unmerged(store: Store, board: Board, task: str) -> Iterator[Finding]:
    """A review made in the project would approve files that do not hold the work."""
    if task in board.implemented and task not in board.reviews and standing(store, board, task):
        message = f"Task {task} was done in a worktree, and its work is not in the project yet."
        fix = Fix(
            "Have `%s` review and merge it, or drop it with `%s`.",
            "sia orchestrate run",
            f"sia task retry {task}",
        )
        yield error("work-unmerged", message, fix)


def lost(store: Store, board: Board, task: str) -> Iterator[Finding]:
    """The log travels with git, and work that awaits its review does not."""
    built = board.implemented[task]
    if built["provenance"].startswith("standalone") and not standing(store, board, task):
        now = reviews.owned_content(store.root, board.tasks[task]["files"])
        if reviews.edited(store, board, built.get("content", now), now):
            message = f"The work that task {task} reported is not in this checkout, so it cannot be reviewed."
            yield error(
                "work-unmerged",
                message,
                Fix("Go on where it was done, or run `%s`.", f"sia task retry {task}"),
            )


def owned_images(store: Store, root: str, owned: Sequence[str]) -> Images:
    return {path: images.keep(store, path, root) for path in images.under(root, owned)}


def since(store: Store, base: Images, root: str, owned: Sequence[str], run: str) -> Work:
    now = owned_images(store, root, owned)
    changed = sorted(path for path in {*base, *now} if base.get(path) != now.get(path))
    return {
        "base": {path: base.get(path) for path in changed},
        "files": {path: now.get(path) for path in changed},
        "made_by": run,
    }


def _has_room(root: str, work: Work, path: str) -> bool:
    try:
        reverting.require_room(root, path, {each for each, image in work["files"].items() if image is None})
    except Conflict:
        return False
    return True


def conflicts(root: str, work: Work) -> list[str]:
    """Files that somebody else has changed since the task began on them."""
    return [
        path
        for path, image in work["files"].items()
        if images.look(root, path) not in (work["base"][path], image)
        or (image and not _has_room(root, work, path))
    ]


def apply(store: Store, work: Work, root: str) -> None:
    """It passes over a conflict, and is safe to repeat. What is removed goes first, to make way for the rest."""
    passed = set(conflicts(root, work))
    for path, image in sorted(work["files"].items(), key=lambda each: each[1] is not None):
        if path not in passed and images.look(root, path) != image:
            images.restore(store, path, image, root)


def land(store: Store, board: Board, task: str) -> None:
    if work := saved(store, board, task):
        apply(store, work, store.root)
        forget(store, board, task)


def marks(root: str) -> Marks:
    return {path: [status.st_mtime_ns, status.st_size] for path, status in tree.statuses(root).items()}


def strays(store: Store, root: str, before: Marks, owned: Sequence[str]) -> tuple[list[str], list[str]]:
    """Outside the owned paths: the project's files that were changed or removed, and those that were added."""
    now = marks(root)
    touched = [
        path
        for path in sorted({*before, *now})
        if before.get(path) != now.get(path) and not any(paths.overlap(own, path) for own in owned)
    ]
    changed = [
        path
        for path in touched
        if path in before and images.look(root, path) != images.look(store.root, path)
    ]
    return changed, [path for path in touched if path not in before and not paths.keeper(path)]


def _lines(store: Store, held: Mapping[str, str | None], path: str) -> list[str]:
    data = images.content(store, image) if (image := held[path]) else b""
    return [f"(binary, {len(data)} bytes)"] if b"\0" in data else data.decode("utf-8", "replace").splitlines()


def _diff(store: Store, work: Work) -> Iterator[str]:
    for path in work["files"]:
        then, now = _lines(store, work["base"], path), _lines(store, work["files"], path)
        yield from difflib.unified_diff(then, now, f"a/{path}", f"b/{path}", lineterm="")


def diff(store: Store, work: Work) -> str:
    whole = "\n".join(f"    {line}" for line in _diff(store, work))
    rest = "\n\n(Cut short. Read the files themselves.)" if len(whole) > _DIFF_CHARACTERS else ""
    return whole[:_DIFF_CHARACTERS] + rest or "The task changed no file."
