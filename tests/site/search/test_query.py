import pytest
from django.http import QueryDict
from hypothesis import given
from hypothesis import strategies as st

from marketplace.site.search.query import LAST_PAGE, BadQuery, Query


def read(text):
    return Query.from_params(QueryDict(text))


def test_every_parameter_is_read_and_written_in_one_order():
    query = read(
        "page=2&sort=newest&author=Acme&host=no&sandbox=docker&provider=codex&kind=deck"
        "&tag=Code+Review&tag=c%2B%2B&tag=code-review&q=+fix++lint+"
    )

    assert query.tags == ("c++", "code-review")
    assert query.params() == (
        "q=fix+lint&tag=c%2B%2B&tag=code-review&kind=deck&provider=codex&sandbox=docker"
        "&host=no&author=acme&sort=newest&page=2"
    )


@pytest.mark.parametrize(
    "junk",
    ["q=%00", "tag=&tag=%00", "page=-1", "page=0", "page=x", "page=²", "sort=x", "host=maybe"],
)
def test_junk_reads_as_the_default(junk):
    assert read(junk) == Query()
    assert read(junk).params() == ""


def test_a_huge_page_is_past_the_end():
    assert read("page=" + "9" * 5000).page == LAST_PAGE


def test_limits_are_named():
    assert read("q=" + "x" * 200).text
    assert len(read("&".join(f"tag={n}" for n in range(8))).tags) == 8
    with pytest.raises(BadQuery, match="200 characters"):
        read("q=" + "x" * 201)
    with pytest.raises(BadQuery, match="8 tags"):
        read("&".join(f"tag={n}" for n in range(9)))


@given(
    st.dictionaries(st.sampled_from(["q", "tag", "kind", "author", "page"]), st.text(max_size=20))
)
def test_a_canonical_url_reads_back_the_same(values):
    params = QueryDict(mutable=True)
    params.update(values)
    query = Query.from_params(params)

    assert read(query.params()) == query
