"""Evidence as it is on disk now. Each version of a document is parsed once."""

from __future__ import annotations

import os

from sia.base import paths, text
from sia.base.errors import Refusal
from sia.base.hashes import digest
from sia.changes import draft_marks
from sia.changes.documents import ids

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from sia.base.json_types import Finding
    from sia.changes.change_types import Citation, Document, Mention, PlanTask
    from sia.changes.documents.blocks import Block
    from sia.store.records import AcceptedRequirement, Anchor
    from sia.store.store import Store


class Evidence:
    def __init__(
        self, path: str, content: str, document: Document, data: bytes, part: str | None = None
    ) -> None:
        self.path = path
        self.content = content
        self.document = document
        self.data = data
        self.part = part

    @property
    def anchor(self) -> Anchor:
        whole: Anchor = {"path": self.path, "hash": self.document["fingerprint"]}
        return {**whole, "part": self.part} if self.part else whole


def _accepted(store: Store, path: str) -> list[tuple[str, Anchor]]:
    """Each time that a change accepted this file, the oldest first."""
    records = store.log.of_type("stage.completed", "stage.amended")
    return [
        (record["change"], each) for record in records for each in record["evidence"] if each["path"] == path
    ]


def _accepted_part(store: Store, path: str) -> str | None:
    """The current change's, or else the latest."""
    parts = [(change, anchor.get("part")) for change, anchor in _accepted(store, path)]
    if len({part for _, part in parts}) > 1:
        from sia.changes import lookup

        current = lookup.current(store)
        parts = [each for each in parts if current and each[0] == current.id] or parts
    return parts[-1][1] if parts else None


def _as_accepted(store: Store, path: str, data: bytes) -> str | None:
    """Earlier versions read every code page as Windows-1252. What was accepted so keeps its hash until it is amended."""
    from sia.changes.documents.fingerprint import fingerprint

    hashes = [anchor["hash"] for _, anchor in _accepted(store, path)]
    readings = (text.with_plain_ends(data.decode(each, "replace")) for each in ("cp1252", "utf-8"))
    return next((content for content in readings if hashes[-1:] == [fingerprint(content)]), None)


def _content(store: Store, path: str, data: bytes, is_accepted: bool) -> str:
    if text.as_unicode(data) is not None:
        return text.require_text(data, path)
    if is_accepted and (content := _as_accepted(store, path, data)):
        return content
    # Detecting an encoding takes longer than the whole of `next` may.
    return store.log.memo("text " + path, digest(data.hex()), lambda: text.require_text(data, path))


def _read(store: Store, path: str, part: str | None = None, *, is_accepted: bool = False) -> Evidence:
    """With no `part`, accepted evidence is the part that was accepted. An empty one is the whole."""
    data = text.read_bytes(os.path.join(store.root, path), path or ".")
    content = _content(store, path, data, is_accepted)

    def read(written: str, tag: str = "") -> Document:
        def parse() -> Document:
            from sia.changes.documents import reader

            return reader.read(written, path)

        return store.log.memo(f"document {path}#{tag}", digest(written), parse)

    document = read(content)
    if not part and {"tags", "phases", "after"}.isdisjoint(document):
        return Evidence(path, content, document, data)
    # A file that was accepted with its progress in the hash keeps that hash while it stays as it is.
    verbatim = document.get("verbatim")
    if verbatim and not part and any(anchor["hash"] == verbatim for _, anchor in _accepted(store, path)):
        return Evidence(path, content, {**document, "fingerprint": verbatim}, data)
    from sia.changes.documents import tool_files

    part = _accepted_part(store, path) if part is None and is_accepted else part
    content, document, part = tool_files.view(os.path.join(store.root, path), path, content, part, read)
    return Evidence(path, content, document, data, part)


def split_part(name: str, *folders: str) -> tuple[str, str | None]:
    """`FILE#PART` as the two, unless a file in one of `folders` has that very name."""
    file, _, part = name.rpartition("#")
    is_part = file and not any(os.path.lexists(os.path.join(each, name)) for each in folders)
    if is_part and any(os.path.isfile(os.path.join(each, file)) for each in folders):
        return file, part
    return name, None


