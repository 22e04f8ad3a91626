"""The skills that hosts will find in the project, whoever wrote them."""

from __future__ import annotations

import glob
import os

from sia.base import git, paths, text
from sia.base.redaction import redact
from sia.store.store import Store
from sia.workflow.skills import book

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sia.workflow.skills.shapes import InstalledSkill


def pages(root: str) -> dict[str, list[str]]:
    """The SKILL.md files of each skill, by its name. Every host keeps them in `.HOST/skills/NAME/`."""
    found: dict[str, list[str]] = {}
    matches = sorted(path.replace(os.sep, "/") for path in glob.glob(".*/skills/*/SKILL.md", root_dir=root))
    for path in git.outside_worktrees(root, matches):
        found.setdefault(path.split("/")[2], []).append(path)
    return found


def described(page: str) -> str:
    """The description in a SKILL.md, on one line."""
    import yaml

    first, _, rest = page.partition("\n")
    head = rest.partition("\n---")[0] if first.rstrip() == "---" else ""
    try:
        fields = yaml.load(head, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # Hosts accept a bare colon in a description, which YAML does not.
        fields = dict(line.partition(":")[::2] for line in head.split("\n"))
    found = fields.get("description") if isinstance(fields, dict) else None
    return " ".join(found.split()) if isinstance(found, str) else ""


def _description(root: str, path: str) -> str:
    page = text.try_read(os.path.join(root, path)) if paths.resolve(root, path) else None
    return redact(described(page or "")[:1024])


def skills(store: Store) -> list[InstalledSkill]:
    managed = {skill["name"] for skill in book.active(store)}
    return [
        {
            "name": name,
            "description": _description(store.root, files[0]),
            "files": files,
            "managed": name in managed,
        }
        for name, files in sorted(pages(store.root).items())
    ]
