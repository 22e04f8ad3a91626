import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sia.search import terms


@pytest.mark.parametrize("name", ["parseURLs", "parse_urls", "ParseUrls", "PARSE_URLS"])
def test_a_name_gives_its_parts_and_its_whole_in_any_case_style(name):
    assert terms.of(name) == [*terms.of("parse url"), terms.whole("parse_url")]


@pytest.mark.parametrize(
    "forms",
    ["parse parses parsed parsing", "query queries queried", "stop stops stopped stopping", "class classes"],
)
def test_the_forms_of_a_word_are_one_term(forms):
    assert len(set(terms.of(forms))) == 1


def test_filler_punctuation_and_blobs_are_left_out():
    assert terms.of(f"the cart, of a (shop) x {'f' * 65}") == ["cart", "shop"]


def test_other_scripts_are_words_too():
    assert terms.of("Größe—ЗАКАЗ") == ["gross", "заказ"]
    assert terms.of("订单总额cart") == ["订单", "单总", "总额", "cart"]


@pytest.mark.parametrize(
    "forms",
    [
        "résumé RESUME re\u0301sume\u0301 ｒｅｓｕｍｅ resume™",
        "Łódź lodz",
        "İstanbul ISTANBUL",
        "Straße STRASSE",
        "ΟΔΌΣ οδος",
        "Ёлка елка",
        "ｶﾞｲﾄﾞ ガイド",
        "환불 \u1112\u116a\u11ab\u1107\u116e\u11af",
        "مَكْتَب مكتب",
    ],
)
def test_accents_case_and_width_do_not_matter(forms):
    (only,) = {terms.joined(each) for each in forms.split()}
    assert only


def test_marks_that_are_letters_stay_in_their_word():
    assert terms.of("किताब") == ["किताब"]
    assert terms.of("パン") != terms.of("ハン")


@given(st.text(st.characters()))
def test_any_text_gives_terms_that_can_be_quoted(text):
    assert not set(terms.joined(text)) & set('"\0\n')
    assert terms.joined(text) == " ".join(terms.of(text))


@pytest.mark.parametrize(
    "word", ["A" * 100_000 + "é", "aB" * 50_000 + "订", "订" * 100_000, "é_" * 50_000], ids=len
)
def test_a_long_word_is_read_in_linear_time(word):
    started = time.process_time()
    terms.of(word)
    assert time.process_time() - started < 1


@pytest.mark.parametrize("name", ["получитьЗаказ", "ПолучитьЗаказ", "получить_заказ", "ПОЛУЧИТЬ_ЗАКАЗ"])
def test_a_name_is_split_in_any_alphabet(name):
    assert terms.of(name) == ["получить", "заказ", "получитьзаказ"]


def test_languages_that_are_named_with_signs_are_words():
    assert terms.of("C++17, c# and (F#)") == ["cpp", "17", "csharp", "fsharp"]
    assert terms.of("i++; abc++; main.c#top") == ["abc", "main", "top"]


@pytest.mark.parametrize(
    ("said", "word"),
    [
        ("실패했습니다", "실패"),
        ("결제는", "결제"),
        ("서버에서", "서버"),
        ("散歩する", "散歩"),
        ("起動しました", "起動"),
    ],
)
def test_grammar_is_no_term(said, word):
    assert terms.of(said) == [word]
