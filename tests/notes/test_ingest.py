import io
import struct
import zipfile
import zlib

import docx
import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.notes.documents import chunking, decision_records

README = (
    "# Shop\n\nIt sells tea.\n\n## Prices\n\nPrices are in cents.\n\n## Returns\n\nReturns take a month.\n"
)
NYGARD = "# {0}. {1}\n\nDate: {2}\n\n## Status\n\n{3}\n\n## Context\n\nOrders pile up.\n\n## Decision\n\n{1} now.\n"
MADR = """\
---
status: "accepted"
date: 2022-05-01
---
# Send mail through a queue

## Considered Options

* Celery
* Cron

## Decision Outcome

Chosen option: "Celery", because it retries.
"""


def quoted(project, *flags):
    return [each["quoted_data"] for each in project.sia("note", "list", *flags)["notes"]]


def notes(project, *flags):
    return {each["title"]: each for each in project.sia("note", "list", *flags)["notes"]}


def counts(project, *arguments):
    result = project.sia("memory", "ingest", *arguments)
    return tuple(result[each] for each in ("added", "superseded", "ended", "unchanged"))


def pdf(drawing, password=None):
    writer, names, out = pypdf.PdfWriter(), pypdf.generic.NameObject, io.BytesIO()

    def table(**entries):
        return pypdf.generic.DictionaryObject({names(f"/{key}"): value for key, value in entries.items()})

    page, stream = writer.add_blank_page(200, 200), pypdf.generic.StreamObject()
    stream.set_data(zlib.compress(drawing, 1))
    stream[names("/Filter")] = names("/FlateDecode")
    font = table(Type=names("/Font"), Subtype=names("/Type1"), BaseFont=names("/Helvetica"))
    page.update(table(Resources=table(Font=table(F=font)), Contents=writer._add_object(stream)))
    if password:
        writer.encrypt(password)
    writer.write(out)
    return out.getvalue()


def zip_bomb(declared=None):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(61_000_000))
    data = out.getvalue()
    return data.replace(struct.pack("<I", 61_000_000), struct.pack("<I", declared)) if declared else data


def test_the_projects_documents_are_found_and_ingested_once(solo):
    solo.write("README.md", README)
    solo.write(
        "AGENTS.md",
        "# Style\n\nShort names.\n\n<!-- sia:rules:start -->\n## Rules\nOurs\n<!-- sia:rules:end -->\n",
    )
    solo.write("docs/guide.rst", ".. _guide:\n\nBrewing\n=======\n\nUse hot water.\n")
    solo.write("docs/broken.md", b"\0\1\2\3\0\0")
    solo.git("add", "AGENTS.md")
    before = solo.log_files()
    assert counts(solo, "--dry-run") == (5, 0, 0, 0)
    assert solo.log_files() == before
    assert [each["code"] for each in solo.sia("memory", "ingest")["findings"]] == ["document-unreadable"]
    assert counts(solo) == (0, 0, 0, 5)
    assert len(solo.log_files()) == len(before) + 1
    found = notes(solo)
    assert (found["Style"]["kind"], found["Style"]["text"]) == ("convention", "Short names.")
    assert (found["Brewing"]["kind"], found["Brewing"]["trust"]) == ("concept", "analysis")
    assert found["Prices"]["about"] == [{"path": "README.md", "symbol": "Prices", "freshness": "fresh"}]


def test_notes_follow_their_sections(solo):
    solo.write("README.md", README)
    solo.sia("note", "add", "--kind", "concept", "--title", "Mine", "--source", "README.md")
    counts(solo)
    solo.write("README.md", README.replace("cents", "euros").partition("## Returns")[0])
    assert [notes(solo)[each]["freshness"] for each in ("Shop", "Prices")] == ["fresh", "stale"]
    assert counts(solo) == (0, 1, 1, 1)
    assert notes(solo)["Prices"]["text"] == "Prices are in euros."
    solo.sia("note", "retract", notes(solo)["Shop"]["id"])
    solo.write("README.md", README)
    assert counts(solo) == (1, 1, 0, 1)
    assert set(notes(solo)) == {"Mine", "Prices", "Returns"}
    (solo / "README.md").unlink()
    assert counts(solo) == (0, 0, 2, 0)
    assert set(notes(solo)) == {"Mine"}


