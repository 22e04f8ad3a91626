import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import INTAKE, SPEC

from sia.base import text
from sia.base.errors import Refusal

PROSE = "# Café 仕様 спецификация\n\n- FR-001: 必ず保存する 🙂\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_every_way_of_saving_gives_the_same_text(encoding, ending):
    assert text.decode(PROSE.replace("\n", ending).encode(encoding)) == PROSE


def test_a_windows_code_page_is_read():
    assert text.decode("Café “quoted”".encode("cp1252")) == "Café “quoted”"


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"%PDF-1.7\nstream", bytes(range(256)), b"\0" * 64]
)
def test_binary_is_not_text(data):
    assert text.decode(data) is None


@settings(deadline=None)
@given(st.binary(max_size=200))
def test_decoding_gives_clean_text_or_none(data):
    decoded = text.decode(data)
    assert decoded is None or not {"\r", "\0"} & set(decoded)


def test_a_pipe_is_refused_without_waiting_on_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(Refusal, match="not a regular file"):
        text.read(str(tmp_path / "pipe"))


@given(st.text(), st.integers(4, 40))
def test_shortened_text_fits_its_bytes(content, limit):
    assert len(text.shorten(content, limit).encode()) <= limit


JAPANESE = "- FR-003: 合計は円で表示しなければならない。\n"


@pytest.mark.parametrize("english", ["", SPEC, INTAKE * 40])
@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        (JAPANESE, "shift_jis"),
        (JAPANESE, "euc_jp"),
        ("- FR-003: 系统必须导出所有订单。\n", "gbk"),
        ("- FR-003: 系統必須匯出所有訂單。\n", "big5"),
        ("- FR-003: 시스템은 주문을 내보내야 한다.\n", "euc_kr"),
        ("- FR-003: Система должна выгружать заказы.\n", "cp1251"),
        ("- FR-003: Die Größe muss geprüft werden.\n", "cp1252"),
        ("- FR-003: It must warn naïve users.\n", "cp1252"),
        ("- FR-003: It must cost £5 – or ½ of that.\n", "cp1252"),
    ],
)
def test_a_code_page_is_read_however_much_english_surrounds_it(english, line, encoding):
    assert text.decode((english + line).encode(encoding)) == english + line


def test_a_stray_byte_leaves_utf8_as_it_is():
    assert text.decode(PROSE.encode() + b"\xe9") == PROSE + "\ufffd"


def test_unicode_needs_no_detector():
    script = (
        "import sys; from sia.base.text import decode\n"
        "assert [decode('\\xe9'.encode(each)) for each in ('utf-8', 'utf-16')] == ['\\xe9'] * 2\n"
        "assert 'chardet' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_spec_that_was_accepted_as_mojibake_keeps_its_hash_until_it_is_amended(solo):
    data = (SPEC + JAPANESE).encode("shift_jis")
    solo.sia("advance")
    solo.advance("spec.md", data.decode("cp1252", "replace"))
    solo.write("spec.md", data)
    assert solo.sia("status")["drift"] == []
    solo.sia("amend", "--stage", "spec", "--evidence", "spec.md")
    assert solo.sia("status")["drift"] == []
    assert "合計は円" in solo.sia("trace")["requirements"][2]["text"]


LABEL = "- FR-003: The button is labelled {} on the page\n"


@pytest.mark.parametrize("english", ["", SPEC])
@pytest.mark.parametrize(
    ("word", "encoding"),
    [("保存", "cp932"), ("表示", "cp932"), ("导出", "gbk"), ("保存", "gbk"), ("Uložit změny", "cp1250")],
)
def test_a_word_is_read_rightly_or_has_a_rival(english, word, encoding):
    data = (english + LABEL.format(word)).encode(encoding)
    assert (word in text.decode(data)) != bool(text.rivals(data))


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "cp1252") for word in ("café", "“Créé”", "it’s", "‘OK’", "“sûr”", "Ciò", "« été »", "£5")),
        ("キャンセル", "cp932"),
        ("Сохранить", "cp1251"),
        ("保存", "utf-16-le"),
    ],
)
def test_a_clear_guess_has_no_rival(word, encoding):
    data = (SPEC + LABEL.format(word)).encode(encoding)
    assert (word in text.decode(data), text.rivals(data)) == (True, [])


def test_an_ambiguous_spec_is_refused_until_it_is_utf8(solo):
    spec = SPEC + LABEL.format("保存")
    solo.sia("advance")
    solo.write("spec.md", spec.encode("shift_jis"))
    (found,) = solo.sia("advance", "--evidence", "spec.md", code=2)["findings"]
    assert (found["code"], found["fix"]) == ("encoding-ambiguous", "Save it as UTF-8.")
    assert solo.sia("inspect", "spec.md", "--as", "spec", code=2)["findings"] == [found]
    solo.advance("spec.md", spec)
    assert "保存" in solo.sia("trace")["requirements"][2]["text"]


def test_an_ambiguous_spec_that_was_accepted_keeps_its_hash(solo):
    data = (SPEC + LABEL.format("导出")).encode("gbk")
    solo.sia("advance")
    solo.advance("spec.md", text.decode(data))
    solo.write("spec.md", data)
    assert solo.sia("status")["drift"] == []
