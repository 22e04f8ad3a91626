"""What a project for the runners' contract declares, and where the programs that it needs are."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

TOOLS = Path(os.environ.get("SIA_TOOLS") or Path(tempfile.gettempdir(), "sia-ci-tools"))
PACKAGES = TOOLS / "js" / "node_modules"
ODD = "adds (1+1) [a|b] $5? it's"


class Project(NamedTuple):
    needs: tuple[str, ...]
    command: str
    files: dict[str, str]
    # Each result's id, with its cause if it failed and else its outcome.
    verdicts: dict[str, str]
    # The test that notes "one". Another, whose name starts the same, notes "other".
    one: str
    # What has run when that test is asked for.
    narrowed: tuple[str, ...] = ("one",)


def require(*needs):
    """Each is a program, a package from npm, or a path."""
    for each in needs:
        if not (shutil.which(each) or (PACKAGES / each).exists()):
            pytest.skip(f"{each} is not installed; .ci/run installs it")


def link_packages(root):
    """As pnpm does: a folder of the project's own, with a link for each package."""
    (root / "node_modules").mkdir()
    for each in PACKAGES.glob("*"):
        (root / "node_modules" / each.name).symlink_to(each)


def under(lead, **verdicts):
    return {lead + name: verdict for name, verdict in verdicts.items()}


USUAL = {"rounds": "assertion", "divides": "crash", "slips": "error", "remote": "skipped"}
