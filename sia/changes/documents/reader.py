"""Reading the requirements and tasks of a document, whichever tool wrote it."""

from sia.base.errors import Refusal
from sia.base.lazy_pattern import lazy_pattern
from sia.changes.change_types import Citation, Document, Task
from sia.changes.documents import gsd, task_master
from sia.changes.documents.blocks import Block, parse, plain, summary, wording_hash
from sia.changes.documents.citations import Cited
from sia.changes.documents.fingerprint import fingerprint, split, without_done_marks
from sia.changes.documents.ids import task_key
from sia.changes.documents.plan_formats import Entry, entries
from sia.changes.documents.spec_formats import definitions, requirement
from sia.changes.documents.task_references import (
    MAX_RANGE,
    Certainty,
    cited_tasks,
    named_paths,
    stated_paths,
)


def read(text: str, path: str | None = None) -> Document:
    """Raises `Refusal` only for a broken list of tasks in JSON, and past the limits in `blocks`."""
    try:
        return _read(text)
    except Refusal as refusal:
        raise Refusal([{**each, "path": path} if path else each for each in refusal.findings]) from None


def _read(text: str) -> Document:
    blocks = parse(text)
    tasks, cited, coded = _tasks_of(entries(blocks))
    document: Document = {
        "fingerprint": fingerprint(text),
        "requirements": [requirement(group) for group in definitions(blocks)],
        "tasks": tasks,
        "cited": cited,
        "coded": coded,
    }
    declared = [block.declared for block in blocks if block.declared]
    lines, settled = split(text), document["fingerprint"]
    if tags := task_master.spans(text):
        document["tags"] = tags
        settled = task_master.fingerprint(declared)
    elif declared:
        document["after"] = [name for _, name in gsd.listed(lines, "depends_on")]
    elif phases := gsd.phases(lines):
        document["phases"] = phases
        settled = fingerprint("\n".join(gsd.without_progress(lines)))
    if settled != document["fingerprint"]:
        document["verbatim"], document["fingerprint"] = document["fingerprint"], settled
    return document


MAX_REFERENCES = 300_000

_SPARE = r"(?:optional|stretch(?: goal)?|nice.to.have|可选|任意)"
# The mark opens or closes a title. Within one, as in "Add an (optional) limit", the word is only prose.
_OPTIONAL = lazy_pattern(
    rf"(?i)^(?:\[\w+\] ?|\(P\) )*(?:[(\[]{_SPARE}(?:[)\]]|[,:;] | [-–—] )|optional(?::| [-–—] ))"
    rf"|[(\[]{_SPARE}[)\]](?: ?[(\[][^()\[\]]{{1,80}}[)\]]){{0,4}}\W{{0,4}}$"
)
_OPTIONAL_SECTION = lazy_pattern(r"(?i)\(optional\)$|^optional(?: tasks| work| extras)?$")
_HEADING_BOX = lazy_pattern(r"(?:^| )\[([ xX])\](?: |$)")

_Cited = list[tuple[str, Certainty, int]]


def _tasks_of(entries: list[Entry]) -> tuple[list[Task], list[Citation], list[Citation]]:
    tasks: list[Task] = []
    cited: _Cited = []
    coded: dict[str, int] = {}
    ids = dict(zip((entry.index for entry in entries), _unique_ids(entries), strict=True))
    positions = {task_key(id): at for at, id in enumerate(ids.values())}
    by_id: dict[str, Task] = {}
    latest: dict[str, str] = {}
    removed: set[str] = set()
    order = list(ids.values())
    references = 0
    for entry in entries:
        texts = [
            (entry.title, entry.block.line),
            *((plain(b.text), b.line) for b in entry.body if b.is_prose),
        ]
        own, declared = _citations(entry, texts), entry.block.declared
        task = _task(entry, ids[entry.index])
        task["parent"] = ids[entry.enclosing.index] if entry.enclosing else _numbered_parent(entry, latest)
        task["optional"] |= bool(task["parent"] and by_id[task["parent"]]["optional"])
        task["requirements"] = own.requirements()
        task["mentions"] = own.mentions()
        if declared and declared.follows:
            task["depends"] = [each["id"] for each in tasks[-1:]]
        elif declared:
            named = (positions[name] for name in map(task_key, declared.depends) if name in positions)
            task["depends"] = [order[at] for at in dict.fromkeys(named) if at != len(tasks)]
        else:
            task["depends"] = _depends(task["id"], [text for text, _ in texts], positions, order)
        removed |= _add_files(task, entry)
        by_id[task["id"]] = task
        latest[entry.id or ""] = task["id"]
        tasks.append(task)
        cited += own.usual
        if not declared or declared.cites_in_prose:
            coded |= {id: line for id, is_written, line in own.coded if is_written and id not in coded}
        references += len(own.usual) + len(own.coded) + len(own.elsewhere) + len(task["depends"])
        _check_references(references, entry)
    for task in tasks:
        _forget_removed(task, removed)
    _close_parents(entries, by_id, ids)
    return tasks, _certain(cited), [{"id": id, "line": line} for id, line in coded.items()]


def _citations(entry: Entry, texts: list[tuple[str, int]]) -> Cited:
    found, declared = Cited(), entry.block.declared
    for text, line in texts:
        found.read(text, line)
    if declared and not declared.cites_in_prose:
        found.usual = [(id, "implied", line) for id, _, line in found.usual]
    for line, text in declared.requirements if declared else ():
        found.read_field(text, line)
    return found


def _check_references(references: int, entry: Entry) -> None:
    if references > MAX_REFERENCES:
        message = f"The tasks cite more than {MAX_REFERENCES:,} requirements and other tasks."
        raise Refusal.of("document-too-long", message, "Split the plan.", line=entry.block.line)


