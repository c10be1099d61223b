import sys
import unicodedata

from marketplace.core.base.text import escape_controls, one_line, quoted, shortened


def test_escapes_are_spelled_out():
    assert escape_controls("\x1b[2J\x9b\r\0\u202e\ud800") == r"\x1b[2J\x9b\r\x00\u202e\ud800"


def test_ordinary_text_is_kept():
    text = "Café\t翻訳 👩\u200d💻\nשלום \\n"
    assert escape_controls(text) == text
    assert escape_controls("a\r\nb") == "a\nb"


def test_no_control_character_or_surrogate_survives_in_a_line():
    line = one_line("".join(map(chr, range(sys.maxunicode + 1))))
    assert not {"Cc", "Cs"} & set(map(unicodedata.category, line))


def test_shortening_counts_the_ellipsis():
    assert [shortened(text, 3) for text in ("abc", "abcd")] == ["abc", "ab…"]


def test_a_quoted_value_is_one_short_line():
    assert quoted("a\nb") == '"a\\nb"'
    assert quoted("a" * 500) == f'"{"a" * 119}…"'
