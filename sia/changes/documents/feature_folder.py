"""Which files of a folder that another tool wrote are a feature's intake, spec and plan."""

import glob
import os
import re

from typing_extensions import TypedDict

from sia.base import git
from sia.base.errors import Refusal
from sia.base.lazy_pattern import lazy_pattern
from sia.base.text import try_read
from sia.changes.change_types import Document
from sia.changes.documents import ids, task_master, tool_files
from sia.changes.documents.reader import read


class Feature(TypedDict):
    """The documents of a feature folder, as absolute paths. One may end in `#PART`."""

    spec: list[str]
    plan: list[str]
    intake: list[str]


MAX_FILES = 200
MAX_FOLDER_DEPTH = 4

_SKIPPED_FOLDERS = {"node_modules", "checklists", "contracts", "archive", "templates"}
_SUPPORTING = lazy_pattern(r"research|data-model|quickstart|checklist|changelog|license|agents|claude|retro")
_INTAKE = lazy_pattern(r"\b(?:proposal|intake|brief|idea)\b")
_SPEC = lazy_pattern(r"\b(?:spec|specification|requirements|prd)\b")
_TASKS = lazy_pattern(r"\b(?:tasks|todo|story|stories)\b")
_PLAN = lazy_pattern(r"\b(?:plans?|implementation)\b")
_DESIGN = lazy_pattern(r"\b(?:design|architecture|specs|epics?)\b")


def find_feature(folder: str) -> Feature:
    """Names decide first, then content. Any list may be empty."""
    root = os.path.abspath(folder)
    return _of_gsd(root) or _of_task_master(root) or _by_names(root)


def _matching(folder: str, *patterns: str) -> list[str]:
    found = (path for each in patterns for path in sorted(glob.glob(os.path.join(glob.escape(folder), each))))
    return [path for path in found if os.path.isfile(path)][:MAX_FILES]


def _of_gsd(root: str) -> Feature | None:
    """`.planning`, or the folder of one phase, which takes its own share of the requirements two folders up."""
    above, name = os.path.split(root)
    is_phase = os.path.basename(above) == "phases"
    top = os.path.dirname(above) if is_phase else root
    spec = os.path.join(top, "REQUIREMENTS.md")
    is_gsd = os.path.basename(top) == ".planning" or _matching(top, "phases/*/*-PLAN.md")
    if not is_gsd or not os.path.isfile(spec):
        return None
    plans = _matching(root, "*PLAN.md", "phases/*/*PLAN.md")
    intake = _matching(root, "*CONTEXT.md") if is_phase else []
    if is_phase and (part := _share(_read(spec), name.partition("-")[0], plans)):
        spec += f"#{part}"
    return {"spec": [spec], "plan": plans, "intake": intake or _matching(top, "PROJECT.md")}


def _share(spec: Document, number: str, plans: list[str]) -> str:
    """The phase, and the requirements of other phases that its plans take on."""
    if "phases" not in spec:
        return ""
    phase, known = tool_files.phase(number), ids.by_key(each["id"] for each in spec["requirements"])
    traced = (name for name, numbers in spec["phases"].items() if phase in map(tool_files.phase, numbers))
    own = {ids.resolve(name, known) for name in traced} - {None}
    cited = (ids.resolve(each["id"], known) for path in plans for each in _read(path)["cited"])
    others = dict.fromkeys(name for name in cited if name and name not in own)
    return ",".join([phase, *others] if own or not others else others)


def _of_task_master(root: str) -> Feature | None:
    """`.taskmaster` keeps the PRD in `docs`, as plain text or Markdown, and its first releases kept it in `scripts`."""
    top = os.path.dirname(root) if os.path.basename(root) == "tasks" else root
    plan = _matching(root, "tasks.json", "tasks/tasks.json")[:1]
    if not plan or not _is_task_list(plan[0]):
        return None
    found = _by_names(root)
    written = _matching(
        top, *(f"{each}*.{end}" for each in ("docs/", "scripts/", "") for end in ("txt", "md"))
    )
    named = [path for path in written if _SPEC.search(_name(path)) and "example" not in _name(path)]
    tag = tool_files.current_tag(plan[0]) or "master"
    of_tag = [path for path in written if ids.key(_SPEC.sub("", _name(path))) == ids.key(tag)]
    spec = of_tag or [path for path in named if _SPEC.fullmatch(_name(path))] or named or found["spec"]
    return {"spec": spec, "plan": plan, "intake": [path for path in found["intake"] if path not in spec]}


