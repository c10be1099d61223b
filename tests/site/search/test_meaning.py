"""With the default model, which the first run downloads."""

import os

import pytest
from huggingface_hub import try_to_load_from_cache

from marketplace.settings import DEFAULT_SEARCH_MODEL
from marketplace.site.search import encoder, vectors
from marketplace.site.search.models import Embedding
from marketplace.site.search.suggestions import similar
from marketplace.site.search.tasks import embed

LISTINGS = {
    "auditor": "Looks for security vulnerabilities in your code.",
    "scanner": "Checks a program for exploitable security holes.",
    "translator": "Translates documentation into other languages.",
    "upgrader": "Upgrades npm packages across a major version.",
}


@pytest.fixture
def model(settings):
    settings.SEARCH_MODEL = DEFAULT_SEARCH_MODEL
    if not encoder.current(wait=120):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the default model")


@pytest.fixture
def catalogue(model, add):
    versions = {slug: add(slug, name=slug, description=text) for slug, text in LISTINGS.items()}
    embed()
    return versions


@pytest.mark.parametrize("candidates", [3, 500])
@pytest.mark.both_databases
def test_meaning_finds_what_shares_no_word(catalogue, find, monkeypatch, candidates):
    monkeypatch.setattr(vectors, "_CANDIDATES", candidates)

    assert find("French and German manuals") == ["translator"]
    assert find("French and German manuals", tags=("absent",)) == []


@pytest.mark.parametrize(
    "text", ["asdfghjkl", "qwxzv plorgh", "chocolate cake recipe", "代码", "7"]
)
def test_nonsense_finds_nothing(catalogue, find, text):
    assert find(text) == []


def test_words_decide_among_listings_that_read_alike(model, add, find):
    listing = "Turns GitHub issues into merged code in a {} project. Plans, implements and reviews."
    for slug in ("first", "second", "third"):
        add(slug, description=listing.format("MySQL"), prompt="Keep the tables tidy.")
    add("wanted", description=listing.format("mobile"), prompt="Back up the tables.")
    embed()

    assert find("back up relational database tables")[0] == "wanted"


def test_a_new_version_is_found_by_its_words_at_once_and_by_its_meaning_later(catalogue, add, find):
    add("translator", name="Baker", version="2.0.0", description="Bakes bread and pastry.")
    assert find("pastry") == ["translator"]
    assert find("French and German manuals") == find("cake recipe") == []

    embed()

    assert find("cake recipe") == ["translator"]


def test_another_models_vectors_are_not_used_and_are_made_again(catalogue, find, settings):
    Embedding.objects.update(model="another")
    assert find("French and German manuals") == []

    tokenizer = try_to_load_from_cache(DEFAULT_SEARCH_MODEL, "tokenizer.json")
    settings.SEARCH_MODEL = os.path.dirname(tokenizer)  # noqa: PTH120
    encoder.current(wait=120)
    embed()

    assert find("French and German manuals") == ["translator"]


def test_similar_packages_are_near_in_meaning(catalogue):
    assert similar(catalogue["auditor"].package) == [catalogue["scanner"].package_id]


def test_a_model_that_cannot_be_had_is_told_once(
    add, find, settings, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(encoder, "RETRY_SECONDS", 0)
    settings.SEARCH_MODEL = str(tmp_path)
    add("wanted")

    for _ in range(3):
        embed()
        assert find("wanted") == ["wanted"]

    assert caplog.text.count("Searching by words alone") == 1
    assert not Embedding.objects.exists()


def test_publishing_embeds(model, add, django_capture_on_commit_callbacks, monkeypatch):
    monkeypatch.setattr(embed, "delay", embed)
    with django_capture_on_commit_callbacks(execute=True):
        version = add("fresh")

    assert Embedding.objects.get().version == version
