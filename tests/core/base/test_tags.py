import pytest
from hypothesis import given
from hypothesis import strategies as st

from marketplace.core.base.tags import fold_tag, tag_problem


@pytest.mark.parametrize(
    "tag",
    ["Code Review", " code  review ", "CODE\xa0REVIEW", "\uff43ode-review", "code-review\u200b"],
)
def test_spellings_of_one_tag(tag):
    assert (fold_tag(tag), tag_problem(tag)) == ("code-review", None)


@pytest.mark.parametrize("tag", ["ci/cd", "c++", "c#", ".net", "翻訳", "100%", "👩\u200d💻"])
def test_the_vocabulary_is_open(tag):
    assert (fold_tag(tag), tag_problem(tag)) == (tag, None)


@pytest.mark.parametrize(
    "tag", ["", " ", "\ufeff", "a\n", "a\x1b", ".", "a/..", "/a", "a/", "\uff0e\uff0e", "ß" * 26]
)
def test_a_tag_that_cannot_end_a_url_is_refused(tag):
    assert tag_problem(tag)


@given(st.text())
def test_a_folded_tag_stays_as_it_is(tag):
    assert fold_tag(fold_tag(tag)) == fold_tag(tag)
