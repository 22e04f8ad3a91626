"""What a change's accepted documents and its commits have decided, offered as candidates as it passes its gates."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from sia.base import git, paths, text
from sia.base.errors import SiaError
from sia.changes import lookup, stages
from sia.changes.change import Change
from sia.changes.documents import decisions
from sia.changes.documents.decisions import Decision
from sia.code import roles
from sia.notes import candidates, quotes
from sia.notes.candidates import Offer
from sia.notes.documents.offering import news, opening
from sia.store.records import Record
from sia.store.store import Store

_MOST_COMMITS, _FEW_FILES = 10, 4
# Spec Kit, OpenSpec and Kiro keep the reasons beside the documents that a gate is given.
_BESIDE = ("research.md", "design.md", "plan.md")
_PATH = r"(?<![\w/.:-])(?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z]\w{0,9}"

# A task's words, and its files.
_Work = Sequence[tuple[str, Sequence[str]]]


def _documents(root: str, change: Change) -> dict[str, str]:
    own = [path for stage in change.latest if stage not in stages.SHARED for path in change.paths(stage)]
    # What lies directly in docs/ or at the root speaks for the whole project.
    folders = {posixpath.dirname(path) for path in own if path.count("/") > 1}
    beside = [f"{folder}/{name}" for folder in sorted(folders) for name in _BESIDE]
    inside = (path for path in dict.fromkeys([*own, *beside]) if paths.resolve(root, path) == path)
    return {path: said for path in inside if (said := text.try_read(os.path.join(root, path))) is not None}


def _is_product(path: str) -> bool:
    return not (path.endswith(paths.PROSE) or roles.is_test_file(path) or roles.reason_to_skip(path))


def _stems(words: str) -> set[str]:
    return {text.word_stem(each) for each in re.findall(r"[^\W\d_]{5,}", words.lower())}


def _about(root: str, decision: Decision, work: _Work) -> list[str]:
    """The files that it names; failing that, those of a small plan, or of the task that shares most of its words."""
    said = " ".join([decision.title, *decision.lines])
    planned = list(dict.fromkeys(path for _, files in work for path in files if _is_product(path)))
    named = []
    for name in dict.fromkeys(re.findall(_PATH, said)):
        is_there = paths.resolve(root, name) == name and os.path.isfile(os.path.join(root, name))
        named += [path for path in planned if f"/{path}".endswith(f"/{name}")] or [name] * is_there
    if named := [path for path in dict.fromkeys(named) if not roles.reason_to_skip(path)]:
        return named
    if len(planned) <= _FEW_FILES:
        return planned
    own = _stems(said)
    likeness = ((len(own & _stems(words)), [*filter(_is_product, files)]) for words, files in work)
    shared, files = max((each for each in likeness if each[1]), key=lambda each: each[0])
    return files if shared > 1 else []


def _of_documents(store: Store, change: Change) -> Iterator[Offer]:
    """What a document no longer says is withdrawn."""
    documents = _documents(store.root, change)
    tasks = change.latest["plan"].get("tasks", []) if "plan" in change.latest else []
    work = [(task.get("text", ""), task.get("files", [])) for task in tasks]
    standing = set()
    for path, said in documents.items():
        for each in decisions.read(said):
            if quote := quotes.found(opening(each.quote), said, "document", path):
                about = _about(store.root, each, work)
                offer = Offer(
                    "document",
                    each.title,
                    each.lines,
                    about,
                    kind="decision",
                    quote=quote,
                    rejected=each.rejected,
                    change=change.id,
                )
                standing.add(offer.fields["id"])
                yield offer
    for old in candidates.waiting(store):
        is_own = old["source"] == "document" and (
            old.get("change") == change.id or old["quote"]["source"] in documents
        )
        if is_own and old["id"] not in standing:
            candidates.remove(store, old["id"])


def _of_commits(store: Store, change: Change) -> list[Offer]:
    """A pull or a rebase brings other people's commits into the range."""
    start, head = change.start.get("commit"), git.commit(store.root)
    if head in (None, start):
        return []
    from sia.notes.documents import commit_messages

    author = re.search(r"<.*>", git.line(store.root, "var", "GIT_AUTHOR_IDENT") or "")
    own = ["--fixed-strings", f"--author={author[0]}"] if author else []
    span = ["--first-parent", *own, f"{start}..HEAD" if start else "HEAD"]
    return list(commit_messages.offers(store.root, span, "commit", _MOST_COMMITS, change.id))


def capture(store: Store, change_id: str, records: Sequence[Record]) -> None:
    """Called once the `records` are in the log. The gate has passed, so nothing that goes wrong here may undo that."""
    try:
        passed = [
            each for each in records if each["type"] == "stage.completed" or each["type"] == "stage.amended"
        ]
        if not passed or (change := lookup.load(store, change_id)) is None:
            return
        has_document = any(each["evidence"] and each["stage"] not in stages.SHARED for each in passed)
        offers = list(_of_documents(store, change)) if has_document else []
        if (
            any(each["stage"] in ("execution", "feedback") for each in passed)
            and "execution" in change.stages
        ):
            offers += _of_commits(store, change)
        if fresh := news(store, offers):
            candidates.offer(store, *fresh)
    except Exception as failure:
        if os.environ.get("SIA_DEBUG") and not isinstance(failure, SiaError | OSError):
            raise
