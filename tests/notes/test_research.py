from noted_shop import ids, note, shop, words


def test_one_packet_joins_research_graph_impact_decisions_and_policy(solo, monkeypatch):
    shop(solo)
    rule = solo.learn("Keep money in cents", "--scope", "shop/*.py")["id"]
    research = note(solo, "research", "Cart abandonment rises with surprise fees")
    decision = note(solo, "decision", "Round each item first", "--about", "shop/cart.py::total")
    result = solo.call("brief", "--research", "shop/cart.py")
    found = result.json
    assert (ids(found["research"]), ids(found["decisions"]), ids(found["rules"])[0]) == (
        [research],
        [decision],
        rule,
    )
    assert ("shop/prices.py" in found["imports"], found["importers"]) == (True, ["shop/web.py"])
    assert (found["impact"], found["tests"]) == (
        {"dependents": 1, "tests": 1, "routes": 0},
        ["tests/test_cart.py"],
    )
    assert found["community"] and len(result.out.encode()) <= 4096
    assert solo.call("brief", "--research", "shop/cart.py").out == result.out
    assert "Research on shop/cart.py" in words(solo, monkeypatch, "brief", "--research", "shop/cart.py")

    note(
        solo, "lesson", "Totals overflow", "--text", "It took long to find. " * 12, "--about", "shop/cart.py"
    )
    small = solo.call("brief", "Fix the sum", "--research", "total", "--budget", "1024")
    assert len(small.out.encode()) <= 1024 and small.json["omitted"]
    assert (small.json["scope"], ids(small.json["decisions"])) == ("shop/cart.py::total", [decision])
    assert solo.sia("brief", "--research", "whole cents", "--explain")["files"][0]["path"] == "shop/prices.py"
    assert solo.sia("brief", "--research", "zebra crossing")["files"] == []
    assert solo.sia("brief", "--research", ".")["impact"]["dependents"] == 0


def test_a_brief_needs_a_task_or_a_scope_that_exists(solo):
    shop(solo)
    assert "--research" in solo.refused("brief")
    assert "shop/cart.py" in solo.refused("brief", "--research", "shop/carts.py")
    assert "1024" in solo.refused("brief", "--research", "shop", "--budget", "300")
