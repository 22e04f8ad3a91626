"""For runners that are handed one of SIA's files, or a place for a report, on their command line."""

import itertools
import json
import re
from pathlib import Path

from sia.base import system

# Stands in an adapted command for the path of a JUnit report, until the run has a folder of its own.
# With `@NAME` after it, it stands for a copy of that injected file, in which the path is filled in.
REPORT = "SIA_REPORT_PATH"


def start(program: str, through: str = "") -> str:
    """The pattern of a command that starts `program` on this machine. In a container, SIA's paths do not exist."""
    before = "|".join(filter(None, ["env", "time", "exec", r"""\w+=[^\s'"]*""", through]))
    return rf"""(?:^|(?<=[;&|(\n])) *(?:(?:{before}) +)*(?:[^\s'";&|()]*[/\\])?(?:{program})"""


def injected(name: str) -> str:
    return str(Path(__file__).parents[1] / "injected" / name)


def with_reports(command: str, folder: str) -> str:
    """Each runner of the command gets a path of its own in `folder`."""
    numbers = itertools.count()

    def path(found: re.Match[str]) -> str:
        report = Path(folder, f"report-{next(numbers)}.xml")
        if not found[1]:
            return system.quote(str(report))
        settings = Path(injected(found[1])).read_text("utf-8")
        file = report.with_suffix(f".{found[1]}")
        file.write_text(settings.replace(f'"{REPORT}"', json.dumps(str(report), ensure_ascii=False)), "utf-8")
        return system.quote(str(file))

    return re.sub(rf"{REPORT}(?:@([\w.]+))?", path, command)


def reports(folder: str) -> list[str]:
    return sorted(map(str, Path(folder).glob("report-*.xml")))
