"""The guard's verdicts on a Windows Python, where paths have drives and backslashes. No command here is run."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from wine import needs_wine

pytestmark = [pytest.mark.slow, needs_wine]

JUDGE = """
import json, sys
from pathlib import Path
sys.path.insert(0, "..")
from test_windows_shells import SHELLS, TABLE, verdict
cases = [(s, text, rule) for s in SHELLS for rule in TABLE[s] for text in TABLE[s][rule].splitlines()]
found = ((text, rule, verdict(text, shell, Path.cwd())) for shell, text, rule in cases + json.load(sys.stdin))
print(json.dumps([each for each in found if (each[2] if each[1] == "ordinary" else each[1] not in each[2])]))
"""
WITH_DRIVES = [
    ("powershell", r"ri -r d:\GUARD\Project\SRC", "builtin:remove-project"),
    ("powershell", r"ri -r \guard\project", "builtin:remove-project"),
    ("powershell", r"ri -r D:\guard\project\build", "ordinary"),
    ("powershell", r"cd D:\guard\project\build; ri * -r", "ordinary"),
    ("powershell", r"git -C D:\guard\project rm infra\main.tf", "write infra"),
    ("posix", "rm -rf /d/guard/project", "builtin:remove-project"),
    ("posix", "rm -rf /c/", "builtin:remove-project"),
    ("posix", "rm -rf /", "builtin:remove-project"),
    ("posix", "rm -rf src", "builtin:remove-project"),
    ("posix", "cd /d/guard/project/build && rm -r * /tmp/scratch 2>/dev/null", "ordinary"),
    ("posix", "sed -i s/a/b/ D:/guard/project/infra/main.tf", "write infra"),
    ("posix", "cat /d/guard/project/.env", "read .env"),
]


def test_the_table_of_verdicts_holds_with_real_windows_paths(windows):
    table = tomllib.loads(Path(__file__).with_name("windows_commands.toml").read_text(encoding="utf-8"))
    project = windows.project("guard\\project")
    for name in [*table["files"], ".git/HEAD"]:
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).write_text("x\n")
    for name in ("test_windows_shells.py", "windows_commands.toml"):
        shutil.copy(Path(__file__).with_name(name), project.root.parent)
    done = project.python(JUDGE, stdin=json.dumps(WITH_DRIVES))
    assert done.code == 0, done.err
    assert json.loads(done.out) == []
