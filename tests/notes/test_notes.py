import itertools

import pytest
from noting import add, own_home, recalled, show, titles  # noqa: F401
from support import Scratch

from sia.base.errors import Refusal
from sia.cli import output
from sia.notes import ontology

KEY = "AKIA" + "Q7RT2WXZ9LMN4PVB"


def test_a_note_is_added_linked_superseded_and_retracted(solo):
    bug = add(solo, "Export drops the last row", kind="bug")
    fix = add(solo, "Page by key", "--text", "Offsets skip rows.", "--tag", "CSV", kind="solution")
    assert (fix["action"], fix["trust"], fix["place"], fix["tags"]) == ("added", "user", "project", ["csv"])
    for _ in range(2):
        assert len(solo.sia("note", "link", fix["id"], "solves", bug["id"][:11])["links"]) == 1
    assert [each["id"] for each in show(solo, bug)["backlinks"]] == [fix["id"]]
    assert solo.sia("note", "link", fix["id"], "solves", bug["id"], "--remove")["links"] == []
    newer = solo.sia("note", "supersede", fix["id"], "--title", "Stream the rows")
    assert (newer["kind"], newer["tags"], newer["others"]) == ("solution", ["csv"], [fix["id"]])
    assert "already superseded" in solo.refused("note", "retract", fix["id"])
    assert "back to itself" in solo.refused("note", "supersede", newer["id"], "--by", fix["id"])
    assert solo.sia("note", "retract", bug["id"], "--reason", "Misread")["reason"] == "Misread"
    assert titles(solo) == titles(solo, "--tag", "csv") == ["Stream the rows"]
    assert titles(solo, "--status", "retracted") == titles(solo, "--all", "--kind", "bug") == [bug["title"]]
    assert solo.sia("note", "list", "--all", "--limit", "1")["total"] == 3


def test_category_tags_files_and_symbols_are_extracted(solo):
    solo.write("src/auth.py", "def check_token(token):\n    return token\n\n\ndef rotate_keys():\n    pass\n")
    solo.write("src/db.py", "URL = 1\n")
    note = add(
        solo, "Login tokens expire", "--text", "`check_token` reads db.py; see https://a.invalid/src/auth.py"
    )
    assert (note["category"], note["tags"]) == ("security", ["tokens", "login", "expire"])
    assert {(each["path"], each["symbol"]) for each in note["about"]} == {
        ("src/auth.py", "check_token"),
        ("src/db.py", None),
    }
    plain = add(solo, "Node.js is fine, e.g. for scripts #tooling")
    assert (plain["about"], plain["tags"]) == ([], ["tooling"])
    assert (
        solo.sia("note", "link", plain["id"], "pertains_to", "src/db.py")["about"][0]["path"] == "src/db.py"
    )
    assert solo.sia("note", "link", plain["id"], "pertains_to", "src/db.py", "--remove")["about"] == []


def test_each_wrong_edge_is_refused_with_one_that_fits(solo):
    for edge, source, target in itertools.product(ontology.EDGES, ontology.KINDS, ontology.KINDS):
        if not ontology.allows(edge, source, target):
            with pytest.raises(Refusal) as refused:
                ontology.require(edge, source, target)
            assert "pertains_to" in refused.value.findings[0]["fix"]
    question, bug = add(solo, "Why so slow?", kind="question"), add(solo, "It crashes", kind="bug")
    for edge in ontology.EDGES.keys() - {"pertains_to"}:
        assert "cannot be joined" in solo.refused("note", "link", question["id"], edge, bug["id"])
    assert "itself" in solo.refused("note", "link", bug["id"], "caused_by", bug["id"])


@pytest.mark.parametrize(
    "flags",
    [
        ["--title", " "],
        ["--title", "x" * 201],
        ["--title", "A", "--private", "--personal"],
        ["--title", "A", "--personal", "--about", "."],
        ["--title", "A", "--expires", "30 days"],
        ["--title", "A", "--valid-from", "2020-02-01", "--expires", "2020-01-01"],
    ],
)
def test_bad_input_changes_nothing(solo, flags):
    solo.refused("note", "add", "--kind", "bug", *flags)
    assert "no note" in solo.refused("note", "show", "note-00000")
    assert titles(solo, "--all") == []


