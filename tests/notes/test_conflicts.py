from noted_shop import ids, note, words
from noting import add


def pairs(project):
    return {
        (each["cause"], *sorted(ids(each["notes"])))
        for each in project.sia("memory", "conflicts")["conflicts"]
    }


def test_a_contradiction_is_listed_until_it_is_resolved(solo, monkeypatch):
    first, second = (
        note(solo, "decision", each) for each in ("Round prices to cents", "Never round prices to cents")
    )
    assert pairs(solo) == {("contradicts", *sorted([first, second]))}
    assert f"sia memory resolve {second} {first}" in words(solo, monkeypatch, "memory", "conflicts")
    assert "bad-input" in solo.refused("memory", "resolve", first, first)
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDECODE", "1")
        assert "person-only" in solo.refused("memory", "resolve", second, first)
    assert solo.sia("memory", "resolve", second, first)["outcome"] == "superseded"
    assert (pairs(solo), ids(solo.sia("note", "list")["notes"])) == (set(), [second])
    assert "note-ended" in solo.refused("memory", "resolve", first, second)

    bug = note(solo, "bug", "Invoices show whole numbers")
    solo.sia("note", "link", bug, "contradicts", second)
    assert "is retracted" in words(solo, monkeypatch, "memory", "resolve", second, bug)


def test_a_merge_leaves_rivals_disagreements_and_duplicates(solo):
    old = note(solo, "decision", "Orders live in flat files")
    solo.commit()
    made = []
    for branch, store, rule in (
        ("one", "SQLite holds everything", "Log"),
        ("two", "A hosted database", "Never log"),
    ):
        solo.git("checkout", "-q", "-b", branch, "main")
        made.append(
            [
                solo.sia("note", "supersede", old, "--title", store)["id"],
                note(solo, "convention", f"{rule} request bodies"),
                note(solo, "concept", "A basket is an unpaid order"),
            ]
        )
        note(solo, "bug", f"Crash number {branch}")
        solo.commit()
        assert pairs(solo) == set()
    solo.git("merge", "-q", "one", "-m", "Merge")
    rivals, logging, same = (sorted(pair) for pair in zip(*made, strict=True))
    assert pairs(solo) == {("rivals", *rivals), ("unmerged", *logging), ("duplicates", *same)}
    assert solo.sia("memory", "stats")["conflicts"] == 3

    solo.sia("memory", "resolve", *rivals, "--both")
    solo.sia("memory", "resolve", *logging, "--both")
    solo.sia("memory", "resolve", *same)
    before = solo.log_files()
    solo.sia("memory", "resolve", *logging[::-1], "--both")
    assert (pairs(solo), solo.log_files()) == (set(), before)
    assert {*rivals, *logging} <= {*ids(solo.sia("note", "list")["notes"])}


def test_a_brief_marks_notes_that_are_known_to_conflict_until_that_is_settled(solo):
    first, second = add(solo, "Round refunds down"), add(solo, "Refunds get rounding in the buyer's favour")
    solo.sia("note", "link", first["id"], "contradicts", second["id"])

    def marks():
        return {each["id"]: each.get("contradicts") for each in solo.sia("brief", "round refunds")["notes"]}

    assert marks() == {first["id"]: [second["id"]], second["id"]: [first["id"]]}
    solo.sia("memory", "resolve", first["id"], second["id"])
    assert marks()[first["id"]] is None
