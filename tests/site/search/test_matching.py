import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from marketplace.site.search.engine import search
from marketplace.site.search.query import Query
from marketplace.site.search.suggestions import near_misses


def nearest(text, limit=5):
    return [package.pk for package in near_misses(text, limit)]


def test_the_exact_slug_handle_or_name_comes_first_whatever_the_installs(add, find):
    slugs = ["review", "review2", "review-loop", "loop-review", "reviewloop", "reviews"]
    for rank, slug in enumerate(slugs):
        add(slug, installs=10**rank)
    add("best", 10**9, name="Review loop review", description="review " * 9, tags=["review"])
    add("named", name="Loop  Réview 2")
    add("review-loop", 10**9, author="acme-review")

    for slug in slugs:
        assert find(slug)[0] == find(slug.upper())[0] == slug
        assert find(f"acme/{slug}")[0] == slug
    assert find("loop review 2")[0] == "named"
    assert find("Review Loop")[0] != "best"


def test_a_handle_tells_authors_and_kinds_apart(add, change):
    workflow = add("tools")
    deck = add("other")
    change(deck, kind="deck", slug="tools", handle="@acme/tools")
    add("tools", 10**6, author="acme2")

    assert search(Query("acme/tools")).ids[0] == workflow.package_id
    assert search(Query("@acme/tools")).ids[0] == deck.package_id


@pytest.mark.parametrize(
    ("held", "searches"),
    [
        ({"slug": "just"}, ["just"]),
        ({"slug": "the"}, ["the", "THE"]),
        ({"slug": "to-be"}, ["to be", "to-be"]),
        ({"description": "Lints C++17 code"}, ["C++", "c++ lint", "c+"]),
        ({"tags": ["c#"]}, ["C#"]),
        ({"tags": ["ci/cd"]}, ["ci/cd", "cicd", "CD"]),
        ({"name": "自动代码审查"}, ["代码", "码", "代码审查", "审查 自动"]),
        ({"description": "コードレビューを自動化"}, ["レビュー", "ﾚﾋﾞｭｰ"]),
        ({"readme": "코드리뷰를 합니다, API文档"}, ["리뷰", "api", "文档"]),
        ({"description": "कोड समीक्षा"}, ["समीक्षा"]),
        ({"slug": "autofix"}, ["auto fix", "auto-fix", "auto_fix"]),
        ({"slug": "auto-fix"}, ["autofix", "autofi"]),
        ({"description": "Runs a type check"}, ["typecheck", "typechecking"]),
        ({"readme": "Starts a pre-commit changelog hook"}, ["precommit", "change log"]),
        ({"name": "Café"}, ["cafe", "CAFÉ", "cafe\u0301"]),
        ({"description": "Straße, Łódź, naive"}, ["strasse", "lodz", "naïve"]),
        ({"slug": "review"}, ["revew", "reveiw", "rewiew", "r", "rev", "reviewing", "reviews"]),
        (
            {"slug": "review"},
            ['"review"', '"review', "review*", "-review", "review AND", "(review"],
        ),
        ({"readme": "Writes documentation"}, ["docu", "documnetaton", "writ docum"]),
        ({"agents": [{"role": "planner", "provider": "pi", "model": "m"}]}, ["planners"]),
        ({"description": "Fixes tests"}, ["fix the test", "a fixing of tests"]),
        ({"name": "✨"}, ["✨"]),
        ({"name": "PullRequestBot"}, ["request", "pullrequestbot"]),
        ({"prompt": "Work test-first (TDD)."}, ["tdd"]),
        ({"disclosures": {"sandboxHooks": ["cargo fetch"]}}, ["cargo"]),
        ({"traits": {"stack": ["rust"], "taskSources": ["linear"]}}, ["rust", "linear"]),
        ({"author": "zebra"}, ["zebra", "zebra/wanted"]),
        ({"readme": "filler " * 2_000 + "needle"}, ["needle"]),
    ],
)
def test_each_search_finds_its_package_alone(add, find, held, searches):
    held = {"slug": "wanted", **held}
    add("bystander", 1000, author="somebody")
    add(**held)

    assert {text: find(text) for text in searches} == {text: [held["slug"]] for text in searches}


def test_languages_named_with_punctuation_are_kept_apart(add, find):
    for slug, language in [("plain", "C"), ("plus", "C++"), ("sharp", "C#"), ("fun", "F#")]:
        add(slug, description=f"For {language} code")

    assert [find(text) for text in ("c++", "c#", "f#")] == [["plus"], ["sharp"], ["fun"]]
    assert find("c")[0] == "plain"
    assert find("g++") == find("j#") == []


def test_typos_add_nothing_to_a_word_that_is_found(add, find):
    add("first", description="A test")
    add("second", 10**6, description="A text")
    add("third", readme="The best")

    assert find("test") == ["first"]
    assert find("best") == ["third"]
    assert find("rest") == []