def test_private_and_personal_notes_never_reach_git(solo, tmp_path):
    shared = add(solo, "Use Redis for sessions")
    private = add(solo, "Use Zanzibar for sessions", "--private")
    personal = add(solo, "Prefer quokka names", "--personal", kind="preference")
    assert private["action"] == "contradicts"
    for source, target in itertools.permutations((shared, private, personal), 2):
        solo.sia("note", "link", source["id"], "pertains_to", target["id"])
    solo.sia("note", "confirm", private["id"])
    solo.refused("note", "confirm", personal["id"], "--about", ".")
    solo.sia("note", "supersede", shared["id"], "--by", private["id"])
    solo.commit()
    history = solo.git("log", "-p", "--text").lower()
    assert not [each for each in (private["id"], personal["id"], "zanzibar", "quokka") if each in history]
    second = solo.clone(tmp_path / "clone")
    assert titles(second) == [personal["title"], shared["title"]]
    other = Scratch(tmp_path / "other")
    other.sia("init", "--mode", "solo", "--check", "true")
    assert [each["id"] for each in recalled(other, "quokka")] == [personal["id"]]
    assert show(other, personal)["links"] == []


def test_an_agent_cannot_claim_or_end_the_users_trust(solo, monkeypatch):
    solo.write("a.py", "A = 1\n")
    users = add(solo, "Use Redis for sessions")
    monkeypatch.setenv("AI_AGENT", "tester")
    own = add(solo, "Use Postgres instead of Redis for sessions")
    assert (own["trust"], own["action"]) == ("inference", "contradicts")
    for command in (
        ("add", "--kind", "bug", "--title", "Mine", "--trust", "user"),
        ("retract", users["id"]),
        ("supersede", users["id"], "--title", "Mine"),
        ("supersede", users["id"], "--by", own["id"]),
        ("link", own["id"], "supersedes", users["id"]),
        ("link", users["id"], "pertains_to", "a.py"),
        ("confirm", users["id"], "--about", "a.py"),
    ):
        assert "agent" in solo.refused("note", *command)
    solo.refused("note", "add", "--kind", "bug", "--title", "Mine", "--trust", "analysis")
    assert solo.sia("note", "confirm", own["id"])["trust"] == "inference"
    assert show(solo, users)["status"] == "active"
    monkeypatch.delenv("AI_AGENT")
    assert solo.sia("note", "confirm", own["id"])["trust"] == "user"


def test_outside_content_is_staged_and_never_recalled(solo, monkeypatch):
    monkeypatch.setenv("AI_AGENT", "tester")
    own = add(solo, "Use Redis for sessions")
    fetched = add(solo, "Use Zanzibar instead of Redis for sessions", "--source", "https://a.invalid/")
    assert (fetched["trust"], fetched["status"], fetched["action"]) == ("outside", "staged", "added")
    assert solo.sia("note", "confirm", fetched["id"])["status"] == "staged"
    assert [each["id"] for each in recalled(solo, "Zanzibar sessions")] == [own["id"]]
    assert "Zanzibar" not in solo.call("brief", "Keep sessions in Redis").out
    assert titles(solo, "--all", "--paranoid") == [own["title"]]
    solo.refused("note", "supersede", own["id"], "--by", fetched["id"])
    assert "own words" in solo.refused("note", "supersede", fetched["id"], "--text", "Agreed")
    solo.commit()
    assert "Zanzibar" not in solo.git("log", "-p")


@pytest.mark.parametrize("place", [[], ["--private"], ["--personal"]])
def test_secrets_are_redacted_in_every_field(solo, tmp_path, place):
    fields = ("--text", f"It is {KEY}", "--tag", KEY, "--category", KEY, "--source", "x " * 243 + KEY)
    first, second = add(solo, f"Key {KEY}", *fields, *place), add(solo, f"Rotate #{KEY}", *place)
    solo.sia("note", "retract", first["id"], "--reason", KEY)
    solo.sia("note", "supersede", second["id"], "--title", KEY, "--text", KEY)
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        assert KEY[:10].lower().encode() not in path.read_bytes().lower(), path


def test_a_terminal_is_told_what_changed_and_what_to_do(solo, capsys):
    solo.write("a.py", "A = 1\n")
    old = add(solo, "Use Redis for [bold]sessions", "--about", "a.py")
    new = add(solo, "Use Postgres for [bold]sessions")
    solo.write("a.py", "A = 2\n")
    output.show("note add", new, "text")
    output.show("note show", show(solo, old), "text")
    output.show("note list", solo.sia("note", "list", "--limit", "1"), "text")
    said = capsys.readouterr().out
    for part in (
        f"may contradict {old['id']}",
        "[bold]sessions",
        "a.py (changed since)",
        "Backlinks",
        "1 of 2",
    ):
        assert part in said
    assert f"sia note confirm {old['id']}" in said
