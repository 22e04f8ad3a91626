"""The skill manifest: writing its table, and holding it against the skills that exist.

The table is a managed region, so rewriting it is no edit to evidence.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sia.base import paths, regions, text
from sia.base.fences import code_lines
from sia.base.findings import as_errors, error, some, warning
from sia.base.json_types import Finding
from sia.base.lazy_pattern import lazy_pattern
from sia.changes import skill_log
from sia.changes.evidence import Evidence
from sia.store.records import SKILL_NAME_PATTERN, Skill
from sia.store.store import Store
from sia.workflow.skills import skill_files, skill_text

_MARKERS = regions.Markers("<!-- sia:skills:start -->", "<!-- sia:skills:end -->")
_INTRODUCTION = (
    "# Skill manifest\n",
    "\n",
    "The skills of this project, each with the requirement that it serves. SIA keeps the table current.\n",
)
_HEAD = ("", "| Skill | Status | Hosts | Applies to | Requirement |", "|---|---|---|---|---|")


def _row(skill: Skill, status: str) -> str:
    applies = ", ".join(f"`{path}`" for path in skill["paths"])
    serves = (
        f"pack {skill['pack']}"
        if "pack" in skill
        else "; ".join(map(skill_text.cited, skill["requirements"]))
    )
    cells = (skill["name"], status, ", ".join(skill["hosts"]), applies, serves)
    return "| " + " | ".join(skill_text.inline(cell).replace("|", "\\|") for cell in cells) + " |"


def _bare(line: str) -> str:
    """Formatters pad a table's cells, which is no edit."""
    return "".join(char for char in line if char not in " -\\")


class Manifest:
    """Opening it refuses whatever would stop it from being written."""

    def __init__(self, store: Store) -> None:
        self._store = store
        skill_files.require_writable(store.root, skill_log.MANIFEST)
        path = os.path.join(store.root, paths.within(store.root, skill_log.MANIFEST))
        if os.path.exists(path):
            text.read(path, skill_log.MANIFEST)
        self._host = regions.Host(path, skill_log.MANIFEST, _MARKERS)

    def _keep_edits(self) -> list[Finding]:
        rows = (
            _row(each, status) for each in skill_log.versions(self._store) for status in ("active", "retired")
        )
        body = self._host.body or ""
        if set(map(_bare, body.split("\n"))) <= set(map(_bare, (*_HEAD, *rows))):
            return []
        self._store.write("local/skill-table.md", body)
        kept = self._store.set_aside("local/skill-table.md")
        message = f"The table in {skill_log.MANIFEST} had been edited by hand. That text is kept in {kept}."
        return [
            warning(
                "skill-table-edited", message, "Write your own text outside the markers.", skill_log.MANIFEST
            )
        ]

    def rewrite(self) -> list[Finding]:
        found = self._keep_edits()
        rows = [_row(skill, skill["status"]) for _, skill in sorted(skill_log.recorded(self._store).items())]
        self._host.lines = self._host.lines or list(_INTRODUCTION)
        os.makedirs(os.path.dirname(self._host.path), exist_ok=True)
        self._host.put("\n".join([*_HEAD, *rows]) + "\n\n")
        return found


_PAGE = lazy_pattern(r"(?<![\w/~.])(?:\./)?\.[\w-]+/skills/([a-z0-9-]+)/SKILL\.md")
_LABELLED = lazy_pattern(r"(?i:\s*[-*+]\s+\**skill\**:\**)\s+`?([a-z0-9-]+)`?\s*(?:$|[,(:]|at\b|in\b)")
_DROPPED = lazy_pattern(r"(?i)\b(?:retired|removed|dropped|rejected|deferred|planned|not needed)\b")


class _Entry(NamedTuple):
    name: str
    path: str
    line: int
    is_claimed: bool  # the manifest says that it is installed, where a bare name may be only a candidate
    is_dropped: bool
    status: str


def _cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip().strip("|"))
    return [re.sub(r"^\[(.*)\]\(.*\)$", r"\1", cell.strip()).strip("`* ") for cell in cells]


def _entries(file: Evidence) -> Iterator[_Entry]:
    lines = re.sub(r"(?s)<!--.*?-->", lambda found: "\n" * found[0].count("\n"), file.content).split("\n")
    code = code_lines(lines)
    head: list[str] = []
    for at, line in enumerate(lines):
        if at in code:
            continue
        is_row = line.lstrip().startswith("|")
        row = dict(zip(head, _cells(line), strict=False)) if is_row else {}
        head = (head or [cell.lower() for cell in _cells(line)]) if is_row else []
        status = row.get("status", "").lower()
        name = row.get("skill") or (status and row.get("name")) or ""
        if labelled := _LABELLED.match(line):
            name = labelled[1]
        rest = _PAGE.sub("", line)
        is_dropped = bool(_DROPPED.search(status or rest.replace(name, "")))
        # With other words on its line, a path may be that of a skill which was removed or is yet to come.
        for each in (name, *_PAGE.findall(line)):
            rest = rest.replace(each, "")
        is_entry = set(re.findall(r"[^\W\d]+", rest.lower())) <= {"skill", "at", "in"}
        if re.fullmatch(SKILL_NAME_PATTERN, name) and name != "none":
            yield _Entry(name, file.path, at + 1, status in ("active", "installed"), is_dropped, status)
        # A row's other cells quote requirements, which may speak of any skill.
        for named in () if status else _PAGE.findall(line):
            yield _Entry(named, file.path, at + 1, is_entry, is_dropped, "")


def _absent(store: Store, files: Sequence[Evidence]) -> Iterator[Finding]:
    entries = [entry for file in files for entry in _entries(file)]
    # SIA's table, which says that a skill is retired, may follow an older one that still lists it.
    settled = {
        *skill_files.installed_pages(store.root),
        *(each.name for each in entries if each.is_dropped and each.status),
    }
    hinted = {entry.name for entry in entries if entry.is_dropped}
    for entry in sorted(entries, key=lambda entry: not entry.is_claimed):
        if entry.name not in settled and (entry.is_claimed or entry.name not in hinted):
            settled.add(entry.name)
            message = f"The manifest lists skill {entry.name}, which has no SKILL.md in the project."
            fix = "Write it with `sia skill write`, or take it out: `sia skill retire` does that for one that SIA wrote."
            if entry.is_claimed:
                yield error("skill-missing", message, fix, entry.path, entry.line)
            else:
                yield warning("skill-mentioned", message, fix, entry.path, entry.line)


def findings(store: Store, files: Sequence[Evidence]) -> Iterator[Finding]:
    yield from _absent(store, files)
    words = {word for file in files for word in re.findall(r"[a-z0-9]+(?:-[a-z0-9]+)*", file.content.lower())}
    sources, skills = skill_log.Sources(store), skill_log.active(store)
    for skill in skills:
        yield from as_errors(sources.findings(skill)) if skill["name"] in words else ()
    if files and (omitted := [skill["name"] for skill in skills if skill["name"] not in words]):
        fix = f"List every skill, or offer {skill_log.MANIFEST}, which `sia skill write` keeps current."
        yield warning("skill-unlisted", f"The manifest leaves out {some(omitted)}.", fix, files[0].path)
