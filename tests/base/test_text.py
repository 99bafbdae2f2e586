import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccarchive.base import text

anything = st.text(st.characters(exclude_categories=()) | st.sampled_from("\x1b[m\r\n 日\ud800"))


@pytest.mark.parametrize(
    ("given_text", "shown"),
    [
        ("\x1b[31mred\x1b[0m", "red"),
        ("\x1b]0;title\x07", "␛]0;title␇"),
        ("a\r\nb\u2028c\rd", "a\nb\nc␍d"),
        ("\ud83d and \ud83d\ude00", "\ufffd and 😀"),
        ("\u202egpj.exe\x9b", "\ufffdgpj.exe\ufffd"),
    ],
    ids=["colour", "title", "line ends", "surrogates", "direction"],
)
def test_harmless(given_text, shown):
    assert text.harmless(given_text) == shown


@given(anything)
def test_no_control_character_survives(words):
    categories = {unicodedata.category(c) for c in text.harmless(words) if c not in "\n\t"}
    assert not categories & {"Cc", "Cs", "Zl", "Zp"}


@given(anything, st.integers(1, 30))
def test_shortened_text_fits(words, columns):
    assert text.width(text.shorten(words, columns)) <= columns


def test_width_counts_columns():
    assert [text.width(words) for words in ("abc", "日本語", "한글", "e\u0301")] == [3, 6, 4, 1]


@given(st.text(min_size=1))
def test_file_names_are_one_component_and_reversible(key):
    name = text.file_name(key)
    assert not set(name) & set("/\\.: ")
    assert text.from_file_name(name) == key
