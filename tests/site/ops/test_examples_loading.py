from marketplace.resources import EXAMPLES
from marketplace.site.catalog.models import Package, Version
from marketplace.site.ops.examples import load_examples


def releases():
    return {str(version) for version in Version.objects.all()}


def test_a_site_with_old_examples_gains_their_new_versions_once(publish, owner):
    for slug in ("review-loop", "ci-doctor", "issue-triage"):
        publish("examples", slug=slug, version="1.0.1")
    publish("acme", slug="spec-to-pr")
    Package.objects.filter(slug="ci-doctor").update(blocked=True)
    Version.objects.filter(package__slug="issue-triage").update(publisher=owner)
    before = releases()

    load_examples()
    load_examples()

    latest = Package.objects.get(slug="review-loop").latest
    assert releases() - before == {str(latest)}
    manifest = EXAMPLES / "workflows/review-loop/workflow.json"
    assert latest.file_set()["workflow.json"].content == manifest.read_bytes()
    assert latest.release_notes_html


def test_somebody_s_own_catalogue_gets_no_examples(publish):
    publish("acme", slug="review-loop")
    publish("examples", slug="mine")

    load_examples()

    assert releases() == {"acme/review-loop@1.0.0", "examples/mine@1.0.0"}