def test_decision_records_keep_their_status_and_date(solo):
    solo.write(
        "doc/adr/0001-a.md", NYGARD.format(1, "Use MySQL", "2020-01-05", "Superseded by [2. B](0002-b.md)")
    )
    solo.write("doc/adr/0002-b.md", NYGARD.format(2, "Use Postgres", "2021-03-01", "Accepted"))
    solo.write("doc/adr/0003-c.md", MADR)
    solo.write("doc/adr/0004-d.md", NYGARD.format(4, "Use FTP", "2021-03-01", "Deprecated"))
    assert counts(solo) == (4, 0, 0, 0)
    found = notes(solo, "--all")
    assert [found[each]["status"] for each in ("Use MySQL", "Use FTP")] == ["superseded", "retracted"]
    assert list(notes(solo, "--as-of", "2020-06-01")) == ["Use MySQL"]
    assert "\nRejected: Cron" in found["Send mail through a queue"]["text"]
    before = solo.log_files()
    assert (counts(solo), solo.log_files()) == ((0, 0, 0, 4), before)


def test_foreign_documents_are_converted_and_staged(solo, tmp_path):
    paper = docx.Document()
    paper.add_heading("Kettles")
    paper.add_paragraph("They boil.").add_run("Words that nobody sees").font.hidden = True
    paper.add_table(1, 1).cell(0, 0).text = "Steel"
    paper.save(solo / "a.docx")
    solo.write("b.pdf", pdf(b"BT /F 12 Tf (Tea keeps a year) Tj ET"))
    solo.write("c.html", "<meta charset=koi8-r><h1>Чай</h1><script>x()</script><p>Green</p>".encode("koi8-r"))
    (tmp_path / "d.md").write_bytes("# Cups\n\nChina.\n".encode("utf-16"))
    assert counts(solo, "a.docx", "b.pdf", "c.html", str(tmp_path / "d.md")) == (4, 0, 0, 0)
    assert notes(solo) == {}
    assert set(quoted(solo, "--status", "staged")) == {
        "Kettles: They boil.\n[hidden text] Words that nobody sees\n\nSteel",
        "Page 1: Tea keeps a year",
        "Чай: Green",
        "Cups: China.",
    }


def test_a_promoted_section_holds_until_its_successor_is_promoted(solo, tmp_path):
    for words, held in (("China.", []), ("Glass.", ["China."]), ("China.", ["Glass."])):
        (tmp_path / "d.md").write_text(f"# Cups\n\n{words}\n")
        counts(solo, "../d.md")
        assert counts(solo, "../d.md") == (0, 0, 0, 1)
        assert quoted(solo) == [f"Cups: {each}" for each in held]
        solo.sia("memory", "promote", "--source", "../d.md")
        assert quoted(solo) == [f"Cups: {words}"]


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.pdf", lambda: pdf(b"BT /F 12 Tf (Tea) Tj ET", "pass"), "is encrypted"),
        ("a.pdf", lambda: pdf(b"0 0 9 9 re f"), "scanned"),
        ("a.pdf", lambda: pdf(b" " * 80_000_000), "unpacks to far more"),
        ("a.pdf", lambda: b"%PDF-1.4 cut", "damaged"),
        ("a.pdf", lambda: b"<html>Not found</html>", "claims to be a PDF"),
        ("a.md", lambda: pdf(b""), "but is a PDF"),
        ("a.docx", zip_bomb, "like a zip bomb"),
        ("a.docx", lambda: zip_bomb(1_000), "does not hold what it declares"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0", "is encrypted"),
        ("a.xlsx", lambda: b"PK", "does not read"),
        ("a.txt", lambda: b"\xef\xbb\xbf" + "Зелёный чай".encode("cp1251"), "encoding"),
        ("a.md", lambda: b"# Only a heading\n", "no text"),
        (".env", lambda: b"A=1", "secrets"),
    ],
)
def test_one_bad_document_stops_the_whole_call(solo, name, make, reason):
    assert reason in solo.refused(
        "memory", "ingest", solo.write("README.md", README), solo.write(name, make())
    )
    assert notes(solo, "--all") == {}


PIECES = [
    "# A",
    "## Status",
    "B",
    "===",
    "---",
    "```",
    "",
    "Superseded by 3",
    "Date: 2020-13-01",
    "x " * 4000,
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=12), max_size=20).map("\n".join))
def test_any_text_is_cut_into_distinct_bounded_sections(text):
    found = chunking.sections(text)
    assert all(0 < len(each.text) <= 6_000 for each in found)
    assert len({each[:2] for each in found}) == len(found)
    assert decision_records.read("adr/1-a.md", text).title
