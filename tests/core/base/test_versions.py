import nodesemver
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marketplace.core.base.versions import is_prerelease, is_version, latest, precedence

NUMBERS = st.sampled_from(["0", "1", "2", "10"])
WORDS = st.sampled_from(["a", "A", "a-", "-", "ab", "a1", "1a", "0a", "99999999999999"])


@st.composite
def versions(draw):
    core = draw(st.just("1.0.0") | st.tuples(NUMBERS, NUMBERS, NUMBERS).map(".".join))
    prerelease = ".".join(draw(st.lists(NUMBERS | WORDS, max_size=3)))
    return core + (prerelease and f"-{prerelease}") + draw(st.sampled_from(["", "+b-1"]))


@settings(max_examples=300)
@given(versions(), versions())
def test_precedence_agrees_with_node_semver(a, b):
    assert is_version(a)
    order = (precedence(a) > precedence(b)) - (precedence(a) < precedence(b))
    assert order == nodesemver.compare(a, b, loose=False)


def test_precedence_rises_along_a_known_order():
    prereleases = ["2", "11", "9" * 120, "a", "a.1", "a.b", "a-", "rc.1"]
    ordered = [*(f"1.0.0-{tail}" for tail in prereleases), "1.0.0", "1.9.0", "1.10.0", "10.0.0"]
    assert all(map(is_version, ordered))
    assert sorted(set(ordered), key=precedence) == ordered


def test_build_metadata_is_neither_a_prerelease_nor_another_version():
    assert precedence("1.0.0+a-b") == precedence("1.0.0")
    assert not is_prerelease("1.0.0+a-b")


@pytest.mark.parametrize(
    "text",
    ["", "1.0", "v1.0.0", "1.00.0", "1.0.0-01", "1.0.0\n", "1.0.0-a..b", "1.0.0-" + "a" * 123],
)
def test_not_a_version(text):
    assert not is_version(text)


def test_the_latest_is_a_prerelease_only_where_there_is_no_release():
    assert latest(["1.9.0", "2.0.0-rc.1", "1.10.0"]) == "1.10.0"
    assert latest(["1.0.0-rc.10", "1.0.0-rc.9"]) == "1.0.0-rc.10"
    assert latest([]) is None
