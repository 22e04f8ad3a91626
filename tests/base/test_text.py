import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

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
