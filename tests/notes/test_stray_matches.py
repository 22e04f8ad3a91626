"""A note that shares only grammar, a date or a label with the query is no result."""

import pytest
from noting import add, own_home, recalled  # noqa: F401

from sia.context import recalled_notes
from sia.notes import recall
from sia.store.store import Store


def found(project, words):
    return [each["title"] for each in recalled(project, words)]


def briefed(project, task):
    return [each["title"] for each in project.sia("brief", task)["notes"]]


@pytest.mark.parametrize(
    ("title", "unrelated", "related"),
    [
        ("로그인에 실패했습니다", "날씨가 좋습니다", "로그인이 실패합니다"),
        ("파일을 찾을 수 없습니다", "시간이 없습니다", "파일이 없습니다"),
        ("サーバーを再起動する", "散歩する", "サーバーの再起動"),
        ("設定を変更しなければなりません", "薬を飲まなければなりません", "設定の変更"),
        ("我们可以取消订单", "我们可以去公园", "怎么取消订单"),
        ("ไม่สามารถบันทึกไฟล์ได้", "วันนี้ไม่ได้กินข้าว", "บันทึกไฟล์"),
    ],
)
def test_grammar_in_common_is_no_match(solo, title, unrelated, related):
    add(solo, title)
    assert found(solo, unrelated) == briefed(solo, unrelated) == []
    assert found(solo, related) == briefed(solo, related) == [title]


def test_words_that_no_note_has_count_against_a_match(solo):
    add(solo, "Invoices list each green item with its tax, price and second currency")
    with Store(str(solo.root)) as store:
        assert not recalled_notes.for_task(
            store, "paint the second garden fence green before winter frost", {}
        )


def test_a_date_lifts_only_notes_that_bear_on_the_query(solo):
    old, new = "Worker timeout when the queue is full", ["Icons are square", "Page 12 has 31 rows"]
    add(solo, old, "--valid-from", "2023-01-05", kind="bug")
    for title in new:
        add(solo, title, "--valid-from", "2024-12-31")
    for stamp in ("2024-12-31T04:00:00Z", "2024-12-31 04:00:00,123", "31 December 2024 04:00:00"):
        (only,) = recalled(solo, f"{stamp} worker hangs")
        assert only["title"] == old
        assert found(solo, f"{stamp} icons, worker timeout")[0] == old
    assert found(solo, "banana smoothie 2024-12-31") == []
    for words in ("2024-12-31", "2024-12-31T04:00:00Z", "what happened in December 2024?"):
        assert sorted(found(solo, words)) == new


def test_the_default_category_is_no_word_of_a_note(solo):
    assert add(solo, "Icons are square")["category"] == "general"
    add(solo, "The general ledger closes monthly")
    assert found(solo, "general") == ["The general ledger closes monthly"]


def test_a_brief_has_a_note_that_is_plainly_near_in_meaning(solo):
    add(solo, "Use PostgreSQL for orders")
    add(solo, "Images are resized on upload")
    assert briefed(solo, "make photos smaller") == ["Images are resized on upload"]
    assert briefed(solo, "who won the football match") == []


def test_code_and_notes_are_found_by_the_same_parts_of_words(solo):
    solo.write("refund.py", "def undo():\n    # 自动退款\n    return 1\n")
    solo.write("order.py", "def получитьЗаказ():\n    return 2\n")
    solo.write("bridge.py", "# Calls into C++ and C#\nlimit = 3\n")
    add(solo, "自动退款 получитьЗаказ C++ C#")
    for words, path in (
        ("款", "refund.py"),
        ("заказ", "order.py"),
        ("C++", "bridge.py"),
        ("c#", "bridge.py"),
    ):
        assert [each["path"] for each in solo.sia("search", words, "--kind", "code")["results"]] == [path]
        assert found(solo, words)


def test_a_move_searches_by_meaning_only_for_an_answer_that_is_of_use_and_not_kept(solo, monkeypatch):
    searches, find = [], recall.find
    monkeypatch.setattr(recall, "find", lambda book, ask: searches.append(ask.text) or find(book, ask))

    def moved(stage, earlier=(), words="make photos smaller"):
        task = {"words": words}
        with Store(str(solo.root)) as store:
            store.refresh()
            recalled_notes.add_meaning(store, stage, [task], earlier)
        return task

    note = add(solo, "Images are resized on upload", kind="convention")
    assert "meant" not in moved("spec") and not searches
    first = moved("project-instructions")
    assert note["id"] in first["meant"]
    assert moved("plan", [moved("skills", [first])]) == first and len(searches) == 1
    assert moved("plan", [first], "rotate the keys")["meant"] == {}
    add(solo, "Icons are square")
    moved("plan", [first])
    assert len(searches) == 3
