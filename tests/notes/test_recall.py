import time

import pytest
from noting import add, own_home, recalled, show, titles  # noqa: F401

from sia.base import clock


def test_search_gives_notes_among_code_and_only_those_that_hold(solo):
    solo.write("retry.py", "def retry_payment():\n    pass\n")
    note, ended = add(solo, "Retry a payment three times"), add(solo, "Payment retry is manual", kind="bug")
    add(solo, "Icons are square")
    solo.sia("note", "retract", ended["id"])
    results = solo.sia("search", "retry payment")["results"]
    assert {each["kind"] for each in results} == {"code", "note"}
    assert [(each["id"], each["trust"], each["freshness"]) for each in results if each["kind"] == "note"] == [
        (note["id"], "user", "fresh")
    ]


@pytest.mark.parametrize(
    ("kind", "days"), [("decision", 90), ("convention", 60), ("bug", 45), ("concept", 30)]
)
def test_importance_halves_in_each_half_life(solo, kind, days):
    note = add(solo, "Ledger rows are immutable", kind=kind)
    assert [show(solo, note, "--as-of", f"in {days * n} days")["importance"] for n in (1, 2)] == [0.5, 0.25]


def test_what_has_faded_is_archived_and_recovers_with_use(solo, monkeypatch):
    note = add(solo, "Ledger rows are immutable", kind="concept")
    stamp = clock.stamp
    monkeypatch.setattr(clock, "stamp", lambda seconds=None: stamp(seconds or time.time() + 120 * 86_400))
    assert titles(solo) == recalled(solo, "ledger rows") == []
    assert titles(solo, "--status", "archived") == [note["title"]]
    assert [each["id"] for each in recalled(solo, "ledger rows", "--archived")] == [note["id"]]
    assert (show(solo, note)["importance"], titles(solo)) == (1, [note["title"]])


def test_trust_freshness_and_the_kind_of_task_order_equal_matches(solo):
    def order(words):
        return [each["id"] for each in recalled(solo, words)]

    def on(name, *flags, kind="concept"):
        return add(solo, "Ledger rounding", "--about", solo.write(name, f"{name}\n"), *flags, kind=kind)["id"]

    guess, read, users = on("a.txt", "--trust", "inference"), on("b.txt", "--trust", "analysis"), on("c.txt")
    assert order("ledger rounding") == [users, read, guess]
    solo.write("c.txt", "Changed\n")
    (solo / "b.txt").unlink()
    assert order("ledger rounding") == [guess, users, read]
    bug, decision = on("d.txt", kind="bug"), on("e.txt", kind="decision")
    assert (order("fix the ledger rounding crash")[0], order("add ledger rounding")[0]) == (bug, decision)
