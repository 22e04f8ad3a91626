"""What the page is told of notes and rules."""

import json
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import pytest
from browsing import address


def part(url, name):
    with build_opener(ProxyHandler({})).open(url + quote(name, safe="")) as answer:
        return json.load(answer)


def note(project, title, *flags):
    return project.sia("note", "add", "--kind", "decision", "--title", title, *flags)["id"]


@pytest.mark.slow
def test_a_search_keeps_to_the_scope_finds_ended_notes_apart_and_counts_as_no_use(solo):
    solo.write("pay/card.py", "FEE = 1\n")
    solo.write("mail/send.py", "FROM = ''\n")
    ended = note(solo, "Fees were flat", "--about", "pay/card.py", "--valid-from", "2020-01-01")
    held = note(solo, "Fees follow the amount", "--about", "pay/card.py")
    beyond = note(solo, "Mail names the fees", "--about", "mail/send.py")
    solo.sia("note", "link", held, "supersedes", ended)
    solo.sia("note", "link", beyond, "depends_on", held)
    with address(solo, "served", "--scope", "pay") as url:
        found, knowledge = part(url, "search/fees"), part(url, "knowledge")
    assert found["ranked"] == [held] and ended in found["others"]
    assert [knowledge["notes"][at][0] for at in knowledge["leaving"]] == [held]
    assert not (solo / ".sia/local/note-uses.json").exists()


@pytest.mark.slow
def test_a_policy_rule_is_dated_before_its_commit_and_past_a_damaged_version(solo):
    solo.write(".sia/policy.yml", "no_such_key: [a]\n")
    solo.commit()
    solo.write(".sia/policy.yml", "never_touch: [vendor/]\n")
    solo.learn("Stay within the task", "--error-class", "scope-creep")
    solo.sia(
        "record",
        "--outcome",
        "deviation",
        "--signal",
        "review",
        "--severity",
        "low",
        "--error-class",
        "scope-creep",
        "--context",
        "Renamed a module",
    )
    with address(solo, "served") as url:
        learned, written = part(url, "rules")["rules"]
    assert written["origin"] == "policy" and written["introduced_at"] <= learned["introduced_at"]
    assert [each["quote"] for each in learned["recurrences"]] == ["Renamed a module"]