def test_a_typo_finds_what_the_right_word_would(add, find):
    add("plain", description="A review")
    add("inflected", name="Reviews")

    assert find("revew") == find("review") == ["inflected", "plain"]
    assert search(Query("a Revew!")).corrected == "a review!"
    assert search(Query("review")).corrected == search(Query("revi")).corrected == ""


def test_a_word_that_has_left_the_catalogue_is_corrected_again(add, find):
    add("real", description="A review")
    add("mended", description="A revew")
    assert find("revew") == ["mended"]

    add("mended", version="1.0.1")

    assert find("revew") == ["real"]


@pytest.mark.parametrize("text", ["deploy", "depl", "depoly"])
def test_name_outranks_description_outranks_readme(add, find, text):
    add("in-name", name="Safe deploy tool")
    add("in-description", 10, description="Will deploy it")
    add("in-readme", 100, readme="deploy " * 20)
    add("in-prompt", 1000, prompt="deploy " * 20)

    assert find(text) == ["in-name", "in-description", "in-readme", "in-prompt"]


def test_installs_decide_between_equal_matches(add, find):
    add("known", 500, description="Will deploy it")
    add("unknown", description="Will deploy it")

    assert find("deploy") == ["known", "unknown"]


def test_nearest_suggests_what_was_meant(add, change):
    meant = add("review-loop").package_id
    elsewhere = add("review-loop", 1000, author="other").package_id
    add("unrelated", 10**6)
    change(add("review-loops"), unlisted=True)

    assert nearest("acme/revew-lop") == nearest("Acne/Review-Loop") == [meant, elsewhere]
    assert nearest("review-lop", limit=1) == [elsewhere]
    assert nearest("acme/zzzzzz") == nearest("") == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters(exclude_categories=()), max_size=200))
def test_no_text_is_an_error(find, one_package, text):
    assert set(find(text)) <= {"demo"}
    assert set(nearest(text)) <= {one_package}


@pytest.fixture
def one_package(publish):
    return publish().package_id


def test_any_word_matches_and_every_word_comes_first(add, find):
    add("one", 10**6, name="Python", description="Python, python")
    add("both", readme="It can lint python. " + "More words. " * 50)
    add("neither")

    assert find("how do I lint my python") == ["both", "one"]
    assert find("python haskell") == ["one", "both"]
    assert find("*") == find('""') == find("qwxzv plorgh") == []


def test_weak_matches_stay_out_of_the_total(add, find):
    add("wanted", description="Hunts flaky tests", tags=["flaky"])
    for number in range(12):
        add(f"pkg{number}", prompt="Run the tests.", tags=["noise"])

    results = search(Query("flaky tests"))

    assert find("flaky tests")[0] == "wanted"
    assert (results.total, results.facets["tags"]) == (4, {"noise": 3, "flaky": 1})
    assert search(Query("tests")).total == 13
    assert find("astronomy tests for hungry penguins") == ["wanted"]


def test_an_unknown_word_among_others_is_not_taken_for_a_typo(add, find):
    add("real", description="Takes a break")

    assert find("sourdough bread") == []


def test_a_typo_in_one_readme_does_not_hide_the_real_word(add):
    add("careless", readme="A revew")
    for number in range(50):
        add(f"pkg{number}", description="A review")

    results = search(Query("revew"))

    assert (results.total, results.corrected) == (50, "review")


def test_a_word_is_not_split_into_halves_that_no_listing_has_together(add, find):
    add("first", description="Rotates a key")
    add("second", description="A chain of agents")
    add("third", prompt="The key step is to chain the commands.")

    assert find("keychain") == []


def test_a_tasks_particulars_in_a_prompt_outrank_one_word_in_a_listing(add, find):
    add("listed", description="Tidies a schema")
    add("prompted", prompt="Roll back a failed migration.")
    for number in range(4):
        add(f"pkg{number}", prompt="Keep the tests passing.")

    assert find("roll back a failed schema migration")[0] == "prompted"


def test_a_task_scores_for_a_longer_form_of_its_word(add, find):
    add("wanted", description="Writes a financial summary")
    add("bystander", description="Writes a summary")

    assert find("write finance summary") == ["wanted", "bystander"]


def test_code_is_searched_where_its_author_wrote_it(add, find, node_modules):
    stock = node_modules / "@ai-hero/sandcastle/dist/templates/parallel-planner/main.mts"
    comments = "\n".join(it for it in stock.read_text().split("\n") if it.startswith("//"))
    assert "unblocked" in comments
    files = {
        "pace.ts": f"{comments}\nexport const maxWorkers = 3;\n",
        "pace.test.ts": "// A giraffe\n",
        "Dockerfile": "FROM node:22\n# The tests need Postgres\n",
    }
    add("wanted", files={f".sandcastle/{name}": text for name, text in files.items()})

    assert find("workers") == find("maxworkers") == find("postgres") == ["wanted"]
    assert find("unblocked") == find("giraffe") == []