def rival_encodings(store: Store, file: Evidence) -> list[str]:
    if text.as_unicode(file.data) is not None:
        return []
    return store.log.memo("rivals " + file.path, digest(file.data.hex()), lambda: text.rivals(file.data))


def offered(store: Store, given: Iterable[str], cwd: str | None = None) -> list[Evidence]:
    """The files a user named. They resolve against the root or, when absent there, the working directory."""
    found = {}
    for name, part in (split_part(each, store.root, cwd or store.root) for each in given):
        elsewhere = cwd and not os.path.lexists(os.path.join(store.root, name))
        base = cwd if elsewhere and os.path.lexists(os.path.join(cwd or "", name)) else None
        path = paths.within(store.root, name, base)
        found[path] = _read(store, path, part)
    return list(found.values())


def now(store: Store, path: str, part: str | None = None) -> Evidence | None:
    """Accepted evidence as it stands. None when it is gone, unreadable, or has become a link to outside."""
    try:
        paths.within(store.root, path)
        return _read(store, path, part, is_accepted=True)
    except Refusal:
        return None


def standing(store: Store, anchors: Iterable[Anchor]) -> list[Evidence]:
    """As `present`, for a change that need not be the current one."""
    return [found for each in anchors if (found := now(store, each["path"], each.get("part", "")))]


def malformed(store: Store, anchor: Anchor) -> list[Finding]:
    """Why accepted evidence that is still there cannot be read, when an edit of it can put that right."""
    try:
        _read(store, paths.within(store.root, anchor["path"]), anchor.get("part", ""), is_accepted=True)
    except Refusal as refusal:
        return [each for each in refusal.findings if each["code"] in ("plan-malformed", "unknown-part")]
    return []


def present(store: Store, accepted: Iterable[str]) -> list[Evidence]:
    return [evidence for path in accepted if (evidence := now(store, path))]


def _prefix(evidence: Evidence, others: Sequence[Evidence]) -> str:
    """What tells this file's ids from the same ids in another: its name, or else its folder."""
    folder, name = os.path.split(evidence.path)
    shared = sum(os.path.basename(other.path) == name for other in others) > 1
    return (os.path.basename(folder) if shared else os.path.splitext(name)[0]) + "/"


def requirements(spec: Sequence[Evidence]) -> list[AcceptedRequirement]:
    found: dict[str, AcceptedRequirement] = {}
    for evidence in spec:
        origins = draft_marks.origins(
            evidence.content, [each["line"] for each in evidence.document["requirements"]]
        )
        for each in evidence.document["requirements"]:
            if each["id"] in found and found[each["id"]]["hash"] == each["hash"]:
                continue
            name = _prefix(evidence, spec) + each["id"] if each["id"] in found else each["id"]
            found[name] = {
                "id": name,
                "text": each["text"],
                "hash": each["hash"],
                "path": evidence.path,
                "line": each["line"],
            }
            if each["line"] in origins:
                found[name]["drafted_from"] = origins[each["line"]]
    return list(found.values())


def _plan_names(plan: Sequence[Evidence]) -> dict[str, str]:
    """GSD's plans by path, each with the name that the others' `depends_on` knows it by."""
    own = [each for each in plan if "after" in each.document]
    names = {each.path: _prefix(each, plan).removesuffix("/").removesuffix("-PLAN") for each in own}
    return names if len(plan) > 1 and len(set(names.values())) == len(names) else {}


def _awaited(file: Evidence, plan: Sequence[Evidence], names: dict[str, str]) -> list[str]:
    """The last task of each plan that `file` depends on. `01` is a plan of the same phase."""
    last = {
        ids.key(names[each.path]): f"{names[each.path]}/{each.document['tasks'][-1]['id']}"
        for each in plan
        if each.path in names and each is not file
    }
    phase = ids.key(names[file.path]).rpartition("-")[0]
    given = (ids.key(each).removeprefix("plan-").partition("-plan")[0] for each in file.document["after"])
    return [found for each in given if (found := last.get(each) or last.get(f"{phase}-{each}"))]


