from noted_shop import Clock, ids, note, shop, words


def distances(graph):
    return {each["id"]: each["distance"] for each in graph["nodes"]}


def test_neighbours_follow_edges_both_ways_and_anchors(solo, monkeypatch):
    shop(solo)
    clock = Clock(monkeypatch)
    bug = note(solo, "bug", 'Sums are "off" [by a cent]', "--about", "shop/cart.py::total")
    fix = note(solo, "solution", "Round early", "--about", "shop/prices.py")
    before = clock.tick()
    solo.sia("note", "link", fix, "solves", bug)

    assert distances(solo.sia("note", "neighbours", bug)) == {bug: 0, fix: 1, "shop/cart.py::total": 1}
    assert distances(solo.sia("note", "neighbours", bug, "--depth", "2"))["shop/prices.py"] == 2
    assert distances(solo.sia("note", "neighbours", "shop/cart.py"))[bug] == 1
    assert {bug, fix} <= {*ids(solo.sia("note", "neighbours", "shop")["nodes"])}
    assert fix not in distances(solo.sia("note", "neighbours", bug, "--as-of", before))
    cut = solo.sia("note", "neighbours", bug, "--limit", "1")
    assert (len(cut["nodes"]), len(cut["edges"]), cut["complete"]) == (2, 1, False)
    chart = solo.call("note", "neighbours", bug, "--mermaid").out
    assert "n1 -->|solves| n0" in chart and "#34;off#34;" in chart
    assert "Round early" in words(solo, monkeypatch, "note", "neighbours", bug)
    assert "unknown-path" in solo.refused("note", "neighbours", "shop/none.py")
    assert "unknown-note" in solo.refused("note", "neighbours", "note-0123456789")


def test_a_path_goes_through_anchors_and_imports(solo):
    shop(solo)
    page = note(solo, "decision", "Pages are plain text", "--about", "shop/web.py")
    cents = note(solo, "convention", "Money has two places", "--about", "shop/prices.py::rounded")
    alone = note(solo, "preference", "Short answers")
    found = solo.sia("note", "path", page, cents)
    assert ids(found["nodes"]) == [
        page,
        "shop/web.py",
        "shop/cart.py",
        "shop/prices.py",
        "shop/prices.py::rounded",
        cents,
    ]
    assert [each["edge"] for each in found["edges"]] == [
        "pertains_to",
        "imports",
        "imports",
        "part_of",
        "pertains_to",
    ]
    assert ids(solo.sia("note", "path", page, "shop/cart.py::count")["nodes"])[-2:] == [
        "shop/cart.py",
        "shop/cart.py::count",
    ]
    assert ids(solo.sia("note", "path", page, page)["nodes"]) == [page]
    assert solo.sia("note", "path", page, alone) == {"nodes": [], "edges": [], "complete": True}
