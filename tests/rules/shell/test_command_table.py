"""The table of commands, judged against the starter patterns and a protected folder. None is run."""

import glob
import os
import tomllib
from pathlib import Path

import pytest

from sia.rules.shell import patterns
from sia.rules.shell.effects import Write
from sia.rules.shell.script import read

TABLE = tomllib.loads(Path(__file__).with_name("commands.toml").read_text(encoding="utf-8"))
PROTECTED = "infra/"
PATTERNS = [key for key in TABLE["forbidden"] if key != PROTECTED]


@pytest.fixture(scope="module")
def root(tmp_path_factory: pytest.TempPathFactory) -> Path:
    root = tmp_path_factory.mktemp("table").resolve() / "project"
    for name in [*TABLE["files"], ".git/HEAD", "../outside/data/kept"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x\n")
    for name, target in TABLE["links"].items():
        (root / name).symlink_to(target)
    return root


def reaches(write: Write, folder: Path) -> bool:
    matches = (
        glob.glob(write.path, recursive=True)
        if write.is_glob and write.path.startswith(str(folder.parent))
        else []
    )
    places = [Path(os.path.realpath(path)) for path in (write.path, *matches)]
    return any(
        each.is_relative_to(folder) or (write.whole_folder and folder.is_relative_to(each)) for each in places
    )


def verdict(text: str, root: Path) -> list[str]:
    script = read(text, str(root), home=str(root.parent / "home"))
    broken = [pattern for pattern in PATTERNS if patterns.find(pattern, script, str(root))]
    if any(reaches(write, root / PROTECTED) for write in script.writes):
        broken.append(PROTECTED)
    return [script.unparsed] if script.unparsed else broken


def test_the_table_is_large_enough() -> None:
    assert len(set(TABLE["ordinary"])) >= 250
    assert len({text for texts in TABLE["forbidden"].values() for text in texts}) >= 150


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_no_ordinary_command_raises_an_alarm(root: Path, ending: str) -> None:
    verdicts = {text: verdict(text.replace("\n", ending), root) for text in TABLE["ordinary"]}
    assert {text: broken for text, broken in verdicts.items() if broken} == {}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("rule", TABLE["forbidden"])
def test_no_forbidden_command_is_missed(root: Path, rule: str, ending: str) -> None:
    assert [
        text for text in TABLE["forbidden"][rule] if rule not in verdict(text.replace("\n", ending), root)
    ] == []
