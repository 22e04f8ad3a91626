"""Whatever a file looked like, taking SIA's part out gives back its bytes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.hosts.draft import Draft, DraftRegion
from sia.hosts.settings_file import SettingsFile

SERVER = {"keys": ["servers", "sia"], "value": {"command": "sia", "args": ["mcp"]}, "item": False}
HOOK = {"keys": ["hooks", "Stop"], "value": {"command": "sia hook x"}, "item": True}
ENTRIES = {"a.json": [SERVER, HOOK, {**HOOK, "keys": ["hooks", "SessionStart"]}], "a.toml": [SERVER]}
FILES = {
    "a.json": [
        "{}",
        "{\n}\n",
        "{ /* none */ }",
        "{\n  // none\n}",
        "{ // none\n}",
        '{"a":1,"hooks":{"Stop":[]}}',
        '{"a": 1 // why\n}',
        '{\n\t"a": "}//", // why\n\t"hooks": {\n\t\t"Stop": [\n\t\t\t1,\n\t\t],\n\t},\n}\n',
        '// top\n{ "servers": { "b": {} }, "hooks": {\n} }\n// end',
        '{"hooks": 1, "hooks": {}}',
        '{\n  "hooks": {"Stop": []}\n}',
    ],
    "a.toml": ["a = 1", "a = 1\n\n\n", "[servers.b]\nc = 1 # why\n\n[other]\n", "[servers]\n"],
}


def there_and_back(name, content, edit=lambda text: text):
    before = {}
    settings = SettingsFile(name, content, before)
    for entry in ENTRIES[name]:
        settings.add(entry)
    settings = SettingsFile(name, edit(settings.content), before)
    for entry in reversed(ENTRIES[name]):
        assert settings.has(entry)
        settings.remove(entry)
    return settings.content


@pytest.mark.parametrize(
    ("name", "content"), [(name, each) for name in FILES for each in ["", " \n", *FILES[name]]]
)
def test_settings_come_back(name, content):
    for variant in (content, content.replace("\n", "\r\n"), "\ufeff" + content):
        assert there_and_back(name, variant) == variant
    assert there_and_back(name, None) is None


@given(
    st.dictionaries(st.text(max_size=3), st.none() | st.lists(st.text(max_size=3), max_size=2), max_size=3),
    st.sampled_from([{}, {"hooks": {}}, {"hooks": {"Stop": [1]}, "servers": {}}]),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_any_json_comes_back(theirs, ours, indent):
    content = json.dumps({**ours, **theirs}, indent=indent, ensure_ascii=False)
    assert there_and_back("a.json", content) == content


def test_what_the_user_added_after_sia_stays():
    assert there_and_back("a.toml", "a = 1", lambda text: text + "[b]\n") == "a = 1\n[b]\n"
    added = there_and_back("a.json", None, lambda text: text.replace("\n}\n", ',\n  "b": 2\n}\n'))
    assert added == '{\n  "b": 2\n}\n'


def test_a_toml_table_that_was_reformatted_or_inline_is_still_removed():
    assert "sia" not in there_and_back("a.toml", "a = 1\n", lambda text: text.replace(" = [", "=["))
    assert there_and_back("a.toml", "servers = {b = 1}\n").replace(" ", "") == "servers={b=1}\n"


@pytest.mark.parametrize("content", [None, "", "Ours.", "Ours.\n", "Ours.\r\n\r\n", "\ufeffOurs.\r\nMore."])
def test_a_region_comes_back(tmp_path, content):
    if content is not None:
        (tmp_path / "AGENTS.md").write_bytes(content.encode())
    draft, before = Draft(str(tmp_path)), {}
    DraftRegion(draft, "AGENTS.md", "host", before).put("Run SIA.\n")
    region = DraftRegion(draft, "AGENTS.md", "host", before)
    assert region.body == "Run SIA.\n"
    region.drop()
    assert draft.read("AGENTS.md") == content