def _unique_ids(entries: list[Entry]) -> list[str]:
    """A repeated id becomes `1-2`, `1-3`. An id that is written out wins over an ordinal."""
    written = {task_key(entry.id) for entry in entries if entry.id}
    uses: dict[str, int] = {}
    ids = []
    for ordinal, entry in enumerate(entries, 1):
        id = entry.id or str(ordinal)
        normal = task_key(id)
        if normal in uses or (not entry.id and normal in written):
            repeats = uses.get(f"{normal} again", 1) + 1
            uses[f"{normal} again"] = repeats
            id = f"{id}-{repeats}"
        else:
            uses[normal] = 1
        ids.append(id)
    return ids


def _task(entry: Entry, id: str) -> Task:
    head = entry.block
    box = _HEADING_BOX.search(entry.title) if head.kind in ("heading", "row") else None
    title = without_done_marks(_HEADING_BOX.sub(" ", entry.title) if box else entry.title).strip()
    steps = [block for block in entry.body if block.box and not block.quoted]
    open_steps = _open_steps(entry.body)
    if head.declared:
        done = head.declared.done
    elif head.box:
        done = head.ticked
    else:
        marked = box[1] != " " if box else without_done_marks(head.text) != head.text
        done = marked or (any(step.ticked for step in steps) and not open_steps)
    return {
        "id": id,
        "text": summary(" ".join(title.split())),
        "line": head.line,
        "done": done,
        "boxed": bool(head.declared or head.box or box or steps or done),
        "optional": _is_optional(head, title) or any(map(_OPTIONAL_SECTION.search, head.headings[-1:])),
        "parent": None,
        "files": [],
        "new_files": [],
        "changed_files": [],
        "guessed_files": [],
        "requirements": [],
        "mentions": [],
        "depends": [],
        "open_steps": open_steps,
        "hash": wording_hash([title, *(block.text for block in entry.body)]),
    }


def _is_optional(block: Block, text: str) -> bool:
    return block.starred or bool(block.declared and block.declared.cancelled) or bool(_OPTIONAL.search(text))


def _open_steps(body: list[Block]) -> list[str]:
    steps = []
    optional_level = None
    for block in body:
        if optional_level is not None and block.level > optional_level:
            continue
        optional_level = None
        if block.box and not block.quoted:
            text = plain(block.text)
            if _is_optional(block, text):
                optional_level = block.level
            elif not block.ticked:
                steps.append(summary(text))
    return steps


def _numbered_parent(entry: Entry, latest: dict[str, str]) -> str | None:
    """Kiro writes `2.1` level with `2`."""
    above = (entry.id or "").rpartition(".")[0]
    return latest.get(above) if above else None


def _close_parents(entries: list[Entry], by_id: dict[str, Task], ids: dict[int, str]) -> None:
    """A heading with no box of its own is done when the tasks under it are."""
    children: dict[str | None, list[Task]] = {}
    for entry in reversed(entries):
        task = by_id[ids[entry.index]]
        below = children.get(task["id"], [])
        if below and not task["boxed"] and all(child["boxed"] for child in below):
            task["boxed"] = True
            task["done"] = all(child["done"] or child["optional"] for child in below)
        children.setdefault(task["parent"], []).append(task)


def _depends(own: str, texts: list[str], positions: dict[str, int], order: list[str]) -> list[str]:
    found: list[int] = []
    for text in texts:
        for id, ends_range in cited_tasks(text):
            at = positions.get(task_key(id), positions.get(task_key(f"T{id}")))
            if at is not None:
                is_range = ends_range and found and abs(at - found[-1]) <= MAX_RANGE
                found += range(min(found[-1], at), max(found[-1], at) + 1) if is_range else [at]
    return [order[at] for at in dict.fromkeys(found) if order[at] != own]


def _add_files(task: Task, entry: Entry) -> set[str]:
    """Fill in the task's files, and return those it deletes or renames away."""
    if entry.block.is_checkpoint:
        return set()
    blocks = [Block("text", entry.block.line, entry.title), *entry.body]
    mentions = named_paths(blocks)
    full = {path.rpartition("/")[2]: path for path, _ in mentions if "/" in path}
    mentions = [(full.get(path, path), role) for path, role in mentions]
    if any(path.endswith("/") for path, _ in mentions):
        # A bare name probably lies in the folder, not at the root.
        mentions = [(path, role if "/" in path else "named") for path, role in mentions]
    new = dict.fromkeys(path for path, role in mentions if role == "new")
    task["files"] = list(dict.fromkeys(path for path, _ in mentions))
    task["new_files"] = list(new)
    task["changed_files"] = list(
        dict.fromkeys(p for p, role in mentions if role == "changed" and p not in new)
    )
    promised = [*new, *task["changed_files"]]
    stated = {full.get(path, path) for path in stated_paths(blocks)} if promised else set()
    task["guessed_files"] = [path for path in promised if path not in stated]
    return {path for path, role in mentions if role == "gone"}


def _forget_removed(task: Task, removed: set[str]) -> None:
    """A file that the plan also removes cannot be expected at the end."""
    task["new_files"] = [path for path in task["new_files"] if path not in removed]
    task["changed_files"] = [path for path in task["changed_files"] if path not in removed]


def _certain(cited: _Cited) -> list[Citation]:
    """Several different ids in the style of `(R2)` show that they are requirements."""
    is_habit = len({id for id, how, _ in cited if how != "implied" and id[0] in "RC"}) > 1
    kept = ((id, line) for id, how, line in cited if how == "certain" or (how == "likely" and is_habit))
    return [{"id": id, "line": line} for id, line in dict.fromkeys(kept)]
