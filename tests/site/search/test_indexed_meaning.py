from marketplace.site.indexing import actions
from marketplace.site.search.engine import search
from marketplace.site.search.query import Query
from marketplace.site.search.tasks import embed
from tests.site.search.test_meaning import LISTINGS, model  # noqa: F401 (a fixture)


def test_an_indexed_workflow_is_found_by_meaning_after_its_equal(model, publish, indexed):  # noqa: F811
    package = publish(name="Translator", description=LISTINGS["translator"], tags=["docs"]).package
    with actions.changing(indexed()) as it:
        it.title, it.description, it.tags = "Translator", LISTINGS["translator"], ["docs"]
    embed()

    assert search(Query("French and German manuals", fold=False)).ids == [package.pk, -it.pk]