def tasks(plan: Sequence[Evidence]) -> list[PlanTask]:
    found: list[PlanTask] = []
    seen: dict[str, int] = {}
    names = _plan_names(plan)
    for evidence in plan:
        own = evidence.document["tasks"]
        taken = {task["id"] for task in found}
        prefix = _prefix(evidence, plan) if any(task["id"] in taken for task in own) else ""
        awaited: list[str] = []
        if evidence.path in names:
            prefix, awaited = names[evidence.path] + "/", _awaited(evidence, plan, names)
        for task in own:
            repeat = seen[task["hash"]] = seen.get(task["hash"], 0) + 1
            found.append(
                {
                    **task,
                    "path": evidence.path,
                    "id": prefix + task["id"],
                    "hash": task["hash"] + (f"#{repeat}" if repeat > 1 else ""),
                    "parent": task["parent"] and prefix + task["parent"],
                    "depends": [prefix + other for other in task["depends"]] or awaited,
                }
            )
    return found


def citations(plan: Sequence[PlanTask], spec: Sequence[AcceptedRequirement]) -> dict[str, list[PlanTask]]:
    """The tasks that cite each requirement, by its id or, when it has only a name, by that."""
    citing: dict[str, list[PlanTask]] = {each["id"]: [] for each in spec}
    known, places = ids.by_key(citing), {each["id"]: each["path"] for each in spec}
    for task in plan:
        here: set[str] = set()
        elsewhere: set[str] = set()
        for each in task["mentions"]:
            if meant := ids.resolve(each["id"], known):
                (here if _is_in(each, places[meant]) else elsewhere).add(meant)
        here.update(set(ids.mentions(task["text"], citing)) - elsewhere)
        for name in filter(None, {*here, *(ids.resolve(name, known) for name in task["requirements"])}):
            citing[name].append(task)
    return citing


def _is_in(mention: Mention, path: str) -> bool:
    """Whether the spec that a mention names is the one at `path`, or it names none."""
    name, own = (ids.key(each.removesuffix(".md")) for each in (mention["spec"], path))
    return not mention["spec"] or f"-{name}-" in f"-{own}-"


def _scheme(id: str) -> str:
    """One letter says too little by itself: `S3` is not of the scheme of `S-01`."""
    series = ids.series(id)
    return series + "-" * ("-" in id) if len(series) == 1 else series


def unknown_citations(file: Evidence, spec: Sequence[AcceptedRequirement]) -> list[Citation]:
    """What a plan cites and the spec lacks. An id of a scheme that the spec does not use may be a ticket's."""
    known = ids.by_key(each["id"] for each in spec)
    schemes = {_scheme(each["id"]) for each in spec}
    coded = [each for each in file.document["coded"] if _scheme(each["id"]) in schemes]
    own: list[Citation] = [
        {"id": each["id"], "line": task["line"]}
        for task in file.document["tasks"]
        for each in task["mentions"]
        if "/" in each["spec"] and any(_is_in(each, one["path"]) for one in spec)
    ]
    return [
        each for each in (*file.document["cited"], *coded, *own) if ids.resolve(each["id"], known) is None
    ]


def task_blocks(plan: Sequence[Evidence]) -> dict[str, list[Block]]:
    """All that the plan says of each task, by its id. The first block is the task's own line."""
    from dataclasses import replace

    from sia.changes.documents.blocks import parse
    from sia.changes.documents.plan_formats import entries

    found = (
        [replace(entry.block, kind="text", text=entry.title, level=0, box=None, starred=False), *entry.body]
        for file in plan
        for entry in entries(parse(file.content))
    )
    return {task["id"]: blocks for task, blocks in zip(tasks(plan), found, strict=True)}


def requirement_texts(spec: Sequence[Evidence]) -> dict[str, str]:
    """All that the spec says of each requirement, by its id, with criteria and scenarios."""
    from sia.changes.documents.blocks import parse
    from sia.changes.documents.spec_formats import definitions

    by_place = {
        (file.path, group[0].block.line): "\n".join(
            text for one in group for text in (one.statement, *(block.text for block in one.body))
        )
        for file in spec
        for group in definitions(parse(file.content))
    }
    return {each["id"]: by_place[each["path"], each["line"]] for each in requirements(spec)}
