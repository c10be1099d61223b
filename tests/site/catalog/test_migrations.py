from dataclasses import replace

import pytest
from django.core.management import call_command

from marketplace.core.base.files import File
from marketplace.core.check import check_upload
from marketplace.site.artwork.tasks import sweep
from marketplace.site.catalog.models import Version
from marketplace.site.publishing import pipeline
from tests.builders import workflow_files


@pytest.mark.django_db(transaction=True)
@pytest.mark.both_databases
def test_versions_of_the_first_release_get_what_publishing_derives(
    acme, publish, publish_deck, visit
):
    checked = check_upload(workflow_files({".sandcastle/dos.md": "a\r\n", "README.md": "Hi"}))
    readme = {"README.md": File(b"\xff not installed")}  # which that release let through
    pipeline.publish(replace(checked, files=checked.files | readme), acme)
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
