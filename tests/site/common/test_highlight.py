from marketplace.site.common.highlight import _LANGUAGES, highlighted_lines


def test_every_language_has_its_lexer():
    for language in _LANGUAGES:
        assert len(highlighted_lines("a = 1\n\n# b\n", language)) == 3


def test_code_that_a_lexer_would_labour_over_is_plain():
    unclosed = "/* \n" * 20_000
    assert highlighted_lines(unclosed, "ts") == ["/* "] * 20_000
    assert "<span" in highlighted_lines("/* closed */", "ts")[0]


def test_an_unlisted_lexer_is_reached_neither_directly_nor_through_markdown():
    assert highlighted_lines("module A where", "haskell") == ["module A where"]
    assert "module A where" in highlighted_lines("```haskell\nmodule A where\n```\n", "md")[1]
