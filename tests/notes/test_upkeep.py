from noted_shop import ids, note, shop, words


def test_verify_sorts_the_notes_and_records_only_plain_moves(solo, monkeypatch):
    shop(solo)
    stale = note(solo, "decision", "Items are counted once", "--about", "shop/cart.py::count")
    rotten = note(solo, "bug", "The page is blank", "--about", "shop/web.py")
    moved = note(solo, "convention", "Money has two places", "--about", "shop/prices.py::rounded")
    note(solo, "concept", "A sum of amounts", "--about", "shop/cart.py::total", "--private")
    expired = note(solo, "lesson", "Pin the linter", "--valid-from", "2020-01-01", "--expires", "2021-01-01")
    assert solo.sia("memory", "verify", "--strict")["ok"]
    solo.replace("shop/cart.py", "len(items)", "len(set(items))")
    (solo / "shop/web.py").unlink()
    solo.git("mv", "shop/prices.py", "shop/money.py")

    before = solo.log_files()
    found = solo.sia("memory", "verify")
    assert [ids(found[key]) for key in ("stale", "rotten", "moved", "expired")] == [
        [stale],
        [rotten],
        [moved],
        [expired],
    ]
    assert (found["checked"], solo.sia("memory", "verify", "--strict", code=1)["ok"]) == (4, False)
    assert "shop/prices.py::rounded -> shop/money.py::rounded" in words(solo, monkeypatch, "memory", "verify")
    stats = solo.sia("memory", "stats")
    assert stats["freshness"] == {"fresh": 2, "stale": 1, "rotten": 1}
    assert (stats["status"], stats["place"]) == ({"active": 4, "expired": 1}, {"private": 1, "project": 3})
    assert "5 notes, 4 in force" in words(solo, monkeypatch, "memory", "stats")
    assert solo.log_files() == before

    fixed = solo.sia("memory", "verify", "--fix")
    assert (fixed["fixed"], fixed["moved"], ids(fixed["stale"])) == (1, [], [stale])
    assert solo.sia("memory", "verify", "--fix")["fixed"] == 0
    for each in (*found["stale"], *found["rotten"], *found["expired"]):
        solo.sia(*each["fix"].split()[1:])
    assert solo.sia("memory", "verify", "--strict")["expired"] == []


def test_a_project_with_no_notes_is_in_order(solo):
    assert solo.sia("memory", "verify", "--strict")["checked"] == solo.sia("memory", "stats")["notes"] == 0
    assert solo.sia("memory", "rollback", "yesterday")["records"] == 0
