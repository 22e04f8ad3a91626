"""What a release offered keeps working, and what it stored keeps opening. Never edit a `store-*.json`; add one."""

import json
import runpy
from pathlib import Path

import pytest

from sia.project.audit_trail import WORDING

HERE = Path(__file__).parent
STORES = sorted(HERE.glob("store-*.json"))
UNTRIED = ("linked test passed", "linked test passed, before SIA tried tests without the change")


@pytest.fixture(scope="module")
def surfaces():
    surface = runpy.run_path(str(HERE / "surface.py"))
    return surface["promised"](), surface["current"](), surface["shown"]


def lacking(wanted, held, skipped="required"):
    return {
        heading: sorted(names - held[heading]) if heading in held else "all of it"
        for heading, names in wanted.items()
        if not heading.startswith(skipped) and not (heading in held and names <= held[heading])
    }


def test_nothing_that_was_offered_is_gone_or_newly_required(surfaces):
    promised, current, _ = surfaces
    assert lacking(promised, current) == {}
    required = (heading for heading in promised if heading.startswith("required"))
    assert [heading for heading in required if not current[heading] <= promised[heading]] == []


def test_what_the_docs_show_is_promised(surfaces):
    promised, current, shown = surfaces
    assert lacking(shown(current), promised) == {}, "Users may now rely on this. Run `make promises`."


def holds(now, then):
    """A later version may add keys."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(key in now and holds(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("path", STORES, ids=lambda path: path.stem)
def test_a_released_store_opens_whole_and_takes_a_write(path, folder, tmp_path, monkeypatch):
    stored = json.loads(path.read_text(encoding="utf-8"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    for base, files in ((folder.root, stored["project"]), (tmp_path / "settings", stored["settings"])):
        for name, content in files.items():
            (base / name).parent.mkdir(parents=True, exist_ok=True)
            (base / name).write_bytes(content.encode())
    before = {each: each.read_bytes() for each in folder.log_files()}
    for command, then in stored["answers"].items():
        now = folder.call(*command.split()).json
        if command.startswith("rule list"):  # SIA's own rules may grow in number, and be reworded
            own = {each["id"] for each in now if "builtin:" in str(each["check"])}
            now, then = ([each for each in rules if each["id"] not in own] for rules in (now, then))
        if path.stem == "store-1":  # its tests were never tried without the change
            then = json.loads(json.dumps(then).replace('"proven"', '"passed"').replace(*UNTRIED))
        assert holds(now, then), f"sia {command} now gives {now}"
    assert [each for each in folder.call("doctor").json["findings"] if each["severity"] == "error"] == []
    folder.sia("note", "add", "--kind", "lesson", "--title", "An old store takes new notes")
    assert {each: each.read_bytes() for each in before} == before


def test_every_kind_of_record_is_in_a_released_store():
    files = (
        item for path in STORES for item in json.loads(path.read_text(encoding="utf-8"))["project"].items()
    )
    logged = (json.loads(content) for name, content in files if name.startswith(".sia/log/"))
    assert WORDING.keys() - {record["type"] for each in logged for record in each["records"]} == set()
