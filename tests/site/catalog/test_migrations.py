import pytest
from django.core.management import call_command

from marketplace.site.artwork.tasks import sweep
from marketplace.site.catalog.models import Version


@pytest.mark.django_db(transaction=True)
def test_versions_of_the_first_release_get_what_publishing_derives(publish, publish_deck, visit):
    publish(files={".sandcastle/dos.md": "a\r\n", "LICENSE": b"\xff not installed"})
    publish(version="1.1.0", files={".sandcastle/logo": b"\x89PNG"})
    publish(version="1.2.0", files={".sandcastle/big.md": "words " * 200_000})
    publish_deck()
    derived = Version.objects.order_by("pk").values_list("fingerprints", "shadcn_obstacle")
    published = list(derived.all())
    assert [(len(files), obstacle) for files, obstacle in published] == [
        (2, ""),
        (2, ".sandcastle/logo is not text"),
        (2, "its files come to more than 1 MiB"),
        (0, ""),
    ]

    call_command("migrate", "catalog", "0001", verbosity=0)
    call_command("migrate", verbosity=0)

    assert list(derived.all()) == [
        ({path: {"text": it["text"]} for path, it in files.items()}, obstacle)
        for files, obstacle in published
    ]
    page = visit("/w/acme/demo/compare/1.0.0...1.1.0")
    assert page.select_one("#Code li") is None  # by its hash alone, the logo would count as code

    for _ in published:
        sweep()

    assert list(derived.all()) == published
