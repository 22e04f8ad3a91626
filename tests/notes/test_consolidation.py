from pathlib import Path

import pytest
from noting import add, own_home, show, titles  # noqa: F401

from sia.notes.consolidation import relation
from sia.notes.documents import decision_records

# What SIA says of a pair with each label. It ends no note, so a replacement is pointed out as a contradiction.
RIGHT = {
    "add": [None],
    "reinforce": ["reinforced", "resembles"],
    "supersede": ["contradicts"],
    "contradict": ["contradicts"],
}


def note(kind, said):
    title, _, text = said.partition(" :: ")
    return {"kind": kind, "title": title, "text": text or title, "about": [], "trust": "user"}


def test_the_labelled_pairs_lose_no_knowledge_and_are_mostly_right():
    lines = Path(__file__).with_name("note_pairs.txt").read_text(encoding="utf-8").splitlines()
    pairs = [line.split(" | ") for line in lines if not line.startswith("#")]
    judged = [(relation(note(kind, new), note(kind, old)), label, new) for label, kind, old, new in pairs]
    wrong = [each for each in judged if each[0] not in RIGHT[each[1]]]
    assert [each for each in wrong if each[0] == "reinforced"] == []
    assert len(wrong) <= 0.15 * len(pairs), wrong


def test_other_words_neither_end_nor_swallow_nor_vouch_for_a_note(solo):
    first = add(solo, "Use Redis for sessions", "--trust", "inference")
    alike = add(solo, "We use Redis for the sessions.")
    assert (alike["action"], alike["others"]) == ("added", [first["id"]])
    for title in ("Use Postgres instead of Redis for sessions", "We no longer use Redis for sessions"):
        rival = add(solo, title)
        assert (rival["action"], first["id"] in rival["others"]) == ("contradicts", True)
    assert (len(titles(solo)), show(solo, first)["trust"]) == (4, "inference")


@pytest.mark.parametrize("title", ["Use Redis for sessions", "Sitzungen liegen in Redis", "会话存放在缓存中"])
def test_the_same_words_are_a_repeat_in_any_language(solo, title):
    first = add(solo, title, "--trust", "inference")
    again = add(solo, f" {title}.")
    assert (again["id"], again["reinforced"], again["trust"]) == (first["id"], 1, "user")


@pytest.mark.parametrize(
    ("status", "successor", "earlier"),
    [
        ("Superseded by ADR-0002", 2, []),
        ("Accepted, superseded by [Use X](0002-x.md)", 2, []),
        ("Accepted\n\nSupersedes [ADR 2](0002-x.md)", None, [2]),
        ("Accepted\n\nSupersedes: 2", None, [2]),
        ("Accepted. Not superseded by ADR 2", None, []),
        ("Accepted\n\nPartly superseded by ADR 2", None, []),
        (
            "Accepted\n\n## Context\n\nThe tool\nsupersedes 2 older scripts, and\nsupersedes those of step 3.",
            None,
            [],
        ),
    ],
)
def test_only_a_field_of_a_decision_record_ends_a_decision(status, successor, earlier):
    said = decision_records.read("adr/0005-a.md", f"# 5. A\n\n## Status\n\n{status}\n")
    assert (said.superseded_by, said.supersedes) == (successor, earlier)


def test_the_same_words_about_other_code_are_another_note(solo):
    for name in "ab":
        solo.write(f"{name}.py", f"{name} = load('{name}')\n")
    general = add(solo, "Use Redis for locks")
    first, second = (add(solo, "Use Redis for locks", "--about", name) for name in ("a.py", "b.py"))
    assert (first["action"], second["action"], show(solo, general)["about"]) == ("added", "added", [])
    (solo / "a.py").rename(solo / "c.py")
    assert add(solo, "Use Redis for locks", "--about", "c.py")["id"] == first["id"]
    rival = add(solo, "Use etcd instead of Redis for locks", "--about", "b.py")
    assert {*rival["others"]} == {general["id"], second["id"]}
    assert show(solo, general)["status"] == "active"


def test_a_private_note_neither_swallows_nor_ends_the_teams(solo):
    add(solo, "Use Redis for sessions", "--private")
    assert add(solo, "Use Redis for sessions")["action"] == "added"
    assert add(solo, "Use etcd instead of Redis for sessions", "--personal")["action"] == "contradicts"
