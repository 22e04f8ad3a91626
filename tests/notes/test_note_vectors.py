import pytest
from noting import add, own_home  # noqa: F401

from sia.notes import note_meaning


def nearest(project, query):
    best = project.sia("search", query, "--kind", "note", "--explain")["results"][0]
    assert "model" in {each["signal"] for each in best["explain"]}
    return best["title"]


@pytest.mark.slow
def test_a_paraphrase_finds_an_old_note_as_soon_as_a_lost_cache_is_made_again(solo, monkeypatch):
    add(solo, "Reimburse the customer within a week")
    solo.sia("index", "--embed")
    add(solo, "Images are resized on upload")
    assert nearest(solo, "shrink photo") == "Images are resized on upload"

    for path in (solo / ".sia/cache").glob("notes-*"):
        path.unlink()
    monkeypatch.setattr(note_meaning, "_EMBEDDED_AT_ONCE", 0)
    assert nearest(solo, "refund money buyer") == "Reimburse the customer within a week"

    (solo / ".sia/cache/note-vectors-1.sqlite").write_bytes(b"junk" * 2_000)
    monkeypatch.setattr(note_meaning, "_EMBEDDED_AT_ONCE", 2)
    assert nearest(solo, "shrink photo") == "Images are resized on upload"
