from concurrent.futures import ThreadPoolExecutor

import pytest
from support import CODE


def decide(project, *arguments):
    return project.sia("note", "decide", *arguments)


def test_a_decision_is_a_file_and_a_note(solo):
    solo.write("shop.py", CODE)
    flags = ["--context", "Floats drift.", "--decision", "Count cents.", "--about", "shop.py::total"]
    note = decide(solo, "Keep money in cents", *flags, "--alternative", "Decimal", "--alternative", "Floats")
    assert note["path"] == note["source"] == "docs/decisions/0001-keep-money-in-cents.md"
    assert note["text"].startswith("Count cents.\n\nRejected: Decimal; Floats\n")
    assert (note["title"], note["trust"], note["freshness"]) == ("Keep money in cents", "user", "fresh")
    assert "Affects: `shop.py::total`" in solo.read(note["path"])
    solo.replace("shop.py", "sum(prices)", "sum(prices) + 1")
    assert solo.sia("memory", "ingest")["added"] == 0
    assert solo.sia("note", "show", note["id"])["freshness"] == "stale"


@pytest.mark.parametrize("by", ["number", "id"])
def test_superseding_marks_the_earlier_record(solo, by):
    old = decide(solo, "Use MySQL")
    new = decide(solo, "Use Postgres", "--supersedes", str(old[by]))
    assert "## Status\n\nSuperseded by [ADR 2](0002-use-postgres.md)\n" in solo.read(old["path"])
    assert solo.sia("note", "show", new["id"])["links"][0]["id"] == old["id"]
    before = solo.log_files()
    solo.sia("memory", "ingest")
    assert solo.log_files() == before
    assert [each["id"] for each in solo.sia("note", "list")["notes"]] == [new["id"]]
    assert "already superseded" in solo.refused("note", "decide", "Use files", "--supersedes", "1")


def test_the_projects_own_folder_and_style_are_kept(solo):
    solo.write(
        "doc/adr/ADR-007_queues.md", b"---\r\nstatus: accepted\r\n---\r\n# Queues\r\n\r\nWe queue.\r\n"
    )
    assert decide(solo, "Drop queues", "--supersedes", "7")["path"] == "doc/adr/ADR-008_drop_queues.md"
    marked = b'---\r\nstatus: "Superseded by [ADR 8](ADR-008_drop_queues.md)"\r\n---\r\n# Queues\r\n'
    assert (solo / "doc/adr/ADR-007_queues.md").read_bytes().startswith(marked)
    assert [each["title"] for each in solo.sia("note", "list")["notes"]] == ["Drop queues"]


def test_a_title_stays_in_the_folder_and_secrets_stay_out(solo):
    secret = "ghp_" + "a1B2c3" * 6
    note = decide(solo, f"../../up\n{secret}", "--decision", f"Use {secret}")
    assert note["path"].startswith("docs/decisions/0001-up")
    assert "a1b2c3" not in (note["path"] + solo.read(note["path"]) + note["text"]).lower()


@pytest.mark.parametrize("flags", [("--about", "gone.py"), ("--supersedes", "9"), ("--folder", "../out")])
def test_a_refusal_leaves_no_file(solo, flags):
    solo.refused("note", "decide", "Use tea", *flags)
    assert not list(solo.root.parent.rglob("0001*"))


def test_a_record_in_a_folder_of_any_name_is_one_decision(solo):
    first = decide(solo, "Use tea", "--folder", "why")
    assert decide(solo, "Use milk", "--folder", "why")["number"] == 2
    assert solo.sia("memory", "ingest", first["path"])["unchanged"] == 1


def test_racing_calls_get_different_numbers(solo):
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda title: solo.spawn("note", "decide", title), ["Use tea", "Use milk"])
    assert sorted(each.json["number"] for each in results) == [1, 2]