def _is_task_list(path: str) -> bool:
    """A broken one counts, so that the gate can give the line."""
    try:
        task_master.parsed(text := try_read(path) or "")
        return bool(task_master.spans(text))
    except Refusal:
        return True


def _by_names(root: str) -> Feature:
    documents = {path: _read(path) for path in _candidates(root)}
    intake = _named(documents, _INTAKE, exactly=True)
    rest = {path: document for path, document in documents.items() if path not in intake}
    spec = _specs(rest, root)
    plan = _plans({path: document for path, document in rest.items() if path not in spec}, root)
    if not spec:
        others = [path for path in rest if path not in plan and not _PLAN.search(_name(path))]
        spec = others if len(others) == 1 else [path for path in plan if rest[path]["requirements"]]
    if not plan:
        plan = [path for path in spec if rest[path]["requirements"] and _has_own_tasks(rest[path])]
    return {"spec": spec, "plan": plan, "intake": intake or _named(rest, _INTAKE, without=spec + plan)}


def _specs(documents: dict[str, Document], root: str) -> list[str]:
    if exact := _named(documents, _SPEC, exactly=True):
        return exact
    rest = {path: one for path, one in documents.items() if not _TASKS.search(_name(path))}
    stating = [path for path, one in rest.items() if one["requirements"] and not _PLAN.search(_name(path))]
    prose = {path: one for path, one in rest.items() if not _has_own_tasks(one)}
    designs = [path for path in prose if _DESIGN.search(_name(os.path.relpath(path, root), folders=True))]
    named = _named(prose, _SPEC)
    return [path for path in named if path in stating] or stating or named or designs or _named(rest, _DESIGN)


def _plans(documents: dict[str, Document], root: str) -> list[str]:
    with_tasks = [
        path for path, one in documents.items() if one["tasks"] and not _name(path).endswith("design")
    ]
    names = {path: _name(os.path.relpath(path, root), folders=True) for path in documents}
    return (
        _named(documents, _TASKS, exactly=True)
        or [path for path in with_tasks if _TASKS.search(names[path])]
        or [path for path in with_tasks if _PLAN.search(names[path])]
        or with_tasks
        or _named(documents, _PLAN)
    )


def _has_own_tasks(document: Document) -> bool:
    """Tasks with written ids, unlike the checklist at the end of a spec."""
    tasks = document["tasks"]
    return any(task["id"] != str(at) or task["files"] for at, task in enumerate(tasks, 1))


def _named(
    documents: dict[str, Document],
    pattern: re.Pattern[str],
    exactly: bool = False,
    without: list[str] | None = None,
) -> list[str]:
    matches = pattern.fullmatch if exactly else pattern.search
    return [path for path in documents if matches(_name(path)) and path not in (without or [])]


def _name(path: str, folders: bool = False) -> str:
    stem = os.path.splitext(path if folders else os.path.basename(path))[0]
    return stem.lower().replace("_", "-")


def _candidates(root: str) -> list[str]:
    found: list[str] = []
    for folder, folders, names in os.walk(root):
        is_deep = folder[len(root) :].count(os.sep) >= MAX_FOLDER_DEPTH
        folders[:] = sorted(f for f in folders if not is_deep and f[0] != "." and f not in _SKIPPED_FOLDERS)
        folders[:] = [each for each in folders if not git.is_worktree(os.path.join(folder, each))]
        documents = (name for name in sorted(names) if name.lower().endswith((".md", ".markdown", ".mdx")))
        found += (os.path.join(folder, name) for name in documents if not _SUPPORTING.fullmatch(_name(name)))
        if len(found) >= MAX_FILES:
            break
    return found[:MAX_FILES]


def _read(path: str) -> Document:
    """An unreadable file still counts by its name, so that the gate can say what is wrong with it."""
    try:
        return read(try_read(path) or "")
    except Refusal:
        return read("")
