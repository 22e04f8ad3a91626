from sia.extras.team import note_copies
from sia.notes import consolidation, writing
from sia.notes.notebook import Notebook
from sia.store.store import Store

TITLES = [
    "Use Redis for sessions",
    "We use Redis for the sessions",
    "Use Postgres for sessions",
    "Use Amazon DynamoDB for sessions",
    "Never use Redis for sessions",
    "Use Valkey instead of Redis for sessions",
    "We moved sessions from Redis to SQLite",
    "Retry 3 times",
    "Retry 5 times",
    "Target Python 3.11",
    "Target Python 3.12",
    "Store money as integer cents",
    "Store money as decimals",
    "Deploy the api on Heroku",
    "Deploy the api on Render",
    "The parser calls the lexer",
    "The lexer calls the parser",
    "Format with clang_format",
    "Format with prettierJS",
    "if or",
    "if or",
    "会话使用缓存",
    "会话使用缓存",
]


def test_the_shortcut_finds_every_note_that_comparing_all_would(solo):
    common = {"kind": "decision", "category": "", "tags": [], "about": [], "trust": "inference"}
    notes = [
        {**common, "id": f"note-{at:010x}", "title": each, "text": each} for at, each in enumerate(TITLES)
    ]
    with Notebook(Store(str(solo.root))) as book:
        book.commit([writing.adding(each, "private") for each in notes])
        pairs = [(new, old) for at, new in enumerate(notes) for old in notes[:at]]
        related = {(new["id"], old["id"]) for new, old in pairs if consolidation.relation(new, old)}
        found = {
            (new["id"], old["id"])
            for new, alike in note_copies.earlier_alike(book, book.where())
            for old in alike
        }
    assert len(related) > 15
    assert related <= found
    assert len(found) < len(pairs) / 6


def test_a_note_that_changes_is_filed_again(solo):
    def note(at, title):
        body = {"kind": "decision", "category": "", "tags": [], "about": [], "trust": "inference"}
        return writing.adding({**body, "id": f"note-{at:010x}", "title": title, "text": title}, "private")

    with Notebook(Store(str(solo.root))) as book:
        for at, title in (
            (1, "Round half up"),
            (1, "Use Redis for sessions"),
            (2, "Use Valkey for sessions"),
        ):
            book.commit([note(at, title)])
            found = list(note_copies.earlier_alike(book, book.where()))
    assert [old["title"] for _, alike in found for old in alike] == ["Use Redis for sessions"]
